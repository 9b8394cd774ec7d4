"""Make the README's animation from the demo: uv run --with pillow python docs/screenshots/animate.py

Needs `rsvg-convert` and the Fira Code font (on Debian: librsvg2-bin, fonts-firacode).
"""

import os
import subprocess
import sys
import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image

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
    (["l", "escape"], "l: reject it. The agent may start", "The agent may start", 4.5),
]
"""For each frame: the keys that lead to it, its caption, a text that it must show, and its seconds."""


async def as_svg(app, caption):
    app.clear_notifications()
    return app.export_screenshot(title=caption).replace("<text ", '<text xml:space="preserve" ')


def main():
    os.environ.pop("NO_COLOR", None)
    os.environ["TEXTUAL_THEME"] = "wikimem-dark"
    frames = []
    with tempfile.TemporaryDirectory() as folder, still_demo(Path(folder)) as root, opened(root, (100, 28)) as ui:
        for keys, caption, sight, _ in STORY:
            assert sight in ui.press(*keys).screen, ui.screen
            svg = ui.run(as_svg(ui.app, caption)).encode()
            png = subprocess.run(["rsvg-convert", "-b", "#292929"], input=svg, capture_output=True, check=True).stdout
            frames.append(Image.open(BytesIO(png)).convert("RGB").quantize(255, Image.Quantize.MEDIANCUT))
    durations = [round(seconds * 1000) for *_, seconds in STORY]
    frames[0].save(HERE / "tour.gif", save_all=True, append_images=frames[1:], duration=durations, loop=0)


if __name__ == "__main__":
    main()
