"""`.verified.yaml`: who vouched for which text of a file that git does not track."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from ..config.dates import iso, parse_date
from ..config.errors import InputError
from ..config.yamlread import plain, read

VERIFIED = ".verified.yaml"
_OPENING = "# Written by `wikimem verify`, for the files that git ignores. Commit it.\n"


class Verification(NamedTuple):
    hash: str
    """Of the body."""
    by: str
    at: datetime


@lru_cache(maxsize=4)
def read_verifications(text: str) -> dict[str, list[Verification]]:
    """Return each file's verifications. A line that cannot be read vouches for nothing, and spoils no other.

    So both sides of a conflict in git count.
    """
    found: dict[str, list[Verification]] = {}
    if "<<<<<<<" not in text:
        with suppress(InputError):
            return _entries(text)
    for line in text.split("\n"):
        with suppress(InputError):
            for name, entries in _entries(line).items():
                found.setdefault(name, []).extend(entries)
    return found


def verifications_text(verifications: Mapping[str, Verification]) -> str:
    """One entry for each file, with blank lines between them so that git merges two people's entries."""
    from ..config.yamledit import to_yaml

    return _OPENING + "".join(
        f"\n{to_yaml(name)}: {to_yaml({'hash': entry.hash, 'by': entry.by, 'at': iso(entry.at)})}\n"
        for name, entry in sorted(verifications.items())
    )


def _entries(text: str) -> dict[str, list[Verification]]:
    root = read(text)
    entries = plain(root) if root else {}
    return {
        name: [Verification(str(entry["hash"]), str(entry.get("by", "")), parse_date(str(entry["at"])))]
        for name, entry in (entries.items() if isinstance(entries, dict) else ())
        if isinstance(entry, dict) and "hash" in entry and "at" in entry
    }
