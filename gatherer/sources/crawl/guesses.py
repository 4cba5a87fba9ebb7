"""Learns how a shop writes its addresses, where its embedded state has only slugs and numbers.

Each usual pattern is tried on a few addresses. The first that leads to something new is the shop's,
and only its other addresses are fetched.
"""

from collections import Counter, defaultdict
from collections.abc import Container

from gatherer.sources.crawl.frontier import FrontierEntry
from gatherer.sources.crawl.order import PageContents
from gatherer.store.fetching.links import Link

_MAX_PROBES = 3
_MAX_WAITING = 50_000
"""For each pattern."""

Waiting = tuple[FrontierEntry, Link]
"""A guessed link, and the page that it comes from."""


def is_page_guess(link: Link) -> bool:
    """Whether a guessed link is for a list's next page."""
    return _target(link.text or "") == "page"


def _target(pattern: str) -> str:
    return pattern.partition(" ")[0]


class AddressGuesses:
    """The guessed links of one crawl. A link's text is its target and pattern: `product /p/*`."""

    def __init__(self, known: Container[str]) -> None:
        """`known` are the last good run's documents, which need no trial."""
        self._known = known
        self._confirmed: dict[str, str] = {}
        self._probes: dict[str, str] = {}
        self._probe_counts: Counter[str] = Counter()
        self._tried: set[str] = set()
        self._waiting: defaultdict[str, dict[str, Waiting]] = defaultdict(dict)
        self._next_pages: defaultdict[str, set[str]] = defaultdict(set)
        self._contents: set[object] = set()
        self._lists: set[int] = set()

    def note_next_page(self, at: FrontierEntry, link: Link) -> None:
        self._next_pages[at.address].add(link.target)

    def admits(self, at: FrontierEntry, link: Link) -> bool:
        """Whether to follow a guessed link now. If not, it waits for its pattern's trial."""
        pattern, address = link.text or "", link.target
        if confirmed := self._confirmed.get(_target(pattern)):
            return pattern == confirmed or address in self._known
        if address in self._tried:
            return False
        if address in self._known or self._probe_counts[pattern] < _MAX_PROBES:
            self._tried.add(address)
            self._probes[address] = pattern
            self._probe_counts[pattern] += address not in self._known
            return True
        if len(self._waiting[pattern]) < _MAX_WAITING:
            self._waiting[pattern].setdefault(address, (at, link))
        return False

    def forget(self, address: str) -> None:
        """Note that a page links to an address, which is then no guess."""
        self._probes.pop(address, None)

    def judge(
        self, address: str, content: object, contents: PageContents | None
    ) -> list[Waiting] | None:
        """Learn from a visit. Returns the links that it frees, or None if it was a wrong guess.

        Many shops answer any address with their home page, and ignore an unknown parameter.
        """
        pattern = self._probes.pop(address, None)
        is_fresh = contents is not None and content not in self._contents
        tiles = frozenset(contents.tiles if contents else ())
        is_new_list = bool(tiles) and hash(tiles) not in self._lists
        is_product_page = bool(contents and contents.is_product_page)
        self._contents.add(content)
        if pattern:
            target = _target(pattern)
            is_hit = is_fresh and (is_product_page if target == "product" else is_new_list)
            if is_hit and self._confirmed.setdefault(target, pattern) == pattern:
                self._note_list(tiles)
                return list(self._waiting.pop(pattern, {}).values())
            # A category may hold only other categories.
            may_lead_on = is_fresh and target == "category" and not (tiles or is_product_page)
            is_right = self._confirmed.get(target) == pattern
            if not (may_lead_on or is_right or address in self._known):
                return None
        self._note_list(tiles)
        return []

    def _note_list(self, tiles: frozenset[str]) -> None:
        self._lists.update([hash(tiles)] if tiles else [])

    def cut_lists(self, visited: Container[str], start: str) -> list[str]:
        """The pages whose list goes on, at an address that no pattern gave."""
        cut = (at for at, tried in self._next_pages.items() if not any(a in visited for a in tried))
        # Beside other lists, the home page's is a selection.
        return sorted(at for at in cut if at != start or len(self._lists) < 2)
