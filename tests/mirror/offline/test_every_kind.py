"""The offline copy, through `pull`, on each kind of wiki."""

import pytest

from support.project import Project
from wikimem.mirror.offline.linked import unlinked
from wikimem.mirror.offline.store import copies


@pytest.mark.parametrize("kind", ["folder", "git"])
def test_the_copy_follows_the_wiki(kind, open_wiki, tmp_path):
    wiki = open_wiki(kind)
    project = Project(tmp_path / "project", wiki)
    alpha, beta, gamma = (wiki.write(title, f"All about {title}.\n") for title in ("Alpha", "Beta", "Gamma"))
    project.set("sources.wiki.search", "true")
    project.link("alpha", "wiki:Alpha")
    project.ok("pull", "--yes")
    [copy] = copies(project.open())
    stamp = copy.stamp
    assert {alpha, beta, gamma} & {entry.name for entry in unlinked(project.open(), copy)} == {beta, gamma}

    assert project.ok("pull").output == "Up to date.\n"
    assert copy.stamp == stamp

    wiki.write("Beta", "News.\n")
    wiki.delete("Gamma")
    assert "(1 new or changed, 1 removed)" in project.ok("pull").stderr
    assert copy.stamp != stamp
    assert "News." in copy.page(beta).text
    assert copy.text(gamma) is None
