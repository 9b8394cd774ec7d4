"""Reading and editing wikimem.yaml. Every error names the line and the fix."""

import re
import sys
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeAlias

from . import yamlread
from .durations import parse_duration
from .errors import InputError, UsageError, bad_input_as, from_os_error
from .owners import owner_of
from .refs import EVERYTHING, KINDS, Ref, SourceSpec, is_url, parse_ref, without_password
from .settings import CODES, BaseSpec, FileSpec, Settings
from .text import decode, encode_like
from .windows import names_device, retried_if_in_use
from .yamlread import Node, Value, entries, key_name, line_of, plain

MAX_SETTINGS_BYTES = 1024 * 1024
Reader: TypeAlias = Callable[[Node], Any]
Change: TypeAlias = tuple[Sequence[str], Value | None]


def read_text(path: Path) -> str:
    with bad_input_as(UsageError, path.name):
        return decode(_read(path))


def edited(path: Path, changes: Iterable[Change]) -> bytes:
    """The file's bytes with these keys set or removed. The result is known to load."""
    from .settings_version import with_needed_version
    from .yamledit import assign

    with bad_input_as(UsageError, path.name):
        data = _read(path)
        text = decode(data)
        for keys, value in changes:
            text = assign(text, keys, value)
        parse(text)
    return encode_like(data, with_needed_version(text))


def _read(path: Path) -> bytes:
    try:
        with retried_if_in_use(lambda: path.open("rb")) as file:
            data = file.read(MAX_SETTINGS_BYTES + 1)
    except OSError as error:
        raise from_os_error(error, UsageError) from None
    if len(data) > MAX_SETTINGS_BYTES:
        raise InputError("it is larger than the limit of 1 MiB.", fix="Remove what is not needed.")
    return data


def parse(text: str, base: Settings | None = None, *, own: Container[str] = ()) -> Settings:
    """Return the settings, laid over those of a `base`. `own` holds the names of the workspace's own memory files.

    If they extend a base and none is given, whatever may depend on it is left out.
    """
    root = yamlread.read(text)
    later: dict[str, Reader] = dict.fromkeys(("defaults", "files", "share"), lambda node: node)
    found = _fields(root, _TOP | later) if root else {}
    found.pop("version", None)
    lacks_base = base is None and bool(found.get("extends"))
    base = (base or Settings())._replace(**{key: getattr(Settings(), key) for key in _NOT_INHERITED})
    sources: dict[str, SourceSpec] = {**base.sources, **found.get("sources", {})}
    new_defaults = _fields(found["defaults"], _DEFAULTS) if "defaults" in found else {}
    defaults = base.defaults._replace(**new_defaults)
    files = {name: _with_defaults(spec, new_defaults) for name, spec in base.files.items()}
    listed = _file_entries(found.get("files"))
    for name in files:
        if name in own and name.casefold() not in map(str.casefold, listed):
            _require_free(files[name], "have a file of that name", "Move that file away, or rename it.")
            files[name] = defaults._replace(name=name, mode="local", owner=None)
    inherited = {name.casefold(): spec for name, spec in files.items()}
    for name, (key, value) in listed.items():
        old = inherited.get(name.casefold())
        name = old.name if old else name
        try:
            spec = _file(name, value, old, defaults, sources, is_own=name in own)
        except InputError as error:
            if lacks_base:
                continue
            error.line = error.line or line_of(key)
            raise
        if spec and (spec.refs or not lacks_base):
            files[name] = spec
        else:
            files.pop(name, None)
    share = _at(found["share"], partial(_share, sources=sources)) if "share" in found and not lacks_base else None
    return base._replace(**found | {"sources": sources, "defaults": defaults, "files": files, "share": share})


@lru_cache(32)  # One run of an heir needs its bases' settings several times.
def parse_alone(text: str) -> Settings:
    """Like `parse` without a base. Callers share the result, and must not change it."""
    return parse(text)


def file_names(text: str) -> list[str]:
    """Return the names under `files`, which need no base to be read."""
    root = yamlread.read(text)
    nodes = [value for key, (_, value) in _entries(root).items() if key_name(key) == "files"] if root else []
    return [name for node in nodes for name in _file_entries(node)]


def nearest(word: str, known: Iterable[str]) -> str:
    """A fix that offers the closest valid word."""
    import difflib

    known = list(known)
    close = difflib.get_close_matches(word, known, n=1, cutoff=0.6)
    return (f"Did you mean {close[0]}? " if close else "") + f"Valid: {', '.join(known)}."


def new_file_name(text: str) -> str:
    """Return a name for a new memory file, which teammates on every system can check out."""
    _refuse_device(name := file_name(text))
    return name


def file_name(text: str) -> str:
    """Return a name under the memory folder that is safe on this system."""
    name = text.strip()
    name = name[:-3] if name.lower().endswith(".md") else name
    if not _stays_below(name) or name.startswith("-") or any(part.startswith(".") for part in name.split("/")):
        raise InputError(
            f"{text!r} cannot be the name of a memory file.", fix="Use a plain name such as rules, or api/overview."
        )
    return _usable_here(name)


def _usable_here(path: str) -> str:
    if sys.platform == "win32":
        _refuse_device(path)
    return path


def _refuse_device(path: str) -> None:
    if names_device(path):
        raise InputError(
            f"{path!r} cannot name a file or folder on Windows, where it means a device.",
            fix="Choose another name, such as aux-notes for aux.",
        )


def _stays_below(path: str) -> bool:
    parts = path.split("/")
    return (
        path.isprintable()
        and not set(path) & set('\\:*?"<>|')
        and all(part.rstrip(". ").lower() not in ("", ".git", ".wikimem") for part in parts)
        and all(len(part.encode()) <= 200 for part in parts)
    )


def _at(node: Node, read: Reader) -> Any:
    try:
        return read(node)
    except InputError as error:
        error.line = error.line or line_of(node)
        raise


def _is_empty(node: Node) -> bool:
    return node.id == "scalar" and node.value in ("", "~", "null")


def _entries(node: Node) -> dict[str, tuple[Node, Node]]:
    if _is_empty(node):
        return {}
    if node.id != "mapping":
        raise InputError("keys and values are expected here.", fix="Write them as key: value.", line=line_of(node))
    return entries(node)


def _fields(node: Node, readers: Mapping[str, Reader]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for typed, (key, value) in _entries(node).items():
        name = key_name(typed)
        if name not in readers:
            raise InputError(f"unknown key {typed!r}.", fix=nearest(name, readers), line=line_of(key))
        if name in found:
            raise InputError(f"{name!r} is given twice.", fix="Remove one of them.", line=line_of(key))
        if not _is_empty(value):
            found[name] = _at(value, readers[name])
    return found


def _text(node: Node) -> str:
    value = plain(node)
    if not isinstance(value, str):
        raise InputError("one value is expected here.", fix="Quote it if it holds ': ', brackets or braces.")
    return value.strip()


def _items(node: Node) -> list[Node]:
    return node.value if node.id == "sequence" else [node]


def choose(word: str, known: Sequence[str]) -> str:
    choice = key_name(word).replace("_", "-")
    if choice not in known:
        raise InputError(f"unknown value {word!r}.", fix=nearest(choice, known))
    return choice


def _one_of(*known: str) -> Reader:
    return lambda node: choose(_text(node), known)


def _number(node: Node) -> int:
    text = _text(node)
    if not re.fullmatch(r"[1-9]\d{0,8}|[1-9]\d{0,2}(?:[_, ]\d{3}){1,2}", text):
        raise InputError(f"{text!r} is not a positive whole number.", fix="Write one such as 100.")
    return int(re.sub(r"\D", "", text))


def _duration(node: Node) -> timedelta:
    return parse_duration(_text(node))


def _flag(node: Node) -> bool:
    return choose(_text(node), ("true", "false", "yes", "no", "on", "off")) in ("true", "yes", "on")


def _folder(node: Node) -> str:
    path = _text(node).replace("\\", "/").removeprefix("./").rstrip("/") or _text(node)
    if path in (".", "./"):
        return "."
    if not _stays_below(path):
        raise InputError(f"{path!r} is not a folder inside the workspace.", fix="Use a relative path such as memory.")
    return _usable_here(path)


def _version(node: Node) -> None:
    if _text(node) not in ("1", "1.0", "2", "2.0"):
        raise InputError(f"this wikimem reads versions 1 and 2, not {_text(node)!r}.", fix="Upgrade wikimem.")


def _codes(node: Node) -> tuple[str, ...]:
    return tuple(choose(code, CODES) for item in _items(node) for code in _text(item).split(","))


def _scopes(node: Node) -> tuple[str, ...]:
    if node.id == "scalar":
        with suppress(InputError):
            return (EVERYTHING,) if _flag(node) else ()
    scopes = tuple(dict.fromkeys(_at(item, _text) for item in _items(node)))
    if not all(scope and scope.isprintable() for scope in scopes):
        raise InputError("a scope of search is empty.", fix="Write search: true, or a list such as [ENG, OPS].")
    return (EVERYTHING,) if EVERYTHING in scopes else scopes


def _sources(node: Node) -> dict[str, SourceSpec]:
    return {name: _at(key, lambda _, n=name, v=value: _source(n, v)) for name, (key, value) in _entries(node).items()}


def _source(name: str, node: Node) -> SourceSpec:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name) or name.lower() in ("http", "https"):
        raise InputError(f"{name!r} cannot be the name of a source.", fix="Use letters, digits and hyphens: wiki.")
    _usable_here(name)  # It names the folder of its cache.
    found = _fields(node, {"kind": _one_of(*KINDS), "url": _text, "ref": _text, "search": _scopes})
    for key in ("kind", "url"):
        if not found.get(key):
            raise InputError(f"source {name} has no {key}.", fix=f"Write {name}: {{kind: git, url: ...}}.")
    source = SourceSpec(name, **found)
    if source.kind not in ("folder", "git") and not is_url(source.url):
        raise InputError(f"the url of {name} is not a web address.", fix="Start it with https://.")
    if source.kind != "git" and without_password(source.url) != source.url:
        raise InputError(
            f"the url of {name} holds a sign-in, and this file is shared.",
            fix=f"Remove all up to the @, then run: wikimem login {name}",
        )
    return source


def _file_entries(node: Node | None) -> dict[str, tuple[Node, Node]]:
    found: dict[str, tuple[Node, Node]] = {}
    folded: set[str] = set()
    for key, value in _entries(node).values() if node else ():
        name: str = _at(key, lambda n: file_name(_text(n)))
        if name.casefold() in folded:
            raise InputError(f"{name!r} is given twice.", fix="Remove one of them.", line=line_of(key))
        folded.add(name.casefold())
        found[name] = key, value
    return found


def _file(
    name: str,
    node: Node,
    old: FileSpec | None,
    defaults: FileSpec,
    sources: Mapping[str, SourceSpec],
    *,
    is_own: bool,
) -> FileSpec | None:
    """Read one entry of `files`, over the inherited file `old`. Return None if the file is skipped."""

    def refs(node: Node) -> tuple[Ref, ...]:
        return tuple(dict.fromkeys(_at(item, lambda n: parse_ref(_text(n), sources)) for item in _items(node)))

    found = _fields(node, _DEFAULTS | {"from": refs, "paths": _paths, "skip": _flag})
    if not (skipped := found.pop("skip", False)) and found.get("paths"):
        found.setdefault("load", "on-demand")
    if old and (found or skipped or is_own):
        _require_free(old, "skip, change or replace it", "Remove this entry and any file of your own by that name.")
    if skipped:
        kept = defaults._replace(name=name, mode="local", owner=None, given=frozenset({"skip"}))
        return kept if old and is_own else None
    if old and not (is_own or found.keys() & {"from", "mode"}):
        return old._replace(**found, given=old.given | found.keys())
    linked = found.pop("from", old.refs if old and "mode" in found else ())
    usual = defaults.mode if defaults.mode != "local" else "mirror"
    mode = found.pop("mode", usual if linked else "local")
    if not linked and mode in ("mirror", "digest"):
        raise InputError(f"{name} is a {mode} of nothing.", fix='Add from: "SOURCE:PAGE".')
    return defaults._replace(**{"owner": None} | found, name=name, refs=linked, mode=mode, given=frozenset(found))


def _with_defaults(inherited: FileSpec, defaults: Mapping[str, Any]) -> FileSpec:
    kept = {"mode", "owner", *inherited.given}
    return inherited if inherited.required else inherited._replace(**{k: defaults[k] for k in defaults.keys() - kept})


def _require_free(spec: FileSpec, action: str, fix: str) -> None:
    if spec.required and spec.inherited:
        raise InputError(f"{spec.inherited.base} requires {spec.name}, so this workspace may not {action}.", fix=fix)


def _bases(node: Node) -> tuple[BaseSpec, ...]:
    def base(item: Node) -> BaseSpec:
        is_long = item.id == "mapping"
        found = _fields(item, {"url": _text, "ref": _text, "path": _folder}) if is_long else {"url": _text(item)}
        if not found.get("url") or not found["url"].isprintable():
            raise InputError("a base needs a url.", fix="Write extends: URL, a folder, or {url: ..., path: FOLDER}.")
        return BaseSpec(found["url"], found.get("ref") or None, "" if found.get("path", ".") == "." else found["path"])

    return tuple(_at(item, base) for item in _items(node))


def _branch(node: Node) -> str | None:
    name = _text(node)
    if name.lower() in ("false", "no", "off"):
        return None
    is_valid = re.fullmatch(r"\w[\w.-]*(?:/\w[\w.-]*)*", name) and not re.search(r"\.\.|\.(lock)?(/|$)", name)
    if not is_valid or name.lower() in ("true", "yes", "on", "head"):
        raise InputError(f"{name!r} is not the name of a branch.", fix="Write publish: memory.")
    return name


def _suggest(node: Node) -> str | None:
    choice = choose(_text(node), ("sections", "titles", "off"))
    return None if choice == "off" else choice


def _paths(node: Node) -> tuple[str, ...]:
    def glob(item: Node) -> str:
        text = _text(item).replace("\\", "/")
        if not text.strip("./") or text.startswith("!") or not text.isprintable() or len(text) > 200:
            raise InputError(f"{text!r} is not a glob of files.", fix='Write paths: ["infra/**", "*.tf"].')
        return text

    return tuple(_at(item, glob) for item in _items(node))


def _share(node: Node, sources: Mapping[str, SourceSpec]) -> Ref:
    ref = parse_ref(_text(node), sources)
    if sources[ref.source].kind != "git" or not _stays_below(ref.page.strip("/")):
        raise InputError("share needs a git source and a folder in it.", fix="Write share: team:notes.")
    return Ref(ref.source, ref.page.strip("/"))


_NOT_INHERITED = ("memory", "notes", "share", "publish", "extends")
_DEFAULTS: dict[str, Reader] = {
    "mode": _one_of("mirror", "digest", "pointer"),
    "owner": lambda node: owner_of(plain(node)),
    "load": _one_of("start", "on-demand"),
    **dict.fromkeys(("max_age", "pull_every", "review_every", "grace"), _duration),
    "max_lines": _number,
    "review": _flag,
    "check_code": _flag,
    "block_on": _codes,
    "required": _flag,
}
_TOP: dict[str, Reader] = {
    "version": _version,
    "memory": _folder,
    "notes": _folder,
    "unlisted": _one_of("local", "ignore"),
    "budget": _number,
    "sources": _sources,
    "block_on": _codes,
    "on_stale": _one_of("block", "warn"),
    "schedule": _text,
    "search_model": _text,
    "suggest": _suggest,
    "extends": _bases,
    "publish": _branch,
}
