"""Workspaces with work to do, and the promises that must hold whatever befalls that work."""

import os
import shutil
import time
from typing import NamedTuple

from support.project import Project
from wikimem.config.credentials import user_folder
from wikimem.mirror.actions.history import history_of, text_of, versions

RULES = "# Rules\n\nDeploy on Tuesday.\n\nUse port 80.\n\n## Habits\n\n- Review first.\n"
RUNBOOK = "# Runbook\n\n## Deploy\n\nRun make.\n\n## Ports\n\nThe api is on 8080.\n"
TYPED = "- Typed by the agent.\n"


class Scene(NamedTuple):
    command: tuple[str, ...]
    typed: dict[str, str]
    """By file, a text that somebody wrote."""
    repeat: bool = True
    """Whether the command is simply given again after a crash. A second undo would go further back."""


def publish(wiki, title, text):
    """Dated back, since a folder source waits for a page that was saved just now."""
    wiki.write(title, text)
    if wiki.kind == "folder":
        for page in wiki.path.iterdir():
            os.utime(page, (time.time() - 60,) * 2)


def linked(project, wiki):
    publish(wiki, "Rules", RULES)
    publish(wiki, "Runbook", RUNBOOK)
    project.link("rules", "wiki:Rules.md")
    project.link("deploy", "wiki:Runbook.md#Deploy")
    project.file("rules").append(TYPED)


def pull(project, wiki):
    """A merge, a plain update of a section, a new file and the index."""
    linked(project, wiki)
    project.ok("link", "index", "--mode", "pointer")
    project.set("files.ports.from", "wiki:Runbook.md#Ports")
    project.file("rules").replace("Tuesday", "Monday")
    publish(wiki, "Rules", RULES.replace("port 80", "port 81"))
    publish(wiki, "Runbook", RUNBOOK.replace("make", "just"))
    return Scene(("pull",), {"rules": "Monday"})


def merge(project, wiki):
    """The smallest pull that replaces typed text."""
    publish(wiki, "Rules", RULES)
    project.link("rules", "wiki:Rules.md").append(TYPED)
    publish(wiki, "Rules", RULES.replace("port 80", "port 81"))
    return Scene(("pull",), {"rules": TYPED})


def resolve(project, wiki):
    linked(project, wiki)
    project.file("rules").replace("Tuesday", "Monday")
    publish(wiki, "Rules", RULES.replace("Tuesday", "Friday"))
    assert project.run("pull").exit_code == 1
    project.file("rules").replace("Monday", "Sunday")
    return Scene(("resolve", "rules", "--take", "wiki"), {"rules": "Sunday"})


def push(project, wiki):
    merge(project, wiki)
    return Scene(("push", "--yes"), {"rules": TYPED})


def undo(project, wiki):
    merge(project, wiki)
    project.ok("pull")
    project.file("rules").replace("Tuesday", "Monday")
    return Scene(("undo", "rules"), {"rules": "Monday"}, repeat=False)


def link(project, wiki):
    """Over a starter file, in a workspace that keeps its mirrors out of git."""
    publish(wiki, "Rules", RULES)
    project.settings.unlink()
    project.ok("init", "--untracked")
    project.file("pitfalls").append(TYPED)
    return Scene(("link", "rules", wiki.page_url("Rules")), {"pitfalls": TYPED})


def unlink(project, wiki):
    merge(project, wiki)
    return Scene(("unlink", "rules"), {"rules": TYPED})


def init(project, wiki):
    publish(wiki, "Rules", RULES)
    project.settings.unlink()
    project.file("mine").write(TYPED)
    return Scene(("init", wiki.url, "--yes", "--untracked"), {"mine": TYPED})


def starters(project, wiki):
    project.settings.unlink()
    return Scene(("init", "--preset", "openclaw"), {})


class Saved:
    """Folders as they are now, to be put back before each trial."""

    def __init__(self, project, wiki):
        user_folder().mkdir(parents=True, exist_ok=True)  # It holds the offline copies.
        self._folders = [
            project.root,
            user_folder(),
            *(vars(wiki)[key] for key in ("path", "bare") if key in vars(wiki)),
        ]
        for folder in self._folders:
            shutil.copytree(folder, f"{folder}.saved")

    def restore(self):
        for folder in self._folders:
            shutil.rmtree(folder, ignore_errors=True)  # A mount point stays.
            shutil.copytree(f"{folder}.saved", folder, dirs_exist_ok=True)


def visible(project):
    """Every file outside .wikimem, by its path."""
    paths = (path.relative_to(project.root) for path in project.root.rglob("*") if path.is_file())
    return {str(path): (project.root / path).read_bytes() for path in paths if path.parts[0] != ".wikimem"}


def is_kept(project: Project, name, text):
    """In the file, or in a version that `log` lists and `show` prints."""
    if text.encode() in project.file(name).path.read_bytes():
        return True
    workspace = project.open()
    return any(text in text_of(workspace, version) for version in versions(workspace, name))


def texts(project):
    """Every version in the history."""
    history = history_of(project.open())
    return {history.data(version) for version in history.everything()}


def assert_whole(project, before, after, where, *, indexes=()):
    """Each file is the old one or the new one, and there is no other.

    `init` writes the index before and after the wiki's map is drawn. `indexes` are the texts of an undisturbed run.
    """
    now = visible(project)
    for path in now.keys() | before.keys():
        between = indexes if path == "memory/index.md" else ()
        assert now.get(path) in (before.get(path), after.get(path), *between), f"{path} at {where}"


def assert_recovers(project, after, where):
    """One ordinary run ends where an undisturbed one does, and a second changes nothing."""
    result = project.run("pull")
    assert result.exit_code == 0, f"{where}\n{result.output}"
    assert visible(project) == after, where
    again = project.run("check", "--json")
    assert (again.exit_code, again.json["changes"], again.json["errors"]) == (0, [], []), where
    assert visible(project) == after, where
    assert not list((project.root / ".wikimem").rglob("*.wikimem-tmp")), where
