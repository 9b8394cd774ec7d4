"""What this machine remembers of its deliveries. If it is lost, no entry is withdrawn or doubled."""

import json
from contextlib import suppress
from pathlib import Path

from ...config import stored
from ...memory.disk import write_whole
from .plan import Memo


class Ledger:
    def __init__(self, path: Path, scope: str) -> None:
        """What was remembered under another `scope` (destination and author) does not count."""
        self._path, self._scope, self._saved = path, scope, b""
        self.memos: dict[str, Memo] = {}
        self.copies: dict[str, str] = {}
        """For each file of the server, what its copy here was made from."""
        self.branch = ""
        """What the workspace had checked out."""
        with suppress(FileNotFoundError, *stored.BAD_SHAPE):
            self._saved = path.read_bytes()
            found = json.loads(self._saved)
            if found["scope"] == scope:
                memos = {name: _memo(row) for name, row in found["memos"].items()}
                self.memos, self.copies, self.branch = memos, dict(found["copies"]), found["branch"]

    def save(self) -> None:
        memos = {name: _row(memo) for name, memo in self.memos.items()}
        data = json.dumps({"scope": self._scope, "branch": self.branch, "memos": memos, "copies": self.copies}).encode()
        if data != self._saved:
            write_whole(self._path, data)
            self._saved = data


def _row(memo: Memo) -> list[str]:
    *sets, settled = stored.SHARE_MEMO.row(memo)
    return [*(" ".join(sorted(keys)) for keys in sets), settled]


def _memo(row: list[str]) -> Memo:
    return stored.SHARE_MEMO.load_row(Memo, [*(frozenset(keys.split()) for keys in row[:-1]), row[-1]])
