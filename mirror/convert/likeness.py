"""Recognise a section by its text, after its heading or its page has changed."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .sections import Heading, find_heading, headings

LIKELY = 0.3
"""The share of a lost text from which a place is worth proposing to a person."""
_KEPT, _INHERITED = 0.7, 0.5
"""An edited section is the same one if it keeps this share of the old text, and this share of it is old."""
_LEAD = 0.2
"""By how much a match must beat every other section, before and after the change."""
_LEAST_UNEDITED, _LEAST_EDITED = 3, 12
"""The fewest words that tell a section from others. Placeholders such as "Coming soon" are shorter."""
_MOST_HEADINGS = 2000


class Passage(NamedTuple):
    """A text as far as it is compared: its words, without markup and link addresses."""

    words: tuple[str, ...]
    pairs: Counter[tuple[str, str]]

    @staticmethod
    def of(text: str) -> "Passage":
        text = re.sub(r"(?m)\]\([^()\s]*+\)|^ {0,3}\[[^\]\n]++\]: \S++$|^[ \t>]*+\d++[.)] ", " ", text)
        words = tuple(re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", text.casefold()))
        return Passage(words, Counter(pairwise(words)))

    def share_in(self, other: "Passage") -> float:
        """Return the share of this text that `other` holds too."""
        return (self.pairs & other.pairs).total() / max(1, self.pairs.total())

    def likeness(self, other: "Passage") -> float:
        """Return 1 for texts with the same words, and 0 for texts that have no phrase in common."""
        return 2 * (self.pairs & other.pairs).total() / max(1, self.pairs.total() + other.pairs.total())


def renamed_heading(old_page: str, heading: str, new_page: str) -> str | None:
    """Return the new title of the section that `old_page` had under `heading`, or None unless that is beyond doubt.

    The title must be new and unique on the page, and the text must set the section apart from all others. So a section
    that was deleted is never taken for a sibling that was written from the same template.
    """
    lost = find_heading(old_page, heading)
    before, after = dict(_passages(old_page)), dict(_passages(new_page))
    if lost is None or lost not in before or not after:
        return None
    old, old_titles = before[lost], {each.title for each in before}
    found = max(after, key=lambda each: (old.likeness(after[each]), each.title not in old_titles))
    new = after[found]
    if found.title in old_titles or not has_one(new_page, found.title) or not _is_edit(old, new, lost, found):
        return None
    rivals = [old.likeness(text) for each, text in after.items() if not _overlap(each, found)]
    rivals += [new.likeness(text) for each, text in before.items() if not _overlap(each, lost)]
    lead = old.likeness(new) - max(rivals, default=0)
    return found.title if lead >= _LEAD or (old.words == new.words and lead > 0) else None


def has_one(page: str, title: str) -> bool:
    """Return whether exactly one heading of the page has this title."""
    return bool(title) and sum(heading.title == title for heading in headings(page)) == 1


def headings_like(section: str, page: str) -> list[tuple[str, float]]:
    """Return the page's titles, likeliest first, each with how much its text is like that of `section`."""
    lines = section.rstrip().count("\n") + 1  # A whole page may have more than one top heading, or text above it.
    whole = (text for heading, text in _passages(section) if heading.start == 0 and heading.end >= lines)
    old = next(whole, Passage.of(section))
    scored: dict[str, float] = {}
    for heading, text in _passages(page):
        scored.setdefault(heading.title, old.likeness(text))  # A link to a repeated title gets the first.
    return sorted((item for item in scored.items() if item[0]), key=lambda item: -item[1])


def _is_edit(old: Passage, new: Passage, lost: Heading, found: Heading) -> bool:
    if old.words == new.words:
        return len(old.words) >= _LEAST_UNEDITED
    # With "staging" replaced by "production" in both title and text, the subject has changed.
    before, after = set(Passage.of(lost.title).words), set(Passage.of(found.title).words)
    if after - before and any(word in old.words and word not in new.words for word in before - after):
        return False
    return len(old.words) >= _LEAST_EDITED and old.share_in(new) >= _KEPT and new.share_in(old) >= _INHERITED


def _passages(page: str) -> Iterator[tuple[Heading, Passage]]:
    lines, found = page.split("\n"), headings(page)
    for heading in found if len(found) <= _MOST_HEADINGS else ():
        yield heading, Passage.of("\n".join(lines[heading.start + 1 : heading.end]))


def _overlap(a: Heading, b: Heading) -> bool:
    return a.start < b.end and b.start < a.end
