"""Learns how a shop writes its addresses, where its embedded state has only slugs and numbers.

Each usual pattern is tried on a few addresses. The first that leads to something new is the shop's,
and only its other addresses are fetched.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence

from gatherer.sources.crawl.frontier import FrontierEntry
from gatherer.sources.crawl.order import PageContents
from gatherer.store.fetching.links import Link, LinkKind

_MAX_PROBES = 3
_MAX_WAITING = 50_000
"""For each pattern."""

Waiting = tuple[FrontierEntry, Link]
"""A guessed link, and the page that it comes from."""


def is_page_guess(link: Link) -> bool:
    """Whether a guessed link is for a list's next page."""
    return link.kind is LinkKind.GUESS and _target(link.text or "") == "page"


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
        self._start_links = frozenset[str]()
        self._has_listing = False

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
        self, address: str, content: object, contents: PageContents | None, links: Sequence[Link]
    ) -> list[Waiting] | None:
        """Learn from a visit. Returns the links that it frees, or None if it was a wrong guess.

        Many shops answer any address with their home page, and ignore an unknown parameter.
        """
        pattern = self._probes.pop(address, "")
        target = _target(pattern)
        is_fresh = contents is not None and content not in self._contents
        tiles, is_product_page = contents or PageContents()
        # A list with no prices has no tiles, and is known by the links that the start page lacks.
        targets = frozenset(link.target for link in links if not is_page_guess(link))
        if not self._contents:
            self._start_links = targets
        listed = frozenset(tiles) or targets - self._start_links
        is_new_list = bool(listed) and hash(listed) not in self._lists and not is_product_page
        is_hit = is_fresh and (is_product_page if target == "product" else is_new_list)
        if pattern and is_hit:
            self._confirmed.setdefault(target, pattern)
        is_right = self._confirmed.get(target) == pattern
        self._contents.add(content)
        if pattern and not is_right and address not in self._known:
            return None
        self._lists.add(hash(listed))
        self._has_listing |= bool(tiles) and len(self._contents) > 1
        return list(self._waiting.pop(pattern, {}).values()) if is_right else []

    def cut_lists(self, visited: Container[str], start: str) -> list[str]:
        """The pages whose list goes on, at an address that no pattern gave."""
        cut = (at for at, tried in self._next_pages.items() if not any(a in visited for a in tried))
        # Beside other lists, the home page's is a selection.
        return sorted(at for at in cut if at != start or not self._has_listing)
