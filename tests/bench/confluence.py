"""The Confluence converter beside confluence-md-exporter, and the share of one-word edits that push accepts.

uv run python tests/bench/confluence.py [EDITS_PER_PAGE]

By default each word of each page is edited once.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.confluence_samples import exporter, ours, push_one_word_edits, score

MEASURES = ("words kept", "code fenced", "tasks as checkboxes", "cells in their column", "pages without raw XML")


def main(edits=10_000):
    scores = [score(ours), score(exporter)]
    print(f"{'':24}{'wikimem':>24}{'confluence-md-exporter':>26}")
    for measure in MEASURES:
        shares = [(each[measure], each[measure.split()[0]]) for each in scores]
        print(f"{measure:22}" + "".join(f"{f'{part} of {whole} ({part / whole:.1%})':>26}" for part, whole in shares))
    tally = push_one_word_edits(int(edits))
    print(f"\n{tally.total()} one-word edits:")
    for verdict in ("accepted", "refused", "damaged"):
        print(f"{verdict:10}{tally[verdict]:6} ({tally[verdict] / tally.total():.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
