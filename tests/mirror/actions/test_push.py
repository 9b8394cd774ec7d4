"""Local edits on their way back to the wiki."""

import pytest

from wikimem.mirror.actions import push

PAGE = (
    "We deploy on Tuesday.\n\n## Ports\n\n- The api is on 8080.\n- Search is on 9200.\n\n"
    "## Office\n\nThe printer is upstairs.\n"
)
WRITABLE = ["folder", "git", "mediawiki", "dokuwiki", "confluence", "confluence-dc", "notion"]


def on(*kinds):
    return pytest.mark.parametrize("wiki", kinds, indirect=True)


@pytest.fixture
def wiki(open_wiki, request):
    return open_wiki(getattr(request, "param", "folder"))


@pytest.fixture
def rules(wiki, project):
    return project.link("rules", f"wiki:{wiki.write('Rules', PAGE)}")


@on(*WRITABLE)
def test_a_round_trip_changes_one_word_and_then_nothing(wiki, project, rules):
    before = wiki.raw("Rules")
    rules.replace("Tuesday", "Monday")
    assert "[-Tuesday-]{+Monday+}" in project.ok("push", "--dry-run").stdout
    assert project.run("push").exit_code == 2
    assert wiki.raw("Rules") == before
    project.ok("push", "--yes")
    assert wiki.raw("Rules") == before.replace("Tuesday", "Monday")
    assert project.findings("rules") <= {"ownerless"}
    settled = project.snapshot()
    project.ok("pull")
    assert "Nothing to push" in project.ok("push", "--yes").stderr
    assert project.snapshot() == settled


@on(*WRITABLE)
def test_a_colleagues_edit_during_the_question_is_merged_or_reported(wiki, project, rules):
    rules.replace("Tuesday", "Monday")
    (outgoing,) = push.prepare(project.open()).files
    wiki.write("Rules", PAGE.replace("upstairs", "downstairs"))
    push.send(project.open(), outgoing, "Edit")
    assert all(word in text for word in ("Monday", "downstairs") for text in (wiki.raw("Rules"), rules.body))
    assert project.findings("rules") <= {"ownerless"}

    rules.replace("Monday", "Sunday")
    (outgoing,) = push.prepare(project.open()).files
    wiki.write("Rules", PAGE.replace("upstairs", "downstairs").replace("Tuesday", "Friday"))
    with pytest.raises(push.WikimemError, match="conflict"):
        push.send(project.open(), outgoing, "Edit")
    assert ("Friday" in wiki.raw("Rules"), "Sunday" in rules.body) == (True, True)


@on("folder", "mediawiki")
def test_sections_and_pages_each_get_their_own_edits(wiki, project):
    first, second = wiki.write("Rules", PAGE), wiki.write("Oncall", "Call the desk first.\n")
    sheet = project.link("sheet", f"wiki:{first}#Office", f"wiki:{second}", f"wiki:{first}#Ports")
    before = wiki.raw("Rules")
    for old, new in (("upstairs", "downstairs"), ("9200", "9300"), ("desk first.\n", "desk first.\n\nThen wait.\n")):
        sheet.replace(old, new)
    body = sheet.body
    project.ok("push", "--yes")
    assert wiki.raw("Rules") == before.replace("upstairs", "downstairs").replace("9200", "9300")
    assert wiki.raw("Oncall").split() == ["Call", "the", "desk", "first.", "Then", "wait."]
    assert (sheet.body, project.findings("sheet")) == (body, {"ownerless"})


def test_a_section_whose_heading_stands_twice_is_not_pushed(wiki, project):
    page = wiki.write("Rules", PAGE)
    ports, before = project.link("ports", f"wiki:{page}#Ports"), wiki.raw("Rules")
    ports.replace("- Search", "\n## Ports\n\n- Search")
    result = project.run("push", "--yes")
    assert (result.exit_code, wiki.raw("Rules")) == (1, before)
    assert "'Ports' stands twice" in result.output


@pytest.mark.parametrize(
    ("body", "pieces"),
    [
        ("- a\n- new\n\n- b\n", ["- a\n- new\n", "- b\n"]),
        ("- a\n\n- new\n- b\n", ["- a\n", "- new\n- b\n"]),
        ("- a\n\nnew\n\n- b\n", ["- a\n\nnew\n", "- b\n"]),
        ("- A\n\n- B\n", ["- A\n", "- B\n"]),
        ("- a\n- b\n", ["- a\n", "- b\n"]),
        ("- b\n", ["", "- b\n"]),
        ("- a\n", ["- a\n", ""]),
    ],
)
def test_an_edit_belongs_to_the_part_that_it_touches(body, pieces):
    assert push.split(["- a\n", "- b\n"], body) == pieces


@on("folder", "git", "mediawiki")
def test_a_push_that_cannot_reach_the_wiki_fails_and_the_edit_stays(wiki, project, rules):
    rules.replace("Tuesday", "Monday")
    before = project.snapshot()
    wiki.stop()
    assert project.run("push", "--yes").exit_code == 1
    assert (project.snapshot(), "edited" in project.findings("rules")) == (before, True)


def test_a_secret_is_never_pushed_or_shown(wiki, project, rules):
    secret = "ghp_" + "q7Zk2Lw9Xb4Tn6Vc1Rm8Hd3Js5Fy0Pa7Ue2G"
    rules.append(f"\nUse {secret}.\n")
    result = project.run("push", "--yes")
    line = rules.path.read_text().count("\n")
    assert (result.exit_code, f"memory/rules.md:{line}:" in result.stderr, secret in result.output) == (1, True, False)
    assert wiki.raw("Rules") == PAGE


def test_an_edit_that_cannot_be_proved_names_its_line_and_writes_no_page(wiki, project):
    wiki.write("Plain", "Plain text.\n")
    wiki.put("_shared.md", "Shared words.\n")
    wiki.put("site.md", "Intro.\n\n{% include_relative _shared.md %}\n")
    file = project.link("both", "wiki:Plain", "wiki:site.md")
    file.replace("Plain text", "Simple text")
    file.replace("Shared words", "Other words")
    result = project.run("push", "--yes")
    assert (result.exit_code, wiki.raw("Plain")) == (1, "Plain text.\n")
    assert f"memory/both.md:{file.path.read_text().count(chr(10))}:" in result.stderr


def test_an_edit_typed_after_the_diff_was_shown_is_not_sent(wiki, project, rules):
    rules.replace("Tuesday", "Monday")
    (outgoing,) = push.prepare(project.open()).files
    rules.append("\nUnseen.\n")
    with pytest.raises(push.FileChanged):
        push.send(project.open(), outgoing, "Edit")
    assert wiki.raw("Rules") == PAGE


@on("http", "outline", "bookstack", "wikijs")
def test_a_wiki_that_cannot_guard_a_write_gets_a_diff_and_a_link(wiki, project, rules):
    before = wiki.raw("Rules")
    rules.replace("Tuesday", "Monday")
    result = project.run("push", "--yes")
    assert (result.exit_code, wiki.raw("Rules")) == (1, before)
    assert "[-Tuesday-]{+Monday+}" in result.stdout
    assert "there: http" in result.stdout


@on("git")
def test_a_branch_leaves_the_wiki_alone(wiki, project, rules):
    rules.replace("Tuesday", "Monday")
    project.ok("push", "--branch", "--yes")
    assert (wiki.raw("Rules"), wiki.bytes_of("Rules.md", "wikimem-edits").decode()) == (PAGE, rules.body)
    assert "edited" in project.findings("rules")


@on("folder", "git", "mediawiki", "dokuwiki")
def test_a_local_file_becomes_a_new_page_but_never_replaces_one(wiki, project, rules):
    notes = project.file("notes").write("---\nowner: dana\n---\n## Certificates\n\n* Renew them in March.\n")
    taken = project.report("rules")["from"][0]
    assert project.run("push", "notes", "--yes").exit_code == 2
    assert project.run("push", "notes", "--to", taken, "--yes").exit_code == 1
    assert "Tuesday" in wiki.raw("Rules")
    project.ok("push", "notes", "--to", "wiki:Notes", "--yes")
    assert "Renew them in March." in notes.body
    assert (project.report("notes")["mode"], project.findings("notes")) == ("mirror", set())


def test_a_digest_is_never_pushed(wiki, project, rules):
    project.link("rules", "--mode", "digest").append("- Mine.\n")
    assert project.run("push", "rules", "--yes").exit_code == 2
    project.ok("push", "--yes")
    assert wiki.raw("Rules") == PAGE


@on("confluence")
def test_a_wiki_that_respells_what_it_is_sent_gets_one_version(wiki, project, rules):
    rules.replace("We deploy on Tuesday.", "Café opens at 9.")
    project.ok("push", "--yes")
    saved, mark = wiki.raw("Rules"), rules.document.header.stamp.parts[0]
    project.ok("pull")
    project.ok("push", "--yes")
    assert "Caf&eacute;" in saved
    assert (mark.revision, rules.document.header.stamp.parts[0]) == ("2", mark)
    assert project.findings("rules") <= {"ownerless"}


@pytest.mark.parametrize("arguments", [("push", "--to", "wiki:Billing", "--yes"), ("own", "dana")])
def test_an_overview_still_loads_on_demand_once_it_is_listed(project, arguments):
    (project.root / "memory" / "billing").mkdir(parents=True)
    project.file("billing/overview").write("# Billing\n\nInvoices go out monthly.\n")

    project.ok(arguments[0], "billing/overview", *arguments[1:])

    [file] = project.ok("check", "--json").json["files"]
    assert ("billing/overview" in project.settings.read_text(), file["load"]) == (True, "on-demand")
