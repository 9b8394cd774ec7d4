"""Which base a body really grew from, since people paste old copies and drop headers. Pure.

Too new a base makes stale lines pass as local edits, so every doubt is settled in the wiki's favour.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...config.text import text_hash
from ...memory.header import BaseRef, Document
from ..state.parts import Part
from ..state.records import Base
from .base import Evidence, hashes, joined, joined_hash, target_revisions


class _Version(NamedTuple):
    """A text that the file has had, be it the wiki's or an edited one."""

    base: tuple[BaseRef, ...]
    text: str


def find_base(
    document: Document, parts: Sequence[Part], evidence: Evidence, older: Sequence[tuple[BaseRef, ...]] | None = None
) -> tuple[BaseRef, ...]:
    """A mirror's base: the header's, unless that is lost or the body is an old copy. Empty if nothing tells.

    `older` has the bases that are known to have been committed before the body was.
    """
    stamp, body = document.header.stamp, document.body
    name = text_hash(body)
    if not stamp.parts and not evidence.bases():
        return ()
    if not body:
        return stamp.parts or evidence.bases()[-1].marks
    if stamp.parts and name in (joined_hash(stamp.parts, evidence), stamp.chosen):
        return stamp.parts
    if same := next((base for base in _wiki_texts(parts, evidence) if base.hash == name), None):
        return same.marks
    if not stamp.parts:
        return _lost_base(body, parts, evidence, older)
    earlier = [base for base in evidence.bases_of(body) if _refs(base) == _refs(stamp.parts)]
    return _safest([stamp.parts, *earlier], body, parts, evidence)


def _wiki_texts(parts: Sequence[Part], evidence: Evidence) -> list[Base]:
    versions = [Base(seen.mark.hash, (seen.mark,)) for seen in parts[0].seen] if len(parts) == 1 else []
    return [*evidence.bases(), *versions]


def _lost_base(
    body: str, parts: Sequence[Part], evidence: Evidence, older: Sequence[tuple[BaseRef, ...]] | None
) -> tuple[BaseRef, ...]:
    """The base of the version that is nearest to a body without a header.

    A body that came through git may have grown from a text that this machine never had, so a base that is not known
    to be `older` counts only if the body has all of its changes.
    """
    from ..diffs import distance

    versions = [
        _Version(base.marks, text) for base in evidence.bases() if (text := joined(base.marks, evidence)) is not None
    ]
    now = _lines(body)
    from_wiki = now & {line for version in versions for line in _lines(version.text)}
    known = [hashes(version.base) for version in versions]
    stamped = [(old.header.stamp, old.body) for old in evidence.documents()]
    versions += [_Version(s.parts, text) for s, text in stamped if not s.mode and hashes(s.parts) in known]
    # Nobody types a line of the wiki's by chance, so a version that explains more of them is nearer than any other.
    costs = {version: (len(from_wiki - _lines(version.text)), distance(version.text, body)) for version in versions}

    def nearest(among: Sequence[_Version]) -> tuple[BaseRef, ...]:
        least = min((costs[version] for version in among), default=None)
        return _safest([version.base for version in among if costs[version] == least], body, parts, evidence)

    older = evidence.before_commit_of(body) if older is None else older
    if older is None:
        return nearest(versions)
    certain = [hashes(base) for base in older]
    before = _lines(joined(nearest([version for version in versions if hashes(version.base) in certain]), evidence))

    def is_carried(version: _Version) -> bool:
        after = _lines(joined(version.base, evidence))
        return after - before <= now and not (before - after) & now

    return nearest(list(filter(is_carried, versions)))


def _safest(
    bases: Sequence[tuple[BaseRef, ...]], body: str, parts: Sequence[Part], evidence: Evidence
) -> tuple[BaseRef, ...]:
    """Of equally likely bases, one by which the body makes no edit that it does not make by all. Else none."""
    bases = list(dict.fromkeys(bases))
    if len({tuple(hashes(base)) for base in bases}) < 2:
        return bases[0] if bases else ()
    if unknown := next((base for base in bases if joined(base, evidence) is None), None):
        return unknown  # It cannot be ruled out. The wiki's history may have its text, or else a person decides.
    now = _lines(body)
    wiki = _lines(
        joined(
            target_revisions(parts, evidence.bases()[-1].marks if evidence.bases() else bases[0], evidence)[0], evidence
        )
    )
    lines = {base: _lines(joined(base, evidence)) for base in bases}
    edits = {base: (now - old - wiki) | (old - now) & wiki for base, old in lines.items()}
    safe = [base for base in edits if all(edits[base] <= other for other in edits.values())]
    return min(safe, key=lambda base: len(lines[base] ^ wiki), default=())


def _lines(text: str | None) -> set[str]:
    return set((text or "").split("\n"))


def _refs(base: Sequence[BaseRef]) -> list[str]:
    return [mark.ref for mark in base]


def lost_digest_base(body: str, evidence: Evidence) -> tuple[BaseRef, ...]:
    """For a digest without its header, the base of the version that it is a copy of, or else of the one it replaced."""
    if not evidence.bases():
        return ()
    from ..diffs import distance

    versions = [(distance(old.body, body), old) for old in reversed(evidence.documents()) if body]
    alike = [item for item in versions if item[0] * 2 < len(body.split())]
    if alike:
        return min(alike, key=lambda item: item[0])[1].header.stamp.parts
    return next(filter(None, evidence.before_commit_of(body) or ()), evidence.bases()[-1].marks)
