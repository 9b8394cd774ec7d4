"""What a dialect's rules work with: an include, the site's files, and the file that is being converted."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from ...config.yamlread import Value
from .code import BLOCK, edited, mask
from .gaps import placeholder
from .header import Fields, key_of

Pick = Callable[[str], str | None]
"""Returns the wanted part of a file's text, or None if the file has no such part."""


class Include(NamedTuple):
    """Text that a page takes from another file."""

    name: str
    """What to call it in a gap."""
    paths: Sequence[str]
    """Where it may be, from the source's root. The first that exists is taken."""
    pick: Pick | None = None
    language: str | None = None
    """If set, the text is shown as a code block."""
    verbatim: bool = False
    """It stands inside a code block of the page."""
    own_links: bool = False
    """Its links start at its own folder, rather than at the page's."""
    url: str = ""
    """The link of its gap."""


class SiteFiles(NamedTuple):
    """The site around a page."""

    markers: Mapping[str, str] = MappingProxyType({})
    """For each dialect in use, the path of the file that shows it. It starts with `../` above the source's root."""
    root: str = ""
    """The path from the top of its repository down to the source's root, such as `docs/`."""
    page_named: Callable[[str], str | None] = lambda name: None
    expect: Callable[[Iterable[str]], object] = lambda paths: None
    """Is told of files that are about to be read."""
    directive: Callable[[str], object] = lambda text: None
    """Is told of each include, variable and comment, so that a push can prove that it keeps them."""

    def inside(self, paths: Iterable[str]) -> list[str]:
        """Return the paths that end under the source's root, from there. `../docs/a.md` may be one of them."""
        whole = (posixpath.normpath(self.root + path) for path in paths)
        return [path.removeprefix(self.root) for path in whole if path.startswith(self.root) and path[:3] != "../"]


class Scope(NamedTuple):
    """One file of a page, while it is converted."""

    path: str
    fields: Fields
    """The page's header."""
    site: SiteFiles
    read: Callable[[str], str | None]
    settings: Callable[[str], Mapping[str, Value] | None]
    """Parses a YAML or TOML file or a `conf.py`. None if it cannot be read."""
    insert: Callable[[Include | str], str]
    """Returns a token, which the included text or the string replaces once the file is converted."""
    marker: str = ""
    """The file that shows the dialect whose rule is running."""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def top(self) -> str:
        """The folder of the site's own settings."""
        return posixpath.dirname(self.marker)

    @property
    def upwards(self) -> list[str]:
        """This file's folder and those above it, nearest first."""
        parts = self.path.split("/")[:-1]
        return ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]

    def variable(self, name: str, *tables: Value | Mapping[str, Value] | None) -> str:
        """Insert a dotted name's value from the first table that has it, or else a gap."""
        values = (lookup(table, spelling) for table in tables for spelling in (name, key_of(name)))
        value = next((value for value in values if isinstance(value, str)), None)
        self.site.directive(name)
        return self.insert(placeholder(f"the variable {name}") if value is None else value.strip("\n"))


class Found(NamedTuple):
    """One match of a rule."""

    match: re.Match[str]
    in_code: bool

    def group(self, name: str) -> str:
        return self.match[name] or ""


class Rule(NamedTuple):
    pattern: str
    replace: Callable[[Found, Scope], Include | str | None]
    """None keeps the match as it is."""
    in_code: bool = False
    """The generator also applies it inside code."""


def apply_rule(rule: Rule, text: str, scope: Scope) -> str:
    if not re.search(rule.pattern, text):
        return text
    masked = mask(text, indented=False)
    edits: list[tuple[int, int, str]] = []
    for match in re.finditer(rule.pattern, text if rule.in_code else masked):
        first = match.start() + len(match[0]) - len(match[0].lstrip())
        in_code = masked[first : first + 1] != text[first : first + 1]
        unmasked = match.re.match(text, match.start()) if not rule.in_code else match
        new = rule.replace(Found(unmasked if unmasked and unmasked.end() == match.end() else match, in_code), scope)
        if isinstance(new, Include):
            if in_code and masked[first] != BLOCK:
                continue  # In a code span, it is only mentioned.
            new = scope.insert(new._replace(verbatim=in_code))
        if new is not None:
            edits.append((*match.span(), new))
    return edited(text, edits)


def within(folders: Iterable[str], *names: str) -> list[str]:
    """Return each name in each folder."""
    paths = (posixpath.normpath(posixpath.join(folder, name.lstrip("/"))) for folder in folders for name in names)
    return list(dict.fromkeys(paths))


def lookup(table: Value | Mapping[str, Value] | None, name: str) -> Value | None:
    """Follow a dotted name. A list of tables counts as one table, as MkDocs lists its plugins."""
    for each in table if isinstance(table, list) else [table]:
        if isinstance(each, Mapping):
            if name in each:
                return each[name]
            heads = (name[: dot.start()] for dot in re.finditer(r"\.", name))  # A key may hold dots itself.
            if head := next((head for head in heads if head in each), None):
                return lookup(each[head], name[len(head) + 1 :])
    return None


def options(text: str) -> dict[str, str]:
    """Return the `key="value"` and `key=value` pairs of a tag, with the keys in lower case."""
    found = re.findall(r"""(?<![\w-])([\w-]++)=(?:"([^"]*+)"|'([^']*+)'|([^\s&"']++))""", text)
    return {key.lower(): double or single or bare for key, double, single, bare in found}
