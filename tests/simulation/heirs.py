"""The steps of two heirs of the team's repository, one without the wiki's credentials, and of its publisher."""

import shutil
from contextlib import suppress
from unittest import mock

from wikimem.mirror import sync
from wikimem.mirror.actions.publish import publish
from wikimem.mirror.sources.base import SignInError
from wikimem.mirror.sources.git.repository import Repository

from . import oracle
from .desk import Desk, Look, split
from .oracle import MAX_AGE, require
from .wiki import DIGEST, LEAK, LINKS, MIRRORS, cut

HEIRS = ("wired", "cloud")
"""The second has no credentials."""
OTHER_MACHINE = -1
"""The `mate` of heirs and publisher, whose clocks are right unless a step says otherwise."""


class Killed(BaseException):
    pass


class SignedOut:
    def fetch(self, wanted, deadline):
        raise SignInError("it wants a sign-in.", fix="Sign in.")


class Heir(Desk):
    def forget(self):
        super().forget()
        self.distrusted = set()
        """The publisher's times that lay in the future when this heir read them."""

    def files(self):
        """The digest and the index are not written here."""
        return {file: self.read(file) if file in MIRRORS else "" for file in (*LINKS, "index")}


class Heirs:
    """A part of `World`."""

    def found_heirs(self):
        self.origin, self.heirs, self.publisher = self.folder / "team.git", {}, None
        self.publisher_runs = True
        self.on_branch = {}
        """By page, the last look that the publisher has pushed."""
        self.branch_texts = {}

    def _team_pushed(self):
        if not self.origin.exists():
            self._git(self.desks[0], "init", "-q", "--bare", str(self.origin))
            (self.origin / "objects" / "info").mkdir(parents=True)
            (self.origin / "objects" / "info" / "alternates").write_text(f"{self.folder / 'objects'}\n")
        (self.origin / "refs" / "heads" / "main").write_text(f"{self.team_head}\n")

    def _heir(self, name):
        self._team_pushed()
        if name not in self.heirs:
            heir = self.heirs[name] = Heir(self.folder / name, OTHER_MACHINE)
            heir.root.mkdir()
            (heir.root / "wikimem.yaml").write_text(f"version: 2\nextends: {self.origin.as_uri()}\n")
            heir.is_fresh = True
            for command in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Inherit the memory")):
                self._git(heir, *command)
        return self._at(self.heirs[name])

    def stop_publisher(self):
        was_running, self.publisher_runs = self.publisher_runs, False
        return was_running

    def start_publisher(self):
        was_running, self.publisher_runs = self.publisher_runs, True
        return not was_running

    def publish(self, how="whole"):
        """`how` is `whole`, `afresh` as in CI, `killed` before its push, or `ahead` with a clock that is 100 h fast."""
        if not self.publisher_runs:
            return False
        self._team_pushed()
        if not self.publisher:
            self.publisher = self._clone(OTHER_MACHINE)
            self._git(self.publisher, "remote", "add", "origin", self.origin.as_uri())
        desk = self._at(self.publisher)
        if desk.head() != self.team_head:
            self._git(desk, "reset", "-q", "--hard", self.team_head)
        if how == "afresh":
            shutil.rmtree(desk.root / ".wikimem", ignore_errors=True)
        self.skew, before = 100 * 3600 * (how == "ahead"), desk.files()
        if how == "killed":
            with mock.patch.object(Repository, "commit_and_push", side_effect=Killed), suppress(Killed):
                publish(desk.workspace)
        else:
            publish(desk.workspace)
            self._note_published(desk)
        pushed = self._git_says(desk, "--git-dir", str(self.origin), "grep", "-l", "-F", LEAK.strip(), "memory", env={})
        require(not pushed, "a secret that nobody accepted for the branch is not published", pushed)
        require(desk.files() == before, "publishing changes no file of the checkout")
        return True

    def _note_published(self, desk):
        """Nobody accepts a hold for the publisher, so a page with a secret keeps its old look."""
        links = [link for file in LINKS for link in LINKS[file]] if self._looked(desk, LINKS) else ()
        for page, section in links:
            look, text = desk.looks[page], cut(self.wiki.text(page), section)
            old = self.on_branch.get(page)
            if look.gone:
                self.on_branch[page] = look._replace(version=old.version if old else 0)
            elif (page, section) in LINKS[DIGEST] or not (
                LEAK in text or len(text) * 4 < len(self.branch_texts.get(page, ""))
            ):
                self.on_branch[page], self.branch_texts[page] = look, text

    def check_heir(self, name):
        heir = self._heir(name)
        before = heir.files()
        report = self._run_heir(heir, sync.check)
        answered = name != "cloud" and self._looked(heir, LINKS)
        if not answered:
            self._fall_back(heir)
        after = heir.files() | {DIGEST: heir.read(DIGEST)}
        oracle.judge(
            self,
            heir,
            report._replace(files=[f for f in report.files if f.name in LINKS]),
            before,
            after,
            asked=answered,
        )
        files = {file.name: file for file in report.files}
        require(files.keys() >= LINKS.keys(), "an heir has the files of its base", report.files)
        for file in MIRRORS:
            looks = [self.on_branch.get(page) for page, _ in LINKS[file]]
            is_published = all(
                look and 0 <= self.clock() - look.at < MAX_AGE and look.at not in heir.distrusted for look in looks
            )
            is_served = not files[file].has("unconfirmed")
            require(
                is_served or not (name == "cloud" and heir.is_fresh and is_published),
                "a running publisher stands in for the wiki",
                files[file].findings,
            )
            if not files[file].blocked and not files[file].has("edited"):
                heir.had |= {split(after[file])[1]}
        self._require_digest(heir, files[DIGEST])
        require(self._git_says(heir, "status", "--porcelain") == "", "an heir is never dirty")
        return report

    def _run_heir(self, heir, action):
        vars(heir).pop("workspace", None)  # Its settings change with the base.
        return self._run(heir, action, unasked=True)

    def _fall_back(self, heir):
        for page, theirs in self.on_branch.items():
            own = heir.looks.get(page)
            if theirs.at > self.clock() + 120:
                heir.distrusted.add(theirs.at)
            elif theirs.at not in heir.distrusted and (not own or theirs.at > own.at):
                heir.looks[page] = Look(theirs.at, max(theirs.version, own.version if own else 0), theirs.gone)

    def _require_digest(self, heir, file):
        theirs = self._git_says(heir, "cat-file", "blob", f"{self.team_head}:memory/{DIGEST}.md")
        is_same = split(heir.read(DIGEST))[1] == split(theirs)[1]
        require(is_same or file.blocked or not theirs, "an heir has the digest of its base", theirs, heir.read(DIGEST))

    def edit_heir(self, name, file, how, place):
        return file in MIRRORS and self.edit_file(self._heir(name), file, how, place)

    def resolve_heir(self, name, file, side):
        was_checked = name in self.heirs and (self.heirs[name].root / ".wikimem").exists()
        return was_checked and file in MIRRORS and self.resolve(self._heir(name), file, side)

    def delete_heirs_state(self, name):
        heir = self._heir(name)
        vars(heir).pop("workspace", None)
        heir.is_fresh = False  # Without times, nothing may show any more that the published text is the newer.
        return self.delete_state(heir) and bool(self.check_heir(name))

    def heirs_agree(self):
        """Once all is settled, one run of the publisher gives even a new heir without credentials the wiki's text."""
        self.start_publisher()
        self.publish()
        if old := self.heirs.pop("cloud", None):
            oracle.history_kept(old)
            shutil.rmtree(old.root)
        report = self.check_heir("cloud")
        for file in MIRRORS:
            is_held = any(
                self.branch_texts.get(page) != cut(self.wiki.text(page), section) for page, section in LINKS[file]
            )
            body = split(self.heirs["cloud"].read(file))[1]
            require(is_held or body == self.wiki.body(file), "in the end an heir has the wiki's text", body, report)
