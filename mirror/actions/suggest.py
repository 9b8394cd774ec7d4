"""Choose the pages of a wiki that make a useful, compact memory."""

import re
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from ...config.refs import Ref
from ...config.text import tokens
from ..convert.sections import headings, section
from ..pages import Page
from ..plan.holds import reasons_to_hold
from ..sources.base import Browsable, Deadline, Listed, Located, PageRequest, Source, SourceError

MOST_PAGES = 6
_READ = 24
"""How many of the best-ranked pages are read before choosing."""
_LOADED = 4
"""Long pages are cut to sections until this many load at a start."""
_INDEX_TOKENS = 500
_LEAST_WORDS = 30

_FITS = {
    "rules": "rules, conventions, guidelines, standards, contributing, working agreements, working agreement, "
    "style guide, ways working, правила, соглашения",
    "cheatsheet": "cheatsheet, cheat sheet, runbook, quick reference, commands, шпаргалка",
    "projects": "projects, roadmap, services, проекты",
    "decisions": "decisions, decision log, decision records, adr, adrs, решения",
    "pitfalls": "pitfalls, gotchas, known issues, troubleshooting, lessons learned, грабли, подводные камни",
    "log-format": "log format, diary format, journal format, формат журнала",
}
_VAGUE = (
    "the, our, of, team, engineering, coding, code, development, dev, developer, common, architecture, technical, "
    "current, active, useful, operations, ops, команды, наши"
)


class Pick(NamedTuple):
    """One file of a new workspace."""

    name: str
    refs: tuple[Ref, ...]
    title: str = ""
    tokens: int = 0
    """The size of the whole page."""
    how: Literal["whole", "sections", "digest", "on-demand"] = "whole"
    sections: tuple[str, ...] = ()
    """The sections that would fit, if the page is long."""

    @property
    def links(self) -> tuple[Ref, ...]:
        if self.how == "sections":
            return tuple(self.refs[0]._replace(section=title) for title in self.sections)
        return self.refs


def default_name(title: str) -> str | None:
    """Return the default file, such as `rules`, that a page with this title stands for, if any."""
    words = " ".join(word for word in re.findall(r"[^\W_]+", title.casefold()) if word not in _VAGUE.split(", "))
    return next((name for name, fits in _FITS.items() if words in fits.split(", ")), None)


def name_for(title: str, taken: Collection[str]) -> str:
    """Return a file name for a page: a default one if it fits and is free, or else the page's own."""
    used = {name.casefold() for name in taken} | {"index"}
    slug = ""
    for word in re.findall(r"[^\W_]+", re.sub(r"['’]", "", title.casefold())):
        if slug and len(slug) + len(word) > 40:
            break
        slug += f"-{word[:40]}"
    slug = slug.lstrip("-") or "page"
    names = [default_name(title), slug, *(f"{slug}-{n}" for n in range(2, len(used) + 3))]
    return next(name for name in names if name and name not in used)


def propose(
    source: Source, source_name: str, located: Located, deadline: Deadline, *, budget: int, taken: Collection[str]
) -> list[Pick]:
    """Return up to six pages that hold real text and would not block a start. A pasted page comes first."""
    pasted = [Listed(located.page, located.page)] if located.page else []
    try:
        listed = source.pages(deadline) if isinstance(source, Browsable) else []
    except SourceError:
        if not pasted:
            raise
        listed = []
    fitting = [item for item in listed if _default_for(item.name, item.title)]
    candidates = list({item.name: item for item in [*pasted, *fitting[:_READ], *listed[:_READ]]})
    pages = _usable(source, candidates, deadline)
    if located.page in pages and located.section and (text := section(pages[located.page].text, located.section)):
        pages[located.page] = pages[located.page]._replace(text=text, section=located.section)
    rich = {name for name, page in pages.items() if _word_count(page.text) >= _LEAST_WORDS}
    defaults: dict[str, str] = {}
    for name, page in pages.items():
        default = _default_for(name, page.title)
        if default and default not in (*taken, *defaults.values()):
            defaults[name] = default
    order = sorted(pages, key=lambda name: (name != located.page, name not in defaults, name not in rich))
    if len(rich) >= _LOADED:
        order = [name for name in order if name in rich or name in defaults or name == located.page]
    picks: list[Pick] = []
    for name in order[:MOST_PAGES]:
        page = pages[name]
        file = defaults.get(name) or name_for(page.title, [*taken, *defaults.values(), *(p.name for p in picks)])
        ref = Ref(source_name, name, located.section if name == located.page else None)
        picks.append(Pick(file, (ref,), page.title, tokens(page.text)))
    return fitted(picks, [pages[name].text for name in order[:MOST_PAGES]], budget)


def fitted(picks: Sequence[Pick], texts: Sequence[str], budget: int) -> list[Pick]:
    """Choose how each page loads: whole, by sections or on demand. Leave a tenth of the budget for growth."""
    left = budget * 9 // 10 - _INDEX_TOKENS
    result = list(picks)
    loaded = 0
    for done, n in enumerate(sorted(range(len(picks)), key=lambda n: picks[n].tokens)):
        share = left // max(1, min(_LOADED - loaded, len(picks) - done))
        if picks[n].tokens <= share:
            left, loaded = left - picks[n].tokens, loaded + 1
            continue
        titles, size = _sections_within(texts[n], share)
        result[n] = picks[n]._replace(how="on-demand", sections=titles)
        if titles and loaded < _LOADED:
            result[n] = result[n]._replace(how="sections")
            left, loaded = left - size, loaded + 1
    return result


def _sections_within(text: str, room: int) -> tuple[tuple[str, ...], int]:
    """Return the first sections that fit, and their tokens. Of one that is too long, try the subsections."""
    found = headings(text)
    titles = [heading.title.casefold() for heading in found]
    chosen: list[str] = []
    size = end = 0
    for heading in found[:200]:
        if heading.start < end or not heading.title or titles.count(heading.title.casefold()) > 1:
            continue
        part = section(text, heading.title) or ""
        if _word_count(part) >= _LEAST_WORDS // 2 and size + tokens(part) + 1 <= room and len(chosen) < 6:
            chosen.append(heading.title)
            size, end = size + tokens(part) + 1, heading.end
    return tuple(chosen), size


def _usable(source: Source, names: Sequence[str], deadline: Deadline) -> dict[str, Page]:
    answers: dict[str, Page] = {}
    failure = None
    try:
        for name, answer in source.fetch([PageRequest(name) for name in names], deadline) if names else ():
            if isinstance(answer, Page):
                answers[name] = answer
            elif isinstance(answer, SourceError):
                failure = answer
    except SourceError as error:
        failure = error
    if failure and not answers:
        raise failure
    pages: dict[str, Page] = {}
    for name in names:
        page = answers.get(name)
        if not page or page.declared.withdrawn or not _word_count(page.text) or reasons_to_hold(None, page.text):
            continue
        # A redirect, a symlink or another version of a page adds nothing.
        if not any(page.text == other.text or _same_subject(page, other) for other in pages.values()):
            pages[name] = page
    return pages


def _word_count(text: str) -> int:
    """Count the words outside headings and link targets. Scripts without spaces count by length."""
    prose = re.sub(r"(?m)^#.*|\]\([^)\n]*\)", "", text[:20_000])
    return sum(1 + len(word) // 12 for word in re.findall(r"[^\W_]+", prose))


def _same_subject(one: Page, other: Page) -> bool:
    if one.title.casefold() != other.title.casefold():
        return False
    ours, theirs = (set(filter(None, page.text.split("\n"))) for page in (one, other))
    return len(ours & theirs) * 2 > min(len(ours), len(theirs))


def _default_for(name: str, title: str) -> str | None:
    """Return the default file for a page. `slack/guidelines.md`, titled "Slack channels", is not the team's rules."""
    *folders, file = re.split(r"[/:]", name)
    words = [word.removesuffix("s") for word in re.findall(r"[^\W_]+", title.casefold())]
    is_narrower = bool(folders) and folders[-1].casefold().removesuffix("s") in words
    return default_name(title) or (None if is_narrower else default_name(file.partition(".")[0]))
