"""Where a glob's folder has moved, judged by where its pages went."""

from collections import Counter
from collections.abc import Iterable, Mapping

from .names import bare, glob_pattern


def matching(glob: str, paths: Iterable[str]) -> list[str]:
    fits = glob_pattern(glob).fullmatch
    return [path for path in paths if fits(path) or fits(bare(path)) or fits(f"{bare(path)}.md")]


def moved_glob(glob: str, moves: Mapping[str, str | None], pages: Iterable[str], *, matched: int) -> str | None:
    """Return the glob for the folder's new place, or None if its pages were deleted, scattered or mixed into others.

    `moves` has the new paths of all or a sample of the `matched` pages, and `pages` every path after the move.
    """
    glob = glob.removeprefix("./").lstrip("/")
    folder = glob[: glob.replace("?", "*").partition("*")[0].rfind("/") + 1]
    votes: Counter[str] = Counter()
    for old, new in moves.items():
        below = old.removeprefix(folder).count("/") + 1
        if new and new.count("/") + 1 >= below:
            votes["".join(f"{name}/" for name in new.split("/")[:-below])] += 1
    for place, moved in votes.most_common(1):
        found = place + glob.removeprefix(folder)
        if place != folder and moved * 2 > len(moves) and 0 < len(matching(found, pages)) <= matched * 2:
            return found
    return None
