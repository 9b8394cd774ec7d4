"""The shared folder on the server, at one commit. Unsafe paths and oversized files are left out."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from ...config.errors import InputError
from ...config.text import decode
from ...config.windows import names_device
from ...mirror.sources.base import Deadline
from ...mirror.sources.git.repository import Repository

LARGEST_FILE = 1024 * 1024
_BATCH = 50
_DEEPEST = 8


def is_sound(path: str) -> bool:
    """Whether `path` names a Markdown file that stays below its folder on every system."""
    parts = path.split("/")
    return (
        path.endswith(".md")
        and path.isprintable()
        and not set(path) & set('\\:*?"<>|')
        and len(parts) <= _DEEPEST
        and all(part and part[0] != "." and part[-1] not in ". " and len(part.encode()) <= 255 for part in parts)
        and not names_device(path)
    )


def family(name: str) -> str:
    """Return the name without `archive/`, so that it is the same before and after archiving."""
    return "/".join(part for part in name.split("/") if part != "archive")


class SharedFolder:
    def __init__(self, repository: Repository, folder: str, deadline: Deadline) -> None:
        self._repository, self._deadline = repository, deadline
        tip = repository.fetch(deadline)
        blobs = repository.blobs(tip.commit, deadline, prefix=f"{folder}/") if tip else {}
        found = {path.removeprefix(f"{folder}/"): blob for path, blob in blobs.items()}
        self.taken = set(found)
        self.ids = {
            path: blob.id
            for path, blob in found.items()
            if blob.mode.startswith("100") and "/" in path and is_sound(path)
        }
        """By `AUTHOR/path from the notes folder`. Symlinks are left out."""

    def texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str | None]]:
        """None for a file that is too large or is not text. All arrive in one request, and few are held at a time."""
        paths = list(paths)
        self._repository.read((self.ids[path] for path in paths), self._deadline, limit=0)
        waiting = iter(paths)
        while batch := list(islice(waiting, _BATCH)):
            data = self._repository.read((self.ids[path] for path in batch), self._deadline, limit=LARGEST_FILE)
            for path in batch:
                text = None
                with suppress(KeyError, InputError):
                    text = decode(data[self.ids[path]])
                yield path, text
