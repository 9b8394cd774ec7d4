"""The steps. Each takes plain values and returns False where it does not apply, so any list of steps can be run."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from unittest import mock

from wikimem.config.errors import WikimemError
from wikimem.memory import header
from wikimem.memory.checkout import Checkout
from wikimem.mirror import sources, sync
from wikimem.mirror.actions import conflicts, push, revert
from wikimem.mirror.actions import digest as digests

from . import oracle
from .desk import REJECTED, Desk, Intent, Look, headless, split
from .heirs import Heirs, SignedOut
from .oracle import require, tangled
from .wiki import DIGEST, DIGESTED, LEAK, LINKS, MIRRORS, PAGES, Wiki, cut, edited, line, tags

SETTINGS = """\
version: 2
publish: memory
sources:
  wiki: {kind: folder, url: ../wiki}
files:
  rules: {from: "wiki:Rules"}
  cheatsheet: {from: ["wiki:Runbook#Deploy", "wiki:Ports"]}
  decisions: {from: "wiki:Log", mode: digest}
  index: {mode: pointer}
  advice: {}
"""
GIT_CONFIG = """\
[user]
name = Tester
email = tester@example.org
[init]
defaultBranch = main
templateDir =
[gc]
auto = 0
[maintenance]
auto = false
[core]
fsync = none
logAllRefUpdates = false
"""
MATES = 3
HOUR = 3600
_parsed = lru_cache(500)(header._split)
"""Parsing is pure, and would take a quarter of the time."""


@contextmanager
def world(history):
    """Three checkouts of one repository in a folder of their own, in memory where the system offers that."""
    with ExitStack() as stack:
        in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wikimem-", dir=in_memory))).resolve()
        (folder / "gitconfig").write_text(GIT_CONFIG)
        needed = {key: value for key, value in os.environ.items() if key.upper() in ("PATH", "SYSTEMROOT")}
        own = {"GIT_CONFIG_GLOBAL": str(folder / "gitconfig"), "GIT_CONFIG_NOSYSTEM": "1", "HOME": str(folder)}
        # With one object store for all, a push or a fetch only moves `team_head`, and starts no process.
        (folder / "objects").mkdir()
        own |= {"GIT_OBJECT_DIRECTORY": str(folder / "objects"), "GIT_DEFAULT_REF_FORMAT": "files"}
        made, ask_git, connect = World(folder, history), Checkout.git, sources.connect

        def connecting(site):
            return connect(site) if site.kind == "base" else SignedOut() if site.root.name == "cloud" else made.wiki

        def remembering(checkout, *arguments, feed=b"", timeout=None):
            """The engine only reads a repository, so an answer stands until one of the steps runs git."""
            key = checkout.top, arguments, feed
            if key not in made.git_answers:
                made.git_answers[key] = ask_git(checkout, *arguments, feed=feed, timeout=60)
            return made.git_answers[key]

        stack.enter_context(mock.patch.dict(os.environ, needed | own, clear=True))
        stack.enter_context(mock.patch("time.time", made.clock))
        stack.enter_context(mock.patch.object(sources, "connect", connecting))
        stack.enter_context(mock.patch.object(Checkout, "git", remembering))
        stack.enter_context(mock.patch.object(header, "_split", _parsed))
        made.found()
        yield made


class World(Heirs):
    def __init__(self, folder, history):
        self.folder = folder
        self.now, self.skews, self.skew, self.skewed = 1_800_000_000.0, [0] * (MATES + 1), 0, False
        self.wiki = Wiki(history, lambda: self.now)
        self.serial = 100
        self.desks, self.git_answers, self.log = [], {}, []
        self.team_head, self.commits = None, {}
        """The tip of the shared branch, and the intents of each commit's files."""
        self.committed_late = set()
        """The wiki's texts that somebody committed as a base right after a newer one."""
        self.covers = {}
        """By its tag, the page text that a digest was written from."""

    def found(self):
        self.found_heirs()
        first = Desk(self.folder / "first", 0)
        first.root.mkdir()
        (first.root / "wikimem.yaml").write_text(SETTINGS)
        first.path("advice").parent.mkdir()
        first.write("advice", "Old advice.\n")
        self.desks = [first]
        self.check(0)
        self.digest(0, late=False)
        self._git(first, "init", "-q")
        self._commit(first)
        self.team_head = first.head()
        self.desks = [self._clone(mate) for mate in range(MATES)]

    def do(self, step, *arguments):
        """Take a step. The result is false only if it did not apply."""
        self.now += 61
        self.log.append((step, *arguments))
        result = getattr(self, step)(*arguments)
        if result is False:
            self.log.pop()
        return result is None or result

    def clock(self):
        """The clock of the machine at work."""
        return self.now + self.skew

    def published(self):
        return tags(" ".join(text for page in PAGES for text in self.wiki.texts(page)))

    def was_wiki_text(self, file, body):
        (page, section), *rest = LINKS[file]
        endings = ["\n" + text for other in rest for text in self.wiki.texts(*other)] or [""]
        return any(body.startswith(text) and body[len(text) :] in endings for text in self.wiki.texts(page, section))

    def looks(self, desk):
        return desk.main.looks if desk.looks is None else desk.looks

    def _at(self, who):
        desk = who if isinstance(who, Desk) else self.desks[who % len(self.desks)]
        self.skew = self.skews[desk.mate]
        return desk

    def _tag(self, kind):
        self.serial += 1
        return f"{kind}{self.serial}"

    # The wiki and the weather

    def edit_page(self, page, how, place):
        return self.wiki.write(page, edited(self.wiki.text(page), how, place, self._tag("w")))

    def revert_page(self, page, back):
        return self.wiki.write(page, self.wiki.texts(page)[-1 - back :][0])

    def leak(self, page, how, place):
        """One revision adds a secret and changes a line."""
        if page not in ("Rules", "Ports") or LEAK in self.wiki.text(page):
            return False
        return self.wiki.write(page, edited(self.wiki.text(page), how, place, self._tag("w")) + LEAK)

    def rename_page(self, page):
        self.wiki.renamed ^= {page}

    def delete_page(self, page):
        self.wiki.deleted.add(page)

    def outage(self):
        self.wiki.up = False

    def recover(self):
        troubled = not self.wiki.up or bool(self.wiki.deleted or self.wiki.renamed)
        self.wiki.up, self.wiki.deleted = True, set()
        self.wiki.renamed = self.wiki.renamed if self.wiki.history else set()
        cleaned = [self.wiki.write(page, self.wiki.text(page).replace(LEAK, "")) for page in PAGES]
        return troubled or any(cleaned)

    def wait(self, hours):
        self.now += hours * HOUR

    def set_clock(self, who, hours):
        self.skews[self._at(who).mate], self.skewed = hours * HOUR, True

    # Agents

    def edit_file(self, who, file, how, place, keep_header=True):
        desk = self._at(who)
        header, body = split(text := desk.read(file))
        if not body or tangled(text):
            return False
        if file == DIGEST:
            return self._reword_digest(desk) if keep_header and how == "reword" else self.digest(who, late=False)
        new = edited(body, how, place, self._tag("a"))
        desk.write(file, header + new if header and keep_header else headless(new))
        self._meant(desk, file, body, new)
        if not (header and keep_header):
            self._blur(desk, file, body)
            desk.unread[file] = desk.read(file)
        elif desk.unread.get(file) == text:
            self._chosen(desk, file)  # An old body under a newer header, once edited, is an edit like any other.
        return True

    def save_old_copy(self, who, file, age, header, place):
        """`header` is the copy's own, none, or the one that the file has now. With a `place` it adds a line."""
        desk = self._at(who)
        if not desk.copies[file] or tangled(present := desk.read(file)):
            return False
        text, intent, memory = desk.copies[file][-1 - age :][0]
        old = split(text)[1]
        if file == DIGEST and (header == "present" or (header == "none" and memory is not desk.memory)):
            return False  # Nothing could tell what such a digest covers.
        new = old if place is None or file == DIGEST else edited(old, "add", place, self._tag("a"))
        head = {"own": split(text)[0], "none": "", "present": split(present)[0]}[header]
        desk.write(file, head + new if head else headless(new))
        desk.intents[file] = intent.plus(*desk.intents[file])
        self._meant(desk, file, old, new)
        desk.intents[file] = desk.intents[file].plus(dropped={t for t in tags(present) - tags(new) if t[0] == "a"})
        if header != "own":
            desk.unread[file] = desk.read(file)
        is_known = memory is desk.memory and (header == "none" or new == old)
        if header != "own" and not is_known:
            self._chosen(desk, file)  # Nothing on this machine tells it from an edit.
            self._strayed(desk, file)
        elif header == "none":
            self._blur(desk, file, old)
        return True

    def reformat(self, who, file):
        desk = self._at(who)
        text = desk.read(file)
        if tangled(text) or (new := re.sub(r"(?m)^- ", "*   ", text)) == text:
            return False
        desk.write(file, new)
        if desk.unread.get(file) == text:
            desk.unread[file] = new
        return True

    def remove_secret(self, who, file):
        """As a refused push says."""
        desk = self._at(who)
        if LEAK not in (text := desk.read(file)):
            return False
        desk.write(file, text.replace(LEAK, ""))
        self._meant(desk, file, text, desk.read(file))
        return True

    def remove_second_heading(self, who, file):
        """As a refused push says."""
        desk = self._at(who)
        first, heading, rest = desk.read(file).partition("## Deploy\n")
        if "## Deploy\n" not in rest:
            return False
        desk.write(file, first + heading + re.sub(r"\n*## Deploy\n+", "\n", rest))
        return True

    def remove_file(self, who, file):
        desk = self._at(who)
        if not (text := desk.read(file)):
            return False
        desk.path(file).unlink()
        desk.intents[file] = desk.intents[file].plus(dropped={t for t in tags(text) if t[0] != "w"})
        return True

    def digest(self, who, late):
        """With `late`, the page changes and is pulled while the agent writes."""
        desk = self._at(who)
        try:
            owed = digests.owed(desk.workspace, DIGEST)
        except WikimemError:
            return False
        if late:
            self.edit_page(DIGESTED, "add", 0)
            self.check(who)
        self.covers[tag := self._tag("d")] = owed.wiki
        old = desk.read(DIGEST)
        self._run(desk, digests.save_digest, DIGEST, line(tag) + "\n", owed.revision)
        self._meant(desk, DIGEST, old, line(tag))
        return True

    def _reword_digest(self, desk):
        """By hand, so it covers what it covered."""
        header, body = split(text := desk.read(DIGEST))
        old = tags(body)
        if text not in desk.versions or len(old) != 1 or not old <= self.covers.keys():
            return False
        self.covers[tag := self._tag("d")] = self.covers[min(old)]
        desk.write(DIGEST, f"{header}{line(tag)}\n")
        self._meant(desk, DIGEST, body, line(tag))
        return True

    def _meant(self, desk, file, old, new):
        desk.intents[file] = desk.intents[file].plus(tags(new) - tags(old), tags(old) - tags(new))

    def _chosen(self, desk, file):
        """Somebody took this body over all that has been written so far."""
        found = tags(desk.read(file))
        written = {f"{kind}{n}" for kind in "wad" for n in range(self.serial + 1)}
        desk.intents[file] = desk.intents[file].plus(found, written - found)

    def _strayed(self, desk, file):
        base = tags("".join(oracle.base_of(self, file, desk.read(file)) or ())) if file in MIRRORS else set()
        desk.intents[file] = desk.intents[file].plus(strayed=(base ^ tags(desk.read(file))) & self.published())

    def _blur(self, desk, file, body):
        """Without a header, a base can only be told from a body that a run has seen here."""
        if body not in desk.had:
            self._chosen(desk, file)

    # The gate and the scheduler

    def _run(self, desk, action, *arguments, unasked=False, **options):
        before, advice = desk.files(), desk.read("advice")
        for file in MIRRORS:
            header, body = split(before[file])
            if not header and body in desk.undone:
                desk.intents[file] = desk.intents[file].plus(*desk.undone[body])
        try:
            return action(desk.workspace, *arguments, **options)
        finally:
            is_inherited = desk in self.heirs.values()
            require(is_inherited or desk.read("advice") == advice, "a file that a commit deleted stays deleted")
            oracle.nothing_lost(self, desk, before, desk.files(), unasked=unasked)
            desk.versions |= {*before.values(), *desk.files().values()}
            if desk.looks is None and (desk.root / ".wikimem" / "records.json").exists():
                desk.looks = dict(desk.main.looks)

    def _looked(self, desk, files):
        pages = [page for file in files for page, _ in LINKS[file]]
        if not self.wiki.up or (len(pages) > 1 and all(map(self.wiki.is_gone, pages))):
            return False
        for page in pages:
            desk.looks[page] = Look(self.clock(), len(self.wiki.versions[page]) - 1, self.wiki.is_gone(page))
        return True

    def check(self, who, how="gate"):
        desk = self._at(who)
        action, options = {
            "gate": (sync.check, {}),
            "twice": (sync.check, {}),
            "offline": (sync.check, {"offline": True}),
            "no-pull": (sync.check, {"pull": False}),
            "scheduled": (sync.pull, {}),
            "status": (sync.status, {}),
        }[how]
        before = desk.files()
        report = self._run(desk, action, unasked=True, **options)
        after = desk.files()
        answered = how not in ("offline", "status") and self._looked(desk, LINKS)
        pulled = how not in ("no-pull", "status")
        require(pulled or before == after, "only a pull writes", how)
        oracle.judge(self, desk, report, before, after, asked=answered and pulled)
        if answered and pulled:
            passed = [file.name for file in report.files if file.name in MIRRORS and not file.blocked]
            desk.had |= {cut(self.wiki.text(page), section) for file in passed for page, section in LINKS[file]}
            desk.had |= {split(after[file])[1] for file in passed}
        for file in report.files if pulled else ():
            if file.name in LINKS and not file.blocked:
                desk.start_agent(file.name)
        if how == "twice":
            again = sync.check(desk.workspace, offline=answered and self.serial % 2 == 0)
            require(desk.files() == after, "a second pull changes nothing", after, desk.files())
            require(again.ok == report.ok, "a second check agrees with the first", report.files, again.files)
        return report

    # People

    def resolve(self, who, file, side):
        desk = self._at(who)
        shown = conflicts.pending_merge(desk.workspace, file)
        if not shown or not shown.take(side).strip():
            return False
        for conflict in shown.merge.conflicts:
            taken = tags(getattr(conflict, side))
            from_wiki = shown.kind != "git" and side == "wiki"
            refused = tags(conflict.local + conflict.wiki) - taken
            desk.intents[file] = desk.intents[file].plus(set() if from_wiki else taken, refused)
        self._run(desk, conflicts.resolve, shown, shown.take(side))
        if shown.kind == "held" and side == "local":
            contested = tags(LEAK + "".join(conflict.local + conflict.wiki for conflict in shown.merge.conflicts))
            marks = {f"{REJECTED} {tag}" for tag in contested}
            desk.intents[file] = desk.intents[file].plus({REJECTED, *marks}, tags(LEAK))
            require(LEAK not in desk.read(file) or LEAK in shown.local, "a rejected secret stays out", desk.read(file))
        left = conflicts.pending_merge(desk.workspace, file)
        # A question about the file's own base comes first. The wiki's later changes can only be merged afterwards.
        is_next = left and shown.wiki == shown.base and left.wiki != shown.wiki
        require(not left or left.kind != shown.kind or is_next, "what was settled stays settled", desk.read(file))
        return True

    def reset(self, who, file):
        desk = self._at(who)
        old = desk.read(file)
        try:
            self._run(desk, revert.reset, file)
        except WikimemError:
            return False
        gone = (tags(old) - tags(desk.read(file))) & desk.intents[file].kept
        desk.intents[file] = Intent(dropped=desk.intents[file].dropped - self.published() | gone)
        return True

    def undo(self, who, file):
        desk = self._at(who)
        try:
            self._run(desk, revert.undo, file)
        except WikimemError:
            return False
        self._chosen(desk, file)
        body = split(desk.read(file))[1]
        desk.undone[body] = desk.intents[file]
        self.check(who, "offline")
        require(split(desk.read(file))[1] == body, "an undo survives the next pull", body, desk.read(file))
        return True

    def push(self, who, file, race=None):
        """With `race`, a colleague edits that place of the page while the person reads the preview."""
        desk = self._at(who)
        if file == DIGEST:
            return False
        self.check(who)
        for outgoing in self._run(desk, push.prepare, [file], unasked=True).files:
            if race is not None:
                self.edit_page(LINKS[file][-1][0], "reword", race)
            pages = {page: self.wiki.text(page) for page in PAGES}
            try:
                self._run(desk, push.send, outgoing, "Edit", unasked=True)
            except WikimemError:
                require(race is not None, "an undisturbed push succeeds", desk.read(file))
            else:
                unsent = {tag for tag in tags(outgoing.body) if tag[0] == "a"} - self.published()
                unsent -= oracle.beside_a_rejection(self, desk, file, outgoing.body)
                require(not unsent, "a push delivers every written line", unsent, desk.read(file))
            oracle.pushed(self, desk, file, pages)
        return True

    def delete_state(self, who):
        desk = self._at(who)
        if not (desk.root / ".wikimem").exists():
            return False
        oracle.history_kept(desk)
        shutil.rmtree(desk.root / ".wikimem")
        for file in LINKS:
            self._unanchor(desk, file)
        desk.forget()
        return True

    def _unanchor(self, desk, file):
        """Once a body leaves the machine that knew it, only its header says what it grew from."""
        if desk.read(file) and desk.unread.get(file) == desk.read(file):
            self._chosen(desk, file)
            if split(desk.read(file))[0]:  # An old body under a newer header.
                self._strayed(desk, file)
            for tag in tags(desk.read(file)):
                self.covers.pop(tag, None)

    # git

    def _git(self, desk, *arguments, check=True):
        self.git_answers.clear()
        date = f"{int(self.now)} +0000"
        env = os.environ | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        done = subprocess.run(["git", *arguments], cwd=desk.root, env=env, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return not done.returncode

    def _git_says(self, desk, *arguments, env=None):
        env = env if env is None else {"PATH": os.environ["PATH"], **env}
        return subprocess.run(["git", *arguments], cwd=desk.root, env=env, capture_output=True, text=True).stdout

    def merge_has_changed(self, desk, file):
        """Return whether an unfinished merge has staged a change to the file, without a conflict."""
        is_merging = desk in self.desks and desk.committed is None
        return is_merging and self._git_says(desk, "status", "--porcelain", f"memory/{file}.md").startswith("M")

    def _commit(self, desk):
        """False while a file has markers, which nobody commits."""
        files = desk.files()
        if any(map(tangled, files.values())):
            return False
        for file in LINKS:
            self._unanchor(desk, file)
        for file in MIRRORS if desk.committed else ():
            old, new = (oracle.base_of(self, file, side[file]) or () for side in (desk.committed, files))
            for link, before, after in zip(LINKS[file], old, new, strict=False):
                texts = self.wiki.texts(*link)
                self.committed_late |= {after} if texts.index(after) < texts.index(before) else set()
        if files != desk.committed:
            self._git(desk, "add", "-A")
            self._git(desk, "commit", "-qm", "Update memory", "--allow-empty")
        self._committed(desk)
        return True

    def _committed(self, desk):
        desk.committed = desk.files()
        old = self.commits.get(desk.head(), desk.intents)
        self.commits[desk.head()] = {file: intent.plus(*old[file]) for file, intent in desk.intents.items()}

    def _checked_out(self, desk):
        desk.committed, desk.intents = desk.files(), dict(self.commits[desk.head()])
        return desk

    def _clone(self, mate):
        desk = Desk(self.folder / self._tag("clone"), mate)
        desk.root.mkdir()
        self._git(desk, "init", "-q")
        self._git(desk, "reset", "-q", "--hard", self.team_head)
        return self._checked_out(desk)

    def commit(self, who):
        return self._commit(self._at(who))

    def delete_advice(self, who):
        desk = self._at(who)
        if not (desk.read("advice") and self._commit(desk)):
            return False
        self._git(desk, "rm", "-q", "memory/advice.md")
        self._git(desk, "commit", "-qm", "Drop wrong advice")
        self._committed(desk)
        return True

    def share(self, who, taking=None):
        """Commit, merge the team's branch, and publish the result unless git met a conflict.

        `taking` settles every conflict blindly instead, for `ours`, `theirs` or `both`.
        """
        desk = self._at(who)
        if not self._commit(desk):
            return False
        theirs = self.commits[self.team_head]
        desk.intents = {file: intent.plus(*theirs[file]) for file, intent in desk.intents.items()}
        if desk.head() == self.team_head or self._git(desk, "merge", "-q", "--no-edit", self.team_head, check=False):
            self._committed(desk)
            self.team_head = desk.head()
        elif taking:
            self._settle_blindly(desk, taking)
        else:
            desk.committed = None
        return True

    def _settle_blindly(self, desk, taking):
        block = r"(?ms)^<{7} [^\n]*\n(.*?)^={7}\n(.*?)^>{7} [^\n]*\n"
        for file, text in desk.files().items():
            if not tangled(text):
                continue
            written = tags(text) - self.published()
            desk.write(file, re.sub(block, {"ours": r"\1", "theirs": r"\2", "both": r"\1\2"}[taking], text))
            desk.write(file, re.sub(r"(?sm)\A(?!---\n)(.+?)(^---\n.*?\n---\n)", r"\2\1", desk.read(file)))
            head = split(text := desk.read(file))[0]
            once = {row.partition(":")[0]: row for row in head.split("\n")[1:-2]}  # Both as the printed fixes say.
            desk.write(file, text.replace(head, "\n".join(["---", *once.values(), "---\n"]), 1) if head else text)
            if file in LINKS:
                self._strayed(desk, file)
                desk.intents[file] = desk.intents[file].plus(dropped=written - tags(text))
        self._git(desk, "commit", "-qam", "Merge")
        self._committed(desk)
        self.team_head = desk.head()

    def switch(self, who, back):
        """To a new branch some commits back or, with 0, to the branch that was left last."""
        desk = self._at(who)
        if not self._commit(desk):
            return False
        here = desk.branch()
        target = ["-b", self._tag("branch"), f"HEAD~{back}"] if back else [desk.left or here]
        if self._git(desk, "checkout", "-q", *target, check=False):
            desk.left = here
            self._checked_out(desk)
        return True

    def clone_afresh(self, mate):
        for desk in self.desks:
            oracle.history_kept(desk)
        self.desks[mate] = self._clone(mate)
        self.desks[MATES:] = [desk for desk in self.desks[MATES:] if desk.mate != mate]

    def add_worktree(self, mate):
        main = self.desks[mate]
        desk = Desk(self.folder / self._tag("tree"), mate, main)
        self._git(main, "worktree", "add", "-q", str(desk.root))
        self.desks[MATES:] = [self._checked_out(desk)]

    # The end

    def converge(self):
        """Edits stop. Everybody settles what is asked, pushes and shares, in steps like any other."""
        self.do("recover")
        for who in range(len(self.desks)):
            for _ in range(2):
                self._settle(who)
                self.do("share", who)
        self.do("agree")
        self.do("heirs_agree")

    def _settle(self, who):
        for _ in range(5):
            fixes = {file.name: {f.code: f.fix for f in file.findings} for file in self.do("check", who).files}
            work = {file: found for file in LINKS if (found := fixes[file].keys() - {"ownerless", "review-due"})}
            if not work:
                return
            for file, found in work.items():
                if found & {"conflict", "held"}:
                    self.do("resolve", who, file, "wiki")
                elif "Finish or abort the merge" in fixes[file].get("missing", ""):
                    self.do("commit", who)
                elif file == DIGEST:
                    self.do("digest", who, False)
                elif "wikimem reset" in fixes[file].get("edited", ""):
                    was_rejected = any(REJECTED in intents[file].kept for intents in self._all_intents())
                    require(was_rejected, "only what a person rejected cannot be pushed", self._at(who).read(file))
                    self.do("reset", who, file)
                elif not (self.do("remove_secret", who, file) or self.do("remove_second_heading", who, file)):
                    self.do("push", who, file)
        require(False, "a person can clear every finding", work, self._at(who).files())

    def _all_intents(self):
        return [*(desk.intents for desk in self.desks), *self.commits.values()]

    def agree(self):
        for who, desk in enumerate(self.desks):
            self._git(desk, "merge", "-q", "--ff-only", self.team_head)
            shared = self._checked_out(desk).files()
            require(self.check(who).ok, "in the end every check passes", shared)
            require(desk.files() == shared == self.desks[0].files(), "in the end all have the same bytes", shared)
            for file in MIRRORS:
                require(split(shared[file])[1] == self.wiki.body(file), "in the end all have the wiki's text", shared)
            oracle.history_kept(desk)
