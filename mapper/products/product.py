"""A product, as product.dtd describes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Sale:
    """A reduced price that holds between two moments. Either may be open."""

    price: Decimal
    start: datetime | None
    end: datetime | None


class Product(NamedTuple):
    """One offer of one shop. An unknown value is None or empty."""

    # A named tuple, because a frozen dataclass of this width is five times slower to make.
    id: str | None = None
    title: str | None = None
    price: Decimal | None = None
    currency: str | None = None
    url: str | None = None
    images: tuple[str, ...] = ()
    brand: str | None = None
    gtin: str | None = None
    availability: str | None = None
    category_path: tuple[str, ...] = ()
    description: str | None = None
    regular_price: Decimal | None = None
    price_until: datetime | None = None
    shipping_cost: Decimal | None = None
    stock: int | None = None
    condition: str | None = None
    mpn: str | None = None
    variant_group: str | None = None
    options: Pairs = ()
    attributes: Pairs = ()

    def as_json(self) -> dict[str, Any]:
        """The JSON form, in which amounts are decimal strings."""
        return {
            "id": self.id,
            "title": self.title,
            "price": amount_text(self.price),
            "currency": self.currency,
            "url": self.url,
            "image": self.images[0] if self.images else None,
            "brand": self.brand,
            "gtin": self.gtin,
            "availability": self.availability,
            "category": " > ".join(self.category_path) or None,
            "description": self.description,
            "regular_price": amount_text(self.regular_price),
            "price_until": time_text(self.price_until),
            "shipping_cost": amount_text(self.shipping_cost),
            "stock": self.stock,
            "condition": self.condition,
            "mpn": self.mpn,
            "variant_group": self.variant_group,
            "images": list(self.images),
            "category_path": list(self.category_path),
            "options": [{"name": name, "value": value} for name, value in self.options],
            "attributes": [{"name": name, "value": value} for name, value in self.attributes],
        }


def amount_text(amount: Decimal | None) -> str | None:
    """An amount with a point and no exponent."""
    return None if amount is None else format(amount, "f")


def time_text(moment: datetime | None) -> str | None:
    """A UTC time in ISO 8601."""
    return None if moment is None else moment.isoformat().replace("+00:00", "Z")


def periods(
    product: Product, sale: Sale | None, now: datetime
) -> Iterator[tuple[datetime | None, Product]]:
    """The product as it stands now, then as it will from each later start or end of a sale."""
    if sale is None or (sale.end and sale.end <= max(now, sale.start or now)):
        yield None, product
        return
    start = sale.start if sale.start and sale.start > now else None
    if start:
        yield None, product._replace(price_until=start)
    regular = product.regular_price or product.price
    yield start, product._replace(price=sale.price, regular_price=regular, price_until=sale.end)
    if sale.end:
        yield sale.end, product
