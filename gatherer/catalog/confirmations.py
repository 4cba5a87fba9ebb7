"""Reads and stores the times at which another Gatherer last confirmed its offers."""

import json
from datetime import datetime

from sqlalchemy import Connection

from dtd.reading.documents import Document
from gatherer.catalog.loading.identities import known_keys
from gatherer.store.documents.fetches import document_id
from gatherer.store.product_origins import Confirmations
from gatherer.store.tables.core import lapses
from gatherer.store.unconfirmed_offers import save_unconfirmed


def stored_confirmations(document: Document) -> Confirmations | None:
    with document.open() as lines:
        confirmations: Confirmations | None = json.loads(lines.readline()).get("confirmations")
    return confirmations


def save_confirmations(
    connection: Connection, site_id: int, received: Confirmations, now: datetime
) -> None:
    """Store another Gatherer's confirmation times as the lapses of the site that follows it."""
    routes = {route: document_id(connection, site_id, route) for route in received["routes"]}
    products = known_keys(connection, site_id, received["products"])
    for column, ids, times in (
        (lapses.c.document_id, routes, received["routes"]),
        (lapses.c.product_id, products, received["products"]),
    ):
        found = {key: datetime.fromisoformat(times[name]) for name, key in ids.items()}
        save_unconfirmed(connection, site_id, column, found, now)
