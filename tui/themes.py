"""Themes, and the named styles (tones) of text. Colour only ever repeats what a sign or a word says."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeAlias

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from ..config.credentials import user_folder

Palette: TypeAlias = Mapping[str, Style]

DARK = Theme(
    "wikimem-dark",
    primary="#7fb2f0",
    accent="#e3b766",
    warning="#e3b766",
    error="#f27d86",
    success="#86cf9a",
    foreground="#d9dee7",
    background="#14181f",
    surface="#1b212b",
    panel="#252d3a",
    variables={"input-selection-background": "#7fb2f0 25%"},
)
LIGHT = Theme(
    "wikimem-light",
    primary="#1d5fb4",
    accent="#8a5a00",
    warning="#8a5a00",
    error="#b8283a",
    success="#1d7040",
    foreground="#22272f",
    background="#fbfaf7",
    surface="#f1efea",
    panel="#e4e2dc",
    dark=False,
    variables={"input-selection-background": "#1d5fb4 20%"},
)
PLAIN = "ansi-dark"
"""The terminal's own colours, which `NO_COLOR` leaves alone."""

_PLAIN_TONES = {
    "": "none",
    "strong": "bold",
    "dim": "dim",
    "key": "bold blue",
    "bad": "bold red",
    "warn": "yellow",
    "good": "green",
    "cursor": "reverse",
    "resting": "underline",
    "code": "cyan",
    "fold": "dim italic",
    "removed": "red",
    "removed-word": "reverse",
    "added": "green",
    "added-word": "reverse",
    "chosen": "bold",
    "chosen-word": "reverse",
}


def palette_of(theme: Theme) -> Palette:
    if theme.ansi:
        return {tone: Style.parse(style) for tone, style in _PLAIN_TONES.items()}
    paper, ink = ("#121212", "#e0e0e0") if theme.dark else ("#efefef", "#1f1f1f")
    tones = (theme.error or "red", theme.warning or "orange", theme.success or "green")
    return _palette(theme.background or paper, theme.foreground or ink, theme.primary, *tones)


@cache
def _palette(paper: str, ink: str, key: str, bad: str, warn: str, good: str) -> Palette:
    def tint(colour: str, share: float) -> str:
        return Color.parse(paper).blend(Color.parse(colour), share).hex6

    styles = {
        "": "none",
        "strong": "bold",
        "dim": tint(ink, 0.64),
        "key": f"bold {tint(key, 1)}",
        "bad": f"bold {tint(bad, 1)}",
        "warn": tint(warn, 1),
        "good": tint(good, 1),
        "cursor": f"on {tint(key, 0.24)}",
        "resting": f"on {tint(ink, 0.09)}",
        "code": tint(warn, 1),
        "fold": f"{tint(ink, 0.64)} on {tint(ink, 0.05)}",
    }
    for tone, colour in (("removed", bad), ("added", good), ("chosen", key)):
        styles |= {tone: f"on {tint(colour, 0.12)}", f"{tone}-word": f"bold on {tint(colour, 0.36)}"}
    return {tone: Style.parse(style.lower()) for tone, style in styles.items()}


def preferred_theme() -> str:
    """Return the theme last chosen, or else the one that suits the terminal's background."""
    with suppress(OSError, ValueError):
        return os.environ.get("TEXTUAL_THEME") or _choice().read_text("utf-8").strip()
    return LIGHT.name if os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15") else DARK.name


def remember_theme(name: str) -> None:
    with suppress(OSError):
        user_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        _choice().write_text(name, "utf-8")


def _choice() -> Path:
    return user_folder() / "theme"
