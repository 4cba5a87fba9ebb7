"""A plan's matches, and their order of relevance.

The database orders all matches roughly, and the first hundred are then scored in full. Both use
only the plan and the product itself, so later runs cannot reorder a cursor's pages.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, case, func, literal, select, union

from gatherer.catalog.text_search.accessories import MAYBE, SURELY
from gatherer.catalog.text_search.plan import RESCORED, Plan
from gatherer.catalog.text_search.probes import SCORED_COLUMNS, AnyRow, score_row
from gatherer.catalog.text_search.scoring import FULL_SCORE, Scorer, wants_accessory
from gatherer.catalog.text_search.spellings import SearchWord
from gatherer.errors import InvalidError
from gatherer.store.connections.dialects import sorts_after
from gatherer.store.tables.core import versions
from gatherer.store.text_index.backends import Scale, text_index
from gatherer.store.text_index.terms import Phrase, SearchZone

_c = versions.c
_MAX_RANKED_WORDS = 5
_PER_POINT = 1000
"""More than any title's length, which breaks ties."""
_ACCESSORY_PENALTY = {MAYBE: 10, SURELY: 450}
_FIRST, _REST = "first", "rest"


def matching_ids(connection: Connection, plan: Plan) -> Select[Any]:
    """The ids of the versions that match, published or not.

    Each facet and each currency takes a statement of its own, so several terms are looked up once
    for them all.
    """
    index = text_index(connection)
    clauses = [(word.phrases, SearchZone.ANYWHERE) for word in plan.required]
    ids = index.matching(clauses)
    if sum(len(word.typed.terms) for word in plan.required) > 1:
        ids = index.materialized(connection, ids)
    if not plan.related:
        return ids
    both = union(ids, select(_c.id).where(_c.id.in_(plan.related)).correlate(None))
    return select(both.subquery().c[0]).execution_options(**ids.get_execution_options())


def ranked_positions(
    connection: Connection,
    plan: Plan,
    tests: Sequence[ColumnElement[bool]],
    position: list[Any],
    wanted: int,
) -> Iterator[list[Any]]:
    """The positions of the next results after `position`. Each ends with the version's id.

    One among the first has the rough rank and id at which those end, and then its own rank.
    """
    _check(position)
    if plan.is_small:
        every = select(*SCORED_COLUMNS).where(*tests).limit(2 * RESCORED + len(plan.related))
        rows = connection.execute(every).all()
        yield from _rescored(plan, rows, [0, 0], position)[:wanted]
        return
    keys = [_rough_rank(connection, plan), _c.id]
    ordered = select(keys[0]).where(*tests).order_by(*keys)
    end = position[1:3]
    if not position or position[0] == _FIRST:
        first = ordered.add_columns(*SCORED_COLUMNS)
        first = first.where(~sorts_after(keys, list(map(literal, end)))) if end else first
        # Regrouping may since have changed which offers stand for their groups.
        rows = connection.execute(first.limit(RESCORED * (2 if end else 1))).all()
        if not rows and not end:
            return
        end = end or list(rows[-1][:2])
        found = _rescored(plan, rows, end, position)[:wanted]
        yield from found
        if not (wanted := wanted - len(found)):
            return
    rest = ordered.add_columns(_c.id).where(sorts_after(keys, list(map(literal, end))))
    yield from ([_REST, *row] for row in connection.execute(rest.limit(wanted)).all())


def _check(position: list[Any]) -> None:
    if position and (
        (position[0], len(position)) not in ((_FIRST, 5), (_REST, 3))
        or not all(isinstance(key, int) for key in position[1:])
    ):
        raise InvalidError("cursor", "This is not a cursor of a search.")


def _rescored(
    plan: Plan, rows: Sequence[AnyRow], end: list[int], position: list[Any]
) -> list[list[Any]]:
    scorer, related = Scorer(plan.words, plan.weights), plan.related

    def rank(row: AnyRow) -> int:
        score = related[row.id] if row.id in related else score_row(scorer, row)
        return len(row.title) - score * _PER_POINT

    ranked = sorted([rank(row), row.id] for row in rows)
    return [[_FIRST, *end, *keys] for keys in ranked if keys > position[3:]]


def _rough_rank(connection: Connection, plan: Plan) -> ColumnElement[Any]:
    """Lower is better. It is on the scale of the full score, but needs only the index."""
    weighted = [(plan.weights[at], w) for at, w in enumerate(plan.words) if at not in plan.ignored]
    weighted = sorted(weighted, key=lambda pair: -pair[0])[:_MAX_RANKED_WORDS]
    total = sum(weight for weight, _ in weighted)
    scales = [_scale(word, FULL_SCORE * weight // total) for weight, word in weighted]
    score = text_index(connection).score(_c.id, scales)
    if not wants_accessory(plan.words):
        score -= case(_ACCESSORY_PENALTY, value=_c.accessory, else_=0)
    if plan.related:
        score = case((_c.id.in_(plan.related), FULL_SCORE // 2), else_=score)
    # With a label, ORDER BY names it and does not work it out again.
    return (func.length(_c.title) - score * _PER_POINT).label("relevance")


def _scale(word: SearchWord, points: int) -> Scale:
    exact = list(dict.fromkeys(Phrase(phrase.terms) for phrase in word.spellings))
    steps = [((exact, SearchZone.TITLE), 100)]
    if word.variants:
        steps.append(((list(word.variants), SearchZone.TITLE), 92))
    steps.append((([*exact, *word.variants], SearchZone.NAMES), 80))
    if any(phrase.prefix for phrase in word.spellings):
        steps.append(((word.phrases, SearchZone.NAMES), 50))
    return [(clause, points * percent // 100) for clause, percent in steps]
