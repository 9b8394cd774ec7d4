"""Hand the scheduler to the user's own service manager, so that it survives a reboot."""

import getpass
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...config.credentials import user_folder
from ...config.errors import WikimemError, command, shell_line
from ...config.text import bytes_hash, one_line
from ...config.windows import retried_if_in_use
from ...memory.disk import locked, write_whole
from ..state import heartbeat
from ..workspace import Workspace
from .service_files import (
    Service,
    cron_lines,
    cron_script,
    crontab_with,
    launchd_plist,
    systemd_unit,
    task_script,
    task_xml,
)

_CARRIED = ("PATH", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "NETRC", "SSL_CERT_FILE", "SSL_CERT_DIR", "TZ")
_NOT_CARRIED = re.compile(r"WIKIMEM_(TOKEN_.*|WEBHOOK)|(?i:https?_proxy|all_proxy)|SSH_AUTH_SOCK")


class _Manager(NamedTuple):
    file: Callable[[str], Path]
    text: Callable[[Service], bytes]
    start: Callable[[str, Path, bool], None]
    """Given the name, the file, and whether a process that is running must be replaced."""
    stop: Callable[[str, Path], None]
    starts_within: float
    leaves_running: bool = False
    """Whether the scheduler's process outlives `stop`."""
    further_files: Callable[[Service], dict[Path, bytes]] = lambda _: {}


def name_of(workspace: Workspace) -> str:
    readable = re.sub(r"[^a-z0-9]+", "-", workspace.root.name.lower())[:30].strip("-")
    return "-".join(filter(None, ("wikimem", readable, bytes_hash(os.fsencode(workspace.root))[:8])))


def last_output(workspace: Workspace) -> tuple[Path, str] | None:
    """Return the file with what the installed service printed, and its last lines, if it printed anything."""
    path = _output_file(name_of(workspace))
    with suppress(OSError):
        if lines := path.read_bytes()[-2000:].decode("utf-8", "replace").strip().splitlines():
            return path, one_line(" ".join(lines[-2:]))
    return None


def best_manager() -> str:
    if sys.platform == "win32":
        return "schtasks"
    if sys.platform == "darwin":
        return "launchd"
    if shutil.which("systemctl") and not _ask("systemctl", "--user", "show-environment").returncode:
        return "systemd"
    if shutil.which("crontab"):
        return "cron"
    raise WikimemError(
        "This machine has no systemd user session, launchd or cron.",
        fix=f"Have your system start this at login: {command('schedule', 'run')}",
    )


def left_behind() -> list[str]:
    """Variables of this shell that a service will lack. They may be credentials, so they are written nowhere."""
    return sorted(name for name in os.environ if _NOT_CARRIED.fullmatch(name))


def preview(workspace: Workspace, manager: str) -> dict[Path, bytes]:
    """Return the files that `install` writes, with their contents."""
    program = [sys.executable, "-P", "-m", "wikimem.cli.main"]
    words = [*program, "-C", str(workspace.root), "schedule", "run", "--service", manager]
    name, chosen = name_of(workspace), MANAGERS[manager]
    environment = {key: os.environ[key] for key in _CARRIED if os.environ.get(key)}
    service = Service(name, words, environment, str(_output_file(name)))
    return {chosen.file(name): chosen.text(service), **chosen.further_files(service)}


def install(workspace: Workspace, manager: str) -> Path:
    name, files = name_of(workspace), preview(workspace, manager)
    path, found = MANAGERS[manager].file(name), heartbeat.health(workspace)
    before = {file: file.read_bytes() for file in files if file.is_file()}
    for file, text in files.items():
        write_whole(file, text, mode=0o644)
    _output_file(name).parent.mkdir(parents=True, exist_ok=True)
    if found.state != "running":
        _drop_output(name)
    replace = before != files or found.state != "running"
    if replace and before and MANAGERS[manager].leaves_running:
        _end_process(workspace)
    try:
        MANAGERS[manager].start(name, path, replace)
    except WikimemError:
        for file in files.keys() - before.keys():
            file.unlink()
        raise
    heartbeat.save(workspace, heartbeat.Installed(manager, time.time() + MANAGERS[manager].starts_within))
    for other in MANAGERS.keys() - {manager}:
        _remove(name, other)
    return path


def uninstall(workspace: Workspace) -> list[str]:
    """Returns the managers that had it. A scheduler that has died is forgotten too."""
    had = [manager for manager in MANAGERS if _remove(name_of(workspace), manager)]
    if any(MANAGERS[manager].leaves_running for manager in had):
        _end_process(workspace)
    _drop_output(name_of(workspace))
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


def _output_file(name: str) -> Path:
    """It lies outside the workspace, since a service may fail just because it may not enter that."""
    return user_folder() / "schedules" / f"{name}.log"


def _drop_output(name: str) -> None:
    with suppress(OSError):
        retried_if_in_use(_output_file(name).unlink)


def _end_process(workspace: Workspace) -> None:
    """Stop the scheduler. While the lock is held, the process id is the holder's."""
    found = heartbeat.health(workspace)
    if found.pulse and found.state in ("running", "hung"):
        try:
            os.kill(found.pulse.pid, signal.SIGTERM)
        except OSError:
            return
        give_up = time.monotonic() + 5
        while heartbeat.health(workspace).state in ("running", "hung") and time.monotonic() < give_up:
            time.sleep(0.05)


def _ask(*words: str, feed: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(words, input=feed, capture_output=True, timeout=60, env={**os.environ, "LC_ALL": "C"})
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = b"it is not installed" if isinstance(error, FileNotFoundError) else b"it did not answer"
        return subprocess.CompletedProcess(words, 127, b"", reason)


def _require(done: subprocess.CompletedProcess[bytes]) -> None:
    if done.returncode:
        encoding = "oem" if sys.platform == "win32" else "utf-8"
        reason = one_line(done.stderr.decode(encoding, "replace"))[:300].rstrip(".") or f"exit code {done.returncode}"
        raise WikimemError(
            f"`{shell_line(done.args)}` failed: {reason}.",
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


def _task_file(name: str) -> Path:
    return user_folder() / "schedules" / f"{name}.xml"


def _task_text(service: Service) -> bytes:
    user = "\\".join(filter(None, (os.environ.get("USERDOMAIN"), os.environ.get("USERNAME") or getpass.getuser())))
    windowless = Path(sys.executable).with_name("pythonw.exe")
    python = str(windowless) if windowless.is_file() else sys.executable
    return task_xml(service.name, user, python, str(_task_file(service.name).with_suffix(".pyw")))


def _task_further(service: Service) -> dict[Path, bytes]:
    return {_task_file(service.name).with_suffix(".pyw"): task_script(service)}


def _start_task(name: str, path: Path, replace: bool) -> None:
    if replace:
        _ask("schtasks", "/End", "/TN", name)
    _require(_ask("schtasks", "/Create", "/TN", name, "/XML", str(path), "/F"))
    _require(_ask("schtasks", "/Run", "/TN", name))


def _stop_task(name: str, path: Path) -> None:
    """Its messages are in the user's language, so a query tells whether the task is still there."""
    _ask("schtasks", "/End", "/TN", name)
    deleted = _ask("schtasks", "/Delete", "/TN", name, "/F")
    if deleted.returncode and not _ask("schtasks", "/Query", "/TN", name).returncode:
        _require(deleted)
    path.with_suffix(".pyw").unlink(missing_ok=True)


MANAGERS = {
    "systemd": _Manager(_unit_file, systemd_unit, _start_unit, _stop_unit, 15),
    "launchd": _Manager(_agent_file, launchd_plist, _start_agent, _stop_agent, 15),
    "cron": _Manager(_script_file, cron_script, _add_cron_lines, _remove_cron_lines, 330, leaves_running=True),
    "schtasks": _Manager(
        _task_file, _task_text, _start_task, _stop_task, 30, leaves_running=True, further_files=_task_further
    ),
}
