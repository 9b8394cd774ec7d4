"""Dates as people spell them. Patterns are compiled on first use, as this module is on the start-up path."""

import re
from datetime import UTC, datetime, timedelta, timezone

from .errors import InputError

_MONTHS = (
    "january januar janvier enero январь января",
    "february februar février febrero февраль февраля",
    "march märz mars marzo март марта",
    "april avril abril апрель апреля",
    "may mai mayo май мая",
    "june juni juin junio июнь июня",
    "july juli juillet julio июль июля",
    "august août agosto август августа",
    "september septembre septiembre сентябрь сентября",
    "october oktober octobre octubre октябрь октября",
    "november novembre noviembre ноябрь ноября",
    "december dezember décembre diciembre декабрь декабря",
)
# Names that stand for several zones, such as IST, are left out.
_ZONES = {
    "z": 0,
    "utc": 0,
    "gmt": 0,
    "wet": 0,
    "west": 1,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "msk": 3,
    "sgt": 8,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
}
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er)?"
_NAME = r"(?P<name>[^\W\d_]{3,10})"
_YEAR = r"(?P<year>\d{4})(?!\d)"
_DATES = (
    _YEAR + r" ?[-/.年년] ?(?P<month>\d{1,2}) ?[-/.月월] ?(?P<day>\d{1,2})(?!\d)[日일]?",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
    r"(?P<day>\d{1,2})\. ?(?P<month>\d{1,2})\. ?" + _YEAR,
    r"(?P<first>\d{1,2})[-/](?P<second>\d{1,2})[-/]" + _YEAR,
    _DAY + r"[-./ ]{0,2}(?:of |de )?" + _NAME + r"[-.,/ ]{0,3}(?:de )?" + _YEAR,
    _NAME + r"[-./ ]{1,2}" + _DAY + r"[-.,/ ]{1,3}" + _YEAR,
    _YEAR + r"[-/ ]" + _NAME + r"[-./ ]{1,2}" + _DAY + r"(?!\d)",
)
_TIME = (
    rf"(?: ?г\.?| года)?(?:,? {_WEEKDAY})?"
    r"(?:(?:t|,? (?:at )?)(?P<hour>\d{1,2})(?=:\d| ?[ap]m)(?::(?P<minute>\d\d))?"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?: ?(?P<half>[ap])\.?m\.?)?"
    r"(?: ?(?:utc|gmt)?(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?)?(?: ?\(?(?P<zone>[a-z]{1,5})\)?)?)?\.?"
)


class AmbiguousDate(InputError):
    """A date that can be read with the day or the month first."""


def parse_date(text: str) -> datetime:
    """A date, with or without a time, in UTC. Without a zone it is taken to be UTC."""
    found, rest = _readings(text)
    shown = " ".join(text[:80].split())
    try:
        moments = [_at_time(day, rest) for day in found]
    except (ValueError, OverflowError):
        moments = []
    if not moments:
        raise InputError(f"{shown!r} is not a date.", fix="Write it like 2026-03-05 or 2026-03-05T09:30:00Z.")
    if len(moments) > 1:
        either = " or ".join(day.date().isoformat() for day in found)
        raise AmbiguousDate(f"{shown!r} is ambiguous: the day or the month may come first.", fix=f"Write {either}.")
    return moments[0]


def leading_days(text: str) -> list[datetime]:
    """The days that the date at the start of `text` can mean: none, one, or two with the month-first one first."""
    return _readings(text)[0]


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def from_timestamp(seconds: float) -> datetime:
    """Return the moment in UTC. On Windows, `datetime.fromtimestamp` fails before 1970 and after the year 3000."""
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def local(moment: datetime) -> datetime:
    """Return the moment in local time, or as it is in a year for which Windows knows no local time."""
    try:
        return moment.astimezone()
    except OSError:
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _readings(text: str) -> tuple[list[datetime], str]:
    text = " ".join(text[:200].lower().split()).strip("[]<>\"'")
    text = re.sub(rf"^{_WEEKDAY},? ", "", text)
    for pattern in _DATES:
        if match := re.match(pattern, text):
            parts = match.groupdict()
            if "first" in parts:
                first, second = int(parts["first"]), int(parts["second"])
                pairs = dict.fromkeys([(first, second), (second, first)])
            else:
                pairs = [(_month(parts["name"]) if "name" in parts else int(parts["month"]), int(parts["day"]))]
            days = [_day(int(parts["year"]), month, day) for month, day in pairs]
            return [day for day in days if day], text[match.end() :]
    return [], text


def _month(name: str) -> int:
    fits = [n for n, names in enumerate(_MONTHS, 1) if any(full.startswith(name) for full in names.split())]
    return fits[0] if len(fits) == 1 else 0


def _day(year: int, month: int, day: int) -> datetime | None:
    try:
        return datetime(year, month, day, tzinfo=UTC)
    except ValueError:
        return None


def _at_time(day: datetime, text: str) -> datetime:
    match = re.fullmatch(_TIME, text)
    if not match:
        raise ValueError(text)
    hour = int(match["hour"] or 0)
    if match["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(text)
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    if match["sign"]:
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0)) * int(match["sign"] + "1")
    elif (zone := match["zone"] or "z") in _ZONES:
        offset = timedelta(hours=_ZONES[zone])
    else:
        raise ValueError(text)
    return day.replace(
        hour=hour,
        minute=int(match["minute"] or 0),
        second=int(match["second"] or 0),
        microsecond=int((match["fraction"] or "").ljust(6, "0")[:6]),
        tzinfo=timezone(offset),
    ).astimezone(UTC)
