"""Send local edits to the wiki. Every page's edit is spliced and proved before any is saved."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import NamedTuple

from ...config.errors import InputError, UsageError, WikimemError, command
from ...config.refs import Ref
from ...config.text import normalize
from ...memory.header import BaseRef
from ...memory.sameness import same_text
from ...memory.secrets import new_secrets, redact
from .. import sources
from ..convert.sections import find_heading, headings, replace_section
from ..diffs import lines, opcodes
from ..pages import Page, Unpushable
from ..plan.base import joined
from ..plan.model import FileState
from ..plan.rejection import own_edits
from ..report import Notice, Report
from ..respell import merge_formatted
from ..sources.base import Deadline, Draft, PageChanged, Source, SourceError, Writable
from ..splice.prove import side_effect
from ..state.parts import Part
from ..sync.apply import FileChanged, header_for, write
from ..sync.fetch import as_source_error, site_of
from ..sync.run import pull, refresh
from ..sync.snapshot import Snapshot
from ..workspace import Workspace
from .transaction import readable, transaction

SUMMARY = "Update from wikimem"
PATIENCE = 120
_ATTEMPTS = 3


class PageEdit(NamedTuple):
    ref: Ref
    """Names the whole page, never a section."""
    page: Page
    text: str
    """The whole page's Markdown after the edit."""
    draft: Draft | None
    """None where the wiki cannot guard a write, so that a person has to make the edit there."""

    @property
    def by_hand(self) -> str | None:
        """What to tell the person if they have to make this edit on the wiki themselves."""
        where = self.page.url or self.ref
        return None if self.draft else f"{self.ref.source} cannot guard a write, so make this edit there: {where}"


class Outgoing(NamedTuple):
    """One file's edits, as they are shown to the person who decides."""

    name: str
    body: str
    base: tuple[BaseRef, ...]
    pieces: tuple[str, ...]
    """The text to send, cut into its parts. It has the wiki's formatting, and leaves a rejected change alone."""
    edits: tuple[PageEdit, ...]


class Prepared(NamedTuple):
    files: tuple[Outgoing, ...]
    refused: tuple[Notice, ...]

    @property
    def edits(self) -> list[tuple[str, PageEdit]]:
        """Every page's edit, with the name of its file."""
        return [(file.name, edit) for file in self.files for edit in file.edits]

    @property
    def sendable(self) -> list[Outgoing]:
        return [file for file in self.files if any(edit.draft for edit in file.edits)]


def prepare(workspace: Workspace, names: Iterable[str] = (), *, dry_run: bool = False) -> Prepared:
    """Merge the wiki's changes in, then prove the edits. Writes nothing to the wiki; with `dry_run`, nor to a file."""
    specs = [workspace.file(name) for name in names]
    for spec in specs:
        if spec.mode == "local":
            fix = f"To publish it as a new page: {command('push', spec.name, '--to', 'SOURCE:PAGE')}"
            raise UsageError(f"{spec.name} is local only.", fix=fix)
        if spec.mode != "mirror":
            raise UsageError(f"{spec.name} is a {spec.mode}, which is never pushed.", fix="Edit the page itself.")
    snapshot = Snapshot(workspace)
    cases = [snapshot.case(spec) for spec in specs or workspace.files().values() if spec.mode == "mirror"]
    touched = [case.spec.name for case in cases if _differs(case) or case.contested or case.found.error]
    if not touched:
        return Prepared((), ())
    report = (refresh if dry_run else pull)(workspace, touched)
    files: list[Outgoing] = []
    refused: list[Notice] = []
    for name in touched:
        if report.errors and not dry_run and _is_unpulled(report, name):
            refused += report.errors
            continue
        try:
            files += filter(None, [_outgoing(workspace, name)])
        except WikimemError as error:
            refused.append(Notice(error.problem, error.fix))
    return Prepared(tuple(files), tuple(dict.fromkeys(refused)))


def _differs(case: FileState) -> bool:
    """Return whether there may be something to push. New emphasis makes no file `edited`, but can be pushed."""
    base = joined(case.plan.base, case.evidence)
    return case.plan.edited or bool(
        base and case.document.body and not same_text(case.document.body, base, emphasis=True)
    )


def _is_unpulled(report: Report, name: str) -> bool:
    """Return whether a pull left the file behind, as it does on a full disk."""
    return any(file.has("behind") for file in report.files if file.name == name)


def _outgoing(workspace: Workspace, name: str) -> Outgoing | None:
    snapshot = Snapshot(workspace)
    case = readable(snapshot, name)
    _require_in_step(case)
    body, marks = case.plan.body, case.plan.marks
    bases = [case.evidence.text(mark) or "" for mark in marks]
    refuse_secrets(workspace, case, "\n".join(bases))
    pieces = split(bases, own_edits("\n".join(bases), body, case.document.header.stamp.rejected))
    changed = [(part, piece) for part, base, piece in zip(case.parts, bases, pieces, strict=True) if piece != base]
    edits: list[PageEdit] = []
    for key in dict.fromkeys(part.key for part, _ in changed):
        edits.append(_page_edit(snapshot, case, [(part, piece) for part, piece in changed if part.key == key]))
    return Outgoing(name, body, marks, tuple(pieces), tuple(edits)) if edits else None


def _require_in_step(case: FileState) -> None:
    name, plan = case.spec.name, case.plan
    for part in case.parts:
        if part.record.error:
            problem, fix = part.record.error
            raise SourceError(f"{name} was not pushed. {part.ref.source}: {problem}", fix=fix)
        if part.gone:
            raise WikimemError(f"{name} was not pushed, since {part.ref} is gone.", fix=command("status"))
    if case.contested or case.found.sides or plan.held:
        what = "a held change" if plan.held else "a conflict"
        raise WikimemError(f"{name} was not pushed, since it has {what}.", fix=command("resolve", name))
    if [mark.hash for mark in plan.marks] != [part.mark and part.mark.hash for part in case.parts]:
        raise WikimemError(f"{name} was written by a newer wikimem.", fix="Upgrade wikimem.")


def refuse_secrets(workspace: Workspace, case: FileState, base: str) -> None:
    for secret in new_secrets(base, case.document.body):
        where = f"{workspace.shown(case.spec.name)}:{case.document.body_line + secret.line - 1}"
        raise WikimemError(f"{where}: this is a secret ({secret.kind}), and is never pushed.", fix="Remove it.")


def split(bases: Sequence[str], body: str) -> list[str]:
    """Cut an edited body into its parts. An edit belongs to the part that it touches.

    Lines added between two parts join the later one only if no blank line separates them from it.
    """
    old, new = lines("\n".join(bases)), lines(body)
    steps = opcodes(old, new)
    cuts = [0]
    for end in list(accumulate(base.count("\n") + 1 for base in bases))[:-1]:
        tag, i, i_end, j, j_end = next(step for step in steps if step[1] <= end < step[2])
        cut = j + end - i if tag == "equal" or i_end - i == j_end - j else j
        if cut == j and tag == "replace" and any(line.strip() for line in old[i:end]):
            blanks = [n for n in range(j, j_end) if not new[n].strip()]
            if len(blanks) != 1:
                raise Unpushable(
                    "One edit runs across two of the file's pages, so it is unclear where each line belongs.",
                    fix="Push the edits to one page first.",
                    line=new[j],
                )
            cut = blanks[0]
        added = next((step for step in steps if step[0] == "insert" and step[4] == cut), None)
        while added and cut > added[3] and new[cut - 1].strip():
            cut -= 1
        cuts.append(max(cut, cuts[-1]))
    return [normalize("".join(new[start:end])) for start, end in zip(cuts, [*cuts[1:], len(new)], strict=True)]


def _page_edit(snapshot: Snapshot, case: FileState, changed: Sequence[tuple[Part, str]]) -> PageEdit:
    workspace, part = snapshot.workspace, changed[0][0]
    assert part.record.page
    page = part.record.page._replace(text=snapshot.blobs.text(part.record.text) or "")
    text = page.text
    source = connect_to(workspace, part.ref.source)
    try:
        for part, piece in changed:
            if not piece:
                raise Unpushable(f"all of {part.ref} would be deleted.", fix="Delete it on the wiki, if that is meant.")
            section = (part.mark and part.mark.heading) or part.ref.section or page.section
            if section:
                _require_one_section(piece, section)
            text = replace_section(text, section, piece) if section else piece
        name = part.record.name.partition("\n")[0] or part.ref.page
        with source_errors(part.ref.source):
            draft = source.draft(name, page, text, Deadline(PATIENCE)) if isinstance(source, Writable) else None
    except (Unpushable, InputError) as error:
        raise with_line(workspace, case, error) from None
    return PageEdit(part.ref._replace(section=None), page, text, draft)


def _require_one_section(piece: str, section: str) -> None:
    """Raise if the linked heading is repeated. The link would then end there, and the file lose the rest."""
    own = find_heading(piece, section)
    if own and any(other.title == own.title and other.start >= own.end for other in headings(piece)):
        raise Unpushable(
            f"the heading {own.title!r} stands twice, and the file would keep only the text under the first.",
            fix="Remove the second heading.",
        )


def with_line(workspace: Workspace, case: FileState, error: Unpushable | InputError) -> WikimemError:
    """Return the refusal with its line number in the memory file."""
    rows = [row.strip() for row in case.document.body.split("\n")]
    wanted = error.line.strip() if isinstance(error.line, str) else ""
    number = f":{case.document.body_line + rows.index(wanted)}" if wanted and wanted in rows else ""
    return WikimemError(f"{workspace.shown(case.spec.name)}{number}: {error.problem}", fix=error.fix)


def send_all(
    workspace: Workspace, prepared: Prepared, summary: str = SUMMARY
) -> Iterator[tuple[str, WikimemError | None]]:
    """Send each file, and yield its name with its failure, if it failed. One file's failure stops no other."""
    for outgoing in prepared.sendable:
        try:
            send(workspace, outgoing, summary)
        except WikimemError as error:
            yield outgoing.name, error
        else:
            yield outgoing.name, None


def send(workspace: Workspace, outgoing: Outgoing, summary: str) -> None:
    """Save the edits that were shown. A colleague's edit that came in between is merged, or reported as a conflict."""
    if Snapshot(workspace).case(workspace.file(outgoing.name)).document.body != outgoing.body:
        raise FileChanged(workspace.shown(outgoing.name))
    for attempt in range(1, _ATTEMPTS + 1):
        saved: list[Ref] = []
        try:
            for edit in outgoing.edits:
                source = connect_to(workspace, edit.ref.source)
                if edit.draft and isinstance(source, Writable):
                    with source_errors(edit.ref.source):
                        source.save(edit.draft, summary, Deadline(PATIENCE))
                    saved.append(edit.ref)
            break
        except PageChanged:
            if attempt == _ATTEMPTS:
                raise
        finally:
            _read_back(workspace, outgoing, saved)
        before = Snapshot(workspace).case(workspace.file(outgoing.name)).document.body
        if len(saved) == 0 and before != outgoing.body:  # Edits that nobody was shown are not sent.
            raise FileChanged(workspace.shown(outgoing.name))
        pull(workspace, [outgoing.name])
        again = _outgoing(workspace, outgoing.name)
        if again is None:
            return
        outgoing = again
    _require_rest_unchanged(workspace, outgoing)


def _require_rest_unchanged(workspace: Workspace, outgoing: Outgoing) -> None:
    """Raise if a saved page, as it was read back, differs outside the edit."""
    snapshot = Snapshot(workspace)
    records = {part.ref._replace(section=None): part.record for part in snapshot.parts(workspace.file(outgoing.name))}
    for edit in outgoing.edits:
        shown = snapshot.blobs.text(records[edit.ref].text) if edit.draft and edit.ref in records else None
        if shown and (where := side_effect(edit.page.text, edit.text, shown)):
            raise WikimemError(
                f"{outgoing.name} was pushed, but the page now also differs outside your edit, {redact(where)[:100]}. "
                "Either a colleague saved at the same moment, or the wiki rewrote the text.",
                fix=f"Check the page's history: {edit.page.url or edit.ref}",
            )


def _read_back(workspace: Workspace, outgoing: Outgoing, saved: Sequence[Ref]) -> None:
    """Read the saved pages again and take their text as base and body, since a wiki may reformat what it is sent."""
    if not saved:
        return
    refresh(workspace, [outgoing.name])
    with transaction(workspace) as snapshot:
        case = snapshot.case(workspace.file(outgoing.name))
        marks, pieces = list(outgoing.base), list(outgoing.pieces)
        for n, part in enumerate(case.parts[: len(marks)]):
            text = case.evidence.text(part.mark) if part.mark and part.mark in case.plan.marks else None
            if part.mark and text and part.ref._replace(section=None) in saved and part.mark.hash != marks[n].hash:
                marks[n], pieces[n] = part.mark, text
        merge = merge_formatted("\n".join(outgoing.pieces), case.document.body, "\n".join(pieces))
        if tuple(marks) != outgoing.base and not (merge.conflicts or case.found.error or case.found.sides):
            write(snapshot, case, header_for(case, merge.text, marks), merge.text, "pushed")


def connect_to(workspace: Workspace, name: str) -> Source:
    return sources.connect(site_of(workspace, workspace.settings.sources[name]))


@contextmanager
def source_errors(source: str) -> Generator[None]:
    try:
        yield
    except (Unpushable, InputError):
        raise
    except Exception as error:  # Whatever a wiki sends, the edit stays local and the person is told.
        failure = as_source_error(error)
        kind = PageChanged if isinstance(failure, PageChanged) else SourceError
        raise kind(f"{source}: {failure.problem}", fix=failure.fix) from None
