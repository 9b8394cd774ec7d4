"""Which files the overview lists."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ..config.settings import Code
from ..memory.checkout import Checkout
from ..mirror.plan.owners import people
from ..mirror.report import FileReport


def _has(*codes: Code) -> Callable[[FileReport, Sequence[str]], bool]:
    return lambda file, _: file.has(*codes)


def _is_mine(file: FileReport, me: Sequence[str]) -> bool:
    spellings = {_folded(word) for name in me for word in (name, name.partition("@")[0])} - {""}
    return any(_folded(person) in spellings for person in people(file.owner))


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


FILTERS: dict[str, Callable[[FileReport, Sequence[str]], bool]] = {
    "all": lambda _, __: True,
    "needs attention": lambda file, _: bool(file.findings),
    "stale": _has("behind", "unconfirmed", "gone", "code-drift", "review-due"),
    "ownerless": _has("ownerless"),
    "mine": _is_mine,
}


def matches(file: FileReport, words: str) -> bool:
    if not words:
        return True
    parts = (file.name, file.owner or "", *(link.ref for link in file.links), *(f.code for f in file.findings))
    text = " ".join((*parts, "" if file.mode == "pointer" else file.body)).casefold()
    return all(word in text for word in words.casefold().split())


def identities(root: Path) -> list[str]:
    """The git user's name and address, or else the account's name."""
    import getpass

    git = Checkout(root, root).git
    names = [git("config", key).decode(errors="replace").strip() for key in ("user.name", "user.email", "github.user")]
    with suppress(OSError, KeyError, ImportError):
        names = names if any(names) else [getpass.getuser()]
    return [name for name in names if name]
