"""What the screens share.

A new screen is a `BaseScreen` that composes its widgets and a `KeyBar`, plus one binding in `Overview` that opens it.
The footer, the help and the command palette are all made from its bindings; `keys.bind` makes them.
"""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from textual import getters
from textual.binding import Binding, BindingType
from textual.screen import Screen

from ..base_app import BaseApp
from ..keys import bind, first_key

T = TypeVar("T")

WIDE = 130


class BaseScreen(Screen[T]):
    app = getters.app(BaseApp)
    BINDINGS: ClassVar[list[BindingType]] = [bind("help", "help")]
    HELP = ""
    MAY_LEAVE = False
    """Whether the gate may close the app while this screen is on top."""

    def __init__(self) -> None:
        super().__init__()
        # Textual would only add this after it has painted the screen once.
        self.add_class("-wide" if self.app.size.width >= WIDE else "-narrow", update=False)

    def keys(self) -> list[Binding]:
        """Return the bindings that have a description, this class's own first."""
        classes = type(self).__mro__[: type(self).__mro__.index(BaseScreen)]
        bindings = (binding for cls in classes for binding in vars(cls).get("BINDINGS", ()))
        return [binding for binding in bindings if isinstance(binding, Binding) and binding.description]

    def hints(self) -> Sequence[tuple[str, str]]:
        """Return (key, label) pairs for the footer, the most useful first."""
        return [(first_key(binding.key), binding.description) for binding in self.keys() if binding.show]

    def on_descendant_focus(self) -> None:
        self.query("KeyBar").refresh()

    def redraw(self) -> None:
        """Called when there is a new report."""

    async def may_discard(self) -> bool:
        """Whether the screen may close. One that holds unsaved work asks first."""
        return True

    def action_back(self) -> None:
        self.app.start(self._back)

    async def _back(self) -> None:
        if await self.may_discard():
            self.close()

    def close(self, result: T | None = None) -> None:
        """Close this screen, and any that was opened on top while it waited for a job."""
        while self in self.app.screen_stack[:-1]:
            self.app.screen.dismiss()
        if self in self.app.screen_stack:
            self.dismiss(result)

    def action_help(self) -> None:
        from .dialogs import Help

        self.app.push_screen(Help(self.HELP or "", self.keys()))
