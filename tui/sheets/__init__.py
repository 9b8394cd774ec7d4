"""Texts that lay themselves out at a width, for a `Viewer` to scroll through."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from textual.strip import Strip

from ..themes import Palette


class Layout(NamedTuple):
    height: int = 0
    line: Callable[[int], Strip] = lambda _: Strip([])
    """Called only for the lines on screen, so a long text opens as fast as a short one."""
    stops: Sequence[int] = ()
    """The lines at which a change starts."""
    opening: int = 0
    """The line that must be in view at first: the one with the first changed word."""


class Sheet(Protocol):
    def layout(self, width: int, palette: Palette) -> Layout:
        """Runs off the UI's thread."""
        ...
