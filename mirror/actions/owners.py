"""Set who answers for a file."""

from collections.abc import Iterable

from ...config.errors import command
from ...config.owners import owner_of
from ...config.settings_file import Change
from ..sync.apply import header_for, write
from ..workspace import Workspace
from .transaction import keeping_load, require_own, transaction


def set_owner(workspace: Workspace, names: Iterable[str], owner: str) -> Workspace:
    """Set the owner in wikimem.yaml. A word that means nobody, such as `none`, removes the setting."""
    specs = [workspace.file(name) for name in names]
    for spec in specs:
        require_own(workspace, spec, command("own", spec.name, owner))
    changes: list[Change] = [(("files", spec.name, "owner"), owner_of(owner)) for spec in specs]
    changes += [change for spec in specs for change in keeping_load(workspace, spec)]
    workspace = workspace.change_settings(changes)
    with transaction(workspace) as snapshot:
        for case in (snapshot.case(workspace.file(spec.name)) for spec in specs):
            document = case.document
            header = header_for(case, document.body, document.header.stamp.parts)
            is_plain = document.body and not (case.found.sides or case.contested or case.behind)
            if is_plain and header.owner != document.header.owner:
                write(snapshot, case, header, document.body, "owned", note=header.owner or "")
    return workspace
