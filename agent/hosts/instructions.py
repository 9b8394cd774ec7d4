"""The texts that wikimem gives a host: the skill, the plugin, and the block in AGENTS.md."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from ...config.errors import InputError
from ...config.text import text_hash
from .entries import HostSetup

_SEAL = re.compile(r"\n(?:<!--|/\*) Written by `wikimem connect` \((\w+)\)\. Once edited, it is left alone\. \S+\n*\Z")
_BEGIN, _END = "<!-- wikimem:begin -->", "<!-- wikimem:end -->"
_BLOCK = re.compile(rf"(?ms)^{_BEGIN}$.*?^{_END}$\n?")


def _memory(setup: HostSetup) -> str:
    return Path(setup.workspace, setup.settings.memory).as_posix()


def skill(setup: HostSetup) -> str:
    text = Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8")
    notes = Path(setup.workspace, setup.settings.notes or setup.settings.memory).as_posix()
    text = text.replace("{memory}", _memory(setup)).replace("{notes}", notes)
    text = text.replace("{where}", f" Run them in `{setup.workspace}/`." if setup.workspace else "")
    return _sealed(text, "<!--", "-->")


def plugin(setup: HostSetup) -> str:
    return _sealed(Path(__file__).with_name(f"{setup.host.name}.js").read_text(encoding="utf-8"), "/*", "*/")


def _sealed(text: str, opener: str, closer: str) -> str:
    """Add a comment with the text's hash, by which a later `connect` knows that nobody has edited it."""
    seal = f"Written by `wikimem connect` ({text_hash(text)[:8]}). Once edited, it is left alone."
    return f"{text}\n{opener} {seal} {closer}\n"


def is_untouched(text: str) -> bool:
    seal = _SEAL.search(text)
    return bool(seal) and seal[1] == text_hash(text[: seal.start()])[:8]


def has_block(text: str) -> bool:
    return _BEGIN in text


def way_in_block(text: str) -> str:
    """Return the path of the workspace that the block is for, which is empty if it names none."""
    found = re.search(r"run `wikimem -C ('[^'\n]*'|[^\s'\"\\]+) brief", text.partition(_BEGIN)[2])
    return found[1].strip("'") if found else ""


def with_readable(text: str, setup: HostSetup, folders: Sequence[str]) -> str:
    """Return a host's ignore file, with lines that let it read the Markdown in these folders."""
    title = (
        f"# Written by `wikimem connect`: git ignores the memory of {setup.workspace or '.'}, but the agent needs it.\n"
    )
    text = re.sub(rf"(?m)^{re.escape(title)}(?:!/.*\*\.md\n)*", "", text)
    paths = [re.sub(r"([\[\]*?\\])", r"\\\1", f"/{folder}/") for folder in folders]
    lines = "".join("!/*.md\n" if path == "/./" else f"!{path}**/*.md\n" for path in paths)
    return text + "\n" * (text[-1:] not in ("", "\n")) + title + lines if lines else text


def with_block(text: str, setup: HostSetup | None) -> str:
    if text.count(_BEGIN) != len(_BLOCK.findall(text)):
        raise InputError("wikimem's block is not closed.", fix=f"Put a line {_END} after it, or delete it.")
    if found := _BLOCK.search(text):
        before, after = text[: found.start()], text[found.end() :]
        if setup:
            return before + _block(setup) + after
        return before + after.lstrip("\n") if after.strip() else before.rstrip("\n") + "\n" * bool(before.strip())
    return text if setup is None else text.rstrip("\n") + "\n\n" * bool(text.strip()) + _block(setup)


def _block(setup: HostSetup) -> str:
    wikimem = shlex.join(["wikimem", *(["-C", setup.workspace] if setup.workspace else [])])
    lines = [
        _BEGIN,
        "## Project memory",
        "",
        f"- Before any work, run `{wikimem} brief --start` and read all of it. It prints the team's memory, freshly",
        "  pulled from the wiki. If it exits 1, the memory is stale: show the user why, and ask before you go on.",
        f"- If `wikimem` is not installed, read `{_memory(setup)}/*.md` and tell the user that they were not checked.",
        "- `resolve`, `verify`, `allow`, `own` and `push` are a person's decisions: ask, and do not run them yourself.",
        f"- `{setup.host.skills}/wikimem/SKILL.md` says how to search the memory and write to it.",
    ]
    if setup.remember:
        lines.append(f"- Search before you ask a person. After real work, save a summary with `{wikimem} save`.")
    return "\n".join([*lines, _END, ""])
