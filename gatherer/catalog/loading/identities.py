"""Gives each offer its permanent key. A *twin* is an offer whose id another product has too."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from sqlalchemy import Connection, bindparam, select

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


def known_keys(connection: Connection, site_id: int, identities: Iterable[str]) -> dict[str, int]:
    named = {hash64(identity): identity for identity in identities}
    keys: dict[str, int] = {}
    for batch in in_batches(named):
        rows = connection.execute(_SELECT_KEYS, {"site_id": site_id, "identities": batch})
        keys.update((named[number], key) for number, key in rows)
    return keys


def product_keys(connection: Connection, site_id: int, identities: Iterable[str]) -> dict[str, int]:
    """The permanent key of each identity. New identities get new keys."""
    wanted = dict.fromkeys(identities)
    keys = known_keys(connection, site_id, wanted)
    if new := [identity for identity in wanted if identity not in keys]:
        first = reserve_numbers(connection, "products", len(new))
        keys.update(zip(new, range(first, first + len(new)), strict=True))
        rows = [(keys[identity], site_id, hash64(identity)) for identity in new]
        insert_rows(connection, products, ("id", "site_id", "identity"), rows)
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
