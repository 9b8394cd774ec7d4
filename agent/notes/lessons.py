"""Adds a note to a memory file, from where a person can push it to the wiki."""

from contextlib import suppress

from ...config.errors import UsageError, WikimemError, command
from ...config.text import decode
from ...memory.header import parse
from ...memory.notes.fields import item
from ...memory.notes.identity import family
from ...memory.notes.model import Entry
from ...mirror.workspace import Workspace


def add_to_file(workspace: Workspace, entry: Entry, target: str) -> str:
    """Add the entry as a list item at the end of `FILE` or `FILE#Heading`. Return what happened, as a sentence."""
    from ...memory.notes.write import add_item  # Slow to import, and a start needs only `is_in`.
    from ...mirror.actions.update import save_edit, version_of

    name, _, heading = target.partition("#")
    spec = workspace.file(name.strip())
    if not (entry.holds and family(entry.kind)):
        raise UsageError(f"{entry.id} is no record that still holds.", fix="Name a current record or fact.")
    if spec.mode == "digest":
        raise UsageError(f"{spec.name} is a digest, which cannot be pushed.", fix="Name a mirror.")
    body, path = _body(workspace, spec.name), workspace.shown(spec.name)
    if is_in(entry, body):
        return f"{path} already says it."
    save_edit(workspace, spec, add_item(body, heading.strip(), _item(entry)), version_of(body), shown=str)
    push = f", and reaches the wiki when a person runs `{command('push', spec.name)}`" * (spec.mode == "mirror")
    return f"It was added to {path}{push}."


def is_in(entry: Entry, body: str) -> bool:
    said = _item(entry)[1:]
    return any(line.strip()[1:] == said for line in body.split("\n"))


def files_with(workspace: Workspace, entry: Entry) -> list[str]:
    return [workspace.shown(name) for name in workspace.files() if is_in(entry, _body(workspace, name))]


def _item(entry: Entry) -> str:
    text, reason = entry.text, entry.fields.get("reason")
    return item(" ".join((f"{text.rstrip('.')}. Reason: {reason}" if reason else text).split()), {})


def _body(workspace: Workspace, name: str) -> str:
    with suppress(OSError, WikimemError):
        return parse(decode(workspace.path(name).read_bytes())).body
    return ""
