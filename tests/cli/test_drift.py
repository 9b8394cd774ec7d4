"""`wikimem drift` in a repository without a workspace."""

import shlex
from unittest import mock

import pytest
import yaml

from support import code
from support.needs import REPOSITORY
from support.project import Project

AGENTS = "# Agents\n\nDeploy with `scripts/deploy.sh`.\nTest with `make test`.\n"
NO_TESTS = {"Makefile": "lint:\n\truff check\n"}


@pytest.fixture
def repository(tmp_path):
    project = code.begin(Project(tmp_path / "code"))
    code.commit(project, {"AGENTS.md": AGENTS})
    return project


def texts(result):
    return [one["text"] for one in result.json["references"]]


def test_it_needs_no_set_up_and_leaves_nothing_behind(repository):
    assert repository.ok("drift", "--json").json == {"version": 1, "ok": True, "references": []}
    commit = code.commit(repository, code.MOVE)

    result = repository.run("drift", "--json")

    one = {"path": "AGENTS.md", "line": 3, "text": "scripts/deploy.sh", "kind": "path", "commit": commit}
    assert result.json == {"version": 1, "ok": False, "references": [one | {"now": "tools/deploy.sh"}]}
    assert result.exit_code == 1
    said = f"AGENTS.md:3: scripts/deploy.sh was removed in {commit}; it may now be tools/deploy.sh\n"
    assert repository.run("drift").stdout == said
    assert Project(repository.root / "tools").run("drift").stdout == f"../{said}"
    assert repository.run("drift", "--format", "github").stdout.startswith("::error file=AGENTS.md,line=3,title=")
    assert repository.git("status", "--porcelain", "--ignored").stdout == ""


def test_each_hosts_instruction_files_are_read_once(repository):
    read = [
        "web/CLAUDE.md",
        "GEMINI.md",
        ".cursor/rules/a.mdc",
        ".claude/rules/b.md",
        ".github/copilot-instructions.md",
    ]
    code.write(repository, dict.fromkeys([*read, "README.md", "tests/fixtures/AGENTS.md"], AGENTS) | code.MOVE)
    (repository.root / "CLAUDE.md").symlink_to("AGENTS.md")
    paths = [one["path"] for one in repository.run("drift", "--json").json["references"]]
    assert sorted(paths) == sorted([*read, "AGENTS.md"])


def test_since_blames_a_branch_only_for_what_it_broke(repository):
    code.commit(repository, code.MOVE)
    repository.git("checkout", "-qb", "work")
    assert repository.ok("drift", "--since", "main", "--json").json["ok"]

    code.write(repository, NO_TESTS)
    (one,) = repository.run("drift", "--since", "main", "--json").json["references"]
    assert (one["text"], one["kind"], one["commit"]) == ("make test", "script", None)
    repository.commit()
    assert texts(repository.run("drift", "--since", "main", "--json")) == ["make test"]
    assert repository.run("drift", "--since", "HEAD").exit_code == 0

    code.write(repository, {"AGENTS.md": AGENTS + "Or `./scripts/deploy.sh`.\n"})
    assert texts(repository.run("drift", "--since", "HEAD", "--json")) == ["./scripts/deploy.sh"]


def test_a_shallow_clone_says_what_it_cannot_know_and_still_judges_a_branch(repository, tmp_path):
    code.commit(repository, code.MOVE)
    repository.git("checkout", "-qb", "work")
    code.commit(repository, NO_TESTS)
    repository.commit()
    repository.git("clone", "-q", "--depth=1", "--no-single-branch", repository.root.as_uri(), tmp_path / "shallow")
    clone = Project(tmp_path / "shallow")

    assert "shallow" in clone.ok("drift").stderr
    assert "--unshallow" in clone.ok("drift", "--json").json["notes"][0]["fix"]
    assert texts(clone.run("drift", "--since", "origin/main", "--json")) == ["make test"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_repair_is_saved_only_when_asked_and_keeps_the_files_form(repository, encoding):
    saved = AGENTS.replace("\n", "\r\n")
    code.commit(repository, {"AGENTS.md": saved.encode(encoding)} | code.MOVE)

    assert "tools/deploy.sh" in repository.run("drift", "--fix").stdout
    assert repository.git("status", "--porcelain").stdout == ""

    repository.ok("drift", "--fix", "--yes")
    assert (repository.root / "AGENTS.md").read_bytes() == saved.replace("scripts/", "tools/").encode(encoding)


def test_on_a_terminal_it_asks_for_an_unknown_successor_and_for_a_yes(repository):
    code.commit(repository, code.MOVE | NO_TESTS)
    with mock.patch("wikimem.cli.commands.drift.is_interactive", return_value=True):
        assert repository.run("drift", "--fix", stdin="pytest\nn\n").exit_code == 1
        assert (repository.root / "AGENTS.md").read_text() == AGENTS
        repository.ok("drift", "--fix", stdin="pytest\ny\n")
    repaired = AGENTS.replace("scripts/", "tools/").replace("make test", "pytest")
    assert (repository.root / "AGENTS.md").read_text() == repaired


def test_the_pre_commit_hook_stops_only_the_commit_that_breaks_a_reference(repository):
    hooks = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    arguments = shlex.split(next(hook["entry"] for hook in hooks if hook["id"] == "wikimem-drift"))[1:]
    repository.git("mv", "scripts/deploy.sh", "scripts/ship.sh")
    assert "it may now be scripts/ship.sh" in repository.run(*arguments).stdout
    repository.commit()
    repository.ok(*arguments)

    first = Project(repository.root.parent / "new")
    first.git("init", "-q")
    code.write(first, {"AGENTS.md": AGENTS})
    first.ok(*arguments)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["nowhere.md"], "There is no file 'nowhere.md'"),
        (["--since", "nothing"], "no commit 'nothing'"),
        (["--since=--all"], "no commit '--all'"),
        (["image.png"], "image.png"),
        (["--yes"], "--yes goes with --fix"),
    ],
)
def test_wrong_usage_names_its_cause_and_a_fix(repository, arguments, said):
    code.write(repository, {"image.png": b"\x89PNG\xff\xfe\x00"})
    result = repository.run("drift", *arguments)
    assert (result.exit_code, said in result.stderr, "fix:" in result.stderr) == (2, True, True)


def test_a_failure_is_never_taken_for_a_loss_or_for_a_clean_result(repository, tmp_path):
    assert "not in a git repository" in Project(tmp_path / "plain").run("drift").stderr

    code.write(repository, {"GEMINI.md": b"Caf\xe9"})
    result = repository.run("drift")
    assert (result.exit_code, "GEMINI.md:1" in result.stderr) == (1, True)

    (repository.root / ".git" / "index").write_bytes(b"damaged")
    result = repository.run("drift")
    assert (result.exit_code, result.stdout, "could not be read" in result.stderr) == (1, "", True)
