"""A path or script that a text names, and that the repository has lost."""

from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["path", "script"]


class LostReference(NamedTuple):
    path: str
    """The document, from the repository's top."""
    line: int
    column: int
    """The index of `text` in its line."""
    text: str
    kind: Kind
    commit: str | None
    """The commit that removed it, or None if the removal is not committed yet."""
    now: str | None
    """A likely successor, spelled so that it can replace `text`."""
    place: str
    """The path that was removed, or the file that defined the script, from the repository's top."""

    @property
    def fate(self) -> str:
        """What happened to it, as the end of a sentence that starts with its name."""
        when = f"was removed in {self.commit}" if self.commit else "is removed by uncommitted changes"
        return f"{when}; it may now be {self.now}" if self.now else when

    def as_json(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("path", "line", "text", "kind", "commit", "now")}
