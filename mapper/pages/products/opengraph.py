"""What a page's `<meta>` elements say of its product: OpenGraph and its dialects."""

import re

from mapper.pages.page import Page
from mapper.pages.products.items import Item, Value

_PREFIX = re.compile(r"(?:(?:og|product):)+")
_PROPERTIES = {
    "title": "name",
    "description": "description",
    "image": "image",
    "type": "type",
    "site_name": "site",
    "price:amount": "price",
    "price": "price",
    "sale_price:amount": "saleprice",
    "original_price:amount": "listprice",
    "price:standard_amount": "listprice",
    "price:currency": "pricecurrency",
    "sale_price:currency": "pricecurrency",
    "currency": "pricecurrency",
    "availability": "availability",
    "condition": "itemcondition",
    "brand": "brand",
    "retailer_item_id": "sku",
    "mfr_part_no": "mpn",
    **dict.fromkeys(("ean", "upc", "gtin", "isbn"), "gtin"),
}


def opengraph_item(page: Page) -> Item:
    """The values under the names that schema.org has for them, with `type` and `site`."""
    item = Item()
    for meta in page.tree.css("meta[content]"):
        key = (meta.attrs.get("property") or meta.attrs.get("name") or "").strip().lower()
        prefix = _PREFIX.match(key)
        if prefix and (name := _PROPERTIES.get(key[prefix.end() :])):
            item.add(name, Value((meta.attrs.get("content") or "").strip()))
    return item
