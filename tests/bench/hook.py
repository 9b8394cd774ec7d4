"""Claude Code's hooks against `python -c pass`: python tests/bench/hook.py

The prompt hook when nothing is due, and all the start hooks together, with every setting on that adds to their work.
"""

import json
import resource
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

from harness import Cost, installed, once, race, show

SESSIONS = count()


def payload(root, event, session="bench"):
    return json.dumps({"hook_event_name": event, "session_id": session, "cwd": str(root)}).encode()


def seven_files(scratch, source=""):
    """Write the wiki's pages, and return the settings that mirror them."""
    (scratch / "pages").mkdir(parents=True)
    settings = f'sources:\n  wiki: {{kind: folder, url: "../pages"{source}}}\nfiles:\n'
    for n in range(7):
        lines = (f"- Page {n} has fact {line:03}, which is true.\n" for line in range(100))
        (scratch / "pages" / f"{n}.md").write_text("".join(lines) + f"\nRun `scripts/job{n}.sh`.\n")
        settings += f'  file{n}: {{from: "wiki:{n}.md", owner: dana}}\n'
    return settings


def workspace(root, settings):
    root.mkdir()
    (root / "wikimem.yaml").write_text(settings)
    return root


def idle_prompt(folder, scratch):
    root, hook = workspace(scratch / "project", seven_files(scratch)), [folder / "wikimem", "hook", "claude"]

    def answer(event):
        return subprocess.run(hook, cwd=root, input=payload(root, event), capture_output=True, check=True).stdout

    assert b"fact 099" in answer("SessionStart")
    assert answer("UserPromptSubmit") == b""
    costs = race(
        runs=61,
        python=lambda: once([folder / "python", "-c", "pass"]),
        idle=lambda: once(hook, cwd=root, stdin=payload(root, "UserPromptSubmit")),
    )
    show("idle prompt hook", costs["idle"], costs["python"], 3)
    edited = root / "memory" / "file3.md"
    edited.write_text(edited.read_text().replace("fact 050", "fact 555"))
    assert b"fact 555" in answer("UserPromptSubmit")
    print("the next prompt noticed a file changed on disk")


def with_every_setting(wikimem, scratch):
    """Return a repository that inherits seven files, one of them with `paths`, and a searched wiki of 200 pages."""
    settings = seven_files(scratch, ", search: true").replace('"wiki:6.md"', '"wiki:6.md", paths: ["*.tf"]')
    for n in range(7, 200):
        (scratch / "pages" / f"{n}.md").write_text(f"# Service {n}\n\nIt listens on port {8000 + n}.\n")
    base = workspace(scratch / "base", f"suggest: sections\ndefaults: {{check_code: true}}\n{settings}")
    root = workspace(scratch / "project", "extends: ../base\n")
    (root / "scripts").mkdir()
    for n in range(7):
        (root / "scripts" / f"job{n}.sh").write_text("true\n")
    git = ["git", "-c", "user.name=Dana", "-c", "user.email=dana@example.org"]
    subprocess.run([wikimem, "pull"], cwd=base, check=True, capture_output=True)
    steps = [*git, "init"], [wikimem, "pull"], [wikimem, "connect", "claude"], [wikimem, "search", "port", "--words"]
    for step in (*steps, [*git, "add", "-A"], [*git, "commit", "-m", "Add the memory"]):
        subprocess.run(step, cwd=root, check=True, capture_output=True)
    return root


def start(wikimem, root):
    """Run the start hooks at once, as the host does. The CPU time is their sum."""
    [entry] = json.loads((root / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
    parts, given = len(entry["hooks"]), payload(root, "SessionStart", f"start{next(SESSIONS)}")
    pipes = {"cwd": root, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    hooks = [subprocess.Popen([wikimem, "hook", "claude", "--part", f"{n + 1}/{parts}"], **pipes) for n in range(parts)]
    for hook in hooks:
        hook.stdin.write(given)
        hook.stdin.close()
    output = b"".join(hook.stdout.read() for hook in hooks)
    assert [hook.wait() for hook in hooks] == [0] * parts
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert output.count(b"fact 099") == 6
    return Cost(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, 0)


def start_hooks(folder, scratch):
    root = with_every_setting(folder / "wikimem", scratch)
    costs = race(
        python=lambda: once([folder / "python", "-c", "pass"]),
        start=lambda: start(folder / "wikimem", root),
    )
    show("start hooks together", costs["start"], costs["python"], 15)


if __name__ == "__main__":
    with installed() as folder, tempfile.TemporaryDirectory() as scratch:
        idle_prompt(folder, Path(scratch, "idle"))
        start_hooks(folder, Path(scratch, "start"))
