"""A real scheduler process, against a wiki on loopback."""

import asyncio
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from datetime import timedelta

import pytest

from support.scheduler import eventually, log, running, state
from support.servers import Loopback, Response
from wikimem.mirror import status
from wikimem.mirror.scheduler import jobs
from wikimem.mirror.state import heartbeat
from wikimem.tui.app import WikimemApp

pytestmark = [pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals"), pytest.mark.slow]

SHIFTED_CLOCK = """
import pathlib, sys, time, datetime
import apscheduler.schedulers.base as base
real, shift = time.time, pathlib.Path(sys.argv[1])
time.time = lambda: real() + float(shift.read_text() or 0)
class Shifted(datetime.datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.datetime.fromtimestamp(time.time(), tz)
base.datetime = Shifted
from wikimem.cli.app import run
sys.exit(run(["schedule", "run"]))
"""


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("http")


@pytest.fixture
def rules(project, wiki):
    return project.link("rules", "wiki:" + wiki.write("Rules", "Deploy on Tuesday.\n"))


def notes(project):
    return " ".join(note["message"] for note in project.run("status", "--json").json["notes"])


@pytest.mark.slow
def test_it_follows_the_wiki_through_an_outage_and_is_reported_when_killed(project, wiki, rules):
    project.set("defaults.pull_every", "1s")
    with running(project) as process:
        wiki.write("Rules", "Deploy on Friday.\n")
        eventually(lambda: "Friday" in rules.body)
        wiki.stop()
        eventually(lambda: any(failure["job"] == "pull" for failure in state(project)["failures"]))
        wiki.write("Rules", "Deploy on Monday.\n")
        wiki.start()
        eventually(lambda: "Monday" in rules.body and not state(project)["failures"])
        assert notes(project) == ""
        process.kill()

    for command in ("status", "check"):
        assert "The scheduler has died" in project.ok(command).stderr
    doctor = project.run("doctor")
    assert (doctor.exit_code, "The scheduler has died" in doctor.stdout) == (1, True)
    assert project.run("schedule", "status").exit_code == 1
    assert "Forgot the scheduler that died" in project.ok("schedule", "uninstall").stderr
    assert notes(project) == ""


def test_the_screen_says_that_it_has_died(project, rules):
    with running(project):
        pass

    async def screen():
        app = WikimemApp(project.root, project.open(), status(project.open()))
        async with app.run_test(size=(140, 30)) as pilot:
            await app.workers.wait_for_complete()
            await pilot.pause()
            return app.export_screenshot().replace("&#160;", " ")

    assert "The scheduler has died" in asyncio.run(screen())


def test_a_second_one_exits_1_and_a_clean_stop_is_no_failure(project, rules):
    with running(project) as process:
        second = project.spawn("schedule", "run", timeout=60)
        assert (second.exit_code, f"(process {process.pid})" in second.stderr) == (1, True)
        assert (state(project)["state"], state(project)["failures"]) == ("running", [])
        assert list(heartbeat.health(project.open()).pulse.done) == ["tidy"]
        process.terminate()
        assert process.wait(30) == 0
    assert (state(project)["state"], notes(project)) == ("stopped", "")
    assert "scheduler" not in project.ok("doctor").stdout


@pytest.mark.slow
def test_settings_are_reloaded_and_broken_ones_are_reported(project, wiki, rules):
    with running(project):
        good = project.settings.read_text()
        project.settings.write_text(good + "schedule: 0 9 30 2 *\n")
        eventually(lambda: "never comes due" in notes(project))
        project.settings.write_text(good + "files: [\n")
        eventually(lambda: re.search(r"Paused .* wikimem.yaml:\d", log(project)))
        wiki.write("Rules", "Deploy on Friday.\n")
        project.settings.write_text(good + "schedule: '@daily'\n")
        eventually(lambda: "Friday" in rules.body and state(project)["next_run"])
        assert "at @daily" in project.ok("schedule", "status").stdout
        assert notes(project) == ""


def test_a_bad_cron_expression_is_refused_at_the_start(project):
    project.set("schedule", "every day")
    for words in (["schedule", "run"], ["schedule", "install", "--with", "cron", "--dry-run"]):
        refused = project.run(*words)
        assert (refused.exit_code, "is not a cron expression" in refused.stderr) == (2, True)
    assert project.run("doctor").exit_code == 1


@pytest.mark.slow
def test_after_a_sleep_it_catches_up_once_and_is_no_failure(project, wiki, rules, tmp_path, later):
    shift = tmp_path / "shift"
    shift.write_text("0")
    with running(project, [sys.executable, "-c", SHIFTED_CLOCK, shift]) as process:
        process.send_signal(signal.SIGSTOP)
        wiki.write("Rules", "Deploy on Friday.\n")
        shift.write_text(str(8 * 3600))
        later(hours=8)
        assert (state(project)["state"], notes(project)) == ("running", "")
        before = len(wiki.server.requests)
        process.send_signal(signal.SIGCONT)
        eventually(lambda: "Friday" in rules.body and state(project)["next_run"])
        assert len(wiki.server.requests) == before + 1
        assert heartbeat.health(project.open()).pulse.next_run > time.time() + 3000

        shift.write_text("0")  # The clock is set back.
        later(hours=-8)
        eventually(lambda: heartbeat.health(project.open()).pulse.next_run < time.time() + 3700)


def test_a_frozen_process_is_hung(project, rules, monkeypatch):
    with running(project) as process:
        process.send_signal(signal.SIGSTOP)
        now = heartbeat.awake_clock()
        monkeypatch.setattr(heartbeat, "awake_clock", lambda: now + heartbeat.SILENT_FOR + 1)
        assert f"(process {process.pid}) is hung" in notes(project)


@pytest.mark.slow
def test_a_run_that_never_ends_is_hung_and_does_not_delay_a_stop(project, wiki, rules, monkeypatch):
    project.set("defaults.pull_every", "1s")
    asked = threading.Event()
    with running(project) as process:
        wiki.server.handler = lambda _: asked.set() or (wiki.server.stopped.wait() and Response(500))
        assert asked.wait(60)
        assert state(project)["state"] == "running"
        monkeypatch.setattr(heartbeat, "LONGEST_RUN", 0)
        assert "is hung" in notes(project)
        process.terminate()
        assert process.wait(20) == 0
    assert state(project)["state"] == "stopped"


@pytest.mark.slow
def test_it_stays_the_only_one_when_the_state_is_deleted(project, rules):
    with running(project) as process:
        shutil.rmtree(project.root / ".wikimem", ignore_errors=True)
        eventually(lambda: state(project)["pid"] == process.pid)
        assert project.spawn("schedule", "run", timeout=60).exit_code == 1


def test_a_failing_webhook_shows_in_status_and_its_url_nowhere(project, rules, monkeypatch, capfd):
    project.set("defaults.pull_every", "1s")
    with Loopback(lambda _: Response(500)) as chat:
        monkeypatch.setenv("WIKIMEM_WEBHOOK", f"{chat.url}/services/hush-hush")
        with running(project):
            assert "answered with HTTP 500" in notes(project)
            chat.handler = lambda _: Response(200, "ok")
            eventually(lambda: not state(project)["failures"])
            shown = project.run("doctor").output + project.run("schedule", "status").output
    assert "rules: ownerless" in chat.requests[-1].json["text"]
    written = b"".join(path.read_bytes() for path in project.root.rglob("*") if path.is_file())
    assert b"hush" not in written + (shown + capfd.readouterr().err).encode()


def test_one_failing_job_stops_no_other_and_a_monthly_one_waits_its_turn(project, later):
    ran = []
    handed = [jobs.Job("broken", lambda _: 1 / 0), jobs.Job("monthly", ran.append, every=timedelta(days=30))]
    first = jobs.run_all(project.open(), handed, {})
    assert [failure.job for failure in first.failures] == ["broken"]
    later(days=29)
    second = jobs.run_all(project.open(), handed, first.done)
    assert len(ran) == 1
    later(days=2)
    jobs.run_all(project.open(), handed, second.done)
    assert len(ran) == 2


def test_status_loads_no_scheduler_library(project, rules):
    with running(project):
        code = "import sys; from wikimem.cli.app import run; run(['status']); print(*sys.modules)"
        done = subprocess.run([sys.executable, "-c", code], cwd=project.root, capture_output=True, text=True)
    loaded = set(done.stdout.split())
    assert "wikimem.mirror.state.heartbeat" in loaded
    assert not loaded & {"apscheduler", "httpx", "logging"}
