"""A wiki page as `show` prints it and the MCP `read` returns it."""

import time
from datetime import timedelta

from ..config.durations import brief_age
from ..mirror.actions.read_page import PageText
from .brief.text import line_for_agent


def byline(page: PageText) -> str:
    """Return the lines above a page's text: what it is, who answers for it, and how far it can be trusted."""
    heading = " | ".join([*facts_of(page), *["STALE"] * page.stale])
    return "\n".join([heading, *remarks_on(page)])


def facts_of(page: PageText) -> list[str]:
    """Return the page's reference, and then its owner, its ages and its address."""

    def ago(what: str, moment: float | None) -> str | None:
        return f"{what} {brief_age(timedelta(seconds=time.time() - moment))} ago" if moment else None

    is_live = not (page.silence or page.file)
    confirmed = "confirmed just now" if is_live else ago("confirmed", page.checked_at) or "never confirmed"
    facts = [
        str(page.ref),
        f"owner {page.owner}" if page.owner else "no owner",
        ago("changed", page.changed_at),
        f"pinned to {page.pinned}" if page.pinned else confirmed,
        page.url if page.url and "://" in page.url else None,
    ]
    return [line_for_agent(fact) for fact in facts if fact]


def remarks_on(page: PageText) -> list[str]:
    """Return the sentences that say why the text may not be the wiki's present one."""
    remarks = [
        page.withdrawn and f"The page no longer applies: {page.withdrawn}.",
        page.silence and f"This is the offline copy, since the wiki gave no answer: {page.silence}",
        page.file and f"This is the text of {page.file}, since the page may hold changes that no person has accepted.",
    ]
    return [line_for_agent(remark) for remark in remarks if remark]
