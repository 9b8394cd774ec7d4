"""`extends`: lay a workspace's settings over those of its bases. Pure, given a way to get each base's copy."""

import re
from collections.abc import Callable, Container, Generator, Mapping
from contextlib import contextmanager
from types import MappingProxyType
from typing import NamedTuple

from . import settings_file
from .bases import KIND, BaseCopy, Place, as_seen_by_heirs, locate
from .errors import UsageError, bad_input_as
from .refs import Ref, SourceSpec
from .settings import FILE_NAME, FileSpec, Inherited, Settings

_MOST_BASES = 20


class BaseWorkspace(NamedTuple):
    name: str
    """Its name among the sources, such as `base/agent-memory`. Nobody can give that name to a wiki."""
    place: Place
    copy: BaseCopy
    ancestors: frozenset[str] = frozenset()
    """The names of the bases that it extends, directly or not."""
    settings: Settings = Settings()

    @property
    def source(self) -> SourceSpec:
        return SourceSpec(self.name, KIND, self.place.url, self.place.ref, folder=self.place.path)


class Inheritance(NamedTuple):
    bases: Mapping[str, BaseWorkspace] = MappingProxyType({})
    """By name, the farthest first."""
    typed: Mapping[str, SourceSpec] = MappingProxyType({})
    """Each inherited source as its base has written it."""
    shadowed: Mapping[str, str] = MappingProxyType({})
    """The inherited files that give way to a file of the heir's own, each with the name of its base."""

    @property
    def is_complete(self) -> bool:
        return all(base.copy.settings is not None for base in self.bases.values())


class BadBase(UsageError):
    """The fault lies in a base's settings, not in the heir's."""


def inherit(
    text: str, root: Place, copy_of: Callable[[Place], BaseCopy], own: Container[str]
) -> tuple[Settings, Inheritance]:
    """Return the settings that `text` gives at `root`. `own` holds the names of the heir's own memory files.

    While a base has never been read, a file that nothing confirms stands in for all that it may hold.
    """
    with bad_input_as(UsageError, FILE_NAME):
        alone = settings_file.parse_alone(text)
    bases: dict[str, BaseWorkspace] = {}
    _collect(alone, [root], copy_of, bases)
    sources = {name: base.source for name, base in bases.items()}
    if unread := [base for base in bases.values() if base.copy.settings is None]:
        files = {spec.name: spec for spec in map(_stand_in, unread)}
        settings = alone._replace(sources={**alone.sources, **sources}, files={**files, **alone.files})
        return settings, Inheritance(bases)
    below, typed = Settings(), dict[str, SourceSpec]()
    for name, base in bases.items():
        with _in_base(base.place):
            below = _add_base(below, base, typed)
        bases[name] = base._replace(settings=below)
    with bad_input_as(UsageError, FILE_NAME):
        settings = _keep_sources(below, settings_file.parse(text, below, own=own), bases, typed)
    shadowed = {
        name: spec.inherited.base
        for name, spec in below.files.items()
        if spec.inherited and name in settings.files and settings.files[name].mode == "local"
        if not (settings.files[name].inherited or "skip" in settings.files[name].given)
    }
    files = {name: _served(spec, bases) for name, spec in settings.files.items()}
    typed = {name: typed[name] for name in typed if not _is_redefined(name, below, settings) or "@" in name}
    return settings._replace(sources={**settings.sources, **sources}, files=files), Inheritance(bases, typed, shadowed)


@contextmanager
def _in_base(place: Place) -> Generator[None]:
    with bad_input_as(BadBase, f"The base {place}: {FILE_NAME}"):
        yield


def _collect(
    settings: Settings, trail: list[Place], copy_of: Callable[[Place], BaseCopy], bases: dict[str, BaseWorkspace]
) -> frozenset[str]:
    """Add the bases of the workspace at the trail's end, each after its own, and return all of their names."""
    names: set[str] = set()
    for entry in settings.extends:
        with _in_base(trail[-1]):
            place = locate(entry, trail[-1])
        if place.key in [earlier.key for earlier in trail] or len(trail) + len(bases) > _MOST_BASES:
            chain = " extends ".join(map(str, [*trail, place]))
            problem = "goes round in a circle" if place.key in [p.key for p in trail] else "names too many bases"
            raise BadBase(f"extends {problem}: {chain}.", fix=f"Remove extends from one of their {FILE_NAME}.")
        base = next((base for base in bases.values() if base.place.key == place.key), None)
        if base is None:
            copy = copy_of(place)
            with _in_base(place):
                its_own = settings_file.parse_alone(copy.settings or "")
            ancestors = _collect(its_own, [*trail, place], copy_of, bases)
            base = BaseWorkspace(_name(entry.url, place, bases), place, copy, ancestors)
            bases[base.name] = base
        names |= {base.name, *base.ancestors}
    return frozenset(names)


def _name(typed: str, place: Place, taken: Container[str]) -> str:
    path = (f"{place.url}/{place.path}" if place.is_git else f"{typed}/{place.path}").replace(".git/", "/")
    last = re.split(r"[/\\:]", path.rstrip("/\\"))[-1]
    stem = "base/" + (re.sub(r"[^\w.-]+", "-", last).strip(".-")[:60] or "parent")
    return next(name for n in range(1, _MOST_BASES + 2) if (name := stem if n == 1 else f"{stem}-{n}") not in taken)


def _stand_in(base: BaseWorkspace) -> FileSpec:
    refs = (Ref(base.name, FILE_NAME),)
    return FileSpec(base.name, refs, "mirror", inherited=Inherited(base.name, "mirror", refs))


def _add_base(below: Settings, base: BaseWorkspace, typed: dict[str, SourceSpec]) -> Settings:
    """Lay a base's settings over those `below`, and mark the files that it brings as inherited from it."""
    settings = settings_file.parse(base.copy.settings or "", below, own=base.copy.files)
    new = {name: source for name, source in settings.sources.items() if _is_redefined(name, below, settings)}
    settings = settings._replace(sources={**settings.sources, **{n: as_seen_by_heirs(new[n], base.place) for n in new}})
    settings = _keep_sources(below, settings, base.ancestors, typed)
    typed |= new
    files = {  # A local-only file that is listed, but deleted or not committed yet, must not stop every heir.
        name: spec
        for name, spec in settings.files.items()
        if spec.mode != "local" or spec.inherited or name in base.copy.files
    }
    listed = {name.casefold() for name in files}
    for name in base.copy.files if settings.unlisted == "local" else ():
        if name.casefold() not in listed and "/" not in name:
            files[name] = settings.unlisted_file(name)
    for name, spec in files.items():
        if not spec.inherited:
            origin = Inherited(base.name, spec.mode, spec.refs, settings.defaults.owner)
            files[name] = spec = spec._replace(inherited=origin)
        if spec.inherited and spec.required and spec.inherited.block_on is None:
            files[name] = spec._replace(inherited=spec.inherited._replace(block_on=settings.block_on))
    return settings._replace(files=files)


def _is_redefined(name: str, below: Settings, settings: Settings) -> bool:
    old, new = below.sources.get(name), settings.sources[name]
    return old is None or (old.kind, old.url, old.ref) != (new.kind, new.url, new.ref)


def _keep_sources(
    below: Settings, settings: Settings, ancestors: Container[str], typed: dict[str, SourceSpec]
) -> Settings:
    """Where a source now names another wiki, keep the old one for required files and for those of unrelated bases.

    It is kept under a name such as `wiki@agent-memory`.
    """
    sources, files = dict(settings.sources), dict(settings.files)
    for name, spec in files.items():
        if spec.inherited and (spec.required or spec.inherited.base not in ancestors):
            refs = list(spec.refs)
            for n, ref in enumerate(refs):
                if _is_redefined(ref.source, below, settings):
                    kept = f"{ref.source}@{spec.inherited.base.partition('/')[2]}"
                    sources[kept], typed[kept] = below.sources[ref.source]._replace(name=kept), typed[ref.source]
                    refs[n] = ref._replace(source=kept)
            files[name] = spec._replace(refs=tuple(refs), inherited=spec.inherited._replace(refs=tuple(refs)))
    return settings._replace(sources=sources, files=files)


def _served(spec: FileSpec, bases: Mapping[str, BaseWorkspace]) -> FileSpec:
    """Make an inherited file that people write a mirror of the base's file, so that it is pulled, merged and pushed."""
    if not spec.inherited or spec.mode not in ("digest", "local"):
        return spec
    if spec.mode == "digest" and spec.name not in bases[spec.inherited.base].copy.files:
        return spec  # The base keeps it out of git, so each machine has its own.
    return spec._replace(mode="mirror", refs=(Ref(spec.inherited.base, spec.name),))
