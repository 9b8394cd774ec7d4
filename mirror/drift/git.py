"""Ask git within a time limit. A failure raises, since an empty answer would make every file look lost."""

import os
import time
from collections.abc import Iterable

from ...config.errors import WikimemError, command
from ...config.text import one_line
from ...memory.checkout import Checkout, batch_contents


class GitFailed(WikimemError):
    pass


class OutOfTime(WikimemError):
    def __init__(self) -> None:
        super().__init__("There was no time to compare all of the memory with the code.", fix=command("drift"))


class Git:
    def __init__(self, checkout: Checkout, seconds: float) -> None:
        self.checkout = checkout
        self.end = time.monotonic() + seconds

    def run(self, *arguments: str, feed: str = "", may_fail: bool = False) -> bytes:
        """Return git's output. With `may_fail`, an exit code other than 0 is an empty answer."""
        from subprocess import TimeoutExpired

        try:
            done = self.checkout.run(*arguments, feed=os.fsencode(feed), timeout=max(0, self.end - time.monotonic()))
        except TimeoutExpired:
            raise OutOfTime from None
        except OSError as error:
            raise GitFailed(f"git could not be started: {error.strerror}.", fix="Install git.") from None
        if done.returncode and not may_fail:
            said = one_line(done.stderr.decode("utf-8", "replace"))[:200]
            raise GitFailed(f"The code could not be read: git {arguments[0]} said: {said}", fix="Try git status here.")
        return b"" if done.returncode else done.stdout

    def words(self, *arguments: str, feed: str = "", may_fail: bool = False) -> list[str]:
        """Return output that is separated by NULs if `-z` is among the arguments, and otherwise by white space."""
        text = os.fsdecode(self.run(*arguments, feed=feed, may_fail=may_fail))
        return text.split("\0")[:-1] if "-z" in arguments else text.split()

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """Return the contents of objects, named by id or as COMMIT:PATH. Those that the clone lacks are left out."""
        wanted = [name for name in dict.fromkeys(names) if "\n" not in name]
        stream = self.run("cat-file", "--batch", feed="\n".join(wanted) + "\n", may_fail=True) if wanted else b""
        return {name: data for name, data in zip(wanted, batch_contents(stream), strict=False) if data is not None}
