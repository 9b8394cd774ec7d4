"""A cron expression that means what it does in a crontab."""

import re
from datetime import datetime, tzinfo

from cronsim import CronSim, CronSimError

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
_UNTIL_SUNDAY = re.compile(r"\b(?!sun|0+-)(\w+)-(?:sun|0+)\b")
"""cronsim refuses `fri-sun` as a falling range, but takes `fri-7`."""


class Cron:
    def __init__(self, expression: str, zone: tzinfo | None = None) -> None:
        """Raise InputError if the expression is malformed or never comes due. The zone defaults to local time."""
        typed = expression.strip().lower()
        fields = _NICKNAMES.get(typed, typed).split()
        if len(fields) != 5:
            raise InputError(f"{expression!r} is not a cron expression.", fix=_FIX)
        self._expression, self._zone = " ".join([*fields[:4], _UNTIL_SUNDAY.sub(r"\1-7", fields[4])]), zone
        try:
            next(CronSim(self._expression, datetime.now(zone)))
        except (CronSimError, StopIteration, ValueError) as error:
            cause = str(error).lower() if isinstance(error, CronSimError) else "no date matches"
            raise InputError(f"{expression!r} is malformed or never comes due: {cause}.", fix=_FIX) from None

    def after(self, moment: float) -> float:
        """Return the first run after `moment`. In an hour that a clock change repeats, cronsim may start earlier."""
        runs = (run.timestamp() for run in CronSim(self._expression, datetime.fromtimestamp(moment, self._zone)))
        return next(run for run in runs if run > moment)
