"""Check a text at the time of writing. History cannot show later that a path never existed."""

from ...config.errors import WikimemError
from ...config.text import listed
from ..workspace import Workspace

_SECONDS = 2
_NAMES_SHOWN = 5


def absent_paths(workspace: Workspace, *texts: str | None) -> tuple[str, ...]:
    """Return a sentence that names the paths in `texts` which this repository lacks, or nothing. It never fails."""
    body = "\n".join(filter(None, texts))
    if not workspace.checkout or "/" not in body:
        return ()
    from .judge import Text  # Slow to import, and most notes name no path.
    from .scan import Scan

    scan, absent = Scan(workspace.checkout, workspace, _SECONDS, save=True), dict[str, str | None]()
    text = Text(f"{scan.home_of(workspace)}/note".lstrip("/"), body, home=scan.home_of(workspace))
    try:
        absent |= dict.fromkeys(scan.absent(text))
        absent |= {one.text: one.now for one in scan.lost(text) if one.kind == "path"}
    except WikimemError:
        pass  # The text is saved already, and this is only advice.
    names = [f"{name} (now {now}?)" if now else name for name, now in absent.items()]
    verb = "does" if len(names) == 1 else "do"
    return (f"{listed(names, _NAMES_SHOWN)} {verb} not exist in this repository.",) if names else ()
