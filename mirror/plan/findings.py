"""Judge a file. Pure: findings follow from a file's state and a `now`."""

from collections.abc import Container, Iterator
from datetime import datetime, timedelta

from ...config.dates import from_timestamp
from ...config.durations import brief_age
from ...config.errors import Fix, command, stored_fix
from ...config.settings import FILE_NAME
from ...config.text import one_line, text_hash
from ..report import Finding
from ..state.model import Part
from .base import hashes, joined, joined_hash
from .model import FileState
from .owners import suggestions

CLOCK_SLACK = 120
"""Seconds by which a time may lie ahead before it counts as a date in the future."""
_HORIZON = timedelta(days=50 * 365).total_seconds()


def findings(state: FileState, changed_at: float | None, now: float, confirmed: Container[str]) -> list[Finding]:
    """Return the file's findings, not yet marked as blocking. The budget's `oversize` is added later."""
    return [
        *_content(state, now),
        *_confirmation(state, now, confirmed),
        *_gone(state),
        *_ownerless(state),
        *_review(state, changed_at, now),
        *_form(state),
    ]


def eventual(state: FileState, changed_at: float | None, now: float) -> list[Finding]:
    """Return the findings that the file ends up with if nobody acts and no source answers again.

    These are the same rules, asked about a distant day. So a rule that depends on time must set `Finding.since`.
    """
    return findings(state, changed_at, now + _HORIZON, ())


def last_change(state: FileState, part: Part) -> float | None:
    """When this part's text last changed on the wiki."""
    if not part.seen:
        return None
    last = part.seen[-1]
    own = [mark.at for mark in state.plan.base if mark.hash == last.mark.hash and mark.at]
    if own and len(part.seen) == 1:  # The header may know that a section is older than its page's last edit.
        return min(last.changed, datetime.fromisoformat(own[0]).timestamp())
    return last.changed


def verified(state: FileState, now: float) -> float | None:
    header, plan = state.document.header, state.plan
    at = state.document.verified_at
    if state.spec.mode == "mirror" and not plan.edited and plan.base:  # Older headers have no fingerprint.
        at = header.verified_at if header.stamp.verified == joined_hash(plan.base, state.evidence) else at
    return at.timestamp() if at and at.timestamp() <= now + CLOCK_SLACK else None


def _age(since: float, now: float) -> str:
    return brief_age(timedelta(seconds=now - since))


def _content(state: FileState, now: float) -> Iterator[Finding]:
    name, plan, found = state.spec.name, state.plan, state.found
    key = " ".join(hashes(plan.wiki))
    if found.error:
        yield Finding("missing", found.error.problem, found.error.fix, key="unreadable", cause=found.error.problem)
        return
    if merge := state.contested:
        places = "one place" if len(merge.conflicts) == 1 else f"{len(merge.conflicts)} places"
        if merge is state.git_merge:
            message = f"git left its conflict markers, and both sides changed the same text in {places}."
        elif plan.undone:
            message = f"The file takes back a change of the wiki in {places}, as a merge in git can."
        elif not plan.base or None in map(state.evidence.text, plan.base):
            message = f"The file differs from the wiki in {places}, and nothing shows which side changed."
        else:
            message = f"The wiki and the file changed the same text in {places}."
        yield Finding("conflict", message, command("resolve", name), key=key)
    elif found.sides:
        yield Finding("conflict", "git left its conflict markers in the file.", command("pull", name), key="git")
    elif state.evidence.is_deleted and state.spec.mode == "local":
        message = f"It was deleted in git, but {FILE_NAME} still lists it."
        yield Finding("missing", message, command("unlink", name), can_block=False)
    elif not state.document.body:
        restorable = plan.body or state.spec.mode != "local"
        fix = command(("resolve" if plan.held else "pull") if restorable else "unlink", name)
        yield Finding("missing", f"The file is {'absent' if found.raw is None else 'empty'}.", fix)
    elif state.behind and state.spec.mode == "digest":
        yield _digest_behind(state, now, key)
    elif state.behind:
        yield Finding("behind", "The wiki has changes that the file lacks.", command("pull", name), key=key)
    if plan.held:
        message = f"A change on the wiki waits for a person: {'; '.join(plan.held[:3])}."
        yield Finding("held", message, command("resolve", name), key=key)


def _digest_behind(state: FileState, now: float, key: str) -> Finding:
    """Return a digest's `behind`. Its grace runs from the first change that it lacks, not from the latest."""
    base = set(hashes(state.plan.base))
    since = now
    for part in state.parts:
        known = [n for n, seen in enumerate(part.seen) if seen.mark.hash in base]
        own_time = max((mark.at for mark in state.plan.base if mark.ref == str(part.ref)), default="")
        later = part.seen[known[-1] + 1 :] if known else [s for s in part.seen if s.mark.at >= own_time]
        since = min([since, *(seen.arrived or seen.changed for seen in later)])
    left = state.spec.grace - timedelta(seconds=now - since)
    message = f"The page changed {_age(since, now)} ago and the digest lacks that."
    if left > timedelta():
        message += f" It blocks in {brief_age(left)}."
    fix, end = command("digest", state.spec.name), since + state.spec.grace.total_seconds()
    return Finding("behind", message, fix, key=key, can_block=left <= timedelta(), since=end)


def _confirmation(state: FileState, now: float, confirmed: Container[str]) -> Iterator[Finding]:
    limit = state.spec.max_age
    for part in state.parts:
        at, error, since = part.record.checked_at, part.record.error, 0.0
        if str(part.ref) in state.plan.doubted:
            why = f"This machine has not seen the file's version of {part.ref}."
        elif all(other.record.checked_at is None for other in state.parts):
            why = "The wiki has not yet confirmed it on this machine."
        elif at is None:
            why = f"{part.ref} has never been confirmed on this machine."
        elif part.key in confirmed:
            continue
        elif at > now + CLOCK_SLACK:
            why = f"The last confirmation of {part.ref} is dated in the future."
        elif now - at > limit.total_seconds():
            by = ", by its publisher" if part.record.publisher else ""
            why = f"{part.ref} was last confirmed {_age(at, now)} ago{by}; max_age is {brief_age(limit)}."
            since = min(other.record.checked_at or 0 for other in state.parts) + limit.total_seconds()
        else:
            continue
        cause = f"{part.ref.source}: {error[0]}" if error else None
        fix = stored_fix(error[1]) if error else command("pull", state.spec.name)
        if part.record.publisher:
            fix = Fix(f"Get `wikimem publish` to run again for {part.record.publisher}. Or, for the wiki itself: {fix}")
        key = " ".join(str(p.ref) for p in state.parts)
        yield Finding("unconfirmed", f"{why} {cause}" if cause else why, fix, key=key, cause=cause, since=since)
        return


def _gone(state: FileState) -> Iterator[Finding]:
    if gone := [part for part in state.parts if part.gone]:
        message = " ".join(f"{part.ref} is gone: {(part.gone or '').rstrip('.')}.{_offer(part)}" for part in gone)
        fix = command("link", state.spec.name, *map(_relinked, state.parts))
        other = "heading" if all(part.instead for part in gone) else "page"
        key = " ".join(str(part.ref) for part in gone)
        yield Finding("gone", f"{message} Link another {other}, or unlink the file.", fix, key=key)


def _offer(part: Part) -> str:
    if part.likely:
        return f" Its text is most like that of {part.likely!r}."
    return f" The page's headings include {', '.join(map(repr, part.instead))}." if part.instead else ""


def _relinked(part: Part) -> str:
    if part.instead:
        return str(part.at_heading(part.likely or "HEADING"))
    return f"{part.ref.source}:PAGE" if part.gone else str(part.ref)


def _ownerless(state: FileState) -> Iterator[Finding]:
    if state.owner.name or state.spec.mode == "pointer" or state.found.error:
        return
    message = "No owner has been named."
    if state.owner.disabled:
        message += f" The account of {', '.join(state.owner.disabled)} is disabled."
    if offered := suggestions(state.parts):
        message += f" Perhaps {' or '.join(offered[:2])}?"
    yield Finding("ownerless", message, command("own", state.spec.name, "OWNER"))


def _review(state: FileState, changed_at: float | None, now: float) -> Iterator[Finding]:
    if state.spec.mode == "pointer" or not state.document.body:
        return
    vouched = verified(state, now)
    every = state.spec.review_every.total_seconds()
    reasons: list[tuple[str, float]] = []
    if state.spec.mode == "digest" and state.document.header.stamp.unverified and not vouched:
        reasons.append(("Nobody has verified this digest since it was saved.", 0))
    if state.spec.mode == "local" and changed_at and now - (last := max(changed_at, vouched or 0)) > every:
        reasons.append((f"Neither changed nor verified for {_age(last, now)}.", last + every))
    for part in state.parts:
        changed = last_change(state, part)
        if not part.record.page or changed is None:
            continue
        declared = part.record.page.declared
        due = declared.review_by.timestamp() if declared.review_by else None
        reviewed = declared.reviewed_at.timestamp() if declared.reviewed_at else 0
        last = max(changed, vouched or 0, reviewed if reviewed <= now else 0)
        if due is not None and now <= due:
            continue
        if due is not None and (vouched or 0) < due:
            reasons.append((f"{part.ref} was due for review on {from_timestamp(due):%Y-%m-%d}.", due))
        elif now - last > every:
            reasons.append((f"{part.ref} was neither changed nor verified for {_age(last, now)}.", last + every))
    if reasons:
        since = min(at for _, at in reasons)
        yield Finding("review-due", reasons[0][0], command("verify", state.spec.name), since=since)


def _edited(state: FileState) -> Finding:
    name, document = state.spec.name, state.document
    key = text_hash(document.body)
    if document.header.stamp.rejected and (base := joined(state.plan.base, state.evidence)):
        from .rejection import own_edits

        if own_edits(base, document.body, document.header.stamp.rejected) == base:
            fix = f"Correct the page on the wiki. To accept the change after all: {command('reset', name)}"
            message = "It keeps out a change of the wiki that a person rejected. Edits of those lines are not pushed."
            return Finding("edited", message, fix, key=key)
    if document.header.stamp.proposed:
        from .proposal import changed_lines, proposal_in

        proposal, base = proposal_in(document.header.stamp), joined(state.plan.base, state.evidence)
        if proposal and base and set(changed_lines(base, document.body)) <= set(proposal.names):
            branch = one_line(proposal.at.branch)
            fix = f"Have the branch merged. To drop the edits instead: {command('reset', name)}"
            return Finding("edited", f"Its local edits were proposed on the wiki's branch {branch}.", fix, key=key)
    message = "It has local edits that the wiki lacks. Push them, or drop them with reset."
    return Finding("edited", message, command("push", name), key=key)


def _replaced(state: FileState) -> tuple[str, ...]:
    base, document = joined(state.plan.base, state.evidence) or "", state.document
    remaining = iter(document.body.split("\n"))
    if all(line in remaining for line in base.split("\n")):
        return ()  # Lines were only added, and the rest is slow to import.
    from .rejection import replaced_lines

    return replaced_lines(base, document.body, document.header.stamp.rejected)


def _form(state: FileState) -> Iterator[Finding]:
    spec, body = state.spec, state.document.body
    if state.plan.edited and not state.contested and not state.found.sides:
        yield _edited(state)._replace(replaced=_replaced(state))
    if spec.mode in ("digest", "local") and (lines := body.count("\n")) > spec.max_lines:
        fix = f"Shorten it, or raise max_lines for {spec.name} in wikimem.yaml."
        yield Finding("oversize", f"It has {lines} lines; max_lines is {spec.max_lines}.", fix)
