"""The one-line spelling of an entry: `TIME TEXT | key: value | key: value`, and of the values in it."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time

from ...config.dates import AmbiguousDate, leading_days, parse_date
from ...config.errors import InputError
from ...config.patterns import lazy_pattern
from ...config.text import printable
from .model import ID, LINK_TYPES, Link

KEYS = (
    *("reason", "project", "owner", "due", "expires", "links", "source"),
    *("status", "since", "outcome", "carried", "cites", "added", "by", "id"),
)
_KEY = rf"[ \t\n\xa0]*(?:\*\*)?({'|'.join(KEYS)})(?:\*\*)?:(?:\*\*)?(?=\s|$)"
_FIELD = lazy_pattern(rf"(?:(?<!\\)\||\n[ \t]+[-*+•](?=[ \t\xa0])){_KEY}", re.IGNORECASE)
_SUB_ITEM = lazy_pattern(r"\n[ \t]*\n|\n[ \t]+(?=(?:[-*+•]|\d+[.)])[ \t]|```|~~~)")
_OPENING = r"#{1,6}(?:\s|$)|```|~~~|\[[ xX]\]|<(?!br ?/?>)|>|[-*+_](?:[-*_\s]|$)|~~|\d+[.)](?:\s|$)"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm]\b)?(?:Z|[-+]\d\d:\d\d(?<=[034][05])| UTC)?"
_LINK = lazy_pattern(
    rf"({'|'.join(LINK_TYPES).replace('-', '[-_ ]')})[\s:=]+({ID})\b(?:[\s:=(]+(\d*[.,]?\d+)\)?)?", re.IGNORECASE
)


def cleaned(text: str) -> str:
    """A user's text as it is stored: no colour codes or control characters, and no space at the end of a line."""
    text = re.sub(r"\x1b\[[\d;]*m", "", text).replace("\xa0", " ")
    return printable("\n".join(line.rstrip() for line in text.splitlines())).strip()


def escaped(text: str) -> str:
    """Escape what would be read as a field or a line break. `unescaped` reverses it."""
    return re.sub(rf"(?i)\|(?={_KEY})", r"\\|", breaks_written(text))


def unescaped(text: str) -> str:
    return breaks_read(re.sub(rf"(?i)\\\|(?={_KEY})", "|", text))


def breaks_written(text: str) -> str:
    """A line break becomes `<br>`, and a `<br>` that was typed gets a backslash."""
    return re.sub(r"(?i)<br ?/?>", r"\\\g<0>", text).replace("\\\n", "\\ \n").replace("\n", "<br>")


def breaks_read(text: str) -> str:
    return re.sub(r"(?i)\\(<br ?/?>)", r"\1", re.sub(r"(?i) ?(?<!\\)<br ?/?>", "\n", text))


def item(text: str, fields: Mapping[str, str | None], *, lead: str = "") -> str:
    body = escaped(text)
    if re.match(rf"\\*(?:{_OPENING})", body):
        body = "\\" + body
    values = [f"{key}: {escaped(value)}" for key in KEYS if (value := fields.get(key))]
    return " | ".join([f"- {lead} {body}" if lead else f"- {body}", *values])


def unopened(text: str) -> str:
    """Undo the backslash that `item` puts before a text that opens like a heading, a list or a fence."""
    return text[1:] if re.match(rf"\\+(?:{_OPENING})", text) else text


def split_item(raw: str) -> tuple[str, dict[str, str]]:
    """An item's text, still escaped, and its fields. They follow a `|`, or are sub-items."""
    text, *rest = _FIELD.split(raw)
    texts, fields = _SUB_ITEM.split(text), dict[str, str]()
    for key, value in zip(rest[::2], rest[1::2], strict=True):
        value, *more = _SUB_ITEM.split(value)
        fields[key.lower()] = unescaped(_unwrapped(value))
        texts += more
    return "\n".join(filter(None, map(_unwrapped, texts))), fields


def _unwrapped(text: str) -> str:
    return " ".join(line.strip() for line in text.split("\n")).strip()


def with_field(raw: str, key: str, value: str) -> str:
    """The item with one field set, and all else as typed."""
    marks = list(_FIELD.finditer(raw))
    for mark, stop in reversed(list(zip(marks, [*(m.start() for m in marks[1:]), len(raw)], strict=False))):
        if mark[1].lower() == key:
            old = _SUB_ITEM.split(raw[mark.end() : stop])[0].rstrip()
            return f"{raw[: mark.end()]} {escaped(value)}{raw[mark.end() + len(old) :]}"
    head = _SUB_ITEM.split(raw)[0].rstrip()
    return f"{head} | {key}: {escaped(value)}{raw[len(head) :]}"


def stamp(moment: datetime) -> str:
    """`2026-03-05 09:30+01:00`: the writer's own clock, with what others need to read it."""
    return moment.isoformat(" ", "minutes").replace("+00:00", "Z")


def read_moment(text: str) -> datetime:
    """Parse a date. Without a zone it is in local time, and without a time it is the start of the day."""
    text = text.strip("*_` ")
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d(?:[ T][\d:]{5,8}(?:Z|[-+]\d\d:\d\d)?)?", text):
            return datetime.fromisoformat(text).astimezone()
        moment = parse_date(text)
        zoned = re.search(r"(?i)\d:\d\d(?::\d\d(?:[.,]\d+)?)?+(?: ?[ap]\.?m\.?)?+ ?[-+(a-z]", text)
        return (moment if zoned else moment.replace(tzinfo=None)).astimezone()
    except (ValueError, OverflowError, OSError):
        raise InputError(f"{text!r} is not a date.", fix="Write it like 2026-03-05.") from None


def read_day(text: str) -> date:
    moment, days = read_moment(text), leading_days(text.strip("*_` "))
    return (days[0] if days else moment).date()


def split_clock(text: str, day: date, *, typed: bool) -> tuple[datetime, str]:
    """A diary entry's time, and the rest. `09:00-10:00`, if a person typed it, is a span and not a zone."""
    if typed and (span := re.match(r"([01]?\d|2[0-3]):([0-5]\d)[-–](?=\d)", text)):
        return read_moment(f"{day} {span[1]:0>2}:{span[2]}"), text
    if match := re.match(rf"(?:\*\*|\[)?({_CLOCK})(?:\*\*|\])?(?::| [-–—])?\s+(?=\S)", text):
        try:
            return read_moment(f"{day} {match[1]}"), text[match.end() :]
        except InputError:
            pass
    return start_of(day), text


def split_stamp(text: str) -> tuple[str | None, str]:
    """The date, in any spelling, that a record opens with, and the rest."""
    if match := re.match(rf"(\d{{4}}-\d\d-\d\d {_CLOCK}) (?=\S)", text):
        return match[1], text[match.end() :]
    if not leading_days(text.lstrip("*[")):
        return None, text
    for gap in reversed(list(re.finditer(r"\s+", text[:60]))):
        head = text[: gap.start()].strip("*[]:,")
        try:
            parse_date(head)
        except AmbiguousDate:
            pass
        except InputError:
            continue
        return head, re.sub(r"^[-–—] ", "", text[gap.end() :])
    return None, text


def start_of(day: date) -> datetime:
    return datetime.combine(min(max(day, date(1971, 1, 1)), date(2999, 1, 1)), time.min).astimezone()


def read_links(text: str) -> tuple[Link, ...]:
    """`supersedes A4F2K9, because-of B7Q2M3 0.6`"""
    links = tuple(
        Link(re.sub("[_ ]", "-", kind.lower()), target.upper(), float(weight.replace(",", ".") or 1))
        for kind, target, weight in _LINK.findall(text)
    )
    if _LINK.sub("", text).strip(",; \n") or not all(0 < link.weight <= 1 for link in links):
        raise InputError(
            f"{text!r} is not a link.",
            fix=f"Write a type ({', '.join(LINK_TYPES)}), an id, and if you like a weight above 0 and up to 1.",
        )
    return links
