"""The share of one-word edits that push accepts on a real MediaWiki, and whether any of them damages a page.

    uv run python tests/bench/mediawiki_push.py [--edits N] [WIKITEXT_FILE...]

Without files it uses the tests' runbook. Words are drawn from all
that a reader sees, so some belong to templates and have to be refused. An accepted edit counts as damage unless the
saved source differs in that word alone (or gains a label, for a bare link) and reads back as the edited Markdown.
"""

import argparse
import os
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from wikimem.mirror.pages import Unpushable
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, PageRequest, Site
from wikis.mediawiki import RUNBOOK, TEMPLATES, started

NEW = "zebra"
WORD = re.compile(r"\]\([^)\s]*\)|<?https?://\S+|</?\w+>|&\w+;|```.*|(?P<word>\b[^\W\d_]{3,}\b)")


def is_clean(before, after, word):
    head, _, tail = after.partition(NEW)
    unlabelled = re.sub(rf"\[\[([^\]|]*)\|[^\]|]*{NEW}[^\]|]*\]\]", r"[[\1]]", after)
    return before in (head + word + tail, unlabelled)


def measure(wiki, site, name, wikitext, edits):
    source, tally = connect(site), Counter()

    def read():
        [(_, page)] = source.fetch([PageRequest("Sample")], Deadline(300))
        return page

    before = wiki.raw(wiki.write_raw("Sample", wikitext))
    page = read()
    words = [match for match in WORD.finditer(page.text) if match["word"]]
    for word in random.Random(name).sample(words, min(edits, len(words))):
        wanted = page.text[: word.start()] + NEW + page.text[word.end() :]
        try:
            source.save(source.draft("Sample", page, wanted, Deadline(300)), "One word", Deadline(300))
        except Unpushable as refusal:
            outcome, detail = "refused", refusal.line or ""
        else:
            detail = wiki.raw("Sample")
            outcome = "accepted" if is_clean(before, detail, word[0]) and read().text == wanted else "damaged"
            wiki.write_raw("Sample", before)
        tally[outcome] += 1
        if outcome != "accepted":
            at = detail.find(NEW)
            print(f"  {outcome} {word[0]!r}: {detail[max(0, at - 60) : at + 60]!r}", file=sys.stderr)
    print(f"{name}: {dict(tally)}", flush=True)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--edits", type=int, default=25, help="for each page")
    options = parser.parse_args()
    pages = {path.name: path.read_text(encoding="utf-8") for path in options.files} or {"Runbook": RUNBOOK}
    with tempfile.TemporaryDirectory() as folder, started(Path(folder)) as wiki:
        os.environ.update(wiki.env, XDG_STATE_HOME=folder)
        for title, template in TEMPLATES.items():
            wiki.write_raw(title, template)
        site = Site("wiki", "mediawiki", wiki.url, Path(folder), Path(folder))
        total = sum((measure(wiki, site, name, text, options.edits) for name, text in pages.items()), Counter())
    share = total["accepted"] / total.total()
    print(f"{total['accepted']} of {total.total()} accepted ({share:.1%}), {total['damaged']} damaged")
    return bool(total["damaged"])


if __name__ == "__main__":
    sys.exit(main())
