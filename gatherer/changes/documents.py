"""Lists the tracked documents, with their rates of change and their next fetches."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, case, false, func, literal, or_, select, true

from gatherer.changes.adaptive.reasons import explain_schedule
from gatherer.changes.filters import select_sites
from gatherer.errors import InvalidError, NotFoundError
from gatherer.store import cursors
from gatherer.store.connections.dialects import sorts_after, sorts_before
from gatherer.store.database import Database, in_batches
from gatherer.store.documents.fetches import DocumentRole
from gatherer.store.sites import Site, site_with_id
from gatherer.store.tables.changes import document_states, document_versions
from gatherer.store.tables.columns import UtcTime
from gatherer.store.tables.core import documents, sites
from mapper.products.product import time_text

SORTS = ("changed", "rate", "next_fetch")
KINDS = ("static", "dynamic", "xml")
STATES = ("present", "gone")

_c = document_states.c
_NEVER = datetime(9999, 1, 1, tzinfo=UTC)

KIND = case(
    (_c.role != DocumentRole.PAGE.value, "xml"), (_c.dynamic == true(), "dynamic"), else_="static"
).label("kind")


@dataclass(frozen=True)
class DocumentQuery:
    """The filters and sort order of a list of documents."""

    site: str | None = None
    tag: str | None = None
    text: str | None = None
    """A part of the address, in any case."""
    kind: str | None = None
    state: str | None = None
    changed_since: datetime | None = None
    sort: str = "changed"


@dataclass(frozen=True)
class TrackedDocument:
    """A document's state after its last fetch."""

    id: int
    site: Site
    address: str
    kind: str
    size: int
    versions: int
    changes: int
    """Its versions after the first, without those that differ only in ignored parts."""
    first_seen_at: datetime
    checked_at: datetime
    changed_at: datetime
    """When the last of those changes, or else its first version, was seen."""
    gone_at: datetime | None
    rate: float | None
    """Changes per day."""
    next_fetch_at: datetime | None
    why: str

    def as_json(self) -> dict[str, Any]:
        shown = {k: time_text(v) if isinstance(v, datetime) else v for k, v in vars(self).items()}
        return shown | {"site": self.site.name, "rate": self.rate and float(f"{self.rate:.4g}")}


def find_documents(
    database: Database, query: DocumentQuery, limit: int, cursor: str | None = None
) -> tuple[list[TrackedDocument], str | None]:
    """One page of documents, and the cursor of the next."""
    found = {site.id: site for site in select_sites(database, query.site, query.tag)}
    own = or_(false(), *(_c.site_id.in_(ids) for ids in in_batches(found)))
    keys, descending = [_sort_key(query.sort), _c.document_id], query.sort != "next_fetch"
    first = select(_c.document_id).select_from(document_states.join(sites))
    first = first.where(own, *_filters(query))
    order = [key.desc() if descending else key for key in keys]
    purpose = cursors.query_purpose("documents", query)
    with database.reading(frozen=True) as connection:
        if cursor:
            position = _cursor_key(cursors.decode(connection, purpose, cursor)[1], query.sort)
            first = first.where((sorts_before if descending else sorts_after)(keys, position))
        # Only the keys are sorted, so that just one page of documents is ever read in full.
        places = connection.execute(first.add_columns(keys[0]).order_by(*order).limit(limit + 1))
        ids: dict[int, object] = dict(places.all())
        rows = {
            row.document_id: row
            for batch in in_batches(ids)
            for row in connection.execute(_details_query().where(_c.document_id.in_(batch)))
        }
        items = [_tracked(rows[key], found[rows[key].site_id]) for key in list(ids)[:limit]]
        if len(ids) <= limit:
            return items, None
        last = items[-1].id
        return items, cursors.encode(connection, purpose, [], [str(ids[last]), last])


def document_with_id(database: Database, document_id: int) -> TrackedDocument:
    """Raises NotFoundError unless the document belongs to a listed site."""
    with database.reading() as connection:
        query = _details_query().where(_c.document_id == min(max(document_id, 0), 2**31 - 1))
        row = connection.execute(query).first()
        site = row and site_with_id(connection, row.site_id)
    if not site or site.removed or site.is_view:
        raise NotFoundError(f"There is no document {document_id}.")
    return _tracked(row, site)


def _sort_key(sort: str) -> ColumnElement[Any]:
    if sort == "rate":
        return func.coalesce(_c.rate, -1.0)
    if sort == "changed":
        return _c.changed_at
    next_at = func.coalesce(_c.next_fetch_at, sites.c.next_run_at, literal(_NEVER, UtcTime))
    idle = _c.gone_at.is_not(None) | (sites.c.paused == true())
    return case((idle, literal(_NEVER, UtcTime)), else_=next_at)


def _cursor_key(position: list[Any], sort: str) -> list[ColumnElement[Any]]:
    try:
        key, document_id = position
        if sort == "rate":
            return [literal(float(key)), literal(int(document_id))]
        return [literal(datetime.fromisoformat(key), UtcTime), literal(int(document_id))]
    except (TypeError, ValueError) as error:
        raise InvalidError("cursor", "This is not a cursor of a list of documents.") from error


def _filters(query: DocumentQuery) -> Iterator[ColumnElement[bool]]:
    if query.text:
        plain = re.sub(r"[%_/]", r"/\g<0>", query.text.replace("\0", ""))
        matches = documents.c.address.ilike(f"%{plain}%", escape="/")
        yield select(documents.c.id).where(documents.c.id == _c.document_id, matches).exists()
    if query.kind:
        yield KIND.in_([query.kind])
    if query.state:
        yield _c.gone_at.is_not(None) if query.state == "gone" else _c.gone_at.is_(None)
    if query.changed_since:
        yield (_c.changed_at >= query.changed_since) & (_c.changed_at > _c.first_seen_at)


def _details_query() -> Select[Any]:
    version = document_versions.c
    newest = select(func.max(version.ordinal)).where(version.document_id == _c.document_id)
    ignored = select(func.count(version.ignored)).where(version.document_id == _c.document_id)
    counts = newest.scalar_subquery().label("versions"), ignored.scalar_subquery().label("ignored")
    columns = documents.c.address, KIND, *counts
    return select(document_states, *columns).select_from(document_states.join(documents))


def _tracked(row: Any, site: Site) -> TrackedDocument:
    idle = row.gone_at or site.paused
    return TrackedDocument(
        id=row.document_id,
        site=site,
        address=row.address,
        kind=row.kind,
        size=row.size,
        versions=row.versions or 1,
        changes=(row.versions or 1) - 1 - row.ignored,
        first_seen_at=row.first_seen_at,
        checked_at=row.checked_at,
        changed_at=row.changed_at,
        gone_at=row.gone_at,
        rate=row.rate,
        next_fetch_at=None if idle else row.next_fetch_at or site.next_run_at,
        why=explain_schedule(row, site),
    )
