"""Markdown links that lead nowhere. The network is used only on request."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote

from ...config.fences import without_blocks
from ...mirror.workspace import Workspace

_TARGET = re.compile(r"\]\(\s*(?:<([^<>]+)>|((?:[^\s()]|\([^\s()]*\))++))|^ {0,3}\[[^\]^][^\]]*\]:\s+(\S+)\s*$")
_URL = re.compile(r"https?://(?:[^\s<>()\[\]|\"`]|\([^\s()]*\))++")


def prose(text: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, without code."""
    return enumerate(re.sub(r"`[^`\n]*`", "", without_blocks(text)).split("\n"), 1)


def missing_files(workspace: Workspace, path: str, text: str) -> Iterator[tuple[int, str]]:
    """A target may be relative to the file, to where it was before it was archived, or to the workspace."""
    homes = {(workspace.notes / place).parent for place in (path, path.replace("archive/", "", 1))} | {workspace.root}
    for number, line in prose(text):
        for match in _TARGET.finditer(line):
            target = match[1] or match[2] or match[3]
            name = re.sub(r":\d+$", "", unquote(re.split(r"[#?]", target)[0]))
            if not name or re.match(r"[A-Za-z][\w+.-]*:|//", name):
                continue
            places = [home / name.lstrip("/") for home in homes]
            places += [place.parent / "archive" / place.name for place in places if place.parent.name == "sessions"]
            if not any(map(os.path.exists, places)):
                yield number, target


def urls(text: str) -> Iterator[tuple[int, str]]:
    for number, line in prose(text):
        yield from ((number, url.rstrip(".,;:!?'*")) for url in _URL.findall(line))


def ask(addresses: Iterable[str]) -> tuple[dict[str, int], int]:
    """The status of each address that is gone, and how many gave no answer. A sign-in page is not gone."""
    from ...mirror.sources.base import Deadline, SourceError
    from ...mirror.sources.net import concurrently, peek

    wanted, deadline = list(dict.fromkeys(addresses)), Deadline(60)
    statuses: dict[str, int] = {}
    with suppress(SourceError):  # Out of time: the rest count as unanswered.
        for url, status in concurrently(lambda url: peek(url, Deadline(10)).status, wanted, deadline):
            if not isinstance(status, SourceError):
                statuses[url] = status
    return {url: status for url, status in statuses.items() if status in (404, 410)}, len(wanted) - len(statuses)
