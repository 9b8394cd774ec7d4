"""A real scheduler's memory over 1,000 pulls of seven pages, with a webhook and a changing wiki. Linux only."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from harness import installed

from support.servers import Loopback, Response

PULLS, PAGES = 1000, 7
# The product never pulls more often than once a second. Only that wait is taken out.
HURRIED = """
from wikimem.mirror.scheduler.timetable import Timetable
Timetable.next_run = lambda self, now, *_, **__: now
from wikimem.cli.main import main
main()
"""


def resident(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def measure(command, root, environment, pulls, marks):
    process = subprocess.Popen([*command, "schedule", "run"], cwd=root, env=environment, stderr=subprocess.DEVNULL)
    try:
        start = pulls()
        for mark in marks:
            while pulls() - start < mark:
                assert process.poll() is None
                time.sleep(0.02)
            time.sleep(5 if mark == 1 else 0)
            files = len(os.listdir(f"/proc/{process.pid}/fd"))
            print(f"  after {mark} pulls: {resident(process.pid):.1f} MB, {files} open files", flush=True)
    finally:
        process.terminate()
        process.wait()


def main():
    count = 0

    def answer(request):
        nonlocal count
        if request.method == "POST":
            return Response(200, "ok")
        count += request.path == "/page0.md"
        version = count // 20 if request.path == "/page0.md" else 0
        if request.headers["if-none-match"] == f'"{version}"':
            return Response(304, b"", {"ETag": f'"{version}"'})
        text = f"# Service\n\nThis is version {version}.\n\n" + "We deploy on Tuesday, once the tests pass.\n\n" * 80
        return Response(200, text, {"ETag": f'"{version}"', "Content-Type": "text/markdown"})

    with installed() as bin_folder, tempfile.TemporaryDirectory() as root, Loopback(answer) as site:
        files = "".join(f'  file{n}: {{from: "wiki:page{n}.md"}}\n' for n in range(PAGES))
        Path(root, "wikimem.yaml").write_text(f'sources:\n  wiki: {{kind: http, url: "{site.url}/"}}\nfiles:\n{files}')
        environment = os.environ | {"WIKIMEM_WEBHOOK": f"{site.url}/hook", "XDG_STATE_HOME": f"{root}/user"}
        print("idle (limit 60 MB):")
        measure([bin_folder / "wikimem"], root, environment, lambda: count, [1])
        print("pulling without a pause:")
        measure([bin_folder / "python", "-c", HURRIED], root, environment, lambda: count, [100, 250, 500, 750, PULLS])
        version = int(re.search(r"version (\d+)", Path(root, "memory/file0.md").read_text())[1])
        assert version >= PULLS // 20 - 1, "the pulls did not reach the file"


if __name__ == "__main__":
    main()
