"""What an agent would be given now, for a person to read. Nothing counts as delivered, and no memory file changes."""

from typing import NamedTuple

from ..mirror import sync
from ..mirror.state.warned import warnings_for
from ..mirror.workspace import Workspace
from .brief.compose import compose
from .hooks import gate, session
from .hosts import HOSTS, Host
from .hosts.connect import has_hook
from .search.suggestions import message
from .search.upkeep import suggestion_mode, suggestions_for


class Preview(NamedTuple):
    text: str
    host: Host | None
    """The connected host that it is for."""
    stopped_by: tuple[str, ...]
    """The files for which the gate would stop a prompt."""
    to_pull: tuple[str, ...]
    """The files that a real start would first bring up to date."""


def preview(workspace: Workspace, prompt: str = "") -> Preview:
    """Return the brief of a start or, given a prompt, what is added to it as the first of a conversation."""
    report = sync.status(workspace)
    changes = sync.pull(workspace, dry_run=True, offline=True).changes
    to_pull = tuple(change.name for change in changes if change.before != change.after)
    stopped_by = tuple(f.name for f in report.files if f.blocked and f.name not in to_pull)
    hosts = [host for host in HOSTS.values() if has_hook(workspace, host, "prompt")]
    host = max(hosts, key=lambda host: session.last_run(workspace, host.name, "prompt") or 0, default=None)
    if prompt:
        mode = suggestion_mode(workspace)
        text = message(suggestions_for(workspace, prompt), quoting=mode == "sections") if mode else ""
    else:
        arrive = bool(host and session.last_run(workspace, host.name, "tool") and has_hook(workspace, host, "tool"))
        seen, heard = session.last_seen(workspace, host and host.name), warnings_for(workspace, report, "start")
        text = compose(workspace, report, seen, arrive=arrive, heard=heard).text
    return Preview(text, host, stopped_by if gate.stops(workspace, report) else (), to_pull)
