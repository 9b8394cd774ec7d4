"""Teammates' entries, kept as read-only files under the state folder for search to find."""

import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...config.text import bytes_hash, printable
from ...memory.disk import write_whole
from ...memory.secrets import redact
from ...mirror.report import Notice
from ...mirror.workspace import Workspace
from .entries import entry_keys, render, split, without
from .ledger import Ledger
from .plan import Memo
from .shelf import SharedFolder, family

MOST_FILES = 50_000
MOST_BYTES = 256 * 1024 * 1024


def receive(
    workspace: Workspace, shelf: SharedFolder, local: Mapping[str, str], ledger: Ledger, author: str
) -> tuple[list[str], list[Notice]]:
    """Bring the copies in line with the server, less what the local notes hold. Returns those written, and trouble."""
    folder = workspace.state / "team"
    sizes = _sweep(folder, shelf)
    kin: dict[str, list[str]] = defaultdict(list)
    for name, text in sorted(local.items()):
        kin[family(name)].append(text)
    paths = sorted(shelf.ids, key=lambda path: path.rpartition("/")[2], reverse=True)  # Dated names: newest first.

    def origin(path: str) -> str:
        texts = kin[family(path.partition("/")[2])]
        return bytes_hash("\0".join([shelf.ids[path], str(sizes.get(path)), *texts]).encode("utf-8", "replace"))

    written: list[str] = []
    skipped, total = paths[MOST_FILES:], sum(sizes.values())
    ledger.copies = {path: made_from for path, made_from in ledger.copies.items() if path in shelf.ids}
    for path, text in shelf.texts(path for path in paths[:MOST_FILES] if ledger.copies.get(path) != origin(path)):
        owner, _, name = path.partition("/")
        known = {key for own in kin[family(name)] for key in entry_keys(split(own))}
        known |= ledger.memos.get(name, Memo()).mine if owner == author else set[str]()
        data = _copy(text or "", known)
        total -= sizes.pop(path, 0)
        fits = text is not None and total + len(data) <= MOST_BYTES
        try:
            if _put(folder / path, data if fits else b""):
                written.append(path)
        except OSError:
            fits = False
        if not fits:
            skipped.append(path)
            continue
        total += len(data)
        sizes |= {path: len(data)} if data else {}
        ledger.copies[path] = origin(path)
    if not skipped:
        return written, []
    more = f" and {len(skipped) - 1} more" if len(skipped) > 1 else ""
    problem = f"{skipped[0]}{more} on the server could not be copied: too large, not text, or no room."
    return written, [Notice(problem, "Ask its author to shorten or remove it.")]


def _copy(text: str, known: set[str]) -> bytes:
    units = split(text)
    entries = entry_keys(units)
    if entries <= known:
        return b""
    return printable(redact(render(without(units, entries & known)) if entries & known else text)).encode()


def _put(path: Path, data: bytes) -> bool:
    """No data means no file. Returns whether something new was written."""
    if path.is_file():
        if data and path.read_bytes() == data:
            return False
        path.chmod(0o644)  # Windows neither replaces nor deletes a read-only file.
    if not data:
        path.unlink(missing_ok=True)
        return False
    write_whole(path, data)
    path.chmod(0o444)
    return True


def _sweep(folder: Path, shelf: SharedFolder) -> dict[str, int]:
    """Remove every symlink, and all that the server no longer has. Returns the sizes of the rest."""
    sizes: dict[str, int] = {}
    if folder.is_symlink():
        folder.unlink()
    for parent, folders, names in os.walk(folder, topdown=False):
        for path in (Path(parent, name) for name in (*names, *folders)):
            name = path.relative_to(folder).as_posix()
            if path.is_symlink():
                path.unlink()
            elif path.is_dir():
                with suppress(OSError):
                    path.rmdir()
            elif name in shelf.ids:
                sizes[name] = path.stat().st_size
            else:
                _put(path, b"")
    return sizes
