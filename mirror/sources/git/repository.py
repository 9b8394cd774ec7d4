"""One branch of a git remote, read and written without a checkout.

    repository = Repository(url, cache_folder, root=workspace, ref="notes")
    tip = repository.fetch(deadline)                       # None while the branch does not exist
    blobs = repository.blobs(tip.commit, deadline, prefix="ann/")
    texts = repository.read([blob.id for blob in blobs.values()], deadline)
    repository.commit_and_push({"ann/a.md": b"..."}, "Add a note", deadline, expected={"ann/a.md": None})

Every method raises `SourceError`. The cache folder must belong to this one remote.
"""

import hashlib
import json
import os
import random
import re
import tempfile
import time
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from ....config.errors import Fix, from_os_error
from ....config.refs import COMMIT_ID, pinned_commit
from ....config.settings import FILE_NAME
from ....config.text import MAX_BYTES, one_line
from ....memory.checkout import Checkout
from ....memory.disk import Busy
from ... import background
from ..base import Deadline, PageChanged, SourceError, TooLate
from ..tree.names import under_root
from . import remote
from .access import Access
from .cache import Cache, Damaged, unfinished_bytes
from .run import GitCommand, Result, fields, run
from .user_settings import for_committing

_REMOTE = "wikimem"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--filter=blob:none")
_CLONE = ("clone", "--quiet", "--bare", "--template=", "--single-branch", "--no-tags", "--no-local")
_MOST_PACKS = 50
_HANDOVER = 0.2
"""Seconds before its deadline at which a download stops, so that the run still hears why."""
_RACE = re.compile(r"stale info|fetch first|non-fast-forward|(cannot|failed to) (lock|update) ref|incorrect old value")
_T = TypeVar("_T")


class Tip(NamedTuple):
    ref: str
    """In full: `refs/heads/main`."""
    commit: str

    @property
    def name(self) -> str:
        return re.sub(r"^refs/(heads|tags)/", "", self.ref)

    @property
    def pinned(self) -> str | None:
        """`tag v1` or `commit 1a2b3c4`, which no edit moves. None for a branch."""
        return f"tag {one_line(self.name)}" if self.ref.startswith("refs/tags/") else pinned_commit(self.ref) or None


class Blob(NamedTuple):
    id: str
    mode: str


class Repository:
    def __init__(
        self,
        url: str,
        cache: Path,
        *,
        root: Path,
        ref: str | None = None,
        interactive: bool = False,
        settings: Mapping[str, str] | None = None,
    ) -> None:
        """`ref` is a branch, tag or full commit id; by default, the remote's own. A relative `url` starts at `root`."""
        self._given, self._folder, self._root = url, cache, root
        self.ref = None if ref == "HEAD" else ref
        self._interactive, self._settings = interactive, settings or {}
        self._fetched: dict[str, Tip] = {}
        self.branches: list[str] = []
        """As of the last `tip`."""
        self.finishes_later = True
        """Whether a download that runs out of time goes on in the background."""
        self._has_moved = False

    @cached_property
    def _url(self) -> str:
        return remote.checked_url(self._given, self._root)

    @cached_property
    def _cache(self) -> Cache:
        return Cache(self._folder, remote.public(self._url))

    @cached_property
    def _access(self) -> Access:
        return Access(self._url, self._root, interactive=self._interactive)

    def tip_to_read(self, deadline: Deadline) -> Tip | None:
        """Like `tip`, without `branches`. The first time over ssh, where a connection is slow, it fetches as well."""
        is_plain_ssh = remote.is_ssh(self._url) and remote.public(self._url) == self._url  # It goes in a command line.
        if is_plain_ssh and self._cache.is_empty() and not COMMIT_ID.fullmatch(self.ref or ""):
            return self._healing(lambda: self._clone(deadline), deadline) or self.tip(deadline)
        return self.tip(deadline)

    def _clone(self, deadline: Deadline) -> Tip | None:
        """Fill the empty cache and learn the branch's name by one connection. None if `tip` has to be asked."""
        branch = [f"--branch={remote.checked_ref(self.ref)}"] if self.ref else []
        words = [*_CLONE, "--filter=blob:none", *branch, "--", self._url, str(self._cache.first_clone)]
        self._cache.prepare()
        with self._downloading(deadline, None) as sooner:
            if not self._cache.is_empty():
                return None
            result = self._access.run(GitCommand(words, None, self._cache.folder, settings=self._settings), sooner)
            if result.code and remote.is_outside(result.err):
                raise self._access.failure(result.err, deadline)
            head = self._call(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"])
            commit, _, ref = _text(run(head._replace(git_dir=self._cache.first_clone), deadline).out).partition("\n")
            if result.code or len(commit) != 40 or not ref.startswith("refs/heads/"):
                return None
            self._cache.take_packs()
            self._cache.record(ref.strip(), commit)
            return Tip(ref.strip(), commit)

    def tip(self, deadline: Deadline, ref: str | None = None) -> Tip | None:
        """Ask the remote where the branch is, with one `ls-remote`. None if it has no such branch."""
        ref = ref or self.ref
        asked = ["--heads", "--tags", _REMOTE] if ref and remote.checked_ref(ref) else ["--symref", _REMOTE]
        patterns = [] if ref else ["HEAD", "refs/heads/*"]

        def ask() -> bytes:
            self._cache.prepare()
            result = self._online(["ls-remote", *asked, *patterns], deadline)
            if result.code and "not a git repository" in result.err:
                raise Damaged(result.err)
            if result.code:
                raise self._access.failure(result.err, deadline)
            return result.out

        rows = [line.rpartition("\t") for line in _text(self._healing(ask, deadline)).split("\n")]
        refs = {name: value for value, _, name in rows if COMMIT_ID.fullmatch(value)}
        heads = [name for name in refs if name.startswith("refs/heads/")]
        self.branches = [name.removeprefix("refs/heads/") for name in heads]
        if ref and COMMIT_ID.fullmatch(ref):
            return Tip(ref, ref)
        if ref:
            names = [f"refs/heads/{ref}", f"refs/tags/{ref}", ref]
        else:
            names = [value[5:] for value, _, name in rows if name == "HEAD" and value.startswith("ref: ")]
            names += [name for name in heads if refs[name] == refs.get("HEAD")][:1]
            names += heads if len(heads) == 1 else ["HEAD"]  # A server's HEAD may name a branch that nobody pushed.
        return next((Tip(name, refs.get(name + "^{}", refs[name])) for name in names if name in refs), None)

    def fetch(self, deadline: Deadline, tip: Tip | None = None) -> Tip | None:
        """Bring in the branch's commits and trees, but no file's content."""
        if found := tip or self.tip(deadline):
            if len(found.commit) == 64 and self._cache.hash_name != "sha256":
                self._cache = Cache(self._folder, remote.public(self._url), "sha256")
            self._healing(lambda: self._download(found, deadline), deadline)
            self._fetched[found.ref] = found
        return found

    def _download(self, tip: Tip, deadline: Deadline) -> None:
        self._cache.prepare()
        if self._cache.has(tip.ref, tip.commit):
            return
        self._has_moved = not self._cache.is_empty()
        with self._downloading(deadline, tip) as sooner:
            if not self._cache.has(tip.ref, tip.commit):
                self._receive([tip.commit], sooner, {})
                self._local(["cat-file", "-e", tip.commit + "^{tree}"], deadline)
                self._cache.record(tip.ref, tip.commit)

    @contextmanager
    def _downloading(self, deadline: Deadline, tip: Tip | None, blobs: Sequence[str] = ()) -> Generator[Deadline]:
        """Wait for any other download, and yield the time for this one. If that runs out, start it in the background.

        git cannot resume a download, so one that is longer than every run would otherwise never end.
        """
        later = self.finishes_later and (self._root / FILE_NAME).is_file()  # Not in a folder that `init` only tries.
        sooner = Deadline(max(0.0, deadline.require() - _HANDOVER)) if later else deadline
        has_lock = False
        try:
            with self._cache.downloading(sooner.left):
                has_lock = True
                try:
                    yield sooner
                except TooLate:
                    if not (later and (tip or unfinished_bytes(self._cache.folder))):  # The server may be silent.
                        raise deadline.missed() from None
                    job = {"url": self._url, "cache": str(self._cache.folder), "ref": self.ref, "tip": tip}
                    feed = json.dumps(job | {"blobs": list(blobs), "settings": dict(self._settings)}).encode()
                    background.start_in(self._root, f"{__package__}.download", feed=feed)
                    raise self._unfinished(deadline) from None
        except Busy:
            if has_lock:
                raise
            raise self._unfinished(deadline) from None

    def _unfinished(self, deadline: Deadline) -> SourceError:
        what = "the wiki has moved, and the download of its new commits" if self._has_moved else "the download"
        return TooLate(
            f"{what} goes on in the background.",
            fix=Fix(f"Check again in a while, or wait for it: {deadline.longer()}", "pull"),
        )

    def _receive(self, ids: Iterable[str], deadline: Deadline, settings: Mapping[str, str]) -> None:
        result = self._online([*_FETCH, "--stdin", _REMOTE], deadline, _lines(ids), settings)
        if result.code and (remote.is_outside(result.err) or "not our ref" in result.err):
            raise self._access.failure(result.err, deadline)
        if result.code:
            raise Damaged(result.err)

    def blobs(self, commit: str, deadline: Deadline, *, prefix: str = "") -> dict[str, Blob]:
        """The files of a fetched commit whose paths start with `prefix`."""
        found: dict[str, Blob] = {}
        for row in _text(self.ask(["ls-tree", "-r", "-z", "--end-of-options", commit], deadline)).split("\0"):
            about, _, path = row.partition("\t")
            if " blob " in about and path.startswith(prefix):
                mode, _, blob = about.split()
                found[path] = Blob(blob, mode)
        return found

    def read(self, ids: Iterable[str], deadline: Deadline, *, limit: int = MAX_BYTES) -> dict[str, bytes]:
        """Blobs by id, the missing ones fetched in one request. One that is larger than `limit` is left out."""
        wanted = sorted(set(ids))

        def sizes() -> dict[str, int]:
            rows = _text(self._local(["cat-file", "--batch-check"], deadline, _lines(wanted))).splitlines()
            return {row.split()[0]: int(row.split()[2]) for row in rows if " blob " in row}

        def load() -> dict[str, bytes]:
            known = sizes()
            if missing := [blob for blob in wanted if blob not in known]:
                with self._downloading(deadline, next(iter(self._fetched.values()), None), missing) as sooner:
                    self._receive(missing, sooner, {"fetch.negotiationAlgorithm": "noop"})
                if len(known := sizes()) < len(wanted):
                    raise Damaged("a file did not arrive")
            small = [blob for blob in wanted if known[blob] <= limit]
            out = self._local(["cat-file", "--batch"], deadline, _lines(small))
            found: dict[str, bytes] = {}
            at = 0
            for blob in small:
                header = f"{blob} blob {known[blob]}\n".encode()
                start = at + len(header)
                found[blob] = out[start : start + known[blob]]
                if out[at:start] != header or self.blob_id(found[blob]) != blob:
                    raise Damaged("a file is corrupt")
                at = start + known[blob] + 1
            return found

        return self._healing(load, deadline) if wanted else {}

    def blob_id(self, data: bytes) -> str:
        return hashlib.new(self._cache.hash_name, b"blob %d\0%b" % (len(data), data)).hexdigest()

    def ask(self, words: Sequence[str], deadline: Deadline) -> bytes:
        """Run a git command on the fetched history and return its output."""
        return self._healing(lambda: self._local(words, deadline), deadline)

    def is_ancestor(self, commit: str, of: str, deadline: Deadline) -> bool:
        words = ["merge-base", "--is-ancestor", commit, of]
        return bool(COMMIT_ID.fullmatch(commit)) and not run(self._call(words), deadline).code

    def scan(self, words: Sequence[str], reader: Callable[[Generator[bytes]], _T], deadline: Deadline) -> _T:
        """Like `ask`, for a reader of NUL-ended fields that may stop early."""

        def attempt() -> _T:
            with closing(fields(self._call(words), deadline)) as output:
                return reader(output)

        return self._healing(attempt, deadline)

    def tidy_up(self, deadline: Deadline) -> None:
        """Repack, if there are many packs (each fetch leaves one) and there is time to spare."""
        if self._cache.pack_count() > _MOST_PACKS and deadline.left > 5:
            with suppress(Busy, SourceError, OSError), self._cache.downloading(wait=0):
                call = self._call(["repack", "-a", "-d", "-q", "-n", "--no-write-bitmap-index"])
                run(call._replace(settings=self._remote()), Deadline(deadline.left - 3))

    def commit_and_push(
        self,
        files: Mapping[str, bytes | None],
        message: str,
        deadline: Deadline,
        *,
        expected: Mapping[str, str | None] | None = None,
        branch: str | None = None,
        only_new: bool = False,
    ) -> str | None:
        """Write `files` (None deletes) in one commit, as the user, and return it; None if they are so already.

        `expected` gives the blob id that a path must still have (None: no file), or `PageChanged` is raised. When
        anything else moved, the commit is made again on top. A `branch` other than our own starts from ours.
        With `only_new`, a branch that exists raises `PageChanged` too.
        """
        for path in files:
            if under_root(path) != path:
                raise SourceError(f"'{one_line(path)}' cannot be a path in a repository.", fix="Choose another name.")
        tried: list[str] = []
        while True:
            ref, at, parent = self._target(branch, deadline)
            if at and only_new:
                raise PageChanged(f"the branch {branch} exists.", fix="Choose a new branch.")
            blobs = self.blobs(parent, deadline) if parent else {}
            changes = self._changes(files, expected or {}, blobs)
            if not changes:
                return None
            commit = self._commit(parent, changes, blobs, message, deadline)
            words = ["push", "--porcelain", "--no-thin", "--no-follow-tags", "--recurse-submodules=no"]
            # This never force-pushes: the commit is a child of `at`, and the lease only adds a check.
            result = self._online([*words, f"--force-with-lease={ref}:{at}", _REMOTE, f"{commit}:{ref}"], deadline)
            if not result.code:
                return commit
            tried.append(at)  # While the branch keeps moving, others' pushes are succeeding, so keep trying.
            if tried.count(at) > 5 or not _RACE.search(_text(result.out) + result.err):
                raise self._rejection(ref, result, deadline)
            time.sleep(min(random.uniform(0, 0.05 * len(tried)), deadline.left))

    def _target(self, branch: str | None, deadline: Deadline) -> tuple[str, str, str | None]:
        """The ref to push to, where it is now ("" if nowhere), and the parent for the commit."""
        own = self.tip(deadline)
        if branch is not None:
            ref = f"refs/heads/{remote.checked_ref(branch)}"
            if own and own.ref == ref:
                raise SourceError(f"{branch} is the wiki's own branch.", fix="Choose another name for the branch.")
            there = self.tip(deadline, ref) if branch in self.branches else None
        elif own and not own.ref.startswith("refs/heads/"):
            raise SourceError(
                f"{own.name} is not a branch.", fix=Fix("Propose the change instead: wikimem push --branch", "push")
            )
        elif not own and not self.ref and self.branches:
            raise self.no_branch()
        else:
            ref, there = own.ref if own else f"refs/heads/{(self.ref or 'main').removeprefix('refs/heads/')}", own
        if parent := there or own:
            self.fetch(deadline, parent)
        return ref, there.commit if there else "", parent.commit if parent else None

    def no_branch(self) -> SourceError:
        """Return the error that explains why `tip` found no branch."""
        if not self.branches:
            return SourceError("the repository is empty.", fix="Push its pages, or correct the url in wikimem.yaml.")
        what = f"no branch or tag called {one_line(self.ref)}" if self.ref else "no default branch"
        return SourceError(
            f"the repository has {what}.",
            fix=f"Set the source's ref in wikimem.yaml to one of: {one_line(', '.join(self.branches[:8]))}",
        )

    def _changes(
        self, files: Mapping[str, bytes | None], expected: Mapping[str, str | None], blobs: Mapping[str, Blob]
    ) -> dict[str, bytes | None]:
        now = {path: blobs[path].id if path in blobs else None for path in (*files, *expected)}
        changes = {
            path: data for path, data in files.items() if now[path] != (None if data is None else self.blob_id(data))
        }
        for path, blob in expected.items():
            if now[path] != blob and (path in changes or path not in files):
                raise PageChanged(f"{one_line(path)} has changed since it was read.", fix="Merge that: wikimem pull")
        after = {*blobs, *changes} - {path for path, data in changes.items() if data is None}
        folders = {path[: slash.start()] for path in after for slash in re.finditer("/", path)}
        if clash := after & folders:
            raise SourceError(f"{one_line(min(clash))} cannot be both a file and a folder.", fix="Choose another name.")
        return changes

    def _commit(
        self,
        parent: str | None,
        changes: Mapping[str, bytes | None],
        blobs: Mapping[str, Blob],
        message: str,
        deadline: Deadline,
    ) -> str:
        def build() -> str:
            self._cache.prepare()
            with tempfile.TemporaryDirectory(prefix="wikimem-") as scratch:
                index = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
                written = {os.path.join(scratch, str(n)): data for n, data in enumerate(changes.values()) if data}
                for file, data in {**written, os.path.join(scratch, "empty"): b""}.items():
                    Path(file).write_bytes(data)
                paths = _lines([*written, os.path.join(scratch, "empty")])
                self._local(["hash-object", "-w", "--no-filters", "--stdin-paths"], deadline, paths)
                rows = [
                    f"0 {'0' * len(blobs[path].id)}\t{path}\0"
                    if data is None
                    else f"{blobs[path].mode if path in blobs else '100644'} {self.blob_id(data)}\t{path}\0"
                    for path, data in changes.items()
                ]
                self._local(["read-tree", parent or "--empty"], deadline, env=index)
                self._local(["update-index", "-z", "--index-info"], deadline, _bytes("".join(rows)), env=index)
                return _text(self._local(["write-tree", "--missing-ok"], deadline, env=index)).strip()

        words = ["commit-tree", self._healing(build, deadline), *(["-p", parent] if parent else [])]
        settings, is_signed = for_committing(self._root, deadline)
        checkout = Checkout.around(self._root)  # The path of a signing key may start at its top.
        call = self._call([*words, *["-S"] * is_signed])._replace(cwd=checkout.top if checkout else self._root)
        call = call._replace(as_user=True, prompts=self._interactive, settings=settings)
        result = run(call, deadline, (message.replace("\0", "").strip() + "\n").encode("utf-8", "replace"))
        if result.code and is_signed and not re.search(r"identity unknown|empty ident", result.err):
            raise SourceError(
                f"git cannot sign the commit: {remote.said('', result.err)}.",
                fix="Check user.signingKey and gpg.format, and unlock the key, until `git commit -S` works here.",
            )
        if result.code:
            raise SourceError(
                f"git cannot make a commit: {remote.said('', result.err)}.",
                fix="Check your name and address: git config --global user.email you@example.org",
            )
        return _text(result.out).strip()

    def _rejection(self, ref: str, result: Result, deadline: Deadline) -> SourceError:
        if not re.search(r"^!", _text(result.out), re.MULTILINE):
            return self._access.failure(result.err, deadline)
        reason = result.err if "remote:" in result.err else _text(result.out).rpartition("\t")[2]
        return SourceError(
            f"the server refused the push to {Tip(ref, '').name}: {remote.said(self._url, reason)}.",
            fix=Fix("If the branch is protected, propose the change instead: wikimem push --branch", "push"),
        )

    def _healing(self, action: Callable[[], _T], deadline: Deadline) -> _T:
        """Run `action`, retrying with a rebuilt cache if the cache is damaged."""
        trouble = ""
        for attempt in range(4):
            try:
                if attempt > 1:  # Not at first: another process may only have been repacking or replacing it.
                    self._cache.discard()
                if attempt:
                    for tip in self._fetched.values():
                        self._download(tip, deadline)
                return action()
            except (Damaged, ChildProcessError) as error:
                trouble = remote.said(self._url, str(error))
            except Busy:
                trouble = "another process holds the cache"
            except (FileNotFoundError, FileExistsError, NotADirectoryError, IsADirectoryError) as error:
                trouble = from_os_error(error).problem.rstrip(".")
            except OSError as error:
                raise from_os_error(error, SourceError) from None
        raise SourceError(
            f"git cannot keep a copy of the repository: {trouble}.",
            fix=Fix("Check the free disk space, and that git is 2.32 or newer: wikimem doctor", "doctor"),
        )

    def _call(self, words: Sequence[str]) -> GitCommand:
        return GitCommand(words, self._cache.path, Path(self._cache.path.anchor))

    def _local(
        self, words: Sequence[str], deadline: Deadline, data: bytes = b"", env: Mapping[str, str] | None = None
    ) -> bytes:
        result = run(self._call(words)._replace(env=env or {}), deadline, data)
        if result.code:
            raise Damaged(result.err)
        return result.out

    def _remote(self) -> dict[str, str]:
        values = {"url": self._url, "promisor": "true", "partialCloneFilter": "blob:none"}
        return {**self._settings, **{f"remote.{_REMOTE}.{key}": value for key, value in values.items()}}

    def _online(
        self, words: Sequence[str], deadline: Deadline, data: bytes = b"", settings: Mapping[str, str] | None = None
    ) -> Result:
        call = self._call(words)._replace(settings={**self._remote(), **(settings or {})})
        return self._access.run(call, deadline, data)


def _text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _lines(rows: Iterable[str]) -> bytes:
    return _bytes("".join(f"{row}\n" for row in rows))
