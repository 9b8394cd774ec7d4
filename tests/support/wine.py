"""wikimem's wheel, installed for a Windows Python that runs under wine. `tests/bin/install-windows` provides both."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support import needs
from support.project import Project, Result

INSTALLED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wikimem-ci" / "windows"
_DEVELOPERS = dict(os.environ)
"""From before any test moved the home folder, so that uv finds its cache and its index."""


def on_drive(path):
    """Return the path as Windows programs see it."""
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    def __init__(self, folder):
        self.prefix, self.scripts = folder / "prefix", folder / "outils privés" / "Scripts"
        programs = (self.scripts, INSTALLED / "python", INSTALLED / "python/Library/bin")
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(self.prefix),
            "WINEPATH": ";".join(map(on_drive, programs)),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree=;mshtml=;explorer.exe=",  # wine's desktop would hold its starter's pipes.
            "WIKIMEM_DEBUG": "1",
        }

    def start(self, *words, cwd=None, env=None):
        """Start a Windows program. Python under wine needs a pipe for each of the three streams."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            ["wine", *map(str, words)], cwd=cwd, env=self.env | (env or {}), encoding="utf-8", errors="replace", **pipes
        )

    def run(self, *words, stdin="", **options):
        process = self.start(*words, **options)
        try:
            output = process.communicate(stdin, timeout=200)
        finally:
            process.kill()
        return Result(process.returncode, *output)

    def ok(self, *words, **options):
        result = self.run(*words, **options)
        assert result.exit_code == 0, result.output
        return result


class WindowsProject(Project):
    """A project whose commands are run by `wikimem.exe`."""

    def __init__(self, root, windows):
        super().__init__(root)
        self.windows = windows

    def run(self, *arguments, **options):
        return self.windows.run(self.windows.scripts / "wikimem.exe", *arguments, cwd=self.root, **options)


@contextmanager
def started(folder):
    """Yield a Windows of its own, in which wikimem is installed in a virtual environment."""
    needs.server()
    if not (shutil.which("wine") and (INSTALLED / "ready").exists()):
        needs.missing("needs wine and a Windows Python: run tests/bin/install-windows")
    windows = Windows(folder)
    subprocess.run([needs.program("uv"), "build", "-q", "-o", folder, needs.REPOSITORY], env=_DEVELOPERS, check=True)
    shutil.copytree(INSTALLED / "prefix", windows.prefix, symlinks=True)
    # wine's services outlive the program that starts them, and would hold its pipes open.
    detached = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL) | {"env": windows.env, "timeout": 200}
    try:
        subprocess.run(["wineserver", "--persistent"], check=True, **detached)
        subprocess.run(["wine", "wineboot"], check=True, **detached)
        bare = ("--without-pip", "--system-site-packages")
        windows.ok(INSTALLED / "python/python.exe", "-m", "venv", *bare, on_drive(windows.scripts.parent))
        alone = ("--no-index", "--no-deps", "--no-compile", "--ignore-installed", "--disable-pip-version-check")
        windows.ok(windows.scripts / "python.exe", "-m", "pip", "install", *alone, on_drive(*folder.glob("*.whl")))
        yield windows
    finally:
        subprocess.run(["wineserver", "--kill"], **detached)  # Only this prefix's programs.
        subprocess.run(["wineserver", "--wait"], **detached)
        shutil.rmtree(windows.prefix)
