"""One folder or module per kind of wiki, imported only when a workspace uses it.

Each kind has `connect(site: Site) -> Source`, which does no I/O, and
`locate(address: str, site: Site | None, deadline: Deadline) -> Located | None`, which recognises a pasted URL or
path. Given a `site`, `locate` only says whether the address is a page of that site.
"""

from importlib import import_module
from types import ModuleType

from .base import Site, Source

_MODULES = {
    "bookstack": ".bookstack",
    "confluence": ".confluence.cloud",
    "confluence-dc": ".confluence.data_center",
    "dokuwiki": ".dokuwiki.source",
    "folder": ".folder.source",
    "git": ".git.source",
    "http": ".http.source",
    "mediawiki": ".mediawiki.source",
    "notion": ".notion.source",
    "outline": ".outline",
    "wikijs": ".wikijs",
}


def module_of(kind: str) -> ModuleType:
    """Return the module that has `connect` and `locate` for a kind of wiki."""
    return import_module(_MODULES[kind], __name__)


def connect(site: Site) -> Source:
    return module_of(site.kind).connect(site)
