"""Estimates a rate of change from checks that show only whether something changed."""

import math
from dataclasses import dataclass
from datetime import timedelta

SHORTEST = timedelta(hours=1)
LONGEST = timedelta(days=30)
_KEPT = 0.9
"""The share of the old evidence that outlasts a check, so that a new rhythm is learned."""


@dataclass(frozen=True)
class Evidence:
    """Checks, those of them that found a change, and the seconds that they covered."""

    checks: float = 0
    changes: float = 0
    seconds: float = 0

    def after(self, gap: timedelta, *, changed: bool) -> "Evidence":
        """With one more check, which came `gap` after the last."""
        return Evidence(
            self.checks * _KEPT + 1,
            self.changes * _KEPT + changed,
            self.seconds * _KEPT + gap.total_seconds(),
        )

    @property
    def rate(self) -> float:
        """Changes per second, by Cho and Garcia-Molina's estimator, which allows for misses."""
        if self.seconds <= 0:
            return 0
        unchanged = (self.checks - self.changes + 0.5) / (self.checks + 0.5)
        return -math.log(unchanged) * self.checks / self.seconds

    @property
    def interval(self) -> timedelta:
        """Half the mean time between changes, but at most twice the gaps that were tried."""
        tried = 2 * self.seconds / self.checks if self.checks else 0
        seconds = min(0.5 / self.rate, tried) if self.rate > 0 else tried
        return min(max(timedelta(seconds=seconds), SHORTEST), LONGEST)
