from datetime import date

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from wikimem.config.text import decode
from wikimem.memory.notes import write
from wikimem.memory.notes.fields import cleaned, item
from wikimem.memory.notes.model import KINDS, SECTIONS
from wikimem.memory.notes.read import closed_lines, parse
from wikimem.memory.notes.summary import Summary, render

pytestmark = pytest.mark.slow

PIECES = [
    *("\n", "\r\n", "\u2028", " ", "  ", "\t", "|", "\\", "\\|", "-", "- ", "---", "*", "`", "```", "~~", "~~~", ">"),
    *("## Plan", "# ", "<br>", "<BR/>", "<!--", "-->", "[x] ", "[ ] ", "| id: AAAAAA", "| status: done", "reason:"),
    *("by: kim", "**", "2026-01-02 ", "09:30 ", "pm ", "1. ", "порт", "a", "=======", "<<<<<<< x", "| --- |", "\x1b"),
]
raw_texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
texts = st.one_of(raw_texts, st.text(max_size=12)).map(cleaned).filter(bool)
typed_files = st.lists(raw_texts, max_size=10).map(lambda lines: decode("\n".join(lines).encode()))
many = settings(max_examples=200)
DIARY = "2026-03-04.md"


def keeps_lines(before, after):
    rest = iter(after.split("\n"))
    return all(line in rest for line in before.split("\n") if line.strip())


@many
@given(st.lists(st.tuples(st.sampled_from(list(SECTIONS)), texts, texts), min_size=1, max_size=4))
def test_a_diary_gives_back_what_was_written(notes):
    text = write.new_diary(date(2026, 3, 4))
    for n, (section, body, source) in enumerate(notes):
        text = write.add_to_diary(text, section, item(body, {"source": source, "id": f"A2AAA{n}"}, lead="10:00Z"))
    entries, problems = parse(DIARY, text)
    assert [(e.kind, e.text, e.fields["source"]) for e in sorted(entries)] == notes
    assert not problems and all(entry.is_open for entry in entries)
    assert MarkdownIt().render(text).count("<h2>") == 5


@many
@given(st.sampled_from(list(KINDS)), texts, texts.map("x{}".format), texts.map("x{}".format))
def test_a_record_gives_back_what_was_written_and_changed(kind, body, reason, outcome):
    path, added = f"p/{KINDS[kind]}.md", {"added": "2026-03-04 10:00-05:00"}
    text = write.add_record("", kind, "Older", added | {"id": "B2BBBB"})
    text = write.add_record(text, kind, body, added | {"reason": reason, "id": "A2AAAA"})
    text = write.with_fields(text, parse(path, text).entries[0], {"status": "done", "outcome": outcome})
    (new, old), problems = parse(path, text)
    assert (new.id, new.text, new.fields["reason"], new.fields["outcome"]) == ("A2AAAA", body, reason, outcome)
    assert (old.text, old.is_open, problems, new.at.isoformat()) == ("Older", True, [], "2026-03-04T15:00:00+00:00")
    assert closed_lines(path, text) == {new.line}


@many
@given(texts, texts, texts)
def test_a_summary_gives_back_what_was_written(done, step, author):
    text = render(
        Summary("Title", [done], state=done),
        {"author": author},
        {"next": [item(step, {"cites": "B2BBBB"}, lead="[ ]")]},
    )
    entries = parse("sessions/2026-03-04-A2AAAA-t.md", text).entries
    expected = [("summary", "Title"), ("work", done), ("state", done), ("next", step)]
    assert [(entry.kind, entry.text) for entry in entries] == expected
    assert all(entry.is_open for entry in entries) and entries[-1].cites == "B2BBBB"
    assert entries[0].fields["by"] == " ".join(author.split())


def test_a_summarys_header_is_yaml():
    text = render(Summary("Title", state="x"), {"author": "O'Neil: #1", "saved": "2026-03-04T10:00:00+01:00"}, {})
    assert yaml.safe_load(text.split("---")[1])["author"] == "O'Neil: #1"


@settings(max_examples=400)
@given(typed_files, st.sampled_from([*SECTIONS, "decision", "task"]))
def test_a_write_into_any_file_keeps_its_lines_and_can_be_read(before, kind):
    if kind in SECTIONS:
        path, after = DIARY, write.add_to_diary(before, kind, item("New", {"id": "Z9ZZZZ"}, lead="10:00Z"))
    else:
        path, after = f"p/{KINDS[kind]}.md", write.add_record(before, kind, "New", {"id": "Z9ZZZZ"})
    assert [(e.kind, e.text) for e in parse(path, after).entries if e.id == "Z9ZZZZ"] == [(kind, "New")]
    assert keeps_lines(before, after) or (kind == "task" and "|" in before)


CLEAN = """# 2026-03-04

## Facts

- 09:30 Порт 8443 | source: nginx.conf | by: dana | id: A2AAAA

## For tomorrow

- 17:00 Renew it | status: done | id: B2BBBB
"""
EDITS = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "mixed endings": CLEAN.replace("\n", "\r\n", 3).encode(),
    "no-break spaces": CLEAN.replace(" ", "\xa0").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "no final newline": CLEAN.rstrip().encode(),
    "heading case": CLEAN.replace("## Facts", "### FACTS:").replace("## For tomorrow", "**На завтра**").encode(),
    "setext": CLEAN.replace("## Facts", "Facts\n-----").encode(),
    "stars": CLEAN.replace("\n- ", "\n *  ").encode(),
    "numbers": CLEAN.replace("\n- ", "\n1. ").encode(),
    "wrapped": CLEAN.replace(" 8443 | source:", "\n  8443 |\n  source:").encode(),
    "sub-items": CLEAN.replace(" | source:", "\n  - Source:").encode(),
    "clock": CLEAN.replace("09:30", "**9:30**").replace("17:00", "5:00 pm -").encode(),
    "checkbox": CLEAN.replace("- 17:00", "- [x] 17:00").replace(" | status: done", "").encode(),
    "reordered": "## ".join(CLEAN.split("## ")[n] for n in (0, 2, 1)).encode(),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_hand_edited_diary_is_read_as_the_clean_one_and_keeps_its_bytes(project, listed, edit):
    def meaning(text):
        return sorted((e.id, e.kind, e.text, e.at, e.status, e.fields.get("source")) for e in parse(DIARY, text)[0])

    assert meaning(decode(EDITS[edit])) == meaning(CLEAN)
    file = project.file("2026-03-04").write(EDITS[edit])
    project.ok("note", "Новый факт")
    project.ok("note", "-s", "problems", "Disk full")
    after = iter(file.path.read_bytes())
    assert all(byte in after for byte in EDITS[edit])
    assert keeps_lines(decode(EDITS[edit]), decode(file.path.read_bytes()))
    assert listed("records", "--kind", "facts") == ["Новый факт", "Порт 8443"]
    assert listed("records", "--kind", "problems") == ["Disk full"]


@pytest.mark.parametrize("spelled", ["2026-03-06", "6 March 2026", "Mar 6, 2026", "06.03.2026", "6 марта 2026"])
def test_dates_are_read_in_other_spellings(spelled):
    (row,), problems = parse("p/plan.md", f"Срок | Задача\n:-:|---\n**{spelled}** | Ship\n")
    (record,) = parse("p/decisions.md", f"* {spelled}: Ship | reason: ready\n").entries
    assert (row.text, row.due, problems) == ("Ship", date(2026, 3, 6), [])
    assert (record.text, record.at.date()) == ("Ship", date(2026, 3, 6))


def test_a_typed_span_of_time_is_not_a_zone():
    (entry,) = parse(DIARY, "- 09:00-10:00 Planning\n").entries
    assert (entry.text, entry.at.hour) == ("09:00-10:00 Planning", 9)


def test_examples_in_code_and_comments_are_no_entries():
    text = "```\n- fenced\n```\n<!--\n- hidden\n-->\n- real | by: kim\n- other | by: bo\n"
    assert [entry.text for entry in parse(DIARY, text).entries] == ["real", "other"]
    assert [*dict.fromkeys(e.fields["by"] for e in parse(DIARY, text).entries if "by" in e.fields)] == ["kim", "bo"]


def test_bad_files_are_named_by_line_and_stop_nothing(project):
    project.file("a/tasks").write("| Task | Due |\n|---|---|\n| Vague | 03/04/2026 |\n| Clear | 2026-03-05 |\n")
    broken = project.file("b/tasks").write("# Tasks\nПривет".encode("cp1251"))
    result = project.ok("tasks")
    assert "Clear" in result.stdout and "Vague" in result.stdout
    assert "memory/a/tasks.md:3: due: '03/04/2026' is ambiguous" in result.stderr
    assert "memory/b/tasks.md:2: it is not UTF-8" in result.stderr
    before = broken.path.read_bytes()
    assert "memory/b/tasks.md:2" in project.run("record", "task", "More", "-p", "b").stderr
    assert broken.path.read_bytes() == before


def test_marking_a_row_leaves_the_rest_as_typed(project):
    file = project.file("a/deadlines").write(
        "Intro.\n\n| Milestone | Deadline   | Status |\n|:----------|------------|--------|\n"
        "| Beta      | 2026-03-05 | WIP    |\n| Beta      | 2026-04-05 |        |\n"
    )
    first, second = (entry["id"] for entry in project.ok("tasks", "--json").json["entries"])
    project.ok("mark", first, "done")
    lines = file.path.read_text().splitlines()
    assert lines[2] == "| Milestone | Deadline   | Status | Since | ID |"
    assert lines[4:] == [
        f"| Beta      | 2026-03-05 | done   | 2026-03-04 10:00Z | {first} |",
        "| Beta      | 2026-04-05 |        |",
    ]
    assert [entry["id"] for entry in project.ok("tasks", "--json").json["entries"]] == [second]
