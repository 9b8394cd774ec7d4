import os
import shlex
import time

import pytest

from support.hosts import SECRET
from wikimem.agent import notes
from wikimem.agent.notes import store


@pytest.fixture
def owed(project):
    return lambda: notes.owed(project.open(), store.now())


def touched(file):
    os.utime(file.path, (time.time(), time.time()))


@pytest.mark.parametrize(
    ("words", "quiet_days", "told"),
    [
        (("task", "Ship", "--due", "10d"), 6, "Due 2026-03-14: Ship"),
        (("reminder", "Renew", "--due", "friday"), 1, "Reminder for 2026-03-06: Renew"),
        (("waiting", "Which port?", "--owner", "kim"), 2, "No answer from kim since 2026-03-04: Which port?"),
        (("hypothesis", "It is DNS"), 13, "Hypothesis unsettled since 2026-03-04: It is DNS"),
    ],
)
@pytest.mark.parametrize("closed", [True, False])
def test_a_thing_is_told_in_time_until_it_is_closed_or_old(project, add, later, owed, words, quiet_days, told, closed):
    add("record", *words, "-p", "p")
    later(days=quiet_days)
    assert owed() == []
    later(days=1)
    (line,) = owed()
    assert line.startswith(told)
    if closed:
        (debt,) = project.ok("owed", "--json").json["owed"]
        assert f"-> `record` change {debt['id']}, status " in line
        project.ok(*shlex.split(debt["fix"].removesuffix(" (or refuted)"))[1:])
    else:
        later(days=30)
        assert len(owed()) == 1
        later(days=4)
        assert "has been late since" in project.ok("tidy").stdout
    assert owed() == []


def test_a_reminder_can_be_put_off(project, add, owed, later):
    project.ok("mark", add("record", "reminder", "Renew", "-p", "p", "--due", "today"), "--due", "1w")
    assert owed() == []
    later(days=7)
    assert len(owed()) == 1


def test_the_brief_stays_short(project, add, owed):
    for n in range(9):
        add("record", "task", f"Task {n} " + "long " * 200, "-p", "p", "--due", "yesterday")
    assert len(owed()) == 4 and owed()[-1] == "And 6 more -> `recall` owed" and max(map(len, owed())) < 240
    assert len(project.ok("owed", "--json").json["owed"]) == 9


def test_a_contradiction_with_an_old_record_is_told_until_one_goes(project, add, owed, later):
    old = add("record", "observation", "The cache helps", "-p", "a")
    later(days=100)
    assert owed() == []
    add("note", "The cache is never hit", "--link", f"contradicts:{old}")
    assert "The cache helps" in owed()[0]
    project.ok("mark", old, "refuted")
    assert owed() == []


def test_a_drifting_column_is_told_and_a_hand_edit_is_seen_at_once(project, owed):
    table = "<!-- columns: Vendor, Cost -->\n\n| vendor | COST |\n|---|---|\n| Acme | 3 |\n"
    touched(project.file("p/vendors").write(table))
    assert owed() == []
    touched(project.file("p/vendors").write(table.replace("COST", "Price")))
    (line,) = owed()
    assert "'Price' is not declared, 'Cost' is missing" in line and "memory/p/vendors.md:3" in line
    (project.root / ".wikimem/notes-cache.json").write_text("[1")
    assert owed() == [line]


def test_a_superseded_fact_is_closed_by_date_and_kept(project, add, later):
    old = add("note", "Port is 80")
    later(days=1)
    new = add("note", "Port is 81", "--supersedes", old)
    assert [entry.id for entry in notes.recent(project.open(), store.now()).entries] == [new]
    assert "Port is 80" in project.file("2026-03-04").body
    assert "status: superseded | since: 2026-03-05 10:00Z" in project.file("2026-03-04").body
    assert "already superseded" in project.run("note", "Port is 82", "--supersedes", old).stderr


def test_a_link_typed_by_hand_supersedes_too(project, add, listed):
    old = add("note", "Port is 80")
    project.file("p/observations").write(f"- Port is 81 | links: supersedes {old.lower()}\n")
    assert listed("records") == ["Port is 81"]


def test_why_follows_the_strongest_links_both_ways(project, add):
    cause = add("note", "Redis lost jobs")
    hint = add("note", "Kim likes SQL", "--link", f"because-of:{cause}:0.5")
    decide = ("record", "decision", "-p", "p", "--reason", "Durable")
    old = add(*decide, "Queue in Postgres", "--link", f"because-of:{hint}:0.2", "--link", f"because-of:{cause}:0.9")
    new = add(*decide, "Queue in Postgres 17", "--supersedes", old)
    steps = project.ok("why", "postgres", "queue", "--json").json["steps"]
    assert [(step["id"], step["relation"], step["strength"]) for step in steps] == [
        (new, None, 1),
        (old, "supersedes", 1),
        (cause, "because-of", 0.9),
        (hint, "led-to", 0.45),
    ]
    assert f"superseded-by: {new}" in project.ok("why", old.lower()).stdout


def test_tasks_are_queried_exactly(project, add, listed):
    for text, status, due in (("A", "doing", "friday"), ("B", "doing", "saturday"), ("C", "todo", "thursday")):
        add("record", "task", text, "-p", "Billing", "--status", status, "--due", due, "--owner", text)
    add("record", "task", "D", "-p", "web", "--status", "done")
    assert listed("tasks", "--status", "doing", "--due-before", "friday") == ["A"]
    assert listed("tasks") == ["C", "A", "B"]
    assert listed("tasks", "--status", "all", "-p", "WEB") == ["D"]
    assert listed("tasks", "--owner", "b") == ["B"]
    assert "billing" in project.run("tasks", "-p", "biling").stderr


def test_a_timeline_cites_its_lines_and_names_blockers(project, add, later):
    task = add("record", "task", "Migrate", "-p", "billing")
    add("record", "waiting", "Which port?", "-p", "ops", "--owner", "kim", "--link", f"blocks:{task}")
    later(days=1)
    add("note", "Billing was down for an hour")
    add("note", "Unrelated rebilling")
    later(hours=1)
    project.ok("mark", task, "doing")
    story = project.ok("timeline", "billing", "--since", "today", "--json").json
    assert [(e["what"], e["entry"]["text"]) for e in story["events"]] == [
        ("facts", "Billing was down for an hour"),
        ("doing", "Migrate"),
    ]
    for entry in (event["entry"] for event in story["events"]):
        assert entry["text"] in (project.root / entry["path"]).read_text().splitlines()[entry["line"] - 1]
    assert "Which port? (blocks: Migrate) | who: kim | since: 2026-03-04" in project.ok("timeline", "billing").stdout


def test_show_at_rewinds_the_notes_by_their_dates(project, add, save, later):
    old = add("record", "decision", "Use Redis", "-p", "p", "--reason", "Fast")
    task = add("record", "task", "Migrate", "-p", "p")
    add("note", "Early fact")
    later(days=1)
    add("record", "decision", "Use Postgres", "-p", "p", "--reason", "Safe", "--supersedes", old)
    project.ok("mark", task, "done")
    add("note", "Late fact")
    save("Late work")
    then = project.ok("show", "--at", "wednesday").stdout
    assert all(word in then for word in ("Use Redis", "Early fact", "Migrate"))
    assert not [word for word in ("Postgres", "Late", "superseded", "replaced", "done", "2026-03-05") if word in then]
    assert "Postgres" not in project.ok("show", "p/decisions", "--at", "wednesday").stdout
    assert "Postgres" in project.ok("show", "memory/p/decisions.md").stdout


def test_show_at_asks_git_for_what_was_deleted_since(project, add, later, monkeypatch):
    project.git("init", "-q")
    add("note", "Deleted later")
    project.file("rules").write("Deploy on Tuesday.\n")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-03-04T10:05:00Z")
    project.commit()
    later(hours=1)
    add("note", "Not yet committed")
    later(days=1)
    diary = project.file("2026-03-04")
    diary.write("".join(line for line in diary.body.splitlines(True) if "Deleted" not in line))
    project.file("rules").write("Deploy on Friday.\n")
    then = project.ok("show", "--at", "wednesday").stdout
    assert all(then.count(words) == 1 for words in ("Deleted later", "Not yet committed", "Tuesday"))
    assert "Friday" not in then


def test_show_at_has_an_overview_that_was_not_saved_since(project, later):
    touched(project.file("p/overview").write("---\nowner: dana\n---\nBilling sends invoices.\n"))
    later(days=1)
    assert project.ok("show", "--at", "wednesday").stdout.count("Billing sends invoices.") == 1
    assert project.run("show", "--at", "tuesday").exit_code == 1


def test_a_date_at_the_end_of_time_costs_nobody_the_brief(project):
    project.file("shop/hypotheses").write("- The cache is cold. | added: 9999-12-25\n")
    for command in ("owed", "tidy", "brief"):
        assert "fault" not in project.ok(command).output


def test_a_secret_that_was_typed_by_hand_is_not_printed_as_json_either(project):
    project.file("shop/waiting").write(f"- 2026-03-01 Is {SECRET} valid? | owner: kim | due: {SECRET}\n")
    for command in (["records"], ["why", "valid"], ["timeline", "shop"]):
        for output in (project.ok(*command, "--json").output, project.ok(*command).output):
            assert "valid?" in output
            assert SECRET not in output
