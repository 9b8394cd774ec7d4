"""Sending local edits to the wiki, once a person has seen what will change there."""

from collections.abc import Callable, Sequence
from functools import partial

from ...config.errors import WikimemError
from ...config.text import listed
from ...mirror.actions import push
from ...mirror.actions.new_page import create_page, prepare_page
from ...mirror.actions.propose import propose_edits, propose_page
from ...mirror.report import FileReport
from ...mirror.sources.base import DEFAULT_BRANCH
from ..base_app import BaseApp
from ..screens.dialogs import Ask
from ..screens.reading import Decision
from ..sheets.diff import Diff, Pair
from ..sheets.files import content


async def push_files(app: BaseApp, files: Sequence[FileReport]) -> None:
    try:
        if len(files) == 1 and files[0].mode == "local" and not files[0].base:
            await _publish(app, files[0].name)
        else:
            await _push(app, files)
    finally:
        await app.reload()


async def _push(app: BaseApp, files: Sequence[FileReport]) -> None:
    workspace, names = app.workspace, [file.name for file in files]
    prepared = await app.jobs.run(partial(push.prepare, workspace, names), "Proving the edits")
    if not prepared.files:
        for problem, fix in prepared.refused:
            raise WikimemError(problem, fix=fix or "wikimem status")
        app.tell(f"{listed(names)}: there is nothing to push.")
        return
    edits, sendable = prepared.edits, prepared.sendable
    sent_files = [file for file in files if any(file.name == each.name for each in sendable)]
    places = dict.fromkeys("in the base" if file.is_kept_in_base else "on the wiki" for file in sent_files)
    remarks = [f"Only this text changes {' and '.join(places)}."] if sendable else []
    if inherited := [file.name for file in sent_files if file.base]:
        remarks.append(f"Every repository that inherits {listed(inherited)} gets the change.")
    remarks += [edit.by_hand for _, edit in edits if edit.by_hand]
    remarks += [refusal.message for refusal in prepared.refused]
    answers = {"yes": "Push"} if sendable else {}
    if sendable and all(workspace.settings.sources[edit.ref.source].kind == "git" for _, edit in edits):
        answers["branch"] = "Propose on a branch"
    load = partial(Diff, *(Pair(f"{name} → {edit.ref}", edit.page.text, edit.text) for name, edit in edits))
    answer = await app.push_screen_wait(Decision(f"Push {listed(names)}", "\n".join(remarks), load, answers))

    if answer == "branch":
        await _propose(app, partial(propose_edits, workspace, prepared))
    elif answer:
        sent = await app.jobs.run(lambda: dict(push.send_all(workspace, prepared)), f"Pushing {listed(names)}")
        if pushed := [name for name, error in sent.items() if not error]:
            app.tell(f"Pushed {listed(pushed)}.")
        for error in filter(None, sent.values()):
            raise error


async def _propose(app: BaseApp, send: Callable[[str], str]) -> None:
    async def propose(branch: str) -> None:
        app.tell(await app.jobs.run(partial(send, branch), "Pushing"))

    await app.push_screen_wait(Ask("Propose on a branch", "The branch's name:", propose, value=DEFAULT_BRANCH))


async def _publish(app: BaseApp, name: str) -> None:
    to = f"{next(iter(app.workspace.settings.sources), 'SOURCE')}:{name}"

    async def choose(text: str) -> None:
        nonlocal to
        await app.jobs.run(partial(prepare_page, app.workspace, name, text))
        to = text

    question = f"{name} is local only. Publish it as a new page, SOURCE:PAGE:"
    if not await app.push_screen_wait(Ask(f"Publish {name}", question, choose, value=to)):
        return
    ref, body = await app.jobs.run(partial(prepare_page, app.workspace, name, to))
    question = f"This becomes the new page {ref}, which the file then mirrors."
    is_git = app.workspace.settings.sources[ref.source].kind == "git"
    answers = {"yes": "Publish"} | ({"branch": "Propose on a branch"} if is_git else {})
    load = partial(content, body, with_addresses=True)
    answer = await app.push_screen_wait(Decision(f"Publish {name}", question, load, answers))
    if answer == "branch":
        await _propose(app, partial(propose_page, app.workspace, name, ref, body))
    elif answer:
        await app.jobs.run(partial(create_page, app.workspace, name, ref, body), "Publishing")
        app.tell(f"Published {name}.")
