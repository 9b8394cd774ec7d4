import time
from datetime import UTC, datetime

import pytest

WEDNESDAY = datetime(2026, 3, 4, 10, 0, tzinfo=UTC)


@pytest.fixture(autouse=True)
def on_a_wednesday(monkeypatch, later):
    """Dana writes, in UTC, from 10:00 on 2026-03-04."""
    monkeypatch.setenv("WIKIMEM_AUTHOR", "dana")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        getattr(time, "tzset", lambda: None)()
        later(seconds=WEDNESDAY.timestamp() - time.time())
        yield
    getattr(time, "tzset", lambda: None)()


@pytest.fixture
def add(project):
    """Runs a command that writes, and gives the new id."""
    return lambda *words: project.ok(*words, "--json").json["id"]


@pytest.fixture
def listed(project):
    return lambda *words: [entry["text"] for entry in project.ok(*words, "--json").json["entries"]]


@pytest.fixture
def save(add):
    return lambda title, *more: add("save", title, "--done", "Moved token checks", "--state", "Tests pass", *more)
