"""What puts a digest behind, from when, and how somebody says that it still holds."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from support.project import Project

PAGE = """# Log

Owner: dana

* Use **Postgres**, as [the decision](https://old.example.org/adr/7.html) says.
* Watch [the board](https://stats.example.org/d/abc), or <https://status.example.org>.
"""


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("git")


@pytest.fixture
def log(wiki, project):
    wiki.write("Log", PAGE)
    file = project.link("log", "wiki:Log", "--mode", "digest")
    project.ok("digest", "log", "--from", "-", stdin="Postgres. The board is on stats.example.org.\n")
    project.ok("verify", "log")
    return file


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat(timespec="seconds")


@pytest.mark.parametrize(
    ("old", "new", "findings"),
    [
        ("* Use **Postgres**, as", "- Use _Postgres_,\n  as", set()),
        ("old.example.org/adr/7.html", "new.example.org/7", set()),
        ("/d/abc", "/d/xyz", set()),
        ("stats.example.org", "graphs.example.org", {"behind"}),
        ("status.example.org", "health.example.org", {"behind"}),
        ("**Postgres**", "~~Postgres~~", {"behind"}),
        ("[the decision](https://old.example.org/adr/7.html)", "the decision", {"behind"}),
    ],
)
def test_only_a_change_that_can_make_it_false_puts_a_digest_behind(wiki, project, log, old, new, findings):
    clone = Project(project.root.with_name("clone"))
    shutil.copytree(project.root, clone.root, ignore=shutil.ignore_patterns(".wikimem"), dirs_exist_ok=True)
    wiki.write("Log", PAGE.replace(old, new))
    for machine in (project, clone):
        machine.ok("check")
        assert machine.findings("log") == findings
    assert clone.file("log").path.read_bytes() == log.path.read_bytes()


def test_the_grace_does_not_run_from_a_reformatting(wiki, project, log, later):
    wiki.write("Log", PAGE.replace("* ", "- "))
    project.ok("check", "--no-pull")
    later(days=10)
    wiki.commit({"Log.md": PAGE.replace("Postgres", "Redis")}, date=ago(-10))
    assert "It blocks in" in project.ok("check").stdout


def test_the_grace_runs_from_the_merge_of_an_old_branch(wiki, project, log, later):
    wiki.git("checkout", "-qb", "old")
    wiki.commit({"Log.md": PAGE.replace("Postgres", "Redis")}, date=ago(-1), push=False)
    wiki.git("checkout", "-q", "main")
    wiki.git("merge", "-q", "--no-ff", "--no-edit", "old", env={"GIT_COMMITTER_DATE": ago(-30)})
    wiki.push()
    later(days=33)
    project.ok("check")
    assert "behind" in project.findings("log")
    later(days=5)
    assert project.run("check").exit_code == 1


def test_unchanged_vouches_for_the_revision_last_seen_and_never_for_a_later_one(wiki, project, log):
    wiki.write("Log", PAGE.replace("says", "said"))
    project.ok("check")
    wiki.write("Log", PAGE.replace("Postgres", "Redis"))

    project.ok("digest", "log", "--unchanged")

    assert project.findings("log") == set()
    assert project.report("log")["verified_by"] == "Tester"
    advised = project.ok("digest", "log").stdout.splitlines()[-1].split("wikimem ")[1].split()
    assert project.findings("log") == {"behind"}
    wiki.write("Log", PAGE.replace("Postgres", "SQLite"))
    project.ok("check")
    assert "changed again" in project.ok(*advised).output
    assert project.findings("log") == {"behind"}


def test_an_outline_cannot_be_said_to_hold(wiki, project):
    wiki.write("Log", PAGE)
    project.link("log", "wiki:Log", "--mode", "digest")
    result = project.run("digest", "log", "--unchanged")
    assert result.exit_code == 1 and "generated outline" in result.output


def test_who_vouched_holds_only_for_that_verification(project, log, monkeypatch):
    monkeypatch.setenv("WIKIMEM_AUTHOR", "Kim O'Neil: ops")
    project.ok("verify", "log")
    assert project.report("log")["verified_by"] == "Kim O'Neil: ops"
    at = project.report("log")["verified_at"]
    log.write(log.path.read_text().replace(f"verified_at: {at}", f"verified_at: {ago(1)}"))  # As 0.1 verifies.
    assert project.report("log")["verified_by"] is None
    project.ok("digest", "log", "--from", "-", stdin="Other words.\n")
    assert "Kim" not in log.path.read_text()
