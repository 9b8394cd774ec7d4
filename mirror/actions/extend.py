"""Make a folder, or an existing workspace, the heir of a base."""

import time
from pathlib import Path

from ...config import settings_file
from ...config.errors import UsageError, WikimemError, command
from ...config.refs import without_password
from ...config.settings import FILE_NAME, BaseSpec, Settings
from ...config.text import decode
from ...config.yamledit import to_yaml
from ...config.yamlread import Value
from ...memory.disk import write_whole
from ..sync.bases import ask_bases
from ..workspace import Workspace, open_workspace
from .init import Setup

_PATIENCE = 120


def create_heir(setup: Setup, address: str, *, untracked: bool = False) -> Workspace:
    """Write settings that hold little but `extends`, since anything else would override the base."""
    lines = ["version: 2", f"extends: {to_yaml(_checked(address))}"]
    layout = {key: value for key, value in setup.preset.settings.items() if value != str(getattr(Settings(), key))}
    lines += [f"{key}: {to_yaml(value)}" for key, value in layout.items() if key != "budget"]
    if own := [name for name in setup.adopted if "/" not in name]:
        lines += ["files:", *(f"  {to_yaml(name)}: {{}}" for name in own)]
    text = "\n".join(lines) + "\n"
    with setup.trying():
        workspace = _tried(setup.root, text)
        with workspace.lock():
            setup.require_new()
            workspace.keep_ignored(start=untracked)
            write_whole(setup.root / FILE_NAME, text.encode(), scratch=workspace.scratch)
    return open_workspace(setup.root)


def add_base(workspace: Workspace, address: str) -> Workspace:
    """Add the base at the end of `extends`, unless it is there."""
    bases = workspace.settings.extends
    if BaseSpec(_checked(address)) in bases:
        return workspace
    entries: list[Value] = [*map(_entry, bases), address]
    changes = [(("extends",), entries if bases else address)]
    _tried(workspace.root, decode(settings_file.edited(workspace.root / FILE_NAME, changes)))
    return workspace.change_settings(changes)


def _entry(base: BaseSpec) -> Value:
    return {key: value for key, value in base._asdict().items() if value} if base.ref or base.path else base.url


def _checked(address: str) -> str:
    if without_password(address) != address:
        fix = f"Give git a credential helper, then: {command('init', '--extends', without_password(address))}"
        raise UsageError(f"That address holds a sign-in, and {FILE_NAME} is shared.", fix=fix)
    return address


def _tried(root: Path, text: str) -> Workspace:
    """Return the workspace with these settings, or raise if a base cannot be read or does not go with them."""
    trial = Workspace.of(root, text)
    if not trial.is_heir:
        raise UsageError("--extends needs the address of a workspace.", fix=command("init", "--extends", "URL"))
    ask_bases(trial, time.monotonic() + _PATIENCE)
    if trial.problem:
        raise trial.problem
    for base in trial.bases.values():
        if base.copy.settings is None and base.copy.error:
            problem, fix = base.copy.error
            is_premature = (FILE_NAME in fix and "Commit" not in fix) or fix.endswith(("doctor", "pull"))
            fix = "Check the address and your access, then run init again." if is_premature else fix
            raise WikimemError(f"{base.place}: {problem}", fix=fix)
    return trial
