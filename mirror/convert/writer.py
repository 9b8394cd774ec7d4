"""The library that writes simple HTML as Markdown.

It escapes too little and cannot be told what is markup. So each character that means something in Markdown passes
through it as a Unicode noncharacter, already escaped where it must be, and is turned back afterwards.
"""

import re

from ...config.errors import InputError

_SPECIAL = "\\`*_[]<>&~|"
SPACE, ROW_END, LINE_END, LINK, GAP = "\ufdef\ufdee\ufded\ufdec\ufdeb"
STAND_INS = {character: chr(0xFDD0 + number) for number, character in enumerate(_SPECIAL)}
PIPE = STAND_INS["|"]


def write(html: str) -> str:
    import html_to_markdown as library  # Slow to load, and many Markdown pages need none of it.

    options = library.ConversionOptions(
        bullets="-", extract_metadata=False, preprocessing=library.PreprocessingOptions(enabled=False)
    )
    try:
        result = library.convert(f"<div>{html}</div>", options)
    except library.ConversionError as error:
        raise InputError(f"its HTML cannot be converted ({error}).", fix="Simplify the page's HTML.") from None
    return _restore(result.content or "")


def literal(markdown: str) -> str:
    """Protect Markdown, so that the writer passes it on unchanged."""
    for character, stand_in in STAND_INS.items():
        markdown = markdown.replace(character, stand_in)
    return markdown


def _restore(text: str) -> str:
    """Turn the stand-ins back into characters. A hard break at the end of a paragraph is dropped."""
    table_rule = rf"(?=[-: ]*+{PIPE}[-: {PIPE}]*+{LINE_END}? *+$)(?=.*-)"
    text = re.sub(rf"(?m)({LINE_END} *+\n[ >]*+){table_rule}", r"\1\\", text)
    text = _without_gaps(text).replace("!" + LINK, "\\!" + LINK).replace(LINK, "[")
    text = re.sub(rf"{ROW_END} *+|{LINE_END} *+(?=\n[ >]*+(?:\n|\Z|- |\d++\. )|\Z)", "", text).replace(LINE_END, "")
    text = re.sub(rf"(?m)^((?:[ >]|- |\d++\. )*+)(?={STAND_INS['>']})", r"\1\\", text)
    for character, stand_in in STAND_INS.items():
        text = text.replace(stand_in, character)
    return text.replace(SPACE, " ")


def _without_gaps(text: str) -> str:
    """Remove the GAP lines, moving each quote up onto the bullet that such a line may hold."""
    if GAP not in text:
        return text
    lines: list[str] = []
    lead = ""
    for line in text.split("\n"):
        if lead and not line.strip("> "):
            continue
        line = lead[:-1] + line[len(lead) - 1 :] if lead else line
        lead = line if line.endswith(GAP) else ""
        lines += [] if lead else [line]
    return "\n".join(lines).replace(GAP, "")
