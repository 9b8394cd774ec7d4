"""Confluence's emoticons as characters, since a tick or a cross in a table carries meaning."""

import re

from ...convert.tree import Element

_NAMED = {
    "smile": "🙂",
    "sad": "🙁",
    "cheeky": "😛",
    "laugh": "😀",
    "wink": "😉",
    "thumbs-up": "👍",
    "thumbs-down": "👎",
    "information": "ℹ️",
    "tick": "✅",
    "cross": "❌",
    "warning": "⚠️",
    "plus": "➕",
    "minus": "➖",
    "question": "❓",
    "light-on": "💡",
    "yellow-star": "⭐",
    "heart": "❤️",
    "broken-heart": "💔",
}


def emoji(emoticon: Element) -> str:
    fallback, code = emoticon.get("ac:emoji-fallback"), emoticon.get("ac:emoji-id")
    if not fallback.isascii():
        return fallback
    if re.fullmatch(r"(?i)(?:(?:1f[0-9a-f]{3}|[23f][0-9a-f]{3}|(?:00)?[23a][0-9a-f])(?:-|$))+", code):
        return "".join(chr(int(point, 16)) for point in code.split("-") if point)
    name, short = emoticon.get("ac:name"), emoticon.get("ac:emoji-shortname")
    return _NAMED.get(name) or short or f":{name or 'emoji'}:"  # Cloud names every newer emoji `blue-star`.
