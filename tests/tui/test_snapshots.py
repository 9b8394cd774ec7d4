"""Each screen, character by character. After a deliberate change, run with WIKIMEM_UPDATE_SNAPSHOTS=1."""

import os
import time
from contextlib import chdir
from pathlib import Path

import pytest

from support.screens import LARGE, SCENES, SMALL, opened

pytestmark = [
    pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "160x45"]),
    pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs a time zone that can be set"),
]


def assert_looks_as_before(ui, name, size):
    ui.app.clear_notifications()
    path = Path(__file__).parent / "snapshots" / f"{name}-{size[0]}x{size[1]}.txt"
    if os.environ.get("WIKIMEM_UPDATE_SNAPSHOTS"):
        path.write_text(ui.screen, "utf-8")
    assert ui.screen == path.read_text("utf-8")


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.slow
def test_a_screen_looks_as_before(demo, scene, size):
    with opened(demo.root, size) as ui:
        assert_looks_as_before(ui.press(*SCENES[scene]), scene, size)


def test_the_gate_looks_as_before(demo, size):
    with opened(demo.root, size, command=["claude"]) as ui:
        assert_looks_as_before(ui, "gate", size)


def test_the_wizard_looks_as_before(demo, size):
    (root := demo.root / "new").mkdir()
    with chdir(root), opened(root, size) as ui:
        assert_looks_as_before(ui, "welcome", size)
        assert_looks_as_before(ui.type("../wiki").press("enter"), "picker", size)
