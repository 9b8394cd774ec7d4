"""Edit JSON that may hold comments, leaving all but the edited value as it was typed."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from ...config.errors import InputError

Keys: TypeAlias = Sequence[str | int]

_GAP = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\\n]|\\.)*+"|[\w.+-]+')
_MAX_DEPTH = 50


class Node(NamedTuple):
    value: Any
    start: int
    end: int
    children: "tuple[Child, ...]" = ()


class Child(NamedTuple):
    key: str | int
    start: int
    """The offset of its key, or of its value in an array."""
    node: Node


def parse(text: str) -> Node:
    node = _node(text, _skip(text, 0), 0)
    if (rest := _skip(text, node.end)) < len(text):
        raise _error(text, rest)
    return node


def get(text: str, keys: Keys) -> Any:
    """Return the value at `keys`, or None if there is none."""
    node = _find(parse(text), keys)
    return node.value if node else None


def put(text: str, keys: Keys, value: object) -> str:
    """Set a value, creating missing parent objects. An index past an array's end appends."""
    root = parse(text)
    unit = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    if node := _find(root, keys):
        if node.value == value:
            return text
        return text[: node.start] + _to_json(value, unit, _indent(text, node.start)) + text[node.end :]
    parent, key = _find(root, keys[:-1]), keys[-1]
    if parent is None or parent.value is None:
        return put(text, keys[:-1], {key: value} if isinstance(key, str) else [value])
    if text[parent.start] != ("{" if isinstance(key, str) else "["):
        wanted = "an object" if isinstance(key, str) else "a list"
        raise _error(text, parent.start, f"{'.'.join(map(str, keys[:-1])) or 'it'} is not {wanted}.")
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    outer, close = _indent(text, parent.start), parent.end - 1
    if not parent.children:
        inner = text[parent.start + 1 : close].rstrip()
        entry = f"{inner}\n{outer}{unit}{label}{_to_json(value, unit, outer + unit)}\n{outer}"
        return text[: parent.start + 1] + entry + text[close:]
    last = parent.children[-1]
    after = text[last.node.end : close]
    comma = "" if text[_skip(text, last.node.end)] == "," else ","
    if "\n" in text[parent.start : last.start] or "\n" in after:
        indent = _indent(text, last.start)
        entry = f"\n{indent}{label}{_to_json(value, unit, indent)}"
    else:
        entry = f" {label}{json.dumps(value, ensure_ascii=False)}"
    comments = after.rstrip()
    return text[: last.node.end] + comma + comments + entry + after[len(comments) :] + text[close:]


def remove(text: str, keys: Keys) -> str:
    """Remove the entry at `keys`, keeping the comments beside it."""
    parent = _find(parse(text), keys[:-1])
    child = _child(parent, keys[-1]) if parent else None
    if not (parent and child):
        return text
    before, after = text[: child.start].rstrip(), text[child.node.end :]
    comma = _skip(after, 0)
    if after[comma] == ",":
        after = after[:comma] + after[comma + 1 :]
    elif number := parent.children.index(child):
        comma = _skip(text, parent.children[number - 1].node.end)
        before = before[:comma] + before[comma + 1 :]
    if before[-1] in "{[" and after.lstrip()[0] in "}]" and len(before) == parent.start + 1:
        return before + after.lstrip()
    ends_in_comment = "//" in before.rpartition("\n")[2] and not re.match(r"[ \t]*\n", after)
    return before + "\n" * ends_in_comment + after


def _child(node: Node, key: str | int) -> Child | None:
    return next((child for child in reversed(node.children) if child.key == key), None)


def _find(node: Node, keys: Keys) -> Node | None:
    for key in keys:
        if not (child := _child(node, key)):
            return None
        node = child.node
    return node


def _node(text: str, start: int, depth: int) -> Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None or depth > _MAX_DEPTH:
        scalar = _SCALAR.match(text, start)
        try:
            return Node(json.loads(scalar[0] if scalar else ""), start, scalar.end() if scalar else start)
        except ValueError:
            raise _error(text, start) from None
    children: list[Child] = []
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        key, node = len(children), _node(text, at, depth + 1)
        if closer == "}":
            colon = _skip(text, node.end)
            if not (isinstance(node.value, str) and text.startswith(":", colon)):
                raise _error(text, at)
            key, node = node.value, _node(text, _skip(text, colon + 1), depth + 1)
        children.append(Child(key, at, node))
        at = _skip(text, node.end)
        if text.startswith(",", at):
            at = _skip(text, at + 1)
        elif not text.startswith(closer, at):
            raise _error(text, at)
    values = {child.key: child.node.value for child in children}
    return Node(values if closer == "}" else list(values.values()), start, at + 1, tuple(children))


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _to_json(value: object, unit: str, indent: str) -> str:
    return json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", f"\n{indent}")


def _error(text: str, at: int, problem: str = "it is not valid JSON.") -> InputError:
    return InputError(problem, fix="Mend that line, and run the command again.", line=text.count("\n", 0, at) + 1)
