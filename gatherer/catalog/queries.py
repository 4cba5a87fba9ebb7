"""Search queries, and their SQL conditions on product versions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import partial
from math import cos, pi, radians, sin
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Select,
    and_,
    bindparam,
    false,
    func,
    select,
    true,
)

from gatherer.catalog.affiliated_copies import is_preferred_copy
from gatherer.catalog.option_filters import has_options
from gatherer.catalog.prices.comparison import PriceComparison
from gatherer.catalog.prices.ordering import currencies_in_use, is_displayed_within
from gatherer.catalog.rates.exchange import Rates
from gatherer.catalog.versions import name_key, seller_key
from gatherer.config.names import stored_name
from gatherer.store.history import Snapshot, is_visible_at
from gatherer.store.tables.columns import UtcTime
from gatherer.store.tables.core import runs, sites, versions
from gatherer.store.tables.places import served_places
from gatherer.store.unconfirmed_offers import last_confirmed_before, oldest_unconfirmed
from mapper.places.place import EARTH_RADIUS_KM, Point
from mapper.values.money import MAX_AMOUNT

_c = served_places.c
_EPSILON = 1e-14
SORTS = (
    "relevance",
    "price",
    "-price",
    "total_price",
    "-total_price",
    "title",
    "-title",
    "newest",
    "oldest",
)
FACETS = (
    *("site", "seller", "brand", "category", "availability", "currency"),
    *("condition", "on_sale", "price", "option"),
)
_TIME = bindparam("time", type_=UtcTime)
_AGE_LIMITS = select(
    sites.c.id, sites.c.confirmed_at, sites.c.max_age_hours, *oldest_unconfirmed(sites.c.id, _TIME)
).where(sites.c.max_age_hours > 0)


@dataclass(frozen=True)
class Area:
    """A place, or a circle around a point, that a product's site must serve."""

    around: tuple[str, ...]
    """The keys of the enclosing places. Serving one of them means serving the area."""
    place: str | None = None
    circle: tuple[Point, float] | None = None
    """A point, and kilometres."""
    countries: tuple[str, ...] = ()
    """Those of a group, such as the EU."""

    def sites(self) -> Select[int]:
        whole = _c.whole == true()
        test: ColumnElement[bool] = whole & _c.place.in_(self.around)
        if self.place:
            test |= _c.place == self.place
        if self.countries:
            test |= _c.place.in_(self.countries)
        if self.circle:
            (x, y, z), angle = unit_vector(self.circle[0]), self.circle[1] / EARTH_RADIUS_KM
            test |= whole & (_c.x * x + _c.y * y + _c.z * z >= cos(min(angle, pi)) - _EPSILON)
        return select(_c.site_id).where(test)


def unit_vector(point: Point) -> tuple[float, float, float]:
    """A point on the unit sphere, so that SQL can compare distances without trigonometry."""
    north, east = map(radians, point)
    return cos(north) * cos(east), cos(north) * sin(east), sin(north)


@dataclass(frozen=True)
class Query:
    """A search. Where a filter has several values, any of them will do."""

    text: str = ""
    sites: tuple[str, ...] = ()
    sellers: tuple[str, ...] = ()
    brands: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    availability: tuple[str, ...] = ()
    currency: str | None = None
    min_price: Decimal | None = None
    max_price: Decimal | None = None
    gtin: str | None = None
    shop_id: str | None = None
    sort: str | None = None
    one_per_group: bool = False
    as_of: datetime | None = None
    areas: tuple[Area, ...] = ()
    """What a product's site must serve, as of now."""
    options: tuple[tuple[str, str], ...] = ()
    """Names and values: any value of one name will do, and every name is needed."""
    conditions: tuple[str, ...] = ()
    on_sale: bool | None = None
    variants_of: int | None = None
    """A product's key."""
    one_per_product: bool = False
    """Whether the variants of a product share a row."""
    exact: bool = False
    """Whether every word of the text must occur as typed, whole or as a beginning."""
    display_currency: str | None = field(default=None, compare=False)
    ship_to: str | None = field(default=None, compare=False)
    rates: Rates = field(default_factory=Rates, compare=False)
    """Set by `search`, once it has its snapshot."""

    @property
    def comparison(self) -> PriceComparison:
        with_shipping = (self.sort or "").endswith("total_price")
        return PriceComparison(self.rates, self.display_currency, self.ship_to, with_shipping)

    @property
    def limits_price(self) -> bool:
        return self.min_price is not None or self.max_price is not None

    @property
    def is_narrow(self) -> bool:
        """Whether it has a filter that picks out few products and is not indexed by price."""
        categories = self.categories and not self.brands
        codes = self.gtin or self.shop_id or self.variants_of
        return bool(self.text.strip() or categories or codes)


def conditions(
    connection: Connection,
    query: Query,
    matches: Select[Any] | None,
    rows: FromClause,
    at: Snapshot,
    *,
    probe: bool = False,
) -> list[ColumnElement[bool]]:
    """The conditions for a version in `rows` to match. `matches` are the ids that its text finds.

    Only the filter that should lead the search is written so that its index can be used; the
    others are made expressions. With `probe`, the versions are found some other way.
    """
    found = [is_fresh(connection, rows, at)]
    if matches is not None:
        found.append((rows.c.id + 0 if probe else rows.c.id).in_(matches))
    elif query.text.strip():
        found.append(false())
    # A site's index leads only if that is the whole search: then it gives the order too.
    alone = not probe and query == Query(sites=query.sites[:1], as_of=query.as_of)
    among = partial(on_sites, connection, query)
    found += [*among(rows, leads=alone), is_preferred_copy(connection, rows, at, among)]
    if query.sellers:
        leads = not (probe or query.is_narrow or query.brands)
        found.append(is_sold_by(rows, query.sellers, leads=leads))
    if query.brands:
        brand = rows.c.brand_key.concat("") if probe or query.is_narrow else rows.c.brand_key
        found.append(brand.in_([name_key(brand)[:200] for brand in query.brands]))
    if query.categories:
        leads = not (probe or matches is not None or query.brands or query.gtin or query.shop_id)
        key = rows.c.category_key if leads else rows.c.category_key.concat("")
        found.append(_in_categories(key, query.categories))
    if query.availability:
        found.append(rows.c.availability.in_(query.availability))
    if query.currency:
        found.append(rows.c.currency.concat("") == query.currency)
    found += _price_limits(connection, query, rows)
    if query.gtin:
        found.append(rows.c.gtin == query.gtin.zfill(14))
    if query.shop_id:
        found.append(rows.c.shop_id == query.shop_id[:200])
    return found + _variant_conditions(connection, query, rows, at)


def _variant_conditions(
    connection: Connection, query: Query, rows: FromClause, at: Snapshot
) -> list[ColumnElement[bool]]:
    found = has_options(rows.c.option_keys, query.options)
    if query.conditions:
        found.append(rows.c.condition.in_(query.conditions))
    if query.on_sale is not None:
        found.append(rows.c.on_sale == query.on_sale)
    if (key := query.variants_of) is not None:
        own = select(versions.c.variant_hash).where(versions.c.product_id == key)
        shared = connection.scalar(own.where(is_visible_at(versions, at)))
        found.append(rows.c.product_id == key if shared is None else rows.c.variant_hash == shared)
    return found


def is_sold_by(
    rows: FromClause, sellers: Sequence[str], *, leads: bool = False
) -> ColumnElement[bool]:
    key = rows.c.seller_key if leads else rows.c.seller_key.concat("")
    return key.in_([seller_key(seller) or " " for seller in sellers])


def is_fresh(connection: Connection, rows: FromClause, at: Snapshot) -> ColumnElement[bool]:
    """The condition that a version is visible, and confirmed within its site's age limit."""
    return and_(is_visible_at(rows, at), *age_limits(connection, rows, at))


def age_limits(connection: Connection, rows: FromClause, at: Snapshot) -> list[ColumnElement[bool]]:
    """The conditions that leave out versions which are too old. Usually there are none."""
    stale = []
    partly_stale: dict[datetime, list[int]] = {}
    for row in connection.execute(_AGE_LIMITS, {"time": at.time}).all():
        (site_id, latest, hours), oldest = row[:3], row[3:]
        confirmed = site_confirmed_at(connection, site_id, latest, at)
        limit = at.time - timedelta(hours=hours)
        if confirmed and confirmed < limit:
            stale.append(site_id)
        elif any(time and time < limit for time in oldest):
            partly_stale.setdefault(limit, []).append(site_id)
    tests = [~last_confirmed_before(rows, ids, time, at.time) for time, ids in partly_stale.items()]
    return [*tests, rows.c.site_id.not_in(stale)] if stale else tests


def site_confirmed_at(
    connection: Connection, site_id: int, latest: datetime | None, at: Snapshot
) -> datetime | None:
    if latest is None or latest <= at.time:
        return latest
    earlier = select(func.max(runs.c.finished_at)).filter_by(site_id=site_id, confirms=True)
    found: datetime | None = connection.scalar(earlier.where(runs.c.finished_at <= at.time))
    return found


def on_sites(
    connection: Connection, query: Query, rows: FromClause, *, leads: bool = False
) -> list[ColumnElement[bool]]:
    found: list[ColumnElement[bool]] = []
    if query.sites:
        known = dict(connection.execute(select(sites.c.name, sites.c.id)).all())
        names = (name if name in known else stored_name(name, known) for name in query.sites)
        ids = [known[name] for name in names if name in known]
        found.append((rows.c.site_id if leads else rows.c.site_id + 0).in_(ids))
    for area in query.areas:
        served = connection.execute(area.sites().limit(1)).first()
        found.append((rows.c.site_id + 0).in_(area.sites()) if served else false())
    return found


def _in_categories(key: ColumnElement[str], categories: tuple[str, ...]) -> ColumnElement[bool]:
    """A category covers all that are below it."""
    test: ColumnElement[bool] = false()
    for category in categories:
        own = name_key(" > ".join(level.strip() for level in category.split(">")))
        test |= key.between(own, f"{own} ?") & ((key == own) | (key >= f"{own} > "))
    return test


def _price_limits(
    connection: Connection, query: Query, rows: FromClause
) -> Iterator[ColumnElement[bool]]:
    if query.display_currency and query.limits_price:
        codes, limits = currencies_in_use(connection), (query.min_price, query.max_price)
        yield is_displayed_within(query.comparison, codes, rows, limits)
        return
    if query.min_price is not None:
        yield rows.c.price_millionths >= _price_bound(query.min_price, ROUND_CEILING)
    if query.max_price is not None:
        yield rows.c.price_millionths <= _price_bound(query.max_price, ROUND_FLOOR)


def _price_bound(amount: Decimal, rounding: str) -> int:
    return int(max(min(amount, MAX_AMOUNT), -MAX_AMOUNT).scaleb(6).to_integral_value(rounding))
