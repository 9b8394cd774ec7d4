"""When the next run is. Pure, given the time and a random number."""

from datetime import timedelta

from ...config.durations import brief_age
from ...config.errors import InputError, UsageError
from ...config.settings import FILE_NAME, Settings
from .cron import Cron

_FIRST_RETRY = 60
_LONGEST_BACK_OFF = 900
_CRON_JITTER = 20


class Timetable:
    def __init__(self, settings: Settings) -> None:
        specs = [spec for spec in settings.files.values() if spec.refs] or [settings.defaults]
        # A pull_every of 0 asks an agent to look before every prompt. For a scheduler it would be a busy loop.
        self._every = max(1.0, min(spec.pull_every.total_seconds() or 60 for spec in specs))
        self._max_age = min(spec.max_age.total_seconds() for spec in specs)
        try:
            self._cron = Cron(settings.schedule) if settings.schedule else None
        except InputError as error:
            raise UsageError(f"{FILE_NAME}: schedule: {error.problem}", fix=error.fix) from None
        every = f"every {brief_age(timedelta(seconds=self._every))}"
        self.description = f"at {settings.schedule}" if settings.schedule else every

    def next_run(self, now: float, chance: float, *, failures: int = 0, wiki_down: bool = False) -> float:
        """`chance` is from 0 to 1, and `failures` counts the latest runs that failed.

        An interval's jitter only shortens it, so that it cannot carry a file past `max_age`. A retry may come later
        than the regular run only while no source answers, so that one broken part does not slow the others.
        """
        jitter = 1 - chance / 10
        regular = self._cron.after(now) - now + chance * _CRON_JITTER if self._cron else self._every * jitter
        if not failures:
            return now + regular
        first = _FIRST_RETRY if self._cron else min(self._every, _FIRST_RETRY)
        longest = max(regular, min(_LONGEST_BACK_OFF, self._max_age / 4)) if wiki_down else regular
        return now + min(first * 2 ** min(failures - 1, 30) * jitter, longest)
