"""The lowest `version` that a wikimem.yaml needs, so that an older release says to upgrade instead of failing."""

from collections.abc import Iterator

from .yamledit import assign
from .yamlread import Value, compose, key_name, plain

_TOP_KEYS = "version memory notes unlisted budget sources defaults files block_on on_stale schedule share search_model"
_SOURCE_KEYS = "kind url ref"
_FILE_KEYS = "from mode owner load max_age pull_every review_every grace max_lines review"
_CODES = "conflict behind unconfirmed gone missing held ownerless review_due edited oversize"


def with_needed_version(text: str) -> str:
    """Return valid settings with `version: 2` if they use anything that version 1 lacks, or else as they are."""
    root = compose(text)
    settings = _mapping(plain(root) if root else None)
    if settings.get("version") == "2" or not any(_newer_words(settings)):
        return text
    return assign(text, ["version"], "2")


def _mapping(value: Value | None) -> dict[str, Value]:
    return {key_name(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def _newer_words(settings: dict[str, Value]) -> Iterator[str]:
    yield from settings.keys() - _TOP_KEYS.split()
    for source in _mapping(settings.get("sources")).values():
        yield from _mapping(source).keys() - _SOURCE_KEYS.split()
    for file in (settings.get("defaults"), *_mapping(settings.get("files")).values()):
        yield from _mapping(file).keys() - _FILE_KEYS.split()
    codes = settings.get("block_on") or []
    for item in codes if isinstance(codes, list) else [codes]:
        yield from {key_name(code) for code in str(item).split(",")} - {*_CODES.split(), "~", "null"}
