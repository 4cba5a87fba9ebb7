"""Saves the pages that a crawl has finished, so that an interrupted job can resume it."""

import json
from dataclasses import fields
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, and_, select

from gatherer.fetch.context import FetchContext
from gatherer.fetch.errors import SkipReason
from gatherer.fetch.headers import ResponseHints
from gatherer.run.row_buffer import RowBuffer
from gatherer.sources.crawl.visits import GONE, VisitResult
from gatherer.store.database import delete_some, repeat_in_transactions
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument
from gatherer.store.tables.fetching import frontier

_MAX_AGE = timedelta(days=1)


class CrawlCheckpoints:
    """The pages that a job's crawl has finished, so that another run can resume it."""

    def __init__(self, context: FetchContext) -> None:
        self._context = context
        self._key = {"site_id": context.site.id, "job_id": context.lease.job.id}
        recent = frontier.c.finished_at >= context.database.now() - _MAX_AGE
        query = select(frontier.c.page).filter_by(**self._key).where(recent).order_by(frontier.c.id)
        self._pages = dict(map(_load_result, context.database.scalars(query)))
        self._in_use = bool(self._pages)
        self._unwritten = RowBuffer[dict[str, Any]](
            context.lease, lambda connection, rows: connection.execute(frontier.insert(), rows)
        )
        self.resumed = 0

    def take(self, address: str) -> VisitResult | None:
        """The page, if an earlier run of this job finished it."""
        page = self._pages.pop(address, None)
        self.resumed += page is not None
        return page

    def save(self, address: str, page: VisitResult) -> None:
        """Save a page. The first call deletes the checkpoints of the site's earlier jobs."""
        context, fetch = self._context, page.fetch
        if not self._in_use:
            self._in_use = True
            self._delete(frontier.c.job_id != context.lease.job.id)
        saved = [address, page.hints, fetch and _by_name(fetch), page.gone, page.skipped]
        row = {
            "page": json.dumps(saved, default=datetime.isoformat),
            "blob_id": fetch and fetch.blob_id,  # Retention keeps it while this row exists.
            "finished_at": context.database.now(),
        }
        self._unwritten.add(self._key | row)

    def close(self) -> None:
        """Write the pages that are still waiting, even if the job was told to stop."""
        self._unwritten.flush(despite_stop=True)

    def discard(self) -> None:
        """Delete a failed crawl's checkpoints, so that a retry fetches everything."""
        if self._in_use:
            self._delete()

    def _delete(self, *only: ColumnElement[bool]) -> None:
        which = and_(frontier.c.site_id == self._context.site.id, *only)
        repeat_in_transactions(self._context.writing, lambda c: delete_some(c, frontier, which))


def _by_name(fetch: FetchedDocument) -> dict[str, object]:
    return {each.name: getattr(fetch, each.name) for each in fields(fetch)}


def _load_result(text: str) -> tuple[str, VisitResult]:
    address, hints, saved, gone, skipped = json.loads(text)
    if saved is None:
        return address, GONE if gone else VisitResult(skipped=SkipReason(skipped))
    for name in ("downloaded_at", "confirmed_at"):
        saved[name] = saved[name] and datetime.fromisoformat(saved[name])
    fetch = FetchedDocument(**saved | {"role": DocumentRole(saved["role"])})
    return address, VisitResult(fetch.role, ResponseHints(*hints), fetch.blob_id, fetch)
