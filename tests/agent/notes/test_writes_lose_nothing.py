import json
import subprocess
import sys

import pytest

from support.project import Project
from wikimem.agent import notes

TOKEN = "ghp_" + "x7Kq92LmZp4Rv8TbN3cW6yHd1JfG5sAe0UoI"
WRITER = """
import sys
from wikimem.agent import notes
from wikimem.mirror import open_workspace
workspace = open_workspace()
for n in range(8):
    notes.add_note(workspace, f"note {sys.argv[1]} {n}")
    notes.add_record(workspace, "task", f"task {sys.argv[1]} {n}", project="p")
for n in range(3):
    notes.save_summary(workspace, notes.Summary(f"part {sys.argv[1]} {n}", ["Moved token checks"], state="Green"))
"""


def test_many_processes_write_at_once(project):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, str(n)], cwd=project.root) for n in range(6)]
    assert [writer.wait() for writer in writers] == [0] * 6
    entries, problems = notes.records(project.open(), status="all")
    assert len({entry.id for entry in entries}) == len({entry.text for entry in entries}) == 6 * 19
    assert not problems
    assert project.file("sessions/index").body.count("](") == 15


@pytest.mark.parametrize("begun", [False, True])
def test_two_teammates_days_merge_in_git(project, add, later, tmp_path, monkeypatch, begun):
    project.git("init", "-q")
    add("note", "-s", "tomorrow", "Renew the certificate")
    task = add("record", "task", "Old task", "-p", "p")
    later(days=1)
    if begun:
        add("note", "Common fact")
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "other")
    other = Project(tmp_path / "other")
    expected = {("task", "Renew the certificate")}
    expected |= {("facts", "Common fact")} if begun else set()
    for who, clone, sections in (("dana", project, "facts status tomorrow"), ("kim", other, "plan facts problems")):
        monkeypatch.setenv("WIKIMEM_AUTHOR", who)
        for section in sections.split():
            clone.ok("note", "-s", section, "-p", "p", f"{section} of {who}")
            expected.add(("task" if section == "tomorrow" else section, f"{section} of {who}"))
        for kind in ("task", "decision"):
            clone.ok("record", kind, f"{kind} of {who}", "-p", "p", "--reason", "Why not")
            expected.add((kind, f"{kind} of {who}"))
        clone.ok("save", "Auth", "--done", "Moved token checks", "--state", "Green")
    other.ok("mark", task, "done")
    project.commit()
    other.commit()
    project.git("pull", "--no-rebase", "--no-edit", other.root)

    entries, problems = notes.records(project.open())
    assert sorted((e.kind, e.text) for e in entries) == sorted([*expected, *[("summary", "Auth")] * 2])
    assert not problems
    assert project.file("2026-03-05").body.count("## ") == 5


def test_yesterdays_tomorrow_opens_the_plan_once_even_after_a_weekend(project, add, later):
    add("note", "-s", "tomorrow", "Renew the certificate")
    project.ok("mark", add("note", "-s", "tomorrow", "Already handled"), "done")
    later(days=3)
    assert "Left for today: Renew" in project.ok("owed").stdout
    add("note", "-s", "plan", "Review")
    add("note", "Fact")
    body = project.file("2026-03-07").body
    assert body.count("Renew") == 1 and body.index("Renew") < body.index("Review") < body.index("## Facts")
    assert "Already" not in body


@pytest.mark.parametrize(
    "words",
    [
        ("note", f"Use {TOKEN}"),
        ("note", "Fine", "--source", TOKEN),
        ("record", "decision", "Fine", "-p", "p", "--reason", TOKEN),
        ("record", "task", "Fine", "-p", TOKEN),
        ("save", "Auth", "--done", "Moved token checks", "--state", "Green", "--next", TOKEN),
        ("mark", "A2AAAA", "done", "--outcome", TOKEN),
    ],
)
def test_secrets_are_refused(project, words):
    result = project.run(*words)
    assert result.exit_code == 1 and "secret" in result.stderr and TOKEN not in result.output
    assert not (project.root / "memory").exists()


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (("note", " "), "empty"),
        (("note", "x", "-s", "ideas"), "plan, facts"),
        (("note", "x", "-s", "status"), "--project"),
        (("note", "x", "--supersedes", "A2AAAA"), "No entry has the id"),
        (("note", "x", "--link", "likes:A2AAAA"), "because-of"),
        (("note", "x", "--link", "blocks:A2AAAA:7"), "weight"),
        (("record", "idea", "x", "-p", "p"), "hypothesis"),
        (("record", "decision", "x", "-p", "p"), "needs its reason"),
        (("record", "reminder", "x", "-p", "p"), "needs its date"),
        (("record", "task", "x", "-p", "p", "--due", "soon"), "not a date"),
        (("record", "task", "x", "-p", ".."), "cannot be named"),
        (("record", "task", "x", "-p", "Sessions"), "cannot be named"),
        (("save", "Work", "--done", "Fixed some stuff"), "a title that names the work; what was done"),
        (("save", "Auth", "--done", "Moved token checks", "--state", "ok", "--decision", "Use JWT"), "the reason"),
        (("save", "Auth", "--done", "Moved token checks", "--state", "ok", "--checkpoint"), "the next step"),
        (("save", "--from", "-"), "not JSON"),
    ],
)
def test_bad_input_is_refused_with_its_cause(project, words, told):
    result = project.run(*words)
    assert result.exit_code and told in result.stderr
    assert not (project.root / "memory").exists()


def test_names_stay_inside_the_folder(project, save):
    assert project.ok("record", "task", "x", "-p", "../../Биллинг API", "--json").json["path"] == (
        "memory/биллинг-api/tasks.md"
    )
    saved = save("../../etc/passwd\n## Next steps")
    assert project.file(f"sessions/2026-03-04-{saved}-etc-passwd-next-steps").path.is_file()


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks")
def test_a_symlink_is_not_written_through(project, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (project.root / "memory").mkdir()
    (project.root / "memory/p").symlink_to(tmp_path / "elsewhere")
    assert "outside the workspace" in project.run("record", "task", "x", "-p", "p").stderr
    assert not list((tmp_path / "elsewhere").iterdir())


def test_the_index_keeps_fifteen_and_what_was_typed_into_it(project, save, later, listed):
    save("Part 0")
    project.file("sessions/index").append("\nAsk Kim about these.\n")
    for n in range(1, 17):
        later(seconds=5)
        save(f"Part {n}")
    index = project.file("sessions/index").body
    assert index.count("](") == 15 and index.index("Part 16") < index.index("Part 2]") < index.index("Ask Kim")
    assert sorted(path.name[18:] for path in (project.root / "memory/sessions/archive").iterdir()) == [
        "part-0.md",
        "part-1.md",
    ]
    assert len(listed("records", "--kind", "summary", "--status", "all")) == 17


def test_the_final_summary_replaces_its_own_checkpoint_only(project, save, later, listed, monkeypatch):
    mine = save("Refactor auth", "--checkpoint", "--next", "Move logout", "--session", "one")
    save("Tune cache", "--checkpoint", "--next", "Measure hits", "--session", "two")
    monkeypatch.setenv("WIKIMEM_AUTHOR", "kim")
    save("Refactor auth", "--checkpoint", "--next", "Read it")
    monkeypatch.setenv("WIKIMEM_AUTHOR", "dana")
    later(days=1)
    assert "Interrupted work: Refactor auth. Next: Move logout" in project.ok("owed").stdout
    assert save("Login middleware", "--session", "one") == mine
    assert sorted(listed("records", "--kind", "checkpoint")) == ["Refactor auth", "Tune cache"]
    assert "Refactor auth" not in project.ok("owed").stdout
    assert "Move logout" in next((project.root / ".wikimem/checkpoints").iterdir()).read_text()


def test_a_summary_may_come_as_json(project, listed):
    parts = {"title": "Auth", "done": "Moved token checks", "state": "Green", "decisions": ["JWT because of the app"]}
    project.ok("save", "--from", "-", stdin=json.dumps(parts))
    assert listed("records", "--kind", "decision") == ["JWT because of the app"]


def test_notes_raise_no_findings_and_the_gate_does_not_import_them(project, add, save):
    add("note", "Fact")
    add("record", "task", "Task", "-p", "p")
    save("Auth")
    assert project.run("status", "--json").json["files"] == []
    script = "import sys\nfrom wikimem.cli.app import run\nrun(['status'])\nrun(['check'])\nprint(list(sys.modules))"
    modules = subprocess.run([sys.executable, "-c", script], cwd=project.root, capture_output=True, text=True).stdout
    assert "wikimem.mirror.sync.run" in modules and ".notes" not in modules


def test_an_id_that_another_file_holds_is_not_given_again(project, add, monkeypatch):
    drawn = iter(["A2AAAA", "A2AAAA", "B2BBBB"])
    monkeypatch.setattr("wikimem.agent.notes.notebook.new_id", lambda: next(drawn))
    assert [add("note", "One"), add("record", "task", "Two", "-p", "p")] == ["A2AAAA", "B2BBBB"]


def test_a_file_over_the_limit_is_named_and_left_alone(project):
    diary = project.file("2026-03-04").write("- a fact\n" * 600_000)
    assert "memory/2026-03-04.md: it is larger than the limit" in project.run("note", "More").stderr
    assert "memory/2026-03-04.md:1: it is larger" in project.ok("records").stderr
    assert diary.path.stat().st_size == 5_400_000
