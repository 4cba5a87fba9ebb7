"""The order of a shop's pages in a crawl, so that the page limit falls on those that add least."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Set
from typing import NamedTuple

from gatherer.sources.crawl.frontier import FrontierEntry, Rank
from gatherer.sources.pagination import html_pagers
from gatherer.sources.pagination.vocabulary import plain_name, words
from gatherer.store.fetching.links import LinkKind
from mapper.html.links import url_key

_MAX_REPEATS = 4
"""After this many narrower lists in a row with no new product, the others like them go last."""
_PRODUCT_STREAK = 10
"""After this many product pages in a row, the others like them count as product pages."""


class PageContents(NamedTuple):
    """What a page sells."""

    tiles: Set[str] = frozenset()
    """The `url_key`s of the products of its main list."""
    is_product_page: bool = False


class _Address(NamedTuple):
    """An address without its page number."""

    path: str
    parameters: frozenset[str]

    @classmethod
    def of(cls, address: str) -> "_Address":
        path, _, query = url_key(address).partition("?")
        parts = (p for p in query.split("&") if p and not html_pagers.has_page_number(f"?{p}"))
        return cls(path.removesuffix(".html"), frozenset(parts))

    def parents(self) -> Iterator[str]:
        """The paths above this one, nearest first, without the site's root."""
        path = self.path
        while "/" in (path := path.rpartition("/")[0]):
            yield path


class CrawlOrder:
    """Ranks addresses by what the crawl has found so far on pages like them."""

    def __init__(self, max_pages: int, known: Container[str], product_pages: Set[str]) -> None:
        """`known` are the last good run's documents, and `product_pages` some of those."""
        self._known, self._product_pages = known, product_pages
        self._max_empty = max(10, max_pages // 10)
        self._tiles: set[str] = set()
        self._lists: defaultdict[str, set[frozenset[str]]] = defaultdict(set)
        self._gave_new: set[str] = set()
        """The addresses and paths of the lists that had a product which no earlier one had."""
        self._repeats, self._products, self._empty = (Counter[object]() for _ in range(3))
        self._selling: set[object] = set()

    def record(self, entry: FrontierEntry, contents: PageContents) -> None:
        """Learn from a page, before its links are queued."""
        address, shape = _Address.of(entry.address), _shape(entry)
        if not (contents.tiles or contents.is_product_page):
            self._empty[shape] += 1
            return
        self._selling.add(shape)
        self._products[shape] = 0 if contents.tiles else self._products[shape] + 1
        if contents.tiles:
            is_new = not contents.tiles <= self._tiles
            is_first_page = not html_pagers.has_page_number(entry.address)
            if is_first_page and (narrowing := self._narrowing(address)):
                self._repeats[narrowing] = 0 if is_new else self._repeats[narrowing] + 1
            self._tiles.update(contents.tiles)
            self._lists[address.path].add(address.parameters)
            self._gave_new.update([entry.address, address.path] if is_new else [])

    def link_rank(self, at: FrontierEntry, link: FrontierEntry, *, is_next: bool) -> Rank:
        """The rank that a new address has by the page that links to it."""
        if link.list_position and at.address in self._gave_new:
            # A number may also be a size or a page's length.
            is_page = is_next or html_pagers.has_page_number(link.address)
            if is_page or not self._narrowing(_Address.of(link.address)):
                return Rank.LISTING
        in_sitemap = link.kind is LinkKind.LISTED and bool(self._product_pages)
        on_product_page = bool(self._tiles) and url_key(at.address) in self._tiles
        is_new = link.address not in self._known
        return Rank.UNLISTED_PRODUCT if is_new and (in_sitemap or on_product_page) else Rank.OTHER

    def rank(self, entry: FrontierEntry) -> Rank:
        if not (self._selling or self._product_pages):
            return entry.rank
        is_listed = url_key(entry.address) in self._tiles
        if entry.address in self._product_pages or (is_listed and entry.address in self._known):
            return Rank.KNOWN_PRODUCT
        if is_listed:
            return Rank.LISTED_PRODUCT
        if entry.rank is Rank.LISTING:
            return entry.rank
        shape = _shape(entry)
        if self._tiles and self._is_permutation(_Address.of(entry.address)):
            return Rank.PERMUTATION
        if self._tiles and shape not in self._selling and self._empty[shape] >= self._max_empty:
            return Rank.NO_PRODUCTS
        is_product = self._products[shape] >= _PRODUCT_STREAK and entry.address not in self._known
        return Rank.UNLISTED_PRODUCT if is_product else entry.rank

    def _is_permutation(self, address: _Address) -> bool:
        """Whether an address sorts or filters a list that was read, or is a view of a product."""
        if address.parameters and address.path in self._tiles:
            return True
        narrowing = self._narrowing(address)
        if isinstance(narrowing, frozenset) and any(map(_is_list_option, narrowing)):
            return True
        return self._repeats[narrowing] >= _MAX_REPEATS

    def _narrowing(self, address: _Address) -> frozenset[str] | str | None:
        """The names of the parameters that an address adds to a list's, or the list it is under."""
        wider = [each for each in self._lists.get(address.path, ()) if each < address.parameters]
        if wider:
            added = address.parameters - min(wider, key=lambda each: (len(each), sorted(each)))
            return frozenset(parameter.partition("=")[0] for parameter in added)
        above = [path for path in address.parents() if path in self._lists]
        return next(
            (path for path in above if path in self._gave_new), above[-1] if above else None
        )


def _is_list_option(parameter: str) -> bool:
    name = plain_name(parameter)
    return name in words("list_options") or any(word in name for word in words("in_list_options"))


def _shape(entry: FrontierEntry) -> tuple[object, ...]:
    """Equal for addresses that are likely to be pages of one kind."""
    if entry.list_start:
        return (entry.list_start,)
    path, _, query = url_key(entry.address).partition("?")
    names = frozenset(parameter.partition("=")[0] for parameter in query.split("&"))
    folders = path.split("/")[1:-1]
    return entry.kind is LinkKind.LISTED, *folders[:1], len(folders), names
