"""The terminal UI's speed: first paint, opening a long diff, and scrolling a long table.

Run: uv run python tests/bench/tui.py
"""

import gc
import os
import pty
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import Cost, installed, race, show

from support.screens import opened
from wikimem.mirror import open_workspace, pull
from wikimem.mirror.actions.demo import build_demo
from wikimem.tui.sheets.files import changes


def until_painted(command, folder, sight):
    """From starting the process on a terminal until `sight` has been written to it."""
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm-256color", "COLUMNS": "160", "LINES": "45"}
    started, output = time.perf_counter(), b""
    process = subprocess.Popen(command, cwd=folder, env=env, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    while sight not in output:
        output += os.read(ours, 65536)
    wall = time.perf_counter() - started
    process.kill()
    _, process.returncode, usage = os.wait4(process.pid, 0)
    os.close(ours)
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def first_paint(scratch):
    root = build_demo(scratch / "demo").root
    with installed() as programs:
        empty = [programs / "python", "-c", "from textual.app import App; App().run()"]
        costs = race(
            empty=lambda: until_painted(empty, root, b" " * 160),
            frame=lambda: until_painted([programs / "wikimem"], root, b"Help"),
            verdict=lambda: until_painted([programs / "wikimem"], root, b"the other files"),
        )
    show("First paint, against an empty app", costs["frame"], costs["empty"], 1.5)
    print(f"Until the verdict and the table are there too: {costs['verdict'].wall / costs['empty'].wall:.2f}x wall")


def mirrored(root, pages):
    (root / "wiki").mkdir(parents=True)
    for name, text in pages.items():
        (root / "wiki" / f"{name}.md").write_text(text)
    files = "".join(f'  {name}: {{from: "wiki:{name}.md", owner: dana}}\n' for name in pages)
    (root / "wikimem.yaml").write_text(f"version: 1\nsources:\n  wiki: {{kind: folder, url: wiki}}\nfiles:\n{files}")
    pull(open_workspace(root))
    return root


def timed(step):
    wall, cpu = time.perf_counter(), time.process_time()
    step()
    return Cost(time.perf_counter() - wall, time.process_time() - cpu, 0)


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def long_diff(scratch, every):
    def page(lines, changed):
        days = ("Friday" if changed and n % every == 0 else "Tuesday" for n in range(lines))
        return "".join(f"- Service {n} is deployed on {day}, after one review.\n" for n, day in enumerate(days))

    root = mirrored(scratch / f"diff-{every}", {"short": page(50, False), "long": page(5000, False)})
    (root / "wiki" / "short.md").write_text(page(50, True))
    (root / "wiki" / "long.md").write_text(page(5000, True))
    with opened(root) as ui:

        def is_drawn():
            return ui.at == "DiffScreen" and ui.app.screen._viewer.virtual_size.height > 5

        def open_diff(name, *, is_cold):
            ui.select(name)
            if is_cold:  # As if the key had come before the overview's preview, which compares the same texts.
                changes.cache_clear()
            cost = timed(lambda: ui.press("d", wait=False).until(is_drawn).lines)
            assert "Friday" in ui.screen
            ui.settle().press("escape")
            return cost

        for is_cold, when in ((False, "after its preview"), (True, "before its preview")):
            costs = race(7, **{name: partial(open_diff, name, is_cold=is_cold) for name in ("short", "long")})
            show(f"A 5,000-line diff against 50 lines, 1 in {every} changed, {when}", costs["long"], costs["short"], 3)


def long_table(scratch):
    """One step of the cursor, until it is drawn. In the long table, every step scrolls."""
    costs = {}
    for size in (7, 700):
        root = mirrored(scratch / f"table-{size}", {f"page-{n}": f"# Page {n}\n\nText.\n" for n in range(size)})
        with opened(root) as ui:
            table = ui.app.focused
            ui.select(table._keys[100 if size > 7 else 0])

            def step(key, table=table, ui=ui):
                before = table.cursor
                cost = timed(lambda: ui.press(key, wait=False).until(lambda: table.cursor != before).lines)
                assert any("›" in line and f" {table.current} " in line for line in ui.lines)
                return cost

            keys = ["down"] * 200 if size > 7 else (["down"] * 5 + ["up"] * 5) * 20
            costs[size] = median([step(key) for key in keys])
    long, short = costs[700].wall, costs[7].wall
    print(f"A step in 700 files against 7: {long / short:.2f}x ({long * 1000:.0f} against {short * 1000:.0f} ms)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        first_paint(Path(folder))
        gc.freeze()  # As the command does after its imports.
        long_diff(Path(folder), 10)
        long_diff(Path(folder), 1)
        long_table(Path(folder))
