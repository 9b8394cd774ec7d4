"""The texts that tell systemd, launchd and cron to start a scheduler. Each has quoting rules of its own."""

import os
import plistlib
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...config.errors import WikimemError


class Service(NamedTuple):
    name: str
    """Letters, digits and hyphens."""
    words: Sequence[str]
    environment: Mapping[str, str]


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
    if any(re.search("[\0-\x08\x0b-\x1f\ud800-\udfff]", w) for w in (*service.words, *service.environment.values())):
        raise WikimemError("launchd cannot be given a path with a control character.", fix="Rename that folder.")
    return plistlib.dumps(
        {
            "Label": service.name,
            "ProgramArguments": list(service.words),
            "EnvironmentVariables": dict(service.environment),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": 30,
        }
    )


def cron_script(service: Service) -> bytes:
    """A crontab line can hold neither a line break nor a long command, so it starts this script."""
    exports = [f"export {name}={shlex.quote(value)}\n" for name, value in service.environment.items()]
    return os.fsencode("".join(["#!/bin/sh\n", *exports, f"exec {shlex.join(service.words)}\n"]))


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
