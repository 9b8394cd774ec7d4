import html
import re

import pytest
from markdown_it import MarkdownIt

from support.project import Project
from wikimem.mirror import status
from wikimem.mirror.notify import team_report
from wikimem.mirror.report import Finding, PageLink

ODD = "<script>x</script> | *a* [b](c) `d` ![e](f) &amp; 100% ##[error] ::error::g\n# h"


@pytest.fixture
def team(project, wiki):
    for name, owner in (("rules", "Dana, kim"), ("ports", "@dana"), ("pitfalls", None)):
        project.link(name, "wiki:" + wiki.write(name, "Deploy on Tuesday.\n"))
        if owner:
            project.ok("own", name, owner)
    project.file("ports").replace("Tuesday", "Monday")
    wiki.write("ports", "Deploy on Friday.\n")
    return project


def test_files_are_grouped_by_owner_worst_first(team):
    before = team.snapshot()
    found = team.ok("report", "--json", "--refresh").json
    listed = [(group["owner"], [file["name"] for file in group["files"]]) for group in found["owners"]]
    assert listed == [("@dana", ["ports", "rules"]), (None, ["pitfalls"]), ("kim", ["rules"])]
    assert (found["ok"], team.snapshot()) == (False, before)

    page = team.ok("report").stdout
    assert re.findall(r"(?m)^## (.*)", page) == ["@dana", "No owner", "kim"]
    assert "`wikimem resolve ports`" in page
    team.ok("report", "-o", "out.html")
    assert "<h2>No owner</h2>" in (team.root / "out.html").read_text()


def test_annotations_name_files_from_the_top_of_the_repository(tmp_path, wiki):
    Project(tmp_path / "top").git("init", "-q")
    project = Project(tmp_path / "top" / "a,b", wiki)
    project.file("empty").write("")
    lines = project.ok("report", "--format", "github").stdout.splitlines()
    assert [line.partition(",")[0] for line in lines] == [
        "::error file=a%2Cb/memory/empty.md",
        "::warning file=a%2Cb/memory/empty.md",
    ]


def test_users_text_stays_text(team):
    report = status(team.open())
    links = (
        PageLink(ODD, "wiki", url="javascript:alert(1)"),
        PageLink("ok", "wiki", url='https://example.org/a b)"<i>|'),
    )
    file = report.files[0]._replace(name=ODD, path=ODD, owner=ODD, links=links, findings=(Finding("held", ODD, ODD),))
    report = report._replace(files=(file,))

    rendered = MarkdownIt().enable("table").render(team_report.as_document(report, ODD).markdown())
    for page in (rendered, team_report.as_document(report, ODD).html().partition("<body>")[2]):
        tags = re.findall(r"<(\w+)", page)
        assert set(tags) <= {"h1", "h2", "p", "table", "thead", "tbody", "tr", "th", "td", "ul", "li", "code", "a"}
        assert (tags.count("a"), tags.count("td"), "javascript" in page) == (1, 5, False)
        assert html.unescape(page).count(ODD.replace("\n", " ")) == 7

    [line] = team_report.as_annotations(report, "").splitlines()
    properties = line.split("::")[1]
    assert [pair.partition("=")[0] for pair in properties.split(",")] == ["warning file", "line", "title"]
    assert "##[" not in line and "100%25" in line


def test_a_page_is_named_once_for_its_sections(team):
    refs = ("wiki:Git#Merging", "wiki:Git#Commits", r"wiki:C\# guide#Style", r"wiki:C\# tests#Style")
    file = status(team.open()).files[0]._replace(links=tuple(PageLink(ref, "wiki") for ref in refs))
    assert [label for label, _ in team_report.links_of(file)] == [refs[0], "#Commits", *refs[2:]]
