"""Which changes of a page leave its digest as true as it was."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from ...memory.header import BaseRef
from ...memory.sameness import changed_addresses
from ..state.model import Part
from .base import Evidence

_RECENT = 10


def texts_since(part: Part, base: Sequence[BaseRef]) -> list[BaseRef]:
    """Return the first few texts that the part has had after its text in `base`, oldest first."""
    had = {mark.hash for mark in base if mark.ref == str(part.ref)}
    known = [number for number, seen in enumerate(part.seen) if seen.mark.hash in had]
    return [seen.mark for seen in part.seen[known[-1] + 1 :]][:_RECENT] if known else []


def latest_covered(digest: str, own: BaseRef, later: Sequence[BaseRef], evidence: Evidence) -> BaseRef:
    """Return the last of the `later` texts of the same reference that the digest of `own` still covers, or `own`."""
    texts = ((mark, evidence.text(mark)) for mark in reversed(later) if mark.ref == own.ref)
    old = evidence.text(own)
    return next((mark for mark, text in texts if old and text and _still_covers(digest, old, text)), own)


def _still_covers(digest: str, old: str, new: str) -> bool:
    changes = changed_addresses(old, new)
    return changes is not None and not any(_quotes(digest, *change) for change in changes)


def _quotes(digest: str, old: str, new: str) -> bool:
    """Return whether the digest has the old address, or a host, path or file name in it that the new one lacks."""
    digest, old, new = (unquote(text).replace("\\", "").casefold() for text in (digest, old, new))
    whole = re.sub(r"^[\w+-]+:/*|^[./]+", "", old).rstrip("/")
    pieces = re.findall(r"[\w~-]++(?:[./:#][\w~-]++)++", digest)
    return bool(whole and whole in digest) or any(piece in old and piece not in new for piece in pieces)
