"""Points in time as people say them on a command line. They are in local time."""

import re
import time as clock
from contextlib import suppress
from datetime import datetime, time, timedelta

from .dates import local, parse_date
from .durations import parse_duration
from .errors import InputError

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}


def parse_moment(text: str, now: datetime | None = None, *, ahead: bool = False, day_start: bool = False) -> datetime:
    """A date, a time, `yesterday`, a weekday, or a duration such as `3d` or `2 weeks ago`.

    Weekdays and durations lie in the past, unless `ahead`. A day without a time is its end, unless `day_start`.
    """
    now = now or datetime.fromtimestamp(clock.time()).astimezone()
    words = " ".join(text.lower().split())
    if words == "now":
        return now
    if span := re.fullmatch(r"(last|next) (week|month|year)", words):
        words = f"1 {span[2]} ago" if span[1] == "last" else f"in 1 {span[2]}"
    with suppress(InputError):
        forward = words.startswith("in ") or (ahead and not words.endswith(" ago"))
        return now + parse_duration(words.removeprefix("in ").removesuffix(" ago")) * (1 if forward else -1)
    days = _DAYS.get(words, _days_to_weekday(words, now, ahead=ahead))
    if days is not None:
        day = now.date() + timedelta(days)
    else:
        try:
            moment = parse_date(text)
        except InputError as error:
            raise InputError(error.problem, fix=f"{error.fix} A weekday, yesterday or 3d also works.") from None
        if timed := re.search(r"\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?(.*)", words):
            moment = moment if timed[1].strip(" .") else local(moment.replace(tzinfo=None))
            return moment if day_start or moment.microsecond else moment.replace(microsecond=999_999)
        day = moment.date()
    try:
        return local(datetime.combine(day, time.min if day_start else time.max))
    except (OverflowError, ValueError, OSError):
        raise InputError(f"{text!r} is too far away.", fix="Write a date like 2026-03-05.") from None


def _days_to_weekday(words: str, now: datetime, *, ahead: bool) -> int | None:
    which, _, name = words.rpartition(" ")
    weekday = next((n for n, full in enumerate(_WEEKDAYS) if len(name) >= 3 and full.startswith(name)), None)
    if weekday is None or which not in ("", "last", "next"):
        return None
    if which == "next" or (ahead and not which):
        return (weekday - now.weekday()) % 7 or (7 if which else 0)
    return -((now.weekday() - weekday) % 7 or (7 if which else 0))
