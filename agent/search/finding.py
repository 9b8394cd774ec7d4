"""A search: bring the index up to date, score by words and by meaning, and present the best passages."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ...config.errors import UsageError, WikimemError
from ...config.text import listed
from ...mirror.workspace import Workspace
from .corpus import Corpus
from .index import Index, ignore, with_index
from .model import NoModel, is_installed, load_model
from .terms import query_terms

if TYPE_CHECKING:
    from .model import Model

STALE = 0.5
"""What is left of a stale passage's score."""

_AGAIN = 0.6
"""What is left of a wiki passage's score for each better hit on the same page."""
_SECTIONS = 60
_BRIEF_EMBEDDING = 3
_LONGEST_WAIT = 180


class Hit(NamedTuple):
    path: str
    """A file's path from the workspace's root, or a page's reference."""
    line: int
    text: str
    owner: str | None
    stale: bool
    heading: str = ""
    url: str | None = None
    """Set for a page that has an address."""
    title: str = ""
    """Set for a page."""

    @property
    def place(self) -> str:
        """Its headings, after the page's title unless they or the path already have it."""
        is_new = self.title not in self.path and not self.heading.startswith(self.title)
        return " > ".join(filter(None, (self.title if is_new else "", self.heading)))

    @property
    def link(self) -> str | None:
        """Its `url`, unless that only repeats its path, as for a page in a folder."""
        return None if self.url == self.path else self.url


def hits_json(hits: Iterable[Hit]) -> dict[str, Any]:
    return {"version": 1, "hits": [hit._asdict() for hit in hits]}


def search(
    workspace: Workspace,
    query: str,
    *,
    limit: int = 5,
    meaning: Literal["never", "if-ready", "prepare", "insist"] = "if-ready",
    tell: Callable[[str], None] = ignore,
    progress: Callable[[str, int, int], None] = ignore,
) -> list[Hit]:
    """The best passages first. `tell` hears what was left out, such as meaning.

    By default nothing is downloaded and new text is embedded for a few seconds at most. `prepare` does both for as
    long as it takes; `insist` also tries again at once after a failed download.
    """
    if not query.strip():
        raise UsageError("The query is empty.", fix="wikimem search WORDS")
    wanted, limit = query_terms(query), max(0, min(limit, 1_000_000))
    pool = max(_SECTIONS, limit * 4)
    model = _model(workspace, meaning, tell)

    def work(index: Index) -> list[Hit]:
        corpus = Corpus(workspace)
        index.update(corpus, tell=tell, progress=progress)
        scores = index.ranked(wanted, pool)
        if model:
            from .meaning import fuse

            scores = fuse(index, model, query, scores, pool * 5)
        hits = best(index, corpus, scores, limit)
        for note in _not_covered(corpus, found_any=bool(hits)):
            tell(note)
        return hits

    if model:
        from .meaning import embed_missing

        with_index(workspace, lambda i: i.update(Corpus(workspace), tell=ignore, progress=progress), wait=_LONGEST_WAIT)
        until = time.monotonic() + (_BRIEF_EMBEDDING if meaning == "if-ready" else float("inf"))
        try:
            embed_missing(workspace, model, until=until, progress=progress)
        except NoModel as reason:
            model = _without_meaning(reason, tell)
    return with_index(workspace, work, wait=_LONGEST_WAIT)


def search_as_typed(workspace: Workspace, typed: str, *, limit: int = 20) -> list[Hit]:
    """Search by words for a query whose last word may be unfinished.

    It indexes new text for a second at most, and raises `Busy` instead of waiting long for another process.
    """

    def work(index: Index) -> list[Hit]:
        corpus = Corpus(workspace)
        index.update(corpus, seconds=1, tell=ignore, progress=ignore)
        wanted = query_terms(typed)
        if last := re.search(r"[^\W_]{2,}$", typed[-100:].casefold()):
            # The index holds stems, which the word so far may have outgrown: "deploymen".
            starts = [last[0][:end] for end in range(len(last[0]), max(3, len(last[0]) - 4), -1)] or [last[0]]
            wanted.extend(next((found for start in starts if (found := index.completions(start))), ()))
        return best(index, corpus, index.ranked(list(dict.fromkeys(wanted)), max(_SECTIONS, limit * 2)), limit)

    return with_index(workspace, work, wait=3)


def text_of(workspace: Workspace, path: str) -> list[tuple[int, str]]:
    """The numbered lines of a hit's file or page, as search sees them."""
    from .passages import readable

    corpus = Corpus(workspace)
    if not corpus.has(path):
        raise WikimemError(f"{path} is no longer there.", fix="Search again.")
    source = readable(corpus.read(path), has_header=not corpus.is_page(path))
    return list(zip(source.numbers, source.lines, strict=True))


def best(index: Index, corpus: Corpus, scores: Mapping[int, float], limit: int, *, varied: bool = True) -> list[Hit]:
    """Rank hits by score, then date. A local file replaces a page or a teammate's copy with the same text.

    With `varied`, a wiki page's further hits rank lower, so that one page does not fill the list.
    """
    ordered, size = sorted(scores, key=lambda passage: -scores[passage]), limit * 4
    while limit:  # Ranking only lowers scores, so the best few passages usually settle it.
        ranked = _ranked(index, corpus, {passage: scores[passage] for passage in ordered[:size]}, varied)[:limit]
        if size >= len(ordered) or (len(ranked) == limit and ranked[-1][0] > scores[ordered[size]]):
            return [hit for _, hit in ranked]
        size = size * 8 if size < limit * 32 else len(ordered)
    return []


def _ranked(index: Index, corpus: Corpus, scores: Mapping[int, float], varied: bool) -> list[tuple[float, Hit]]:
    found: dict[int, tuple[float, Hit]] = {}
    standing_of = cache(corpus.standing)
    rows = index.rows(scores)
    corpus.look_up({row.name for row in rows})
    for scored in rows:
        row = index.copy_of(scored, standing_of(scored.name).copies) or scored
        standing = standing_of(row.name)
        stale, owner = standing.stale or bool(row.closed), standing.owner or row.owner
        hit = Hit(row.name, row.line, row.text, owner, stale, row.heading, standing.url, row.title)
        score = scores[scored.id] * (STALE if stale else 1)
        if corpus.has(row.name) and (row.id not in found or score > found[row.id][0]):
            found[row.id] = score, hit
    ranked: list[tuple[float, Hit]] = []
    better = Counter[str]()
    for score, hit in sorted(found.values(), key=lambda item: (item[1].path, -item[0], item[1].line)):
        ranked.append((score * _AGAIN ** better[hit.path], hit))
        better[hit.path] += varied and standing_of(hit.path).is_wiki
    dates = {path: _date(path) for path in better}
    return sorted(ranked, key=lambda item: (item[0], dates[item[1].path]), reverse=True)


def _not_covered(corpus: Corpus, *, found_any: bool) -> Iterator[str]:
    """Yield a note on the wikis of which only the linked pages were searched."""
    sources = corpus.workspace.settings.sources.values()
    copied = {pages.source for pages in corpus.copies if pages.copy.checked_at}
    if waiting := [source.name for source in sources if source.search and source.name not in copied]:
        yield f"There is no offline copy of {listed(waiting)} yet, so pages may be missing. To make it: wikimem pull"
    if not found_any and (partly := [source.name for source in sources if not source.search]):
        yield (
            f"Only the linked pages of {listed(partly)} were searched. "
            "To search a whole wiki, add `search: true` to its source in wikimem.yaml, and run: wikimem pull"
        )


def _date(path: str) -> str:
    return max(re.findall(r"\d{4}-\d\d-\d\d", path), default="")


def _model(workspace: Workspace, meaning: str, tell: Callable[[str], None]) -> "Model | None":
    expected = meaning == "insist" or workspace.settings.search_model
    if meaning == "never" or not (expected or is_installed()):
        return None
    try:
        return load_model(workspace, fetch=meaning != "if-ready", retry=meaning == "insist", tell=tell)
    except NoModel as reason:
        return _without_meaning(reason, tell)


def _without_meaning(reason: NoModel, tell: Callable[[str], None]) -> None:
    tell(f"Searched by words only: {reason.problem} {reason.fix}")
