"""Keep the index's map of each searched wiki in step with its offline copy."""

from ..choose.wiki_map import wiki_map
from ..offline.store import copies
from ..plan.index import maps_in
from ..state.maps import DrawnMap, read_maps, write_maps
from ..sync.git_operation import under_way
from ..sync.run import pull
from ..sync.snapshot import Snapshot
from ..workspace import Workspace


def update_maps(workspace: Workspace) -> None:
    """Draw the maps again, and write the pointers without `from` if one has changed. It asks no wiki."""
    pointers = [spec for spec in workspace.settings.files.values() if spec.mode == "pointer" and not spec.refs]
    if not pointers or under_way(workspace):
        return
    found = maps_in(Snapshot(workspace).read(pointers[0]).document.body)
    before = read_maps(workspace.state)
    maps = dict(before)
    for copy in copies(workspace):
        name, stamp = copy.source.name, copy.stamp
        old, last = found.get(name, ""), before.get(name, DrawnMap())
        is_partial = not all(copy.unread().values())
        if (last.stamp, last.text) != (stamp, old) and not (old and is_partial):
            titles = {entry.name: entry.title for entry in copy.entries() if not entry.withdrawn}
            maps[name] = DrawnMap(wiki_map(titles, old or last.text), old, stamp)
    if maps != before:
        with workspace.lock():
            write_maps(workspace.state, maps)
    if any(drawn.over(found.get(name, "")) != found.get(name, "") for name, drawn in maps.items()):
        pull(workspace, [spec.name for spec in pointers], offline=True)
