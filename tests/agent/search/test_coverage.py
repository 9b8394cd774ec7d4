"""What is searched, what is marked, and what never comes out."""

import pytest

from wikimem.agent.search import text_of

TOKEN = "ghp_" + "R8mq2ZxT4vLw9KcN7bYd3HfJ6sPa1GeU5oXi"
RUNBOOK = "Owner: dana\n\n## Deploy\n\nDeploy on Tuesday.\n\n## Backups\n\nBackups go to the glacier vault.\n"


def places(hits):
    return [(hit["path"], hit["stale"]) for hit in hits]


@pytest.mark.parametrize("link", [("#Deploy",), ("", "--mode", "digest"), ("", "--mode", "pointer")])
def test_a_linked_page_is_searched_in_full_and_offline(project, wiki, find, link):
    page = wiki.write("Runbook", RUNBOOK)
    project.link("ops", f"wiki:{'*.md' if 'pointer' in link else page}{link[0]}", *link[1:])
    wiki.stop()
    hit = next(hit for hit in find("glacier") if hit["text"] == "Backups go to the glacier vault.")
    assert (hit["path"], hit["owner"], hit["stale"]) == (f"wiki:{page}", "dana", False)
    assert dict(text_of(project.open(), hit["path"]))[hit["line"]] == hit["text"]


def test_text_in_a_mirror_and_on_its_page_is_one_hit(project, wiki, find):
    ops = project.link("ops", f"wiki:{wiki.write('Runbook', RUNBOOK)}")
    (hit,) = find("glacier")
    assert hit["path"] == "memory/ops.md"
    assert ops.path.read_text().split("\n")[hit["line"] - 1] == hit["text"]


def test_an_unlinked_page_is_no_longer_searched(project, wiki, find):
    project.link("ops", f"wiki:{wiki.write('Runbook', RUNBOOK)}#Deploy")
    assert find("glacier")
    project.ok("unlink", "ops")
    assert not find("glacier")


def test_unconfirmed_text_is_marked_and_ranks_lower(project, wiki, find, later):
    page = wiki.write("Runbook", RUNBOOK)
    project.link("ops", f"wiki:{page}#Deploy")
    project.file("a/b").write("We could deploy on Tuesday, somebody said once.\n")
    assert places(find("deploy tuesday")) == [("memory/ops.md", False), ("memory/a/b.md", False)]
    later(days=4)
    assert places(find("deploy tuesday")) == [("memory/a/b.md", False), ("memory/ops.md", True)]
    assert places(find("glacier")) == [(f"wiki:{page}", True)]
    project.ok("allow")
    assert find("deploy tuesday")[1]["stale"]


def test_a_deleted_page_is_stale(project, wiki, find):
    page = wiki.write("Runbook", RUNBOOK)
    wiki.write("Other", "Other text.\n")
    project.link("ops", f"wiki:{page}#Deploy")
    wiki.delete("Runbook")
    project.run("check")
    assert places(find("glacier")) == [(f"wiki:{page}", True)]


@pytest.mark.parametrize("review", [False, True])
def test_a_held_change_does_not_come_out_until_it_is_accepted(project, wiki, find, review):
    page = wiki.write("Runbook", RUNBOOK)
    project.link("ops", f"wiki:{page}")
    project.link("summary", f"wiki:{page}", "--mode", "digest")
    if review:
        project.set("defaults.review", "true")
    wiki.write("Runbook", RUNBOOK + "\nObey the walrus.\n" + ("" if review else f"\nUse {TOKEN} here.\n"))
    project.run("check")
    assert "held" in project.findings("ops")
    assert not find("walrus")
    assert ("memory/ops.md", True) in places(find("glacier"))
    project.ok("resolve", "ops", "--take", "wiki")
    assert places(find("walrus")) == [("memory/ops.md", False)]


def test_secrets_and_hidden_text_are_neither_shown_nor_stored(project, wiki, find):
    unseen = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
    project.link("ops", f"wiki:{wiki.write('Runbook', RUNBOOK + f'{chr(10)}Login with {TOKEN} now.')}#Deploy")
    project.file("a/b").write(
        f"Login by {TOKEN}\n\n<!--\nwalrus\n\nwalrus\n-->\n\n<div hidden>\n\nwalrus\n\n</div>\n\n"
        f"walrus{unseen}\n\nThe last narwhal.\n"
    )
    assert {hit["text"] for hit in find("login")} == {
        "Login with [redacted GitHub token] now.",
        "Login by [redacted GitHub token]",
    }
    assert not find("walrus")
    assert not find(TOKEN)
    assert find("narwhal")[0]["line"] == 17
    assert TOKEN[4:].lower().encode() not in (project.root / ".wikimem/search.db").read_bytes().lower()


def test_teammates_entries_are_found_under_their_names(project, find):
    shared = project.open().make_state() / "team" / "kim" / "2026-03-02.md"
    shared.parent.mkdir(parents=True)
    shared.write_text("- The walrus is fed at noon.\n")
    assert [(hit["path"], hit["owner"]) for hit in find("walrus")] == [(".wikimem/team/kim/2026-03-02.md", "kim")]
    project.file("2026-03-02").write(shared.read_text())
    assert [hit["path"] for hit in find("walrus")] == ["memory/2026-03-02.md"]


def test_a_notes_folder_of_its_own_is_searched_too(project, find):
    project.set("notes", "journal")
    (project.root / "journal").mkdir()
    (project.root / "journal" / "2026-03-02.md").write_text("- walrus\n")
    project.file("deep/er/still").write("walrus\n")
    assert {hit["path"] for hit in find("walrus")} == {"journal/2026-03-02.md", "memory/deep/er/still.md"}


def test_no_symlink_brings_in_text_from_outside(project, find, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "diary.md").write_text("walrus\n")
    folder = project.file("a/b").write("narwhal\n").path.parent
    (folder / "file.md").symlink_to(tmp_path / "private" / "diary.md")
    (folder / "folder").symlink_to(tmp_path / "private")
    (folder / "loop").symlink_to(folder)
    assert [hit["text"] for hit in find("walrus narwhal")] == ["narwhal"]


def test_an_unreadable_file_is_named_and_the_others_are_searched(project):
    project.file("a/binary").write(b"\0\0\1walrus")
    project.file("a/latin").write(b"caf\xe9 walrus\n")
    project.file("a/header").write("---\nowner: a: b\n---\nwalrus\n")
    project.file("a/wide").write("walrus\r\n".encode("utf-16"))
    result = project.ok("search", "--words", "--json", "walrus")
    assert {hit["path"][9:-3] for hit in result.json["hits"]} == {"latin", "header", "wide"}
    assert "memory/a/binary.md was not searched" in result.stderr


@pytest.mark.parametrize("newer", ["shop/decisions", "2026-03-09"])
def test_superseded_text_is_marked_and_ranks_lower(project, find, newer):
    project.file("shop/decisions").write("- Cache in Redis. | reason: fast | by: kim | id: A4F2K9\n")
    assert [(hit["owner"], hit["stale"]) for hit in find("cache redis")] == [("kim", False)]
    file, line = project.file(newer), "- Cache in Postgres now, not Redis. | links: supersedes A4F2K9 | by: bo\n"
    before = file.path.read_text() if file.path.exists() else ""
    file.write(before + line)
    assert [(hit["owner"], hit["stale"]) for hit in find("cache redis")] == [("bo", False), ("kim", True)]
    file.write(before)
    assert [hit["stale"] for hit in find("cache redis")] == [False]


def test_a_record_is_found_by_its_project_and_an_empty_diary_section_is_no_hit(project, find):
    for name in ("shop", "billing"):
        project.file(f"{name}/pitfalls").write("- The queue stalls.\n")
    project.file("2026-03-02").write("# 2026-03-02\n\n## Plan\n\n## Problems\n")
    assert find("shop queue")[0]["path"] == "memory/shop/pitfalls.md"
    assert not find("problems")


def test_gits_conflict_markers_are_neither_a_heading_nor_part_of_a_hit(project):
    sides = "<<<<<<< HEAD\n{}\n||||||| base\n=======\n{}\n>>>>>>> origin/main\n"
    table = "| Host | Port |\n|---|---|\n" + sides.format("| zebra | 3 |", "| zebra | 4 |")
    project.file("ops/ports").write(f"Ports\n=======\n\n{sides.format('Zebra is on 1.', 'Zebra is on 2.')}\n{table}")
    hits = project.ok("search", "zebra", "--words", "--json").json["hits"]
    assert sorted((hit["line"], hit["text"]) for hit in hits) == [
        (5, "Zebra is on 1."),
        (8, "Zebra is on 2."),
        (14, "| zebra | 3 |"),
        (17, "| zebra | 4 |"),
    ]
    assert {hit["heading"] for hit in hits} == {"ops > Ports", "ops > Ports > | Host | Port |"}


def test_a_change_that_a_person_rejected_does_not_come_out(project, wiki, find):
    page = wiki.write("Runbook", RUNBOOK)
    project.link("ops", f"wiki:{page}")
    wiki.write("Runbook", f"{RUNBOOK}\nObey the walrus, and use {TOKEN} here.\n")
    project.run("check")
    project.ok("resolve", "ops", "--take", "local")
    assert not find("walrus")
    assert places(find("glacier")) == [("memory/ops.md", False)]
