"""Which pages memory files are linked to, however a reference spells them.

The copy never speaks for such a page. Its record does, since only that knows whether a change waits for a person.
"""

import re
from collections import defaultdict
from urllib.parse import unquote

from ...config.refs import Ref
from ...config.settings import FileSpec
from ..state.records import PageRecord, Records, page_key
from ..workspace import Workspace
from .store import Entry


class Linked:
    """The references of a workspace's files, except those of pointers."""

    def __init__(self, workspace: Workspace, records: Records | None = None) -> None:
        records = records or Records.load(workspace.state, workspace.borrowed_state)
        self._by_mark: dict[tuple[str, str], list[tuple[FileSpec, Ref]]] = defaultdict(list)
        self._by_spelling: dict[tuple[str, str], list[tuple[FileSpec, Ref]]] = defaultdict(list)
        for spec in workspace.settings.files.values():
            for ref in spec.refs if spec.mode != "pointer" else ():
                record = records.pages.get(page_key(workspace.settings.sources[ref.source], ref.page), PageRecord())
                page = record.page
                for mark in filter(None, (ref.page, record.text, page and page.url, page and page.id)):
                    self._by_mark[ref.source, mark].append((spec, ref))
                if not page:  # Until the wiki has said which page is meant, every likely one counts.
                    self._by_spelling[ref.source, spelling(ref.page)].append((spec, ref))

    def to(self, source: str, entry: Entry) -> list[tuple[FileSpec, Ref]]:
        """Return each file and reference that means this page, or a page with the very same text."""
        marks = (entry.name, entry.hash, entry.url, entry.id)
        found = [link for mark in marks if mark for link in self._by_mark.get((source, mark), ())]
        if self._by_spelling:
            found += [link for each in spellings(entry) for link in self._by_spelling.get((source, each), ())]
        return list(dict.fromkeys(found))


def spelling(name: str) -> str:
    """Return a page's name without what people vary: case, word separators, the extension and a folder's index."""
    name = re.sub(r"(?:/(?:_?index|readme))?(?:\.(?:html|md|mdx|markdown|erb))*$", "", unquote(name).casefold())
    return re.sub(r"[\s_-]+", " ", name).strip(" /:")


def spellings(entry: Entry) -> set[str]:
    """Return the `spelling` of each name by which a reference may mean the page."""
    name = spelling(entry.name)
    endings = (name[found.end() :] for found in re.finditer("/", name))
    return {name, *endings, *(spelling(each) for each in (entry.title, entry.url, entry.id) if each)}
