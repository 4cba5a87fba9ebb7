"""The report of GTINs that unlike products share."""

from collections import defaultdict
from typing import Any

from sqlalchemy import select

from gatherer.store.database import Database
from gatherer.store.tables.core import sites
from gatherer.store.tables.groups import descriptions, indexed_offers

_MAX_REPORTED = 100


def misused_gtins(database: Database, *site_names: str) -> list[str]:
    """A sentence for each of the first such GTINs, or of those that some sites use."""
    o = indexed_offers.c
    query = select(o.misused_gtin, descriptions.c.title, sites.c.name, o.product_id).where(
        o.misused_gtin.is_not(None), descriptions.c.id == o.description_id, sites.c.id == o.site_id
    )
    sharing = defaultdict(list)
    for row in sorted(database.rows(query), key=lambda row: row.product_id):
        sharing[row.misused_gtin].append(row)
    wanted = [
        rows
        for rows in sharing.values()
        if not site_names or any(row.name in site_names for row in rows)
    ]
    return list(map(_sentence, wanted[:_MAX_REPORTED]))


def _sentence(rows: list[Any]) -> str:
    titles = list(dict.fromkeys(f'"{row.title[:60]}" ({row.name})' for row in rows))
    gtin = rows[0].misused_gtin.removeprefix("0")
    text = f"GTIN {gtin} is shared by {len(rows):,} unlike products, so it does not group them: "
    return text + ", ".join(titles[:3])
