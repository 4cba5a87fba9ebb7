"""The rough order of a plan's matches, by the zones that have each word.

A match earns one of a few numbers of points for each word, so matches fall into tiers, and within
a tier the shorter title wins. Where the index is kept in that order, many matches are read tier by
tier until the best are known. Otherwise the database sorts them all, with the same result.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, product
from operator import itemgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, case, func, select

from gatherer.catalog.text_search.accessories import MAYBE, SURELY
from gatherer.catalog.text_search.matches import TextMatches
from gatherer.catalog.text_search.plan import Plan
from gatherer.catalog.text_search.probes import SCORED_COLUMNS, AnyRow
from gatherer.catalog.text_search.scoring import FULL_SCORE, wants_accessory
from gatherer.catalog.text_search.spellings import SearchWord
from gatherer.store.conditions import is_in, is_not
from gatherer.store.connections.dialects import sorts_after
from gatherer.store.statements import BoundSql, Condition, sql_template
from gatherer.store.tables.core import versions
from gatherer.store.text_index.backends import text_index
from gatherer.store.text_index.interface import Scale
from gatherer.store.text_index.terms import Clause, Phrase, SearchZone, Tier

PER_POINT = 1000
"""More than any title's length, which breaks ties."""

_c = versions.c
_MAX_RANKED_WORDS = 5
_ACCESSORY_PENALTY = {MAYBE: 10, SURELY: 450}
_MAX_TIERED_WORDS = 2
"""More words have so many tiers that only the best is asked for."""
_START = -(2**62), 0
_order = itemgetter(0, 1)


class RoughRanking:
    """Each row that it gives has a rank, of which lower is better, then the `SCORED_COLUMNS`."""

    def __init__(self, connection: Connection, matches: TextMatches) -> None:
        self._connection, self._index, self._matches = connection, text_index(connection), matches
        self._penalizes = not wants_accessory(matches.plan.words)
        related = list(matches.plan.related)
        self._is_related = is_in(_c.id, values=related) if related else None
        self._scales = list(map(self._simplified, _scales(matches.plan)))

    def by_sorting(
        self, tests: Sequence[Condition], after: Sequence[int], limit: int
    ) -> Sequence[AnyRow]:
        """The next rows after a rank and id, if any. The tests must limit them to the matches."""
        score = self._index.score(self._connection, self._scales, self._matches.clauses)
        rank = _rank(score, self._penalizes, self._is_related)
        follows = [_follows(rank, rank=after[0], id=after[1])] if after else []
        return _sorted(rank, *tests, *follows, limit=limit).rows(self._connection)

    def by_tiers(
        self, tests: Sequence[Condition], after: Sequence[int], limit: int
    ) -> Sequence[AnyRow] | None:
        """The same rows, with tests that use no index. None if sorting is the way."""
        after, best = after or _START, list[AnyRow]()
        if self._is_related:
            rank = _rank(_points(points=0), False, self._is_related)
            follows = _follows(rank, rank=after[0], id=after[1])
            related = _sorted(rank, self._is_related, follows, *tests, limit=limit)
            best += related.rows(self._connection)
            tests = [*tests, is_not(self._is_related)]
        for score, tiers in self._tiers():
            missing = limit - sum(row[0] < -score * PER_POINT for row in best)
            if missing <= 0:
                break
            found = self._index.in_ranking_order(self._connection, tiers) if tiers else None
            if found is None:
                return None
            best += self._best_of(self._matches.restricted(found), score, tests, after, missing)
        return sorted(best, key=_order)[:limit]

    def _tiers(self) -> Iterator[tuple[int, list[Tier]]]:
        """Each score from the highest, with the tiers that earn it, if those are asked for."""
        choices = [range(len(scale)) for scale in self._scales]
        if len(choices) > _MAX_TIERED_WORDS:
            highest = self._score([0] * len(choices))
            least_loss = min(scale[0][1] - scale[1][1] for scale in self._scales)
            yield highest, [self._tier([0] * len(choices))]
            yield highest - least_loss, []
            return
        every = sorted(product(*choices), key=self._score, reverse=True)
        for score, equal in groupby(every, self._score):
            yield score, list(map(self._tier, equal))

    def _score(self, steps: Sequence[int]) -> int:
        return sum(scale[at][1] for scale, at in zip(self._scales, steps, strict=True))

    def _tier(self, steps: Sequence[int]) -> Tier:
        """The matches that reach one step of each word's scale, and not the step above it."""
        pairs = list(zip(self._scales, steps, strict=True))
        implied = [scale[-1][0] for scale in self._scales]
        unranked = [clause for clause in self._matches.clauses if clause not in implied]
        reached = [self._gain(scale, at) for scale, at in pairs]
        return Tier(reached + unranked, [scale[at - 1][0] for scale, at in pairs if at])

    def _gain(self, scale: Scale, at: int) -> Clause:
        """A step, less the phrases that the one above rules out. The rest are often far rarer."""
        (phrases, zone), (above, its_zone) = scale[at][0], scale[at - 1][0]
        if not at or zone is not its_zone:
            return phrases, zone
        own, theirs = (self._index.simplified(self._connection, p) for p in (phrases, above))
        return [phrase for phrase in own if phrase not in theirs] or own, zone

    def _best_of(
        self,
        found: BoundSql,
        score: int,
        tests: Sequence[Condition],
        after: Sequence[int],
        wanted: int,
    ) -> list[AnyRow]:
        """Rows by their titles' length, until `wanted` of them have no penalty."""
        rank = _rank(_points(points=score), self._penalizes, None)
        tests = [*tests, _follows(rank, rank=after[0], id=after[1])]
        rows: list[AnyRow] = []
        limit = wanted
        while True:
            rest = _in_order(found, rank, *tests, offset=len(rows), limit=limit)
            more = rest.rows(self._connection)
            rows += more
            wanted -= sum(row[0] < (1 - score) * PER_POINT for row in more)
            if wanted <= 0 or len(more) < limit:
                return rows
            limit *= 4

    def _simplified(self, scale: Scale) -> Scale:
        """Without the steps that no more matches reach than the one above."""
        steps: dict[object, tuple[Clause, int]] = {}
        for (phrases, zone), points in scale:
            key = frozenset(self._index.simplified(self._connection, phrases)), zone
            steps.setdefault(key, ((phrases, zone), points))
        return list(steps.values())


def _scales(plan: Plan) -> list[Scale]:
    weighted = [(plan.weights[at], w) for at, w in enumerate(plan.words) if at not in plan.ignored]
    weighted = sorted(weighted, key=lambda pair: -pair[0])[:_MAX_RANKED_WORDS]
    total = sum(weight for weight, _ in weighted)
    return [_scale(word, FULL_SCORE * weight // total) for weight, word in weighted]


def _scale(word: SearchWord, points: int) -> Scale:
    exact = list(dict.fromkeys(Phrase(phrase.terms) for phrase in word.spellings))
    whole = [*exact, *word.variants]
    steps = [
        ((exact, SearchZone.TITLE), 100),
        ((whole, SearchZone.TITLE), 92),
        ((whole, SearchZone.NAMES), 80),
        ((word.phrases, SearchZone.NAMES), 50),
        ((word.phrases, SearchZone.ANYWHERE), 0),
    ]
    return [(clause, points * percent // 100) for clause, percent in steps]


@sql_template
def _points(*, points: Any) -> Any:
    return points


@sql_template
def _rank(score: Any, penalizes: bool, is_related: Any) -> Any:
    """It is on the scale of the full score, but needs only the index."""
    if penalizes:
        score -= case(_ACCESSORY_PENALTY, value=_c.accessory, else_=0)
    if is_related is not None:
        score = case((is_related, FULL_SCORE // 2), else_=score)
    return func.length(_c.title) - score * PER_POINT


@sql_template
def _follows(own: Any, **last: Any) -> ColumnElement[bool]:
    return sorts_after([own, _c.id], [last["rank"], last["id"]])


@sql_template
def _sorted(rank: Any, *tests: Condition, limit: Any) -> Select[Any]:
    rank = rank.label("relevance")  # So that ORDER BY names it, and does not work it out again.
    return select(rank, *SCORED_COLUMNS).where(*tests).order_by(rank, _c.id).limit(limit)


@sql_template
def _in_order(found: Select[Any], rank: Any, *tests: Condition, offset: Any, limit: Any) -> Any:
    """A join that the text index leads, so that the limit ends the work early."""
    ids = found.subquery()
    rows = select(rank.label("relevance"), *SCORED_COLUMNS).where(*tests)
    rows = rows.join_from(ids, versions, _c.id == ids.c.id).order_by(ids.c.place)
    return rows.limit(limit).offset(offset).execution_options(**found.get_execution_options())
