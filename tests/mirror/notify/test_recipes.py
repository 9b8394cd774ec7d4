"""The pre-commit hook and the CI recipes, with the real tools."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.needs import REPOSITORY, program
from support.project import Project
from support.repos import Repo

pytestmark = pytest.mark.slow

RECIPES = re.findall(r"(?s)```yaml\n(# \.github/workflows/.*?)```", (REPOSITORY / "docs/scheduling.md").read_text())
PUBLISH, CHECK, PULL = RECIPES


@pytest.fixture
def rules(project, wiki, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    project.git("init", "-q")
    rules = project.link("rules", "wiki:" + wiki.write("Rules", "Deploy on Tuesday.\n"))
    project.commit()
    return rules


def test_actionlint_accepts_the_recipes():
    for recipe in RECIPES:
        done = subprocess.run([program("actionlint"), "-"], input=recipe, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def run_recipe(recipe, origin, folder):
    """Its shell steps in a fresh clone, but for the installation. Returns whether all passed, and their output."""
    subprocess.run(["git", "clone", "-q", origin, folder], check=True)
    [job] = yaml.safe_load(recipe)["jobs"].values()
    environment = os.environ | {"GITHUB_STEP_SUMMARY": str(folder.with_suffix(".md")), "GITHUB_BASE_REF": "main"}
    passed, output = True, ""
    for step in job["steps"]:
        if "wikimem" in step.get("run", "") and "tool install" not in step["run"] and (passed or "if" in step):
            done = subprocess.run(["bash", "-ec", step["run"]], cwd=folder, env=environment, capture_output=True)
            passed, output = passed and not done.returncode, output + done.stdout.decode()
    return passed, output


@pytest.fixture
def origin(project, rules, tmp_path):
    project.git("clone", "-q", "--bare", ".", tmp_path / "origin.git")
    return tmp_path / "origin.git"


def test_the_pull_recipe_commits_the_wikis_change(wiki, origin, tmp_path):
    wiki.write("Rules", "Deploy on Friday.\n")
    assert run_recipe(PULL, origin, tmp_path / "pull")[0]
    assert "Friday" in Repo.cloned(origin, tmp_path / "after").file("rules").body


def test_a_pull_request_fails_for_its_own_fault_and_never_for_the_wikis(project, wiki, origin, tmp_path):
    wiki.delete("Rules")
    passed, output = run_recipe(CHECK, origin, tmp_path / "first")
    assert (passed, "file=memory/rules.md" in output) == (True, True)
    assert "## No owner" in (tmp_path / "first.md").read_text()

    project.settings.write_text("files: [\n")
    project.commit()
    project.git("push", "-q", origin, "HEAD")
    assert not run_recipe(CHECK, origin, tmp_path / "second")[0]


def test_the_publish_recipe_serves_a_job_without_the_wiki(project, wiki, origin, tmp_path):
    project.ok("init", "--untracked")
    project.set("publish", "memory")
    project.commit()
    project.git("push", "-q", origin, "HEAD")
    wiki.write("Rules", "Deploy on Friday.\n")
    assert run_recipe(PUBLISH, origin, tmp_path / "publish")[0]
    shutil.rmtree(wiki.url)
    assert run_recipe(CHECK, origin, tmp_path / "check")[0]
    assert "Friday" in Project(tmp_path / "check").file("rules").body


def install_hooks(project):
    pre_commit = program("pre-commit")
    subprocess.run([pre_commit, "validate-manifest", REPOSITORY / ".pre-commit-hooks.yaml"], check=True)
    hooks = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"} for hook in hooks]}]}  # No install.
    (project.root / ".pre-commit-config.yaml").write_text(yaml.safe_dump(config))
    subprocess.run([pre_commit, "install"], cwd=project.root, check=True)


def test_the_hooks_find_a_workspace_in_a_subfolder(wiki, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    top, inner = Project(tmp_path / "top"), Project(tmp_path / "top" / "apps" / "web", wiki)
    top.git("init", "-q")
    rules = inner.link("rules", "wiki:" + wiki.write("Rules", "On Tuesday run `scripts/deploy.sh`.\n"))
    top.file("unrelated").write("In no workspace.\n")
    (top.root / "scripts").mkdir()
    (top.root / "scripts" / "deploy.sh").write_text("make\n")
    install_hooks(top)
    top.commit()

    top.git("rm", "-q", "scripts/deploy.sh")
    assert "apps/web/memory/rules.md" in top.git("commit", "-m", "Remove", check=False).output
    top.git("reset", "-q", "--hard")

    rules.replace("Tuesday", "Monday")
    wiki.write("Rules", "On Friday run `scripts/deploy.sh`.\n")
    inner.run("pull")
    refused = top.git("commit", "-am", "Edit", check=False)
    assert (refused.exit_code, "In apps/web:" in refused.output, "conflict" in refused.output) == (1, True, True)


def test_the_hook_stops_a_conflict_and_nothing_else(project, wiki, rules, later):
    install_hooks(project)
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
