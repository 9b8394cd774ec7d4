"""The app in tmux, a real terminal that can be resized and read back."""

import subprocess
import time

import pytest

from support.needs import program
from support.project import COMMAND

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
