"""Vectors for the passages, and scores that join meaning with words."""

import sqlite3
import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from ...mirror.workspace import Workspace
from .index import Index, with_index
from .model import PREPARE, Model, NoModel
from .rows import gist_of

ALIKE = 0.25
"""The least cosine at which a passage without any of the query's words is a hit."""

_NEIGHBOURS = 0.25
"""How much the passages on either side count. It is little, since the score by words has them too."""
_BATCH = 64


def embed_missing(
    workspace: Workspace, model: Model, *, until: float, progress: Callable[[str, int, int], None]
) -> None:
    """Embed the passages that have no vector. Each batch is saved, and the index is locked only for that."""

    def missing(index: Index) -> list[tuple[str, str, str]]:
        found = index.database.execute(
            "SELECT gist, coalesce(summaries.text, passages.text), heading"
            " FROM passages INDEXED BY passages_with_gist LEFT JOIN summaries USING (name) WHERE gist IS NOT NULL"
            " AND gist NOT IN (SELECT gist FROM vectors WHERE model = ?) GROUP BY gist",
            (model.key,),
        ).fetchall()
        if found:
            with index.database:
                in_use = "SELECT gist FROM passages WHERE gist IS NOT NULL"
                index.database.execute(f"DELETE FROM vectors WHERE gist NOT IN ({in_use})")
        return found

    def keep(vectors: list[tuple[str, str, bytes]], index: Index) -> None:
        with index.database:
            index.database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", vectors)

    waiting = with_index(workspace, missing, wait=60)
    for done in range(0, len(waiting), _BATCH):
        if time.monotonic() > until:
            raise NoModel(f"the model has yet to read {len(waiting) - done} passages.", fix=PREPARE)
        if done:
            progress("Reading for meaning", done, len(waiting))
        vectors = [
            (model.key, gist, model.embed(gist_of(text, heading)).astype("<f2").tobytes())
            for gist, text, heading in waiting[done : done + _BATCH]
        ]
        with_index(workspace, partial(keep, vectors), wait=60)


def fuse(index: Index, model: Model, query: str, by_words: Mapping[int, float], limit: int) -> dict[int, float]:
    """Return the best sums of both scores, each scaled to 0..1. In an offline copy, meaning goes by the page."""
    rows: list[tuple[int, str, bytes | None]] = index.database.execute(
        "SELECT id, name, vector FROM passages LEFT JOIN vectors ON model = ? AND vectors.gist = passages.gist"
        " WHERE passages.gist IS NOT NULL ORDER BY id",
        (model.key,),
    ).fetchall()
    if not any(vector for _, _, vector in rows):
        return dict(by_words)
    asked = model.embed(query)
    blank = bytes(asked.size * 2)  # For a passage that was written since the embedding.
    packed = b"".join(vector or blank for _, _, vector in rows)
    if len(packed) != len(blank) * len(rows):
        raise sqlite3.DatabaseError("a vector is damaged")
    own = np.nan_to_num(np.einsum("ij,j->i", np.frombuffer(packed, "<f2").reshape(len(rows), -1), asked))
    adjoins = np.array([before[1] == after[1] for before, after in pairwise(rows)], dtype=bool)
    before, after = own.copy(), own.copy()
    before[1:][adjoins], after[:-1][adjoins] = own[:-1][adjoins], own[1:][adjoins]
    meant = own + _NEIGHBOURS * (before + after) / 2
    scaled: list[float] = ((meant - meant.min()) / (float(np.ptp(meant)) or 1)).tolist()
    of_passage = {row[0]: score for row, score in zip(rows, scaled, strict=True)}
    of_page = {row[1]: score for row, score in zip(rows, scaled, strict=True)}
    total = {row[0]: of_passage[row[0]] for row, cosine in zip(rows, own.tolist(), strict=True) if cosine >= ALIKE}
    most = max(by_words.values(), default=1)
    for row in index.rows(by_words):
        total[row.id] = of_passage.get(row.id, of_page.get(row.name, 0)) + by_words[row.id] / most
    return dict(sorted(total.items(), key=lambda item: -item[1])[:limit])
