"""What `init` picks from a docs tree or a hosted wiki."""

import pytest

from support.handbook import NEEDED, write_crowded
from support.looks import soon
from wikimem.mirror.choose.proposal import propose
from wikimem.mirror.choose.stack import read_stack
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, Located


def picks(wiki, site_of, titles):
    for path, title in titles.items():
        steps = "".join(f"- Step {n} of {title} says something that an agent needs.\n" for n in range(6))
        wiki.put(path, f"# {title}\n\n{steps}\nKept in {path}.\n")
    found = propose(connect(site_of(wiki)), "wiki", Located("folder", wiki.url), soon(), budget=8000, taken=())
    return {pick.name: pick.refs[0].page for pick in found}


def test_another_version_of_a_page_is_not_proposed_beside_it(wiki, site_of):
    assert picks(wiki, site_of, {"docs/setup.md": "Setup", "old/v1/setup.md": "Setup"}) == {"setup": "docs/setup.md"}


def test_the_rules_for_one_tool_are_not_named_as_the_team_s(wiki, site_of):
    titles = {"slack/guidelines.md": "Slack channels", "ops/runbook.md": "When it breaks"}
    assert picks(wiki, site_of, titles) == {"slack-channels": "slack/guidelines.md", "cheatsheet": "ops/runbook.md"}


def test_a_plugin_called_projects_is_not_the_team_s_projects(wiki, site_of):
    assert list(picks(wiki, site_of, {"plugins/projects.md": "Projects plugin"})) == ["projects-plugin"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["confluence", "confluence-dc", "notion", "outline", "bookstack", "wikijs"])
def test_a_large_hosted_wiki_gives_up_its_conventions_through_its_own_search(kind, open_wiki, site_of, tmp_path):
    wiki = open_wiki(kind)
    write_crowded(wiki, 600)
    source, stack = connect(site_of(wiki)), read_stack(tmp_path, ["python"])
    found = propose(source, "wiki", Located(kind, wiki.url), Deadline(180), budget=8000, taken=(), stack=stack)
    assert {pick.title for pick in found} == {*NEEDED}
