"""Closing a task, or putting it off."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from ...agent import notes
from ...agent.notes import Entry, store
from ...agent.share.background import share_soon
from ...config.text import count
from ...memory.secrets import redact
from ..base_app import BaseApp
from ..screens.dialogs import Ask, Confirm


def _named(tasks: Sequence[Entry]) -> str:
    return count(len(tasks), "task") if tasks[1:] else redact(tasks[0].text)


async def _mark(app: BaseApp, tasks: Sequence[Entry], *, due: str | None = None) -> None:
    """Give the tasks a new date, or without one close them."""
    for task in tasks:
        status = None if due else "answered" if task.kind == "waiting" else "done"
        await app.jobs.run(partial(notes.mark, app.workspace, task.id, status, due=due))
    await app.jobs.run(partial(share_soon, app.workspace))


async def close(app: BaseApp, tasks: Sequence[Entry]) -> None:
    if await app.push_screen_wait(
        Confirm("Close as done", _named(tasks), "It is done" if len(tasks) == 1 else "All done")
    ):
        await _mark(app, tasks)
        app.tell(f"Closed: {_named(tasks)}")


async def put_off(app: BaseApp, tasks: Sequence[Entry]) -> None:
    async def suggest() -> list[tuple[str, str]]:
        """Count from the latest of their dates, so that no offer brings a task forward."""
        start = max([store.now().date(), *(task.due for task in tasks if task.due)])
        steps = {1: "a day", 7: "a week", 30: "a month"}
        return [(str(day := start + timedelta(days)), f"{day:%A}, {label} later") for days, label in steps.items()]

    async def submit(due: str) -> None:
        await _mark(app, tasks, due=due)
        app.tell(f"Put off: {_named(tasks)}")

    question = f"{_named(tasks)}\n\nUntil when? A date, a weekday, or a time such as 3 days."
    await app.push_screen_wait(Ask("Put off", question, submit, suggest=suggest))
