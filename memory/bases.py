"""Read a base's files, and keep what was read in the state folder."""

import json
import os
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..config import settings_file, stored
from ..config.bases import BaseCopy, BaseFile, Place
from ..config.errors import InputError, WikimemError, bad_input_as, from_os_error
from ..config.settings import FILE_NAME, is_diary
from ..config.text import MAX_BYTES, decode
from .checkout import Checkout
from .disk import write_whole
from .header import parse
from .verifications import VERIFIED

_STORE = "bases.json"


def is_inherited(path: Path) -> bool:
    """Return whether the file's header says that it came from a base."""
    try:
        data = _bytes(path)
        return b"inherited:" in data and bool(parse(decode(data)).header.stamp.inherited)
    except (OSError, InputError):
        return False


def memory_of(settings: str) -> tuple[str, list[str]]:
    """Return the memory folder of a base with these settings, and the files that they list."""
    try:
        return settings_file.parse_alone(settings).memory, settings_file.file_names(settings)
    except InputError:
        return "memory", []  # Inheriting from it reports the fault.


def handed_down(entries: Iterable[str], listed: Iterable[str]) -> list[str]:
    """Return the names of the files that heirs may need, given the `entries` at the top of a base's memory folder."""
    names = dict.fromkeys(listed)
    for entry in sorted(entries):
        with suppress(InputError):
            if entry.endswith(".md") and not is_diary(entry) and settings_file.file_name(entry) == entry[:-3]:
                names[entry[:-3]] = None
    return list(names)


def text_of(name: str, data: bytes) -> str:
    with bad_input_as(WikimemError, name):
        return decode(data)


def is_doubtful_digest(text: str) -> bool:
    """Return whether only the file's history can tell which revision of its page it covers."""
    with suppress(InputError):
        return "saved:" in text and parse(text).differs_from_saved
    return False


def read_folder(place: Place) -> BaseCopy:
    root, now = Path(place.folder), time.time()
    if not (root / FILE_NAME).is_file():
        raise WikimemError(f"there is no {FILE_NAME} in {root}.", fix=f"Correct extends in {FILE_NAME}.")
    try:
        settings = text_of(FILE_NAME, _bytes(root / FILE_NAME))
        folder, listed = memory_of(settings)
        memory = root / folder
        files: dict[str, BaseFile] = {}
        for name in handed_down(os.listdir(memory) if memory.is_dir() else (), listed):
            if (path := memory / f"{name}.md").is_file() and not is_inherited(path):
                files[name] = BaseFile(text_of(path.name, _bytes(path)), path.stat().st_mtime)
                if is_doubtful_digest(files[name].text) and (checkout := Checkout.around(root)):
                    versions = checkout.committed(path, any_branch=False)
                    files[name] = files[name]._replace(
                        earlier=tuple(data.decode(errors="replace") for data in versions)
                    )
        verified = text_of(VERIFIED, _bytes(memory / VERIFIED)) if (memory / VERIFIED).is_file() else ""
    except OSError as error:
        raise from_os_error(error) from None
    return BaseCopy(settings, files, verified, checked_at=now)


def load_copies(state: Path, borrowed: Path | None = None) -> dict[str, BaseCopy]:
    """Return the stored copies, by `Place.key`. Damaged ones count as never read."""

    def file(item: Any) -> BaseFile:
        return stored.BASE_FILE.load(BaseFile, item, earlier=tuple)

    def copy(item: Any) -> BaseCopy:
        return stored.BASE_COPY.load(
            BaseCopy, item, files=lambda files: {n: file(files[n]) for n in files}, error=lambda it: it and tuple(it)
        )

    found = stored.read_json(state / _STORE, lambda items: {key: copy(item) for key, item in items.items()})
    return found or (load_copies(borrowed) if borrowed else {})


def known_copies(state: Path, borrowed: Path | None) -> Callable[[Place], BaseCopy]:
    """Return a way to get each base without the network: a folder as it is now, a repository as it was last read."""
    copies = load_copies(state, borrowed)

    def copy_of(place: Place) -> BaseCopy:
        known = copies.get(place.key, BaseCopy())
        try:
            return known if place.is_git or known.error else read_folder(place)
        except WikimemError as error:
            return known._replace(error=(error.problem, error.fix))

    return copy_of


def save_copies(state: Path, copies: Mapping[str, BaseCopy]) -> None:
    def plain(copy: BaseCopy) -> dict[str, Any]:
        return stored.BASE_COPY.dump(copy) | {"files": {n: stored.BASE_FILE.dump(f) for n, f in copy.files.items()}}

    write_whole(state / _STORE, json.dumps({key: plain(copy) for key, copy in copies.items()}).encode())


def _bytes(path: Path) -> bytes:
    if not path.is_file():  # Opening a named pipe would wait for ever.
        raise FileNotFoundError(path)
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)
