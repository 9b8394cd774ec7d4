"""What the agent will get: the brief of a start, and what a typed prompt adds."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.widgets import Input

from ...agent.hosts import Host
from ...agent.preview import Preview, connected_hosts, preview
from ...config.text import count, listed, tokens
from ..jobs import explained
from ..keys import bind
from ..sheets import Sheet
from ..sheets.rows import RowCell, Rows, message, shown_lines
from ..widgets.base import entitle
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.viewer import Viewer
from ..wording import Piece, key_hint, tab_bar
from .base import BaseScreen

_TABS = ("At a start", "For a prompt")


class PreviewScreen(BaseScreen[None]):
    HELP = (
        "The very text that the host's hooks would hand to the agent, by what the wiki last said. "
        "Looking at it changes no memory file, and does not count as a start. A prompt is not stored or sent anywhere."
    )
    AUTO_FOCUS = "Viewer"
    DEFAULT_CSS = """
    PreviewScreen #preview-notes { padding: 0 1; max-height: 6; }
    PreviewScreen #prompt { border: round $foreground 28%; background: $background; background-tint: $background 0%; }
    PreviewScreen #prompt:focus { border: round $primary; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("tab-1", "tab(0)", "Show what a start gives", "wikimem brief"),
        bind("tab-2", "tab(1)", "Type a prompt"),
        bind("filter", "next_host", "Next connected host"),
        bind("next", "jump(1)", "Next file"),
        bind("previous", "jump(-1)", "Previous file"),
        bind("pull", "pull", "Pull all files", "wikimem pull"),
        bind("reload", "app.ask_wiki", "Ask the wiki again", "wikimem check --no-pull"),
        bind("down", "scroll(1)"),
        bind("up", "scroll(-1)"),
        bind("back", "leave", "Back"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._tab, self._prompt = 0, ""
        self._hosts: Sequence[Host] = ()
        self._host: Host | None = None
        self._shown: Preview | None = None
        self._heading, self._notes = StyledText(classes="heading"), StyledText(id="preview-notes")
        self._tabs, self._viewer = StyledText(id="tabs"), Viewer()
        self._input = Input(placeholder="Type a prompt, and press enter", id="prompt")
        entitle(self._input, "Prompt")
        self._input.display = False
        self._panel = Container(self._tabs, self._input, self._viewer, id="detail", classes="panel")

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._notes, self._panel, KeyBar(self.hints, help_key="f1"))

    def on_mount(self) -> None:
        self.redraw()

    def hints(self) -> Sequence[tuple[str, str]]:
        if self._input.has_focus:
            return [("enter", "Try it"), ("down", "Scroll"), ("escape", "Stop typing")]
        return [
            ("2", "Type a prompt"),
            ("1", "At a start") if self._tab else ("n", "Next file"),
            *[("f", "Next host")] * (len(self._hosts) > 1),
            ("escape", "Back"),
        ]

    def redraw(self) -> None:
        self._tabs.show(*tab_bar(_TABS, self._tab))
        self.run_worker(self._load, exclusive=True)

    async def _load(self) -> None:
        app, prompt = self.app, self._prompt if self._tab else None
        try:
            if app.broken:
                raise app.broken
            self._hosts = await app.jobs.run(partial(connected_hosts, app.workspace))
            self._host = self._host if self._host in self._hosts else next(iter(self._hosts), None)
            work = partial(preview, app.workspace, self._host, prompt)
            self._shown = await app.jobs.run(work, "Searching" if prompt else "")
        except Exception as error:
            self._shown, failure = None, explained(error)
            sheet = partial(message, f"{failure.problem}\nFix: {failure.fix}")
        else:
            sheet = partial(_sheet, self._shown.texts) if self._shown.texts else partial(message, self._why_nothing())
        texts = self._shown.texts if self._shown else ()
        size = count(sum(map(tokens, texts)), "token") + (f" in {len(texts)} parts" if texts[1:] else "")
        self._heading.show((f"What {self._host.title if self._host else 'the agent'} gets", "strong"))
        self._notes.show(*[piece for note in self._remarks() for piece in ("\n", *note)][1:])
        entitle(self._panel, "", size if texts else "")
        self._viewer.show(sheet, (prompt, self._host))

    def _remarks(self) -> list[list[Piece]]:
        shown, host, notes = self._shown, self._host, list[list[Piece]]()
        if not shown:
            return notes
        if shown.to_pull:
            text = f"Not the final text: a start first pulls {listed(shown.to_pull)}.  "
            notes.append([("! ", "warn"), text, *key_hint("p", "Pull now")])
        if shown.stopped_by:
            notes.append([("✗ ", "bad"), f"Prompts are stopped by {listed(shown.stopped_by)}."])
        if not host:
            notes.append([("! ", "warn"), "No host is connected: ", ("wikimem connect HOST", "code")])
        elif not host.hooks:
            notes.append([("It gets this only if it runs `wikimem brief --start`, as AGENTS.md asks.", "dim")])
        elif not host.delivers_at_start:
            notes.append([(f"{host.title} gets the text of a start with its first prompt.", "dim")])
        return notes

    def _why_nothing(self) -> str:
        host = self._host
        if not self._tab:
            return "Nothing: the host has no start hook. `wikimem doctor` has the fix."
        if self._shown and self._shown.stopped_by:
            return "Nothing: no prompt reaches the agent while the memory is blocked."
        if host and not host.hooks:
            return "Nothing: this host has no hook that sees a prompt."
        if not self.app.workspace.settings.suggest:
            return "Nothing: the setting `suggest` is off."
        return "Nothing: no section of the wiki clearly bears on it, beyond what a start loads." if self._prompt else ""

    def action_tab(self, tab: int) -> None:
        self._tab, self._input.display = tab, bool(tab)
        self.set_focus(self._input if tab else self._viewer)
        self.redraw()

    def on_input_submitted(self) -> None:
        self._prompt = self._input.value.strip()
        self._input.select_all()  # It keeps the focus, so that the letters of another prompt run no keys.
        self.redraw()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if len(event.style.meta.get("key", "")) == 1:  # A click on such a key would otherwise type it.
            self.set_focus(self._viewer)

    def action_next_host(self) -> None:
        if self._host in self._hosts:
            self._host = self._hosts[(self._hosts.index(self._host) + 1) % len(self._hosts)]
            self.redraw()

    def action_scroll(self, step: int) -> None:
        self._viewer.scroll_relative(y=step, animate=False)

    def action_jump(self, step: int) -> None:
        self._viewer.action_jump(step)

    def action_pull(self) -> None:
        from ..flows.files import pull

        self.app.start(pull, self.app, [])

    def action_leave(self) -> None:
        if self._input.has_focus:
            self.set_focus(self._viewer)
        else:
            self.action_back()


def _sheet(texts: Sequence[str]) -> Sheet:
    """Show the text as the agent reads it, unrendered. Only the lines that start a section or a file stand out."""
    lines = shown_lines("\n\n".join(texts))
    tones = ["key" if line.startswith("===== ") else "strong" if line.startswith("#") else "" for line in lines]
    rows = [(RowCell(line, tone),) for line, tone in zip(lines, tones, strict=True)]
    return Rows(rows, [0, *(n for n, tone in enumerate(tones) if tone == "key")])
