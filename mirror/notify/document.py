"""A titled page of tables and lists, written as Markdown or as one self-contained HTML file. Text stays text."""

import html
import re
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Literal, NamedTuple, TypeAlias
from urllib.parse import quote

from ...config.text import one_line

Tone: TypeAlias = Literal["blocked", "warned", "ok"]


class Link(NamedTuple):
    label: str
    url: str | None
    """Only an http or https address becomes a link."""


class Row(NamedTuple):
    cells: Sequence[str | Sequence[Link]]
    """The second is the state, which the tone colours."""
    tone: Tone


class Item(NamedTuple):
    """One entry of a list of problems."""

    text: str
    fix: str | None = None
    quoted: Sequence[str] = ()
    """Lines to show word for word."""


class Section(NamedTuple):
    title: str
    lead: str = ""
    columns: Sequence[str] = ()
    rows: Sequence[Row] = ()
    items: Sequence[Item] = ()
    level: int = 2


class Document(NamedTuple):
    title: str
    summary: str
    tone: Tone
    items: Sequence[Item]
    sections: Sequence[Section]

    def markdown(self) -> str:
        def row(cells: Sequence[str]) -> str:
            return f"| {' | '.join(cells)} |\n"

        def item(one: Item) -> str:
            fix = f" Fix: {_code(one.fix)}" if one.fix else ""
            return f"- {_markdown(one.text)}{fix}\n" + "".join(f"  - {_code(line)}\n" for line in one.quoted)

        blocks = [f"# {_markdown(self.title)}\n", f"{_markdown(self.summary)}\n", "".join(map(item, self.items))]
        for section in self.sections:
            rows = [row([_cell(cell, _markdown, _markdown_link) for cell in one.cells]) for one in section.rows]
            blocks += [
                f"{'#' * section.level} {_markdown(section.title)}\n",
                section.lead and f"{_markdown(section.lead)}\n",
                "".join([row(section.columns), row(["---"] * len(section.columns)), *rows] if rows else ()),
                "".join(map(item, section.items)),
            ]
        return "\n".join(filter(None, blocks))

    def html(self) -> str:
        def listed(entries: Sequence[str]) -> str:
            return "<ul>\n" + "".join(f"<li>{entry}</li>\n" for entry in entries) + "</ul>" if entries else ""

        def item(one: Item) -> str:
            fix = f" Fix: <code>{_html(one.fix)}</code>" if one.fix else ""
            return _html(one.text) + fix + listed([f"<code>{_html(line)}</code>" for line in one.quoted])

        def table(section: Section) -> str:
            rows = ["<thead><tr>" + "".join(f"<th>{column}</th>" for column in section.columns) + "</tr></thead>"]
            for one in section.rows:
                cells = "".join(f"<td>{_cell(cell, _html, _html_link)}</td>" for cell in one.cells)
                rows.append(f'<tr class="{one.tone}">{cells}</tr>')
            return "\n".join(["<table>", *rows, "</table>"]) if section.rows else ""

        title, style = _html(self.title), files(__package__ or "").joinpath("document.css").read_text("utf-8")
        blocks = [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
            f"<title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n<h1>{title}</h1>",
            f'<p class="summary {self.tone}">{_html(self.summary)}</p>',
            listed([item(one) for one in self.items]),
        ]
        for section in self.sections:
            blocks += [
                f"<h{section.level}>{_html(section.title)}</h{section.level}>",
                section.lead and f"<p>{_html(section.lead)}</p>",
                table(section),
                listed([item(one) for one in section.items]),
            ]
        return "\n".join([*filter(None, blocks), "</body>\n</html>\n"])


def _cell(cell: str | Sequence[Link], text: Callable[[str], str], link: Callable[[str, str], str]) -> str:
    links = [Link(cell, None)] if isinstance(cell, str) else cell
    shown = (link(label, url) if url and re.match(r"(?i)https?://", url) else text(label) for label, url in links)
    return ", ".join(shown) or "-"


def _markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|&~#$]|^[-+](?!$)", r"\\\g<0>", one_line(text))
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", escaped)


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " if "`" in text else ""
    return f"{fence}{space}{one_line(text)}{space}{fence}"


def _markdown_link(label: str, url: str) -> str:
    return f"[{_markdown(label)}]({quote(url, safe=':/?#@!$&+,;=%', errors='replace')})"


def _html(text: str) -> str:
    return html.escape(one_line(text))


def _html_link(label: str, url: str) -> str:
    return f'<a href="{_html(url)}">{_html(label)}</a>'
