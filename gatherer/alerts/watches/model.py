"""A watch, and how it is stored."""

import json
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from gatherer.catalog.offers import StoredProduct
from gatherer.catalog.prices.comparison import is_net
from gatherer.store.offer_terms import NO_CURRENCY, amount_of, millionths
from mapper.products.product import amount_text


class SeenPrice(NamedTuple):
    """One offer's price, as its shop gives it."""

    key: int
    site: str
    seller: str | None
    amount: Decimal
    currency: str | None
    is_net: bool

    @classmethod
    def of(cls, offer: StoredProduct) -> "SeenPrice":
        p = offer.product
        assert p.price is not None
        net = is_net(p.includes_tax, p.currency)
        return cls(offer.key, offer.site, p.seller, p.price, p.currency, net)

    @property
    def shop(self) -> str:
        return f"{self.seller} via {self.site}" if self.seller else self.site

    def __str__(self) -> str:
        return money_text(self.amount, self.currency) + " excl. tax" * self.is_net


@dataclass(frozen=True)
class Watch:
    """What an admin watches, and what was last seen of it."""

    id: int
    key: int
    """The product's. A group is whichever one this product is in."""
    whole_group: bool
    title: str
    """The product's, which may since have been removed."""
    saved_at: datetime
    target: Decimal | None = None
    currency: str | None = None
    """The target's. None until the prices name one."""
    takes_used: bool = False
    """Whether used and refurbished offers count, as the watched product was one."""
    is_net: bool = False
    """Whether the target is without tax, as the prices were when it was set."""
    seen: SeenPrice | None = None
    """The last price that counted. It stays while there is none."""
    reached: bool = False
    """Whether the price has met the target, and has not been above it since."""
    members: tuple[int, ...] = ()
    """Other products of the group, by which it is found while the watched one is not listed."""
    alerted_at: datetime | None = None

    def as_row(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in _STATE}
        state["seen"] = self.seen and self.seen._asdict()
        return {
            "product_id": self.key,
            "whole_group": self.whole_group,
            "title": self.title,
            "saved_at": self.saved_at,
            "target_millionths": millionths(self.target),
            "alerted_at": self.alerted_at,
            "state": json.dumps(state, default=amount_text),
        }

    @classmethod
    def from_row(cls, row: Any) -> "Watch":
        state = json.loads(row.state)
        state["members"] = tuple(state["members"])
        if seen := state["seen"]:
            state["seen"] = SeenPrice(**seen | {"amount": Decimal(seen["amount"])})
        if row.target_millionths is not None:
            state["target"] = amount_of(row.target_millionths, state["currency"] or NO_CURRENCY)
        own = row.id, row.product_id, row.whole_group, row.title, row.saved_at
        return cls(*own, alerted_at=row.alerted_at, **state)


_STATE = "currency", "takes_used", "is_net", "seen", "reached", "members"


def money_text(amount: Decimal, currency: str | None) -> str:
    return f"{amount_text(amount)} {currency or ''}".rstrip()
