"""Each thing is one entry, wherever it is mentioned: nothing is dropped, and nothing comes twice."""

import pytest

OLD_SUMMARY = """---
saved: 2026-03-03T17:00:00Z
author: dana
{}---
# Queue work

## Decisions

- Queue in Redis | reason: it is fast

## Pitfalls

- Redis evicts jobs

## Next steps

- [ ] Move the workers
"""
OLD_PATH = "sessions/2026-03-03-A2AAAA-queue-work"


@pytest.fixture
def owed(project):
    return lambda: [debt["text"] for debt in project.ok("owed", "--json").json["owed"]]


@pytest.fixture
def decide(add):
    return lambda text, *more: add("record", "decision", text, "--reason", "it is fast", *more)


def test_a_summarys_lessons_and_steps_are_records_that_it_cites(project, save, listed):
    save("Auth", "--decision", "Keep JWT because the app is old", "--pitfall", "Clocks drift", "--next", "Drop v1")

    entries = project.ok("records", "-p", "general", "--json").json["entries"]

    assert sorted((e["path"], e["text"], e["reason"]) for e in entries) == [
        ("memory/general/decisions.md", "Keep JWT", "the app is old"),
        ("memory/general/pitfalls.md", "Clocks drift", None),
        ("memory/general/tasks.md", "Drop v1", None),
    ]
    summary = next((project.root / "memory/sessions").glob("2*.md")).read_text()
    assert all(f"cites: {entry['id']}" in summary for entry in entries)
    assert listed("tasks") == listed("records", "--kind", "next") == ["Drop v1"]
    assert len(listed("records")) == 4


@pytest.mark.parametrize("made_by_0_1", [False, True])
def test_a_final_summary_keeps_its_checkpoints_lessons(project, save, listed, owed, made_by_0_1):
    if made_by_0_1:
        project.file(OLD_PATH).write(OLD_SUMMARY.format("checkpoint: true\n"))
    else:
        lessons = ("--decision", "Queue in Redis because it is fast", "--pitfall", "Redis evicts jobs")
        save("Queue work", "--checkpoint", *lessons, "--next", "Move the workers")

    said = project.ok("save", "Queue work", "--done", "Moved token checks", "--state", "Green").stdout

    assert sorted(listed("records")) == ["Move the workers", "Queue in Redis", "Queue work", "Redis evicts jobs"]
    assert "Redis evicts jobs" in project.ok("search", "evicts", "--words").stdout
    assert "(Move the workers) is open: close it if done" in said
    assert owed() == []


def test_a_final_summary_does_not_revive_what_was_reversed_since_its_checkpoint(project, save, decide, listed):
    redis = ("--decision", "Queue in Redis because it is fast")
    save("Queue work", "--checkpoint", *redis, "--next", "Move the workers")
    decide("Queue in Postgres", "--supersedes", decide("Queue in Redis"))

    save("Queue work", *redis)

    assert listed("records", "--kind", "decision") == ["Queue in Postgres"]


@pytest.mark.parametrize("twin", ["new summary", "old summary", "old summary and old record"])
def test_a_superseded_decision_is_current_nowhere(project, save, decide, listed, twin):
    if twin != "new summary":
        project.file(OLD_PATH).write(OLD_SUMMARY.format(""))
    if twin == "old summary and old record":
        project.file("billing/decisions").write("- 2026-03-03 17:00Z Queue in Redis | by: dana | id: B2BBBB\n")
    old = decide("Queue in Redis", "-p", "billing")
    save("Queue work", "--decision", "queue in redis, because it is simple.")
    assert listed("records", "--kind", "decision") == ["Queue in Redis"]

    new = decide("Queue in Postgres", "--supersedes", old)

    assert listed("records", "--kind", "decision") == ["Queue in Postgres"]
    assert "Queue in Redis" not in project.ok("brief").stdout
    steps = project.ok("why", "Why is the queue in Redis?", "--json").json["steps"]
    assert [(step["id"], step["entry"]["status"]) for step in steps] == [(old, "superseded"), (new, "open")]
    assert steps[0]["entry"]["reason"] == "it is fast; it is simple."
    hits = project.ok("search", "queue redis", "--words", "--limit", "20", "--json").json["hits"]
    assert {hit["stale"] for hit in hits if "queue in redis" in hit["text"].lower()} == {True}


def test_a_twin_that_0_1_left_current_is_closed_with_its_record(project, listed):
    project.file(OLD_PATH).write(OLD_SUMMARY.format(""))
    project.file("billing/decisions").write(
        "- 2026-03-03 17:00Z Queue in Redis | by: dana | id: B2BBBB | status: superseded | since: 2026-03-03 17:00Z\n"
    )
    assert listed("records", "--kind", "decision") == []


def test_next_steps_are_owed_for_30_days_whatever_is_saved_later(project, save, later, owed, listed):
    project.file(OLD_PATH).write(OLD_SUMMARY.format(""))
    save("Auth", "--next", "Drop v1", "--next", "Tell Kim")
    later(days=20)
    for n in range(16):
        later(seconds=5)
        save(f"Part {n}", *["--next", "Tell Kim"] * (n == 3), *["--next", f"Step {n}"] * (n > 12))
    steps = ["Step 15", "Step 14", "Step 13", "Tell Kim", "Drop v1", "Move the workers"]
    assert owed() == [f"Next step: {step}" for step in steps]
    assert all(project.ok("brief").stdout.count(step) == 1 for step in steps)

    later(days=11)

    assert owed() == [f"Next step: {step}" for step in steps[:4]]
    assert "Drop v1" in listed("tasks")


def test_a_next_step_can_be_put_off(project, save, add, owed, later):
    save("Auth", "--next", "Drop v1")
    project.ok("mark", add("record", "task", "Drop v1"), "--due", "10d")
    assert owed() == []
    later(days=10)
    assert owed() == ["Due today: Drop v1"]


@pytest.mark.parametrize("how", ["by its id", "by a tick in the plan", "as 0.1 wrote it"])
def test_closing_a_note_for_tomorrow_closes_it_after_it_was_carried(project, add, later, owed, listed, how):
    if how == "as 0.1 wrote it":
        project.file("2026-03-04").write("## For tomorrow\n\n- 10:00Z Renew it | by: dana | id: A2AAAA\n")
        project.file("2026-03-05").write("## Plan\n\n- [ ] Renew it | carried: 2026-03-04 | by: dana | id: B2BBBB\n")
    first = "A2AAAA" if how == "as 0.1 wrote it" else add("note", "-s", "tomorrow", "Renew it")
    for day in ("Thursday", "Friday"):
        later(days=1)
        add("note", f"It is {day}")
        assert owed() == ["Left for today: Renew it"]
        assert listed("records").count("Renew it") == 1

    if how == "by a tick in the plan":
        project.file("2026-03-06").replace("[ ]", "[x]")
    else:
        project.ok("mark", first, "done")
        assert "[ ]" not in project.file("2026-03-05").body + project.file("2026-03-06").body

    assert owed() == []
    assert "Renew it" not in listed("records")


def test_a_repeat_adds_what_is_new_to_the_open_entry(project, add):
    cause = add("note", "The certificate ends")
    first = add("record", "task", "Renew it", "-p", "ops", "--owner", "kim", "--due", "friday")

    more = ("--owner", "bo", "--due", "saturday", "--link", f"because-of:{cause}")
    said = project.ok("record", "task", "renew  it.", "-p", "web", *more).stdout

    assert first in said and "already there" in said and "It was due 2026-03-06." in said
    (task,) = project.ok("tasks", "--json").json["entries"]
    assert (task["owner"], task["due"], task["links"][0]["target"]) == ("kim, bo", "2026-03-07", cause)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("note", "Pass -f"), ("note", "Pass -F")),
        (("note", "It is DNS"), ("record", "hypothesis", "It is DNS")),
        (("note", "On track", "-s", "status", "-p", "a"), ("note", "On track", "-s", "status", "-p", "b")),
        (("note", "Frozen", "--expires", "2026-03-01"), ("note", "Frozen")),
        (("record", "decision", "Queue — Redis because x"), ("record", "decision", "Queue — Postgres because x")),
    ],
)
def test_entries_that_only_look_alike_stay_apart(add, one, other):
    assert add(*one) != add(*other)


def test_the_words_of_a_closed_entry_make_a_new_one(project, add, decide, listed):
    done = add("record", "task", "Renew it")
    project.ok("mark", done, "done")
    assert add("record", "task", "Renew it") != done
    old = decide("Queue in Redis")
    assert decide("Queue in Redis", "--supersedes", old) != old
    assert sorted(listed("records")) == ["Queue in Redis", "Renew it"]


def test_why_takes_a_question(project, decide):
    queue = decide("Queue the webhooks in Postgres")
    decide("Keep sessions in Redis")
    for question in ("Why did we decide to use Postgres for queueing?", f"What led to {queue}?"):
        assert project.ok("why", question).stdout.startswith(queue)
    assert project.run("why", "Why is the Postgres invoice export so slow on Mondays?").exit_code == 1


def test_a_lesson_reaches_the_wiki_by_a_persons_push(project, wiki, add, decide):
    wiki.write("Lessons", "# Lessons\n\n## Pitfalls\n\n* Clocks drift\n\n## Decisions\n\nNone so far.\n")
    project.link("lessons", "wiki:Lessons")
    pitfall, decision = add("record", "pitfall", "# is no comment\nin JSON"), decide("Queue in Redis")

    assert "no heading 'Traps'" in project.run("mark", pitfall, "--add-to", "lessons#Traps").stderr
    assert "wikimem push lessons" in project.ok("mark", pitfall, "--add-to", "lessons#pitfalls").stdout
    for _ in range(2):
        project.ok("mark", decision, "--add-to", "memory/lessons.md")
    assert "Redis" not in wiki.raw("Lessons")
    project.ok("push", "--yes")

    assert wiki.raw("Lessons") == (
        "# Lessons\n\n## Pitfalls\n\n* Clocks drift\n* \\# is no comment in JSON\n\n## Decisions\n\nNone so far.\n\n"
        "* Queue in Redis. Reason: it is fast\n"
    )
    reversal = project.ok("record", "decision", "Queue in SQL because it lasts", "--supersedes", decision)
    assert "memory/lessons.md still says it" in reversal.stdout
    assert "still holds" in project.run("mark", decision, "--add-to", "lessons").stderr
