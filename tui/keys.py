"""Every key of the app. A key has one meaning on all screens, so a screen binds a meaning and never a key."""

from textual.binding import Binding

GROUPS: dict[str, dict[str, str]] = {
    "Deal with it": {
        "go": "enter",
        "yes": "y",
        "branch": "Y",
        "review": "r",
        "resolve": "c",
        "pull": "p",
        "push": "P",
        "verify": "v",
        "digest": "g",
        "drift": "F",
        "reset": "x",
        "allow": "a",
        "done": "D",
        "put-off": "greater_than_sign",
    },
    "Choose a text": {
        "wiki": "w",
        "local": "l",
        "both": "b",
        "suggestion": "s",
        "wiki-for-the-rest": "W",
        "local-for-the-rest": "L",
        "undo": "u",
        "conflicts": "C",
    },
    "Change": {
        "own": "o",
        "edit": "e",
        "editor": "E,ctrl+o",
        "save": "ctrl+s",
        "add": "A",
        "link": "K",
        "unlink": "U",
        "load": "O",
        "settings": "comma",
        "no-wiki": "ctrl+n",
        "preset": "ctrl+l",
        "untracked": "ctrl+t",
    },
    "Look": {
        "diff": "d",
        "history": "h",
        "browse": "B",
        "gaps": "G",
        "base": "H",
        "find": "ctrl+f",
        "notes": "m",
        "preview": "M",
        "zoom": "z",
        "unfold": "plus",
        **{f"tab-{n}": str(n) for n in range(1, 10)},
    },
    "The list": {
        "filter": "f",
        "search": "slash",
        "sort": "S",
        "reverse": "minus",
        "mark": "space",
        "mark-range": "V",
        "mark-all": "asterisk",
    },
    "Sources and agents": {"reload": "R", "details": "i", "login": "I", "connect": "J"},
    "Move": {
        "next": "n",
        "previous": "N",
        "down": "j,down",
        "up": "k,up",
        "right": "right",
        "left": "left",
        "pane": "tab",
        "back": "escape",
    },
    "The app": {
        "help": "question_mark,f1",
        "palette": "ctrl+p",
        "theme": "t",
        "quit": "q,ctrl+c",
        "quit-while-typing": "ctrl+q",
    },
}
"""By their heading in the help: each meaning with its keys, of which the first is shown."""
KEYS = {meaning: keys for group in GROUPS.values() for meaning, keys in group.items()}

_SIGNS = {
    "escape": "esc",
    "slash": "/",
    "comma": ",",
    "right": "→",
    "left": "←",
    "down": "↓",
    "up": "↑",
    "question_mark": "?",
    "plus": "+",
    "minus": "-",
    "asterisk": "*",
    "greater_than_sign": ">",
}


def bind(
    meaning: str, action: str, label: str = "", command: str = "", *, show: bool = False, typing: bool = False
) -> Binding:
    """Bind a meaning's keys. `label` puts it in the help and the palette, beside the `command` that does the same.

    `show` puts it in the footer too. With `typing` it works inside a text field, so it gets no key that is a letter.
    """
    keys = ",".join(key for key in KEYS[meaning].split(",") if not typing or len(key) > 1)
    return Binding(keys, action, label, show=show, tooltip=command, priority=typing, id=meaning)


def first_key(keys: str) -> str:
    return keys.partition(",")[0]


def spelled(key: str) -> str:
    """Return a key as it is shown: `/` for `slash`, `^s` for `ctrl+s`."""
    return _SIGNS.get(key, key).replace("ctrl+", "^")
