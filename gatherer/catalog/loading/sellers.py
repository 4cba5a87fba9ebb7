"""Keeps apart the offers of different sellers that have the same id in one site.

The first seller of an id has the id's plain identity, and each later one an identity with its
name in it. A stored product therefore keeps its key when it gains a seller, or when the mapping
stops naming one.
"""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection, select

from gatherer.catalog.loading.batches import PendingOffer
from gatherer.catalog.loading.identities import are_alike, known_keys, twin_identity
from gatherer.catalog.loading.inventory import Inventory
from gatherer.catalog.name_keys import seller_key
from gatherer.store.database import in_batches
from gatherer.store.tables.core import products, versions
from mapper.products.lookups import LEVEL_SEPARATOR
from mapper.products.product import Product
from mapper.products.product_xml import from_xml
from mapper.products.rewriter import Offer
from mapper.values.text import hash64

_c = versions.c
_MAX_ALIKE_TWINS = 50


def separate_sellers(
    connection: Connection,
    site_id: int,
    inventory: Inventory,
    batch: list[PendingOffer],
    *,
    changes_only: bool,
) -> None:
    """Give a seller's own identity to each offer whose plain one belongs to another seller."""
    # A hidden offer comes last, so that it takes no key from one that is shown.
    batch = sorted(batch, key=lambda entry: entry.offer.hidden)
    sellers = list(map(_seller_of, batch))
    if changes_only:
        sellers = _with_only_sellers(connection, site_id, batch, sellers)
    plain = [entry.offer.identity for entry in batch]
    own = [f"{LEVEL_SEPARATOR}{s}{LEVEL_SEPARATOR}{p}" for p, s in zip(plain, sellers, strict=True)]
    keys = known_keys(connection, site_id, [*plain, *own])
    stored = _latest_sellers(connection, filter(None, map(keys.get, plain)))
    holders = {
        identity: stored[key]
        for identity, key in keys.items()
        if key in stored and (stored[key] or key in inventory.seen)
    }
    offers = list(zip(batch, sellers, plain, own, strict=True))
    unsettled = [
        entry
        for entry, seller, first, later in offers
        if later not in keys and keys.get(first, 0) in inventory.open
        if holders.get(first) != seller
    ]
    twins = _twins(connection, site_id, unsettled)
    for entry, seller, first, later in offers:
        offer = twins.get(id(entry)) if later not in keys else None
        if offer and (
            first in holders or not _is_stored_as(connection, keys[first], offer.product)
        ):
            keys |= _adopt_twin(connection, site_id, inventory, offer, later)
        if later in keys or holders.setdefault(first, seller) != seller:
            entry.offer = entry.offer._replace(identity=later)


def _seller_of(entry: PendingOffer) -> str:
    if entry.periods:
        return entry.periods[0].seller_key or ""
    return seller_key(entry.offer.product.seller) or ""


def _latest_sellers(connection: Connection, keys: Iterable[int]) -> dict[int, str]:
    """The seller of each product's last version, even if that is closed. Empty if it has none."""
    found: dict[int, str] = {}
    for batch in in_batches(set(keys)):
        query = select(_c.product_id, _c.seller_key).where(_c.product_id.in_(batch)).order_by(_c.id)
        found.update((key, seller or "") for key, seller in connection.execute(query))
    return found


def _with_only_sellers(
    connection: Connection, site_id: int, changes: list[PendingOffer], sellers: list[str]
) -> list[str]:
    """A change that names no seller is meant for the one that has its id, if only one does."""
    ids = [(entry.offer.product.id or "")[:200] for entry in changes]
    found = defaultdict(set)
    query = select(_c.shop_id, _c.seller_key).where(_c.site_id + 0 == site_id)
    query = query.where(_c.closed_run.is_(None))
    for batch in in_batches({id_ for id_, seller in zip(ids, sellers, strict=True) if not seller}):
        for id_, seller in connection.execute(query.where(_c.shop_id.in_(batch))):
            found[id_].add(seller or "")
    only = {id_: names.pop() for id_, names in found.items() if len(names) == 1}
    return [seller or only.get(id_, "") for id_, seller in zip(ids, sellers, strict=True)]


def _twins(connection: Connection, site_id: int, batch: list[PendingOffer]) -> dict[int, Offer]:
    """The offers that have been stored as twins, as they were then, by their entry's `id()`."""
    forms = []
    for entry in batch:
        offer = entry.whole_offer
        # A tracking link may have been mapped as the url.
        for url in dict.fromkeys((offer.product.tracking_url, offer.product.url)):
            form = offer._replace(product=offer.product._replace(url=url))
            forms.append((twin_identity(form, 1), id(entry), form))
    known = known_keys(connection, site_id, (identity for identity, _, _ in forms))
    return {number: form for identity, number, form in forms if identity in known}


def _is_stored_as(connection: Connection, key: int, product: Product) -> bool:
    xml = connection.scalar(select(_c.xml).filter_by(product_id=key, closed_run=None).limit(1))
    return xml is not None and are_alike(from_xml(xml), product)


def _adopt_twin(
    connection: Connection, site_id: int, inventory: Inventory, offer: Offer, identity: str
) -> dict[str, int]:
    """Move the key that an offer had as a twin with no seller to its seller's own identity."""
    twins = (twin_identity(offer, count) for count in range(1, _MAX_ALIKE_TWINS))
    keys = known_keys(connection, site_id, twins).values()
    for key, seller in sorted(_latest_sellers(connection, keys).items()):
        if key in inventory.open and key not in inventory.seen and not seller:
            moved = products.update().filter_by(id=key).values(identity=hash64(identity))
            connection.execute(moved)
            return {identity: key}
    return {}
