"""The half of the app that screens and widgets use: the latest report, kept in step with the disk, and the jobs."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from textual import events
from textual.app import App
from textual.screen import Screen

from ..config.errors import WikimemError
from ..config.settings import FILE_NAME
from ..config.text import printable
from ..mirror.report import FileReport, Notice, Report
from ..mirror.workspace import Workspace, open_workspace
from . import themes
from .jobs import FLOW, Jobs, explained
from .type_ahead import TypeAhead

_AGES_EVERY = 30


class BaseApp(App[bool]):
    """Without a `workspace` it starts with the wizard. With a `command`, it returns True once that may start."""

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
        os.environ.update({"NO_COLOR": no_color} if no_color else {})  # An empty NO_COLOR counts as unset.
        super().__init__(ansi_color=True if no_color else None)
        if no_color is not None:
            os.environ["NO_COLOR"] = no_color  # Textual takes it away, but an editor or the agent must inherit it.
        self.root, self.command, self.jobs = root, command, Jobs()
        self.report = report
        self.until_exit = ExitStack()
        self.broken: WikimemError | None = None
        """Why there is no verdict, such as a typing error in the settings."""
        self._workspace, self._resolve = workspace, resolve
        self._failures = _own_failures(report) if report else ()
        self._flows: set[object] = set()
        self._acting: set[object] = set()
        """The flows that a person started."""
        self.type_ahead = TypeAhead(self, lambda: bool(self._acting - self.jobs.waiting_flows))
        self._reading = asyncio.Lock()
        self._seen: tuple[object, float] = (None, 0)
        self.animation_level = "none"
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        wanted = themes.PLAIN if no_color else themes.preferred_theme()
        # Assigning `theme` would have the styles parsed twice before the first paint.
        self.set_reactive(BaseApp.theme, wanted if wanted in self.available_themes else themes.DARK.name)
        self.stylesheet.set_variables(self.get_css_variables())
        self.set_class(self.current_theme.dark, "-dark-mode", update=False)
        self.set_class(not self.current_theme.dark, "-light-mode", update=False)

    def on_unmount(self) -> None:
        self.until_exit.close()

    @property
    def workspace(self) -> Workspace:
        assert self._workspace, "Only the wizard runs without a workspace."
        return self._workspace

    @property
    def files(self) -> Sequence[FileReport]:
        """The files of the latest report. There are none before the first."""
        return self.report.files if self.report else ()

    @property
    def palette(self) -> themes.Palette:
        return themes.palette_of(self.current_theme)

    @property
    def notices(self) -> list[tuple[Notice, bool]]:
        """Return the notices that are not about one file, each with whether it is a failure."""
        if self.broken or not self.report:
            return [(Notice(self.broken.problem, self.broken.fix), True)] if self.broken else []
        failures = dict.fromkeys((*self._failures, *self.report.errors, *self.report.source_errors))
        return [*((note, True) for note in failures), *((note, False) for note in self.report.notes)]

    def start(self, flow: Callable[..., Awaitable[object]], *arguments: object, in_background: bool = False) -> None:
        """Run a flow in a worker and show its failure. A key pressed twice runs it once.

        Later keys wait until it ends, or itself waits for a person or a wiki. They do not if it runs `in_background`.
        """

        async def guarded() -> None:
            FLOW.set(flow)
            try:
                await flow(*arguments)
            except Exception as error:
                failure = explained(error)
                self.tell_failure(failure.problem, failure.fix)
            finally:
                self._flows.discard(flow)
                self._acting.discard(flow)

        if flow not in self._flows:
            self._flows.add(flow)
            self._acting |= set() if in_background else {flow}
            self.run_worker(guarded)

    async def on_event(self, event: events.Event) -> None:
        if not self.type_ahead.holds(event):
            await super().on_event(event)

    async def push_screen_wait(self, screen: Screen[Any] | str, *, mode: str | None = None) -> Any:
        with self.jobs.waiting():
            return await super().push_screen_wait(screen, mode=mode)

    def tell(self, message: str, *, failed: bool = False) -> None:
        self.clear_notifications()
        severity, title, seconds = ("error", "Not done", 15) if failed else ("information", "", 4)
        self.notify(printable(message), title=title, severity=severity, timeout=seconds, markup=False)

    def tell_failure(self, problem: str, fix: str | None) -> None:
        self.tell(f"{problem}\nFix: {fix}" if fix else problem, failed=True)

    async def reload(self, after: Report | None = None) -> None:
        """Read the workspace again. `after` is the report of a run that asked the wiki."""
        if after:
            self._failures = _own_failures(after)
        async with self._reading:
            try:
                stats, self._workspace, self.report = await self.jobs.run(partial(_read, self.root))
                self.broken, self._seen = None, (stats, time.monotonic())
            except Exception as error:
                self.broken = explained(error)
        self.redraw_screens()
        self.start_if_clean(after)

    def redraw_screens(self) -> None:
        """Called when the report or the theme has changed."""

    def start_if_clean(self, confirmed: Report | None = None) -> None:
        """Called whenever the command may have become free to start."""

    def show_file(self, name: str) -> None:
        """Go to the overview, and select the file there."""

    async def _follow(self) -> None:
        if self._workspace:
            stats, since = self._seen
            is_due = self.broken or time.monotonic() - since > _AGES_EVERY
            if is_due or stats != await self.jobs.run(partial(_fingerprint, self._workspace)):
                await self.reload()

    def action_ask_wiki(self) -> None:
        self.start(self._ask_wiki, in_background=True)

    async def _ask_wiki(self) -> None:
        if not self.report:
            await self.reload()
        from ..mirror import sync

        ask = partial(sync.refresh, self.workspace, progress=self.jobs.progress)
        await self.reload(await self.jobs.run(ask, "Asking the wiki"))


def _own_failures(report: Report) -> tuple[Notice, ...]:
    """Return the errors to show until the next run. A source's recorded failure is left out: it may end sooner."""
    return tuple(error for error in report.errors if error not in report.source_errors)


def _read(root: Path) -> tuple[object, Workspace, Report]:
    from ..mirror import sync  # Imported after the first paint.

    if not (root / FILE_NAME).is_file():  # Otherwise a parent folder's workspace would be opened.
        raise WikimemError(f"{FILE_NAME} is no longer there.", fix="Put it back, or quit and run: wikimem init")
    workspace = open_workspace(root)
    return _fingerprint(workspace), workspace, sync.status(workspace)


def _fingerprint(workspace: Workspace) -> object:
    """Return a value that changes whenever the settings, the records or a memory file do."""
    files = [workspace.memory / f"{name}.md" for name in workspace.files()]
    stats: dict[Path, tuple[int, ...]] = {}
    for path in (workspace.root / FILE_NAME, workspace.state / "records.json", *files):
        with suppress(OSError):
            found = path.stat()
            stats[path] = (found.st_mtime_ns, found.st_size, found.st_ino)
    return stats
