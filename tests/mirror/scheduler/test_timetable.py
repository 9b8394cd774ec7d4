import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from wikimem.config.errors import InputError
from wikimem.config.settings_file import parse
from wikimem.mirror.scheduler.cron import Cron
from wikimem.mirror.scheduler.timetable import Timetable

FRIDAY_NOON = datetime(2026, 5, 1, 12, tzinfo=UTC)


def runs(expression, count, start=FRIDAY_NOON, zone=UTC):
    cron, at = Cron(expression, zone), start.timestamp()
    return [datetime.fromtimestamp(at := cron.after(at), zone) for _ in range(count)]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("0 9 * * 1-5", "Mon 04 09:00, Tue 05 09:00, Wed 06 09:00"),
        ("0 9 * * 0", "Sun 03 09:00, Sun 10 09:00, Sun 17 09:00"),
        ("0 9 * * 7", "Sun 03 09:00, Sun 10 09:00, Sun 17 09:00"),
        ("0 9 * * SUN-thu", "Sun 03 09:00, Mon 04 09:00, Tue 05 09:00"),
        ("0 9 * * fri-sun", "Sat 02 09:00, Sun 03 09:00, Fri 08 09:00"),
        ("0 9 * * */2", "Sat 02 09:00, Sun 03 09:00, Tue 05 09:00"),
        ("0 9 6 * mon", "Mon 04 09:00, Wed 06 09:00, Mon 11 09:00"),
        ("0 9 */2 * mon", "Mon 11 09:00, Mon 25 09:00, Mon 01 09:00"),
        ("0 9 30 feb mon", "Mon 01 09:00, Mon 08 09:00, Mon 15 09:00"),
        ("0 0 29 2 *", "Tue 29 00:00, Sun 29 00:00, Fri 29 00:00"),
        ("10-50/20 * * * *", "Fri 01 12:10, Fri 01 12:30, Fri 01 12:50"),
        ("*/90 * * * *", "Fri 01 13:00, Fri 01 14:00, Fri 01 15:00"),
        ("@weekly", "Sun 03 00:00, Sun 10 00:00, Sun 17 00:00"),
    ],
)
def test_an_expression_means_what_it_does_in_a_crontab(expression, expected):
    assert ", ".join(f"{at:%a %d %H:%M}" for at in runs(expression, 3)) == expected


def test_random_expressions_agree_with_a_walk_through_the_calendar():
    chance = random.Random(4)
    for _ in range(40):
        hours, days, weekdays = (set(chance.sample(range(*span), 2)) for span in ((24,), (1, 32), (8,)))
        fields = [",".join(map(str, values)) for values in (hours, days, weekdays)]
        walk = (FRIDAY_NOON + timedelta(hours=n) for n in range(1, 24 * 60))
        expected = [
            t for t in walk if t.hour in hours and (t.day in days or {t.isoweekday(), t.isoweekday() % 7} & weekdays)
        ]
        assert runs("0 {} {} * {}".format(*fields), 10) == expected[:10]


@pytest.mark.parametrize(
    "expression", ["", "* * * *", "60 * * * *", "* * 0 * *", "*/0 * * * *", "5-1 * * * *", "0 9 30 2 *", "² * * * *"]
)
def test_nonsense_is_refused(expression):
    with pytest.raises(InputError):
        Cron(expression)


@pytest.mark.parametrize("start", [datetime(2026, 3, 28, 22, tzinfo=UTC), datetime(2026, 10, 24, 22, tzinfo=UTC)])
def test_runs_go_on_through_a_clock_change(start):
    times = [at.timestamp() for at in runs("*/30 * * * *", 14, start, ZoneInfo("Europe/Berlin"))]
    assert all(0 < after - before <= 5400 for before, after in pairwise(times))


@pytest.mark.skipif(sys.platform == "win32", reason="TZ is POSIX's")
def test_a_zone_without_a_name_works(monkeypatch):
    monkeypatch.setenv("TZ", "UTC+3")
    code = "from wikimem.mirror.scheduler.cron import Cron; print(Cron('0 9 * * *').after(0) / 3600)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "12.0\n"


def timetable(files):
    return Timetable(parse(f"sources: {{w: {{kind: folder, url: .}}}}\nfiles: {files}"))


def test_the_shortest_interval_counts_and_jitter_never_lengthens_it():
    table = timetable("{a: {from: 'w:a', pull_every: 10m}, b: {from: 'w:b'}, local: {pull_every: 1s}}")
    assert (table.next_run(0, 0), table.next_run(0, 1)) == (600, 540)


def test_retries_back_off_but_only_a_silent_wiki_slows_the_regular_runs():
    hourly, quick = timetable("{a: {from: 'w:a'}}"), timetable("{a: {from: 'w:a', pull_every: 90s}}")
    assert [hourly.next_run(0, 0, failures=n, wiki_down=True) for n in (1, 2, 3, 5000)] == [60, 120, 240, 3600]
    assert [quick.next_run(0, 0, failures=n, wiki_down=True) for n in (1, 2, 3, 9)] == [60, 120, 240, 900]
    assert quick.next_run(0, 0, failures=9) == 90
