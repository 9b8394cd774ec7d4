"""`schedule install`. Stand-ins on PATH take the place of each manager's program, so no service changes."""

import os
import plistlib
import re
import shlex
import subprocess
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.needs import program
from support.project import Project
from support.scheduler import running, state
from wikimem.mirror.scheduler.service_files import Service, systemd_unit

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")

ODD = "a b%h $HOME 'q\" \\ ; `id` #é\nnext"
STAND_INS = {
    "systemctl": 'echo "$*" >>"$HOME/calls"; if [ -e "$HOME/no-bus" ]; then echo "No medium found" >&2; exit 1; fi',
    "launchctl": """echo "$1" >>"$HOME/calls"
        case $1 in bootstrap) : >"$HOME/loaded";; bootout) rm "$HOME/loaded";; print) [ -e "$HOME/loaded" ];; esac""",
    "schtasks": """if [ "$1" = /Query ]; then [ -e "$HOME/task" ]
        elif [ -e "$HOME/denied" ]; then echo "ERROR: Access is denied." >&2; exit 1
        else case $1 in /Create) cp "$5" "$HOME/task";; /Delete) rm "$HOME/task";; esac; fi""",
    "crontab": """if [ "$1" = - ]; then cat >"$HOME/crontab"
        elif [ -e "$HOME/denied" ]; then echo "crontabs/dana: Permission denied" >&2; exit 1
        elif [ -e "$HOME/crontab" ]; then cat "$HOME/crontab"
        else echo "no crontab for dana" >&2; exit 1; fi""",
}


@pytest.fixture(autouse=True)
def stand_ins(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("bin")
    for name, script in STAND_INS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def project(tmp_path, wiki):
    return Project(tmp_path / ODD, wiki)


def as_systemd_reads(unit):
    """The command line in the real parser's dump."""
    done = subprocess.run(
        [program("systemd-analyze"), "verify", "--man=no", unit],
        capture_output=True,
        env=os.environ | {"SYSTEMD_LOG_LEVEL": "debug"},
    )
    assert done.returncode == 0, done.stderr[-2000:]
    assert f"{unit}:".encode() not in done.stderr
    line = re.search(rb"Command Line: (.*)", done.stdout.partition(f"Unit {unit.name}".encode())[2])[1].decode()
    words = [quoted or bare for quoted, bare in re.findall(r'"((?:\\.|[^"\\])*)"|(\S+)', line)]
    # `$$` becomes `$` only when the command is started.
    return [re.sub(r"\\(.)", lambda m: {"n": "\n"}.get(m[1], m[1]), word).replace("$$", "$") for word in words]


def test_systemd_gets_the_path_as_it_is(project, own_home):
    project.ok("schedule", "install", "--with", "systemd")
    [unit] = (own_home / ".config/systemd/user").iterdir()
    assert as_systemd_reads(unit)[4:] == ["-C", str(project.root), "schedule", "run", "--service", "systemd"]
    assert f"--user enable {unit.name}\n--user restart {unit.name}\n" in (own_home / "calls").read_text()

    written = unit.read_bytes()
    project.ok("schedule", "install", "--with", "systemd")
    assert [path.read_bytes() for path in unit.parent.iterdir()] == [written]
    project.ok("schedule", "uninstall")
    assert f"--user disable --now {unit.name}" in (own_home / "calls").read_text()
    assert (unit.exists(), state(project)["state"]) == (False, "none")


def test_systemd_can_start_a_python_with_an_odd_path(tmp_path):
    unit = tmp_path / "odd.service"
    unit.write_bytes(systemd_unit(Service("odd", [f"/{ODD}/python", "-V"], {"PATH": ODD}, "")))
    assert as_systemd_reads(unit) == ["/bin/sh", "-c", 'exec "$0" "$@"', f"/{ODD}/python", "-V"]


def test_launchd_gets_a_command_that_runs(project, own_home):
    project.ok("schedule", "install", "--with", "launchd")
    [path] = (own_home / "Library/LaunchAgents").iterdir()
    agent = plistlib.loads(path.read_bytes())
    with running(project, agent["ProgramArguments"]) as process:
        project.ok("schedule", "install", "--with", "launchd")
        assert (own_home / "calls").read_text().count("bootstrap") == 1
        process.terminate()
        process.wait()
    project.ok("schedule", "uninstall")
    assert not path.exists() and not (own_home / "loaded").exists()


@pytest.mark.parametrize("manager", ["launchd", "cron"])
def test_doctor_tells_why_a_service_cannot_start(project, own_home, monkeypatch, later, manager):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(own_home / "python"))
        (own_home / "python").touch(0o755)
        (own_home / "python").write_text("#!/bin/sh\necho 'No module named wikimem' >&2; exit 1\n")
        project.ok("schedule", "install", "--with", manager)
    if manager == "cron":
        subprocess.run(["/bin/sh", "-c", (own_home / "crontab").read_text().splitlines()[0].removeprefix("@reboot")])
    else:
        agent = plistlib.loads(next((own_home / "Library/LaunchAgents").iterdir()).read_bytes())
        with open(agent["StandardErrorPath"], "ab") as output:
            subprocess.run(agent["ProgramArguments"], stderr=output)
    later(hours=1)

    assert "No module named wikimem" in project.run("doctor").stdout
    assert "No module named wikimem" in project.run("schedule", "status").stdout
    project.ok("schedule", "uninstall")
    assert not list(own_home.rglob("*.log"))


def test_a_task_that_windows_refuses_leaves_nothing_and_one_deleted_by_hand_is_forgotten(project, own_home):
    (own_home / "denied").touch()
    failed = project.run("schedule", "install", "--with", "schtasks")
    assert (failed.exit_code, "Access is denied" in failed.stderr) == (1, True)
    assert not list(own_home.rglob("wikimem-*"))

    (own_home / "denied").unlink()
    project.ok("schedule", "install", "--with", "schtasks")
    (own_home / "denied").touch()
    assert "Access is denied" in project.run("schedule", "uninstall").stderr
    (own_home / "task").unlink()
    project.ok("schedule", "uninstall")
    assert not list(own_home.rglob("wikimem-*"))


def test_a_task_runs_as_its_user_without_limit_and_also_on_battery(project, own_home, monkeypatch):
    monkeypatch.setenv("USERDOMAIN", "R&D")
    monkeypatch.setenv("USERNAME", "zoé")
    project.ok("schedule", "install", "--with", "schtasks")
    task = ElementTree.parse(own_home / "task")

    assert [element.text for element in task.iterfind(".//{*}UserId")] == ["R&D\\zoé"] * 2
    assert task.findtext("{*}Settings/{*}ExecutionTimeLimit") == "PT0S"
    assert task.findtext(".//{*}DisallowStartIfOnBatteries") == task.findtext(".//{*}StopIfGoingOnBatteries") == "false"
    assert "R&amp;D\\zoé" in project.ok("schedule", "install", "--with", "schtasks", "--dry-run").stdout


def test_cron_keeps_the_other_lines_and_its_line_starts_the_scheduler(project, own_home, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(own_home / "100% 'mine'"))
    table = own_home / "crontab"
    own = b"# caf\xe9\nMAILTO=dana\n\n0 3 * * * backup # wikimem-other-12345678\n"
    table.write_bytes(own)
    for _ in range(2):
        project.ok("schedule", "install", "--with", "cron")
    at_boot, again = table.read_bytes().removeprefix(own).decode().splitlines()
    command = at_boot.removeprefix("@reboot ")
    assert again == f"*/5 * * * * {command}"
    assert not re.search(r"(?<!\\)%", command)  # cron would end the command there.

    with running(project, ["/bin/sh", "-c", "exec " + command.replace("\\%", "%")]) as process:
        assert state(project)["installed"] == "cron"
        threading.Thread(target=process.wait).start()
        project.ok("schedule", "uninstall")
        assert process.wait(30) == 0
    assert table.read_bytes() == own
    assert not Path(shlex.split(command.replace("\\%", "%"))[1]).exists()


def test_a_crontab_that_cannot_be_read_is_not_replaced(project, own_home):
    (own_home / "denied").touch()
    failed = project.run("schedule", "install", "--with", "cron")
    assert (failed.exit_code, "Permission denied" in failed.stderr) == (1, True)
    assert not (own_home / "crontab").exists()
    assert state(project)["state"] == "none"


def test_an_installed_one_that_is_not_running_is_a_failure(project, later):
    project.ok("schedule", "install", "--with", "systemd")
    assert "scheduler" not in project.ok("status").stderr
    later(seconds=60)
    assert "installed (systemd) but is not running" in project.ok("status").stderr
    assert project.run("doctor").exit_code == 1


@pytest.mark.skipif(sys.platform == "darwin", reason="launchd is always there")
def test_without_a_systemd_session_it_takes_cron_and_only_one_manager_has_it(project, own_home):
    (own_home / "no-bus").touch()
    assert "Installed with cron" in project.ok("schedule", "install").stderr
    (own_home / "no-bus").unlink()
    assert "Installed with systemd" in project.ok("schedule", "install").stderr
    assert (own_home / "crontab").read_bytes() == b""


def test_credentials_of_the_shell_are_named_and_not_written_down(project, own_home, monkeypatch):
    monkeypatch.setenv("WIKIMEM_WEBHOOK", "https://127.0.0.1/hush-hush")
    done = project.ok("schedule", "install", "--with", "systemd")
    assert "WIKIMEM_WEBHOOK" in done.stderr
    assert "hush" not in done.output + next((own_home / ".config/systemd/user").iterdir()).read_text()
