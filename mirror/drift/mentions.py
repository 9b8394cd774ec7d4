"""Find the words of a Markdown text that may name a path or a script. This knows nothing of any repository.

A false alarm is worse than a miss, so examples, outputs and accounts of the past are left out.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from ...config import fences
from .scripts import commands

_LONGEST_LINE = 5000
_SHELLS = {"sh", "bash", "zsh", "fish", "shell", "console", "terminal", "shell-session", "sh-session"}
_COMMAND_LANGUAGES = {
    *_SHELLS,
    "powershell",
    "pwsh",
    "cmd",
    "bat",
    "",
    "text",
    "txt",
    "plain",
    "plaintext",
    "tree",
    "none",
}
_SPAN = re.compile(r"(?<!`)(`++)(.+?)(?<!`)\1(?!`)")
_WEB = re.compile(r"\[[^\[\]]*+\]\(\s*<?\w++:[^)]*+\)|\b\w++://[^\s`)>]++|<!--.*?-->|~~.+?~~")
_TARGET = re.compile(r"\]\(\s*<?([^\s()<>#?]++)|^ {0,3}\[[^\]^]++\]:\s+([^\s#?]++)")
_WORD = re.compile(r"(?:[^\s`\"'“”‘’(),;|=\[\]│├└─，。、：；（）]|(?<=/)[\[(][\w.]++[\])])++")
_PATH = re.compile(r"[\w.@+*/\\\[\]()-]+")
_FILE_NAME = re.compile(r".*\.[A-Za-z][\w-]*|[A-Z][a-z]+file|justfile")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?]\s+(?=[A-Z(*`])")
_EXAMPLE = re.compile(
    r"(?i)\be\.?g\b|\bexamples?\b|\blike\b|\bsuch as\b|\bfor instance\b|\bsuppose\b|\bimagine\b"
    r"|\b(?:not|never|no|don['’]t|avoid|instead of|rather than|without)\W+(?:\w+\W+){0,3}$"
)
_CREATED = re.compile(
    r"(?i)\b(?:creat(?:e|es|ing)|generates?|produces?|(?:writes?|written|saved?|outputs?) (?:\w+ )?to)"
    r"\W+(?:\w+\W+){0,2}$"
)
_PAST = re.compile(
    r"(?i)\b(?:removed|deleted|dropped|renamed|moved|replace[ds]|retired|superseded|former(?:ly)?|previously|gone"
    r"|no longer|any ?more|used to be|deprecated|obsolete|legacy|the old|if (?:it |one )?(?:exists|present)"
    r"|(?:does not|doesn['’]t) exist)\b"
)
_QUOTED_ERROR = re.compile(r"(?i)^[^#\"']{0,40}\b(?:error|fatal|panic):|^Traceback \(")
_OUTPUT = re.compile(r"(?:>|\s-o|--out\S*|\b(?:touch|mkdir|rm|tee)(?: -\w+)*|\b(?:cp|mv)(?: -\w+)* \S+)[ =]*$")


class Mention(NamedTuple):
    row: int
    """The index of its line."""
    column: int
    text: str
    name: str
    """The script's name, or the path with forward slashes and without a closing one."""
    runner: str = ""
    """The kind of manifest that would define the script. Empty for a path."""
    is_link: bool = False


def mentions(text: str) -> list[Mention]:
    lines = text.split("\n")
    fenced: dict[int, bool] = {}
    for fence, start, end in fences.blocks(lines):
        language = lines[start].partition(fence.marks)[2].strip().partition(" ")[0].lower()
        is_read = language in _COMMAND_LANGUAGES and not any(map(_QUOTED_ERROR.search, lines[start:end]))
        fenced |= {row: is_read and start < row < end for row in range(start, end + 1)}
    found: list[Mention] = []
    for row, line in enumerate(lines):
        if len(line) <= _LONGEST_LINE and fenced.get(row, True):
            found += _in_block(row, line) if row in fenced else _in_prose(row, line)
    return found


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _in_block(row: int, line: str) -> Iterator[Mention]:
    code, comment = [*re.split(r"(?:^|\s)#", _WEB.sub(_blank, line), maxsplit=1), ""][:2]
    if not _PAST.search(comment) and not re.search(r"(?i)\b(?:wrong|bad|don't|generated|gitignored)\b|❌", comment):
        yield from _in_code(row, 0, code)


def _in_code(row: int, offset: int, code: str) -> Iterator[Mention]:
    for start, end, runner, name in commands(code):
        yield Mention(row, offset + start, code[start:end], name, runner)
    for word in _WORD.finditer(code):
        if (path := _path(row, offset + word.start(), word[0])) and not _OUTPUT.search(code[: word.start()][-200:]):
            yield path


def _in_prose(row: int, line: str) -> Iterator[Mention]:
    line = _WEB.sub(_blank, line)
    found = [one for span in _SPAN.finditer(line) for one in _in_code(row, span.start(2), span[2])]
    words = _SPAN.sub(lambda span: "`" * len(span[0]), line)
    for link in _TARGET.finditer(words):
        group = 1 if link[1] else 2
        if ":" not in link[group]:
            found.append(Mention(row, link.start(group), link[group], unquote(link[group]).rstrip("/"), is_link=True))
    words = _TARGET.sub(_blank, words)
    found += [
        Mention(row, start, words[start:end], name, runner) for start, end, runner, name in commands(words, prose=True)
    ]
    for word in _WORD.finditer(words):
        bare = word[0].lstrip("*@")
        path = _path(row, word.end() - len(bare), bare.rstrip("*.:!?"))
        if path and "/" in path.name and (path.text.endswith("/") or has_extension(path.name)):
            found.append(path)
            words = words[: word.start()] + "`" * len(word[0]) + words[word.end() :]
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(words)), len(words)] if found else []
    for one in sorted(found):
        start, end = max(at for at in ends if at <= one.column), min(at for at in ends if at > one.column)
        before = words[start : one.column]
        is_output = not one.runner and _CREATED.search(before)
        if not (is_output or _EXAMPLE.search(before) or _PAST.search(words[start:end])):
            yield one


def has_extension(name: str) -> bool:
    return bool(_FILE_NAME.fullmatch(name.rpartition("/")[2]))


def _path(row: int, column: int, word: str) -> Mention | None:
    text = re.sub(r"(?:::.*|:\d[\d:-]*|#.*|(?<=\w)[.:])$", "", word)
    if not _PATH.fullmatch(text) or text.startswith("-") or "..." in text or len(text) > 300:
        return None
    if folder := re.match(r"([^*]*\w/)[^/]*\*", text):  # A pattern is judged by the folder that it is in.
        text = folder[1]
    name = text.replace("\\", "/")
    if re.search(r"\w", name) and ("/" in name or has_extension(name)):
        return Mention(row, column, text, name.rstrip("/"))
    return None
