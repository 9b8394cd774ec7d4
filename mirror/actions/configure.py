"""The settings that people change most, with their present values, and changing one."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import NamedTuple

from ...config import settings_file
from ...config.errors import UsageError, bad_input_as, command
from ...config.settings import FILE_NAME, FileSpec, Settings
from ...config.yamledit import FALSE, TRUE, assign, lookup
from ...config.yamlread import Value, compose
from ..report import Report
from ..sync.snapshot import Snapshot
from ..workspace import Workspace
from .link import link_file
from .transaction import keeping_load, readable, transaction

DEFAULT = "default"
"""As a value, it removes the key. As an origin, it says that no wikimem.yaml gives the key in this place."""
HERE = "set here"

_OF_A_FILE: dict[str, tuple[str, dict[str, str]]] = {
    "mode": (
        "What the file is to its pages",
        {"mirror": "their text, kept in sync", "digest": "a summary that somebody writes", "pointer": "a list of them"},
    ),
    "load": ("When the agent gets it", {"start": "at every start", "on-demand": "when it needs the file"}),
    "max_age": ("Trusted this long if unconfirmed", {}),
    "review_every": ("A review is due after this long", {}),
    "pull_every": ("The wiki is asked this often", {}),
    "grace": ("A digest may be behind this long", {}),
    "review": ("Hold every change for a person", {"true": "hold every change", "false": "hold suspicious ones"}),
    "check_code": ("Report paths that the code lost", {"true": "report them", "false": "do not look"}),
}
_OF_THE_WORKSPACE: dict[str, tuple[str, dict[str, str]]] = {
    "budget": ("Tokens for all that a start loads", {}),
    "on_stale": ("What stale memory does to prompts", {"block": "stops them", "warn": "marks the stale files"}),
    "suggest": (
        "What a prompt gets from the wiki",
        {"sections": "the sections that it needs", "titles": "only their references", "off": "nothing"},
    ),
}


class Setting(NamedTuple):
    keys: tuple[str, ...]
    """Its path in wikimem.yaml."""
    value: str
    origin: str
    """`HERE`, `DEFAULT`, or the name of the base that gives the value."""
    meaning: str
    choices: Mapping[str, str]
    """Each possible value with its meaning, if there are only a few."""
    refusal: UsageError | None = None
    """Why it cannot be changed in this workspace."""

    @property
    def name(self) -> str:
        return self.keys[-1]

    @property
    def file(self) -> str | None:
        return self.keys[1] if self.keys[0] == "files" else None


def settings_for(workspace: Workspace, file: str | None) -> list[Setting]:
    """Return the settings that have an effect on the file, if there is one, then the workspace's, then the defaults."""
    with bad_input_as(UsageError, FILE_NAME):
        typed = compose(settings_file.read_text(workspace.root / FILE_NAME))
    nearest_base = next(reversed(workspace.bases.values()), None)

    def shared(*keys: str) -> Setting:
        def value_in(settings: Settings) -> str:
            return _spelled(getattr(settings.defaults if keys[1:] else settings, keys[-1]))

        value = value_in(workspace.settings)
        origin = nearest_base.name if nearest_base and value != value_in(Settings()) else DEFAULT
        return Setting(keys, value, origin, *(_OF_A_FILE | _OF_THE_WORKSPACE)[keys[-1]])

    spec = workspace.files().get(file or "")
    found = [
        *(_of_file(workspace, spec) if spec else ()),
        *(shared(key) for key in _OF_THE_WORKSPACE),
        *(shared("defaults", key) for key in _OF_A_FILE if key != "mode"),
    ]
    return [each._replace(origin=HERE) if lookup(typed, each.keys) else each for each in found]


def _of_file(workspace: Workspace, spec: FileSpec) -> Iterator[Setting]:
    applies = dict.fromkeys(("max_age", "pull_every"), bool(spec.refs)) | {
        "review_every": spec.mode != "pointer",
        "review": spec.mode in ("mirror", "digest"),
        "grace": spec.mode == "digest",
    }
    for key, about in _OF_A_FILE.items():
        if applies.get(key, True):
            value = spec.inherited.mode if key == "mode" and spec.inherited else getattr(spec, key)
            is_bases = key == "mode" or key in spec.given or spec.required
            origin = spec.inherited.base if spec.inherited and is_bases else DEFAULT
            yield Setting(("files", spec.name, key), _spelled(value), origin, *about, _refusal(workspace, spec, key))


def _refusal(workspace: Workspace, spec: FileSpec, key: str) -> UsageError | None:
    if spec.inherited and (spec.required or key == "mode"):
        base = workspace.bases[spec.inherited.base]
        why = f"{base.name} requires {spec.name}" if spec.required else f"{spec.name} is inherited from {base.name}"
        return UsageError(f"{why}, so its {key} is set there.", fix=f"Change it in the {FILE_NAME} of {base.place}")
    if key == "mode" and (not spec.refs or (spec.mode == "pointer" and any("*" in ref.page for ref in spec.refs))):
        has = "a pattern of pages" if spec.refs else "no page"
        problem = f"{spec.name} is linked to {has}, so it cannot be a mirror or a digest."
        return UsageError(problem, fix=command("link", spec.name, "SOURCE:PAGE", "--mode", "mirror"))
    return None


def _spelled(value: object) -> str:
    if isinstance(value, timedelta):
        seconds = int(value.total_seconds())
        units = (("d", 86400), ("h", 3600), ("m", 60), ("s", 1))
        return next(f"{seconds // length}{unit}" for unit, length in units if seconds % length == 0)
    return "off" if value is None else str(value).lower()


def value_for(setting: Setting, text: str) -> Value | None:
    """Return what to write for a typed text, or None for the default. Refuse what wikimem.yaml could not hold."""
    text = text.strip()
    if setting.refusal:
        raise setting.refusal
    if text.lower() in (DEFAULT, "", "~", "null") and setting.name != "mode":
        return None
    with bad_input_as(UsageError):
        text = settings_file.choose(text, [*setting.choices]) if setting.choices else text
        settings_file.parse(assign("", ("defaults", setting.name) if setting.file else setting.keys, text))
    return {"true": TRUE, "false": FALSE}.get(text, text)


def mode_warning(workspace: Workspace, file: str, mode: str) -> str | None:
    """Return what the new mode would do to text that somebody wrote, unless that stays as it is."""
    state = readable(Snapshot(workspace), file)
    is_digest = state.spec.mode == "digest" and state.document.body and not state.document.is_outline
    if mode == "digest" or not (is_digest or state.plan.edited or state.contested):
        return None
    written = "The digest" if is_digest else "Its text, with the local edits,"
    fate = "is replaced by a generated list" if mode == "pointer" else "becomes a conflict with the page"
    return f"{written} {fate}. It also stays in the file's history."


def change_setting(workspace: Workspace, setting: Setting, text: str) -> Report | None:
    """Write one setting. A new `mode` also asks the wiki and pulls the file, and returns that run's report."""
    value = value_for(setting, text)
    changes: list[settings_file.Change] = [(setting.keys, value)]
    if setting.file:
        spec = workspace.file(setting.file)
        if setting.name == "mode":
            return link_file(workspace, spec.name, (), mode=str(value))
        changes = keeping_load(workspace, spec) + changes
    workspace = workspace.change_settings(changes)
    if setting.name == "load":
        with transaction(workspace):  # The index says which files load on demand.
            pass
    return None
