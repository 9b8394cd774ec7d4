"""Setting up the recommended way: an untracked base, and heirs."""

import pytest

from support.repos import Repo
from wikimem.cli.commands import init

pytestmark = pytest.mark.slow


def test_untracking_a_workspace_loses_nothing(base, wiki, tmp_path, later):
    base.link("index", "--mode", "pointer")
    base.link("log", "wiki:Log").append("\nMine.\n")
    base.file("rules").write(base.file("rules").path.read_text().replace("---\n", "---\nowner: kim\n", 1))
    later(days=200)
    base.ok("verify", "rules")
    base.share()
    teammate = Repo.cloned(base.url, tmp_path / "teammate")
    teammate.ok("check")
    bodies = {name: base.file(name).body for name in ("rules", "log", "decisions", "pitfalls")}

    assert "wikimem push log" in base.ok("init", "--untracked").stderr
    base.share()
    assert {name: base.file(name).body for name in bodies} == bodies
    kept = ["memory/.gitignore", "memory/.verified.yaml", "memory/decisions.md", "memory/pitfalls.md", "wikimem.yaml"]
    assert (base.git("ls-files").stdout.split(), base.open().settings.publish) == (kept, None)
    assert "tracks none" in base.ok("init", "--untracked").stderr

    teammate.git("pull", "-q")
    for repo in (teammate, Repo.cloned(base.url, tmp_path / "fresh")):
        repo.ok("check")
        assert (repo.report("rules")["owner"], repo.findings("rules")) == ("kim", set())
    wiki.write("Rules", "Deploy on Friday.\n\nReviews take one day.\n")
    teammate.ok("check")
    assert (teammate.report("rules")["verified_at"], teammate.dirt) == (None, "")


def test_a_digest_that_git_ignores_says_how_to_share_it(base):
    base.ok("init", "--untracked")
    base.link("log", "wiki:Log", "--mode", "digest")
    saved = [base.ok("digest", name, "--from", "-", stdin="Postgres.\n").stderr for name in ("log", "decisions")]
    assert ["git add -f" in said for said in saved] == [True, False]


def test_a_link_typed_into_an_untracked_workspace_stays_out_of_git(base):
    base.ok("init", "--untracked")
    base.share()
    base.settings.write_text(base.settings.read_text() + "  log: {from: 'wiki:Log'}\n")
    base.ok("check")
    assert base.dirt == " M memory/.gitignore\n M wikimem.yaml\n"


@pytest.mark.parametrize(
    ("options", "answers", "untracked", "publish"),
    [
        ((), "\n\n\n", True, None),
        ((), "\n\ny\n", True, "memory"),
        ((), "\nn\n", False, None),
        (("--yes",), "", False, None),
        (("--yes", "--untracked"), "y\n", True, None),
    ],
)
def test_init_recommends_untracked_and_publishes_only_after_a_yes_to_that(
    tmp_path, wiki, monkeypatch, options, answers, untracked, publish
):
    wiki.write("Team rules", "# Team rules\n\nDeploy on Tuesday.\n")
    repo = Repo.new(tmp_path / "new")
    monkeypatch.setattr(init, "is_interactive", lambda: True)
    repo.ok("init", wiki.url, *options, stdin=answers)
    assert ("rules.md" not in repo.dirt, repo.open().settings.publish) == (untracked, publish)


def test_init_extends_writes_nothing_that_overrides_the_base(base, tmp_path):
    repo = Repo.new(tmp_path / "service")
    repo.file("ports").write("8443\n")
    assert "Inherited from" in repo.ok("init", "--extends", base.url).stdout
    assert repo.settings.read_text().replace('"', "") == f"version: 2\nextends: {base.url}\nfiles:\n  ports: {{}}\n"
    assert ("Tuesday" in repo.file("rules").body, repo.dirt) == (True, "?? memory/ports.md\n?? wikimem.yaml\n")


def test_init_extends_adds_a_base_to_a_workspace(base, project):
    project.ok("init", "--extends", base.url)
    project.ok("init", "--extends", base.url)
    text = project.settings.read_text()
    assert ("version: 2" in text, text.count(base.url), "Tuesday" in project.file("rules").body) == (True, 1, True)


@pytest.mark.parametrize("address", ["../nowhere", "file:///nowhere.git", "", ".", "https://kim:pw@git.invalid/a.git"])
def test_init_extends_leaves_nothing_if_there_is_no_such_base(tmp_path, address):
    repo = Repo(tmp_path / "service")
    refused = repo.run("init", "--extends", address)
    assert (refused.exit_code > 0, "pw@" in refused.output, list(repo.root.iterdir())) == (True, False, [])


def test_code_drift_of_an_inherited_file_is_judged_and_dismissed_per_repository(base, tmp_path):
    base.file("pitfalls").write("Run `scripts/deploy.sh` first.\n")
    base.set("defaults.check_code", "true")
    base.share()
    never, lost, also = (Repo.new(tmp_path / name).extend(base.url) for name in ("never", "lost", "also"))
    for repo in (lost, also):
        (repo.root / "scripts").mkdir()
        for name in ("deploy.sh", "other.sh"):
            (repo.root / "scripts" / name).write_text(f"echo {name}\n")
        repo.commit()
        repo.git("rm", "-q", "scripts/deploy.sh")

    def drifting():
        return ["code-drift" in repo.findings("pitfalls") for repo in (base, never, lost, also)]

    for repo in (base, never, lost, also):
        repo.commit()
        repo.ok("check")
    assert drifting() == [False, False, True, True]
    assert "scripts/deploy.sh" in lost.ok("verify", "pitfalls").stderr
    assert (drifting(), lost.dirt) == ([False, False, False, True], "?? memory/.dismissed.yaml\n")
    assert lost.report("pitfalls")["verified_at"] is None
