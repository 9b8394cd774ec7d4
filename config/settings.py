"""wikimem.yaml as values."""

from collections.abc import Mapping
from datetime import timedelta
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeAlias, get_args

from .refs import Ref, SourceSpec

FILE_NAME = "wikimem.yaml"

BlockingCode: TypeAlias = Literal["conflict", "behind", "unconfirmed", "gone", "missing", "held"]
Code: TypeAlias = Literal[BlockingCode, "code-drift", "ownerless", "review-due", "edited", "oversize"]
"""The kinds of finding, worst first."""
BLOCKING: tuple[Code, ...] = get_args(BlockingCode)
CODES: tuple[Code, ...] = get_args(Code)

Mode: TypeAlias = Literal["mirror", "digest", "pointer", "local"]


class BaseSpec(NamedTuple):
    """One entry of `extends`, as it was typed."""

    url: str
    ref: str | None = None
    path: str = ""


class Inherited(NamedTuple):
    """Where an inherited file comes from, and what it is there."""

    base: str
    """The base's name among the sources."""
    mode: Mode
    refs: tuple[Ref, ...]
    owner: str | None = None
    """The base's `defaults.owner`."""
    block_on: tuple[str, ...] | None = None
    """For a required file, the base's `block_on`."""


class FileSpec(NamedTuple):
    name: str = ""
    """The path under the memory folder, without `.md`."""
    refs: tuple[Ref, ...] = ()
    mode: Mode = "local"
    owner: str | None = None
    """The file's own `owner` setting. `defaults.owner` ranks lower and is `Settings.defaults.owner`."""
    load: Literal["start", "on-demand"] = "start"
    max_age: timedelta = timedelta(hours=72)
    pull_every: timedelta = timedelta(hours=1)
    review_every: timedelta = timedelta(days=180)
    grace: timedelta = timedelta(days=7)
    max_lines: int = 100
    review: bool = False
    paths: tuple[str, ...] = ()
    """Globs of the project's files at which it arrives."""
    check_code: bool = False
    block_on: tuple[str, ...] | None = None
    """None stands for `Settings.block_on`."""
    required: bool = False
    """No heir may skip or override it."""
    given: frozenset[str] = frozenset()
    """The keys of the file's own entry. An heir's `defaults` replace only the others."""
    inherited: Inherited | None = None


class Settings(NamedTuple):
    memory: str = "memory"
    notes: str | None = None
    """Where the diary, summaries and records are, if not in `memory`."""
    unlisted: Literal["local", "ignore"] = "local"
    budget: int = 8000
    sources: Mapping[str, SourceSpec] = MappingProxyType({})
    defaults: FileSpec = FileSpec()
    files: Mapping[str, FileSpec] = MappingProxyType({})
    block_on: tuple[str, ...] = BLOCKING
    on_stale: Literal["block", "warn"] = "block"
    schedule: str | None = None
    """A cron expression. Without one, the scheduler goes by `pull_every`."""
    share: Ref | None = None
    search_model: str | None = None
    suggest: Literal["sections", "titles"] | None = None
    """What the prompt hook adds from the wiki."""
    extends: tuple[BaseSpec, ...] = ()
    publish: str | None = None
    """The branch of the repository's origin that `wikimem publish` writes."""

    def blocking(self, spec: FileSpec) -> tuple[str, ...]:
        """Return the codes of the findings that block for this file."""
        nearest = (spec.block_on, spec.inherited and spec.inherited.block_on)
        return next((codes for codes in nearest if codes is not None), self.block_on)

    def unlisted_file(self, name: str) -> FileSpec:
        return self.defaults._replace(name=name, mode="local", owner=None)


def is_diary(file_name: str) -> bool:
    return len(file_name) == 13 and file_name[4] == file_name[7] == "-" and file_name[:4].isdigit()
