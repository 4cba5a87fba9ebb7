"""Finds the cheapest delivery to each country among a row's shipping costs."""

from collections.abc import Hashable, Iterator
from decimal import Decimal

from lxml import etree

from mapper.products.mapping import Part
from mapper.products.price_quotes import PriceContext, PricedRow, QuoteReader
from mapper.products.product import ShippingRate
from mapper.products.records import local_name
from mapper.products.rule_readers import only_child_read

Shipping = tuple[Decimal | None, tuple[ShippingRate, ...]]
"""One overall cost if all countries agree, and the cost for each country."""

_MAX_KEPT_BYTES = 2_000_000
_ENTRY_BYTES = 200


class ShippingReader:
    """Reads one part's shipping costs.

    A shop's products share a few lists of rates, and XPaths are slow. So where the rules read
    only some of a record's children, the result is kept by those children's XML.
    """

    def __init__(self, part: Part, context: PriceContext) -> None:
        rules = part.rules("shipping_cost")
        self._readers = [QuoteReader("shipping_cost", rule, part, context) for rule in rules]
        self._context = context
        names = set(map(only_child_read, rules))
        variants = part.variants and part.variants.partition("/")[0]
        self._children = set() if None in names or variants in names else names
        self._kept: dict[Hashable, Shipping] = {}
        self._kept_bytes = 0

    def read(self, row: PricedRow, currency: str | None) -> Shipping:
        """`currency` is that of the row's price."""
        if not self._children:
            return self._cheapest(row, currency)
        source = b"".join(
            [
                etree.tostring(child, with_tail=False)
                for child in row.scope.record.element.iterchildren("*")
                if local_name(child.tag) in self._children
            ]
        )
        key = source, row.unit, currency
        if found := self._kept.get(key):
            return found
        before = self._irregular_count(row)
        found = self._cheapest(row, currency)
        if self._irregular_count(row) == before:
            self._keep(key, found, len(source) + _ENTRY_BYTES)
        return found

    def _irregular_count(self, row: PricedRow) -> int:
        """It rises with each notice, and each value that was read with the help of other rows."""
        context = self._context
        return len(row.unparsed) + context.notices.serious_count + context.conventions.use_count

    def _keep(self, key: Hashable, shipping: Shipping, size: int) -> None:
        if self._kept_bytes > _MAX_KEPT_BYTES:
            self._kept, self._kept_bytes = {}, 0
        self._kept[key] = shipping
        self._kept_bytes += size

    def _cheapest(self, row: PricedRow, currency: str | None) -> Shipping:
        cheapest: dict[str, ShippingRate] = {}
        for reader in self._readers:
            known = set(cheapest)
            for quote in reader.quotes(row):
                if quote.value is None:
                    continue
                own = quote.currency or currency
                for country in set(_countries(quote.market)) - known:
                    old = cheapest.setdefault(country, ShippingRate(country, quote.value, own))
                    if own == old.currency and quote.value < old.cost:
                        cheapest[country] = old._replace(cost=quote.value)
        costs = {(each.cost, each.currency) for each in cheapest.values()}
        overall = only[0] if len(costs) == 1 and (only := costs.pop())[1] == currency else None
        return overall, tuple(sorted(each for each in cheapest.values() if each.country))


def _countries(market: str | None) -> Iterator[str]:
    for name in (market or "").split(","):
        name = " ".join(name.split())
        yield name.upper() if len(name) == 2 else name
