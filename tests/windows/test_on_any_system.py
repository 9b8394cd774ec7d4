"""What every system does for the sake of teammates on Windows."""

import subprocess
import sys

import pytest

from support.needs import program
from wikimem.config.refs import path_of_file_url
from wikimem.config.windows import quote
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


WORDS = ["rules", "--take", "two words", "R&D's", "@dana", "wiki:Rules#Deploy", "a,b;c", r"C:\mon café\x", "$HOME`"]


@pytest.mark.parametrize("shell", ["bash", pytest.param("pwsh", marks=pytest.mark.slow)])
def test_words_quoted_for_windows_arrive_whole_in_its_other_shells(shell):
    line = " ".join(map(quote, ["printf", r"%s\n", *WORDS]))
    done = subprocess.run([program(shell), "-c", line], capture_output=True, encoding="utf-8")
    assert done.stdout.splitlines() == WORDS, done.stderr


@pytest.mark.parametrize(
    ("url", "path"),
    [(r"file://C:\a 100%25#b", r"C:\a 100%25#b"), ("file://C:/a%20b", "C:/a b"), ("file://nas/wiki", "//nas/wiki")],
)
def test_a_file_url_keeps_its_drive_or_server_on_windows(monkeypatch, url, path):
    path_of_file_url(url)  # Its imports must see the real system.
    monkeypatch.setattr(sys, "platform", "win32")
    assert path_of_file_url(url) == path
