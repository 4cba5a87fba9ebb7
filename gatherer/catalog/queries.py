"""Search queries, and their SQL conditions on product versions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import partial
from math import cos, pi, radians, sin
from operator import eq, ge, le
from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, Select, and_, func, select, true

from gatherer.catalog.affiliated_copies import is_preferred_copy
from gatherer.catalog.name_keys import category_text, name_key, seller_key
from gatherer.catalog.option_filters import has_options
from gatherer.catalog.prices.comparison import PriceComparison
from gatherer.catalog.prices.ordering import currencies_in_use, is_displayed_within
from gatherer.catalog.rates.exchange import Rates
from gatherer.config.names import stored_name
from gatherer.store.conditions import NEVER, all_of, any_of, compares, indexed_if, is_in
from gatherer.store.history import Snapshot, is_visible_at, visible
from gatherer.store.read_cache import until_changed
from gatherer.store.statements import BoundSql, Condition, sql_template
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
    def without_presentation(self) -> "Query":
        """With only what decides which versions of a snapshot match."""
        return replace(self, sort=None, as_of=None, one_per_group=False, one_per_product=False)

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
    matches: Select[Any] | BoundSql | None,
    rows: FromClause,
    at: Snapshot,
    *,
    probe: bool = False,
) -> list[Condition]:
    """The conditions for a version in `rows` to match. `matches` are the ids that its text finds.

    Only the filter that should lead the search is written so that its index can be used; the
    others are made expressions. With `probe`, the versions are found some other way.
    """
    found = [is_fresh(connection, rows, at)]
    if matches is not None:
        found.append(_is_among(rows.c.id, not probe, matches))
    elif query.text.strip():
        found.append(NEVER)
    return found + filter_conditions(connection, query, rows, at, probe=probe)


def filter_conditions(
    connection: Connection, query: Query, rows: FromClause, at: Snapshot, *, probe: bool
) -> list[Condition]:
    """Those of the `conditions` that are about neither the text nor the snapshot's versions."""
    # A site's index leads only if that is the whole search: then it gives the order too.
    may_lead = bool(query.sites) and not probe
    alone = may_lead and query == Query(sites=query.sites[:1], as_of=query.as_of)
    among = partial(on_sites, connection, query)
    found = [*among(rows, leads=alone), is_preferred_copy(connection, rows, at, among)]
    found += name_conditions(query, rows, probe=probe)
    if query.availability:
        found.append(is_in(rows.c.availability, values=list(query.availability)))
    if query.currency:
        found.append(compares(rows.c.currency, eq, False, value=query.currency))
    found += _price_limits(connection, query, rows)
    if query.gtin:
        found.append(compares(rows.c.gtin, eq, value=query.gtin.zfill(14)))
    if query.shop_id:
        found.append(compares(rows.c.shop_id, eq, value=query.shop_id[:200]))
    return found + _variant_conditions(connection, query, rows, at)


def name_conditions(query: Query, rows: FromClause, *, probe: bool) -> list[Condition]:
    """Those of the filters by seller, brand and category."""
    found = []
    if query.sellers:
        leads = not (probe or query.is_narrow or query.brands)
        found.append(is_sold_by(rows, query.sellers, leads=leads))
    if query.brands:
        keys = [name_key(brand)[:200] for brand in query.brands]
        found.append(is_in(rows.c.brand_key, not (probe or query.is_narrow), values=keys))
    if query.categories:
        leads = not (probe or query.text.strip() or query.brands or query.gtin or query.shop_id)
        # A shop's own level may hold an arrow, as in "Screens >50 in", so that is tried too.
        typed = (form for each in query.categories for form in (category_text(each), each))
        paths = dict.fromkeys(map(name_key, typed))
        found.append(any_of(*(_in_category(rows, path, leads) for path in paths)))
    return found


@sql_template
def _is_among(key: ColumnElement[int], use_index: bool, ids: Select[Any]) -> ColumnElement[bool]:
    return indexed_if(use_index, key).in_(ids)


def _variant_conditions(
    connection: Connection, query: Query, rows: FromClause, at: Snapshot
) -> list[Condition]:
    found = has_options(rows.c.option_keys, query.options)
    if query.conditions:
        found.append(is_in(rows.c.condition, values=list(query.conditions)))
    if query.on_sale is not None:
        found.append(compares(rows.c.on_sale, eq, value=query.on_sale))
    if (key := query.variants_of) is not None:
        own = select(versions.c.variant_hash).where(versions.c.product_id == key)
        shared = connection.scalar(own.where(is_visible_at(versions, at)))
        column, value = ("product_id", key) if shared is None else ("variant_hash", shared)
        found.append(compares(rows.c[column], eq, value=value))
    return found


def is_sold_by(rows: FromClause, sellers: Sequence[str], *, leads: bool = False) -> Condition:
    return is_in(rows.c.seller_key, leads, values=[seller_key(name) or " " for name in sellers])


def is_fresh(connection: Connection, rows: FromClause, at: Snapshot) -> Condition:
    """The condition that a version is visible, and confirmed within its site's age limit."""
    is_visible = visible(rows, sequence=at.sequence, time=at.time)
    limits = age_limits(connection, rows, at)
    return all_of(is_visible, *limits) if limits else is_visible


def age_limits(connection: Connection, rows: FromClause, at: Snapshot) -> list[Condition]:
    """The conditions that leave out versions which are too old. Usually there are none."""
    stale, partly_stale = stale_sites(connection, at)
    tests: list[Condition] = [
        _is_confirmed_since(rows, site_ids=ids, since=since, time=at.time)
        for since, ids in partly_stale.items()
    ]
    return [*tests, _is_not_on(rows, site_ids=stale)] if stale else tests


def stale_sites(
    connection: Connection, at: Snapshot
) -> tuple[list[int], dict[datetime, list[int]]]:
    """The sites whose offers are all too old; and by their limit, those where some are."""
    return _stale_sites(connection, at) if _has_age_limits(connection) else ([], {})


@until_changed
def _has_age_limits(connection: Connection) -> bool:
    return _any_age_limit().scalar(connection) is not None


@sql_template
def _any_age_limit() -> Select[Any]:
    return select(func.min(sites.c.id)).where(sites.c.max_age_hours > 0)


@until_changed
def _stale_sites(
    connection: Connection, at: Snapshot
) -> tuple[list[int], dict[datetime, list[int]]]:
    stale = []
    partly_stale: dict[datetime, list[int]] = {}
    for site_id, latest, hours, *oldest in _sites_with_age_limit(time=at.time).rows(connection):
        confirmed = site_confirmed_at(connection, site_id, latest, at)
        limit = at.time - timedelta(hours=hours)
        if confirmed and confirmed < limit:
            stale.append(site_id)
        elif any(time and time < limit for time in oldest):
            partly_stale.setdefault(limit, []).append(site_id)
    return stale, partly_stale


@sql_template
def _sites_with_age_limit(*, time: Any) -> Select[Any]:
    c = sites.c
    limits = select(c.id, c.confirmed_at, c.max_age_hours, *oldest_unconfirmed(c.id, time))
    return limits.where(c.max_age_hours > 0)


@sql_template
def _is_confirmed_since(
    rows: FromClause, *, site_ids: Any, since: Any, time: Any
) -> ColumnElement[bool]:
    return ~last_confirmed_before(rows, site_ids, since, time)


@sql_template
def _is_not_on(rows: FromClause, *, site_ids: Any) -> ColumnElement[bool]:
    return rows.c.site_id.not_in(site_ids)


def site_confirmed_at(
    connection: Connection, site_id: int, latest: datetime | None, at: Snapshot
) -> datetime | None:
    if latest is None or latest <= at.time:
        return latest
    found: datetime | None = _confirmed_by(site=site_id, time=at.time).scalar(connection)
    return found


@sql_template
def _confirmed_by(*, site: Any, time: Any) -> Select[Any]:
    earlier = select(func.max(runs.c.finished_at)).filter_by(site_id=site, confirms=True)
    return earlier.where(runs.c.finished_at <= time)


def on_sites(
    connection: Connection, query: Query, rows: FromClause, *, leads: bool = False
) -> list[Condition]:
    found: list[Condition] = []
    if query.sites:
        known = _site_ids(connection)
        names = (name if name in known else stored_name(name, known) for name in query.sites)
        ids = [known[name] for name in names if name in known]
        found.append(is_in(rows.c.site_id, leads, values=ids))
    for area in query.areas:
        served = connection.execute(area.sites().limit(1)).first()
        found.append((rows.c.site_id + 0).in_(area.sites()) if served else NEVER)
    return found


@until_changed
def _site_ids(connection: Connection) -> dict[str, int]:
    return dict(_names_and_ids().rows(connection))


@sql_template
def _names_and_ids() -> Select[str, int]:
    return select(sites.c.name, sites.c.id)


def _in_category(rows: FromClause, own: str, leads: bool) -> Condition:
    """A category's key covers all that are below it."""
    return _is_at_or_below(rows.c.category_key, leads, own=own, first=f"{own} > ", last=f"{own} ?")


@sql_template
def _is_at_or_below(
    column: ColumnElement[str], use_index: bool, *, own: Any, first: Any, last: Any
) -> ColumnElement[bool]:
    key = indexed_if(use_index, column)
    return and_(key.between(own, last), (key == own) | (key >= first))


def _price_limits(connection: Connection, query: Query, rows: FromClause) -> Iterator[Condition]:
    if query.display_currency and query.limits_price:
        codes, limits = currencies_in_use(connection), (query.min_price, query.max_price)
        yield is_displayed_within(query.comparison, codes, rows, limits)
        return
    if query.min_price is not None:
        yield compares(
            rows.c.price_millionths, ge, value=_price_bound(query.min_price, ROUND_CEILING)
        )
    if query.max_price is not None:
        yield compares(
            rows.c.price_millionths, le, value=_price_bound(query.max_price, ROUND_FLOOR)
        )


def _price_bound(amount: Decimal, rounding: str) -> int:
    return int(max(min(amount, MAX_AMOUNT), -MAX_AMOUNT).scaleb(6).to_integral_value(rounding))
