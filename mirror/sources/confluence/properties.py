"""The owner and review dates in a page-properties table."""

import re
from collections.abc import Iterator

from ...convert.header import Fields, key_of
from ...convert.tree import Element, parse

# A `Status: superseded` row describes a decision. It does not withdraw the page.
_ABOUT_UPKEEP = re.compile(r"own|maintain|^dri$|review|verified|valid_until|expir|contact|author")


def properties_in(tables: list[str]) -> Fields:
    """The rows of the macros' HTML, as the fields of a header."""
    fields: Fields = {}
    for label, value in (pair for html in tables for pair in _pairs(parse(html))):
        key = key_of(label.text().strip(" :").replace("(s)", "s"))
        if _ABOUT_UPKEEP.search(key):
            fields.setdefault(key, _value(value))
    return fields


def _pairs(root: Element) -> Iterator[tuple[Element, Element]]:
    """Yield (label, value) cells. The labels are in the first column, or else in the first row."""
    rows = [row.elements() for row in root.descendants() if row.tag == "tr"]
    if len(rows) == 2 and all(cell.tag == "th" for cell in rows[0]) and all(cell.tag == "td" for cell in rows[1]):
        yield from zip(rows[0], rows[1], strict=False)
    else:
        yield from ((row[0], row[1]) for row in rows if len(row) > 1)


def _value(cell: Element) -> str:
    """Return the people that a cell mentions, or else its text without placeholders."""
    people = [each.text().removeprefix("@") for each in cell.descendants() if "data-person" in each.attributes]
    lines = [each.text() for each in cell.descendants() if each.tag == "p"] or [cell.text()]
    return ", ".join(line for line in people or lines if line and "Not mirrored: " not in line)
