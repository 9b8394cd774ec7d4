"""Map a wiki in a few lines: its main areas, each with the words that would find its pages."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...config.text import one_line, tokens
from ..plan.holds import safe_to_show
from .stack import technologies_in
from .subjects import GUIDE_WORDS, NO_USE, PLAIN_WORDS, subject_of
from .words import STOP_WORDS, Phrases, stem, stems

MOST_TOKENS = 440
"""For the lines of one map. With its heading and the sentence above it, it stays under 500."""
_MOST_AREAS = 12
_MOST_WORDS = 150
_LARGE_SHARE = 0.15
_OTHER = "Other pages"
_LINE = re.compile(rf"(?m)^- (?:`([^`\n]+)`|{_OTHER})(?:: (.*))?$")
_FRAGMENT = re.compile(r"(?:^|/)(?:_?(?:partials|includes|layouts|snippets)/|_(?!index)[^/]*$)")
_VAGUE = Phrases(
    "add, adding, create, creating, get, getting, started, new, overview, introduction, index, page, home, set, "
    "setting, change, changing, run, running, remove, update, updating, check, other, all, more, no, out, between, "
    "has, have, was, will, without, after, before, one, only, so, need, find, view, list, tip, thing, faq, resource, "
    "they, too, ok, way, type, best, further, different, down, back, found, yourself, help, note, start, end, "
    "re, non, pre, lorem, ipsum"
)


class _Page(NamedTuple):
    prefixes: tuple[str, ...]
    """The start of its name up to each separator, shortest first. The first is empty."""
    title: str
    weight: float


def wiki_map(titles: Mapping[str, str], old: str = "") -> str:
    """Return a Markdown list for the pages, given as titles by name. While the areas are the same, that is `old`."""
    pages = [_page(name, title) for name, title in sorted(titles.items()) if not _FRAGMENT.search(name)]
    areas = _areas(pages)
    new = _listing(areas)
    return old if old and _still_holds(old, new, areas) else new


def _page(name: str, title: str) -> _Page:
    prefixes = ("", *(name[: found.end()] for found in re.finditer(r"/|:(?! )", name)))
    return _Page(prefixes, title, 0.1 if NO_USE.found(stems(f"{prefixes[-1]} {title}")) else 1)


def _weight(pages: Sequence[_Page]) -> float:
    return sum(page.weight for page in pages)


def _areas(pages: Sequence[_Page]) -> dict[str, list[_Page]]:
    """Return the pages by area. Each step takes out the folder that divides an area most evenly."""
    areas = [list(pages)] if pages else []
    least = max(2, _weight(pages) / 100)
    while 0 < len(areas) < _MOST_AREAS:
        splits: list[tuple[float, int, str, int]] = []
        for n, area in enumerate(areas):
            sizes: dict[str, float] = defaultdict(float)
            for page in area:
                for prefix in page.prefixes:
                    sizes[prefix] += page.weight
            splits += [
                (round(min(size, sizes[""] - size), 3), -len(prefix), prefix, n)
                for prefix, size in sizes.items()
                if size >= least
            ]
        gain, _, prefix, n = max(splits, default=(0, 0, "", 0))
        if not gain:
            break
        areas[n : n + 1] = [[page for page in areas[n] if (prefix in page.prefixes) == side] for side in (False, True)]
    labelled: dict[str, list[_Page]] = defaultdict(list)
    for area in areas:
        shared = next(each for each in area[0].prefixes[::-1] if all(each in page.prefixes for page in area))
        labelled[one_line(shared).replace("`", "")] += area
    return dict(sorted(labelled.items(), key=lambda item: (not item[0], item[0])))


def _listing(areas: Mapping[str, Sequence[_Page]]) -> str:
    """Return a line for each area. A larger area gets more words, as many as fit."""
    everywhere = Counter(word for area in areas.values() for word in {s for page in area for s in stems(page.title)})
    keywords = {label: _keywords(label, area, everywhere) for label, area in areas.items()}
    shares = {label: _weight(area) ** 0.6 for label, area in areas.items()}
    text = ""
    for total in range(_MOST_WORDS, -1, -5):
        text = ""
        for label, words in keywords.items():
            shown = ", ".join(words[: math.ceil(total * shares[label] / sum(shares.values()))])
            text += f"- {f'`{label}`' if label else _OTHER}{': ' if shown else ''}{shown}\n" if label or shown else ""
        if tokens(text) <= MOST_TOKENS:
            break
    while tokens(text) > MOST_TOKENS:
        text = "".join(text.splitlines(keepends=True)[:-1])
    return safe_to_show(text)


def _keywords(label: str, pages: Sequence[_Page], everywhere: Mapping[str, int]) -> list[str]:
    """Return the words of the titles, first those that are frequent here, rare elsewhere and technical."""
    scores: dict[str, float] = defaultdict(float)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    said = set(stems(label))
    for page in pages:
        found = {
            stem(word.casefold()): word for word in re.findall(r"[^\W_]+(?:\.\w+|[#+]+)?", safe_to_show(page.title))
        }
        own = {key: word for key, word in found.items() if key not in said and _is_keyword(word)}
        for key, word in own.items():
            scores[key] += page.weight / len(own) ** 0.5
            spellings[key][word.lower() if word.istitle() else word] += 1

    def worth(key: str) -> float:
        is_technical = bool(technologies_in(stems(key)) or subject_of(key))
        return scores[key] * (3 if is_technical else 1) / everywhere.get(key, 1) ** 0.5

    frequent = sorted(scores, key=lambda key: (-scores[key], key))[: 4 * _MOST_WORDS]
    return [spellings[key].most_common(1)[0][0] for key in sorted(frequent, key=lambda key: -worth(key))]


def _is_keyword(word: str) -> bool:
    if not 1 < len(word) <= 24 or word[0].isdigit() or word.casefold() in STOP_WORDS:
        return False
    return not any(vague.found([stem(word.casefold())]) for vague in (_VAGUE, PLAIN_WORDS, GUIDE_WORDS))


def _still_holds(old: str, new: str, areas: Mapping[str, Sequence[_Page]]) -> bool:
    """Return whether no area has gone, none of any size has come, and the words are mostly the same."""
    before, after = (dict(_LINE.findall(text)) for text in (old, new))
    if len(before) != old.count("\n") or tokens(old) > MOST_TOKENS:
        return False
    pages = [page for area in areas.values() for page in area]
    # In a full map, a few pages more or less can decide which folders get a line. Only a large one is news.
    least = _weight(pages) * _LARGE_SHARE if len(before) >= _MOST_AREAS - 1 else 0
    has_come = any(label and label not in before and _weight(areas.get(label, ())) >= least for label in after)
    has_gone = before.keys() - after.keys() - {prefix for page in pages for prefix in page.prefixes}
    old_words, new_words = (set(stems(" ".join(lines.values()))) for lines in (before, after))
    return not (has_come or has_gone) and len(old_words & new_words) * 2 >= max(len(old_words), len(new_words))
