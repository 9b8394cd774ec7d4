"""Looking around a wiki: signing in, finding pages and reading one."""

from collections.abc import Sequence
from functools import partial

from ...config.errors import WikimemError
from ...config.refs import Ref
from ...mirror import sources
from ...mirror.actions import login
from ...mirror.pages import Gone, Page
from ...mirror.report import FileReport
from ...mirror.sources.base import Browsable, Deadline, Listed, PageRequest, Site, SourceError
from ...mirror.sync.fetch import site_of
from ...mirror.workspace import Workspace
from ..base_app import BaseApp
from ..screens.dialogs import Ask

PATIENCE = 120


async def sign_in(app: BaseApp, site: Site) -> bool:
    guard = await app.jobs.run(partial(login.guard_of, site))
    if guard is None:
        fix = "git uses its own ssh key or credential helper." if site.kind == "git" else "Pull again."
        raise WikimemError(f"A {site.kind} source takes no sign-in from wikimem.", fix=fix)
    host = login.host_of(site)

    async def submit(credential: str) -> None:
        account = await app.jobs.run(partial(login.sign_in, site, guard, credential), "Signing in")
        app.tell(f"Signed in to {host} as {account}.")

    about = await app.jobs.run(guard.login_help, "Signing in")
    return bool(await app.push_screen_wait(Ask(f"Sign in to {host}", about, submit, secret=True)))


def find_pages(site: Site, words: str) -> list[Listed]:
    """Search for `words`, or without any, list the pages most worth linking."""
    source = sources.connect(site)
    if not isinstance(source, Browsable):
        return []
    return source.search(words, Deadline(PATIENCE)) if words else source.pages(Deadline(PATIENCE))


def read_page(site: Site, name: str) -> Page:
    answer = dict(sources.connect(site).fetch([PageRequest(name)], Deadline(PATIENCE))).get(name)
    if isinstance(answer, Page):
        return answer
    if isinstance(answer, SourceError):
        raise answer
    why = answer.reason if isinstance(answer, Gone) else "the wiki did not answer for it"
    raise WikimemError(f"{name} cannot be read: {why.rstrip('.')}.", fix="Pick another page.")


def replacements(workspace: Workspace, name: str, files: Sequence[FileReport]) -> list[tuple[list[str], str]]:
    """Suggest (references, page title) for a file, each with another page in place of the one that is gone."""
    links = [link for file in files for link in file.links]
    gone = " ".join(finding.key for file in files for finding in file.findings if finding.code == "gone")
    old = next((link for link in links if link.ref in gone), links[0] if links else None)
    known = workspace.settings.sources
    if not known:
        return []
    site = site_of(workspace, known[old.source] if old else next(iter(known.values())))
    found = find_pages(site, (old and old.title) or name) or find_pages(site, "")
    offers = [(str(Ref(site.name, page.name)), page.title) for page in found[:30]]
    return [([ref if link is old else link.ref for link in links] or [ref], title) for ref, title in offers]
