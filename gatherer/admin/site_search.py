"""Finding sites by their words, state and tag, and sorting them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any
from urllib.parse import unquote

from gatherer.admin.failure_causes import failure_cause
from gatherer.admin.health import SiteHealth, health_of_sites
from gatherer.store.database import Database
from mapper.values.text import fold


class SiteState(StrEnum):
    """How a site is, the worst first. It may be in several states."""

    FAILED = "failed"
    HELD = "held"
    QUESTION = "question"
    STALE = "stale"
    INCOMPLETE = "incomplete"
    EMPTY = "empty"
    BUSY = "busy"
    NEW = "new"
    PAUSED = "paused"
    FINE = "fine"


def states_of(health: SiteHealth) -> list[SiteState]:
    is_broken = bool(health.failures or health.held)
    applies = {
        SiteState.FAILED: health.failures,
        SiteState.HELD: health.held,
        SiteState.QUESTION: health.questions,
        SiteState.STALE: health.stale,
        SiteState.INCOMPLETE: health.incomplete and not health.stale,
        SiteState.EMPTY: health.yields_nothing and not is_broken,
        SiteState.BUSY: health.job,
        SiteState.NEW: not (health.last_good or is_broken or health.job or health.site.parameters),
        SiteState.PAUSED: health.site.paused,
    }
    return [state for state, holds in applies.items() if holds] or [SiteState.FINE]


@dataclass(frozen=True)
class SiteFilter:
    """What a site must have. An empty part asks for nothing."""

    text: str = ""
    """Words, each of which is somewhere in the name, the address or a tag."""
    state: str = ""
    tag: str = ""
    cause: str = ""
    """The key of a `FailureCause`."""

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def names_in(self, database: Database) -> list[str]:
        return [health.site.name for health in self.select(health_of_sites(database))]

    def select(self, healths: Iterable[SiteHealth]) -> list[SiteHealth]:
        # `%20` is no word, yet a bulk action must not take it for an empty search.
        words = fold(unquote(self.text)).split() or self.text.split()
        return [
            health
            for health in healths
            if (not self.tag or self.tag.lower() in health.site.settings.tags)
            and (not self.state or self.state in states_of(health))
            and (not self.cause or self.cause == _cause_key(health))
            and (not words or all(map(_searched_text(health).__contains__, words)))
        ]


def _searched_text(health: SiteHealth) -> str:
    """The address is the masked one, so that a search tells nothing of a key."""
    site = health.site
    return fold(" ".join((site.name, unquote(str(site.source)), *site.settings.tags)))


def _cause_key(health: SiteHealth) -> str | None:
    return failure_cause(health.failed.cause or "").key if health.failed else None


def _next_run(health: SiteHealth) -> float:
    return health.site.next_run_at.timestamp() if health.site.next_run_at else float("inf")


_RANKS = {state: rank for rank, state in enumerate(SiteState)}
SORT_KEYS: dict[str, Callable[[SiteHealth], Any]] = {
    "name": lambda health: health.site.name.casefold(),
    "state": lambda health: _RANKS[states_of(health)[0]],
    "products": lambda health: -health.site.product_count,
    "last_run": lambda health: -health.last.id if health.last else 0,
    "next_run": _next_run,
    "newest": lambda health: -health.site.id,
}
