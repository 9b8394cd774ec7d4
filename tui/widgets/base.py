"""What every widget here needs."""

from typing import ClassVar

from rich.style import Style
from textual import getters
from textual.binding import BindingType
from textual.content import Content
from textual.geometry import Region
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from ...config.text import one_line
from ..base_app import BaseApp
from ..keys import bind


def entitle(widget: Widget, title: str, subtitle: str = "") -> None:
    """Set a widget's border titles as plain text; a `str` would be read as markup."""
    widget.border_title = Content(one_line(title)) if title else None
    widget.border_subtitle = Content(one_line(subtitle)) if subtitle else None


class Lines(ScrollView, can_focus=True):
    """Draws only the lines that are on screen."""

    app = getters.app(BaseApp)
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("down", "scroll_down"),
        bind("up", "scroll_up"),
    ]
    paper = Style()
    """The widget's own colours, which are too slow to work out for every line."""

    def render_lines(self, crop: Region) -> list[Strip]:
        self.paper = self.rich_style
        return super().render_lines(crop)
