"""One bounded YAML reader. Every scalar stays a string, so `no`, `0123` and `12:30` mean what was typed."""

from typing import Any, TypeAlias, cast

import yaml

from .errors import InputError

MAX_DEPTH = 50
LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

Value: TypeAlias = "str | list[Value] | dict[str, Value]"
_yaml: Any = yaml


def compose(text: str, *, first_line: int = 1) -> yaml.Node | None:
    """The document's nodes with their positions. Refuses aliases and deep nesting before building anything."""
    try:
        _check_limits(text, first_line)
        return cast("yaml.Node | None", _yaml.compose(text, Loader=LOADER))
    except yaml.MarkedYAMLError as error:
        unclosed = "scanning" in (error.context or "") or "end of stream" in (error.problem or "")
        mark = (error.context_mark if unclosed else None) or error.problem_mark
        line = first_line + min(mark.line, text.rstrip().count("\n")) if mark else first_line
        raise InputError(
            f"this is not valid YAML ({error.problem}).",
            fix="Correct that line. Indent with spaces, and quote a value that holds ': ' or starts with a symbol.",
            line=line,
        ) from None
    except (yaml.YAMLError, UnicodeError):
        line = next((n for n, row in enumerate(text.split("\n")) if not row.replace("\t", "").isprintable()), 0)
        raise InputError(
            "YAML does not allow a control character here.", fix="Remove it.", line=first_line + line
        ) from None


def _check_limits(text: str, first_line: int) -> None:
    depth = 0
    for event in _yaml.parse(text, Loader=LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH:
            line = first_line + cast("Any", event).start_mark.line
            raise InputError(f"YAML is nested deeper than the limit of {MAX_DEPTH}.", fix="Flatten it.", line=line)
        if isinstance(event, yaml.AliasEvent):
            line = first_line + cast("Any", event).start_mark.line
            raise InputError("YAML aliases (*name) are not accepted.", fix="Write the value out.", line=line)


def plain(node: yaml.Node) -> Value:
    """A node as strings, lists and dicts."""
    if isinstance(node, yaml.MappingNode):
        return {str(plain(key)): plain(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [plain(item) for item in node.value]
    return str(node.value)
