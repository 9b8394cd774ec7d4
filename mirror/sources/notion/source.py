"""Notion: pages and databases, by id or by title."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from ....config.owners import owner_of
from ....config.refs import EVERYTHING
from ....config.text import one_line, text_hash
from ...pages import Gone, Page, Unpushable
from ..base import (
    Answer,
    Deadline,
    Draft,
    Listed,
    Located,
    PageChanged,
    PageDenied,
    PageFault,
    PageRequest,
    Site,
    Stamped,
)
from ..hosted import answer_for, expected_shape, fitting, moment, pasted, path_on, same_title, the_only
from .api import HOME, NotionApi, bare, changed, id_in, is_notion, name_of
from .database import declared_by, facts, title_of
from .read import Reader, SavedListings, digest_of, every, export, include_of, withdrawn
from .text import paragraph

_PROPOSED = 200


def locate(address: str, site: Site | None, deadline: Deadline) -> Located | None:
    url, home = pasted(address), site and pasted(site.url)
    if url is None:
        return None
    if site and not (is_notion(url) if home and is_notion(home) else path_on(site, url) is not None):
        return None
    if not site and not is_notion(url):
        return None
    on_top, last = url.params.get("p", ""), url.path.rstrip("/").rpartition("/")[2]  # `?p=` opens a row on its board.
    found = id_in(last)
    page = id_in(on_top) or (found and name_of(last[: -len(found)] if last.lower().endswith(found) else "", found))
    return Located("notion", site.url if site else HOME, page)


class Notion:
    lists_newest_first = True

    def __init__(self, site: Site) -> None:
        self.site, self.api = site, NotionApi(site)

    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        reader = Reader(self.api, deadline)
        for want in wanted:
            yield want.name, answer_for(self.api.web, self._answer, want, reader)

    def pages(self, deadline: Deadline, *, matching: str | None = None) -> list[Listed]:
        with expected_shape(self.api.web):
            found = self._found(deadline, sort={"timestamp": "last_edited_time", "direction": "descending"})
            if matching is not None:
                return sorted(fitting(dict.fromkeys(entry for entry, _ in found), matching))
            # The rows of a busy board would crowd out the documents.
            return list(dict.fromkeys(entry for entry, _ in sorted(islice(found, _PROPOSED), key=lambda f: f[1])))

    def search(self, words: str, deadline: Deadline) -> list[Listed]:
        with expected_shape(self.api.web):
            return list(dict.fromkeys(entry for entry, _ in islice(self._found(deadline, query=words), 50)))

    def listing(self, scope: str, deadline: Deadline) -> Iterator[Stamped]:
        from .listing import in_scope

        with expected_shape(self.api.web):
            if scope == EVERYTHING:
                yield from in_scope(self.api, None, deadline)
            elif root := id_in(scope) or self._titled(scope, deadline):
                yield from in_scope(self.api, root, deadline)

    def login_help(self) -> str:
        return (
            "Create an internal connection at https://www.notion.so/profile/integrations and give it access to your "
            "pages, or create a personal access token. Enter it as TOKEN."
        )

    def whoami(self, credential: str, deadline: Deadline) -> str:
        return NotionApi(self.site, credential).account(deadline)

    def draft(self, name: str, page: Page, text: str, deadline: Deadline) -> Draft:
        from .push import plan

        if page.memo.get("database"):
            raise Unpushable("a database's table cannot be pushed.", fix=f"Edit the rows in Notion: {page.url}")
        with expected_shape(self.api.web):
            head = self._head(page.id, deadline)
            if head is None or withdrawn(head):
                raise PageChanged("the page is no longer there.", fix="wikimem pull")
            if head.get("is_locked"):
                raise Unpushable("the page is locked.", fix=f"Unlock it in Notion: {page.url}")
            exported = export(self.api, page.id, deadline)
            if exported is None:
                raise Unpushable("Notion offers no guarded way to edit this page.", fix=f"Edit it there: {page.url}")
            blocks = Reader(self.api, deadline).tree(page.id)
            if _text(head, blocks) != page.text:
                raise changed()
            return Draft(name, page, plan(exported, blocks, page, text, facts(head)))

    def save(self, draft: Draft, summary: str, deadline: Deadline) -> None:
        from . import push, reword

        with expected_shape(self.api.web):
            if isinstance(draft.payload, push.Updates):
                push.save(self.api, draft.page, draft.payload, deadline)
            else:
                reword.save(self.api, draft.payload, deadline)

    def create(self, name: str, text: str, summary: str, deadline: Deadline) -> str:
        from .push import create

        parent, _, title = name.partition("/") if "/" in name else ("", "", name)
        parent = parent or id_in(self.api.web.url.path.rstrip("/").rpartition("/")[2])
        if not parent or not title.strip():
            raise Unpushable(
                "a new Notion page needs a parent page and a title.",
                fix=f"Name both, with the parent by its title or id: {self.site.name}:PARENT/TITLE",
            )
        with expected_shape(self.api.web):
            identifier = id_in(parent) or self._titled(parent, deadline)
            head = identifier and self._head(identifier, deadline)
            if not head or withdrawn(head) or head["object"] != "page":
                raise Unpushable(
                    f'there is no page "{one_line(parent)}" to publish under.',
                    fix="Name a page, not a database, that is shared with your connection.",
                )
            return create(self.api, bare(head["id"]), title.strip(), text, deadline)

    def _answer(self, want: PageRequest, reader: Reader) -> Answer:
        deadline, named = reader.deadline, id_in(want.name)
        identifier = named or id_in(want.earlier_id)
        database = bool(want.known and want.known.memo.get("database"))
        head = identifier and self._head(identifier, deadline, database=database)
        if not named and not (head and not withdrawn(head) and same_title(title_of(head), want.name)):
            if (other := self._titled(want.name, deadline)) not in (None, identifier):
                head = self._head(other, deadline)
            elif not identifier:
                raise PageFault(
                    f'the search finds no page called "{one_line(want.name)}".',
                    fix="Share the page with your connection, or link it by pasting its address.",
                )
        if not head:
            self.api.account(deadline)
            return Gone("it was deleted, or is no longer shared with your connection")
        if reason := withdrawn(head):
            return Gone(reason)
        page = self._page(head, want, reader) if head["object"] == "page" else self._database(head, reader)
        moved = not named and not same_title(page.title, want.name)
        return page._replace(moved_to=name_of(page.title, page.id) if moved else None)

    def _head(self, identifier: str, deadline: Deadline, *, database: bool = False) -> Any:
        """Read an id as a page and as a database, since an address does not say which it is."""
        for kind in ("databases", "pages") if database else ("pages", "databases"):
            if found := self.api.find(f"{kind}/{identifier}", deadline):
                return found
        return None

    def _page(self, head: Any, want: PageRequest, reader: Reader) -> Page:
        identifier, edited, known = bare(head["id"]), head["last_edited_time"], want.known
        # Taken before the blocks, so that an edit during the read shows at the next fetch.
        exported = export(self.api, identifier, reader.deadline)
        state = exported and exported.vouches_for(edited) and [edited, exported.digest, digest_of(head["properties"])]
        if known and state and not want.reread and known.id == identifier and known.memo.get("state") == state:
            includes = known.memo["includes"].items()
            if all(digest_of(reader.included(key)) == digest for key, digest in includes):
                return known
        notes = SavedListings(self.api, identifier, json.dumps(state)) if state else None
        blocks = reader.tree(identifier, notes)
        keys = filter(None, map(include_of, every(blocks)))
        memo = {"state": state or None, "includes": {key: digest_of(reader.included(key)) for key in keys}}
        author = self.api.person(head["last_edited_by"]["id"], reader.deadline)
        if notes:
            notes.drop()
        times = (each.get("last_edited_time", edited) for each in every(blocks) if each.get("type") != "child_page")
        return self._made(head, _text(head, blocks), max([edited, *times], key=moment), memo, author)

    def _database(self, head: Any, reader: Reader) -> Page:
        from .blocks import to_markdown

        if not head["data_sources"]:
            raise PageDenied(
                "the database shows rows from another one, which your connection cannot read.",
                fix="Share the original database with your connection, and link that one.",
            )
        board = reader.board(head)
        block = {"id": head["id"], "type": "child_database", "child_database": {"title": ""}, **board}
        text = to_markdown([block], head["id"], above=paragraph(head["description"]))
        return self._made(head, text, board["last_edited_time"], {"database": True}, None)

    def _made(self, head: Any, text: str, edited: str, memo: dict[str, Any], author: str | None) -> Page:
        from ...convert.declared import declared_in

        identifier, written = bare(head["id"]), declared_in(text)
        kept = declared_by(head) if head["object"] == "page" else written
        declared = written._replace(
            owner=owner_of(kept.owner) or written.owner,
            review_by=kept.review_by or written.review_by,
            reviewed_at=kept.reviewed_at or written.reviewed_at,
        )
        url = f"{self.api.home}/{identifier}"
        return Page(
            title_of(head), text, text_hash(text), identifier, url, moment(edited), None, author, declared, memo=memo
        )

    def _titled(self, title: str, deadline: Deadline) -> str | None:
        found = islice(self._found(deadline, query=title), 300)
        return the_only(title, list({id_in(entry.name) for entry, _ in found if same_title(entry.title, title)}))

    def _found(self, deadline: Deadline, **options: Any) -> Iterator[tuple[Listed, bool]]:
        """Each page or database, and whether it is a row of one."""
        for each in self.api.each("POST", "search", deadline, **options):
            if "parent" in each and not withdrawn(each):
                identifier = each["id"] if each["object"] == "page" else each["parent"]["database_id"]
                row = each["object"] == "page" and "database_id" in each["parent"]
                yield Listed(name_of(title_of(each), identifier), title_of(each)), row


def _text(head: Any, blocks: list[Any]) -> str:
    from .blocks import to_markdown

    return to_markdown(blocks, head["id"], above=facts(head))
