"""Add wikimem to a host's project settings, or remove it. All edits are planned before any is written."""

import os
import re
import shutil
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...config.errors import InputError, UsageError, WikimemError, bad_input_as, command
from ...config.settings import FILE_NAME
from ...config.text import MAX_BYTES, decode, encode_like
from ...memory.disk import inside, write_whole
from ...mirror.workspace import Workspace, open_workspace
from . import HOSTS, Host, entries, instructions, jsonc
from .entries import HostSetup
from .nested import enough_for_all, heirs_within, outer_root


class FileEdit(NamedTuple):
    path: str
    """Relative to the host's folder."""
    before: str | None
    after: str | None
    """None if the file is deleted."""


class Connection(NamedTuple):
    folder: Path
    edits: tuple[FileEdit, ...]
    notes: tuple[str, ...]


def folders(workspace: Workspace) -> list[Path]:
    """Return the folders that an agent may start in: the workspace's root and its parents within the repository."""
    top = workspace.checkout.top if workspace.checkout else workspace.root
    return [folder for folder in (workspace.root, *workspace.root.parents) if folder.is_relative_to(top)]


def hook_commands(folder: Path, host: Host, others: Container[str] = ()) -> dict[str, list[str]]:
    """Return wikimem's hook commands by event. Raise if the host's settings cannot be read."""
    text = read(folder, host.hooks) if host.hooks else None
    with bad_input_as(WikimemError, folder / host.hooks):
        return entries.commands_in(text, host, others) if text and text.strip() else {}


def own_commands(workspace: Workspace, folder: Path, host: Host) -> dict[str, list[str]]:
    """Return the hook commands that serve this workspace. One that names none serves all that it can find."""
    is_found = host.looks_upwards or (workspace.is_heir and outer_root(workspace))
    return hook_commands(folder, host, [way for way in _others(workspace, folder, host) if way or not is_found])


def _others(workspace: Workspace, folder: Path, host: Host) -> tuple[str, ...]:
    """Return the paths by which the folder's settings name workspaces that exist, and are not this one."""
    if host.hooks:
        ways = {entries.way_in(command) for commands in hook_commands(folder, host).values() for command in commands}
    else:
        text = read(folder, "AGENTS.md") or ""
        ways = {instructions.way_in_block(text)} if instructions.has_block(text) else set[str]()
    starts = (folder, *folder.parents)
    roots = {way: next((f / way for f in starts if (f / way / FILE_NAME).is_file()), None) for way in sorted(ways)}
    return tuple(way for way, root in roots.items() if root and root.resolve() != workspace.root)


def has_hook(workspace: Workspace, host: Host, event: str) -> bool:
    with suppress(WikimemError, OSError):
        return any(event in own_commands(workspace, folder, host) for folder in folders(workspace))
    return False


def is_connected(folder: Path, host: Host) -> bool:
    with suppress(WikimemError, OSError):
        if host.hooks:
            return bool(hook_commands(folder, host))
        return instructions.has_block(read(folder, "AGENTS.md") or "")
    return False


def start_folder(workspace: Workspace, host: Host) -> Path:
    """Return the folder that the host is started in: the nearest that is connected, else that has its settings."""
    outer = None if host.only_at_top else outer_root(workspace)  # The folders from there up are that workspace's.
    candidates = [f for f in folders(workspace) if f != Path.home() and not (outer and outer.is_relative_to(f))]
    sign = Path(host.hooks).parent if host.hooks else "AGENTS.md"
    connected = (folder for folder in candidates if is_connected(folder, host))
    likely = reversed(candidates) if host.only_at_top else (f for f in candidates if (f / sign).exists())
    return next(connected, None) or next(likely, workspace.root)


def plan(
    workspace: Workspace, host: Host, *, folder: Path | None = None, remember: bool | None = None, remove: bool = False
) -> Connection:
    """Return the edits that connect or disconnect a host, also in the heirs that lie within the workspace.

    If `remember` is None, the stop hook stays as it is.
    """
    if not folder and host.looks_upwards and (outer := _served_by(workspace, host)):
        if remove:
            fix = f"Run it in {outer.root}, which disconnects both."
            raise UsageError(f"{host.title} runs the hooks of {outer.root} here too.", fix=fix)
        return plan(outer, host, remember=remember)
    folder, heirs = folder.resolve() if folder else start_folder(workspace, host), heirs_within(workspace)
    connection = _plan(workspace, host, folder, heirs, remember=remember, remove=remove)
    is_found = host.looks_upwards and folder.is_relative_to(workspace.root)  # Hooks of their own would run twice.
    for heir in heirs if host.hooks else ():
        if heir.root != folder and heir.root.is_relative_to(folder):
            below = _plan(heir, host, heir.root, heirs_within(heir), remember=remember, remove=remove or is_found)
            edits = (edit._replace(path=(heir.root / edit.path).relative_to(folder).as_posix()) for edit in below.edits)
            notes = tuple(dict.fromkeys((*connection.notes, *below.notes)))
            connection = Connection(folder, (*connection.edits, *edits), notes)
    return connection


def _served_by(workspace: Workspace, host: Host) -> Workspace | None:
    """Return the workspace around this one whose hooks find this one by themselves."""
    if not (root := outer_root(workspace)):
        return None
    outer = open_workspace(root)
    ways = {entries.way_in(command) for commands in hook_commands(root, host).values() for command in commands}
    return outer if "" in ways else _served_by(outer, host)


def _plan(
    workspace: Workspace, host: Host, folder: Path, heirs: Sequence[Workspace], *, remember: bool | None, remove: bool
) -> Connection:
    if not (folder in folders(workspace) or folder.is_relative_to(workspace.root)):
        raise UsageError(
            f"{folder} is not in the workspace, nor above it in the same repository.",
            fix="Name the folder in which the agent is started.",
        )
    beside = _others(workspace, folder, host)
    if beside and not host.hooks:
        raise UsageError(
            f"{folder / 'AGENTS.md'} already has the block of another workspace.",
            fix=f"Use an AGENTS.md of this one's own: {command('connect', host.name, '--in', str(workspace.root))}",
        )
    if remember is None:
        block = "" if host.hooks else read(folder, "AGENTS.md") or ""
        remember = "stop" in hook_commands(folder, host, beside) or (
            instructions.has_block(block) and " save`" in block
        )
    way = "" if folder.is_relative_to(workspace.root) else workspace.root.relative_to(folder).as_posix()
    setup = HostSetup(host, enough_for_all(workspace.settings, heirs), way, remember, beside)
    wanted = None if remove else setup
    edits: dict[str, FileEdit] = {}
    notes: list[str] = []

    def change(path: str, how: Callable[[str], str]) -> None:
        edit = edits.get(path) or FileEdit(path, before := read(folder, path), before)
        blank = "{}\n" if path.endswith(".json") else ""
        old = edit.after if edit.after and edit.after.strip() else blank
        with bad_input_as(WikimemError, folder / path):
            new = how(old)
        if new != old:
            is_empty = re.sub(r"\s", "", new) in ("", "{}", '{"version":1}')
            edits[path] = edit._replace(after=None if is_empty else new)

    def write(path: str, text: Callable[[HostSetup], str], *, is_shared: bool) -> None:
        """Write or delete a file that is wholly wikimem's."""
        present = read(folder, path)
        if present and not instructions.is_untouched(present):
            notes.append(f"{path} has been edited, so it is left as it is.")
        elif not (present and is_shared):
            change(path, lambda _: "" if remove else text(setup))

    staying = [other for other in HOSTS.values() if remove and other != host and is_connected(folder, other)]
    if host.hooks:
        hooks = entries.hooks_for(wanted) if wanted else {}
        change(host.hooks, lambda text: entries.with_hooks(text, host, hooks, beside))
        with_server = entries.with_toml_server if host.mcp.endswith(".toml") else entries.with_server
        if not any(other.mcp == host.mcp and own_commands(workspace, folder, other) for other in staying):
            change(host.mcp, lambda text: with_server(text, setup, remove=remove))
    else:
        change("AGENTS.md", lambda text: instructions.with_block(text, wanted))
    if host.ignore_file:
        hidden = [] if remove else ignored_folders(folder, [workspace, *heirs])
        change(host.ignore_file, lambda text: instructions.with_readable(text, setup, hidden))
    if host.plugin:
        write(host.plugin, instructions.plugin, is_shared=remove and bool(beside))
    is_shared = bool(beside) or any(other.skills == host.skills for other in staying)
    write(f"{host.skills}/wikimem/SKILL.md", instructions.skill, is_shared=is_shared)
    if not remove:
        notes += [f"{problem} {fix}" for problem, fix in obstacles(workspace, folder, host)]
    return Connection(folder, tuple(edit for edit in edits.values() if edit.before != edit.after), tuple(notes))


def ignored_folders(folder: Path, workspaces: Sequence[Workspace]) -> list[str]:
    """Return, from the host's folder, the memory folders in which git ignores files."""
    chosen = [each.memory for each in workspaces if each.is_heir or each.is_untracked]
    return [memory.relative_to(folder).as_posix() for memory in chosen if memory.is_relative_to(folder)]


def apply(connection: Connection) -> None:
    for edit in connection.edits:
        path = inside(connection.folder, connection.folder / edit.path)
        if edit.after is not None:
            write_whole(path, encode_like(b"" if edit.before is None else path.read_bytes(), edit.after))
        elif path != connection.folder / edit.path:  # Deleting it would leave a symlink dangling.
            write_whole(path, b"{}\n" if path.suffix == ".json" else b"")
        else:
            path.unlink()
            with suppress(OSError):
                for parent in Path(edit.path).parents[:-1]:
                    (connection.folder / parent).rmdir()


def read(folder: Path, name: str) -> str | None:
    try:
        with inside(folder, folder / name).open("rb") as file:
            return decode(file.read(MAX_BYTES + 1))
    except FileNotFoundError:
        return None
    except InputError as error:
        raise WikimemError(error.at(folder / name), fix=error.fix) from None


def obstacles(workspace: Workspace, folder: Path, host: Host) -> Iterator[tuple[str, str]]:
    """Yield a problem and its fix for each thing that would keep the connection from working."""
    if not shutil.which("wikimem"):
        yield "wikimem is not on PATH, where the host looks for it.", "Install it with `uv tool install` or pipx."
    for name in host.instruction_files:
        with suppress(WikimemError, OSError):
            paths = {Path(os.path.normpath(folder / p)) for p in re.findall(r"(?<!\S)@(\S+)", read(folder, name) or "")}
            if any(workspace.memory / f"{file}.md" in paths for file in workspace.files()):
                yield (
                    f"{name} imports memory files with @, so the model also gets them unchecked and maybe stale.",
                    "Remove those imports: the hook delivers the files.",
                )
    for name in host.hook_switches:
        with suppress(WikimemError, OSError):
            if jsonc.get(read(folder, name) or "{}", ["disableAllHooks"]) is True:
                yield f"{name} turns all hooks off.", "Remove disableAllHooks."
