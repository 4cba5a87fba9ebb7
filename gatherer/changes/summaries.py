"""Compares a version with the one before it once, and stores what lists show of the change.

When a site's ignore rules change, its versions are marked `outdated`. Lists leave those out until
they have been compared again, the newest first.
"""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, func, select

from dtd.errors import DocumentError
from gatherer.errors import GoneError
from gatherer.store.blob_storage.blob_reader import DamagedBlobError
from gatherer.store.database import Database
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument, load_document
from gatherer.store.runs import Run, run_with_id
from gatherer.store.sites import Site, site_with_id
from gatherer.store.tables.changes import document_states, document_versions
from gatherer.store.tables.core import documents

UNREADABLE = DocumentError, GoneError, DamagedBlobError

_BATCH = 50
_v = document_versions.c
_IS_OUTDATED = _v.outdated.is_not(None)


class Change(NamedTuple):
    """How a version differs from the one before, if they could be compared."""

    counts: str | None = None
    excerpt: str | None = None
    summary: str | None = None


def describe_change(
    database: Database, site: Site, run: Run, last: FetchedDocument, fetch: FetchedDocument
) -> Change | None:
    """None if no word differs under the site's rules. Raises one of `UNREADABLE`."""
    from gatherer.changes.versions import mapped_parts
    from mapper.diff.comparison import compare
    from mapper.diff.ignore_rules import parse_rules
    from mapper.diff.parts import changed_parts
    from mapper.diff.snippets import summarise

    old, new = (load_document(database, each, site.settings.encoding) for each in (last, fetch))
    rules = parse_rules(site.settings.ignore)
    parts = mapped_parts(database, run) if fetch.role is DocumentRole.DATA else ()
    found = compare(old, new, rules, parts)
    if not found.changed:
        return None
    # A shop's feed has its run's products for news, and for a page's markup the excerpt will do.
    summary = None
    if not parts if found.is_xml else found.counts.differs("L1"):
        summary = json.dumps(summarise(changed_parts(old, new, rules)), ensure_ascii=False)
    excerpt = "".join(filter(str.isprintable, found.excerpt)) or None
    return Change(found.counts.dumps(), excerpt, summary)


def compare_outdated(
    database: Database,
    site_id: int | None,
    seconds: float,
    check: Callable[[], None] = lambda: None,
) -> int:
    """Work on the versions of one site, or of all, for about so long. Returns how many are left."""
    wanted = _IS_OUTDATED & (_v.site_id == site_id) if site_id else _IS_OUTDATED
    deadline = time.monotonic() + seconds
    while database.scalar(select(_v.id).where(wanted).limit(1)):
        for row in database.rows(_newest_with_previous(wanted)):
            check()
            _compare_again(database, row)
            if time.monotonic() > deadline:
                return database.scalar(select(func.count()).where(wanted)) or 0
    return 0


def _newest_with_previous(wanted: ColumnElement[bool]) -> Select[Any]:
    newest = select(_v.id).where(wanted).order_by(_v.id.desc()).limit(_BATCH).subquery()
    before = document_versions.alias()
    is_previous = (before.c.document_id == _v.document_id) & (before.c.ordinal == _v.ordinal - 1)
    earlier = (before.c[name].label(f"old_{name}") for name in ("blob_id", "size", "charset"))
    return (
        select(document_versions, documents.c.address, document_states.c.role, *earlier)
        .join_from(newest, document_versions, _v.id == newest.c.id)
        .join(documents, documents.c.id == _v.document_id)
        .outerjoin(document_states, document_states.c.document_id == _v.document_id)
        .outerjoin(before, is_previous)
        .order_by(_v.id.desc())
    )


def _compare_again(database: Database, row: Any) -> None:
    """A version whose copies are gone keeps what was stored for it."""
    with database.reading() as connection:
        site = site_with_id(connection, row.site_id)
    values: dict[str, Any] = {} if site.settings.ignore else {"ignored": None}
    if row.old_blob_id and row.role:
        last = FetchedDocument(row.address, row.old_blob_id, row.old_size, row.old_charset)
        role = DocumentRole(row.role)
        fetch = FetchedDocument(row.address, row.blob_id, row.size, row.charset, role=role)
        with suppress(*UNREADABLE):
            change = describe_change(database, site, run_with_id(database, row.run_id), last, fetch)
            values = {"ignored": True}
            if change:
                values = {"ignored": None, "excerpt": change.excerpt, "summary": change.summary}
    with database.writing() as connection:
        if site_with_id(connection, site.id).settings.ignore == site.settings.ignore:
            own = document_versions.update().filter_by(id=row.id)
            connection.execute(own.values(outdated=None, **values))
            _update_last_change(connection, row.document_id)


def _update_last_change(connection: Connection, document_id: int) -> None:
    counted = select(func.max(_v.seen_at)).filter_by(document_id=document_id, ignored=None)
    state = document_states.update().filter_by(document_id=document_id)
    last = func.coalesce(counted.scalar_subquery(), document_states.c.changed_at)
    connection.execute(state.values(changed_at=last))
