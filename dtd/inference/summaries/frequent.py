"""The commonest items of a stream: the summary of Misra and Gries, with each item's own error."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dtd.inference.summaries.counting import CannotReviseError, add_to, take_from


@dataclass
class FrequentItems:
    """Exact up to `capacity` distinct items.

    Beyond that, an item that makes up more than `2 / capacity` of the stream is always kept.
    """

    capacity: int
    counts: dict[str, int] = field(default_factory=dict)
    """How often each kept item occurred at least."""
    error: int = 0
    """How often an item that is not kept can have occurred."""
    excess: dict[str, int] = field(default_factory=dict)
    """By how much a kept item can exceed `error`. Empty while the counts are exact."""

    @property
    def complete(self) -> bool:
        """Whether `counts` has every item, with its exact count."""
        return not self.error

    def at_most(self, item: str) -> int:
        return self.error + self._excess.get(item, 0)

    def ranked(self) -> list[tuple[str, int]]:
        """The kept items and their counts, commonest first."""
        return sorted(self.counts.items(), key=lambda pair: (-pair[1], pair[0]))

    def add(self, counts: Mapping[str, int]) -> None:
        if self.error:
            add_to(self.excess, counts)
        add_to(self.counts, counts)
        self._prune()

    def merge(self, other: "FrequentItems") -> None:
        if self.error or other.error:
            self.excess = self.excess if self.error else dict(self.counts)
            add_to(self.excess, other._excess)
            self.error += other.error
        add_to(self.counts, other.counts)
        self._prune()

    def revise(self, removed: "FrequentItems", added: "FrequentItems", total: int) -> None:
        """`total` is the length of the revised stream, which bounds the error allowed."""
        if self.complete and removed.complete:
            take_from(self.counts, removed.counts)
        elif self.complete:
            raise CannotReviseError
        else:
            for item in list(self.counts):
                self.counts[item] = max(self.counts[item] - removed.at_most(item), 0)
                self.excess[item] -= removed.counts.get(item, 0)
                if self.excess[item] <= 0:
                    del self.counts[item], self.excess[item]
        self.merge(added)
        if self.error * self.capacity > 2 * total:
            raise CannotReviseError

    @property
    def _excess(self) -> dict[str, int]:
        return self.excess if self.error else self.counts

    def _prune(self) -> None:
        if len(self.counts) > self.capacity:
            excess = self._excess
            cut = sorted(excess.values())[-1 - self.capacity // 2]
            self.excess = {item: count - cut for item, count in excess.items() if count > cut}
            self.counts = {item: self.counts[item] for item in self.excess}
            self.error += cut
