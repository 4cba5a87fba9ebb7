"""Reads and writes the stored aliases."""

from sqlalchemy import Connection, Select, or_, select

from gatherer.catalog.name_keys import name_key
from gatherer.catalog.names.aliases import Alias, Aliases, AliasKey, normalised
from gatherer.store.database import in_batches, insert_rows
from gatherer.store.tables.core import aliases, sites

_ALL_SITES = 0
_COLUMNS = "field", "source_key", "source", "target", "site_id", "is_pattern"


def all_aliases(connection: Connection) -> list[Alias]:
    """In the same order on every database."""
    return sorted(_read(connection, _select()), key=lambda alias: alias.key)


def site_aliases(connection: Connection, site: str) -> Aliases:
    """The aliases that hold for one site."""
    query = _select().where(or_(aliases.c.site_id == _ALL_SITES, sites.c.name == site))
    order = aliases.c.field, aliases.c.source_key, aliases.c.is_pattern, aliases.c.site_id
    return Aliases(_read(connection, query.order_by(*order)), site)


def _select() -> Select[str, str, str, str, bool]:
    c = aliases.c
    query = select(c.field, c.source, c.target, sites.c.name, c.is_pattern)
    return query.select_from(aliases.outerjoin(sites, sites.c.id == c.site_id))


def _read(connection: Connection, query: Select[str, str, str, str, bool]) -> list[Alias]:
    """Where one alias is stored with `›` and with `>`, the latter holds."""
    found: dict[AliasKey, Alias] = {}
    for row in connection.execute(query):
        alias = _alias(*row)
        if alias.key not in found or alias.source == row.source:
            found[alias.key] = alias
    return list(found.values())


def _alias(field: str, source: str, target: str, site: str | None, is_pattern: bool) -> Alias:
    return Alias(field, normalised(field, source), normalised(field, target), site, is_pattern)


def save_aliases(connection: Connection, changed: list[Alias]) -> None:
    """Write aliases with distinct keys. One with an empty target is deleted."""
    keys = {alias.key for alias in changed}
    stored = connection.execute(_select().add_columns(aliases.c.id))
    for batch in in_batches([row.id for row in stored if _alias(*row[:-1]).key in keys]):
        connection.execute(aliases.delete().where(aliases.c.id.in_(batch)))
    ids: dict[str | None, int] = {
        row.name: row.id for row in connection.execute(select(sites.c.name, sites.c.id))
    }
    ids[None] = _ALL_SITES
    rows = [
        (a.field, name_key(a.source), a.source, a.target, ids[a.site], a.is_pattern)
        for a in changed
        if a.target
    ]
    insert_rows(connection, aliases, _COLUMNS, rows)
