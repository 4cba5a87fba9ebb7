"""A product, as product.dtd describes it, and its JSON form."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from mapper.products.options import all_options, own_options
from mapper.values.text import link

Pairs = tuple[tuple[str, str], ...]
_ANY = r"(?s).+"
_AMOUNT = r"[0-9]{1,12}(\.[0-9]{1,20})?"
_TEXT_PATTERNS = {
    **dict.fromkeys(("id", "title", "brand", "description", "mpn", "variant_group"), _ANY),
    "currency": r"[A-Z]{3}",
    "url": _ANY,
    "gtin": r"[0-9]{8,14}",
    "availability": r"[a-z_]{1,12}",
    "condition": r"[a-z]+",
}


class Price(NamedTuple):
    """The fields of a product that a date can change."""

    price: Decimal | None = None
    currency: str | None = None
    regular_price: Decimal | None = None
    includes_tax: bool | None = None


PriceSchedule = tuple[tuple[datetime, Price], ...]
"""The times at which a price changes, in order, each with the new price."""


class ShippingRate(NamedTuple):
    """The cheapest delivery to one country."""

    country: str
    cost: Decimal
    currency: str | None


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
    """What tells variants apart. Output also lists the usual options among the attributes."""
    attributes: Pairs = ()
    includes_tax: bool | None = None
    shipping: tuple[ShippingRate, ...] = ()
    seller: str | None = None
    tracking_url: str | None = None

    def without_price(self) -> "Product":
        return self._replace(price=None, regular_price=None, price_until=None, includes_tax=None)

    def as_json(self) -> dict[str, Any]:
        options = all_options(self.options, self.attributes)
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
            "options": [{"name": name, "value": value} for name, value in options],
            "attributes": [{"name": name, "value": value} for name, value in self.attributes],
            "includes_tax": self.includes_tax,
            "shipping": [
                {"country": country, "cost": amount_text(cost), "currency": currency}
                for country, cost, currency in self.shipping
            ],
            "seller": self.seller,
            "tracking_url": self.tracking_url,
        }


def amount_text(amount: Decimal | None) -> str | None:
    """With no exponent. `str` is much quicker than `format`, and seldom writes one."""
    if amount is None:
        return None
    return format(amount, "f") if "E" in (text := str(amount)) else text


def time_text(moment: datetime | None) -> str | None:
    return None if moment is None else moment.isoformat().replace("+00:00", "Z")


def price_periods(
    product: Product, schedule: PriceSchedule, now: datetime
) -> Iterator[tuple[datetime | None, Product]]:
    """Yield the product as it is now, then with each later price, each with its start time."""
    start = None
    for time, price in schedule:
        if time > now:
            yield start, product._replace(price_until=time)
            start = time
        product = product._replace(**price._asdict())
    yield start, product


def from_json(data: dict[str, Any]) -> Product:
    """The inverse of `Product.as_json`. Raises ValueError, KeyError or TypeError for other data."""
    fields: dict[str, Any] = {
        name: data[name] and _validate(name, data[name], pattern)
        for name, pattern in _TEXT_PATTERNS.items()
    }
    for name in ("price", "regular_price", "shipping_cost"):
        text = data[name]
        fields[name] = None if text is None else Decimal(_validate(name, text, _AMOUNT))
    for name in ("images", "category_path"):
        fields[name] = tuple(_validate(name, text, _ANY) for text in data[name])
    for name in ("options", "attributes"):
        fields[name] = tuple(
            (_validate(name, pair["name"], "(?s).*"), _validate(name, pair["value"], "(?s).*"))
            for pair in data[name]
        )
    fields["options"] = own_options(fields["options"], fields["attributes"])
    if data["stock"] is not None:
        fields["stock"] = int(_validate("stock", str(data["stock"]), r"-?[0-9]{1,30}"))
    if data["price_until"]:
        until = _validate("price_until", data["price_until"], r"[0-9T:.-]+Z")
        fields["price_until"] = datetime.fromisoformat(until).astimezone(UTC)
    if (tax := data.get("includes_tax")) is not None:
        fields["includes_tax"] = _validate("includes_tax", repr(tax), "True|False") == "True"
    fields["shipping"] = tuple(map(_parse_shipping, data.get("shipping", ())))
    for name in ("seller", "tracking_url"):
        fields[name] = _validate(name, data[name], _ANY) if data.get(name) else None
    links = fields["url"], fields["tracking_url"], *fields["images"]
    if any(link(text) is None for text in filter(None, links)):
        raise ValueError("one of its links is no web address")
    return Product(**fields)


def _parse_shipping(data: dict[str, Any]) -> ShippingRate:
    return ShippingRate(
        _validate("shipping", data["country"], _ANY),
        Decimal(_validate("shipping", data["cost"], _AMOUNT)),
        data["currency"] and _validate("shipping", data["currency"], _TEXT_PATTERNS["currency"]),
    )


def _validate(name: str, text: object, pattern: str) -> str:
    if not isinstance(text, str) or not re.fullmatch(pattern, text):
        raise ValueError(f"its {name} is not valid")
    return text
