"""How long `init --yes` takes on a large, slow hosted wiki: python tests/bench/init_hosted.py [KIND...]

The wikis are the tests' fakes. The pages that an agent needs lie in the middle, where no short list has them.
"""

import os
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from harness import installed

from support.handbook import NEEDED, write_crowded

KINDS = ("confluence", "confluence-dc", "outline", "bookstack", "wikijs")
PAGES, LATENCY, LIMIT = 3000, 0.4, 60


def measure(wikimem, kind, scratch):
    with import_module(f"wikis.{kind.replace('-', '_')}").started(scratch) as wiki:
        write_crowded(wiki, PAGES)
        answer = wiki.server.handler
        wiki.server.handler = lambda request: time.sleep(LATENCY) or answer(request)
        root = scratch / "project"
        root.mkdir()
        (root / "app.py").touch()
        environment = os.environ | wiki.env | {"XDG_STATE_HOME": str(scratch)}
        started = time.monotonic()
        command = [wikimem, "init", wiki.page_url("Account 0"), "--yes"]
        done = subprocess.run(command, cwd=root, env=environment, capture_output=True)
        seconds, requests = time.monotonic() - started, len(wiki.server.requests)
        assert done.returncode == 0, done.stderr.decode()
        memory = "".join(path.read_text() for path in root.glob("memory/*.md"))
        found = sum(f"rule on {title}." in memory for title in NEEDED)
        print(f"{kind}: {seconds:.0f} s (limit {LIMIT}), {requests} requests, {found} of {len(NEEDED)} needed pages")
        return seconds <= LIMIT and found == len(NEEDED)


if __name__ == "__main__":
    print(f"{PAGES} pages, {LATENCY} s for each request")
    passed = []
    with installed() as folder:
        for kind in sys.argv[1:] or KINDS:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                passed.append(measure(folder / "wikimem", kind, Path(scratch)))
    sys.exit(not all(passed))
