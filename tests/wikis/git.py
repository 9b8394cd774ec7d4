"""A real bare repository, and a colleague's clone of it.

`url` is spelt as a forge spells it, and the test user's git settings lead it to the repository on this machine.
"""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from support.needs import program


def git(folder, *words, env=None):
    clean = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    done = subprocess.run(["git", *words], cwd=folder, env={**clean, **(env or {})}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().removesuffix("\n")


class Git:
    kind = "git"

    def __init__(self, folder, *, object_format="sha1"):
        self.bare, self.clone = folder / "handbook.git", folder / "colleague"
        self.web = f"https://git.example.invalid/{folder.name}/handbook"
        self.url = f"{self.web}.git"
        self.env = {}
        for words in (["--bare", self.bare], [self.clone]):
            git(folder, "init", "-q", "--template=", "-b", "main", f"--object-format={object_format}", *words)
        with (self.bare / "config").open("a") as config:
            config.write("[uploadpack]\nallowFilter = true\n")
        with (Path.home() / ".gitconfig").open("a") as config:
            config.write(f'[url "{self.bare.as_uri()}"]\ninsteadOf = {self.url}\n')

    def git(self, *words, **options):
        """Run git in the colleague's clone."""
        return git(self.clone, *words, **options)

    def commit(self, files, *, author="Dana", date=None, push=True):
        """Commit text or bytes by path (None deletes) on top of the server's branch, and return the commit."""
        if push:
            self.catch_up()
        for path, content in files.items():
            file = self.clone / path
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "-A")
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else {}
        self.git("commit", "-qm", "Edit", "--allow-empty", f"--author={author} <colleague@example.org>", env=dates)
        if push:
            self.push()
        return self.git("rev-parse", "HEAD")

    def push(self):
        self.git("push", "-q", "--force", self.bare, "HEAD:main")
        self._pushed = self._tip()

    def _tip(self):
        ref = self.bare / "refs/heads/main"
        return ref.read_text() if ref.exists() else None

    def catch_up(self):
        if self._tip() != getattr(self, "_pushed", None):
            self.git("pull", "-q", "--ff-only", self.bare, "main")

    def bytes_of(self, path, ref="main"):
        words = ["git", f"--git-dir={self.bare}", "cat-file", "blob", f"{ref}:{path}"]
        return subprocess.run(words, capture_output=True, check=True).stdout

    def put(self, path, content):
        self.commit({path: content})
        return path

    def write(self, title, markdown):
        return self.put(f"{title}.md", markdown)

    def raw(self, title):
        return self.bytes_of(f"{title}.md").decode()

    def page_url(self, title):
        return f"{self.web}/blob/main/{quote(title)}.md"

    def delete(self, title):
        self.commit({f"{title}.md": None})

    def rename(self, title, new_title):
        self.commit({f"{new_title}.md": self.raw(title), f"{title}.md": None})

    def stop(self):
        self.bare.rename(self.bare.with_name("offline"))

    def start(self):
        self.bare.with_name("offline").rename(self.bare)


@contextmanager
def started(folder, **options):
    program("git")
    yield Git(folder, **options)
