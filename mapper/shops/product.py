"""A product as a page gives it, and the key that identifies it whatever its price."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from mapper.products.product import Pairs
from mapper.values import codes

_PRICE_TERMS = ("regular_price", "includes_tax", "sale", "price_end")
_PRICE_FIELDS = ("price", "unclear_price", "needs_confirmation", *_PRICE_TERMS)


class DatedSale(NamedTuple):
    """A sale with dates, and the price that holds outside them."""

    price: Decimal
    normal_price: Decimal
    start: datetime | None
    end: datetime | None


@dataclass(frozen=True)
class PageProduct:
    """One product, or one variant of it. An unknown value is None or empty."""

    title: str | None = None
    sku: str | None = None
    price: Decimal | None = None
    """What a buyer pays at the time of reading."""
    unclear_price: str | None = None
    """In place of a price, an amount as written that has two readings."""
    regular_price: Decimal | None = None
    includes_tax: bool | None = None
    sale: DatedSale | None = None
    price_end: datetime | None = None
    currency: str | None = None
    currency_guess: str | None = None
    """Where no clue settles the currency, what its sign most often means."""
    url: str | None = None
    images: tuple[str, ...] = ()
    brand: str | None = None
    gtin: str | None = None
    mpn: str | None = None
    availability: str | None = None
    condition: str | None = None
    category: tuple[str, ...] = ()
    description: str | None = None
    variant_group: str | None = None
    options: Pairs = ()
    usual_options: Pairs = ()
    """Its colour, size, material and pattern, whether or not they tell variants apart."""
    properties: Pairs = ()
    readings: tuple[Decimal, ...] = ()
    """Every amount that the markup may mean as the price."""
    excluded_prices: tuple[Decimal, ...] = ()
    """The markup's prices for members, by weight, by the month and so on."""
    needs_confirmation: bool = False
    """Whether the price counts only if the page shows it, as when its date has passed."""
    main: bool = False
    """Whether the page is about this product, and does not merely list it."""
    listed: bool = False
    """Whether the product is in the main list of a category or search page."""
    key: str | None = None
    """What identifies the product when it has no sku."""

    @property
    def has_price(self) -> bool:
        """Whether the product has a price, or will have one once a question is answered."""
        return bool(self.price or self.unclear_price)

    @property
    def variant(self) -> str:
        """The values of the options, which tell one variant from the others."""
        return " / ".join(value for _, value in self.options)


def stock_state(text: str) -> str | None:
    count = codes.quantity(text)
    return None if count is None else "in_stock" if count > 0 else "out_of_stock"


def fill_gaps(product: PageProduct, other: PageProduct) -> PageProduct:
    """A product with its gaps filled from another description. A price brings its currency."""
    if not product.has_price and other.has_price:
        currency = other.currency or product.currency
        product = replace(with_price_of(product, other), currency=currency)
    empty = (name for name in vars(other) if not getattr(product, name))
    gaps = {name: getattr(other, name) for name in empty if name not in _PRICE_FIELDS}
    if product.price == other.price:
        missing = (name for name in _PRICE_TERMS if getattr(product, name) is None)
        gaps |= {name: getattr(other, name) for name in missing}
    if product.usual_options and other.usual_options:
        own = dict(product.usual_options)
        more = (pair for pair in other.usual_options if pair[0] not in own)
        gaps["usual_options"] = (*product.usual_options, *more)
    return replace(product, **gaps)


def with_price_of(product: PageProduct, other: PageProduct) -> PageProduct:
    return replace(product, **{name: getattr(other, name) for name in _PRICE_FIELDS})


def without_price(product: PageProduct) -> PageProduct:
    return with_price_of(product, PageProduct())


def without_codes(product: PageProduct) -> PageProduct:
    return replace(product, sku=None, gtin=None, mpn=None)


def shared_by_variants(product: PageProduct) -> PageProduct:
    """Without its codes, colour and size, which are those of one variant or a list of them all."""
    common = tuple(pair for pair in product.usual_options if pair[0] not in ("color", "size"))
    return replace(without_codes(product), usual_options=common)


def default_key(product: PageProduct) -> str:
    return _join_key(product.url or product.title, product.variant)


def with_key(
    product: PageProduct, *, shares_sku: bool, shares_key: bool, page: str | None = None
) -> PageProduct:
    """A product with its key set. A sku that other products share becomes a property."""
    key = default_key(product)
    if shares_key:
        key = _join_key(key, page, product.title, product.sku, product.gtin)
    if shares_sku and product.sku:
        product = replace(product, sku=None, properties=(("sku", product.sku), *product.properties))
    return replace(product, key=key)


def with_keys(products: Sequence[PageProduct]) -> list[PageProduct]:
    skus = Counter(product.sku for product in products)
    keys = Counter(map(default_key, products))
    return [
        with_key(each, shares_sku=skus[each.sku] > 1, shares_key=keys[default_key(each)] > 1)
        for each in products
    ]


def _join_key(*parts: str | None) -> str:
    return " | ".join(filter(None, parts))
