"""Which addresses a crawl may visit, and the queue of those that it has found."""

import fnmatch
import heapq
import re
from collections import Counter
from collections.abc import Callable, Container
from dataclasses import dataclass
from enum import IntEnum, auto
from urllib.parse import unquote, urlsplit

from gatherer.config.site_settings import CrawlExtent, CrawlSettings
from gatherer.fetch import urls
from gatherer.fetch.errors import SkipReason
from gatherer.store.fetching.links import Link, LinkKind

_LIST_PAGES_PER_DEPTH = 25
"""This many pages of a list go before their links, so an endless one starves nothing."""


class Rank(IntEnum):
    """The order in which addresses are visited. Within a rank, the least deep goes first."""

    FEED = auto()
    LISTING = auto()
    """A further page of a list that has given new products."""
    OTHER = auto()
    KNOWN_PRODUCT = auto()
    """A product page of the last good run. Over the page limit, the same ones stay up to date."""
    UNLISTED_PRODUCT = auto()
    """A likely product page that no listing links to."""
    LISTED_PRODUCT = auto()
    NO_PRODUCTS = auto()
    """A page like many others that sold nothing, as in a shop's blog."""
    PERMUTATION = auto()
    """A list sorted, filtered or laid out in another way."""


@dataclass(slots=True)
class FrontierEntry:
    """An address to visit."""

    address: str
    depth: int = 0
    kind: LinkKind | None = None
    """How it was first linked to. None for the start."""
    included: bool = True
    """Whether XML at this address is loaded, going by the include patterns."""
    continues_feed: bool = False
    linked: bool = True
    """False if only the last good run knows of it."""
    list_start: str | None = None
    """For a later page of an HTML list, the page at which the crawl found the list."""
    list_position: int = 0
    """How many next-page links lead from `list_start` to here."""
    due: bool = False
    """Whether an adaptive schedule must fetch it, as it did the list's previous page."""
    rank: Rank = Rank.OTHER
    """By the page that links to it. What the crawl learns later may put it further back."""
    linked_in_header: bool = False
    """Whether the feed's previous page named it in a header."""
    url: str | None = None
    """What to fetch, for a page that is known by its position because its address has a cursor."""

    @property
    def is_start(self) -> bool:
        return self.kind is None

    @property
    def is_robots_txt(self) -> bool:
        """Whether this is a start address that names a robots.txt, for its sitemaps."""
        return self.is_start and urlsplit(self.address).path.endswith("/robots.txt")


class Frontier:
    """A queue per host. Likely feeds go first, so that the page limit falls on other pages."""

    def __init__(
        self, capacity: int, feeds: Container[str], rank: Callable[[FrontierEntry], Rank]
    ) -> None:
        """`capacity` limits the addresses of each rank. `feeds` are known XML."""
        self.entries: dict[str, FrontierEntry] = {}
        self._capacity, self._feeds, self._rank = capacity, feeds, rank
        self._queues: dict[str, list[tuple[Rank, int, int, str]]] = {}
        self._counts: Counter[tuple[Rank, bool]] = Counter()

    def add(self, entry: FrontierEntry, *, known: bool) -> bool:
        """Queue a new address, if it is `known` from the last run or within the capacity."""
        is_feed = (
            entry.address in self._feeds
            or entry.kind in (LinkKind.FEED, LinkKind.SITEMAP)
            or urls.looks_like_feed(entry.address)
        )
        rank = Rank.FEED if is_feed else self._rank(entry)
        group = rank, entry.kind is LinkKind.LISTED  # A long sitemap leaves room for links.
        if not known and self._counts[group] >= self._capacity:
            return False
        self._counts[group] += 1
        self.entries[entry.address] = entry
        queue = self._queues.setdefault(urls.host_of(entry.address), [])
        depth = entry.depth + entry.list_position // _LIST_PAGES_PER_DEPTH
        heapq.heappush(queue, (rank, depth, len(self.entries), entry.address))
        return True

    def take(self, busy: Container[str], last_rank: Rank) -> tuple[str, FrontierEntry] | None:
        """The next entry on a host that is not busy, with that host."""
        heads = ((self._head(q), host) for host, q in self._queues.items() if host not in busy)
        if (first := min(heads, default=None)) is None or first[0][0] > last_rank:
            return None
        host = first[1]
        *_, address = heapq.heappop(self._queues[host])
        if not self._queues[host]:
            del self._queues[host]
        return host, self.entries[address]

    def _head(self, queue: list[tuple[Rank, int, int, str]]) -> tuple[Rank, int, int, str]:
        """A queue's first item, once those whose rank has fallen have been moved back."""
        while (head := queue[0])[0] is not Rank.FEED:
            if (rank := self._rank(self.entries[head[-1]])) <= head[0]:
                break
            heapq.heapreplace(queue, (rank, *head[1:]))
        return head

    def replace(self, entry: FrontierEntry) -> None:
        """Record an entry that was visited out of turn."""
        host = urls.host_of(entry.address)
        if entry.address in self.entries and host in self._queues:
            self._queues[host] = sorted(i for i in self._queues[host] if i[-1] != entry.address)
            if not self._queues[host]:
                del self._queues[host]
        self.entries[entry.address] = entry

    def has_other_host(self, host: str) -> bool:
        return any(each != host for each in self._queues)

    @property
    def has_feeds(self) -> bool:
        return any(queue[0][0] is Rank.FEED for queue in self._queues.values())

    def waiting(self) -> list[FrontierEntry]:
        queued = sorted(item for queue in self._queues.values() for item in queue)
        return [self.entries[address] for *_, address in queued]


class CrawlScope:
    """A crawl's scope and patterns, applied to normalised URLs."""

    def __init__(self, crawl: CrawlSettings, *starts: str) -> None:
        """The starts are the registered address and where it redirects to."""
        self._scope = crawl.scope
        self._starts = [urlsplit(start) for start in starts]
        self._include, self._exclude = _Patterns(crawl.include), _Patterns(crawl.exclude)

    def skip_reason(self, link: Link) -> SkipReason | None:
        url = link.target
        # A site may keep its sitemaps anywhere. What they list must be in scope.
        if link.kind is not LinkKind.SITEMAP and not self._in_scope(url):
            return SkipReason.SCOPE
        if self._exclude.match(url):
            return SkipReason.PATTERN
        if link.kind in (LinkKind.SITEMAP, LinkKind.NEXT):
            return None
        if link.kind is not LinkKind.FEED and urls.looks_like_asset(url):
            return SkipReason.TYPE
        is_feed = link.kind is LinkKind.FEED or urls.looks_like_feed(url)
        if is_feed and not self.includes(url) and "sitemap" not in url.lower():
            return SkipReason.PATTERN
        if urls.looks_like_action(url):
            return SkipReason.ACTION
        return SkipReason.TRAP if urls.looks_endless(url) else None

    def includes(self, url: str) -> bool:
        """Whether XML at an address is loaded. Pages and sitemaps are followed regardless."""
        return not self._include or self._include.match(url)

    def _in_scope(self, url: str) -> bool:
        parts = urlsplit(url)
        for start in self._starts:
            if self._scope is CrawlExtent.DOMAIN:
                domain = (start.hostname or "").removeprefix("www.")
                inside = f".{parts.hostname}".endswith(f".{domain}")
            else:
                folder = start.path.rpartition("/")[0] if self._scope is CrawlExtent.FOLDER else ""
                inside = parts.netloc == start.netloc and parts.path.startswith(f"{folder}/")
            if inside:
                return True
        return False


class _Patterns:
    def __init__(self, patterns: tuple[str, ...]) -> None:
        self._patterns = patterns
        self._globs = re.compile("|".join(map(fnmatch.translate, patterns)))

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def match(self, url: str) -> bool:
        """Whether a pattern is a part of the URL, or a glob for it or for its path."""
        return bool(self) and any(map(self._match, {url, unquote(url)}))

    def _match(self, url: str) -> bool:
        rest = url.split("/", 3)[3]
        forms = (form for whole in (url, rest, f"/{rest}") for form in (whole, whole.split("?")[0]))
        return any(part in url for part in self._patterns) or any(map(self._globs.match, forms))
