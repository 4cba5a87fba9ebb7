"""Reads the later pages of a crawl's feeds, and tells which feeds were not read to the end."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import urlsplit

from dtd.reading.documents import Document
from gatherer.fetch.context import FetchContext
from gatherer.fetch.errors import SkipReason
from gatherer.fetch.urls import is_one_time
from gatherer.sources.crawl.crawler import Crawler
from gatherer.sources.crawl.linked_files import is_folder_index, unwanted_files
from gatherer.sources.crawl.visits import Failure, VisitResult
from gatherer.sources.pagination import query, totals
from gatherer.sources.pagination.envelope import names_at_ends, read_envelope
from gatherer.sources.pagination.paged_feed import PagedFeed, may_hide_pages, shows_paging
from gatherer.sources.pagination.paginator import PageGuess
from gatherer.sources.pagination.record_count import RecordCount, count_page
from gatherer.sources.pagination.round_size import may_have_round_size
from gatherer.sources.pagination.totals import Shortfall
from gatherer.sources.pagination.vocabulary import words
from gatherer.sources.result import Gap
from mapper.convert.detection import detect_format
from mapper.convert.formats import Format

DocumentLookup = Callable[[str, VisitResult], Document]
"""The body of a visited feed: after a failure, its last good copy."""


class _Outcome(Enum):
    """What an address gave in place of a next page."""

    EMPTY = auto()
    REPEAT = auto()
    ABSENT = auto()
    WRONG = auto()
    """The server refused a guess that rests on little."""
    FAILED = auto()


class _Trial(NamedTuple):
    address: str
    guess: PageGuess
    page: VisitResult
    outcome: _Outcome


class FeedPages:
    """The feeds of one crawl, each followed to its end. A preview has no `context`."""

    def __init__(
        self,
        crawler: Crawler,
        document_of: DocumentLookup,
        context: FetchContext | None = None,
        *,
        ends_empty: bool = False,
    ) -> None:
        """`ends_empty` says that the server gives an empty page past the end, and no error."""
        self._ends_empty = ends_empty
        self._crawler, self._document_of, self._context = crawler, document_of, context
        previous, partial = (context.previous, context.partial) if context else ([], set())
        self._had_records = {fetch.address for fetch in previous if fetch.is_data}
        self._known = self._had_records.union(partial)
        self._whole = {fetch.content for fetch in previous if fetch.address not in partial}
        self._known_pages = Counter(map(query.feed_key, self._known))
        self._counts: dict[tuple[str, object], RecordCount] = {}
        self._has_total: dict[str, bool] = {}
        self._followed: set[str] = set()
        self._unfinished: dict[str, str] = {}
        """By the last page that was read of a feed: why it is thought to have more."""
        self._tried: dict[str, list[str]] = {}
        """By the same page: the addresses that were tried after it."""

    def follow(self, addresses: Sequence[str]) -> None:
        """Read the pages after each of some feeds that the crawl has just visited."""
        self._drop_unwanted(addresses)
        parts = (series for series, shortfall in self._shortfalls() if not shortfall)
        whole = {address for series in parts if series[1:] for address in series}
        for first in addresses:
            page = self._crawler.pages.get(first, VisitResult())
            if page.is_data and first not in self._followed:
                if page.next_link or (first not in whole and self._may_have_pages(first, page)):
                    self._follow(first, page)
                elif not page.error:
                    self._crawler.complete_feeds.add(first)

    def gaps(self) -> Iterator[Gap]:
        causes = {s[-1]: f"{s[0]}: {found}" for s, found in self._shortfalls() if found}
        for series in self._series():
            if cause := causes.get(series[-1]) or self._unfinished.get(series[-1]):
                lost = self._crawler.next_of.get(series[-1], series[-1])
                tried = self._known.intersection(self._tried.get(series[-1], ()))
                yield Gap(cause, frozenset([*series, lost, *tried]), in_feed=True)

    def _drop_unwanted(self, addresses: Sequence[str]) -> None:
        """Leave out the newly linked flat files that are no feeds of the site."""
        crawler, context, pages = self._crawler, self._context, self._crawler.pages
        found = {a for a in addresses if a != crawler.start and a not in self._known}
        new = {a: self._document_of(a, pages[a]) for a in found if not crawler.is_named(a)}
        flat = [a for a, each in new.items() if detect_format(each).format is not Format.XML]
        if flat and not (context and context.sells_on_pages):
            firsts = pages.keys() - new.keys() - set(crawler.next_of.values())
            taken = {a: self._document_of(a, pages[a]) for a in firsts if pages[a].is_data}
            is_folder = is_folder_index(self._document_of(crawler.start, pages[crawler.start]))
            flat = list(unwanted_files(new, taken, any_records=is_folder))
        for address in flat:
            crawler.drop_file(address)

    def _may_have_pages(self, address: str, page: VisitResult) -> bool:
        """A quick check, so that most feeds need no counting."""
        if (
            self._was_paged(address)
            or shows_paging(_paged_address(address, page))
            or self._states_total([address])
        ):
            return True
        document = self._document_of(address, page)
        if document.size <= totals.MAX_RECOUNTED_BYTES and may_hide_pages(address):
            states_place = (words("page") | words("offset")) & names_at_ends(document).keys()
            if states_place or may_have_round_size(document):
                return True
        envelope = read_envelope(document, page.hints)
        return envelope.says_more or bool(envelope.cursors)

    def _was_paged(self, address: str) -> bool:
        return self._known_pages[query.feed_key(address)] > (address in self._known)

    def _follow(self, first: str, page: VisitResult) -> None:
        crawler, series = self._crawler, [first]
        feed = PagedFeed(_paged_address(first, page), self._count(first, page), page.next_link)
        trials = None
        while trials is None:
            trials = self._try(feed, series, feed.guesses(was_paged=self._was_paged(first)))
            if failed := next((t for t in trials or () if t.outcome is _Outcome.FAILED), None):
                self._add(feed, series, failed.address, failed.guess, failed.page)
                if not failed.page.is_data:  # With no earlier copy, nothing leads on.
                    return
                trials = None
        cause = self._why_unfinished(feed, series, trials)
        past_end = [t.guess.address for t in trials if t.outcome is not _Outcome.REPEAT]
        for guess in feed.skipped_pages(past_end):
            if (found := self._try(feed, series, [guess])) is None:
                cause = cause if series[2:] else None
            else:
                faults = (t.page.error for t in found if t.page.failure is Failure.FAULT)
                cause = cause or next(faults, None)
                break
        self._tried[series[-1]] = [trial.address for trial in trials]
        if cause:
            self._unfinished[series[-1]] = cause
        elif not (feed.is_short or any(crawler.pages[address].error for address in series)):
            crawler.complete_feeds.add(first)

    def _try(
        self, feed: PagedFeed, series: list[str], guesses: list[PageGuess]
    ) -> list[_Trial] | None:
        """Add the first guess that gives a next page. If none does, returns what each gave."""
        crawler, last, trials = self._crawler, series[-1], list[_Trial]()
        position = f"{series[0]}{query.POSITION_MARK}{len(series) + 1}"
        may_change = feed.pages[0].address != series[0]  # A redirect may lead elsewhere next time.
        named = [(position if g.is_cursor or may_change else g.address, g) for g in guesses]
        named.sort(key=lambda pair: pair[0] not in self._known)
        if crawler.pages[last].not_due and not (feed.says_more or feed.is_short):
            named = [pair for pair in named if pair[0] in self._known]
        for address, guess in named:
            if any(guess.address == page.address for page in feed.pages):
                return [*trials, _Trial(address, guess, VisitResult(), _Outcome.REPEAT)]
            page = crawler.try_next_page(last, address, guess.address)
            is_firm = guess.basis.is_firm or feed.uses(guess) or address in self._known
            if page.is_data and not page.error:
                count = self._count(address, page)
                if page.content != crawler.pages[last].content and feed.is_next(guess, count):
                    self._add(feed, series, address, guess, page)
                    return None
                outcome = _Outcome.EMPTY if feed.is_empty(count) else _Outcome.REPEAT
            elif page.failure is Failure.ABSENT:
                outcome = _Outcome.ABSENT
            elif is_firm or page.failure is Failure.FAULT or page.skipped is SkipReason.LIMIT:
                outcome = _Outcome.FAILED
            else:
                outcome = _Outcome.WRONG
            trials.append(_Trial(address, guess, page, outcome))
            if is_firm and not guess.is_cursor and page.failure is Failure.FAULT:
                break
        return trials

    def _add(
        self, feed: PagedFeed, series: list[str], address: str, guess: PageGuess, page: VisitResult
    ) -> None:
        self._crawler.add_next_page(series[-1], address, page)
        self._followed.update((series[-1], address))
        if page.is_data:
            series.append(address)
            feed.add(guess, self._count(address, page), page.next_link)

    def _why_unfinished(
        self, feed: PagedFeed, series: list[str], trials: list[_Trial]
    ) -> str | None:
        """None if the feed has ended. A total is checked elsewhere."""
        outcomes = {trial.outcome for trial in trials}
        is_flagged = feed.pages[-1].count.envelope.has_more
        if _Outcome.EMPTY in outcomes:
            empty = [trial for trial in trials if trial.outcome is _Outcome.EMPTY]
            is_unfinished = any(self._count(t.address, t.page).envelope.has_more for t in empty)
            # Only once: the next run has no copy of the page, and takes the feed to end here.
            emptied = [trial.address for trial in empty if trial.address in self._had_records]
            if emptied and not is_unfinished and self._ends_on_full_page(feed, series[-1]):
                return f"{emptied[0]}: this page is empty, though it had records in the last run."
        elif self._ends_empty and _Outcome.ABSENT in outcomes:
            return f"{trials[0].address}: this page is refused, so the list may go on."
        elif is_flagged or not trials:
            is_unfinished = feed.says_more
        elif not self._ends_on_full_page(feed, series[-1]):
            is_unfinished = False
        else:
            for trial in trials:
                if trial.outcome is _Outcome.ABSENT and trial.address in self._known:
                    return f"{trial.address}: this page is missing, though the one before is full."
            # Past its end, a server may give the last page again.
            is_unfinished = feed.says_more and not (series[1:] and _Outcome.REPEAT in outcomes)
        cause = f"{series[0]}: the feed says that it has more, and its next page was not found."
        return cause if is_unfinished else None

    def _ends_on_full_page(self, feed: PagedFeed, address: str) -> bool:
        """Whether the last page has as many records as any other, and as in the last run."""
        sizes, context = [page.size for page in feed.pages], self._context
        if context and not sizes[1:] and (earlier := context.previous_by_address.get(address)):
            count = count_page(context.copies.document(earlier))
            sizes.insert(0, count.elements[count.records])
        return sizes[-1] == max(sizes)

    def _shortfalls(self) -> list[tuple[list[str], Shortfall | None]]:
        """Each series that states a total. Files that each state their common total are one."""
        found = []
        parts: defaultdict[object, list[list[str]]] = defaultdict(list)
        for series in filter(self._states_total, self._series()):
            counts = self._counts_of(series)
            if shortfall := totals.shortfall_of(counts):
                parts[counts[0].records, shortfall.stated, shortfall.unit].append(series)
            else:
                found.append((series, shortfall))
        for group in parts.values():
            joined = list(dict.fromkeys(address for series in group for address in series))
            counts = self._counts_of(joined)
            read, stated = totals.records_in(counts), counts[0].totals.values()
            if not totals.shortfall_of(counts) and (not stated or read <= max(stated)):
                found.append((joined, None))
            else:
                found += [(s, totals.shortfall_of(self._counts_of(s))) for s in group]
        return found

    def _series(self) -> Iterator[list[str]]:
        crawler = self._crawler
        later = set(crawler.next_of.values()) - {crawler.start}
        for first in sorted(crawler.pages.keys() - later):
            series: dict[str, None] = {}
            address: str | None = first
            while (
                address
                and address not in series
                and crawler.pages.get(address, VisitResult()).is_data
            ):
                series[address] = None
                address = crawler.next_of.get(address)
            if series and crawler.frontier.entries[first].linked:
                yield list(series)

    def _states_total(self, series: list[str]) -> bool:
        for address in {series[0], series[-1]} - self._has_total.keys():
            page = self._crawler.pages[address]
            is_large = page.fetch and page.fetch.size > totals.MAX_RECOUNTED_BYTES
            is_alone = not (series[1:] or self._was_paged(address))
            if page.fetch and is_large and is_alone and page.fetch.content in self._whole:
                self._has_total[address] = False
            else:
                document = self._document_of(address, page)
                self._has_total[address] = totals.states_total(document, page.hints)
        return self._has_total[series[0]] or self._has_total[series[-1]]

    def _counts_of(self, series: list[str]) -> list[RecordCount]:
        return [self._count(address, self._crawler.pages[address]) for address in series]

    def _count(self, address: str, page: VisitResult) -> RecordCount:
        if (key := (address, page.content)) not in self._counts:
            document, context = self._document_of(address, page), self._context
            progress = (lambda _: context.lease.check()) if context else None
            is_later = address not in self._crawler.pages
            self._counts[key] = count_page(document, page.hints, progress, is_later=is_later)
        return self._counts[key]


def _paged_address(address: str, page: VisitResult) -> str:
    """Where a feed's parameters go: a redirect to another path or query may not pass them on."""
    base = page.hints.base if page.hints else address
    asked, found = ((each.path.rstrip("/"), each.query) for each in map(urlsplit, (address, base)))
    return address if asked == found or page.next_link or is_one_time(base) else base
