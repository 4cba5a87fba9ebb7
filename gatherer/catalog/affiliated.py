"""What one Gatherer takes from another: the products of its change feed, and confirmation times.

The change feed is silent while nothing changes, whether or not a shop still answers. The products
of one route share a document on the follower's side, so that a site's time is one lapse there.
"""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, func, select

from dtd.reading.documents import Document
from gatherer.catalog.loading.batches import Batch, PendingOffer
from gatherer.catalog.names.aliases import Aliases
from gatherer.catalog.offers import stored_products
from gatherer.store.database import Database, in_batches
from gatherer.store.history import Snapshot, is_visible_at, snapshot
from gatherer.store.product_origins import ProductOrigin
from gatherer.store.sites import Site, all_sites
from gatherer.store.tables.core import lapses, versions
from mapper.products.product import Product, from_json, time_text
from mapper.products.rewriter import Offer


def affiliated_batches(document: Document, aliases: Aliases, now: datetime) -> Iterator[Batch]:
    """The products of a stored document, just as the other Gatherer had them."""
    with document.open() as lines:
        whole = json.loads(lines.readline())["whole"]
        yield Batch(changes_only=not whole)
        for batch in in_batches(map(json.loads, lines), 2000):
            pending = [_pending(line, aliases, now) for line in batch]
            yield Batch(pending, changes_only=not whole)


def _pending(line: dict[str, Any], aliases: Aliases, now: datetime) -> PendingOffer:
    origin, listed = ProductOrigin.from_json(line["origin"]), line["product"] is not None
    product = aliases.apply(from_json(line["product"])) if listed else Product()
    place = f"{origin.site}, key {origin.key}"
    offer = Offer(product, (), origin.identity, not listed, None, False, True, place)
    entry = PendingOffer(offer, origin.route, None, 1, origin=json.dumps(origin.as_json()))
    if listed:
        # What a dated price turns into is known only once the other side reports it.
        until = product.price_until
        if until is None or until > now:
            entry.add_period(None, product)
        if until:
            start = until if until > now else None
            entry.add_period(start, product.without_price())
    return entry


def confirmations(database: Database) -> dict[str, list[dict[str, Any]]]:
    """The confirmation time of each source site, and of each offer that is older than its site."""
    sites = [site for site in all_sites(database) if site.product_count and site.confirmed_at]
    own = [site for site in sites if not site.is_affiliated]
    c, is_current = versions.c, lapses.c.ended_at.is_(None)
    with database.reading() as connection:
        at = snapshot(connection, database.now())
        times = [_entry(site.name, None, site.confirmed_at) for site in own]
        for site in (site for site in sites if site.is_affiliated):
            times += _routes(connection, site, at)
        old_documents = select(lapses.c.document_id).where(is_current)
        old_products = select(lapses.c.product_id).where(is_current)
        in_old_document = c.origin.is_(None) & c.document_id.in_(old_documents)
        is_older = in_old_document | c.product_id.in_(old_products)
        ids = list(connection.scalars(select(c.id).where(is_older, is_visible_at(versions, at))))
        older = [
            _entry(each.site, each.origin, each.confirmed_at) | {"key": str(each.key)}
            for each in stored_products(connection, ids, at)
        ]
    return {"sites": times, "products": older}


def _routes(connection: Connection, site: Site, at: Snapshot) -> Iterator[dict[str, Any]]:
    c = versions.c
    firsts = select(func.min(c.id)).where(c.site_id == site.id, is_visible_at(versions, at))
    lapse = select(func.min(lapses.c.confirmed_at)).where(
        lapses.c.document_id == c.document_id, lapses.c.ended_at.is_(None)
    )
    for first in connection.scalars(firsts.group_by(c.document_id)).all():
        one = select(c.origin, lapse.scalar_subquery()).where(c.id == first)
        origin, time = connection.execute(one).one()
        if origin:
            origin = ProductOrigin.from_json(json.loads(origin))
            yield _entry(site.name, origin, time or site.confirmed_at)


def _entry(site: str, origin: ProductOrigin | None, time: datetime | None) -> dict[str, Any]:
    return {"site": site, "origin": origin and origin.as_json(), "confirmed_at": time_text(time)}
