"""What every action that writes a memory file shares."""

from collections.abc import Generator
from contextlib import contextmanager, suppress

from ...config.errors import Fix, InputError, UsageError, WikimemError
from ...config.settings import FileSpec
from ...config.settings_file import Change
from ...config.text import normalize
from ...memory.header import Document, parse
from ..plan.git_conflict import split_at_markers
from ..plan.model import FileState
from ..sync.apply import FileChanged, pull_file, with_index
from ..sync.snapshot import Snapshot
from ..workspace import Workspace


@contextmanager
def transaction(workspace: Workspace) -> Generator[Snapshot]:
    """Yield a snapshot under the workspace's lock. Afterwards regenerate the pointer files and save the records."""
    with workspace.lock():
        snapshot = Snapshot(workspace)
        workspace.ignore_inherited()
        workspace.keep_ignored()
        yield snapshot
        specs = workspace.files().values()
        if pointers := [spec for spec in specs if spec.mode == "pointer"]:
            others = [snapshot.case(spec) for spec in specs if spec.mode != "pointer"]
            for spec in pointers:
                with suppress(FileChanged):
                    pull_file(snapshot, with_index(snapshot, snapshot.case(spec), others))
        snapshot.save()


def readable(snapshot: Snapshot, name: str) -> FileState:
    """Return the file's state, or raise the error that reading it gave."""
    case = snapshot.case(snapshot.workspace.file(name))
    if case.found.error:
        raise case.found.error
    return case


def require_own(workspace: Workspace, spec: FileSpec, fix: Fix) -> None:
    """Refuse, for an inherited file, what is done once for everybody in its base."""
    if spec.inherited:
        place = workspace.bases[spec.inherited.base].place
        raise UsageError(f"{spec.name} is inherited, so that is done in its base.", fix=f"In the base {place}: {fix}")


def keeping_load(workspace: Workspace, spec: FileSpec) -> list[Change]:
    """Return the setting that a file needs to load as before, once it is listed in wikimem.yaml."""
    is_implied = spec.name not in workspace.settings.files and spec.load != workspace.settings.defaults.load
    return [(("files", spec.name, "load"), spec.load)] if is_implied else []


def body_of(text: str, *, quoting: str = "") -> str:
    """Return `text` without its header. Refuse it if it is empty, or has more conflict markers than `quoting`."""
    with suppress(InputError):
        document = parse(text)
        text = document.body if document.header != Document().header else text
    if split_at_markers(text)[2] > split_at_markers(quoting)[2]:
        line = text.count("\n", 0, text.index("<<<<<<<")) + 1
        raise WikimemError(f"Line {line} of the text is still a conflict marker.", fix="Settle it and try again.")
    if not text.strip():
        raise WikimemError("The text is empty, so nothing was written.", fix="Give the file's whole new text.")
    return normalize(text)
