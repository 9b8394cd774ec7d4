"""Dispatch a call. A hook that only collects its part of the brief never imports the sync engine."""

from .call import HookCall
from .relay import Answers, share


def handle(call: HookCall) -> dict[str, object]:
    if not call.root:
        missing = "wikimem found no wikimem.yaml for this project, so no memory was loaded. Fix: wikimem init"
        return call.answer(notice=missing if call.event == "start" and call.part == 1 else "")

    def work() -> Answers:
        from .deliver import respond

        return respond(call)

    return share(call, work) if call.parts > 1 else work()[0]
