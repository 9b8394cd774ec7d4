"""Listing, ranking and searching the pages of a folder or repository."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

from ....config.patterns import lazy_pattern
from ..base import Listed, PageFault, Stamped
from .names import bare, file_title, fold, glob_pattern, scope_pattern, written_title
from .source import Tree, split_link

_MOST_RANKED = 5000
_MOST_FOUND = 50
_LINK = lazy_pattern(
    r"""\]\(<?([^\s()<>{]+)
      | ^[ ]{0,3}\[[^\]\n]+\]:[ \t]*<?([^\s<>]+)
      | \[\[([^\[\]|\n]+)
      | (?:href=|\{%-?[ ]*(?:page|link)[ ]+|\{\{<[ ]*(?:rel)?ref[ ]+)["']?([^\s"'<>{]+)""",
    re.VERBOSE | re.MULTILINE,
)
_BOILERPLATE = lazy_pattern(
    r"(?:un)?licen[cs]es?(?: (?:mit|apache|docs|code).*)?|copying|notice|change ?log(?: v?\d.*)?|changes"
    r"|release notes|sidebar|navbar|footer|summary|404"
)
_OF_ITS_TIME = lazy_pattern(
    r"(?i)(?:^|/)(?:_?(?:blog|posts|news|archived?|archives|drafts|i18n)|versioned_docs|(?:19|20)\d\d)/"
)
_ABOUT_THE_REPOSITORY = lazy_pattern(r"(?!README|CONTRIBUTING)[A-Z_-]+\.md")
_PARTS_FOLDERS = {"partials", "includes", "layouts", "snippets", "vendor", "changelog", "changelogs"}


def listed(tree: Tree, path: str, source: str | None, links: int = 0, edits: int = 0) -> Listed:
    from ...convert.sections import plain  # A fetch of unchanged pages never gets here.

    title = written_title(source or "", plain) or file_title(path, dashes_are_spaces=tree.is_wiki)
    return Listed(path, title, links, edits, None if source is None else len(source.encode()))


def matching_pages(tree: Tree, glob: str) -> list[Listed]:
    pattern = glob_pattern(glob)

    def fits(path: str) -> bool:
        stem = bare(path)
        spellings = (path, stem, f"{stem}.md", file_title(path, dashes_are_spaces=True) if tree.is_wiki else stem)
        return any(map(pattern.fullmatch, spellings))

    paths = list(filter(fits, tree.names.paths))
    sources = tree.sources(paths)
    return [listed(tree, path, sources.get(path)) for path in paths]


def pages_in_scope(tree: Tree, scope: str) -> Iterator[Stamped]:
    """Yield the pages for an offline copy, leaving out symlinks to others among them.

    They have no stamps, since a page also depends on its includes, its links and its owner files.
    """
    fits = scope_pattern(scope).fullmatch
    paths = {path for path in tree.names.paths if fits(path) or fits(bare(path))}
    for path in sorted(paths):
        with suppress(PageFault):
            if (real := tree.real_path(path)) == path or real not in paths:
                yield Stamped(path)


def best_pages(tree: Tree, edits: Mapping[str, int]) -> list[Listed]:
    """Rank the pages by links and edits. A sidebar's links count, although it is never proposed itself."""
    paths = sorted(tree.names.paths, key=lambda path: (-edits.get(path, 0), path.count("/")))[:_MOST_RANKED]
    sources = tree.sources(paths)
    links: Counter[str | None] = Counter()
    for path, source in sources.items():
        tree.deadline.require()
        targets = {split_link(found[found.lastindex or 0])[0] for found in _LINK.finditer(source)}
        links.update({tree.names.linked(path, target) for target in targets if target} - {path})
    pages = [
        listed(tree, path, source, links[path], edits.get(path, 0))
        for path, source in sources.items()
        if source.strip() and _is_content(path)
    ]
    return sorted(pages, key=lambda page: (_is_aside(page), -_weight(page), page.name.count("/"), page.name))


def _is_aside(page: Listed) -> bool:
    """Whether a page ranks last: a post, an old version, or an unlinked file such as `AUTHORS.md`."""
    return bool(_OF_ITS_TIME.search(page.name) or (not page.links and _ABOUT_THE_REPOSITORY.fullmatch(page.name)))


def _weight(page: Listed) -> float:
    """Score by logarithms, so that neither a bot's edits nor a link in every footer decides alone."""
    return 1.5 * math.log1p(page.links) + math.log1p(page.edits)


def _is_content(path: str) -> bool:
    *folders, name = bare(path).split("/")
    if name.startswith("_") and name != "_index":
        return False
    if any(folder.lower().lstrip("_") in _PARTS_FOLDERS for folder in folders):
        return False
    return not _BOILERPLATE.fullmatch(fold(name))


def search_pages(tree: Tree, words: str) -> list[Listed]:
    """Pages that hold every word; first those that have them in their path or title."""
    wanted = fold(words).split()
    found: list[tuple[int, Listed]] = []
    for path, source in tree.sources(tree.names.paths).items():
        page = listed(tree, path, source)
        label, body = fold(f"{path} {page.title}"), source.casefold()
        if all(word in label or word in body for word in wanted):
            found.append((-sum(word in label for word in wanted), page))
    return [page for _, page in sorted(found)[:_MOST_FOUND]]
