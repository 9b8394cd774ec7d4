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


def test_warnings_share_one_line(project, wiki, rules):
    project.file("a").write("A.\n")
    project.file("b").write("B.\n")
    wiki.stop()

    [line] = [line for line in project.ok("brief").stdout.splitlines() if "ownerless" in line]

    assert line.startswith("Warnings: ownerless: a, b; wiki: ")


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
    edit("Tuesday.", "Sunday." if review else f"Sunday with {SECRET}.")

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

    assert "oversize: long" in fitting
    assert "Correction: never on Friday." in fitting
    assert "Deploy on Friday." not in too_big
    assert "NOT LOADED: it does not fit the budget (oversize). Read it" in too_big


def test_a_file_on_demand_is_named_and_not_loaded(project, rules):
    project.set("files.rules.load", "on-demand")

    text = project.ok("brief").stdout

    assert "Read it when you need it." in text
    assert "Tuesday" not in text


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
