"""Rate how much a repository's coding agent needs a page: first by its title, and then by its text."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..convert.sections import headings, plain
from ..sources.base import Listed
from .names import default_for
from .stack import PART_WORDS, Stack, Technology, technologies_in
from .subjects import ABOUT_THE_WIKI, ESSAY_WORDS, GUIDE_WORDS, NO_USE, PLAIN_WORDS, SUBJECTS
from .words import STOP_WORDS, Phrases, split_name, stem, stems

LEAST_WORDS = 30
_LANDING_WORDS = 250
_DEFAULT_SUBJECTS = {
    "rules": "coding conventions",
    "cheatsheet": "everyday commands",
    "decisions": "decisions in force",
    "pitfalls": "known pitfalls",
    "projects": "the team's projects",
    "log-format": "how work is written down",
}
_DECISIONS = Phrases("adr, adrs, decision, rfc, rfcs")
_STATUS = re.compile(r"(?im)^[\W_]{0,8}status[\W_]{1,12}(\w+)")
_NOT_IN_FORCE = ("superseded", "superceded", "deprecated", "rejected", "proposed", "draft", "obsolete", "replaced")
_RULE = re.compile(
    r"(?im)\b(?:must|should|never|always|avoid|prefer|do not|don['’]t|make sure|ensure|required?)\b"
    r"|^\W*(?:\d+\. )?(?:use|keep|write|run|add|name|include|follow|put|check|set|create)\b"
)
_BLANK = re.compile(r"(?i)\b(?:TODO|TBD|lorem ipsum|YYYY-MM-DD)\b|[\[{<](?:insert|describe|your|short title)\b")
_STOP_STEMS = {stem(word) for word in STOP_WORDS}


class Rating(NamedTuple):
    score: float = 0
    """About 1 for a page that no agent should be without, and 0 for one that is on no known subject."""
    subject: str = ""
    reason: str = ""
    paths: tuple[str, ...] = ()
    """The files that it applies to, if it is about one technology."""
    is_main: bool = False
    """Whether it is a guide to one of the repository's main languages."""
    is_guide: bool = False
    """Whether it is about one of the repository's technologies."""


class _Need(NamedTuple):
    names: Phrases
    rating: Rating


class Rater:
    """Rates the pages of one wiki for one repository. A rating of None rules a page out."""

    def __init__(self, stack: Stack, pages: Sequence[Listed]) -> None:
        self.stack = stack
        self._ours = (*stack.main, *stack.other)
        self._needs = [
            *(_Need(each.names, _guide_to(each, 1.2 - 0.03 * n, is_main=True)) for n, each in enumerate(stack.main)),
            *(_Need(each.names, _guide_to(each, 0.65, is_main=False)) for each in stack.other),
            *(_Need(Phrases(word), Rating(1.5, word, f"you asked for {word}")) for word in stack.wanted),
            *(_Need(each.names, Rating(each.weight, each.name, each.name)) for each in SUBJECTS),
        ]
        self._parents = {tuple(split_name(page.name)[0]) for page in pages}
        self._most_links = max((page.links for page in pages), default=0)
        # A name that many titles have, such as the company's, does not narrow a title's subject.
        names = Counter(
            word for page in pages for word in set(stems(" ".join(re.findall(r"\b[A-Z.]{2,}", page.title))))
        )
        self._common = {word for word, number in names.items() if number >= max(4, len(pages) / 25)}

    def by_title(self, page: Listed) -> Rating | None:
        folders, own = split_name(page.name)
        title, file, above = stems(page.title), stems(own), stems(" , ".join(folders))
        if self._is_ruled_out(page, title, file, above):
            return None
        default = _DEFAULT_SUBJECTS.get(default_for(page.name, page.title) or "")
        ratings = [Rating(0.8 * 0.7 ** max(0, len(folders) - 1), default, default)] if default else [Rating()]
        parent = stems(folders[-1]) if folders else []
        for need in self._needs:
            match = self._focus(need, title) or 0.75 * self._focus(need, file)
            if need.names.found(parent):
                match = max(match, 0.75 * self._focus(need, [*parent, *title]))
            ratings.append(need.rating._replace(score=need.rating.score * match))
        if _DECISIONS.found([*parent, *title[:1]]):
            ratings.append(Rating(0.4, "decisions in force", "a decision in force"))
        best = max(ratings, key=lambda rating: rating.score)
        linked = math.log1p(page.links) / math.log1p(self._most_links or 1)
        promise = 0.5 if ESSAY_WORDS.found(title) else 1.1 if GUIDE_WORDS.found(title) else 1
        named = [each for each in technologies_in(title) if each in self.stack.other]
        if named and best.subject == "coding conventions":  # "CSS coding style" is not the style of all code.
            best = _guide_to(named[0], min(best.score, 0.7), is_main=False)
        return best._replace(score=best.score * (1 + 0.15 * linked) * promise)

    def by_text(self, page: Listed, text: str) -> Rating | None:
        rating = self.by_title(page)
        status = _STATUS.search(text[:1500])
        state = status[1].casefold() if status else ""
        size = word_count(text)
        if rating is None or state in _NOT_IN_FORCE or len(_BLANK.findall(text)) * 25 > size:
            return None
        titles = [stems(heading.title) for heading in headings(text)[:100]]
        for need in self._needs:  # A vague title may stand above headings that are all on one subject.
            share = sum(bool(need.names.found(title)) for title in titles) / max(4, len(titles))
            if share >= 0.4 and (score := need.rating.score * 0.55) > rating.score:
                rating = need.rating._replace(score=score)
        if state in ("accepted", "approved", "adopted"):
            reason = f"a decision in force, on {rating.subject}" if rating.is_guide else "a decision in force"
            return Rating(max(rating.score, 0.5), "decisions in force", reason, rating.paths)
        substance = 0.6 + 0.4 * min(1, size / 150)
        folders, own = split_name(page.name)
        if size < _LANDING_WORDS and (*folders, own) in self._parents:  # The rules are on the pages below it.
            substance *= 0.6
        return rating._replace(score=rating.score * substance * (0.7 + 0.3 * rule_density(text)) * own_share(text))

    def is_foreign(self, text: list[str]) -> bool:
        """Return whether the stems name technologies, and none that the repository uses."""
        named = technologies_in(text)
        languages = [technology for technology in named if technology.is_language]
        return bool(named) and not any(technology in self._ours for technology in languages or named)

    def _is_ruled_out(self, page: Listed, title: list[str], file: list[str], above: list[str]) -> bool:
        if any(Phrases(word).found(title) for word in self.stack.wanted):
            return False
        is_repository_file = re.fullmatch(r"(?:docs?/)?(?:README|CONTRIBUTING|SECURITY|LICENSE)\.md", page.name)
        if is_repository_file or ABOUT_THE_WIKI.found(title) or any(map(NO_USE.found, (title, file, above))):
            return True
        # A runbook for the platform is of use even where no file of the repository names that platform.
        is_runbook = any(each.name == "everyday commands" and each.names.found(title) for each in SUBJECTS)
        if is_runbook and not any(technology.is_language for technology in technologies_in(title)):
            return False
        return self.is_foreign([*title, ",", *file]) or (not technologies_in(title) and self.is_foreign(above))

    def _focus(self, need: _Need, title: list[str]) -> float:
        """Return 1 for a title that is about the need and nothing else, and less with each word that narrows it."""
        found = need.names.found(title)
        if not found:
            return 0
        found |= GUIDE_WORDS.found(title) | PLAIN_WORDS.found(title)
        for technology in self._ours:
            found |= technology.names.found(title)
        subjects = [places for each in SUBJECTS if (places := each.names.found(title) - found)]
        found = found.union(*subjects) - PART_WORDS.found(title)
        others = {word for n, word in enumerate(title) if n not in found and not word.isdigit()}
        # "Branching and CI" is on two subjects, while "Testing deployments" is on a part of one.
        return 0.62 ** len(others - _STOP_STEMS - self._common) * (0.9 if "and" in title else 0.55) ** len(subjects)


def _guide_to(technology: Technology, score: float, *, is_main: bool) -> Rating:
    return Rating(score, technology.name, f"this repository uses {technology.name}", technology.paths, is_main, True)


def word_count(text: str) -> int:
    """Count the words outside headings and link targets. Scripts without spaces count by length."""
    prose = re.sub(r"(?m)^#.*|^\[[^\]\n]*\]:.*|\]\([^)\n]*\)", "", text[:20_000])
    return sum(1 + len(word) // 12 for word in re.findall(r"[^\W_]+", prose))


def rule_density(text: str) -> float:
    """Return how much of a text is orders and commands: 1 if there is one in every 50 words."""
    text = text[:20_000]
    return min(1, 50 * (len(_RULE.findall(text)) + text.count("```") / 2) / max(50, word_count(text)))


def own_share(text: str) -> float:
    """Return 1 for a page with text of its own, and less for one that is mostly a list of links."""
    lines = [line for line in text[:20_000].split("\n") if line.strip() and not re.match(r"#|\[[^\]]*\]:", line)]
    links = sum(bool(re.match(r"\s*(?:[-*+]|\d+\.) +\W?\[", line)) and len(plain(line)) < 150 for line in lines)
    return min(1, 1.3 - links / max(1, len(lines)))
