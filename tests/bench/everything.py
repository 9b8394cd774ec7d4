"""Run the benchmarks one after another on one installed wheel: uv run --all-extras python tests/bench/everything.py

Names as arguments choose some of them. Use a quiet machine. Those that need a missing server or the sample data fail,
and the others still run.
"""

import subprocess
import sys
from pathlib import Path

from harness import installed

if __name__ == "__main__":
    scripts = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.py"))}
    names = sys.argv[1:] or [name for name in scripts if name not in ("everything", "harness")]
    failed = []
    with installed():
        for name in names:
            print(f"\n== {name}", flush=True)
            if name not in scripts or subprocess.call([sys.executable, scripts[name]]):
                failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
