"""The flow of each remedy, as a function of the same name."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from ...config.durations import parse_duration
from ...config.errors import WikimemError
from ...config.text import listed
from ...mirror import sync
from ...mirror.actions import conflicts, revert, vouch
from ...mirror.actions.history import compare, versions
from ...mirror.actions.owners import set_owner
from ...mirror.report import FileReport, Report
from ..base_app import BaseApp
from ..filters import identities
from ..screens.dialogs import Ask, Confirm
from ..screens.reading import Decision, DiffScreen
from ..sheets import files as sheets
from ..sheets.diff import Diff, Pair
from ..wording import verified

Files: TypeAlias = Sequence[FileReport]


async def _do(app: BaseApp, work: Callable[[], object], done: str) -> None:
    try:
        await app.jobs.run(work)
        app.tell(done)
    finally:
        await app.reload()


async def _pulled(app: BaseApp, report: Report, otherwise: str) -> None:
    done = [f"{change.name} {change.action}" for change in report.changes if change.action != "restamped"]
    notes = [f"{change.name}: {note}" for change in report.changes for note in change.notes]
    if report.errors:
        app.tell_failure(*report.errors[0])
    else:
        app.tell("\n".join([f"{listed(done)}." if done else otherwise, *notes[:3]]))
    await app.reload(report)


async def pull(app: BaseApp, _: Files) -> None:
    report = await app.jobs.run(partial(sync.pull, app.workspace, progress=app.jobs.progress), "Pulling")
    await _pulled(app, report, "Nothing more can be pulled." if not report.ok else "Up to date.")


async def resolve(app: BaseApp, files: Files) -> None:
    from ..screens.resolver import Resolver

    file = files[0]
    pending = await app.jobs.run(partial(conflicts.pending_merge, app.workspace, file.name))
    if pending is None:
        report = await app.jobs.run(partial(sync.pull, app.workspace, [file.name], offline=True))
        await _pulled(app, report, f"{file.name} has no conflict and no held change.")
        return
    if pending.kind == "held":
        answer = await app.push_screen_wait(_held(file, pending))
        if not answer:
            return
        if answer == "local" or not pending.merge.conflicts:  # Otherwise accepting would overwrite local edits unseen.
            text, done = (pending.take("wiki"), "Accepted") if answer == "yes" else (pending.take("local"), "Rejected")
            await _do(app, partial(conflicts.resolve, app.workspace, pending, text), f"{done} the change.")
            return
    if await app.push_screen_wait(Resolver(pending, file)):
        app.tell(f"Settled {file.name}. Its earlier text is in the history.")
    await app.reload()


def _held(file: FileReport, pending: conflicts.PendingMerge) -> Decision:
    pair = Pair(sheets.wiki_title("Incoming from the wiki", file), pending.base or "", pending.wiki)
    why = f"It waits because {'; '.join(pending.reasons)}. Rejecting keeps out only what is held."
    return Decision(
        f"Held change to {file.name}",
        why,
        partial(Diff, pair),
        {"yes": "Accept", "local": "Reject"},
    )


async def push(app: BaseApp, files: Files) -> None:
    from .pushing import push_files

    await push_files(app, files)


async def diff(app: BaseApp, files: Files) -> None:
    app.push_screen(DiffScreen(f"Changes to {files[0].name}", partial(sheets.changes, app.workspace, files[0])))


async def history(app: BaseApp, files: Files) -> None:
    from ..screens.history import HistoryScreen

    if found := await app.jobs.run(partial(versions, app.workspace, files[0].name)):
        app.push_screen(HistoryScreen(files[0].name, found))
    else:
        app.tell("No versions yet: the first pull records them.")


async def own(app: BaseApp, files: Files) -> None:
    names = [file.name for file in files]

    async def suggest() -> list[tuple[str, str]]:
        offers = [(name, "edits the page") for file in files for name in file.suggested_owners]
        offers += [(name, "you") for name in (await app.jobs.run(partial(identities, app.root)))[:1]]
        offers += [(file.owner, f"owns {file.name}") for file in app.files if file.owner]
        reasons = dict(reversed(offers))
        return [(name, reasons[name]) for name in dict(offers)]

    async def submit(owner: str) -> None:
        await _do(app, partial(set_owner, app.workspace, names, owner), f"Owner of {listed(names)}: {owner}")

    question = "Who owns it? A person, a team or a channel; `none` removes the setting."
    await app.push_screen_wait(Ask(f"Owner of {listed(names)}", question, submit, suggest=suggest))


async def verify(app: BaseApp, files: Files) -> None:
    file = files[0]
    name, lost = file.name, listed(list(dict.fromkeys(one.text for one in file.lost)))
    title, answer, done = f"Vouch for {name}", "Vouch", f"Verified {name}."
    question = "Is this text still right? Your word counts for this very text."
    question += f" Last verified {verified(file)}." if file.verified_at else ""
    if file.base:  # Only its base can vouch for the text.
        title, answer, done = f"Dismiss the lost references of {name}", "Dismiss", "Dismissed."
        question = "Is the text right, although this repository has lost what it names?"
    if lost:
        question += f"\nNo longer reported in this repository: {lost}."
        done += f" Commit {app.workspace.settings.memory}/.dismissed.yaml, so that it holds for the team."
    load = partial(sheets.lost, file) if lost else partial(sheets.content, file.body, with_addresses=True)
    if await app.push_screen_wait(Decision(title, question, load, {"yes": answer})):
        await _do(app, partial(vouch.verify, app.workspace, name, body=file.body), done)


async def drift(app: BaseApp, files: Files) -> None:
    from ..screens.repair import RepairScreen

    await app.reload()  # The code may have moved since the last report.
    file = next((file for file in app.files if file.name == files[0].name), files[0])
    if not file.lost:
        is_checked = app.workspace.file(file.name).check_code
        unchecked = f"{file.name} is not compared with the code. The setting check_code turns that on."
        app.tell(f"No lost reference is known in {file.name}." if is_checked else unchecked)
        return
    answer = await app.push_screen_wait(RepairScreen(file))
    if answer == "saved":
        next_step = {
            "mirror": "P sends the edit to the wiki.",
            "digest": "If its page says the same, correct that on the wiki (B).",
        }.get(file.mode, "")
        app.tell(f"Saved {file.path}. " + ("P sends the edit to the base." if file.is_kept_in_base else next_step))
        await app.reload()
    elif answer:
        await (verify if answer == "verify" else edit)(app, [file])


async def digest(app: BaseApp, files: Files) -> None:
    from ...mirror.actions.digest import owed, save_digest
    from ..screens.writing import Writing

    file = files[0]
    work = await app.jobs.run(partial(owed, app.workspace, file.name))

    seen = work.body

    async def save(text: str) -> None:
        nonlocal seen
        before, seen = seen, (await app.jobs.run(partial(owed, app.workspace, file.name))).body
        if seen != before:
            fix = "Save again to replace that version, which then stays in the history."
            raise WikimemError(f"Somebody changed {file.path} while you were writing.", fix=fix)
        done = f"Saved {file.name}. It is due for review until somebody vouches for it (v)."
        await _do(app, partial(save_digest, app.workspace, file.name, text, work.revision), done)

    beside = partial(sheets.content, work.wiki)
    if work.base is not None and work.is_due:
        beside = partial(Diff, Pair(sheets.wiki_title("What the digest lacks", file), work.base, work.wiki))
    await app.push_screen_wait(Writing(f"Update the digest {file.name}", file.name, work.body, beside, save))


async def reset(app: BaseApp, files: Files) -> None:
    name = files[0].name
    found = await app.jobs.run(partial(compare, app.workspace, [name]))
    if not found or found[0].local in (None, found[0].base, found[0].wiki):
        app.tell(f"{name} has no local edits of a wiki page.")
        return
    load = partial(Diff, Pair("Local edits", found[0].base or found[0].wiki, found[0].local or ""))
    question = "The file gets the wiki's text. These edits stay in its history."
    if await app.push_screen_wait(Decision(f"Drop the edits to {name}", question, load, {"yes": "Drop them"})):
        await _do(app, partial(revert.reset, app.workspace, name), f"{name} has the wiki's text again.")


async def link(app: BaseApp, files: Files) -> None:
    """Pick the pages of the selected file, or of new files if none is given."""
    from ...mirror.actions.catalog import Catalog
    from ...mirror.actions.selection import Relinking, Selection
    from ..screens.picker import Picker

    catalog = Catalog(app.workspace)
    selection = await app.jobs.run(lambda: Relinking(catalog, files[0].name) if files else Selection(catalog))

    async def save() -> None:
        report = await app.jobs.run(partial(selection.save, app.jobs.progress), "Pulling")
        await _pulled(app, report, f"Linked {listed([pick.name for pick in selection.picks])}.")

    await app.push_screen_wait(Picker(f"Pick the pages of {files[0].name}" if files else "Add files", selection, save))


async def unlink(app: BaseApp, files: Files) -> None:
    from ...mirror.actions.link import unlink_file

    name = files[0].name
    question = "It keeps its text and its owner, and is no longer synced." if files[0].body else "It is forgotten."
    question += " It becomes this repository's own, and the base's file is skipped." if files[0].base else ""
    if await app.push_screen_wait(Confirm(f"Unlink {name}", question, "Unlink")):
        await _do(app, partial(unlink_file, app.workspace, name), f"Unlinked {name}.")


async def load(app: BaseApp, files: Files) -> None:
    from ...mirror.actions.link import link_file

    name = files[0].name
    when, told = ("on-demand", "on demand") if files[0].load == "start" else ("start", "at every start")
    if await app.push_screen_wait(Confirm(f"Load {name} {told}", f"The agent will get it {told}.", "Change it")):
        report = await app.jobs.run(partial(link_file, app.workspace, name, (), load=when), "Asking the wiki")
        await _pulled(app, report, f"{name} loads {told}.")


async def edit(app: BaseApp, files: Files) -> None:
    from ..editing import edit_file

    edit_file(app, app.workspace.path(files[0].name))
    await app.reload()


async def browse(app: BaseApp, files: Files) -> None:
    from .origins import open_in_browser

    open_in_browser(app, (link.url for link in files[0].links), f"{files[0].name} has no page with an address.")


async def gaps(app: BaseApp, files: Files) -> None:
    from .origins import show_gaps

    await show_gaps(app, files[0])


async def base(app: BaseApp, files: Files) -> None:
    from .origins import show_base

    show_base(app, files[0])


async def login(app: BaseApp, files: Files) -> None:
    from ...mirror.sync.fetch import site_of
    from .signing_in import sign_in

    sources = app.workspace.settings.sources
    names = [link.source for file in files for link in file.links] or list(sources)
    failing = {source.name for source in (app.report.sources if app.report else ()) if source.error}
    if not names:
        raise WikimemError("There is no source to sign in to.", fix="Link a page first.")
    if await sign_in(app, site_of(app.workspace, sources[min(names, key=lambda name: name not in failing)])):
        app.action_ask_wiki()


async def allow(app: BaseApp, _: Files) -> None:
    async def submit(text: str) -> None:
        duration = parse_duration(text)
        done = f"Allowed for {text}." if duration else "Nothing is allowed any more."
        await _do(app, partial(vouch.allow, app.workspace, duration), done)

    question = (
        "The agent may start on this machine despite the present findings. This is logged, the agent is told which "
        "files are doubtful, and new findings still block.\n\nFor how long? 0 ends it."
    )
    await app.push_screen_wait(Ask("Allow a start anyway", question, submit, value="8h"))
