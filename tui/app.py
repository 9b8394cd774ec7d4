"""The app: it holds the latest report, keeps it in step with the disk, and runs what the screens ask for."""

import asyncio
import gc
import os
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from ..config.errors import WikimemError
from ..config.settings import FILE_NAME
from ..config.text import printable
from ..mirror.report import Notice, Report
from ..mirror.workspace import Workspace, open_workspace
from . import themes
from .jobs import Jobs, explained
from .screens.base import WIDE, BaseScreen
from .screens.overview import Overview

_AGES_EVERY = 30


class WikimemApp(App[bool]):
    """Without a `workspace` it starts with the wizard. With a `command`, it returns True once that may start."""

    CSS_PATH = "app.tcss"
    TITLE = "wikimem"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False)]

    def __init__(
        self,
        root: Path,
        workspace: Workspace | None = None,
        report: Report | None = None,
        *,
        command: Sequence[str] = (),
        resolve: str | None = None,
    ) -> None:
        no_color = os.environ.pop("NO_COLOR", None)
        os.environ.update({"NO_COLOR": no_color} if no_color else {})  # An empty one means nothing.
        super().__init__(ansi_color=True if no_color else None)
        if no_color is not None:
            os.environ["NO_COLOR"] = no_color  # Textual takes it away, but an editor or the agent must inherit it.
        self.root, self.command, self.jobs = root, command, Jobs()
        self.report = report
        self.broken: WikimemError | None = None
        """Why there is no verdict, such as a typing error in the settings."""
        self._workspace, self._resolve = workspace, resolve
        self._failures = _own_failures(report) if report else ()
        self._flows: set[object] = set()
        self._reading = asyncio.Lock()
        self._seen: tuple[object, float] = (None, 0)
        self.animation_level = "none"
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        wanted = themes.PLAIN if no_color else themes.preferred_theme()
        # Assigning `theme` would have the styles parsed twice before the first paint.
        self.set_reactive(WikimemApp.theme, wanted if wanted in self.available_themes else themes.DARK.name)
        self.stylesheet.set_variables(self.get_css_variables())
        self.set_class(self.current_theme.dark, "-dark-mode", update=False)
        self.set_class(not self.current_theme.dark, "-light-mode", update=False)

    @property
    def workspace(self) -> Workspace:
        assert self._workspace, "Only the wizard runs without a workspace."
        return self._workspace

    @property
    def palette(self) -> themes.Palette:
        return themes.palette_of(self.current_theme)

    @property
    def notices(self) -> list[tuple[Notice, bool]]:
        """What is about no one file, and whether it is a failure."""
        if self.broken or not self.report:
            return [(Notice(self.broken.problem, self.broken.fix), True)] if self.broken else []
        down = [Notice(f"{source.name}: {source.error}", source.fix) for source in self.report.sources if source.error]
        failures = dict.fromkeys((*self._failures, *self.report.errors, *down))
        return [*((note, True) for note in failures), *((note, False) for note in self.report.notes)]

    def get_default_screen(self) -> Screen[Any]:
        return Overview()

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, lambda _: self._tell_screens())
        if not self._workspace:
            from .screens.wizard import Welcome

            self.push_screen(Welcome())
        elif self.command:
            self.action_review()
        elif self._resolve:
            self.start(self._only_resolve)

    def on_ready(self) -> None:
        gc.enable()  # The command line turns it off for the start.
        self.set_interval(1, lambda: self.start(self._follow))
        if self._workspace and not self.command:
            self.action_ask_wiki()

    async def _only_resolve(self) -> None:
        from .flows import resolve

        await resolve(self, [file for file in self.report.files if file.name == self._resolve] if self.report else [])
        self.exit()

    def start(self, flow: Callable[..., Awaitable[object]], *arguments: object) -> None:
        """Run a flow in a worker and show its failure. A key pressed twice runs it once."""

        async def guarded() -> None:
            try:
                await flow(*arguments)
            except Exception as error:
                failure = explained(error)
                self.tell(f"{failure.problem}\nFix: {failure.fix}", failed=True)
            finally:
                self._flows.discard(flow)

        if flow not in self._flows:
            self._flows.add(flow)
            self.run_worker(guarded)

    def tell(self, message: str, *, failed: bool = False) -> None:
        self.clear_notifications()
        severity, title, seconds = ("error", "Not done", 15) if failed else ("information", "", 4)
        self.notify(printable(message), title=title, severity=severity, timeout=seconds, markup=False)

    async def reload(self, after: Report | None = None) -> None:
        """Read the workspace again. `after` is the report of a run that asked the wiki."""
        if after:
            self._failures = _own_failures(after)
        async with self._reading:
            try:
                marks, self._workspace, self.report = await self.jobs.run(partial(_read, self.root))
                self.broken, self._seen = None, (marks, time.monotonic())
            except Exception as error:
                self.broken = explained(error)
        self._tell_screens()
        self.start_if_clean(after)

    def start_if_clean(self, confirmed: Report | None = None) -> None:
        """Never from under a dialog or an editor, which may hold a person's text."""
        report = confirmed or self.report
        is_idle = isinstance(self.screen, BaseScreen) and self.screen.MAY_LEAVE
        if self.command and report and report.ok and not self.broken and is_idle:
            self.exit(True)

    async def _follow(self) -> None:
        if self._workspace:
            marks, since = self._seen
            is_due = self.broken or time.monotonic() - since > _AGES_EVERY
            if is_due or marks != await self.jobs.run(partial(_marks, self._workspace)):
                await self.reload()

    def _tell_screens(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, BaseScreen) and screen.is_mounted:
                screen.redraw()

    def action_ask_wiki(self) -> None:
        self.start(self._ask_wiki)

    async def _ask_wiki(self) -> None:
        if not self.report:
            await self.reload()
        from ..mirror import sync

        ask = partial(sync.refresh, self.workspace, progress=self.jobs.progress)
        await self.reload(await self.jobs.run(ask, "Asking the wiki"))

    def action_review(self) -> None:
        from .screens.review import Review

        self.push_screen(Review())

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

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """The palette offers whatever the screen has a key for."""
        for binding in screen.keys() if isinstance(screen, BaseScreen) else ():
            detail = f"{self.get_key_display(binding)}   {binding.tooltip}"
            yield SystemCommand(binding.description, detail, partial(self.run_action, binding.action, screen))


def _own_failures(report: Report) -> tuple[Notice, ...]:
    """A source's failure is on record, and ends when anyone reaches it. The others last until the next run."""
    recorded = {f"{source.name}: {source.error}" for source in report.sources}
    return tuple(error for error in report.errors if error.message not in recorded)


def _read(root: Path) -> tuple[object, Workspace, Report]:
    from ..mirror import sync  # After the first paint, which thus does not depend on the workspace's size.

    if not (root / FILE_NAME).is_file():  # Or the workspace of a folder above would take its place.
        raise WikimemError(f"{FILE_NAME} is no longer there.", fix="Put it back, or quit and run: wikimem init")
    workspace = open_workspace(root)
    return _marks(workspace), workspace, sync.status(workspace)


def _marks(workspace: Workspace) -> object:
    """Changes whenever the report might."""
    files = [workspace.memory / f"{name}.md" for name in workspace.files()]
    marks: dict[Path, tuple[int, ...]] = {}
    for path in (workspace.root / FILE_NAME, workspace.state / "records.json", *files):
        with suppress(OSError):
            found = path.stat()
            marks[path] = (found.st_mtime_ns, found.st_size, found.st_ino)
    return marks
