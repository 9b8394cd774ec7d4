"""A user's project, driven through the command line."""

import io
import json
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

from wikimem.cli.app import run
from wikimem.config.text import decode
from wikimem.memory.header import parse
from wikimem.mirror import open_workspace

COMMAND = [sys.executable, "-m", "wikimem.cli.main"]
"""Starts the real program, for tests that need a process of its own."""


class Result(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def json(self):
        return json.loads(self.stdout)


class MemoryFile:
    def __init__(self, path):
        self.path = path

    @property
    def document(self):
        return parse(decode(self.path.read_bytes()))

    @property
    def body(self):
        return self.document.body

    def write(self, text):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self

    def replace(self, old, new):
        """Edit the body, as a person or an agent would."""
        text = self.path.read_bytes().decode()
        start = len(text) - len(self.body)
        assert old in text[start:]
        self.write(text[:start] + text[start:].replace(old, new))

    def append(self, text):
        self.write(self.path.read_bytes() + text.encode())


class Project:
    def __init__(self, root, wiki=None):
        """With a `wiki`, a new workspace whose source of that name it is."""
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        if wiki:
            self.settings.write_text(
                f"version: 1\nsources:\n  wiki: {{kind: {wiki.kind}, url: {json.dumps(wiki.url)}}}\n"
            )

    @property
    def settings(self):
        return self.root / "wikimem.yaml"

    def open(self):
        return open_workspace(self.root)

    def set(self, key, value):
        """`set("defaults.max_age", "1h")`"""
        self.open().change_settings([(key.split("."), value)])

    def run(self, *arguments, stdin=""):
        """In this process, so that a test can move the clock. A fault raises instead of being reported."""
        out, err = io.StringIO(), io.StringIO()
        given = io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8")
        with (
            chdir(self.root),
            redirect_stdout(out),
            redirect_stderr(err),
            mock.patch("sys.stdin", given),
            mock.patch.dict(os.environ, WIKIMEM_DEBUG="1"),
        ):
            code = run([str(argument) for argument in arguments])
        return Result(code, out.getvalue(), err.getvalue())

    def ok(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert result.exit_code == 0, result.output
        return result

    def spawn(self, *arguments, stdin="", **options):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=self.root,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            **options,
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def file(self, name):
        return MemoryFile(self.root / "memory" / f"{name}.md")

    def link(self, name, *arguments):
        self.ok("link", name, *arguments)
        return self.file(name)

    def report(self, name):
        return next(file for file in self.run("status", "--json").json["files"] if file["name"] == name)

    def findings(self, name):
        return {finding["code"] for finding in self.report(name)["findings"]}

    def snapshot(self):
        """The bytes of all that would be committed."""
        paths = [self.settings, *(self.root / "memory").rglob("*")]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.root, capture_output=True, encoding="utf-8")
        assert not (check and done.returncode), done.stdout + done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Update memory", "--allow-empty")
