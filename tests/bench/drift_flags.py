"""Print each flag of `wikimem drift` with its line, to be labelled: python tests/bench/drift_flags.py [CLONES]

CLONES is as for drift_accuracy.py. The documents are the hosts' instruction files, the skills, and every
CONTRIBUTING.md and README.md. None of these repositories is among the labelled ones, and no rule was changed for them.
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from drift_accuracy import check_out, clone
from harness import CLONES

from wikimem.agent.drift import survey
from wikimem.config.settings import Settings
from wikimem.mirror.workspace import Workspace

UNSEEN = {
    "better-auth+better-auth": "451aa4b6e5",
    "cloudflare+agents": "a0e134bbc3",
    "czlonkowski+n8n-mcp": "149b59a541",
    "PrefectHQ+fastmcp": "743ddffd0a",
    "stacklok+toolhive": "e25de16cf9",
}

if __name__ == "__main__":
    clones = Path(sys.argv[1] if sys.argv[1:] else CLONES).resolve()
    for name, commit in UNSEEN.items():
        with tempfile.TemporaryDirectory() as scratch, chdir(tree := clone(clones, name, scratch)):
            check_out(tree, commit)
            more = [
                str(path) for pattern in ("CONTRIBUTING.md", "README.md", "SKILL.md") for path in tree.rglob(pattern)
            ]
            workspace = Workspace(tree, Settings())
            workspace.make_state()  # Only so that the history is read once.
            surveys = [survey(workspace), survey(workspace, more)]
            flags = [one for found in surveys for one in found.references]
            print(f"{name}: {len(flags)} flags in {sum(found.read for found in surveys)} documents", flush=True)
            for one in flags:
                line = (tree / one.path).read_text(encoding="utf-8").split("\n")[one.line - 1]
                print(f"  {one.path}:{one.line}: {one.text} {one.fate}\n    {line.strip()[:300]}")
