"""Make the screenshots from the demo: uv run python docs/screenshots/make.py [NAME...]

Needs `rsvg-convert` and the Fira Code font (on Debian: librsvg2-bin, fonts-firacode).
"""

import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from support.screens import SCENES, opened, still_demo  # noqa: E402

SHOTS = {
    "overview": ("overview", (150, 30), "wikimem-dark", {}),
    "diff": ("diff", (130, 30), "wikimem-light", {}),
    "resolver": ("resolver-decided", (130, 28), "wikimem-dark", {}),
    "settings": ("settings", (100, 24), "wikimem-dark", {}),
    "preview": ("preview", (130, 40), "wikimem-light", {}),
    "relink": ("relink", (130, 20), "wikimem-light", {}),
    "picker": ("overview", (130, 22), "wikimem-dark", {}),
    "gate": ("overview", (100, 26), "wikimem-dark", {"command": ["claude"]}),
}
RELEASES = (
    "A release goes out from the main branch. The release captain announces it in the team's channel, watches the "
    "dashboards for half an hour afterwards, and decides about a rollback. Nobody else deploys during that time."
)


async def as_svg(app):
    return app.export_screenshot().replace("<text ", '<text xml:space="preserve" ')


def prepared(name, root):
    """Return the folder to start in. The wizard needs an empty one, and relinking a section that is lost."""
    if name == "picker":
        (root / "new").mkdir()
        return root / "new"
    if name == "relink":
        page = root / "wiki/runbook.md"
        page.write_text(page.read_text().replace("## Deploy", f"## Releases\n\n{RELEASES}"))
    return root


def main():
    os.environ.pop("NO_COLOR", None)
    for name in sys.argv[1:] or SHOTS:
        scene, size, theme, options = SHOTS[name]
        os.environ["TEXTUAL_THEME"] = theme
        with (
            tempfile.TemporaryDirectory() as folder,
            still_demo(Path(folder)) as root,
            chdir(start := prepared(name, root)),
            opened(start, size, **options) as ui,
        ):
            if name == "picker":
                ui.type("../wiki").press("enter").select("wiki:runbook.md").press("right", "down", "space")
            svg = ui.run(as_svg(ui.press(*SCENES[scene]).app))
        assert folder not in svg
        subprocess.run(["rsvg-convert", "-o", HERE / f"{name}.png"], input=svg.encode(), check=True)


if __name__ == "__main__":
    main()
