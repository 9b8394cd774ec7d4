"""Where the text of a lost section or page may be now. These are offers to a person, and are never taken unasked."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...config.refs import Ref
from .. import sources
from ..convert.likeness import LIKELY, Passage, headings_like
from ..pages import Page
from ..plan.model import FileState
from ..sources.base import Browsable, Deadline, PageRequest
from ..state.model import Part
from ..state.parts import cut
from ..sync.fetch import site_of
from ..sync.snapshot import Snapshot
from ..workspace import Workspace
from .transaction import readable

_QUERIES, _PAGES_READ = 4, 12


class Candidate(NamedTuple):
    """Something to link in place of a reference that is gone."""

    ref: Ref
    title: str
    share: float
    """From 0 to 1: how much of the lost text a page has, or how like it a heading's text is."""
    refs: tuple[str, ...]
    """All of the file's references with this one in place, for `link_file`."""


def likely_headings(workspace: Workspace, file: str) -> list[Candidate]:
    """Return every heading of the page of the file's first lost section, likeliest first. It asks no wiki."""
    snapshot = Snapshot(workspace)
    state = readable(snapshot, file)
    part = next((part for part in state.parts if part.gone and not part.record.gone), None)
    if part is None:
        return []
    ranked = headings_like(_lost_text(snapshot, state, part), snapshot.blobs.text(part.record.text) or "")
    return [_candidate(state, part, part.at_heading(title), title, share) for title, share in ranked]


def likely_pages(workspace: Workspace, file: str, deadline: Deadline) -> list[Candidate]:
    """Return the pages that hold the text of the file's first lost page or section, likeliest first.

    It searches the wiki, and raises `SourceError` if that fails. Where one section holds the text, that is named.
    """
    snapshot = Snapshot(workspace)
    state = readable(snapshot, file)
    part = next((part for part in state.parts if part.gone), None)
    if part is None or state.spec.mode == "pointer":
        return []
    text = _lost_text(snapshot, state, part)
    source = sources.connect(site_of(workspace, workspace.settings.sources[part.ref.source]))
    hits = [source.search(words, deadline) for words in _queries(text)] if isinstance(source, Browsable) else []
    by_rank = sorted(((rank, hit.name) for each in hits for rank, hit in enumerate(each)), key=lambda hit: hit[0])
    wanted = [PageRequest(name) for name in dict.fromkeys(name for _, name in by_rank)][:_PAGES_READ]
    lost, found = Passage.of(text), list[Candidate]()
    for name, page in source.fetch(wanted, deadline) if wanted else ():
        if not isinstance(page, Page) or page.declared.withdrawn:
            continue
        whole = Passage.of(page.text)
        if lost.share_in(whole) >= LIKELY:
            title, likeness = next(iter(headings_like(text, page.text)), ("", 0))
            section = title if likeness > lost.likeness(whole) + 0.1 else None
            share = lost.share_in(Passage.of(cut(page.text, section) or ""))
            found.append(_candidate(state, part, Ref(part.ref.source, name, section), page.title, share))
    return sorted(found, key=lambda candidate: -candidate.share)


def _candidate(state: FileState, part: Part, ref: Ref, title: str, share: float) -> Candidate:
    return Candidate(ref, title, share, tuple(str(ref if each is part else each.ref) for each in state.parts))


def _lost_text(snapshot: Snapshot, state: FileState, part: Part) -> str:
    """Return the part's last known text. For want of that, the file's own body says what it was about."""
    marks = [part.mark, *(mark for mark in state.plan.base if mark.ref == str(part.ref))]
    return next(filter(None, (snapshot.blobs.text(mark.hash) for mark in marks if mark)), state.document.body)


def _queries(text: str) -> Sequence[str]:
    """Return the longest words of each of the longest lines. An edit may spoil one query, but seldom all."""
    lines = [re.findall(r"[^\W_]+", re.sub(r"\S*[/:]\S+", " ", line)) for line in text.split("\n")]
    longest = sorted(filter(None, lines), key=len, reverse=True)[:_QUERIES]
    return [" ".join(sorted(dict.fromkeys(words), key=len, reverse=True)[:4]) for words in longest]
