"""Which file of a folder or repository a page's name, or a link, means."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from urllib.parse import unquote

from ....config.patterns import lazy_pattern
from ....config.text import one_line
from ..base import PageFault, SourceError

_FOLDER_PAGES = ("index", "_index", "readme")
_OTHER_MARKUP = {".rst": "reStructuredText", ".adoc": "AsciiDoc", ".asciidoc": "AsciiDoc"}
_HEADER = lazy_pattern(r"\A\s*(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_TITLE_KEY = lazy_pattern(r"^title[ \t]*[:=][ \t]*(\S.*)$", re.IGNORECASE | re.MULTILINE)
_OPENING_HEADING = lazy_pattern(r"\A\s*(?:#[ \t]+(\S.*)|(\S.*)\n=+[ \t]*$)", re.MULTILINE)


def is_page(path: str) -> bool:
    from ...convert import links  # A fetch of unchanged pages never gets here.

    return links.is_page(path)


def bare(path: str) -> str:
    """`path` without its page extensions, or the mark that Gitea adds to a title with a hyphen."""
    folder, name = posixpath.split(path)
    if is_page(name):
        from ...convert.links import page_stem

        name = posixpath.basename(page_stem(name))
    return posixpath.join(folder, name.removesuffix(".-"))


def fold(name: str) -> str:
    """Normalise a name, so that a title equals the file name that any wiki host gives it."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", unquote(name)).casefold()).strip(" /")


def under_root(path: str) -> str | None:
    """Normalise `path`, or return None if it leaves the root or enters `.git`."""
    plain = posixpath.normpath(path.replace("\\", "/").lstrip("/"))
    parts = plain.lower().split("/")
    return None if parts[0] in ("..", ".") or ".git" in parts or "\0" in plain else plain


def refuse_other_markup(files: Iterable[str], name: str | None = None) -> None:
    """Raise if any of `files`, or the one called `name`, is a page in a markup that wikimem cannot convert."""
    for path in files:
        stem, suffix = posixpath.splitext(path)
        if (markup := _OTHER_MARKUP.get(suffix.lower())) and (name is None or fold(name) in (fold(path), fold(stem))):
            raise (SourceError if name is None else PageFault)(
                f"{'its pages are' if name is None else f'{one_line(path)} is'} in {markup}, not in Markdown.",
                fix="Use the address of the site that is published from it: wikimem reads HTML pages too.",
            )


def is_hidden(part: str) -> bool:
    return part.startswith(".") or part == "node_modules"


def has_header(source: str) -> bool:
    return _HEADER.match(source) is not None


def written_title(source: str, of_heading: Callable[[str], str] = str) -> str | None:
    """Return the header's title, or else `of_heading` of the opening heading. It is cheap enough for every page."""
    header = _HEADER.match(source)
    if header and (key := _TITLE_KEY.search(header[2])):
        title = key[1].strip()
        return one_line(title[1:-1] if title[0] == title[-1] and title[0] in "'\"" else title) or None
    heading = _OPENING_HEADING.match(source[header.end() :] if header else source)
    return one_line(of_heading((heading[1] or heading[2]).rstrip("# \t"))) if heading else None


def file_title(path: str, *, dashes_are_spaces: bool = False) -> str:
    folder, name = posixpath.split(bare(path))
    if folder and name.lower() in _FOLDER_PAGES:
        name = posixpath.basename(folder)
    if dashes_are_spaces and ".-." not in path:
        name = name.replace("-", " ")
    return one_line(unquote(name))


def glob_pattern(glob: str) -> re.Pattern[str]:
    """Compile a glob. `*` and `?` stay within a folder; `**` does not."""
    wild = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    glob = re.sub(r"(?:\*\*/)+", "**/", re.sub(r"\*{3,}", "**", glob.removeprefix("./").lstrip("/")))
    return re.compile("".join(wild.get(part) or re.escape(part) for part in re.split(r"(\*\*/|\*\*|\*|\?)", glob)))


def scope_pattern(scope: str) -> re.Pattern[str]:
    """Compile a scope of `search`: a glob, or else a folder or page with all that lies below it."""
    pattern = glob_pattern(scope.rstrip("/"))
    return pattern if "*" in scope else re.compile(f"{pattern.pattern}(?:/.*)?")


def only(name: str, paths: Iterable[str]) -> str | None:
    """The one path that fits `name`. Several are an error, never a guess."""
    found = sorted(set(paths))
    if len(found) > 1:
        shown = ", ".join(map(one_line, found[:5])) + (", ..." if len(found) > 5 else "")
        raise PageFault(
            f"'{one_line(name)}' fits {len(found)} pages: {shown}.", fix="Name the page by its path in wikimem.yaml."
        )
    return found[0] if found else None


class Names:
    """An index of page paths. `titles` is asked only when no file's name fits."""

    def __init__(self, paths: Iterable[str], titles: Callable[[], Mapping[str, str]] = dict[str, str]) -> None:
        self.paths = sorted(path for path in paths if is_page(path))
        self._titles = titles
        self._exact = set(self.paths)
        self._shortened: dict[str, list[str]] = defaultdict(list)
        self._folded: dict[str, list[str]] = defaultdict(list)
        self._folders: dict[str, list[str]] = defaultdict(list)
        self._endings: dict[str, list[str]] = defaultdict(list)
        for path in self.paths:
            self._add(path)

    def _add(self, path: str) -> None:
        stem = bare(path)
        for end in range(len(stem), len(path)):
            if path[end] == ".":
                self._shortened[path[:end]].append(path)
        parts = stem.split("/")
        self._folded[fold(stem)].append(path)
        if len(parts) > 1 and parts[-1].lower() in _FOLDER_PAGES:
            parts.pop()
            self._folders[fold("/".join(parts))].append(path)
        for start in range(1, len(parts)):
            self._endings[fold("/".join(parts[start:]))].append(path)

    @cached_property
    def _titled(self) -> dict[str, list[str]]:
        titled: dict[str, list[str]] = defaultdict(list)
        for path, title in self._titles().items():
            titled[fold(title)].append(path)
        return titled

    def has(self, path: str) -> bool:
        return path in self._exact

    def by_path(self, name: str) -> list[str]:
        """The pages at this path from the root, however it is spelt. The closest spelling wins."""
        path = under_root(name) or ""
        if path in self._exact:
            return [path]
        key = fold(bare(path.removesuffix(".html")))
        return self._shortened.get(path) or self._folded.get(key) or self._folders.get(key) or []

    def by_ending(self, name: str) -> list[str]:
        return self._endings.get(fold(bare(name.rstrip("/").removesuffix(".html"))), [])

    def by_title(self, name: str) -> list[str]:
        """Return the pages with this file name or title. A name with an extension matches titles only."""
        return (not is_page(name) and self.by_ending(name)) or self._titled.get(fold(name), [])

    def linked(self, page: str, target: str) -> str | None:
        """The page that a link on `page` means, be it written for a file browser, a built site or a wiki."""
        beside = posixpath.join(posixpath.dirname(page), target)
        below = posixpath.join(bare(page), target)  # A site that serves `a/b.md` as `a/b/`.
        found = self.by_path(beside) or self.by_path(below) or self.by_path(target) or self.by_ending(target)
        if len(found) > 1 and target.startswith("/"):  # The site's root is one of the folders above the page.
            folders = page.split("/")[:-1]
            rooted = (self.by_path("/".join(folders[:depth]) + target) for depth in range(1, len(folders) + 1))
            found = next(filter(None, rooted), found)
        return found[0] if len(found) == 1 else None
