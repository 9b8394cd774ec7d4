"""Make a local-only file a new page of the wiki."""

from ...config.errors import UsageError, WikimemError, bad_input_as, command
from ...config.refs import Ref, is_url, parse_ref
from ...config.text import text_hash
from ...memory.header import BaseRef
from ..pages import Unpushable
from ..sources.base import Deadline, Writable
from ..sync.apply import FileChanged, header_for, write
from ..sync.run import pull
from ..sync.snapshot import Snapshot
from ..workspace import Workspace
from .push import PATIENCE, SUMMARY, connect_to, refuse_secrets, source_errors, with_line
from .transaction import keeping_load, readable, transaction


def prepare_page(workspace: Workspace, name: str, to: str) -> tuple[Ref, str]:
    """Return the new page's reference and text. Raise if the file cannot be published there."""
    case = readable(Snapshot(workspace), name)
    if case.spec.mode != "local":
        raise UsageError(f"{case.spec.name} is not local only.", fix=command("unlink", case.spec.name))
    if case.found.sides or not case.document.body:
        raise WikimemError(f"{case.spec.name} has no whole text to publish.", fix=command("status"))
    with bad_input_as(UsageError):
        ref = parse_ref(to, workspace.settings.sources)
    if ref.section or is_url(ref.page):
        raise UsageError("A new page is named by its source and title.", fix=f"--to {ref.source}:TITLE")
    if not isinstance(connect_to(workspace, ref.source), Writable):
        raise WikimemError(
            f"wikimem does not write to {ref.source}.", fix=f"Create the page there, then: {command('link', name, to)}"
        )
    refuse_secrets(workspace, case, "")
    return ref, case.document.body


def create_page(workspace: Workspace, name: str, ref: Ref, body: str, summary: str = SUMMARY) -> Workspace:
    """Make a local-only file a new page, and from then on its mirror."""
    case = Snapshot(workspace).case(workspace.file(name))
    name, source = case.spec.name, connect_to(workspace, ref.source)
    assert isinstance(source, Writable)
    if case.document.body != body:
        raise FileChanged(workspace.shown(name))
    try:
        with source_errors(ref.source):
            ref = Ref(ref.source, source.create(ref.page, body, summary, Deadline(PATIENCE)))
    except Unpushable as error:
        raise with_line(workspace, case, error) from None
    link = [(("files", name, "from"), str(ref)), (("files", name, "mode"), None)]
    workspace = workspace.change_settings([*link, *keeping_load(workspace, case.spec)])
    sent = BaseRef(str(ref), "", text_hash(body), body.count("\n"), 1)
    # What was sent is the base, so the page as read back is an ordinary change.
    with transaction(workspace) as snapshot:
        snapshot.blobs.keep(body)
        case = snapshot.case(workspace.file(name))
        write(snapshot, case, header_for(case, case.document.body, [sent]), case.document.body, "published")
    pull(workspace, [name])
    return workspace
