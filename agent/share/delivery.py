"""One exchange with the team's server.

Nothing is replayed from a queue. Each delivery compares the notes with the server and pushes the difference in one
commit, on condition that those files have not moved. So after a crash at any step, the next one finishes the work.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ...config.errors import WikimemError, as_wikimem_error, command
from ...config.text import bytes_hash
from ...memory.disk import locked
from ...memory.secrets import find_secrets, redact
from ...mirror.report import Notice
from ...mirror.sources.base import Deadline, PageChanged, SourceError
from ...mirror.sources.git.repository import Repository
from ...mirror.state import outbox
from ...mirror.workspace import Workspace
from ..notes.store import shown
from . import consent, copies
from .entries import entry_keys, split
from .ledger import Ledger
from .local import Authorship, author_folder, branch_of, read_notes, was_replaced
from .plan import FilePlan, Memo, after_switch, plan
from .shelf import LARGEST_FILE, SharedFolder, family

_TIMEOUT = 300
_PREVIEW_TIMEOUT = 30
_MOST_RACES = 8


class Delivery(NamedTuple):
    sent: dict[str, int]
    """The note files that changed on the server, each with its number of new entries."""
    received: list[str]
    """The copies that were written, as `AUTHOR/path`."""
    held: list[Notice]
    """Why some of this machine's files stayed behind."""
    skipped: list[Notice]
    """Why some of the server's files were not copied."""


def deliver_if_agreed(workspace: Workspace) -> None:
    """For the scheduler, to which a machine that does not share is no failure."""
    if workspace.settings.share and consent.is_given(consent.destination(workspace)):
        deliver(workspace)


def deliver(workspace: Workspace, *, dry_run: bool = False, interactive: bool = False) -> Delivery:
    """Send this machine's new entries and fetch the teammates'. Without consent it raises, and asks no server."""
    to = consent.destination(workspace)
    if not consent.is_given(to):
        raise WikimemError(
            f"Nobody on this machine has agreed to share notes with {to}.", fix=command("share", "--yes")
        )
    # Only another delivery waits for this lock; a note's write never does.
    with locked(workspace.make_state() / "share" / "lock", wait=60):
        if dry_run:
            return _Exchange(workspace, to, interactive).preview()
        outbox.set_declined(workspace, False)
        tickets = outbox.tickets(workspace)
        try:
            done = _Exchange(workspace, to, interactive).run()
        except (OSError, WikimemError) as error:
            failure = as_wikimem_error(error)
            source = f"{workspace.settings.share}: " if isinstance(error, SourceError) else ""
            with suppress(OSError):
                outbox.set_trouble(workspace, Notice(f"The last delivery failed: {failure.problem}", failure.fix))
            raise WikimemError(source + failure.problem, fix=failure.fix) from None
        more = f" {len(done.held) - 1} more stayed behind." if len(done.held) > 1 else ""
        outbox.set_trouble(workspace, Notice(done.held[0].message + more, done.held[0].fix) if done.held else None)
        outbox.remove(tickets)
        return done


class _Exchange:
    def __init__(self, workspace: Workspace, to: consent.Destination, interactive: bool) -> None:
        assert workspace.settings.share
        source, state = workspace.settings.sources[workspace.settings.share.source], workspace.state / "share"
        self.workspace, self.folder = workspace, to.folder
        self.repository = Repository(
            source.url, state / "cache", root=workspace.root, ref=source.ref, interactive=interactive
        )
        self.deadline = Deadline(_TIMEOUT)
        self.author = author_folder(workspace.author())
        self.ledger = Ledger(state / "ledger.json", f"{to.key} {self.author}")
        self.authorship = Authorship(workspace, self.author)
        self.local, self.unfit = read_notes(workspace)
        self.held: dict[str, Notice] = {}
        branch = branch_of(workspace)
        if branch != self.ledger.branch and workspace.checkout and workspace.checkout.tracks(workspace.notes):
            for name, memo in self.ledger.memos.items():
                self.ledger.memos[name] = after_switch(memo, split(self.local.get(name, "")))
        self.ledger.branch = branch

    def preview(self) -> Delivery:
        self.deadline = Deadline(_PREVIEW_TIMEOUT)
        steps = dict(self._steps(self._shelf()))
        return Delivery(_sent(steps), [], list(self.held.values()), [])

    def run(self) -> Delivery:
        shelf = self._shelf()
        try:
            shelf, sent = self._send(shelf)
        except SourceError:
            with suppress(SourceError):  # Someone who may only read still gets the teammates' entries.
                self._receive(shelf)
            raise
        received, skipped = self._receive(shelf)
        self.repository.tidy_up(self.deadline)
        return Delivery(sent, received, list(self.held.values()), skipped)

    def _shelf(self) -> SharedFolder:
        return SharedFolder(self.repository, self.folder, self.deadline)

    def _receive(self, shelf: SharedFolder) -> tuple[list[str], list[Notice]]:
        try:
            return copies.receive(self.workspace, shelf, self.local, self.ledger, self.author)
        finally:
            self.ledger.save()

    def _send(self, shelf: SharedFolder) -> tuple[SharedFolder, dict[str, int]]:
        for _ in range(_MOST_RACES):
            steps = dict(self._steps(shelf))
            memos = dict(self.ledger.memos)
            self.ledger.memos |= {name: step.before for name, step in steps.items()}
            try:
                pushed = self._push(shelf, steps)
            except PageChanged:
                self.ledger.memos, shelf = memos, self._shelf()
                continue
            for name, step in steps.items():
                blob = self.repository.blob_id(step.text.encode()) if step.text else None
                blob = shelf.ids.get(self._own(name)) if step.text is None else blob
                self.ledger.memos[name] = step.after._replace(settled=self._state(name, blob))
                if name not in self.local:
                    del self.ledger.memos[name]
            self.ledger.save()
            return self._shelf() if pushed else shelf, _sent(steps)
        raise SourceError("your other machines keep changing the same files.", fix=command("share"))

    def _push(self, shelf: SharedFolder, steps: dict[str, FilePlan]) -> bool:
        texts = {self._own(name): step.text for name, step in steps.items() if step.text is not None}
        if not texts:
            return False
        self.ledger.save()
        files = {f"{self.folder}/{path}": text.encode() or None for path, text in texts.items()}
        expected = {f"{self.folder}/{path}": shelf.ids.get(path) for path in texts}
        try:
            self.repository.commit_and_push(files, f"Share notes of {self.author}", self.deadline, expected=expected)
        except SourceError as error:
            if error.action == "push":  # That advice is for a wiki's pages.
                error.fix = "Ask for write access, or set the source's ref in wikimem.yaml to an unprotected branch."
            raise
        return True

    def _own(self, name: str) -> str:
        return f"{self.author}/{name}"

    def _state(self, name: str, blob: str | None) -> str:
        return bytes_hash(f"{blob} {self.local.get(name, '')}".encode())

    def _due(self, shelf: SharedFolder) -> list[str]:
        """Return the changed, archived and replaced files. A merely missing one is left: a checkout may remove it."""
        memos, families = self.ledger.memos, {family(name) for name in self.local}
        gone = (name for name in memos if name not in self.local and name not in self.unfit)
        moved = [name for name in gone if family(name) in families or was_replaced(self.workspace, name)]
        changed = (n for n in self.local if memos.get(n, Memo()).settled != self._state(n, shelf.ids.get(self._own(n))))
        return [*changed, *moved]

    def _steps(self, shelf: SharedFolder) -> Iterator[tuple[str, FilePlan]]:
        self.held = dict(self.unfit)
        due = self._due(shelf)
        families = {family(name) for name in due}
        own: dict[str, str | None] = {}
        others: dict[str, set[str]] = defaultdict(set)
        for path, text in shelf.texts(path for path in shelf.ids if family(path.partition("/")[2]) in families):
            owner, _, name = path.partition("/")
            if owner == self.author:
                own[name] = text
            else:
                others[family(name)] |= entry_keys(split(text or ""))
        for name in due:
            if name not in self.local and any(family(held) == family(name) for held in self.held):
                continue
            text, server = self.local.get(name, ""), own.get(name)
            units = split(text)
            foreign = self.authorship.foreign(name, text, units, others[family(name)])
            step = plan(units, split(server or ""), foreign, self.ledger.memos.get(name, Memo()))
            if step.text is None:
                yield name, step
            elif note := self._objection(name, step.text, unreadable=server is None and self._own(name) in shelf.taken):
                self.held[name] = note
            else:
                yield name, step

    def _objection(self, name: str, outgoing: str, *, unreadable: bool) -> Notice | None:
        where = shown(self.workspace, name)
        if secrets := find_secrets(self.local.get(name, "")):
            problem = f"{redact(where)} is not shared: line {secrets[0].line} holds a secret ({secrets[0].kind})."
            return Notice(problem, f"Remove it, then: {command('share')}")
        if find_secrets(name):
            return Notice(f"{redact(where)} is not shared: its name holds a secret.", "Rename it.")
        if unreadable or len(outgoing.encode()) > LARGEST_FILE:
            problem = f"{where} is not shared: its place on the server holds a link, or a file that is too large."
            return Notice(problem, f"Remove or shorten {self.folder}/{self._own(name)} there.")
        return None


def _sent(steps: dict[str, FilePlan]) -> dict[str, int]:
    return {name: step.added for name, step in steps.items() if step.text is not None}
