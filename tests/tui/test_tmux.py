"""The app in tmux, a real terminal that can be resized and read back."""

import subprocess
import time

import pytest

from support.needs import program
from support.project import COMMAND, Project

pytestmark = pytest.mark.slow


class Tmux:
    def __init__(self, socket):
        self._command = [program("tmux"), "-u", "-f", "/dev/null", "-S", socket]

    def __call__(self, *arguments):
        return subprocess.run([*self._command, *arguments], capture_output=True, encoding="utf-8", check=True).stdout

    def open(self, root, *arguments):
        """Run wikimem at 80x24. Its last words stay on the screen."""
        script = 'unset COLUMNS LINES; "$@"; echo "exit $?"; exec cat'
        self("new-session", "-d", "-x", "80", "-y", "24", "-c", root, "sh", "-c", script, "sh", *COMMAND, *arguments)
        return self

    def press(self, *keys):
        self("send-keys", *keys)
        return self

    def resize(self, width, height):
        self("resize-window", "-x", str(width), "-y", str(height))
        return self.until(lambda screen: screen.splitlines()[height - 1].rstrip()[width - 7 :] == "? Help")

    def until(self, condition):
        end = time.monotonic() + 120
        while not condition(screen := self("capture-pane", "-p")):
            assert time.monotonic() < end, screen
            time.sleep(0.1)
        return self

    def sees(self, *texts):
        return self.until(lambda screen: all(text in screen for text in texts))


@pytest.fixture
def tmux(tmp_path_factory):
    terminal = Tmux(tmp_path_factory.mktemp("tmux") / "s")
    yield terminal
    terminal("kill-server")


def test_the_resolver_from_the_first_key_to_the_disk(project, wiki, tmux, editor):
    page = "We deploy " + "after the checks are green, " * 120 + "on {}. Keep logs for {} days. Ask {} before noon.\n"
    rules = project.link("rules", f"wiki:{wiki.write('Rules', page.format('Tuesday', 30, 'Kim'))}")
    rules.replace("Tuesday. Keep logs for 30 days. Ask Kim", "Monday. Keep logs for 35 days. Ask Bo")
    wiki.write("Rules", page.format("Friday", 90, "Dana"))
    project.run("check")
    editor("35", "60")

    tmux.open(project.root, "resolve", "rules").sees("conflict 1 of 3", "Friday", "Monday", "Tuesday")
    for size in ((160, 45), (80, 24)):
        tmux.resize(*size).sees("Friday", "Monday", "Tuesday")
    tmux.press("w", "E").sees("conflict 3 of 3", "60")
    tmux.press("b", "u", "C", "Enter", "L", "Enter").sees("Settled rules", "exit 0")
    assert rules.body == page.format("Friday", 60, "Bo")


def test_the_wizard_from_an_empty_folder_to_a_connected_host(tmp_path, wiki, tmux):
    wiki.write("Team rules", "Every change needs one review.\n")
    wiki.write("Zoo", "# Zoo\n\n## Feeding\n\nHay for the zebra.\n\n## Tickets\n\nFive coins.\n")
    new = Project(tmp_path / "new")

    tmux.open(new.root).sees("Where is the wiki?").press("-l", wiki.url).press("Enter").sees("2 files ticked")
    tmux.press("/", *"zebr").until(lambda screen: "Hay for the zebra" in screen and "Team rules" not in screen)
    tmux.press("Enter", "Right").sees("│ Tickets")
    for size in ((160, 45), (80, 24)):
        tmux.resize(*size).sees("│ Feeding", "tokens at a start")
    tmux.press("Down", "Space", "C-s").sees("Connect an agent").press("Home", "Enter").sees("Connected Claude Code")
    tmux.press("Enter").sees("The agent may start").press("q").sees("exit 0")
    assert new.file("zoo").body == "## Feeding\n\nHay for the zebra.\n"
    assert new.file("rules").body == "Every change needs one review.\n"
    assert "already connected" in new.ok("connect", "claude").stdout
