"""A site's products before a run, and which of them the run has seen. It uses no database."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, count, repeat
from operator import is_not

_PAGE_SIZE = 1 << 12


class IdSet:
    """A compact set of product keys, which are mostly consecutive."""

    def __init__(self) -> None:
        self._pages: defaultdict[int, bytearray] = defaultdict(partial(bytearray, _PAGE_SIZE))

    def add(self, key: int) -> None:
        self._pages[key // _PAGE_SIZE][key % _PAGE_SIZE] = 1

    def add_if_new(self, key: int) -> bool:
        page, at = self._pages[key // _PAGE_SIZE], key % _PAGE_SIZE
        is_new, page[at] = not page[at], 1
        return is_new

    def update(self, keys: Iterable[int]) -> None:
        if isinstance(keys, IdSet):
            for number, page in keys._pages.items():
                self._pages[number] = _page(_bits(self._pages[number]) | _bits(page))
            return
        pages = self._pages
        for key in keys:
            pages[key // _PAGE_SIZE][key % _PAGE_SIZE] = 1

    def __sub__(self, other: "IdSet") -> "IdSet":
        result = IdSet()
        for number, page in self._pages.items():
            if left := _bits(page) & ~_bits(other._pages.get(number, b"")):
                result._pages[number] = _page(left)
        return result

    def discard(self, key: int) -> None:
        if key in self:
            self._pages[key // _PAGE_SIZE][key % _PAGE_SIZE] = 0

    def __contains__(self, key: int) -> bool:
        page = self._pages.get(key // _PAGE_SIZE)
        return page is not None and page[key % _PAGE_SIZE] == 1

    def __iter__(self) -> Iterator[int]:
        for number, page in sorted(self._pages.items()):
            yield from compress(count(number * _PAGE_SIZE), page)

    def highest(self) -> int:
        """No key is higher than this."""
        last = max(self._pages, default=None)
        return 0 if last is None else last * _PAGE_SIZE + self._pages[last].rfind(1)

    def __bool__(self) -> bool:
        return any(1 in page for page in self._pages.values())

    def __len__(self) -> int:
        return sum(page.count(1) for page in self._pages.values())


def _bits(page: bytes | bytearray) -> int:
    return int.from_bytes(page)


def _page(bits: int) -> bytearray:
    return bytearray(bits.to_bytes(_PAGE_SIZE))


class Inventory:
    """A site's open products, found by the fingerprint of the record that gave them."""

    def __init__(self) -> None:
        self.open = IdSet()
        self.priced = IdSet()
        self.seen = IdSet()
        self.skipped = IdSet()
        """The products that were seen without being rewritten."""
        self._fingerprints = array("q")
        """Sorted, with one for each open version. The next two arrays are in the same order."""
        self._products = array("q")
        self._siblings = array("q")

    def add_versions(
        self,
        fingerprints: Sequence[int],
        keys: Sequence[int],
        siblings: Sequence[int],
        prices: Sequence[int | None],
    ) -> None:
        """Add the next open versions in order of fingerprint, which is 0 if there is none."""
        self._fingerprints.extend(fingerprints)
        self._products.extend(keys)
        self._siblings.extend(siblings)
        self.open.update(keys)
        self.priced.update(compress(keys, map(is_not, prices, repeat(None))))

    def skip_nothing(self) -> None:
        """Have every record rewritten, even if it is unchanged."""
        del self._fingerprints[:], self._products[:], self._siblings[:]

    def with_open_version(self, keys: Iterable[int]) -> list[int]:
        """The products that have an open version, from before the run or from the run itself."""
        highest = max(self.open.highest(), self.seen.highest())  # New products are all above it.
        return [key for key in keys if key <= highest and (key in self.open or key in self.seen)]

    def missing(self) -> Iterator[int]:
        return iter(self.open - self.seen)

    def skip_record(self, fingerprint: int) -> bool:
        """Mark an unchanged record's products as skipped. False if it must be rewritten."""
        fingerprints, size = self._fingerprints, len(self._fingerprints)
        start = bisect_left(fingerprints, fingerprint)
        if start == size or fingerprints[start] != fingerprint or not fingerprint:
            return False
        end = start + 1
        while end < size and fingerprints[end] == fingerprint:
            end += 1
        if end - start == 1 == self._siblings[start]:  # The usual case, in a third of the time.
            if is_new := self.seen.add_if_new(key := self._products[start]):
                self.skipped.add(key)
            return is_new
        known = set(self._products[start:end])  # A dated sale has a version for each period.
        if len(known) != self._siblings[start] or any(map(self.seen.__contains__, known)):
            return False
        self.mark_skipped(known)
        return True

    def mark_skipped(self, keys: IdSet | set[int]) -> None:
        self.seen.update(keys)
        self.skipped.update(keys)
