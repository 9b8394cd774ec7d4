"""A teammate who still runs release 0.1, which is taken from this repository's history."""

import io
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from support import needs
from support.project import Project

pytestmark = pytest.mark.slow
RELEASE = "d6565c2"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """`released(project, "pull")` runs 0.1 and returns its exit code."""
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=needs.REPOSITORY, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs the commit {RELEASE}, which this clone lacks")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        for member in files:
            if member.isfile():
                (path := folder / "wikimem" / member.name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(files.extractfile(member).read())
    (folder / "wikimem" / "__init__.py").touch()  # So that no module comes from the present release.

    def run(project, *arguments):
        command = [sys.executable, "-m", "wikimem.cli.main", *arguments]
        return subprocess.run(command, cwd=project.root, env=os.environ | {"PYTHONPATH": str(folder)}).returncode

    return run


@pytest.mark.parametrize("kind", ["folder", "git"])
def test_it_does_not_pull_included_text_away(kind, open_wiki, released, tmp_path):
    wiki = open_wiki(kind)
    wiki.write(
        "deploy", '# Deploy\n\nOwner: dana\n\n--8<-- "call.md"\n\n```\n--8<-- "app.yaml"\n```\n\nAsk {{ who }}.\n'
    )
    wiki.write("call", "Call Ann.\n")  # The only one of them that 0.1 includes.
    wiki.put("mkdocs.yml", "plugins: [macros]\nextra: {who: Lee}\n")
    wiki.put("app.yaml", "port: 8080\n")
    ours, theirs = Project(tmp_path / "ours", wiki), Project(tmp_path / "theirs", wiki)
    assert released(theirs, "link", "deploy", "wiki:deploy.md") == 0
    assert '--8<-- "app.yaml"' in theirs.file("deploy").body
    shutil.copy(theirs.settings, ours.settings)
    shutil.copytree(theirs.root / "memory", ours.root / "memory")

    for path, text, shown in [
        ("other.txt", "Unrelated.\n", "port: 8080"),
        ("app.yaml", "port: 9090\n", "port: 9090"),
        ("call.md", "Call Bo.\n", "Call Bo."),
    ]:
        wiki.put(path, text)
        ours.ok("check")
        written = ours.file("deploy").path.read_bytes()
        theirs.file("deploy").write(written)

        assert released(theirs, "pull") == released(theirs, "check") == 0
        assert theirs.file("deploy").path.read_bytes() == written
        assert shown in theirs.file("deploy").body
        assert "Ask Lee." in theirs.file("deploy").body
