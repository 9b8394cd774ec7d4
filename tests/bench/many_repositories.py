"""`report` on 50 repositories that share a base, against one, with a real MediaWiki.

python tests/bench/many_repositories.py [FILE.html]
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from core import page, workspace
from harness import installed, once, race, show

from wikis import mediawiki

HEIRS = 50


def push(root):
    """Commit the folder, and return the URL of its origin."""
    git = partial(subprocess.run, cwd=root, check=True, capture_output=True)
    git(["git", "init", "-q"])
    git(["git", "add", "-A"])
    git(["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.org", "commit", "-qm", "Set up"])
    git(["git", "clone", "-q", "--bare", ".", f"{root}.git"])
    return f"file://{root}.git"


def main():
    with installed() as bin_folder, tempfile.TemporaryDirectory() as folder:
        scratch, wikimem = Path(folder), bin_folder / "wikimem"
        with mediawiki.started(scratch, signed_in=False) as wiki:
            pages = [wiki.write(f"Page {n}", page(n)) for n in range(7)]
            base = push(workspace(scratch / "base", "mediawiki", wiki.url, pages))
            folders, urls = [scratch / f"service-{n}" for n in range(HEIRS)], []
            for n, root in enumerate(folders):
                root.mkdir()
                (root / "wikimem.yaml").write_text(f"version: 2\nextends: {base}\n")
                urls.append(push(root))
                if n == 3:
                    wiki.write("Page 2", page(2) + "The first three are behind.\n")
                once([wikimem, "pull"], cwd=root)
            for kind, places in (("folders", folders), ("URLs", urls)):
                runs = {"one": [wikimem, "report", places[0]], "all": [wikimem, "report", *places]}
                for name, command in runs.items():
                    before = len(wiki.requests)
                    once(command)
                    print(f"{kind}, {name}: {len(wiki.requests) - before} requests to the wiki")
                costs = race(3, **{name: partial(once, command) for name, command in runs.items()})
                show(f"report on {HEIRS} {kind} against one", costs["all"], costs["one"], 15)
            if sys.argv[1:]:
                once([wikimem, "report", *folders, "-o", sys.argv[1]])


if __name__ == "__main__":
    main()
