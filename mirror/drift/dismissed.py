"""The references that a person has said are right. They are committed with the repository that they are right for."""

from collections.abc import Iterable

from ...config.errors import InputError, WikimemError, bad_input_as
from ...config.text import decode, encode_like
from ...config.yamlread import compose, plain
from ...memory.disk import inside, write_whole
from ..workspace import Workspace

FILE_NAME = ".dismissed.yaml"
_OPENING = "# Written by `wikimem verify`: what each file rightly names, although this repository has lost it.\n"


def load(workspace: Workspace) -> dict[str, list[str]]:
    """Return the dismissed references by the name of the memory file."""
    path = workspace.memory / FILE_NAME
    if not path.is_file():
        return {}
    with bad_input_as(WikimemError, f"{workspace.settings.memory}/{FILE_NAME}"):
        node = compose(decode(path.read_bytes()))
        found = (node and plain(node)) or {}
        if not isinstance(found, dict):
            raise InputError("it is not a list of files.", fix="Delete it, or write lines such as rules: [make test].")
    return {
        name: [str(one) for one in texts] if isinstance(texts, list) else [str(texts)] for name, texts in found.items()
    }


def save(workspace: Workspace, name: str, texts: Iterable[str]) -> None:
    """Replace one file's dismissed references. Call it with the workspace's lock."""
    from ...config.yamledit import assign

    path, wanted = workspace.memory / FILE_NAME, sorted(set(texts))
    if wanted != sorted(load(workspace).get(name, ())):
        old = path.read_bytes() if path.is_file() else _OPENING.encode()
        new = encode_like(old, assign(decode(old), [name], [*wanted] or None))
        write_whole(inside(workspace.root, path), new, scratch=workspace.scratch)
