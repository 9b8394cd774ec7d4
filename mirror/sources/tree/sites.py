"""Which site generators a page is written for, as the files around it show."""

import posixpath
from collections.abc import Callable, Iterable

from ....config.patterns import lazy_pattern

_MARKER = lazy_pattern(
    r"(?P<mkdocs>mkdocs[\w.-]*\.ya?ml)|(?P<obsidian>\.obsidian)|(?P<gitbook>\.gitbook.*)|(?P<docfx>docfx\.json)"
    r"|(?P<hugo>hugo\.(?:toml|ya?ml|json))|(?P<docusaurus>docusaurus\.config\.\w+)|(?P<myst>conf\.py|myst\.yml|_toc\.yml)"
    r"|(?P<azure>\.order)|(?P<jekyll>_config\.yml)"
)


def markers_in(folder: str, names: Iterable[str]) -> dict[str, str]:
    """Return, by dialect, the path of the entry of this folder that shows it; of several, the shortest."""
    names = sorted(names, key=lambda name: (len(name), name))
    found = {match.lastgroup or "": name for name in reversed(names) if (match := _MARKER.fullmatch(name))}
    if "content" in names and {"layouts", "archetypes", "themes"}.intersection(names):  # Hugo's older names.
        for name in {"config.toml", "config.yaml", "config"}.intersection(names):
            found["hugo"] = min(
                name, found.get("hugo", name), key=lambda each: ("hugo" not in each, "." not in each, each)
            )
    return {dialect: posixpath.join(folder, name) for dialect, name in found.items()}


def markers_above(path: str, levels: int, of_folder: Callable[[str], dict[str, str]]) -> dict[str, str]:
    """Return the nearest marker of each dialect, looking as far as `levels` folders above the source's root."""
    parts = path.split("/")[:-1]
    folders = ["/".join([".."] * up) for up in range(levels, 0, -1)]
    folders += ["/".join(parts[:depth]) for depth in range(len(parts) + 1)]
    return {dialect: marker for folder in folders for dialect, marker in of_folder(folder).items()}
