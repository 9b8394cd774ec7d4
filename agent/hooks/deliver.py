"""The start and prompt hooks: check, then deliver the memory or stop the prompt."""

import os
import time
from pathlib import Path

from ...mirror import sync
from ...mirror.state.warned import Warnings, note_heard, warnings_for
from ...mirror.workspace import Workspace, open_workspace
from ..brief import changes, compose
from ..brief.compose import Brief
from ..brief.parts import size, split
from ..copies import refresh_in_background
from ..hosts import JsonObject
from ..share.background import share_soon
from . import gate, given, own_updates, scoped, update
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
    if call.event == "tool":
        arriving = scoped.arriving(workspace, call, standing)
        return _answers(call, arriving) if arriving else [{}]
    if call.event == "subagent":
        report, arrive = sync.check(workspace, offline=True), scoped.arrive_by_themselves(workspace, call.host)
        return _answers(call, compose.compose(workspace, report, None, standing=standing, chores=False, arrive=arrive))
    if call.host.prompt_races_start and call.text("source") == "new" and session.told is not None:
        return [{}]  # The start hook is so late that the first prompt has delivered the memory.
    if call.event != "prompt" and call.text("source") != "resume":
        given.forget(call)
    if call.event == "compact" or (call.event == "start" and not call.host.delivers_at_start):
        # Forget what the model was told, so that the next prompt delivers everything.
        sessions.save(workspace, call, session._replace(told=None, due=0, looks=LastCheck()))
        return [{}]
    answers = _check(workspace, call, session, standing)
    if call.text("source") != "compact":
        sessions.begin_turn(workspace, call)
    return answers


def _check(workspace: Workspace, call: HookCall, session: Session, standing: Path) -> list[JsonObject]:
    if compacted := call.event == "prompt" and call.was_compacted(session.transcript):
        given.forget(call)
    told = None if call.event == "start" or compacted else session.told
    retried = call.event == "prompt" and time.time() - session.looks.at < 60
    verdict = gate.judge(workspace, session.looks, starting=told is None and not retried)
    workspace, report = verdict.workspace, verdict.report
    stopped = gate.stops(workspace, report)
    session = session._replace(looks=verdict.looks, told=told, due=0)
    if stopped and call.event == "prompt":
        sessions.save(workspace, call, session)
        elsewhere = None if standing.is_relative_to(workspace.root) else workspace.root
        return [call.answer(block=gate.reason(report, call.host, elsewhere))]
    owed = {f.key: file for file in report.files if file.owes_digest for f in file.findings if f.code == "behind"}
    warnings = warnings_for(workspace, report, "start") if told is None else Warnings()
    if told is None:
        share_soon(workspace)
        refresh_in_background(workspace)
        seen, arrive = sessions.last_seen(workspace, call.host.name), scoped.arrive_by_themselves(workspace, call.host)
        message = compose.compose(
            workspace, report, seen, standing=standing, arrive=arrive, heard=warnings, examined=verdict.examined
        )
        session = session._replace(transcript=_size(call.text("transcript_path")))
        if not stopped and call.text("source") != "compact":  # A blocked start may never reach a model.
            sessions.note_start(workspace, call.host.name, message.seen)
            note_heard(workspace, warnings, "start")
    else:
        fallen_behind = report._replace(files=tuple(file for key, file in owed.items() if key not in session.digests))
        told = own_updates.added_to(told, workspace, call, session.at)
        message = update.since(told, report, list(changes.digests_owed(fallen_behind, workspace)))
    # The fast path records no run, so the first prompt on this machine skips it: `doctor` needs that record.
    may_idle = not stopped and sessions.last_run(workspace, call.host.name, "prompt")
    suggest = "" if stopped else _suggesting(verdict)
    session = session._replace(
        at=report.at.timestamp(),
        due=gate.holds_until(verdict) if may_idle and bool(suggest) == bool(workspace.settings.suggest) else 0,
        on_stale=os.environ.get(gate.VARIABLE, ""),
        watched=verdict.watched,
        told=update.told_by(report),
        digests=tuple(owed),
        suggest=suggest,
        scoped=scoped.patterns(report),
    )
    parts = _parts(call, message) if message else [""]
    if call.event == "prompt" and suggest:
        parts[0] = _with_suggestions(call, session, parts[0])
    notice = gate.notice(workspace, report, compose.for_the_user(warnings)) if message else ""
    sessions.save(workspace, call, session)
    return [call.answer(context=part, notice="" if number else notice) for number, part in enumerate(parts)]


def _suggesting(verdict: gate.Verdict) -> str:
    """Return what prompts get from the wiki, or an empty string if that is off or the index is not ready."""
    workspace = verdict.workspace
    if not workspace.settings.suggest:
        return ""
    from ..search.upkeep import suggestion_mode, update_index_briefly

    return suggestion_mode(workspace) if update_index_briefly(workspace, verdict.if_current) else ""


def _with_suggestions(call: HookCall, session: Session, context: str) -> str:
    """Add what the prompt needs, unless the memory itself leaves no room for it."""
    from ..search.suggestions import MOST_BYTES
    from .suggest import for_prompt

    if call.host.prompt_cap and size(context) + MOST_BYTES + 2 > call.host.prompt_cap:
        return context
    return "\n\n".join(filter(None, (context, for_prompt(call, session.suggest, session.told or {}))))


def _answers(call: HookCall, message: Brief) -> list[JsonObject]:
    return [call.answer(context=part) for part in _parts(call, message)]


def _parts(call: HookCall, message: Brief) -> list[str]:
    caps = {"prompt": call.host.prompt_cap, "tool": call.host.tool_cap}
    return split(message, caps.get(call.event or "", call.host.start_cap), call.parts)


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except (OSError, ValueError):
        return 0
