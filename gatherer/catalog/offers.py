"""Reads stored products: one, its price history, its group, or all of them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from operator import eq
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, FromClause, Select, func, or_, select

from gatherer.catalog.affiliated_copies import is_preferred_copy
from gatherer.catalog.prices.comparison import PriceComparison
from gatherer.catalog.queries import Area, is_fresh, is_sold_by, site_confirmed_at
from gatherer.errors import NotFoundError
from gatherer.store.conditions import compares, may_have_values
from gatherer.store.database import Database, in_batches
from gatherer.store.history import Snapshot, check_not_pruned, is_visible_at, snapshot, visible
from gatherer.store.product_origins import ProductOrigin
from gatherer.store.sites import Site
from gatherer.store.statements import Condition, sql_template
from gatherer.store.tables.core import lapses, products, runs, sites, versions
from gatherer.store.unconfirmed_offers import unconfirmed_since
from mapper.output.columns import Chunks
from mapper.products.export import FORMATS
from mapper.products.product import Product, time_text
from mapper.products.product_xml import from_xml

_BATCH_SIZE = 1000
_MAX_KEY = 2**63 - 1
_utc_text = lru_cache(maxsize=1024)(time_text)
"""The offers of a site share one time."""


class StoredProduct(NamedTuple):
    """A product with its key, site, group and confirmation time."""

    key: int
    """Permanent: it stays the same through every change."""
    site: str
    group: int
    confirmed_at: datetime | None
    product: Product
    origin: ProductOrigin | None = None

    @property
    def extra(self) -> dict[str, Any]:
        return {
            "site": self.site,
            "group": str(self.group),
            "key": str(self.key),
            "confirmed_at": _utc_text(self.confirmed_at),
            "origin": self.origin and self.origin.as_json(),
        }

    def as_json(self) -> dict[str, Any]:
        shown = self.product.as_json()
        shown.update(self.extra)
        return shown


class PriceState(NamedTuple):
    """A product's price and availability from one time on. Both are None while it is not listed."""

    since: datetime
    listed: bool
    price: Decimal | None = None
    currency: str | None = None
    availability: str | None = None


def stored_products(
    connection: Connection, version_ids: list[int], at: Snapshot
) -> list[StoredProduct]:
    """The products of some versions, in the same order."""
    found = {}
    confirmed: dict[int, datetime | None] = {}
    with_lapses = may_have_values(connection, lapses.c.id)
    for batch in in_batches(version_ids):
        rows = _stored(with_lapses, ids=batch, time=at.time).rows(connection)
        for number, key, xml, group, site_id, site, latest, source, *earlier in rows:
            if site_id not in confirmed:
                confirmed[site_id] = site_confirmed_at(connection, site_id, latest, at)
            origin = ProductOrigin.from_json(json.loads(source)) if source else None
            last = confirmed[site_id]
            if any(earlier):
                last = min(filter(None, (last, *earlier)))
            found[number] = StoredProduct(key, site, group or key, last, from_xml(xml), origin)
    check_not_pruned(connection, at)
    return [found[number] for number in version_ids]


@sql_template
def _stored(with_lapses: bool, *, ids: Any, time: Any) -> Select[Any]:
    c = versions.c
    return (
        select(c.id, c.product_id, c.xml, products.c.group_id)
        .add_columns(c.site_id, sites.c.name, sites.c.confirmed_at, c.origin)
        .add_columns(*(unconfirmed_since(versions, time) if with_lapses else ()))
        .select_from(versions.join(products).join(sites, sites.c.id == c.site_id))
        .where(c.id.in_(ids))
    )


def find_product(
    database: Database, key: int, as_of: datetime | None = None
) -> tuple[StoredProduct, bool]:
    """A product, and whether it is listed. A removed one comes as it was last seen."""
    with database.reading() as connection:
        at = snapshot(connection, database.now(), as_of)
        is_own = compares(versions.c.product_id, eq, value=min(key, _MAX_KEY))
        is_listed = visible(versions, sequence=at.sequence, time=at.time)
        if (current := _version_ids(is_own, is_listed).scalar(connection)) is not None:
            return stored_products(connection, [current], at)[0], True
        started = or_(versions.c.valid_from.is_(None), versions.c.valid_from <= at.time)
        published = select(runs.c.id).where(runs.c.sequence <= at.sequence)
        past = select(versions.c.id).where(is_own, versions.c.opened_run.in_(published), started)
        if (last := connection.scalar(past.order_by(versions.c.id.desc()))) is None:
            raise NotFoundError(f"There is no product {key}.")
        # No run has confirmed it since the one that took it out.
        closing = select(versions.c.closed_run).filter_by(id=last)
        ended = connection.scalar(select(runs.c.started_at).where(runs.c.id.in_(closing)))
        at = replace(at, time=min(at.time, ended or at.time))
        return stored_products(connection, [last], at)[0], False


@sql_template
def _version_ids(*tests: Condition) -> Select[int]:
    return select(versions.c.id).where(*tests)


def listed_products(
    connection: Connection, keys: Iterable[int], at: Snapshot
) -> dict[int, StoredProduct]:
    """By key, those of some products that are listed and within their site's age limit."""
    ids = []
    for batch in in_batches(keys):
        listed = _version_ids(_has_key(keys=batch), is_fresh(connection, versions, at))
        ids += listed.scalars(connection)
    return {each.key: each for each in stored_products(connection, ids, at)}


@sql_template
def _has_key(*, keys: Any) -> ColumnElement[bool]:
    return versions.c.product_id.in_(keys)


def price_history(database: Database, key: int, as_of: datetime | None = None) -> list[PriceState]:
    """Each change of a product's price, availability or listing, oldest first."""
    until = min(filter(None, (as_of, database.now())))
    points: dict[datetime, PriceState] = {}
    with database.reading() as connection:
        rows = _published_versions(key=key).rows(connection)
        for opened_at, closed_at, valid_from, valid_until, xml in rows:
            start = max(opened_at, valid_from or opened_at)
            end = min(filter(None, (closed_at, valid_until)), default=None)
            if start <= until and (end is None or start <= end):
                p = from_xml(xml)
                points[start] = PriceState(start, True, p.price, p.currency, p.availability)
                if end and end <= until:
                    points[end] = PriceState(end, listed=False)
    states = (points[since] for since in sorted(points))
    return [next(same) for _, same in groupby(states, lambda state: state[1:])]


@sql_template
def _published_versions(*, key: Any) -> Select[Any]:
    opened, closed = runs.alias(), runs.alias()
    is_closed = (closed.c.id == versions.c.closed_run) & closed.c.sequence.is_not(None)
    return (
        select(opened.c.finished_at, closed.c.finished_at, versions.c.valid_from)
        .add_columns(versions.c.valid_until, versions.c.xml)
        .join_from(versions, opened, opened.c.id == versions.c.opened_run)
        .outerjoin(closed, is_closed)
        .where(versions.c.product_id == key, opened.c.sequence.is_not(None))
        .order_by(versions.c.id)
    )


def member_keys(*groups: int) -> Select[Any]:
    return _members([min(group, _MAX_KEY) for group in groups])


def _members(groups: Any) -> Select[Any]:
    alone = products.c.id.in_(groups) & (products.c.group_id + 0).is_(None)
    return select(products.c.id).where(products.c.group_id.in_(groups) | alone)


@sql_template
def _is_in_groups(*, groups: Any) -> ColumnElement[bool]:
    return versions.c.product_id.in_(_members(groups))


def offers_by_group(
    connection: Connection, groups: list[int], at: Snapshot, comparison: PriceComparison
) -> dict[int, list[StoredProduct]]:
    """Each group's offers, best first."""
    offers: dict[int, list[StoredProduct]] = {}
    if not groups:
        return offers

    def in_same_group(copy: FromClause) -> list[ColumnElement[bool]]:
        own = select(products.c.group_id).where(products.c.id == versions.c.product_id)
        return [copy.c.group_id + 0 == own.correlate(versions).scalar_subquery()]

    once = is_preferred_copy(connection, versions, at, in_same_group)
    for batch in in_batches(groups):
        members = _is_in_groups(groups=[min(group, _MAX_KEY) for group in batch])
        ids = _version_ids(members, is_fresh(connection, versions, at), once).scalars(connection)
        for found in stored_products(connection, ids, at):
            offers.setdefault(found.group, []).append(found)
    for group in offers.values():
        if len(group) > 1:
            group.sort(key=lambda each: comparison.rank(comparison.offer(each.key, each.product)))
    return offers


def export(
    database: Database,
    form: str,
    site: Site | None = None,
    as_of: datetime | None = None,
    areas: Sequence[Area] = (),
    sellers: Sequence[str] = (),
) -> Chunks:
    """Stream one snapshot of the catalogue, or of some sites or sellers."""
    with database.reading() as connection:
        at = snapshot(connection, database.now(), as_of)
        wanted = [[site.id]] if site else []
        wanted += [list(connection.scalars(area.sites().distinct())) for area in areas]

        def on_sites(rows: FromClause) -> list[ColumnElement[bool]]:
            # "+ 0" keeps the planner on the index that gives the order.
            return [
                or_(False, *((rows.c.site_id + 0).in_(some) for some in in_batches(ids)))
                for ids in wanted
            ]

        tests = [*on_sites(versions), is_preferred_copy(connection, versions, at, on_sites)]
        tests += [is_sold_by(versions, sellers)] if sellers else []
    entries = ((found.product, found.extra) for found in _stream_products(database, tests, at))
    return FORMATS[form](entries, ("site", "group", "key", "confirmed_at", "origin"))


def site_products(database: Database, site: Site) -> Iterator[Product]:
    """Stream one snapshot of a site's products, in the order in which they first appeared."""
    with database.reading() as connection:
        at = snapshot(connection, database.now(), None)
        own = select(versions.c.id).where(
            versions.c.site_id == site.id, is_visible_at(versions, at)
        )
        # "+ 0" keeps the planner on the site's index.
        ids = connection.scalars(own.order_by(versions.c.product_id + 0)).all()
    for batch in in_batches(ids, _BATCH_SIZE):
        with database.reading() as connection:
            found = stored_products(connection, batch, at)
        yield from (each.product for each in found)


def example_products(database: Database) -> dict[int, Product]:
    """One published product of each site that has any, by the site's id."""
    own = versions.alias()
    newest = select(func.max(own.c.id)).where(own.c.site_id == sites.c.id)
    newest = newest.where(own.c.opened_run + 0 <= sites.c.published_run_id)
    ids = select(newest.scalar_subquery()).select_from(sites).where(sites.c.product_count > 0)
    rows = database.rows(select(versions.c.site_id, versions.c.xml).where(versions.c.id.in_(ids)))
    return {site_id: from_xml(xml) for site_id, xml in rows}


def _stream_products(
    database: Database, tests: list[Condition], at: Snapshot
) -> Iterator[StoredProduct]:
    query = select(versions.c.product_id, versions.c.id).where(is_visible_at(versions, at), *tests)
    query = query.order_by(versions.c.product_id).limit(_BATCH_SIZE)
    last = 0
    while True:
        with database.reading() as connection:
            rows = connection.execute(query.where(versions.c.product_id > last)).all()
            found = stored_products(connection, [row.id for row in rows], at)
        if not rows:
            return
        last = rows[-1].product_id
        yield from found
