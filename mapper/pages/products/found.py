"""A product as a page gives it."""

from dataclasses import dataclass, replace
from decimal import Decimal

from mapper.products.product import Pairs


@dataclass(frozen=True)
class Found:
    """One product, or one variant of it. An unknown value is None or empty."""

    title: str | None = None
    sku: str | None = None
    price: Decimal | None = None
    regular_price: Decimal | None = None
    currency: str | None = None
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
    properties: Pairs = ()
    readings: tuple[Decimal, ...] = ()
    """Every amount that its markup may mean as the price."""
    main: bool = False
    """Whether the page is about this product, and does not merely list it."""
    key: str | None = None
    """What identifies it when it has no sku."""

    @property
    def variant(self) -> str:
        """What tells it from the other variants of its product."""
        return " / ".join(value for _, value in self.options)


def filled(product: Found, other: Found) -> Found:
    """A product with its gaps filled from another account of it. A price brings its currency."""
    gaps = {name: value for name, value in vars(other).items() if not getattr(product, name)}
    if product.price is None and other.price is not None:
        gaps["currency"] = other.currency or product.currency
    elif product.price != other.price:
        gaps.pop("regular_price", None)
    return replace(product, **gaps)
