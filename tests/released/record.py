"""Record a release: a workspace that it made, its interface, and its answers.

Run it once per release, with the Python that the release is installed in. Never edit what it wrote.

    RELEASE/bin/python tests/released/record.py 0.1
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import archive
import interface
from mcp import StdioServerParameters

PROGRAM = str(Path(sys.executable).with_name("wikimem"))
SETTINGS = """\
version: 1
sources:
  wiki: {kind: folder, url: wiki}
files:
  index:      {mode: pointer, from: "wiki:*.md"}
  rules:      {from: "wiki:rules.md"}  # In conflict.
  cheatsheet: {from: ["wiki:runbook.md#Deploy", "wiki:ports.md"], max_age: 4h}
  style:      {from: "wiki:style.md", owner: kim}
  oncall:     {from: "wiki:oncall.md", review: true, load: on-demand}
  decisions:  {from: "wiki:decisions.md", mode: digest}
  pitfalls:   {}
"""
PAGES = {
    "rules": "# Rules\n\nDeploy on Tuesday.\n\nEvery change has a review.\n",
    "runbook": "# Runbook\n\n## Deploy\n\nRun make deploy.\n\n## Rollback\n\nRun make rollback.\n",
    "ports": "# Ports\n\nStaging listens on 8443.\n\nMetrics are on 9100.\n",
    "style": "# Style\n\nLines have 100 characters.\n\nNames are English.\n\nZoë keeps the glossary.\n",
    "oncall": "# On call\n\nPage Dana first.\n",
    "decisions": "# Decisions\n\n## Queue\n\nThe queue is in Postgres, which is one system less to run.\n",
}
QUESTIONS = (
    *("status --json", "status --json --strict", "check --json", "check --json --no-pull --block-on edited"),
    *("pull --json", "pull cheatsheet --dry-run --json", "report --json", "schedule status --json"),
    *("search staging --words --json", "owed --json", "tasks --json", "records --status all --json"),
    *("why Postgres --json", "timeline billing --json", "tidy --json", "note 'Builds take an hour' --json"),
    "record pitfall 'The cache hides errors' -p billing --json",
    "save 'Speed up builds' --done 'Cached the wheels in ci.yml' --state 'All 12 tests pass' --json",
    *("mark {task} done --json", "diff --offline", "brief --offline", "log rules", "show rules --header"),
    *("reset style", "own pitfalls kim", "verify pitfalls", "digest decisions", "push style --dry-run"),
    *("unlink style", "link rollback wiki:runbook.md#Rollback", "connect gemini --remove", "allow --for 0"),
    *("resolve rules", "share", "pull no-such-file", "status --no-such-flag", "no-such-command"),
)


def run(root, line, stdin=""):
    return subprocess.run([PROGRAM, *shlex.split(line)], cwd=root, input=stdin, capture_output=True, text=True)


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()


def run_scheduler_until_it_alerts(root):
    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = os.environ | {"WIKIMEM_WEBHOOK": f"http://127.0.0.1:{server.server_port}/"}
        with subprocess.Popen([PROGRAM, "schedule", "run"], cwd=root, env=environment) as scheduler:
            deadline = time.time() + 30
            while not (root / ".wikimem/alerts.json").exists() and time.time() < deadline:
                time.sleep(0.2)
            time.sleep(2)
            scheduler.terminate()
        server.shutdown()


def make_workspace(root):
    """Return the id of the task that it records."""

    def do(line, stdin="", exit_code=0):
        done = run(root, line, stdin)
        assert done.returncode == exit_code, (line, done.stdout, done.stderr)
        return json.loads(done.stdout)["id"] if "--json" in line else done.stdout

    def edit(name, old, new):
        (root / name).write_text((root / name).read_text().replace(old, new))

    (root / "wiki").mkdir(parents=True)
    (root / "memory").mkdir()
    (root / "wikimem.yaml").write_text(SETTINGS)
    for name, text in PAGES.items():
        (root / f"wiki/{name}.md").write_text(f"---\nowner: dana\nreview_by: 2099-01-01\n---\n{text}")
    (root / "memory/pitfalls.md").write_text("---\nowner: lee  # Typed by hand.\n---\nThe tests need a clean cache.\n")
    do("pull")
    revision = do("digest decisions").split("--revision ")[1].split()[0]
    do(f"digest decisions --from - --revision {revision}", "The queue is in Postgres.\n")
    do("verify decisions")

    fact = do("note 'Staging has two workers' --source deploy.yml --json")
    fact = do(f"note 'Staging has four workers' --supersedes {fact} --json")
    do(f"record decision 'Queue in Postgres' -p billing --reason 'One system less' --link because-of:{fact}")
    task = do("record task 'Migrate the invoices' -p billing --owner dana --due today --json")
    do(f"record waiting 'Which port may we use?' -p billing --owner kim --link blocks:{task}")
    do("note 'The freeze is on' --expires 2026-01-01")
    do("save 'Refactor auth' --done 'Moved token checks to auth.py' --state 'All 12 tests pass' --next 'Drop old.py'")
    for host in ("claude --remember", "codex", "gemini", "cursor", "agents-md"):
        do(f"connect {host}")
    do("hook claude", json.dumps({"hook_event_name": "SessionStart", "session_id": "first"}))

    edit("wiki/ports.md", "8443", "9443")
    edit("memory/style.md", "100 characters", "120 characters")
    edit("memory/rules.md", "Tuesday", "Monday")
    edit("wiki/rules.md", "Tuesday", "Friday")
    edit("wiki/oncall.md", "Dana", "Kim")
    do("check", exit_code=1)
    run_scheduler_until_it_alerts(root)
    do("allow --for 8h")
    do("check")
    return task


def main(release):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        os.environ.clear()
        os.environ.update(HOME=name, PATH=os.defpath, TZ="UTC", WIKIMEM_AUTHOR="dana")
        task = make_workspace(folder / "project")
        files, made_at, answers = archive.pack(folder / "project"), time.time(), {}
        for number, question in enumerate(question.format(task=task) for question in QUESTIONS):
            archive.unpack(files, folder / f"{number}/project")
            done = run(folder / f"{number}/project", question)
            answers[question] = {"exit_code": done.returncode, "json": "--json" in question and json.loads(done.stdout)}
        tools = interface.tools(StdioServerParameters(command=PROGRAM, args=["mcp"], cwd=folder / "project"))
    recorded = {
        "workspace": {"made_at": made_at, "files": files},
        "interface": {"commands": interface.commands(), "tools": tools, "functions": interface.functions()},
        "answers": answers,
    }
    for kind, value in recorded.items():
        path = Path(__file__).with_name(release) / f"{kind}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
