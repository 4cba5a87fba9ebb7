"""What is stored for one version of a product. It is prepared with no database at hand."""

from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from gatherer.catalog.name_keys import OWN_NAME_ATTRIBUTES, name_key, seller_key
from gatherer.catalog.text_search.accessories import accessory_level
from gatherer.store.filter_columns import filter_columns, variant_name
from gatherer.store.offer_terms import (
    NO_CURRENCY,
    ShippingCost,
    millionths,
    offer_tier,
    shipping_costs,
)
from gatherer.store.text_index.terms import indexed_texts
from mapper.products.product import Product
from mapper.products.product_xml import from_xml, product_xml
from mapper.values.text import fold

SEARCH_COLUMNS = (
    "shop_id title title_key offer_tier includes_tax shipping_millionths price_millionths currency "
    "availability brand brand_key category category_key gtin mpn options accessory own_brand "
    "own_category seller seller_key"
).split()
"""The names of `PricePeriod.columns`."""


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


def make_period(start: datetime | None, product: Product) -> PricePeriod:
    """Prepare all that is stored beforehand, so that the write lock is held only to write."""
    return PricePeriod(
        start,
        product.price_until,
        product_xml(product),
        _search_columns(product),
        indexed_texts(product),
        variant_name(product),
        filter_columns(product),
        shipping_costs(product) if product.shipping else (),
    )


def _search_columns(product: Product) -> tuple[Any, ...]:
    """The columns that queries filter, sort and group by. The XML holds the full values."""
    title = (product.title or "")[:400]
    shop_id, gtin, mpn, seller = product.id, product.gtin, product.mpn, product.seller
    brand, brand_key = _brand_columns(product.brand)
    category, category_key = _category_columns(product.category_path)
    own_brand = own_category = None
    if product.attributes:
        own_brand, own_category = map(dict(product.attributes).get, OWN_NAME_ATTRIBUTES.values())
    options = product.options and " ".join([value for _, value in product.options])[:200]
    return (
        shop_id and shop_id[:200],
        title or " ",  # To Oracle, "" is null.
        fold(title[:60])[:60] or " ",
        offer_tier(product),
        product.includes_tax,
        millionths(product.shipping_cost),
        millionths(product.price),
        product.currency or NO_CURRENCY,
        product.availability,
        brand,
        brand_key,
        category,
        category_key,
        gtin and gtin.zfill(14),
        mpn and mpn[:100],
        options or None,
        accessory_level(title) or None,
        own_brand and own_brand[:200],
        own_category and own_category[:400],
        seller and seller[:200],
        seller_key(seller),
    )


@lru_cache(maxsize=8192)
def _brand_columns(brand: str | None) -> tuple[str | None, str | None]:
    return brand and brand[:200], brand and name_key(brand)[:200]


@lru_cache(maxsize=8192)
def _category_columns(path: tuple[str, ...]) -> tuple[str | None, str | None]:
    category = " > ".join(path)
    return category[:400] or None, name_key(category)[:400] or None
