"""Text as search terms. The index and the query go through the same function, so FTS5 only ever sees plain words."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

MAX_TERMS = 48
"""Of a query. The rest is ignored, so that a pasted log cannot stall a search."""

_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff"
_WORD = rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[{_VOWEL_SIGNS}])+)"
_ACCENT = r"(?<![иИ])\u0306|[\u0300-\u0305\u0307-\u036f\u0591-\u05c7\u064b-\u065f]"  # й is a letter of its own.
_CLITIC = re.compile(r"(?i)(?<=\w)['’](?:s|t|re|ve|ll|d|m)\b")
_TARGET = re.compile(r"(?:(?<=\]\()|(?<=\]: ))[^\s)]+")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_STOP_WORDS = """
    a about also am an and any are aren as at be been being but by can could did didn do does doesn don for from had
    has have having he her hers him his how i if in into is isn it its me might my of on or our ours she should so some
    than that the their theirs them then there these they this those to us was wasn we were what when where which who
    whom whose why will with won would you your
    а без бы был была были было быть в вам вас во вот вы где да для до его ее если есть же за зачем и из или им их к как
    какая какие каким каких какое какой каком какому какую когда кого кому кто куда ли мне мы на нам нас наш наша не но
    о об он она они от по почему при с сколько со так там тебе то ты у чем что чтобы эта эти это этот я
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
FILLER = """
    after again all already always anything because before both else even ever every everything everywhere five four
    get give going got here instead just keep let like look many more most much need no not nothing now off ok okay
    once one only other out over own please put really same see something still such sure take tell thank thanks thing
    think three too two up very want way well whether while yes yet
"""
"""Words of talk, which are rare in a wiki but say little about a query's subject. They match, with little weight."""


def terms(text: str) -> list[str]:
    """All that a text can be found by. `retryCount` is also `retry` and `count`."""
    found: list[str] = []
    for word, unspaced in _words(text):
        found += [*word, *_pairs(word)] if unspaced else _forms(word)
    return found


def said_and_linked(text: str) -> tuple[list[str], list[str]]:
    """Return the prose's terms, and apart from them those found only in link addresses, which rank lower."""
    if "]" not in text:
        return terms(text), []
    said = terms(_TARGET.sub(" ", text))
    return said, sorted(set(terms(" ".join(_TARGET.findall(text)))).difference(said))


def query_terms(query: str, *, ignoring: frozenset[str] = frozenset()) -> list[str]:
    """Distinct and in order. Stop words count only in a query that has nothing else, and nothing else to ignore."""
    words = _words(query)
    telling = [(word, unspaced) for word, unspaced in words if not _is_common(word) and _forms(word)[0] not in ignoring]
    found: list[str] = []
    for word, unspaced in telling if telling or ignoring else words:
        found += (_pairs(word) or [word]) if unspaced else _forms(word)[:1]
    return list(dict.fromkeys(found))[:MAX_TERMS]


@cache
def stems(words: str) -> frozenset[str]:
    """Return the terms of a fixed list of plain English words."""
    return frozenset(_stemmer("english").stemWords(words.split()))


def stemmer_version() -> str:
    return str(_library().version())


def _is_common(word: str) -> bool:
    return word.casefold() in STOP_WORDS and not (len(word) > 1 and word.isupper())  # IT, US and WHO are names.


def _words(text: str) -> list[tuple[str, bool]]:
    """Each word, and whether it is a run of a script that is written without spaces."""
    if text.isascii():
        return [(word, False) for word in re.findall("[A-Za-z0-9]+", _CLITIC.sub("", text))]
    text = unicodedata.normalize("NFC", re.sub(_ACCENT, "", unicodedata.normalize("NFKD", _CLITIC.sub("", text))))
    return [(run or word, bool(run)) for run, word in re.findall(_WORD, text)]


def _pairs(run: str) -> list[str]:
    return [run[n : n + 2] for n in range(len(run) - 1)]


@lru_cache(maxsize=50_000)
def _forms(word: str) -> tuple[str, ...]:
    humps = _HUMP.findall(word) if word.isascii() and re.search("[a-z][A-Z]", word) else []
    return tuple(_stem(form.casefold()) for form in (word, *humps))


def _stem(word: str) -> str:
    language = "russian" if "а" <= word[-1] <= "я" else "english"
    return str(_stemmer(language).stemWord(word)) or word


@cache
def _stemmer(language: str) -> Any:
    return _library().Stemmer(language, 0)


def _library() -> Any:
    from importlib import import_module

    return import_module("Stemmer")  # A compiled module without type information.
