"""What a file should become. Pure: `pull`, `--dry-run`, `status` and the TUI all use this one answer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ..config.presets import is_starter
from ..config.settings import FileSpec
from ..config.text import text_hash
from ..memory.header import Document, Mark
from .parts import Part
from .records import Base

if TYPE_CHECKING:
    from .merge import Merge


class Past(Protocol):
    """What is known of one file's earlier life. Some answers are costly, so they are only asked for when needed."""

    def text(self, mark: Mark) -> str | None: ...

    def bases(self) -> Sequence[Base]:
        """Oldest first."""
        ...

    def committed_before(self, mark: Mark, other: Mark) -> bool:
        """Whether the branch that is checked out had the one text as a base before it ever had the other."""
        ...

    def before_commit_of(self, body: str) -> Sequence[tuple[Mark, ...]] | None:
        """The bases that were committed before this body was. None if it never was."""
        ...

    def documents(self) -> Sequence[Document]:
        """Its latest versions that had a text and a base, oldest first."""
        ...

    def last_body(self) -> Document | None:
        """The last version that had any text."""
        ...


class Plan(NamedTuple):
    body: str
    """The body to have. While there is a conflict, the one that is there."""
    marks: tuple[Mark, ...] = ()
    """The base to record with that body."""
    base: tuple[Mark, ...] = ()
    """The base that the present body grew from."""
    wiki: tuple[Mark, ...] = ()
    """The newest text of each part, held ones included."""
    merge: "Merge | None" = None
    held: tuple[str, ...] = ()
    """Why a change waits for a person."""
    doubted: tuple[str, ...] = ()
    """References whose text in the file may be older or newer than the record's."""
    edited: bool = False

    @property
    def conflict(self) -> bool:
        return bool(self.merge and self.merge.conflicts)


def hashes(marks: Sequence[Mark]) -> list[str]:
    return [mark.hash for mark in marks]


def joined(marks: Sequence[Mark], past: Past) -> str | None:
    """The parts' texts as one body. None if one of them is nowhere to be found."""
    texts = [past.text(mark) for mark in marks]
    return None if None in texts else "\n".join(text or "" for text in texts)


def joined_hash(marks: Sequence[Mark], past: Past) -> str | None:
    if len(marks) == 1:
        return marks[0].hash
    text = joined(marks, past)
    return None if text is None else text_hash(text)


def aim(parts: Sequence[Part], have: Sequence[Mark], past: Past) -> tuple[tuple[Mark, ...], tuple[str, ...]]:
    """The newest text of each part, be it the record's or the file's own, and the references that are in doubt."""
    by_ref = {mark.ref: mark for mark in have}
    marks: list[Mark] = []
    doubted: list[str] = []
    for part in parts:
        own, theirs = by_ref.get(str(part.ref)), part.mark
        keep = own and (
            not theirs
            or own.hash == theirs.hash
            or (own.revision == theirs.revision and own.converter > theirs.converter)
        )
        if own and theirs and not keep:
            follows = part.follows(own)
            keep = not follows
            if follows is None and not past.committed_before(theirs, own):
                doubted.append(own.ref)
        if mark := own if keep else theirs:
            marks.append(mark)
    if len(marks) < len(parts) and by_ref.keys() - {str(part.ref) for part in parts}:
        return tuple(have), ()  # Relinked to a page that has not answered yet: the old text is better than none.
    return tuple(marks), tuple(doubted)


def plan_mirror(spec: FileSpec, document: Document, parts: Sequence[Part], past: Past) -> Plan:
    stamp, body = document.header.stamp, document.body
    if stamp.mode == "pointer" or document.is_outline or (not stamp.parts and is_starter(body)):
        body = ""  # Nobody wrote that body, so the wiki's text may replace it.
    base = () if stamp.mode or document.is_outline else grown_from(document, parts, past)  # A digest edits no page.
    have = (stamp.parts or past.bases()[-1].marks) if base else ()  # Only what the file has not had can be held.
    wiki, doubted = aim(parts, have, past)
    marks, held = _unheld(spec, wiki, have, past)
    plan = Plan(document.body, base, base, wiki, held=held, doubted=doubted)
    plan = plan._replace(edited=bool(body and base) and text_hash(body) != joined_hash(base, past))
    if not marks:
        return plan
    if body and hashes(marks) == hashes(base):
        return plan._replace(marks=marks)
    if body and text_hash(body) == joined_hash(marks, past):
        return plan._replace(marks=marks, edited=False)
    theirs = joined(marks, past)
    if theirs is None:
        return plan._replace(doubted=tuple(mark.ref for mark in marks if past.text(mark) is None))
    if not body or (base and not plan.edited):
        return plan._replace(body=theirs, marks=marks)
    from .merge import merge_text

    merge = merge_text(joined(base, past) if base else None, body, theirs)
    return plan._replace(body=body if merge.conflicts else merge.text, marks=marks, merge=merge)


def grown_from(
    document: Document, parts: Sequence[Part], past: Past, older: Sequence[tuple[Mark, ...]] | None = None
) -> tuple[Mark, ...]:
    """A mirror's base. It is the header's, unless that is lost or the body is a copy of another text of the wiki's."""
    stamp, body = document.header.stamp, document.body
    if not stamp.parts:
        return _lost_base(body, parts, past, older)
    if not body or text_hash(body) in (joined_hash(stamp.parts, past), stamp.chosen):
        return stamp.parts
    return next((old.marks for old in _earlier(parts, past) if old.hash == text_hash(body)), stamp.parts)


def _earlier(parts: Sequence[Part], past: Past) -> list[Base]:
    """Every wiki text that the body could be a copy of."""
    versions = [Base(seen.mark.hash, (seen.mark,)) for seen in parts[0].seen] if len(parts) == 1 else []
    return [*past.bases(), *versions]


def _lost_base(
    body: str, parts: Sequence[Part], past: Past, older: Sequence[tuple[Mark, ...]] | None
) -> tuple[Mark, ...]:
    """For a file without its header, the base of the earlier text nearest to it, be that the wiki's or an edited one.

    Of equals the oldest, which undoes no pull. A body that came through git may have grown from a text that this
    machine never had, so a base that is not known to be `older` counts only if the body has all of its changes.
    """
    bases = past.bases()
    if not body or not bases:
        return bases[-1].marks if bases else ()
    if same := next((base for base in _earlier(parts, past) if base.hash == text_hash(body)), None):
        return same.marks
    from .diffs import distance

    texts = [(base.marks, text) for base in bases if (text := joined(base.marks, past)) is not None]
    from_wiki = set(body.split("\n")) & {line for _, text in texts for line in text.split("\n")}

    def foreign(text: str) -> int:
        """The wiki's own lines that would pass as new edits of this text."""
        return len(from_wiki - set(text.split("\n")))

    order = {tuple(hashes(marks)): n for n, (marks, _) in enumerate(texts)}
    edited = [(old.header.stamp.parts, old.body) for old in past.documents() if not old.header.stamp.mode]
    texts += [(marks, text) for marks, text in edited if tuple(hashes(marks)) in order]
    texts.sort(key=lambda item: order[tuple(hashes(item[0]))])
    nearest = [marks for marks, _ in sorted(texts, key=lambda item: (foreign(item[1]), distance(item[1], body)))]
    older = past.before_commit_of(body) if older is None else older
    if older is not None:
        certain = [hashes(marks) for marks in older]
        start = next((marks for marks in nearest if hashes(marks) in certain), ())
        before, now = (set(text.split("\n")) for text in (joined(start, past) or "", body))

        def is_carried(marks: tuple[Mark, ...]) -> bool:
            after = set((joined(marks, past) or "").split("\n"))
            return after - before <= now and not (before - after) & now

        nearest = [marks for marks in nearest if is_carried(marks)]
    return nearest[0] if nearest else ()


def _unheld(
    spec: FileSpec, wiki: Sequence[Mark], have: Sequence[Mark], past: Past
) -> tuple[tuple[Mark, ...], tuple[str, ...]]:
    """The parts that may come in, the others keeping their text, and the reasons for those."""
    by_ref = {mark.ref: mark for mark in have}
    marks: list[Mark] = []
    reasons: list[str] = []
    for new in wiki:
        old = by_ref.get(new.ref)
        why: list[str] = []
        if new.hash not in hashes(have) and past.text(new) is not None:
            from .holds import reasons_to_hold

            why += reasons_to_hold(past.text(old) if old else None, past.text(new) or "")
            why += ["review is on for this file"] if spec.review and old else []
        reasons += why
        if mark := old if why else new:
            marks.append(mark)
    if reasons and len(marks) < len(wiki) and by_ref.keys() - {mark.ref for mark in wiki}:
        return tuple(have), tuple(reasons)
    return tuple(marks), tuple(dict.fromkeys(reasons))


def plan_digest(spec: FileSpec, document: Document, parts: Sequence[Part], past: Past) -> Plan:
    """A digest is never overwritten, and its base only moves when somebody saves it."""
    stamp = document.header.stamp
    have = stamp.parts or _lost_digest_base(document.body, past)
    body = document.body
    if not body and (last := past.last_body()):
        stamp, body = last.header.stamp, last.body
        have = stamp.parts or have
    wiki, doubted = aim(parts, have, past)
    generated = stamp.mode == "pointer" or (not stamp.mode and have and text_hash(body) == joined_hash(have, past))
    generated = generated or (not stamp.parts and is_starter(body))
    if len(wiki) == len(parts) and (generated or not body) and (text := joined(wiki, past)):
        from .convert.sections import outline
        from .holds import safe_to_show

        return Plan(safe_to_show(outline(text, max_lines=spec.max_lines)), wiki, wiki, wiki)
    if not have and len(wiki) == len(parts):
        have = wiki  # Somebody's own summary, linked just now.
    return Plan(body, wiki if hashes(wiki) == hashes(have) else have, have, wiki, doubted=doubted)


def _lost_digest_base(body: str, past: Past) -> tuple[Mark, ...]:
    """For a digest without its header, the base of the version that it is a copy of, or else of the one it replaced."""
    if not past.bases():
        return ()
    from .diffs import distance

    versions = [(distance(old.body, body), old) for old in reversed(past.documents()) if body]
    alike = [item for item in versions if item[0] * 2 < len(body.split())]
    if alike:
        return min(alike, key=lambda item: item[0])[1].header.stamp.parts
    return next(filter(None, past.before_commit_of(body) or ()), past.bases()[-1].marks)


def plan_pointer(document: Document, parts: Sequence[Part], past: Past) -> Plan:
    """Only the parts. The body also lists the other files, so it is generated once they are settled."""
    have = document.header.stamp.parts if document.header.stamp.mode == "pointer" else ()
    wiki, _ = aim(parts, have, past)
    return Plan(document.body, wiki, have, wiki)


def plan_local(document: Document, past: Past) -> Plan:
    last = None if document.body else past.last_body()
    return Plan(last.body if last else document.body)
