import os
import re
import threading
from collections import Counter
from urllib.parse import unquote

import pytest

from support.edits import share
from support.looks import handbook_edits, look, look_at_all, page, push, soon
from support.needs import shared_data
from wikimem.mirror.pages import Gone
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Located, SourceError
from wikimem.mirror.sources.folder.source import locate


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("folder")


def test_an_edit_that_keeps_size_and_mtime_is_seen(wiki, site):
    file = wiki.path / wiki.write("a", "Port 80.\n")
    os.utime(file, (1e9, 1e9))
    known = page(site, "a")
    assert (known.as_of, known.mtime.year) == (None, 2001)

    wiki.write("a", "Port 81.\n")
    os.utime(file, (1e9, 1e9))

    assert page(site, "a", known).text == "Port 81.\n"


def test_line_ends_do_not_change_the_revision(wiki, site):
    wiki.write("a", "Port 80.\n")
    known = page(site, "a")
    wiki.write("a", "\ufeffPort 80.\r\n")

    assert page(site, "a", known).revision == known.revision


def test_an_empty_mount_point_is_a_failed_source(wiki, site):
    known = page(site, wiki.write("a", "Text.\n"))
    wiki.stop()
    wiki.path.mkdir()
    (wiki.path / ".DS_Store").touch()

    with pytest.raises(SourceError, match="no Markdown pages"):
        look(site, "a.md", known)
    with pytest.raises(SourceError, match="no Markdown pages"):
        connect(site).create("b", "Text.\n", "Publish", soon())


WHOLE = "---\nowner: dana\ntitle: Rules\n---\nDeploy on Friday only if Ann agrees.\n\nНикогда ночью.\n".encode()


@pytest.mark.parametrize("size", [0, 10, 16, 45, len(WHOLE) - 3])
@pytest.mark.parametrize("padded", [False, True])
def test_a_half_written_file_is_not_the_page(wiki, site, size, padded):
    known = page(site, wiki.put("a.md", WHOLE))
    wiki.put("a.md", WHOLE[:size] + b"\0" * (len(WHOLE) - size) * padded)

    assert isinstance(look(site, "a.md", known), SourceError)


def test_a_page_may_still_lose_its_last_paragraph_or_newline(wiki, site):
    known = page(site, wiki.write("a", "One.\n\nTwo.\n"))
    for shorter in ("One.\n\nTwo.", "One.\n", "One."):
        wiki.write("a", shorter)
        assert page(site, "a.md", known).text == shorter.rstrip() + "\n"


def test_a_file_that_grows_while_it_is_read_is_never_taken_early(wiki, site, monkeypatch):
    wiki.write("a", "One.\n")
    rest = ["One.\n\nTwo.\n"]
    monkeypatch.setattr("wikimem.mirror.sources.folder.tree.SETTLE", 3600)
    monkeypatch.setattr("time.sleep", lambda _: rest and wiki.write("a", rest.pop()))

    assert page(site, "a").text == "One.\n\nTwo.\n"


def test_a_file_that_the_drive_has_evicted_is_not_gone(wiki, site):
    known = page(site, wiki.write("a", "Text.\n"))
    (wiki.path / "a.md").rename(wiki.path / ".a.md.icloud")

    assert "not downloaded" in look(site, "a.md", known).problem


def test_a_rename_is_followed_from_another_machine_but_never_guessed(wiki, site):
    known = page(site, wiki.write("a", "Text.\n"))
    wiki.rename("a", "old/b")
    assert page(site, "a.md", id=known.id).moved_to == "old/b.md"

    wiki.write("c", "Text.\n")
    assert "c.md, old/b.md" in look(site, "a.md", known).problem

    wiki.delete("c")
    wiki.write("old/b", "Other.\n")
    assert isinstance(look(site, "a.md", known), Gone)


def test_nothing_but_pages_under_the_root_is_read(wiki, site):
    (wiki.path.parent / "private.md").write_text("Outside.\n")
    wiki.put(".env", "Hidden.\n")
    wiki.write("real", "Inside.\n")
    wiki.write("including", "Text.\n\n{% include_relative ../private.md %}\n\n{% include_relative .env %}\n")
    for name, target in {"out.md": "../private.md", "up": "..", "env.md": ".env", "in.md": "real.md"}.items():
        (wiki.path / name).symlink_to(target)
    (wiki.path / "loop.md").symlink_to("loop.md")
    os.mkfifo(wiki.path / "pipe.md")

    answers = look_at_all(site, ["out.md", "up/private.md", "env.md", "loop.md", "pipe.md", "in.md", "including.md"])

    assert answers.pop("in.md").text == "Inside.\n"
    assert not re.search("Outside|Hidden", answers.pop("including.md").text)
    assert all(isinstance(answer, SourceError) for answer in answers.values())
    assert connect(site).search("outside", soon()) == []


def test_owner_files_count_up_to_the_repositorys_root_and_no_further(wiki, site):
    wiki.write("a", "Text.\n")
    (wiki.path.parent / "CODEOWNERS").write_text("/pages/ @ann\n")
    assert page(site, "a").declared.inherited is None

    (wiki.path.parent / ".git").mkdir()
    known = page(site, "a")
    assert known.declared.inherited == "@ann"
    (wiki.path.parent / "CODEOWNERS").write_text("/pages/ @bo\n")
    assert page(site, "a", known).declared.inherited == "@bo"


@pytest.mark.parametrize("memory", ["memory", ".", "docs/agent"])
def test_links_lead_to_the_files_from_the_memory_folder(wiki, site, memory):
    wiki.put(
        "ops/a.md", "[1](b%20c.md#top) [2](../guide/) [3](/ops/site.html) ![4](img/x.png) [5](https://example.org/a)\n"
    )
    targets = [
        wiki.put(path, "Text.\n") for path in ("ops/b c.md", "guide/index.md", "ops/site.html.md", "ops/img/x.png")
    ]
    near = site._replace(url=os.path.relpath(wiki.path, site.root), memory=memory)

    *links, web = re.findall(r"\]\((.*?)\)", page(near, "ops/a").text)

    assert [(site.root / memory / unquote(link.removesuffix("#top"))).resolve() for link in links] == [
        wiki.path / path for path in targets
    ]
    assert web == "https://example.org/a"
    assert "[1](wiki:ops/b%20c.md#top)" in page(site, "ops/a").text


def test_a_push_keeps_a_symlink_and_the_files_mode(wiki, site):
    file = wiki.path / wiki.write("real", "Port 80.\n")
    file.chmod(0o640)
    (wiki.path / "alias.md").symlink_to("real.md")

    push(site, "alias", "80", "81")

    assert (file.read_text(), file.stat().st_mode & 0o777) == ("Port 81.\n", 0o640)
    assert (wiki.path / "alias.md").is_symlink()


def test_of_two_pushes_at_once_exactly_one_wins(wiki, site):
    source, known = connect(site), page(site, wiki.write("a", "Port 80.\n"))
    won = []

    def save(draft):
        try:
            source.save(draft, "Edit", soon())
            won.append(draft.payload[-1])
        except SourceError:
            return

    drafts = [source.draft("a", known, f"Port {port}.\n", soon()) for port in range(81, 89)]
    threads = [threading.Thread(target=save, args=[draft]) for draft in drafts]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))

    assert won == [wiki.raw("a").encode()]


def test_a_folder_near_the_workspace_gets_a_relative_url(tmp_path, monkeypatch):
    for folder in ("project", "notes/.git", "notes/ops"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "notes/ops/a.md").write_text("Text.\n")
    monkeypatch.chdir(tmp_path / "project")

    assert locate(str(tmp_path / "notes"), None, soon()) == Located("folder", "../notes")
    assert locate((tmp_path / "notes").as_uri(), None, soon()) == Located("folder", "../notes")
    assert locate("../notes/ops/a.md#Deploy", None, soon()) == Located("folder", "../notes", "ops/a.md", "Deploy")
    for other in ("../absent", "https://example.org/notes", "", "#x", "a\0b", "x" * 5000):
        assert locate(other, None, soon()) is None


@pytest.mark.slow
def test_one_word_edits_of_real_handbooks_are_accepted_and_damage_nothing():
    tally = sum(handbook_edits(shared_data("handbooks"), 4).values(), Counter())

    assert not tally["damaged"]
    assert share(tally) >= 0.9, tally


def test_a_page_is_listed_without_the_markup_of_its_heading(wiki, site):
    wiki.write("a", "# **Zebra** and `okapi`\n\nStripes.\n")
    assert [entry.title for entry in connect(site).pages(soon())] == [page(site, "a").title] == ["Zebra and okapi"]
