"""Which base a body really grew from, since people paste old copies and drop headers. Pure.

Too new a base makes stale lines pass as local edits, so every doubt is settled in the wiki's favour.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...config.text import text_hash
from ...memory.header import Document, Mark
from ..state.parts import Part
from ..state.records import Base
from .base import Past, aim, hashes, joined, joined_hash


class _Version(NamedTuple):
    """A text that the file has had, be it the wiki's or an edited one."""

    base: tuple[Mark, ...]
    text: str


def grown_from(
    document: Document, parts: Sequence[Part], past: Past, older: Sequence[tuple[Mark, ...]] | None = None
) -> tuple[Mark, ...]:
    """A mirror's base: the header's, unless that is lost or the body is an old copy. Empty if nothing tells.

    `older` has the bases that are known to have been committed before the body was.
    """
    stamp, body = document.header.stamp, document.body
    name = text_hash(body)
    if not stamp.parts and not past.bases():
        return ()
    if not body:
        return stamp.parts or past.bases()[-1].marks
    if stamp.parts and name in (joined_hash(stamp.parts, past), stamp.chosen):
        return stamp.parts
    if same := next((base for base in _wiki_texts(parts, past) if base.hash == name), None):
        return same.marks
    if not stamp.parts:
        return _lost_base(body, parts, past, older)
    earlier = [base for base in past.bases_of(body) if _refs(base) == _refs(stamp.parts)]
    return _safest([stamp.parts, *earlier], body, parts, past)


def _wiki_texts(parts: Sequence[Part], past: Past) -> list[Base]:
    versions = [Base(seen.mark.hash, (seen.mark,)) for seen in parts[0].seen] if len(parts) == 1 else []
    return [*past.bases(), *versions]


def _lost_base(
    body: str, parts: Sequence[Part], past: Past, older: Sequence[tuple[Mark, ...]] | None
) -> tuple[Mark, ...]:
    """The base of the version that is nearest to a body without a header.

    A body that came through git may have grown from a text that this machine never had, so a base that is not known
    to be `older` counts only if the body has all of its changes.
    """
    from ..diffs import distance

    versions = [_Version(base.marks, text) for base in past.bases() if (text := joined(base.marks, past)) is not None]
    now = _lines(body)
    from_wiki = now & {line for version in versions for line in _lines(version.text)}
    known = [hashes(version.base) for version in versions]
    stamped = [(old.header.stamp, old.body) for old in past.documents()]
    versions += [_Version(s.parts, text) for s, text in stamped if not s.mode and hashes(s.parts) in known]
    # Nobody types a line of the wiki's by chance, so a version that explains more of them is nearer than any other.
    costs = {version: (len(from_wiki - _lines(version.text)), distance(version.text, body)) for version in versions}

    def nearest(among: Sequence[_Version]) -> tuple[Mark, ...]:
        least = min((costs[version] for version in among), default=None)
        return _safest([version.base for version in among if costs[version] == least], body, parts, past)

    older = past.before_commit_of(body) if older is None else older
    if older is None:
        return nearest(versions)
    certain = [hashes(base) for base in older]
    before = _lines(joined(nearest([version for version in versions if hashes(version.base) in certain]), past))

    def is_carried(version: _Version) -> bool:
        after = _lines(joined(version.base, past))
        return after - before <= now and not (before - after) & now

    return nearest(list(filter(is_carried, versions)))


def _safest(bases: Sequence[tuple[Mark, ...]], body: str, parts: Sequence[Part], past: Past) -> tuple[Mark, ...]:
    """Of equally likely bases, one by which the body makes no edit that it does not make by all. Else none."""
    bases = list(dict.fromkeys(bases))
    if len({tuple(hashes(base)) for base in bases}) < 2:
        return bases[0] if bases else ()
    if unknown := next((base for base in bases if joined(base, past) is None), None):
        return unknown  # It cannot be ruled out. The wiki's history may have its text, or else a person decides.
    now = _lines(body)
    wiki = _lines(joined(aim(parts, past.bases()[-1].marks if past.bases() else bases[0], past)[0], past))
    lines = {base: _lines(joined(base, past)) for base in bases}
    edits = {base: (now - old - wiki) | (old - now) & wiki for base, old in lines.items()}
    safe = [base for base in edits if all(edits[base] <= other for other in edits.values())]
    return min(safe, key=lambda base: len(lines[base] ^ wiki), default=())


def _lines(text: str | None) -> set[str]:
    return set((text or "").split("\n"))


def _refs(base: Sequence[Mark]) -> list[str]:
    return [mark.ref for mark in base]


def lost_digest_base(body: str, past: Past) -> tuple[Mark, ...]:
    """For a digest without its header, the base of the version that it is a copy of, or else of the one it replaced."""
    if not past.bases():
        return ()
    from ..diffs import distance

    versions = [(distance(old.body, body), old) for old in reversed(past.documents()) if body]
    alike = [item for item in versions if item[0] * 2 < len(body.split())]
    if alike:
        return min(alike, key=lambda item: item[0])[1].header.stamp.parts
    return next(filter(None, past.before_commit_of(body) or ()), past.bases()[-1].marks)
