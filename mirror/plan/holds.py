"""Which incoming changes must wait for a person."""

from functools import lru_cache

from ...memory.secrets import new_secrets, redact
from ..convert.clean import unseen


@lru_cache(maxsize=8)  # The app plans a file again for its table, its preview and its diff.
def reasons_to_hold(old: str | None, new: str) -> tuple[str, ...]:
    """Return why the change must wait, quoting no secret. Only what `new` adds counts, so nobody is asked twice."""
    reasons = [f"line {secret.line} adds a secret ({secret.kind})" for secret in new_secrets(old or "", new)]
    if unseen(new):
        old_lines = set((old or "").split("\n"))
        added = "\n".join(line for line in new.split("\n") if line not in old_lines)
        reasons += [f"it adds text that a reader cannot see ({what})" for what in unseen(added)[:1]]
    if old and has_shrunk(old, new):
        reasons.append(f"it shrinks the page to {len(new) * 100 // len(old)}% of its length")
    return tuple(reasons)


def has_shrunk(old: str, new: str) -> bool:
    return len(new) * 4 < len(old)


def safe_to_show(text: str) -> str:
    """Wiki text that no person has accepted, fit for an agent: no secrets and no hidden text."""
    lines = redact(text).split("\n")
    return "\n".join("[a line with hidden text is left out]" if unseen(line) else line for line in lines)
