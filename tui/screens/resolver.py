"""Settling a file conflict by conflict. Nothing is written until the person confirms."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container

from ...config.text import count
from ...mirror import sync
from ...mirror.actions.conflicts import FileChanged, PendingMerge, pending_merge, resolve
from ...mirror.report import FileReport
from ..editing import edited
from ..keys import bind
from ..resolution import Choice, How, Resolution
from ..sheets import conflicts
from ..sheets.diff import Diff, Pair
from ..widgets.base import entitle
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.table import Column, Row
from ..widgets.viewer import Viewer
from ..wording import Piece, key_hint, last_edit
from .base import BaseScreen
from .dialogs import Choose, Confirm, TextDialog

_TAKE = "wikimem resolve FILE --take"
_SCISSORS = "-------- Write the result above this line. What follows is only for reading. --------"


class Resolver(BaseScreen[bool]):
    HELP = (
        "Each contested sentence is a conflict of its own. Whatever merged cleanly is in the result already. "
        "Base is the text before either side changed it."
    )
    AUTO_FOCUS = "#result"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("wiki", "take('wiki')", "Wiki", f"{_TAKE} wiki", show=True),
        bind("local", "take('local')", "Local", f"{_TAKE} local", show=True),
        bind("both", "take('both')", "Both", f"{_TAKE} both", show=True),
        bind("suggestion", "take('suggestion')", "Suggested", show=True),
        bind("edit", "edit", "Edit", show=True),
        bind("undo", "undo", "Undo", show=True),
        bind("conflicts", "list", "List", show=True),
        bind("back", "back", "Cancel", show=True),
        bind("wiki-for-the-rest", "take_for_the_rest('wiki')", "Wiki for the rest", f"{_TAKE} wiki", show=True),
        bind("local-for-the-rest", "take_for_the_rest('local')", "Local for the rest", f"{_TAKE} local", show=True),
        replace(bind("next", "move(1)", "Next", show=True), priority=True),  # A pane would jump within itself.
        replace(bind("previous", "move(-1)", "Previous", show=True), priority=True),
        bind("editor", "editor", "Edit in $EDITOR", "wikimem resolve FILE --edit", show=True),
        bind("go", "confirm", "Write the file"),
        bind("save", "confirm"),
    ]

    def __init__(self, pending: PendingMerge, file: FileReport) -> None:
        super().__init__()
        self._pending: PendingMerge = pending
        self._file, self.state = file, Resolution(pending.merge)
        self._is_writing = False
        self._heading, self._news = StyledText(classes="heading"), StyledText(classes="lead")
        self._panes = {
            name: Viewer(id=name, anchored=True) for name in ("wiki", "local", "base", "suggestion", "result")
        }
        self._keybar = KeyBar(self.hints)

    def compose(self) -> ComposeResult:
        *sides, result = (pane.add_class("panel") for pane in self._panes.values())
        yield from (self._heading, self._news, Container(*sides, id="sides"), result, self._keybar)

    def on_mount(self) -> None:
        self._draw()

    def hints(self) -> Sequence[tuple[str, str]]:
        state = self.state
        idle = "s" * (state.conflict.suggestion is None) + "nNC" * (len(state.conflicts) == 1) + "WL" * (state.open < 2)
        hints = [hint for hint in super().hints() if hint[0] not in list(idle)]
        if not state.open:
            return [("enter", "Write the file"), *hints]
        return [("enter", "Go on"), *hints] if state.choices[state.at] else hints

    @property
    def _theirs(self) -> str:
        return "Other branch" if self._pending.kind == "git" else "Wiki"

    def _draw(self) -> None:
        state, panes, conflict = self.state, self._panes, self.state.conflict
        place = f"  conflict {state.at + 1} of {len(state.conflicts)}: {conflict.reason}"
        self._heading.show((f"Resolve {self._file.name}", "strong"), place)
        choice = state.choices[state.at]
        theirs = self._theirs
        sides = {
            "wiki": (f"w {theirs}", conflict.wiki, conflict.local, "chosen"),
            "local": ("l Local", conflict.local, conflict.wiki, "chosen"),
            "base": ("Base", conflict.base, conflict.wiki, ""),
            "suggestion": ("s Suggested", conflict.suggestion or "", conflict.local, "chosen"),
        }
        for name, (title, text, rival, tone) in sides.items():
            is_taken = bool(choice and name in (("wiki", "local") if choice.how == "both" else (choice.how,)))
            by = last_edit(self._file.links) if name == "wiki" and theirs == "Wiki" else ""
            entitle(panes[name].set_class(is_taken, "-taken"), title + (" ✓ taken" if is_taken else ""), by)
            panes[name].show(partial(conflicts.side, text, conflict.base or rival, rival, tone))
        panes["suggestion"].display = conflict.suggestion is not None
        panes["base"].set_class(conflict.suggestion is None, "-alone")
        left = f"{count(state.open, 'conflict')} to decide" if state.open else "all decided: enter writes the file"
        entitle(panes["result"], f"Result · {left}")
        panes["result"].show(partial(conflicts.result, state.chunks, tuple(state.choices), state.at))
        self._keybar.refresh()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (
            self._is_writing and action in ("take", "take_for_the_rest", "list", "edit", "editor", "undo", "back")
        )

    def action_take(self, how: How) -> None:
        if not self.state.take(how):
            self.app.tell("These two changes do not combine by themselves. Press e to write a combination.")
        self._draw()

    def action_take_for_the_rest(self, how: Literal["wiki", "local"]) -> None:
        self.state.take_for_the_rest(how)
        self._draw()

    def action_list(self) -> None:
        self.app.start(self._list)

    async def _list(self) -> None:
        state, rows = self.state, list[Row]()
        room = 47 if self.has_class("-wide") else 24  # What each side's column has at the least.
        for n, (one, choice) in enumerate(zip(state.conflicts, state.choices, strict=True)):
            taken = (f"✓ {choice.how}", "good") if choice else ("? open", "warn")
            sides = conflicts.excerpt(one.wiki, one.local, room), conflicts.excerpt(one.local, one.wiki, room)
            rows.append(Row(str(n), (str(n + 1), taken, *sides)))
        columns = (Column("#", right=True), Column("Choice"), Column(self._theirs, 10), Column("Local", 10))
        if key := await self.app.push_screen_wait(Choose("Conflicts", columns, rows, str(state.at))):
            state.at = int(key)
            self._draw()

    def action_move(self, step: int) -> None:
        self.state.move(step)
        self._draw()

    def action_undo(self) -> None:
        if not self.state.undo():
            self.app.tell("There is no choice to undo.")
        self._draw()

    def action_edit(self) -> None:
        from .writing import Writing

        async def use(text: str) -> None:
            self.state.write(text)
            self._draw()

        sides = partial(Diff, Pair("- wiki, + local", self.state.conflict.wiki, self.state.conflict.local))
        title = f"Edit conflict {self.state.at + 1} of {self._file.name}"
        self.app.push_screen(Writing(title, self._file.name, self.state.text_of(self.state.at), sides, use))

    def action_editor(self) -> None:
        self.app.start(self._edit_outside)

    async def _edit_outside(self) -> None:
        conflict, before = self.state.conflict, self.state.text_of(self.state.at).rstrip()
        sides = {self._theirs: conflict.wiki, "Local": conflict.local, "Base": conflict.base}
        beneath = "".join(f"\n\n{name}:\n{text.strip() or '(nothing)'}" for name, text in sides.items()) + "\n"
        draft = edited(self.app, self._file.name, f"{before}\n\n{_SCISSORS}{beneath}")
        text, scissors, rest = draft.partition(_SCISSORS)
        if text.rstrip() != before or not scissors:
            self.state.write(text, stay=not scissors)  # Without that line, the sides may have come along.
            self._draw()
        elif rest.strip() != beneath.strip():
            kept = self._kept([Choice("edited", draft)])
            self.app.tell(f"Only the text above the dashed line is used, and that is unchanged.{kept}", failed=True)

    async def may_discard(self) -> bool:
        made = len(self.state.choices) - self.state.open
        question = Confirm("Nothing is written yet", f"You have made {count(made, 'choice')}.", "Discard and leave")
        return not made or bool(await self.app.push_screen_wait(question))

    def redraw(self) -> None:
        if self.app.screen is self and not (self._is_writing or self.app.broken):
            self.app.start(self._follow, in_background=True)

    async def _follow(self) -> None:
        latest = await self.app.jobs.run(partial(pending_merge, self.app.workspace, self._file.name))
        if self.app.screen is self and not self._is_writing:
            await self._catch_up(latest)

    async def _catch_up(self, latest: PendingMerge | None) -> bool:
        """Return whether the file or the wiki has changed from what is on screen."""
        shown = self._pending
        if latest and (latest.raw, latest.marks, latest.kind) == (shown.raw, shown.marks, shown.kind):
            return False
        if not latest or not latest.merge.conflicts or (latest.kind == "held" and latest.marks != shown.marks):
            kept = self._kept([choice for choice in self.state.choices if choice])
            news = f"{shown.name} changed meanwhile and has no conflict any more, so nothing was written.{kept}"
            await self.app.push_screen_wait(TextDialog("Settled elsewhere", [news]))
            self.close(False)
            return True
        self._pending = latest
        self.state, lost = self.state.carried_to(latest.merge)
        made = len(self.state.choices) - self.state.open
        what = "wiki" if latest.marks != shown.marks else "file"
        news = f"! The {what} changed meanwhile. {count(made, 'choice')} kept, {len(lost)} dropped.{self._kept(lost)} "
        pieces: list[Piece] = [(news, "warn"), *([] if self.state.open else key_hint("enter", "writes the new result"))]
        self._news.show(*pieces)
        self._draw()
        return True

    def _kept(self, lost: Sequence[Choice]) -> str:
        if not (text := "\n".join(choice.text for choice in lost if choice.how == "edited")):
            return ""
        path = self.app.workspace.keep_draft(self._file.name, text)
        return f" What you wrote is in {path.relative_to(self.app.root).as_posix()}."

    def action_confirm(self) -> None:
        if self.state.open and self.state.choices[self.state.at]:
            self.state.move_to_open()
            self._draw()
        elif self.state.open:
            self.app.tell(f"{count(self.state.open, 'conflict')} left to decide: w takes the wiki's text, l the local.")
        else:
            self.app.start(self._write)

    async def _write(self) -> None:
        app, name = self.app, self._file.name
        latest = partial(pending_merge, app.workspace, name)
        self._is_writing = True
        try:
            await app.jobs.run(partial(sync.refresh, app.workspace, [name], timeout=5), "Asking the wiki")
            if await self._catch_up(await app.jobs.run(latest)):
                return
            try:
                await app.jobs.run(partial(resolve, app.workspace, self._pending, self.state.text))
            except FileChanged:
                await self._catch_up(await app.jobs.run(latest))
            else:
                self.close(True)
        finally:
            self._is_writing = False
