"""Owners that a page inherits from the files around it."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import PurePosixPath

from ....config.owners import owner_of
from ....config.stored import BAD_SHAPE
from ....config.yamlread import Value

Read = Callable[[str], str | None]

CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_SECTION = re.compile(r"\^?\[([^\]]++)\](?:\[\d+\])?(?:\s++(.*))?")


def inherited_owner(path: str, read: Read) -> tuple[str, str] | None:
    """The owner, and the file that names it. Paths start at the repository's root."""
    page = PurePosixPath(path)
    return _site_default(page, read) or _code_owner(page, read) or _approvers(page, read)


def _fields(text: str) -> dict[str, Value]:
    from ...convert.header import yaml_fields  # Heavy, and most repositories have no such file.

    return yaml_fields(text)


def _site_default(page: PurePosixPath, read: Read) -> tuple[str, str] | None:
    for folder in page.parents:
        for name, find in (
            ("config/tech-docs.yml", _tech_docs),
            ("docfx.json", _docfx),
            ("catalog-info.yaml", _backstage),
        ):
            origin = str(folder / name)
            if (text := read(origin)) and (owner := find(text, page.relative_to(folder))):
                return owner, origin
    return None


def _tech_docs(text: str, page: PurePosixPath) -> str | None:
    return owner_of(_fields(text).get("default_owner_slack"))


def _docfx(text: str, page: PurePosixPath) -> str | None:
    """Return the owner from the last glob of `fileMetadata` that matches, or else from `globalMetadata`."""
    with suppress(*BAD_SHAPE, RecursionError):
        build = json.loads(text)["build"]
        for key in ("owner", "ms.author"):
            globs = build.get("fileMetadata", {}).get(key, {}).items()
            # DocFX also writes `**.md` for `**/*.md`.
            fitting = [
                name for glob, name in globs if _matches("/" + re.sub(r"\*\*(?=[^/])", "**/*", glob), page.parts)
            ]
            if owner := owner_of(fitting[-1] if fitting else build.get("globalMetadata", {}).get(key)):
                return owner
    return None


def _backstage(text: str, page: PurePosixPath) -> str | None:
    """Return the owner of the entities that have docs, or else of all, if they agree."""
    entities = re.split(r"(?m)^---.*", text)[:50]
    specs = (_fields(each).get("spec") for each in [e for e in entities if "techdocs-ref" in e] or entities)
    owners = {owner_of(spec.get("owner")) for spec in specs if isinstance(spec, dict)} - {None}
    owner = owners.pop() if len(owners) == 1 else None
    return re.sub(r"(?i)^(?:(?:group|user):)?(?:default/)?", "", owner) if owner and "{{" not in owner else None


def _code_owner(page: PurePosixPath, read: Read) -> tuple[str, str] | None:
    for origin in CODEOWNERS:
        if (text := read(origin)) is not None:
            # The last match wins, in each of GitLab's sections.
            last = {section: owners for section, pattern, owners in _rules(text) if _matches(pattern, page.parts)}
            owner = owner_of([name for owners in last.values() for name in owners])
            return (owner, origin) if owner else None
    return None


@lru_cache(maxsize=2)
def _rules(text: str) -> list[tuple[str, str, list[str]]]:
    rules: list[tuple[str, str, list[str]]] = []
    section, default = "", list[str]()
    for raw in text.split("\n"):
        line = re.split(r"(?:^|\s)#", raw[:2000])[0].strip()
        if heading := _SECTION.fullmatch(line):
            section, default = heading[1].lower(), (heading[2] or "").split()
        elif line:
            pattern, *owners = re.split(r"(?<!\\)\s+", line)
            rules.append((section, re.sub(r"\\(.)", r"\1", pattern), [o for o in owners if "@" in o] or default))
    return rules


def _matches(pattern: str, parts: tuple[str, ...]) -> bool:
    """Match as .gitignore does, except that `dir/*` leaves out subfolders."""
    steps = pattern.strip("/").split("/")
    anchored = "/" in pattern.rstrip("/")
    reached = {0} if anchored else set(range(len(parts)))
    for step in steps if pattern != "/" else []:
        if step == "**":
            reached = set(range(min(reached, default=len(parts) + 1), len(parts) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(parts) and fnmatchcase(parts[n], step)}
    if pattern.endswith("/"):
        return any(n < len(parts) for n in reached)
    return len(parts) in reached if steps[-1] == "*" else bool(reached)


def _approvers(page: PurePosixPath, read: Read) -> tuple[str, str] | None:
    for folder in page.parents:
        origin = str(folder / "OWNERS")
        if text := read(origin):
            fields = _fields(text)
            filters = fields.get("filters")
            everything = filters.get(".*") if isinstance(filters, dict) else None
            names = (everything if isinstance(everything, dict) else fields).get("approvers")
            if names is None:  # Chromium's form: an address a line.
                names = list[Value](re.findall(r"(?m)^([\w.+-]++@[\w.-]++) *+(?:#.*)?$", text))
            if owner := owner_of(_with_members(names, read)):
                return owner, origin
            options = fields.get("options")
            if (isinstance(options, dict) and options.get("no_parent_owners") == "true") or "set noparent" in text:
                return None
    return None


def _with_members(names: Value, read: Read) -> Value:
    groups = _fields(read("OWNERS_ALIASES") or "").get("aliases") if names else None
    if not isinstance(groups, dict) or not isinstance(names, list):
        return names
    expanded = [groups.get(name, name) if isinstance(name, str) else name for name in names]
    return [member for item in expanded for member in (item if isinstance(item, list) else [item])]
