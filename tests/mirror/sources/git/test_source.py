import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

from support.looks import look, look_at_all, page, push, soon
from wikimem.mirror.pages import Gone, Unpushable
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, PageChanged, PageRequest, SourceError
from wikimem.mirror.sources.git.repository import Repository
from wikis.git import git

pytestmark = pytest.mark.slow

LONG = "".join(f"Rule {n} is a line of its own.\n" for n in range(10))
LOOK = """
import sys
from pathlib import Path
from wikimem.mirror.sources import base, connect
site = base.Site("wiki", "git", sys.argv[1], Path(), Path(sys.argv[2]))
print("ready", flush=True)
sys.stdin.read()
print(dict(connect(site).fetch([base.PageRequest("a.md")], base.Deadline(120)))["a.md"].text, end="")
"""


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("git")


@pytest.fixture
def fresh(site, tmp_path_factory):
    """The same source on a machine that has never seen it."""
    return lambda: site._replace(cache=tmp_path_factory.mktemp("cache"))


@pytest.fixture
def commands(monkeypatch):
    """The git commands that wikimem starts."""
    started, real = [], subprocess.Popen

    def start(words, **options):
        if "start_new_session" in options:
            started.append(words[1])
        return real(words, **options)

    monkeypatch.setattr(subprocess, "Popen", start)
    return started


def facts(found):
    return found.text, found.revision, found.as_of, found.author


def test_age_and_author_come_from_the_last_commit_that_changed_the_page(wiki, site, fresh):
    wiki.commit({"a.md": "One.\n"}, author="Ann", date="2020-01-01T10:00:00Z")
    commit = wiki.commit({"a.md": "Two.\n"}, author="Бо Ли", date="2021-02-03T10:00:00+02:00")
    known = page(site, "a")
    wiki.commit({"b.md": "Other.\n"})

    expected = ("Two.\n", commit, datetime(2021, 2, 3, 8, tzinfo=UTC), "Бо Ли")
    assert facts(known) == facts(page(site, "a", known)) == facts(page(fresh(), "a")) == expected


def test_machines_agree_after_a_revert_a_merge_and_a_force_push(wiki, site, fresh):
    wiki.commit({"a.md": "One.\n"})
    known = page(site, "a.md")

    def agreed():
        nonlocal known
        known = page(site, "a.md", known)
        assert facts(known) == facts(page(fresh(), "a.md"))
        return known.revision

    wiki.commit({"a.md": "Two.\n"})
    assert wiki.commit({"a.md": "One.\n"}) == agreed()

    wiki.git("switch", "-qc", "side")
    side = wiki.commit({"a.md": "Three.\n"}, push=False)
    wiki.git("switch", "-q", "main")
    wiki.commit({"b.md": "Other.\n"})
    wiki.git("merge", "-q", "--no-edit", "side")
    wiki.push()
    assert agreed() == side

    wiki.git("switch", "-q", "--orphan", "rewritten")
    rewritten = wiki.commit({"a.md": "Three.\n"}, push=False)
    wiki.push()
    assert agreed() == rewritten


def test_a_merge_that_settles_a_conflict_is_the_pages_commit(wiki, site):
    wiki.commit({"a.md": "One.\n"})
    wiki.git("switch", "-qc", "side")
    wiki.commit({"a.md": "Two.\n"}, push=False)
    wiki.git("switch", "-q", "main")
    wiki.commit({"a.md": "Three.\n"})
    wiki.git("merge", "-q", "-s", "ours", "--no-commit", "side")
    merge = wiki.commit({"a.md": "Both.\n"}, author="Kim")

    assert (page(site, "a").revision, page(site, "a").author) == (merge, "Kim")


def test_renames_are_followed_from_a_fresh_cache_through_edits(wiki, site, fresh):
    wiki.commit({"Team-rules.md": LONG, "other.md": "Other.\n"})
    first = page(site, "Team rules")
    wiki.commit({"Team-rules.md": None, "ops/rules.md": LONG + "More.\n", "new.md": "Unrelated.\n"})
    wiki.commit({"ops/rules.md": None, "ops/house.md": LONG + "More.\n"})

    for name in ("Team rules", "Team-rules.md", "ops/rules"):
        assert page(fresh(), name).moved_to == "ops/house.md"
    now = page(site, "Team rules", first)
    assert connect(fresh()).text_at("ops/house.md", now, first.revision, soon()) == LONG

    wiki.commit({"ops/house.md": None, "unlike.md": "Nothing alike.\n"})
    assert look(fresh(), "Team rules") == Gone("it was deleted")
    assert look(site, "Never") == Gone("there is no such page")


def test_an_idle_look_is_one_ls_remote_and_many_pages_share_their_fetches(wiki, site, commands):
    names = [f"docs/p{n}.md" for n in range(90)]
    wiki.commit({name: f"Page {name}.\n" for name in names} | {"video.bin": os.urandom(2_000_000)})
    known = look_at_all(site, names)
    assert commands.count("fetch") == 3
    assert sum(file.stat().st_size for file in site.cache.rglob("*")) < 500_000

    commands.clear()
    assert dict(connect(site).fetch([PageRequest(name, known[name]) for name in names], soon())) == known
    assert commands == ["ls-remote"]


def test_a_page_has_the_same_commit_whether_asked_for_alone_or_among_many(wiki, site):
    names = [f"p{n}.md" for n in range(20)]
    first = wiki.commit(dict.fromkeys(names, "Text.\n") | {"p0.md": "{% include c.md %}\n", "_includes/c.md": "Ann.\n"})
    partial = wiki.commit({"_includes/c.md": "Bo.\n"})
    edit = wiki.commit({"p1.md": "News.\n"})

    together = look_at_all(site, names)

    assert [together[name].revision for name in names[:3]] == [partial, edit, first]
    assert [page(site, name).revision for name in names[:3]] == [partial, edit, first]


def test_much_edited_pages_are_proposed_first(wiki, site):
    wiki.commit({"a.md": "One.\n", "z.md": "One.\n"})
    wiki.commit({"z.md": "Two.\n"})

    assert [(entry.name, entry.edits) for entry in connect(site).pages(soon())] == [("z.md", 2), ("a.md", 1)]


def test_a_symlink_counts_as_its_target_and_never_leaves_the_repository(wiki, site):
    (wiki.clone / "alias.md").symlink_to("docs/real.md")
    (wiki.clone / "out.md").symlink_to("../outside.md")
    wiki.commit({"docs/real.md": "Port 80.\n"})
    known = page(site, "alias.md")

    push(site, "alias.md", "80", "81")

    assert page(site, "alias.md", known).text == wiki.raw("docs/real") == "Port 81.\n"
    assert "outside" in look(site, "out.md").problem


def test_an_empty_repository_or_a_wrong_ref_is_a_failed_source(wiki, site):
    with pytest.raises(SourceError, match="empty"):
        look(site, "a")
    wiki.commit({"code.py": ""})
    with pytest.raises(SourceError, match="no Markdown pages"):
        look(site, "a")
    with pytest.raises(SourceError, match="no branch or tag called trunk") as failed:
        look(site._replace(ref="trunk"), "a")
    assert failed.value.fix.endswith("main")


def test_a_ref_is_a_branch_a_tag_or_a_commit(wiki, site):
    old = wiki.commit({"a.md": "One.\n"})
    git(wiki.bare, "tag", "-am", "First", "v1", "main")
    wiki.commit({"a.md": "Two.\n"})
    git(wiki.bare, "symbolic-ref", "HEAD", "refs/heads/never-pushed")

    texts = [page(site._replace(ref=ref), "a").text for ref in ("v1", old, "main", None)]

    assert texts == ["One.\n", "One.\n", "Two.\n", "Two.\n"]
    with pytest.raises(SourceError, match="not a branch"):
        push(site._replace(ref="v1"), "a", "One", "Three")


def test_a_sha256_repository_is_read_and_written(open_wiki, site_of):
    wiki = open_wiki("git", object_format="sha256")
    push(site_of(wiki), wiki.write("a", "Port 80.\n"), "80", "81")

    assert page(site_of(wiki), "a").text == "Port 81.\n"


def test_a_changed_url_never_confirms_the_old_repository(wiki, site, open_wiki):
    known = page(site, wiki.write("a", "One.\n"))
    other = open_wiki("git")
    other.write("a", "See [b](b.md).\n")

    moved = page(site._replace(url=os.path.relpath(other.bare, site.root)), "a.md", known)

    assert moved.text == "See [b](wiki:b.md).\n"
    assert len(list(site.cache.glob("*.git"))) == 1


@pytest.mark.parametrize(
    "pattern", ["HEAD", "config", "generation", "*.pack", "*.idx", "refs/seen/*", "objects", "*.git"]
)
@pytest.mark.parametrize("how", ["remove", "garble"])
def test_a_damaged_cache_mends_itself(wiki, site, pattern, how):
    known = page(site, wiki.write("a", "One.\n"))
    damaged = list(site.cache.rglob(pattern))
    assert damaged
    for path in damaged:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
        if how == "garble":
            path.write_bytes(b"[\xff" * 40)

    assert facts(page(site, "a.md")) == facts(known)
    wiki.write("a", "Two.\n")
    assert page(site, "a.md", known).text == "Two.\n"


def started_look(site):
    words = [sys.executable, "-c", LOOK, site.url, site.cache]
    return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_twenty_processes_share_one_cache_and_mend_it_together(wiki, site):
    page(site, wiki.write("a", "One.\n"))
    for pack in site.cache.rglob("*.pack"):
        pack.unlink()
    wiki.write("a", "Two.\n")
    processes = [started_look(site) for _ in range(20)]
    assert {process.stdout.readline() for process in processes} == {"ready\n"}

    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(lambda process: process.communicate()[0], processes)) == {"Two.\n"}


def test_a_killed_look_leaves_nothing_in_the_way(wiki, site):
    for step in range(5):
        wiki.write("a", f"Version {step}.\n")
        with started_look(site) as process:
            process.stdout.readline()
            process.stdin.close()
            time.sleep(0.02 + step * 0.02)
            process.send_signal(signal.SIGKILL)
        assert page(site, "a").text == f"Version {step}.\n"


def test_packs_do_not_pile_up(wiki, site, monkeypatch, commands):
    monkeypatch.setattr("wikimem.mirror.sources.git.repository._MOST_PACKS", 3)
    wiki.write("unread", "Never fetched.\n")
    for step in range(4):
        push(site, wiki.write("a", f"Draft {step}.\n"), "Draft", "Version")
        page(site, "a")

    assert len(list(site.cache.rglob("*.pack"))) <= 3
    commands.clear()
    assert page(site, "a").text == "Version 3.\n"
    assert "fetch" not in commands


def test_a_hung_server_is_left_at_the_deadline_with_no_process_behind(site):
    with socket.create_server(("127.0.0.1", 0)) as server:
        hung = site._replace(url=f"http://dana:hunter2@127.0.0.1:{server.getsockname()[1]}/a/b.git")
        began = time.monotonic()
        with pytest.raises(SourceError, match="no answer within"):
            list(connect(hung).fetch([PageRequest("a")], Deadline(1.5)))
        assert time.monotonic() - began < 5

        server.settimeout(5)
        with server.accept()[0] as connection:
            connection.settimeout(5)  # A transport that lived on would keep this open.
            while connection.recv(65536):
                pass
    with pytest.raises(SourceError) as failed:
        look(hung, "a")
    assert "hunter2" not in failed.value.problem + failed.value.fix


@pytest.mark.parametrize(
    "wrong",
    [{"url": url} for url in ("--version", "ext::true", "ssh://-V/x", "git@-V:x", "ftp://127.0.0.1/x", "a\nb", "")]
    + [{"ref": ref} for ref in ("--all", "a:b", "+main", "ma*", "a..b")],
)
def test_an_address_that_git_could_misread_never_reaches_it(site, commands, wrong):
    with pytest.raises(SourceError):
        look(site._replace(**wrong), "a")
    assert commands == []


def test_odd_page_names_are_only_names(wiki, site):
    names = ["--all.md", ":(glob)*.md", "a\tb\n.md", 'say "hi".md']
    commit = wiki.commit(dict.fromkeys(names, "Port 80.\n"))

    assert {found.revision for found in look_at_all(site, names).values()} == {commit}
    for name in names:
        push(site, name, "80", "81")
        assert wiki.bytes_of(name) == b"Port 81.\n"


def test_inside_a_git_hook_the_users_checkout_is_untouched(wiki, site, monkeypatch):
    wiki.write("a", "Port 80.\n")
    git(site.root, "init", "-q")
    git(site.root, "config", "user.name", "Work Name")
    own = site.root / ".git"

    def state():
        return {file: file.read_bytes() for file in own.rglob("*") if file.is_file()}

    before = state()
    hook = {"DIR": own, "INDEX_FILE": own / "index", "WORK_TREE": site.root, "OBJECT_DIRECTORY": own / "objects"}
    with monkeypatch.context() as patch:
        for name, value in {**hook, "AUTHOR_DATE": "2001-01-01T00:00:00Z"}.items():
            patch.setenv(f"GIT_{name}", str(value))
        push(site, "a", "80", "81")
        pushed = page(site, "a")

    assert state() == before
    assert (pushed.text, pushed.author) == ("Port 81.\n", "Work Name")
    assert pushed.as_of.year > 2001


def test_the_users_git_settings_do_not_change_the_answer(wiki, site, fresh):
    known = page(site, wiki.write("Правила", "Port 80.\n"))
    with (Path.home() / ".gitconfig").open("a") as config:
        config.write(
            "[color]\nui = always\n[log]\nshowRoot = false\nfollow = true\n[core]\nautocrlf = true\n"
            "[i18n]\nlogOutputEncoding = UTF-16\n[safe]\nbareRepository = explicit\n[push]\nfollowTags = true\n"
        )

    assert facts(page(fresh(), "Правила")) == facts(known)
    push(site, "Правила", "80", "81")
    assert wiki.raw("Правила") == "Port 81.\n"


def test_a_push_goes_on_top_of_other_files_changes(wiki, site):
    source, known = connect(site), page(site, wiki.write("a", "Port 80.\n"))
    draft = source.draft("a", known, "Port 81.\n", soon())
    colleague = wiki.commit({"b.md": "News.\n"})

    source.save(draft, "--amend\n\n# Why", soon())

    assert (wiki.raw("a"), wiki.raw("b")) == ("Port 81.\n", "News.\n")
    assert git(wiki.bare, "log", "-1", "--format=%P|%an|%B") == f"{colleague}|Tester|--amend\n\n# Why\n"
    git(wiki.bare, "fsck", "--strict")


def test_a_proposal_is_one_commit_on_its_own_branch(wiki, site):
    main = wiki.commit({"a.md": "Port 80.\n", "b.md": "Port 25.\n"})
    source = connect(site)

    def drafts(text):
        return [source.draft(name, page(site, name), text, soon()) for name in "ab"]

    for _ in range(2):
        source.propose(drafts("Closed.\n"), "memory/ports", "Close the ports", soon())

    assert git(wiki.bare, "rev-parse", "main", "memory/ports^").split() == [main, main]
    assert wiki.bytes_of("a.md", "memory/ports") == wiki.bytes_of("b.md", "memory/ports") == b"Closed.\n"
    with pytest.raises(Unpushable, match="already holds"):
        source.propose(drafts("Open.\n"), "memory/ports", "Open the ports", soon())
    with pytest.raises(SourceError, match="own branch"):
        source.propose(drafts("Open.\n"), "main", "Open the ports", soon())


def test_writers_who_race_for_a_new_branch_all_land(wiki, tmp_path):
    def repository(name):
        return Repository(wiki.url, tmp_path / name, root=tmp_path, ref="notes")

    def write(name):
        repository(name).commit_and_push({f"{name}/a.md": name.encode(), f"{name}/b.md": b""}, "Add notes", soon())

    reader = repository("reader")
    assert reader.fetch(soon()) is None
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, ["ann", "bo", "cy", "di"]))

    tip = reader.fetch(soon())
    assert len(reader.blobs(tip.commit, soon())) == 8
    blobs = reader.blobs(tip.commit, soon(), prefix="bo/")
    assert sorted(reader.read([blob.id for blob in blobs.values()], soon()).values()) == [b"", b"bo"]
    with pytest.raises(PageChanged):
        reader.commit_and_push({"bo/a.md": b"mine"}, "Replace", soon(), expected={"bo/a.md": None})
    reader.commit_and_push({"bo/a.md": None}, "Remove", soon(), expected={"bo/a.md": blobs["bo/a.md"].id})
    assert list(reader.blobs(reader.fetch(soon()).commit, soon(), prefix="bo/")) == ["bo/b.md"]


def test_git_is_given_an_empty_file_for_its_settings_and_not_the_null_device(wiki, site, monkeypatch):
    named, real = set(), subprocess.Popen
    wiki.write("a", "One.\n")
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: named.add(k["env"].get("GIT_CONFIG_GLOBAL")) or real(*a, **k)
    )

    page(site, "a")

    [file] = map(Path, named - {None})
    assert (file.is_file(), file.read_bytes()) == (True, b"")
