"""Decide which mentions in a text are references that the repository has lost. docs/drift.md gives the rules."""

import os
import re
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname, join, normpath, relpath
from typing import NamedTuple

from ..references import LostReference
from . import scripts
from .history import Removal
from .mentions import Mention, has_extension, mentions
from .repository import Repository

SHORT_COMMIT = 7
_SOURCE_FILE = re.compile(
    r"\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|scala|swift|cs|c|cc|cpp|h|hpp|php|exs?|sh|ps1|vue|svelte|html|s?css|sql)$"
)
_COMMON_NAME = re.compile(
    r"(?i)(?:index|main|app|config|settings|setup|utils?|test|foo|bar|__init__|conftest|readme|changelog|contributing"
    r"|license|package|package-lock|yarn|requirements|docker-compose|pyproject|tsconfig)\.\w+"
    r"|\w+file|[^/]+\.(?:log|lock|config\.\w+)|\.\w[^/]*"
    r"|apps?|assets|bin|build|config|data|dist|docs?|examples|lib|public|scripts|spec|src|static|tests?|tmp|vendor"
)
"""Many projects have these, so a text that names one may well mean another project's."""


class Text(NamedTuple):
    path: str
    """From the repository's top."""
    body: str
    first_line: int = 1
    home: str = ""
    """The folder of its workspace, from the repository's top."""


class _Suspect(NamedTuple):
    mention: Mention
    place: str
    removal: Removal
    is_plain: bool
    """It can hardly mean anything else than the removed thing, so no earlier version of the text need show that."""


class Judge:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.relied_on: set[str] = set()
        """The paths whose presence or absence decided a verdict."""
        self.lost_places: set[str] = set()
        self.has_unknowns = False
        """Some mention is neither present nor known to the history."""

    def lost(self, text: Text) -> list[LostReference]:
        repository, suspects = self.repository, self._suspects(text)
        paths = [one for one in suspects if not one.mention.runner]
        outputs = repository.ignored({one.place for one in paths})
        suspects = [one for one in suspects if one.mention.runner or one.place not in outputs]
        earlier = repository.git.blobs(_before(one, text) for one in suspects if not one.is_plain)
        return [
            self._reference(text, one)
            for one in suspects
            if one.is_plain or os.fsencode(one.mention.text) in earlier.get(_before(one, text), b"")
        ]

    def absent(self, text: Text) -> list[str]:
        """Return the paths in an existing folder of the repository that do not exist, whether or not they ever did."""
        present, found = self.repository.present, dict[str, str]()
        for mention in mentions(text.body):
            name = _relative(mention.name)
            is_path = not mention.runner and (has_extension(name) or mention.text.endswith("/"))
            if is_path and "/" in name and not self._exists(text, mention):
                for home in ("", text.home):
                    place = normpath(join(home, name))
                    if join(home, name.partition("/")[0]) in present and not self.repository.is_opaque(place):
                        found[mention.text] = place
        outputs = self.repository.ignored(found.values())
        return [written for written, place in found.items() if place not in outputs]

    def _suspects(self, text: Text) -> list[_Suspect]:
        found: list[_Suspect] = []
        known, unknown = set[str](), set[str]()
        for mention in mentions(text.body):
            exists, suspect = self._exists(text, mention), None
            if not exists:
                suspect = self._lost_script(mention) if mention.runner else self._lost_path(text, mention)
            found += [suspect] if suspect else []
            if mention.runner or (_is_distinctive(mention) and not mention.is_link):
                (known if exists or suspect else unknown).add(mention.name)
        self.has_unknowns |= bool(unknown)
        if len(unknown) <= max(1, len(known)):
            return found
        # A page that mostly names things which were never here is about other code, where `make test` may well work.
        return [one if _is_distinctive(one.mention) else one._replace(is_plain=False) for one in found]

    def _exists(self, text: Text, mention: Mention) -> bool:
        repository = self.repository
        if mention.runner:
            return repository.has_script(mention.runner, mention.name)
        places = _places(text, mention)
        found = [place for place in places if place in repository.present or os.path.lexists(repository.top / place)]
        found = found or ([] if mention.is_link else repository.present.ending_in(_relative(mention.name)))
        self.relied_on.update(found[:1])
        return bool(found)

    def _lost_script(self, mention: Mention) -> _Suspect | None:
        removal = self.repository.script_removal(mention.runner, mention.name)
        if removal is None:
            return None
        self.relied_on.add(removal.path)
        return _Suspect(mention, removal.path, removal, True)

    def _lost_path(self, text: Text, mention: Mention) -> _Suspect | None:
        repository, name = self.repository, _relative(mention.name)
        whole = [place for place in _places(text, mention) if place in repository.deleted]
        is_anchored = mention.is_link or mention.name.startswith(("/", "../")) or name.startswith("*.")
        places = whole or ([] if is_anchored else repository.deleted.ending_in(name))
        if mention.text.endswith("/"):
            places = [place for place in places if not repository.deleted.is_file(place)]
        if not places or repository.is_opaque(places[0]):
            return None
        self.relied_on.add(places[0])
        if _COMMON_NAME.fullmatch(name):
            is_plain = places[0] == join(dirname(text.path), name)
        else:
            is_plain = bool(whole or _is_distinctive(mention) or (_SOURCE_FILE.search(name) and len(places) < 4))
        return _Suspect(mention, places[0], repository.deletion(places[0]), is_plain)

    def _reference(self, text: Text, suspect: _Suspect) -> LostReference:
        mention, commit = suspect.mention, suspect.removal.commit[:SHORT_COMMIT] or None
        now = next(self._new_calls(suspect), None) if mention.runner else self._new_path(text, suspect)
        self.lost_places.add(suspect.place)
        line, kind = text.first_line + mention.row, "script" if mention.runner else "path"
        # A successor goes into pages and prompts as it is, so it may hold nothing that Markdown or a shell would obey.
        is_safe = now and re.fullmatch(r"[\w./:+=\[\]()@ -]+", now) and now.count(" ") <= mention.text.count(" ") + 1
        now = now if is_safe else None
        return LostReference(text.path, line, mention.column, mention.text, kind, commit, now, suspect.place)

    def _new_calls(self, suspect: _Suspect) -> Iterator[str]:
        mention, renamed_to = suspect.mention, suspect.removal.renamed_to
        if renamed_to and self.repository.has_script(mention.runner, renamed_to):
            yield mention.text.removesuffix(mention.name) + renamed_to
        for path, data in self.repository.manifests.items():
            is_beside = dirname(path) == dirname(suspect.place)
            if is_beside and mention.name in (scripts.defined(path, data or b"") or ()):
                yield f"{scripts.CALLED_AS[scripts.runner_of(path) or '']} {mention.name}"

    def _new_path(self, text: Text, suspect: _Suspect) -> str | None:
        mention = suspect.mention
        new = None if "*" in mention.name else self.repository.successor(suspect.place)
        if new is None or " " in new:
            return None
        self.relied_on.add(new)
        name, end = _relative(mention.name), "/" if mention.text.endswith("/") else ""
        if mention.name.startswith("../") or (mention.is_link and not mention.name.startswith("/")):
            return relpath(f"/{new}", f"/{dirname(text.path)}") + end
        start = suspect.place.removesuffix(name)
        if new.startswith(start):
            return mention.name.removesuffix(name) + new.removeprefix(start) + end
        return (new if "/" in name else basename(new)) + end


def _relative(name: str) -> str:
    return name.removeprefix("./").lstrip("/")


def _is_distinctive(mention: Mention) -> bool:
    """Return whether another project is unlikely to have a path of this name."""
    name = _relative(mention.name)
    return not mention.runner and "/" in name and has_extension(name) and not name.startswith(".")


def _places(text: Text, mention: Mention) -> Sequence[str]:
    """Return the paths from the repository's top that the mention may spell out in full."""
    homes = (text.home, "") if mention.name.startswith("/") else (dirname(text.path), text.home, "")
    places = dict.fromkeys(normpath(join(home, mention.name.lstrip("/"))) for home in homes)
    return [place for place in places if place != ".." and not place.startswith("../")]


def _before(suspect: _Suspect, text: Text) -> str:
    """Return git's name for the text as it was just before the removal."""
    return f"{suspect.removal.commit}^:{text.path}" if suspect.removal.commit else f"HEAD:{text.path}"
