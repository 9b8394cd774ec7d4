"""The owner and review dates in a page-properties table."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from ...config.dates import leading_days
from ...config.durations import parse_duration
from ...config.errors import InputError
from ...config.owners import owner_of
from ..pages import Declared
from .tree import Element, parse

_LABELS = {
    "owner": r"((page|doc|document|content|policy|process) )?(owners?|maintainers?)|owned by|dri|responsible",
    "review_by": r"next review( date| due)?|review (by|due|date|due date)|valid until|expires|expiry( date)?",
    "reviewed_at": r"last (review|reviewed|verified)( on| date)?|reviewed( on)?",
    "period": r"review (every|in|cycle|interval|period)",
}


def with_properties(declared: Declared, tables: list[str]) -> Declared:
    """`declared`, overruled by the HTML of the page-properties macros."""
    found: dict[str, Element] = {}
    for label, value in (pair for html in tables for pair in _pairs(parse(html))):
        for key, pattern in _LABELS.items():
            if re.fullmatch(pattern, label.text().casefold().strip(" :")):
                found.setdefault(key, value)
    reviewed_at = _day(found.get("reviewed_at"))
    review_by = _day(found.get("review_by"))
    if reviewed_at and not review_by and "period" in found:
        with suppress(InputError, OverflowError):
            review_by = reviewed_at + parse_duration(found["period"].text())
    return declared._replace(
        owner=_owner(found["owner"]) if "owner" in found else declared.owner,
        review_by=review_by or declared.review_by,
        reviewed_at=reviewed_at or declared.reviewed_at,
    )


def _pairs(root: Element) -> Iterator[tuple[Element, Element]]:
    """Labels stand in the first column, or else in the first row."""
    rows = [row.elements() for row in root.descendants() if row.tag == "tr"]
    if len(rows) == 2 and all(cell.tag == "th" for cell in rows[0]) and all(cell.tag == "td" for cell in rows[1]):
        yield from zip(rows[0], rows[1], strict=False)
    yield from ((row[0], row[1]) for row in rows if len(row) > 1 and (row[0].tag, row[1].tag) != ("th", "th"))


def _owner(cell: Element) -> str | None:
    """The people mentioned, if there are any."""
    people = [each.text().removeprefix("@") for each in cell.descendants() if "data-person" in each.attributes]
    lines = [each.text() for each in cell.descendants() if each.tag == "p"]
    return owner_of([*(people or lines or [cell.text()])])


def _day(cell: Element | None) -> datetime | None:
    days = leading_days(cell.text()) if cell else []
    return days[0] if len(days) == 1 else None
