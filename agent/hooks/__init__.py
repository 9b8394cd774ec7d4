"""`wikimem hook HOST`. It always exits 0, and speaks to the host only through one JSON object.

A host runs this before every prompt, so the idle path imports only `json`, `os` and the table of hosts.
"""

import json
import sys

from .call import HookCall, read_call
from .stamp import quick_answer


def run(arguments: list[str]) -> int:
    call: HookCall | None = None
    try:
        call = read_call(arguments, sys.stdin.buffer.read())
        answer = quick_answer(call)
        if answer is None:
            from .relay import handle

            answer = handle(call)
    except Exception as error:  # Whatever went wrong, the host must go on.
        from .failure import unchecked

        answer = unchecked(call, error)
    if answer:
        sys.stdout.write(json.dumps(answer) + "\n")
    return 0
