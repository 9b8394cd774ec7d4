"""Disk and network work, off the UI's thread."""

import asyncio
import os
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from threading import Thread
from typing import TypeVar

from ..config.errors import WikimemError, from_os_error

T = TypeVar("T")

FLOW = ContextVar[object]("flow", default=None)
"""The flow that the present task belongs to."""


class Jobs:
    def __init__(self) -> None:
        self.running = 0
        self._doing: dict[object, str] = {}
        self._pages = ""
        self._waits: dict[object, object] = {}

    @property
    def waiting_flows(self) -> set[object]:
        return set(self._waits.values())

    @contextmanager
    def waiting(self) -> Generator[None]:
        """Meanwhile the present flow waits for a person or a wiki, which can take any time."""
        self._waits[wait := object()] = FLOW.get()
        try:
            yield
        finally:
            del self._waits[wait]

    @property
    def doing(self) -> str:
        """What a person is waiting for, if anything."""
        return next((doing + self._pages for doing in reversed(self._doing.values())), "")

    def progress(self, done: int, total: int) -> None:
        self._pages = f" {done}/{total}"

    async def run(self, work: Callable[[], T], doing: str = "") -> T:
        """Run `work` in a thread. `doing` labels work that waits for a wiki, which quitting abandons."""
        future = Future[T]()

        def carry_out() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except BaseException as error:
                    future.set_exception(error)

        self.running += 1
        if doing:
            self._doing[future] = doing
        try:
            Thread(target=carry_out, daemon=bool(doing)).start()
            with self.waiting() if doing else nullcontext():
                return await asyncio.wrap_future(future)
        finally:
            self.running -= 1
            if self._doing.pop(future, None):
                self._pages = ""

    async def pause(self, seconds: float) -> None:
        self.running += 1
        try:
            await asyncio.sleep(seconds)
        finally:
            self.running -= 1


def explained(error: Exception) -> WikimemError:
    """Turn any exception into an error with a fix, so that a bug cannot close a screen with unsaved text."""
    if isinstance(error, WikimemError):
        return error
    if isinstance(error, OSError):
        return from_os_error(error)
    if os.environ.get("WIKIMEM_DEBUG"):
        raise error
    return WikimemError(
        f"wikimem met a fault of its own ({type(error).__name__}).",
        fix="Do it again with WIKIMEM_DEBUG=1, and report what it prints.",
    )
