"""The map of each searched wiki, as this machine last drew it from the offline copy."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...config import stored
from ...memory.disk import drop_drafts, write_whole

_FILE = "maps.json"


class DrawnMap(NamedTuple):
    text: str = ""
    replaces: str = ""
    """The map that the index had when this one was drawn."""
    stamp: str = ""
    """The state of the copy that it was drawn from."""

    def over(self, found: str) -> str:
        """Return the map for an index that has `found`. One that a teammate has committed meanwhile stays."""
        return self.text if self.text and found in ("", self.replaces) else found


def read_maps(state: Path) -> dict[str, DrawnMap]:
    """Return the maps by the name of their source."""
    maps = stored.read_json(
        state / _FILE,
        lambda rows: {name: stored.DRAWN_MAP.load(DrawnMap, row, text=str) for name, row in rows.items()},
    )
    return maps or {}


def write_maps(state: Path, maps: Mapping[str, DrawnMap]) -> None:
    """The caller holds the workspace's lock."""
    drop_drafts(state / _FILE)
    write_whole(state / _FILE, json.dumps({name: stored.DRAWN_MAP.dump(each) for name, each in maps.items()}).encode())
