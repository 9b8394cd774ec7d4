"""The MCP tools for the memory files: status, pull, read, diff and update."""

from ...config.errors import UsageError, WikimemError, command
from ...mirror import sync
from ...mirror.actions import digest
from ...mirror.actions.agent_view import AgentView, views
from ...mirror.actions.update import save_edit, save_unchanged, version_of
from ...mirror.drift.written import absent_paths
from ...mirror.report import Report
from ...mirror.workspace import Workspace
from ..brief import compose
from ..brief.changes import REVIEWED, safe_diff
from ..brief.text import fenced, for_agent, line_for_agent
from ..copies import refresh_in_background
from ..hooks import own_updates
from ..hooks.update import told_by


def status(report: Report) -> str:
    lines = [
        "The memory can be trusted." if not any(map(compose.doubts, report.files)) else compose.distrust(report),
        "",
    ]
    lines += [f"- {compose.entry(file._replace(loaded=True), report.at)}" for file in report.files]
    return "\n".join([*lines, compose.warnings(report)]).rstrip()


def owed_next(report: Report) -> str:
    """Return what the agent should do next, as the last line of every result about the files."""
    steps: list[str] = []
    for file in report.files:
        doubts = compose.doubts(file)
        if file.owes_digest:
            steps.append(f"`read` {file.name}, then `update` that digest")
        elif any(finding.action == "pull" for finding in doubts):
            steps.append(f"`pull`, for {file.name}")
        elif doubts:
            steps.append(f"ask a person about {file.name} ({doubts[0].code}; fix: {line_for_agent(doubts[0].fix)})")
    return f"Owed next: {'; '.join(steps) or 'nothing'}."


def pull(workspace: Workspace) -> str:
    report = sync.check(workspace, timeout=25)
    refresh_in_background(workspace)
    lines = [f"Failed: {line_for_agent(f'{error.message} Fix: {error.fix}')}" for error in report.errors]
    for change in report.changes:
        if change.before != change.after:
            lines.append(f"{workspace.shown(change.name)}: {change.action}.")
            diff = safe_diff(change.before, change.after)
            lines.append(fenced(diff, "diff") if len(diff) < 4000 else "Much has changed: `read` it.")
    return "\n".join(filter(None, [*(lines or ["No file changed."]), compose.distrust(report), owed_next(report)]))


def read(workspace: Workspace, name: str) -> str:
    name = workspace.file(name).name
    report = sync.status(workspace)
    file = next(file for file in report.files if file.name == name)
    version, lacking = version_of(file.body), ""
    if file.mode == "digest" and file.body:
        try:
            work = digest.owed(workspace, name)
            version, lacking = version if work.needs_review else f"{version}:{work.revision}", _lacking(work)
        except WikimemError as error:
            lacking = line_for_agent(error.problem)
    lines = [
        compose.entry(file._replace(loaded=True), report.at),
        *(f"From: {line_for_agent(link.url or link.ref)}" for link in file.links),
        *(f"Finding: {compose.explained(finding)}" for finding in file.findings),
        f"Version: {version}",
        fenced(for_agent(file.body), "markdown") if file.body else "It has no usable text.",
        lacking,
        owed_next(report),
    ]
    return "\n".join(filter(None, lines))


def _lacking(work: digest.Owed) -> str:
    if work.needs_review:
        return f"The digest lacks changes to its page. {REVIEWED}"
    if work.base is None:
        return f"The digest has yet to cover this page:\n{fenced(for_agent(work.wiki), 'markdown')}"
    diff = fenced(safe_diff(work.base, work.wiki), "diff") if work.is_due else ""
    return diff and f"The digest lacks these changes to its page:\n{diff}"


def diff(workspace: Workspace, file: str) -> str:
    spec = workspace.file(file)
    view = views(workspace, [spec])[spec.name]
    if view.error:
        raise view.error
    if spec.mode == "digest":
        lines = [_lacking(digest.owed(workspace, spec.name))]
    elif spec.mode == "mirror":
        lines = _differences(view)
    else:
        lines = [f"{spec.name} mirrors no page, so there is nothing to compare it with."]
    text = "\n".join(filter(None, lines)) or "No differences from the wiki as it was last seen."
    return f"{text}\n{owed_next(sync.status(workspace))}"


def _differences(view: AgentView) -> list[str]:
    body, base, wiki = view.body, view.base, view.wiki
    lines = ["A change on the wiki waits for a person, and is not shown."] * view.held
    if view.has_git_conflict:
        return [*lines, "git left a conflict in the file, so it cannot be compared."]
    if view.may_be_rejected:
        return [*lines, "The file differs from wiki text that a person may have rejected, which is not shown."]
    if wiki is not None and wiki != (body if base is None else base):
        lines += "Changes on the wiki that the file lacks:", fenced(safe_diff(base or body, wiki), "diff")
    if base is not None and body and body != base:
        lines += "Local edits that the wiki lacks:", fenced(safe_diff(base, body), "diff")
    return lines


def update(workspace: Workspace, file: str, version: str, text: str = "", unchanged: bool = False) -> str:
    spec = workspace.file(file)
    if unchanged and text:
        raise UsageError("unchanged keeps the text as it is.", fix="Give either text or unchanged.")
    if unchanged:
        save_unchanged(workspace, spec, version)
    had_changed = not unchanged and save_edit(workspace, spec, text, version, shown=for_agent)
    merged = " It had changed since you read it, and both changes were kept." * had_changed
    after = {
        "mirror": f" The wiki lacks this edit until a person runs `{command('push', spec.name)}`.",
        "digest": f" Ask a person to read it and run `{command('verify', spec.name)}`.",
    }.get(spec.mode, "")
    absent = map(line_for_agent, absent_paths(workspace, text) if spec.mode == "digest" else ())
    end = receipt(workspace, spec.name, for_agent(text) if had_changed else None)
    saved = f"Saved {workspace.shown(spec.name)}.{merged}{after}"
    return " ".join([saved, *absent, "To edit it again, `read` it first.", end])


def receipt(workspace: Workspace, name: str, known: str | None = None, before: str | None = None) -> str:
    """Return the end of a result that changed a file, of which the agent knows the text `known` or else all.

    An agent that did not read the file knows it only if it had been told the text `before`.
    """
    report, path = sync.status(workspace), workspace.shown(name)
    code = own_updates.note(workspace, path, told_by(report)[path][0] if known is None else known, before)
    return f"(Edit {code})\n{owed_next(report)}"
