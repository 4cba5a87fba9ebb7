"""Whether two shares differ by more than chance would explain."""

from math import exp, lgamma
from typing import NamedTuple

ALPHA = 1e-4
"""The level of each test. It is low because one check runs hundreds of tests."""
UNLIKELY = 0.01
"""The level where something has occurred that never did before."""
RULE = 20
"""What held in so many records is a rule, and an exception to it is worth reporting."""

_CORRELATION = 0.002
"""Records come sorted and in bursts, so that any number of them is worth at most 500."""


class Share(NamedTuple):
    """So many cases among so many."""

    hits: int
    total: int

    @property
    def rate(self) -> float:
        return self.hits / self.total if self.total else 0.0

    @property
    def rest(self) -> "Share":
        return Share(self.total - self.hits, self.total)

    def __str__(self) -> str:
        return f"{self.hits:,} of {self.total:,}"


class Units(NamedTuple):
    """How many records, or documents, each side has. Elements within one are not independent."""

    before: int
    after: int

    def chance_of_rise(self, before: Share, after: Share) -> float:
        """The p-value of Fisher's exact test, one-sided, at the effective sample sizes."""
        if after.rate <= before.rate:
            return 1.0
        old, new = _effective(before, self.before), _effective(after, self.after)
        hits, total = old.hits + new.hits, old.total + new.total
        tables = (
            _log_choose(new.total, count) + _log_choose(old.total, hits - count)
            for count in range(new.hits, min(hits, new.total) + 1)
        )
        whole = _log_choose(total, hits)
        return sum(exp(table - whole) for table in tables)

    def rose(self, before: Share, after: Share) -> bool:
        return self.chance_of_rise(before, after) < ALPHA

    def fell(self, before: Share, after: Share) -> bool:
        return self.rose(before.rest, after.rest)


def _effective(share: Share, units: int) -> Share:
    """Scale a share down by Kish's design effect."""
    size = min(share.total, units)
    size = round(size / (1 + _CORRELATION * (size - 1)))
    return Share(round(share.rate * size), size)


def _log_choose(whole: int, part: int) -> float:
    return lgamma(whole + 1) - lgamma(part + 1) - lgamma(whole - part + 1)
