"""Markdown as it is shown."""

import pytest

from wikimem.tui import themes
from wikimem.tui.sheets.diff import changed_words
from wikimem.tui.sheets.page import MarkdownSheet

TABLE = """\
| Service | Health check | Notes |
|---|---|---|
| authentication | `/_cluster/health` | Restart it only after the queue has drained, and tell the on-call engineer. |
| api | `/healthz` | |
"""


def strips(text, width=60, theme=themes.DARK, **options):
    layout = MarkdownSheet(text, **options).layout(width, themes.palette_of(theme))
    return [layout.line(y) for y in range(layout.height)]


def shown(*arguments, **options):
    return "\n".join(strip.text for strip in strips(*arguments, **options))


@pytest.mark.parametrize("theme", [themes.DARK, themes.LIGHT])
def test_code_is_highlighted_in_the_themes_own_tones(theme):
    code = "```python\nif ready:  # soon\n    ship('it')\n```\n"
    colours = {s.text.strip(): s.style and s.style.color for strip in strips(code, theme=theme) for s in strip}
    palette = themes.palette_of(theme)
    assert [colours[text] for text in ("if", "# soon", "it")] == [palette[t].color for t in ("key", "dim", "good")]


@pytest.mark.parametrize("language", ["", "sh", "no-such-language"])
def test_a_long_line_of_code_is_wrapped_and_not_cut(language):
    line = "make deploy " + "x" * 70 + " ENV=staging"
    assert "".join(shown(f"```{language}\n{line}\n```\n", 30).split()) == line.replace(" ", "")


def test_a_link_shows_its_text_and_its_address_only_to_whoever_vouches():
    text = "See [the runbook](https://example.org/r) or <https://example.org/faq>."
    assert shown(text).strip() == "See the runbook or https://example.org/faq."
    assert not any(segment.style and segment.style.link for strip in strips(text) for segment in strip)
    assert "https://example.org/r" in shown(text, with_addresses=True)


@pytest.mark.parametrize("width", [20, 36, 41, 42, 43, 44, 50, 76, 200])
def test_a_table_breaks_no_word(width):
    words = {word.strip("`") for word in TABLE.replace("|", " ").split() if "---" not in word}
    assert words <= {word.rstrip(":") for word in shown(TABLE, width).split()}
    assert ("Service: api" in shown(TABLE, width)) == (width < 43)


def test_a_line_that_keeps_only_a_space_or_a_full_stop_has_no_marked_words():
    assert changed_words(["Write one entry a day."], ["Being rewritten."]) == ([()], [()])
    assert changed_words(["On Tuesday."], ["On Friday."]) == ([[(3, 10)]], [[(3, 9)]])
