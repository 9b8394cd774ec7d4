import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from wikimem.agent import notes
from wikimem.agent.notes import store

TOKEN = "ghp_" + "x7Kq92LmZp4Rv8TbN3cW6yHd1JfG5sAe0UoI"


def found(project, *options):
    return project.ok("tidy", "--json", *options).json["findings"]


def test_it_lists_each_kind_and_archives_only_what_is_accepted(project, add, later, listed):
    add("note", "Deploys need a ticket.")
    add("note", "The staging port is 8080")
    add("record", "task", "Freeze | thaw", "-p", "p", "--expires", "today")
    later(days=1)
    project.file("2026-03-05").write("## Facts\n\n- deploys need a  ticket\n")
    add("note", "Staging port is now 9090")
    add("note", "See [the runbook](../ops/runbook.md), [settings](../wikimem.yaml) and `[code](x)`")
    project.file("p/keys").write(f"# Keys\n\n{TOKEN}\n")
    before = project.snapshot()
    findings = {finding["kind"]: finding for finding in found(project)}
    assert len(found(project)) == 5 and set(findings) == {"duplicate", "two-values", "expired", "dead-link", "secret"}
    assert TOKEN not in project.ok("tidy").output and project.snapshot() == before
    assert project.run("tidy", "--accept", findings["secret"]["id"]).exit_code == 2

    project.ok("tidy", "--accept", findings["duplicate"]["id"], "--accept", findings["expired"]["id"])

    assert {finding["kind"] for finding in found(project)} == {"two-values", "dead-link", "secret"}
    after = b"".join(project.snapshot().values()).splitlines()
    assert all(line in after for data in before.values() for line in data.splitlines())
    assert "Deploys need a ticket." not in listed("records")
    assert {"Deploys need a ticket.", "Freeze | thaw"} <= set(listed("records", "--status", "all"))


def test_of_lines_typed_alike_one_stays(project):
    diary = project.file("2026-03-04").write("## Facts\n- Same\n- Same\n- Same\n")
    project.ok("tidy", "--accept-all")
    assert diary.body == "## Facts\n- Same\n"
    assert project.file("archive/2026-03-04").body.count("- Same") == 2


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [
        ("Timeout: 30s", "Timeout: 60s", True),
        ("Staging listens on 8080", "Staging listens on 9090", True),
        ("Порт стенда 8080", "Порт стенда 9090", True),
        ("Merged PR 12", "Merged PR 13", False),
        ("Node 1 is down", "Node 2 is down", False),
        ("The build is slow", "The build is flaky", False),
        ("db1 port is 80", "db2 port is 81", False),
    ],
)
def test_two_values_are_told_from_two_facts(project, add, one, other, differ):
    add("note", one)
    add("note", other)
    told = [(f["kind"], f["message"].startswith(f'"{one}"')) for f in found(project)]
    assert told == [("two-values", True)] * differ


def test_the_web_is_asked_only_on_request(project, add):
    asked = []

    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(int(self.path[1:]))
            self.send_header("Content-Length", "0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, status in (("Fine", 200), ("Private", 403), ("Gone", 404)):
            add("note", name, "--source", f"http://127.0.0.1:{server.server_port}/{status}")
        assert found(project) == [] and asked == []
        (dead,) = found(project, "--online")
        server.shutdown()
    assert dead["message"].endswith("/404 answers 404")


@pytest.mark.parametrize("looked", [True, False])
def test_the_monthly_result_is_told_until_seen_or_for_a_week(project, add, later, looked):
    workspace = project.open()
    add("note", "Same")
    notes.monthly_tidy(workspace)
    assert notes.owed(workspace, store.now()) == []
    project.file("2026-03-03").write("- Same\n")
    notes.monthly_tidy(workspace)
    assert notes.owed(workspace, store.now()) == ["The monthly tidy found 1 thing to look at -> `recall` tidy"]
    project.ok("tidy") if looked else later(days=8)
    assert notes.owed(workspace, store.now()) == []


def test_on_a_terminal_each_entry_is_asked_about(project, monkeypatch):
    diary = project.file("2026-03-04").write("- One\n- One\n- Two\n- Two\n")
    monkeypatch.setattr("wikimem.cli.commands.tidy.is_interactive", lambda: True)
    project.ok("tidy", stdin="y\nn\n")
    assert diary.body == "- One\n- One\n- Two\n"
