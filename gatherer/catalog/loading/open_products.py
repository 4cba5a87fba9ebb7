"""Reads a site's open products: all of them before a run, and those that it keeps unconfirmed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlalchemy import exists, func, select

from dtd.reading.repairs import Repair
from gatherer.catalog.loading.inventory import Inventory
from gatherer.run.context import RunContext
from gatherer.store.database import Database, in_batches
from gatherer.store.tables.core import documents, versions
from gatherer.store.unconfirmed_offers import unconfirmed_since


def read_inventory(database: Database, site_id: int) -> Inventory:
    inventory, c = Inventory(), versions.c
    query = (
        select(func.coalesce(c.fingerprint, 0).label("source"), c.product_id, c.siblings)
        .add_columns(c.price_millionths)
        .where(c.site_id == site_id, c.closed_run.is_(None))
        .order_by("source")
    )
    with database.reading() as connection:
        for rows in connection.execute(query, execution_options={"yield_per": 5000}).partitions():
            inventory.add_versions(*zip(*rows, strict=True))
    return inventory


@dataclass(frozen=True)
class UnreadParts:
    """Which missing products may be in a part of the site that a run did not read."""

    addresses: frozenset[str]
    """The documents that such products were last in."""
    only_unconfirmed: bool
    """Whether to keep only those that were unconfirmed already.

    Set when the same documents are read by other rules, as that explains any new loss.
    """
    repairs: Sequence[Repair] = ()
    """Those that set rows aside."""

    def may_have(self, address: str, shop_id: str | None, title: str | None) -> bool:
        """Whether a product that was last in a document may be in what was not read of it."""
        return address in self.addresses or any(
            f"{repair.source}/".startswith(f"{address}/")  # It may be an archive's member.
            and (
                repair.count > len(repair.lost_rows)
                or any(_words(name) in rows for name in (shop_id, title) if name)
            )
            for repair, rows in zip(self.repairs, self._lost_words, strict=True)
        )

    @cached_property
    def _lost_words(self) -> list[str]:
        return [_words(" ".join(repair.lost_rows)) for repair in self.repairs]


def _words(text: str) -> str:
    """A text's words and numbers, each between spaces."""
    return " ".join(["", *re.findall(r"\w+(?:\.\w+)*", text), ""])


def unconfirmed_products(
    run: RunContext, missing: Iterable[int], unread: UnreadParts
) -> dict[int, datetime]:
    kept: dict[int, datetime] = {}
    if not (unread.addresses or unread.repairs) or run.site.confirmed_at is None:
        return kept
    # A product that was known from a list may have come again, under the code on its own page.
    twin = versions.alias()
    came_again = exists().where(
        twin.c.title_key == versions.c.title_key,
        twin.c.title == versions.c.title,
        twin.c.opened_run + 0 == run.run_id,
        versions.c.shop_id.is_(None),
    )
    now = run.database.now()
    query = (
        select(versions.c.product_id, documents.c.address, versions.c.shop_id, versions.c.title)
        .add_columns(*unconfirmed_since(versions, now))
        .join_from(versions, documents)
        .where(versions.c.closed_run.is_(None), ~came_again)
    )
    for batch in in_batches(missing):
        rows = run.database.rows(query.where(versions.c.product_id.in_(batch)))
        for key, address, shop_id, title, *times in rows:
            may_keep = any(times[2:]) or not unread.only_unconfirmed
            if may_keep and unread.may_have(address, shop_id, title):
                kept[key] = min(filter(None, (run.site.confirmed_at, *times)))
    return kept
