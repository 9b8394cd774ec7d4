"""The start and prompt hooks: check, then deliver the memory or stop the prompt."""

import os
import time
from pathlib import Path

from ...mirror import sync
from ...mirror.workspace import Workspace, open_workspace
from ..brief import changes, compose
from ..brief.compose import Brief
from ..brief.parts import split
from ..hosts import JsonObject
from . import gate, update
from . import session as sessions
from .call import HookCall
from .session import LastCheck, Session


def respond(call: HookCall) -> list[JsonObject]:
    """Handle a hook event, and return one answer for each part of the brief. There is at least one."""
    workspace = open_workspace(call.root or ".")
    sessions.note_run(workspace, call)
    session, standing = sessions.load(call), Path(call.cwd or ".").resolve()
    if call.event == "stop":
        from .remember import at_stop

        return [call.answer(block=at_stop(workspace, call, session))]
    if call.event == "subagent":
        report = sync.check(workspace, offline=True)
        return _answers(call, compose.compose(workspace, report, None, standing=standing, chores=False))
    if not call.host.delivers_at_start and call.event != "prompt":
        # Forget what the model was told, so that the next prompt delivers everything.
        if call.event == "start" or call.text("trigger") == "manual":
            sessions.save(workspace, call, session._replace(told=None, due=0, looks=LastCheck()))
        return [{}]
    if call.text("source") != "compact":
        sessions.begin_turn(workspace, call)
    return _check(workspace, call, session, standing)


def _check(workspace: Workspace, call: HookCall, session: Session, standing: Path) -> list[JsonObject]:
    told = None if call.event == "start" or call.was_compacted(session.transcript) else session.told
    retried = call.event == "prompt" and time.time() - session.looks.at < 60
    verdict = gate.judge(workspace, session.looks, starting=told is None and not retried)
    workspace, report = verdict.workspace, verdict.report
    stopped = gate.stops(workspace, report)
    session = session._replace(looks=verdict.looks, told=told, due=0)
    if stopped and call.event == "prompt":
        sessions.save(workspace, call, session)
        inside_it = standing.is_relative_to(workspace.root)
        return [call.answer(block=gate.reason(report, "" if inside_it else f" Run the fixes in {workspace.root}."))]
    owed = {f.key: file for file in report.files if file.mode == "digest" for f in file.findings if f.code == "behind"}
    if told is None:
        message = compose.compose(workspace, report, sessions.last_seen(workspace, call.host.name), standing=standing)
        session = session._replace(transcript=_size(call.text("transcript_path")))
        if not stopped and call.text("source") != "compact":  # A blocked start may never reach a model.
            sessions.note_start(workspace, call.host.name, message.seen)
    else:
        fallen_behind = report._replace(files=tuple(file for key, file in owed.items() if key not in session.digests))
        message = update.since(told, report, list(changes.digests_owed(fallen_behind, workspace)))
    # The fast path records no run, so the first prompt on this machine skips it: `doctor` needs that record.
    may_idle = not stopped and sessions.last_run(workspace, call.host.name, "prompt")
    session = session._replace(
        at=report.at.timestamp(),
        due=gate.holds_until(verdict) if may_idle else 0,
        on_stale=os.environ.get(gate.VARIABLE, ""),
        watched=verdict.watched,
        told=update.told_by(report),
        digests=tuple(owed),
    )
    answers = _answers(call, message, gate.notice(workspace, report)) if message else [call.answer()]
    sessions.save(workspace, call, session)
    return answers


def _answers(call: HookCall, message: Brief, notice: str = "") -> list[JsonObject]:
    parts = split(message, call.host.prompt_cap if call.event == "prompt" else call.host.start_cap, call.parts)
    return [call.answer(context=part, notice="" if number else notice) for number, part in enumerate(parts)]


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except (OSError, ValueError):
        return 0
