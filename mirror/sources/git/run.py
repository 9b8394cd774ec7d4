"""Runs the user's own git with a deadline, without prompts, and ignoring any surrounding checkout."""

import atexit
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..base import Deadline, SourceError

PROTOCOLS = ("file", "git", "http", "https", "ssh")
_KEPT = ("GIT_SSH", "GIT_SSL", "GIT_CONFIG_", "GIT_PROXY", "GIT_HTTP_", "GIT_EXEC_PATH", "GIT_ASKPASS", "GIT_TERMINAL")
_KEPT_IDENTITY = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL")
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",  # Unset, git would go on to core.askPass and SSH_ASKPASS.
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.splitIndex": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "fetch.writeCommitGraph": "false",
    "fetch.prune": "false",
    "http.lowSpeedLimit": "1",  # So that a git waiting on a hung server ends even if this process is killed.
    "http.lowSpeedTime": "300",
}
_NO_SETTINGS = Path(__file__).with_name("empty.gitconfig")
_running: set["subprocess.Popen[bytes]"] = set()


class Result(NamedTuple):
    code: int
    out: bytes
    err: str


class GitCommand(NamedTuple):
    """One git command. Unless `online`, it has no network, so it never fetches a missing blob by itself."""

    words: Sequence[str]
    git_dir: Path | None
    cwd: Path
    online: bool = False
    as_user: bool = False
    """Read the user's git settings, as every online command does."""
    prompts: bool = False
    settings: Mapping[str, str] = {}
    env: Mapping[str, str] = {}


def _environment(call: GitCommand) -> dict[str, str]:
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT) or name in _KEPT_IDENTITY
    }
    allowed = os.environ.get("GIT_ALLOW_PROTOCOL", ":".join(PROTOCOLS)).split(":")
    env["GIT_ALLOW_PROTOCOL"] = ":".join(name for name in PROTOCOLS if call.online and name in allowed)
    env.update(LC_ALL="C", LANGUAGE="C", GIT_LITERAL_PATHSPECS="1", GIT_NO_REPLACE_OBJECTS="1")
    if not (call.online or call.as_user):
        env = {name: value for name, value in env.items() if not name.startswith("GIT_CONFIG_")}
        # Not os.devnull: some builds of Git for Windows refuse `nul` here.
        env.update(GIT_CONFIG_GLOBAL=str(_NO_SETTINGS), GIT_CONFIG_NOSYSTEM="1")
    if not call.prompts:
        env.update(_NO_PROMPTS)
    if call.git_dir:
        env["GIT_DIR"] = str(call.git_dir)
    # In the environment, since a URL may hold a password, which belongs neither in a file nor in `ps`.
    count = int(given) if (given := env.get("GIT_CONFIG_COUNT", "")).isdecimal() else 0
    for key, value in {**_SETTINGS, **call.settings}.items():
        env[f"GIT_CONFIG_KEY_{count}"], env[f"GIT_CONFIG_VALUE_{count}"] = key, value
        count += 1
    return {**env, "GIT_CONFIG_COUNT": str(count), **call.env}


@contextmanager
def _started(call: GitCommand, stdin: int, stderr: int) -> Generator["subprocess.Popen[bytes]"]:
    try:
        process = subprocess.Popen(
            ["git", *call.words],
            cwd=call.cwd,
            env=_environment(call),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=not call.prompts,  # With no terminal of its own, ssh cannot ask anything.
            creationflags=0 if call.prompts else getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise SourceError(f"git cannot be started ({error.strerror}).", fix="Install git 2.32 or newer.") from None
    _running.add(process)
    try:
        yield process
    finally:
        _kill(process)
        process.wait()
        _running.discard(process)
        for pipe in (process.stdin, process.stdout, process.stderr):
            if pipe:
                with suppress(OSError):
                    pipe.close()


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """Kill git and its children. The transport would otherwise live on and hold the connection."""
    if process.returncode is not None:
        return
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(OSError):
        process.kill()  # A git that may prompt has no process group of its own.


@atexit.register
def _kill_all() -> None:  # pyright: ignore[reportUnusedFunction]
    """Kill every running git at exit: a fetch runs in a daemon thread, which cannot clean up."""
    for process in list(_running):
        _kill(process)


def run(call: GitCommand, deadline: Deadline, data: bytes = b"") -> Result:
    deadline.require()
    with _started(call, subprocess.PIPE, subprocess.PIPE) as process:
        deadline.is_waiting.set()
        unsent: bytes | None = data
        while left := deadline.left:  # Another thread may renew the deadline.
            with suppress(subprocess.TimeoutExpired):
                out, err = process.communicate(unsent, timeout=min(left, 86400))
                return Result(process.returncode, out, err.decode("utf-8", "replace"))
            unsent = None
        raise deadline.missed()


def fields(call: GitCommand, deadline: Deadline) -> Generator[bytes]:
    """The NUL-ended fields of a command's output, for a reader that may stop early. Raises `ChildProcessError`."""
    deadline.require()
    with _started(call, subprocess.DEVNULL, subprocess.DEVNULL) as process:
        assert process.stdout
        watchdog = threading.Timer(min(deadline.left, 86400), _kill, [process])
        watchdog.daemon = True
        watchdog.start()
        try:
            rest = b""
            while chunk := os.read(process.stdout.fileno(), 65536):
                *whole, rest = (rest + chunk).split(b"\0")
                yield from whole
            if process.wait():
                deadline.require()
                raise ChildProcessError(f"git {call.words[0]} failed")
        finally:
            watchdog.cancel()
