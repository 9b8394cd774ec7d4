"""A person at the terminal UI. Every step waits until the app has nothing left to do, however long that takes."""

import asyncio
import os
import time
from contextlib import contextmanager
from unittest import mock

from textual import events

from wikimem.mirror import open_workspace, status
from wikimem.tui.app import WikimemApp
from wikimem.tui.widgets.styled_text import KeyBar

SMALL, LARGE = (80, 24), (160, 45)
_PATIENCE = 90


class Person:
    def __init__(self, app, pilot, run):
        self.app, self.pilot, self.run = app, pilot, run

    def press(self, *keys, wait=True):
        for key in keys:
            self.app.simulate_key(key)
            if wait:
                self.settle()
        return self

    def burst(self, *keys):
        """All at once, as over a slow connection."""
        return self.press(*keys, wait=False).settle()

    def resize(self, size):
        self.run(self.pilot.resize_terminal(*size))
        return self.settle()

    def type(self, text):
        """As a paste, which is one event."""
        self.app.post_message(events.Paste(text))
        return self.settle()

    def click(self, text, times=1):
        y, line = next((y, line) for y, line in reversed(list(enumerate(self.lines))) if text in line)
        self.run(self.pilot.click(offset=(line.index(text), y), times=times))
        return self.settle()

    def settle(self):
        quiet = 0

        def is_quiet():
            nonlocal quiet
            quiet = 0 if self._is_busy() else quiet + 1
            return quiet > 3

        return self.until(is_quiet)

    def until(self, condition):
        async def wait():
            end = time.monotonic() + _PATIENCE
            while not condition():
                assert time.monotonic() < end, f"Still waiting, at:\n{self.screen}"
                await asyncio.sleep(0.003)

        self.run(wait())
        return self

    def sees(self, text):
        """For what the app finds out by itself."""
        return self.until(lambda: text in self.screen)

    def _is_busy(self):
        if self.app._exit:
            return False
        if self.app.jobs.running or self.app.type_ahead.waiting:
            return True
        screen = self.app.screen
        nodes = [self.app, *screen.walk_children(with_self=True)]
        screen._on_timer_update()  # Instead of waiting for the next frame.
        for bar in screen.query(KeyBar):
            bar._spin()
        return (
            (self.app._workspace and not self.app.report)
            or any(node.message_queue_size or node._next_callbacks for node in nodes)
            or not screen.is_mounted
            or screen._layout_required
            or screen._callbacks
            or any(getattr(node, "_is_working", False) for node in nodes)
        )

    @property
    def lines(self):
        with self.app._context():
            return [strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(self.lines) + "\n"

    @property
    def told(self):
        return "\n".join(note.message for note in self.app._notifications)

    @property
    def at(self):
        return type(self.app.screen).__name__

    def select(self, key):
        """Move the focused table's cursor to a row."""
        self.app.focused.move_to(key)
        assert self.app.focused.current == key
        return self.settle()


@contextmanager
def opened(root, size=LARGE, *, wait=True, **options):
    """The app as `wikimem` opens it in `root`."""
    workspace = open_workspace(root) if (root / "wikimem.yaml").exists() else None
    with mock.patch.dict(os.environ, WIKIMEM_DEBUG="1"), asyncio.Runner() as runner:
        app = WikimemApp(root.resolve(), workspace, status(workspace) if options else None, **options)
        session = app.run_test(size=size)
        person = Person(app, runner.run(session.__aenter__()), runner.run)
        try:
            yield person.settle() if wait else person
        finally:
            runner.run(session.__aexit__(None, None, None))


@contextmanager
def still_demo(folder):
    """The demo with the clock stopped, so that it looks the same on any day and in any place."""
    from wikimem.mirror.actions.demo import build_demo

    now = [1748772000.0]
    with mock.patch("time.time", lambda: now[0]), mock.patch.dict(os.environ, TZ="UTC"):
        getattr(time, "tzset", bool)()
        root = build_demo(folder).root
        now[0] += 600
        yield root
    getattr(time, "tzset", bool)()


SCENES = {
    "overview": [],
    "content": ["f", "f", "1", "j"],
    "details": ["j", "j", "j", "4"],
    "diff": ["d"],
    "resolver": ["c"],
    "resolver-decided": ["c", "s"],
    "resolver-both": ["c", "b"],
    "resolver-list": ["c", "C"],
    "resolver-edit": ["c", "e"],
    "review": ["r"],
    "held": ["j", "j", "c"],
    "digest": ["j", "j", "j", "g"],
    "owner": ["j", "j", "j", "j", "o"],
    "vouch": ["end", "k", "v"],
    "history": ["h"],
    "push": ["c", "l", "enter", "end", "k", "P"],
    "settings": ["j", "j", "j", "comma"],
    "settings-choice": ["comma", "enter"],
    "preview": ["p", "M"],
    "preview-prompt": ["M", "2"],
    "add": ["A", "j", "right"],
    "relink": ["slash", *"cheat", "enter", "K"],
    "help": ["question_mark"],
}
"""The keys that lead to each screen in the demo."""
