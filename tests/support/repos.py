"""Repositories with an origin: a base, its heirs, and their clones."""

import subprocess

from support.project import Project


class Repo(Project):
    @classmethod
    def new(cls, root, wiki=None):
        """A checkout whose origin is a bare repository beside it."""
        repo = cls(root, wiki)
        subprocess.run(["git", "init", "-q", "--bare", f"{root}.git"], check=True)
        repo.git("init", "-q")
        repo.git("remote", "add", "origin", f"file://{root}.git")
        return repo

    @classmethod
    def cloned(cls, url, root, *options):
        subprocess.run(["git", "clone", "-q", *options, url, root], check=True, capture_output=True)
        return cls(root)

    @property
    def url(self):
        return self.git("config", "remote.origin.url").stdout.strip()

    @property
    def dirt(self):
        return self.git("status", "--porcelain", "-uall").stdout

    def share(self):
        self.commit()
        self.git("push", "-q", "origin", "HEAD")

    def extend(self, base, more=""):
        self.settings.write_text(f"version: 2\nextends: {base}\n{more}")
        return self

    def over_the_network(self):
        """An https address for the origin, which the test user's git maps back to it."""
        url = f"https://git.invalid/{self.root.name}.git"
        self.git("config", "--global", f"url.{self.url}.insteadOf", url)
        return url
