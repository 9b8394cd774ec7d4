"""Finds the headings, list items and tables of a Markdown file by line, so that one can be edited alone."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...config import fences
from ...config.patterns import lazy_pattern

BULLET = lazy_pattern(r"([ \t]*)(?:[-*+•–—]|\d{1,4}[.)])[ \t\xa0]+(?=\S)")
_HEADING = lazy_pattern(r" {0,3}(#{1,6})[ \t]+(.*)|(#{2,6})(\w.*)|()(?:\*\*|__)([^*_]+)(?:\*\*|__):?\s*$")
_RULE = lazy_pattern(r" {0,3}([-*_=])(?: ?\1){2,}\s*$")
_DELIMITER = lazy_pattern(r"[\s|:]*+-[-\s|:]*+$")
_MARKER = lazy_pattern(r"(?:<{7}|>{7}|\|{7})(?: |$)|={7}$")
_COLUMNS = lazy_pattern(r"\s*(?:<!--\s*)?columns:(.*?)(?:-->.*)?$", re.IGNORECASE)
_PIPE = lazy_pattern(r"(?<!\\)\|")


class HeadingLine(NamedTuple):
    line: int
    level: int
    """7 for a line in bold."""
    title: str


class ListItem(NamedTuple):
    line: int
    end: int
    """Lines count from 0 here, and `end` is the one after the last."""


class TableLines(NamedTuple):
    line: int
    end: int
    declared: tuple[str, ...]
    declared_at: int | None


class Blocks(NamedTuple):
    header: dict[str, str]
    body: int
    blocks: list[HeadingLine | ListItem | TableLines]
    marker: int | None
    """Where git left its first conflict marker."""


def scan(lines: Sequence[str]) -> Blocks:
    lines = [line.replace("\xa0", " ") for line in lines]
    header, body = _header(lines)
    blocks: list[HeadingLine | ListItem | TableLines] = []
    marker = next((n for n, line in enumerate(lines) if line.startswith("<<<<<<< ")), None)
    declared_at = next((n for n in range(body) if _COLUMNS.match(lines[n])), None)
    n = body
    while n < len(lines):
        line, after, end = lines[n], lines[n + 1] if n + 1 < len(lines) else "", n + 1
        if not line.strip() or _RULE.match(line) or _MARKER.match(line):
            pass
        elif (fence := fences.opening(line)) and not fence.prefix.strip():
            # One that is never closed is taken for a slip: it must not swallow what is written later.
            end = (fence.closing_line(lines, n) or n) + 1
        elif line.lstrip().startswith("<!--"):
            declared_at = n if _COLUMNS.match(line) else declared_at
            end = next((k + 1 for k in range(n, len(lines)) if _ends_comment(lines[k], first=k == n)), end)
        elif match := _HEADING.match(line):
            marks, title = match[1] or match[3] or "", match[2] or match[4] or match[6] or ""
            blocks.append(HeadingLine(n, len(marks) or 7, re.sub(r" #+$", "", title.strip())))
        elif "|" in line and "|" in after and _DELIMITER.match(after):
            end = _table_end(lines, n + 2)
            blocks.append(TableLines(n, end, () if declared_at is None else _names(lines[declared_at]), declared_at))
            declared_at = None
        elif bullet := BULLET.match(line):
            end = _item_end(lines, n, len(bullet[1].expandtabs(4)))
            blocks.append(ListItem(n, end))
        elif re.fullmatch(r"(?:=+|-{2,})\s*", after) and not (marker is not None and _MARKER.match(after)):
            blocks.append(HeadingLine(n, 1 if "=" in after else 2, line.strip()))
            end += 1
        n = end
    return Blocks(header, body, blocks, marker)


def _ends_comment(line: str, *, first: bool) -> bool:
    return "-->" in line and (first or not BULLET.match(line) or line.rstrip().endswith("-->"))


def _header(lines: Sequence[str]) -> tuple[dict[str, str], int]:
    """Read the header as flat `key: value` lines, not as YAML, so that one typo does not hide the rest."""
    start = next((n for n, line in enumerate(lines) if line.strip()), 0)
    if not lines or lines[start].strip() != "---":
        return {}, 0
    end = next((n for n in range(start + 1, len(lines)) if lines[n].strip() in ("---", "...")), 0)
    if not end or any(line.startswith("## ") for line in lines[start:end]):
        return {}, 0
    pairs = [line.partition(":") for line in lines[start + 1 : end] if re.match(r"[\w\"']+ *:", line)]
    return {key.strip("\"' ").lower(): _scalar(value.strip()) for key, _, value in pairs}, end + 1 if pairs else 0


def _scalar(value: str) -> str:
    if quoted := re.match(r"'((?:[^']|'')*)'|\"([^\"]*)\"", value):
        return quoted[2] or (quoted[1] or "").replace("''", "'")
    return value.partition(" #")[0].strip()


def _names(line: str) -> tuple[str, ...]:
    match = _COLUMNS.match(line)
    names = re.split(r"[,|;]", match[1].strip(" []") if match else "")
    return tuple(filter(None, (name.strip("\"' ") for name in names)))


def _table_end(lines: Sequence[str], n: int) -> int:
    """Return the line after the last row. Rows go on past git's markers and blank lines, up to another table."""
    end = n
    for k in range(n, len(lines)):
        line, after = lines[k], lines[k + 1] if k + 1 < len(lines) else ""
        if not line.strip() or _MARKER.match(line):
            continue
        is_row = line.lstrip().startswith("|") or (k == end and "|" in line and not BULLET.match(line))
        if not is_row or ("|" in after and "--" in after and _DELIMITER.match(after)):
            break
        end = k + 1
    return end


def _item_end(lines: Sequence[str], n: int, indent: int) -> int:
    end = n + 1
    for k in range(n + 1, len(lines)):
        line = lines[k].expandtabs(4)
        if not line.strip():
            continue
        if len(line) - len(line.lstrip()) < indent + 2:
            after = lines[k + 1] if k + 1 < len(lines) else ""
            starts_block = any(p.match(line) for p in (BULLET, _HEADING, _RULE, _MARKER)) or fences.opening(line)
            finished = re.search(r"\| id: \w{6}\s*$", lines[end - 1])
            if k > end or starts_block or finished or line.lstrip().startswith("<!--") or "--" in after[:5]:
                break
        end = k + 1
    return end


def cell_spans(row: str) -> list[tuple[int, int]]:
    edges = [-1, *(pipe.start() for pipe in _PIPE.finditer(row)), len(row)]
    spans = [(edges[n] + 1, edges[n + 1]) for n in range(len(edges) - 1)]
    if len(spans) > 1 and not row[spans[-1][0] :].strip():
        spans.pop()
    return spans[1:] if row.lstrip().startswith("|") else spans


def cells(row: str) -> list[str]:
    return [row[start:end].strip() for start, end in cell_spans(row)]


def with_cell(row: str, index: int, cell: str) -> str:
    """The row with one cell set, and the others as typed."""
    while len(spans := cell_spans(row)) <= index:
        row = row.rstrip() + (" |" if spans and spans[-1][1] < len(row) else " | |")
    start, end = spans[index]
    return row[:start] + f" {cell} ".ljust(end - start) + row[end:]
