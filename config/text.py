"""Bytes as people save them, and text that is safe to show."""

import codecs
import hashlib
import re
from collections.abc import Sequence

from .errors import InputError

MAX_BYTES = 5 * 1024 * 1024
"""The largest page or memory file."""

_BOMS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes) -> str:
    """UTF-8, or UTF-16 or -32, as text with LF line ends and no BOM. Other encodings are never guessed."""
    if len(data) > MAX_BYTES:
        raise InputError("it is larger than the limit of 5 MiB.", fix="Split it into smaller files.")
    encoding = next((name for bom, name in _BOMS if data.startswith(bom)), None) or _unmarked_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError("it is not UTF-8 or UTF-16 text.", fix="Save it as UTF-8.", line=line) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError("it holds NUL bytes, so it is not text.", fix="Save it as UTF-8 text.", line=line)
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def encode_like(original: bytes, text: str) -> bytes:
    """`text` with the encoding, BOM and line ends of `original`."""
    bom, encoding = next(((bom, name) for bom, name in _BOMS if original.startswith(bom)), (b"", None))
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if bom[0] == 0xFF else "-be"
    else:
        encoding = "utf-8" if encoding else _unmarked_encoding(original)
    if "\r\n".encode(encoding) in original:
        text = text.replace("\n", "\r\n")
    return bom + text.encode(encoding)


def _unmarked_encoding(data: bytes) -> str:
    if b"\0" not in data or len(data) % 2:
        return "utf-8"
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if min(even, odd) * 10 >= max(even, odd) or max(even, odd) < max(2, len(data) // 20):
        return "utf-8"  # Stray NULs. In UTF-16 every space and sign has one, always on the same side.
    return "utf-16-le" if odd > even else "utf-16-be"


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
    return _CONTROLS.sub("\ufffd", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 file`, `2 files`."""
    return f"{number} {noun if number == 1 else plural or f'{noun}s'}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """`a, b, c and 2 more`. No name is cut, so each can be typed into a command."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
