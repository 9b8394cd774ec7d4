"""The first run: name a wiki, sign in if it asks, pick pages, pull, connect an agent."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.widgets import Input

from ...agent.first_copy import begin_copy
from ...config.presets import PRESETS
from ...config.refs import SourceSpec, without_password
from ...mirror import sync
from ...mirror.actions.catalog import Catalog
from ...mirror.actions.init import Setup, first_source, next_step
from ...mirror.actions.selection import Selection
from ...mirror.choose.fitting import Pick
from ...mirror.offline import consent
from ...mirror.offline.store import searched
from ...mirror.sources.base import Deadline, Located, SignInError
from ...mirror.sources.detect import detect
from ..base_app import BaseApp
from ..flows.connecting import choose_and_connect
from ..flows.signing_in import sign_in
from ..jobs import explained
from ..keys import bind
from ..widgets.base import entitle
from ..widgets.styled_text import KeyBar, StyledText
from ..wording import key_hint
from .base import BaseScreen
from .dialogs import Confirm, TextDialog
from .picker import Picker

_PATIENCE = 120
_ABOUT = (
    "wikimem keeps a coding agent's memory files in sync with your team's wiki, and stops the agent from starting "
    "on stale ones.\n\nThere is no memory in this folder yet. Where is the wiki?"
)
_EXAMPLES = (
    ("https://wiki.example.org/wiki/Main_Page", "any page of a wiki"),
    ("git@example.org:team/handbook.git", "a git repository"),
    ("../team-notes", "a folder"),
)
_LAYOUTS = {"default": "memory/", "cline": "memory-bank/, as Cline does", "openclaw": "this folder, as OpenClaw does"}


def _preset_of(root: Path) -> str:
    return "cline" if (root / "memory-bank").is_dir() else "openclaw" if (root / "SOUL.md").is_file() else "default"


class Welcome(BaseScreen[None]):
    HELP = "Nothing is written until you have picked the pages. To look around first, quit and run: wikimem demo"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("go", "connect", "Connect", "wikimem init SOURCE", show=True),
        bind("no-wiki", "no_wiki", "Start without a wiki", "wikimem init", show=True),
        bind("preset", "layout", "Another tool's layout", "wikimem init --preset"),
        bind("untracked", "track", "Keep the pages out of git", "wikimem init --untracked"),
        bind("back", "app.quit", "Quit", show=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._address, self._status = Input(placeholder="Paste a URL or a path"), StyledText()
        self._trial = ExitStack()
        self._preset, self._untracked, self._choices = _preset_of(self.app.root), False, StyledText()

    def compose(self) -> ComposeResult:
        examples = StyledText(("\n".join(f"{address:<42}{what}" for address, what in _EXAMPLES), "dim"))
        box = Container(StyledText(_ABOUT), self._address, examples, self._choices, self._status, classes="dialog")
        entitle(box, "Welcome to wikimem")
        yield box
        yield KeyBar(self.hints, "f1")

    def on_mount(self) -> None:
        self._draw()

    def _draw(self) -> None:
        tracking = "kept out of git, as for a private wiki" if self._untracked else "committed with the project"
        self._choices.show(
            "\n",
            *key_hint("ctrl+l", f"Keep the files in {_LAYOUTS.get(self._preset, self._preset)}\n"),
            *key_hint("ctrl+t", f"The wiki's text is {tracking}"),
        )

    def action_layout(self) -> None:
        names = list(PRESETS)
        self._preset = names[(names.index(self._preset) + 1) % len(names)]
        self._draw()

    def action_track(self) -> None:
        self._untracked = not self._untracked
        self._draw()

    def on_unmount(self) -> None:
        self._trial.close()

    def on_input_submitted(self) -> None:
        self.action_connect()

    def action_connect(self) -> None:
        if address := self._address.value.strip():
            self.app.start(self._set_up, address)

    def action_no_wiki(self) -> None:
        self.app.start(self._set_up, None)

    async def _set_up(self, address: str | None) -> None:
        try:
            setup = await self.app.jobs.run(partial(Setup, self.app.root, self._preset))
            self._trial.enter_context(setup.trying())
            if address:
                await self._from_wiki(setup, address)
            elif await self.app.push_screen_wait(
                Confirm("Start without a wiki", "This writes starter files, to be linked to pages later.", "Create")
            ):
                await self._create(setup, None, ())
        except Exception as error:
            failure = explained(error)
            fix = failure.fix
            if any(f"wikimem {verb}" in fix for verb in ("doctor", "pull", "login")):  # These need a workspace.
                fix = "Check the address, the network and your access, then press enter again."
            self._status.show((f"✗ {failure.problem}", "bad"), f"\nFix: {fix}")

    async def _from_wiki(self, setup: Setup, address: str) -> None:
        app = self.app
        self._status.show((f"Looking at {without_password(address)} …", "warn"))
        located = await app.jobs.run(partial(detect, address, Deadline(30), root=setup.root), "Connecting")

        def propose() -> Selection:
            picks = setup.propose(located, Deadline(_PATIENCE))
            catalog = Catalog(setup.workspace, first_source(located))
            return Selection.proposed(catalog, picks, with_index=setup.preset.has_index)

        try:
            selection = await app.jobs.run(propose, "Reading pages")
        except SignInError as error:
            self._status.show((f"! {error.problem}", "warn"))
            if located.kind == "git":
                raise
            if not await sign_in(app, setup.site(located)):
                return
            selection = await app.jobs.run(propose, "Reading pages")
        self._status.show()
        app.push_screen(
            Picker("Pick the pages", selection, lambda: self._create(setup, located, selection.for_setup()))
        )

    async def _create(self, setup: Setup, located: Located | None, picks: Sequence[Pick]) -> None:
        app = self.app
        await app.jobs.run(partial(setup.create, located, picks, untracked=self._untracked))
        await app.reload()
        self.close()
        app.start(_finish, app, self._untracked)


async def _finish(app: BaseApp, untracked: bool) -> None:
    """Pull the new workspace, begin its offline copy, connect a host, and say what is left to do."""
    workspace = app.workspace
    await app.reload(await app.jobs.run(partial(sync.pull, workspace, progress=app.jobs.progress), "Pulling"))
    agreed = [source for source in searched(workspace) if await _agrees_to_copy(app, source)]
    app.start(_begin_copy, app, agreed, in_background=True)
    connected = await choose_and_connect(app)
    written = next_step(workspace, untracked=untracked, connected=bool(connected))
    await app.push_screen_wait(TextDialog("The memory is set up", [written + "\n\n" * bool(connected), *connected]))


async def _agrees_to_copy(app: BaseApp, source: SourceSpec) -> bool:
    """Only a wiki that is read with a sign-in needs the question."""
    about = (
        f"Keep an offline copy of {consent.extent(source)}, read with your sign-in? It stays in your own folder on "
        "this machine. The project's agent can search and read it."
    )
    is_needed = await app.jobs.run(partial(consent.is_needed, source), "Connecting")
    return is_needed and bool(await app.push_screen_wait(Confirm("Search the whole wiki", about, "Agree")))


async def _begin_copy(app: BaseApp, agreed: Sequence[SourceSpec]) -> None:
    work = partial(
        begin_copy, app.workspace, agreed.__contains__, lambda _, done, total: app.jobs.progress(done, total)
    )
    outcomes = await app.jobs.run(work, "Copying the wiki for search")
    await app.reload()
    if error := next((outcome.error for outcome in outcomes if outcome.error), None):
        app.tell_failure(f"The memory works, but has no copy for search. {error.message}", error.fix)
