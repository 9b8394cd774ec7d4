"""The default seven files, and other tools' layouts that can be adopted in place."""

from collections.abc import Mapping
from typing import NamedTuple

_STARTERS = {
    "rules": ("Rules", "How this team works, one rule to a bullet, each with its reason."),
    "cheatsheet": ("Cheatsheet", "Commands, ports, hosts and paths that are needed every day. No secrets."),
    "projects": ("Projects", "What is being built, who leads it, and where it stands."),
    "decisions": ("Decisions", "What was decided, when and why, newest first."),
    "pitfalls": ("Pitfalls", "Mistakes that have cost time: the symptom, the cause and the way round."),
    "log-format": ("Log format", "How work is written down here: what goes into a diary entry and a summary."),
    "projectbrief": ("Project brief", "The project's goals and scope."),
    "productContext": ("Product context", "The problem that the product solves, and for whom."),
    "activeContext": ("Active context", "The present focus, recent changes and next steps."),
    "systemPatterns": ("System patterns", "The architecture, and the technical decisions behind it."),
    "techContext": ("Tech context", "Technologies, set-up and constraints."),
    "progress": ("Progress", "What works, what is left, and known problems."),
    "AGENTS": ("Agents", "How the agent is to work in this workspace."),
    "SOUL": ("Soul", "The agent's tone and its limits."),
    "IDENTITY": ("Identity", "The agent's name and role."),
    "USER": ("User", "Who the agent works for, and how to address them."),
}


class Preset(NamedTuple):
    settings: Mapping[str, str]
    files: tuple[str, ...]
    """Adopted where they exist. Without a source, the others are created."""
    optional: tuple[str, ...] = ()
    """Adopted where they exist, and never created."""
    has_index: bool = False


PRESETS = {
    "default": Preset(
        {"memory": "memory", "budget": "8000"},
        ("rules", "cheatsheet", "projects", "decisions", "pitfalls", "log-format"),
        has_index=True,
    ),
    "cline": Preset(
        {"memory": "memory-bank", "budget": "8000"},
        ("projectbrief", "productContext", "activeContext", "systemPatterns", "techContext", "progress"),
    ),
    "openclaw": Preset(
        {"memory": ".", "notes": "memory", "unlisted": "ignore", "budget": "15000"},
        ("AGENTS", "SOUL", "IDENTITY", "USER"),
        ("MEMORY", "TOOLS", "HEARTBEAT"),
    ),
}


def starter(name: str) -> str:
    title, purpose = _STARTERS[name]
    return f"# {title}\n\n{purpose}\n\nNothing is written here yet.\n"


def is_starter(body: str) -> bool:
    return any(body == starter(name) for name in _STARTERS)
