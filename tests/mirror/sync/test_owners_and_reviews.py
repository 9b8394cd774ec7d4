"""Owners and review dates that a page or its site declares, as `check` reports them."""

import json

import pytest

from support.project import Project
from wikimem.mirror.convert.html import web_page

TEXT = "# Deploy\n\nText.\n"
BANNER = (
    "<main><h1>Deploy</h1><p>How we ship.</p><div>This page was last reviewed on 5 January 2020. It needs to be "
    'reviewed again on 5 July 2020 by the page owner <a href="https://chat.example.org/ops">#ops</a>.</div></main>'
)


def checked(project):
    (file,) = json.loads(project.run("check", "--json").stdout)["files"]
    return file["owner"], "review-due" in [finding["code"] for finding in file["findings"]]


@pytest.mark.parametrize(
    ("text", "files", "expected"),
    [
        (TEXT, {"catalog-info.yaml": "kind: Component\nspec:\n  owner: team-pay\n"}, ("team-pay", False)),
        (TEXT + "\n## Maintainers\n\nWhen in doubt, write to Kim.\n", {"CODEOWNERS": "* @docs\n"}, ("@docs", False)),
        ("---\nowner: dana\nlast_updated: 2020-01-05\nreview_cycle: semi-annually\n---\n" + TEXT, {}, ("dana", True)),
        ("---\nms.author: dana\nms.date: 01/05/2020\n---\n" + TEXT, {}, ("dana", True)),
    ],
)
def test_a_folders_page_has_its_owner_and_its_own_age(open_wiki, tmp_path, text, files, expected):
    wiki = open_wiki("folder")
    for name, content in {"docs/page.md": text, **files}.items():
        wiki.put(name, content)
    project = Project(tmp_path, wiki)
    project.link("page", "wiki:docs/page.md")

    assert checked(project) == expected


def test_a_change_that_was_seen_counts_before_an_old_review_date(open_wiki, tmp_path):
    wiki, header = open_wiki("folder"), "---\nms.author: dana\nms.date: 01/05/2020\n---\n"
    wiki.put("page.md", header + TEXT)
    project = Project(tmp_path, wiki)
    project.link("page", "wiki:page.md")
    wiki.put("page.md", header + TEXT + "\nMore.\n")

    assert checked(project) == ("dana", False)


def test_a_web_pages_review_banner_names_the_owner_and_the_date():
    _, _, declared = web_page(BANNER, "https://example.org/")

    assert (declared.owner, declared.review_by.date().isoformat()) == ("#ops", "2020-07-05")
