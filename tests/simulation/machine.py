"""Choose steps at random, replay them, and shrink a failure to a short story."""

import inspect
import time
from collections import Counter
from contextlib import contextmanager
from itertools import count, cycle
from random import Random

from .heirs import HEIRS
from .wiki import LINKS, MIRRORS, PAGES
from .world import MATES, World, world

RUN_LENGTH = 200
"""Choices per world. Half of them are followed by a check, which is a step of its own."""


def one_of(values):
    """Like each choice below, a function of a `Random`. What is listed twice has twice the weight."""
    return lambda rng: rng.choice(values)


def either(*choices):
    return lambda rng: rng.choice(choices)(rng)


def maybe(choice):
    return either(one_of([None]), choice)


def step(name, *arguments):
    return lambda rng: (name, *(argument(rng) for argument in arguments))


who, mate, place = one_of(range(MATES + 1)), one_of(range(MATES)), one_of(range(7))
page, mirror, linked = one_of([*PAGES, "Rules"]), one_of(list(MIRRORS)), one_of(list(LINKS))
how, side = one_of(["add", "reword", "remove"]), one_of(["wiki", "local", "both"])
gate = one_of(["gate", "gate", "twice", "scheduled", "offline", "no-pull", "status"])

edit_page = step("edit_page", page, how, place)
edit_file = step("edit_file", who, mirror, how, place)
share = step("share", who)
recover = step("recover")
resolve = step("resolve", who, linked, side)
old_copy = step("save_old_copy", who, mirror, one_of([0, 1, 2, 4]), one_of(["own", "none", "present"]), maybe(place))

WIKI = either(*[edit_page] * 5, step("leak", page, how, place), *[step("revert_page", page, one_of([1, 2, 3]))] * 2)
AGENT = either(edit_file, edit_file, edit_file, step("digest", who, one_of([False, True])))
CARELESS = either(
    old_copy,
    old_copy,
    old_copy,
    step("edit_file", who, mirror, how, place, one_of([False])),
    step("remove_file", who, linked),
    step("reformat", who, linked),
    step("reformat", who, linked),
)
PERSON = either(
    resolve,
    resolve,
    resolve,
    step("push", who, mirror, maybe(place)),
    step("reset", who, mirror),
    step("undo", who, linked),
)
GIT = either(
    share,
    share,
    share,
    *[step("share", who, one_of(["ours", "theirs", "both"]))] * 2,
    either(step("commit", who), step("commit", who), step("delete_advice", who)),
    step("switch", who, one_of([0, 1, 2])),
    either(step("clone_afresh", mate), step("add_worktree", mate), step("delete_state", who)),
)
TROUBLE = either(
    recover,
    recover,
    recover,
    step("outage"),
    either(step("rename_page", page), step("delete_page", page)),
    step("wait", one_of([1, 30, 80, 200, 2400])),
    either(step("set_clock", who, one_of([-100, -1, 0, 100])), step("delete_state", who)),
)
heir = one_of([*HEIRS, "cloud"])
HEIR = either(
    *[step("check_heir", heir)] * 5,
    *[step("publish", one_of(["whole", "whole", "whole", "afresh", "killed", "ahead"]))] * 3,
    step("edit_heir", heir, mirror, how, place),
    step("resolve_heir", heir, mirror, side),
    either(step("stop_publisher"), step("start_publisher"), step("start_publisher"), step("delete_heirs_state", heir)),
)
ANYTHING = either(*[WIKI, WIKI, AGENT, AGENT, CARELESS, PERSON, PERSON, GIT, TROUBLE] * 2, *[HEIR] * 3)


class Failure(Exception):
    def __init__(self, history, steps, error):
        calls = "".join(f"    team.{name}({', '.join(map(repr, arguments))})\n" for name, *arguments in steps)
        super().__init__(f"\nwith story(history={history}) as team:\n{calls}{type(error).__name__}: {error}")
        self.history, self.steps, self.error = history, steps, error


def simulate(steps, seed, taken=None, progress=None):
    """Take at least `steps` steps, counted by kind in `taken`, on the two kinds of wiki in turn. Raises `Failure`."""
    taken = Counter() if taken is None else taken
    goal = taken.total() + steps
    for number in count():
        with world(history=number % 2 == 0) as made:
            try:
                _play(made, Random(f"{seed}.{number}"))
            except Exception as error:
                raise Failure(made.wiki.history, made.log, error) from error
            finally:
                taken.update(step[0] for step in made.log)
        if progress:
            progress()
        if taken.total() >= goal:
            break
    return taken


def _play(made, rng):
    """Most runs keep to one file and its pages, so that the steps get in each other's way."""
    file = rng.choice([None, *MIRRORS, *LINKS])
    pages = [page for page, _ in LINKS.get(file, ())]
    instead = dict(zip(PAGES, cycle(pages))) | dict.fromkeys(LINKS if file else (), file)
    for _ in range(RUN_LENGTH):
        step = [instead.get(value, value) for value in ANYTHING(rng)]
        is_at_a_desk = step[0] != "wait" and step[1:] and isinstance(step[1], int)
        if made.do(*step) and (then := maybe(gate)(rng)):
            made.do("check", step[1] if is_at_a_desk else who(rng), then)
    made.converge()


class _Storyteller:
    def __init__(self, made):
        self._world = made

    def __getattr__(self, step):
        def take(*arguments, **named):
            bound = inspect.signature(getattr(World, step)).bind(self._world, *arguments, **named)
            bound.apply_defaults()
            return self._world.do(step, *bound.args[1:])

        return take


@contextmanager
def story(*, history):
    """A team whose methods are the steps of `World`. Each raises `Broken` if the oracle objects afterwards."""
    with world(history) as made:
        yield _Storyteller(made)


def replay(history, steps):
    """The `Failure` that these steps end in, if any."""
    with world(history) as made:
        try:
            for step in steps:
                made.do(*step)
        except Exception as error:
            return Failure(history, made.log, error)
    return None


def shrunk(failure, seconds=120):
    """The failure with as few steps as still break the same promise."""

    def kind(error):
        return getattr(error, "promise", type(error))

    def attempt(fewer):
        nonlocal failure
        if len(fewer) + 1 < len(failure.steps) and time.monotonic() < end:
            found = replay(failure.history, [*fewer, failure.steps[-1]])
            failure = found if found and kind(found.error) == kind(failure.error) else failure

    end = time.monotonic() + seconds
    for value in dict.fromkeys([*LINKS, *PAGES, *(step[0] for step in failure.steps)]):
        attempt([step for step in failure.steps[:-1] if value not in step])
    size = len(failure.steps) // 2
    while size:
        for start in reversed(range(0, len(failure.steps) - 1, size)):
            attempt(failure.steps[:-1][:start] + failure.steps[start + size : -1])
        size //= 2
    return failure
