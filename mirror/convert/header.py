"""The front matter of a wiki page. A malformed one is read as far as possible, since the user may not own it."""

import ast
import re
import tomllib
from typing import Any, cast

import yaml
from frontmatter.default_handlers import YAMLHandler

from ...config import yamlread
from ...config.errors import InputError
from ...config.yamlread import Value

Fields = dict[str, Value]

_MAX_HEADER = 64 * 1024
_YAML = re.compile(r"\n*+---[ \t]*+\n((?:.*+\n)*?)(?:---|\.\.\.)[ \t]*+(?:\n|\Z)")
_TOML = re.compile(r"\n*+\+\+\+[ \t]*+\n((?:.*+\n)*?)\+\+\+[ \t]*+(?:\n|\Z)")
_FIELD = re.compile(r" {0,3}[\"']?([^\W\d][\w .-]{0,60}?)[\"']? {0,40}[:=](?!//)(.*)")
_USUAL_KEY = re.compile(
    r"title|owners?|maintainers?|authors?|tags|date|layout|description|aliases|status|slug|permalink|review.*|last_.*"
)


def split_header(source: str) -> tuple[Fields, str]:
    """Return the fields (named by `key_of`) and the body. Prose between two `---` lines stays in the body."""
    match = _YAML.match(source, 0, _MAX_HEADER) or _TOML.match(source, 0, _MAX_HEADER)
    if not match:
        return _by_line(_unclosed(source)), source
    header, body = match[1], source[match.end() :]
    if not header.strip():
        return {}, body
    fields = _toml(header) if match.re is _TOML else _yaml(header)
    if fields is None and not _mostly_fields(header):
        return {}, source
    fields = fields or _by_line(header)
    return (fields, body) if _reads_as_header(header, fields) else ({}, source)


def yaml_fields(text: str) -> Fields:
    """The top-level fields of a YAML file, however sloppy."""
    text = text[: 4 * _MAX_HEADER]
    return _yaml(text) or _by_line(text)


def settings_in(path: str, text: str) -> dict[str, Value] | None:
    """Return a site's settings with their keys as written, or None if they are malformed. Python is not run."""
    try:
        if path.endswith(".py"):
            loaded = _literals(ast.parse(text[: 4 * _MAX_HEADER]))
        elif path.endswith(".toml"):
            loaded = _as_strings(tomllib.loads(text))
        else:
            loaded = yamlread.plain(node) if (node := yamlread.compose(text)) else {}
    except (InputError, ValueError, SyntaxError, RecursionError, MemoryError):
        return None
    return loaded if isinstance(loaded, dict) else None


def _literals(node: ast.AST) -> Value:
    """Return the constants that a module assigns, and those in its dictionaries."""
    if isinstance(node, ast.Module):
        assigned = (each for each in node.body if isinstance(each, ast.Assign))
        return {ast.unparse(each.targets[0]): _literals(each.value) for each in assigned}
    if isinstance(node, ast.Dict):
        return {str(_literals(key)): _literals(value) for key, value in zip(node.keys, node.values, strict=True) if key}
    return str(node.value) if isinstance(node, ast.Constant) else []


def key_of(name: str) -> str:
    """`lastReviewedOn`, `Last reviewed on` and `last-reviewed-on` are all `last_reviewed_on`."""
    return re.sub(r"[\s_.-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.strip())).lower()


def _unclosed(source: str) -> str:
    return source[4:2000].partition("\n\n")[0] if source.startswith("---\n") else ""


def _yaml(header: str) -> Fields | None:
    try:
        if not isinstance(yamlread.compose(header), yaml.MappingNode):
            return None
        loaded: dict[str, Value] = YAMLHandler().load(header, Loader=yamlread.loader())
    except (InputError, yaml.YAMLError):
        return None
    # To YAML, `owner: #team` is a comment.
    channels = {key: value for key, value in _by_line(header).items() if re.match(r"(?:\[')?#\w", str(value))}
    fields = {key_of(key): value for key, value in loaded.items()}
    return fields | {key: value for key, value in channels.items() if not any(fields.get(key, "?"))}


def _toml(header: str) -> Fields | None:
    try:
        loaded = cast("Fields", _as_strings(tomllib.loads(header)))
    except (ValueError, RecursionError):
        return None
    return {key_of(key): value for key, value in loaded.items()} or None


def _as_strings(value: Any) -> Value:
    if isinstance(value, dict):
        return {key: _as_strings(item) for key, item in cast("dict[str, Any]", value).items()}
    if isinstance(value, list):
        return [_as_strings(item) for item in cast("list[Any]", value)]
    return str(value)


def _by_line(header: str) -> Fields:
    fields: Fields = {}
    items: list[Value] | None = None
    margin: int | None = None
    for line in header.split("\n"):
        indent = len(line) - len(line.lstrip(" \t"))
        if line.lstrip().startswith("- "):
            if items is not None:
                items.append(_scalar(line.lstrip()[2:]))
        elif (field := _FIELD.match(line.lstrip("\t"))) and (margin is None or indent <= margin or items is None):
            margin = indent if margin is None else margin
            value = field[2].strip()
            items = None if value.strip("|>-") else []
            if value.startswith("[") and value.endswith("]") and not value.startswith("[["):
                fields[key_of(field[1])] = [_scalar(item) for item in value[1:-1].split(",")]
            else:
                fields[key_of(field[1])] = _scalar(value) if items is None else items
    return fields


def _scalar(text: str) -> str:
    return text.partition(" # ")[0].strip().strip("\"'")


def _mostly_fields(header: str) -> bool:
    """Whether invalid YAML was meant as a header: it opens with a field, and most lines are fields."""
    lines = [line for line in header.split("\n") if line.strip()]
    top = [line for line in lines if line[0] not in " \t-#"] or lines
    odd = sum(not _FIELD.match(line) for line in top)
    return bool(_FIELD.match(top[0])) and (not odd or (odd * 2 <= len(top) and "\n\n" not in header.strip()))


def _reads_as_header(header: str, fields: Fields) -> bool:
    """Whether valid YAML is a header, rather than prose such as `Warning: never deploy on Friday.`"""
    if header.startswith("\n") and re.search(r"(?m)^#{1,6} ", header):
        return False
    if any(_USUAL_KEY.fullmatch(key) for key in fields):
        return True
    if header.startswith("\n") or any(key in ("note", "warning", "important", "todo", "caution") for key in fields):
        return False
    return re.search(r"(?m)^[a-z_][\w.-]*+ ?[:=]|^[A-Z][\w.-]*+ ?[:=] ?\S*+$|^\[\w+\]$", header) is not None
