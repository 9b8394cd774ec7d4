"""Vectors for the passages, and scores that join meaning with words."""

import sqlite3
import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from ...mirror.workspace import Workspace
from .index import NEIGHBOURS, Index, gist_of, with_index
from .model import PREPARE, Model, NoModel

ALIKE = 0.25
"""The least cosine at which a passage without any of the query's words is a hit."""

_BATCH = 64


def embed_missing(
    workspace: Workspace, model: Model, *, until: float, progress: Callable[[str, int, int], None]
) -> None:
    """Embed the passages that have no vector. Each batch is saved, and the index is locked only for that."""

    def missing(index: Index) -> list[tuple[str, str, str]]:
        found = index.database.execute(
            "SELECT gist, text, heading FROM passages"
            " WHERE gist NOT IN (SELECT gist FROM vectors WHERE model = ?) GROUP BY gist",
            (model.key,),
        ).fetchall()
        if found:
            with index.database:
                index.database.execute("DELETE FROM vectors WHERE gist NOT IN (SELECT gist FROM passages)")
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


def fuse(
    index: Index, model: Model, query: str, by_words: Mapping[int, float], limit: int
) -> tuple[dict[int, float], set[int]] | None:
    """The best sums of both scores, each scaled to 0..1, and which of those passages are alike in meaning."""
    rows: list[tuple[int, str, bytes | None]] = index.database.execute(
        "SELECT id, name, vector FROM passages LEFT JOIN vectors ON model = ? AND vectors.gist = passages.gist"
        " ORDER BY id",
        (model.key,),
    ).fetchall()
    if not any(vector for _, _, vector in rows):
        return None
    asked = model.embed(query)
    blank = bytes(asked.size * 2)  # For a passage that was written since the embedding.
    packed = b"".join(vector or blank for _, _, vector in rows)
    if len(packed) != len(blank) * len(rows):
        raise sqlite3.DatabaseError("a vector is damaged")
    own = np.nan_to_num(np.einsum("ij,j->i", np.frombuffer(packed, "<f2").reshape(len(rows), -1), asked))
    adjoins = np.array([before[1] == after[1] for before, after in pairwise(rows)], dtype=bool)
    before, after = own.copy(), own.copy()
    before[1:][adjoins], after[:-1][adjoins] = own[:-1][adjoins], own[1:][adjoins]
    meant = own + NEIGHBOURS * (before + after) / 2
    said = np.array([by_words.get(row[0], 0.0) for row in rows])
    total = (meant - meant.min()) / (float(np.ptp(meant)) or 1) + said / (said.max() or 1)
    top: list[int] = np.argsort(-total)[:limit].tolist()
    return {rows[n][0]: float(total[n]) for n in top}, {rows[n][0] for n in top if own[n] >= ALIKE}
