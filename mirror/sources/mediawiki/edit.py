"""Saving to MediaWiki. The wiki itself previews every candidate, and guards the write by its base revision."""

from typing import NamedTuple
from urllib.parse import urljoin

from ....config.errors import command
from ....config.text import one_line
from ...pages import Page, Unpushable
from ...splice.prove import compose, splice
from ..base import Deadline, PageChanged, SignInError, SourceError
from .api import Json, MediaWikiApi, Refusal
from .dialect import Wikitext
from .lookups import Lookups, is_askable, source_of
from .read import render


class WikitextEdit(NamedTuple):
    page_id: int
    base: int
    source: str


def draft(lookups: Lookups, page: Page, text: str) -> WikitextEdit:
    lookups.api.require_sign_in()
    entry = lookups.by_id([int(page.id)], sources=True).get(int(page.id), {})
    slot = source_of(entry)
    if not slot or render(lookups, entry, slot["content"]).text != page.text:
        raise _changed(page.title)
    if slot["contentmodel"] != "wikitext":
        raise Unpushable(f"{one_line(page.title)} is not written in wikitext.", fix="Make this change on the wiki.")
    source = splice(
        slot["content"],
        page.text,
        text,
        _dialect(lookups, entry),
        lambda candidate: render(lookups, entry, candidate, unsaved=True).text,
    )
    return WikitextEdit(entry["pageid"], entry["revisions"][0]["revid"], source)


def save(api: MediaWikiApi, title: str, edit: WikitextEdit, summary: str, deadline: Deadline) -> None:
    """Raise `PageChanged` if the page has a newer revision, since the wiki itself would merge by line position.

    `baserevid` guards the moment after that look. Never add `basetimestamp`: with it the wiki overwrites a newer edit
    by the same person.
    """
    (latest,) = api.query(deadline, prop="info", pageids=edit.page_id)["pages"]
    if latest.get("lastrevid") != edit.base:
        raise _changed(title)
    _write(
        api, title, deadline, pageid=edit.page_id, baserevid=edit.base, nocreate=1, text=edit.source, summary=summary
    )


def create(lookups: Lookups, name: str, text: str, summary: str) -> str:
    lookups.api.require_sign_in()
    if is_askable(name):
        lookups.ask([name], sources=True)
    found = lookups.titles.get(name)
    if not found or "canonicalurl" not in found.page or found.page.get("special"):
        raise Unpushable(f"{one_line(name)!r} cannot be a page's title.", fix="Choose another title.")
    entry = found.page
    if not entry.get("missing") or entry["title"] != found.asked:
        raise _taken(found.asked)
    source = compose(text, _dialect(lookups, entry), lambda new: render(lookups, entry, new, unsaved=True).text)
    _write(lookups.api, found.asked, lookups.deadline, title=found.asked, createonly=1, text=source, summary=summary)
    return found.asked


def _dialect(lookups: Lookups, entry: Json) -> Wikitext:
    return Wikitext(urljoin(entry["canonicalurl"], lookups.article_path))


def _write(api: MediaWikiApi, title: str, deadline: Deadline, /, **fields: object) -> None:
    token = api.query(deadline, meta="tokens")["tokens"]["csrftoken"]
    try:
        result = api.call("edit", deadline, **fields, watchlist="nochange", token=token)["edit"]
    except Refusal as refusal:
        if refusal.code in ("editconflict", "missingtitle", "nosuchpageid", "nosuchrevid", "pagedeleted"):
            raise _changed(title) from None
        if refusal.code == "articleexists":
            raise _taken(title) from None
        if refusal.code in ("permissiondenied", "writeapidenied", "cantcreate"):
            raise SignInError(
                f"your sign-in may not edit {one_line(title)}.",
                fix=f"Grant editing at Special:BotPasswords, then: {command('login', api.web.site.name)}",
            ) from None
        raise SourceError(refusal.problem, fix="Make this change on the wiki, or ask its administrator.") from None
    if result["result"] != "Success":
        raise SourceError(
            f"a captcha or filter stopped the edit of {one_line(title)}.", fix="Make this change on the wiki."
        )


def _changed(title: str) -> PageChanged:
    return PageChanged(f"{one_line(title)} has changed since it was read.", fix="Merge, then push again: wikimem pull")


def _taken(title: str) -> Unpushable:
    return Unpushable(f"the wiki already has a page {one_line(title)}.", fix="Choose another title, or link to it.")
