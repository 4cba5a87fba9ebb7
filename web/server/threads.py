"""Threads that run blocking steps for the event loop."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_Inbox = SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None]


class WorkerThreads:
    """As many as there are steps under way. Unlike an executor's, none holds up the process's end.

    The one that was used last is used next, so its memory is still in the processor's cache.
    """

    def __init__(self, max_idle: int) -> None:
        self._max_idle = max_idle
        self._idle: list[_Inbox] = []

    def run(self, step: Callable[[], T]) -> asyncio.Future[T]:
        """Call it in the event loop's thread."""
        if self._idle:
            inbox = self._idle.pop()
        else:
            inbox = _Inbox()
            threading.Thread(target=self._work, args=(inbox,), name="request", daemon=True).start()
        future = asyncio.get_running_loop().create_future()
        inbox.put((step, future))
        return future

    def _work(self, inbox: _Inbox) -> None:
        while self._do_next(inbox):
            pass

    def _do_next(self, inbox: _Inbox) -> bool:
        if (task := inbox.get()) is None:
            return False
        step, future = task
        result = error = None
        try:
            result = Context().run(step)
        except BaseException as raised:
            error = raised
        with suppress(RuntimeError):  # The loop has been closed.
            future.get_loop().call_soon_threadsafe(self._finish, inbox, future, result, error)
        return True

    def _finish(
        self, inbox: _Inbox, future: asyncio.Future[Any], result: Any, error: BaseException | None
    ) -> None:
        if len(self._idle) < self._max_idle:
            self._idle.append(inbox)
        else:
            inbox.put(None)
        if future.cancelled():
            return
        if error is None:
            future.set_result(result)
        else:
            future.set_exception(error)
