"""Writing product versions, closing them, and deleting them with their index entries."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from gatherer.catalog.name_keys import OWN_NAME_ATTRIBUTES, name_key
from gatherer.catalog.text_search.accessories import accessory_level
from gatherer.run.leases import Lease
from gatherer.store.database import in_batches, insert_rows, reserve_numbers
from gatherer.store.filter_columns import (
    FILTER_COLUMNS,
    filter_columns,
    variant_hash,
    variant_name,
)
from gatherer.store.history import VersionedTable
from gatherer.store.offer_terms import (
    NO_CURRENCY,
    ShippingCost,
    millionths,
    offer_tier,
    shipping_costs,
)
from gatherer.store.product_origins import ProductOrigin
from gatherer.store.tables.core import products, runs, versions
from gatherer.store.tables.prices import shipping_rates
from gatherer.store.text_index.backends import text_index
from gatherer.store.text_index.maintenance import add_entries, index_entries
from gatherer.store.text_index.terms import indexed_texts
from mapper.products.product import Product
from mapper.products.product_xml import from_xml, product_xml
from mapper.values.text import fold, hash64

_COLUMNS = (
    "id site_id opened_run product_id document_id fingerprint siblings shop_id title title_key "
    "offer_tier includes_tax shipping_millionths "
    "price_millionths currency availability brand brand_key category category_key gtin mpn "
    "options accessory own_brand own_category seller seller_key xml"
).split()
_COLUMNS += ["variant_hash", *FILTER_COLUMNS]
_OPEN = versions.c.closed_run.is_(None)
_SELECT_OPEN = (
    select(versions.c.product_id, versions.c.valid_from, versions.c.valid_until, versions.c.xml)
    .where(versions.c.product_id.in_(bindparam("keys", expanding=True)), _OPEN)
    .order_by(versions.c.product_id, versions.c.id)
)
_UPDATE_OPEN = versions.update().where(versions.c.product_id == bindparam("key"), _OPEN)
_UPDATE = versions.update().where(versions.c.id == bindparam("number"))


class PricePeriod(NamedTuple):
    """A product during one period of its price. With no `start`, it starts with its run."""

    start: datetime | None
    until: datetime | None
    xml: str
    columns: tuple[Any, ...]
    texts: tuple[str, str, str]
    variant_name: str | None
    filters: tuple[Any, ...]
    shipping: tuple[ShippingCost, ...]

    @property
    def product(self) -> Product:
        """Parsed on demand, which is cheaper than passing it between processes."""
        return from_xml(self.xml)

    @property
    def seller_key(self) -> str | None:
        key: str | None = self.columns[-1]
        return key


class NewVersion(NamedTuple):
    """What to write for one product."""

    product_id: int
    document_id: int
    fingerprint: int | None
    siblings: int
    periods: Sequence[PricePeriod]
    origin: str | None = None


def seller_key(seller: str | None) -> str | None:
    return (seller and name_key(seller)[:200]) or None


def make_period(start: datetime | None, product: Product) -> PricePeriod:
    """Prepare all that is stored beforehand, so that the write lock is held only to write."""
    columns, texts = _search_columns(product), indexed_texts(product)
    rest = variant_name(product), filter_columns(product)
    shipping = shipping_costs(product) if product.shipping else ()
    return PricePeriod(
        start, product.price_until, product_xml(product), columns, texts, *rest, shipping
    )


def open_versions(
    connection: Connection, keys: Iterable[int], now: datetime
) -> dict[int, list[Any]]:
    """Each product's open versions, without the periods that are over."""
    found = defaultdict(list)
    for batch in in_batches(keys):
        for row in connection.execute(_SELECT_OPEN, {"keys": batch}):
            if row.valid_until is None or row.valid_until > now:
                found[row.product_id].append(row)
    return found


def update_sources(connection: Connection, unchanged: list[NewVersion]) -> None:
    """Point the open versions of unchanged products at the records that now give them."""
    if unchanged:
        names = "key", "document_id", "fingerprint", "siblings"
        connection.execute(_UPDATE_OPEN, [dict(zip(names, v[:4], strict=True)) for v in unchanged])


def write_versions(
    connection: Connection, site_id: int, run_id: int, new: list[NewVersion]
) -> None:
    """Insert versions with their search entries. No reader sees them until the run is published."""
    pairs = [(version[:4], period) for version in new for period in version.periods]
    numbered = list(enumerate(pairs, reserve_numbers(connection, "versions", len(pairs))))
    origins = {version.product_id: version.origin for version in new if version.origin}
    rows = []
    for number, (source, p) in numbered:
        shared = variant_hash(p.variant_name, site_id, origins.get(source[0]))
        rows.append((number, site_id, run_id, *source, *p.columns, p.xml, shared, *p.filters))
    insert_rows(connection, versions, _COLUMNS, rows)
    add_entries(connection, [(n, *p.texts, len(p.columns[1])) for n, (_, p) in numbered])
    costs = [(n, *cost) for n, (_, period) in numbered for cost in period.shipping]
    insert_rows(connection, shipping_rates, shipping_rates.c.keys(), costs)
    dated = [
        {"number": number, "valid_from": period.start, "valid_until": period.until}
        for number, (_, period) in numbered
        if period.start or period.until
    ]
    if dated:
        connection.execute(_UPDATE, dated)
    if origins:
        passed_on = [{"number": n, "origin": origins[source[0]]} for n, (source, _) in numbered]
        connection.execute(_UPDATE, passed_on)
        routes = [_route(key, origin) for key, origin in origins.items()]
        connection.execute(products.update().where(products.c.id == bindparam("key")), routes)


def _route(key: int, saved: str) -> dict[str, int]:
    origin = ProductOrigin.from_json(json.loads(saved))
    origin_hash = hash64(f"{origin.installation} {origin.key}")
    return {"key": key, "origin_hash": origin_hash, "hops": len(origin.via)}


def close_versions(connection: Connection, run_id: int, product_ids: Sequence[int]) -> None:
    for batch in in_batches(product_ids):
        which = versions.c.product_id.in_(batch) & _OPEN
        connection.execute(versions.update().where(which).values(closed_run=run_id))


def _unindex(connection: Connection, ids: Sequence[int]) -> None:
    rows = connection.execute(
        select(*versions.c["id", "xml", "title"]).where(versions.c.id.in_(ids))
    )
    text_index(connection).remove(connection, index_entries(rows))
    connection.execute(shipping_rates.delete().where(shipping_rates.c.version_id.in_(ids)))


PRODUCT_VERSIONS = VersionedTable(versions, before_delete=_unindex)


def roll_back_versions(connection: Connection, run_id: int, product_ids: Sequence[int]) -> set[int]:
    """Roll back an unpublished run for a few products. Returns those that it had written."""
    own = versions.c.product_id.in_(product_ids)
    query = select(versions.c.product_id).where(own).filter_by(opened_run=run_id)
    written = set(connection.scalars(query))
    while PRODUCT_VERSIONS.roll_back(connection, run_id, own):
        pass
    return written


def prune_versions(lease: Lease, oldest: int) -> int:
    """Delete the versions that no snapshot from `oldest` on shows, earliest closed first."""
    closing = select(runs.c.id, runs.c.sequence).where(
        runs.c.sequence <= oldest, select(versions.c.id).filter_by(closed_run=runs.c.id).exists()
    )
    closers = lease.database.rows(closing.order_by(runs.c.sequence))
    return sum(PRODUCT_VERSIONS.prune(lease.writing, *closer) for closer in closers)


def close_products(lease: Lease, run_id: int, product_ids: Iterable[int]) -> int:
    """Take products out of the catalogue, in short transactions. Returns how many."""
    count = 0
    for batch in in_batches(product_ids):
        with lease.writing() as connection:
            close_versions(connection, run_id, batch)
        count += len(batch)
    return count


def _search_columns(product: Product) -> tuple[Any, ...]:
    """The columns that queries filter, sort and group by. The XML holds the full values."""
    title = product.title or ""
    category = " > ".join(product.category_path)
    attributes = dict(product.attributes)
    own_brand, own_category = map(attributes.get, OWN_NAME_ATTRIBUTES.values())
    return (
        product.id and product.id[:200],
        title[:400] or " ",  # To Oracle, "" is null.
        fold(title[:60])[:60] or " ",
        offer_tier(product),
        product.includes_tax,
        millionths(product.shipping_cost),
        millionths(product.price),
        product.currency or NO_CURRENCY,
        product.availability,
        product.brand and product.brand[:200],
        product.brand and name_key(product.brand)[:200],
        category[:400] or None,
        name_key(category)[:400] or None,
        product.gtin and product.gtin.zfill(14),
        product.mpn and product.mpn[:100],
        " ".join([value for _, value in product.options])[:200] or None,
        accessory_level(title[:400]) or None,
        own_brand and own_brand[:200],
        own_category and own_category[:400],
        product.seller and product.seller[:200],
        seller_key(product.seller),
    )
