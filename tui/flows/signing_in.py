"""Signing in to a wiki."""

from functools import partial

from ...config.errors import WikimemError
from ...mirror.actions import login
from ...mirror.sources.base import Site
from ..base_app import BaseApp
from ..screens.dialogs import Ask, TextDialog


async def sign_in(app: BaseApp, site: Site) -> bool:
    """Ask for a credential until the wiki takes one. If it cannot be stored, it works until the app closes."""
    guard = await app.jobs.run(partial(login.guard_of, site))
    if guard is None:
        fix = "git uses its own ssh key or credential helper." if site.kind == "git" else "Pull again."
        raise WikimemError(f"A {site.kind} source takes no sign-in from wikimem.", fix=fix)
    host = login.host_of(site)
    account, unstored = "", None

    async def submit(credential: str) -> None:
        nonlocal account, unstored
        work = partial(login.sign_in_for, app.until_exit, site, guard, credential)
        account, unstored = await app.jobs.run(work, "Signing in")

    about = await app.jobs.run(guard.login_help, "Signing in")
    if not await app.push_screen_wait(Ask(f"Sign in to {host}", about, submit, secret=True)):
        return False
    done = f"Signed in to {host} as {account}."
    if unstored:
        lasting = f"{unstored.problem} So the sign-in lasts until you quit, and the agent's hooks will not have it."
        pieces = [(f"✓ {done}\n\n", "good"), (f"! {lasting}\n", "warn"), f"Fix: {unstored.fix}"]
        await app.push_screen_wait(TextDialog("Signed in for this run", pieces))
    else:
        app.tell(done)
    return True
