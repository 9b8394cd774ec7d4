"""One folder or module per kind of wiki, imported only when a workspace uses it.

Each kind has a `Source` that is made from a `Site` without any I/O, and
`locate(address: str, site: Site | None, deadline: Deadline) -> Located | None`, which recognises a pasted URL or
path. Given a `site`, `locate` only says whether the address is a page of that site.
"""

from importlib import import_module
from types import ModuleType

from .base import Site, Source

_KINDS = {
    "base": (".inherited", "BaseFiles"),
    "bookstack": (".bookstack", "BookStack"),
    "confluence": (".confluence.cloud", "connect"),
    "confluence-dc": (".confluence.data_center", "connect"),
    "dokuwiki": (".dokuwiki.source", "DokuWiki"),
    "folder": (".folder.source", "Folder"),
    "git": (".git.source", "Git"),
    "http": (".http.source", "Website"),
    "mediawiki": (".mediawiki.source", "MediaWiki"),
    "notion": (".notion.source", "Notion"),
    "outline": (".outline", "Outline"),
    "wikijs": (".wikijs", "WikiJs"),
}
"""Each kind's module, and the class or function in it that makes the source."""


def module_of(kind: str) -> ModuleType:
    """Return the module that has `locate` for a kind of wiki."""
    return import_module(_KINDS[kind][0], __name__)


def connect(site: Site) -> Source:
    if site.kind == "git" and site.folder:
        from .git.subfolder import Subfolder

        return Subfolder(site)
    return getattr(module_of(site.kind), _KINDS[site.kind][1])(site)
