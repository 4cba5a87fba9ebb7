"""Gives each offer its permanent key, and deals with offers that claim the same one."""

import hashlib
from collections import Counter
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, select

from gatherer.store.database import in_batches, insert_rows, take_numbers
from gatherer.store.tables import products
from mapper.products.product import Product
from mapper.products.rewriting import Offer

_KNOWN = select(products.c.identity, products.c.id).where(
    products.c.site_id == bindparam("site_id"),
    products.c.identity.in_(bindparam("identities", expanding=True)),
)


def number_of(text: str) -> int:
    """A stable 64-bit hash."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def product_keys(connection: Connection, site_id: int, identities: Iterable[str]) -> dict[str, int]:
    """The permanent key for each identity, made if it is new."""
    numbers = {identity: number_of(identity) for identity in identities}
    keys: dict[int, int] = {}
    for batch in in_batches(list(numbers.values())):
        rows = connection.execute(_KNOWN, {"site_id": site_id, "identities": batch})
        keys.update((identity, key) for identity, key in rows)
    if new := [number for number in numbers.values() if number not in keys]:
        first = take_numbers(connection, "products", len(new))
        keys.update(zip(new, range(first, first + len(new)), strict=True))
        columns = "id", "site_id", "identity"
        insert_rows(connection, products, columns, [(keys[n], site_id, n) for n in new])
    return {identity: keys[number] for identity, number in numbers.items()}


def _likeness(product: Product) -> str:
    """What tells two offers with one id apart, leaving out price and stock."""
    return repr((product.title, product.url, product.gtin, product.options))


class Twins:
    """Further identities for offers whose own is taken."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def next_identity(self, offer: Offer, first: Product | None) -> tuple[str, bool]:
        """Another identity, and whether the offer is like the `first` or like an earlier twin."""
        own = _likeness(offer.product)
        base = f"{offer.identity} {own}"
        self._counts[number_of(base)] += 1
        count = self._counts[number_of(base)]
        return f"{base} {count}", count > 1 or (first is not None and _likeness(first) == own)
