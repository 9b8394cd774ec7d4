"""Finding a file's earlier texts: in the store, in the file itself, then in its git history."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice, product
from pathlib import Path

from ...config.errors import InputError
from ...config.text import decode, text_hash
from ...memory.blobs import Blobs
from ...memory.checkout import Checkout
from ...memory.header import BaseRef, Document, parse
from ...memory.history import History, Version
from ..plan.base import hashes
from ..state.records import Base, FileMemo

_TRIES = 2000
_BYTES_HASHED = 20_000_000
"""Both bound the search for a base inside other texts."""
_VERSIONS = 30


class FilePast:
    """The `Past` of one file. A text is only ever accepted by its hash."""

    def __init__(
        self,
        name: str,
        path: Path,
        present: Sequence[Document],
        memo: FileMemo,
        blobs: Blobs,
        history: History,
        checkout: Checkout | None,
        *,
        is_news: bool,
    ) -> None:
        """`is_news`: the file has changed since the last sync, so git may know bases that the memo does not."""
        self._name, self._path, self._present = name, path, present
        self._memo, self._blobs, self._history, self._checkout = memo, blobs, history, checkout
        self._is_news = is_news
        self._texts: dict[str, str | None] = {}
        self.learnt: tuple[Base, ...] = ()
        """The bases that were found in git."""

    def text(self, mark: BaseRef) -> str | None:
        if mark.hash not in self._texts:
            text = self._blobs.text(mark.hash)
            if text is None:
                text = _within(self._present, mark) or _within(self._on_any_branch, mark) or self._rebuilt(mark)
                if text:
                    self._blobs.keep(text)
            self._texts[mark.hash] = text
        return self._texts[mark.hash]

    def bases(self) -> Sequence[Base]:
        if self._is_news or not self._memo.bases:
            self._is_news = False
            self.learnt = self.learnt or self._committed_bases()
        return (*self.learnt, *self._memo.bases)

    def committed_before(self, mark: BaseRef, other: BaseRef) -> bool:
        had = [old.hash for doc in reversed(self._on_this_branch) for old in doc.header.stamp.parts]
        return other.hash in had and mark.hash in had[: had.index(other.hash)]

    def before_commit_of(self, body: str) -> Sequence[tuple[BaseRef, ...]] | None:
        bodies = [doc.body for doc in self._on_this_branch]
        if body not in bodies:
            return None
        return [doc.header.stamp.parts for doc in self._on_this_branch[bodies.index(body) :]]

    def documents(self) -> Sequence[Document]:
        saved = map(self._history.document, self._written)
        return [doc for doc in (*self._on_this_branch[:1], *saved) if doc and doc.body and doc.header.stamp.parts]

    def bases_of(self, body: str) -> Sequence[tuple[BaseRef, ...]]:
        copies = (self._history.document(version, ending=body) for version in self._written)
        stamps = [doc.header.stamp for doc in copies if doc and doc.body == body]
        return [stamp.parts for stamp in stamps if stamp.parts and not stamp.mode]

    def last_body(self) -> Document | None:
        saved = (self._history.document(version) for version in reversed(self._history.versions(self._name)))
        return next(filter(_is_whole, saved), None) or next(filter(_is_whole, self._on_this_branch), None)

    def _rebuilt(self, mark: BaseRef) -> str | None:
        """A teammate who pulls, edits and commits leaves the base nowhere, except as some of that commit's changes."""
        known = [self._blobs.text(old.hash) for base in self.bases()[-2:] for old in base.marks if old.ref == mark.ref]
        documents = [*self._present, *self._on_any_branch]
        edited = [doc.body for doc in documents if mark in doc.header.stamp.parts]
        others = [*known, *(doc.body for doc in documents if mark not in doc.header.stamp.parts)]
        for body in list(dict.fromkeys(edited))[-2:]:
            for other in list(dict.fromkeys(filter(None, others)))[:4]:
                if text := _between(other, body, mark):
                    return text
        return None

    def _committed_bases(self) -> tuple[Base, ...]:
        """This branch's, after that of a side which git is still merging in."""
        known = {base.hash for base in self._memo.bases}
        found: dict[str, Base] = {}
        committed = [hashes(document.header.stamp.parts) for document in self._on_this_branch]
        sides = self._present[:2] if len(self._present) > 1 else ()
        incoming = [side for side in sides if hashes(side.header.stamp.parts) not in committed]
        for document in (*incoming, *reversed(self._on_this_branch)):
            marks = document.header.stamp.parts
            texts = [self._blobs.text(mark.hash) or _within([document], mark) for mark in marks]
            for text in filter(None, texts):
                self._blobs.keep(text)
            if len(marks) == 1 or (marks and None not in texts):
                name = marks[0].hash if len(marks) == 1 else text_hash("\n".join(filter(None, texts)))
                found[name] = Base(name, marks)
        return tuple(base for name, base in found.items() if name not in known)

    @cached_property
    def _written(self) -> list[Version]:
        """The latest versions that hold text of somebody's own."""
        return [version for version in self._history.versions(self._name) if not version.from_wiki][-_VERSIONS:]

    @cached_property
    def _on_this_branch(self) -> list[Document]:
        return self._committed(any_branch=False)

    @cached_property
    def _on_any_branch(self) -> list[Document]:
        return self._committed(any_branch=True)

    def _committed(self, *, any_branch: bool) -> list[Document]:
        documents: list[Document] = []
        for data in self._checkout.committed(self._path, any_branch=any_branch) if self._checkout else ():
            try:
                documents.append(parse(decode(data)))
            except InputError:
                continue
        return documents


def _is_whole(document: Document | None) -> bool:
    """It has a text, and no markers that git left."""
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


def _between(one: str, other: str, mark: BaseRef) -> str | None:
    """The text with the mark's hash, if taking each differing stretch from `one` or `other` gives it."""
    from ..diffs import lines, opcodes

    a, b = lines(one), lines(other)
    choices = [{"".join(a[i:i_end]): None, "".join(b[j:j_end]): None} for _, i, i_end, j, j_end in opcodes(a, b)]
    mixes = islice(product(*choices), min(_TRIES, _BYTES_HASHED // 8 // len(one + other)))
    return next((text for text in map("".join, mixes) if text_hash(text) == mark.hash), None)
