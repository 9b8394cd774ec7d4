"""The share of one-word edits that a push to Notion accepts, on the sample handbooks pasted into the fake.

python tests/bench/notion_push.py [PAGES] [EDITS_PER_PAGE]
"""

import random
import sys
from collections import Counter
from copy import deepcopy
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from fakes.notion import FakeNotion, walk
from fakes.notion_blocks import from_markdown, to_markup
from support.edits import measure, share
from support.needs import REPOSITORY
from wikimem.mirror.convert.markdown import convert_markdown
from wikimem.mirror.pages import Page
from wikimem.mirror.sources.notion.blocks import to_markdown
from wikimem.mirror.sources.notion.push import Updates, plan
from wikimem.mirror.sources.notion.read import Export


def tally_of(path, edits):
    fake = FakeNotion()
    stored = fake.page(path.stem, *from_markdown(convert_markdown(path.read_text(encoding="utf-8")).text))
    source, blocks = fake.markup(stored), stored["children"]
    page = Page(path.stem, to_markdown(blocks, stored["id"]), "", stored["id"])

    def push(text):
        edit, result = plan(Export(source, "", None), blocks, page, text), source
        if not isinstance(edit, Updates):
            changed = deepcopy(blocks)
            for each in walk(changed):
                each.update(next(({new["type"]: new[new["type"]]} for _, new in edit if new["id"] == each["id"]), {}))
            return "\n".join(to_markup(changed))
        for update in edit.replacements:
            assert result.count(update["old_str"]) == 1
            result = result.replace(update["old_str"], update["new_str"])
        return result

    return measure(source, page.text, push, count=edits)


def main(pages=150, edits=5):
    paths = sorted((REPOSITORY.parent / "shared" / "data" / "handbooks").glob("*/**/*.md"))
    if not paths:
        sys.exit("This needs the third-party sample data in ../shared/data/handbooks.")
    chosen = random.Random(0).sample(paths, min(pages, len(paths)))
    tally = sum((tally_of(path, edits) for path in chosen), Counter())
    print(f"{len(chosen)} pages, {tally.total()} edits: {share(tally):.1%} accepted, {tally['damaged']} damaged")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
