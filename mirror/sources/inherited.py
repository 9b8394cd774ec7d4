"""A base as a source: its digests and local-only files are the pages, word for word."""

import posixpath
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ...config.bases import BaseCopy, BaseFile, Place
from ...config.errors import InputError, WikimemError, bad_input_as, stored_fix
from ...config.settings import FILE_NAME
from ...config.text import decode, normalize, text_hash
from ...memory.bases import handed_down, is_doubtful_digest, load_copies, memory_of, text_of
from ...memory.header import parse
from ...memory.verifications import VERIFIED
from ..pages import Declared, Gone, Outcome, Page, Proposed, Unpushable
from ..workspace import STATE_FOLDER, open_workspace
from .base import Answer, Deadline, Draft, Located, PageChanged, PageFault, PageRequest, Site, SourceError
from .git import proposals
from .git.history import last_commits
from .git.repository import Repository

_SYMLINK = "120000"


def repository_at(place: Place, root: Path, *, interactive: bool = False) -> Repository:
    cache = root / STATE_FOLDER / "bases" / place._replace(ref=None, path="").key
    return Repository(place.url, cache, root=root, ref=place.ref, interactive=interactive)


def read_base(place: Place, known: BaseCopy, root: Path, deadline: Deadline) -> BaseCopy:
    """Return a base that is in git as it is now, or raise. If it has not moved, that costs one request."""
    repository, asked_at = repository_at(place, root), time.time()
    tip = repository.tip(deadline) if known.commit else repository.tip_to_read(deadline)
    if tip is None:
        raise SourceError(repository.no_branch().problem, fix=f"Correct extends in {FILE_NAME}.")
    if tip.commit == known.commit:
        return known._replace(checked_at=asked_at, error=None, pinned=tip.pinned)
    repository.fetch(deadline, tip)
    blobs = {path: blob.id for path, blob in repository.blobs(tip.commit, deadline).items() if blob.mode != _SYMLINK}

    def read(paths: Sequence[str]) -> dict[str, str]:
        found = repository.read([blobs[path] for path in paths], deadline)
        if large := [path for path in paths if blobs[path] not in found]:
            raise SourceError(f"{large[0]} is larger than the limit of 5 MiB.", fix="Shorten it in the base.")
        return {path: text_of(path, found[blobs[path]]) for path in paths}

    if (settings_path := _path(place, FILE_NAME)) not in blobs:
        fix = f"Commit the base's {FILE_NAME}, or name its folder: extends: {{url: ..., path: FOLDER}}"
        raise SourceError(f"{tip.name} has no {settings_path}.", fix=fix)
    settings = read([settings_path])[settings_path]
    memory, listed = memory_of(settings)
    verified = _path(place, memory, VERIFIED)
    top = [posixpath.basename(path) for path in blobs if posixpath.dirname(path) == posixpath.dirname(verified)]
    paths = {name: path for name in handed_down(top, listed) if (path := _path(place, memory, f"{name}.md")) in blobs}
    texts = read([path for path in (*paths.values(), verified) if path in blobs])
    commits = last_commits(repository, [tip.commit], {name: {p: blobs[p]} for name, p in paths.items()}, deadline)
    files = {name: BaseFile(texts[path]) for name, path in paths.items()}
    for name, commit in commits.items():
        files[name] = BaseFile(files[name].text, commit.time.timestamp() if commit.time else 0, commit.author)
    for name in [name for name, file in files.items() if is_doubtful_digest(file.text)]:
        files[name] = files[name]._replace(earlier=_versions(repository, tip.commit, paths[name], deadline))
    repository.tidy_up(deadline)
    return BaseCopy(settings, files, texts.get(verified, ""), tip.commit, asked_at, pinned=tip.pinned)


def _versions(repository: Repository, commit: str, path: str, deadline: Deadline) -> tuple[str, ...]:
    options = ("--raw", "--no-abbrev", "--no-renames", "--full-history", "-m", "--root", "--format=", "-n200")
    rows = repository.ask(["log", *options, commit, "--", path], deadline).decode(errors="replace").splitlines()
    ids = [blob for row in rows if row.startswith(":") and (blob := row.split()[3]).strip("0")]
    found = repository.read(ids, deadline)
    return tuple(found[blob].decode(errors="replace") for blob, _ in groupby(ids) if blob in found)


def _path(place: Place, *parts: str) -> str:
    return posixpath.normpath(posixpath.join(place.path, *parts))


class _Edit(NamedTuple):
    path: str
    old: bytes
    new: bytes


class BaseFiles:
    """It answers from the copy that the same run has just read, so it costs no request."""

    def __init__(self, site: Site) -> None:
        self.site, self.place = site, Place(site.url, site.ref, site.folder)
        self.repository = repository_at(self.place, site.root, interactive=site.interactive)

    def _copy(self) -> BaseCopy:
        unread = BaseCopy(error=("it has not been read yet.", "wikimem pull"))
        copy = load_copies(self.site.root / STATE_FOLDER).get(self.place.key, unread)
        if copy.error:
            raise SourceError(copy.error[0], fix=stored_fix(copy.error[1]))
        return copy

    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        copy = self._copy()
        for want in wanted:
            file = copy.files.get(want.name)
            answer = self._page(want.name, file) if file else Gone("it was deleted")
            yield want.name, answer._replace(pinned=copy.pinned) if isinstance(answer, Page) else answer

    def _page(self, name: str, file: BaseFile) -> Answer:
        try:
            document = parse(file.text)
        except InputError as error:
            return PageFault(error.at(f"{name}.md"), fix=f"Mend it in {self.place}.")
        if "\n<<<<<<< " in f"\n{document.body}" and "\n>>>>>>> " in document.body and "```" not in document.body:
            return PageFault(f"{name}.md has git's conflict markers.", fix=f"Mend it in {self.place}.")
        changed = datetime.fromtimestamp(file.changed, UTC) if file.changed else None
        page = Page(name, document.body, text_hash(document.body), author=file.author)
        # The time is a hint only: a base's branch may be moved back, and a checkout sets no order of its files.
        return page._replace(mtime=changed, declared=Declared(document.header.owner))

    def draft(self, name: str, page: Page, text: str, deadline: Deadline) -> Draft:
        memory = memory_of(self._copy().settings or "")[0]
        if self.place.is_git:
            path, tip = _path(self.place, memory, f"{name}.md"), self.repository.fetch(deadline)
            blob = self.repository.blobs(tip.commit, deadline).get(path) if tip else None
            old = self.repository.read([blob.id], deadline).get(blob.id, b"") if blob else b""
        else:
            path = str(open_workspace(self.place.folder).path(name))
            old = Path(path).read_bytes() if Path(path).is_file() else b""
        with bad_input_as(WikimemError, path):
            document = parse(decode(old))
        if document.body != page.text:
            raise self._changed(name)
        header = document.header
        stamp = header.stamp._replace(verified="", outline="", unverified="true" if header.stamp.mode else "")
        new = document.rewritten(header._replace(verified_at=None, stamp=stamp), normalize(text))
        return Draft(name, page, _Edit(path, old, new.encode("utf-8", "replace")))

    def save(self, draft: Draft, summary: str, deadline: Deadline) -> None:
        if self.place.is_git:
            files, expected = self._changes([draft], deadline)
            self.repository.commit_and_push(files, summary, deadline, expected=expected)
            return
        from ...memory.swap import swap

        base, edit, slipped_in = open_workspace(self.place.folder), draft.payload, list[bytes]()
        with base.lock():
            if not swap(Path(edit.path), edit.old, edit.new, base.scratch, slipped_in.append):
                for data in slipped_in:
                    base.keep_draft(draft.name, data.decode("utf-8", "replace"))
                raise self._changed(draft.name)

    def propose(
        self, drafts: Sequence[Draft], branch: str, summary: str, deadline: Deadline, *, earlier: Proposed | None = None
    ) -> Proposed:
        if not self.place.is_git:
            raise Unpushable("the base is a folder, so it has no branches.", fix="Leave out --branch.")
        files, expected = self._changes(drafts, deadline)
        return proposals.propose(self.repository, files, expected, summary, deadline, branch=branch, earlier=earlier)

    def outcome(self, proposed: Proposed, deadline: Deadline) -> Outcome:
        if not self.place.is_git:  # `extends` has changed since.
            return "closed"
        if not (tip := self.repository.tip(deadline)):
            raise self.repository.no_branch()
        self.repository.fetch(deadline, tip)
        return proposals.outcome(self.repository, proposed, tip, deadline)

    def create(self, name: str, text: str, summary: str, deadline: Deadline) -> str:
        return self.draft_page(name, text, deadline).name

    def draft_page(self, name: str, text: str, deadline: Deadline) -> Draft:
        raise Unpushable("a base takes no new files from an heir.", fix=f"Add the file in {self.place}.")

    def _changes(self, drafts: Sequence[Draft], deadline: Deadline) -> tuple[dict[str, bytes], dict[str, str]]:
        """Return, by path, each file's new content and the blob that it must replace."""
        edits: list[_Edit] = [draft.payload for draft in drafts]
        self.repository.fetch(deadline)  # It also shows which hash names the repository's files.
        expected = {edit.path: self.repository.blob_id(edit.old) for edit in edits}
        return {edit.path: edit.new for edit in edits}, expected

    def _changed(self, name: str) -> PageChanged:
        return PageChanged(f"{name} has changed in the base since it was read.", fix="Merge that: wikimem pull")


def locate(address: str, site: Site | None, deadline: Deadline) -> Located | None:
    """A base's files are inherited, and never linked."""
    return None
