"""How many labelled random values the secret scan finds, and what it reports on real pages.

python tests/bench/secret_scan.py [FOLDER...]
"""

import random
import string
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.labels import LAYOUTS
from wikimem.memory.secrets import find_secrets


def main(*folders):
    chance = random.Random(0)
    for length in (16, 24, 40):
        values = ["".join(chance.choices(string.ascii_letters + string.digits, k=length)) for _ in range(200)]
        found = sum(bool(find_secrets(layout.format(value))) for layout in LAYOUTS for value in values)
        print(f"{length} characters in {len(LAYOUTS)} layouts: {found / len(LAYOUTS) / len(values):.1%} found")
    for folder in map(Path, folders):
        paths = [path for path in sorted(folder.rglob("*.md*")) if path.is_file()]
        alarms = {path: find_secrets(path.read_text(encoding="utf-8", errors="replace")) for path in paths}
        print(f"{folder.name}: {sum(map(bool, alarms.values()))} of {len(paths)} pages")
        for path, secrets in alarms.items():
            for secret in secrets:
                print(f"  {path.relative_to(folder)}:{secret.line}: {secret.kind}")


if __name__ == "__main__":
    main(*sys.argv[1:])
