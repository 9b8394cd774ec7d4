"""The pre-commit hook and the CI recipes, with the real tools."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.needs import REPOSITORY, program
from support.project import Project

RECIPES = re.findall(r"(?s)```yaml\n(# \.github/workflows/.*?)```", (REPOSITORY / "docs/scheduling.md").read_text())


@pytest.fixture
def rules(project, wiki, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    project.git("init", "-q")
    rules = project.link("rules", "wiki:" + wiki.write("Rules", "Deploy on Tuesday.\n"))
    project.commit()
    return rules


def test_actionlint_accepts_both_recipes():
    assert len(RECIPES) == 2
    for recipe in RECIPES:
        done = subprocess.run([program("actionlint"), "-"], input=recipe, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def run_recipe(recipe, origin, folder):
    """Its shell steps in a fresh clone, but for the installation. Returns whether all passed, and their output."""
    subprocess.run(["git", "clone", "-q", origin, folder], check=True)
    [job] = yaml.safe_load(recipe)["jobs"].values()
    environment = os.environ | {"GITHUB_STEP_SUMMARY": str(folder.with_suffix(".md"))}
    passed, output = True, ""
    for step in job["steps"]:
        if "wikimem" in step.get("run", "") and "tool install" not in step["run"] and (passed or "if" in step):
            done = subprocess.run(["bash", "-ec", step["run"]], cwd=folder, env=environment, capture_output=True)
            passed, output = passed and not done.returncode, output + done.stdout.decode()
    return passed, output


def test_the_recipes_catch_stale_memory_and_mend_it(project, wiki, rules, tmp_path):
    origin = tmp_path / "origin.git"
    project.git("clone", "-q", "--bare", ".", origin)
    wiki.write("Rules", "Deploy on Friday.\n")

    passed, output = run_recipe(RECIPES[0], origin, tmp_path / "first")
    assert (passed, "::error file=memory/rules.md" in output) == (False, True)
    assert "## No owner" in (tmp_path / "first.md").read_text()
    assert run_recipe(RECIPES[1], origin, tmp_path / "pull")[0]
    assert run_recipe(RECIPES[0], origin, tmp_path / "second")[0]
    assert "Friday" in Project(tmp_path / "second").file("rules").body


def test_the_hook_stops_a_conflict_and_nothing_else(project, wiki, rules, later):
    pre_commit = program("pre-commit")
    subprocess.run([pre_commit, "validate-manifest", REPOSITORY / ".pre-commit-hooks.yaml"], check=True)
    hooks = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"} for hook in hooks]}]}  # No install.
    (project.root / ".pre-commit-config.yaml").write_text(yaml.safe_dump(config))
    subprocess.run([pre_commit, "install"], cwd=project.root, check=True)

    rules.replace("Tuesday", "Monday")
    project.commit()
    wiki.write("Rules", "Deploy on Friday.\n")
    project.run("pull")
    (project.root / "code.py").write_text("")
    project.commit()

    rules.append("\nMore.\n")
    project.git("add", "-A")
    refused = project.git("commit", "-m", "Edit", check=False)
    assert (refused.exit_code, "wikimem resolve rules" in refused.output) == (1, True)
