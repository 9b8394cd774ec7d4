"""DokuWiki source as Markdown. The wiki's own HTML is no use: it turns `--force` into a dash and curls quotes."""

import re
from collections.abc import Iterator, Sequence

from ....config.errors import InputError
from ....config.text import MAX_BYTES
from ...convert.clean import finish
from ...convert.code import check_size, code_span, fenced
from ...convert.declared import declared_in
from ...convert.markdown import Converted
from ...convert.sections import title_of
from .links import Links, LinkTarget
from .syntax import Line, Token, lines
from .text import StyledRun, escape, inline, link, paragraph

_MAX_DEPTH = 20
_SETTINGS = re.compile(r"~~(?:NOTOC|NOCACHE|TOC|CLEARFIX|CL|NOTRANS|DISCUSSION:off)~~")
_REDIRECT = re.compile(r"\s*(?:~~REDIRECT>([^~\n]{1,500})~~|#REDIRECT (.{1,500}))")
_CALLOUTS = ("important", "warning", "alert", "danger", "caution", "tip", "info", "help", "todo", "notice")
_BOXES = ("wrap", "block", "div", "box", "hidden")


def convert_dokuwiki(source: str, links: Links) -> Converted:
    text = dokuwiki_to_markdown(source, links)
    declared = declared_in(text)
    if redirect := _REDIRECT.match(source):
        target = links.link(redirect[1] or redirect[2])
        declared = declared._replace(withdrawn=f"it redirects to {target.url or target.label}")
    return Converted(title_of(text), text, declared)


def dokuwiki_to_markdown(source: str, links: Links) -> str:
    check_size(source, marks="*_~|^]&")
    page = _Page(source, links)
    for line in lines(source):
        page.add(line)
    return finish(page.markdown())


class _Page:
    def __init__(self, source: str, links: Links) -> None:
        self.source, self.links = source, links
        self.out: list[str] = []
        self.room = MAX_BYTES
        self.footnotes: list[str] = []
        self.tags: list[tuple[str, str]] = []
        """The open plugin tags, each with its effect: `quote`, `hide`, `box` or none."""
        self.effects = {"quote": 0, "hide": 0, "box": 0, "": 0}
        self.shared = 0
        """How many quotes the next block shares with the last."""
        self.quoted = 0
        self.label = ""
        """What the next paragraph opens with, such as a note's kind."""
        self.levels: list[tuple[int, str, int]] = []
        """The open lists: depth, sign and count."""
        self.rows: list[list[str]] = []
        self.marker, self.tight = "", False
        self.last_end = -1

    def markdown(self) -> str:
        self.end_table()
        notes = (f"\n\n[^{number}]: {text}" for number, text in enumerate(self.footnotes, 1))
        return "".join([*self.out, *notes])

    def add(self, line: Line) -> None:
        adjoins, self.last_end = line.start == self.last_end + 1, line.end
        if line.kind != "row" or not adjoins:
            self.end_table()
        if line.kind != "item" or not adjoins:
            self.levels = []
        if not adjoins:
            self.shared = min(self.shared, self.effects["quote"])
        self.quoted = line.body - line.start if line.kind == "quote" else 0
        text = self.source[line.start : line.end]
        match line.kind:
            case "heading":
                level = max(1, 7 - len(self.source[line.start : line.body].strip()))
                title = escape(" ".join(text.strip().strip("=").split()))
                self.emit(f"{'#' * level} {title[:-1]}\\#" if title.endswith(" #") else f"{'#' * level} {title}")
            case "rule":
                self.emit("---")
            case "pre":
                self.emit(fenced(re.sub(r"(?m)^(?:  |\t)", "", text).strip("\n"), ""))
            case "row":
                self.row(line)
            case "item":
                self.open_item(self.source[line.start : line.body])
                self.flow(line)
            case _:
                self.flow(line)

    def spend(self, size: int) -> None:
        """Count output against the size limit, since merged cells and deep nesting repeat text."""
        self.room -= size
        if self.room < 0:
            raise InputError("as Markdown it is larger than the limit of 5 MiB.", fix="Split the page.")

    def emit(self, text: str, *, prose: bool = False) -> None:
        if self.effects["hide"]:
            return
        label, self.label = self.label, ""
        if label and prose and not self.marker:
            text = f"{label} {text}"
        elif label:
            self.place(label, "", "")
        indent = "".join(" " * len(_marker(sign, count)) for _, sign, count in self.levels)
        first = indent[: len(indent) - len(self.marker)] + self.marker
        self.place(text, first, indent, tight=self.tight)
        self.marker, self.tight = "", False

    def place(self, text: str, first: str, indent: str, *, tight: bool = False) -> None:
        depth = min(self.effects["quote"] + self.quoted, _MAX_DEPTH)
        quote = "> " * depth
        self.spend(len(text) + (text.count("\n") + 1) * len(quote + indent))
        if self.out:
            self.out.append("\n" if tight else f"\n{('> ' * min(depth, self.shared)).rstrip()}\n")
        head, *rest = text.split("\n")
        self.out.append((quote + first + head).rstrip())
        self.out += ["\n" + (quote + indent + line if line else quote.rstrip()) for line in rest]
        self.shared = depth

    def open_item(self, prefix: str) -> None:
        depth, sign = min(len(prefix.replace("\t", "  ")[:-1]) // 2, _MAX_DEPTH), prefix[-1]
        self.tight = bool(self.levels)
        count = 0
        while self.levels and self.levels[-1][0] >= depth:
            _, old_sign, old_count = self.levels.pop()
            count = old_count if old_sign == sign else 0
        self.levels.append((depth, sign, count + 1))
        self.marker = _marker(sign, count + 1)

    def flow(self, line: Line) -> None:
        """Write a line's text, and the code blocks and boxes that interrupt it."""
        pieces: list[StyledRun] = []

        def flush() -> None:
            if text := paragraph(pieces):
                self.emit(text, prose=True)
            pieces.clear()

        for part in self.pieces(line.body, line.end, line.tokens):
            if isinstance(part, StyledRun):
                pieces.append(part)
            elif part.kind == "code" and not self.is_inline(part):
                flush()
                self.code(part)
            elif part.kind == "code":
                pieces.append(StyledRun(self.inner(part), frozenset(["code"])))
            else:
                if self.effect(part) in ("quote", "box"):
                    flush()
                self.apply(part)
        flush()
        if self.marker:
            self.tight = False  # An empty item cannot interrupt a paragraph.
            self.emit("")

    def inner(self, token: Token) -> str:
        return self.source[token.inner[0] : token.inner[1]]

    def is_inline(self, code: Token) -> bool:
        return self.source.startswith(("<html", "<php"), code.start) and "\n" not in self.inner(code)

    def code(self, token: Token) -> None:
        header = self.source[token.start + 1 + len(token.name) : token.inner[0] - 1]
        language, _, file = re.sub(r"\[.*\]", "", header).strip().partition(" ")
        if token.name not in ("code", "file", "sxh"):
            language, file = token.name, ""
        if file.strip() and token.name != "sxh":
            self.emit(code_span(file.strip()) + ":", prose=True)
        text = self.inner(token).lstrip(" \t") if self.inner(token).lstrip(" \t")[:1] == "\n" else self.inner(token)
        self.emit(fenced(text.removeprefix("\n").rstrip(), re.sub(r"[^\w+#.-]|^-$", "", language)))

    def effect(self, tag: Token) -> str:
        if tag.kind == "close":
            return self.tags[-1][1] if self.tags else ""
        words = self.inner(tag).lower().split()
        if "hide" in words and tag.name != "hidden":
            return "hide"
        box = tag.name in _BOXES and not self.source.startswith("<wrap", tag.start)
        if tag.name == "note" or (box and tag.name != "hidden" and any(word in _CALLOUTS for word in words)):
            return "quote"
        return "box" if box else ""

    def apply(self, tag: Token, *, in_cell: bool = False) -> None:
        effect = self.effect(tag)
        if tag.kind == "close":
            if self.tags:
                self.effects[self.tags.pop()[1]] -= 1
                self.shared = min(self.shared, self.effects["quote"] + self.quoted)
                self.label = "" if effect in ("quote", "box") else self.label
            return
        if effect == "quote" and (in_cell or self.levels):
            effect = "box"
        if effect == "quote":
            self.shared = min(self.shared, self.effects["quote"])
        if not in_cell:
            self.label = self.label_of(tag) or self.label
        self.tags.append((tag.name, effect))
        self.effects[effect] += 1

    def label_of(self, tag: Token) -> str:
        words = self.inner(tag)
        if tag.kind == "open" and self.effect(tag) == "quote":
            return f"**{next((word for word in words.lower().split() if word in _CALLOUTS), 'note').title()}:**"
        title = words if tag.name == "hidden" else words.partition("|")[2] if tag.name == "box" else ""
        return inline([StyledRun(title, frozenset(["strong"]))])

    def pieces(self, at: int, end: int, tokens: Sequence[Token]) -> Iterator[StyledRun | Token]:
        """Styled text. Code and plugin tags are left to the caller, who must `apply` the tags."""
        styles: frozenset[str] = frozenset()
        note: list[StyledRun] | None = None
        for token in [*tokens, Token("end", end, end)]:
            found = [StyledRun(self.source[at : token.start], styles), *self.shown(token, styles)]
            at = token.end
            if not self.effects["hide"]:
                if note is None:
                    yield from (piece for piece in found if piece.text)
                else:
                    note += [piece for piece in found if piece.text]
            if token.name == "footnote":
                if note is not None and not self.effects["hide"]:
                    self.footnotes.append(inline(note).replace("\n", " "))
                    yield StyledRun(f"[^{len(self.footnotes)}]", styles, ready=True)
                note = [] if token.kind == "on" else None
            elif token.kind in ("on", "off"):
                styles ^= {token.name}
            elif token.kind == "code" and note is not None:
                note.append(StyledRun(self.inner(token).strip(), frozenset(["code"])))
            elif token.kind in ("code", "open", "close"):
                yield token

    def shown(self, token: Token, styles: frozenset[str]) -> list[StyledRun]:
        text = self.source[token.start : token.end]
        match token.kind:
            case "nowiki":
                return [StyledRun(self.inner(token), styles)]
            case "break":
                return [StyledRun("<br>", styles, ready=True)]
            case "email":
                return [StyledRun(text, styles, ready=True)]
            case "open" if token.name == "todo":
                options = self.inner(token).split()
                box = "[x] " if any(option.startswith("#") for option in options) else "[ ] "
                details = " ".join(option for option in options if option.startswith(("@", "due:", "start:")))
                return [StyledRun(box, styles, ready=True), StyledRun(details and f"({details}) ", styles)]
            case _:
                found = link_of(token, self.source, self.links)
        if not found:
            return []
        if not found.url:
            words, share, path = found.label.partition("\\\\")
            path, bracket = (path[:-1], ")") if words and share else (path, "")
            return [StyledRun(words, styles), StyledRun(share + path, styles | {"code"}), StyledRun(bracket, styles)]
        if found.picture and found.picture.url:
            return [
                StyledRun(f"[{link(found.picture.label, found.picture.url, image=True)}]({found.url})", styles, True)
            ]
        return [StyledRun(link(found.label, found.url, image=found.image, code="code" in styles), styles, ready=True)]

    def row(self, line: Line) -> None:
        bars = [number for number, token in enumerate(line.tokens) if token.kind == "bar"]
        hidden = bool(self.effects["hide"])
        cells: list[str] = []
        for column, (left, right) in enumerate(zip(bars, [*bars[1:], len(line.tokens)], strict=True)):
            start, noted = line.tokens[left].end, len(self.footnotes)
            end = line.tokens[right].start if right < len(line.tokens) else line.end
            text = self.cell(start, end, line.tokens[left + 1 : right])
            if right == len(line.tokens):
                del self.footnotes[noted:]
                break  # The wiki does not show what follows the last bar.
            if start == end and cells:
                text = cells[-1]
            elif self.source[start:end].strip() == ":::":
                text = self.rows[-1][column] if self.rows and column < len(self.rows[-1]) else ""
            self.spend(len(text))
            cells.append(text)
        if hidden or not cells:
            return
        signs = [line.tokens[number].name for number in bars[: len(cells)]]
        if not self.rows and not all(sign == "^" or not text for sign, text in zip(signs, cells, strict=True)):
            self.rows.append([])  # Markdown has no table without a header.
        self.rows.append(cells)

    def cell(self, start: int, end: int, tokens: Sequence[Token]) -> str:
        pieces: list[StyledRun] = []
        for part in self.pieces(start, end, tokens):
            if isinstance(part, StyledRun):
                pieces.append(part)
            elif part.kind == "code":
                spans = (code_span(text) for text in self.inner(part).split("\n") if text.strip())
                pieces.append(StyledRun("<br>".join(spans), ready=True))
            else:
                label = self.label_of(part)
                pieces += [StyledRun(f"{label} ", ready=True)] if label else []
                self.apply(part, in_cell=True)
        return inline(pieces).replace("\n", " ").replace("|", "\\|")

    def end_table(self) -> None:
        if not self.rows:
            return
        (header, *body), self.rows = self.rows, []
        self.room += sum(len(text) for row in (header, *body) for text in row)
        width = max(map(len, (header, *body)))
        rows = [header + [""] * (width - len(header)), ["---"] * width, *body]
        self.emit("\n".join(f"| {' | '.join(row)} |" for row in rows))


def link_of(token: Token, source: str, links: Links) -> LinkTarget | None:
    text, inner = source[token.start : token.end], source[token.inner[0] : token.inner[1]]
    match token.kind:
        case "link":
            return links.link(inner)
        case "media":
            return links.media(inner)
        case "url":
            return LinkTarget(text, text)
        case "macro" if not _SETTINGS.fullmatch(text):
            return links.placeholder(text.strip("~"))
        case _:
            return None


def _marker(sign: str, count: int) -> str:
    return "- " if sign == "*" else f"{count}. "
