from wikimem.mirror.actions.link import link_file
from wikimem.mirror.actions.relink import likely_headings, likely_pages
from wikimem.mirror.sources.base import Deadline

STEPS = "Tag the commit, wait for the green build, and then ask the captain to press the button before noon.\n"
OTHER = "Expenses go to the finance team with a receipt, at the latest by the end of the month.\n"


def test_the_likeliest_heading_comes_first_and_linking_it_keeps_the_other_parts(wiki, project):
    wiki.write("Ports", "# Ports\n\nUse 8080.\n")
    wiki.write("Runbook", f"## Money\n\n{OTHER}\n## Deploy\n\n{STEPS}\n## Release\n\nOn Tuesdays.\n")
    rules = project.link("rules", "wiki:Runbook#Deploy", "wiki:Ports")
    assert likely_headings(project.open(), "rules") == []
    wiki.write("Runbook", f"## Money\n\n{OTHER}\n## Release\n\nOn Tuesdays.\n\n{STEPS}")
    assert project.run("check").exit_code == 1

    best, other = likely_headings(project.open(), "rules")

    assert (best.refs, other.title) == (("wiki:Runbook#Release", "wiki:Ports"), "Money")
    link_file(project.open(), "rules", best.refs)
    project.ok("check")
    assert "On Tuesdays." in rules.body and "8080" in rules.body


def test_a_lost_page_is_found_inside_another(wiki, project):
    wiki.write("Deploy", f"# Deploy\n\n{STEPS}")
    wiki.write("Words", "# Words\n\nA captain, a button, a commit, a build: green before noon, we press.\n")
    project.link("rules", "wiki:Deploy")
    wiki.write("Runbook", f"# Runbook\n\n## Money\n\n{OTHER}\n## Release\n\n{STEPS}")
    wiki.delete("Deploy")
    assert project.run("check").exit_code == 1

    assert [str(found.ref) for found in likely_pages(project.open(), "rules", Deadline(10))] == [
        "wiki:Runbook.md#Release"
    ]


def test_a_lost_page_with_two_top_headings_is_not_taken_for_its_first(wiki, project):
    wiki.write("Policy", f"# Purpose\n\n{OTHER}\n# Policy\n\n{STEPS}")
    project.link("rules", "wiki:Policy.md")
    wiki.write(
        "All", f"## Intro\n\n{'Welcome to it. ' * 40}\n\n## Moved\n\n### Purpose\n\n{OTHER}\n### Policy\n\n{STEPS}"
    )
    wiki.delete("Policy")
    assert project.run("check").exit_code == 1

    (found,) = likely_pages(project.open(), "rules", Deadline(10))

    assert (str(found.ref), found.share) == ("wiki:All.md#Moved", 1)
