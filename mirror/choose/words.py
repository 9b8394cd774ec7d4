"""Split titles and page names into words, and find phrases among them."""

import re
from functools import lru_cache

_SYMBOLS = {"c#": "csharp", "c++": "cpp", ".net": "dotnet", "ci/cd": "cicd", "ci-cd": "cicd"}
_SYMBOL = re.compile("|".join(rf"(?<!\w){re.escape(symbol)}(?!\w)" for symbol in _SYMBOLS))
_INDEX_FILES = ("readme", "index", "_index")

_STOP_WORDS = (
    "a about an and are as at be by can do does for from how howto i if in into is it its my not of on or our "
    "should that the their this to up us use using via vs we what when where which who why with you your"
)
STOP_WORDS = frozenset(_STOP_WORDS.split())


def words(text: str) -> list[str]:
    """Return the words in lower case, with names such as `C#` spelled in letters."""
    return re.findall(r"[^\W_]+", _SYMBOL.sub(lambda found: f" {_SYMBOLS[found[0]]} ", text.casefold()))


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Return the word without the ending of an English plural."""
    if len(word) <= 3 or word.endswith(("ss", "us", "is", "js", "ops")):
        return word
    return re.sub(r"ies$", "y", word) if word.endswith("ies") else re.sub(r"(?:(?<=ch|sh|ss)e)?s$", "", word)


def stems(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


class Phrases:
    """A comma-separated list of phrases, which match whole words in any case, in the singular or plural."""

    def __init__(self, listed: str) -> None:
        self._phrases = {tuple(stems(phrase)) for phrase in listed.split(",")} - {()}
        self._lengths = {len(phrase) for phrase in self._phrases}

    def found(self, text: list[str]) -> set[int]:
        """Return the positions of the stems in `text` that belong to one of the phrases."""
        return {
            position
            for length in self._lengths
            for start in range(len(text) - length + 1)
            if tuple(text[start : start + length]) in self._phrases
            for position in range(start, start + length)
        }


def split_name(name: str) -> tuple[list[str], str]:
    """Return a page's folders, spaces or namespaces, and its own name. An index page is named for its folder."""
    *folders, own = re.split(r"/|:(?! )", re.sub(r"(?i)(?:\.(?:md|mdx|markdown|html|erb|rst|adoc|txt))+$", "", name))
    return (folders[:-1], folders[-1]) if folders and own.casefold() in _INDEX_FILES else (folders, own)
