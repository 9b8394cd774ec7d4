"""A Markdown text's headings, and the parts under them."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from ...config.errors import InputError
from ...config.patterns import lazy_pattern
from ...config.text import normalize
from .code import BLOCK, mask

_ATX = lazy_pattern(r" {0,3}(#{1,6})(?:[ \t]++(.*+))?$")
_UNDERLINE = lazy_pattern(r" {0,3}(?:=++|--++)[ \t]*+$")
_NOT_PROSE = lazy_pattern(r" {0,3}(?:[-*+] |\d{1,9}[.)] |[>|<\x01]|\[[^\]]{1,200}\]:|[-*_= ]{3,}+$)")
_DEFINITION = lazy_pattern(r" {0,3}\[([^\[\]]{1,500})\]:")
_ANCHOR = lazy_pattern(r"\{: ?#([\w-]{1,100}) ?\}$|\{#([\w-]{1,100})\}$")
_LINK = lazy_pattern(r"!?\[([^\[\]]*+)\](?:\((?:[^()]|\([^()]*+\))*+\)|\[[^\[\]]*+\])")
_EMPHASIS = lazy_pattern(r"\\([!-/:-@\[-`{-~])|`++([^`]*+)`++|\*++(?=\S)|(?<=\S)\*++|~~|(?<!\w)_++|(?<!_)_++(?!\w)")
_LABEL = lazy_pattern(r"(?i)[\w &/-]{0,20}(?:owners?|maintainers?|dri|authors?|status|date|updated|reviewed|from):")


class Heading(NamedTuple):
    level: int
    title: str
    """Without markup."""
    start: int
    end: int
    """`text.split("\\n")[start:end]` is the heading with its text and subsections."""


def plain(markdown: str) -> str:
    """Strip the markup from a short piece of inline Markdown."""
    text = re.sub(r"</?(?:b|i|em|strong|u|code|kbd)>", "", _LINK.sub(r"\1", markdown[:2000]))
    return " ".join(_EMPHASIS.sub(lambda match: match[1] or match[2] or "", text).split())


def headings(text: str) -> list[Heading]:
    lines = text.removesuffix("\n").split("\n")
    found: list[Heading] = []
    unended: list[int] = []
    paragraph: int | None = None
    in_other_block = False
    for number, masked in enumerate(mask(text).removesuffix("\n").split("\n")):
        if not masked:
            paragraph, in_other_block = None, False
            continue
        if atx := _ATX.match(masked):
            title = lines[number].strip().lstrip("#")
            level, start = len(atx[1]), number
            title = title.rstrip("#") if title.rstrip("#").endswith(" ") else title
        elif paragraph is not None and _UNDERLINE.match(masked):
            level, start, title = 1 if "=" in masked else 2, paragraph, " ".join(lines[paragraph:number])
        else:
            if not masked.strip() or _NOT_PROSE.match(masked):
                paragraph, in_other_block = None, bool(masked.strip(BLOCK + " \t-*_"))
            elif paragraph is None and not in_other_block:
                paragraph = number
            continue
        paragraph, in_other_block = None, False
        while unended and found[unended[-1]].level >= level:
            index = unended.pop()
            found[index] = found[index]._replace(end=start)
        unended.append(len(found))
        found.append(Heading(level, plain(_ANCHOR.sub("", title.strip())), start, len(lines)))
    return found


def title_of(text: str) -> str | None:
    """The first level-1 heading."""
    return next((heading.title for heading in headings(text) if heading.level == 1 and heading.title), None)


def section(text: str, heading: str) -> str | None:
    """Return the heading and its content, followed by the link definitions that it uses from elsewhere."""
    found = find_heading(text, heading)
    if found is None:
        return None
    lines = text.split("\n")
    body = normalize("\n".join(lines[found.start : found.end]))
    borrowed = [line for span in _borrowed(text, found).values() for line in lines[span]]
    return body + "\n" + normalize("\n".join(borrowed)) if borrowed else body


def replace_section(text: str, heading: str, new: str) -> str:
    """Replace what `section` returns with `new`. Link definitions from elsewhere are updated in place."""
    found = find_heading(text, heading)
    if found is None:
        raise InputError(f"it has no section {heading!r}.", fix="Link the file to a heading that the page has.")
    if normalize(new) == section(text, heading):
        return text
    lines, new_lines = text.split("\n"), new.split("\n")
    borrowed = _borrowed(text, found)
    returned = {label: span for label, span in _definitions(new).items() if label in borrowed}
    edits = [(borrowed[label], new_lines[span]) for label, span in returned.items()]
    for span in reversed(returned.values()):
        del new_lines[span]
    end = found.end
    while not lines[end - 1].strip():
        end -= 1
    edits.append((slice(found.start, end), normalize("\n".join(new_lines)).split("\n")[:-1]))
    for span, replacement in sorted(edits, key=lambda edit: edit[0].start, reverse=True):
        lines[span] = replacement
    return "\n".join(lines)


def outline(text: str, *, max_lines: int) -> str:
    """Nested bullets of headings with their first sentences. The deepest levels go first when room is short."""
    text = text[:500_000]  # No outline has room for more.
    lines = text.split("\n")
    found = headings(text)
    ends = [heading.start for heading in found[1:]] + [len(lines)]
    entries = [(heading, end) for heading, end in zip(found, ends, strict=False) if heading.title]
    top: list[str] = []
    if entries and entries[0][0].level == 1 and sum(heading.level == 1 for heading in found) == 1:
        top = [f"# {entries.pop(0)[0].title}", ""]
    if lead := first_sentence("\n".join(lines[: entries[0][0].start]) if entries else text):
        top += [lead, ""]
    room = max(max_lines - len(top), 1)
    levels = sorted({heading.level for heading, _ in entries})
    while len(entries) > room and len(levels) > 1:
        deepest = levels.pop()
        entries = [entry for entry in entries if entry[0].level < deepest]
    shown = entries if len(entries) <= room else entries[: room - 1]
    depth = -1
    for heading, end in shown:
        depth = min(depth + 1, levels.index(heading.level))
        sentence = first_sentence("\n".join(lines[heading.start : end]))
        top.append(f"{'  ' * depth}- {heading.title}" + (f": {sentence}" if sentence else ""))
    if len(shown) < len(entries):
        top.append(f"- ... and {len(entries) - len(shown)} more sections")
    return _safe("\n".join(top[: max(max_lines, 0)]))


def first_sentence(text: str) -> str:
    """The opening sentence of prose, or else the first list item or quote, as plain text of at most 200 characters."""
    text = text[:20_000]
    lines, masked = text.split("\n"), mask(text).split("\n")
    for heading in headings(text):
        masked[heading.start] = ""
    paragraphs: list[tuple[bool, list[str]]] = []
    running = False
    for line, shape in zip(lines, masked, strict=True):
        item = re.match(r"\s*+(?:[-*+] (?:\[[ xX]\] )?|\d{1,9}[.)] )", line)
        words = line[item.end() if item else 0 :].lstrip("> ")
        only_markup = not _LINK.sub("", words[:2000]).strip(" *_>.") and not running
        if not shape.strip() or only_markup or _LABEL.match(plain(words)) or words.startswith("[!"):
            running = False
        elif item or (line.startswith(">") and not running):
            paragraphs.append((True, [words]))
            running = True
        elif _NOT_PROSE.match(shape.lstrip("> ")):
            running = False
        elif running:
            paragraphs[-1][1].append(words)
        else:
            paragraphs.append((False, [words]))
            running = True
    if not paragraphs:
        return ""
    prose = plain(" ".join(min(paragraphs[:4], key=lambda paragraph: paragraph[0])[1]))
    prose = re.sub(r"\[\^[\w-]++\]", "", prose)
    end = re.search(r"(?<!\b[A-Za-z])(?<!\b(?:vs|Mr|Ms|Dr))(?<!\betc)[.!?][\"”’)]?(?= )|[。！？]", prose)
    sentence = prose[: end.end()] if end else prose
    return _safe(sentence if len(sentence) <= 200 else sentence[:199].rsplit(" ", 1)[0] + "…").strip()


def _safe(text: str) -> str:
    """Escape any `@path` or tag that stood in code before the markup was stripped."""
    from .clean import finish

    return finish(re.sub(r"(?<!\\)<(?=[!/]|\w+ \w+=|script|style)", r"\\<", text))


def find_heading(text: str, wanted: str) -> Heading | None:
    """Return the heading that `wanted` names, by its title or by an anchor."""
    found = headings(text)
    wanted = wanted.strip()
    for spelling in (str, str.casefold, slug):
        key = spelling(unquote(wanted) if spelling is slug else wanted)
        if key and (hit := next((heading for heading in found if spelling(heading.title) == key), None)):
            return hit
    lines = text.split("\n")
    for heading in found:
        anchor = _ANCHOR.search(lines[heading.start].rstrip())
        if anchor and wanted in anchor.groups():
            return heading
    if repeat := re.fullmatch(r"(.+)([-_])(\d{1,3})", wanted):  # GitHub counts repeats from 1, MediaWiki from 2.
        same = [heading for heading in found if slug(heading.title) == slug(unquote(repeat[1]))]
        index = int(repeat[3]) - (repeat[2] == "_")
        return same[index] if 0 < index < len(same) else None
    return None


def slug(title: str) -> str:
    """Reduce a title to letters and digits, so that it matches the anchor of any wiki."""
    return re.sub(r"[\W_]+", "", title.casefold())


def _label(text: str) -> str:
    return " ".join(text.casefold().split())


def _definitions(text: str) -> dict[str, slice]:
    """The lines of each link definition and footnote. The first of a name counts."""
    lines, masked = text.split("\n"), mask(text).split("\n")
    found: dict[str, slice] = {}
    for number, shape in enumerate(masked):
        if match := _DEFINITION.match(shape):
            end = number + 1
            runs_on = match[1].startswith("^") or not shape[match.end() :].strip()
            while runs_on and end < len(lines) and masked[end][:1] in (" ", "\t") and masked[end].strip():
                if _DEFINITION.match(masked[end]):
                    break
                end += 1
            found.setdefault(_label(lines[number][match.start(1) : match.end(1)]), slice(number, end))
    return found


def _borrowed(text: str, heading: Heading) -> dict[str, slice]:
    body = "\n".join(text.split("\n")[heading.start : heading.end])
    brackets = re.finditer(r"\[([^\[\]]{1,500}+)\](?!\()", mask(body))
    used = {_label(body[match.start(1) : match.end(1)]) for match in brackets} - _definitions(body).keys()
    return {label: span for label, span in _definitions(text).items() if label in used}
