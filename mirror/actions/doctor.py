"""What `doctor` finds out about a workspace and its sources."""

import shutil
import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...config import credentials
from ...config.errors import WikimemError, action_of, command, from_os_error
from ...config.refs import is_url, without_password
from ..sync.bases import ask_bases
from ..sync.run import pull
from ..workspace import Workspace


class Diagnosis(NamedTuple):
    level: Literal["ok", "off", "warn", "fail"]
    subject: str
    message: str
    fix: str | None = None


def diagnose(workspace: Workspace) -> Iterator[Diagnosis]:
    yield from _bases(workspace)
    files = workspace.files()
    yield Diagnosis("ok", "settings", f"{len(files)} files in {workspace.memory}.")
    yield _state(workspace)
    if any(source.kind == "git" for source in workspace.settings.sources.values()) and not shutil.which("git"):
        yield Diagnosis("fail", "git", "It is not on PATH, and a source needs it.", "Install git.")
    for source in workspace.settings.sources.values():
        yield from () if source.name in workspace.bases else _source(workspace, source.name)
    report = pull(workspace, dry_run=True, offline=True)
    yield from (Diagnosis("fail", "files", *error) for error in report.errors)
    for spec in files.values():
        if spec.refs and spec.pull_every > spec.max_age:
            message = "pull_every is longer than max_age, so it goes unconfirmed between pulls."
            yield Diagnosis("warn", spec.name, message, "Shorten pull_every in wikimem.yaml.")


def _bases(workspace: Workspace) -> Iterator[Diagnosis]:
    if workspace.is_heir:
        ask_bases(workspace, time.monotonic() + 50)
    for base in workspace.bases.values():
        if base.copy.error:
            problem, fix = base.copy.error
            fix = "Check extends in wikimem.yaml, and that you can read it." if "wikimem doctor" in fix else fix
            yield Diagnosis("fail", base.name, f"{base.place}: {problem}", fix)
        else:
            yield Diagnosis("ok", base.name, f"{base.place} answered.")
            yield from _pin(base.name, base.copy.pinned, "its entry under extends")


def _pin(subject: str, pinned: str | None, entry: str) -> Iterator[Diagnosis]:
    if pinned:
        message = f"It is pinned to {pinned}, so later edits never arrive."
        yield Diagnosis("warn", subject, message, f"To follow them, remove ref from {entry} in wikimem.yaml.")


def _state(workspace: Workspace) -> Diagnosis:
    try:
        with workspace.lock(wait=5):
            return Diagnosis("ok", "state", f"{workspace.state} can be written.")
    except (OSError, WikimemError) as error:
        failure = from_os_error(error) if isinstance(error, OSError) else error
        return Diagnosis("fail", "state", failure.problem, failure.fix)


def _source(workspace: Workspace, name: str) -> Iterator[Diagnosis]:
    """Ask the source exactly as a check would, and write nothing."""
    settings = workspace.settings
    source, subject = settings.sources[name], f"source {name}"
    own = {
        key: spec._replace(refs=tuple(r for r in spec.refs if r.source == name)) for key, spec in settings.files.items()
    }
    linked = {key: spec for key, spec in own.items() if spec.refs}
    if not linked:
        is_inherited = workspace.inheritance and name in workspace.inheritance.typed
        if not (is_inherited or source.search or (settings.share and settings.share.source == name)):
            yield Diagnosis("warn", subject, "No file is linked to it.", command("link", "FILE", f"{name}:PAGE"))
        return
    started = time.monotonic()
    report = pull(workspace.narrowed(settings._replace(files=linked, unlisted="ignore")), dry_run=True, timeout=20)
    where = f"{source.kind} at {without_password(source.url)}"
    unreadable = {f.cause for file in report.files for f in file.findings if f.code == "missing"}
    failures = [error for error in report.errors if error.message not in unreadable]
    covered = [error for error in report.source_errors if error.message.startswith(f"{name}: ") and not failures]
    for error in failures:
        fix = _last_resort(source.url) if action_of(error.fix) == "doctor" else error.fix
        yield Diagnosis("fail", subject, f"{where}: {error.message.removeprefix(f'{name}: ')}", fix)
    for error in covered:  # A publisher stands in for it.
        yield Diagnosis("warn", subject, f"{where}: {error.message.removeprefix(f'{name}: ')}", error.fix)
    if not (failures or covered):
        yield Diagnosis("ok", subject, f"{where} answered in {time.monotonic() - started:.1f} s.")
    yield from _pin(subject, next(each.pinned for each in report.sources if each.name == name), "the source")
    for file in report.files:
        yield from (Diagnosis("fail", file.name, f.message, f.fix) for f in file.findings if f.code == "gone")


def _last_resort(url: str) -> str:
    """Return advice for an error whose own fix, to run `doctor`, would go round in a circle."""
    if not is_url(url):
        return "Check that the url in wikimem.yaml is right, and that you can read it."
    from ..sources.net import parse_url

    signed = "A credential is set for it" if credentials.find(parse_url(url).host) else "No credential is set for it"
    return f"Open that address in a browser, and check the network, VPN and proxy (HTTPS_PROXY). {signed}."
