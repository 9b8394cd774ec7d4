"""Change one key of a YAML text and leave every other character as it was typed."""

import json
import re
from collections.abc import Sequence
from typing import Any, cast

import yaml

from .errors import InputError
from .yamlread import Value, compose, key_name, plain

_BARE = r"[^\W\d_][\w./-]*|(?:0|[1-9]\d{0,14})|\d+[smhdw]|\d{4}-\d\d-\d\dT[\d:]{8}Z"
_KEYWORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


class _Keyword(str):
    """A word that is meant as YAML's own, and is written without quotes."""


TRUE, FALSE = _Keyword("true"), _Keyword("false")


def to_yaml(value: Value) -> str:
    """One line of YAML that every loader reads back as this text, or as the boolean for `TRUE` and `FALSE`."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{to_yaml(key)}: {to_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(to_yaml, value)) + "]"
    if isinstance(value, _Keyword) or (re.fullmatch(_BARE, value) and value.lower() not in _KEYWORDS):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


def assign(text: str, path: Sequence[str], value: Value | None) -> str:
    """Set the key at `path`, creating its parents, or remove it if `value` is None."""
    if text and not text.endswith("\n"):
        text += "\n"
    root = compose(text)
    if isinstance(root, yaml.MappingNode):
        edited = _Editor(text).assign(root, path, value, top=True)
    else:
        edited = text if value is None else text + _top_entry(path, value) + "\n"
    if lookup(compose(edited), path) != value:
        raise InputError(f"{'.'.join(path)} is written in a form that wikimem cannot edit.", fix="Edit it by hand.")
    return edited


def lookup(node: yaml.Node | None, path: Sequence[str]) -> Value | None:
    """Return the value at `path` below `node`, or None if there is no such key."""
    for key in path:
        at = _index(node, key) if isinstance(node, yaml.MappingNode) else None
        if at is None:
            return None
        node = cast("Any", node).value[at][1]
    return plain(node) if node else None


def _index(mapping: yaml.MappingNode, key: str) -> int | None:
    names = [str(plain(name)).removesuffix(".md") for name, _ in mapping.value]
    if key in names:
        return names.index(key)
    return next((n for n, name in enumerate(names) if name.lower() == key or key_name(name) == key), None)


def _nested(path: Sequence[str], value: Value) -> Value:
    return {path[0]: _nested(path[1:], value)} if path else value


def _top_entry(path: Sequence[str], value: Value) -> str:
    return f"{to_yaml(path[0])}:{_below_top(path[1:], value)}"


def _below_top(path: Sequence[str], value: Value) -> str:
    """What follows a top-level key: its children get a line each."""
    return f"\n  {to_yaml(path[0])}: {to_yaml(_nested(path[1:], value))}" if path else f" {to_yaml(value)}"


class _Editor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.line_starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def assign(self, mapping: Any, path: Sequence[str], value: Value | None, *, top: bool = False) -> str:
        at = _index(mapping, path[0])
        if at is None:
            return self.text if value is None else self._append(mapping, path, value, top=top)
        key, old = mapping.value[at]
        if path[1:] and isinstance(old, yaml.MappingNode) and old.value:
            return self.assign(old, path[1:], value)
        if value is None:
            return self.text if path[1:] else self._remove(mapping, at)
        if top and path[1:] and not mapping.flow_style:
            line_end = self._line_end(self._end(old))
            comment = self.text[self._end(old) : line_end]
            return self._put(self._after_colon(key), line_end, comment + _below_top(path[1:], value))
        spelled = to_yaml(_nested(path[1:], value))
        if old.start_mark.line == key.start_mark.line and self._start(old) < self._end(old):
            return self._put(self._start(old), self._end(old), spelled)
        return self._put(self._after_colon(key), self._end(old), f" {spelled}")

    def _append(self, mapping: Any, path: Sequence[str], value: Value, *, top: bool) -> str:
        entry = f"{to_yaml(path[0])}: {to_yaml(_nested(path[1:], value))}"
        if not mapping.value:
            return self._put(self._start(mapping), self._end(mapping), f"{{{entry}}}")
        end = self._end(mapping.value[-1][1])
        if mapping.flow_style:
            return self._put(end, end, f", {entry}")
        indent = " " * mapping.value[0][0].start_mark.column
        end = self._line_end(end)
        return self._put(end, end, "\n" + indent + (_top_entry(path, value) if top and not indent else entry))

    def _remove(self, mapping: Any, at: int) -> str:
        """Remove an entry, and keep the comments beside it."""
        key, old = mapping.value[at]
        start, end = self._start(key), self._end(old)
        if not mapping.flow_style:
            if comment := self.text[end : self._line_end(end)].strip():
                return self._put(start, self._line_end(end), comment)
            return self._put(start - int(key.start_mark.column), self._line_end(end) + 1, "")
        if re.search(r"\s#.*\n", self.text[self._start(mapping) : self._end(mapping)]):
            return self.text[:start] + re.sub(r"\A *,", "", self.text[end:])  # A comma may stay before the brace.
        if len(mapping.value) == 1:
            return self._put(self._start(mapping), self._end(mapping), "{}")
        if at:
            return self._put(self._end(mapping.value[at - 1][1]), self._end(old), "")
        return self._put(self._start(key), self._start(mapping.value[1][0]), "")

    def _put(self, start: int, end: int, new: str) -> str:
        return self.text[:start] + new + self.text[end:]

    def _offset(self, mark: Any) -> int:
        return self.line_starts[int(mark.line)] + int(mark.column)

    def _start(self, node: Any) -> int:
        return self._offset(node.start_mark)

    def _end(self, node: Any) -> int:
        """Return where the node's last value ends. A block's own end mark would include trailing comments."""
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        return len(self.text[: self._offset(node.end_mark)].rstrip())

    def _after_colon(self, key: Any) -> int:
        return self.text.find(":", self._end(key)) + 1

    def _line_end(self, offset: int) -> int:
        return self.text.index("\n", offset)
