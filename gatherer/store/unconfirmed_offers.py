"""The documents and products that runs did not confirm, and when each was last confirmed.

A run confirms a whole site by updating one time. Only the exceptions have rows, in `lapses`: a
document that was not fetched, and a product that was kept though no document had it. A lapse that
has ended is kept, for queries about the past.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, ColumnElement, Connection, FromClause, bindparam, func, select

from gatherer.store.database import delete_some, in_batches
from gatherer.store.tables.core import lapses

_c = lapses.c
_OPEN_LAPSES = {
    column: select(_c.id, column, _c.confirmed_at).where(
        _c.site_id == bindparam("site"), _c.ended_at.is_(None), column.is_not(None)
    )
    for column in (_c.document_id, _c.product_id)
}


def save_unconfirmed(
    connection: Connection,
    site_id: int,
    column: Column[Any],
    times: Mapping[int, datetime],
    now: datetime,
) -> None:
    """Replace a site's open lapses for `column` (document or product) with `times`, by id."""
    new, ended = dict(times), []
    for lapse_id, key, confirmed_at in connection.execute(
        _OPEN_LAPSES[column], {"site": site_id}
    ).all():
        if new.get(key) == confirmed_at:
            del new[key]
        else:
            ended.append(lapse_id)
    for batch in in_batches(ended):
        connection.execute(lapses.update().where(_c.id.in_(batch)).values(ended_at=now))
    for items in in_batches(new.items()):
        rows = [{"site_id": site_id, column.name: key, "confirmed_at": at} for key, at in items]
        connection.execute(lapses.insert(), rows)


def unconfirmed_since(rows: FromClause, time: Any) -> list[sa.ScalarSelect[Any]]:
    """Subqueries for when a version's document, and its product, were last confirmed.

    Each is null if there is no lapse at `time`. The earliest of these and the site's time applies.
    """
    return [
        _earliest(_c[name] == rows.c[name], test).correlate(rows)
        for name in ("document_id", "product_id")
        for test in _is_open_at(time)
    ]


def oldest_unconfirmed(site_id: ColumnElement[int], time: Any) -> list[sa.ScalarSelect[Any]]:
    """Subqueries whose earliest value is the time of a site's oldest lapse."""
    return [_earliest(_c.site_id == site_id, test) for test in _is_open_at(time)]


def last_confirmed_before(
    rows: FromClause, site_ids: list[int], before: datetime, time: datetime
) -> ColumnElement[bool]:
    """SQL condition: a version of one of some sites was last confirmed before some time."""
    old = _c.confirmed_at < before, sa.or_(*_is_open_at(time))
    found = (
        sa.exists().where(_c[name] == rows.c[name], *old).correlate(rows)
        for name in ("document_id", "product_id")
    )
    return (rows.c.site_id + 0).in_(site_ids) & sa.or_(*found)


def prune_unconfirmed(connection: Connection, before: datetime) -> int:
    """Delete one batch of the lapses that had ended by some time. Returns how many."""
    return delete_some(connection, lapses, _c.ended_at < before)


def _is_open_at(time: Any) -> tuple[ColumnElement[bool], ColumnElement[bool]]:
    """Two alternative conditions, kept apart so that each is one range of an index."""
    return _c.ended_at.is_(None), _c.ended_at > time


def _earliest(*tests: ColumnElement[bool]) -> sa.ScalarSelect[Any]:
    return select(func.min(_c.confirmed_at)).where(*tests).scalar_subquery()
