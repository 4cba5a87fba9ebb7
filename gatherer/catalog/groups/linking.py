"""Keeps the stored descriptions, their index keys and their scored pairs in step."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from sqlalchemy import Connection, bindparam, select

from gatherer.catalog.groups.key_index import KeyIndex
from gatherer.catalog.groups.matching.blocking import MIN_SHARED_WEIGHT, key_weight
from gatherer.catalog.groups.matching.items import Description
from gatherer.catalog.groups.matching.matcher import Matcher
from gatherer.catalog.groups.steps import Step, advance, require_step, waiting_for
from gatherer.run.leases import Lease
from gatherer.store.database import IDS, execute_in_batches, insert_rows
from gatherer.store.tables.groups import candidate_pairs, descriptions

_SEARCHED_AT_ONCE = 2500
_SCORED_AT_ONCE = 500
_MAX_CACHED = 16_000
"""Parsed descriptions. With their keys' postings, they are most of the job's memory."""

_COLUMNS = ("id", *Description._fields)
_SELECT = select(*descriptions.c[_COLUMNS]).where(descriptions.c.id.in_(IDS))
_DELETE = descriptions.delete().where(descriptions.c.id.in_(IDS))
_SELECT_UNSCORED = select(descriptions.c.id).where(
    descriptions.c.id.in_(IDS), descriptions.c.pending + 0 == Step.SCORE.value
)
_ENDS = candidate_pairs.c.one_id, candidate_pairs.c.other_id
_IS_PAIR = (_ENDS[0] == bindparam("one")) & (_ENDS[1] == bindparam("other"))

Pair = tuple[int, int]
Scores = dict[Pair, float | None]


def load_descriptions(connection: Connection, ids: Iterable[int]) -> dict[int, Description]:
    rows = execute_in_batches(connection, _SELECT, ids)
    return {row[0]: Description._make(row[1:]) for row in rows}


def pairs_of(connection: Connection, ids: Set[int], *only: Any) -> Scores:
    """The stored pairs with either end in `ids`."""
    queries = (select(candidate_pairs).where(end.in_(IDS), *only) for end in _ENDS)
    rows = (row for query in queries for row in execute_in_batches(connection, query, ids))
    return {(one, other): score for one, other, score in rows}


def ends_of(pairs: Iterable[Pair]) -> set[int]:
    return {end for pair in pairs for end in pair}


class Linker:
    """Does the steps before clustering, a batch to a transaction, for one job."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._empty_caches()

    def _empty_caches(self) -> None:
        self._index = KeyIndex()
        self._described: dict[int, Description] = {}
        self._known_keys: dict[int, Set[str]] = {}
        self.matcher = Matcher(self._index.counts)

    @property
    def is_full(self) -> bool:
        """Whether the next `prepare` will drop the descriptions that have been parsed."""
        return len(self._described) > _MAX_CACHED

    def prepare(self, connection: Connection, described: Mapping[int, Description]) -> None:
        """Parse descriptions and read their keys, so that `update` holds the write lock briefly."""
        if self.is_full:
            self._empty_caches()
        self._described.update(described)
        self._load_keys(connection, described)

    def update(self, connection: Connection, added: Set[int], removed: Set[int]) -> None:
        """Store and delete some prepared descriptions, and note what that puts in doubt."""
        rows = [(each, *self._described[each], Step.SEARCH.value) for each in sorted(added)]
        insert_rows(connection, descriptions, (*_COLUMNS, "pending"), rows)
        execute_in_batches(connection, _DELETE, removed)
        broken = pairs_of(connection, removed)
        _delete_pairs(connection, broken)
        linked = ends_of(pair for pair, score in broken.items() if score is not None)
        require_step(connection, Step.CLUSTER, linked - removed)
        keys = ({each: self._keys(each) for each in ids} for ids in (added, removed))
        rarer, commoner = self._index.update(connection, *keys)
        require_step(connection, Step.SEARCH, rarer - removed)
        # A key that gets commoner makes no new candidates.
        require_step(connection, Step.SCORE, commoner & ends_of(pairs_of(connection, commoner)))

    def search(self) -> None:
        """Store the candidate pairs of every description that waits for them."""
        searched: set[int] = set()
        while True:
            with self._lease.database.reading() as connection:
                if not (ids := waiting_for(connection, Step.SEARCH, _SEARCHED_AT_ONCE)):
                    return
                self._start_batch(connection, ids)
                known = pairs_of(connection, ids)
                found: list[Pair] = []
                # Like titles have the same candidates, which then stay in the processor's cache.
                for each in sorted(ids, key=lambda each: self._described[each].title):
                    searched.add(each)
                    found += (p for p in self._candidates(each, searched) if p not in known)
                self._load_descriptions(connection, ends_of(found))
            described, may_link = self._described, self.matcher.may_link
            new = sorted(pair for pair in found if may_link(described[pair[0]], described[pair[1]]))
            paired = ids & ends_of([*new, *known])
            with self._lease.writing() as connection:
                insert_rows(connection, candidate_pairs, ("one_id", "other_id"), new)
                advance(connection, Step.SCORE, paired)
                advance(connection, Step.CLUSTER, ids - paired)

    def score(self) -> None:
        """Score the pairs that wait for it. The index must be complete, for its counts."""
        while True:
            with self._lease.database.reading() as connection:
                if not (ids := waiting_for(connection, Step.SCORE, _SCORED_AT_ONCE)):
                    return
                # Their neighbours have to be parsed anyway, so they are done in the same batch.
                stored = pairs_of(connection, ids)
                near = _unscored(connection, ends_of(stored) - ids)
                stored |= pairs_of(connection, near)
                ids |= near
                later = _unscored(connection, ends_of(stored) - ids)
                stored = {pair: score for pair, score in stored.items() if later.isdisjoint(pair)}
                self._start_batch(connection, ends_of(stored))
            obsolete = {pair for pair in stored if not self._is_candidate(*pair)}
            scores = {pair: None if pair in obsolete else self._score(*pair) for pair in stored}
            changed = sorted(pair for pair, score in scores.items() if score != stored[pair])
            with self._lease.writing() as connection:
                if rows := [{"one": a, "other": b, "score": scores[a, b]} for a, b in changed]:
                    connection.execute(candidate_pairs.update().where(_IS_PAIR), rows)
                _delete_pairs(connection, obsolete)
                advance(connection, Step.CLUSTER, ids)
                require_step(connection, Step.CLUSTER, ends_of(changed) - ids)

    def _start_batch(self, connection: Connection, ids: Set[int]) -> None:
        self._lease.check()
        is_prepared = self._known_keys.keys() >= ids
        if len(self._described) > _MAX_CACHED * (3 if is_prepared else 1):
            self._empty_caches()
        self._load_descriptions(connection, ids)
        self._load_keys(connection, ids)

    def _load_descriptions(self, connection: Connection, ids: Set[int]) -> None:
        missing = [each for each in ids if each not in self._described]
        self._described |= load_descriptions(connection, missing)

    def _load_keys(self, connection: Connection, ids: Iterable[int]) -> None:
        self._index.load(connection, set().union(*map(self._keys, ids)))

    def _keys(self, description_id: int) -> Set[str]:
        if (keys := self._known_keys.get(description_id)) is None:
            keys = self.matcher.keys(self._described[description_id])
            self._known_keys[description_id] = keys
        return keys

    def _candidates(self, own: int, searched: Set[int]) -> list[Pair]:
        """The pairs that share enough rare keys, but for those that `searched` have found."""
        found, seen, seen_twice, light = set[int](), set[int](), set[int](), []
        for key in self._keys(own):
            if len(holders := self._index.holders.get(key, ())) < 2:
                continue
            if (weight := key_weight(key, len(holders))) >= MIN_SHARED_WEIGHT:
                found.update(holders)
            else:
                light.append((weight, holders))
                seen_twice.update(seen.intersection(holders))
                seen.update(holders)
        for other in seen_twice - found - searched:
            if sum([weight for weight, holders in light if other in holders]) >= MIN_SHARED_WEIGHT:
                found.add(other)
        return [(own, other) if own < other else (other, own) for other in found - searched]

    def _is_candidate(self, one: int, other: int) -> bool:
        counts, shared = self._index.counts, self._keys(one) & self._keys(other)
        return sum(key_weight(key, counts[key]) for key in shared) >= MIN_SHARED_WEIGHT

    def _score(self, one: int, other: int) -> float | None:
        return self.matcher.link_score(self._described[one], self._described[other])


def _unscored(connection: Connection, ids: Set[int]) -> set[int]:
    return {row[0] for row in execute_in_batches(connection, _SELECT_UNSCORED, ids)}


def _delete_pairs(connection: Connection, pairs: Iterable[Pair]) -> None:
    if rows := [{"one": one, "other": other} for one, other in pairs]:
        connection.execute(candidate_pairs.delete().where(_IS_PAIR), rows)
