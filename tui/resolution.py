"""The resolver's state: one choice for each contested passage, and undo. It draws nothing and writes nothing."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from ..mirror.merge import Merge
from ..mirror.merge.passages import Passage, passages

How: TypeAlias = Literal["wiki", "local", "both", "suggestion", "edited"]


class Choice(NamedTuple):
    how: How
    text: str


class Resolution:
    """To the person, each passage is one conflict."""

    def __init__(self, merge: Merge) -> None:
        self._merge = merge
        self._groups = [[chunk] if isinstance(chunk, str) else passages(chunk) for chunk in merge.chunks]
        self.chunks = [part for group in self._groups for part in group]
        self.conflicts = [part for part in self.chunks if isinstance(part, Passage)]
        self.choices: list[Choice | None] = [None] * len(self.conflicts)
        self.at = 0
        self._earlier: list[tuple[int, list[Choice | None]]] = []

    @property
    def conflict(self) -> Passage:
        return self.conflicts[self.at]

    @property
    def open(self) -> int:
        return self.choices.count(None)

    def text_of(self, n: int) -> str:
        """Return the text chosen for conflict `n`, or the local text if it is still open."""
        choice = self.choices[n]
        return choice.text if choice else self.conflicts[n].local

    @property
    def text(self) -> str:
        chosen = map(self.text_of, range(len(self.conflicts)))
        groups = (
            group for chunk, group in zip(self._merge.chunks, self._groups, strict=True) if not isinstance(chunk, str)
        )
        return self._merge.settle(["".join([p if isinstance(p, str) else next(chosen) for p in g]) for g in groups])

    def move(self, step: int) -> None:
        self.at = (self.at + step) % len(self.conflicts)

    def move_to_open(self) -> None:
        order = [*range(self.at, len(self.choices)), *range(self.at)]
        self.at = next((n for n in order if self.choices[n] is None), self.at)

    def take(self, how: How) -> bool:
        """Choose a text for the current conflict. Return False if it has none such, as without a suggestion.

        It moves on, except after "both": that text has not been on screen yet.
        """
        text: str | None = getattr(self.conflict, how)
        if text is not None:
            self._choose({self.at: Choice(how, text)}, stay=how == "both")
        return text is not None

    def take_for_the_rest(self, how: Literal["wiki", "local"]) -> None:
        """Choose one side wherever nothing is chosen yet. One undo takes it back."""
        if rest := [n for n, choice in enumerate(self.choices) if not choice]:
            self._choose({n: Choice(how, getattr(self.conflicts[n], how)) for n in rest})

    def write(self, text: str, *, stay: bool = False) -> None:
        self._choose({self.at: Choice("edited", self.conflict.fitted(text))}, stay=stay)

    def _choose(self, choices: Mapping[int, Choice], *, stay: bool = False) -> None:
        self._earlier.append((self.at, self.choices))
        self.choices = [choices.get(n, choice) for n, choice in enumerate(self.choices)]
        if not stay:
            self.move_to_open()

    def undo(self) -> bool:
        if not self._earlier:
            return False
        self.at, self.choices = self._earlier.pop()
        return True

    def carried_to(self, merge: Merge) -> tuple["Resolution", list[Choice]]:
        """The same choices on a newer merge, and those that no longer apply.

        A choice applies where both sides still read as they did. Among conflicts that read alike, it only does so if
        there are as many as before, since nothing else tells which is which.
        """
        new = Resolution(merge)
        before, after = _places(self.conflicts), _places(new.conflicts)
        lost: list[Choice] = []
        for sides, places in before.items():
            targets = after.get(sides, [])
            for nth, choice in enumerate(self.choices[n] for n in places):
                if choice and len(targets) == len(places):
                    new.at = targets[nth]
                    new._choose({new.at: choice})
                elif choice:
                    lost.append(choice)
        return new, lost


def _places(conflicts: Sequence[Passage]) -> dict[tuple[str, str], list[int]]:
    places: dict[tuple[str, str], list[int]] = {}
    for n, conflict in enumerate(conflicts):
        places.setdefault((conflict.local, conflict.wiki), []).append(n)
    return places
