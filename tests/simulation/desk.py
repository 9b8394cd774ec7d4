"""One checkout, and the model's own account of what people did in it. No part of that is read from the engine."""

import re
from functools import cached_property
from typing import NamedTuple

from wikimem.mirror import open_workspace

from .wiki import LINKS


class Intent(NamedTuple):
    """The lines, by tag, that somebody really put into a file or took out of it. It travels with copies and commits."""

    kept: frozenset = frozenset()
    dropped: frozenset = frozenset()
    strayed: frozenset = frozenset()
    """The wiki's lines that a careless merge or paste put back or took out. A pull may mend those, or ask."""

    def plus(self, kept=frozenset(), dropped=frozenset(), strayed=frozenset()):
        return Intent(self.kept | kept, self.dropped | dropped, self.strayed | strayed)


REJECTED = "rejected"
"""Among the `kept`, where a person kept the secret out. Before a tag, it marks a line that the rejection covered."""


class Look(NamedTuple):
    at: float
    version: int
    gone: bool


def split(text):
    """The header, and the body as it was before any formatter."""
    text = re.sub(r"(?m)^\*   ", "- ", text)
    header = re.match(r"(?s)---\n.*?\n---\n", text)
    return (header[0], text[header.end() :]) if header else ("", text)


def headless(body):
    """Without what "accept both" left of a second header. On its own, wikimem refuses that and says to delete it."""
    return re.sub(r"(?m)^(---|\w+: .*)\n", "", body)


class Desk:
    def __init__(self, root, mate, main=None):
        self.root, self.mate, self.main = root, mate, main
        self.intents = dict.fromkeys(LINKS, Intent())
        self.copies = {file: [] for file in LINKS}
        """By file, what agents read at their starts: the text, its intent, and the `memory` of that time."""
        self.unread = {}
        """By file, a text that was saved without the header that belongs to it."""
        self.committed = None
        """The files of the last commit; None during a merge."""
        self.left = None
        """The branch that was checked out before."""
        self.forget()

    def forget(self):
        self.memory = object()
        """Stands for this life of the state folder."""
        self.looks = None if self.main else {}
        self.had = set()
        """The bodies, and the wiki's texts, that a run has left or found here."""
        self.versions = set()
        """The whole files that a run has left or found here."""
        self.archived = set()
        """Replaced versions with a written line, which the history owes for good."""
        self.undone = {}
        """The intents of the bodies that a person went back to. Without a header, such a body is that very choice."""
        self.owing = None
        """The digest that is behind, and since when this machine knows."""

    @cached_property
    def workspace(self):
        return open_workspace(self.root)

    def branch(self):
        git = self.main.root / ".git" / "worktrees" / self.root.name if self.main else self.root / ".git"
        return (git / "HEAD").read_text().strip().removeprefix("ref: refs/heads/")

    def head(self):
        return ((self.main or self).root / ".git" / "refs" / "heads" / self.branch()).read_text().strip()

    def path(self, file):
        return self.root / "memory" / f"{file}.md"

    def read(self, file):
        try:
            return self.path(file).read_bytes().decode()
        except FileNotFoundError:
            return ""

    def write(self, file, text):
        self.path(file).write_bytes(text.encode())

    def start_agent(self, file):
        if self.read(file) not in [text for text, *_ in self.copies[file][-1:]]:
            self.copies[file].append((self.read(file), self.intents[file], self.memory))

    def files(self):
        return {file: self.read(file) for file in (*LINKS, "index")}
