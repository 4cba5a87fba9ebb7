"""A short cut for the commonest sets, which need no clustering: one description, with no links.

Its offers are one group if each is of another site, at a like price. So a shop's offer joins a
group of fifty after one aggregate query, with none of the fifty loaded.
"""

from collections.abc import Set
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from gatherer.catalog.groups.connected_sets import has_overrides
from gatherer.catalog.groups.key_index import common_gtins
from gatherer.catalog.groups.linking import ends_of, pairs_of
from gatherer.catalog.groups.matching.items import MAX_PRICE_GAP, price_band
from gatherer.store.database import IDS, execute_in_batches
from gatherer.store.tables.core import products
from gatherer.store.tables.groups import (
    candidate_pairs,
    descriptions,
    group_overrides,
    indexed_offers,
)

_o, _p = indexed_offers.c, products.c
_OF_DESCRIPTIONS = _o.description_id.in_(IDS), _p.id == _o.product_id
_SUMMARIES = (
    select(_o.description_id, func.count(), func.count(_p.group_id), func.min(_p.group_id))
    .add_columns(func.min(_o.price_millionths), func.max(_o.price_millionths))
    .where(*_OF_DESCRIPTIONS)
    .group_by(_o.description_id)
    .having(func.count(_o.site_id.distinct()) == func.count())
    .having(func.count(_p.origin_hash) + func.count(_o.misused_gtin) == 0)
    .having(func.coalesce(func.max(_p.group_id) - func.min(_p.group_id), 0) == 0)
)
_GROUP_SIZES = (
    select(_p.group_id, func.count())
    .where(_p.group_id.in_(IDS), _o.product_id == _p.id)
    .group_by(_p.group_id)
)
_DESCRIPTIONS_OF = select(_o.product_id, _o.description_id).where(_o.product_id.in_(IDS))
_UNGROUPED = select(_o.product_id, _o.description_id).where(
    *_OF_DESCRIPTIONS, (_p.group_id + 0).is_(None)
)
_OVERRIDDEN = [
    select(_o.description_id).where(_o.description_id.in_(IDS), end == _o.product_id)
    for end in group_overrides.c["product_id", "other_id"]
]
_GTINS = select(descriptions.c.id, descriptions.c.gtin).where(
    descriptions.c.id.in_(IDS), descriptions.c.gtin.is_not(None)
)


class _Summary(NamedTuple):
    """The offers of one description, which are of different sites and in one group at most."""

    description_id: int
    offers: int
    grouped: int
    group: int | None
    lowest_price: int | None
    highest_price: int | None

    @property
    def has_like_prices(self) -> bool:
        if self.lowest_price == self.highest_price:
            return True
        low, high = price_band(self.lowest_price), price_band(self.highest_price)
        return low is not None and high is not None and high - low <= MAX_PRICE_GAP


class PlainSets(NamedTuple):
    """Descriptions that need no clustering, and the products that join a group."""

    description_ids: set[int]
    numbers: dict[int, int]


def find_plain_sets(connection: Connection, seeds: Set[int]) -> PlainSets:
    """Those of some descriptions that are whole sets, and whose groups only gain offers."""
    ids = seeds - ends_of(pairs_of(connection, seeds, candidate_pairs.c.score.is_not(None)))
    ids -= _special(connection, ids)
    rows = map(_Summary._make, execute_in_batches(connection, _SUMMARIES, ids))
    plain = _with_own_groups(connection, [each for each in rows if each.has_like_prices])
    growing = {s.description_id: s.group for s in plain if s.offers > max(s.grouped, 1)}
    numbers = {}
    for key, description_id in sorted(execute_in_batches(connection, _UNGROUPED, growing)):
        numbers[key] = growing[description_id] = growing[description_id] or key
    return PlainSets({each.description_id for each in plain}, numbers)


def _special(connection: Connection, ids: Set[int]) -> set[int]:
    """Those that have a placeholder for a GTIN, or an offer that an admin has decided on."""
    gtins = dict(execute_in_batches(connection, _GTINS, ids))
    placeholders = common_gtins(connection, gtins.values())
    found = {each for each, gtin in gtins.items() if gtin in placeholders}
    for query in _OVERRIDDEN if has_overrides(connection) else ():
        found.update(row[0] for row in execute_in_batches(connection, query, ids))
    return found


def _with_own_groups(connection: Connection, summaries: list[_Summary]) -> list[_Summary]:
    """Those with no group, or with one whose members and number no other description has."""
    groups = {each.group for each in summaries if each.group}
    sizes = dict(execute_in_batches(connection, _GROUP_SIZES, groups))
    owners = dict(execute_in_batches(connection, _DESCRIPTIONS_OF, groups))

    def has_own(each: _Summary) -> bool:
        owner = owners.get(each.group, each.description_id)
        is_whole = sizes.get(each.group) == each.grouped
        return each.offers > 1 and is_whole and owner == each.description_id

    return [each for each in summaries if not each.group or has_own(each)]
