"""What the screens share.

A new screen is a `BaseScreen` that composes its widgets and a `KeyBar`, plus one binding in `Overview` that opens it.
The footer, the help and the command palette are all made from its bindings; a binding's `tooltip` is the command
that does the same.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, TypeVar

from textual.binding import Binding, BindingType
from textual.screen import Screen

from ...mirror.report import FileReport
from ..remedies import REMEDIES
from ..widgets.base import app_of

if TYPE_CHECKING:
    from ..app import WikimemApp

T = TypeVar("T")

WIDE = 130


class BaseScreen(Screen[T]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,f1", "help", show=False)]
    HELP = ""
    MAY_LEAVE = False
    """Whether the gate may close the app while this screen is on top."""

    def __init__(self) -> None:
        super().__init__()
        # Textual would only add this after it has painted the screen once.
        self.add_class("-wide" if self.hub.size.width >= WIDE else "-narrow", update=False)

    @property
    def hub(self) -> "WikimemApp":
        return app_of(self)

    def keys(self) -> list[Binding]:
        """The described bindings, this class's own first."""
        classes = type(self).__mro__[: type(self).__mro__.index(BaseScreen)]
        bindings = (binding for cls in classes for binding in vars(cls).get("BINDINGS", ()))
        return [binding for binding in bindings if isinstance(binding, Binding) and binding.description]

    def hints(self) -> Sequence[tuple[str, str]]:
        """For the footer, the most useful first."""
        return [(binding.key.partition(",")[0], binding.description) for binding in self.keys() if binding.show]

    def redraw(self) -> None:
        """Called when there is a new report."""

    async def may_discard(self) -> bool:
        """A screen that holds unsaved work asks first."""
        return True

    def action_back(self) -> None:
        self.hub.start(self._back)

    async def _back(self) -> None:
        if await self.may_discard():
            self.close()

    def close(self, result: T | None = None) -> None:
        """Also closes whatever was opened on top while this screen was waiting for a job."""
        while self in self.hub.screen_stack[:-1]:
            self.hub.screen.dismiss()
        if self in self.hub.screen_stack:
            self.dismiss(result)

    def action_help(self) -> None:
        from .dialogs import Help

        self.hub.push_screen(Help(self.HELP or "", self.keys()))


class FilePage(BaseScreen[None]):
    """A screen with a selected file, to which every remedy applies."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(remedy.key, f"remedy('{name}')", remedy.label, show=False, tooltip=remedy.command)
        for name, remedy in REMEDIES.items()
    ]
    MAY_LEAVE = True

    def selected(self, remedy: str) -> list[FileReport]:
        """The files that this remedy is for."""
        return []

    def action_remedy(self, name: str) -> None:
        from .. import flows

        files = self.selected(name)
        if self.hub.broken:
            self.hub.tell(f"{self.hub.broken.problem}\nFix: {self.hub.broken.fix}", failed=True)
        elif files or name in ("pull", "link", "login", "allow"):
            self.hub.start(getattr(flows, name), self.hub, files)

    def action_details(self) -> None:
        from .dialogs import show_details

        show_details(self.hub)

    def on_screen_resume(self) -> None:
        self.hub.start_if_clean()
