"""Scores a converter on the sample Confluence pages. The expected values are read from the XML by expat."""

import html
import re
from collections import Counter
from xml.etree import ElementTree

from markdown_it import MarkdownIt

from support.edits import measure
from support.needs import shared_data
from wikimem.mirror.sources.confluence.convert import Place, convert_storage
from wikimem.mirror.sources.confluence.edit import edit_storage

PLACE = Place("https://wiki.example.org", "ENG", "1")
AC, RI = "{ac}", "{ri}"
_MARKDOWN = MarkdownIt("commonmark").enable("table")
_UNSHOWN = {AC + name for name in ("task-id", "task-status", "adf-attribute", "adf-fallback", "placeholder")}
_INLINE = {*"a b code del em i s span strong sub sup u".split(), AC + "inline-comment-marker"}  # noqa: SIM905


def samples():
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted(shared_data("confluence").glob("*.xml"))}


def ours(source):
    return convert_storage(source, PLACE).text


def exporter(source):
    from confluence_md_exporter.transform import transform_storage

    return transform_storage(source).markdown


def tree(source):
    def numeric(found):
        return found[0] if found[0][0] == "<" else "".join(f"&#{ord(c)};" for c in html.unescape(found[0]))

    xml = re.sub(r"(?s)<!\[CDATA\[.*?\]\]>|&\w+;", numeric, source)
    return ElementTree.fromstring(f'<page xmlns:ac="ac" xmlns:ri="ri">{xml}</page>')


def seen(element):
    """Text, code, dates, Jira keys, the titles of statuses and panels, and those of links without a label."""
    if element.tag in _UNSHOWN or (
        element.tag == AC + "parameter" and element.get(AC + "name") not in ("title", "key")
    ):
        return " ".join(page.get(RI + "content-title", "") for page in element.iter(RI + "page"))
    text = (element.text or "") + "".join(seen(child) + (child.tail or "") for child in element)
    if element.tag == AC + "link" and not text.strip():
        text = " ".join(page.get(RI + "content-title", "") for page in element.iter(RI + "page"))
    return text if element.tag in _INLINE else f" {element.get('datetime', '')} {text} "


def words(text):
    return Counter(re.findall(r"[^\W_]+", text.casefold()))


def expected_cells(table):
    """Each cell with its row and column."""
    rows = [row for part in (table, *table) for row in part if row.tag == "tr"]
    taken = set()
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while (number, column) in taken:
                column += 1
            yield number, column, cell
            down, across = int(cell.get("rowspan", 1)) or len(rows), int(cell.get("colspan", 1)) or 1
            taken |= {(number + r, column + c) for r in range(down) for c in range(across)}
            column += across


def numbered(source):
    """The page with a number at the start of each cell, since many cells of the samples say the same."""
    numbers = iter(range(10**6))
    return re.sub(r"<t[dh](?: [^<>]*)?(?<!/)>", lambda found: f"{found[0]}cell{next(numbers)}x ", source)


def columns(markdown):
    """The first column in which each numbered cell stands."""
    found, column = {}, None
    for token in _MARKDOWN.parse(markdown):
        if token.type in ("tr_open", "tr_close"):
            column = 0 if token.nesting > 0 else None
        elif token.type == "inline" and column is not None:
            for mark in re.findall(r"cell\d+x", token.content):
                found.setdefault(mark, column)
            column += 1
    return found


def score(convert):
    total = Counter()
    for source in samples().values():
        root, markdown = tree(source), convert(source)
        tokens = _MARKDOWN.parse(markdown)
        wanted = words(seen(root))
        total.update({"words": wanted.total(), "words kept": (wanted & words(html.unescape(markdown))).total()})

        fences = [token.content.split() for token in tokens if token.type == "fence"]
        for code in (each for each in root.iter(AC + "structured-macro") if each.get(AC + "name") == "code"):
            total.update({"code": 1, "code fenced": code.findtext(AC + "plain-text-body").split() in fences})

        tasks = len(list(root.iter(AC + "task")))
        total.update({"tasks": tasks, "tasks as checkboxes": min(tasks, len(re.findall(r"[-*] \[[ x]\]", markdown)))})

        stands_in = columns(convert(numbered(source)))
        for table in tree(numbered(source)).iter("table"):
            cells = [(column, cell.text.split()[0]) for _, column, cell in expected_cells(table) if cell.text]
            if len(cells) > 1:
                right = sum(stands_in.get(mark) == column for column, mark in cells)
                total.update({"cells": len(cells), "cells in their column": right})

        prose = [part for token in tokens for part in token.children or [token]]
        raw = any(re.search(r"</?(?:ac|ri):", t.content) for t in prose if t.type not in ("fence", "code_inline"))
        total.update({"pages": 1, "pages without raw XML": not raw})
    return total


def push_one_word_edits(count):
    tally = Counter()
    for source in samples().values():
        old = ours(source)
        tally += measure(source, old, lambda new, s=source, o=old: edit_storage(s, o, new, PLACE, ours), count)
    return tally
