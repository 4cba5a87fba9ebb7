"""One page in the browser: its requests, waiting for it to settle, and reading its list on."""

import asyncio
import html
import json
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, Error, Page, Request, Route

from dtd import limits
from dtd.errors import DocumentError
from gatherer.fetch.browser import words
from gatherer.fetch.browser.job import ROBOT_CHECK, RenderedPage, RenderJob
from gatherer.fetch.browser.network import (
    Answer,
    BrowserNetwork,
    BrowserRequest,
    BrowserResponse,
    FailedRequest,
    Harm,
)
from mapper.html.page import MAX_PAGE_BYTES
from mapper.values.data_files import data_folder

MAX_ELEMENTS = 200_000
MAX_REQUESTS = 2000
MAX_LIST_SECONDS = 600
_MAX_LIST_BYTES = MAX_PAGE_BYTES // 2
_MAX_NAVIGATIONS = 3
"""Of one address. A page that keeps reloading waits for a cookie to let it in."""
_MAX_REPEATS = 3
_MAX_IDLE_SCROLLS = 50
"""Some pages grow without end by other things than their list."""
_POLL_SECONDS = 0.03
_QUIET_SECONDS = 0.1
_LIST_END_QUIET_SECONDS = 0.3
_EMPTY_QUIET_SECONDS = 1
_EMPTY_PATIENCE_SECONDS = 10
_PATIENCE_SECONDS = 3
"""How long timers and changes to the page are waited for after its last request."""
_TILES_MARK = "<!--gatherer-tiles-->"


@cache
def _script(name: str) -> str:
    return (data_folder("gatherer.fetch.browser") / f"{name}.js").read_text(encoding="utf-8")


@dataclass(frozen=True)
class _Snapshot:
    html: str
    tile_keys: list[str]
    """For each tile, its links on a line each, or else its text."""

    def with_tiles(self, tiles: dict[str, str]) -> str:
        """The HTML, with the tiles that it lacks put at the start of its list."""
        present, lacking = set("\n".join(self.tile_keys).split("\n")), []
        for key, tile in reversed(tiles.items()):
            if not present.issuperset(key.split("\n")):
                present.update(key.split("\n"))
                lacking.append(tile)
        return self.html.replace(_TILES_MARK, "".join(reversed(lacking)), 1)


class Tab:
    """Renders one page. `Renderer` bounds its time and memory."""

    def __init__(self, network: BrowserNetwork, job: RenderJob) -> None:
        self._network, self._job = network, job
        self._page: Page
        self._documents = {job.response.url.partition("#")[0]: job.response}
        self._failures: list[FailedRequest] = []
        self._answers: dict[object, asyncio.Task[Answer]] = {}
        self._asked: Counter[object] = Counter()
        self._navigations: Counter[str] = Counter()
        self._cookies: dict[str, str] = {}
        self._requests = 0
        self._error: Exception | None = None
        self._list: str | None = None
        """The path of the page's main list."""
        self._tiles: dict[str, str] = {}
        self._page_number = 1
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
            await self._settle()
        except Error:
            self._raise_harmful_failure()
            raise
        self._raise_harmful_failure()
        url, self._list = self._page.url, await self._call("mainList")
        if (first := await self._snapshot()) is None:
            cause = f"its scripts make more than {MAX_ELEMENTS:,} elements, which is the limit."
            raise DocumentError(self._job.name, cause)
        page = RenderedPage(url, first.with_tiles({}), self._cause(Harm.SHORT))
        lacks_record = any(each.says_gone for each in self._failures)
        page = replace(page, minor_failure=self._cause(Harm.UNLIKELY), lacks_record=lacks_record)
        if not (self._list and await asyncio.to_thread(self._job.is_list, page)):
            return page
        self._failures.clear()
        cut_short = await self._read_list()
        last = None if self._cause(Harm.WRONG, Harm.SHORT) else await self._snapshot()
        whole = (last if last and _TILES_MARK in last.html else first).with_tiles(self._tiles)
        return replace(page, html=whole, incomplete=cut_short or page.incomplete)

    def _cause(self, *harms: Harm) -> str | None:
        return next((each.cause for each in self._failures if each.harm in harms), None)

    def _raise_harmful_failure(self) -> None:
        if cause := self._cause(Harm.WRONG):
            raise DocumentError(self._job.name, cause)

    async def _call(self, *command: object) -> Any:
        return await self._page.evaluate(_script("in_page"), list(command))

    async def _snapshot(self) -> _Snapshot | None:
        found = await self._call("snapshot", self._list, MAX_ELEMENTS)
        return found and _Snapshot(*found)

    async def _settle(self, quiet: float = _QUIET_SECONDS) -> None:
        """Wait until no request or short timer is pending, and the page has stopped changing."""
        self._active_at = time.monotonic()
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if self._error:
                raise self._error
            if self.pending:
                continue
            try:
                timer, unchanged, is_empty = await self._call("activity")
            except Error as error:
                if "navigat" not in error.message:
                    raise
                continue
            idle = 0 if self.pending else time.monotonic() - self._active_at
            patience = _EMPTY_PATIENCE_SECONDS if is_empty else _PATIENCE_SECONDS
            is_quiet = min(idle, unchanged) >= (_EMPTY_QUIET_SECONDS if is_empty else quiet)
            if idle > patience + quiet or (is_quiet and timer > patience):
                self._asked.clear()
                self._answers = {
                    key: each for key, each in self._answers.items() if not each.done()
                }
                self.progressed_at = time.monotonic()
                return

    async def _read_list(self) -> str | None:
        """Scroll and click until the list ends. Returns why it is not whole, if it is not."""
        await self._add_tiles()
        deadline, steps, scrolls = time.monotonic() + MAX_LIST_SECONDS, 0, 0
        tried: set[str] = set()
        while not self._cause(Harm.WRONG):
            scrolls, failures = scrolls + 1, len(self._failures)
            scrolled = scrolls <= _MAX_IDLE_SCROLLS and await self._call("scroll", self._list)
            await self._settle(_POLL_SECONDS if scrolled else _LIST_END_QUIET_SECONDS)
            grew = await self._add_tiles()
            if not (scrolled or grew):
                if not await self._click_more(tried):
                    break
                await self._settle()
                grew = await self._add_tiles()
            if grew:
                steps, scrolls = steps + 1, 0
                tried.clear()
                # The list went on without these.
                new = self._failures[failures:]
                self._failures[failures:] = [each for each in new if each.harm is not Harm.UNLIKELY]
            if steps > self._job.max_steps:
                return f"its list goes on past the limit of {self._job.max_steps:,} steps."
            if time.monotonic() > deadline:
                return f"its list goes on past the limit of {MAX_LIST_SECONDS} seconds."
            if sum(map(len, self._tiles.values())) > _MAX_LIST_BYTES:
                return f"its list goes on past the limit of {limits.format_size(_MAX_LIST_BYTES)}."
        return self._cause(Harm.WRONG) or self._cause(*Harm)

    async def _add_tiles(self) -> bool:
        """Whether there are new ones. None is taken once their prices may be wrong."""
        if self._cause(Harm.WRONG):
            return False
        known, (self._list, changed) = len(self._tiles), await self._call("tiles", self._list)
        self._tiles.update(changed)
        return len(self._tiles) > known

    async def _click_more(self, tried: set[str]) -> bool:
        """Click a "load more" control that was not tried, or else one for the next page."""

        def is_next_number(label: str, _names: str) -> bool:
            return label == str(self._page_number + 1)

        controls = await self._call("controls", self._list)
        for test in (words.says_load_more, self._job.says_next, is_next_number):
            for index, (text, label, names) in enumerate(controls):
                is_new = (key := f"{text} {label} {names}") not in tried
                is_safe = not words.mentions("never_click", f"{text} | {label}")
                if is_new and is_safe and (test(text, names) or test(label or text, names)):
                    tried.add(key)
                    self._page_number += 1
                    await self._call("click", index)
                    return True
        return False

    async def _serve(self, route: Route) -> None:
        with suppress(Error):  # The page may have gone.
            made, at = route.request, self._page.url
            request = BrowserRequest(
                at if at.startswith("http") else self._job.response.url,
                made.url,
                made.resource_type,
                made.method,
                made.headers,
                made.post_data_buffer or b"",
            )
            is_frame = request.kind == "document" and made.frame != self._page.main_frame
            if is_frame or not request.is_wanted:
                await route.abort("aborted")
                return
            key = request.repeat_key
            self._asked[key] += 1
            if self._asked[key] > _MAX_REPEATS and request.kind != "document":
                # The page is polling. It gets the last answer again, and is not waited for.
                await self._respond(route, (await self._answers[key])[0])
                return
            self.pending += 1
            try:
                self._answers[key] = answer = asyncio.create_task(self._answer(made, request))
                response, failure = await answer
                self._failures += [failure] if failure else []
                await self._respond(route, response)
            except Exception as error:  # The page must not settle as if it had its answer.
                self._error = self._error if isinstance(error, Error) else error
            finally:
                self.pending, self._active_at = self.pending - 1, time.monotonic()

    async def _answer(self, made: Request, request: BrowserRequest) -> Answer:
        self._requests += 1
        if self._requests > MAX_REQUESTS:
            return None, FailedRequest(f"it makes over {MAX_REQUESTS:,} requests.", Harm.WRONG)
        request = replace(request, headers=await made.all_headers())  # With its cookies.
        if request.kind == "document":
            return await self._navigate(request)
        return await asyncio.to_thread(self._network.answer, request)

    async def _respond(self, route: Route, response: BrowserResponse | None) -> None:
        if response is None:
            await route.abort("aborted")
            return
        await self._share_cookies(response.url)
        headers = dict(response.headers)
        await route.fulfill(status=response.status, headers=headers, body=response.body)

    def cancel_requests(self) -> None:
        for answer in self._answers.values():
            answer.cancel()

    async def _navigate(self, request: BrowserRequest) -> Answer:
        """A reload gets the same document again, so that no check for robots is passed."""
        url = request.url.partition("#")[0]
        self._navigations[url] += 1
        if self._navigations[url] > _MAX_NAVIGATIONS:
            return None, FailedRequest(ROBOT_CHECK, Harm.WRONG)
        if url in self._documents:
            return self._documents[url], None
        response, failure = await asyncio.to_thread(self._network.answer, request)
        if response is None or failure:
            return None, failure
        if self._job.is_robot_check(response):
            return None, FailedRequest(ROBOT_CHECK, Harm.WRONG)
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
