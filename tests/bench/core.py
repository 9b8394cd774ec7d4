"""`status` and an idle `check` against their floors, on a real MediaWiki, and how both grow from 70 to 700 files."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import installed, once, race, show

from wikis import mediawiki

PARAGRAPH = "We deploy {} on Tuesday, once the tests have passed and somebody has read the change.\n\n"
# The baseline takes wikimem's own savings: less garbage collection, httpx without its command line and SOCKS, and no
# bundle of certificates to load.
LEAN_GET = (
    "import atexit, gc, sys; gc.set_threshold(50_000); atexit.register(gc.freeze);"
    "sys.modules['httpx._main'] = sys.modules['socksio'] = None; import httpx, ssl, truststore;"
    "httpx.Client(verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)).get(sys.argv[1]).raise_for_status()"
)
# A child inherits its parent's peak memory, so the program is started from a small parent of its own.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
)


def workspace(root, kind, url, pages):
    root.mkdir()
    files = "".join(f'  file{n}: {{from: "wiki:{page}"}}\n' for n, page in enumerate(pages))
    settings = f'budget: 1000000\nsources:\n  wiki: {{kind: {kind}, url: "{url}"}}\nfiles:\n{files}'
    (root / "wikimem.yaml").write_text(settings)
    return root


def page(n):
    return f"Owner: Colleague\n\n## Service {n}\n\n" + PARAGRAPH.format(n) * 40


def with_every_setting(wikimem, plain):
    """Return a committed repository with the same files, and every setting on that needs no second request."""
    root = plain.with_name("whole")
    root.mkdir()
    settings = (plain / "wikimem.yaml").read_text().replace("kind: mediawiki", "kind: mediawiki, search: true")
    settings = settings.replace("file6: {", 'file6: {paths: ["*.tf"], ')
    (root / "wikimem.yaml").write_text(f"suggest: sections\ndefaults: {{check_code: true}}\n{settings}")
    git = ["git", "-c", "user.name=Dana", "-c", "user.email=dana@example.org"]
    for step in ([*git, "init"], [wikimem, "pull", "--yes"], [*git, "add", "-A"], [*git, "commit", "-m", "Add"]):
        subprocess.run(step, cwd=root, check=True, capture_output=True)
    return root


def start_up(bin_folder, scratch):
    python, wikimem = bin_folder / "python", bin_folder / "wikimem"
    with mediawiki.started(scratch, signed_in=False) as wiki:
        root = workspace(scratch / "seven", "mediawiki", wiki.url, [wiki.write(f"Page {n}", page(n)) for n in range(7)])
        once([wikimem, "pull"], cwd=root)
        before = len(wiki.requests)
        once([wikimem, "check"], cwd=root)
        requests = wiki.requests[before:]
        print(f"check on seven unchanged MediaWiki pages: {len(requests)} request; limit 1")
        url = wiki.server.url + requests[0].split()[1]
        whole = with_every_setting(wikimem, root)
        costs = race(
            runs=151,  # With 21, the ratio varies by a tenth either way.
            check=partial(once, [wikimem, "check"], cwd=root),
            whole=partial(once, [wikimem, "check"], cwd=whole),
            get=partial(once, [python, "-c", LEAN_GET, url]),
            status=partial(once, [wikimem, "status"], cwd=root),
            nothing=partial(once, [python, "-c", "pass"]),
        )
    show("check against a lean GET of the same query", costs["check"], costs["get"], 1.3)
    show("the same with search, suggest, check_code and paths", costs["whole"], costs["get"], 1.3)
    show("status against python -c pass", costs["status"], costs["nothing"], 10)


def growth(bin_folder, scratch):
    wikimem = bin_folder / "wikimem"
    (scratch / "pages").mkdir()
    for n in range(700):
        (scratch / "pages" / f"{n}.md").write_text(page(n))
    rounds = iter(range(1000))

    def fresh(count):
        return workspace(scratch / f"w{next(rounds)}", "folder", scratch / "pages", [f"{n}.md" for n in range(count)])

    def peak(command, root):
        return float(subprocess.check_output([sys.executable, "-S", "-c", PEAK, wikimem, command], cwd=root))

    roots = {count: fresh(count) for count in (70, 700)}
    for command, label, runs in (("pull", "first pull", 3), ("check", "check", 7), ("status", "status", 7)):
        root = fresh if command == "pull" else roots.get
        small, large = (peak(command, roots[count]) for count in (70, 700))
        costs = race(runs, **{f"n{c}": lambda c=c, r=root, w=command: once([wikimem, w], cwd=r(c)) for c in roots})
        show(f"{label}, 700 files against 70", costs["n700"], costs["n70"], 10)
        print(f"  memory: {large / small:.2f}x ({large:.0f} against {small:.0f} MB); limit 10x")


if __name__ == "__main__":
    with installed() as bin_folder, tempfile.TemporaryDirectory() as scratch:
        start_up(bin_folder, Path(scratch))
        if "--start-up" not in sys.argv:
            growth(bin_folder, Path(scratch))
