"""Refreshing the offline copies, which search reads."""

from functools import partial

from ...agent import copies
from ...config.errors import WikimemError, command
from ...config.settings import FILE_NAME
from ...config.text import count
from ...mirror.offline import consent
from ...mirror.offline.store import searched
from ..base_app import BaseApp
from ..screens.dialogs import Confirm


async def refresh_copies(app: BaseApp) -> None:
    sources = searched(app.workspace)
    if not sources:
        raise WikimemError("No wiki has an offline copy.", fix=f"Add `search: true` to its source in {FILE_NAME}.")
    for source in sources:
        if await app.jobs.run(partial(consent.is_needed, source), "Asking the wiki"):
            question = (
                f"This copies {consent.extent(source)} to this machine, with your sign-in. "
                "It stays in your own folder. The project's agent can search and read it."
            )
            if await app.push_screen_wait(Confirm(f"Keep an offline copy of {source.name}", question, "Agree")):
                await app.jobs.run(partial(consent.give, source))
    refresh = partial(copies.refresh, app.workspace, progress=lambda _, done, due: app.jobs.progress(done, due))
    outcomes = await app.jobs.run(refresh, "Copying")
    for outcome in outcomes:
        if failure := outcome.error or outcome.postponed:
            raise WikimemError(failure.message, fix=failure.fix or command("doctor"))
    app.tell("\n".join(f"The copy of {each.source} has {count(each.pages, 'page')}." for each in outcomes))
