"""The price that counts for a watch: which offers it covers, and which of them can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from statistics import mode

from sqlalchemy import Connection

from gatherer.alerts.watches.model import SeenPrice, Watch
from gatherer.catalog.offers import StoredProduct, listed_products, offers_by_group
from gatherer.catalog.prices.comparison import HIGHEST_TAX_PERCENT, PriceComparison
from gatherer.catalog.rates.exchange import Rates, rounded
from gatherer.catalog.rates.storage import rates_at
from gatherer.store.history import Snapshot
from gatherer.store.offer_terms import NO_CURRENCY, SECOND_HAND, SOLD_OUT, offer_tier


class NoPrice(StrEnum):
    """Why no offer counts for a watch."""

    NOT_LISTED = "not_listed"
    NO_PRICE = "no_price"
    OUT_OF_STOCK = "out_of_stock"
    ONLY_USED = "only_used"
    OTHER_CURRENCY = "other_currency"


NO_PRICE_LABELS = {
    NoPrice.NOT_LISTED: "Not listed now",
    NoPrice.NO_PRICE: "No price",
    NoPrice.OUT_OF_STOCK: "Out of stock",
    NoPrice.ONLY_USED: "Only used offers",
    NoPrice.OTHER_CURRENCY: "Only in another currency",
}


@dataclass(frozen=True)
class PricedWatch:
    """A watch with its offers as they are now."""

    watch: Watch
    offers: Sequence[StoredProduct]
    """All that it covers, whether they count or not."""
    currency: str | None
    """What they are compared in."""
    best: StoredProduct | None = None
    amount: Decimal | None = None
    """The best offer's price in `currency`."""
    no_price: NoPrice | None = None
    missing_rates: tuple[str, ...] = ()
    """The currencies of offers that do not count for lack of an exchange rate."""
    unchecked_sites: tuple[str, ...] = ()
    """The offers' sites that are paused or have no schedule. Only set for showing a watch."""

    @property
    def price(self) -> SeenPrice | None:
        return self.best and SeenPrice.of(self.best)

    @property
    def meets_target(self) -> bool:
        """A price without tax meets a target with tax only if it does so at any rate of tax."""
        if not (self.price and self.amount and self.watch.target):
            return False
        tax = HIGHEST_TAX_PERCENT if self.price.is_net and not self.watch.is_net else 0
        return self.amount * (100 + tax) <= self.watch.target * 100

    @property
    def is_above_target(self) -> bool:
        return bool(self.amount and self.watch.target and self.amount > self.watch.target)


def price_watches(
    connection: Connection, watches: Sequence[Watch], at: Snapshot
) -> list[PricedWatch]:
    """Price some watches, in the same order. The queries do not grow with their number."""
    rates = rates_at(connection, at.time)
    listed = listed_products(connection, {watch.key for watch in watches}, at)
    stand_ins = {key for watch in watches if watch.key not in listed for key in watch.members}
    listed |= listed_products(connection, stand_ins, at)

    def group_of(watch: Watch) -> int:
        """Its product's, or else where most of the group's others are. 0 if none is listed."""
        keys = [watch.key] if watch.key in listed else watch.members
        return mode([listed[key].group for key in keys if key in listed] or [0])

    wanted = {group_of(watch) for watch in watches if watch.whole_group} - {0}
    groups = offers_by_group(connection, sorted(wanted), at, PriceComparison(rates))
    found = []
    for watch in watches:
        own = [listed[watch.key]] if watch.key in listed else []
        offers = groups.get(group_of(watch), own) if watch.whole_group else own
        found.append(price_watch(watch, offers, rates))
    return found


def price_watch(watch: Watch, offers: Sequence[StoredProduct], rates: Rates) -> PricedWatch:
    priced = [offer for offer in offers if offer.product.price]
    own = (SeenPrice.of(offer) for offer in priced if offer.key == watch.key)
    usual = next(own, None) or watch.seen or (SeenPrice.of(priced[0]) if priced else None)
    result = PricedWatch(watch, offers, watch.currency or (usual.currency if usual else None))
    currency = result.currency or NO_CURRENCY

    def factor(offer: StoredProduct) -> Fraction | None:
        """Prices that name no currency can be compared only within one site."""
        if not offer.product.currency and usual and offer.site != usual.site:
            return None
        return rates.factor(offer.product.currency or NO_CURRENCY, currency)

    in_stock = [offer for offer in priced if not offer_tier(offer.product) & SOLD_OUT]
    wanted = [o for o in in_stock if watch.takes_used or not offer_tier(o.product) & SECOND_HAND]
    comparable = [offer for offer in wanted if factor(offer)]
    others = {offer.product.currency for offer in wanted if not factor(offer)}
    result = replace(result, missing_rates=tuple(sorted(filter(None, others))))
    for left, cause in (
        (offers, NoPrice.NOT_LISTED),
        (priced, NoPrice.NO_PRICE),
        (in_stock, NoPrice.OUT_OF_STOCK),
        (wanted, NoPrice.ONLY_USED),
        (comparable, NoPrice.OTHER_CURRENCY),
    ):
        if not left:
            return replace(result, no_price=cause)
    comparison = PriceComparison(rates)
    best = min(comparable, key=lambda o: comparison.rank(comparison.offer(o.key, o.product)).value)
    amount, rate = SeenPrice.of(best).amount, factor(best)
    if rate and best.product.currency != result.currency:
        amount = rounded(Fraction(amount) * rate, currency)
    return replace(result, best=best, amount=amount)
