"""Queues the refresh of sources whose time has come, or whose documents or data have changed."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from dtd.errors import DocumentError
from gatherer.errors import NotFoundError
from gatherer.run.queue import Task, enqueue
from gatherer.store.database import Database
from gatherer.store.digests import text_digest
from gatherer.store.tables.views import view_sources
from gatherer.views.plan import ViewSource
from gatherer.views.source_reader import local_transport, origin_of, stored_documents
from gatherer.views.store import View, all_views, next_poll
from gatherer.views.stored_sources import run_marks, site_key, site_of

_NO_SITE = "none"
"""The mark of a site that is removed or has had no run. The view's rows then become stale."""


def queue_sources(database: Database, rows: list[Any]) -> None:
    """Queue refreshes for the rows of `view_sources` that are due or watched."""
    by_view = defaultdict(list)
    for row in rows:
        by_view[row.site_id].append(row)
    views = [view for view in all_views(database) if view.site.id in by_view]
    is_stored = any(source.is_stored for view in views for source in view.plan.sources)
    marks = run_marks(database) if is_stored else {}
    for view in views:
        site_id, own = view.site.id, by_view[view.site.id]
        updates = [(row, new) for row in own if (new := _update_if_due(database, view, row, marks))]
        if not updates:
            continue
        with database.writing() as connection:
            names = []
            for row, update in updates:
                if_unchanged = view_sources.update().filter_by(
                    site_id=site_id, name=row.name, next_run_at=row.next_run_at, mark=row.mark
                )
                names += [row.name] * connection.execute(if_unchanged.values(**update)).rowcount
            if names:
                now, due = database.now(), sorted(names)
                enqueue(connection, Task.GATHER, site_id, now, sources=due, scheduled=True)


def mark_as_seen(database: Database, view: View) -> None:
    """Before a refresh of all sources is queued: what is stored now needs no second one."""
    stored = [source for source in view.plan.sources if source.is_stored]
    marks = run_marks(database) if stored else {}
    for source in stored:
        own = view_sources.update().filter_by(site_id=view.site.id, name=source.name.casefold())
        database.write(own.values(mark=marks.get(site_key(source), _NO_SITE)))


def _update_if_due(
    database: Database, view: View, row: Any, marks: Mapping[str, str]
) -> dict[str, object] | None:
    """The new values for a source's row if it must be refreshed, or else None."""
    source = view.plan.node(row.name)
    if not isinstance(source, ViewSource):
        return None
    if not row.watched:
        return {"next_run_at": next_poll(view.plan, source, database.now())}
    if row.next_run_at and row.next_run_at <= database.now():  # A price starts or ends.
        return {"next_run_at": None}
    mark = (
        marks.get(site_key(source), _NO_SITE)
        if source.is_stored
        else _documents_digest(database, source)
    )
    return {"mark": mark} if mark and mark != row.mark else None


def _documents_digest(database: Database, source: ViewSource) -> str | None:
    """A hash of the state of a pushing source's documents. None while there are none."""
    with suppress(DocumentError, NotFoundError, OSError):
        site = None if source.location else site_of(database, source)
        origin = origin_of(source, site)
        if transport := local_transport(origin):
            state = transport.versions(origin)
        else:
            state = [fetch.content for fetch in stored_documents(database, site)] if site else []
        return text_digest(ascii(state)) if state else None
    return None
