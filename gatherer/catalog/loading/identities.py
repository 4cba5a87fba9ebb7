"""Gives each offer its permanent key. A *twin* is an offer whose id another product has too."""

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from sqlalchemy import Connection, bindparam, select, text

from gatherer.store.connections.dialects import not_for_oracle
from gatherer.store.database import in_batches, insert_rows, reserve_numbers
from gatherer.store.tables.core import products
from mapper.products.product import Product
from mapper.values.text import hash64

if TYPE_CHECKING:
    from mapper.products.rewriter import Offer

_SELECT_KEYS = select(products.c.identity, products.c.id).where(
    products.c.site_id == bindparam("site_id"),
    products.c.identity.in_(bindparam("identities", expanding=True)),
)
# One parameter for any number of identities.
_SELECT_KEYS_IN_SQLITE = text(
    "SELECT identity, products.id FROM json_each(:identities) CROSS JOIN products "
    "ON site_id = :site_id AND identity = value"
).execution_options(**not_for_oracle("many rows"))


def known_keys(connection: Connection, site_id: int, identities: Iterable[str]) -> dict[str, int]:
    named = {hash64(identity): identity for identity in identities}
    return {named[number]: key for number, key in _stored_keys(connection, site_id, named).items()}


def product_keys(connection: Connection, site_id: int, identities: Iterable[str]) -> dict[str, int]:
    """The permanent key of each identity. New identities get new keys."""
    listed = list(identities)
    keys = keys_by_hash(connection, site_id, list(map(hash64, listed)))
    return dict(zip(listed, keys, strict=True))


def keys_by_hash(connection: Connection, site_id: int, hashes: list[int]) -> list[int]:
    """Like `product_keys`, for identities that have been through `hash64`, and in their order."""
    wanted = dict.fromkeys(hashes)
    keys = _stored_keys(connection, site_id, wanted)
    if new := [number for number in wanted if number not in keys]:
        first = reserve_numbers(connection, "products", len(new))
        keys.update(zip(new, range(first, first + len(new)), strict=True))
        rows = [(keys[number], site_id, number) for number in sorted(new)]  # As in the index.
        insert_rows(connection, products, ("id", "site_id", "identity"), rows)
    return [keys[number] for number in hashes]


def _stored_keys(connection: Connection, site_id: int, hashes: Iterable[int]) -> dict[int, int]:
    ordered = sorted(hashes)  # So each page of the index is read once.
    if connection.dialect.name == "sqlite":
        values = {"site_id": site_id, "identities": json.dumps(ordered)}
        return dict(connection.execute(_SELECT_KEYS_IN_SQLITE, values).all())
    keys: dict[int, int] = {}
    for batch in in_batches(ordered):
        found = connection.execute(_SELECT_KEYS, {"site_id": site_id, "identities": batch})
        keys.update(found.all())
    return keys


def retire_keys(connection: Connection, site_id: int) -> None:
    """Keep a site's keys from being found again, so that another shop's ids get new ones."""
    connection.execute(products.update().filter_by(site_id=site_id).values(identity=products.c.id))


def move_identities(connection: Connection, site_id: int, identities: Mapping[int, int]) -> None:
    """Give keys other identities, as hashes. A key that had one of those is retired."""
    retire = products.update().filter_by(site_id=site_id).values(identity=products.c.id)
    for batch in in_batches(identities.values()):
        connection.execute(retire.where(products.c.identity.in_(batch)))
    rows = [{"key": key, "identity": identity} for key, identity in identities.items()]
    connection.execute(products.update().where(products.c.id == bindparam("key")), rows)


def _signature(product: Product) -> str:
    """What tells two offers with one id apart, leaving out price and stock."""
    return repr((product.title, product.url, product.gtin, product.options))


def are_alike(one: Product, other: Product) -> bool:
    return _signature(one) == _signature(other)


def twin_identity(offer: "Offer", count: int) -> str:
    """The identity of a twin. `count` numbers those that are alike, from 1."""
    return f"{offer.identity} {_signature(offer.product)} {count}"
