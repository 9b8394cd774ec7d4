"""What 10,000 note files cost `owed` (which opens every brief), `note` and `check`, against 100 files."""

import tempfile
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from harness import installed, once, race

ENTRY = "- {} Service {} listens on a port of its own | by: dana | id: A2{:04}\n"


def workspace(root, files):
    """A third each of diaries, archived summaries and record files; one of each for every day back from today."""
    for n in range(files // 3):
        day = (datetime.now().astimezone() - timedelta(n)).date()
        entries = "".join(ENTRY.format("10:00Z", n, k) for k in range(8))
        summary = f"sessions/{'archive/' if n >= 15 else ''}{day}-B2{n:04}-work.md"
        texts = {
            f"{day}.md": f"# {day}\n\n## Facts\n\n{entries}",
            summary: "# Work\n\n## Done\n\n- Moved token checks\n\n## Next steps\n\n- [ ] Remove the old ones\n",
            f"project-{n // 3}/{('decisions', 'pitfalls', 'observations')[n % 3]}.md": "".join(
                ENTRY.format(f"{day} 10:00Z", n, k) for k in range(8)
            ),
        }
        for path, text in texts.items():
            (root / "memory" / path).parent.mkdir(parents=True, exist_ok=True)
            (root / "memory" / path).write_text(text)
    (root / "wikimem.yaml").write_text("version: 1\n")
    return root


def main():
    with installed() as programs, tempfile.TemporaryDirectory() as scratch:
        few, many = (workspace(Path(scratch, str(files)), files) for files in (100, 10_000))
        for words in (["owed"], ["note", "A fact"], ["check"]):
            run = partial(once, [programs / "wikimem", *words], exit_codes=(0, 1))
            costs = race(7, few=partial(run, cwd=few), many=partial(run, cwd=many))
            wall, cpu = (getattr(costs["many"], key) / getattr(costs["few"], key) for key in ("wall", "cpu"))
            print(f"{words[0]}: {wall:.2f}x wall, {cpu:.2f}x CPU ({costs['many'].cpu * 1000:.0f} ms CPU)")


if __name__ == "__main__":
    main()
