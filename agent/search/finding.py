"""A search: bring the index up to date, score by words and by meaning, and present the best passages."""

import re
import time
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ...config.errors import UsageError, WikimemError
from ...mirror.workspace import Workspace
from .corpus import Corpus
from .index import Index, IndexRow, with_index
from .model import NoModel, is_installed, load_model
from .terms import query_terms, terms

if TYPE_CHECKING:
    from .model import Model

STALE = 0.5
"""What is left of a stale passage's score."""

_CANDIDATES = 300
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


def hits_json(hits: Iterable[Hit]) -> dict[str, Any]:
    return {"version": 1, "hits": [hit._asdict() for hit in hits]}


def ignore(*_: object) -> None:
    pass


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
    pool = max(_CANDIDATES, limit * 4)
    model = _model(workspace, meaning, tell)

    def work(index: Index) -> list[Hit]:
        corpus = Corpus(workspace)
        index.update(corpus, tell=tell, progress=progress)
        scores = index.ranked(wanted, pool)
        alike: set[int] = set()
        if model:
            from .meaning import fuse

            if fused := fuse(index, model, query, scores, pool):
                scores, alike = fused
        rows = [row for row in index.rows(scores) if row.id in alike or says(row, wanted)]
        return best(index, corpus, rows, scores)[:limit]

    if model:
        from .meaning import embed_missing

        with_index(workspace, lambda i: i.update(Corpus(workspace), tell=ignore, progress=progress), wait=_LONGEST_WAIT)
        until = time.monotonic() + (_BRIEF_EMBEDDING if meaning == "if-ready" else float("inf"))
        try:
            embed_missing(workspace, model, until=until, progress=progress)
        except NoModel as reason:
            model = _without_meaning(reason, tell)
    return with_index(workspace, work, wait=_LONGEST_WAIT)


def text_of(workspace: Workspace, path: str) -> list[tuple[int, str]]:
    """The numbered lines of a hit's file or page, as search sees them."""
    from .passages import readable

    corpus = Corpus(workspace)
    if path not in corpus.stamps:
        raise WikimemError(f"{path} is no longer there.", fix="Search again.")
    source = readable(corpus.read(path), has_header=not corpus.is_page(path))
    return list(zip(source.numbers, source.lines, strict=True))


def says(row: IndexRow, wanted: Iterable[str]) -> bool:
    """Return whether the passage or its heading has a wanted term. Its neighbours count only for ranking."""
    return not set(wanted).isdisjoint(terms(f"{row.text} {row.heading}"))


def best(index: Index, corpus: Corpus, rows: Iterable[IndexRow], scores: Mapping[int, float]) -> list[Hit]:
    """Rank hits by score, then date. A local file replaces a page or a teammate's copy with the same text."""
    found: dict[int, tuple[float, Hit]] = {}
    for scored in rows:
        row = index.copy_of(scored, corpus.standing(scored.name).copies) or scored
        standing = corpus.standing(row.name)
        stale = standing.stale or bool(row.closed)
        hit = Hit(row.name, row.line, row.text, standing.owner or row.owner, stale, row.heading, standing.url)
        score = scores[scored.id] * (STALE if stale else 1)
        if row.id not in found or score > found[row.id][0]:
            found[row.id] = score, hit
    in_order = sorted(found.values(), key=lambda item: (item[1].path, item[1].line))
    return [hit for _, hit in sorted(in_order, key=lambda item: (item[0], _date(item[1].path)), reverse=True)]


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
