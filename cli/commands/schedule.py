"""The commands schedule run, install, uninstall, status and webhook."""

import sys
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

from ...config.dates import iso
from ...config.errors import UsageError
from ...mirror.state import heartbeat
from ...mirror.workspace import open_workspace
from ..output import out, out_json, say, say_error
from ..params import examples

if TYPE_CHECKING:
    from ...mirror.scheduler.jobs import Job

_MANAGER = click.Choice(["systemd", "launchd", "cron", "schtasks"])


def jobs() -> "list[Job]":
    from ...agent import copies, notes
    from ...agent.share.delivery import deliver_if_agreed
    from ...mirror.notify.alerts import alert
    from ...mirror.scheduler.jobs import Job, pull

    return [
        Job("pull", pull, reports_itself=True),
        Job("alert", alert),
        Job("delivery", deliver_if_agreed, reports_itself=True),
        Job("copy", copies.refresh_on_schedule, reports_itself=True),
        Job("tidy", notes.monthly_tidy, every=timedelta(days=30)),
    ]


@click.group(epilog=examples("wikimem schedule install", "wikimem schedule status"))
def schedule() -> None:
    """Pull in the background, and alert the owners."""


@schedule.command("run", epilog=examples("wikimem schedule run"))
@click.option("--service", type=_MANAGER, hidden=True)
def run(service: str | None) -> None:
    """Run the scheduler here, until Ctrl-C or SIGTERM.

    It pulls at once, then by pull_every or by the cron expression in `schedule`. A second one exits 1.
    """
    from ...mirror.scheduler import runner

    runner.run(open_workspace(), jobs(), manager=service)


@schedule.command(epilog=examples("wikimem schedule install", "wikimem schedule install --with cron --dry-run"))
@click.option("--with", "manager", type=_MANAGER, help="By default, the first of these that works here.")
@click.option("--dry-run", is_flag=True, help="Print the files that would be written, and change nothing.")
def install(manager: str | None, dry_run: bool) -> None:
    """Start the scheduler now and after every reboot."""
    from ...mirror.scheduler import service
    from ...mirror.scheduler.timetable import Timetable

    workspace = open_workspace()
    timetable = Timetable(workspace.settings)
    manager = manager or service.best_manager()
    if dry_run:
        for path, text in service.preview(workspace, manager).items():
            say(f"Would write {path}:")
            out(text.decode("utf-16" if path.suffix == ".xml" else "utf-8", "replace"), end="")
        return
    path = service.install(workspace, manager)
    say(f"Installed with {manager}: {path}. It pulls {timetable.description}.")
    if manager == "cron":
        say("cron starts it within five minutes.")
    elif manager == "schtasks":
        say("It runs while you are signed in to Windows.")
    elif manager == "systemd":
        say("It runs while you are logged in. To have it run from boot: loginctl enable-linger")
    if names := service.left_behind():
        place = "your Windows account's environment variables" if manager == "schtasks" else manager
        say_error(
            f"The service does not get these from your shell: {', '.join(names)}.",
            f"If it needs them, use `wikimem login` and `wikimem schedule webhook`, or set them in {place}.",
            label=("note: ", "yellow"),
        )


@schedule.command(epilog=examples("wikimem schedule uninstall"), short_help="Stop and remove the scheduler.")
def uninstall() -> None:
    """Stop and remove the installed scheduler, or forget one that has died."""
    from ...mirror.scheduler import service

    workspace = open_workspace()
    was_dead = heartbeat.health(workspace).state == "dead"
    if had := service.uninstall(workspace):
        say(f"Removed from {' and '.join(had)}.")
    else:
        say("Forgot the scheduler that died." if was_dead else "No scheduler is installed.")
    found = heartbeat.health(workspace)
    if found.pulse and found.state in ("running", "hung"):
        say(f"Process {found.pulse.pid} is still running. Stop it with Ctrl-C or SIGTERM.")


@schedule.command(epilog=examples("wikimem schedule status", "wikimem schedule status --json"))
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def status(as_json: bool) -> None:
    """Say whether the scheduler runs, and when it pulls next.

    Exits 1 if it has died, is hung, or is installed and not running.
    """
    workspace = open_workspace()
    found = heartbeat.health(workspace)
    pulse, running = found.pulse, found.pulse if found.state in ("running", "hung") else None
    log = heartbeat.folder(workspace) / "log"
    failures = running.failures if running else []
    if as_json:
        times = {"last_run": pulse and pulse.last_run, "next_run": running and running.next_run}
        out_json(
            {
                "version": 1,
                "state": found.state,
                "pid": running and running.pid,
                "installed": found.installed and found.installed.manager,
                **{key: iso(datetime.fromtimestamp(at, UTC)) if at else None for key, at in times.items()},
                "failures": [{"job": f.job, "message": f.problem, "fix": f.fix} for f in failures],
            }
        )
        sys.exit(int(found.failed))
    if note := heartbeat.trouble(found):
        out((note.message, "red"))
        out(("  fix: ", "dim"), note.fix or "")
        from ...mirror.scheduler.service import last_output

        if found.state == "down" and (printed := last_output(workspace)):
            out(f"It last printed, to {printed[0]}: {printed[1]}")
    elif running:
        how = f"installed with {found.installed.manager}" if found.installed else "started by hand"
        out(("The scheduler is running", "green"), f" (process {running.pid}, {how}). It pulls {running.timetable}.")
    elif found.state == "starting":
        out("The scheduler is installed and about to start.")
    else:
        out("No scheduler is running. To start one: wikimem schedule install")
    if pulse and pulse.last_run:
        out("Last run: ", heartbeat.ago(pulse.last_run))
    if running and running.next_run:
        out(f"Next run: {datetime.fromtimestamp(running.next_run, UTC).astimezone():%a %Y-%m-%d %H:%M:%S %Z}")
    for failure in failures:
        out((f"The last {failure.job} failed: ", "yellow"), failure.problem)
        out(("  fix: ", "dim"), failure.fix)
    if log.exists():
        out(f"Log: {log}")
    sys.exit(int(found.failed))


@schedule.command(epilog=examples("wikimem schedule webhook", "wikimem schedule webhook --test"))
@click.option("--test", is_flag=True, help="Post a test message to the webhook that is set.")
@click.option("--forget", is_flag=True, help="Remove the stored webhook.")
def webhook(test: bool, forget: bool) -> None:
    """Set the Slack-compatible webhook that alerts the owners.

    Its URL is asked for, or read from standard input, and kept in the system keyring. Without a keyring, set
    WIKIMEM_WEBHOOK. Set it on one machine only, or the team hears everything twice.
    """
    from ...mirror.notify import webhook as hook

    workspace = open_workspace()
    if forget:
        say("Forgot the webhook." if hook.forget(workspace) else "No webhook is stored.")
    elif test:
        url = hook.find(workspace)
        if url is None:
            raise UsageError("No webhook is set.", fix=f"wikimem schedule webhook, or set {hook.VARIABLE}.")
        hook.post(url, [f"Agent memory of {workspace.root.name}: wikimem can post here."])
        say(f"Posted a test message to {url.host}.")
    else:
        asked = sys.stdin.isatty()
        url = hook.checked(click.prompt("Webhook URL", hide_input=True, err=True) if asked else sys.stdin.readline())
        hook.store(workspace, url)
        say(f"The scheduler will post to {url.host}. To try it: wikimem schedule webhook --test")
