"""The index is only a cache: whatever happens to it or to the files, a search sees today's text."""

import os
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support.project import COMMAND
from wikimem.agent.search import corpus


@pytest.fixture(params=["new", "old"])
def ages(request, monkeypatch):
    """Files that were written just now are read at every search. Older ones go by their times."""
    if request.param == "old":
        monkeypatch.setattr(corpus, "_CLOCK_STEP", 0)


def test_an_edit_in_place_shows_even_if_size_and_time_are_kept(project, find, ages):
    path = project.file("sessions/archive/old").write("The port is 8080.\n").path
    os.utime(path, (1e9, 1e9))
    assert find("8080")
    with path.open("r+") as file:
        file.write("The port is 9090.\n")
    os.utime(path, (1e9, 1e9))
    assert not find("8080")
    assert find("9090")


def test_new_moved_and_deleted_files_show(project, find, ages):
    assert not find("walrus")
    path = project.file("a/b").write("walrus\n").path
    assert find("walrus")[0]["path"] == "memory/a/b.md"
    moved = path.parent.rename(path.parent.with_name("c"))
    assert [hit["path"] for hit in find("walrus")] == ["memory/c/b.md"]
    (moved / "b.md").unlink()
    assert not find("walrus")


def test_only_a_changed_file_is_read_again(project, find, monkeypatch):
    monkeypatch.setattr(corpus, "_CLOCK_STEP", 0)
    files = [project.file(f"a/{n}").write(f"Note {n}.\n") for n in range(20)]
    find("note")
    read, real = [], corpus.Corpus.read
    monkeypatch.setattr(corpus.Corpus, "read", lambda self, name: read.append(name) or real(self, name))
    files[7].append("\nwalrus\n")
    assert find("walrus")
    assert read == ["memory/a/7.md"]


def altered(statement):
    def damage(path):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(statement)

    return damage


DAMAGES = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "overwritten": lambda path: path.write_bytes(b"not a database" * 500),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "zeroed": lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\0")),
    "a folder": lambda path: (path.unlink(), path.mkdir()),
    "another release's": altered("PRAGMA user_version = 7"),
    "without a table": altered("DROP TABLE passages"),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_index_is_rebuilt(project, find, damage):
    project.file("a/b").write("The walrus sleeps.\n")
    before = find("walrus")
    DAMAGES[damage](project.root / ".wikimem" / "search.db")
    assert find("walrus") == before != []


def test_many_processes_search_at_once(project):
    for n in range(300):
        project.file(f"a/{n}").write(f"Note number{n}.\n")
    running = [
        subprocess.Popen([*COMMAND, "search", "--words", f"number{n}"], cwd=project.root, stdout=subprocess.PIPE)
        for n in range(4)
    ]
    printed = [process.communicate()[0].decode().split() for process in running]
    assert printed == [[f"memory/a/{n}.md:1", "a", "Note", f"number{n}."] for n in range(4)]


def test_the_index_is_not_committed(project, find):
    project.git("init")
    project.file("a/b").write("walrus\n")
    find("walrus")
    assert ".wikimem" not in project.git("status", "--porcelain", "-uall").stdout
