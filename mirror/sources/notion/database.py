"""Notion's properties: a database as a table, and a page's own owner and verification."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from ...pages import Declared
from ..hosted import moment
from .text import address, date, inline, link, placeholder, plain, table, words

_OWNER = re.compile(r"(?:(?:page|doc|document|content) )?(?:owners?|maintainers?|owned by|dri)", re.I)
_BOOKKEEPING = {"title", "verification", "button", "created_time", "created_by", "last_edited_time", "last_edited_by"}


def title_of(page: Any) -> str:
    """Return the title of a page, a database or a data source."""
    titles = (each["title"] for each in page.get("properties", {}).values() if each["type"] == "title")
    return " ".join(plain(page["title"] if "title" in page else next(titles, ())).split()) or "Untitled"


def board(identifier: str, name: str, rows: Sequence[Any], *, whole: bool = True) -> str:
    """One data source: the title, then the other columns by name, with the oldest row first.

    The API promises no order of its own, and the order of a view is not known to it.
    """
    rows = sorted(rows, key=lambda row: (row["created_time"], row["id"]))
    kinds = {column: each["type"] for row in rows for column, each in row["properties"].items()}
    columns = sorted((c for c in kinds if kinds[c] != "button"), key=lambda c: (kinds[c] != "title", c.casefold(), c))
    titles = {row["id"]: title_of(row) for row in rows}
    cells = [[_cell(row["properties"].get(column), row["id"], titles) for column in columns] for row in rows]
    parts = [link(name, address(identifier)), table([list(map(words, columns)), *cells]) if rows else "No rows."]
    if not whole:
        parts.append(placeholder(f"the rows older than these {len(rows)}", address(identifier)))
    return "\n\n".join(parts)


def facts(page: Any) -> str:
    """The filled properties of a page that is a database's row."""
    shown = sorted(name for name, each in page["properties"].items() if each["type"] not in _BOOKKEEPING)
    values = [[words(name), _cell(page["properties"][name], page["id"], {})] for name in shown]
    filled = [row for row in values if row[1]]
    return table([["Property", "Value"], *filled]) if filled else ""


def declared_by(page: Any) -> Declared:
    declared = Declared()
    for name, each in sorted(page["properties"].items()):
        kind = each["type"]
        if kind == "verification" and each[kind] and each[kind].get("date"):
            dates = each[kind]["date"]
            declared = declared._replace(reviewed_at=_moment(dates["start"]), review_by=_moment(dates.get("end")))
        elif _OWNER.fullmatch(name.strip()) and not declared.owner:
            declared = declared._replace(owner=_owner(kind, each[kind]) or None)
    return declared


def _moment(text: str | None) -> datetime | None:
    return moment(text) if text else None


def _owner(kind: str, value: Any) -> str:
    match kind:
        case "people":
            return ", ".join(map(_person, value))
        case "multi_select":
            return ", ".join(option["name"] for option in value)
        case "select" if value:
            return value["name"]
        case "rich_text":
            return " ".join(plain(value).split())
        case _:
            return ""


def _person(user: Any) -> str:
    """Return a user's name, or part of the id if the connection may not read user information."""
    return user.get("name") or user.get("person", {}).get("email") or f"Notion user {user['id'][:8]}"


def _cell(field: Any, row: str, titles: Mapping[str, str]) -> str:
    if field is None:
        return ""
    text = _value(field["type"], field.get(field["type"]), row, titles)
    return f"{text}, {placeholder('the rest', address(row))}" if field.get("has_more") else text


def _value(kind: str, value: Any, row: str, titles: Mapping[str, str]) -> str:
    match kind:
        case "title":
            return link(plain(value).strip() or "Untitled", address(row))
        case _ if value is None:
            return ""
        case "rich_text":
            return inline(value, breaks="<br>")
        case "select" | "status":
            return words(value["name"])
        case "multi_select":
            return ", ".join(words(option["name"]) for option in value)
        case "people":
            return ", ".join(words(_person(user)) for user in value)
        case "created_by" | "last_edited_by":
            return words(_person(value))
        case "date":
            return words(date(value))
        case "checkbox" | "boolean":
            return "yes" if value else "no"
        case "files":
            return ", ".join(link(f["name"], f["external"]["url"] if "external" in f else address(row)) for f in value)
        case "relation":
            return ", ".join(link(titles.get(page["id"], "related page"), address(page["id"])) for page in value)
        case "formula" | "rollup":
            return _cell(value, row, titles)
        case "array":
            return ", ".join(filter(None, (_cell(_untitled(each), row, titles) for each in value)))
        case "unique_id":
            return words("-".join(str(part) for part in (value["prefix"], value["number"]) if part is not None))
        case "verification":
            return words(value["state"])
        case "place":
            return words(value.get("name") or value.get("address") or f"{value['lat']}, {value['lon']}")
        case _ if isinstance(value, str | int | float):
            return words(str(value))
        case _:
            return placeholder(kind.replace("_", " "), address(row))


def _untitled(field: Any) -> Any:
    """Turn a rolled-up title into plain text: it is another row's, so it must not link to this one."""
    return {"type": "rich_text", "rich_text": field["title"]} if field["type"] == "title" else field
