"""A folder of Markdown: an Obsidian vault, a docs tree, a synced drive."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ....config.errors import Fix, from_os_error
from ....config.text import bytes_hash, one_line, text_hash
from ....memory.disk import create_whole, drop_drafts, locked, write_whole
from ...pages import CONVERTER, Gone, Page
from ..base import Answer, Deadline, Draft, Listed, Located, PageFault, PageRequest, Site, SourceError, Stamped
from ..tree.browse import best_pages, matching_pages, pages_in_scope, search_pages
from ..tree.edit import changed, edited, new_page, taken
from ..tree.moves import moved_glob
from ..tree.names import has_header, is_page, refuse_other_markup
from ..tree.paths import is_bare_repository, local_path, portable_url, repository_of
from ..tree.source import Rendered, require_text, time_of
from .tree import SETTLE, FolderTree


class Folder:
    lists_newest_first = False

    def __init__(self, site: Site) -> None:
        self.site = site
        self._setting = [CONVERTER, site.name, site.url, site.memory]

    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        tree = FolderTree(self.site, deadline)
        doubtful: list[PageRequest] = []
        for want in wanted:
            deadline.require()
            answer = self._answer(tree, want)
            if isinstance(answer, Page):
                yield want.name, answer
            else:
                doubtful.append(want)
        if doubtful:
            time.sleep(min(SETTLE, deadline.left))  # An editor empties or removes a file for an instant as it saves.
            tree = FolderTree(self.site, deadline)
            for want in doubtful:
                deadline.require()
                yield want.name, self._answer(tree, want)

    def _answer(self, tree: FolderTree, want: PageRequest) -> Answer:
        source_hash, _, earlier = (want.known.id if want.known else want.id).partition(":")
        is_unchanged = want.known and not want.reread and self._is_unchanged(tree, want.known)
        if want.known and is_unchanged and (same := tree.with_same_bearings(want.name, earlier, want.known)):
            return same
        try:
            path, moved = tree.find(want.name, earlier or None, source_hash)
            if path is None:
                tree.require_absent(earlier or want.name)
                tree.require_pages()
                refuse_other_markup([] if earlier else tree.files, want.name)
                return Gone("it is no longer in the folder" if earlier else "the folder has no such page")
            rendered = tree.render(path)
            require_text(path, rendered.page)
            present = [file for file, text in rendered.includes.items() if text is not None]
            if not all(map(tree.is_settled, [path, *present])):
                raise PageFault(
                    f"{one_line(path)} is still being written.", fix=Fix("Try again in a moment: wikimem pull", "pull")
                )
            if want.known and path == earlier and _is_cut_off(rendered, want.known):
                raise PageFault(
                    f"{one_line(path)} breaks off in the middle, as if half-written.",
                    fix="Let it finish syncing. If it is whole, close its header and end it with a line break.",
                )
        except PageFault as error:
            return error
        return self._page(tree, want.name, path, rendered)._replace(moved_to=path if moved else None)

    def _is_unchanged(self, tree: FolderTree, known: Page) -> bool:
        if known.memo.get("setting") != self._setting:
            return False
        return all(tree.stamp(path) == stamp for path, stamp in known.memo["stamps"].items())

    def _page(self, tree: FolderTree, name: str, path: str, rendered: Rendered) -> Page:
        own = text_hash(rendered.source)
        partials = [text_hash(text) for text in rendered.partials.values() if text is not None]
        return rendered.page._replace(
            revision=bytes_hash(" ".join([own, *partials]).encode()) if partials else own,
            id=f"{own}:{path}",  # The hash finds it after a rename, and the path after an edit that follows one.
            mtime=time_of(max(tree.mtimes.get(file, 0) for file in (path, *rendered.partials))),
            memo={
                "setting": self._setting,
                "stamps": {file: tree.stamp(file) for file in (path, *rendered.includes, *rendered.owner_files)},
                **tree.bearings(name, path, rendered),
                "header": has_header(rendered.source),
                "ended": rendered.source.endswith("\n"),
            },
        )

    def pages(self, deadline: Deadline, *, matching: str | None = None) -> list[Listed]:
        tree = FolderTree(self.site, deadline)
        tree.require_pages()
        return best_pages(tree, {}) if matching is None else matching_pages(tree, matching)

    def follow_glob(self, glob: str, members: Mapping[str, str], deadline: Deadline) -> str | None:
        tree = FolderTree(self.site, deadline)
        moves: dict[str, str | None] = dict.fromkeys(members)
        for name, page_id in members.items():
            with suppress(PageFault):
                moves[name] = tree.follow(name, None, page_id.partition(":")[0])
        return moved_glob(glob, moves, tree.names.paths, matched=len(members))

    def search(self, words: str, deadline: Deadline) -> list[Listed]:
        return search_pages(FolderTree(self.site, deadline), words)

    def listing(self, scope: str, deadline: Deadline) -> Iterator[Stamped]:
        tree = FolderTree(self.site, deadline)
        tree.require_pages()
        return pages_in_scope(tree, scope)

    def draft(self, name: str, page: Page, text: str, deadline: Deadline) -> Draft:
        tree = FolderTree(self.site, deadline)
        source_hash, _, earlier = page.id.partition(":")
        path, _ = tree.find(name, earlier or None, source_hash)
        if path is None:
            raise changed(name)
        return Draft(name, page, (path, tree.read(path), edited(tree, path, page, text)))

    def save(self, draft: Draft, summary: str, deadline: Deadline) -> None:
        path, before, after = draft.payload
        try:
            with locked(self.site.cache / "push.lock", wait=deadline.left):
                tree = FolderTree(self.site, deadline)
                if tree.read(path) != before:
                    raise changed(path)
                file = tree.root / tree.real_path(path)
                if not os.access(file, os.W_OK):  # An atomic replace would ignore the read-only flag.
                    raise SourceError(f"{one_line(path)} is read-only.", fix="Ask for the right to edit it.")
                drop_drafts(file)
                write_whole(file, after)
        except OSError as error:
            raise from_os_error(error, SourceError) from None

    def create(self, name: str, text: str, summary: str, deadline: Deadline) -> str:
        tree = FolderTree(self.site, deadline)
        tree.require_pages()  # An empty folder may be an unmounted drive.
        path, data = new_page(tree, name, name, text)
        file = tree.root / tree.real_path(path)
        try:
            create_whole(file, data)
        except FileExistsError:
            raise taken(name) from None
        except OSError as error:
            raise from_os_error(error, SourceError) from None
        return path


def _is_cut_off(rendered: Rendered, known: Page) -> bool:
    """Whether the file is the known page, truncated inside its header or in the middle of a line."""
    source, text = rendered.source, rendered.page.text.rstrip()
    if known.memo.get("header") and source.startswith(("--", "++")) and not has_header(source):
        return known.text.strip().rpartition("\n")[2] not in text and "\n\n" not in source
    if source.endswith("\n") or not known.memo.get("ended") or not known.text.startswith(text):
        return False
    return not known.text[len(text) :].startswith("\n")


def locate(address: str, site: Site | None, deadline: Deadline) -> Located | None:
    """A relative `address`, and the `url` that is returned for a new source, start at the current folder."""
    if not address or ("://" in address and not address.startswith("file://")):
        return None
    path, section = local_path(address, Path.cwd()), ""
    if not os.path.exists(path):
        address, _, section = address.partition("#")
        path = local_path(address, Path.cwd())
    is_file = os.path.isfile(path) and is_page(path.name)
    if not address or not (is_file or (os.path.isdir(path) and not is_bare_repository(path))):
        return None
    if site:
        root, url = local_path(site.url, site.root), site.url
    else:
        root = (repository_of(path.parent) or path.parent) if is_file else path
        root = path.parent if is_file and Path.cwd().resolve().is_relative_to(root) else root
        url = portable_url(root, Path.cwd())
    if not (path.is_relative_to(root) if is_file else path == root):
        return None
    return Located("folder", url, path.relative_to(root).as_posix() if is_file else None, section or None)
