"""The app: which screen opens first, the keys that work everywhere, and when the gate lets a command start."""

import gc
from typing import TYPE_CHECKING, Any, ClassVar

from textual.binding import BindingType
from textual.screen import Screen

from ..mirror.report import Report
from . import themes
from .base_app import BaseApp
from .keys import bind
from .screens.base import WIDE, BaseScreen
from .screens.overview import Overview

if TYPE_CHECKING:
    from textual.command import Provider


def _palette() -> "type[Provider]":
    from .palette import Everything

    return Everything


class WikimemApp(BaseApp):
    COMMANDS = {_palette}  # noqa: RUF012
    CSS_PATH = "app.tcss"
    TITLE = "wikimem"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [bind("quit", "quit")]

    def get_default_screen(self) -> Screen[Any]:
        return Overview()

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, lambda _: self.redraw_screens())
        if not self._workspace:
            from .screens.wizard import Welcome

            self.push_screen(Welcome())
        elif self.command:
            self.action_review()
        elif self._resolve:
            self.start(self._only_resolve)

    def on_ready(self) -> None:
        gc.enable()  # The command line turns it off for the start.
        self.set_interval(1, lambda: self.start(self._follow, in_background=True))
        if self._workspace and not self.command:
            self.action_ask_wiki()

    async def _only_resolve(self) -> None:
        from .flows.files import resolve

        await resolve(self, [file for file in self.files if file.name == self._resolve])
        self.exit()

    def start_if_clean(self, confirmed: Report | None = None) -> None:
        """Exit to start the command once nothing blocks, unless a dialog or an editor is open."""
        report = confirmed or self.report
        is_idle = self.screen_stack and isinstance(self.screen, BaseScreen) and self.screen.MAY_LEAVE
        if self.command and report and report.ok and not self.broken and is_idle:
            self.exit(True)

    def redraw_screens(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, BaseScreen) and screen.is_mounted:
                screen.redraw()

    def action_review(self) -> None:
        from .screens.review import Review

        self.push_screen(Review())

    def action_command_palette(self) -> None:
        from textual.command import CommandPalette

        if not isinstance(self.screen, CommandPalette):
            self.push_screen(CommandPalette(placeholder="Find a command, file or setting", id="--command-palette"))

    def action_toggle_dark(self) -> None:
        if not self.no_color:
            self.theme = themes.LIGHT.name if self.current_theme.dark else themes.DARK.name
            themes.remember_theme(self.theme)

    async def action_quit(self) -> None:
        self.start(self._quit)

    async def _quit(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, BaseScreen) and not await screen.may_discard():
                return
        self.exit(False)

    def show_file(self, name: str) -> None:
        overview = next(screen for screen in self.screen_stack if isinstance(screen, Overview))
        while self.screen is not overview:
            self.pop_screen()
        overview.go_to(name)
