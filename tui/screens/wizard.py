"""The first run: name a wiki, sign in if it asks, pick pages, pull."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widgets import Input

from ...config.refs import without_password
from ...mirror import sync
from ...mirror.propose import Pick
from ...mirror.setup import Setup
from ...mirror.sources.base import Deadline, Located, SignInError
from ...mirror.sources.detect import detect
from ..browsing import PATIENCE, sign_in
from ..jobs import explained
from ..widgets.base import entitle
from ..widgets.words import KeyBar, Words
from .base import Page
from .dialogs import Confirm
from .picker import Picker

_ABOUT = (
    "wikimem keeps a coding agent's memory files in sync with your team's wiki, and stops the agent from starting "
    "on stale ones.\n\nThere is no memory in this folder yet. Where is the wiki?"
)
_EXAMPLES = (
    ("https://wiki.example.org/wiki/Main_Page", "any page of a wiki"),
    ("git@example.org:team/handbook.git", "a git repository"),
    ("../team-notes", "a folder"),
)


class Welcome(Page[None]):
    HELP = "Nothing is written until you have picked the pages. To look around first, quit and run: wikimem demo"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "connect", "Connect", tooltip="wikimem init SOURCE"),
        Binding("ctrl+n", "no_wiki", "Start without a wiki", tooltip="wikimem init"),
        Binding("escape", "app.quit", "Quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._address, self._status = Input(placeholder="Paste a URL or a path"), Words()
        self._trial = ExitStack()

    def compose(self) -> ComposeResult:
        examples = Words(("\n".join(f"{address:<42}{what}" for address, what in _EXAMPLES), "dim"))
        box = Container(Words(_ABOUT), self._address, examples, self._status, classes="dialog")
        entitle(box, "Welcome to wikimem")
        yield box
        yield KeyBar(self.hints, "f1")

    def on_unmount(self) -> None:
        self._trial.close()

    def on_input_submitted(self) -> None:
        self.action_connect()

    def action_connect(self) -> None:
        if address := self._address.value.strip():
            self.hub.start(self._set_up, address)

    def action_no_wiki(self) -> None:
        self.hub.start(self._set_up, None)

    async def _set_up(self, address: str | None) -> None:
        try:
            setup = await self.hub.jobs.run(partial(Setup, self.hub.root))
            self._trial.enter_context(setup.trying())
            if address:
                await self._from_wiki(setup, address)
            elif await self.hub.push_screen_wait(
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
        app = self.hub
        self._status.show((f"Looking at {without_password(address)} …", "warn"))
        located = await app.jobs.run(partial(detect, address, Deadline(30), root=setup.root), "Connecting")

        def propose() -> list[Pick]:
            return setup.propose(located, Deadline(PATIENCE))

        try:
            picks = await app.jobs.run(propose, "Reading pages")
        except SignInError as error:
            self._status.show((f"! {error.problem}", "warn"))
            if located.kind == "git":
                raise
            if not await sign_in(app, setup.site(located)):
                return
            picks = await app.jobs.run(propose, "Reading pages")
        self._status.show()
        app.push_screen(Picker(setup, located, picks, partial(self._create, setup, located)))

    async def _create(self, setup: Setup, located: Located | None, picks: Sequence[Pick]) -> None:
        app = self.hub
        workspace = await app.jobs.run(partial(setup.create, located, picks))
        await app.reload()
        self.close()
        await app.reload(await app.jobs.run(partial(sync.pull, workspace, progress=app.jobs.progress), "Pulling"))
        app.tell(f"Wrote wikimem.yaml and {workspace.settings.memory}/. Commit them, then: wikimem connect HOST")
