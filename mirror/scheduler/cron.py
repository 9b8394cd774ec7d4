"""A cron expression that means what it does in a crontab.

APScheduler's own reader counts weekdays from Monday and wants both day fields to match, so it gets plain lists.
"""

import re
from datetime import UTC, datetime, tzinfo
from typing import Any

from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger

from ...config.errors import InputError

_FIX = 'Write five fields, such as "*/30 8-18 * * mon-fri", or one of @hourly, @daily, @weekly, @monthly.'
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_LONGEST_MONTH = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_ITEM = re.compile(r"(?:\*|(\w{1,9})(?:-(\w{1,9}))?)(?:/(\d{1,4}))?", re.ASCII)


class Cron:
    def __init__(self, expression: str, zone: tzinfo | None = None) -> None:
        """Raises InputError, also for an expression that never comes due."""
        spelled = expression.strip().lower()
        fields = _NICKNAMES.get(spelled, spelled).split()
        if len(fields) != 5:
            raise InputError(f"{expression!r} is not a cron expression.", fix=_FIX)
        days, months = _values(fields[2], "day of the month", 1, 31), _values(fields[3], "month", 1, 12, _MONTHS)
        weekdays = ",".join(sorted({_WEEKDAYS[day % 7] for day in _values(fields[4], "weekday", 0, 7, _WEEKDAYS)}))
        common = {
            "minute": _listed(_values(fields[0], "minute", 0, 59)),
            "hour": _listed(_values(fields[1], "hour", 0, 23)),
            "month": _listed(months),
            "timezone": zone or _local_zone(),
        }
        day_exists = min(days) <= max(_LONGEST_MONTH[month - 1] for month in months)
        if fields[2].startswith("*") or fields[4].startswith("*"):
            choices = [{"day": _listed(days), "day_of_week": weekdays}] if day_exists else []
        else:
            choices = [{"day_of_week": weekdays}, *([{"day": _listed(days)}] if day_exists else [])]
        if not choices:
            raise InputError(f"{expression!r} never comes due.", fix="Name a day that the month has.")
        self._trigger: Any = OrTrigger([CronTrigger(**common, **choice) for choice in choices])

    def after(self, moment: float) -> float:
        start = int(moment) + 1
        # In the hour that a clock change repeats, the trigger may answer with that hour's first occurrence.
        while (due := self._trigger.get_next_fire_time(None, datetime.fromtimestamp(start, UTC)).timestamp()) <= moment:
            start += 60
        return due


def _listed(values: set[int]) -> str:
    return ",".join(map(str, sorted(values)))


def _values(field: str, what: str, low: int, high: int, names: tuple[str, ...] = ()) -> set[int]:
    def number(word: str) -> int:
        return names.index(word) + low if word in names else int(word) if word.isdigit() else -1

    values: set[int] = set()
    for item in field.split(","):
        first, last, step = -1, -1, 1
        if found := _ITEM.fullmatch(item):
            step = int(found[3] or 1)
            first = number(found[1]) if found[1] else low
            last = number(found[2]) if found[2] else first if found[1] and not found[3] else high
            if names is _WEEKDAYS and last == 0 < first:
                last = 7
        if not (low <= first <= last <= high and step):
            raise InputError(f"{item!r} is not a {what} from {low} to {high}, or a rising range of them.", fix=_FIX)
        values.update(range(first, last + 1, step))
    return values


def _local_zone() -> tzinfo:
    try:
        trigger: Any = CronTrigger()
        return trigger.timezone
    except (LookupError, ValueError, OSError):  # TZ=UTC+3 names no zone, but the C library knows its offset.
        return datetime.now(UTC).astimezone().tzinfo or UTC
