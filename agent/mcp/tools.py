"""The tools as an agent sees them. Every word here is read at each start; the skill has the long form."""

from typing import Any

from mcp.types import Tool, ToolAnnotations

INSTRUCTIONS = """\
The project's memory: files drawn from the team wiki, which is the truth.
If you were given no "Project memory", `pull`, `status`, then `read` the files. Tell the user of a stale one.
`search` before you ask a person. `record` what you learn, never a secret. `save` after real work.
Do what a result lists as "Owed next".
resolve, verify, allow, own and push are a person's decisions: ask, never run them."""

DIARY = ("facts", "plan", "status", "problems", "tomorrow")
_RECORDS = ("decision", "pitfall", "observation", "hypothesis", "task", "reminder", "waiting")
_QUESTIONS = ("owed", "tasks", "records", "why", "timeline", "memory-at", "tidy")
_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}


def _tool(name: str, does: str, needs: str = "", *, reads: bool = False, online: bool = False, **given: Any) -> Tool:
    """`needs` names the required arguments. A hint is sent only where it differs from the protocol's default."""
    schema = {"type": "object", "properties": given} | ({"required": needs.split()} if needs else {})
    hints = ToolAnnotations(
        read_only_hint=reads or None,
        destructive_hint=None if reads else False,
        open_world_hint=None if online else False,
    )
    return Tool(name=name, description=does, input_schema=schema, annotations=hints)


TOOLS = (
    _tool("status", "Each memory file's owner, age and findings.", reads=True),
    _tool(
        "read",
        "A memory file with its version, a note by id or path, or a wiki page as SOURCE:PAGE#Heading or URL.",
        "file",
        reads=True,
        online=True,
        file=_TEXT,
    ),
    _tool("diff", "How a memory file differs from its wiki page.", "file", reads=True, file=_TEXT),
    _tool("search", "Search the memory, the team's notes and the wiki.", "query", reads=True, query=_TEXT),
    _tool(
        "recall",
        "Exact questions about the notes. about: for tasks and records, filters (project=P; status=S; owner=O; "
        "kind=K); for why, an id or a question; for timeline, the project; for memory-at, a file. "
        "when (a date, weekday or 3d): tasks due by, records and timeline since, memory-at then.",
        "what",
        reads=True,
        what=_TEXT | {"enum": list(_QUESTIONS)},
        about=_TEXT,
        when=_TEXT,
    ),
    _tool("pull", "Bring the wiki's changes into the memory files, keeping local edits.", online=True),
    _tool(
        "update",
        "Save a memory file or digest: its whole new text, and the version that `read` gave. The wiki is not written. "
        "For a digest that still holds: unchanged, and no text.",
        "file version",
        file=_TEXT,
        text=_TEXT,
        version=_TEXT,
        unchanged={"type": "boolean"},
    ),
    _tool(
        "record",
        "Write down one thing. details: reason (a decision needs it), due (a reminder does), owner (waiting does), "
        "supersedes (the id of what no longer holds), source, expires, links (because-of ID, blocks ID, contradicts "
        "ID). For change, text is an id, and details are status (done, dropped, answered, confirmed, refuted), "
        "outcome, due, owner, or add_to (a memory file, for the wiki).",
        "kind text",
        kind=_TEXT | {"enum": [*DIARY, *_RECORDS, "change"]},
        text=_TEXT,
        project=_TEXT,
        details={"type": "object", "additionalProperties": _TEXT},
    ),
    _tool(
        "save",
        "Summarise your work for a reader who was not there. Decisions are WHAT because WHY. Next steps become tasks. "
        "Unfinished work is a checkpoint, with a next step; saving under its title replaces it.",
        "title done state",
        title=_TEXT,
        done=_TEXTS,
        state=_TEXT,
        project=_TEXT,
        decisions=_TEXTS,
        pitfalls=_TEXTS,
        files=_TEXTS,
        next_steps=_TEXTS,
        checkpoint={"type": "boolean"},
    ),
    _tool("share", "Exchange notes with the team now. It also happens by itself.", online=True),
)
