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
from ..plan.base import Evidence, hashes, joined_hash
from ..plan.find_base import is_as_written, wiki_text_like
from ..plan.model import DiskFile
from ..state.model import Base, FileMemo, Part

_TRIES = 2000
_BYTES_HASHED = 20_000_000
"""Both bound the search for a base inside other texts."""
_VERSIONS = 30


def gather(spec: FileSpec, found: DiskFile, parts: Sequence[Part], memo: FileMemo, archive: "Archive") -> Evidence:
    """Return all that the planner may need. For a file that is as wikimem wrote it, that is a few stored texts."""
    if not parts:
        return Evidence(bases=memo.bases, last=None if found.document.body else archive.last())
    present = [side for side in found.sides[:3] if side] if found.sides else [found.document]
    named = [ref for document in present for ref in document.header.stamp.parts]
    needed = [*named, *(part.mark for part in parts if part.mark)]
    evidence = Evidence(archive.stored_texts(needed, present), memo.bases)
    metadata = found.document.header.stamp
    is_complete = bool(found.document.body and metadata.parts)  # A git conflict has sides instead of a document.
    if not is_complete or any(_is_unordered(part, own) for part in parts for own in named):
        evidence = evidence._replace(committed=archive.on_this_branch)
    if is_complete and (metadata.mode or spec.mode != "mirror"):
        return evidence  # Its body is not the wiki's text, so only the header can name its base.
    if not (is_complete and is_as_written(found.document, evidence)):
        is_new = memo.raw != bytes_hash(found.raw or b"") or not memo.bases
        bases = (
            (*archive.new_bases(present[:2] if found.sides else (), memo.bases), *memo.bases) if is_new else memo.bases
        )
        saved = archive.saved(found.document.body if is_complete else "")
        evidence = evidence._replace(bases=bases, saved=saved, last=None if is_complete else archive.last())
        needed += [ref for document in present for ref in wiki_text_like(document.body, parts, bases)]
        needed += [ref for old in (*saved, evidence.last) if old for ref in old.header.stamp.parts]
        needed += [] if is_complete else [ref for base in bases for ref in base.marks]
    texts = archive.stored_texts([ref for ref in needed if ref.hash not in evidence.texts], present)
    texts |= evidence.texts
    lost = {ref.hash: ref for ref in needed if ref.hash not in texts and spec.mode == "mirror"}
    return evidence._replace(texts=texts | archive.texts_in_git(list(lost.values()), present, evidence.bases))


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
