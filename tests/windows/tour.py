"""Run under wine: open the TUI without a terminal, and print what it shows after each key."""

import json
import sys
from pathlib import Path

from support.screens import opened

with opened(Path.cwd()) as person:
    screens = [person.screen]
    for key in sys.argv[1:]:
        person.press(key)
        screens.append(person.screen)
print(json.dumps(screens))
