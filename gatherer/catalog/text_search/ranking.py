"""The order of relevance of a plan's matches.

All matches are ordered roughly, and the first hundred are then scored in full. Both use only the
plan and the product itself, so later runs cannot reorder a cursor's pages.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Select, select

from gatherer.catalog.text_search.matches import TextMatches
from gatherer.catalog.text_search.plan import RESCORED, Plan
from gatherer.catalog.text_search.probes import SCORED_COLUMNS, AnyRow, score_row
from gatherer.catalog.text_search.rough_ranking import PER_POINT, RoughRanking
from gatherer.errors import InvalidError
from gatherer.store.statements import Condition, sql_template

Tests = Callable[[], Sequence[Condition]]

_FIRST, _REST = "first", "rest"


def ranked_positions(
    connection: Connection,
    matches: TextMatches,
    tests: Tests,
    filters: Sequence[Condition] | None,
    position: list[Any],
    wanted: int,
) -> Iterator[list[Any]]:
    """The positions of the next results after `position`. Each ends with the version's id.

    One among the first has the rough rank and id at which those end, and then its own rank.
    `tests` gives the conditions for a result. `filters` are those that a match must pass to be one,
    and are given if there are so many results that it pays to read only the best.
    """
    _check(position)
    plan = matches.plan
    if plan.is_small:
        rows = _every(*tests(), limit=2 * RESCORED + len(plan.related)).rows(connection)
        yield from _rescored(plan, rows, [0, 0], position, wanted)
        return
    ranking = RoughRanking(connection, matches)

    def following(after: Sequence[int], limit: int) -> Sequence[AnyRow]:
        best = None if filters is None else ranking.by_tiers(filters, after, limit)
        return ranking.by_sorting(tests(), after, limit) if best is None else best

    end = position[1:3]
    if not position or position[0] == _FIRST:
        # Regrouping may since have changed which offers stand for their groups.
        rows = following((), RESCORED * (2 if end else 1))
        if not rows and not end:
            return
        end = end or list(rows[-1][:2])
        first = [row for row in rows if list(row[:2]) <= end]
        found = _rescored(plan, first, end, position, wanted)
        yield from found
        if not (wanted := wanted - len(found)):
            return
    yield from ([_REST, *row[:2]] for row in following(end, wanted))


@sql_template
def _every(*tests: Condition, limit: Any) -> Select[Any]:
    return select(*SCORED_COLUMNS).where(*tests).limit(limit)


def _check(position: list[Any]) -> None:
    if position and (
        (position[0], len(position)) not in ((_FIRST, 5), (_REST, 3))
        or not all(isinstance(key, int) for key in position[1:])
    ):
        raise InvalidError("cursor", "This is not a cursor of a search.")


def _rescored(
    plan: Plan, rows: Sequence[AnyRow], end: list[int], position: list[Any], wanted: int
) -> list[list[Any]]:
    scorer, related = plan.scorer, plan.related
    after, ranked = tuple(position[3:]), []
    for row in rows:
        score = related[row.id] if row.id in related else score_row(scorer, row)
        if (keys := (len(row.title) - score * PER_POINT, row.id)) > after:
            ranked.append(keys)
    return [[_FIRST, *end, *keys] for keys in sorted(ranked)[:wanted]]
