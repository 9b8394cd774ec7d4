"""What an agent may do with the memory files: look, compare, and save an edit without undoing anybody's."""

from ...config.errors import UsageError, WikimemError, command
from ...config.text import text_hash
from ...memory.secrets import find_secrets
from ...mirror import sync
from ...mirror.actions import digest
from ...mirror.actions.resolve import body_of, transaction
from ...mirror.convert.clean import unseen
from ...mirror.merge import merge_text
from ...mirror.plan.base import joined, joined_hash
from ...mirror.report import Report
from ...mirror.sync.apply import header_for, write
from ...mirror.sync.snapshot import FileState, Snapshot
from ...mirror.workspace import Workspace
from ..brief import compose
from ..brief.changes import REVIEWED, may_be_rejected, safe_diff
from ..brief.text import fenced, for_agent, line_for_agent

_SHOWN = 12
_READ_AGAIN = "Call `read` again, and make your edit on that text."


def status(report: Report) -> str:
    lines = [
        "The memory can be trusted." if not any(map(compose.doubts, report.files)) else compose.distrust(report),
        "",
    ]
    lines += [f"- {compose.entry(file._replace(loaded=True), report.at)}" for file in report.files]
    return "\n".join([*lines, compose.warnings(report)]).rstrip()


def owed_next(report: Report) -> str:
    """The last line of every result about the files."""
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
    version, lacking = text_hash(file.body)[:_SHOWN], ""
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


def diff(workspace: Workspace, name: str) -> str:
    case = Snapshot(workspace).case(workspace.file(name))
    if case.found.error:
        raise case.found.error
    if case.spec.mode == "digest":
        lines = [_lacking(digest.owed(workspace, case.spec.name))]
    elif case.spec.mode == "mirror":
        lines = _differences(case)
    else:
        lines = [f"{case.spec.name} mirrors no page, so there is nothing to compare it with."]
    text = "\n".join(filter(None, lines)) or "No differences from the wiki as it was last seen."
    return f"{text}\n{owed_next(sync.status(workspace))}"


def _differences(case: FileState) -> list[str]:
    """`plan.marks` is the wiki without its held changes."""
    plan, body = case.plan, case.document.body
    lines = ["A change on the wiki waits for a person, and is not shown."] * bool(plan.held)
    if case.found.sides:
        return [*lines, "git left a conflict in the file, so it cannot be compared."]
    base = joined(plan.base, case.evidence) if plan.base else None
    wiki = joined(plan.marks, case.evidence) if plan.marks else None
    if may_be_rejected(case):
        return [*lines, "The file differs from wiki text that a person may have rejected, which is not shown."]
    if wiki is not None and wiki != (body if base is None else base):
        lines += "Changes on the wiki that the file lacks:", fenced(safe_diff(base or body, wiki), "diff")
    if base is not None and body and body != base:
        lines += "Local edits that the wiki lacks:", fenced(safe_diff(base, body), "diff")
    return lines


def update(workspace: Workspace, name: str, text: str, version: str) -> str:
    spec = workspace.file(name)
    if spec.mode == "pointer":
        raise UsageError(f"{spec.name} is generated, so an edit would not last.", fix="Update a file that it lists.")
    read_hash, _, revision = version.strip().partition(":")
    with transaction(workspace) as snapshot:
        case = snapshot.case(spec)
        body = _merged(snapshot, case, text, read_hash)
        if spec.mode != "digest" and body != case.document.body:
            write(snapshot, case, header_for(case, body, case.plan.base), body, "updated")
    if spec.mode == "digest":
        if not revision:
            raise UsageError("That version does not name the page that the digest covers.", fix=_READ_AGAIN)
        digest.save_digest(workspace, spec.name, body, revision)
    merged = " It had changed since you read it, and both changes were kept." * (
        text_hash(case.document.body)[:_SHOWN] != read_hash
    )
    after = {
        "mirror": f" The wiki lacks this edit until a person runs `{command('push', spec.name)}`.",
        "digest": f" Ask a person to read it and run `{command('verify', spec.name)}`.",
    }.get(spec.mode, "")
    saved = f"Saved {workspace.shown(spec.name)}.{merged}{after} To edit it again, `read` it first."
    return f"{saved}\n{owed_next(sync.status(workspace))}"


def _merged(snapshot: Snapshot, case: FileState, text: str, read_hash: str) -> str:
    """The agent's edit, carried over from the text that it was shown to the text that is there now."""
    name, present = case.spec.name, case.document.body
    if case.found.error:
        raise case.found.error
    if case.found.sides or case.contested:
        raise WikimemError(f"{name} has a conflict.", fix=f"Ask a person to run `{command('resolve', name)}`.")
    if case.spec.mode == "mirror" and not (present and case.plan.base):
        raise WikimemError(f"{name} has no text from the wiki to edit.", fix="Call `pull`, then `read`.")
    new = body_of(text, quoting=present)
    known = {secret.text for secret in find_secrets(present)}
    if secret := next((secret for secret in find_secrets(new) if secret.text not in known), None):
        problem = f"Line {secret.line} holds a secret ({secret.kind}), so nothing was written."
        raise WikimemError(problem, fix="Say where the secret is kept instead.")
    if hidden := unseen(new):
        raise WikimemError(f"A reader could not see all of the text: {hidden[0]}.", fix="Take that out.")
    # What was hidden from the agent counts as the other side's edit, and so stays in the file.
    merge = merge_text(for_agent(_as_read(snapshot, case, read_hash)), new, present)
    if merge.conflicts:
        problem = f"Your edit touches text in {name} that has changed since you read it, or that is not shown to you."
        raise WikimemError(f"{problem} Nothing was written.", fix=_READ_AGAIN)
    earlier = {base.hash for base in case.evidence.bases()} - {
        joined_hash(case.plan.base, case.evidence),
        text_hash(present),
    }
    if case.spec.mode == "mirror" and text_hash(merge.text) in earlier:
        raise WikimemError("That is an earlier text of the wiki's page, and would undo a pull.", fix=_READ_AGAIN)
    return merge.text


def _as_read(snapshot: Snapshot, case: FileState, read_hash: str) -> str:
    if text_hash(case.document.body)[:_SHOWN] == read_hash:
        return case.document.body
    for version in reversed(snapshot.history.versions(case.spec.name)):
        document = snapshot.history.document(version)
        if document and text_hash(document.body)[:_SHOWN] == read_hash:
            return document.body
    problem = f"{case.spec.name} is not at that version, and no such version is known. Nothing was written."
    raise WikimemError(problem, fix=_READ_AGAIN)
