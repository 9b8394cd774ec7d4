"""Asking one source, as separate runs do."""

import json
import os
from collections import Counter, defaultdict
from pathlib import Path

from support.edits import measure
from wikimem.mirror.pages import Page
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, PageRequest, Site


def soon():
    return Deadline(60)


def stored(page):
    return page and page._replace(memo=json.loads(json.dumps(dict(page.memo))))


def again(name, known, **options):
    """With the id from the last look, as the sync engine asks."""
    return PageRequest(name, stored(known), **{"id": known.id if known else "", **options})


def look(site, name, known=None, **options):
    ((answered, answer),) = connect(site).fetch([again(name, known, **options)], soon())
    assert answered == name
    return answer


def page(site, name, known=None, **options):
    answer = look(site, name, known, **options)
    assert isinstance(answer, Page), answer
    return answer


def look_at_all(site, names, known=None):
    return dict(connect(site).fetch([again(name, known and known[name]) for name in names], soon()))


def push(site, name, old, new):
    """Replace `old` by `new` in the page's Markdown."""
    source, known = connect(site), page(site, name)
    assert old in known.text
    source.save(source.draft(name, known, known.text.replace(old, new), soon()), "Edit a page", soon())


def handbook_edits(folder, count):
    """What push makes of `count` one-word edits of each page, for each handbook in `folder`. Saves nothing."""
    tallies = defaultdict(Counter)
    for root in sorted(path for path in folder.iterdir() if path.is_dir()):
        site = Site("wiki", "folder", root.name, folder, Path(os.devnull))
        source = connect(site)
        for entry in source.pages(soon(), matching="*/**"):
            found = page(site, entry.name)

            def pushed(text, name=entry.name, found=found, source=source):
                return source.draft(name, found, text, soon()).payload[-1].decode()

            tallies[root.name] += measure((root / entry.name).read_bytes().decode(), found.text, pushed, count)
    return tallies
