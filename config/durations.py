"""Lengths of time as people type and read them."""

from datetime import datetime, timedelta

from .errors import InputError
from .patterns import lazy_pattern

_DAY = 86400
_UNITS = {
    name: seconds
    for names, seconds in (
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", _DAY),
        ("w wk wks week weeks", 7 * _DAY),
        ("mo month months", 30 * _DAY),
        ("y yr yrs year years", 365 * _DAY),
    )
    for name in names.split()
}
_TERM = lazy_pattern(r"(\d{1,9}(?:\.\d+)?)[\s-]*([a-z]+)[\s,]*")
_LONGEST = 100 * 365 * _DAY


def parse_duration(text: str) -> timedelta:
    """`90s`, `15m`, `1h30m`, `6 months`. A month is 30 days. A bare number is refused, except 0."""
    spelled = text.strip().lower()
    if spelled == "0":
        return timedelta()
    terms = _TERM.findall(spelled)
    if not terms or _TERM.sub("", spelled) or any(unit not in _UNITS for _, unit in terms):
        raise InputError(f"{text!r} is not a duration.", fix="Write a number and a unit: 90s, 15m, 24h, 7d, 6 months.")
    return timedelta(seconds=min(_LONGEST, sum(float(count) * _UNITS[unit] for count, unit in terms)))


def brief_age(age: timedelta) -> str:
    """`45s`, `3m`, `5h`, `12d`."""
    seconds = max(0, int(age.total_seconds()))
    for unit, length, least in (("d", _DAY, 2 * _DAY), ("h", 3600, 3600), ("m", 60, 60)):
        if seconds >= least:
            return f"{seconds // length}{unit}"
    return f"{seconds}s"


def ago(moment: datetime | None, now: datetime, otherwise: str = "-") -> str:
    return f"{brief_age(now - moment)} ago" if moment else otherwise
