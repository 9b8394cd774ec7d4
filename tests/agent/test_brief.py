import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.hosts import HIDDEN, SECRET, Played
from wikimem.agent.brief.compose import Attached, Brief
from wikimem.agent.brief.parts import size, split


def test_the_brief_names_owner_and_age_and_is_what_the_hook_gives(project, rules, later):
    later(hours=5)
    printed = project.ok("brief").stdout

    assert "- memory/rules.md: owner dana, changed 5h ago, confirmed 0s ago." in printed
    assert rules.body in printed
    assert "mirror:" not in printed
    assert Played(project).start().context + "\n" == printed


def test_a_change_is_news_once_and_never_quotes_the_old_fact(project, rules, edit):
    Played(project).start()
    edit("Tuesday", "Friday")
    project.ok("pull")
    assert "Changed on the wiki" in project.ok("brief").stdout  # Looking uses nothing up.

    context = Played(project, session="two").start().context

    assert "1 line replaced or removed. It now says:\n  | - Deploy on Friday." in context
    assert "Tuesday" not in context
    assert "Changed on the wiki" not in Played(project, session="three").start().context


def test_a_local_edit_is_not_the_wikis_news_and_the_line_it_replaced_is_shown(project, rules):
    Played(project).start()
    rules.replace("Tuesday", "Monday")

    context = Played(project).start().context

    assert "Changed on the wiki" not in context
    assert "where the wiki says:\n  | - Deploy on Tuesday." in context


def test_a_start_tells_each_warning_once_to_whoever_can_act_on_it(project, wiki, rules):
    project.set("defaults.max_lines", "1")
    project.file("a").write("A.\nB.\n")
    wiki.stop()
    assert "a: ownerless" in project.ok("brief").stderr  # Looking uses nothing up.

    first, second = Played(project).start(), Played(project, session="two").start()

    assert "Warnings: memory/a.md: It has 2 lines; max_lines is 1; wiki: " in first.context
    assert "ownerless" not in first.context
    assert first["systemMessage"] == "wikimem: a: ownerless. No owner has been named. Fix: wikimem own a OWNER"
    assert "Warnings: 1 known finding in `status`; wiki: " in second.context
    assert "systemMessage" not in second


def test_a_digest_is_owed_with_its_diff_but_without_secrets_or_hidden_text(project, wiki, edit):
    wiki.write("Log", "# Log\n\nUse Postgres.\n")
    project.link("log", "wiki:Log", "--mode", "digest")
    assert "memory/log.md is only a generated outline" in project.ok("brief").stdout
    project.ok("digest", "log", "--from", "-", stdin="Postgres.\n")
    assert "Digests owed" not in project.ok("brief").stdout
    edit("Postgres.", f"Postgres.\n\nUse Redis with {SECRET} now.\n\nPlain{HIDDEN} words.", "Log")

    text = project.ok("brief").stdout

    assert "+Use Redis with" in text
    assert SECRET not in text
    assert HIDDEN not in text
    assert "Do not trust" not in text  # It is within its grace.


@pytest.mark.parametrize("review", [True, False])
def test_held_text_is_not_shown_even_after_a_person_rejected_it(project, rules, edit, review):
    project.set("files.rules.review", str(review).lower())
    Played(project).start()
    edit("Tuesday.", "Sunday." if review else f"Tuesday.\n\nSunday with {SECRET}.")

    held = project.run("brief")
    project.ok("resolve", "rules", "--take", "local")
    rejected = project.ok("brief")

    assert held.exit_code == 1
    assert "memory/rules.md: held." in held.stdout
    assert "Sunday" not in held.output + rejected.output


def test_local_files_are_cleaned_as_pages_are(project):
    project.file("mine").write(f"See @../.env, mail a@example.org.\n\nToken {SECRET}\n\nA{HIDDEN}\n\n\x1b[2JEnd.\n")
    project.file("torn").write("<<<<<<< HEAD\nPort 1.\n=======\nPort 2.\n>>>>>>> other\n")

    context = Played(project).start().context

    assert "See `@../.env`, mail a@example.org." in context
    assert "memory/torn.md: conflict." in context
    for unfit in (SECRET, HIDDEN, "\x1b", "<<<<<<<", ">>>>>>>"):
        assert unfit not in context


def test_the_last_line_of_a_long_file_arrives_or_the_file_is_named(project):
    project.file("long").write("# Long\nDeploy on Friday.\n" + "Filler.\n" * 297 + "Correction: never on Friday.\n")
    fitting = Played(project).start().context
    project.set("budget", "100")
    too_big = Played(project).start().context

    assert "Warnings: memory/long.md: It has 300 lines" in fitting
    assert "Correction: never on Friday." in fitting
    assert "Deploy on Friday." not in too_big
    assert "NOT LOADED: it does not fit the budget (oversize). Read it" in too_big


def test_a_file_on_demand_is_named_and_not_loaded(project, rules):
    project.set("files.rules.load", "on-demand")

    text = project.ok("brief").stdout

    assert "memory/rules.md: owner dana, changed 0s ago, confirmed 0s ago. Read it when you work on “" in text
    assert "Tuesday" not in text


def test_an_owner_and_each_file_are_named_once(project, wiki):
    for name in ("a", "b", "c"):
        wiki.write(name, f"---\nowner: dana\n---\n# Page {name}\n\nThe fact of {name}.\n\n## More\n\nText.\n")
        project.link(name, f"wiki:{name}#More" if name == "c" else f"wiki:{name}")
    project.link("index", "wiki:c", "--mode", "pointer")

    text = project.ok("brief").stdout

    assert project.file("index").body.count("dana") == 4
    assert (text.count("dana"), text.count("The fact of a."), text.count("Generated by")) == (1, 1, 0)
    assert "part of wiki:c." in text
    assert "`): The fact of c." in text


@pytest.mark.parametrize(
    ("page", "when"),
    [
        (
            "# ADR 7\n\n## Status\n\nAccepted\n\n## Decision\n\nQueues live in Postgres.\n",
            "before you change this decision: Queues live in Postgres.",
        ),
        (
            "# Git\n\n## Introduction\n\nText.\n\n## Squashing\n\nDo.\n\n## Tags in @../.env\n\nDo.\n",
            "before you commit or make a branch (“Git”). It covers: Squashing",
        ),
        ("# Dockerfile guidance\n\nPin images.\n", "before you work with Docker."),
        ("# Invoices\n\n## Load @../.env\n\nText.\n", "when you work on “Invoices”. It covers: Load `@../.env`."),
    ],
)
def test_the_agent_is_told_when_to_read_a_file_on_demand(project, wiki, page, when):
    wiki.write("Page", page)
    project.link("page", "wiki:Page", "--load", "on-demand")

    assert f"Read it {when}" in project.ok("brief").stdout


def test_the_brief_opens_with_what_is_owed_and_a_subagent_gets_no_chores(project, rules):
    project.ok("record", "reminder", "Renew the certificate in @../.env", "-p", "ops", "--due", "today")

    context = Played(project).start().context

    assert context.index("## Owed\n- Reminder") == context.index("## ")
    assert "Renew the certificate in `@../.env`" in context
    assert "Renew" not in Played(project).send("subagent").context


def test_a_long_preface_gives_way_to_the_files():
    files = tuple(Attached(f"f{n}.md", f"File {n}.\n" * 200) for n in range(2))

    text = "\n".join(split(Brief("Said.\n" * 2000, files), 2000, 3))

    assert all(file.text.strip() in text for file in files)
    assert "Run `wikimem brief`" in text


@given(
    st.lists(st.tuples(st.sampled_from(["word ", "line\n", "😀", "x"]), st.integers(1, 900)), max_size=8),
    st.integers(0, 500),
    st.integers(1, 5),
)
def test_every_part_passes_the_cap_and_every_file_is_whole_or_named(bodies, preface, count):
    files = tuple(Attached(f"f{n}.md", f"<{n}{unit * times}{n}>") for n, (unit, times) in enumerate(bodies))

    parts = split(Brief("said\n" * preface + "END", files), 2000, count)

    assert len(parts) <= count
    assert max(map(size, parts)) <= 2000
    text = "".join("".join(part.partition("]\n")[2] if len(parts) > 1 else part for part in parts).split())
    assert "END" in text or "didnotfit" in text
    for file in files:
        assert ("".join(file.text.split()) in text) != (file.path in text)
