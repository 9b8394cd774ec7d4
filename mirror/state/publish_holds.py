"""The changes that `publish` has held on this machine, so that `resolve` can show one that a pull here let through."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...config import stored
from ...memory.disk import write_whole

_FILE = "publish-holds.json"


class PublishHold(NamedTuple):
    at: float
    published: str
    """The body that the branch keeps."""
    reasons: tuple[str, ...]


def load_holds(state: Path) -> dict[str, PublishHold]:
    def read(items: Mapping[str, Mapping[str, object]]) -> dict[str, PublishHold]:
        return {name: stored.PUBLISH_HOLD.load(PublishHold, item, reasons=tuple) for name, item in items.items()}

    return stored.read_json(state / _FILE, read) or {}


def save_holds(state: Path, holds: Mapping[str, PublishHold]) -> None:
    write_whole(state / _FILE, json.dumps({name: stored.PUBLISH_HOLD.dump(it) for name, it in holds.items()}).encode())
