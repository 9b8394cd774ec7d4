"""The overview tells the truth about the disk, whatever the wiki wrote and however slow it is."""

import os
import socket
from itertools import pairwise

import pytest
from rich.cells import cell_len

from support.project import Project
from support.screens import SMALL, opened
from wikimem.mirror import status
from wikimem.mirror.report import Notice
from wikimem.tui.sheets.rows import wrap

pytestmark = pytest.mark.slow


def listed(ui):
    return ui.app.screen.query_one("#files")._keys


def test_opening_changes_no_memory_file_and_lists_the_worst_first(demo):
    before = demo.snapshot()
    with opened(demo.root) as ui:
        assert "Blocked  by rules (conflict), cheatsheet (behind), log-format (held)" in ui.screen
        assert listed(ui) == ["rules", "cheatsheet", "log-format", "decisions", "pitfalls", "projects", "index"]
    assert demo.snapshot() == before


def test_filters_and_search_narrow_the_list(demo):
    demo.ok("own", "projects", "@tester")
    with opened(demo.root, SMALL) as ui:
        assert "index" not in listed(ui.press("f"))
        assert listed(ui.press("f")) == ["cheatsheet", "decisions", "projects"]
        assert listed(ui.press("f")) == ["pitfalls"]
        assert listed(ui.press("f")) == ["projects"]
        assert listed(ui.press("escape", "slash").type("CERTIFICATE")) == ["pitfalls"]
        assert "No file matches" in ui.type("zzz").press("enter", "enter", "o", "d").screen
        assert len(listed(ui.press("escape", "escape"))) == 7


def test_it_follows_the_disk_and_gives_no_verdict_on_broken_settings(project, wiki):
    project.link("rules", f"wiki:{wiki.write('Rules', 'Deploy on Tuesday.')}")
    settings = project.settings.read_text()
    with opened(project.root) as ui:
        assert "The agent may start" in ui.screen
        project.settings.write_text(settings + "budgte: 1\n")
        assert "may start" not in ui.sees("No verdict").settle().screen
        assert "budget" in ui.screen
        project.settings.write_text(settings)
        project.file("rules").path.unlink()
        ui.sees("rules (missing)").settle().press("enter")
        assert "The agent may start" in ui.screen
    assert project.file("rules").body == "Deploy on Tuesday.\n"


def test_a_failed_source_is_shown_with_its_fix_until_it_answers(project, wiki):
    project.link("rules", f"wiki:{wiki.write('Rules', 'Deploy on Tuesday.')}")
    wiki.stop()
    with opened(project.root, SMALL) as ui:
        assert ui.lines[2].startswith(" ✗ wiki: ")
        assert "Fix:" in ui.press("i").screen
        wiki.start()
        assert "✗" not in ui.press("escape", "R").screen


def test_notes_stand_under_the_verdict_and_all_can_be_read(demo, monkeypatch):
    notes = tuple(Notice(f"Trouble number {n}.", f"wikimem fix{n}") for n in range(4))
    monkeypatch.setattr("wikimem.mirror.sync.status", lambda workspace: status(workspace)._replace(notes=notes))
    with opened(demo.root, SMALL) as ui:
        assert ui.lines[2] == " ! Trouble number 0.  Fix: wikimem fix0"
        assert "wikimem fix3" in ui.click("Show all").screen


def test_a_wiki_that_never_answers_holds_up_neither_keys_nor_quitting(project):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/w/api.php"
        project.settings.write_text(
            f'version: 1\nsources:\n  wiki: {{kind: mediawiki, url: "{url}"}}\nfiles:\n  rules: {{from: "wiki:R"}}\n'
        )
        with opened(project.root, wait=False) as ui:
            ui.sees("Asking the wiki").press("question_mark", wait=False).sees("Command")
            ui.press("escape", wait=False).until(lambda: ui.at == "Overview")
            assert ui.app.jobs.doing.startswith("Asking the wiki")
            ui.press("q", wait=False).until(lambda: ui.app.return_value is False)


def test_markup_and_escapes_are_shown_as_text_on_every_screen(project, wiki):
    nasty = "[bold]x[/] [/] [@click=app.quit]y \x1b[2J"
    rules = project.link("rules", f"wiki:{wiki.write('[red]Rules', 'Say one.')}")
    project.ok("own", "rules", "[/]dana[b]")
    rules.replace("one", nasty)
    wiki.write("[red]Rules", "Say [/] two.\n")
    with opened(project.root) as ui:
        for keys in (["1"], ["2"], ["d"], ["escape", "c"], ["e"], ["escape", "escape", "h"], ["escape", "r"], ["v"]):
            assert "[bold]x[/] [/]" in ui.press(*keys).screen, keys
            assert "\x1b" not in ui.screen
        assert "[/]dana[b]" in ui.press("escape", "o").screen


def test_text_that_markdown_would_hide_is_still_shown(project):
    project.file("notes").write("Run <tool> now.\n\n<!-- and push -->\n")
    with opened(project.root) as ui:
        assert "Run <tool> now." in ui.screen
        assert "and push" in ui.screen


def test_a_diff_folds_jumps_and_names_who_changed_the_page(tmp_path, open_wiki):
    wiki = open_wiki("git")
    project = Project(tmp_path / "project", wiki)
    text = "".join(f"- Rule {n} holds.\n" for n in range(400))
    project.link("rules", f"wiki:{wiki.write('Rules', text)}")
    wiki.write("Rules", text.replace("00 holds", "00 is void"))
    with opened(project.root, SMALL) as ui:
        assert "Incoming from the wiki · Dana, 20" in ui.press("d").screen
        assert "97 unchanged lines" in ui.screen
        assert "Rule 100 is void" in ui.press("plus").screen
        assert "Rule 300 is void" in ui.press("n", "n").screen
        assert "Rule 200 is void" in ui.press("N").screen


def test_without_colour_changed_words_are_still_marked(demo, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    with opened(demo.root) as ui:
        viewer = ui.press("d").app.focused
        marked = [s.text for y in range(12) for s in viewer.render_line(y) if s.style and s.style.reverse]
        assert marked == ["Thursday", "Friday"]


def test_the_mouse_and_the_palette_do_what_the_keys_do(demo):
    with opened(demo.root) as ui:
        assert "memory/cheatsheet.md" in ui.click("@sre").screen
        assert ui.click("d Diff").at == "DiffScreen"
        ui.press("escape", "ctrl+p").type("Pull all").sees("wikimem pull").settle().press("enter")
        ui.until(lambda: "8443" in demo.file("cheatsheet").body).settle()


def test_the_theme_is_remembered(demo):
    with opened(demo.root, SMALL) as ui:
        ui.press("t")
    with opened(demo.root, SMALL) as ui:
        assert not ui.app.current_theme.dark


@pytest.mark.parametrize("text", ["a" * 50, "some words " * 9, "日本語の文章" * 9, "é👩‍👩‍👧 " * 20, ""])
def test_wrapping_fits_the_width_and_drops_nothing(text):
    pieces = [text[start:end] for start, end in pairwise(wrap(text, 13))]
    assert "".join(pieces) == text
    assert max(map(cell_len, pieces)) <= 13


def test_a_text_that_cannot_be_drawn_does_not_end_the_app(demo, monkeypatch):
    def fail(*_):
        raise RecursionError

    with opened(demo.root) as ui:
        del os.environ["WIKIMEM_DEBUG"]  # Set only while the app is open.
        monkeypatch.setattr("wikimem.tui.sheets.page.MarkdownSheet.layout", fail)
        assert "RecursionError" in ui.press("1").screen
        assert "RecursionError" not in ui.press("2").screen


def test_the_list_sorts_by_any_column_and_stays_sorted(demo, size):
    with opened(demo.root, size) as ui:
        worst_first = listed(ui)
        assert listed(ui.press("S", "S")) == sorted(worst_first)
        assert listed(ui.click("Blocks in"))[3:5] == ["decisions", "projects"]
        assert listed(ui.click("Changed Tokens"))[:3] == ["index", "rules", "log-format"]
        assert listed(ui.press("S", "minus", "p")) == [
            file.name for file in sorted(status(demo.open()).files, key=lambda file: -file.tokens)
        ]
        assert "Tokens▼" in ui.screen
        assert listed(ui.press("S", "S"))[0] == "rules"


def test_a_range_or_all_that_are_shown_can_be_marked(demo, size):
    def owned_by(owner):
        return {file.name for file in status(demo.open()).files if file.owner == owner}

    with opened(demo.root, size) as ui:
        ui.select("log-format").press("space").select("pitfalls").press("V", "o").type("kim").press("enter")
        assert owned_by("kim") == {"log-format", "decisions", "pitfalls"}
        ui.press("slash").type("wiki:runbook").press("enter", "asterisk", "o").type("bo").press("enter")
    assert owned_by("bo") == {"cheatsheet"}


def test_a_diff_opens_at_the_changed_word_of_a_long_paragraph(project, wiki, size):
    page = "Words that stay as they are. " * 300 + "Deploy on {}.\n"
    project.link("rules", f"wiki:{wiki.write('Rules', page.format('Tuesday'))}")
    wiki.write("Rules", page.format("Friday"))
    with opened(project.root, size) as ui:
        assert "Tuesday." in ui.screen


def test_a_wide_screen_gives_its_spare_room_to_the_diff(demo):
    with opened(demo.root) as ui:
        assert any("Tuesday and Thursday" in line and "Tuesday and Friday" in line for line in ui.lines)
