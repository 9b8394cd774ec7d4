"""Two teammates' agents work for a week, through the hooks and the official MCP client alone."""

import re
import time

import pytest

from support import tools
from support.hosts import Played
from support.project import Project
from support.sharing import Machine
from wikimem.memory.disk import locked

RULES = "# Rules\n\n## Pitfalls\n\n- Clocks drift.\n"


class Agent:
    def __init__(self, folder, name, server, wiki):
        folder.mkdir()
        self.machine, self.sessions = Machine(folder, name, server.root), 0
        self.machine.set("sources.wiki", {"kind": wiki.kind, "url": wiki.url})
        self.machine.link("rules", "wiki:Rules")
        self.machine.shares_by_itself, self.transcript = True, folder / "transcript"

    def start(self):
        self.sessions += 1
        self.session = Played(self.machine, session=str(self.sessions))
        return self.session.start().context

    def __getattr__(self, tool):
        def call(**arguments):
            with self.machine.at_home():
                reply = tools.ok(self.machine, tool, **arguments)
            with self.transcript.open("a") as transcript:
                transcript.write(reply)
            return reply

        return call


def saved(reply):
    return re.match(r"Saved (\w{6})", reply)[1]


def soon(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.mark.slow
def test_nothing_is_dropped_and_nothing_comes_twice(tmp_path, wiki, later):
    wiki.write("Rules", RULES)
    server = Project(tmp_path / "team.git")
    server.git("init", "-q", "--bare")
    dana, kim = (Agent(tmp_path / name, name, server, wiki) for name in ("Dana", "Kim"))

    def arrives(receiver, words):
        """Nobody asks for a delivery: the sender's write sends, and the receiver's start fetches."""
        soon(lambda: words in server.git("log", "-p", "--all").stdout)
        receiver.start()
        soon(lambda: any(words in path.read_text() for path in receiver.machine.root.glob(".wikimem/team/**/*.md")))
        # That delivery may have more files to copy.
        with locked(receiver.machine.root / ".wikimem/share/lock", wait=60):
            pass

    # Monday: Dana decides, is interrupted, and hands Kim a task. Nothing leaves before she agrees.
    dana.start()
    redis = saved(dana.record(kind="decision", text="Queue in Redis", project="billing", reason="it is fast"))
    work = {"title": "Webhook queue", "project": "billing", "done": ["Moved webhooks to a queue"], "state": "Green"}
    lessons = {"decisions": ["Queue in Redis because it is fast"], "pitfalls": ["Redis evicts jobs under load"]}
    dana.save(**work, **lessons, next_steps=["Add retries"], checkpoint=True)
    assert server.git("for-each-ref").stdout == ""
    for agent in (dana, kim):
        agent.machine.share()
    renew = saved(dana.record(kind="tomorrow", text="Renew the certificate"))
    review = saved(dana.record(kind="task", text="Review the zebra config", details={"owner": "kim"}))

    # Tuesday: Dana finishes. Kim hears that she has a task, but not its words.
    later(days=1)
    brief = dana.start()
    assert "Interrupted work: Webhook queue. Next: Add retries" in brief
    assert [brief.count(words) for words in ("Queue in Redis", "evicts", "Renew the", "Add retries")] == [1] * 4
    assert "wikimem mark" not in brief
    dana.record(kind="facts", text="Staging has four workers")
    summary = saved(dana.save(**work, next_steps=["Add retries", "Load test the queue"]))
    assert "Redis evicts jobs" in dana.search(query="evicts")
    assert "Redis evicts jobs" in dana.read(file=summary)
    dana.record(kind="change", text=renew, details={"status": "done"})
    arrives(kim, "status: done")
    brief = kim.start()
    assert "Teammates gave you 1 task -> `recall` tasks, about owner=Kim" in brief
    assert not [words for words in ("zebra", "Redis", "workers") if words in brief]
    assert "Review the zebra config" in kim.recall(what="tasks", about="owner=Kim")

    # Wednesday: Kim does it, and learns what Dana has learnt. Dana reverses her decision.
    later(days=1)
    kim.start()
    kim.record(kind="pitfall", text="Redis evicts jobs under load", project="ops")
    kim.record(kind="change", text=review, details={"status": "done", "outcome": "The yak limit was wrong"})
    assert "Teammates gave" not in kim.start()
    arrives(dana, "yak limit")
    assert "zebra" not in dana.recall(what="tasks")
    assert "yak limit" in dana.read(file=review)
    details = {"reason": "jobs must survive", "supersedes": redis}
    dana.record(kind="decision", text="Queue in Postgres", project="billing", details=details)
    dana.save(title="Invoice export", done=["Streamed the invoice export"], state="Merged", next_steps=["Tell support"])

    # Thursday: both see one current decision, and one pitfall.
    later(days=1)
    arrives(kim, "Invoice export")
    for agent in (dana, kim):
        current = agent.recall(what="records")
        assert [current.count(words) for words in ("Queue in Postgres", "Queue in Redis", "evicts")] == [1, 0, 1]
        assert re.match(
            rf"{redis} \(decision, superseded", agent.recall(what="why", about="Why did we queue in Redis?")
        )
        assert "superseded: Queue in Redis" in agent.recall(what="timeline", about="billing")

    # Friday: the steps are still owed, and the lesson goes to the wiki.
    later(days=1)
    brief = dana.start()
    assert [brief.count(step) for step in ("Add retries", "Load test", "Tell support", "Queue in Postgres")] == [1] * 4
    assert not [words for words in ("Queue in Redis", "Renew the", "yak", "Interrupted") if words in brief]
    pitfall = dana.recall(what="records", about="kind=pitfall").split()[0]
    dana.record(kind="change", text=pitfall, details={"add_to": "rules#Pitfalls"})
    assert not dana.session.prompt(transcript_path=str(dana.transcript)).context
    assert dana.start().count("evicts") == 1
    dana.machine.ok("push", "--yes")
    assert wiki.raw("Rules") == RULES + "- Redis evicts jobs under load\n"
    assert kim.start().count("\n- Redis evicts jobs under load") == 1
