import sys

import pytest

from support.project import Project
from support.screens import LARGE, SMALL, still_demo


@pytest.fixture(autouse=True)
def plain_terminal(monkeypatch):
    for name in ("TEXTUAL_THEME", "COLORFGBG", "VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(params=[SMALL, LARGE], ids=["80x24", "160x45"])
def size(request):
    return request.param


@pytest.fixture
def demo(tmp_path):
    with still_demo(tmp_path / "demo") as root:
        yield Project(root)


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """`editor("old", "new")` makes $EDITOR a program that replaces one text by the other."""

    def use(old, new):
        script = tmp_path / "editor.py"
        script.write_text(
            f"import pathlib, sys\np = pathlib.Path(sys.argv[1])\np.write_text(p.read_text().replace({old!r}, {new!r}))"
        )
        monkeypatch.setenv("EDITOR", f'"{sys.executable}" "{script}"')

    return use
