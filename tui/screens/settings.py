"""The settings of one file, of the workspace, and the defaults of all files."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ...agent.hooks.diagnosis import outgrown_hooks
from ...config.settings import FILE_NAME
from ...config.yamlread import Value
from ...mirror.actions.configure import DEFAULT, HERE, Setting, change_setting, mode_warning, settings_for, value_for
from ..base_app import BaseApp
from ..editing import edit_file
from ..jobs import explained
from ..keys import bind
from ..widgets.base import entitle
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.table import Column, Row, Table
from ..widgets.verdict import Notices, VerdictBar
from ..wording import Piece
from .base import BaseScreen
from .dialogs import Ask, Confirm, show_details

_COLUMNS = (Column("For", 9), Column("Setting"), Column("Value", 9), Column("From", 8), Column("Meaning", 20))


class SettingsScreen(BaseScreen[None]):
    HELP = (
        f"A change is written to {FILE_NAME} at once, and the rest of that file stays as it was typed. "
        "The defaults hold for every file that has no value of its own."
    )
    DEFAULT_CSS = "SettingsScreen Table { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("go", "change", "Change", show=True),
        bind("edit", "edit", f"Edit {FILE_NAME}", f"$EDITOR {FILE_NAME}", show=True),
        bind("preview", "preview", "What the agent gets", "wikimem brief", show=True),
        bind("details", "details", "Sources and notes in full", "wikimem status"),
        bind("back", "back", "Back", show=True),
    ]

    def __init__(self, file: str | None) -> None:
        super().__init__()
        self._file = file
        self._settings: dict[str, Setting] = {}
        self._table = Table(*_COLUMNS, id="settings")
        self._verdict, self._notices, self._advice = VerdictBar(), Notices(), StyledText(classes="lead")

    def compose(self) -> ComposeResult:
        yield from (self._verdict, self._notices, self._table.add_class("panel"), self._advice, KeyBar(self.hints))

    def on_mount(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        self._verdict.redraw()
        self._notices.redraw()
        self.run_worker(self._fill, exclusive=True)

    async def _fill(self) -> None:
        app, advice = self.app, list[Piece]()
        try:
            found = [] if app.broken else await app.jobs.run(partial(settings_for, app.workspace, self._file))
            problems = await app.jobs.run(partial(outgrown_hooks, app.workspace))
        except Exception as error:
            found, problems = [], [(explained(error).problem, explained(error).fix)]
        for problem, fix in problems:
            advice += ["\n", ("! ", "warn"), problem, ("  Fix: ", "dim"), (fix, "code")]
        self._advice.show(*advice[1:])
        self._settings = {"/".join(setting.keys): setting for setting in found}
        self._table.empty = f"Press e to correct {FILE_NAME}."
        firsts = {_scope(setting): setting for setting in reversed(found)}.values()
        self._table.fill([_row(key, setting, setting in firsts) for key, setting in self._settings.items()])
        report = None if app.broken else app.report
        entitle(self._table, "Settings", f"{report.tokens} of {report.budget} tokens at a start" if report else "")

    def on_table_chosen(self) -> None:
        self.action_change()

    def action_change(self) -> None:
        if setting := self._settings.get(self._table.current or ""):
            self.app.start(change, self.app, setting)

    def action_edit(self) -> None:
        self.app.start(edit_settings, self.app)

    def action_details(self) -> None:
        show_details(self.app)

    def action_preview(self) -> None:
        from .preview import PreviewScreen

        self.app.push_screen(PreviewScreen())


def _scope(setting: Setting) -> str:
    return setting.file or ("all files" if setting.keys[1:] else "workspace")


def _row(key: str, setting: Setting, starts_group: bool) -> Row:
    tone = "dim" if setting.refusal else "strong" if setting.origin == HERE else ""
    origin = (setting.origin, "dim" if setting.origin == DEFAULT else "")
    scope = (_scope(setting), "key" if starts_group else "dim")
    return Row(key, (scope, setting.name, (setting.value, tone), origin, (setting.meaning, "dim")))


async def edit_settings(app: BaseApp) -> None:
    edit_file(app, app.root / FILE_NAME)
    await app.reload()


async def change_by_name(app: BaseApp, name: str, file: str | None) -> None:
    """Ask for the file's setting of this name, or else the workspace's. One that is not listed opens the editor."""
    found = [] if app.broken else await app.jobs.run(partial(settings_for, app.workspace, file))
    setting = next((setting for setting in found if setting.name == name), None)
    await (change(app, setting) if setting else edit_settings(app))


async def change(app: BaseApp, setting: Setting) -> None:
    if setting.refusal:
        raise setting.refusal
    title = setting.name + (f" of {_scope(setting)}" if setting.keys[1:] else "")

    async def suggest() -> list[tuple[str, str]]:
        may_remove = setting.origin == HERE and setting.name != "mode"
        return [*setting.choices.items(), *[(DEFAULT, f"remove it from {FILE_NAME}")] * may_remove]

    async def submit(text: str) -> None:
        value = value_for(setting, text)
        is_unchanged = value == setting.value or (value is None and setting.origin != HERE)
        if is_unchanged or not await _may_replace_text(app, setting, value):
            return
        work = partial(change_setting, app.workspace, setting, text)
        report = await app.jobs.run(work, "Asking the wiki" if setting.name == "mode" else "")
        await app.reload(report)
        lines = [f"Set {title} to {value}." if value else f"Removed {title}, so its default holds."]
        for problem, fix in await app.jobs.run(partial(outgrown_hooks, app.workspace)):
            lines.append(f"{problem} Fix: {fix}")
        app.tell("\n".join(lines))

    question = f"{setting.meaning}."
    if not setting.choices and setting.name != "budget":
        question += " Such as 4h, 7d or 6 months."
    if setting.origin not in (HERE, DEFAULT):
        question += f"\nIt comes from {setting.origin}. A new value holds for this workspace and its heirs only."
    has_offers = setting.choices or setting.origin == HERE
    await app.push_screen_wait(
        Ask(title, question, submit, value=setting.value, suggest=suggest if has_offers else None)
    )


async def _may_replace_text(app: BaseApp, setting: Setting, value: Value | None) -> bool:
    if not (setting.file and setting.name == "mode"):
        return True
    warning = await app.jobs.run(partial(mode_warning, app.workspace, setting.file, str(value)))
    return not warning or await app.push_screen_wait(Confirm(f"Make {setting.file} a {value}", warning, "Change it"))
