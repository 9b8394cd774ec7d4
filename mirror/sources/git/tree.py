"""The files of one commit, fetched as they are needed."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property

from ....config.text import one_line
from ..base import Deadline, PageFault, Site
from ..tree.moves import matching, moved_glob
from ..tree.names import Names, is_hidden, is_page, only, under_root
from ..tree.source import Tree, quoted
from .history import FEW_PAGES, Commit, PathChange, last_commits, present_since, removals, successors
from .hosts import host_of
from .repository import Repository, Tip

_SYMLINK = "120000"
_MOST_HOPS = 16
_MOST_FOLLOWED = 20
"""Of the pages that one commit removed."""


class GitTree(Tree):
    def __init__(self, site: Site, repository: Repository, tip: Tip, deadline: Deadline) -> None:
        super().__init__(deadline)
        self.site, self.repository, self.tip = site, repository, tip
        self.host = host_of(site.url)
        self.is_wiki = site.url.rstrip("/").removesuffix(".git").endswith((".wiki", ".git/wiki"))
        self.blobs = repository.blobs(tip.commit, deadline)
        self._data: dict[str, bytes | None] = {}

    def list_files(self) -> list[str]:
        return [path for path in self.blobs if not any(map(is_hidden, path.split("/")))]

    def entries(self, folder: str) -> Iterable[str]:
        return self._folders.get(folder, ())

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for path in self.blobs:
            while path:
                path, _, name = path.rpartition("/")
                found[path].add(name)
        return found

    def expect(self, paths: Iterable[str]) -> None:
        ids = {self.blobs[path].id for path in paths if path in self.blobs}.difference(self._data)
        found = self.repository.read(ids, self.deadline)
        self._data.update({blob: found.get(blob) for blob in ids})

    def _content(self, path: str) -> bytes:
        self.expect([path])
        data = self._data[self.blobs[path].id]
        if data is None:
            raise PageFault(
                f"{one_line(path)}: it is larger than the limit of 5 MiB.", fix="Split it into smaller files."
            )
        return data

    def real_path(self, path: str) -> str:
        real: str | None = path
        for _ in range(_MOST_HOPS):
            if real is None:
                break
            parts = real.split("/")
            prefixes = ("/".join(parts[: n + 1]) for n in range(len(parts)))
            link = next((step for step in prefixes if step in self.blobs and self.blobs[step].mode == _SYMLINK), None)
            if link is None:
                return real
            target = self._content(link).decode("utf-8", "surrogateescape")
            onward = posixpath.join(posixpath.dirname(link), target) + real[len(link) :]
            real = None if target.startswith("/") else under_root(onward)
        raise PageFault(f"{one_line(path)} leads outside the repository.", fix="Link the page that it stands for.")

    def read(self, path: str) -> bytes | None:
        real = self.real_path(path)
        data = self._content(real) if real in self.blobs else None
        if data and data.startswith(b"version https://git-lfs.github.com/spec/"):
            raise PageFault(f"{one_line(path)} is kept in Git LFS.", fix="Commit it as an ordinary file.")
        return data

    def stamps(self, paths: Iterable[str]) -> dict[str, str | None]:
        """Return the blob id of each file and of each symlink's target."""
        files = list(paths)
        for path in list(files):
            with suppress(PageFault):
                files.append(self.real_path(path))
        return {path: self.blob_id(path) for path in files}

    def blob_id(self, path: str) -> str | None:
        return self.blobs[path].id if path in self.blobs else None

    def address(self, path: str) -> str:
        return self.host.address(path, self.tip.name) if self.host else f"{self.site.name}:{quoted(path)}"

    def commits(self, pages: Mapping[str, Mapping[str, str | None]]) -> dict[str, Commit]:
        """The last commit that changed each page, given the blobs of its files."""
        if len(pages) <= FEW_PAGES:
            return last_commits(self.repository, [self.tip.commit], pages, self.deadline)
        changes = {name: [self._since[path] for path in files if path in self._since] for name, files in pages.items()}
        return {name: min(found)[1] for name, found in changes.items() if found}

    @cached_property
    def _since(self) -> dict[str, tuple[int, Commit]]:
        return present_since(self.repository, self.tip.commit, self.blob_id, self.deadline)

    @cached_property
    def _removed(self) -> dict[str, PathChange]:
        found = removals(self.repository, self.tip.commit, self.deadline)
        return {path: change for path, change in found.items() if path not in self.blobs}

    @cached_property
    def _former(self) -> Names:
        return Names(self._removed)

    def existed(self, name: str) -> bool:
        return bool(self._former.by_path(name) or self._former.by_title(name))

    def follow(self, name: str, earlier: str | None, revision: str | None) -> str | None:
        starts = [earlier] if earlier in self._removed else self._former.by_path(name) or self._former.by_title(name)
        ends = [end for start in starts if start for end in self._ends(start)]
        try:
            return only(name, ends)
        except PageFault as error:
            raise PageFault(f"the page has moved, and {error.problem}", fix=error.fix) from None

    def former_path(self, path: str, then: "GitTree", *, without: "GitTree | None" = None) -> str | None:
        """What the page at `path` was called in an earlier commit. `without` is a commit that lacks that name."""
        removed = [old for old in self._former.paths if old in then.blobs and old not in (without or self).blobs]
        removed.sort(key=lambda old: posixpath.basename(old) != posixpath.basename(path))
        return next((old for old in removed if self._ends(old) == [path]), None)

    def follow_glob(self, glob: str) -> str | None:
        """Follow the commits that emptied the glob's folder, until one leads to pages."""
        place: str | None = glob
        for _ in range(_MOST_HOPS):
            gone = matching(place, filter(is_page, self._removed))
            if not gone:
                return None
            commit = self._removed[gone[0]].commit.id
            last = [self._removed[path] for path in gone if self._removed[path].commit.id == commit]
            sample = last[:: -(-len(last) // _MOST_FOLLOWED)]
            ends = {change.path: successors(self.repository, change, self.deadline) for change in sample}
            moves = {old: new[0] if len(new) == 1 else None for old, new in ends.items()}
            pages = filter(is_page, self.repository.blobs(commit, self.deadline))
            place = moved_glob(place, moves, pages, matched=len(last))
            if place is None or matching(place, self.names.paths):
                return place
        return None

    def _ends(self, path: str) -> list[str]:
        seen, ends, pending = {path}, list[str](), [path]
        while pending:
            path = pending.pop()
            if path in self.blobs:
                ends.append(path)
            elif path in self._removed:
                onward = set(successors(self.repository, self._removed[path], self.deadline)) - seen
                seen |= onward
                pending += onward
        return ends
