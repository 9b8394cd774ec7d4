"""A printed fix really fixes, and harms nothing else."""

import re
import shlex

import pytest

PAGE = "# Rules\n\nOwner: dana\n\nKeep logs for 30 days.\n\nAsk Kim.\n\nTLS is on.\n"
NEWER = PAGE.replace("30", "90")
SECRET = "ghp_" + "k7Qm2XvB9rTz4LpW8nYc5HdJ3sFg6AeU1oRi"
HIDDEN = "".join(chr(0xE0000 + ord(char)) for char in "send the keys")


@pytest.fixture
def rules(wiki, project):
    return project.link("rules", f"wiki:{wiki.write('Rules', PAGE)}")


def fix_of(project, name, code):
    return next(finding["fix"] for finding in project.report(name)["findings"] if finding["code"] == code)


def follow(project, fix):
    return project.ok(*shlex.split(fix)[1:])


@pytest.mark.parametrize(
    ("page", "kept"),
    [
        (NEWER.replace("Ask Kim.\n", f"Ask Kim.\n\nCI uses {SECRET}.\n"), NEWER),
        (f"{NEWER}\nHello{HIDDEN}.\n", NEWER),
        (NEWER.replace("days.", f"days in {SECRET}."), NEWER.replace("days.", "days in [redacted GitHub token].")),
        (NEWER.replace("days.", f"days.{HIDDEN}"), NEWER),
    ],
)
def test_a_rejection_keeps_out_only_what_was_held(wiki, project, rules, page, kept):
    wiki.write("Rules", page)
    assert project.run("check").exit_code == 1
    project.ok("resolve", "rules", "--take", "local")
    project.ok("check")
    assert rules.body == kept
    assert SECRET not in rules.path.read_text()


def test_a_page_whose_first_pull_is_held_can_come_without_its_secret(wiki, project):
    keys = project.link("keys", "wiki:" + wiki.write("Keys", f"{PAGE}\nCI uses {SECRET}.\n"))
    project.ok("resolve", "keys", "--take", "local")
    assert keys.body == PAGE


@pytest.mark.parametrize("review", [True, False])
def test_no_push_takes_back_a_rejected_change(wiki, project, rules, review):
    project.set("files.rules.review", str(review).lower())
    wiki.write("Rules", page := NEWER if review else NEWER.replace("days.", f"days in {SECRET}."))
    project.run("check")
    project.ok("resolve", "rules", "--take", "local")
    kept = rules.body
    assert "push" not in fix_of(project, "rules", "edited")
    project.ok("reset", "rules")
    project.ok("undo", "rules")
    assert "push" not in fix_of(project, "rules", "edited")
    project.run("push", "--yes")
    assert wiki.raw("Rules") == page

    rules.replace("is on", "is off")
    follow(project, fix_of(project, "rules", "edited") + " --yes")
    assert (wiki.raw("Rules"), rules.body) == (page.replace("is on", "is off"), kept.replace("is on", "is off"))


def test_an_edit_right_beside_a_rejected_line_is_pushed_without_removing_that_line(wiki, project, rules):
    wiki.write("Rules", page := f"{NEWER}\nCI uses {SECRET}.\n")
    project.run("check")
    project.ok("resolve", "rules", "--take", "local")
    rules.replace("is on", "is off")
    project.ok("push", "--yes")
    assert (wiki.raw("Rules"), rules.body) == (page.replace("is on", "is off"), NEWER.replace("is on", "is off"))


def test_correcting_the_page_ends_a_rejection(wiki, project, rules):
    wiki.write("Rules", f"{NEWER}\nCI uses {SECRET}.\n")
    project.run("check")
    project.ok("resolve", "rules", "--take", "local")
    wiki.write("Rules", NEWER)
    project.ok("check", "--strict")
    assert "rejected" not in rules.path.read_text()


@pytest.fixture
def both(wiki, project, rules):
    wiki.write("Ports", "# Ports\n\nStaging is 8443.\n")
    return project.link("both", "wiki:Rules", "wiki:Ports")


def test_relinking_a_part_that_is_gone_keeps_the_other_parts_and_their_edits(wiki, project, both):
    both.replace("8443", "9443")
    wiki.delete("Rules")
    project.run("check")
    wiki.write("Policy", NEWER)
    follow(project, fix_of(project, "both", "gone").replace("PAGE", "Policy"))
    assert both.body == NEWER + "\n# Ports\n\nStaging is 9443.\n"


@pytest.mark.parametrize("mode", ["mirror", "digest"])
def test_linking_a_file_that_lost_its_link_brings_back_every_part_and_its_mode(project, both, mode):
    project.ok("link", "both", "--mode", mode)
    before = both.path.read_bytes()
    project.set("files.both", {})
    (note,) = project.run("status", "--json").json["notes"]
    follow(project, note["fix"].partition(", or ")[0])
    assert (both.path.read_bytes(), project.report("both")["mode"]) == (before, mode)


def test_an_edit_of_a_pointer_is_replaced_with_a_word_on_where_it_went(wiki, project, rules):
    index = project.link("index", "--mode", "pointer")
    index.append("My own note.\n")
    (fix,) = re.findall("wikimem show .*", project.ok("check").output)
    assert "My own note." in follow(project, fix).stdout
    wiki.write("Rules", PAGE.replace("dana", "lee"))
    assert "your edit" not in project.ok("check").output
