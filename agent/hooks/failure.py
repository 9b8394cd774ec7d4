"""The answer of a hook that failed. It warns, and never blocks."""

import os

from ...config.errors import WikimemError, from_os_error
from ...config.text import one_line
from .call import BadCall, HookCall


def unchecked(call: HookCall | None, error: Exception) -> dict[str, object]:
    failure = from_os_error(error) if isinstance(error, OSError) else error
    if isinstance(failure, WikimemError):
        why = f"{failure.problem} Fix: {failure.fix}"
    elif isinstance(failure, BadCall):
        why = str(failure)
    elif os.environ.get("WIKIMEM_DEBUG"):
        raise error
    else:
        why = f"It met a fault of its own ({type(error).__name__}). Fix: wikimem doctor"
    notice = one_line(f"wikimem did not check this project's memory. {why}")
    if call is None:
        return {"systemMessage": notice}
    if call.part > 1 or call.event in ("stop", "compact", "tool"):
        return {}
    if call.event == "start" and not call.host.delivers_at_start:
        return call.answer(notice=notice)
    from ..brief.text import line_for_agent

    advice = "The memory files may be stale: tell the user, and check what they say before you act on it."
    return call.answer(context=f"{line_for_agent(notice)}\n{advice}", notice=notice)
