"""Name the memory file for a page."""

import re
from collections.abc import Collection

from ...config.windows import names_device

_FITS = {
    "rules": "rules, conventions, guidelines, standards, contributing, working agreements, working agreement, "
    "style guide, ways working, правила, соглашения",
    "cheatsheet": "cheatsheet, cheat sheet, runbook, quick reference, commands, шпаргалка",
    "projects": "projects, roadmap, services, проекты",
    "decisions": "decisions, decision log, decision records, adr, adrs, решения",
    "pitfalls": "pitfalls, gotchas, known issues, troubleshooting, lessons learned, грабли, подводные камни",
    "log-format": "log format, diary format, journal format, формат журнала",
}
_VAGUE = (
    "the, our, of, team, engineering, coding, code, development, dev, developer, common, architecture, technical, "
    "current, active, useful, operations, ops, команды, наши"
)


def default_name(title: str) -> str | None:
    """Return the default file, such as `rules`, that a page with this title stands for, if any."""
    words = " ".join(word for word in re.findall(r"[^\W_]+", title.casefold()) if word not in _VAGUE.split(", "))
    return next((name for name, fits in _FITS.items() if words in fits.split(", ")), None)


def name_for(title: str, taken: Collection[str]) -> str:
    """Return a file name for a page: a default one if it fits and is free, or else the page's own."""
    used = {name.casefold() for name in taken} | {"index"}
    slug = ""
    for word in re.findall(r"[^\W_]+", re.sub(r"['’]", "", title.casefold())):
        if slug and len(slug) + len(word) > 40:
            break
        slug += f"-{word[:40]}"
    slug = slug.lstrip("-") or "page"
    slug += "-page" if names_device(slug) else ""
    names = [default_name(title), slug, *(f"{slug}-{n}" for n in range(2, len(used) + 3))]
    return next(name for name in names if name and name not in used)


def default_for(name: str, title: str) -> str | None:
    """Return the default file for a page. `slack/guidelines.md`, titled "Slack channels", is not the team's rules."""
    *folders, file = re.split(r"[/:]", name)
    words = [word.removesuffix("s") for word in re.findall(r"[^\W_]+", title.casefold())]
    is_narrower = bool(folders) and folders[-1].casefold().removesuffix("s") in words
    return default_name(title) or (None if is_narrower else default_name(file.partition(".")[0]))
