"""What `doctor` says about sharing."""

from collections.abc import Iterator

from ...config.errors import WikimemError, command
from ...mirror.actions.doctor import Diagnosis
from ...mirror.state import outbox
from ...mirror.workspace import Workspace
from . import consent
from .delivery import deliver


def diagnose_sharing(workspace: Workspace) -> Iterator[Diagnosis]:
    if not workspace.settings.share:
        return
    yield from (Diagnosis("warn", "outbox", *note) for note in outbox.notes(workspace))
    try:
        to = consent.destination(workspace)
        if not consent.is_given(to):
            yield Diagnosis("warn", "sharing", f"This machine has not agreed to share with {to}.", command("share"))
            return
        planned = deliver(workspace, dry_run=True)
    except WikimemError as error:
        yield Diagnosis("fail", "sharing", error.problem, error.fix)
        return
    yield from (Diagnosis("warn", "sharing", *note) for note in planned.held)
    yield Diagnosis("ok", "sharing", f"{to} answers. Note files to send: {len(planned.sent)}.")
