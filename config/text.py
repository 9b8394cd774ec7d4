"""Bytes as people save them, and text that is safe to show."""

import hashlib
import json
from collections.abc import Sequence

from .errors import InputError
from .patterns import lazy_pattern

MAX_BYTES = 5 * 1024 * 1024
"""The largest page or memory file."""

_LINE_END = lazy_pattern(r"\r\n?|\n")
_CONTROLS = lazy_pattern("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes) -> str:
    """Return UTF-8, UTF-16 or UTF-32 data as text with LF line ends and no BOM. Raise InputError for any other."""
    if len(data) > MAX_BYTES:
        raise InputError("it is larger than the limit of 5 MiB.", fix="Split it into smaller files.")
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError("it is not UTF-8 or UTF-16 text.", fix="Save it as UTF-8.", line=line) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError("it holds NUL bytes, so it is not text.", fix="Save it as UTF-8 text.", line=line)
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def encode_like(original: bytes, text: str) -> bytes:
    """Encode `text` with the encoding and BOM of `original`. Each line keeps its line end, even if they are mixed."""
    encoding = _encoding(original)
    old = original.decode(encoding, "replace")
    body = old.lstrip("\ufeff")
    old_ends: list[str] = _LINE_END.findall(body)
    lines = text.split("\n")
    ends = [max(dict.fromkeys(old_ends), key=old_ends.count, default="\n")] * len(lines)
    if len(set(old_ends)) > 1:
        from difflib import SequenceMatcher

        for _, start, stop, new_start, new_stop in SequenceMatcher(None, _LINE_END.split(body), lines).get_opcodes():
            for at, end in zip(range(new_start, new_stop), old_ends[start:stop], strict=False):
                ends[at] = end
        for at in range(1, len(lines)):
            if ends[at - 1] == "\r" and not lines[at] and ends[at] == "\n":
                ends[at] = "\r"  # Otherwise the two would read as one CRLF.
    ends[-1] = ""
    return (old.removesuffix(body) + "".join(map(str.__add__, lines, ends))).encode(encoding)


def _encoding(data: bytes) -> str:
    """Return a codec that reads and writes a BOM as an ordinary character."""
    encoding = json.detect_encoding(data)
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-le" if data[0] == 0xFF else "-be")
    if encoding == "utf-8-sig" or b"\0" not in data or len(data) % 2:
        return "utf-8"
    # Without a BOM, json judges by the first character alone, and so misses UTF-16 that starts in another alphabet.
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if max(even, odd) > 10 * min(even, odd) and max(even, odd) >= max(2, len(data) // 20):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def normalize(text: str) -> str:
    """A body's one spelling: LF line ends, no blank lines at either end, one final newline. Blank text is ""."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip()
    if not text:
        return ""
    first_word = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, first_word) + 1 :] + "\n"


def text_hash(text: str) -> str:
    """Names a text, whatever its BOM, line ends and final newline."""
    return bytes_hash(normalize(text).encode("utf-8", "replace"))


def bytes_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]


def tokens(text: str) -> int:
    """The estimate that `budget` is counted in."""
    return (len(text.encode("utf-8", "replace")) + 3) // 4


def printable(text: str) -> str:
    """Replace whatever a terminal would obey. Tabs and newlines stay."""
    return text if text.replace("\n", "").isprintable() else _CONTROLS.sub("\ufffd", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 file`, `2 files`."""
    return f"{number} {noun if number == 1 else plural or f'{noun}s'}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """`a, b, c and 2 more`. No name is cut, so each can be typed into a command."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
