"""One product or one group, with the rates and the past prices that are shown beside it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal

from sqlalchemy import and_, or_, select

from gatherer.catalog.offers import StoredProduct, member_keys, offers_by_group
from gatherer.catalog.prices.comparison import PriceComparison
from gatherer.catalog.prices.history import GroupPrice, group_history, lowest_recent_prices
from gatherer.catalog.queries import Area
from gatherer.catalog.rates.storage import rates_at
from gatherer.store.database import Database, in_batches
from gatherer.store.history import is_visible_at, snapshot
from gatherer.store.offer_terms import NO_CURRENCY
from gatherer.store.tables.core import sites, versions

HISTORY_DAYS = 90


@dataclass(frozen=True)
class PricedGroup:
    """A group's offers, best first."""

    offers: list[StoredProduct]
    comparison: PriceComparison
    recent_lows: dict[int, Decimal]
    history: list[GroupPrice]


def priced_product(
    database: Database, item: StoredProduct, choices: PriceComparison, as_of: datetime | None
) -> tuple[PriceComparison, dict[int, Decimal]]:
    """The `choices` with their rates, and by its key the product's lowest recent price."""
    with database.reading() as connection:
        at = snapshot(connection, database.now(), as_of)
        recent = lowest_recent_prices(connection, {item.key: item.product}, at)
        return replace(choices, rates=rates_at(connection, at.time)), recent


def priced_group(
    database: Database,
    group: int,
    choices: PriceComparison,
    as_of: datetime | None = None,
    areas: Collection[Area] = (),
    history_days: int = HISTORY_DAYS,
) -> PricedGroup | None:
    """A group as a buyer in some areas sees it. None if it has no offer anywhere."""
    with database.reading() as connection:
        at = snapshot(connection, database.now(), as_of)
        comparison = replace(choices, rates=rates_at(connection, at.time))
        offers = offers_by_group(connection, [group], at, comparison).get(group)
        if not offers:
            return None
        # An offer past its site's age limit has no known end, so its last price is left out.
        fresh = (versions.c.product_id.in_(keys) for keys in in_batches(o.key for o in offers))
        counts = or_(~is_visible_at(versions, at), *fresh)
        members = and_(versions.c.product_id.in_(member_keys(group)), counts)
        for area in areas:
            names = set(
                connection.scalars(select(sites.c.name).where(sites.c.id.in_(area.sites())))
            )
            offers = [offer for offer in offers if offer.site in names]
            members &= (versions.c.site_id + 0).in_(area.sites())
        recent = lowest_recent_prices(connection, {o.key: o.product for o in offers}, at)
        history = (
            group_history(connection, comparison, members, at, history_days) if history_days else []
        )
        return PricedGroup(offers, comparison, recent, history)


def cheapest_offer(
    group: Sequence[StoredProduct], comparison: PriceComparison
) -> tuple[StoredProduct | None, list[str]]:
    """A group's cheapest offer. Or None, with the currencies whose missing rates leave it open."""
    best, missing = comparison.cheapest([comparison.offer(o.key, o.product) for o in group])
    return next((o for o in group if best and o.key == best.key), None), missing


def lowest_price(
    item: StoredProduct, group: Sequence[StoredProduct], comparison: PriceComparison
) -> Decimal | None:
    """The price of the best offer that can be compared with an item, in the item's currency."""
    by_price = PriceComparison(comparison.rates)
    currency = item.product.currency or NO_CURRENCY
    prices = {by_price.offer(o.key, o.product): o.product.price for o in group}
    comparable = [offer for offer in prices if by_price.rates.factor(offer.currency, currency)]
    if not (best := min(comparable, key=by_price.rank, default=None)):
        return None
    return prices[best] if best.currency == currency else by_price.price_in(best, currency)
