"""Keys that are typed faster than the app acts on them."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from textual import events
from textual.app import App

_LONGEST_WAIT = 2
"""In seconds. After it a key goes to the screen on top, so that a slow disk cannot lock the keyboard."""


class TypeAhead:
    """Holds each key back until the one before it has had its effect.

    Textual hands a key to the screen that is on top when it arrives, although an earlier key may be about to leave it.
    """

    def __init__(self, app: App[Any], is_acting: Callable[[], bool]) -> None:
        """`is_acting` says whether a flow is still on its way to the next screen."""
        self._app, self._is_acting = app, is_acting
        self.waiting = deque[events.Event]()
        self._released: events.Event | None = None

    def holds(self, event: events.Event) -> bool:
        """Return whether the event must wait. If so, it is posted to the app again when its turn has come."""
        if event.is_forwarded or not isinstance(event, events.Key | events.Paste):
            return False
        if event is self._released:
            self._released = None
            return False
        if not (self.waiting or self._is_busy()):
            return False
        if not self.waiting:
            self._app.run_worker(self._release)
        self.waiting.append(event)
        return True

    def _is_busy(self) -> bool:
        app = self._app
        if not app.screen_stack:
            return False
        path = (app.focused or app.screen).ancestors_with_self
        is_on_its_way = self._released is not None or any(node.message_queue_size for node in path)
        return is_on_its_way or not app.screen.is_mounted or self._is_acting()

    async def _release(self) -> None:
        while self.waiting:
            end, calm = time.monotonic() + _LONGEST_WAIT, 0
            while self._released or (calm < 3 and time.monotonic() < end):  # A woken task runs a turn later.
                calm = 0 if self._is_busy() else calm + 1
                await asyncio.sleep(0 if calm else 0.001)
            self._released = self.waiting.popleft()
            self._app.post_message(self._released)
