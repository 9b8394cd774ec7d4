"""Link a file to wiki pages, or unlink it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ...config import settings_file
from ...config.errors import InputError, UsageError, WikimemError, bad_input_as, command
from ...config.refs import EVERYTHING, Ref, SourceSpec, is_url, parse_ref, source_of, without_password
from ...config.settings import FILE_NAME
from ...config.text import decode
from ...config.windows import names_device
from ...config.yamledit import TRUE
from ...config.yamlread import Value
from ...memory.header import SyncMetadata
from .. import sources
from ..convert.anchors import section_at
from ..convert.sections import headings
from ..report import Report
from ..sources.base import Deadline, Located
from ..sources.detect import detect
from ..state.parts import Part
from ..sync.apply import write
from ..sync.fetch import site_of
from ..sync.run import Progress, pull, refresh
from ..sync.snapshot import Snapshot
from ..workspace import Workspace
from .transaction import readable, transaction


def link_file(
    workspace: Workspace,
    file: str,
    addresses: Sequence[str],
    *,
    mode: str | None = None,
    load: str | None = None,
    new_sources: Sequence[SourceSpec] = (),
    progress: Progress | None = None,
) -> Report:
    """Bind a file to references, pasted URLs or paths, and pull it. Without any, only `mode` and `load` change.

    A page that does not exist is refused before anything is written. An unreachable one is linked all the same,
    unless nothing but a guess says that its site is plain `http`. References may also name the `new_sources`.
    """
    if not workspace.knows_its_bases:  # The source may be theirs.
        refresh(workspace, progress=progress)
    name = _name(workspace, file)
    changes: list[settings_file.Change] = []
    if addresses:
        known = {source.name: source for source in new_sources} | dict(workspace.settings.sources)
        refs: list[Value] = [str(ref_for(workspace, address, known, mode)) for address in addresses]
        new = [source for key, source in known.items() if key not in workspace.settings.sources]
        changes += [(("sources", source.name), source_entry(source)) for source in new]
        changes.append((("files", name, "from"), refs[0] if len(refs) == 1 else refs))
    elif not (mode or load):
        raise UsageError(f"Name the page to link {name} to.", fix=command("link", name, "SOURCE:PAGE"))
    changes += [(("files", name, key), value) for key, value in (("mode", mode), ("load", load)) if value]
    trial = _with_changes(workspace, changes)
    asked = refresh(trial, [name], believe=True, timeout=120, progress=progress)
    snapshot = Snapshot(trial)
    pasted = [_at_heading(snapshot, part, addresses) for part in snapshot.parts(trial.file(name))]
    if moved := {str(old): str(ref) for old, ref in pasted if ref != old}:
        refs = [moved.get(str(ref), str(ref)) for ref in trial.file(name).refs]
        changes.append((("files", name, "from"), refs[0] if len(refs) == 1 else refs))
        trial = _with_changes(workspace, changes)
        snapshot = Snapshot(trial)
    for part in snapshot.parts(trial.file(name)) if addresses else ():
        is_guess = (
            part.ref.source not in workspace.settings.sources and trial.settings.sources[part.ref.source].kind == "http"
        )
        if is_guess and part.record.error and part.record.error[1] != command("login", part.ref.source):
            raise WikimemError(f"{part.ref.page} cannot be linked: {part.record.error[0]}", fix=part.record.error[1])
        if part.gone and not (part.record.page and part.record.page.declared.withdrawn):
            text = None if part.record.gone else snapshot.blobs.text(part.record.text)
            fix = "Check the spelling, or paste the page's address from a browser."
            if titles := [heading.title for heading in headings(text or "")]:
                fix = settings_file.nearest(part.ref.section or "", titles[:40])
            raise WikimemError(f"{part.ref} cannot be linked: {part.gone.rstrip('.')}.", fix=fix)
    workspace = workspace.change_settings(changes)
    report = pull(workspace, [name], offline=True)
    return report._replace(errors=tuple(dict.fromkeys((*asked.errors, *report.errors))))


def _with_changes(workspace: Workspace, changes: Sequence[settings_file.Change]) -> Workspace:
    """Return the workspace as these changes would leave it, without saving them."""
    return Workspace.of(workspace.root, decode(settings_file.edited(workspace.root / FILE_NAME, changes)))


def _at_heading(snapshot: Snapshot, part: Part, addresses: Sequence[str]) -> tuple[Ref, Ref]:
    """Return a part's reference, and the same with the heading that its pasted anchor means."""
    anchor, page = part.ref.section, part.record.page
    if not (anchor and page and any(is_url(each) and unquote(each).endswith(anchor) for each in addresses)):
        return part.ref, part.ref
    read = page._replace(text=snapshot.blobs.text(part.record.text) or "")
    return part.ref, part.ref._replace(section=section_at(anchor, read))


def namesake_warning(workspace: Workspace, file: str) -> str | None:
    """Return a warning if `file` would be a new memory file, but names one outside the memory, as `CLAUDE.md` may."""
    name = _name(workspace, file)
    is_new = name not in workspace.files() and not workspace.path(name).exists()
    if not is_new or not any(os.path.isfile(start / file) for start in (Path.cwd(), workspace.root)):
        return None
    return (
        f"{file} is outside the memory, and is left alone. {workspace.shown(name)} is a new, separate file. "
        f"If you do not want it, delete it and run: {command('unlink', name)}"
    )


def unlink_file(workspace: Workspace, file: str) -> Workspace:
    """Make the file local only, with its text and owner. A file that does not exist is dropped from the settings."""
    case = readable(Snapshot(workspace), file)
    spec = case.spec
    if case.found.sides:
        raise WikimemError(f"git left conflict markers in {spec.name}.", fix=command("pull", spec.name))
    keys = [(key,) for key in ("from", "mode")] if case.document.body else [()]
    changes: list[settings_file.Change] = [(("files", spec.name, *key), None) for key in keys]
    if any(spec.name in base.settings.files for base in workspace.bases.values()):
        changes.append((("files", spec.name, "skip"), TRUE))
    workspace = workspace.change_settings(changes)
    with transaction(workspace) as snapshot:
        if case.document.body:
            case = snapshot.case(workspace.settings.files.get(spec.name) or workspace.settings.unlisted_file(spec.name))
            header = case.document.header
            typed = header.stamp.typed if spec.owner else ""
            kept = SyncMetadata(verified=header.stamp.verified, by=header.stamp.by, owner=spec.owner or "", typed=typed)
            if header.stamp.parts or header.stamp.mode:
                write(snapshot, case, header._replace(as_of=None, stamp=kept), case.document.body, "unlinked")
        snapshot.records.files[spec.name] = snapshot.memo(spec.name)._replace(bases=())
        workspace.ignore_inherited()
    return workspace.reopened()


def source_entry(source: SourceSpec) -> Value:
    search: Value = TRUE if EVERYTHING in source.search else [*source.search]
    entry: dict[str, Value] = {"kind": source.kind, "url": source.url, "ref": source.ref or "", "search": search}
    return {key: value for key, value in entry.items() if value}


def _name(workspace: Workspace, file: str) -> str:
    with suppress(UsageError):
        return workspace.file(file).name
    with bad_input_as(UsageError):
        return settings_file.new_file_name(workspace.name_of(file))


def ref_for(workspace: Workspace, address: str, known: dict[str, SourceSpec], mode: str | None = None) -> Ref:
    """Return the reference for an address, and add its source to `known` if that is new."""
    address = address.strip()
    if not is_url(address):
        try:
            return parse_ref(address, known)
        except InputError as error:
            if not Path(address.partition("#")[0]).exists():
                raise UsageError(error.problem, fix=error.fix) from None
    address = without_password(address)
    deadline = Deadline(30)
    nearest = [source_of(address, known.values())] if is_url(address) else list(known.values())
    for source in filter(None, nearest):
        located = sources.module_of(source.kind).locate(address, site_of(workspace, source), deadline)
        if located and located.page:
            return Ref(source.name, located.page, located.section)
    located = detect(address, deadline, root=workspace.root)
    page = located.page or ("*" if mode == "pointer" else None)
    if page is None:
        raise UsageError(
            f"{address} is {located.instead or 'a wiki, not one of its pages'}.",
            fix="Open a page in a browser, and paste its full address from the address bar.",
        )
    same = [s for s in known.values() if (s.kind, s.url, s.ref) == (located.kind, located.url, located.ref)]
    source = same[0] if same else SourceSpec(_source_name(located, known), located.kind, located.url, located.ref)
    known[source.name] = source
    return Ref(source.name, page, located.section)


def _source_name(located: Located, taken: dict[str, SourceSpec]) -> str:
    host = (urlsplit(located.url).hostname or "").removeprefix("www.").partition(".")[0]
    web = (
        host
        if re.fullmatch(r"[a-z][\w-]*", host) and host not in ("http", "https") and not names_device(host)
        else "web"
    )
    stem = {"folder": "notes", "http": web}.get(located.kind, "wiki" if "wiki" not in taken else located.kind)
    return next(name for n in range(1, len(taken) + 2) if (name := stem if n == 1 else f"{stem}{n}") not in taken)
