"""Prompts to a coding agent with the handbook pages that they need, and plain BM25 to compare with."""

import math
import re
import sqlite3
from collections import Counter
from contextlib import closing

from wikimem.agent.search.terms import STOP_WORDS


def labelled(folder, clone):
    """Return each prompt with the pages that it needs, from the .tsv in `folder` whose pages are in the clone."""
    for path in sorted(folder.glob("*.tsv")):
        rows = [line.partition("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]
        prompts = [(prompt, set(filter(None, pages.split("|")))) for prompt, _, pages in rows]
        if all((clone / page).is_file() for _, pages in prompts for page in pages):
            return prompts
    return []


def baseline(pages, prompts):
    """Yield for each prompt the best pages in order, and whether the hook would speak.

    `pages` are (name, title, Markdown). A section's BM25 (title and path weighted 4, heading 2) is added to its
    page's (title 8, headings 2). The hook speaks if that sum over ln(sections) is 3.4 or more.
    """
    with closing(sqlite3.connect(":memory:")) as database:
        for table in ("sections", "pages"):
            columns = "name UNINDEXED, title, heading, body, tokenize = 'porter unicode61'"
            database.execute(f"CREATE VIRTUAL TABLE {table} USING fts5 ({columns})")
        for name, title, text in pages:
            pieces = ["", *re.split(r"(?m)^#{1,6} (.*)$", text)]
            sections = [(name, f"{title} {name}", *each) for each in zip(pieces[::2], pieces[1::2], strict=True)]
            database.executemany("INSERT INTO sections VALUES (?, ?, ?, ?)", [s for s in sections if s[3].strip()])
            row = name, f"{title} {name}", " ".join(pieces[::2]), " ".join(pieces[1::2])
            database.execute("INSERT INTO pages VALUES (?, ?, ?, ?)", row)
        unit = math.log(database.execute("SELECT count(*) FROM sections").fetchone()[0])
        for prompt in prompts:
            words = [word for word in dict.fromkeys(re.findall(r"[^\W_]+", prompt.lower())) if word not in STOP_WORDS]
            query = (" OR ".join(f'"{word}"' for word in words),)
            whole = dict(database.execute("SELECT name, -bm25(pages, 0, 8, 2, 1) FROM pages(?)", query))
            scores = Counter()
            for name, score in database.execute("SELECT name, -bm25(sections, 0, 4, 2, 1) FROM sections(?)", query):
                scores[name] = max(scores[name], score + whole[name])
            yield [name for name, _ in scores.most_common(5)], max(scores.values(), default=0) / unit >= 3.4
