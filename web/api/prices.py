"""The price fields that the catalogue's routes add to products and groups."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from gatherer.catalog.offers import StoredProduct
from gatherer.catalog.priced_offers import cheapest_offer
from gatherer.catalog.prices.comparison import PriceComparison
from gatherer.catalog.prices.history import GroupPrice
from mapper.products.product import amount_text, time_text
from web.api.price_schemas import CheapestOffer

_CHEAPEST_FIELDS = tuple(CheapestOffer().fields)


def choices(given: Mapping[str, Any]) -> PriceComparison:
    """What a request's parameters ask for. The rates are added when the catalogue is read."""
    return PriceComparison(
        display_currency=given.get("display_currency"),
        ship_to=given.get("ship_to"),
        with_shipping=given.get("sort") == "total_price",
    )


def priced(
    item: StoredProduct, comparison: PriceComparison, recent: Mapping[int, Decimal]
) -> dict[str, Any]:
    """A product's JSON, with its total, its lowest recent price and any display prices."""
    product, shown = item.product, item.as_json()
    shown["total_price"], shown["lowest_price_30d"] = None, amount_text(recent.get(item.key))
    target = comparison.display_currency
    if target or product.shipping or product.shipping_cost is not None:
        offer = comparison.offer(item.key, product)
        shown["total_price"] = amount_text(comparison.total_in(offer, offer.currency))
        if target:
            shown["display_price"] = amount_text(comparison.price_in(offer, target))
            shown["display_total_price"] = amount_text(comparison.total_in(offer, target))
    return shown


def cheapest(group: Sequence[StoredProduct], comparison: PriceComparison) -> dict[str, Any]:
    """A group's cheapest offer, or the rates that it would take to name one."""
    best, missing = cheapest_offer(group, comparison)
    shown = None
    if best:
        item = priced(best, comparison, {})
        shown = {name: item[name] for name in _CHEAPEST_FIELDS if name in item}
    return {"cheapest": shown, "missing_rates": missing}


def conversion(comparison: PriceComparison) -> dict[str, Any]:
    """What an answer says about its display prices, if it has any."""
    if not comparison.display_currency:
        return {}
    day = comparison.rates.day
    return {"display_currency": comparison.display_currency, "rates_date": day and str(day)}


def history_point(point: GroupPrice, comparison: PriceComparison) -> dict[str, Any]:
    display = {"display_price": amount_text(point.display_price)}
    return {
        "since": time_text(point.since),
        "key": point.key and str(point.key),
        "price": amount_text(point.price),
        "currency": point.currency,
        "available": point.available,
        "missing_rates": point.missing_rates,
    } | (display if comparison.display_currency else {})
