import pytest

from support.project import Project
from wikimem.mirror.convert.gaps import gaps_in, is_only_gaps, placeholder


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("a\n[Not mirrored: jira macro (x \\[1\\])](https://w/p_(1))", [(2, "jira macro (x [1])", "https://w/p_(1)")]),
        ("[not included: a.md] [Not converted: gallery](/g)", [(1, "a.md", "page"), (1, "gallery", "/g")]),
        ("[Embedded content](https://v)", [(1, "embedded content", "https://v")]),
        (placeholder("a [b]\n`c` <!--"), [(1, "a (b) c !--", "page")]),
        ("`[Not mirrored: x]`\n\n```\nf([Not mirrored: x])\n```\n\n[Not now](a)", []),
        ("```py\n[Not mirrored: app.py]\n```", [(2, "app.py", "page")]),
    ],
)
def test_each_placeholder_outside_code_is_a_gap(text, found):
    assert list(gaps_in(text, page_url="page")) == found


def test_a_page_is_hollow_only_without_words_of_its_own():
    assert is_only_gaps("# Rota\n\n> [Not mirrored: a](b)\n\n- [Not mirrored: c]\n")
    assert not is_only_gaps("# Rota\n")
    assert not is_only_gaps("# Rota\n\n[Not mirrored: a](b)\n\nAsk Dana.\n")


@pytest.fixture
def site(tmp_path, open_wiki):
    wiki = open_wiki("folder")
    wiki.put("rota.md", "# Rota\n\nAsk Dana.\n\n{% include lost.md %}\n")
    return wiki, Project(tmp_path / "project", wiki)


def test_gaps_are_reported_and_counted_but_are_no_finding(site):
    _, project = site
    rota = project.link("rota", "wiki:rota.md")

    (gap,) = project.report("rota")["gaps"]

    assert "lost.md" in gap["what"]
    assert "lost.md" in rota.path.read_text().split("\n")[gap["line"] - 1]
    assert gap["url"].endswith("rota.md")
    assert project.findings("rota") == {"ownerless"}
    assert "1 gap" in project.ok("status").stdout


def test_a_page_of_nothing_but_gaps_is_a_failed_read_that_spares_a_pointer(site):
    wiki, project = site
    wiki.put("rules.md", "# Rules\n\nBe kind.\n")
    rota, index = project.link("rota", "wiki:rota.md"), project.link("index", "wiki:*.md", "--mode", "pointer")
    wiki.put("rota.md", "# Rota\n\n{% include lost.md %}\n")

    report = project.run("pull", "--json").json

    assert "nothing that can be mirrored" in report["sources"][0]["error"]
    assert "Ask Dana." in rota.body
    wiki.put("ports.md", "# Ports\n\nUse 80.\n")
    project.run("pull")
    assert "Ports" in index.body
