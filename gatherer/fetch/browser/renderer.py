"""A run's browser: renders one page at a time for any thread, within limits of time and memory."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from playwright.async_api import Error

from dtd import limits
from dtd.errors import DocumentError
from gatherer.fetch.browser import chromium
from gatherer.fetch.browser.job import RenderedPage, RenderJob
from gatherer.fetch.browser.network import BrowserNetwork
from gatherer.fetch.browser.tab import Tab
from gatherer.fetch.http_session import user_agent
from gatherer.fetch.timeouts import POLL_SECONDS
from gatherer.fetch.transports.http import HttpTransport

MAX_SCRIPT_SECONDS = 30.0
"""For a page to settle, not counting its requests, which the rate limit may hold up."""
MAX_SETTLE_SECONDS = 300
_MAX_CONNECTIONS = 6


class Renderer:
    """Playwright is bound to one thread, so it has its own."""

    def __init__(self, http: HttpTransport) -> None:
        self._network, self._cancel = BrowserNetwork(http), http.config.cancel
        self._chromium = chromium.Chromium()
        self._cannot_start: str | None = None
        self._turn = asyncio.Lock()
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(_MAX_CONNECTIONS, "browser-request"))
        self._loop.set_exception_handler(lambda *_: None)  # Those of a closed page's requests.
        self._thread = threading.Thread(target=self._loop.run_forever, name="browser", daemon=True)
        self._thread.start()

    def render(self, job: RenderJob) -> RenderedPage:
        """Raises DocumentError if the page fails, or GathererError if the run must end."""
        return asyncio.run_coroutine_threadsafe(self._render(job), self._loop).result()

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _close(self) -> None:
        await self._chromium.close()
        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            task.cancel()

    async def _render(self, job: RenderJob) -> RenderedPage:
        async with self._turn:
            self._cancel.check()
            try:
                if self._cannot_start:
                    raise Error(self._cannot_start)
                context = await self._chromium.new_context(user_agent())
            except Error as error:
                self._cannot_start = _first_line(error)
                cause = f"it needs JavaScript, and Chromium did not start: {self._cannot_start}."
                raise DocumentError(job.name, cause) from error
            tab = Tab(self._network, job)
            task = asyncio.create_task(tab.render(context))
            try:
                await self._watch(job.name, tab, task)
                return task.result()
            except Error as error:
                self._cancel.check()
                cause = f"the browser could not render it: {_first_line(error)}."
                raise DocumentError(job.name, cause) from error
            finally:
                task.cancel()
                tab.cancel_requests()
                await self._chromium.close_context(context)

    async def _watch(self, name: str, tab: Tab, task: asyncio.Task[RenderedPage]) -> None:
        """Wait for a task, and raise if it goes past a limit."""
        busy, progressed_at = 0.0, tab.progressed_at
        while not (await asyncio.wait([task], timeout=POLL_SECONDS))[0]:
            self._cancel.check()
            if progressed_at != tab.progressed_at:
                busy, progressed_at = 0, tab.progressed_at
            busy += 0 if tab.pending else POLL_SECONDS
            if busy > MAX_SCRIPT_SECONDS:
                limit = f"ran for longer than the limit of {MAX_SCRIPT_SECONDS:g} seconds"
            elif time.monotonic() - progressed_at > MAX_SETTLE_SECONDS:
                limit = f"kept loading for longer than the limit of {MAX_SETTLE_SECONDS} seconds"
            elif await self._chromium.memory() > chromium.MAX_MEMORY_BYTES:
                size = limits.format_size(chromium.MAX_MEMORY_BYTES)
                limit = f"took more memory than the limit of {size}"
            else:
                continue
            raise DocumentError(name, f"its scripts {limit}.")


def _first_line(error: Error) -> str:
    return error.message.partition("\n")[0].rpartition(": ")[2].rstrip(".")[:200]
