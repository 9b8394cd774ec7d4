"""Several machines that share their notes."""

import json
import os
from contextlib import contextmanager
from unittest import mock

from support.project import Project
from wikimem.mirror import background


class Machine(Project):
    """A workspace with a home, and so a git identity and a consent, of its own."""

    shares_by_itself = False
    """Whether a write starts a delivery. Otherwise the test says when."""

    def __init__(self, folder, author, url):
        super().__init__(folder / "project")
        self.home = folder / "home"
        self.home.mkdir()
        identity = f"[user]\nname = {author}\nemail = {author.lower()}@example.org\n"
        (self.home / ".gitconfig").write_text(identity + "[init]\ndefaultBranch = main\n")
        self.point_at(url)

    def point_at(self, url, folder="notes"):
        self.settings.write_text(
            f"sources:\n  team: {{kind: git, url: {json.dumps(str(url))}}}\nshare: team:{folder}\n"
        )

    @contextmanager
    def at_home(self):
        start = background.start if self.shares_by_itself else lambda *_: None
        home = {"HOME": str(self.home), "USERPROFILE": str(self.home)}
        with mock.patch.dict(os.environ, home), mock.patch.object(background, "start", start):
            yield

    def run(self, *arguments, **options):
        with self.at_home():
            return super().run(*arguments, **options)

    def git(self, *arguments, **options):
        with self.at_home():
            return super().git(*arguments, **options)

    def share(self):
        return self.ok("share", "--yes")

    @property
    def diary(self):
        [path] = (self.root / "memory").glob("????-??-??.md")
        return self.file(path.stem)

    def copies(self):
        folder = self.root / ".wikimem" / "team"
        return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}

    def found(self, query):
        return [hit for hit in self.ok("search", query, "--json").json["hits"] if query in hit["text"]]
