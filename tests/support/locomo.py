"""Turn-level recall@5 on LoCoMo (Maharana et al., ACL 2024; CC BY-NC 4.0, so the data is not in this repository)."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from statistics import mean
from typing import NamedTuple

from wikimem.agent.search import search
from wikimem.mirror import open_workspace


class Turn(NamedTuple):
    id: str
    day: str
    text: str


def conversation(path):
    """Its turns, and each question of categories 1 to 4 with the turns that are its evidence."""
    data = json.loads(path.read_text(encoding="utf-8"))
    talk, turns = data["conversation"], []
    for session in sorted((key for key in talk if re.fullmatch(r"session_\d+", key)), key=lambda key: int(key[8:])):
        day = datetime.strptime(talk[f"{session}_date_time"].split(" on ")[1], "%d %B, %Y").replace(tzinfo=UTC)
        for turn in talk[session]:
            image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            text = " ".join(f"{turn['speaker']}: {turn['text']}{image}".split())
            turns.append(Turn(turn["dia_id"], f"{day:%Y-%m-%d}", text))
    ids = {turn.id for turn in turns}
    asked = [
        (item["question"], ids.intersection(re.findall(r"D\d+:\d+", " ".join(item["evidence"]))))
        for item in data["qa"]
        if item["category"] != 5
    ]
    return turns, [(question, evidence) for question, evidence in asked if evidence]


def plain_bm25(turns, questions):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE turns USING fts5 (text, tokenize = 'porter unicode61')")
        database.executemany("INSERT INTO turns VALUES (?)", [(turn.text,) for turn in turns])
        for question in questions:
            words = " OR ".join(f'"{word}"' for word in dict.fromkeys(re.findall(r"\w+", question.lower())))
            rows = database.execute("SELECT rowid FROM turns(?) ORDER BY rank, rowid LIMIT 5", (words,))
            yield {turns[rowid - 1].id for (rowid,) in rows}


def wikimem(root, turns, questions, meaning):
    """A Markdown file per day and a paragraph per turn, through the product's own search."""
    (root / "memory").mkdir(parents=True)
    (root / "wikimem.yaml").write_text("version: 1\n")
    places = {}
    for day in {turn.day for turn in turns}:
        said = [turn for turn in turns if turn.day == day]
        (root / "memory" / f"{day}.md").write_text("".join(f"{turn.text}\n\n" for turn in said), encoding="utf-8")
        places |= {(f"memory/{day}.md", 2 * n + 1): turn.id for n, turn in enumerate(said)}
    workspace, notes = open_workspace(root), []
    for question in questions:
        hits = search(workspace, question, limit=5, meaning=meaning, tell=notes.append)
        assert not any("words only" in note for note in notes), notes
        yield {places[hit.path, hit.line] for hit in hits}


def recall(folder, scratch, method):
    """In percent, with the number of questions. `method` is `bm25`, `words` or `meaning`."""
    shares = []
    for path in sorted(folder.glob("conv-*.json")):
        turns, asked = conversation(path)
        questions = [question for question, _ in asked]
        if method == "bm25":
            found = plain_bm25(turns, questions)
        else:
            found = wikimem(scratch / method / path.stem, turns, questions, "never" if method == "words" else "insist")
        shares += [len(top & evidence) / len(evidence) for top, (_, evidence) in zip(found, asked, strict=True)]
    return 100 * mean(shares), len(shares)
