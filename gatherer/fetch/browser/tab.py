"""One page in the browser: its requests, waiting for it to settle, and reading its list on."""

import asyncio
import html
import json
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, Error, Page, Route

from dtd.errors import DocumentError
from gatherer.fetch.browser import words
from gatherer.fetch.browser.job import ROBOT_CHECK, RenderedPage, RenderJob
from gatherer.fetch.browser.network import (
    BrowserNetwork,
    BrowserRequest,
    BrowserResponse,
    FailedRequest,
)
from mapper.html.page import MAX_PAGE_BYTES
from mapper.values.data_files import data_folder

MAX_ELEMENTS = 200_000
MAX_REQUESTS = 2000
MAX_LIST_SECONDS = 300
_MAX_NAVIGATIONS = 3
"""Of one address. A page that keeps reloading waits for a cookie to let it in."""
_POLL_SECONDS = 0.03
_QUIET_SECONDS = 0.1
_LIST_END_QUIET_SECONDS = 0.3
_RESTLESS_SECONDS = 3.2
"""How long timers and changes to the page are waited for after its last request."""
_TILES_MARK = "<!--gatherer-tiles-->"


@cache
def _script(name: str) -> str:
    return (data_folder("gatherer.fetch.browser") / f"{name}.js").read_text(encoding="utf-8")


@dataclass(frozen=True)
class _Snapshot:
    html: str
    tile_keys: frozenset[str]

    def with_tiles(self, tiles: dict[str, str]) -> str:
        """The HTML, with the tiles that it lacks put at the start of its list."""
        lacking = "".join(tile for key, tile in tiles.items() if key not in self.tile_keys)
        return self.html.replace(_TILES_MARK, lacking, 1)


class Tab:
    """Renders one page. `Renderer` bounds its time and memory."""

    def __init__(self, network: BrowserNetwork, job: RenderJob) -> None:
        self._network, self._job = network, job
        self._page: Page
        self._documents = {job.response.url.partition("#")[0]: job.response}
        self._failures: list[FailedRequest] = []
        self._asked: Counter[object] = Counter()
        self._navigations: Counter[str] = Counter()
        self._cookies: dict[str, str] = {}
        self._requests = 0
        self.pending = 0
        """The requests that the page is waiting for."""
        self._active_at = self.progressed_at = time.monotonic()
        """When the page last settled."""

    async def render(self, context: BrowserContext) -> RenderedPage:
        await context.add_init_script(_script("before_page"))
        await context.route("**/*", self._serve)
        self._page = await context.new_page()
        await self._share_cookies(self._job.response.url)
        try:
            await self._page.goto(self._job.response.url, wait_until="commit", timeout=0)
            await self._settle(waits_if_empty=True)
        except Error:
            self._raise_vital_failure()
            raise
        self._raise_vital_failure()
        url, path = self._page.url, await self._call("mainList")
        first = await self._snapshot(path)
        page = RenderedPage(url, first.with_tiles({}))
        if path and await asyncio.to_thread(self._job.is_list, page):
            page = RenderedPage(url, *await self._read_list(path, first))
        scripts = [each.cause for each in self._failures if each.is_script and not each.is_vital]
        failure = next((each.cause for each in self._failures if each.cause not in scripts), None)
        return RenderedPage(url, page.html, failure or page.incomplete, next(iter(scripts), None))

    def _raise_vital_failure(self) -> None:
        if cause := next((each.cause for each in self._failures if each.is_vital), None):
            raise DocumentError(self._job.name, cause)

    async def _call(self, *command: object) -> Any:
        return await self._page.evaluate(_script("in_page"), list(command))

    async def _snapshot(self, path: str | None) -> _Snapshot:
        found = await self._call("snapshot", path, MAX_ELEMENTS)
        if found is None:
            cause = f"its scripts make more than {MAX_ELEMENTS:,} elements, which is the limit."
            raise DocumentError(self._job.name, cause)
        return _Snapshot(found[0], frozenset(found[1]))

    async def _settle(self, quiet: float = _QUIET_SECONDS, *, waits_if_empty: bool = False) -> None:
        """Wait until no request or short timer is pending, and the page has stopped changing."""
        self._active_at = time.monotonic()
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if self.pending:
                continue
            try:
                is_idle, unchanged, is_empty = await self._call("activity")
            except Error as error:
                if "navigat" not in error.message:
                    raise
                continue
            idle = 0 if self.pending else time.monotonic() - self._active_at
            is_quiet = is_idle and min(idle, unchanged) >= quiet
            if idle > _RESTLESS_SECONDS or (is_quiet and not (is_empty and waits_if_empty)):
                self._asked.clear()
                self.progressed_at = time.monotonic()
                return

    async def _read_list(self, path: str, first: _Snapshot) -> tuple[str, str | None]:
        """Scroll and click until the list ends. Returns the HTML, and why the list is not whole."""
        tiles: dict[str, str] = dict(await self._call("tiles", path))
        deadline, steps, scrolls = time.monotonic() + MAX_LIST_SECONDS, 0, 0
        failed, tried, limit = len(self._failures), set[str](), None
        while not limit:
            known = len(tiles)
            # Some pages grow without end by other things than the list.
            scrolled = scrolls < 50 and await self._call("scroll", path)
            await self._settle(_POLL_SECONDS if scrolled else _LIST_END_QUIET_SECONDS)
            if not scrolled and not await self._add_tiles(path, tiles, failed):
                if not await self._click_more(path, tried):
                    break
                await self._settle()
            await self._add_tiles(path, tiles, failed)
            if any(each.is_vital for each in self._failures):
                break
            scrolls += 1
            if len(tiles) > known:
                steps, scrolls = steps + 1, 0
                tried.clear()
            if steps > self._job.max_steps:
                limit = f"{self._job.max_steps:,} steps"
            elif time.monotonic() > deadline:
                limit = f"{MAX_LIST_SECONDS} seconds"
            elif sum(map(len, tiles.values())) > MAX_PAGE_BYTES // 4:
                limit = "a page's size"
        cause = limit and f"its list goes on past the limit of {limit}."
        if tried and not cause and await self._click_more(path, set(), only_looks=True):
            cause = "its button for more products is still there, and adds none."
        found = (
            None if self._failures[failed:] else await self._call("snapshot", path, MAX_ELEMENTS)
        )
        last = _Snapshot(found[0], frozenset(found[1])) if found else first
        return (last if _TILES_MARK in last.html else first).with_tiles(tiles), cause

    async def _add_tiles(self, path: str, tiles: dict[str, str], failed: int) -> bool:
        """Whether there are new ones. After a failure that matters, their prices may be wrong."""
        known = len(tiles)
        if not any(each.is_vital for each in self._failures[failed:]):
            tiles.update(await self._call("tiles", path))
        return len(tiles) > known

    async def _click_more(self, path: str, tried: set[str], *, only_looks: bool = False) -> bool:
        """Click the first "load more" control that was not tried, or else a "next" one."""
        controls = await self._call("controls", path)
        tests: list[Callable[[str, str], bool]] = [words.says_load_more, self._job.says_next]
        for test in tests[:1] if only_looks else tests:
            for index, (text, label, names) in enumerate(controls):
                if (test(text, names) or test(label, names)) and text + names not in tried:
                    if words.mentions("never_click", f"{text} | {label}"):
                        continue
                    tried.add(text + names)
                    if not only_looks:
                        await self._call("click", index)
                    return True
        return False

    async def _serve(self, route: Route) -> None:
        with suppress(Error):  # The page may have gone by now.
            made, at = route.request, self._page.url
            is_frame = made.resource_type == "document" and made.frame != self._page.main_frame
            request = BrowserRequest(
                at if at.startswith("http") else self._job.response.url,
                made.url,
                made.resource_type,
                made.method,
                made.headers,
                made.post_data_buffer or b"",
            )
            if is_frame or not request.is_wanted:
                await route.abort("aborted")
                return
            # A page that asks the same again and again is polling, and is not waited for.
            self._asked[key := (urlsplit(request.url).path, request.body)] += 1
            self._asked[request.url, request.body] += request.url != key[0]
            is_polling = self._asked[request.url, request.body] > 3 or self._asked[key] > 200
            self.pending += not is_polling
            try:
                request = replace(request, headers=await made.all_headers())
                await self._respond(route, request)
            finally:
                if not is_polling:
                    self.pending, self._active_at = self.pending - 1, time.monotonic()

    async def _respond(self, route: Route, request: BrowserRequest) -> None:
        response, failure = None, None
        self._requests += 1
        if self._requests > MAX_REQUESTS:
            failure = FailedRequest(f"it makes more than {MAX_REQUESTS:,} requests.", is_vital=True)
        elif request.kind == "document":
            response, failure = await self._navigate(request)
        else:
            response, failure = await asyncio.to_thread(self._network.answer, request)
        if failure:
            self._failures.append(failure)
        if response is None:
            await route.abort("aborted")
            return
        await self._share_cookies(response.url)
        await route.fulfill(
            status=response.status, headers=dict(response.headers), body=response.body
        )

    async def _navigate(
        self, request: BrowserRequest
    ) -> tuple[BrowserResponse | None, FailedRequest | None]:
        """A reload gets the same document again, so that no check for robots is passed."""
        url = request.url.partition("#")[0]
        self._navigations[url] += 1
        if self._navigations[url] > _MAX_NAVIGATIONS:
            return None, FailedRequest(ROBOT_CHECK, is_vital=True)
        if url in self._documents:
            return self._documents[url], None
        response, failure = await asyncio.to_thread(self._network.answer, request)
        if response is None or failure:
            return None, failure
        if self._job.is_robot_check(response):
            return None, FailedRequest(ROBOT_CHECK, is_vital=True)
        self._documents[response.url] = response
        if response.url == url:
            return response, None
        # The browser would fetch a redirect's target by itself, but not a script's.
        target = html.escape(json.dumps(response.url))
        body = f'<body onload="location.replace({target})">'.encode()
        return BrowserResponse(url, 200, {"content-type": "text/html"}, body), None

    async def _share_cookies(self, url: str) -> None:
        """Let scripts read the cookies that a server has newly set for them, such as a token."""
        cookies = self._network.http.script_cookies(url).items()
        new = [(name, value) for name, value in cookies if self._cookies.get(name) != value]
        self._cookies.update(new)
        for name, value in new:
            with suppress(Error):
                root = urlsplit(url)._replace(path="/", query="", fragment="").geturl()
                await self._page.context.add_cookies([{"name": name, "value": value, "url": root}])
