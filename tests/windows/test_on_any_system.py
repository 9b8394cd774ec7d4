"""What every system does for the sake of teammates on Windows."""

import pytest

from wikimem.mirror.choose.names import name_for


@pytest.mark.parametrize("title", ["Aux", "CON", "nul", "Com1", "LPT9"])
def test_a_page_named_like_a_device_gets_another_file_name(title):
    assert name_for(title, []) == f"{title.lower()}-page"


@pytest.mark.parametrize("name", ["aux", "AUX.md", "con/rules", "nul.old"])
def test_no_new_file_is_named_like_a_device(project, wiki, name):
    wiki.write("Rules", "Deploy on Tuesday.\n")
    refused = project.run("link", name, "wiki:Rules")
    assert (refused.exit_code, "on Windows" in refused.stderr) == (2, True)


def test_such_a_file_that_is_there_already_still_works(project, wiki):
    wiki.write("Rules", "Deploy on Tuesday.\n")
    project.set("files.aux.from", "wiki:Rules")
    project.ok("pull")
    assert "Tuesday" in project.file("aux").body
