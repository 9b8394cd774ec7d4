"""A publisher stands in for the wiki, and only as far as it has confirmed."""

import json
import shutil
import time
from datetime import datetime
from pathlib import Path

import pytest

from support.repos import Repo

pytestmark = pytest.mark.slow

SECRET = "aws_key = AKIA" + "QWERTYUIOP234567\n"


@pytest.fixture
def base(base):
    base.set("publish", "memory")
    base.share()
    return base


@pytest.fixture
def offline(wiki):
    """Runs a command while the wiki is away."""

    def run(repo, *arguments):
        shutil.move(wiki.url, f"{wiki.url}.away")
        try:
            return repo.run(*arguments)
        finally:
            shutil.move(f"{wiki.url}.away", wiki.url)

    return run


def on_branch(base, path):
    base.git("fetch", "-q", "origin", "memory")
    return base.git("show", f"FETCH_HEAD:{path}").stdout


def tamper(base, tmp_path, path, change):
    copy = Repo.cloned(base.url, tmp_path / "tampered", "-b", "memory")
    (copy.root / path).write_text(change((copy.root / path).read_text()))
    copy.share()


def test_the_branch_gets_what_a_pull_would_give_and_the_checkout_stays(base, wiki, tmp_path):
    base.link("index", "--mode", "pointer")
    base.share()
    base.file("rules").append("\nMine.\n")
    base.file("pitfalls").append("\nMine.\n")
    wiki.write("Rules", "Deploy on Friday.\n\nReviews take one day.\n")
    before = base.snapshot(), base.dirt
    assert "Would publish 4 files" in base.ok("publish", "--dry-run").stdout
    assert "memory" not in base.git("ls-remote", "origin").stdout
    base.ok("publish")
    assert (base.snapshot(), base.dirt) == before

    clone = Repo.cloned(base.url, tmp_path / "clone")
    clone.ok("pull")
    for name in ("rules", "pitfalls", "decisions", "index"):
        assert on_branch(base, f"memory/{name}.md") == clone.file(name).path.read_text()
    assert "No text changed" in base.ok("publish").stdout


def test_only_the_linked_text_is_published(base, wiki):
    wiki.write("Pay", "# Pay\n\n## Dates\n\nMonthly.\n\n## Sums\n\nConfidential.\n")
    base.link("pay", "wiki:Pay#Dates")
    base.ok("publish")
    base.git("fetch", "-q", "origin", "memory")
    everything = base.git("log", "-p", "FETCH_HEAD").stdout
    assert ["Monthly" in everything, "Confidential" in everything, "We chose" in everything] == [True, False, False]


@pytest.mark.parametrize("reader", ["heir", "shallow clone"])
def test_who_cannot_reach_the_wiki_takes_the_published_text(reader, heir, base, wiki, offline, tmp_path, later):
    wiki.write("Both", "# Both\n\n## A\n\nOne.\n\n## B\n\nTwo.\n")
    base.link("parts", "wiki:Both#B", "wiki:Both#A")
    base.link("index", "wiki:*.md", "--mode", "pointer")
    base.share()
    wiki.write("Rules", "Deploy on Friday.\n\nReviews take one day.\n")
    base.ok("publish")
    repo = heir if reader == "heir" else Repo.cloned(base.url, tmp_path / "clone", "--depth=1")
    later(hours=71)
    checked = offline(repo, "check")
    assert (checked.exit_code, f"comes from the branch memory of {base.url}" in checked.stderr) == (0, True)
    assert ("Friday" in repo.file("rules").body, repo.file("parts").body) == (True, base.file("parts").body)
    assert offline(repo, "pull").exit_code == 0
    assert "warn source wiki" in offline(repo, "doctor").stdout
    blocks_at = datetime.fromisoformat(repo.report("rules")["blocks_at"]).timestamp()
    assert blocks_at - time.time() == pytest.approx(3600, abs=300)

    later(hours=2)
    blocked = offline(repo, "check")
    assert (blocked.exit_code, f"to run again for the branch memory of {base.url}" in blocked.stdout) == (1, True)
    base.ok("publish")
    assert offline(repo, "check").exit_code == 0


def test_a_digest_falls_behind_by_the_publishers_word(heir, base, wiki, offline):
    wiki.write("Log", "We chose SQLite.\n")
    base.ok("publish")
    assert offline(heir, "check").exit_code == 0
    assert ("behind" in heir.findings("decisions"), heir.file("decisions").body) == (True, "Use Postgres.\n")


def test_published_text_never_replaces_newer_text(heir, base, wiki, offline):
    base.ok("publish")
    wiki.write("Rules", "Deploy on Friday.\n\nReviews take one day.\n")
    heir.ok("check")
    assert (offline(heir, "check").exit_code, "Friday" in heir.file("rules").body) == (0, True)
    shutil.rmtree(heir.root / ".wikimem")
    assert (offline(heir, "check").exit_code, "Friday" in heir.file("rules").body) == (1, True)


def test_a_wiki_that_says_gone_is_believed_and_so_is_a_publisher(heir, base, wiki, offline, tmp_path):
    base.ok("publish")
    wiki.delete("Rules")
    heir.run("check")
    assert (offline(heir, "check").exit_code, "gone" in heir.findings("rules")) == (1, True)
    assert "gone" in base.ok("publish").stdout
    other = Repo.new(tmp_path / "other").extend(base.url)
    assert (offline(other, "check").exit_code, "gone" in other.findings("rules")) == (1, True)


def test_a_failed_page_keeps_its_old_time(heir, base, offline, later):
    base.ok("publish")
    later(hours=73)
    assert offline(base, "publish").exit_code == 1
    assert (offline(heir, "check").exit_code, "unconfirmed" in heir.findings("rules")) == (1, True)


@pytest.mark.parametrize("text", ["Deploy on Tuesday.\n\n" + SECRET, "Go.\n"])
def test_a_hold_keeps_the_old_text_and_time_until_a_person_accepts(text, heir, base, wiki, offline, later, tmp_path):
    base.ok("publish")
    wiki.write("Rules", text)
    later(hours=73)
    fresh = Repo.cloned(base.url, tmp_path / "ci")
    fresh.git("checkout", "-q", "--orphan", "bare")  # So that nothing but the branch knows the old text.
    fresh.git("rm", "-qf", "memory/rules.md")
    fresh.commit()
    fresh.run("pull")
    held = fresh.run("publish")
    assert (held.exit_code, "wikimem resolve rules" in held.stderr) == (1, True)
    assert "Reviews take" in on_branch(base, "memory/rules.md")
    assert "AKIA" not in on_branch(base, "published.json")
    assert "waits for a person" in offline(heir, "check").stdout

    fresh.ok("resolve", "rules", "--take", "wiki")
    fresh.ok("publish")
    assert on_branch(base, "memory/rules.md").endswith(text)
    offline(heir, "check")
    assert "held" in heir.findings("rules")  # Published text passes the same guards as the wiki's.


def test_a_rejected_change_is_not_published(base, wiki):
    base.ok("publish")
    wiki.write("Rules", "Deploy on Tuesday.\n\n" + SECRET)
    base.run("check")
    base.ok("resolve", "rules", "--take", "local")
    assert (base.run("publish").exit_code, "AKIA" in on_branch(base, "memory/rules.md")) == (1, False)


def test_a_time_in_the_future_confirms_nothing_even_when_it_has_come(heir, base, offline, later):
    later(days=2)
    base.ok("publish")
    later(days=-2)
    refused = offline(heir, "check")
    assert (refused.exit_code, "dated in the future" in refused.output) == (1, True)
    later(days=3)
    assert offline(heir, "check").exit_code == 1


@pytest.mark.parametrize(
    ("path", "change", "said"),
    [
        ("memory/rules.md", lambda text: text.replace("Tuesday", "Sunday"), "changed by hand"),
        ("published.json", lambda text: text[:50], "is damaged"),
        ("published.json", lambda text: text.replace('"title": "', '"title": ["x"], "t": "'), "is damaged"),
        ("published.json", lambda text: json.dumps({"version": 9}), "newer wikimem"),
    ],
)
def test_a_branch_that_was_changed_by_hand_confirms_nothing(heir, base, offline, tmp_path, path, change, said):
    base.ok("publish")
    tamper(base, tmp_path, path, change)
    refused = offline(heir, "check")
    assert (refused.exit_code, said in refused.output, heir.file("rules").path.exists()) == (1, True, False)


def test_a_file_that_is_no_longer_listed_leaves_the_branch(base):
    base.ok("publish")
    base.file("rules").path.unlink()
    base.set("files.rules", None)
    assert "Changed: rules." in base.ok("publish").stdout
    assert "rules" not in on_branch(base, "memory")


def test_nested_workspaces_share_the_branch(base, offline):
    nested = Repo(base.root / "api").extend("..", "publish: memory\nfiles:\n  log: {from: 'wiki:Log'}\n")
    base.ok("publish")
    nested.ok("publish")
    assert ("Tuesday" in on_branch(base, "memory/rules.md"), "chose" in on_branch(base, "api/memory/log.md")) == (1, 1)
    assert offline(nested, "check").exit_code == 0


def test_it_refuses_the_branch_of_the_code_and_a_workspace_without_the_setting(base):
    base.set("publish", "main")
    assert (base.run("publish").exit_code, Path(f"{base.root}.git/refs/heads/memory").exists()) == (2, False)
    base.set("publish", None)
    assert "publish: memory" in base.run("publish").stderr
