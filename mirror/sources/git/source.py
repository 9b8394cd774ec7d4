"""Any git remote: a handbook repository, or the wiki of a GitHub, GitLab, Gitea or Azure DevOps project."""

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ....config.errors import UsageError
from ....config.text import one_line
from ....memory.checkout import Checkout
from ...pages import CONVERTER, Gone, Outcome, Page, Proposed, Unpushable
from ..base import (
    Answer,
    Changes,
    Deadline,
    Draft,
    Listed,
    Located,
    PageChanged,
    PageFault,
    PageRequest,
    Site,
    SourceError,
    Stamped,
)
from ..tree.browse import best_pages, matching_pages, pages_in_scope, search_pages
from ..tree.edit import changed, edited, new_page, taken
from ..tree.names import refuse_other_markup
from ..tree.paths import is_bare_repository, local_path, portable_url
from ..tree.source import require_text
from . import proposals
from .history import Commit, edit_counts, last_arrival, last_commits
from .hosts import is_same
from .remote import SCP, public
from .repository import Repository, Tip
from .tree import GitTree

_OWNER_FILES = ("CODEOWNERS", "OWNERS", "OWNERS_ALIASES", "tech-docs.yml", "catalog-info.yaml", "docfx.json")
_USUAL_BRANCHES = (None, "HEAD", "main", "master", "trunk", "wikiMain", "wikiMaster")


class _Edit(NamedTuple):
    path: str
    blob: str | None
    data: bytes


class Git:
    lists_newest_first = False

    def __init__(self, site: Site) -> None:
        self.site = site
        self.repository = Repository(site.url, site.cache, root=site.root, ref=site.ref, interactive=site.interactive)

    def _tip(self, deadline: Deadline, *, only_ask: bool = False) -> Tip:
        """With `only_ask`, nothing is fetched along with it."""
        tip = self.repository.tip(deadline) if only_ask else self.repository.tip_to_read(deadline)
        if tip is None:
            raise self.repository.no_branch()
        return tip

    def _tree(self, deadline: Deadline, tip: Tip | None = None) -> GitTree:
        tip = tip or self._tip(deadline)
        self.repository.fetch(deadline, tip)
        return GitTree(self.site, self.repository, tip, deadline)

    def _setting(self, tip: Tip) -> list[object]:
        """Return what a page's text depends on, apart from its files."""
        return [CONVERTER, self.site.name, public(self.site.url), tip.ref]

    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        tip = self._tip(deadline, only_ask=all(want.known for want in wanted))
        pending: list[PageRequest] = []
        for want in wanted:
            known = want.known
            if known and (want.reread or known.memo.get("setting") != self._setting(tip)):
                want, known = want._replace(known=None, id=known.id), None
            if known and known.memo["tip"] == tip.commit:
                yield want.name, known._replace(pinned=tip.pinned)
            else:
                pending.append(want)
        if not pending:
            return
        tree = self._tree(deadline, tip)
        start, size = 0, 32
        while start < len(pending):  # In batches, so that a run that is short of time still gets somewhere.
            yield from self._answers(tree, pending[start : start + size]).items()
            start, size = start + size, min(size * 2, 256)
        self.repository.tidy_up(deadline)

    def _answers(self, tree: GitTree, wanted: Sequence[PageRequest]) -> dict[str, Answer]:
        same = {want.name: page for want in wanted if want.known and (page := _unchanged(tree, want.name, want.known))}
        others = [want for want in wanted if want.name not in same]
        if others:
            likely = [path for w in others for path in tree.names.by_path(w.name) or tree.names.by_ending(w.name)]
            tree.expect([*likely, *(path for path in tree.blobs if posixpath.basename(path) in _OWNER_FILES)])
        answers: dict[str, Answer] = {**same, **{want.name: self._read(tree, want) for want in others}}
        pages = {name: page for name, page in answers.items() if isinstance(page, Page)}
        dated = {want.name for want in wanted if want.dated}
        for name, commit in self._commits(tree, pages).items():
            memo = {**pages[name].memo, "tip": tree.tip.commit}
            arrived = pages[name].arrived if pages[name].revision == commit.id else None
            if name in dated and not arrived:
                arrived = last_arrival(self.repository, tree.tip.commit, memo["files"], tree.deadline)[0]
            page = pages[name]._replace(revision=commit.id, as_of=commit.time, author=commit.author)
            answers[name] = page._replace(memo=memo, arrived=arrived, pinned=tree.tip.pinned)
        return answers

    def _read(self, tree: GitTree, want: PageRequest) -> Answer:
        tree.deadline.require()
        earlier = want.known.id if want.known else want.id
        try:
            path, moved = tree.find(want.name, earlier or None)
            if path is None:
                _require_pages(tree)
                refuse_other_markup([] if earlier else tree.files, want.name)
                return Gone("it was deleted" if earlier or tree.existed(want.name) else "there is no such page")
            rendered = tree.render(path)
            require_text(path, rendered.page)
        except PageFault as error:
            return error
        memo = {
            "setting": self._setting(tree.tip),
            "files": tree.stamps([path, *rendered.partials]),
            "watched": tree.stamps([*rendered.includes, *rendered.owner_files]),  # They do not move the revision.
            **tree.bearings(want.name, path, rendered),
        }
        return rendered.page._replace(id=path, moved_to=path if moved else None, memo=memo)

    def _commits(self, tree: GitTree, pages: dict[str, Page]) -> dict[str, Commit]:
        """Return each page's last commit, which a revert or force-push can change even for unchanged text."""
        tip, deadline = tree.tip.commit, tree.deadline
        found: dict[str, Commit] = {}
        for seen in {page.memo["tip"] for page in pages.values() if "tip" in page.memo}:
            if self.repository.is_ancestor(seen, tip, deadline):
                group = {name: page for name, page in pages.items() if page.memo.get("tip") == seen}
                found |= {name: Commit(page.revision, page.as_of, page.author) for name, page in group.items()}
                files = {name: page.memo["files"] for name, page in group.items()}
                found |= last_commits(self.repository, [tip, f"^{seen}"], files, deadline)
        files = {name: page.memo["files"] for name, page in pages.items() if name not in found}
        return dict.fromkeys(files, Commit(tip, None, None)) | found | tree.commits(files)

    def text_at(self, name: str, page: Page, revision: str, deadline: Deadline) -> str | None:
        tip = self._tip(deadline)
        now = self._tree(deadline, tip)
        if not self.repository.is_ancestor(revision, tip.commit, deadline):
            return None
        then = GitTree(self.site, self.repository, tip._replace(commit=revision), deadline)
        try:
            path = page.id if page.id in then.blobs else now.former_path(page.id, then) or then.find(name)[0]
            return then.render(path).page.text if path else None
        except PageFault:
            return None

    def earlier_texts(self, name: str, page: Page, deadline: Deadline) -> Iterator[str]:
        now = later = self._tree(deadline)
        path: str | None = page.id
        while path and (commit := last_arrival(self.repository, later.tip.commit, [path], deadline)[1]):
            then = GitTree(self.site, self.repository, now.tip._replace(commit=commit), deadline)
            path = path if path in then.blobs else now.former_path(page.id, then, without=later)
            with suppress(PageFault):
                yield from [then.render(path).page.text] if path else []
            later = then

    def follow_glob(self, glob: str, members: Mapping[str, str], deadline: Deadline) -> str | None:
        return self._tree(deadline).follow_glob(glob)

    def pages(self, deadline: Deadline, *, matching: str | None = None) -> list[Listed]:
        tree = self._tree(deadline)
        _require_pages(tree)
        if matching is not None:
            return matching_pages(tree, matching)
        return best_pages(tree, edit_counts(self.repository, tree.tip.commit, deadline))

    def search(self, words: str, deadline: Deadline) -> list[Listed]:
        return search_pages(self._tree(deadline), words)

    def changes(self, since: str | None, deadline: Deadline) -> Changes:
        commit = self._tip(deadline, only_ask=True).commit
        return Changes(commit, needs_listing=commit != since)

    def listing(self, scope: str, deadline: Deadline) -> Iterator[Stamped]:
        tree = self._tree(deadline)
        _require_pages(tree)
        return pages_in_scope(tree, scope)

    def draft(self, name: str, page: Page, text: str, deadline: Deadline) -> Draft:
        tree = self._tree(deadline)
        path, _ = tree.find(name, page.id or None)
        if path is None:
            raise changed(name)
        real = tree.real_path(path)
        return Draft(name, page, _Edit(real, tree.blob_id(real), edited(tree, path, page, text)))

    def save(self, draft: Draft, summary: str, deadline: Deadline) -> None:
        edit: _Edit = draft.payload
        self.repository.commit_and_push({edit.path: edit.data}, summary, deadline, expected={edit.path: edit.blob})

    def draft_page(self, name: str, text: str, deadline: Deadline) -> Draft:
        tree = self._tree(deadline)
        path, data = new_page(tree, name, tree.host.file_for(name) if tree.host else name, text)
        return Draft(path, Page(name, "", ""), _Edit(tree.real_path(path), None, data))

    def create(self, name: str, text: str, summary: str, deadline: Deadline) -> str:
        draft = self.draft_page(name, text, deadline)
        try:
            self.save(draft, summary, deadline)
        except PageChanged:
            raise taken(name) from None
        return draft.name

    def propose(
        self, drafts: Sequence[Draft], branch: str, summary: str, deadline: Deadline, *, earlier: Proposed | None = None
    ) -> Proposed:
        edits: list[_Edit] = [draft.payload for draft in drafts]
        files: dict[str, bytes] = {}
        for edit in edits:
            if files.setdefault(edit.path, edit.data) != edit.data:
                raise Unpushable(f"two files edit {one_line(edit.path)}.", fix="Push them one at a time.")
        expected = {edit.path: edit.blob for edit in edits}
        return proposals.propose(self.repository, files, expected, summary, deadline, branch=branch, earlier=earlier)

    def outcome(self, proposed: Proposed, deadline: Deadline) -> Outcome:
        tip = self._tip(deadline, only_ask=True)  # It needs the other branches too.
        self.repository.fetch(deadline, tip)
        return proposals.outcome(self.repository, proposed, tip, deadline)


def _unchanged(tree: GitTree, name: str, known: Page) -> Page | None:
    stamps = {**known.memo["files"], **known.memo.get("watched", {})}
    is_same_text = all(tree.blob_id(path) == blob for path, blob in stamps.items())
    return tree.with_same_bearings(name, known.id, known) if is_same_text else None


def _require_pages(tree: GitTree) -> None:
    if not tree.names.paths:
        refuse_other_markup(tree.files)
        raise SourceError(
            f"{one_line(tree.tip.name)} holds no Markdown pages.", fix="Check the url and ref in wikimem.yaml."
        )


def locate(address: str, site: Site | None, deadline: Deadline) -> Located | None:
    """A relative `address`, and the `url` that is returned for a new source, start at the current folder."""
    if not _is_remote(address):
        path = local_path(address, Path.cwd())
        if not is_bare_repository(path):
            return _of_checkout(path) if site is None and address.startswith("file://") else None
        if site is None:
            return Located("git", portable_url(path, Path.cwd()))
        return Located("git", site.url, ref=site.ref) if path == local_path(site.url, site.root) else None
    from .addresses import DEFAULT, recognise  # Its patterns are slow to compile, and a check needs none.

    found = None if os.path.lexists(address) else recognise(address, site.ref if site else None)
    if found is None:
        return None
    if site is None and found.instead:
        raise UsageError(
            f"That is {found.instead}.",
            fix="Open the page's file under Repos, and paste that address. It has /_git/ in it.",
        )
    if site is None:
        return found._replace(ref=None) if found.ref == DEFAULT else found
    if site.ref and found.ref != DEFAULT:
        is_on_branch = found.ref in (site.ref, None)
    else:
        is_on_branch = found.ref in _USUAL_BRANCHES and site.ref in _USUAL_BRANCHES
    found = found._replace(instead=None)
    return found._replace(url=public(site.url), ref=site.ref) if is_same(found.url, site.url) and is_on_branch else None


def _of_checkout(path: Path) -> Located | None:
    """Return the source for the `file://` URL of a checkout. None if it can be a folder with a relative path."""
    checkout = Checkout.around(path)
    if not checkout or path not in (checkout.top, checkout.top / ".git"):
        return None
    origin = checkout.git("config", "remote.origin.url").decode(errors="replace").strip()
    if _is_remote(origin) and not Path.cwd().resolve().is_relative_to(path):  # Teammates can reach that too.
        return Located("git", public(origin))
    url = portable_url(checkout.top, Path.cwd())
    return Located("git", url) if path != checkout.top or url.startswith("~") or os.path.isabs(url) else None


def _is_remote(address: str) -> bool:
    return not address.startswith("file://") and ("://" in address or bool(SCP.fullmatch(address)))
