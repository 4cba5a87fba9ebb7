"""Loads the offers whose groups can depend on each other, so that they are clustered together."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, select

from gatherer.catalog.groups.linking import Pair, Scores, ends_of, load_descriptions, pairs_of
from gatherer.catalog.groups.matching.items import Description, GroupItem
from gatherer.store.database import IDS, execute_in_batches
from gatherer.store.tables.core import products
from gatherer.store.tables.groups import candidate_pairs, group_overrides, indexed_offers

_o, _p = indexed_offers.c, products.c
_SELECT_OFFERS = (
    select(_o.product_id, _o.description_id, _o.site_id, _o.price_millionths, _o.currency)
    .add_columns(_o.seller_key, _o.misused_gtin, _p.group_id, _p.origin_hash, _p.hops)
    .where(_o.description_id.in_(IDS), _p.id == _o.product_id)
)
_DESCRIPTIONS_BY = {
    column: select(_o.description_id).distinct().where(_p[column].in_(IDS), _o.product_id == _p.id)
    for column in ("id", "group_id", "origin_hash")
}
_SELECT_OVERRIDES = [
    select(*group_overrides.c["product_id", "other_id", "together"]).where(
        _o.description_id.in_(IDS), group_overrides.c[end] == _o.product_id
    )
    for end in ("product_id", "other_id")
]


@dataclass
class ConnectedSets:
    """Whole sets of offers that links, an admin's joins, copies or their present groups connect."""

    descriptions: dict[int, Description] = field(default_factory=dict)
    links: Scores = field(default_factory=dict)
    items: dict[int, GroupItem] = field(default_factory=dict)
    numbers: dict[int, int] = field(default_factory=dict)
    """The group of each product that is in one."""
    misused: set[int] = field(default_factory=set)
    """The products whose GTINs are now reported."""
    copies: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    """By origin, the hops and the key of each copy from another Gatherer."""
    overrides: dict[Pair, bool] = field(default_factory=dict)


def load_connected_sets(connection: Connection, seeds: Set[int]) -> ConnectedSets:
    """The sets that hold some descriptions."""
    sets, new, seen_groups = ConnectedSets(), set(seeds), set[int]()
    any_overrides = has_overrides(connection)
    while new:
        sets.descriptions |= load_descriptions(connection, new)
        links = pairs_of(connection, new, candidate_pairs.c.score.is_not(None))
        sets.links |= links
        groups, origins = _add_offers(sets, execute_in_batches(connection, _SELECT_OFFERS, new))
        groups -= seen_groups
        seen_groups |= groups
        joined = _add_overrides(connection, sets, new) if any_overrides else set()
        # A group's number is a product's key, and that product's group depends on who uses it.
        keys = (groups | joined).difference(sets.items)
        related = {"id": keys, "group_id": groups, "origin_hash": origins}
        new = ends_of(links).union(*(_descriptions(connection, *each) for each in related.items()))
        new = new.difference(sets.descriptions)
    return sets


def has_overrides(connection: Connection) -> bool:
    return connection.scalar(select(group_overrides.c.id).limit(1)) is not None


def _add_offers(sets: ConnectedSets, rows: Iterable[Any]) -> tuple[set[int], set[int]]:
    """Returns the groups and the origins of the offers."""
    groups, origins, described = set(), set(), sets.descriptions
    for key, description_id, site, price, currency, seller, misused, group, origin, hops in rows:
        sets.items[key] = GroupItem(key, site, *described[description_id], price, currency, seller)
        if group:
            sets.numbers[key] = group
            groups.add(group)
        if misused:
            sets.misused.add(key)
        if origin is not None:
            sets.copies.setdefault(origin, []).append((hops, key))
            origins.add(origin)
    return groups, origins


def _add_overrides(connection: Connection, sets: ConnectedSets, ids: Set[int]) -> set[int]:
    """Returns the products that an admin has joined to those of some descriptions."""
    rows = (row for each in _SELECT_OVERRIDES for row in execute_in_batches(connection, each, ids))
    found = {(one, other): together for one, other, together in rows}
    sets.overrides |= found
    return ends_of(pair for pair, together in found.items() if together)


def _descriptions(connection: Connection, column: str, values: Set[int]) -> list[int]:
    return [row[0] for row in execute_in_batches(connection, _DESCRIPTIONS_BY[column], values)]
