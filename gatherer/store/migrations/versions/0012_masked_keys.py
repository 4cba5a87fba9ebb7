"""Masks the keys that stored addresses, reports, products and rows repeat. No table changes."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

import sqlalchemy as sa
from alembic import op

from gatherer.config.keys.masking import AddressKeys, keys_of
from gatherer.store.text_index.maintenance import index_entries, rebuild_text_index

revision = "0012"
down_revision = "0011"

_BATCH_SIZE = 2000
_MESSAGES = {
    "runs": ("id", "cause", "report"),
    "visits": ("id", "headers", "redirects", "fault"),
    "page_scopes": ("document_id", "url"),
    "frontier": ("id", "page"),
}

Mask = Callable[[str], str]


def upgrade() -> None:
    if op.get_context().as_sql:
        return
    connection, reindex = op.get_bind(), False
    sites = _table("sites", "id", "kind", "source", "options", "published_run_id")
    found = connection.execute(sa.select(sites).order_by(sites.c.id)).all()
    own = {site.id: keys_of(site.source if site.kind == "url" else "") for site in found}
    for site in found:
        if site.kind == "view":
            for keys in filter(None, own.values()):
                _mask_rows(connection, site.id, keys)
            continue
        current = _documents_of_run(connection, site.published_run_id)
        if keys := own[site.id]:
            reindex |= _mask_site(connection, site.id, keys, set())
            _mask_rows(connection, site.id, keys)
        for address in _former_addresses(connection, site):
            reindex |= _mask_site(connection, site.id, keys_of(address), current)
    if reindex:
        rebuild_text_index(connection)


def _mask_site(
    connection: sa.Connection, site_id: int, keys: AddressKeys, exempt: set[int]
) -> bool:
    """Returns whether a product's words have changed. The `exempt` documents stay as they are."""
    own = sa.column("site_id") == site_id
    _mask_documents(connection, site_id, keys, exempt)
    for name, columns in _MESSAGES.items():
        _mask(connection, _table(name, *columns), own, keys.mask)
    visits = _table("visits", "id", "address", "address_digest")
    for row in _rows(connection, visits, own):
        if (address := keys.mask(row.address)) != row.address:
            _update(connection, visits, row, address=address, address_digest=_digest(address))
    _mask(connection, _table("document_versions", "id", "excerpt"), own, keys.mask_data)
    if exempt:
        own &= sa.column("closed_run").is_not(None)
    versions, reindex = _table("product_versions", "id", "xml", "title", "shop_id"), False
    for row in _rows(connection, versions, own):
        if new := _changes(row, keys.mask_data):
            _update(connection, versions, row, **new)
            before, after = index_entries(
                (0, xml, "") for xml in (row.xml, new.get("xml", row.xml))
            )
            reindex |= before != after
    return reindex


def _mask_documents(
    connection: sa.Connection, site_id: int, keys: AddressKeys, exempt: set[int]
) -> None:
    """Two that would get one address stay apart: the later to be masked gets a number."""
    documents = _table("documents", "id", "address", "address_digest")
    own = sa.column("site_id") == site_id
    taken = {row.address_digest for row in _rows(connection, documents, own)}
    for row in _rows(connection, documents, own):
        if row.id not in exempt and (masked := keys.mask(row.address)) != row.address:
            names = (f"{masked}#{number}" if number > 1 else masked for number in count(1))
            address = next(name for name in names if _digest(name) not in taken)
            taken.add(digest := _digest(address))
            _update(connection, documents, row, address=address, address_digest=digest)


def _mask_rows(connection: sa.Connection, site_id: int, keys: AddressKeys) -> None:
    listed = _table("site_tables", "id", "sql_name", "sql_columns")
    for each in _rows(connection, listed, sa.column("site_id") == site_id):
        shapes = _table("table_versions", "id", "shape", "traces", "changes")
        _mask(connection, shapes, sa.column("table_id") == each.id, keys.mask)
        texts = [
            name for name, kind in dict(json.loads(each.sql_columns)).items() if kind == "text"
        ]
        if texts and sa.inspect(connection).has_table(name := f"{each.sql_name}_rows"):
            _mask(connection, _table(name, "version_id", *texts), sa.true(), keys.mask_data)


def _former_addresses(connection: sa.Connection, site: Any) -> list[str]:
    """Those with a key that a site had before. A run with no agent starts at the site's address."""
    if site.kind == "url" and ("{" in site.source or json.loads(site.options).get("agent")):
        return []
    fetches = _table("fetches", "id", "run_id", "document_id")
    documents = _table("documents", "id", "site_id", "address")
    own = sa.select(documents.c.id).where(documents.c.site_id == site.id)
    firsts = sa.select(sa.func.min(fetches.c.id)).where(fetches.c.document_id.in_(own))
    starts = sa.select(fetches.c.document_id).where(
        fetches.c.id.in_(firsts.group_by(fetches.c.run_id))
    )
    query = sa.select(documents).where(documents.c.id.in_(starts)).order_by(documents.c.id)
    return [
        row.address
        for row in connection.execute(query).all()
        if row.address.startswith(("http://", "https://"))
        and any(key.is_sure for key in keys_of(row.address).all)
    ]


def _documents_of_run(connection: sa.Connection, run_id: int | None) -> set[int]:
    """Without its start."""
    fetches = _table("fetches", "id", "run_id", "document_id")
    query = sa.select(fetches.c.document_id).where(fetches.c.run_id == run_id)
    found = connection.scalars(query.order_by(fetches.c.id)).all()
    return {0, *found} - set(found[:1])


def _table(name: str, *columns: str) -> sa.TableClause:
    """The first column is the key."""
    return sa.table(name, *map(sa.column, columns))


def _rows(connection: sa.Connection, table: sa.TableClause, where: Any) -> Iterator[Any]:
    key = table.c[0]
    query = sa.select(table).where(where).order_by(key).limit(_BATCH_SIZE)
    rows: Sequence[Any] = connection.execute(query).all()
    while rows:
        yield from rows
        rows = connection.execute(query.where(key > rows[-1][0])).all()


def _mask(connection: sa.Connection, table: sa.TableClause, where: Any, mask: Mask) -> None:
    for row in _rows(connection, table, where):
        if new := _changes(row, mask):
            _update(connection, table, row, **new)


def _changes(row: Any, mask: Mask) -> dict[str, str]:
    texts = {name: text for name, text in row._mapping.items() if isinstance(text, str)}
    return {name: new for name, text in texts.items() if (new := mask(text)) != text}


def _update(connection: sa.Connection, table: sa.TableClause, row: Any, /, **values: str) -> None:
    connection.execute(table.update().where(table.c[0] == row[0]).values(values))


def _digest(address: str) -> str:
    return hashlib.sha256(address.encode()).hexdigest()
