"""Gather a file's `Evidence` from the store, the history and git. A text is only ever accepted by its hash."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice, product
from pathlib import Path

from ...config.errors import InputError
from ...config.settings import FileSpec
from ...config.text import bytes_hash, decode, text_hash
from ...memory.blobs import Blobs
from ...memory.checkout import Checkout
from ...memory.header import BaseRef, Document, parse
from ...memory.history import History
from ..plan.base import Evidence, Step, hashes, joined, joined_hash
from ..plan.covered import texts_since
from ..plan.disk_file import DiskFile
from ..plan.find_base import is_as_written, wiki_text_like
from ..state.model import Base, FileMemo, Part

_TRIES = 2000
_BYTES_HASHED = 20_000_000
"""Both bound the search for a base inside other texts."""
_VERSIONS = 30
_RECENT_BASES = 10


def gather(spec: FileSpec, found: DiskFile, parts: Sequence[Part], memo: FileMemo, archive: "Archive") -> Evidence:
    """Return all that the planner may need. For a file that is as wikimem wrote it, that is a few stored texts."""
    is_deleted = found.raw is None and spec.mode in ("local", "digest") and archive.is_deleted()
    if not parts:
        last = None if found.document.body or is_deleted else archive.last()
        return Evidence(bases=memo.bases, last=last, is_deleted=is_deleted)
    present = [side for side in found.sides[:3] if side] if found.sides else [found.document]
    named = [ref for document in present for ref in document.header.stamp.parts]
    needed = [*named, *(part.mark for part in parts if part.mark)]
    needed += [ref for part in parts for ref in texts_since(part, named)] if spec.mode == "digest" else []
    evidence = Evidence(archive.stored_texts(needed, present), memo.bases)
    metadata = found.document.header.stamp
    is_complete = bool(found.document.body and metadata.parts)  # A git conflict has sides instead of a document.
    if not is_complete or any(_is_unordered(part, own) for part in parts for own in named):
        evidence = evidence._replace(committed=archive.on_this_branch)
    if is_complete and found.document.differs_from_saved:
        return evidence._replace(committed=archive.on_this_branch, saved=archive.saved(""))
    if is_complete and (metadata.mode or spec.mode != "mirror"):
        return evidence  # Its body is not the wiki's text, so only the header can name its base.
    if not (is_complete and is_as_written(found.document, evidence)):
        is_new = memo.raw != bytes_hash(found.raw or b"") or not memo.bases
        bases = (
            (*archive.new_bases(present[:2] if found.sides else (), memo.bases), *memo.bases) if is_new else memo.bases
        )
        saved = archive.saved(found.document.body if is_complete else "")
        last = None if is_complete or is_deleted else archive.last()
        evidence = evidence._replace(bases=bases, saved=saved, last=last, is_deleted=is_deleted)
        if spec.mode == "mirror" and (is_complete or found.sides):
            evidence = _with_steps(evidence, found, archive)
            merged = [parent for step in evidence.steps if len(step.parents) > 1 for parent in step.parents]
            needed += [ref for parent in merged for ref in parent.header.stamp.parts]
        needed += [ref for document in present for ref in wiki_text_like(document.body, parts, bases)]
        needed += [ref for old in (*saved, evidence.last) if old for ref in old.header.stamp.parts]
        needed += [] if is_complete else [ref for base in bases for ref in base.marks]
    texts = archive.stored_texts([ref for ref in needed if ref.hash not in evidence.texts], present)
    texts |= evidence.texts
    lost = {ref.hash: ref for ref in needed if ref.hash not in texts and spec.mode == "mirror"}
    texts |= archive.texts_in_git(list(lost.values()), present, evidence.bases)
    evidence = evidence._replace(texts=texts)
    if (unknown := [ref for ref in lost.values() if ref.hash not in texts]) and is_complete:
        from ..respell import respelled

        # A formatter may have run before the base was ever committed.
        like = joined([part.mark for part in parts if part.mark], evidence) or ""
        unformatted = found.document._replace(body=respelled(found.document.body, like=like))
        evidence = evidence._replace(texts=texts | archive.stored_texts(unknown, [unformatted]))
    return evidence


def _with_steps(evidence: Evidence, found: DiskFile, archive: "Archive") -> Evidence:
    """Add how an edited mirror came about, and the stored texts of the earlier bases that it may fall back to."""
    steps = archive.steps(None if found.sides else found.document)
    own = hashes(found.document.header.stamp.parts)
    edits = tuple(old for old in (archive.saved("") if steps else ()) if hashes(old.header.stamp.parts) != own)
    refs = [ref for base in evidence.bases[-_RECENT_BASES:] for ref in base.marks]
    refs += [ref for old in edits for ref in old.header.stamp.parts]
    return evidence._replace(
        steps=steps, earlier_edits=edits, texts={**archive.stored_texts(refs, ()), **evidence.texts}
    )


class Archive:
    """The places that hold one file's past. The texts that turn up elsewhere than in the store are put there."""

    def __init__(self, name: str, path: Path, blobs: Blobs, history: History, checkout: Checkout | None) -> None:
        self._name, self._path = name, path
        self._blobs, self._history, self._checkout = blobs, history, checkout

    def stored_texts(self, refs: Sequence[BaseRef], documents: Sequence[Document]) -> dict[str, str]:
        """Return, by hash, the texts that are in the store or inside one of `documents`."""
        texts: dict[str, str] = {}
        for name, ref in {ref.hash: ref for ref in refs}.items():
            if text := self._blobs.text(name):
                texts[name] = text
            elif text := _within(documents, ref):
                texts[self._blobs.keep(text)] = text
        return texts

    def texts_in_git(
        self, refs: Sequence[BaseRef], present: Sequence[Document], bases: Sequence[Base]
    ) -> dict[str, str]:
        """Return, by hash, the texts that a commit on any branch holds, or that two versions hold between them."""
        if not refs:
            return {}
        documents = [*present, *self._committed(any_branch=True)]
        texts = self.stored_texts(refs, documents[len(present) :])
        for ref in refs:
            if ref.hash not in texts:
                recent = [old for base in bases[-2:] for old in base.marks if old.ref == ref.ref]
                if text := _rebuilt(ref, documents, [self._blobs.text(old.hash) for old in recent]):
                    texts[self._blobs.keep(text)] = text
        return texts

    def new_bases(self, sides: Sequence[Document], known: Sequence[Base]) -> list[Base]:
        """Return the bases, other than the `known`, of a git conflict's sides and then of this branch's commits."""
        found: dict[str, Base] = {}
        committed = [hashes(document.header.stamp.parts) for document in self.on_this_branch]
        incoming = [side for side in sides if hashes(side.header.stamp.parts) not in committed]
        for document in (*incoming, *reversed(self.on_this_branch)):
            refs = document.header.stamp.parts
            if refs and (name := joined_hash(refs, Evidence(self.stored_texts(refs, [document])))):
                found[name] = Base(name, refs)
        return [base for name, base in found.items() if all(old.hash != name for old in known)]

    def saved(self, body: str) -> tuple[Document, ...]:
        """Return the latest hand-edited versions that name a base. A `body` skips most that do not have it."""
        versions = [version for version in self._history.versions(self._name) if not version.from_wiki][-_VERSIONS:]
        documents = (self._history.document(version, ending=body) for version in versions)
        return tuple(document for document in documents if document and document.header.stamp.parts)

    def last(self) -> Document | None:
        saved = (self._history.document(version) for version in reversed(self._history.versions(self._name)))
        return next(filter(_is_whole, saved), None) or next(filter(_is_whole, self.on_this_branch), None)

    def is_deleted(self) -> bool:
        return bool(self._checkout and self._checkout.has_deleted(self._path))

    def steps(self, present: Document | None) -> tuple[Step, ...]:
        """Follow the file back through git, on each side of each merge, to where wikimem last wrote its body."""
        tips, commits = self._checkout.lineage(self._path) if self._checkout else ([], {})

        def read(name: bytes, child: Document) -> Document:
            try:
                return parse(decode(commits[name].data))
            except InputError:  # As with both sides' headers. Whoever mended that kept the body.
                return Document(child.header, commits[name].data.decode(errors="replace"))

        steps: list[Step] = []
        seen: set[bytes] = set()
        tips = [name for name in dict.fromkeys(tips) if name in commits]
        waiting: list[tuple[Document, Sequence[bytes], bool]] = (
            [(present, tips, False)]
            if present
            else [(read(tip, Document()), commits[tip].parents, True) for tip in tips]
        )
        for document, names, is_committed in waiting:
            parents = {name: read(name, document) for name in names if name in commits}
            if not parents or _is_rewritten(document, list(parents.values())):
                continue
            if all(parent.body != document.body for parent in parents.values()) or len(parents) > 1:
                steps.append(Step(document, tuple(parents.values()), is_committed))
            waiting += [(parents[name], commits[name].parents, True) for name in parents if name not in seen]
            seen.update(parents)
        return tuple(steps)

    @cached_property
    def on_this_branch(self) -> tuple[Document, ...]:
        return tuple(self._committed(any_branch=False))

    def _committed(self, *, any_branch: bool) -> list[Document]:
        documents: list[Document] = []
        for data in self._checkout.committed(self._path, any_branch=any_branch) if self._checkout else ():
            try:
                documents.append(parse(decode(data)))
            except InputError:
                continue
        return documents


def _is_rewritten(document: Document, parents: Sequence[Document]) -> bool:
    """Return whether wikimem wrote this version of a mirror, or one between its parents and it."""
    metadata, before = document.header.stamp, [parent.header.stamp for parent in parents]
    if not metadata.parts or is_as_written(document, Evidence()):
        return True
    if len(before) == 1:
        return (hashes(metadata.parts), metadata.chosen) != (hashes(before[0].parts), before[0].chosen)
    revisions, *earlier = ([(ref.revision, ref.hash) for ref in one.parts] for one in (metadata, *before))
    is_new_base = revisions not in earlier
    return is_new_base or metadata.chosen not in ("", *(old.chosen for old in before))


def _is_unordered(part: Part, own: BaseRef) -> bool:
    """Return whether `own` is another text of this part, and neither is known to be the newer."""
    differs = part.mark and own.ref == part.mark.ref and own.hash != part.mark.hash
    return bool(differs) and part.follows(own) is None


def _is_whole(document: Document | None) -> bool:
    """Return whether it has a body, and no conflict markers from git."""
    if not document or "<<<<<<<" not in document.body:
        return bool(document and document.body)
    from ..plan.git_conflict import fenced_examples, split_at_markers

    return split_at_markers(document.body)[2] <= fenced_examples(document.body)


def _within(documents: Sequence[Document], mark: BaseRef) -> str | None:
    """The run of lines, in any of these bodies, that has the mark's length and hash."""
    for document in documents:
        if text_hash(document.body) == mark.hash:
            return document.body
        if any(own.hash == mark.hash for own in document.header.stamp.parts):
            lines = document.body.split("\n")
            windows = min(len(lines) - mark.lines, _TRIES, _BYTES_HASHED // max(1, len(document.body)))
            for start in range(windows):
                text = "\n".join(lines[start : start + mark.lines]) + "\n"
                if lines[start].strip() and text_hash(text) == mark.hash:
                    return text
    return None


def _rebuilt(ref: BaseRef, documents: Sequence[Document], known: Sequence[str | None]) -> str | None:
    """Rebuild a base that is nowhere whole, as when a teammate pulls, edits, and commits both changes at once."""
    edited = [document.body for document in documents if ref in document.header.stamp.parts]
    others = [*known, *(document.body for document in documents if ref not in document.header.stamp.parts)]
    pairs = product(list(dict.fromkeys(edited))[-2:], list(dict.fromkeys(filter(None, others)))[:4])
    return next(filter(None, (_between(other, body, ref) for body, other in pairs)), None)


def _between(one: str, other: str, mark: BaseRef) -> str | None:
    """The text with the mark's hash, if taking each differing stretch from `one` or `other` gives it."""
    from ..diffs import lines, opcodes

    a, b = lines(one), lines(other)
    choices = [{"".join(a[i:i_end]): None, "".join(b[j:j_end]): None} for _, i, i_end, j, j_end in opcodes(a, b)]
    mixes = islice(product(*choices), min(_TRIES, _BYTES_HASHED // 8 // len(one + other)))
    return next((text for text in map("".join, mixes) if text_hash(text) == mark.hash), None)
