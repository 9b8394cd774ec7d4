"""The base of the screens that list files: it binds each remedy's key to its flow."""

from typing import ClassVar

from textual.binding import BindingType

from ...mirror.report import FileReport
from ..keys import bind
from ..remedies import REMEDIES
from .list_screen import ListScreen


class FileScreen(ListScreen):
    """A screen with a selected file, to which every remedy applies."""

    BINDINGS: ClassVar[list[BindingType]] = [
        *(bind(name, f"remedy('{name}')", remedy.label, remedy.command) for name, remedy in REMEDIES.items()),
        bind("settings", "settings", "Settings"),
        bind("preview", "preview", "What the agent gets", "wikimem brief"),
    ]
    MAY_LEAVE = True

    def selected(self, remedy: str) -> list[FileReport]:
        """The files that this remedy is for."""
        return []

    def action_remedy(self, name: str) -> None:
        from ..flows import files as flows
        from ..inheritance import refusal

        files = self.selected(name)
        if failure := self.app.broken or next(filter(None, (refusal(file, name) for file in files)), None):
            self.app.tell_failure(failure.problem, failure.fix)
        elif files or name in ("pull", "link", "login", "allow"):
            self.app.start(getattr(flows, name), self.app, files)

    @property
    def selected_name(self) -> str | None:
        return next((file.name for file in self.selected("settings")), None)

    def action_settings(self) -> None:
        from .settings import SettingsScreen

        self.app.push_screen(SettingsScreen(self.selected_name))

    def action_preview(self) -> None:
        from .preview import PreviewScreen

        self.app.push_screen(PreviewScreen())

    def action_details(self) -> None:
        from .dialogs import show_details

        show_details(self.app)

    def on_screen_resume(self) -> None:
        self.app.start_if_clean()
