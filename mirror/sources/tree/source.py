"""Pages that are files: what a folder and a git commit have in common."""

import posixpath
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from ....config.errors import Fix, InputError, bad_input_as
from ....config.text import bytes_hash, decode, normalize, one_line
from ...pages import Page
from ..base import Deadline, PageFault
from .names import Names, file_title, is_hidden, is_page, only, under_root, written_title

_TEMPLATES = (".html", ".erb", ".liquid")
_HAS_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")


class Rendered(NamedTuple):
    page: Page
    """Without a revision, which the source adds."""
    source: str
    includes: dict[str, str | None]
    """The text of every partial that was asked for, or None where there is no such file."""
    owner_files: list[str]
    """Every owner file that was asked for, present or not."""
    links: dict[str, str]
    """The file that each relative link was taken to mean."""


class Tree(ABC):
    """The files of one source during one job. Paths start at its root and use `/`."""

    is_wiki = False

    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline

    @abstractmethod
    def list_files(self) -> list[str]:
        """Every file outside dot folders and `node_modules`."""

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """None if there is no such file. Raises `PageFault`."""

    @abstractmethod
    def real_path(self, path: str) -> str:
        """`path` with its symlinks followed. Raises `PageFault` if that leaves the root."""

    @abstractmethod
    def address(self, path: str) -> str:
        """A link to `path` that is the same on every machine."""

    @abstractmethod
    def follow(self, name: str, earlier: str | None, revision: str | None) -> str | None:
        """Return the present path of the page that had this name, or this `earlier` path and `revision`."""

    def expect(self, paths: Iterable[str]) -> None:  # noqa: B027
        """Announce files that are about to be read, so that they can be fetched together."""

    def read_owner_file(self, path: str) -> bytes | None:
        return self.read(path)

    def owner_roots(self) -> list[str]:
        """Return, for each folder whose owner files apply, the path from it down to the source's root."""
        return [""]

    @cached_property
    def files(self) -> list[str]:
        return sorted(self.list_files())

    @cached_property
    def listing(self) -> str:
        return bytes_hash("\0".join(self.files).encode("utf-8", "replace"))

    @cached_property
    def names(self) -> Names:
        return Names(self.files, self._titles)

    def _titles(self) -> dict[str, str]:
        sources = self.sources(self.names.paths)
        return {path: title for path, source in sources.items() if (title := written_title(source))}

    def sources(self, paths: list[str]) -> dict[str, str]:
        """Return the sources of the readable pages, leaving out symlinks to others among them."""
        self.expect(paths)
        asked = set(paths)
        found: dict[str, str] = {}
        for path in paths:
            self.deadline.require()
            with suppress(PageFault):
                if (real := self.real_path(path)) == path or real not in asked:
                    found[path] = self.source(path)
        return found

    def source(self, path: str) -> str:
        if not is_page(self.real_path(path)):
            raise PageFault(f"{one_line(path)} is not a Markdown page.", fix="Link a Markdown file instead.")
        data = self.read(path)
        if data is None:
            raise PageFault(f"{one_line(path)} vanished while it was read.", fix=Fix("Try again: wikimem pull", "pull"))
        return text_of(path, data)

    def find(self, name: str, earlier: str | None = None, revision: str | None = None) -> tuple[str | None, bool]:
        """The path of the page called `name`, and whether it was found under another name."""
        plain = under_root(name)
        if plain is None:
            raise PageFault(f"'{one_line(name)}' is not under the source's root.", fix="Correct it in wikimem.yaml.")
        exists = self.read(plain) is not None
        if exists and is_page(plain):
            return plain, False
        if path := only(name, self.names.by_path(name)):
            return path, False
        titled = only(name, self.names.by_title(name))
        if titled and earlier in (None, titled):
            return titled, False
        if exists and not titled:
            return plain, False
        if earlier and under_root(earlier) == earlier and self.read(earlier) is not None:
            moved = earlier
        else:
            moved = self.follow(name, earlier, revision)
        return moved or titled, moved not in (None, titled)

    def render(self, path: str, source: str | None = None) -> Rendered:
        """Convert the page at `path`, or `source` as if it stood there."""
        from ...convert.markdown import convert_markdown

        source = self.source(path) if source is None else source
        real = self.real_path(path)
        includes: dict[str, str | None] = {}
        links: dict[str, str] = {}

        def include(target: str) -> str | None:
            partial = under_root(target)
            if partial is None or not _may_include(partial) or not _may_include(self.real_path(partial)):
                return None
            data = self.read(partial)
            includes[partial] = None if data is None else text_of(partial, data)
            return includes[partial]

        def names_a_page(words: str) -> bool:
            written = words.partition("#")[0]
            if not written:
                return True
            links[written] = self._target(real, written)
            return self.names.has(links[written])

        def label_first(first: str, second: str) -> bool:
            return self.is_wiki or (not names_a_page(first) and names_a_page(second))

        with bad_input_as(PageFault, one_line(path)):
            converted = convert_markdown(
                source,
                path=real,
                link=lambda target: self._link(real, target, links),
                include=include,
                label_first=label_first,
            )
        owner_files: list[str] = []
        owner, origin = self._inherited(path, owner_files) or (None, None)
        page = Page(
            title=converted.title or written_title(source) or file_title(path, dashes_are_spaces=self.is_wiki),
            text=normalize(converted.text),
            revision="",
            url=self.address(path),
            declared=converted.declared._replace(inherited=owner, inherited_from=origin),
        )
        return Rendered(page, source, includes, owner_files, links)

    def _link(self, page: str, target: str, links: dict[str, str]) -> str:
        written, suffix = split_link(target)
        if not written:
            return target
        links[written] = self._target(page, written)
        return self.address(links[written]) + (suffix[suffix.find("#") :] if "#" in suffix else "")

    def _target(self, page: str, written: str) -> str:
        """Return the file that a link means, whether written as a path, for a built site, or as a bare name."""
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page), written)).lstrip("/")
        namesakes = self._by_file_name.get(posixpath.basename(path), [])
        if path in namesakes:
            return path
        endings = [file for file in namesakes if f"/{file}".endswith(f"/{written.lstrip('/')}")]
        return self.names.linked(page, written) or (endings[0] if len(endings) == 1 else "" if path == "." else path)

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for path in self.files:
            found[posixpath.basename(path)].append(path)
        return found

    def bearings(self, name: str, path: str, rendered: Rendered) -> dict[str, Any]:
        """Return the memo entries that record how the page's name and links depend on other files' names."""
        return {"listing": self.listing if rendered.links or name != path else None, "links": rendered.links}

    def with_same_bearings(self, name: str, path: str, known: Page) -> Page | None:
        """`known`, if its name and its links still mean the same files, whatever others came or went."""
        memo = known.memo
        if memo["listing"] is None or memo["listing"] == self.listing:
            return known
        with suppress(PageFault):
            real = self.real_path(path)
            if self.find(name, path)[0] == path and all(self._target(real, a) == b for a, b in memo["links"].items()):
                return known._replace(memo={**memo, "listing": self.listing})
        return None

    def _inherited(self, path: str, asked: list[str]) -> tuple[str, str] | None:
        from .owners import inherited_owner

        for down in self.owner_roots():

            def read(file: str, up: str = "../" * down.count("/")) -> str | None:
                asked.append(up + file)
                try:
                    data = self.read_owner_file(up + file)
                    return None if data is None else decode(data)
                except (PageFault, InputError):
                    return None

            if found := inherited_owner(down + path, read):
                return found
        return None


def _may_include(path: str) -> bool:
    return not any(map(is_hidden, path.split("/"))) and (is_page(path) or path.endswith(_TEMPLATES))


def time_of(seconds: float | str) -> datetime | None:
    try:
        return datetime.fromtimestamp(float(seconds), UTC)
    except (OverflowError, OSError, ValueError):
        return None


def split_link(target: str) -> tuple[str, str]:
    """A link's path, which is empty unless it is relative, and its query and fragment."""
    written = "" if _HAS_SCHEME.match(target) else re.split(r"[?#]", target, maxsplit=1)[0]
    return unquote(written), target[len(written) :]


def quoted(path: str) -> str:
    return quote(path, errors="replace")


def text_of(path: str, data: bytes) -> str:
    with bad_input_as(PageFault, one_line(path)):
        return decode(data)


def require_text(path: str, page: Page) -> None:
    if not page.text and not page.declared.withdrawn:
        raise PageFault(f"{one_line(path)} is empty.", fix="Restore its text, or unlink it.")
