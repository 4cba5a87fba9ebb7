"""The review queue: pairs of products that were nearly grouped, for an admin to decide on."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, exists, func, select

from gatherer.catalog.groups.overrides import save_overrides
from gatherer.catalog.offers import StoredProduct, member_keys, stored_products
from gatherer.errors import NotFoundError
from gatherer.store.database import IDS, Database, execute_in_batches
from gatherer.store.history import Snapshot, is_visible_at, snapshot
from gatherer.store.tables.core import products, versions
from gatherer.store.tables.groups import doubts, group_overrides

_ENDS = doubts.c.product_id, doubts.c.other_id


@dataclass(frozen=True)
class DoubtfulPair:
    """Two products, each standing for its group."""

    product: StoredProduct
    other: StoredProduct
    score: float
    reason: str


def count_doubtful_pairs(database: Database) -> int:
    return database.scalar(select(func.count()).select_from(doubts).where(_is_open())) or 0


def doubtful_pairs(database: Database, limit: int, offset: int = 0) -> list[DoubtfulPair]:
    """The unanswered pairs, the likeliest first."""
    query = select(doubts).where(_is_open()).order_by(doubts.c.score.desc(), *_ENDS)
    with database.reading() as connection:
        rows = connection.execute(query.limit(limit).offset(offset)).all()
        keys = {key for row in rows for key in row[:2]}
        listed = _listed(connection, keys, snapshot(connection, database.now()))
    # A product may have gone since the last grouping.
    present = (row for row in rows if row.product_id in listed and row.other_id in listed)
    return [DoubtfulPair(listed[one], listed[other], *rest) for one, other, *rest in present]


def answer_pair(connection: Connection, key: int, other_key: int, *, same: bool) -> None:
    """Join the groups of a pair in the queue, or keep them apart, for good."""
    low, high = sorted((key, other_key))
    asked = select(doubts.c.score).where(_ENDS[0] == low, _ENDS[1] == high, _is_open())
    if high >= 2**63 or connection.scalar(asked) is None:
        raise NotFoundError(f"Products {key} and {other_key} are not a pair in the review queue.")
    own, theirs = (connection.scalars(_group_of(connection, each)).all() for each in (low, high))
    save_overrides(connection, own, theirs, together=same)


def _is_open() -> ColumnElement[bool]:
    """An answered pair keeps its row until the next grouping."""
    c = group_overrides.c
    return ~exists().where(c.product_id == _ENDS[0], c.other_id == _ENDS[1])


def _group_of(connection: Connection, key: int) -> Select[Any]:
    return member_keys(connection.scalar(select(products.c.group_id).filter_by(id=key)) or key)


def _listed(connection: Connection, keys: set[int], at: Snapshot) -> dict[int, StoredProduct]:
    query = select(versions.c.id).where(versions.c.product_id.in_(IDS), is_visible_at(versions, at))
    ids = [row.id for row in execute_in_batches(connection, query, keys)]
    return {each.key: each for each in stored_products(connection, ids, at)}
