"""MediaWiki, through its action API. Fetching unchanged pages takes one request."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import unquote_plus

import httpx

from ....config.errors import command
from ....config.text import one_line
from ...pages import Gone, Page
from .. import net
from ..base import (
    Answer,
    Changes,
    Deadline,
    Draft,
    Listed,
    Located,
    PageRequest,
    Site,
    SourceError,
    Stamped,
    on_bad_shape,
)
from .api import BATCH, Json, MediaWikiApi, batches, endpoint_by_name, endpoint_in
from .lookups import Lookups, TitleTarget, is_askable, source_of


class MediaWiki:
    lists_newest_first = False

    def __init__(self, site: Site) -> None:
        self._site = site
        self._api = MediaWikiApi(site)

    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        yield from ((want.name, _no_title(want.name)) for want in wanted if not is_askable(want.name))
        self._recall_endpoint(wanted)
        lookups = Lookups(self._api, deadline)
        with on_bad_shape(self._api.malformed):
            for batch in batches([want for want in wanted if is_askable(want.name)]):
                yield from self._fetch(batch, lookups)

    def _fetch(self, wanted: Sequence[PageRequest], lookups: Lookups) -> Iterator[tuple[str, Answer]]:
        trusted = [want.known for want in wanted if want.known and not want.reread]
        _probe(wanted, trusted, lookups)
        stale: list[tuple[PageRequest, TitleTarget]] = []
        for want, found in _find(wanted, lookups):
            if not isinstance(found, TitleTarget):
                yield want.name, found
            elif want.known and not want.reread and _is_current(want.known, found, lookups):
                yield want.name, self._with_metadata(want.known, want, found, lookups)
            else:
                stale.append((want, found))
        if stale:
            from .read import read

            for want, found, page in read(lookups, stale):
                yield want.name, self._with_metadata(page, want, found, lookups) if isinstance(page, Page) else page

    def _with_metadata(self, page: Page, want: PageRequest, found: TitleTarget, lookups: Lookups) -> Page:
        """Add the metadata that can change while the page's text does not."""
        people = _accounts(page, want)
        lookups.ask((), (account for accounts in people.values() for account in accounts))
        known = want.known
        renamed = known and known.id == page.id and (known.moved_to or known.title == found.asked)
        moved = page.title != found.asked and (renamed or not lookups.titles[want.name].revision)
        rolled_back = known and known.id == page.id and (page.sequence or 0) < (known.sequence or 0)
        return page._replace(
            section=found.section,
            moved_to=page.title if moved else None,
            disabled=tuple(name for name, accounts in people.items() if all(map(lookups.blocked.get, accounts))),
            # Restoring only a page's older revisions is the one way in which its revision really falls.
            sequence=None if rolled_back and _last_event(page.title, lookups, "delete/restore") else page.sequence,
            memo={**page.memo, "watermark": lookups.watermark, "api": [self._site.url, str(self._api.known_endpoint)]},
        )

    def _recall_endpoint(self, wanted: Sequence[PageRequest]) -> None:
        for want in wanted:
            url, endpoint = want.known.memo.get("api", ("", "")) if want.known else ("", "")
            if url == self._site.url and not self._api.known_endpoint:
                self._api.known_endpoint = net.parse_url(endpoint)

    def pages(self, deadline: Deadline, *, matching: str | None = None) -> list[Listed]:
        from . import browse

        with on_bad_shape(self._api.malformed):
            if matching is None:
                return browse.best(self._api, deadline)
            return browse.matching(self._api, matching, deadline)

    def search(self, words: str, deadline: Deadline) -> list[Listed]:
        from . import browse

        with on_bad_shape(self._api.malformed):
            return browse.search(self._api, words, deadline)

    def changes(self, since: str | None, deadline: Deadline) -> Changes:
        from .changes import changes_since

        with on_bad_shape(self._api.malformed):
            return changes_since(self._api, since, deadline)

    def listing(self, scope: str, deadline: Deadline) -> Iterator[Stamped]:
        from . import browse

        with on_bad_shape(self._api.malformed):
            yield from browse.in_scope(self._api, scope, deadline)

    def text_at(self, name: str, page: Page, revision: str, deadline: Deadline) -> str | None:
        """An old revision renders with today's templates."""
        from .read import render

        number = revision.partition("-")[0]
        if not number.isdecimal():
            return None
        lookups = Lookups(self._api, deadline)
        with on_bad_shape(self._api.malformed):
            entry = lookups.by_revision(int(number))
            slot = source_of(entry)
            return render(lookups, entry, slot["content"]).text if slot else None

    def earlier_texts(self, name: str, page: Page, deadline: Deadline) -> Iterator[str]:
        with on_bad_shape(self._api.malformed):
            reply = self._api.query(deadline, pageids=page.id, prop="revisions", rvprop="ids", rvlimit=50)
            numbers = [str(revision["revid"]) for revision in reply["pages"][0]["revisions"][1:]]
        return filter(None, (self.text_at(name, page, number, deadline) for number in numbers))

    def draft(self, name: str, page: Page, text: str, deadline: Deadline) -> Draft:
        from . import edit

        with on_bad_shape(self._api.malformed):
            return Draft(name, page, edit.draft(Lookups(self._api, deadline), page, text))

    def save(self, draft: Draft, summary: str, deadline: Deadline) -> None:
        from . import edit

        with on_bad_shape(self._api.malformed):
            edit.save(self._api, draft.page.title, draft.payload, summary, deadline)

    def create(self, name: str, text: str, summary: str, deadline: Deadline) -> str:
        from . import edit

        with on_bad_shape(self._api.malformed):
            return edit.create(Lookups(self._api, deadline), name, text, summary)

    def login_help(self) -> str:
        script = endpoint_by_name(self._api.web.url)
        where = script.join("index.php?title=Special:BotPasswords") if script else "the wiki's Special:BotPasswords"
        return (
            f"Create a bot password at {where} (to push, grant it editing and creating pages) "
            "and enter it as USER@BOT:PASSWORD. An OAuth 2 access token works too."
        )

    def whoami(self, credential: str, deadline: Deadline) -> str:
        api = MediaWikiApi(self._site, credential=credential)
        api.require_sign_in()
        with on_bad_shape(self._api.malformed):
            return api.query(deadline, meta="userinfo")["userinfo"]["name"]


def _probe(wanted: Sequence[PageRequest], trusted: Sequence[Page], lookups: Lookups) -> None:
    titles = [want.name for want in wanted] + [page.moved_to for page in trusted if page.moved_to]
    templates = [title for page in trusted for title in page.memo.get("templates", ())]
    if len({*titles, *templates}) > BATCH:  # An unchanged watermark confirms the rest, which saves a request.
        templates = [title for page in trusted for title in page.memo.get("transcluded", ())]
    accounts = (name for want in wanted for names in _accounts(want.known, want).values() for name in names)
    lookups.ask([*titles, *templates], accounts, sources=not trusted)
    lookups.ask(title for page in trusted for title in _doubtful_templates(page, lookups))


def _doubtful_templates(page: Page, lookups: Lookups) -> list[str]:
    vouched = lookups.watermark and page.memo.get("watermark") == lookups.watermark
    return list(page.memo.get("transcluded" if vouched else "templates", ()))


def _is_current(known: Page, found: TitleTarget, lookups: Lookups) -> bool:
    """Whether the page and its templates are unchanged. `touched` is no use: it waits for the job queue."""
    templates = known.memo.get("templates", {})
    return (known.memo.get("revision"), known.url) == (found.revision, found.page["canonicalurl"]) and all(
        lookups.titles[title].revision == revision for title, revision in templates.items() if title in lookups.titles
    )


def _find(
    wanted: Sequence[PageRequest], lookups: Lookups
) -> Iterator[tuple[PageRequest, TitleTarget | Gone | SourceError]]:
    """Find each page by name, or by id if it was moved without a redirect."""
    lost: list[tuple[PageRequest, str]] = []
    for want in wanted:
        found = lookups.titles[want.name]
        id = want.earlier_id
        if not found.page.get("missing") or not id.isdecimal():
            yield want, _judged(want, found, lookups)
            continue
        moved = lookups.titles.get(want.known.moved_to or "") if want.known else None
        if moved and str(moved.page.get("pageid")) == id:
            yield want, _judged(want, found._replace(page=moved.page), lookups)
        else:
            lost.append((want, id))
    entries = lookups.by_id([int(id) for _, id in lost], sources=False)
    for want, id in lost:
        found, entry = lookups.titles[want.name], entries.get(int(id))
        if entry and entry.get("redirect"):
            lookups.ask([entry["title"]])
            entry = lookups.titles[entry["title"]].page
        yield want, _judged(want, found._replace(page=entry or found.page), lookups)


def _judged(want: PageRequest, found: TitleTarget, lookups: Lookups) -> TitleTarget | Gone | SourceError:
    page = found.page
    if found.elsewhere:
        return Gone("it is on another wiki")
    if page.get("invalid") or page.get("special"):
        return _no_title(want.name)
    if not page:
        return SourceError(f"{one_line(want.name)} redirects in a loop.", fix="Mend the redirect on the wiki.")
    if page.get("actions", {}).get("read") is False:
        return Gone("your account may not read it") if lookups.api.signs_in else lookups.api.denied(page["title"])
    if not page.get("missing"):
        return found
    event = _last_event(page["title"], lookups)
    subject = "it" if page["title"] == found.asked else f"it redirects to {one_line(page['title'])}, which"
    if event.get("type") == "move" and "target_title" in event.get("params", {}):
        return Gone(f"{subject} was moved to {one_line(event['params']['target_title'])}")
    return Gone(f"{subject} was deleted" if event.get("type") == "delete" else f"{subject} does not exist")


def _last_event(title: str, lookups: Lookups, action: str | None = None) -> Json:
    data = lookups.api.query(lookups.deadline, list="logevents", letitle=title, leaction=action, leprop="type|details")
    events: list[Json] = [event for event in data.get("logevents", ()) if event.get("type") in ("move", "delete")]
    return events[0] if events else {}


def _accounts(page: Page | None, want: PageRequest) -> dict[str, list[str]]:
    """For each owner as it is written, and each member of a list, the accounts that it stands for."""
    linked: dict[str, str] = page.memo.get("accounts", {}) if page else {}
    owners = [owner for owner in (page and page.declared.owner, *want.people) if owner]
    return {
        name: [linked.get(part) or re.sub("(?i)^(@|User:)", "", part) for part in name.split(", ")]
        for owner in owners
        for name in (owner, *owner.split(", "))
    }


def _no_title(name: str) -> SourceError:
    return SourceError(
        f"{one_line(name)!r} is not the title of an ordinary page.",
        fix=f"Link the page by its address: {command('link', 'FILE', 'URL')}",
    )


def locate(address: str, site: Site | None, deadline: Deadline) -> Located | None:
    try:
        url = net.parse_url(address)
    except SourceError:
        return None
    if site and (url.host, url.port) != net.origin(net.parse_url(site.url))[1:]:
        return None
    page = net.peek(address, deadline)
    endpoint = endpoint_in(page)
    if site:
        # Behind single sign-on no page names the API, so it is guessed from the address.
        endpoint = endpoint or endpoint_by_name(url)
        ours = MediaWikiApi(site).endpoint(deadline)
        if (endpoint.path != ours.path) if endpoint else not url.path.startswith("/wiki/"):
            return None
        endpoint = ours
    if not endpoint:
        return None
    title = _title_in(url, endpoint, page)
    section = url.fragment.replace("_", " ") if title else ""
    return Located("mediawiki", site.url if site else str(endpoint), title or None, section or None)


def _title_in(url: httpx.URL, endpoint: httpx.URL, page: net.Reply) -> str:
    """Return the title that `url` names. For a short address the served page is read before `/wiki/` is assumed."""
    folder = endpoint.path.removesuffix("api.php")
    bare = url.path.rstrip("/") + "/" in ("/", "/wiki/", folder, f"{folder}api.php/", f"{folder}index.php/")
    if "title" in url.params:
        title = url.params["title"]
    elif bare and not url.params.keys() & {"curid", "oldid"}:
        title = ""
    else:
        short = re.search("/index.php/(.+)", url.path) or re.search("/wiki/(.+)", url.path)
        title = _title_shown(page.body.decode("utf-8", "replace")) or (short[1] if short and not bare else "")
    return "" if title.startswith("Special:") else title.replace("_", " ")


def _title_shown(html: str) -> str:
    if '"wgCanonicalSpecialPageName":"Badtitle"' in html:  # A private wiki's sign-in page has the title in `returnto`.
        back = re.search(r'[?;]returnto=([^&"]+)', html)
        return unquote_plus(back[1]) if back and "Badtitle" not in back[1] else ""
    for key in ("wgRedirectedFrom", "wgPageName"):
        if (found := re.search(f'"{key}":(?=")', html)) and '"wgNamespaceNumber":-1' not in html:
            with suppress(ValueError):
                return json.JSONDecoder().raw_decode(html, found.end())[0]
    return ""
