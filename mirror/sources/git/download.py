"""The background program that finishes a download for which a run had no time. Its job comes on standard input."""

import json
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from ..base import Deadline, SourceError
from .cache import unfinished_bytes
from .repository import Repository, Tip

_LONGEST_STALL = 90
"""Seconds without a new byte. Other runs wait for this download, so it must not sit on a dead connection."""


def _renew_while_it_grows(deadline: Deadline, folder: Path) -> None:
    size = 0
    while deadline.left:
        time.sleep(1)
        if size != (size := unfinished_bytes(folder)):
            deadline.renew()


def main() -> None:
    job, deadline = json.load(sys.stdin), Deadline(_LONGEST_STALL)
    folder = Path(job["cache"])
    if not folder.is_dir():
        return
    threading.Thread(target=_renew_while_it_grows, args=(deadline, folder), daemon=True).start()
    repository = Repository(job["url"], folder, root=Path.cwd(), ref=job["ref"], settings=job["settings"])
    repository.finishes_later = False
    with suppress(SourceError):  # The next run meets the same failure, and reports it.
        if repository.fetch(deadline, job["tip"] and Tip(*job["tip"])):
            repository.read(job["blobs"], deadline, limit=0)


if __name__ == "__main__":
    main()
