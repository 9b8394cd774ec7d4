import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikimem.config.dates import iso, parse_date
from wikimem.config.errors import InputError
from wikimem.config.owners import owner_of

DAYS = {
    "2022-01-25": [
        "Jan 25, 2022",
        "25 January 2022",
        "25-Jan-2022",
        "2022/01/25",
        "1/25/2022",
        "25/1/2022",
        "20220125",
    ],
    "2023-04-01": ["1st April 2023", "01.04.2023", "1 апреля 2023 г.", "Saturday, April 1st, 2023", "2023年4月1日"],
    "2014-12-08": ["Dec. 8. 2014", "8. Dezember 2014", " '2014-12-8' "],
}


@pytest.mark.parametrize(("day", "text"), [(day, text) for day, texts in DAYS.items() for text in texts])
def test_a_day_is_read_in_any_spelling(day, text):
    assert iso(parse_date(text)) == f"{day}T00:00:00Z"


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("Oct 29, 2025, 09:15 AM CET", "2025-10-29T08:15:00Z"),
        ("[2020-09-17 Fri 16:30]", "2020-09-17T16:30:00Z"),
        ("2024-05-01 12:30:44.192813 +0000 UTC", "2024-05-01T12:30:44Z"),
        ("2026-12-25T00:30:00-05:30", "2026-12-25T06:00:00Z"),
        ("Fri, 25 Dec 2026 09:30:00 GMT", "2026-12-25T09:30:00Z"),
        ("2026-12-25 12am", "2026-12-25T00:00:00Z"),
    ],
)
def test_times_and_zones_are_honoured(text, moment):
    assert iso(parse_date(text)) == moment


@pytest.mark.parametrize("text", ["", "soon", "2026-02-30", "2026-01-01 25:00", "2026-01-01 9:00 IST", "1/2/26"])
def test_what_is_no_date_is_refused(text):
    with pytest.raises(InputError, match="is not a date"):
        parse_date(text)


def test_an_ambiguous_date_is_refused_with_both_readings():
    with pytest.raises(InputError, match="ambiguous") as caught:
        parse_date("9/3/2025")
    assert caught.value.fix == "Write 2025-09-03 or 2025-03-09."


@given(st.datetimes(timezones=st.just(parse_date("2026-01-01").tzinfo)))
def test_what_we_write_reads_back(moment):
    assert parse_date(iso(moment)) == moment.replace(microsecond=0)


@pytest.mark.parametrize(
    ("value", "owner"),
    [
        ("@dana", "@dana"),
        ("#ops", "#ops"),
        (" Иван  Петров ", "Иван Петров"),
        (["@a", "TBD", "@b", "@a"], "@a, @b"),
        ([["Dana"]], "Dana"),
        ("[[people/dana|Dana]]", "Dana"),
        ({"Name": "Dana", "email": "d@example.org"}, "Dana"),
        ("no", "no"),
        *[(nobody, None) for nobody in (None, "", [], "TBD", "none", "N/A", "?", "-", "~", "_tbd_", "TBD (ask Kim)")],
    ],
)
def test_an_owner_is_a_name_or_nobody(value, owner):
    assert owner_of(value) == owner
