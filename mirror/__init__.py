"""wikimem's public Python API. Only the names in `__all__` are promised.

from wikimem.mirror import check, open_workspace

report = check(open_workspace("."))
if not report.ok: ...
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..config.errors import WikimemError
    from .merge import merge_text
    from .sync.run import check, pull, status
    from .workspace import open_workspace

__all__ = ["WikimemError", "check", "merge_text", "open_workspace", "pull", "status"]

_HOMES = {"WikimemError": "..config.errors", "merge_text": ".merge", "open_workspace": ".workspace"}


def __getattr__(name: str) -> object:
    """Imported on first use, since every command that needs one module of this package passes through here."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, ".sync"), __name__), name)
