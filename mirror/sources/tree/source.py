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
from ....config.patterns import lazy_pattern
from ....config.text import bytes_hash, decode, normalize, one_line
from ...pages import Page
from ..base import Deadline, EmptyPage, PageFault
from .names import Names, file_title, is_hidden, is_page, only, under_root, written_title
from .sites import markers_above, markers_in

_HAS_SCHEME = lazy_pattern(r"[A-Za-z][A-Za-z0-9+.-]*:|//")


class Rendered(NamedTuple):
    page: Page
    """Without a revision, which the source adds."""
    source: str
    includes: dict[str, str | None]
    """The text of every file that an include or variable asked for, or None where there is no such file."""
    partials: dict[str, str | None]
    """The same for the files that count towards the revision."""
    directives: list[str]
    """The includes, variables and comments that were replaced."""
    owner_files: list[str]
    """Every owner file that was asked for, present or not."""
    links: dict[str, str]
    """The file that each relative link was taken to mean."""


class Tree(ABC):
    """The files of one source during one job. Paths start at its root and use `/`."""

    is_wiki = False

    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline
        self._markers: dict[str, dict[str, str]] = {}

    @abstractmethod
    def list_files(self) -> list[str]:
        """Every file outside dot folders and `node_modules`."""

    @abstractmethod
    def entries(self, folder: str) -> Iterable[str]:
        """The names in a folder, hidden ones too. It may lie above the root, as far as `owner_roots` reach."""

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

    def markers(self, path: str) -> dict[str, str]:
        """Return, by dialect, the file that shows that the page at `path` is written in it."""

        def of_folder(folder: str) -> dict[str, str]:
            if folder not in self._markers:
                self._markers[folder] = markers_in(folder, self.entries(folder))
            return self._markers[folder]

        return markers_above(self.real_path(path), self.owner_roots()[0].count("/"), of_folder)

    def _real_if_inside(self, path: str) -> str | None:
        try:
            return self.real_path(path)
        except PageFault:
            return None

    def _included(self, path: str) -> str | None:
        """Return a file's text for an include. None if it is absent, hidden, outside the root or no text."""
        if not ((real := self._real_if_inside(path)) and _may_include(real)):
            return None
        data = self.read(path)
        try:
            return None if data is None else decode(data)
        except InputError:
            return None

    def render(self, path: str, source: str | None = None) -> Rendered:
        """Convert the page at `path`, or `source` as if it stood there."""
        from ...convert.includes import SiteFiles
        from ...convert.markdown import convert_markdown
        from .revision import counted_partials

        source = self.source(path) if source is None else source
        real = self.real_path(path)
        includes: dict[str, str | None] = {}
        links: dict[str, str] = {}
        directives: list[str] = []

        def include(target: str) -> str | None:
            file = under_root(target)
            if file is None or not _may_include(file):
                return None
            includes[file] = self._included(file)
            return includes[file]

        def page_named(name: str) -> str | None:
            written = name if is_page(name) else f"{name}.md"
            links[written] = self._target(real, written)
            return links[written]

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
                site=SiteFiles(self.markers(path), self.owner_roots()[0], page_named, self.expect, directives.append),
            )
            partials = counted_partials(source, real, include, self._real_if_inside)
        owner_files: list[str] = []
        owner, origin = self._inherited(path, owner_files) or (None, None)
        page = Page(
            title=converted.title or written_title(source) or file_title(path, dashes_are_spaces=self.is_wiki),
            text=normalize(converted.text),
            revision="",
            url=self.address(path),
            declared=converted.declared._replace(inherited=owner, inherited_from=origin),
        )
        return Rendered(page, source, includes, partials, directives, owner_files, links)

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
        """Return the memo entries that record how the page's name, links and dialects depend on files' names."""
        listing = self.listing if rendered.links or name != path else None
        return {"listing": listing, "links": rendered.links, "dialects": self.markers(path)}

    def with_same_bearings(self, name: str, path: str, known: Page) -> Page | None:
        """`known`, if its name, links and dialects are still the same, whatever other files came or went."""
        memo = known.memo
        with suppress(PageFault):
            if memo.get("dialects") != self.markers(path):
                return None
            if memo["listing"] is None or memo["listing"] == self.listing:
                return known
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
    """Hidden files, such as `.env`, must not reach the agent. Two hidden folders are meant to be read."""
    return not any(is_hidden(part) and part not in (".gitbook", ".github") for part in path.split("/"))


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
        raise EmptyPage(f"{one_line(path)} is empty.", fix="Restore its text, or unlink it.")
