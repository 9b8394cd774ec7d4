"""One module per kind of wiki, named after the kind and imported only when a workspace uses it.

Each has `connect(site: Site) -> Source`, which does no I/O, and
`locate(address: str, site: Site | None, deadline: Deadline) -> Located | None`, which recognises a pasted URL or
path. Given a `site`, `locate` only says whether the address is a page of that site.
"""

from importlib import import_module
from types import ModuleType

from .base import Site, Source


def module_of(kind: str) -> ModuleType:
    return import_module(f".{kind.replace('-', '_')}", __name__)


def connect(site: Site) -> Source:
    return module_of(site.kind).connect(site)
