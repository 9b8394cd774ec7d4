"""Checks a tool's arguments against its schema, and takes the obvious meaning of a near miss."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

from ...config.errors import UsageError
from ...config.stored import BAD_SHAPE

_TYPES: dict[str, tuple[type, str]] = {
    "string": (str, "a text"),
    "boolean": (bool, "true or false"),
    "array": (list, "a list of texts"),
    "object": (dict, "an object of texts"),
}


def checked(tool: str, schema: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments. A null is left out, a text stands for a list of one, and a loose detail joins `details`."""
    known: dict[str, dict[str, Any]] = schema["properties"]
    arguments = {key: _read(known.get(key, {}).get("type"), value) for key, value in given.items() if value is not None}
    if "details" in known and isinstance(details := arguments.get("details", {}), dict):
        loose = {key: arguments.pop(key) for key in list(arguments) if key not in known}
        arguments["details"] = {k: _joined(v) for k, v in (loose | cast("dict[str, Any]", details)).items() if v}
    if unknown := [key for key in arguments if key not in known]:
        raise UsageError(f"`{tool}` has no argument `{unknown[0]}`.", fix=f"Use only: {', '.join(known) or 'none'}.")
    for key, rule in known.items():
        kind, wanted = _TYPES[rule["type"]]
        wanted = f"one of {', '.join(rule['enum'])}" if "enum" in rule else wanted
        if key not in arguments:
            if key in schema.get("required", ()):
                raise UsageError(f"`{tool}` needs `{key}`.", fix=f"Give {wanted}.")
        elif not _fits(value := arguments[key], kind) or value not in rule.get("enum", [value]):
            raise UsageError(f"`{key}` is not {wanted}.", fix="Correct it, and call again.")
    return arguments


def _read(kind: str | None, value: Any) -> Any:
    """Some models send every argument as a text, and a number without quotes."""
    if kind == "string" and type(value) is int:
        return str(value)
    if kind in (None, "string") or not isinstance(value, str):
        return value
    with suppress(*BAD_SHAPE):
        if type(parsed := json.loads(value)) is _TYPES[kind][0]:
            return parsed
    return [value] if kind == "array" else value or _TYPES[kind][0]()


def _joined(value: Any) -> str:
    return ", ".join(map(str, cast("list[object]", value))) if isinstance(value, list) else str(value)


def _fits(value: Any, kind: type) -> bool:
    return type(value) is kind and (kind is not list or all(isinstance(text, str) for text in value))
