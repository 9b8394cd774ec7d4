"""Make the README's animation from the demo: uv run python docs/screenshots/animate.py

Needs what make.py does, and ImageMagick's `convert` (on Debian: imagemagick).
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from support.screens import opened, still_demo  # noqa: E402

STORY = [
    ([], "Three files keep the agent from starting", "Blocked", 3.5),
    (["r"], "r: review them, worst first", "Review · 1 of", 2),
    (["enter"], "enter: the wiki and the agent changed one sentence", "1 conflict to decide", 3),
    (["s"], "s: take the suggested combination", "all decided", 2.5),
    (["enter"], "enter: write it. The next file only needs a pull", "8443", 2.5),
    (["enter", "enter"], "enter: a page that lost most of its text waits for a person", "Held change", 3),
    (["l", "escape"], "l: keep the local text. The agent may start", "The agent may start", 4.5),
]
"""For each frame: the keys that lead to it, its caption, a text that it must show, and its seconds."""


async def as_svg(app, caption):
    app.clear_notifications()
    return app.export_screenshot(title=caption).replace("<text ", '<text xml:space="preserve" ')


def main():
    os.environ.pop("NO_COLOR", None)
    os.environ["TEXTUAL_THEME"] = "wikimem-dark"
    with tempfile.TemporaryDirectory() as folder:
        frames = []
        with still_demo(Path(folder, "demo")) as root, opened(root, (100, 28)) as ui:
            for n, (keys, caption, sight, seconds) in enumerate(STORY):
                assert sight in ui.press(*keys).screen, ui.screen
                svg, picture = ui.run(as_svg(ui.app, caption)), Path(folder, f"{n}.png")
                subprocess.run(["rsvg-convert", "-w", "1000", "-o", picture], input=svg.encode(), check=True)
                frames += ["-delay", str(round(seconds * 100)), picture]
        options = ["+dither", "-colors", "128", "-loop", "0", "-layers", "Optimize"]
        subprocess.run(["convert", *frames, *options, HERE / "tour.gif"], check=True)


if __name__ == "__main__":
    main()
