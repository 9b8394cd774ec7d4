"""Changing settings, and seeing what the agent gets."""

import pytest

from support.handbook import NEED, RESTORE, write_handbook
from support.hosts import Played
from support.repos import Repo
from support.screens import opened
from wikimem.mirror.sync.snapshot import Snapshot

pytestmark = pytest.mark.slow


def ask(ui, key):
    return ui.select(key).press("enter")


def change(ui, key, text):
    return ask(ui, key).type(text).press("enter")


def test_each_setting_changes_one_key_and_nothing_that_was_typed(demo, size):
    typed = demo.settings.read_text().replace("files:\n", "# Ours.\nfiles:   # in order\n")
    typed = typed.replace('{from: "wiki:projects.md"}', '\n    from: "wiki:projects.md"  # see Dana')
    demo.settings.write_text(typed)
    with opened(demo.root, size) as ui:
        ui.select("projects").press("comma")
        ask(ui, "files/projects/load").press("down", "enter")
        change(ui, "files/projects/max_age", "4h")
        change(ui, "files/projects/review_every", "24 months")
        change(ui, "budget", "800")
        assert "of 800 tokens" in ui.screen
        assert demo.settings.read_text() == (
            typed.replace("Dana", 'Dana\n    load: on-demand\n    max_age: 4h\n    review_every: "24 months"')
            + "budget: 800\n"
        )
        assert demo.open().file("projects").review_every.days == 720
        assert "on demand" in demo.file("index").body
        for key in ("files/projects/load", "files/projects/max_age", "files/projects/review_every", "budget"):
            change(ui, key, "default")
        assert ask(ui, "files/projects/max_age").press("enter").at == "SettingsScreen"
    assert demo.settings.read_text() == typed


def test_a_default_holds_for_the_files_without_a_value_of_their_own(demo, size):
    demo.set("files.rules.review_every", "1y")
    assert "review-due" not in demo.findings("pitfalls")
    with opened(demo.root, size) as ui:
        change(ui.press("comma"), "defaults/review_every", "1w")
    assert "review-due" in demo.findings("pitfalls")
    assert demo.open().file("rules").review_every.days == 365


def test_a_bad_value_is_explained_and_can_be_corrected(demo, size):
    before = demo.snapshot()
    with opened(demo.root, size) as ui:
        ui.select("rules").press("comma")
        for key, text, answer in (
            ("budget", "-5", "'-5' is not a positive whole number"),
            ("files/rules/load", "on-demnad", "Did you mean on-demand?"),
            ("files/rules/mode", "default", "Valid: mirror, digest, pointer"),
            ("files/rules/review_every", "1d}, x: {", "is not a duration"),
        ):
            assert answer in change(ui, key, text).screen
            ui.press("escape")
        assert "✗ '12' is not a duration" in change(ui, "files/rules/max_age", "12").screen
        assert demo.snapshot() == before
        ui.type("h").press("enter")
    assert demo.open().file("rules").max_age.total_seconds() == 12 * 3600


def test_a_new_mode_rewrites_the_file_and_asks_first_if_somebody_wrote_it(demo, size):
    digest, before = demo.file("decisions").body, demo.settings.read_text()
    with opened(demo.root, size) as ui:
        ui.select("decisions").press("comma")
        assert "The digest is replaced" in change(ui, "files/decisions/mode", "pointer").screen
        ui.press("escape")
        assert (demo.settings.read_text(), demo.file("decisions").body) == (before, digest)
        change(ui, "files/decisions/mode", "pointer").press("y")
        assert "Postgres" not in demo.file("decisions").body
        change(ui, "files/decisions/mode", "mirror")
        assert "It starts on 20 December." in demo.file("decisions").body
        change(ui, "files/decisions/mode", "digest")
        assert change(ui, "files/decisions/mode", "mirror").at == "SettingsScreen"  # Nobody wrote its outline.
        demo.file("decisions").append("Mine.\n")
        assert "with the local edits, is replaced" in change(ui, "files/decisions/mode", "pointer").screen
        change(ui.press("escape"), "files/decisions/mode", "digest")
    assert demo.file("decisions").body.endswith("Mine.\n")
    assert demo.settings.read_text() == before
    assert digest in kept_versions(demo, "decisions")


def kept_versions(project, name):
    history = Snapshot(project.open()).history
    return [history.document(version).body for version in history.versions(name)]


def test_a_digest_that_becomes_a_mirror_keeps_its_text_as_a_conflict(demo):
    digest = demo.file("decisions").body
    with opened(demo.root) as ui:
        change(ui.select("decisions").press("comma"), "files/decisions/mode", "mirror").press("y")
    assert (demo.file("decisions").body, "conflict" in demo.findings("decisions")) == (digest, True)


def test_a_file_without_a_page_has_no_other_mode_and_an_unlisted_one_keeps_its_loading(demo):
    demo.file("shop/overview").write("The shop.\n")
    with opened(demo.root) as ui:
        ask(ui.select("shop/overview").press("comma"), "files/shop/overview/mode")
        assert "linked to no page" in ui.told
        change(ui, "files/shop/overview/review_every", "30d")
    spec = demo.open().file("shop/overview")
    assert (spec.mode, spec.load, spec.review_every.days) == ("local", "on-demand", 30)


def test_an_inherited_file_is_overridden_here_unless_only_its_base_may(tmp_path, wiki, size):
    base = Repo.new(tmp_path / "platform", wiki)
    for name in ("rules", "oncall"):
        base.link(name, "wiki:" + wiki.write(name, f"All about {name}.\n"))
    for key, value in (("files.rules.required", "true"), ("files.oncall.max_age", "9h"), ("budget", "500")):
        base.set(key, value)
    heir = Repo.new(tmp_path / "service").extend("../platform")
    heir.ok("check")
    before, bases = heir.settings.read_text(), base.snapshot()
    with opened(heir.root, size) as ui:
        ask(ui.select("rules").press("comma"), "files/rules/max_age")
        assert "base/platform requires rules, so its max_age is set there" in ui.told
        ask(ui.press("escape").select("oncall").press("comma"), "files/oncall/mode")
        assert "oncall is inherited from base/platform" in ui.told
        assert heir.settings.read_text() == before
        assert "It comes from base/platform" in ask(ui, "budget").screen
        change(ui.press("escape"), "files/oncall/max_age", "2h")
        assert heir.settings.read_text() == before + "files:\n  oncall: {max_age: 2h}\n"
        change(ui, "files/oncall/max_age", "default")
    spec = heir.open().file("oncall")
    assert (spec.max_age.total_seconds(), bool(spec.inherited), base.snapshot()) == (9 * 3600, True, bases)


def test_an_edit_made_while_the_question_is_open_is_kept(demo):
    with opened(demo.root) as ui:
        ask(ui.press("comma"), "budget")
        demo.settings.write_text(typed := demo.settings.read_text() + "on_stale: warn  # for now\n")
        ui.type("900").press("enter")
    assert demo.settings.read_text() == typed + "budget: 900\n"


def test_broken_settings_are_named_and_mended_in_the_editor(demo, editor):
    editor("bugdet", "budget")
    with opened(demo.root) as ui:
        ui.press("comma")
        demo.settings.write_text(demo.settings.read_text() + "bugdet: 900\n")
        ui.sees("Press e to correct").sees("Did you mean budget?").settle().press("e").sees("of 900 tokens")


def test_a_budget_that_outgrows_the_hooks_says_to_connect_again(demo, size):
    demo.ok("connect", "claude")
    with opened(demo.root, size) as ui:
        assert "wikimem connect" not in ui.press("comma").screen
        assert "Fix: wikimem connect claude" in change(ui, "budget", "30000").told


def test_the_palette_changes_a_setting_of_the_selected_file_and_leaves_rare_ones_to_the_editor(demo, size, editor):
    editor("version: 1", "version: 1\nunlisted: ignore")
    with opened(demo.root, size) as ui:
        ui.select("cheatsheet").press("ctrl+p").type("max_age").sees("  setting").settle().press("enter")
        ui.sees("max_age of cheatsheet").settle().type("1d").press("enter")
        ui.press("ctrl+p").type("unlisted").sees("  setting").settle().press("enter")
        ui.until(lambda: ui.app.workspace.settings.unlisted == "ignore").settle()
    assert demo.open().file("cheatsheet").max_age.days == 1


def whole_text(ui):
    """Every line of the viewer, also those that are scrolled out of sight."""
    lines = ui.app.screen.query_one("Viewer")._lines
    return "".join(lines.line(y).text for y in range(lines.height))


def words(text):
    return "".join(text.split())


def test_the_preview_shows_what_the_start_hook_then_gives(demo, size):
    demo.ok("connect", "codex")
    before = demo.snapshot()
    with opened(demo.root, size) as ui:
        assert "a start first pulls" in ui.press("M").screen
        assert demo.snapshot() == before
        assert "a start first pulls" not in ui.press("p").screen
        assert "What Codex gets" in ui.screen
        shown = whole_text(ui)
        assert "Prompts are stopped by rules, log-format" in ui.screen
        assert "no prompt reaches the agent" in ui.press("2").type("hello").press("enter").screen
        assert whole_text(ui.click("1 At a start")) == shown
    assert "8443" in shown
    assert words(shown) == words(Played(demo).start().context)


def test_the_preview_shows_what_a_typed_prompt_then_gets(project, wiki, size, monkeypatch):
    write_handbook(project, wiki)
    project.ok("connect", "codex")
    project.ok("connect", "agents-md")
    monkeypatch.setattr("wikimem.agent.search.suggestions.brief_age", lambda _: "1m")
    with opened(project.root, size) as ui:
        assert "no section of the wiki" in ui.press("M", "2").burst(*"quit", "enter").screen
        shown = whole_text(ui.type(NEED).press("enter"))
        assert "no hook that sees a prompt" in ui.press("escape", "f").screen
        assert ui.press("escape").at == "Overview"
    agent = Played(project)
    agent.start()
    assert words(RESTORE) in words(shown)
    assert words(shown) == words(agent.send("prompt", prompt=NEED).context)
    assert not any(NEED.encode() in path.read_bytes() for path in project.root.rglob("*") if path.is_file())
