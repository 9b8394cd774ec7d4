"""The resolver's state: one choice for each conflict, and undo. It draws nothing and writes nothing."""

from typing import Literal, NamedTuple, TypeAlias

from ..mirror.merge import Conflict, Merge

How: TypeAlias = Literal["wiki", "local", "both", "suggestion", "edited"]


class Choice(NamedTuple):
    how: How
    text: str


class Resolution:
    def __init__(self, merge: Merge) -> None:
        self.merge, self.conflicts = merge, merge.conflicts
        self.choices: list[Choice | None] = [None] * len(self.conflicts)
        self.at = 0
        self._earlier: list[tuple[int, Choice | None]] = []

    @property
    def conflict(self) -> Conflict:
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
        return self.merge.settle([self.text_of(n) for n in range(len(self.conflicts))])

    def move(self, step: int) -> None:
        self.at = (self.at + step) % len(self.conflicts)

    def take(self, how: How) -> bool:
        """Choose a text for the current conflict. Return False if it has none such, as without a suggestion."""
        text: str | None = getattr(self.conflict, how)
        if text is not None:
            self._choose(Choice(how, text))
        return text is not None

    def write(self, text: str) -> None:
        self._choose(Choice("edited", text if not text or text.endswith("\n") else text + "\n"))

    def _choose(self, choice: Choice) -> None:
        self._earlier.append((self.at, self.choices[self.at]))
        self.choices[self.at] = choice
        order = [*range(self.at, len(self.choices)), *range(self.at)]
        self.at = next((n for n in order if self.choices[n] is None), self.at)

    def undo(self) -> bool:
        if not self._earlier:
            return False
        self.at, earlier = self._earlier.pop()
        self.choices[self.at] = earlier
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
                    new._choose(choice)
                elif choice:
                    lost.append(choice)
        return new, lost


def _places(conflicts: tuple[Conflict, ...]) -> dict[tuple[str, str], list[int]]:
    places: dict[tuple[str, str], list[int]] = {}
    for n, conflict in enumerate(conflicts):
        places.setdefault((conflict.local, conflict.wiki), []).append(n)
    return places
