"""The last step of every converter: remove what a reader of the wiki cannot see."""

import re
from bisect import bisect_right

from ...config.errors import InputError
from ...config.patterns import lazy_pattern
from ...config.text import normalize
from .code import check_size, edited, mask, rewrite
from .links import destination
from .tree import ATTRIBUTES, BLOCKS, STRUCK, VOID, attributes_of, is_hidden, names

_MAX_ROUNDS = 6
_ESCAPES = lazy_pattern(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")
_CONTROLS = lazy_pattern("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ufdd0-\ufdef\ud800-\udfff]+")
_RIGHT_TO_LEFT = lazy_pattern("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_MARKUP = lazy_pattern(rf"\\[\\<]|<!--|<(/?)([A-Za-z][A-Za-z0-9-]*+)((?=[\s/>]){ATTRIBUTES})>|<(?=(?i:script|style)\s)")
_INERT = names("b br code del details em i ins kbd mark q s samp small strong sub summary sup tt u var")
_UNSHOWN = names("script style template")
_WRAPPERS = BLOCKS | names("a abbr big button cite font label nobr picture span time")
_EMBEDS = names("audio embed iframe video")
_LIVE = names("applet base button frame input link math meta noscript object plaintext select svg textarea title xmp")
_SCRIPT_LINK = lazy_pattern(r"(?i)(?<=\]\()[ <]{0,3}(?:javascript|vbscript|data):(?:[^()\s]++|\([^()\s]*+\))*+")
_COMMENT_DEFINITION = lazy_pattern(r"(?m)^\[(?://|comment|_)?\]: *+(?:#|<>) ++[(\"'].*+$")
_IMPORT = lazy_pattern(r"@(?<![^\s(\[{*_~>|\"',;]@)(?<!\]\(@)((?:[\w~./-]|\\(?=\w)|(?<=@[A-Z]):)++)")
_PATH = lazy_pattern(r"[/\\]|^[.~]\w|\w\.[A-Za-z]|^(?:README|LICENSE|Makefile|Dockerfile|id_rsa)$")

_FLAG = lazy_pattern("\U0001f3f4[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e007a]{1,4}\U000e007f")
_INVISIBLE = (
    "[\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u2060-\u2064\u206a-\u206f\u3164\uffa0\ufe00-\ufe0f"
    "\U000e0100-\U000e01ef]"
)
_UNSEEN = (
    ("invisible tag characters", lazy_pattern("[\U000e0000-\U000e007f]+")),
    ("a run of zero-width characters", lazy_pattern(f"{_INVISIBLE}{{4,}}")),
    ("zero-width characters between letters", lazy_pattern(f"(?:{_INVISIBLE}{{1,3}}+[A-Za-z0-9]){{8,}}")),
)


def finish(markdown: str) -> str:
    check_size(markdown)
    text = normalize(without_controls(markdown))
    # Dropping one thing can join the halves of another, as in `<!<!-- -->-- -->`.
    for _ in range(_MAX_ROUNDS):
        cleaned = normalize(_without_direction_marks(quote_imports(_without_scripts(_without_html(text)))))
        if cleaned == text:
            return text
        text = cleaned
    raise InputError(
        f"its comments or tags are nested deeper than the limit of {_MAX_ROUNDS}.", fix="Simplify the page's HTML."
    )


def unseen(text: str) -> list[str]:
    """Describe the invisible text. No positions are given, so that two revisions can be compared."""
    found: list[str] = []
    opener = f"\n{text}".rfind("\n\\<!--")
    if opener > text.rfind("-->"):
        found.append("text after a comment that is never closed")
    if text.isascii():
        return found
    text = _FLAG.sub("", text)
    return found + [
        f"{what} ({sum(map(len, runs))} in all)"
        for what, pattern in _UNSEEN
        if (runs := [run for run in pattern.findall(text) if len(run) > 8 or set(run) != {"\u200b"}])
    ]


def without_controls(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\x0b", " ").replace("\x0c", " ")
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def _without_direction_marks(text: str) -> str:
    """Remove direction marks, except on lines with right-to-left text."""
    if "\u200e" not in text and "\u200f" not in text:
        return text
    return "\n".join(
        line if _RIGHT_TO_LEFT.search(line) else line.replace("\u200e", "").replace("\u200f", "")
        for line in text.split("\n")
    )


def _without_scripts(text: str) -> str:
    if "](" in text:
        text = rewrite(text, _SCRIPT_LINK, lambda _: "#")
    return rewrite(text, _COMMENT_DEFINITION, lambda _: "") if "]:" in text else text


def quote_imports(text: str) -> str:
    """Put each `@path` in backticks, since agent hosts otherwise load that file."""
    if "@" not in text:
        return text
    stray = set(re.findall("`+", mask(text)))
    ticks = "`"
    while ticks in stray:
        ticks += "`"

    def quoted(match: re.Match[str]) -> str | None:
        path = match[1].rstrip(".") if match[1].endswith("\\_") else match[1].rstrip("._~")
        if not _PATH.search(path.replace("\\_", "_")):
            return None
        after = match[1][len(path) :] or (" " if text.startswith("`", match.end()) else "")
        unescaped = path.replace("\\_", "_")
        return f"{ticks}@{unescaped}{ticks}{after}"

    return rewrite(text, _IMPORT, quoted)


def _without_html(text: str) -> str:
    if "<" not in text:
        return text
    tokens = list(_MARKUP.finditer(mask(text)))
    closers = _closers(tokens)
    comment_ends = [match.end() for match in re.finditer("-->", text)]
    endings: dict[int, str] = {}
    edits: list[tuple[int, int, str]] = []
    done = 0
    for token in tokens:
        start, end = token.span()
        if start < done or token[0][0] == "\\":
            continue
        new: str | None
        if token[0] == "<!--" and (index := bisect_right(comment_ends, end)) < len(comment_ends):
            end, new = comment_ends[index], ""
        elif not token[2]:
            end, new = start + 1, "\\<"
        elif token[1]:
            new = endings.get(start)
            if new == " " and text[end : end + 1] in " \n":
                new = ""
        else:
            tag, closer = token[2].lower(), closers.get(start)
            attributes = attributes_of(text[token.start(3) : token.end(3)])
            if closer and (tag in _UNSHOWN or is_hidden(attributes)):
                end, new = closer.end(), ""
            elif tag in _WRAPPERS and is_hidden(attributes) and tag not in VOID and not token[3].endswith("/"):
                gap = -1 if tag == "div" else text.find("\n\n", end)  # Never closed, so it hides what follows.
                end, new = len(text) if gap < 0 else gap, ""
            elif pair := _as_markdown(tag, attributes, closed=closer is not None):
                new = pair[0] or " " * (tag in BLOCKS and text[start - 1 : start].isalnum())
                if closer:
                    endings[closer.start()] = pair[1]
            elif token[0].lower() == "<p>" and _parts_text(text, start, end):
                new = "" if text.endswith(("\n", "<p>"), 0, start) or not start else "<br>"
            elif tag in _LIVE or tag in _UNSHOWN or "=" in token[3]:
                end, new = start + 1, "\\<"  # Kept as text: it may be a placeholder in a command.
            else:
                new = None
        if new is not None:
            edits.append((start, end, new))
            done = end
    return edited(text, edits)


def _parts_text(text: str, start: int, end: int) -> bool:
    """Whether a tag separates text (`one<p>two`), rather than being mentioned (`a <p> tag`)."""
    return not start or text[start - 1] == "\n" or re.match(r"[\w<*(\[]", text[end : end + 1]) is not None


def _closers(tokens: list[re.Match[str]]) -> dict[int, re.Match[str]]:
    """End tags, by the position of their start tags."""
    waiting: dict[str, list[int]] = {}
    closers: dict[int, re.Match[str]] = {}
    for token in tokens:
        if token[2] and not token[3].endswith("/"):
            starts = waiting.setdefault(token[2].lower(), [])
            if not token[1]:
                starts.append(token.start())
            elif starts:
                closers[starts.pop()] = token
    return closers


def _as_markdown(tag: str, attributes: dict[str, str], *, closed: bool) -> tuple[str, str] | None:
    """Return the Markdown for a start tag and its end tag, or None if the tag is not translated."""
    if tag == "img" and attributes:
        source = destination(attributes.get("src", ""), image=True)
        alt = re.sub(r"[\[\]<>`\\\s]+", " ", attributes.get("alt", "")).strip()
        return "" if is_hidden(attributes) else f"![{alt}]({source})" if source else alt, ""
    if tag in _EMBEDS and (source := destination(attributes.get("src", ""))):
        return f"[Embedded content]({source})", ""
    if tag == "a" and closed and (target := destination(attributes.get("href", ""))):
        return "[", f"]({target})"
    if tag == "input" and attributes.get("type") == "checkbox":
        return "[x]" if "checked" in attributes else "[ ]", ""
    if closed and tag in _INERT | _WRAPPERS and re.search(STRUCK, attributes.get("style", "")):
        return ("<del>", "</del>") if tag in BLOCKS else ("~~", "~~")
    if tag in _INERT:
        return (f"<{tag}>", f"</{tag}>") if attributes and (closed or tag in VOID) else None
    if tag in _WRAPPERS and (closed or any(attributes.values())):
        return "", " " if tag in BLOCKS else ""
    return None
