"""Find the base that a body was written from. The header may not say, since people paste old copies and drop headers.

With too new a base, stale lines would pass as local edits. So a doubt goes to the wiki's side, or to a person.
"""

from collections.abc import Sequence

from ...config.text import text_hash
from ...memory.header import BaseRef, Document
from ...memory.sameness import same_text
from ..state.model import Base, Part
from .base import Evidence, hashes, joined, joined_hash, target_revisions


def find_base(document: Document, parts: Sequence[Part], evidence: Evidence) -> tuple[BaseRef, ...]:
    """Return a mirror's base, or () if nothing tells.

    An exact match with a known body decides, then the header, then the base that implies the fewest edits.
    """
    named, body = document.header.stamp.parts, document.body
    if not named and not evidence.bases:
        return ()
    if not body:
        return named or evidence.bases[-1].marks
    if is_as_written(document, evidence):
        return named
    if same := wiki_text_like(body, parts, evidence.bases):
        return same
    for base in reversed(evidence.bases):  # An earlier text of the wiki, as a formatter left it.
        if same_text(body, joined(base.marks, evidence) or ""):
            return base.marks
    copies = [old.header.stamp for old in evidence.saved if same_text(old.body, body) and not old.header.stamp.mode]
    earlier = [copy.parts for copy in copies if not named or _links(copy.parts) == _links(named)]
    if named or earlier:
        return _fewest_edits([named, *earlier] if named else earlier, body, parts, evidence, guessing=False)
    return _lost_base(body, parts, evidence)


def is_as_written(document: Document, evidence: Evidence) -> bool:
    """Return whether a mirror's body is the one that its header was written for, but for formatting."""
    metadata = document.header.stamp
    return bool(metadata.parts) and (
        has_text(document.body, metadata.parts, evidence) or document.has_body(metadata.chosen)
    )


def has_text(body: str, base: Sequence[BaseRef], evidence: Evidence) -> bool:
    """Return whether `body` is the text of `base`, but for formatting."""
    return text_hash(body) == joined_hash(base, evidence) or same_text(body, joined(base, evidence) or "")


def wiki_text_like(body: str, parts: Sequence[Part], bases: Sequence[Base]) -> tuple[BaseRef, ...]:
    """Return the base or earlier page text that equals `body`, or ()."""
    seen = [Base(seen.mark.hash, (seen.mark,)) for seen in parts[0].seen] if len(parts) == 1 else []
    wanted = text_hash(body)
    return next((base.marks for base in (*bases, *seen) if base.hash == wanted), ())


def _lost_base(body: str, parts: Sequence[Part], evidence: Evidence) -> tuple[BaseRef, ...]:
    known = [base.marks for base in evidence.bases if joined(base.marks, evidence) is not None]
    return _fewest_edits(known, body, parts, evidence, guessing=True)


def _fewest_edits(
    bases: Sequence[tuple[BaseRef, ...]], body: str, parts: Sequence[Part], evidence: Evidence, *, guessing: bool
) -> tuple[BaseRef, ...]:
    """Return the base whose implied edits are a subset of every other's, or () if there is none.

    An implied edit is a line that the body has and both the base and today's page lack, or the other way round.
    A very old base implies few, since lines that were deleted by hand look like lines that it never had. So when
    `guessing`, a base does not count if another accounts for more of the body's lines.
    """
    if len({tuple(hashes(base)) for base in bases}) < 2:
        return bases[0] if bases else ()
    if unknown := next((base for base in bases if joined(base, evidence) is None), None):
        return unknown  # It cannot be ruled out. The wiki's history may have its text, or else a person decides.
    target, _ = target_revisions(parts, evidence.bases[-1].marks if evidence.bases else bases[0], evidence)
    local, wiki = _lines(body), _lines(joined(target, evidence))
    lines = {base: _lines(joined(base, evidence)) for base in bases}
    edits = {base: (local - old - wiki) | (old - local) & wiki for base, old in lines.items()}
    fewest = [base for base in edits if all(edits[base] <= other for other in edits.values())]
    if guessing:
        fewest = [base for base in fewest if not any(local & old > local & lines[base] for old in lines.values())]
    return min(fewest, key=lambda base: len(lines[base] ^ wiki), default=())


def _lines(text: str | None) -> set[str]:
    return set((text or "").split("\n"))


def _links(base: Sequence[BaseRef]) -> list[str]:
    return [part.ref for part in base]


def digest_base(document: Document, evidence: Evidence) -> tuple[BaseRef, ...]:
    """Return the base that a digest covers. A merge in git or a paste may have put an older body under its header."""
    named = document.header.stamp.parts
    if not named:
        return _lost_digest_base(document.body, evidence)
    for old in (*reversed(evidence.committed), *evidence.saved) if document.differs_from_saved else ():
        earlier = old.header.stamp.parts
        is_other = _links(earlier) == _links(named) and hashes(earlier) != hashes(named)
        if is_other and same_text(old.body, document.body):
            return earlier
    return named


def _lost_digest_base(body: str, evidence: Evidence) -> tuple[BaseRef, ...]:
    """Return the base for a digest without a header: that of the version it resembles, or of the one it replaced."""
    if not evidence.bases:
        return ()
    from ..diffs import distance

    versions = [old for old in (*evidence.committed[:1], *evidence.saved) if old.body and old.header.stamp.parts]
    distances = [(distance(old.body, body), old) for old in reversed(versions) if body]
    if alike := [item for item in distances if item[0] * 2 < len(body.split())]:
        return min(alike, key=lambda item: item[0])[1].header.stamp.parts
    bodies = [old.body for old in evidence.committed]
    replaced = evidence.committed[bodies.index(body) :] if body in bodies else ()
    return next(filter(None, (old.header.stamp.parts for old in replaced)), evidence.bases[-1].marks)
