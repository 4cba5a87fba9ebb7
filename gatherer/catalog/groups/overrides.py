"""An admin's splits and joins. They name permanent keys, so they outlast changes to products."""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam

from gatherer.catalog.offers import StoredProduct, member_keys
from gatherer.errors import InvalidError
from gatherer.store.tables.groups import group_overrides

_DELETE = group_overrides.delete().filter_by(
    product_id=bindparam("product_id"), other_id=bindparam("other_id")
)


def split_product(connection: Connection, product: StoredProduct) -> None:
    others = [key for key in connection.scalars(member_keys(product.group)) if key != product.key]
    if not others:
        raise InvalidError("key", f"Product {product.key} is already in a group of its own.")
    save_overrides(connection, [product.key], others, together=False)


def join_products(connection: Connection, product: StoredProduct, other: StoredProduct) -> None:
    if product.key == other.key:
        raise InvalidError("other", "Name another product to join this one to.")
    own, theirs = (connection.scalars(member_keys(each.group)).all() for each in (product, other))
    save_overrides(connection, own, theirs, together=True)


def save_overrides(
    connection: Connection, own: Sequence[int], theirs: Sequence[int], *, together: bool
) -> None:
    """Decide on every pair of two lists of products. This replaces any earlier decision."""
    pairs = sorted({(min(a, b), max(a, b)) for a in own for b in theirs if a != b})
    if rows := [{"product_id": low, "other_id": high} for low, high in pairs]:
        connection.execute(_DELETE, rows)
        connection.execute(group_overrides.insert(), [row | {"together": together} for row in rows])
