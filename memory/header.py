"""A memory file: a short YAML header, then Markdown."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from ..config import stored, yamlread
from ..config.dates import iso, parse_date
from ..config.errors import InputError
from ..config.owners import owner_of
from ..config.text import normalize, text_hash
from ..config.yamlread import Node, Value, entries, key_name, line_of, plain
from .sameness import fingerprint, has_fingerprint, same_text

_FRAME = re.compile(r"\A(\s*---[ \t]*\n)(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_OPENS_WITH_KEY = r"(?:[ \t]*(?:#.*)?\n)*[ \t]*[\w\"'][\w\"' -]{0,40}:"
_OUR_LINE = r"(?m)^mirror:(?: \{.*\bhash: |\n +\{\n +parts:)"


class BaseRef(NamedTuple):
    """Names one part of a base: the wiki's text for one reference, at one revision."""

    ref: str
    revision: str
    hash: str
    lines: int
    converter: int
    at: str = ""
    """The wiki's own time, in ISO form, which sorts as text."""
    id: str = ""
    sequence: int = 0
    heading: str = ""
    """The section's title, if it was renamed after the reference was written."""


class SyncMetadata(NamedTuple):
    """The header's `mirror` key: what wikimem must remember about a file on every machine."""

    parts: tuple[BaseRef, ...] = ()
    mode: str = ""
    """`digest` or `pointer`, whose body is not the base's text."""
    owner: str = ""
    """The owner that wikimem wrote, to tell it from one that a person typed."""
    typed: str = ""
    """The typed owner that a higher-ranking one displaced."""
    chosen: str = ""
    """The hash of a body that is meant to differ from the wiki, even if the wiki once said the same."""
    verified: str = ""
    """The hash of the body that `verified_at` vouches for."""
    outline: str = ""
    """The hash of a digest's generated first body."""
    unverified: str = ""
    """Set from the saving of a digest until somebody verifies it."""
    words: str = ""
    """`HASH-FINGERPRINT` of the body that one of the other keys names, to know it after a formatter."""
    rejected: str = ""
    """Short hashes of lines in which the body differs from its base because a person rejected a held change."""
    inherited: str = ""
    """Set if the file comes from a base, to tell it from a file of the workspace's own."""
    saved: str = ""
    """The hash of the digest that was saved for `parts`."""
    by: str = ""
    """`TIME NAME` of the last verification. The time shows when an older release has verified it since."""
    proposed: str = ""
    """The edits that wait on a branch of the wiki, as `mirror.plan.proposal` writes them."""


class Header(NamedTuple):
    owner: str | None = None
    as_of: str | None = None
    verified_at: datetime | None = None
    stamp: SyncMetadata = SyncMetadata()

    @property
    def verified_by(self) -> str | None:
        at, _, name = self.stamp.by.partition(" ")
        return name if name and self.verified_at and iso(self.verified_at) == at else None

    def verified(self, body: str, at: datetime, by: str | None) -> "Header":
        """Return the header with a person's word for `body`."""
        stamp = self.stamp._replace(verified=text_hash(body), unverified="", by=f"{iso(at)} {by}" if by else "")
        return self._replace(verified_at=at, stamp=stamp)

    @property
    def typed_owner(self) -> str | None:
        return self.owner if self.owner and self.owner != self.stamp.owner else self.stamp.typed or None


class Document(NamedTuple):
    header: Header = Header()
    body: str = ""
    """Normalized."""
    yaml: str = ""
    """The header as it was typed, other people's keys and comments included."""
    body_line: int = 1
    """The body's first line in the file."""

    @property
    def verified_at(self) -> datetime | None:
        """When a person vouched for this very body."""
        verified = self.header.stamp.verified
        return self.header.verified_at if not verified or self.has_body(verified) else None

    @property
    def is_outline(self) -> bool:
        """A digest that nobody has written yet."""
        return self.has_body(self.header.stamp.outline)

    @property
    def differs_from_saved(self) -> bool:
        """A digest whose body is not the one that was saved with its header."""
        return bool(self.header.stamp.saved) and not self.has_body(self.header.stamp.saved)

    def has_body(self, name: str) -> bool:
        """Return whether the body is the one with this hash, or that one as a formatter left it."""
        if not name or name == text_hash(self.body):
            return bool(name)
        hashed, _, words = self.header.stamp.words.partition("-")
        return hashed == name and has_fingerprint(self.body, words)

    def carried_over(self, header: Header, body: str) -> Header:
        """Return `header` for writing with `body`. What it says of this document's body holds for the same text."""
        metadata, name = header.stamp, text_hash(body)
        names: dict[str, Any] = {
            key: name if old != name and self.has_body(old) and same_text(self.body, body) else old
            for key, old in metadata._asdict().items()
            if key in ("chosen", "verified", "outline", "saved")
        }
        by = metadata.by if header.verified_by else ""
        words = f"{name}-{fingerprint(body)}" if name in names.values() else ""
        return header._replace(stamp=metadata._replace(**names, words=words, by=by))

    def rewritten(self, header: Header, body: str) -> str:
        """The file with this header and body. Only the lines of keys whose value changes are touched."""
        from ..config.yamledit import assign, to_yaml

        old, new = _values(self.header), _values(header)
        if self.yaml.strip():
            text = self.yaml
            for key, value in new.items():
                text = text if value == old[key] else assign(text, [key], value)
        else:
            text = "".join(f"{key}: {to_yaml(value)}\n" for key, value in new.items() if value)
        return (
            f"---\n{_in_order(text)}---\n{normalize(body)}" if text.strip() or _FRAME.match(body) else normalize(body)
        )


def parse(text: str, *, linked: bool = False) -> Document:
    """Split decoded text. A file that merely opens with a `---` rule has no header, and loses nothing."""
    document = _split(text)
    stray = linked and not document.header.stamp.parts and re.search(_OUR_LINE, document.body)
    if stray:
        raise InputError(
            "wikimem's header is not closed, or is not at the top of the file.",
            fix="Put it first, between two --- lines, or delete all of it.",
            line=document.body_line + document.body.count("\n", 0, stray.start()),
        )
    return document


@lru_cache(32)  # One run reads each file several times.
def _split(text: str) -> Document:
    frame = _FRAME.match(text)
    if frame:
        first_line = frame[1].count("\n") + 1
        try:
            node = yamlread.read(frame[2], first_line=first_line)
        except InputError:
            if re.match(_OPENS_WITH_KEY, frame[2]):
                raise
        else:
            if node and node.id == "mapping":
                return _document(text, frame.end(), _header(node, first_line), frame[2])
            if not frame[2].strip():
                return _document(text, frame.end(), Header(), "")
            if re.match(r"(?i)\s*owner:", frame[2]):
                raise InputError("the header is not a list of keys.", fix="Write owner: NAME.", line=first_line)
    elif re.match(r"(?i)\s*---[ \t]*\n\s*(?:owner|as_of|verified_at|mirror):", text):
        raise InputError("the header is never closed.", fix="Add a --- line after its last key.", line=1)
    return _document(text, 0, Header(), "")


def _document(text: str, start: int, header: Header, typed: str) -> Document:
    first_word = len(text) - len(text[start:].lstrip())
    return Document(header, normalize(text[start:]), typed, text.count("\n", 0, first_word) + 1)


def _header(node: Node, first_line: int) -> Header:
    nodes = {key_name(key): value for key, (_, value) in entries(node, first_line=first_line).items()}
    values = {key: plain(nodes[key]) for key in ("owner", "as_of", "verified_at", "mirror") if key in nodes}
    verified_at = None
    if values.get("verified_at") not in (None, "", "~", "null"):
        try:
            verified_at = parse_date(str(values["verified_at"]))
        except InputError as error:
            error.line = line_of(nodes["verified_at"], first_line)
            raise
    as_of = values.get("as_of")
    return Header(
        owner_of(values.get("owner")), str(as_of) if as_of else None, verified_at, _sync_metadata(values.get("mirror"))
    )


def _sync_metadata(value: Value | None) -> SyncMetadata:
    """Read the `mirror` key. If its parts are damaged it names no base, so the next merge is a cautious one."""
    if not isinstance(value, dict):
        return SyncMetadata()
    try:
        parts = tuple(_base_ref(part) for part in value.get("parts", ()))
    except stored.BAD_SHAPE:
        parts = ()
    return stored.SYNC_METADATA.load(SyncMetadata, {key: str(item) for key, item in value.items()} | {"parts": parts})


def _base_ref(value: Value) -> BaseRef:
    if not isinstance(value, dict) or not re.fullmatch("[0-9a-f]{20}", str(value["hash"])):
        raise ValueError(value)
    texts = {"revision": ""} | {key: str(item) for key, item in value.items()}
    return stored.BASE_REF.load(
        BaseRef, texts, lines=int, converter=int, sequence=int, at=lambda at: at and iso(datetime.fromisoformat(at))
    )


def _values(header: Header) -> dict[str, Value | None]:
    def filled(values: dict[str, object]) -> dict[str, Value]:
        return {key: str(value) for key, value in values.items() if value}

    mirror = filled(stored.SYNC_METADATA.dump(header.stamp))
    if header.stamp.parts:
        mirror["parts"] = [filled(stored.BASE_REF.dump(part)) for part in header.stamp.parts]
    verified_at = iso(header.verified_at) if header.verified_at else None
    return {"owner": header.owner, "as_of": header.as_of, "verified_at": verified_at, "mirror": mirror or None}


def _in_order(text: str) -> str:
    """Sort a header that has only wikimem's keys, so that every machine writes the same bytes."""
    order = ("owner: ", "as_of: ", "verified_at: ", "mirror: ")
    lines = text.splitlines(keepends=True)
    if not all(line.startswith(order) for line in lines):
        return text
    return "".join(line for key in order for line in lines if line.startswith(key))
