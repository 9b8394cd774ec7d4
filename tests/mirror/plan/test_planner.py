"""The planner alone, without a disk, on pages and files that grow from one original by seeded random edits."""

import random
from pathlib import Path

import pytest

from simulation.wiki import edited, line, tags
from wikimem.config.settings_file import parse
from wikimem.config.text import text_hash
from wikimem.memory.header import BaseRef, Document, Header, SyncMetadata
from wikimem.mirror.plan.base import Evidence
from wikimem.mirror.plan.disk_file import DiskFile
from wikimem.mirror.plan.planner import plan_file
from wikimem.mirror.state.model import Base, PageRecord, Part, Seen

SPEC = parse("sources:\n  wiki: {kind: folder, url: wiki}\nfiles:\n  rules: {from: 'wiki:Rules'}\n").files["rules"]


def versions(rng, text, author, count):
    texts = [text]
    for number in range(100, 100 + count):
        texts.append(edited(texts[-1], rng.choice(["add", "reword", "remove"]), rng.randrange(20), f"{author}{number}"))
    return texts


def ref(text):
    return BaseRef("wiki:Rules", text_hash(text), text_hash(text), text.count("\n"), 1)


def plan(pages, body, base):
    """Plan a file that has had each of `pages` as its base, and whose header names `base` or is missing."""
    part = Part(SPEC.refs[0], "key", PageRecord(), tuple(Seen(ref(text), 0) for text in pages), None)
    bases = tuple(Base(text_hash(text), (ref(text),)) for text in pages)
    evidence = Evidence({text_hash(text): text for text in pages}, bases)
    document = Document(Header(None, None, None, SyncMetadata((ref(base),) if base else ())), body)
    return plan_file(SPEC, DiskFile(Path("rules.md"), b"", document), (part,), evidence).plan


@pytest.mark.parametrize("has_header", [True, False])
def test_a_plan_keeps_what_was_typed_and_passes_no_stale_line_or_else_asks(has_header):
    asked = 0
    for seed in range(1000):
        rng = random.Random(seed)
        pages = versions(rng, "".join(f"{line(f'w{n}')}\n" for n in range(10)), "w", rng.randrange(5))
        base, wiki = rng.choice(pages), pages[-1]
        body = versions(rng, base, "a", rng.randrange(3))[-1]
        typed, deleted = tags(body) - tags(base), tags(base) - tags(body)

        first = plan(pages, body, base if has_header else None)

        if first.conflict:
            asked += 1
            assert first.body == body != base, seed
            continue
        assert tags(first.body) - tags(wiki) == typed, seed
        assert tags(wiki) - tags(first.body) <= deleted, seed
        if has_header and body not in pages:
            assert not deleted & tags(first.body), seed
        if first.body not in pages[:-1]:
            assert plan(pages, first.body, wiki).body == first.body, seed
    assert 0 < asked < 250
