import pytest


@pytest.fixture(autouse=True)
def outside_any_host(monkeypatch):
    """The tests may themselves be run by an agent."""
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


@pytest.fixture
def rules(project, wiki):
    wiki.write("Rules", "# Rules\n\n" + "".join(f"- Rule {n} holds.\n" for n in range(12)) + "- Deploy on Tuesday.\n")
    file = project.link("rules", "wiki:Rules")
    project.ok("own", "rules", "dana")
    return file


@pytest.fixture
def edit(wiki):
    """`edit("Tuesday", "Friday")` changes the wiki's page."""
    return lambda old, new, page="Rules": wiki.write(page, wiki.raw(page).replace(old, new))
