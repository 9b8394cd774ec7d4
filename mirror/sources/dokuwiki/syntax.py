"""DokuWiki source as lines and tokens. Both the converter and push read a page through this."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ....config.errors import InputError
from ...convert.code import MAX_MARKS

CODE_TAGS = frozenset("code file html php sxh uml plantuml mermaid graphviz latex csv markdown".split())  # noqa: SIM905
STYLES = {"**": "strong", "//": "em", "__": "u", "''": "code", "del": "s", "sub": "sub", "sup": "sup", "kbd": "kbd"}
_PLUGIN_TAGS = frozenset("note wrap block inline div span todo hidden color fc fs ff hi font box".split())  # noqa: SIM905

_LINE = re.compile(
    r"(?P<blank>[ \t]*+$)|(?P<rule>[ \t]*+-{4,}+[ \t]*+$)|(?P<item>(?: {2,}+|\t++)[*-])|(?P<pre>  |\t)"
    r"|(?P<heading> ?={2,}+)|(?P<quote>>++)|(?P<row>(?=[|^]))",
    re.MULTILINE,
)
_PRE = re.compile(r".*+(?:\n(?:  |\t).*+)*+")
_INLINE = re.compile(
    r"(?P<end>\n)|(?P<url>\b(?i:https?|ftp|telnet|gopher|wais|ed2k|irc|ldap)://[\w/#~:.?+=&%@!\[\];,-]++)"
    r"|(?P<glob>(?<![^\s/])\*\*/(?!/)|(?<=\w)://|(?<![^\s/.])__[a-z]{2,30}__(?=\.\w|\())"
    r"|(?P<style>\*\*|//|__)|(?P<mono>'')|(?P<nowiki>%%|<nowiki>)|(?P<link>\[\[)|(?P<media>\{\{)"
    r"|(?P<break>\\\\(?:[ \t]|$))|(?P<footnote>\(\(|\)\))|(?P<bar>[|^])"
    r"|(?P<macro>~~[A-Z]{2,30}(?:[:>_ ][^~\n]{0,500})?~~)|(?P<email><[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}>)"
    r"|(?P<tag></?(?P<name>[A-Za-z]{2,10})(?:[ \t][^<>\n]{0,500})?>)",
    re.MULTILINE,
)
_SIGN = re.compile(r"[\n*_'%<\[{\\|^~]|://|//|\(\(|\)\)")
"""A quick test for where `_INLINE` can match: each match starts with one of these, or with a URL's scheme."""
_IN_MONO = re.compile(r"''(?!')|%%|<nowiki>|\n")
_STYLED_MONO = re.compile(r"\*\*[^*]+\*\*|//[^/]+//|\[\[[^\s\]][^\]]*\]\]")
_CLOSERS = {"%%": "%%", "<nowiki>": "</nowiki>", "[[": "]]", "{{": "}}"}


class Token(NamedTuple):
    kind: str
    start: int
    end: int
    inner: tuple[int, int] = (0, 0)
    """What stands between its opener and its closer, if it has them."""
    name: str = ""


class Line(NamedTuple):
    """A heading, rule, item, quote or row; or all the lines of a `paragraph` or of `pre`formatted text."""

    kind: str
    start: int
    body: int
    """Where its prefix ends."""
    end: int
    tokens: list[Token]


def lines(source: str) -> Iterator[Line]:
    lexer = _Lexer(source)
    at, above = 0, ""
    while at < len(source):
        line = lexer.line(at, above)
        if line.kind != "blank":
            yield line
        at, above = line.end + 1, line.kind


class _Lexer:
    def __init__(self, source: str) -> None:
        self.source, self.count = source, 0
        self._found: dict[str, tuple[int, int]] = {}
        self._unclosed_mono = 0
        self._open_tags: dict[str, int] = {}

    def find(self, needle: str, at: int) -> int:
        """`str.find` with a cache, without which a page of unclosed markup takes quadratic time."""
        asked, found = self._found.get(needle, (len(self.source) + 1, -1))
        if at < asked or 0 <= found < at:
            found = self.source.find(needle, at)
            self._found[needle] = at, found
        return found

    def end_of_line(self, at: int) -> int:
        end = self.find("\n", at)
        return len(self.source) if end < 0 else end

    def kind_at(self, at: int, above: str) -> tuple[str, int]:
        match = _LINE.match(self.source, at)
        if not match or (match.lastgroup == "pre" and above in ("item", "row", "quote")):
            return "paragraph", at
        if match.lastgroup == "heading":
            rest = self.source[match.end() : self.end_of_line(at)].rstrip(" \t")
            if not rest.endswith("==") or not rest.strip("= \t"):
                return "paragraph", at
        return match.lastgroup or "", match.end()

    def line(self, start: int, above: str) -> Line:
        kind, body = self.kind_at(start, above)
        if kind in ("blank", "rule", "heading"):
            return Line(kind, start, body, self.end_of_line(start), [])
        if kind == "pre" and (match := _PRE.match(self.source, start)):
            return Line(kind, start, start, match.end(), [])
        tokens: list[Token] = []
        at = body
        while sign := _SIGN.search(self.source, at):
            if not (match := _INLINE.search(self.source, max(at, sign.start() - len("gopher")))):
                break
            at = match.end()
            if match.lastgroup == "end":
                if kind != "paragraph" or self.kind_at(at, kind)[0] != "paragraph":
                    return Line(kind, start, body, match.start(), _paired(tokens))
                continue
            self.count += 1
            if self.count > MAX_MARKS:
                raise InputError(f"it has more than the limit of {MAX_MARKS:,} marks.", fix="Split the page.")
            if (match.lastgroup != "bar" or kind == "row") and (found := self.tokens(match)):
                tokens += found
                at = found[-1].end
        return Line(kind, start, body, len(self.source), _paired(tokens))

    def tokens(self, match: re.Match[str]) -> list[Token]:
        kind, text, (start, end) = match.lastgroup or "", match[0], match.span()
        if kind in ("nowiki", "link", "media"):
            close = self.find(_CLOSERS[text], end)
            if close < 0 or (kind != "nowiki" and not end < close < min(self.end_of_line(end), end + 2000)):
                return []
            while kind == "link" and self.source.startswith("]]]", close):
                close += 1
            return [Token(kind, start, close + len(_CLOSERS[text]), (end, close))]
        if kind == "mono":
            return self.monospace(start, end)
        if kind == "tag":
            return self.tag(match)
        if kind == "url":
            return [Token(kind, start, start + len(text.rstrip(".:?-;,")))]
        return [] if kind == "glob" else [Token(kind, start, end, name=text)]

    def monospace(self, start: int, body: int) -> list[Token]:
        """Read monospace text literally. The wiki formats inside it, which mangles globs and paths."""
        if start < self._unclosed_mono:
            return []
        inside: list[Token] = []
        at = body
        while (match := _IN_MONO.search(self.source, at)) and match[0] != "\n":
            at = match.end()
            if match[0] == "''":
                end = match.start()
                if not inside and _STYLED_MONO.fullmatch(self.source, body, end):
                    edges = [
                        Token("style", edge, edge + 2, name=self.source[body : body + 2]) for edge in (body, end - 2)
                    ]
                    inside = [Token("link", body, end, (body + 2, end - 2))] if self.source[body] == "[" else edges
                return [Token("style", start, body, name="''"), *inside, Token("style", end, at, name="''")]
            close = self.find(_CLOSERS[match[0]], at)
            if 0 <= close < self.end_of_line(at):
                inside.append(Token("nowiki", match.start(), close + len(_CLOSERS[match[0]]), (at, close)))
                at = inside[-1].end
        self._unclosed_mono = self.end_of_line(at)
        return []

    def tag(self, match: re.Match[str]) -> list[Token]:
        written, name, (start, end) = match["name"], match["name"].lower(), match.span()
        if name in STYLES:
            return [Token("style", start, end, name=name)]
        if match[0][1] == "/":
            if not self._open_tags.get(name):
                return []
            self._open_tags[name] -= 1
            return [Token("close", start, end, name=name)]
        if name not in CODE_TAGS and name not in _PLUGIN_TAGS:
            return []
        close = self.find(f"</{written}>", end)
        if close < 0:
            return []
        if name in CODE_TAGS:
            return [Token("code", start, close + len(name) + 3, (end, close), name)]
        self._open_tags[name] = self._open_tags.get(name, 0) + 1
        return [Token("open", start, end, (match.end("name"), end - 1), name)]


def _paired(tokens: list[Token]) -> list[Token]:
    """Pair style and footnote tokens as `on` and `off`. An unpaired one is text, as is a bar inside a pair."""
    waiting: dict[str, int] = {}
    for number, token in enumerate(tokens):
        if token.kind not in ("style", "footnote"):
            continue
        name = STYLES.get(token.name, "footnote")
        if name in waiting and token.name != "((":
            first = waiting.pop(name)
            tokens[first] = tokens[first]._replace(kind="on", name=name)
            tokens[number] = token._replace(kind="off", name=name)
        elif token.name != "))":
            waiting.setdefault(name, number)
    kept: list[Token] = []
    depth = 0
    for token in tokens:
        depth += (token.kind == "on") - (token.kind == "off")
        if token.kind not in ("style", "footnote") and not (token.kind == "bar" and depth):
            kept.append(token)
    return kept
