"""How converting and splicing grow with a page: the time for 5 MiB over the time for a quarter of it (4 is linear).

python tests/bench/dokuwiki.py
"""

import time
from contextlib import suppress
from functools import partial

from wikimem.config.errors import InputError
from wikimem.mirror.sources.dokuwiki.convert import dokuwiki_to_markdown
from wikimem.mirror.sources.dokuwiki.dialect import DokuWikiDialect
from wikimem.mirror.sources.dokuwiki.links import Links
from wikimem.mirror.splice.prove import splice

LINKS = Links("https://w.example/", "page")
SIZE = 5_000_000
PROSE = "Step {0} tells the **team** to " + "check the queue, then restart the worker and wait. " * 8 + "\n\n"
UNITS = ["a ", "[[" + "a" * 99, "''%%" + "a" * 99, "<code>" + "a" * 99, "**" + "a" * 99, "|" + "a" * 99, "=", " ", "("]


def seconds(work, *arguments):
    start = time.process_time()
    with suppress(InputError):
        work(*arguments)
    return time.process_time() - start


def report(name, prepare):
    small, large = (seconds(prepare(size)) for size in (SIZE // 4, SIZE))
    print(f"{name:24} {large / small:4.1f}x  ({large:.1f} s)", flush=True)


def converting(unit, size):
    return partial(dokuwiki_to_markdown, unit * (size // len(unit)), LINKS)


def splicing(size):
    count = size // (len(PROSE) + 2)
    source = "".join(PROSE.format(number) for number in range(count))
    old, dialect = dokuwiki_to_markdown(source, LINKS), DokuWikiDialect(LINKS)
    new = old.replace(f"Step {count // 2} tells", f"Step {count // 2} asks")
    return partial(splice, source, old, new, dialect, dialect.renderer(source))


if __name__ == "__main__":
    for unit in [PROSE, *UNITS]:
        report(f"convert {unit[:8]!r}", partial(converting, unit))
    report("splice one word", splicing)
