"""The finding `code-drift`, from the commit that causes it to its repair on the wiki."""

import shutil
from unittest import mock

import pytest

from support import code
from support.project import Project
from wikimem.config.errors import WikimemError
from wikimem.memory.checkout import Checkout
from wikimem.mirror import sync
from wikimem.mirror.actions.drift import repaired, save_repair
from wikimem.mirror.drift import history
from wikimem.mirror.drift.git import OutOfTime
from wikimem.mirror.notify import alerts, webhook

PAGE = "# Runbook\n\nDeploy with `scripts/deploy.sh`.\n\nTest with `make test`.\n"


@pytest.fixture
def runbook(project, wiki):
    wiki.write("Runbook", PAGE)
    file = project.link("runbook", "wiki:Runbook")
    project.ok("own", "runbook", "dana")
    project.set("defaults.check_code", "true")
    code.begin(project)
    return file


def lost(project):
    return [one.text for file in sync.check(project.open()).files for one in file.lost]


def test_it_warns_and_blocks_only_when_asked_to(project, runbook):
    assert project.findings("runbook") == set()
    commit = code.commit(project, code.MOVE)
    line = runbook.path.read_text().split("\n").index("Deploy with `scripts/deploy.sh`.") + 1

    (finding,) = project.ok("check", "--json").json["files"][0]["findings"]

    assert finding["code"] == "code-drift"
    assert (
        finding["message"] == f"Line {line}: scripts/deploy.sh was removed in {commit}; it may now be tools/deploy.sh."
    )
    assert project.run("check", "--strict").exit_code == 1
    project.set("block_on", "code-drift")
    assert project.run("check").exit_code == 1
    project.ok("allow")
    project.ok("check")
    assert f"line={line},title=code-drift (dana)" in project.ok("report", "--format", "github").stdout
    project.set("files.runbook.check_code", "false")
    assert project.findings("runbook") == set()


def test_the_owner_is_alerted(project, runbook):
    code.commit(project, code.MOVE)
    with mock.patch.object(webhook, "find", return_value="hook"), mock.patch.object(webhook, "post") as post:
        alerts.alert(project.open())
    assert "dana: runbook: code-drift" in "\n".join(post.call_args.args[1])


def test_the_fix_leaves_an_edit_that_is_ready_to_push(project, wiki, runbook):
    code.commit(project, code.MOVE)
    (finding,) = sync.check(project.open()).files[0].findings
    assert finding.action == "drift"
    project.run(*finding.fix.split()[1:])
    assert runbook.body == PAGE

    assert "wikimem push runbook" in project.ok(*finding.fix.split()[1:], "--yes").stderr
    assert (project.findings("runbook"), wiki.raw("Runbook")) == ({"edited"}, PAGE)

    project.ok("push", "runbook", "--yes")
    assert (project.findings("runbook"), wiki.raw("Runbook")) == (set(), PAGE.replace("scripts/", "tools/"))


def test_a_repaired_digest_stays_current_and_points_to_its_page(project, runbook):
    short = project.link("short", "wiki:Runbook", "--mode", "digest")
    project.ok("digest", "short", "--from", "-", stdin="Run `scripts/deploy.sh`.\n")
    code.commit(project, code.MOVE)

    assert "correct that on the wiki" in project.ok("drift", "short", "--fix", "--yes").output

    project.ok("check")
    assert short.body == "Run `tools/deploy.sh`.\n"
    assert not {"behind", "code-drift"} & project.findings("short")


def test_a_repair_never_overwrites_an_edit_made_meanwhile(project, runbook):
    code.commit(project, code.MOVE)
    file = sync.check(project.open()).files[0]
    repair = repaired(file.body, file.lost, file.body_line)
    runbook.append("\nMine.\n")
    with pytest.raises(WikimemError, match="changed meanwhile"):
        save_repair(project.open(), "runbook", repair)
    assert runbook.body == PAGE + "\nMine.\n"


def test_verify_dismisses_the_present_references_for_this_repository_alone(project, wiki, runbook):
    code.commit(project, code.MOVE)
    other = Project(project.root.with_name("other"))
    shutil.copytree(project.root, other.root, dirs_exist_ok=True)

    assert "scripts/deploy.sh" in project.ok("verify", "runbook").stderr
    project.commit()

    wiki.write("Runbook", "Read this first.\n\n" + PAGE)
    assert lost(project) == []
    project.ok("drift")
    project.git("clone", "-q", ".", "../teammate")
    assert lost(Project(project.root.with_name("teammate"))) == []
    assert lost(other) == ["scripts/deploy.sh"]
    code.commit(project, {"Makefile": "lint:\n\truff check\n"})
    assert lost(project) == ["make test"]


def test_a_damaged_list_of_dismissals_dismisses_nothing_and_is_not_overwritten(project, runbook):
    code.commit(project, code.MOVE | {"memory/.dismissed.yaml": "runbook: [scripts/deploy.sh\n"})
    assert lost(project) == ["scripts/deploy.sh"]
    assert ".dismissed.yaml" in project.ok("check").stderr
    assert project.run("verify", "runbook").exit_code == 1


def test_an_unchanged_check_asks_git_nothing_and_every_change_is_noticed(project, runbook):
    code.commit(project, code.MOVE)
    assert lost(project) == ["scripts/deploy.sh"]
    with mock.patch.object(Checkout, "run", side_effect=AssertionError):
        assert lost(project) == ["scripts/deploy.sh"]

    code.write(project, {"Makefile": code.MAKEFILE.replace("test", "tset")})
    assert lost(project) == ["scripts/deploy.sh", "make test"]
    code.write(project, {"scripts/deploy.sh": "back\n"})
    assert lost(project) == ["make test"]
    code.write(project, {"justfile": "test:\n    pytest\n", "GNUmakefile": "test:\n\tpytest\n"})
    assert lost(project) == []
    project.git("reset", "-q", "--hard")
    project.git("clean", "-qf")
    assert lost(project) == ["scripts/deploy.sh"]
    project.git("checkout", "-q", "HEAD^")
    assert lost(project) == []
    runbook.append("\nSeed with `scripts/seed.py`.\n")
    assert lost(project) == []
    code.write(project, {"scripts/seed.py": None})
    assert lost(project) == ["scripts/seed.py"]
    for name in ("drift.json", "removals.json"):
        (project.root / ".wikimem" / name).write_text('{"format": 1, "commits": [3], "key": 4}')
    assert lost(project) == ["scripts/seed.py"]


def test_a_history_that_does_not_fit_the_timeout_is_read_over_several_checks(project, runbook, monkeypatch):
    code.commit(project, code.MOVE)
    project.commit()
    real, reads = history.removed_by, []

    def slow(git, batch):
        reads.append(batch)
        if len(reads) == 2:
            raise OutOfTime
        return real(git, batch)

    monkeypatch.setattr(history, "_AT_ONCE", 1)
    monkeypatch.setattr(history, "removed_by", slow)

    assert "no time" in project.ok("check").stderr
    assert lost(project) == ["scripts/deploy.sh"]
    assert reads[0] != reads[1] == reads[2]
    assert len(reads) == 3


def test_notes_that_hold_are_read_and_superseded_ones_are_not(project, runbook):
    project.ok("note", "Seed with scripts/seed.py first.")
    code.commit(project, {"scripts/seed.py": None})
    note = project.run("drift").stdout.partition("(note ")[2][:6]
    assert note
    project.ok("note", "No seeding is needed.", "--supersedes", note)
    project.ok("drift")
