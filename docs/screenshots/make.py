"""Make the screenshots from the demo: uv run python docs/screenshots/make.py

Needs `rsvg-convert` and the Fira Code font (on Debian: librsvg2-bin, fonts-firacode).
"""

import os
import subprocess
import sys
import tempfile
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
    "gate": ("overview", (100, 26), "wikimem-dark", {"command": ["claude"]}),
}


async def as_svg(app):
    return app.export_screenshot().replace("<text ", '<text xml:space="preserve" ')


def main():
    os.environ.pop("NO_COLOR", None)
    for name, (scene, size, theme, options) in SHOTS.items():
        os.environ["TEXTUAL_THEME"] = theme
        with (
            tempfile.TemporaryDirectory() as folder,
            still_demo(Path(folder)) as root,
            opened(root, size, **options) as ui,
        ):
            svg = ui.run(as_svg(ui.press(*SCENES[scene]).app))
        assert folder not in svg
        subprocess.run(["rsvg-convert", "-o", HERE / f"{name}.png"], input=svg.encode(), check=True)


if __name__ == "__main__":
    main()
