"""Send local edits, or a new page, to a branch of a git wiki, where they wait for a maintainer."""

from contextlib import suppress

from ...config.errors import UsageError, command
from ...config.refs import Ref
from ..pages import Proposed, Unpushable
from ..plan.proposal import Proposal, changed_lines, page_name, proposal_in
from ..sources.base import Branchable, Deadline
from ..sync.apply import FileChanged, write
from ..sync.snapshot import Snapshot
from ..workspace import Workspace
from .push import PATIENCE, SUMMARY, Prepared, connect_to, source_errors, with_line
from .transaction import transaction


def branchable(workspace: Workspace, source: str) -> Branchable:
    """Return the source, or raise if it has no branches."""
    found = connect_to(workspace, source)
    if not isinstance(found, Branchable):
        raise UsageError(f"{source} is not a git source, so it has no branches.", fix="Leave out --branch.")
    return found


def propose_edits(workspace: Workspace, prepared: Prepared, branch: str, summary: str = SUMMARY) -> str:
    """Propose the edits with one commit for each source, and return what to tell the person."""
    edits = [(name, edit) for name, edit in prepared.edits if edit.draft]
    targets = {source: branchable(workspace, source) for source in dict.fromkeys(edit.ref.source for _, edit in edits)}
    places: list[str] = []
    for source, target in targets.items():
        own = [(name, edit) for name, edit in edits if edit.ref.source == source]
        names = list(dict.fromkeys(name for name, _ in own))
        earlier = next(filter(None, (_earlier(workspace, name, source) for name in names)), None)
        with source_errors(source):
            drafts = [edit.draft for _, edit in own if edit.draft]
            proposed = target.propose(drafts, branch, summary, Deadline(PATIENCE), earlier=earlier)
        for name in names:
            changed = [line for file, edit in own if file == name for line in changed_lines(edit.page.text, edit.text)]
            _record(workspace, name, Proposal(source, proposed, list(dict.fromkeys(changed))))
        places.append(f"the branch {proposed.branch}" + (f" of {source}" if len(targets) > 1 else ""))
    return f"Proposed on {' and '.join(places)}. The edits stay local until it is merged."


def propose_page(workspace: Workspace, name: str, ref: Ref, body: str, branch: str, summary: str = SUMMARY) -> str:
    """Propose a local-only file as a new page, and return what to tell the person. The file stays local."""
    case = Snapshot(workspace).case(workspace.file(name))
    name, target = case.spec.name, branchable(workspace, ref.source)
    if case.document.body != body:
        raise FileChanged(workspace.shown(name))
    earlier = _earlier(workspace, name, ref.source)
    try:
        with source_errors(ref.source):
            draft = target.draft_page(ref.page, body, Deadline(PATIENCE))
            proposed = target.propose([draft], branch, summary, Deadline(PATIENCE), earlier=earlier)
    except Unpushable as error:
        raise with_line(workspace, case, error) from None
    page = str(Ref(ref.source, draft.name))
    _record(workspace, name, Proposal(ref.source, proposed, [page_name(page, body)]))
    return f"Proposed on the branch {proposed.branch}. Once it is merged, mirror it: {command('link', name, page)}"


def _earlier(workspace: Workspace, name: str, source: str) -> Proposed | None:
    proposal = proposal_in(Snapshot(workspace).read(workspace.file(name)).document.header.stamp)
    return proposal.at if proposal and proposal.source == source else None


def _record(workspace: Workspace, name: str, proposal: Proposal) -> None:
    """Note the proposal in the header, so that every machine with these edits can tell when they have arrived."""
    with transaction(workspace) as snapshot, suppress(FileChanged):
        case = snapshot.case(workspace.file(name))
        header, body = case.document.header, case.document.body
        if body and not case.found.sides and header.stamp.proposed != str(proposal):
            write(
                snapshot, case, header._replace(stamp=header.stamp._replace(proposed=str(proposal))), body, "proposed"
            )
