import re

import pytest

from support.hosts import SECRET, Played
from support.project import Project
from support.tools import call, ok


def record(project, kind, text, name="", **details):
    return re.search(r"Saved (\w+)", ok(project, "record", kind=kind, text=text, project=name, details=details))[1]


def recall(project, what, about="", when=""):
    return ok(project, "recall", what=what, about=about, when=when)


def test_a_changed_fact_replaces_the_old_one_in_the_brief_and_is_marked_in_search(project):
    old = record(project, "facts", "The gateway listens on 8080.", source="netstat")
    assert "listens on 8080" in Played(project).start().context

    record(project, "facts", "The gateway listens on 9191.", supersedes=old)

    context = Played(project).start().context
    assert "listens on 9191" in context
    assert "listens on 8080" not in context
    assert re.search(r"(?s)9191.*STALE or superseded\n.*8080", ok(project, "search", query="gateway"))


def test_records_can_be_queried_followed_and_closed(project):
    cause = record(project, "observation", "Webhooks get lost under load.", "billing")
    decision = record(
        project, "decision", "Use the queue.", "billing", reason="it retries", links=f"because-of {cause}"
    )
    task = record(project, "task", "Move invoices to the queue.", "billing", status="doing", due="tomorrow")
    record(project, "task", "Paint the shed.", "billing", due="30d")

    assert "Webhooks get lost" in recall(project, "why", decision)
    assert "Use the queue." in recall(project, "timeline", "billing", "3d")
    assert "Use the queue." in recall(project, "records", "billing; kind=decision")
    assert "Move invoices" in recall(project, "owed")
    for found in (recall(project, "tasks", "status=doing"), recall(project, "tasks", when="3d")):
        assert "Move invoices" in found
        assert "shed" not in found

    record(project, "change", task, status="done")

    assert recall(project, "owed") == "Nothing is owed."


def test_the_past_and_the_tidy_listing_change_nothing_and_show_no_secret_or_marker(project, rules, edit, later):
    project.file("torn").write(f"Key {SECRET}\n\n<<<<<<< HEAD\nPort 1.\n=======\nPort 2.\n>>>>>>> other\n")
    project.run("check")
    later(days=2)
    edit("Tuesday", "Friday")
    project.run("pull")
    project.file("ops/observations").write("- The gateway has two nodes.\n" * 2)
    before = project.snapshot()

    past, listing = recall(project, "memory-at", when="1d"), recall(project, "tidy")

    assert "Deploy on Tuesday." in past
    assert "Friday" not in past
    assert "duplicate" in listing
    for unfit in (SECRET, "<<<<<<<"):
        assert unfit not in past + listing + ok(project, "search", query="port key")
    assert project.snapshot() == before


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("record", ("decision", "Use the queue.", "billing", {}), "details.reason"),
        ("record", (None, "Paint the shed.", "", {}), "`record` needs `kind`. Fix: Give one of facts, "),
        ("record", ("facts", "It is so.", "", {"colour": "red"}), "'colour' does not apply"),
        ("record", ("facts", f"Use {SECRET}", "", {}), "holds a secret"),
        ("recall", ("memory-at", "", ""), "needs `when`"),
        ("recall", ("tasks", "", "some time"), "Fix:"),
        ("search", (" ",), "empty"),
        ("save", ("Work", "", ["did stuff"], [], [], [], "", [], False), "It lacks"),
        ("share", (), "not set up"),
    ],
    ids=range(9),
)
def test_a_bad_call_says_what_is_wrong_and_writes_nothing(project, tool, arguments, said):
    names = {
        "record": "kind text project details",
        "recall": "what about when",
        "search": "query",
        "save": "title project done decisions pitfalls files state next_steps checkpoint",
    }
    before = project.snapshot()

    reply = call(project, tool, **dict(zip(names.get(tool, "").split(), arguments, strict=True)))

    assert reply.failed
    assert said in reply.text
    assert SECRET not in reply.text
    assert project.snapshot() == before


def test_sharing_waits_for_a_persons_consent(project, tmp_path, monkeypatch):
    server = Project(tmp_path / "team.git")
    server.git("init", "-q", "--bare")
    project.set("sources.team", {"kind": "git", "url": str(server.root), "ref": "main"})
    project.set("share", "team:notes")
    record(project, "facts", "The gateway has two nodes.")

    assert "Ask a person" in call(project, "share").text
    assert server.git("for-each-ref").stdout == ""

    project.ok("share", "--yes")
    monkeypatch.setattr("wikimem.mirror.background.start", lambda *_: None)
    record(project, "facts", "The queue has three.")

    assert "Files sent: 1." in ok(project, "share")
    assert "The queue has three." in server.git("log", "-p", "main").stdout


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("record", {"kind": "task", "text": "Paint the shed"}, "memory/general/tasks.md"),
        ("record", {"kind": "decision", "text": "Use the queue", "reason": "it retries", "project": None}, "Saved"),
        ("record", {"kind": "reminder", "text": "Renew it", "details": '{"due": "3d"}'}, "Saved"),
        ("save", {"title": "Auth", "done": "Moved token checks", "state": "Green", "checkpoint": "false"}, "Saved"),
        ("recall", {"what": "owed"}, "Nothing is owed."),
    ],
)
def test_what_does_not_apply_may_be_left_out_and_a_near_miss_is_understood(project, tool, arguments, said):
    assert said in ok(project, tool, **arguments)


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("recall", {"what": "everything"}, "`what` is not one of owed, tasks"),
        ("search", {"q": "port"}, "`search` has no argument `q`. Fix: Use only: query."),
        ("save", {"title": "Auth", "done": [1], "state": "Green"}, "`done` is not a list of texts."),
        ("save", {"title": "Auth", "done": [], "state": "", "checkpoint": True}, "(state); the next step, from which"),
        ("read", {"file": "A4F2K9"}, "Fix: `recall` records lists the ids."),
        ("recall", {"what": "why", "about": "Why is the shed red?"}, "Fix: Call `search`."),
        ("push", {}, "There is no tool `push`."),
    ],
)
def test_an_error_is_in_our_words_and_names_tools(project, tool, arguments, said):
    reply = call(project, tool, **arguments)

    assert reply.failed
    assert said in reply.text
