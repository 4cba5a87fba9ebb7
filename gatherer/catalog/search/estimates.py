"""Counts a text's matches with little more than the text index, and estimates them if many."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sqlalchemy import Connection, exists, select, true, union_all

from gatherer.catalog.text_search.matches import TextMatches
from gatherer.store.conditions import count_of, first
from gatherer.store.history import Snapshot
from gatherer.store.statements import BoundSql, sql_template
from gatherer.store.tables.core import runs, sites, versions
from gatherer.store.text_index.sampling import LEVELS

EXACT_LIMIT = 10_000
"""Counts are exact for a search with at most so many results."""

_SAMPLE_SIZE = 2000
"""A sample has from one to two times as many matches, or else a quarter of all."""
_SIZING_LEVEL = 3
_MARGIN = 1.2
"""Chance does not lift an estimate so far above the limit."""
_MAX_HIDDEN = 10_000
_HIDDEN_PER_MATCH = 5
"""Listing so many hidden versions costs what reading one match does."""


class Total(NamedTuple):
    """The number of a search's results."""

    rows: int
    level: int = 0
    """If it is an estimate, that of the sample to count facets in."""
    is_sample_count: bool = False
    """Whether it is that sample's number of results, scaled."""


def unfiltered_total(
    connection: Connection, matches: TextMatches, at: Snapshot, *, exact: bool
) -> Total | None:
    """The index's own count, less the versions that a snapshot hides. None if it hides many."""
    hidden = _hidden(sequence=at.sequence, time=at.time)
    most = _MAX_HIDDEN if matches.may_be_many else _HIDDEN_PER_MATCH * matches.most
    if (count := count_of(first(hidden, limit=most)).scalar(connection)) >= most:
        return None
    without = hidden if count else None
    if exact or not matches.may_be_many:
        return Total(matches.count(without))
    if (rows := matches.count_up_to(EXACT_LIMIT + 1, without)) <= EXACT_LIMIT:
        return Total(rows)
    rows = max(matches.count(without, level=_SIZING_LEVEL) << _SIZING_LEVEL, rows)
    return Total(rows, _level_for(rows))


def sampled_total(matches: TextMatches, count: Callable[[BoundSql], int]) -> Total | None:
    """An estimate, given the results among some ids. None if they may be within the limit."""
    estimate = matches.count(level=_SIZING_LEVEL) << _SIZING_LEVEL
    level = LEVELS.stop
    while estimate >= _MARGIN * EXACT_LIMIT and (denser := _level_for(estimate)) < level:
        level = denser
        estimate = count(matches.sample(level)) << level
    return Total(estimate, level, True) if estimate >= _MARGIN * EXACT_LIMIT else None


def _level_for(matches: int) -> int:
    return min(max((matches // _SAMPLE_SIZE).bit_length() - 1, LEVELS[0]), LEVELS[-1])


@sql_template
def _hidden(*, sequence: Any, time: Any) -> Any:
    """The ids of the versions for which `is_visible_at` fails, each kind found by an index."""
    c, ids = versions.c, select(versions.c.id).correlate(None)
    is_closed = exists().where(runs.c.id == c.closed_run, runs.c.sequence <= sequence)
    of_a_site = runs.c.site_id.in_(select(sites.c.id))  # For the index.
    unpublished = of_a_site & (runs.c.left_rows == true()) & (runs.c.sequence + 0).is_(None)
    return union_all(
        ids.where(c.closed_run > 0, is_closed),
        ids.where(c.opened_run.in_(select(runs.c.id).where(unpublished))),
        ids.where(c.opened_run.in_(select(runs.c.id).where(runs.c.sequence > sequence))),
        ids.where(c.valid_from > time),
        ids.where(c.valid_until <= time),
    )
