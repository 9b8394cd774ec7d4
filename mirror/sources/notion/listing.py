"""The pages of a Notion workspace, or of one root page, for an offline copy."""

from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from typing import Any

from ..base import Deadline, Stamped
from ..hosted import lineage, moment
from .api import NotionApi, bare, name_of
from .database import title_of
from .read import withdrawn

_SETTLED = timedelta(minutes=3)
"""Times are rounded to the minute, so a recent one may yet stand for a further edit."""


def in_scope(api: NotionApi, root: str | None, deadline: Deadline) -> Iterator[Stamped]:
    """Yield the pages and database rows below `root`, or all of them, newest first."""
    pages = _pages(api, deadline)
    for page in _below(api, root, list(pages), deadline) if root else pages:
        edited = page["last_edited_time"]
        is_settled = api.clock and api.clock - moment(edited) >= _SETTLED
        yield Stamped(name_of(title_of(page), page["id"]), edited if is_settled else "", bare(page["id"]))


def _pages(api: NotionApi, deadline: Deadline) -> Iterator[Any]:
    for each in api.each("POST", "search", deadline, sort={"timestamp": "last_edited_time", "direction": "descending"}):
        deadline.renew()
        if each["object"] == "page" and "parent" in each and not withdrawn(each):
            yield each


def _below(api: NotionApi, root: str, pages: list[Any], deadline: Deadline) -> list[Any]:
    """The search cannot be narrowed, so follow each page's parents. A database or block among them is asked for."""
    known = {f"pages/{bare(page['id'])}": page for page in pages}

    @cache
    def parent_of(path: str) -> str | None:
        thing = known.get(path) or (None if path.startswith("pages/") else api.find(path, deadline))
        deadline.renew()
        parent: Any = thing["parent"] if thing else {}
        kinds = (kind for kind in ("page", "database", "block") if f"{kind}_id" in parent)
        return next((f"{kind}s/{bare(parent[f'{kind}_id'])}" for kind in kinds), None)

    return [page for path, page in known.items() if any(step.endswith(root) for step in lineage(path, parent_of))]
