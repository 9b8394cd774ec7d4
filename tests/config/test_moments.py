from datetime import datetime

import pytest

from wikimem.config.moments import parse_moment

FRIDAY_NOON = datetime(2026, 3, 6, 12).astimezone()


@pytest.mark.parametrize(
    ("text", "options", "local"),
    [
        ("wednesday", {}, "2026-03-04 23:59"),
        ("Wed", {"ahead": True}, "2026-03-11 23:59"),
        ("friday", {"ahead": True}, "2026-03-06 23:59"),
        ("last friday", {"day_start": True}, "2026-02-27 00:00"),
        ("yesterday", {}, "2026-03-05 23:59"),
        ("2 days ago", {"ahead": True}, "2026-03-04 12:00"),
        ("3h", {}, "2026-03-06 09:00"),
        ("1 March 2026", {}, "2026-03-01 23:59"),
        ("2026-03-01 09:30", {}, "2026-03-01 09:30"),
    ],
)
def test_moments_are_local(text, options, local):
    assert f"{parse_moment(text, FRIDAY_NOON, **options).astimezone():%Y-%m-%d %H:%M}" == local


def test_a_named_zone_is_kept():
    assert parse_moment("2026-03-01T09:30:00+03:00", day_start=True).isoformat() == "2026-03-01T06:30:00+00:00"


@pytest.mark.parametrize(
    ("text", "same"), [("last week", "7d ago"), ("Next month", "in 1 month"), ("next year", "in 1y")]
)
def test_last_and_next_take_a_span(text, same):
    for ahead in (False, True):
        assert parse_moment(text, FRIDAY_NOON, ahead=ahead) == parse_moment(same, FRIDAY_NOON)
