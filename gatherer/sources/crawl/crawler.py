"""The crawl's scheduler: one request at a time per host, and several hosts at once."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Set
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace

from gatherer.config.site_settings import Mode, SiteSettings
from gatherer.fetch.errors import SkipReason
from gatherer.fetch.timeouts import CancelToken
from gatherer.fetch.urls import is_one_time, normalise_url
from gatherer.sources.crawl.frontier import CrawlScope, Frontier, FrontierEntry, Rank
from gatherer.sources.crawl.guesses import AddressGuesses, is_page_guess
from gatherer.sources.crawl.linked_files import has_flat_name, likely_feeds
from gatherer.sources.crawl.order import CrawlOrder
from gatherer.sources.crawl.visits import Verifier, Visitor, VisitResult
from gatherer.sources.pagination import html_pagers, query
from gatherer.store.documents.fetches import DocumentRole
from gatherer.store.fetching.links import Link, LinkKind

_MAX_CONCURRENT_HOSTS = 16
_MAX_REPEATED_LIST_PAGES = 20
"""After this many pages in a row that list nothing new, a list counts as endless."""
_MAX_SKIPPED = 1000


class Crawler:
    """One crawl. Its results can be read even if it was cut short."""

    def __init__(
        self,
        start: str,
        settings: SiteSettings,
        known: Mapping[str, DocumentRole],
        product_pages: Set[str] = frozenset(),
    ) -> None:
        """`known` are the last good run's documents, which are fetched even if not linked."""
        self.start = start
        self.pages: dict[str, VisitResult] = {}
        self.next_of: dict[str, str] = {}
        self.next_in_list: dict[str, str] = {}
        """Each HTML page's next page. `next_of` has those of feeds."""
        self.endless_lists: list[str] = []
        """The last page that was read of each series that lists nothing new."""
        self.complete_feeds: set[str] = set()
        """The first pages of the feeds that were read to their end."""
        self.skipped = {reason: dict[str, FrontierEntry]() for reason in SkipReason}
        self.dropped: dict[str, SkipReason | None] = {}
        """Known documents that are out of scope, or pages that a feed no longer has."""
        self._crawl, self._known = settings.crawl, known
        self._obey_robots = settings.http.obey_robots
        feeds = {address for address, role in known.items() if role is not DocumentRole.PAGE}
        self._product_pages = product_pages
        self._order = CrawlOrder(self._crawl.max_pages, known, product_pages)
        self.frontier = Frontier(2 * self._crawl.max_pages + 1000, feeds, self._order.rank)
        self.guesses = AddressGuesses(known)
        self._budget = self._crawl.max_pages - 1
        self._starts = {start}
        self._scope = CrawlScope(self._crawl)
        self._visit: Visitor
        self._new_feeds: list[str] = []
        self._frames_only = False
        self._fingerprints: set[int] = set()
        self._repeats: Counter[str | None] = Counter()

    def run(
        self,
        visit: Visitor,
        cancel: CancelToken,
        follow_feeds: Callable[[list[str]], None],
        verify: Verifier | None = None,
    ) -> None:
        """Visit the start, what it links to, and then the other known documents.

        `follow_feeds` is given the feeds as they are found, and adds their later pages.
        """
        self._visit = visit
        entry = self.frontier.entries[self.start] = FrontierEntry(self.start)
        page = visit(entry)
        if self._crawl.mode is Mode.NEVER:
            self.pages[self.start] = page
            return
        spellings = self.start, page.hints.base if page.hints else self.start
        starts = list(filter(None, map(normalise_url, spellings)))
        self._starts.update(starts)
        self._scope = CrawlScope(self._crawl, *starts)
        self._frames_only = page.is_standalone
        self._finish(entry, page)
        with ThreadPoolExecutor(_MAX_CONCURRENT_HOSTS, "crawl") as pool:
            try:
                self._drain(pool, follow_feeds, Rank.KNOWN_PRODUCT)
                if len(self.frontier.waiting()) > self._budget:
                    # A product that has left the listings must be looked up, whatever else waits.
                    self._add_known(filter(self._product_pages.__contains__, self._known))
                self._drain(pool, follow_feeds)
                self._add_known(self._known)
                self._drain(pool, follow_feeds)
                if verify and (spared := [a for a, page in self.pages.items() if page.spared]):
                    verify(spared, self._revisit)
                    self._drain(pool, follow_feeds)
            except BaseException:
                cancel.cancel()
                raise

    def unvisited(self) -> list[FrontierEntry]:
        return [*self.frontier.waiting(), *self.skipped[SkipReason.LIMIT].values()]

    def try_next_page(self, parent: str, address: str, url: str) -> VisitResult:
        """Visit what may be a feed's next page. It is a document only after `add_next_page`."""
        if address in self.pages:
            return self.pages[address]
        if reason := self._scope.skip_reason(Link(url, LinkKind.NEXT)):
            return VisitResult(skipped=reason)
        if not self._budget:
            return VisitResult(skipped=SkipReason.LIMIT)
        entry = self._next_entry(parent, address)
        page = self._visit(replace(entry, url=url if url != address else None))
        self._budget -= page.skipped is not SkipReason.ROBOTS
        self.dropped[address] = None
        return page

    def add_next_page(self, parent: str, address: str, page: VisitResult) -> None:
        self.next_of[parent] = address
        self.dropped.pop(address, None)
        entry = self._next_entry(parent, address)
        if page.skipped in (SkipReason.SCOPE, SkipReason.PATTERN, SkipReason.LIMIT):
            self.skipped[page.skipped][address] = entry
        elif address not in self.pages:
            self.frontier.replace(entry)
            self.pages[address] = page

    def is_named(self, address: str) -> bool:
        """Whether an include pattern asks for an address."""
        return bool(self._crawl.include) and self._scope.includes(address)

    def drop_file(self, address: str) -> None:
        """Leave out a visited file that is no feed."""
        del self.pages[address]
        self.dropped[address] = None
        self.skipped[SkipReason.TYPE][address] = self.frontier.entries[address]

    def _next_entry(self, parent: str, address: str) -> FrontierEntry:
        at, hints = self.frontier.entries[parent], self.pages[parent].hints
        entry = FrontierEntry(address, at.depth, LinkKind.NEXT, continues_feed=True)
        return replace(entry, linked=at.linked, linked_in_header=bool(hints and hints.next))

    def _revisit(self, address: str) -> VisitResult:
        entry = self.frontier.entries[address]
        self._finish(entry, self._visit(replace(entry, due=True)))
        return self.pages[address]

    def _drain(
        self,
        pool: ThreadPoolExecutor,
        follow_feeds: Callable[[list[str]], None],
        last_rank: Rank = Rank.PERMUTATION,
    ) -> None:
        busy: dict[str, tuple[FrontierEntry, Future[VisitResult]]] = {}
        while True:
            is_paging = self._is_paging()
            if is_paging and not busy:
                found, self._new_feeds = self._new_feeds, []
                follow_feeds(found)
                continue
            while self._budget and len(busy) < _MAX_CONCURRENT_HOSTS and not is_paging:
                if (taken := self.frontier.take(busy, last_rank)) is None:
                    break
                self._budget -= 1
                host, entry = taken
                if not busy and not self.frontier.has_other_host(host):  # It needs no thread.
                    self._finish(entry, self._visit(entry))
                    is_paging = self._is_paging()
                else:
                    busy[host] = entry, pool.submit(self._visit, entry)
            if not busy:
                if is_paging:
                    continue
                return
            wait([future for _, future in busy.values()], return_when=FIRST_COMPLETED)
            for host, (entry, future) in list(busy.items()):
                if future.done():
                    del busy[host]
                    self._finish(entry, future.result())

    def _is_paging(self) -> bool:
        """A feed's pages go after the other likely feeds, and before the site's other pages."""
        return bool(self._new_feeds) and not (self._budget and self.frontier.has_feeds)

    def _finish(self, entry: FrontierEntry, page: VisitResult) -> None:
        freed = self.guesses.judge(entry.address, page.content, page.contents, page.links)
        if freed is None:
            del self.frontier.entries[entry.address]
            return
        if page.is_data:
            self.pages[entry.address] = page
            self._new_feeds.append(entry.address)
            return
        self.pages[entry.address], links = replace(page, links=(), contents=None), list(page.links)
        if page.contents is not None:
            self._order.record(entry, page.contents)
        self._budget += page.skipped is SkipReason.ROBOTS
        if page.hints and page.hints.next:
            links = [Link(page.hints.next, LinkKind.NEXT), *links]
        nofollow = page.is_page and page.hints is not None and page.hints.nofollow
        pagers = self._pagers(entry, page, links) if page.is_page else set()
        if is_endless := self._is_endless(entry, page):
            links = [link for link in links if link.target not in pagers]
            self.next_in_list.pop(entry.address, None)
        base = page.hints.base if page.hints else entry.address
        files = set(likely_feeds(links, base, is_start=entry.is_start))
        for link in links:
            if link.target in files or (has_flat_name(link.target) and self.is_named(link.target)):
                link = link._replace(kind=LinkKind.FEED)
            is_wanted = link.kind is LinkKind.FRAME or not self._frames_only
            if is_wanted and link.target not in self._starts:
                barred = self._obey_robots and (nofollow or link.nofollow)
                if link.kind is not LinkKind.GUESS:
                    self.guesses.forget(link.target)
                    self._follow(entry, link, nofollow=barred, same_list=link.target in pagers)
                elif not (barred or (is_endless and is_page_guess(link))):
                    self._follow_guess(entry, link)
        for at, link in freed:
            self._follow_guess(at, link)

    def _follow_guess(self, at: FrontierEntry, link: Link) -> None:
        if is_page_guess(link):
            self.guesses.note_next_page(at, link)
        is_new = link.target not in self.frontier.entries and not self._scope.skip_reason(link)
        if is_new and self.guesses.admits(at, link):
            self._follow(at, link, nofollow=False, same_list=is_page_guess(link))

    def _pagers(self, entry: FrontierEntry, page: VisitResult, links: list[Link]) -> set[str]:
        address = page.hints.base if page.hints else entry.address
        links = [link for link in links if link.kind is not LinkKind.GUESS]
        targets = html_pagers.pager_targets(links, address)
        follows = targets and not self._frames_only
        if follows and (following := html_pagers.next_page_link(links, address)):
            self.next_in_list[entry.address] = following.target
        return targets

    def _is_endless(self, entry: FrontierEntry, page: VisitResult) -> bool:
        if page.fingerprint is None:
            return False
        is_repeat = page.fingerprint in self._fingerprints
        repeats = self._repeats[entry.list_start] + 1 if is_repeat else 0
        self._repeats[entry.list_start] = repeats
        self._fingerprints.add(page.fingerprint)
        # A list in another order is expected to repeat itself.
        if repeats == _MAX_REPEATED_LIST_PAGES and self._order.rank(entry) is not Rank.PERMUTATION:
            self.endless_lists.append(entry.address)
        return repeats >= _MAX_REPEATED_LIST_PAGES

    def _follow(self, at: FrontierEntry, link: Link, *, nofollow: bool, same_list: bool) -> None:
        address, page = link.target, self.pages[at.address]
        nested = link.kind is LinkKind.SITEMAP and page.role is DocumentRole.INDEX
        same_depth = same_list or nested or link.kind in (LinkKind.NEXT, LinkKind.FRAME)
        depth = at.depth + (not same_depth)
        due = same_list and not page.not_due
        if queued := self.frontier.entries.get(address):
            queued.depth = min(queued.depth, depth)
            queued.due |= due
            queued.kind = link.kind if queued.kind is LinkKind.GUESS else queued.kind
            return
        if address in self.skipped[SkipReason.SCOPE] and link.kind is not LinkKind.SITEMAP:
            return  # Every page may link to the same other sites.
        included = self._scope.includes(address)
        entry = FrontierEntry(address, depth, link.kind, included, linked=at.linked)
        if same_list:
            entry.list_start = at.list_start or at.address
            entry.list_position, entry.due = at.list_position + 1, due
        is_next = self.next_in_list.get(at.address) == address
        entry.rank = self._order.link_rank(at, entry, is_next=is_next)
        reason = self._scope.skip_reason(link) or (SkipReason.NOFOLLOW if nofollow else None)
        if not reason and depth > self._crawl.max_depth:
            reason = SkipReason.TRAP if html_pagers.is_dated(address) else SkipReason.DEPTH
        self._add(entry, reason)

    def _add(self, entry: FrontierEntry, skip_reason: SkipReason | None) -> None:
        if not skip_reason and self.frontier.add(entry, known=entry.address in self._known):
            for entries in self.skipped.values():
                entries.pop(entry.address, None)
        elif len(entries := self.skipped[skip_reason or SkipReason.LIMIT]) < _MAX_SKIPPED:
            entries.setdefault(entry.address, entry)

    def _add_known(self, addresses: Iterable[str]) -> None:
        feeds = [address for address, page in self.pages.items() if page.is_data]
        paths = {address.partition("?")[0] for address in feeds}
        is_complete = not self.unvisited() and not any(page.error for page in self.pages.values())
        finished = set(map(query.feed_key, self.complete_feeds))
        for address in addresses:
            role = self._known[address]
            if any(address in seen for seen in (self.frontier.entries, self._starts, self.dropped)):
                continue
            sibling = role is DocumentRole.DATA and address.partition("?")[0] in paths
            included = sibling or self._scope.includes(address)
            # As a next page, it is judged by scope and exclusion alone, and not by its looks.
            skip_reason = self._scope.skip_reason(Link(address, LinkKind.NEXT))
            if not skip_reason and role is DocumentRole.DATA and not included:
                skip_reason = SkipReason.PATTERN
            is_later_page = query.position_parameters(address) or html_pagers.has_page_number(
                address
            )
            past_end = query.POSITION_MARK in address or (
                role is DocumentRole.DATA and is_later_page and query.feed_key(address) in finished
            )
            if skip_reason or past_end or (is_complete and sibling and is_one_time(address)):
                self.dropped[address] = skip_reason
            else:
                depth = self._crawl.max_depth
                entry = FrontierEntry(address, depth, LinkKind.ANCHOR, included, linked=False)
                self._add(entry, None)
