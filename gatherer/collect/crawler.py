"""Walks a site from its start: one request at a time per host, and several hosts at once."""

from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from gatherer.collect.bounds import Bounds
from gatherer.collect.faults import Skip
from gatherer.collect.frontier import Entry, Frontier
from gatherer.collect.headers import Hints
from gatherer.collect.patience import Watch
from gatherer.collect.urls import is_one_time, normalised
from gatherer.store.documents import Fetch, Role
from gatherer.store.links import Link, LinkKind
from gatherer.store.site_options import Mode, Options

_MOST_HOSTS_AT_ONCE = 16
_MOST_REPEATS = 5
_MOST_PASSED_OVER = 1000
"""How many addresses are remembered for each reason to skip one."""


@dataclass(frozen=True, slots=True)
class Page:
    """How the visit to one address ended."""

    role: Role | None = None
    """With a fault, that of the last good copy."""
    hints: Hints | None = None
    content: object = None
    """Equal for pages with the same bytes."""
    fetch: Fetch | None = None
    fault: str | None = None
    gone: bool = False
    skipped: Skip | None = None
    stands_alone: bool = False
    """Whether it is a start page that is watched by itself, with its frames."""
    rested: bool = False
    """Whether it was not due, so that no request was made."""


Visitor = Callable[[Entry], tuple[Page, list[Link]]]
"""Fetches an entry. It raises only if the whole crawl must fail."""


class Crawler:
    """One crawl. What it has found can be read even if it was cut short."""

    def __init__(self, start: str, options: Options, known: Mapping[str, Role]) -> None:
        """`known` are the last good run's documents, which are asked for even if not linked."""
        self.start = start
        self.pages: dict[str, Page] = {}
        self.next_of: dict[str, str] = {}
        self.passed_over: dict[Skip, dict[str, Entry]] = {reason: {} for reason in Skip}
        self.dropped: dict[str, Skip | None] = {}
        """Known documents that are out of bounds, or that new one-time addresses replace."""
        self._crawl, self._obey, self._known = options.crawl, options.http.obey_robots, known
        feeds = {address for address, role in known.items() if role is not Role.PAGE}
        self.frontier = Frontier(2 * self._crawl.max_pages + 1000, feeds)
        self._budget = self._crawl.max_pages - 1
        self._starts = {start}
        self._bounds = Bounds(self._crawl)
        self._continued: Counter[object] = Counter()
        self._frames_only = False

    def run(self, visit: Visitor, watch: Watch) -> None:
        """Visit the start, what it leads to, and then the other known documents."""
        entry = self.frontier.entries[self.start] = Entry(self.start)
        page, links = visit(entry)
        if self._crawl.mode is Mode.NEVER:
            self.pages[self.start] = page
            return
        spellings = self.start, page.hints.base if page.hints else self.start
        starts = list(filter(None, map(normalised, spellings)))
        self._starts.update(starts)
        self._bounds = Bounds(self._crawl, *starts)
        self._frames_only = page.stands_alone
        self._finish(entry, page, links)
        with ThreadPoolExecutor(_MOST_HOSTS_AT_ONCE, "crawl") as pool:
            try:
                self._drain(pool, visit)
                self._add_known()
                self._drain(pool, visit)
            except BaseException:
                watch.halt()
                raise

    def unreached(self) -> list[Entry]:
        """The addresses that the page limit left unvisited."""
        return [*self.frontier.waiting(), *self.passed_over[Skip.LIMIT].values()]

    def _drain(self, pool: ThreadPoolExecutor, visit: Visitor) -> None:
        busy: dict[str, tuple[Entry, Future[tuple[Page, list[Link]]]]] = {}
        while True:
            while self._budget and len(busy) < _MOST_HOSTS_AT_ONCE:
                if (taken := self.frontier.take(busy)) is None:
                    break
                self._budget -= 1
                busy[taken[0]] = taken[1], pool.submit(visit, taken[1])
            if not busy:
                return
            wait([future for _, future in busy.values()], return_when=FIRST_COMPLETED)
            for host, (entry, future) in list(busy.items()):
                if future.done():
                    del busy[host]
                    self._finish(entry, *future.result())

    def _finish(self, entry: Entry, page: Page, links: list[Link]) -> None:
        self.pages[entry.address] = page
        self._budget += page.skipped is Skip.ROBOTS
        if page.hints and page.hints.next:
            links = [Link(page.hints.next, LinkKind.NEXT), *links]
        if page.role is Role.DATA and links:
            # Past its end, a server may give the last page again and again, under new numbers.
            self._continued[page.content] += 1
            if self._continued[page.content] > _MOST_REPEATS:
                return
            self.next_of[entry.address] = links[0].target
        closed = page.role is Role.PAGE and page.hints is not None and page.hints.nofollow
        for link in links:
            if link.target not in self._starts and (
                link.kind is LinkKind.FRAME or not self._frames_only
            ):
                self._follow(entry, page, link, closed=self._obey and (closed or link.nofollow))

    def _follow(self, parent: Entry, page: Page, link: Link, *, closed: bool) -> None:
        address = link.target
        continues = link.kind is LinkKind.NEXT and page.role is Role.DATA
        nested = link.kind is LinkKind.SITEMAP and page.role is Role.INDEX
        depth = parent.depth + (link.kind not in (LinkKind.NEXT, LinkKind.FRAME) and not nested)
        if met := self.frontier.entries.get(address):
            met.depth = min(met.depth, depth)
            met.included |= continues
            return
        included = continues or self._bounds.includes(address)
        entry = Entry(address, depth, link.kind, included, continues, parent.linked)
        reason = self._bounds.refusal(link) or (Skip.NOFOLLOW if closed else None)
        if not reason and depth > self._crawl.max_depth:
            reason = Skip.DEPTH
        self._add(entry, reason)

    def _add(self, entry: Entry, refusal: Skip | None) -> None:
        if not refusal and self.frontier.add(entry, known=entry.address in self._known):
            for entries in self.passed_over.values():
                entries.pop(entry.address, None)
        elif len(entries := self.passed_over[refusal or Skip.LIMIT]) < _MOST_PASSED_OVER:
            entries.setdefault(entry.address, entry)

    def _add_known(self) -> None:
        feeds = [address for address, page in self.pages.items() if page.role is Role.DATA]
        paths = {address.partition("?")[0] for address in feeds}
        whole = not self.unreached() and not any(page.fault for page in self.pages.values())
        for address, role in self._known.items():
            if address in self.frontier.entries or address in self._starts:
                continue
            sibling = role is Role.DATA and address.partition("?")[0] in paths
            included = sibling or self._bounds.includes(address)
            # As a next page, it is judged by scope and exclusion alone, and not by its looks.
            refusal = self._bounds.refusal(Link(address, LinkKind.NEXT))
            if not refusal and role is Role.DATA and not included:
                refusal = Skip.PATTERN
            if refusal or (whole and sibling and is_one_time(address)):
                self.dropped[address] = refusal
            else:
                depth = self._crawl.max_depth
                self._add(Entry(address, depth, LinkKind.ANCHOR, included, linked=False), None)
