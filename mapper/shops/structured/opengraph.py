"""Reads a product from a page's `<meta>` elements: OpenGraph and its dialects."""

import re
from collections import defaultdict
from collections.abc import Iterator

from mapper.html.elements import attribute
from mapper.html.page import Page
from mapper.products.options import USUAL_OPTIONS
from mapper.shops.structured.items import MarkupItem
from mapper.values import codes

_PREFIX = re.compile(r"(?:(?:og|product):)+")
_PROPERTIES = {
    "title": "name",
    "description": "description",
    "image": "image",
    "type": "type",
    "site_name": "site",
    "availability": "availability",
    "expiration_time": "availabilityends",
    "condition": "itemcondition",
    "brand": "brand",
    "retailer_item_id": "sku",
    "mfr_part_no": "mpn",
    **dict.fromkeys(("ean", "upc", "gtin", "isbn"), "gtin"),
    **{name: name for name in USUAL_OPTIONS},
}
_ALIASES = {
    "price": "price:amount",
    "currency": "price:currency",
    "price:standard_amount": "original_price:amount",
}
_PRICES = {
    "price": {},
    "sale_price": {"pricetype": "SalePrice"},
    "original_price": {"pricetype": "ListPrice"},
    "pretax_price": {"valueaddedtaxincluded": "false"},
}
_SALE_DATES = {"sale_price_dates:start": "validfrom", "sale_price_dates:end": "validthrough"}


def opengraph_item(page: Page) -> MarkupItem:
    """One item with the values under their schema.org names, plus `type` and `site`."""
    stated: defaultdict[str, list[str]] = defaultdict(list)
    for meta in page.tree.css("meta[content]"):
        key = (meta.attrs.get("property") or meta.attrs.get("name") or "").strip().lower()
        if prefix := _PREFIX.match(key):
            name = key[prefix.end() :]
            stated[_ALIASES.get(name, name)].append(attribute(meta, "content").strip())
    item = MarkupItem()
    if any(codes.visibility(status) is False for status in stated["status"]):
        item.add("availability", "Discontinued")
    for key, texts in stated.items():
        for text in texts if key in _PROPERTIES else ():
            item.add(_PROPERTIES[key], text)
    for specification in _specifications(stated):
        item.add("pricespecification", specification)
    for currency in stated["price:currency"][:1]:
        item.add("pricecurrency", currency)
    return item


def _specifications(stated: defaultdict[str, list[str]]) -> Iterator[MarkupItem]:
    """A price specification for each amount. The nth amount goes with the nth currency."""
    for name, fixed in _PRICES.items():
        values = dict(fixed)
        if name == "sale_price":
            values |= {own: stated[key][0] for key, own in _SALE_DATES.items() if stated[key]}
        currencies = stated[f"{name}:currency"]
        for index, amount in enumerate(stated[f"{name}:amount"]):
            currency = currencies[index] if index < len(currencies) else ""
            own = {**values, "price": amount, "pricecurrency": currency}
            yield MarkupItem(properties={key: [text] for key, text in own.items()})
