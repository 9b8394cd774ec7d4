"""The scripts of npm and its kin, make, just, task and mise: how they are called, and where they are defined."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import yaml

from ...config.stored import BAD_SHAPE

Scripts: TypeAlias = dict[str, str]
"""Each script's definition, by name. Equal definitions show that one was renamed."""

_NAME = r"(?P<name>\w(?:[\w:./-]*\w)?)(?![\w=*<{$/-]|[:.][\w*<{$])"
_OPTIONS = r"(?:(?:(?:-[CfFwdt]|--(?:filter|prefix|dir|cwd|workspace|justfile|file)) \S+|-[\w=./@-]+|\w+=\S*) +)*+"
_START = r"(?:^|[;&|(]|\$ |> )\s*+(?:\w+=\S* +|sudo +|time +)*+"
_CALLS = {
    "npm": rf"(?:npm|pnpm|yarn|bun) +{_OPTIONS}(?:workspace \S+ +)?run(?:-script)? +|deno task +"
    rf"|npm +(?=(?:test|start|stop)(?!\S))|(?P<short>pnpm|yarn|bun) +{_OPTIONS}(?:workspace \S+ +)?",
    "make": "g?make +",
    "just": "just +",
    "task": "task +",
    "mise": "mise +(?:run|r) +",
}
_IN_CODE = {runner: re.compile(rf"{_START}(?P<call>(?:{call}){_OPTIONS}{_NAME})") for runner, call in _CALLS.items()}
_IN_PROSE = {"npm": re.compile(rf"\b(?P<call>(?:npm|pnpm) run {_NAME})")}
_BUILT_IN = re.compile(
    "add|audit|bin|cache|ci|clean-install|config|create|dedupe|deploy|dlx|env|exec|fetch|i|import|info|init|install"
    "|licenses|link|list|ls|outdated|pack|patch|prune|publish|rebuild|remove|run|set|setup|store|tsc|unlink|up|update"
    "|upgrade|version|why|workspaces?|x"
)
_MANIFEST = re.compile(
    r"(?:^|/)(?:(?P<npm>package\.json|deno\.json)|(?P<make>(?:GNUm|[Mm])akefile(?:\.\w+)?|[^/]+\.(?:mk|make))"
    r"|(?P<just>\.?[Jj]ustfile|[^/]+\.just)|(?P<task>[Tt]askfile[^/]*\.ya?ml)"
    r"|(?P<mise>\.?mise(?:\.\w+)?\.toml|\.?mise/config\.toml|\.?mise[-/]tasks/(?P<file>.+)))$"
)
NOT_OURS = re.compile(r"(?:^|/)(?:node_modules|vendor|third[_-]party|_*fixtures?_*|testdata|templates?)/")
"""Folders whose manifests and instructions are another project's, or a test's."""
CALLED_AS = {"npm": "npm run", "make": "make", "just": "just", "task": "task", "mise": "mise run"}


def commands(code: str, *, prose: bool = False) -> Iterator[tuple[int, int, str, str]]:
    """Yield the start, end, runner and script name of each call. In prose, "make sure" and "just test" are none."""
    for runner, pattern in (_IN_PROSE if prose else _IN_CODE).items():
        for call in pattern.finditer(code):
            short, name = call.groupdict().get("short"), call["name"]
            if not (short and (_BUILT_IN.fullmatch(name) or (short == "bun" and name in ("test", "build")))):
                yield *call.span("call"), runner, name


def runner_of(path: str) -> str | None:
    """Return the runner whose scripts this file defines, if any."""
    found = _MANIFEST.search(path)
    return found.lastgroup if found and not NOT_OURS.search(path) else None


def defined(path: str, data: bytes, runner: str | None = None) -> Scripts | None:
    """Return the scripts that a manifest defines, or None if it cannot be read. `runner` is for an included file."""
    found = _MANIFEST.search(path)
    runner = runner or (found and found.lastgroup)
    if not (runner and data):
        return {}
    if found and found["file"]:
        return {file_task(found["file"]): _text(data)}
    try:
        if runner == "mise" and not found:  # An included file holds nothing but tasks.
            return _with_aliases(tomllib.loads(_text(data)), "alias")
        return _READERS[runner](_text(data))
    except (yaml.YAMLError, *BAD_SHAPE):
        return None


def file_task(path: str) -> str:
    """Return the name of the mise task in this file, given from its folder of tasks."""
    return re.sub(r"\.\w+$|/_default$", "", path).replace("/", ":")


def included(runner: str, data: bytes) -> list[str]:
    """Return patterns for the files and folders from which a manifest takes further scripts."""
    text = _text(data)
    names: list[Any] = []
    with suppress(yaml.YAMLError, *BAD_SHAPE):
        if runner == "make":
            lines = re.findall(r"(?m)^ *include +([^#\n]+)", re.sub(r"\$[({].*[)}]", "*", text))
            names = [name for line in lines for name in line.split() if not name.endswith(".env")]
        elif runner == "just":
            names = re.findall(r"(?m)^import +['\"](.+)['\"]", text)
        elif runner == "task":
            entries = yaml.safe_load(text)["includes"].values()
            names = [entry if isinstance(entry, str) else entry["taskfile"] for entry in entries]
        elif runner == "mise":
            names = tomllib.loads(text)["task_config"]["includes"]
    return [re.sub(r"^(?:\.\.?/)+|/$", "", re.sub(r"\{\{.*\}\}", "*", str(name))) for name in names]


def answers_to(path: str, data: bytes, runner: str) -> set[str]:
    """Return patterns for all the names that a manifest may make callable. If it cannot be read, that is any name."""
    scripts = defined(path, data, runner)
    if scripts is None:
        return {"*"}
    names, text = set(scripts), _text(data)
    if runner == "npm":  # pnpm, yarn and bun also run the programs of dependencies.
        names.update(re.findall(r'"(?:@[\w.-]+/)?([\w.-]+)"\s*:\s*"(?:[~^]?\d|catalog:|workspace:)', text))
    if runner == "make" and re.search(r"(?m)^\$[({][^=\n]*:(?!=)", text):  # Targets that come from a variable.
        names.update(word for value in re.findall(r"(?m)^\w+ *[:+?]?=((?:.*\\\n)*.*)", text) for word in value.split())
    if runner == "task":  # An included file's tasks are called with its namespace.
        names.update([f"*:{name}" for name in scripts])
    if runner == "mise":
        names.update(file_task_aliases(data))
    return names - {"*"}


def file_task_aliases(data: bytes) -> list[str]:
    return re.findall(r"[\w:-]+", " ".join(re.findall(r"(?m)^\W+MISE\W+alias(?:es)? *=(.*)", _text(data))))


def _text(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")


def _npm(text: str) -> Scripts:
    manifest = json.loads(text)
    scripts: dict[str, Any] = manifest.get("scripts") or manifest.get("tasks") or {}
    return {name: str(body) for name, body in scripts.items()}


def _make(text: str) -> Scripts:
    rules = re.findall(r"(?m)^([^\s#:=][^#:=\n]*+)::?+(?!=).*+((?:\n\t.*+)*+)", text.replace("\\\n", " "))
    return {
        re.sub(r"%|\$[({].*", "*", target): recipe
        for targets, recipe in rules
        for target in targets.split()
        if not target.startswith("$") and target != "%"
    }


def _just(text: str) -> Scripts:
    recipes = dict(re.findall(r"(?m)^@?([A-Za-z_][\w-]*+)[^:\n]*+:(?!=).*+((?:\n[ \t].*+)*+)", text))
    modules = re.findall(r"(?m)^mod\?? +([\w-]+)", text)
    aliases = re.findall(r"(?m)^alias +([\w-]+)", text)
    return dict.fromkeys([*aliases, *modules, *(f"{module}::*" for module in modules)], "") | recipes


def _with_aliases(tasks: dict[str, Any], key: str) -> Scripts:
    scripts: Scripts = {}
    for name, task in tasks.items():
        aliases: Any = task.get(key, []) if hasattr(task, "get") else []
        scripts |= dict.fromkeys(map(str, [name, *([aliases] if isinstance(aliases, str) else aliases)]), str(task))
    return scripts


_READERS: dict[str, Callable[[str], Scripts]] = {
    "npm": _npm,
    "make": _make,
    "just": _just,
    "task": lambda text: _with_aliases(yaml.safe_load(text).get("tasks") or {}, "aliases"),
    "mise": lambda text: _with_aliases(tomllib.loads(text).get("tasks", {}), "alias"),
}
