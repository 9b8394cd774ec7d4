"""The installed wheel on a Windows Python, in folders with a space and an accent. Each command is a process."""

import json
import ssl
from pathlib import Path
from xml.etree import ElementTree

import pytest
import trustme

from support import wine
from support.needs import REPOSITORY
from support.scheduler import eventually
from support.servers import Loopback, Response
from support.wine import WindowsProject, on_drive

pytestmark = [pytest.mark.server, pytest.mark.timeout(600)]

HERE = Path(__file__).parent
RULES = """\
---
owner: Zoé
review_by: 9999-12-30
---
# Rules

Deploy on Tuesday.

## Reviews

Every change needs two approvals → see Журнал.

## Ports

The gateway listens on 8080.
"""


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    with wine.started(tmp_path_factory.mktemp("windows")) as started:
        yield started


class Page:
    """A page of a folder wiki, as a Windows editor saves it."""

    def __init__(self, path, text):
        self.path = path
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.replace("\n", "\r\n").encode())

    def replace(self, old, new):
        self.path.write_bytes(self.path.read_bytes().replace(old.encode(), new.encode()))


@pytest.fixture
def page(tmp_path):
    return Page(tmp_path / "wiki d'équipe" / "Rules.md", RULES)


@pytest.fixture
def project(tmp_path, windows, page):
    """A workspace that is not pulled yet."""
    project = WindowsProject(tmp_path / "mon café", windows)
    source = f"wiki: {{kind: folder, url: {json.dumps(on_drive(page.path.parent))}}}"
    project.settings.write_text(f"version: 1\nsources:\n  {source}\nfiles:\n  rules: {{from: 'wiki:Rules'}}\n")
    return project


def test_the_main_job(tmp_path, windows, page):
    project = WindowsProject(tmp_path / "mon café", windows)
    project.ok("init", on_drive(page.path.parent), "--yes")
    rules = project.file("rules")
    assert "two approvals → see Журнал." in rules.body and "\\" not in project.settings.read_text()

    rules.replace("8080", "9090")
    page.replace("two approvals", "three approvals")
    project.ok("check")
    assert "9090" in rules.body and "three approvals" in rules.body

    rules.replace("Tuesday", "Monday")
    page.replace("Tuesday", "Friday")
    blocked = project.run("check")
    assert (blocked.exit_code, "wikimem resolve rules" in blocked.output) == (1, True)

    def hook(event, **more):
        call = {"hook_event_name": event, "session_id": "one", "cwd": on_drive(project.root), **more}
        return project.ok("hook", "claude", stdin=json.dumps(call, ensure_ascii=False)).json

    assert hook("UserPromptSubmit", prompt="Déployer")["decision"] == "block"

    project.ok("resolve", "rules", "--take", "local")
    project.ok("push", "rules", "--yes")
    pushed = RULES.replace("8080", "9090").replace("two", "three").replace("Tuesday", "Monday")
    assert page.path.read_bytes() == pushed.replace("\n", "\r\n").encode()

    assert "three approvals → see Журнал." in hook("SessionStart")["hookSpecificOutput"]["additionalContext"]
    assert "see Журнал" in project.ok("search", "approvals").stdout

    tour = windows.ok(
        *(windows.scripts / "python.exe", on_drive(HERE / "tour.py"), "rules"),
        cwd=project.root,
        env={"PYTHONPATH": on_drive(REPOSITORY / "tests")},
    )
    overview, selected = tour.json
    assert "The agent may start" in overview and "Zoé" in overview and "Deploy on Monday" in selected, selected


def test_a_start_makes_the_offline_copy_in_the_background(project, page):
    Page(page.path.with_name("Badges.md"), "# Badges\n\nA lost badge is replaced at the façade desk.\n")
    project.settings.write_text(project.settings.read_text().replace("kind: folder", "kind: folder, search: true"))

    assert project.run("run", "--", "cmd", "/c", "exit 7").exit_code == 7

    eventually(lambda: "wiki:Badges" in project.run("search", "façade").stdout, 120)


def test_a_file_that_another_program_has_open(project, windows, page):
    project.ok("pull")
    rules = project.file("rules")

    def pull(behaviour):
        script = on_drive(HERE / "in_use.py")
        return windows.run(windows.scripts / "python.exe", script, on_drive(rules.path), behaviour, cwd=project.root)

    page.replace("Tuesday", "Friday")
    failed = pull("stays")
    assert (failed.exit_code, "Close the program that has it open" in failed.output) == (1, True), failed.output
    assert "Tuesday" in rules.body

    done = pull("closes")
    assert (done.exit_code, "denied once" in done.stdout, "Friday" in rules.body) == (0, True, True), done.output

    page.replace("Friday", "Sunday")
    assert pull("saves").exit_code == 0
    assert "Sunday" in rules.body and "Ask Kim first." in rules.body


def test_a_cache_with_read_only_files_can_be_deleted(windows, tmp_path):
    script = """
from pathlib import Path
from wikimem.memory.disk import remove
Path("cache/objects").mkdir(parents=True)
Path("cache/objects/pack").touch()
Path("cache/objects/pack").chmod(0o444)
remove(Path("cache"))
"""
    windows.ok(windows.scripts / "python.exe", "-c", script, cwd=tmp_path)
    assert not (tmp_path / "cache").exists()


def test_a_private_authority_and_a_page_named_like_a_device(tmp_path, windows):
    # wine checks no certificate for an IP address, and accepts any chain that comes without its root.
    authority, tls = trustme.CA(key_type=trustme.KeyType.RSA), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    chain = authority.issue_cert("localhost").private_key_and_cert_chain_pem.bytes() + authority.cert_pem.bytes()
    (tmp_path / "server.pem").write_bytes(chain)
    tls.load_cert_chain(tmp_path / "server.pem")
    authority.cert_pem.write_to_path(tmp_path / "autorité.pem")
    html = (
        "<html><title>Aux</title><body><main><h1>Aux</h1><p>The aux service listens on 8080.</p></main></body></html>"
    )
    project = WindowsProject(tmp_path / "mon café", windows)
    with Loopback(lambda _: Response(200, html, {"Content-Type": "text/html"}), tls=tls) as server:
        init = ("init", f"https://localhost:{server.port}/aux.html", "--yes")
        assert "SSL_CERT_FILE" in project.run(*init).stderr
        project.ok(*init, env={"SSL_CERT_FILE": on_drive(tmp_path / "autorité.pem"), "NO_PROXY": "fd00::/8"})
    assert "listens on 8080" in project.file("aux-page").body

    project.settings.write_text(project.settings.read_text().replace("aux-page", "aux"))
    refused = project.run("status")
    assert (refused.exit_code, "where it means a device" in refused.stderr) == (2, True)


def test_a_printed_fix_can_be_pasted_and_an_heir_inherits(project, windows, page, tmp_path):
    page.replace("owner: Zoé", "")
    project.settings.write_text(project.settings.read_text().replace("  rules:", "  R&D's rules:"))
    fix = next(one["fix"] for one in project.ok("check", "--json").json["files"][0]["findings"])
    assert fix == 'wikimem own "R&D\'s rules" OWNER'
    (project.root / "pasted.bat").write_text(fix.replace("OWNER", "dana"))
    windows.ok("cmd", "/c", "pasted.bat", cwd=project.root)

    heir = WindowsProject(tmp_path / "héritier", windows)
    heir.ok("init", "--extends", on_drive(project.root), "--yes")
    assert "Deploy on Tuesday." in heir.file("R&D's rules").body
    assert "dana" in heir.ok("status").stdout


def test_the_task_starts_a_scheduler_and_uninstall_ends_it(project, windows):
    assert "Installed with schtasks" in project.ok("schedule", "install").stderr
    [written] = windows.prefix.glob("drive_c/users/*/AppData/Local/wikimem/schedules/*.xml")
    [registered] = windows.prefix.glob(f"drive_c/windows/system32/[Tt]asks/{written.stem}")

    # wine registers a task but never starts one.
    task = ElementTree.parse(written)
    python, arguments = task.findtext(".//{*}Command"), task.findtext(".//{*}Arguments")
    assert python.endswith('pythonw.exe"')
    start = "import subprocess, sys; subprocess.call(sys.argv[1])"
    with windows.start(windows.scripts / "python.exe", "-c", start, f"{python} {arguments}") as launcher:
        try:
            eventually(project.file("rules").path.exists, 120)
            assert "ok   scheduler: Process" in project.run("doctor").stdout
            assert "Removed from schtasks" in project.ok("schedule", "uninstall").stderr
            launcher.wait(60)
        finally:
            launcher.kill()
    assert project.ok("schedule", "status", "--json").json["state"] == "none"
    assert not registered.exists() and not list(written.parent.iterdir())
