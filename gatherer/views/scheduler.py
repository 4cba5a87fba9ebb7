"""Queues the refresh of sources whose time has come, or whose watched documents have changed."""

from collections import defaultdict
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
from gatherer.views.store import View, next_poll, view_of
from gatherer.views.stored_sources import last_run_digest, site_of


def queue_sources(database: Database, rows: list[Any]) -> None:
    """Queue refreshes for the rows of `view_sources` that are due or watched."""
    by_view = defaultdict(list)
    for row in rows:
        by_view[row.site_id].append(row)
    for site_id, own in by_view.items():
        with database.reading() as connection:
            view = view_of(connection, site_id)
        updates = [(row, update) for row in own if (update := _update_if_due(database, view, row))]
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
    stored = (source for source in view.plan.sources if source.is_stored)
    marks = {source.name.casefold(): _documents_digest(database, source) for source in stored}
    for name, mark in marks.items():
        database.write(
            view_sources.update().filter_by(site_id=view.site.id, name=name).values(mark=mark)
        )


def _update_if_due(database: Database, view: View, row: Any) -> dict[str, object] | None:
    """The new values for a source's row if it must be refreshed, or else None."""
    source = view.plan.node(row.name)
    if not isinstance(source, ViewSource):
        return None
    if not row.watched:
        return {"next_run_at": next_poll(view.plan, source, database.now())}
    if row.next_run_at and row.next_run_at <= database.now():  # A price starts or ends.
        return {"next_run_at": None}
    mark = _documents_digest(database, source)
    return {"mark": mark} if mark and mark != row.mark else None


def _documents_digest(database: Database, source: ViewSource) -> str | None:
    """A hash of the state of a pushing source's documents. None while there are none."""
    with suppress(DocumentError, NotFoundError, OSError):
        site = None if source.location else site_of(database, source)
        if site and source.is_stored:
            return last_run_digest(database, site)
        origin = origin_of(source, site)
        if transport := local_transport(origin):
            state = transport.versions(origin)
        else:
            state = [fetch.content for fetch in stored_documents(database, site)] if site else []
        return text_digest(ascii(state)) if state else None
    return None
