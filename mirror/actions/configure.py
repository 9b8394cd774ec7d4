"""The settings that people change most, with their present values, and changing one."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from ...config.refs import EVERYTHING
from ...config.settings import FileSpec
from ...config.settings_file import Change
from ...config.yamledit import FALSE, TRUE
from ...config.yamlread import Value
from ..report import Report
from ..sync.run import status
from ..workspace import Workspace
from .link import link_file
from .transaction import transaction

DEFAULT = "default"
"""As a value, it removes the key."""

_FLAG = {"true": "", "false": ""}
_OF_A_FILE: dict[str, tuple[str, dict[str, str]]] = {
    "mode": (
        "What the file is to its pages",
        {"mirror": "their text, kept in sync", "digest": "a summary that somebody writes", "pointer": "a list of them"},
    ),
    "load": ("When the agent gets it", {"start": "at every start", "on-demand": "when it asks, or by its paths"}),
    "max_age": ("Trusted this long without the wiki", {}),
    "review_every": ("A review is due after this long", {}),
    "pull_every": ("The wiki is asked this often", {}),
    "grace": ("A digest may be behind this long", {}),
    "review": ("Hold every change for a person", _FLAG),
    "check_code": ("Report paths that the code has lost", _FLAG),
}
_OF_THE_WORKSPACE: dict[str, tuple[str, dict[str, str]]] = {
    "budget": ("Tokens for all that a start loads", {}),
    "on_stale": ("What stale memory does to a prompt", {"block": "stops it", "warn": "marks the stale files"}),
    "suggest": (
        "What a prompt gets from the wiki",
        {"sections": "the sections that it needs", "titles": "only their references", "off": "nothing"},
    ),
}


class Setting(NamedTuple):
    keys: tuple[str, ...]
    """Its path in wikimem.yaml."""
    value: str
    meaning: str
    choices: dict[str, str]
    """Each possible value with its meaning, if there are only a few."""
    is_default: bool = False
    """It is a file's setting that the file does not give itself."""

    @property
    def name(self) -> str:
        return self.keys[-1]

    @property
    def scope(self) -> str:
        """What it applies to: a file, a source, `defaults` or `workspace`."""
        return self.keys[-2] if self.keys[1:] else "workspace"


def settings_for(workspace: Workspace, file: str | None) -> list[Setting]:
    """Return the settings of the file, if one is named, and then those of the workspace."""
    settings = workspace.settings
    found = list(_of_file(workspace.file(file))) if file else []
    found += [Setting((key,), _spelled(getattr(settings, key)), *about) for key, about in _OF_THE_WORKSPACE.items()]
    inherited = {name for base in workspace.bases.values() for name in (base.name, *base.settings.sources)}
    for source in (source for source in settings.sources.values() if source.name not in inherited):
        scope = "true" if EVERYTHING in source.search else ", ".join(source.search) or "false"
        found.append(Setting(("sources", source.name, "search"), scope, "Copy it for search: true, or scopes", {}))
    for key, about in _OF_A_FILE.items():
        if key != "mode":
            found.append(Setting(("defaults", key), _spelled(getattr(settings.defaults, key)), *about))
    return found


def _of_file(spec: FileSpec) -> Iterator[Setting]:
    needs = {"mode": spec.refs, "max_age": spec.refs, "pull_every": spec.refs, "review": spec.refs}
    for key, about in _OF_A_FILE.items():
        if needs.get(key, True) and (key != "grace" or spec.mode == "digest"):
            value = spec.inherited.mode if key == "mode" and spec.inherited else getattr(spec, key)
            yield Setting(("files", spec.name, key), _spelled(value), *about, is_default=key not in spec.given)


def _spelled(value: object) -> str:
    if isinstance(value, timedelta):
        seconds = int(value.total_seconds())
        units = (("d", 86400), ("h", 3600), ("m", 60), ("s", 1))
        return next(f"{seconds // length}{unit}" for unit, length in units if seconds % length == 0)
    return "off" if value is None else str(value).lower()


def change_setting(workspace: Workspace, setting: Setting, text: str) -> Report:
    """Write one setting, or refuse a value that wikimem.yaml could not be read with. Only `mode` asks the wiki."""
    text = text.strip()
    value: Value | None = {DEFAULT: None, "true": TRUE, "false": FALSE}.get(text.lower(), text)
    if setting.name == "search" and value == text and text.lower() not in ("true", "false"):
        value = [scope.strip() for scope in text.split(",")]
    changes: list[Change] = [(setting.keys, value)]
    if setting.keys[0] != "files":
        return status(workspace.change_settings(changes))
    spec = workspace.file(setting.scope)
    if setting.name == "mode" and value:
        return link_file(workspace, spec.name, (), mode=text)
    if spec.name not in workspace.settings.files and spec.load != workspace.settings.defaults.load:
        changes.insert(0, (("files", spec.name, "load"), spec.load))  # Listing a file must not change when it loads.
    workspace = workspace.change_settings(changes)
    with transaction(workspace):  # The index says which files load on demand.
        pass
    return status(workspace)
