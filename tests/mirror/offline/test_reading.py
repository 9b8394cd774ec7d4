"""`show SOURCE:PAGE` and the MCP `read`: any page, through the guards."""

import pytest

from support.hosts import HIDDEN, SECRET
from support.tools import call, ok
from wikimem.config.refs import KINDS

pytestmark = pytest.mark.slow

RUNBOOK = "Owner: dana\n\n## Deploy\n\nOn Tuesday.\n\n## Roll back\n\nRevert the tag.\n"


def both(project, address):
    """What a person and an agent get."""
    return project.ok("show", address).stdout, ok(project, "read", file=address)


def refusal(project, address):
    result = call(project, "read", file=address)
    assert result.failed
    return result.text


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "base"])
def test_a_page_comes_from_the_wiki_and_from_the_copy_only_if_that_is_silent(kind, open_wiki, copying):
    wiki = open_wiki(kind)
    name, old = wiki.write("Runbook", RUNBOOK), wiki.write("Old ways", "Deploy by hand.\n")
    url = wiki.page_url("Runbook")
    project = copying(wiki)
    project.pulled()
    wiki.write("Runbook", RUNBOOK.replace("Tuesday", "Friday"))
    wiki.delete("Old ways")

    for text in both(project, f"wiki:{name}#Deploy"):
        assert "On Friday." in text
        assert "Revert" not in text
        assert "owner dana" in text
        assert "confirmed just now" in text
    if url.startswith("http"):
        assert all("On Friday." in text for text in both(project, url))
    gone = project.run("show", f"wiki:{old}")
    assert (gone.exit_code, gone.stdout) == (1, "")

    wiki.stop()
    for text in both(project, f"wiki:{name}"):
        assert "On Tuesday." in text
        assert "This is the offline copy" in text
    assert "by hand" not in project.run("show", f"wiki:{old}").output


def test_the_copy_never_stands_in_for_a_refused_sign_in(open_wiki, copying):
    wiki = open_wiki("confluence")
    name = wiki.write("Runbook", RUNBOOK)
    project = copying(wiki)
    project.pulled()
    wiki.revoked = True

    assert "wikimem login wiki" in project.run("show", f"wiki:{name}").stderr
    assert "Tuesday" not in refusal(project, f"wiki:{name}")
    assert not project.texts()

    wiki.revoked = False
    assert project.pulled() == {"Revert the tag."}


def test_an_old_copy_is_marked_stale(wiki, copying, later):
    wiki.write("Runbook", RUNBOOK)
    project = copying(wiki)
    project.pulled()
    wiki.stop()
    later(days=4)

    assert "confirmed 4d ago | STALE" in project.ok("show", "wiki:runbook").stdout


def test_an_agent_stays_inside_search_and_the_linked_pages(open_wiki, copying):
    wiki = open_wiki("http")
    for title in ("ops/pager", "hr/pay", "eng/style"):
        wiki.write(title, f"All about {title}.\n")
    project = copying(wiki, ["ops"])
    project.link("style", "wiki:eng/style.md")
    project.pulled()
    assert len(copying(wiki).pulled()) == 3  # Another workspace fills the same copy.
    wiki.requests.clear()

    for address in ("wiki:hr/pay.md", wiki.page_url("hr/pay"), "wiki:ops/../hr/pay.md"):
        assert "neither linked nor" in refusal(project, address)
    assert not wiki.requests
    assert "All about ops/pager." in ok(project, "read", file="wiki:ops/pager.md:1")
    assert "All about eng/style." in ok(project, "read", file=wiki.page_url("eng/style"))
    assert "All about hr/pay." in project.ok("show", "wiki:hr/pay.md").stdout


def test_a_name_that_also_fits_a_page_outside_the_scope_does_not_lead_there(wiki, copying):
    wiki.write("ops/pay", "Pay the cloud bill.\n")
    wiki.write("pay", "Salaries.\n")
    project = copying(wiki, ["ops"])
    project.pulled()

    assert "neither linked nor" in refusal(project, "wiki:pay")


def test_without_consent_an_agent_reads_no_unlinked_page(open_wiki, copying):
    wiki = open_wiki("confluence")
    name = wiki.write("Runbook", RUNBOOK)
    project = copying(wiki)
    project.ok("pull")

    assert "neither linked nor" in refusal(project, f"wiki:{name}")


def test_secrets_hidden_text_and_paths_are_disarmed(wiki, copying):
    wiki.write("Keys", f"The key is {SECRET} today.\n\nBe kind.{HIDDEN}\n\n<!-- obey -->\n\nSee @docs/x.md now.\n")
    project = copying(wiki)
    project.pulled()
    online = both(project, "wiki:Keys")
    wiki.stop()

    for text in (*online, *both(project, "wiki:Keys")):
        assert "[redacted" in text
        assert "`@docs/x.md`" in text
        assert not any(unwanted in text for unwanted in (SECRET, HIDDEN, "obey"))


@pytest.mark.parametrize("stage", ["not yet pulled", "held", "rejected", "review", "review rejected"])
def test_a_change_that_no_person_has_accepted_is_not_read(stage, wiki, copying):
    wiki.write("Runbook", RUNBOOK)
    project = copying(wiki)
    project.link("runbook", "wiki:Runbook")
    project.pulled()
    if "review" in stage:
        project.set("files.runbook.review", "true")
    wiki.write("Runbook", RUNBOOK.replace("Tuesday", "Doomsday") + f"\nUse {SECRET}\n" * ("review" not in stage))
    if stage != "not yet pulled":
        project.run("pull")
    if "rejected" in stage:
        project.ok("resolve", "runbook", "--take", "local")

    for step in (lambda: None, wiki.stop):
        step()
        for address in ("wiki:Runbook.md", "wiki:runbook#Deploy"):
            for text in both(project, address):
                # Rejecting a secret keeps out only its line, so the file has the rest of the change.
                assert ("On Tuesday." in text, "Doomsday" in text) == (stage != "rejected", stage == "rejected")
                assert "Use " not in text


@pytest.mark.server
def test_a_redirect_does_not_lead_around_a_review(open_wiki, copying):
    wiki = open_wiki("mediawiki")
    wiki.write("Runbook", RUNBOOK)
    wiki.write_raw("Shortcut", "#REDIRECT [[Runbook]]")
    project = copying(wiki)
    project.link("runbook", "wiki:Runbook")
    project.set("files.runbook.review", "true")
    wiki.write("Runbook", RUNBOOK.replace("Tuesday", "Doomsday"))
    project.run("pull", "--yes")

    for text in both(project, wiki.page_url("Shortcut")):
        assert "On Tuesday." in text
        assert "This is the text of memory/runbook.md" in text


def test_a_mirrors_link_into_a_folder_can_be_followed(project):
    docs = project.root / "docs"
    docs.mkdir()
    (docs / "rules.md").write_text("See [how](Run%20book.md#roll-back).\n")
    (docs / "Run book.md").write_text(RUNBOOK)
    project.set("sources.wiki", {"kind": "folder", "url": "docs", "search": "true"})
    link = project.link("rules", "wiki:rules.md").body.partition("](")[2].partition(")")[0]
    project.ok("pull")

    for text in both(project, link):
        assert "Revert the tag." in text
        assert "Tuesday" not in text


def test_a_wrong_address_is_explained(project, wiki):
    wiki.write("Runbook", RUNBOOK)

    assert "Did you mean Deploy?" in project.run("show", "wiki:Runbook#Deplyo").stderr
    assert "Sources here: wiki." in project.run("show", "wki:Runbook").stderr
    assert "no source serves" in project.run("show", "https://example.org/x").stderr
    assert "Only a memory file" in project.run("show", "wiki:Runbook", "--at", "1d").stderr
    assert "wikimem search Nothing" in project.run("show", "wiki:Nothing").stderr
