"""Learns in a run which kinds of doubtful page gain from rendering, by trying a few of each."""

from collections import Counter
from urllib.parse import urlsplit

_MAX_MISSES_OF_KIND = 3
_MAX_MISSES = 12


class RenderProbes:
    """A page's kind is the names of its empty slots, and the first folder of its address."""

    def __init__(self) -> None:
        self._proven: set[frozenset[str]] = set()
        self._misses: Counter[tuple[frozenset[str], str]] = Counter()

    def is_proven(self, slots: frozenset[str]) -> bool:
        """Whether a page with these slots has gained from rendering."""
        return slots in self._proven

    def may_try(self, slots: frozenset[str], address: str) -> bool:
        has_tries = self._misses[slots, _folder(address)] < _MAX_MISSES_OF_KIND
        return self.is_proven(slots) or (has_tries and self._misses.total() < _MAX_MISSES)

    def record(self, slots: frozenset[str], address: str, *, gained: bool) -> None:
        if gained:
            self._proven.add(slots)
        elif not self.is_proven(slots):
            self._misses[slots, _folder(address)] += 1


def _folder(address: str) -> str:
    folder, slash, _ = urlsplit(address).path.strip("/").partition("/")
    return folder if slash else ""
