"""The texts that tell each service manager to start a scheduler. Each has quoting rules of its own."""

import os
import plistlib
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.sax.saxutils import escape

from ...config.errors import WikimemError


class Service(NamedTuple):
    name: str
    """Letters, digits and hyphens."""
    words: Sequence[str]
    environment: Mapping[str, str]
    output: str
    """The file for what it prints, such as why it could not start. systemd has its journal instead."""


def systemd_unit(service: Service) -> bytes:
    words = list(service.words)
    if not re.fullmatch(r"[\w/.+@ -]+", words[0], re.ASCII):  # systemd refuses these in a program's name alone.
        words = ["/bin/sh", "-c", 'exec "$0" "$@"', *words]
    lines = [
        "[Unit]",
        f"Description=Scheduled pulls ({service.name})",
        "StartLimitIntervalSec=0",
        "",
        "[Service]",
        "ExecStart=" + " ".join(_systemd_word(word.replace("$", "$$")) for word in words),
        *(f"Environment={_systemd_word(f'{name}={value}')}" for name, value in service.environment.items()),
        "Restart=on-failure",
        "RestartSec=30",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "\n".join([*lines, ""]).encode()


def _systemd_word(word: str) -> str:
    escaped = re.sub(rb"[^ -~]|[\"'\\]", lambda found: b"\\x%02x" % found[0][0], os.fsencode(word))
    return '"' + escaped.decode().replace("%", "%%") + '"'


def launchd_plist(service: Service) -> bytes:
    if any(
        re.search("[\0-\x08\x0b-\x1f\ud800-\udfff]", w)
        for w in (*service.words, service.output, *service.environment.values())
    ):
        raise WikimemError("launchd cannot be given a path with a control character.", fix="Rename that folder.")
    return plistlib.dumps(
        {
            "Label": service.name,
            "ProgramArguments": list(service.words),
            "EnvironmentVariables": dict(service.environment),
            "StandardErrorPath": service.output,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": 30,
        }
    )


def cron_script(service: Service) -> bytes:
    """A crontab line can hold neither a line break nor a long command, so it starts this script."""
    exports = [f"export {name}={shlex.quote(value)}\n" for name, value in service.environment.items()]
    start = f"exec {shlex.join(service.words)} 2>{shlex.quote(service.output)}\n"
    return os.fsencode("".join(["#!/bin/sh\n", *exports, start]))


def cron_lines(name: str, script: str) -> list[bytes]:
    """Return the crontab lines. The second restarts a dead scheduler; a duplicate exits at once."""
    if re.search(r"[\\\n\r]", script):
        raise WikimemError(
            f"cron cannot be given the path {script!r}.", fix="Set XDG_STATE_HOME to a folder with a plainer name."
        )
    start = f"/bin/sh {shlex.quote(script)} >/dev/null 2>&1 # {name}".replace("%", "\\%")
    return [os.fsencode(f"{when} {start}") for when in ("@reboot", "*/5 * * * *")]


def crontab_with(crontab: bytes, name: str, lines: Sequence[bytes]) -> bytes:
    """`crontab` with `lines` in place of those marked as `name`'s. Every other line stays as it is."""
    present = crontab.removesuffix(b"\n").split(b"\n") if crontab else []
    ours = [n for n, line in enumerate(present) if line.rstrip().endswith(f" # {name}".encode())]
    if not ours and not lines:
        return crontab
    kept = [line for n, line in enumerate(present) if n not in ours]
    at = ours[0] if ours else len(kept)
    return b"".join(line + b"\n" for line in (*kept[:at], *lines, *kept[at:]))


def task_script(service: Service) -> bytes:
    """A task can set no variable and keep no output, so it starts this script, with a Python that has no window.

    The scheduler gets a hidden console. Without one, each git that it starts would open a window.
    """
    return f"""\
import os, subprocess

with open({service.output!a}, "wb") as output:
    raise SystemExit(subprocess.call(
        {list(service.words)!a},
        env=os.environ | {dict(service.environment)!a},
        stdin=subprocess.DEVNULL, stdout=output, stderr=output, creationflags=subprocess.CREATE_NO_WINDOW,
    ))
""".encode()


def task_xml(name: str, user: str, python: str, script: str) -> bytes:
    """Return a task for the Task Scheduler. Its second trigger restarts a dead scheduler, and spares a live one."""
    return f"""\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.3" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>Scheduled pulls ({name})</Description>
  </RegistrationInfo>
  <Triggers>
    <LogonTrigger>
      <UserId>{escape(user)}</UserId>
    </LogonTrigger>
    <TimeTrigger>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
      <Repetition>
        <Interval>PT5M</Interval>
      </Repetition>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="User">
      <UserId>{escape(user)}</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions Context="User">
    <Exec>
      <Command>"{escape(python)}"</Command>
      <Arguments>-I "{escape(script)}"</Arguments>
    </Exec>
  </Actions>
</Task>
""".encode("utf-16")
