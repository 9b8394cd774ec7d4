"""The real program, on a real pseudo-terminal and off one."""

import os
import re
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from rich.cells import cell_len

from support.project import COMMAND, Project
from wikimem.mirror.actions.demo import build_demo

pytestmark = pytest.mark.slow

pty = pytest.importorskip("pty", reason="needs a pseudo-terminal")

_WITH_TERMINAL = "import os, sys; os.login_tty(int(sys.argv[1])); os.execv(sys.argv[2], sys.argv[2:])"


class Terminal:
    def __init__(self, process, descriptor):
        self.process, self._descriptor, self.output = process, descriptor, b""

    def _read_until(self, condition):
        end = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < end, self.output[-2000:]
            if select.select([self._descriptor], [], [], 0.05)[0]:
                with suppress(OSError):
                    self.output += os.read(self._descriptor, 65536)

    def sees(self, text):
        self._read_until(lambda: text.encode() in re.sub(rb"\x1b\[[\d;]*m", b"", self.output))
        return self

    def type(self, keys):
        self.output = b""
        os.write(self._descriptor, keys.encode())
        return self

    def exit_code(self):
        self._read_until(lambda: self.process.poll() is not None)
        return self.process.returncode


@contextmanager
def terminal(root, *arguments, **variables):
    ours, theirs = pty.openpty()
    pytest.importorskip("termios").tcsetwinsize(ours, (24, 80))
    env = {**os.environ, "TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24", **variables}
    command = [sys.executable, "-c", _WITH_TERMINAL, str(theirs), *COMMAND, *arguments]
    with subprocess.Popen(command, cwd=root, env=env, pass_fds=[theirs]) as process:
        try:
            yield Terminal(process, ours)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


@pytest.fixture
def blocked(tmp_path):
    return Project(build_demo(tmp_path / "demo").root)


def test_the_command_is_the_process_and_gets_its_signals(project):
    with terminal(project.root, "run", "--", "sh", "-c", 'echo "pid $$ ready"; exec cat') as screen:
        screen.sees(f"pid {screen.process.pid} ready").type("\x03")
        assert screen.exit_code() == -signal.SIGINT


def test_pipes_exit_code_and_arguments_are_the_commands_own(project):
    done = project.spawn("run", "sh", "-c", 'cat; echo "$1"; exit 7', "sh", "--help", stdin="in\n")
    assert (done.exit_code, done.stdout) == (7, "in\n--help\n")
    assert project.spawn("run", "--", "sh", "-c", "kill -PIPE $$").exit_code == -signal.SIGPIPE


def test_a_command_that_does_not_exist_is_named(project):
    done = project.run("run", "--", "no-such-agent")
    assert (done.exit_code, "no-such-agent" in done.stderr) == (127, True)


def test_blocked_without_a_terminal_nothing_starts(blocked):
    done = blocked.spawn("run", "--", "touch", "started")
    assert (done.exit_code, done.stdout) == (1, "")
    assert "wikimem resolve rules" in done.stderr
    assert not (blocked.root / "started").exists()


def test_told_to_warn_it_starts_the_command_with_the_warning(blocked, monkeypatch):
    monkeypatch.setenv("WIKIMEM_ON_STALE", "warn")
    done = blocked.spawn("run", "--", "echo", "started")
    assert (done.exit_code, done.stdout) == (0, "started\n")
    assert "wikimem resolve rules" in done.stderr
    assert "Stale memory: " in done.stderr


def test_the_command_starts_on_a_sane_terminal_once_the_queue_is_done(blocked):
    blocked.ok("resolve", "log-format", "--take", "wiki")
    script = 'stty -a; echo "pid $$ colour $NO_COLOR"; read line; exit $line'
    with terminal(blocked.root, "run", "--", "sh", "-c", script, NO_COLOR="1") as screen:
        screen.sees("starts as soon as").sees("enter Resolve")
        assert not re.search(rb"\x1b\[[\d;]*[34]8;[25];", screen.output)
        screen.type("\r").sees("to decide").type("w").sees("all decided")
        screen.type("\r").sees(f"pid {screen.process.pid} colour 1")
        assert b"\x1b[?1049l" in screen.output
        assert re.search(rb"\sicanon\s", screen.output) and re.search(rb"\secho\s", screen.output)
        assert screen.type("9\n").exit_code() == 9
    assert "Tuesday and Friday" in blocked.file("rules").body


def test_quitting_the_queue_starts_nothing(blocked):
    with terminal(blocked.root, "run", "--", "touch", "started") as screen:
        assert screen.sees("starts as soon as").type("q").sees("was not started").exit_code() == 1
    assert not (blocked.root / "started").exists()


def test_resolve_opens_the_resolver_and_lends_the_terminal_to_the_editor(blocked, editor):
    editor("Monday and Thursday", "any day")
    with terminal(blocked.root, "resolve", "rules") as screen:
        screen.sees("to decide").type("E").sees("all decided").type("\r").sees("Settled rules. To take")
        assert screen.exit_code() == 0
    assert "We deploy on any day." in blocked.file("rules").body


@pytest.mark.parametrize(("arguments", "sight"), [((), "Welcome to wikimem"), (("demo", "d"), "Files · 7")])
def test_the_app_opens_on_a_terminal(tmp_path, arguments, sight):
    with terminal(tmp_path, *arguments) as screen:
        assert screen.sees(sight).type("\x11").exit_code() == 0


def test_no_headless_command_imports_textual(blocked):
    script = """if True:
        import sys
        from wikimem.cli.app import run
        for line in ("--help", "", "check", "diff", "resolve rules", "run -- true", "demo inner"):
            run(line.split())
        print("loaded:", [name for name in sys.modules if name.startswith(("textual", "wikimem.tui"))])
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=blocked.root, input="", capture_output=True, text=True)
    assert "Blocked by rules" in done.stdout
    assert done.stdout.endswith("loaded: []\n")


def test_text_typed_in_one_burst_with_the_slash_is_searched_and_runs_no_keys(blocked):
    before = blocked.snapshot()
    with terminal(blocked.root) as screen:
        screen.sees("Blocked").type("/pq/x").sees("pq/x")
    assert blocked.snapshot() == before


@pytest.mark.parametrize("key", "/9")
def test_the_search_of_the_notes_takes_a_burst_too(blocked, key):
    with terminal(blocked.root) as screen:
        screen.sees("Blocked").type("m").sees("Nothing is owed").type(f"{key}pq/9x").sees("pq/9x")


@pytest.mark.parametrize("command", ["status", "log"])
def test_a_table_fits_a_narrow_terminal(blocked, command):
    name = "a-file-with-a-really-long-name-" + "規則" * 9
    blocked.link(name, "wiki:runbook.md#Deploy")
    with terminal(blocked.root, command, NO_COLOR="1") as screen:
        screen.exit_code()
        table = screen.sees("cheatsheet").output.decode().split("\r\n\r\n")[0].splitlines()
    assert max(map(cell_len, table)) == 80
    assert name in blocked.run(command).stdout


def test_declining_the_proposal_of_init_points_to_the_wizard(blocked, tmp_path):
    (root := tmp_path / "new").mkdir()
    with terminal(root, "init", str(blocked.root / "wiki")) as screen:
        screen.sees("Create these files?").type("n\n").sees("pick the pages yourself, run: wikimem")
        assert screen.exit_code() == 1
    assert not list(root.iterdir())


def test_run_reads_its_timeout_as_check_does(project):
    assert project.spawn("run", "--timeout", "1m", "--", "sh", "-c", "exit 7").exit_code == 7
    assert project.spawn("run", "--timeout", "nan", "--", "sh", "-c", "exit 7").exit_code == 2
