"""Find, read and choose the pages for a new workspace."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from ...config.refs import Ref
from ...config.text import tokens
from ..convert.anchors import section_at
from ..convert.sections import section
from ..pages import Page
from ..plan.holds import reasons_to_hold
from ..sources.base import Browsable, Deadline, Listed, Located, PageRequest, SignInError, Source, SourceError
from .fitting import LOADED, Pick, fitted
from .names import default_for, name_for
from .relevance import LEAST_WORDS, Rater, Rating, word_count
from .stack import Stack
from .subjects import SUBJECTS

_READ = 24
"""How many pages are read before choosing."""
_GOOD = 0.44
_LEAST_SCORES = (_GOOD, _GOOD, _GOOD, _GOOD, 0.55, 0.7)
"""What the first page must score to be chosen on its merits, what the second must, and so on."""
_FEWEST = 3
"""With fewer good pages than this, the next best are added, and then the wiki's most used."""
_LISTING_SECONDS, _SEARCH_SECONDS, _READING_SECONDS = 10, 12, 16
"""The time for each step on a hosted wiki. With the first pull, they fit into a minute."""


def propose(
    source: Source,
    source_name: str,
    located: Located,
    deadline: Deadline,
    *,
    budget: int,
    taken: Collection[str],
    stack: Stack = Stack(),  # noqa: B008
    without: Collection[str] = (),
) -> list[Pick]:
    """Return up to six pages that the stack's coding agent needs, best first. A pasted page is always among them.

    `taken` are names of files, and `without` names of pages that are not to be proposed.
    """
    is_hosted = located.kind not in ("folder", "git")
    listed, hits = _found(source, located, stack, deadline, is_hosted=is_hosted)
    rater = Rater(stack, list(listed.values()))
    names = [*filter(None, [located.page]), *(n for n in _worth_reading(listed, hits, rater) if n not in without)]
    pages = _usable(source, list(dict.fromkeys(names)), _within(deadline, _READING_SECONDS) if is_hosted else deadline)
    if located.page in pages and located.section:
        pasted, heading = pages[located.page], section_at(located.section, pages[located.page])
        if text := section(pasted.text, heading):
            pages[located.page] = pasted._replace(text=text, section=heading)
        located = located._replace(section=heading)
    ratings = {
        name: rating
        for name, page in pages.items()
        if (rating := rater.by_text(listed.get(name, Listed(name, ""))._replace(title=page.title), page.text))
    }
    if located.page in pages:
        ratings[located.page] = ratings.get(located.page, Rating())._replace(score=9, reason="you gave its address")
    chosen = _best(ratings)
    if len(chosen) < _FEWEST:
        others = sorted((name for name in ratings if name not in chosen), key=lambda name: -ratings[name].score)
        rich = [name for name in others if word_count(pages[name].text) >= LEAST_WORDS]
        spare = rich if len(rich) >= _FEWEST else sorted(others, key=lambda name: name not in rich)
        chosen += spare[: (_FEWEST if len(chosen) > 1 else LOADED) - len(chosen)]
    guide = next((name for name in chosen if ratings[name].is_main), None)
    chosen.sort(key=lambda name: (name != located.page, name != guide))  # The first gets most of the budget.
    picks: list[Pick] = []
    for name in chosen:
        page, rating, used = pages[name], ratings[name], [*taken, *(pick.name for pick in picks)]
        default = default_for(name, page.title)
        picks.append(
            Pick(
                default if default and default not in used else name_for(page.title, used),
                (Ref(source_name, name, located.section if name == located.page else None),),
                page.title,
                tokens(page.text),
                how="on-demand" if rating.paths and not rating.is_main and name != located.page else "whole",
                reason=rating.reason or "one of the wiki's main pages",
                paths=rating.paths,
            )
        )
    return fitted(picks, [pages[name].text for name in chosen], budget, stack)


def _within(deadline: Deadline, seconds: float) -> Deadline:
    return Deadline(min(seconds, deadline.require()))


def _found(
    source: Source, located: Located, stack: Stack, deadline: Deadline, *, is_hosted: bool
) -> tuple[dict[str, Listed], list[str]]:
    """Return the wiki's pages by name, the most used first, and the names of the first hit of each search."""
    if not isinstance(source, Browsable):
        return {}, []
    listed: dict[str, Listed] = {}
    hits: list[str] = []
    failure = None
    try:
        listing = source.pages(_within(deadline, _LISTING_SECONDS) if is_hosted else deadline)
        listed = {page.name: page for page in listing}
    except SourceError as error:
        failure = error
    if is_hosted and not isinstance(failure, SignInError):  # Its list stops at a few hundred pages.
        searching = _within(deadline, _SEARCH_SECONDS)
        with suppress(SourceError):
            for query in _queries(stack):
                found = source.search(query, searching)
                listed |= {page.name: page for page in found if page.name not in listed}
                hits += [page.name for page in found[:1]]
    if failure and not listed and not located.page:
        raise failure
    return listed, hits


def _queries(stack: Stack) -> list[str]:
    """Return what to search for, the most needed first, as time may run out."""
    on_subjects = {query: each.weight * 0.85**n for each in SUBJECTS for n, query in enumerate(each.queries)}
    return [
        *stack.wanted,
        *(technology.name for technology in stack.main),
        *sorted(on_subjects, key=lambda query: -on_subjects[query]),
        *(technology.name for technology in stack.other[:4]),
    ]


def _worth_reading(listed: dict[str, Listed], hits: Sequence[str], rater: Rater) -> list[str]:
    """Return the most promising pages of each subject, and then first hits and the most used pages."""
    ratings = {name: rating for name, page in listed.items() if (rating := rater.by_title(page))}
    seen: list[str] = []
    ranked: list[tuple[float, str]] = []
    for name, rating in sorted(ratings.items(), key=lambda item: -item[1].score):
        if rating.score >= _GOOD * 0.8:
            ranked.append((rating.score * 0.8 ** seen.count(rating.subject), name))
            seen.append(rating.subject)
    promising = [name for _, name in sorted(ranked, key=lambda pair: -pair[0])][: _READ - 4]
    return list(dict.fromkeys([*promising, *(name for name in hits if name in ratings), *ratings]))[:_READ]


def _best(ratings: dict[str, Rating]) -> list[str]:
    """Return the best page of each subject. Guides to technologies take three places at most."""
    ranked = sorted(ratings, key=lambda name: -ratings[name].score)
    minor = [name for name in ranked if ratings[name].is_guide and not ratings[name].is_main]
    chosen: list[str] = []
    for name in sorted(ranked, key=lambda name: name in minor[1:]):  # Minor tools must not crowd out the basics.
        rating, others = ratings[name], [ratings[each] for each in chosen]
        is_new = all(other.subject != rating.subject for other in others)
        has_room = not rating.is_guide or sum(other.is_guide for other in others) < 3
        if is_new and has_room and len(chosen) < len(_LEAST_SCORES) and rating.score >= _LEAST_SCORES[len(chosen)]:
            chosen.append(name)
    return chosen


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
        if not page or page.declared.withdrawn or not word_count(page.text) or reasons_to_hold(None, page.text):
            continue
        # A redirect, a symlink or another version of a page adds nothing.
        if not any(page.text == other.text or _same_subject(page, other) for other in pages.values()):
            pages[name] = page
    return pages


def _same_subject(one: Page, other: Page) -> bool:
    if one.title.casefold() != other.title.casefold():
        return False
    ours, theirs = (set(filter(None, page.text.split("\n"))) for page in (one, other))
    return len(ours & theirs) * 2 > min(len(ours), len(theirs))
