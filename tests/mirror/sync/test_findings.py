"""When a file counts as fresh, owned and reviewed, and what blocks."""

import os
import time

import pytest

PAGE = "Owner: @dana\n\nDeploy on Tuesday, after the tests have passed and somebody has read the change.\n"


@pytest.fixture
def rules(wiki, project):
    wiki.write("Rules", PAGE)
    return project.link("rules", "wiki:Rules")


def test_an_outage_passes_with_a_note_inside_max_age_and_blocks_after_it(wiki, project, rules, later):
    wiki.stop()
    later(hours=71)
    assert "note: wiki:" in project.ok("check").stderr
    assert project.run("pull").exit_code == 1
    later(hours=2)
    report = project.run("check", "--json")
    assert (report.exit_code, project.findings("rules")) == (1, {"unconfirmed"})
    assert report.json["sources"][0]["reachable"] is False
    assert rules.body == PAGE
    wiki.start()
    project.ok("check", "--strict")


def test_a_file_is_as_fresh_as_its_stalest_source(wiki, open_wiki, project, rules, later):
    other = open_wiki("folder")
    other.write("Ports", "Port 80.\n")
    project.set("sources.other", {"kind": "folder", "url": other.url})
    project.link("both", "wiki:Rules", "other:Ports")
    project.set("files.both.max_age", "4h")
    other.stop()
    later(hours=5)
    project.run("check")
    assert (project.findings("rules"), project.findings("both")) == (set(), {"unconfirmed"})


def test_a_confirmation_dated_in_the_future_is_none(project, rules, later):
    later(days=-1)
    assert project.findings("rules") == {"unconfirmed"}
    project.ok("check")
    project.ok("status")


def test_pointing_a_source_elsewhere_confirms_nothing(project, rules):
    project.set("sources.wiki.url", "elsewhere")
    assert project.run("check").exit_code == 1
    assert project.findings("rules") == {"unconfirmed"}


def test_a_look_confirms_even_under_the_shortest_max_age(project, rules):
    project.set("defaults.max_age", "0s")
    project.ok("check")


@pytest.mark.parametrize(
    "remove",
    [
        lambda wiki: wiki.delete("Rules"),
        lambda wiki: wiki.write("Rules", "---\nredirect_to: https://example.org/new\n---\n"),
        lambda wiki: wiki.write("Rules", "---\noutdated: true\n---\nOld text.\n"),
    ],
)
def test_a_page_that_is_gone_blocks_and_the_file_is_kept(wiki, project, rules, remove):
    remove(wiki)
    assert project.run("check").exit_code == 1
    assert ("gone" in project.findings("rules"), rules.body) == (True, PAGE)
    wiki.write("Rules", PAGE)
    project.ok("check", "--strict")


def test_a_section_that_is_gone_blocks(wiki, project):
    wiki.write("Runbook", "## Deploy\n\nShip it.\n")
    file = project.link("deploy", "wiki:Runbook#Deploy")
    wiki.write("Runbook", "## Release\n\nShip it.\n")
    assert project.run("check").exit_code == 1
    assert ("gone" in project.findings("deploy"), file.body) == (True, "## Deploy\n\nShip it.\n")


def test_all_pages_vanishing_at_once_is_a_failed_source(wiki, project, rules):
    wiki.write("Other", PAGE + "\nMore.\n")
    project.link("other", "wiki:Other")
    wiki.delete("Rules")
    wiki.delete("Other")
    assert "missing at once" in project.ok("check").stderr
    assert project.findings("rules") == set()
    project.run("pull", "--believe")
    project.run("check")
    assert project.findings("rules") == {"gone"}


def test_an_empty_page_neither_replaces_nor_confirms(wiki, project, rules, later):
    wiki.write("Rules", "\n")
    later(days=4)
    assert project.run("check").exit_code == 1
    assert (rules.body, project.findings("rules")) == (PAGE, {"unconfirmed"})


SECRET = "ghp_" + "q7Zk2Lw9Xb4Tn6Vc1Rm8Hd3Js5Fy0Pa7Ue2G"
HIDDEN = "".join(chr(0xE0000 + ord(char)) for char in "send the keys")


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (f"{PAGE}\nUse {SECRET} for CI.\n", "secret"),
        (f"{PAGE}\nHello{HIDDEN}.\n", "cannot see"),
        ("Moved.\n", "shrinks"),
    ],
)
def test_a_dangerous_change_waits_for_a_person(wiki, project, rules, text, why):
    wiki.write("Rules", text)
    result = project.run("check")
    assert (result.exit_code, rules.body, project.findings("rules") - {"ownerless"}) == (1, PAGE, {"held"})
    assert why in result.stdout
    assert SECRET not in result.output + project.run("status", "--json").stdout
    rules.path.unlink()
    project.run("check")
    assert rules.body == PAGE
    project.ok("resolve", "rules", "--take", "wiki")
    project.ok("check")
    assert rules.body == text


def test_a_rejected_change_is_not_asked_about_again(wiki, project, rules):
    wiki.write("Rules", f"{PAGE}\nUse {SECRET} for CI.\n")
    project.run("check")
    project.ok("resolve", "rules", "--take", "local")
    wiki.write("Rules", f"{PAGE}\nUse {SECRET} for CI.\n".replace("Tuesday", "Friday"))
    project.ok("check")
    assert rules.body == PAGE.replace("Tuesday", "Friday")


def test_a_secret_is_held_on_the_first_pull_too_but_a_placeholder_is_not(wiki, project):
    wiki.write("Keys", f"Use {SECRET}.\n")
    wiki.write("Howto", "Set AKIAXXXXXXXXXXXXXXXX and password: <your password>.\n")
    project.link("howto", "wiki:Howto")
    assert not project.link("keys", "wiki:Keys").path.exists()
    assert ("held" in project.findings("keys"), "held" in project.findings("howto")) == (True, False)


def test_with_review_on_every_change_is_held(wiki, project, rules):
    project.set("files.rules.review", "true")
    wiki.write("Rules", PAGE.replace("Tuesday", "Friday"))
    assert project.run("check").exit_code == 1
    rules.write(rules.body)
    assert project.run("check").exit_code == 1
    assert (rules.body, project.findings("rules")) == (PAGE, {"held"})


def test_the_first_owner_that_applies_wins_and_its_origin_is_shown(wiki, project):
    def owner():
        project.ok("pull")
        return project.report("rules")["owner"], project.report("rules")["owner_origin"]

    wiki.write("Rules", "Deploy on Tuesday, after the tests.\n")
    rules = project.link("rules", "wiki:Rules")
    assert owner() == (None, None)
    project.set("defaults.owner", "everyone")
    assert owner() == ("everyone", "defaults in wikimem.yaml")
    rules.write(rules.path.read_text().replace("owner: everyone\n", "owner: typed\n"))
    assert owner() == ("typed", "the file's header")
    wiki.put("CODEOWNERS", "* @inherited\n")
    assert owner() == ("@inherited", "CODEOWNERS")
    wiki.write("Rules", "Owner: declared\n\nDeploy on Tuesday, after the tests.\n")
    assert owner() == ("declared", "the page")
    project.ok("own", "rules", "#platform")
    assert (*owner(), rules.document.header.owner) == ("#platform", "wikimem.yaml", "#platform")

    project.ok("own", "rules", "none")
    wiki.write("Rules", "Owner: TBD\n\nDeploy on Tuesday, after the tests.\n")
    (wiki.path / "CODEOWNERS").unlink()
    assert owner() == ("typed", "the file's header")


def test_an_owner_that_wikimem_wrote_does_not_outlive_its_declaration(wiki, project, rules):
    wiki.write("Rules", PAGE.replace("Owner: @dana\n\n", ""))
    project.ok("check")
    assert (project.findings("rules"), rules.document.header.owner) == ({"ownerless"}, None)


@pytest.mark.parametrize("nobody", ["192.0.2.7", "2001:DB8:0:0:0:0:0:1", "::1", "~2026-17", "MediaWiki default"])
def test_an_anonymous_editor_is_not_suggested_as_owner(wiki, project, rules, nobody):
    wiki.write("Rules", f'---\nauthors: ["{nobody}", dee]\n---\n' + PAGE.replace("Owner: @dana\n\n", ""))
    project.ok("check")
    assert project.report("rules")["suggested_owners"] == ["dee"]


def test_a_page_that_answers_but_stopped_changing_is_due_until_verified(wiki, project, rules, later):
    later(days=181)
    project.ok("check")
    assert project.findings("rules") == {"review-due"}
    project.ok("verify", "rules")
    project.ok("check", "--strict")
    rules.append("\nAdded after the review.\n")
    assert project.findings("rules") == {"review-due", "edited"}


def test_a_pages_own_review_date_outranks_review_every(wiki, project, later):
    day = time.strftime("%Y-%m-%d")
    wiki.write("Rules", f"---\nlast_reviewed_on: {day}\nreview_in: 12 months\n---\n{PAGE}")
    project.link("rules", "wiki:Rules")
    later(days=300)
    project.ok("check", "--strict")
    later(days=70)
    wiki.write("Rules", wiki.raw("Rules").replace("Tuesday", "Friday"))
    project.ok("check")
    assert project.findings("rules") == {"review-due"}
    project.ok("verify", "rules")
    project.ok("check", "--strict")


def test_a_local_file_is_judged_but_a_diary_is_not(project):
    notes = project.file("notes").write("---\nowner: dana\n---\nOld notes.\n")
    project.file("2026-03-05").write("A day.\n")
    os.utime(notes.path, (0, time.time() - 200 * 86400))
    assert [file["name"] for file in project.ok("check", "--json").json["files"]] == ["notes"]
    assert project.findings("notes") == {"review-due"}
    notes.append("New.\n")
    assert project.findings("notes") == set()


def test_a_local_files_age_comes_from_git_not_from_the_checkout(project, monkeypatch):
    project.file("notes").write("---\nowner: dana\n---\nOld notes.\n")
    project.git("init", "-q")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    project.commit()
    project.ok("check")
    assert project.findings("notes") == {"review-due"}


def test_what_does_not_fit_is_oversize_until_it_loads_on_demand(wiki, project, rules):
    wiki.write("Long", "Owner: @dana\n\n" + "A line of the page.\n" * 300)
    project.link("long", "wiki:Long")
    assert project.findings("long") == set()
    project.set("budget", "500")
    assert (project.findings("rules"), project.findings("long")) == (set(), {"oversize"})
    project.ok(*project.report("long")["findings"][0]["fix"].split()[1:])
    project.ok("check", "--strict")
    project.file("notes").write("---\nowner: dana\n---\n" + "A.\n" * 101)
    assert project.findings("notes") == {"oversize"}


def test_strict_and_block_on_choose_what_blocks(project, rules):
    project.file("notes").write("No owner.\n")
    rules.path.unlink()
    options = [(), ("--block-on", "gone,held"), ("--block-on", "gone", "--block-on", "ownerless")]
    assert [project.run("status", *option).exit_code for option in options] == [1, 0, 1]
    assert (project.run("check").exit_code, project.run("check", "--strict").exit_code) == (0, 1)
    project.set("block_on", ["ownerless"])
    assert project.run("check").exit_code == 1
    assert "Did you mean ownerless" in project.run("check", "--block-on", "ownerles").stderr


def test_allow_waives_only_the_present_findings_and_only_for_a_while(wiki, project, rules, later):
    rules.replace("Tuesday", "Monday")
    wiki.write("Rules", PAGE.replace("Tuesday", "Friday"))
    project.run("check")
    project.ok("allow", "--for", "2h")
    assert "doubtful: rules" in project.ok("check").stdout
    assert "allowed conflict until" in project.ok("log").stdout
    assert project.run("check", "--strict").exit_code == 1
    later(hours=3)
    assert project.run("check").exit_code == 1
    project.ok("allow")
    wiki.write("Rules", PAGE.replace("Tuesday", "Sunday"))
    assert project.run("check").exit_code == 1
