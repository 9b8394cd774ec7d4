"""A key means one thing everywhere, reaches the screen that it was meant for, and can be found."""

import pkgutil
from importlib import import_module

import pytest

import wikimem.tui
from support.screens import opened
from wikimem.tui.keys import GROUPS, KEYS

pytestmark = pytest.mark.slow


def test_no_key_has_two_meanings():
    keys = [key for group in GROUPS.values() for keys in group.values() for key in keys.split(",")]
    assert len(keys) == len(set(keys))
    assert len(KEYS) == sum(map(len, GROUPS.values()))


def test_every_binding_comes_from_that_table():
    modules = [import_module(found.name) for found in pkgutil.walk_packages(wikimem.tui.__path__, "wikimem.tui.")]
    classes = {c for m in modules for c in vars(m).values() if isinstance(c, type) and c.__module__ == m.__name__}
    bindings = [(cls.__name__, binding) for cls in classes for binding in vars(cls).get("BINDINGS", ())]
    assert len(bindings) > 80
    assert [(name, b.key) for name, b in bindings if not {*b.key.split(",")} <= {*KEYS.get(b.id, "").split(",")}] == []


def test_x_does_not_reject_a_held_change(demo, size):
    before = demo.snapshot()
    with opened(demo.root, size) as ui:
        assert "Held change" in ui.select("log-format").press("c", "x").screen
    assert demo.snapshot() == before


def test_keys_typed_ahead_go_to_the_screen_that_they_follow(demo, size):
    with opened(demo.root, size) as ui:
        assert ui.burst("c", "l", "u", "w", "enter").at == "Overview"
    assert "We deploy on Tuesday and Friday." in demo.file("rules").body


def test_keys_typed_behind_escape_never_reach_the_screen_that_was_left(demo, size):
    before = demo.snapshot()
    with opened(demo.root, size) as ui:
        assert ui.select("log-format").press("c").burst("escape", "y").at == "Overview"
        assert ui.press("c").burst("escape", "l", "d").at == "DiffScreen"
    assert demo.snapshot() == before


def test_text_typed_ahead_into_a_dialog_runs_no_keys(demo, size):
    with opened(demo.root, size) as ui:
        ui.select("pitfalls").burst("o", *"pqx", "enter")
    assert demo.report("pitfalls")["owner"] == "pqx"
    assert demo.findings("cheatsheet") == {"behind"}


def test_the_help_is_grouped(demo):
    with opened(demo.root) as ui:
        screen = ui.press("question_mark").screen
    assert (
        screen.index("Deal with it")
        < screen.index("Pull all files")
        < screen.index("Change  ")
        < screen.index("Unlink")
    )


def choose(ui, words, sight):
    ui.press("ctrl+p").type(words).sees(sight).settle().press("enter")


def test_the_palette_finds_a_file_a_command_and_a_setting(demo, size):
    with opened(demo.root, size) as ui:
        choose(ui.press("r"), "pitf", "file · local only")
        assert (ui.sees("memory/pitfalls.md").settle().at, ui.app.focused.current) == ("Overview", "pitfalls")
        choose(ui, "wikimem verify", "Vouch for it")
        ui.sees("Vouch for pitfalls").settle().press("y")
        choose(ui, "budget", "  setting")
        ui.sees("Tokens for all").settle().type("900").press("enter").sees("of 900 tokens")
    assert demo.report("pitfalls")["verified_at"]
    assert demo.open().settings.budget == 900


@pytest.mark.parametrize(
    ("text", "keys", "owner"), [("sr", [], "@sre"), ("@p", ["down"], "@product"), ("sr", ["down"], "sr")]
)
def test_suggestions_narrow_and_enter_takes_the_marked_one(demo, size, text, keys, owner):
    demo.ok("own", "projects", "@product")
    with opened(demo.root, size) as ui:
        assert "owns decisions" in ui.select("pitfalls").press("o").screen
        ui.type(text).press(*keys)
        assert "owns decisions" not in ui.screen
        assert f"› {owner} " in ui.screen
        ui.press("enter")
    assert demo.report("pitfalls")["owner"] == owner
