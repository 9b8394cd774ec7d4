"""The real program, capped at 512 MB, on input past each stated limit. Prints the seconds until it is refused."""

import gzip
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from harness import installed

from support.servers import Loopback, Response

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
NESTED = "a: " + "[" * 400_000 + "\n"
BOMB = Response(200, gzip.compress(bytes(600 * 2**20), 6), {"Content-Type": "text/plain", "Content-Encoding": "gzip"})


def cases(url):
    """The files of a workspace, and the words that must refuse it."""
    mirror = f'sources:\n  w: {{kind: http, url: "{url}"}}\nfiles:\n  a: {{from: "w:a.md"}}\n'
    return {
        "settings of 50 MiB": ({"wikimem.yaml": "#" * 50 * 2**20}, "1 MiB"),
        "aliases in the settings": ({"wikimem.yaml": ALIASES}, "aliases"),
        "nesting in the settings": ({"wikimem.yaml": NESTED}, "limit of 50"),
        "aliases in a header": ({"memory/a.md": f"---\n{ALIASES}---\nText.\n"}, "aliases"),
        "nesting in a header": ({"memory/a.md": f"---\n{NESTED}---\nText.\n"}, "limit of 50"),
        "a memory file of 50 MiB": ({"memory/a.md": "a" * 50 * 2**20}, "5 MiB"),
        "a reply that inflates to 600 MiB": ({"wikimem.yaml": mirror}, "5 MiB"),
    }


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (512 * 2**20, 512 * 2**20))


if __name__ == "__main__":
    with installed() as programs, Loopback(lambda _: BOMB) as server:
        for name, (files, words) in cases(server.url).items():
            with tempfile.TemporaryDirectory() as root:
                Path(root, "memory").mkdir()
                for path, text in ({"wikimem.yaml": ""} | files).items():
                    Path(root, path).write_text(text)
                started = time.perf_counter()
                done = subprocess.run([programs / "wikimem", "check"], cwd=root, capture_output=True, preexec_fn=cap)
                assert done.returncode and words.encode() in done.stdout + done.stderr, done
                print(f"{name}: refused in {time.perf_counter() - started:.2f} s; limit 2 s")
