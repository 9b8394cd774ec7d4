"""What an offline copy of a real MediaWiki costs in requests, and how long `init` takes there.

python tests/bench/offline_copy.py [PAGES]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import harness  # noqa: F401

from support import needs
from support.handbook import NEEDED, write_crowded
from support.project import Project
from wikimem.mirror.offline.store import copies
from wikis.mediawiki import started


def requests_of(wiki, project, what):
    before = len(wiki.requests)
    project.ok("pull", "--yes")
    made = len(wiki.requests) - before
    print(f"{what}: {made} requests, {len(copies(project.open())[0].entries())} pages", flush=True)
    return made


if __name__ == "__main__":
    needs.may_start_servers = True
    with tempfile.TemporaryDirectory() as scratch, started(scratch, private=True) as wiki:
        os.environ.update(wiki.env, XDG_STATE_HOME=scratch)
        write_crowded(wiki, int(sys.argv[1]) if sys.argv[1:] else 1000)
        project = Project(Path(scratch, "project"), wiki)
        project.set("sources.wiki.search", "true")
        requests_of(wiki, project, "First copy")
        unchanged = requests_of(wiki, project, "Nothing changed (limit 3)")
        wiki.write("Account 1", "It has moved to 9001.\n")
        requests_of(wiki, project, "One page edited")
        wiki.delete("Account 2")
        requests_of(wiki, project, "One page deleted")
        os.environ["XDG_STATE_HOME"] = f"{scratch}/newcomer"
        new, began = Project(Path(scratch, "new")), time.monotonic()
        new.ok("init", wiki.url, "--yes", "--for", "python")
        found = sum(title in new.settings.read_text() for title in NEEDED)
        print(f"init: {time.monotonic() - began:.0f} s (limit 60), {found} of {len(NEEDED)} needed pages")
    sys.exit(unchanged > 3)
