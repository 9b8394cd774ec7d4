"""What this machine remembers of its deliveries. Losing it costs no entry: nothing is then withdrawn or doubled."""

import json
from contextlib import suppress
from pathlib import Path

from ...memory.disk import write_whole
from .plan import Memo


class Ledger:
    def __init__(self, path: Path, scope: str) -> None:
        """What was remembered under another `scope` (destination and author) does not count."""
        self._path, self._scope, self._saved = path, scope, b""
        self.memos: dict[str, Memo] = {}
        self.copies: dict[str, str] = {}
        """For each file of the server, what its copy here was made from."""
        with suppress(FileNotFoundError, ValueError, TypeError, KeyError, AttributeError):
            self._saved = path.read_bytes()
            found = json.loads(self._saved)
            if found["scope"] == scope:
                memos = {
                    n: Memo(frozenset(m.split()), frozenset(s.split()), d) for n, (m, s, d) in found["memos"].items()
                }
                self.memos, self.copies = memos, dict(found["copies"])

    def save(self) -> None:
        memos = {n: (" ".join(sorted(m.mine)), " ".join(sorted(m.seen)), m.settled) for n, m in self.memos.items()}
        data = json.dumps({"scope": self._scope, "memos": memos, "copies": self.copies}).encode()
        if data != self._saved:
            write_whole(self._path, data)
            self._saved = data
