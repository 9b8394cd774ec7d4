"""Fit the chosen pages into the budget: whole, by their best sections, or on demand."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ...config.refs import Ref
from ...config.text import tokens
from ..convert.sections import headings, section
from .relevance import LEAST_WORDS, Rater, own_share, rule_density, word_count
from .stack import Stack
from .subjects import FILLER_HEADINGS, GUIDE_WORDS, subject_of
from .words import Phrases, stems

LOADED = 4
"""Long pages are cut to sections until this many load at a start."""
_CLAIMS = (7, 4, 4, 4)
"""How those divide the budget. The most needed page should rarely be cut."""
_TOLERANCE = 1.2
"""A page may take this many times its share, as cutting off a little gains less than it loses."""
_INDEX_TOKENS = 750
_MOST_BY_PATH = 2200
"""The tokens of the longest page that arrives at a tool call. A host cuts a hook's answer soon after that."""
_MOST_SECTIONS = 8
_MOST_HEADINGS = 200
_SETUP_HEADINGS = Phrases(
    "install, installation, installing, setting up, editor, ide, vscode, vs code, extension, example, tool"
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
    """The best sections that would fit, if the page is long."""
    section_tokens: int = 0
    """The size of those sections."""
    reason: str = ""
    """Why the page was chosen, as a short clause. Empty if a person picked it."""
    paths: tuple[str, ...] = ()
    """Globs for the files that the page applies to. On demand, it arrives when the agent touches one."""

    @property
    def links(self) -> tuple[Ref, ...]:
        if self.how == "sections":
            return tuple(self.refs[0]._replace(section=title) for title in self.sections)
        return self.refs

    @property
    def arrives_by_path(self) -> bool:
        return self.how == "on-demand" and bool(self.paths) and self.tokens <= _MOST_BY_PATH

    @property
    def loaded_tokens(self) -> int:
        """What it takes of the budget at each start. A digest's size is not known yet, and counts as 0."""
        return {"whole": self.tokens, "sections": self.section_tokens}.get(self.how, 0)


class Section(NamedTuple):
    """A heading that a file can be linked to."""

    title: str
    level: int
    tokens: int
    """The size of its text, with its subsections."""
    text: str
    lines: range


def sections_of(text: str) -> list[Section]:
    """Return a page's headings with their tokens, in the page's order. A title that stands twice is left out."""
    found = headings(text)
    titles = [heading.title.casefold() for heading in found]
    return [
        Section(heading.title, heading.level, tokens(part) + 1, part, range(heading.start, heading.end))
        for heading in found[:_MOST_HEADINGS]
        if heading.title and titles.count(heading.title.casefold()) == 1 and (part := section(text, heading.title))
    ]


def fitted(picks: Sequence[Pick], texts: Sequence[str], budget: int, stack: Stack) -> list[Pick]:
    """Choose how each page loads, given the most needed first. A tenth of the budget is left for growth."""
    left = budget * 9 // 10 - _INDEX_TOKENS
    rater = Rater(stack, ())
    result = list(picks)
    wanted = [n for n, pick in enumerate(picks) if pick.how != "on-demand"]
    claims = dict(zip(wanted, _CLAIMS, strict=False))
    first = sorted(claims, key=lambda n: picks[n].tokens / claims[n])
    for done, n in enumerate([*first, *wanted[LOADED:]]):
        share = left * claims[n] // sum(claims[each] for each in first[done:]) if n in claims else left
        if picks[n].tokens > min(left, share * _TOLERANCE):
            best = _best_sections(texts[n], share, rater)
            result[n] = picks[n]._replace(
                how="sections" if best and n in first else "on-demand",
                sections=tuple(each.title for each in best),
                section_tokens=sum(each.tokens for each in best),
            )
        left -= result[n].loaded_tokens
    return result


def _best_sections(text: str, room: int, rater: Rater) -> list[Section]:
    """Return the sections that are worth most and fit together, in the page's order."""
    every = sections_of(text)

    def worth(part: Section) -> float:
        above = [stems(each.title) for each in every if part.lines.start in each.lines and each.level > 1]
        own = stems(part.title)
        if any(map(rater.is_foreign, above)) or word_count(part.text) < LEAST_WORDS // 2:
            return 0
        score = 0.3 + rule_density(part.text) + 0.4 * bool(GUIDE_WORDS.found(own)) + 0.4 * bool(subject_of(part.title))
        is_filler = FILLER_HEADINGS.found(own) or any(map(_SETUP_HEADINGS.found, above))
        # A small bonus for size keeps a section together, where its subsections would lose their context.
        return score * (0.25 if is_filler else 1) * own_share(part.text) * part.tokens**0.1

    chosen: list[Section] = []
    ranked = sorted(((worth(part), part) for part in every if part.tokens <= room), key=lambda pair: -pair[0])
    for score, part in ranked:
        inside = [each for each in chosen if each.lines.start in part.lines]
        kept = [each for each in chosen if each not in inside]
        is_new = not any(part.lines.start in each.lines for each in kept) and len(kept) < _MOST_SECTIONS
        if score > ranked[0][0] / 3 and is_new and sum(each.tokens for each in kept) + part.tokens <= room:
            chosen = [*kept, part]
    return sorted(chosen, key=lambda part: part.lines.start)
