"""Pulling and merging."""

import os
import shutil

import pytest

from wikimem.config.text import text_hash
from wikimem.mirror.sync import apply

RULES = "Deploy on Tuesday. Reviews take a day.\n\nUse port 80.\n"


@pytest.fixture
def rules(wiki, project):
    wiki.write("Rules", RULES)
    return project.link("rules", "wiki:Rules")


def test_a_check_brings_the_change_in_and_a_second_changes_nothing(wiki, project, rules, later):
    wiki.write("Rules", RULES.replace("80", "81"))
    assert "rules: pulled" in project.ok("check").stdout
    assert "port 81" in rules.body
    settled = project.snapshot()
    later(days=4)
    project.ok("check")
    assert project.ok("pull").stdout == "Up to date.\n"
    assert project.snapshot() == settled


def test_edits_to_different_sentences_merge(wiki, project, rules):
    rules.replace("Tuesday", "Monday")
    wiki.write("Rules", RULES.replace("a day", "two days"))
    project.ok("check")
    assert rules.body == "Deploy on Monday. Reviews take two days.\n\nUse port 80.\n"
    assert project.findings("rules") == {"edited", "ownerless"}


def test_bullets_added_on_both_sides_are_kept_and_the_output_says_so(wiki, project):
    wiki.write("List", "- Tag the release.\n")
    file = project.link("list", "wiki:List")
    file.append("- Warm the cache.\n")
    wiki.write("List", "- Tag the release.\n- Tell support about it.\n")
    assert "note:" in project.ok("pull").stdout
    assert file.body == "- Tag the release.\n- Tell support about it.\n- Warm the cache.\n"


@pytest.fixture
def conflict(wiki, project, rules):
    rules.replace("Tuesday", "Monday")
    wiki.write("Rules", RULES.replace("Tuesday", "Friday").replace("80", "81"))
    assert project.run("check").exit_code == 1
    return rules


def test_a_conflict_keeps_the_file_and_the_others_still_sync(wiki, project, conflict):
    before = conflict.path.read_bytes()
    wiki.write("Other", "One.\n")
    other = project.link("other", "wiki:Other")
    wiki.write("Other", "Two.\n")
    assert project.run("pull").exit_code == 1
    assert (conflict.path.read_bytes(), other.body) == (before, "Two.\n")
    assert project.report("rules")["findings"][0]["fix"] == "wikimem resolve rules"


@pytest.mark.parametrize(
    ("side", "days"), [("wiki", ["Friday"]), ("local", ["Monday"]), ("both", ["Friday", "Monday"])]
)
def test_take_decides_only_the_contested_part_and_survives_the_next_pull(wiki, project, conflict, side, days):
    project.ok("resolve", "rules", "--take", side)
    assert [day for day in ("Friday", "Monday") if day in conflict.body] == days
    assert "port 81" in conflict.body
    settled = project.snapshot()
    project.ok("check")
    assert project.snapshot() == settled
    wiki.write("Rules", RULES.replace("Tuesday", "Friday").replace("80", "82"))
    project.ok("check")
    assert "port 82" in conflict.body
    assert days[-1] in conflict.body


def test_resolve_alone_shows_the_conflict_and_writes_nothing(project, conflict):
    before = project.snapshot()
    result = project.run("resolve", "rules")
    assert result.exit_code == 1
    assert all(day in result.stdout for day in ("Tuesday", "Monday", "Friday"))
    assert project.snapshot() == before


def test_resolve_records_the_text_that_was_shown_not_a_later_one(wiki, project, conflict):
    wiki.write("Rules", RULES.replace("Tuesday", "Friday").replace("80", "99"))
    project.ok("resolve", "rules", "--from", "-", stdin="Deploy on Sunday. Reviews take a day.\n\nUse port 81.\n")
    project.ok("check")
    assert conflict.body == "Deploy on Sunday. Reviews take a day.\n\nUse port 99.\n"


def test_an_editor_settles_a_conflict_but_cannot_leave_markers(project, conflict, monkeypatch):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "sed -i.bak s/Monday/Sunday/")
    refused = project.run("resolve", "rules", "--edit")
    assert refused.exit_code == 1
    assert "conflict marker" in refused.stderr
    assert "Sunday" in next((project.root / ".wikimem" / "edits").glob("*.md")).read_text()
    project.ok("resolve", "rules", "--edit", "--take", "local")
    assert conflict.body == "Deploy on Sunday. Reviews take a day.\n\nUse port 81.\n"


def test_status_and_a_dry_run_write_nothing(wiki, project, rules):
    wiki.write("Rules", RULES.replace("80", "81"))

    def everything():
        return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}

    before = everything()
    assert "would be pulled" in project.ok("pull", "--dry-run").stdout
    project.ok("status")
    assert everything() == before


def test_no_pull_reports_behind_and_an_offline_check_then_mends_it(wiki, project, rules):
    wiki.write("Rules", RULES.replace("80", "81"))
    assert project.run("check", "--no-pull").exit_code == 1
    assert (rules.body, project.findings("rules")) == (RULES, {"behind", "ownerless"})
    wiki.stop()
    project.ok("check", "--offline")
    assert "port 81" in rules.body


def test_pull_with_a_name_leaves_the_other_files(wiki, project, rules):
    wiki.write("Other", "One.\n")
    other = project.link("other", "wiki:Other")
    wiki.write("Other", "Two.\n")
    wiki.write("Rules", RULES.replace("80", "81"))
    project.ok("pull", "memory/other.md")
    assert (rules.body, other.body) == (RULES, "Two.\n")


@pytest.mark.parametrize("keep_header", [True, False])
def test_an_agents_old_copy_cannot_undo_a_pull(wiki, project, keep_header):
    wiki.write("Net", "Port 80.\n\nTLS on.\n")
    net = project.link("net", "wiki:Net")
    old_copy = net.path.read_text() if keep_header else net.body
    wiki.write("Net", "Port 81.\n\nTLS on.\n")
    project.ok("pull")
    net.write(old_copy + "\nUse IPv6.\n")
    assert project.run("status").exit_code == 1
    project.ok("check")
    assert net.body == "Port 81.\n\nTLS on.\n\nUse IPv6.\n"
    assert net.document.header.stamp.parts


def test_an_earlier_wiki_text_under_the_new_header_is_behind_not_edited(wiki, project, rules):
    wiki.write("Rules", RULES.replace("80", "81"))
    project.ok("pull")
    rules.replace("81", "80")
    assert project.findings("rules") == {"behind", "ownerless"}
    project.ok("check")
    assert "port 81" in rules.body


def test_undo_chooses_an_earlier_text_and_goes_further_back_each_time(wiki, project, rules):
    for port in ("81", "82"):
        wiki.write("Rules", RULES.replace("80", port))
        project.ok("pull")
    for port in ("81", "80"):
        project.ok("undo", "rules")
        project.ok("check")
        assert rules.body == RULES.replace("80", port)
        assert "edited" in project.findings("rules")
    assert project.run("undo", "rules").exit_code == 1
    wiki.write("Rules", RULES.replace("80", "82").replace("Tuesday", "Friday"))
    project.ok("check")
    assert rules.body == RULES.replace("Tuesday", "Friday")


def test_reset_drops_local_edits_and_undo_brings_them_back(project, rules):
    rules.append("\nMy own line.\n")
    project.ok("reset", "rules")
    assert (rules.body, project.findings("rules")) == (RULES, {"ownerless"})
    project.ok("undo", "rules")
    assert rules.body.endswith("My own line.\n")


def test_log_and_show_find_every_version(wiki, project, rules, later):
    later(days=2)
    rules.append("\nMy own line.\n")
    wiki.write("Rules", RULES.replace("Tuesday", "Friday"))
    project.ok("pull")
    rows = [row.split() for row in project.ok("log", "rules").stdout.splitlines()[1:]]
    assert [row[4] for row in rows] == ["merged", "found", "created"]
    assert project.ok("show", "rules", "--version", rows[1][3]).stdout == RULES + "\nMy own line.\n"
    assert project.ok("show", "rules", "--at", rows[2][0]).stdout == RULES
    assert "[-Tuesday-]{+Friday+}" in project.ok("diff", "rules", "--between", rows[1][3], rows[0][3]).stdout
    assert project.run("show", "rules", "--at", "2001-01-01").exit_code == 1


def test_only_versions_that_came_whole_from_the_wiki_expire(wiki, project, rules, later):
    rules.append("\nMy own line.\n")
    project.ok("reset", "rules")
    wiki.write("Rules", RULES.replace("80", "81"))
    project.ok("pull")
    later(days=91)
    project.ok("pull")
    rows = [row.split() for row in project.ok("log", "rules").stdout.splitlines()[1:]]
    assert [row[4] for row in rows] == ["pulled", "found"]
    assert "My own line." in project.ok("show", "rules", "--version", rows[1][3]).stdout


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text(" \n")])
def test_a_pull_restores_an_absent_or_empty_file_of_any_mode(wiki, project, rules, damage):
    project.file("notes").write("---\nowner: dana\n---\nMy notes.\n")
    project.set("files.notes", {})
    project.link("digest", "wiki:Rules", "--mode", "digest")
    project.ok("digest", "digest", "--from", "-", stdin="Short.\n")
    project.ok("link", "index", "--mode", "pointer")
    project.ok("check")
    whole = project.snapshot()
    for name in ("rules", "notes", "digest", "index"):
        damage(project.file(name).path)
        assert "missing" in project.findings(name)
    project.ok("check", "--offline")
    assert project.snapshot() == whole


def test_a_file_that_was_there_before_its_link_is_a_conflict_not_a_guess(wiki, project):
    wiki.write("Rules", RULES)
    mine = project.file("rules").write("My own rules.\n")
    assert project.run("link", "rules", "wiki:Rules").exit_code == 1
    assert mine.path.read_text() == "My own rules.\n"
    project.ok("resolve", "rules", "--take", "both")
    assert "My own rules." in mine.body
    assert "Use port 80." in mine.body


def test_without_any_base_a_difference_is_a_conflict(wiki, project, rules):
    rules.replace("Tuesday", "Monday")
    wiki.write("Rules", RULES.replace("80", "81"))
    shutil.rmtree(project.root / ".wikimem")
    assert project.run("check").exit_code == 1
    assert "nothing shows which side" in project.report("rules")["findings"][0]["message"]
    assert rules.body == RULES.replace("Tuesday", "Monday")


def test_sections_and_several_sources_make_one_body(wiki, open_wiki, project):
    wiki.write(
        "Runbook",
        "# Runbook\n\n## Deploy\n\nSee [the list].\n\n### Canary\n\nTen minutes.\n\n"
        "## Office\n\nPrinter.\n\n[the list]: https://example.org/list\n",
    )
    other = open_wiki("folder")
    other.write("Ports", "Port 80.\n")
    project.set("sources.other", {"kind": "folder", "url": other.url})
    sheet = project.link("sheet", "wiki:Runbook#Deploy", "other:Ports")
    assert (
        sheet.body == "## Deploy\n\nSee [the list].\n\n### Canary\n\nTen minutes.\n\n"
        "[the list]: https://example.org/list\n\nPort 80.\n"
    )

    before = project.snapshot()
    wiki.write("Runbook", wiki.raw("Runbook").replace("Printer", "Scanner"))
    project.ok("check")
    assert project.snapshot() == before

    sheet.replace("Port 80", "Port 8080")
    other.stop()
    wiki.write("Runbook", wiki.raw("Runbook").replace("Ten", "Five"))
    project.ok("check")
    assert "Five minutes." in sheet.body
    assert sheet.body.endswith("Port 8080.\n")


def test_relinking_replaces_the_text_and_unlinking_keeps_it(wiki, project, rules):
    wiki.write("New", "Owner: @dana\n\nAll new.\n")
    project.link("rules", "wiki:New")
    project.ok("unlink", "rules")
    wiki.write("New", "Changed.\n")
    project.ok("check", "--strict")
    assert rules.path.read_text() == '---\nowner: "@dana"\n---\nOwner: @dana\n\nAll new.\n'
    assert project.report("rules")["mode"] == "local"


def test_a_link_to_no_page_changes_nothing(project, rules):
    before = project.snapshot()
    result = project.run("link", "rules", "wiki:Rulez")
    assert (result.exit_code, project.snapshot()) == (1, before)
    assert "wiki:Rulez cannot be linked" in result.stderr


def test_a_link_to_no_section_offers_the_nearest_heading(wiki, project):
    wiki.write("Runbook", "## Deploy\n\nShip it.\n\n## Office\n\nPrinter.\n")
    assert "Did you mean Deploy?" in project.run("link", "deploy", "wiki:Runbook#Deplyo").stderr


def test_a_failed_write_is_no_local_edit_afterwards(wiki, project, rules, monkeypatch):
    wiki.write("Rules", RULES.replace("80", "81"))
    with monkeypatch.context() as failing:
        failing.setattr("wikimem.memory.swap.write_new", lambda *_: (_ for _ in ()).throw(OSError(28, os.strerror(28))))
        result = project.run("check")
    assert result.exit_code == 1
    assert os.strerror(28) in result.stderr
    project.ok("pull")
    assert ("port 81" in rules.body, project.findings("rules")) == (True, {"ownerless"})
    assert "Nothing to push" in project.ok("push", "--dry-run").output


def test_an_edit_made_between_planning_and_writing_survives(wiki, project, rules, monkeypatch):
    wiki.write("Rules", RULES.replace("Tuesday", "Friday"))
    write, edits = apply.write, ["\nTyped meanwhile.\n"]

    def late_edit(*arguments, **options):
        if edits:
            rules.append(edits.pop())
        return write(*arguments, **options)

    monkeypatch.setattr(apply, "write", late_edit)
    project.ok("pull")
    assert rules.body == RULES.replace("Tuesday", "Friday") + "\nTyped meanwhile.\n"


def test_an_older_converter_leaves_a_revision_that_a_newer_one_wrote(wiki, project, rules):
    mark = rules.document.header.stamp.parts[0]
    body = RULES.replace("port 80", "port `80`")
    newer = mark._replace(hash=text_hash(body), converter=mark.converter + 1)
    header = rules.document.header
    rules.write(rules.document.rewritten(header._replace(stamp=header.stamp._replace(parts=(newer,))), body))
    project.ok("check")
    assert (rules.body, project.findings("rules")) == (body, {"ownerless"})
    wiki.write("Rules", RULES.replace("80", "81"))
    project.ok("check")
    assert rules.body == RULES.replace("80", "81")


def test_a_newer_converters_output_is_an_ordinary_change(wiki, project, rules):
    mark = rules.document.header.stamp.parts[0]
    body = RULES.replace("port 80", "port  80")
    older = mark._replace(hash=text_hash(body), converter=-1)
    header = rules.document.header
    rules.write(rules.document.rewritten(header._replace(stamp=header.stamp._replace(parts=(older,))), body))
    project.ok("check")
    assert rules.body == RULES


def test_a_page_about_conflict_markers_is_no_conflict(wiki, project):
    page = "Git shows this:\n\n```\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> branch\n```\n"
    wiki.write("Git", page)
    file = project.link("git", "wiki:Git")
    project.file("notes").write(page)
    wiki.write("Git", page + "\nThen stage it.\n")
    project.ok("check")
    assert file.body == page + "\nThen stage it.\n"
