"""The pages of an offline copy as texts to search. Those that memory files stand for are left out."""

from collections.abc import Collection
from functools import cached_property

from ...config.text import bytes_hash
from ...mirror.offline.linked import Linked
from ...mirror.offline.store import Copy, Entry, copies
from ...mirror.state.records import Records
from ...mirror.workspace import Workspace


class CopiedPages:
    def __init__(self, copy: Copy, linked: Linked, on_record: Collection[str], links_stamp: str) -> None:
        """`on_record` names the pages that are searched as their records have them. `links_stamp` changes with both."""
        self.copy, self.source = copy, copy.source.name
        self._linked, self._on_record, self._links_stamp = linked, on_record, links_stamp

    @cached_property
    def stamp(self) -> str:
        """A value that changes whenever `stamps` does, and takes no listing."""
        return f"{self.copy.stamp} {self._links_stamp}"

    def stamps(self) -> dict[str, str]:
        """Return, by each page's reference, a value that changes whenever the page does."""
        return {
            self.reference(entry.name): bytes_hash(repr(entry._replace(checked_at=0)).encode())
            for entry in self.copy.entries()
            if self._is_ours(entry)
        }

    def entries(self, references: Collection[str]) -> dict[str, Entry]:
        """Return, by reference, those of the pages that are searched in this copy."""
        prefix = f"{self.source}:"
        names = {each: each.removeprefix(prefix).replace("\\#", "#") for each in references if each.startswith(prefix)}
        found = {entry.name: entry for entry in self.copy.named([*names.values()]) if self._is_ours(entry)}
        return {reference: found[name] for reference, name in names.items() if name in found}

    def reference(self, page: str) -> str:
        return self.source + ":" + page.replace("#", "\\#")

    def _is_ours(self, entry: Entry) -> bool:
        is_plain = entry.name.isprintable()
        return (
            is_plain and self.reference(entry.name) not in self._on_record and not self._linked.to(self.source, entry)
        )


def copied_pages(workspace: Workspace, records: Records, on_record: Collection[str]) -> list[CopiedPages]:
    links = [(spec.mode, spec.refs) for spec in workspace.settings.files.values()]
    pages = [(key, each.text, each.page and (each.page.url, each.page.id)) for key, each in records.pages.items()]
    stamp, linked = bytes_hash(repr((links, pages, sorted(on_record))).encode()), Linked(workspace, records)
    return [CopiedPages(copy, linked, on_record, stamp) for copy in copies(workspace)]
