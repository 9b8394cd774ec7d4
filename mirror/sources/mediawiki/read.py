"""Turning a MediaWiki page's source into a `Page`. Loaded only when a page has to be read."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from ....config.errors import bad_input_as, command
from ....config.text import MAX_BYTES, bytes_hash, one_line
from ...convert.declared import declared_in
from ...pages import Page
from .. import net
from ..base import PageRequest, SourceError
from .api import Json
from .convert import rendered_to_markdown
from .lookups import Lookups, TitleTarget, is_watermarked, source_of

_USER_LINK = re.compile(r"\[\[:?User:([^|\]\n/]{1,85})(?:\|([^\]\n]{1,85}))?\]\]", re.IGNORECASE)
_AFTER_OWNER = re.compile(r"owner\W{1,12}(\w[^\n|\]}<']{0,60})", re.IGNORECASE)


class ParsedPage(NamedTuple):
    text: str
    templates: list[Json]


def render(lookups: Lookups, entry: Json, source: str, *, unsaved: bool = False) -> ParsedPage:
    """Parse `source` as the page `entry`. Asking for the page itself would give cached HTML with old templates."""
    slot = source_of(entry) or {}
    parsed = lookups.api.call(
        "parse",
        lookups.deadline,
        title=entry["title"],
        revid=entry["revisions"][0]["revid"] if slot else None,
        text=source,
        contentmodel=slot.get("contentmodel", "wikitext"),
        pst=1 if unsaved else None,
        prop="text|templates",
        disablelimitreport=1,
        disableeditsection=1,
        disabletoc=1,
    )["parse"]
    with bad_input_as(SourceError, one_line(entry["title"])):
        text = rendered_to_markdown(parsed["text"], url=entry["canonicalurl"], article_path=lookups.article_path)
    if len(text.encode("utf-8", "replace")) > MAX_BYTES:
        raise SourceError(f"{one_line(entry['title'])} is larger than the limit of 5 MiB.", fix="Link a smaller page.")
    return ParsedPage(text, parsed["templates"])


def read(
    lookups: Lookups, stale: Sequence[tuple[PageRequest, TitleTarget]]
) -> Iterator[tuple[PageRequest, TitleTarget, Page | SourceError]]:
    """Read the changed pages: one request for sources, one for templates and owners, and one to render each."""
    entries = {found.page["pageid"]: found.page for _, found in stale}
    entries |= lookups.by_id([id for id, entry in entries.items() if not source_of(entry)], sources=True)
    lookups.ask(
        (template["title"] for entry in entries.values() for template in entry.get("templates", ())),
        (name for entry in entries.values() for name in _likely_owners(entry)),
    )
    pages = net.concurrently(lambda id: _page(lookups, entries[id]), list(entries), lookups.deadline, workers=4)
    for id, page in pages:
        yield from ((want, found, page) for want, found in stale if found.page["pageid"] == id)


def _page(lookups: Lookups, entry: Json) -> Page:
    slot = source_of(entry)
    if not slot:
        raise SourceError(f"the wiki withheld the text of {one_line(entry['title'])}.", fix=command("pull"))
    text, templates = _render_with_templates(lookups, entry, slot["content"])
    included = {template["title"]: lookups.titles[template["title"]] for template in templates}
    stamps = {title: found.revision for title, found in sorted(included.items())}
    edit = _last_edit(lookups, entry)
    times = [edit, *(revision for found in included.values() for revision in found.page.get("revisions", ()))]
    return Page(
        title=entry["title"],
        text=text,
        revision=str(edit["revid"]) + ("-" + bytes_hash(repr(stamps).encode())[:8] if stamps else ""),
        id=str(entry["pageid"]),
        url=entry["canonicalurl"],
        as_of=max(datetime.fromisoformat(revision["timestamp"]) for revision in times),
        author=edit.get("user"),
        declared=declared_in(text),
        sequence=edit["revid"],
        memo={
            "revision": entry["revisions"][0]["revid"],
            "templates": stamps,
            "transcluded": [
                template["title"]
                for template in templates
                if not is_watermarked(template) or not is_watermarked(included[template["title"]].page or template)
            ],
            "accounts": {label: name for name, label in _USER_LINK.findall(slot["content"]) if label},
        },
    )


def _render_with_templates(lookups: Lookups, entry: Json, source: str) -> ParsedPage:
    """Render until every template's revision was known beforehand, so that no edit to one goes unnoticed."""
    for _ in range(4):
        known = lookups.titles.copy()
        rendered = render(lookups, entry, source)
        unknown = [template["title"] for template in rendered.templates if template["title"] not in known]
        if not unknown:
            return rendered
        lookups.ask(unknown)
    raise SourceError(f"{one_line(entry['title'])} includes other templates each time.", fix="Link a steadier page.")


def _last_edit(lookups: Lookups, entry: Json) -> Json:
    """Return the last revision that changed the text, skipping those of a move or a protection."""
    edit: Json = entry["revisions"][0]
    if edit.get("minor") and edit.get("parentid") and edit.get("sha1"):
        history = lookups.api.query(
            lookups.deadline,
            pageids=entry["pageid"],
            prop="revisions",
            rvprop="ids|timestamp|user|sha1",
            rvstartid=edit["revid"],
            rvlimit=50,
        )
        for earlier in history["pages"][0].get("revisions", ()):
            if earlier.get("sha1") != edit["sha1"]:
                break
            edit = earlier
    return edit


def _likely_owners(entry: Json) -> list[str]:
    """Guess the owners from the source, to save a request. The real owner is known only after rendering."""
    source = (source_of(entry) or {}).get("content", "")
    return [name.removeprefix("User:").strip(" .") for name in _AFTER_OWNER.findall(source)[:2]]
