"""What `check_code` costs a `check`, in a repository with 10,000 commits: python tests/bench/drift.py"""

import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from harness import installed, once, race, show

COMMITS, FILES, TIMEOUT = 10_000, 3000, 10


def source(n):
    return f"src/area{n % 40}/part{n % 13}/module{n}.py"


def history():
    """A stream for `git fast-import`. Each commit replaces a file, and every fifth changes package.json."""

    def put(path, text):
        return f"M 644 inline {path}\ndata {len(text)}\n{text}\n"

    for n in range(COMMITS):
        yield f"commit refs/heads/main\ncommitter A <a@example.org> {1_600_000_000 + n * 600} +0000\ndata 1\nx\n"
        for added in range(FILES) if n == 0 else [FILES + n]:
            yield put(source(added), f"print({added})")
        yield f"D {source(n)}\n" if n else ""
        if n % 5 == 0:
            dependencies = {f"library{k}": f"^{n}.{k}" for k in range(150)}
            yield put(
                "package.json", json.dumps({"scripts": {"test": "t", f"job{n}": "j"}, "dependencies": dependencies})
            )


def page(n):
    present = "".join(f"- Read `{source(COMMITS + 10 + n * 30 + k)}`, then run `npm test`.\n" for k in range(30))
    return f"Owner: dana\n\n{present}" + (f"- Run `npm run job5` on `{source(7)}`.\n" if n == 0 else "")


def workspace(root, origin, check_code):
    subprocess.run(["git", "clone", "-q", "--branch=main", origin, root], check=True)
    files = "".join(f'  file{n}: {{from: "wiki:{n}.md"}}\n' for n in range(7))
    sources = 'sources:\n  wiki: {kind: folder, url: "../pages"}\n'
    (root / "wikimem.yaml").write_text(f"defaults: {{check_code: {check_code}}}\n{sources}files:\n{files}")
    return root


with installed() as folder, tempfile.TemporaryDirectory() as scratch:
    origin, pages, check = Path(scratch, "origin"), Path(scratch, "pages"), [folder / "wikimem", "check"]
    subprocess.run(["git", "init", "-q", "--bare", origin], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=origin, input="".join(history()).encode(), check=True)
    pages.mkdir()
    for n in range(7):
        (pages / f"{n}.md").write_text(page(n))
    on, off = (workspace(Path(scratch, value), origin, value) for value in ("true", "false"))

    def finds_both():
        report = json.loads(subprocess.run([*check, "--json"], cwd=on, capture_output=True, check=True).stdout)
        return not report["notes"] and sum(f["message"].count("Line") for f in report["files"][0]["findings"]) == 2

    cold = once(check, cwd=on)
    read = len(json.loads((on / ".wikimem" / "removals.json").read_text())["commits"])
    print(f"cold check: {cold.wall:.1f} s, {cold.cpu:.1f} s CPU, {read} of {COMMITS - 1} commits; limit {TIMEOUT} s")
    assert any(finds_both() for _ in range(10))
    costs = race(on=partial(once, check, cwd=on), off=partial(once, check, cwd=off))
    show("check with check_code, nothing changed", costs["on"], costs["off"], 1.1)
    author = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    subprocess.run(["git", *author, "commit", "-qm", "Next", "--allow-empty"], cwd=on, check=True)
    print(f"the first check after a commit: {once(check, cwd=on).wall / costs['off'].wall:.1f}x")
