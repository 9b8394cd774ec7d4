"""Joining the files of one author's machines."""

import random
import re
from datetime import date

import pytest

from wikimem.agent.share.entries import render, split
from wikimem.agent.share.plan import Memo, plan
from wikimem.memory.notes.model import SECTIONS
from wikimem.memory.notes.read import parse
from wikimem.memory.notes.write import add_record, add_to_diary, new_diary


def deliver(local, server, memo=None):
    step = plan(split(local), split(server), set(), memo or Memo())
    return server if step.text is None else step.text, step.after


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("## A\n\n- a\n\n## B\n", "## A\n\n- b\n\n## B\n\n- c\n", "## A\n\n- a\n- b\n\n## B\n\n- c\n"),
        ("# T\n\n## A\n- a\n", "# T\n\n- b\n\n## B\n- c\n", "# T\n\n- b\n\n## A\n- a\n\n## B\n- c\n"),
        ("| x |\n|---|\n| a |\n\nEnd.\n", "| x  |\n| -- |\n| b |\n\nEnd.\n", "| x |\n|---|\n| a |\n| b |\n\nEnd.\n"),
        ("- a\n  ```\n  - x\n  ```\n", "```\n- x\n\n# y\n```\n", "- a\n  ```\n  - x\n  ```\n\n```\n- x\n\n# y\n```\n"),
        ("- same\n", "- same\n- same", "- same\n- same\n"),
        ("---\nowner: a\n---\n- a\n", "---\nowner: b\n---\n- b\n", "---\nowner: b\n---\n- a\n- b\n"),
    ],
)
def test_two_machines_files_are_joined_once_and_for_all(first, second, expected):
    server, one = deliver(first, "")
    server, two = deliver(second, server)
    assert server == expected
    assert deliver(first, server, one)[0] == deliver(second, server, two)[0] == expected


def test_a_withdrawn_entry_is_not_brought_back_by_a_machine_that_still_holds_it():
    server, desk = deliver("- old\n- kept\n", "")
    server, laptop = deliver("- old\n- kept\n", server)
    server, desk = deliver("- kept\n", server, desk)
    assert deliver("- old\n- kept\n", server, laptop)[0] == "- kept\n"


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("path", ["2026-03-05.md", "api/tasks.md", "api/pitfalls.md"])
def test_three_machines_end_with_all_their_entries_in_the_right_sections(path, seed):
    chance = random.Random(seed)
    is_diary = "/" not in path
    texts, memos, server = [new_diary(date(2026, 3, 5)) if is_diary else ""] * 3, [Memo()] * 3, ""
    for turn in range(40):
        n, action = chance.randrange(3), chance.random()
        own = re.findall(r"(?m)^.*entry\d+.*\n", texts[n])
        if action < 0.4 and is_diary:
            texts[n] = add_to_diary(texts[n], chance.choice(list(SECTIONS)), f"- entry{turn}")
        elif action < 0.4:
            texts[n] = add_record(texts[n], path[4:-4], f"entry{turn}", {})
        elif action < 0.6 and own:
            line = chance.choice(own)
            texts[n] = texts[n].replace(line, chance.choice(["", re.sub(r"entry\d+", f"entry{turn}", line)]))
        elif action < 0.7:  # A crash, before or after the push.
            step = plan(split(texts[n]), split(server), set(), memos[n])
            memos[n], server = step.before, chance.choice([server, server if step.text is None else step.text])
        else:
            server, memos[n] = deliver(texts[n], server, memos[n])
    for n in range(3):
        server, memos[n] = deliver(texts[n], server, memos[n])

    def entries(*texts):
        return sorted((entry.text, entry.kind) for text in texts for entry in parse(path, text).entries)

    assert entries(server) == entries(*texts)
    assert all(deliver(text, server, memo)[0] == server for text, memo in zip(texts, memos, strict=True))
    assert render(split(server)) == server


def test_a_tables_declaration_is_sent_but_not_counted_as_an_entry():
    text = "<!-- columns: Task -->\n\n| Task |\n|---|\n| Ship |\n"
    step = plan(split(text), [], set(), Memo())
    assert (step.text, step.added) == (text, 1)
