"""Finds the offers that have changed since the last grouping, and brings the index up to date."""

from array import array
from collections.abc import Sequence, Set
from typing import Any, NamedTuple

from sqlalchemy import CompoundSelect, Connection, func, select, union

from gatherer.catalog.groups.index_state import indexed_sequence, save_indexed_sequence
from gatherer.catalog.groups.linking import Linker, load_descriptions
from gatherer.catalog.groups.matching.items import Description, price_band
from gatherer.catalog.groups.steps import Step, require_step
from gatherer.run.leases import Lease
from gatherer.store.database import IDS, execute_in_batches, insert_rows
from gatherer.store.history import Snapshot, counter_value, is_published_at, snapshot
from gatherer.store.tables import groups as tables
from gatherer.store.tables.core import products, runs, sites, versions
from gatherer.store.tables.groups import group_overrides, indexed_offers
from mapper.values.text import hash64

_OFFERS_AT_ONCE = 10_000
_v, _o = versions.c, indexed_offers.c


class _Offer(NamedTuple):
    """A row of `match_offers`."""

    product_id: int
    description_id: int
    site_id: int
    price_millionths: int | None
    currency: str
    seller_key: str | None

    def matches_like(self, other: "_Offer | None") -> bool:
        return other is not None and (self == other or self._coarse() == other._coarse())

    def _coarse(self) -> "_Offer":
        return self._replace(price_millionths=price_band(self.price_millionths))


_SELECT_OFFERS = select(*_o[_Offer._fields]).where(_o.product_id.in_(IDS))


def update_index(lease: Lease, linker: Linker) -> None:
    """Index what has been published. Doing any part of this twice changes nothing."""
    with lease.database.reading() as connection:
        at = snapshot(connection, lease.database.now())
        since = indexed_sequence(connection)
        several_shops = _has_several_shops(connection)
    if since is None:
        _empty_index(lease)
    elif since and not several_shops:  # From here on, the index is not complete.
        with lease.writing() as connection:
            save_indexed_sequence(connection, 0)
    with lease.database.reading() as connection:
        wanted = None if several_shops else set(connection.scalars(_groupable_in_one_shop()))
        if wanted is None:
            keys = _changed_keys(connection, since or 0, at)
        else:
            keys = sorted(wanted.union(connection.scalars(select(_o.product_id))))
    for start in range(0, len(keys), _OFFERS_AT_ONCE):
        lease.progress = f"Grouping products: {start:,} of {len(keys):,} indexed"
        _index_offers(lease, linker, keys[start : start + _OFFERS_AT_ONCE], wanted, at)
        if linker.is_full:  # Otherwise it waits, as words that get commoner give fewer candidates.
            linker.search()
    if several_shops and since != at.sequence:
        with lease.writing() as connection:
            save_indexed_sequence(connection, at.sequence)


def _empty_index(lease: Lease) -> None:
    with lease.writing() as connection:
        for table in tables.MATCH_TABLES:
            connection.execute(table.delete())
        save_indexed_sequence(connection, 0)


def _has_several_shops(connection: Connection) -> bool:
    if (connection.scalar(select(func.count()).where(sites.c.product_count > 0)) or 0) > 1:
        return True
    sold = select(_v.id).where(_v.seller_key.is_not(None), (_v.closed_run + 0).is_(None))
    return connection.scalar(sold.limit(1)) is not None


def _groupable_in_one_shop() -> CompoundSelect[Any]:
    """Within a shop, only a GTIN or an admin joins products. The others need no index."""
    other = versions.alias()
    twice = select(other.c.gtin).where(other.c.gtin.is_not(None)).group_by(other.c.gtin)
    twice = twice.having(func.min(other.c.product_id) < func.max(other.c.product_id))
    return union(
        select(_v.product_id).where(_v.gtin.in_(twice)),
        select(products.c.id).where(products.c.group_id.is_not(None)),
        select(group_overrides.c.product_id),
        select(group_overrides.c.other_id),
    )


def _changed_keys(connection: Connection, since: int, at: Snapshot) -> Sequence[int]:
    """The products that later runs wrote; or all, if pruning has removed the record of that."""
    if since:
        later = select(runs.c.id).where(runs.c.sequence.between(since + 1, at.sequence))
        written = (
            select(_v.product_id).where(c.in_(later)) for c in (_v.opened_run, _v.closed_run)
        )
        keys = _sorted_keys(connection, union(*written))
        if counter_value(connection, "versions_pruned") <= since:
            return keys
    return _sorted_keys(connection, union(select(_v.product_id), select(_o.product_id)))


def _sorted_keys(connection: Connection, query: CompoundSelect[Any]) -> Sequence[int]:
    in_order = select(key := query.subquery().c.product_id).order_by(key)
    return array("q", connection.scalars(in_order, execution_options={"yield_per": 10_000}))


def _index_offers(
    lease: Lease, linker: Linker, keys: Sequence[int], wanted: Set[int] | None, at: Snapshot
) -> None:
    with lease.database.reading() as connection:
        listed = keys if wanted is None else [key for key in keys if key in wanted]
        now, described = _published_offers(connection, listed, at)
        stored = execute_in_batches(connection, _SELECT_OFFERS, keys)
        before = {row[0]: _Offer._make(row) for row in stored}
        new = [offer for key, offer in now.items() if not offer.matches_like(before.get(key))]
        old = [offer for key, offer in before.items() if not offer.matches_like(now.get(key))]
        if not (new or old):
            lease.check()
            return
        gaining, losing = ({offer.description_id for offer in each} for each in (new, old))
        old_keys = {offer.product_id for offer in old}
        added = gaining - load_descriptions(connection, gaining).keys()
        removed = _left_without_offers(connection, losing - gaining, old_keys)
        changing = {each: described[each] for each in added}
        linker.prepare(connection, changing | load_descriptions(connection, removed))
        affected = gaining | losing | _group_mates(connection, old_keys)
    with lease.writing() as connection:
        for table in (indexed_offers, tables.doubts):
            stale = table.delete().where(table.c.product_id.in_(IDS))
            execute_in_batches(connection, stale, old_keys)
        insert_rows(connection, indexed_offers, _Offer._fields, new)
        linker.update(connection, added, removed)
        require_step(connection, Step.CLUSTER, affected - added - removed)


def _published_offers(
    connection: Connection, keys: Sequence[int], at: Snapshot
) -> tuple[dict[int, _Offer], dict[int, Description]]:
    """Of a dated sale's periods the last counts, so that the time of day moves no group."""
    query = select(_v.product_id, _v.site_id, _v.price_millionths, _v.currency, _v.seller_key)
    query = query.add_columns(_v.title, _v.brand_key, _v.mpn, _v.gtin, _v.options)
    query = query.where(_v.product_id.in_(IDS), is_published_at(versions, at))
    offers, ids = {}, dict[tuple[Any, ...], int]()
    for row in execute_in_batches(connection, query.order_by(_v.product_id, _v.id), keys):
        if (fields := row[5:]) not in ids:
            ids[fields] = hash64("\0".join([text or "" for text in fields]))
        offers[row[0]] = _Offer(row[0], ids[fields], *row[1:5])
    return offers, {each: Description._make(fields) for fields, each in ids.items()}


def _left_without_offers(connection: Connection, ids: Set[int], leaving: Set[int]) -> set[int]:
    query = select(_o.description_id, _o.product_id).where(_o.description_id.in_(IDS))
    rows = execute_in_batches(connection, query, ids)
    return set(ids).difference(each for each, key in rows if key not in leaving)


def _group_mates(connection: Connection, keys: Set[int]) -> set[int]:
    """The descriptions in some products' groups, and those of the products' copies."""
    own, mate, found = products.alias(), products.alias(), set[int]()
    for column in ("group_id", "origin_hash"):
        query = select(_o.description_id).distinct()
        query = query.where(own.c.id.in_(IDS), mate.c[column] == own.c[column])
        rows = execute_in_batches(connection, query.where(_o.product_id == mate.c.id), keys)
        found.update(row[0] for row in rows)
    return found
