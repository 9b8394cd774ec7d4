"""`wikimem drift` on labelled references, beside ctxlint and driftlint: python tests/bench/drift_accuracy.py [CLONES]

CLONES (by default harness.CLONES) holds a full clone, named OWNER+NAME, of each repository in ../shared/data/drift/.
The two linters are taken from PATH, and one that is missing is left out. With -v, every mistake of ours is listed.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from itertools import repeat
from pathlib import Path

from harness import CLONES, REPOSITORY

from wikimem.agent.drift import survey
from wikimem.config.settings import Settings
from wikimem.memory.checkout import Checkout
from wikimem.mirror.drift.judge import Text
from wikimem.mirror.drift.mentions import mentions
from wikimem.mirror.drift.scan import Scan
from wikimem.mirror.workspace import Workspace

ROWS = REPOSITORY.parent / "shared" / "data" / "drift" / "references.tsv"


def run(*command, cwd, **variables):
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True)
    return done.stdout.decode(errors="replace")


def wikimem(tree, documents):
    workspace = Workspace(tree, Settings())
    workspace.make_state()  # Only so that the history is not read again at each commit.
    with chdir(tree):
        return [(one.path, one.line, one.text) for one in survey(workspace, documents).references]


def ctxlint(tree, documents):
    """It reads the whole history for each flag, only for a suggestion. That takes minutes, so it sees one commit."""
    (cut := tree / ".git" / "cut").write_text(run("git", "rev-parse", "HEAD", cwd=tree))
    (tree / ".ctxlintrc").write_text(json.dumps({"contextFiles": documents}))
    said = run("ctxlint", "--checks", "paths,commands", "--format", "json", cwd=tree, GIT_SHALLOW_FILE=str(cut))
    files = json.loads(said)["files"]
    real = {(tree / document).resolve(): document for document in documents}
    return [
        (real.get((tree / file["path"]).resolve()), issue["line"], issue["message"])
        for file in files
        for issue in file["issues"]
    ]


def driftlint(tree, documents):
    """It reads only files of certain names, so each document is also given to it under one, in its own folder."""
    flags = []
    for document in documents:
        copy = (tree / document).with_name("CLAUDE.local.md")
        copy.write_bytes((tree / document).read_bytes())
        for finding in json.loads(run("driftlint", "--json", cwd=tree))["findings"]:
            if tree / finding["file"] in (copy, tree / document) and finding["rule"].startswith("dead-"):
                flags.append((document, finding["line"], finding["message"]))
        copy.unlink()
    return flags


def is_flagged(row, flags):
    name = row["reference"].split()[-1].removeprefix("./").strip("/")
    return any((path, line) == (row["doc_path"], int(row["line"])) and name in said for path, line, said in flags)


def check_out(tree, commit):
    """A clone may lack its largest files. They are left empty, since only their names matter."""
    subprocess.run(["git", "reset", "-q", commit, "--"], cwd=tree, check=True)
    run("git", "clean", "-qfdx", "-e", ".wikimem", cwd=tree)
    run("git", "checkout", "-q", "--", ".", cwd=tree)
    for name in run("git", "ls-files", "-z", "--deleted", cwd=tree).split("\0")[:-1]:
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).touch()


def clone(clones, name, scratch):
    tree = Path(scratch, name).resolve()
    if not tree.exists():
        subprocess.run(["git", "clone", "-q", "--shared", "--no-checkout", clones / name, tree], check=True)
    return tree


def measure(clones, tools, scratch):
    """Return the rows of paths and scripts, each with the names of the tools that flagged it."""
    repositories = defaultdict(lambda: defaultdict(list))
    with ROWS.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["kind"] in ("path", "script"):
                repositories[row["repo"].replace("/", "+")][row["commit"]].append(row)
    with ProcessPoolExecutor() as pool:
        trees = [clone(clones, name, scratch) for name in repositories]
        return [row for rows in pool.map(flag, trees, repositories.values(), repeat(tools)) for row in rows]


def flag(tree, by_commit, tools):
    for commit, rows in by_commit.items():
        check_out(tree, commit)
        flags = {tool.__name__: tool(tree, sorted({row["doc_path"] for row in rows})) for tool in tools}
        for row in rows:
            row["flagged"] = {tool for tool, found in flags.items() if is_flagged(row, found)}
    print(f"{tree.name}: {len(by_commit)} commits done", file=sys.stderr)
    return [row for rows in by_commit.values() for row in rows]


def show_handbooks(trees):
    """Every page of three handbooks, as if each repository had linked it. Every flag is a false alarm."""
    pages = sorted((ROWS.parents[1] / "handbooks").glob("*/**/*.md*"))
    texts = {page: Text("memory/page.md", page.read_text(encoding="utf-8", errors="replace")) for page in pages}
    flags = []
    for tree in trees:
        scan = Scan(Checkout.around(tree), Workspace(tree, Settings()), 600)
        flags += [(tree.name, page.name, one.text) for page, text in texts.items() for one in scan.lost(text)]
    named = sum(len(mentions(text.body)) for text in texts.values())
    print(f"{len(pages)} handbook pages, {named} references, {len(trees)} repositories: {len(flags)} flags")
    for flag in flags if "-v" in sys.argv else ():
        print(*flag)


if __name__ == "__main__":
    clones = Path(next((word for word in sys.argv[1:] if word != "-v"), CLONES)).resolve()
    tools = [wikimem, *(tool for tool in (ctxlint, driftlint) if shutil.which(tool.__name__))]
    with tempfile.TemporaryDirectory() as scratch:
        rows = measure(clones, tools, scratch)
        show_handbooks(sorted(Path(scratch).resolve().iterdir()))
    once = [row for row in rows if row["once_existed"] == "yes"]
    for title, chosen in (("once existed", once), ("all paths and scripts", rows)):
        stale = [row for row in chosen if row["label"] == "stale"]
        print(f"{title}: {len(stale)} stale, {len(chosen) - len(stale)} fine")
        for name in (tool.__name__ for tool in tools):
            caught, flagged = (sum(name in row["flagged"] for row in some) for some in (stale, chosen))
            shares = f"{caught / len(stale):.0%} caught, {caught / (flagged or 1):.0%} of flags right"
            print(f"  {name}: {caught} caught, {flagged - caught} false alarms ({shares})")
    for row in rows if "-v" in sys.argv else ():
        if ("wikimem" in row["flagged"]) != (row["label"] == "stale"):
            print(*(row[key] for key in ("label", "once_existed", "repo", "commit", "doc_path", "line", "reference")))
