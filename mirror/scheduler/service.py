"""Hand the scheduler to the user's own service manager, so that it survives a reboot."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...config.credentials import user_folder
from ...config.errors import WikimemError, command
from ...config.text import bytes_hash, one_line
from ...memory.disk import locked, write_whole
from ..state import heartbeat
from ..workspace import Workspace
from .service_files import Service, cron_lines, cron_script, crontab_with, launchd_plist, systemd_unit

_CARRIED = ("PATH", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "NETRC", "SSL_CERT_FILE", "SSL_CERT_DIR", "TZ")
_NOT_CARRIED = re.compile(r"WIKIMEM_(TOKEN_.*|WEBHOOK)|(?i:https?_proxy|all_proxy)|SSH_AUTH_SOCK")


class _Manager(NamedTuple):
    file: Callable[[str], Path]
    text: Callable[[Service], bytes]
    start: Callable[[str, Path, bool], None]
    """Given the name, the file, and whether a process that is running must be replaced."""
    stop: Callable[[str, Path], None]
    starts_within: float


def name_of(workspace: Workspace) -> str:
    readable = re.sub(r"[^a-z0-9]+", "-", workspace.root.name.lower())[:30].strip("-")
    return "-".join(filter(None, ("wikimem", readable, bytes_hash(os.fsencode(workspace.root))[:8])))


def best_manager() -> str:
    if sys.platform == "darwin":
        return "launchd"
    if shutil.which("systemctl") and not _ask("systemctl", "--user", "show-environment").returncode:
        return "systemd"
    if shutil.which("crontab"):
        return "cron"
    raise WikimemError(
        "This machine has no systemd user session, launchd or cron.",
        fix=f"Have your system start this at login (on Windows, the Task Scheduler): {command('schedule', 'run')}",
    )


def left_behind() -> list[str]:
    """Variables of this shell that a service will lack. They may be credentials, so they are written nowhere."""
    return sorted(name for name in os.environ if _NOT_CARRIED.fullmatch(name))


def preview(workspace: Workspace, manager: str) -> tuple[Path, bytes]:
    """The file that `install` writes, and its content."""
    program = [sys.executable, "-P", "-m", "wikimem.cli.main"]
    words = [*program, "-C", str(workspace.root), "schedule", "run", "--service", manager]
    service = Service(name_of(workspace), words, {name: os.environ[name] for name in _CARRIED if os.environ.get(name)})
    return MANAGERS[manager].file(service.name), MANAGERS[manager].text(service)


def install(workspace: Workspace, manager: str) -> Path:
    name, (path, text) = name_of(workspace), preview(workspace, manager)
    before = path.read_bytes() if path.is_file() else None
    write_whole(path, text, mode=0o644)
    try:
        MANAGERS[manager].start(name, path, before != text or heartbeat.health(workspace).state != "running")
    except WikimemError:
        if before is None:
            path.unlink()
        raise
    heartbeat.save(workspace, heartbeat.Installed(manager, time.time() + MANAGERS[manager].starts_within))
    for other in MANAGERS.keys() - {manager}:
        _remove(name, other)
    return path


def uninstall(workspace: Workspace) -> list[str]:
    """Returns the managers that had it. A scheduler that has died is forgotten too."""
    had = [manager for manager in MANAGERS if _remove(name_of(workspace), manager)]
    if "cron" in had:
        _end_cron_process(workspace)
    heartbeat.erase(workspace, heartbeat.Installed)
    if heartbeat.health(workspace).state == "dead":
        heartbeat.erase(workspace, heartbeat.Pulse)
    return had


def _remove(name: str, manager: str) -> bool:
    path = MANAGERS[manager].file(name)
    if not path.is_file():
        return False
    MANAGERS[manager].stop(name, path)
    path.unlink(missing_ok=True)
    return True


def _end_cron_process(workspace: Workspace) -> None:
    """cron does not stop what it started. While the lock is held, the process id is the holder's."""
    found = heartbeat.health(workspace)
    if found.pulse and found.state in ("running", "hung"):
        try:
            os.kill(found.pulse.pid, signal.SIGTERM)
        except OSError:
            return
        give_up = time.monotonic() + 5
        while heartbeat.health(workspace).state == "running" and time.monotonic() < give_up:
            time.sleep(0.05)


def _ask(*words: str, feed: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(words, input=feed, capture_output=True, timeout=60, env={**os.environ, "LC_ALL": "C"})
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = b"it is not installed" if isinstance(error, FileNotFoundError) else b"it did not answer"
        return subprocess.CompletedProcess(words, 127, b"", reason)


def _require(done: subprocess.CompletedProcess[bytes]) -> None:
    if done.returncode:
        reason = one_line(done.stderr.decode("utf-8", "replace"))[:300].rstrip(".") or f"exit code {done.returncode}"
        raise WikimemError(
            f"`{shlex.join(done.args)}` failed: {reason}.",
            fix=f"Mend that, or choose another manager: {command('schedule', 'install', '--with', 'MANAGER')}",
        )


def _unit_file(name: str) -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user" / f"{name}.service"


def _start_unit(_: str, path: Path, replace: bool) -> None:
    for words in (["daemon-reload"], ["enable", path.name], ["restart" if replace else "start", path.name]):
        _require(_ask("systemctl", "--user", *words))


def _stop_unit(_: str, path: Path) -> None:
    _require(_ask("systemctl", "--user", "disable", "--now", path.name))
    path.unlink()
    _ask("systemctl", "--user", "daemon-reload")


def _agent_file(name: str) -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"


def _domain() -> str:
    return f"gui/{getattr(os, 'getuid', int)()}"


def _start_agent(name: str, path: Path, replace: bool) -> None:
    if replace:
        _stop_agent(name, path)
    if _ask("launchctl", "print", f"{_domain()}/{name}").returncode:
        _require(_ask("launchctl", "bootstrap", _domain(), str(path)))


def _stop_agent(name: str, _: Path) -> None:
    """`bootout` fails if the agent is not loaded, and may return before it is gone."""
    if not _ask("launchctl", "bootout", f"{_domain()}/{name}").returncode:
        give_up = time.monotonic() + 10
        while not _ask("launchctl", "print", f"{_domain()}/{name}").returncode and time.monotonic() < give_up:
            time.sleep(0.2)


def _script_file(name: str) -> Path:
    return user_folder() / "schedules" / f"{name}.sh"


def _set_cron_lines(name: str, lines: list[bytes]) -> None:
    with locked(user_folder() / "schedules" / "lock"):
        listed = _ask("crontab", "-l")
        # Any other failure must not pass for an empty table, or the user's own lines would be replaced.
        if not re.search(rb"no crontab for|can't open '[^']*': No such file", listed.stderr):
            _require(listed)
        if (wanted := crontab_with(listed.stdout, name, lines)) != listed.stdout:
            _require(_ask("crontab", "-", feed=wanted))


def _add_cron_lines(name: str, path: Path, _: bool) -> None:
    _set_cron_lines(name, cron_lines(name, str(path)))


def _remove_cron_lines(name: str, _: Path) -> None:
    _set_cron_lines(name, [])


MANAGERS = {
    "systemd": _Manager(_unit_file, systemd_unit, _start_unit, _stop_unit, 15),
    "launchd": _Manager(_agent_file, launchd_plist, _start_agent, _stop_agent, 15),
    "cron": _Manager(_script_file, cron_script, _add_cron_lines, _remove_cron_lines, 330),
}
