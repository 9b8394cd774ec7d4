"""Run under wine: open the TUI without a terminal, and print what it shows before and after a file is selected."""

import json
import sys
from pathlib import Path

from support.screens import opened

with opened(Path.cwd()) as person:
    screens = [person.screen]
    person.select(sys.argv[1])
    screens.append(person.screen)
print(json.dumps(screens))
