"""A word search with 10,000 note files against 100, and `check` with 10,000 against none."""

import random
import tempfile
import time
from datetime import date, timedelta
from functools import partial
from itertools import accumulate, count
from pathlib import Path

from harness import installed, once, race, show

SYLLABLES = [start + vowel for start in "bdfgklmnprtvz" for vowel in "aiou"]
WORDS = [a + b + c for a in SYLLABLES for b in SYLLABLES for c in SYLLABLES[:8]]
ZIPF = list(accumulate(1 / (rank + 50) for rank in range(len(WORDS))))  # The 50 commonest would be stop words.
LAYOUTS = {"mixed": (0.2, 0.4), "all diaries": (1, 0)}
"""The shares of diaries and summaries. The rest are records in 40 projects."""


def workspace(root, pages, notes, layout="mixed"):
    rng = random.Random(notes)
    files = "".join(f'  file{n}: {{from: "wiki:{n}.md"}}\n' for n in range(7))
    (root / "memory").mkdir(parents=True)
    (root / "wikimem.yaml").write_text(f'sources:\n  wiki: {{kind: folder, url: "{pages}"}}\nfiles:\n{files}')
    diaries, summaries = LAYOUTS[layout]
    for n in range(notes):
        day = date(2026, 6, 1) - timedelta(days=n)
        if n < notes * diaries:
            path = root / "memory" / f"{day}.md"
        elif n < notes * (diaries + summaries):
            path = root / "memory" / "sessions" / "archive" / f"{day}-{n:06X}-work.md"
        else:
            path = root / "memory" / f"project{n % 40}" / f"{day}-note.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        items = (" ".join(rng.choices(WORDS, cum_weights=ZIPF, k=12)) for _ in range(8))
        path.write_text(f"# {day}\n\n## Facts\n\n" + "".join(f"- We saw the {item}.\n" for item in items))
    return root


def main(wikimem, scratch):
    pages = scratch / "pages"
    pages.mkdir()
    for n in range(7):
        (pages / f"{n}.md").write_text(f"Owner: Colleague\n\n## Service {n}\n\n" + "We deploy on Tuesday.\n\n" * 40)
    none, small, large = (workspace(scratch / str(notes), pages, notes) for notes in (0, 100, 10_000))
    diaries = workspace(scratch / "diaries", pages, 10_000, "all diaries")
    for root in (none, small, large, diaries):
        once([wikimem, "pull"], cwd=root)
    time.sleep(3)  # Files written just now would be read again by the first search after the indexing.

    def search(root, query):
        return once([wikimem, "search", query], cwd=root)

    first = search(large, "deploy")
    size = (large / ".wikimem" / "search.db").stat().st_size / 2**20
    print(f"first search of 10,000 files: {first.wall:.1f} s, an index of {size:.0f} MB")
    queries = {"three words": f"{WORDS[100]} {WORDS[1000]} {WORDS[5000]}", "the three commonest": " ".join(WORDS[:3])}
    for what, query in queries.items():
        costs = race(15, small=partial(search, small, query), large=partial(search, large, query))
        show(f"search for {what}, 10,000 files against 100", costs["large"], costs["small"], 3)
    edits = count()

    def after_an_edit(root):
        with (root / "memory" / "2026-06-01.md").open("a") as file:
            file.write(f"- Edit {next(edits)}.\n")
        return search(root, queries["three words"])

    costs = race(9, small=partial(after_an_edit, small), large=partial(after_an_edit, large))
    show("search after an edit, 10,000 files against 100", costs["large"], costs["small"], 3)
    roots = {"none": none, "mixed": large, "all diaries": diaries}
    costs = race(31, **{name: partial(once, [wikimem, "check"], cwd=root) for name, root in roots.items()})
    for layout in LAYOUTS:
        show(f"check, 10,000 files ({layout}) against none", costs[layout], costs["none"], 1.1)


if __name__ == "__main__":
    with installed() as bin_folder, tempfile.TemporaryDirectory() as scratch:
        main(bin_folder / "wikimem", Path(scratch))
