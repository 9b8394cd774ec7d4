"""One bounded YAML reader. Every scalar stays a string, so `no`, `0123` and `12:30` mean what was typed.

PyYAML is slow to import, so it is loaded only for a text whose reading is not known yet.
"""

import json
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from .errors import InputError
from .text import bytes_hash

if TYPE_CHECKING:
    import yaml

MAX_DEPTH = 50
FORMAT = 1
"""Raise it whenever the same text would be read differently, so that no stored reading is used."""
_KEPT = 2000

Value: TypeAlias = str | list["Value"] | dict[str, "Value"]

stored_readings: dict[str, str] = {}
"""The nodes of texts that an earlier process has read, as JSON, by the hash of the text."""
own_readings: dict[str, str] = {}
"""The same for the texts that this process has read, the latest last."""

# People write `owner: @dana`, `owner: #team` and `owner: ?`, which YAML rejects or reads as a comment. Such a
# character is swapped for a private one while parsing, one for one, so that positions stay true.
_SYMBOLS = "@#?-\x85\u2028\u2029"
_PRIVATE = "".join(chr(0xF8E0 + n) for n in range(len(_SYMBOLS)))
_HIDE, _SHOW = str.maketrans(_SYMBOLS, _PRIVATE), str.maketrans(_PRIVATE, _SYMBOLS)
_OWNER_VALUE = r"(?im)(\bowner:)([^\n]*(?:\n[ \t]*- [^\n]*)*)"
_OWNER_SYMBOL = r"(?m)(?:\A|[\[,]|^[ \t]*-)[ \t]*#(?=\w)|\A[ \t]+[?-](?=[ \t]*(?:$|[,}]))"


class Node:
    """What readers need of a PyYAML node, under the same names."""

    def __init__(self, id: str, line: int, value: Any) -> None:
        self.id, self.line = id, line
        self.value: Any = value
        """The text of a `scalar`, the nodes of a `sequence`, or the pairs of nodes of a `mapping`."""
        if id == "sequence":
            self.value = [Node(*item) for item in value]
        elif id == "mapping":
            self.value = [(Node(*key), Node(*item)) for key, item in value]


def read(text: str, *, first_line: int = 1) -> Node | None:
    """Return the document's nodes. `first_line` is only for errors."""
    name = bytes_hash(text.encode(errors="surrogatepass"))
    reading = own_readings.pop(name, None) or stored_readings.get(name)
    if reading is None:
        root = compose(text, first_line=first_line)
        reading = json.dumps(root and _row(root), separators=(",", ":"))
    own_readings[name] = reading
    for old in list(own_readings)[:-_KEPT] if len(own_readings) > 2 * _KEPT else ():
        own_readings.pop(old, None)
    row = json.loads(reading)
    return Node(*row) if row else None


def _row(node: Any) -> list[object]:
    """Return a PyYAML node as the arguments of a `Node`."""
    value = node.value
    if node.id == "sequence":
        value = [_row(item) for item in value]
    elif node.id == "mapping":
        value = [(_row(key), _row(item)) for key, item in value]
    return [node.id, node.start_mark.line, value]


def loader() -> Any:
    """Return PyYAML's fastest loader that leaves scalars as strings."""
    import yaml

    return getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def _forgiving(text: str) -> str:
    def hide_last(match: re.Match[str]) -> str:
        return match[0][:-1] + match[0][-1].translate(_HIDE)

    for symbol in "@\x85\u2028\u2029":
        text = text.replace(symbol, symbol.translate(_HIDE))
    if "\xa0" in text:  # Copied from a web page, where the spaces that YAML depends on were no-break spaces.
        text = re.sub(r"(?m)^[ \xa0]*(?:-\xa0|[\w.-]+:[ \xa0]+)?", lambda match: match[0].replace("\xa0", " "), text)
    return re.sub(_OWNER_VALUE, lambda match: match[1] + re.sub(_OWNER_SYMBOL, hide_last, match[2]), text)


@lru_cache(16)  # An edit reads the same text several times. Callers must not change the nodes.
def compose(text: str, *, first_line: int = 1) -> "yaml.Node | None":
    """PyYAML's nodes with their exact positions. Refuses aliases and deep nesting before building anything."""
    import yaml

    try:
        forgiven = _forgiving(text)
        _check_limits(forgiven, first_line)
        return cast("yaml.Node | None", cast("Any", yaml).compose(forgiven, Loader=loader()))
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in (error.problem or ""):  # The scanner reads ahead, and may meet its own limit first.
            raise _too_deep(first_line + (error.problem_mark.line if error.problem_mark else 0)) from None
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
    import yaml

    depth = 0
    for event in cast("Any", yaml).parse(text, Loader=loader()):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH:
            raise _too_deep(first_line + cast("Any", event).start_mark.line)
        if isinstance(event, yaml.AliasEvent):
            line = first_line + cast("Any", event).start_mark.line
            raise InputError("YAML aliases (*name) are not accepted.", fix="Write the value out.", line=line)


def _too_deep(line: int) -> InputError:
    return InputError(f"YAML is nested deeper than the limit of {MAX_DEPTH}.", fix="Flatten it.", line=line)


def plain(node: "Node | yaml.Node") -> Value:
    """A node as strings, lists and dicts."""
    kind: str = cast("Any", node).id
    if kind == "mapping":
        return {str(plain(key)): plain(value) for key, value in node.value}
    if kind == "sequence":
        return [plain(item) for item in node.value]
    return str(node.value).translate(_SHOW)


def key_name(key: str) -> str:
    """`Max-Age` and `max age` are `max_age`."""
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def entries(node: Node, *, first_line: int = 1) -> dict[str, tuple[Node, Node]]:
    """Key and value nodes by the key as typed. YAML would let the last of two equal keys win silently."""
    found: dict[str, tuple[Node, Node]] = {}
    seen: set[str] = set()
    for key, value in node.value:
        name = str(plain(key))
        if name.casefold() in seen:
            raise InputError(f"{name!r} is given twice.", fix="Remove one of them.", line=line_of(key, first_line))
        seen.add(name.casefold())
        found[name] = key, value
    return found


def line_of(node: Node, first_line: int = 1) -> int:
    return first_line + node.line
