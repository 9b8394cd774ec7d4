"""The prompt hook, when nothing is due, against `python -c pass`: python tests/bench/hook.py"""

import json
import subprocess
import tempfile
from pathlib import Path

from harness import installed, once, race, show

with installed() as folder, tempfile.TemporaryDirectory() as scratch:
    root, pages = Path(scratch, "project"), Path(scratch, "pages")
    root.mkdir()
    pages.mkdir()
    settings = 'version: 1\nsources:\n  wiki: {kind: folder, url: "../pages"}\nfiles:\n'
    for n in range(7):
        (pages / f"{n}.md").write_text(
            "".join(f"- Page {n} has fact {line:03}, which is true.\n" for line in range(100))
        )
        settings += f'  file{n}: {{from: "wiki:{n}.md", owner: dana}}\n'
    (root / "wikimem.yaml").write_text(settings)
    hook = [folder / "wikimem", "hook", "claude"]

    def given(event):
        return json.dumps({"hook_event_name": event, "session_id": "bench", "cwd": str(root)}).encode()

    def answer(event):
        return subprocess.run(hook, cwd=root, input=given(event), capture_output=True, check=True).stdout

    assert b"fact 099" in answer("SessionStart")
    assert answer("UserPromptSubmit") == b""
    costs = race(
        runs=61,
        python=lambda: once([folder / "python", "-c", "pass"]),
        idle=lambda: once(hook, cwd=root, stdin=given("UserPromptSubmit")),
    )
    show("idle prompt hook", costs["idle"], costs["python"], 3)
    edited = root / "memory" / "file3.md"
    edited.write_text(edited.read_text().replace("fact 050", "fact 555"))
    assert b"fact 555" in answer("UserPromptSubmit")
    print("the next prompt noticed a file changed on disk")
