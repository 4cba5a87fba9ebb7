"""Removes old versions of documents, old runs' counts, and the samples of runs that were held."""

import json
from datetime import datetime, timedelta

from sqlalchemy import Column, ColumnElement, Connection, exists, select

from gatherer.run.leases import Lease
from gatherer.store.database import in_batches
from gatherer.store.runs import RunStatus
from gatherer.store.tables.changes import document_absences, document_versions, run_counts
from gatherer.store.tables.core import runs

HELD_SAMPLES_LIFETIME = timedelta(days=30)
_NO_LONGER_HELD = RunStatus.ACCEPTED.value, RunStatus.DISCARDED.value, RunStatus.SUPERSEDED.value
_REPORTS_AT_ONCE = 50


def prune_changes(lease: Lease, before: datetime) -> int:
    """Delete what is older than `before`, but not the newest. Returns how many versions went."""
    v, r = document_versions.c, run_counts.c
    removed = _prune_superseded(lease, v.id, v.document_id, v.seen_at < before)
    _prune_superseded(lease, r.run_id, r.site_id, r.finished_at < before)
    with lease.writing() as connection:
        connection.execute(document_absences.delete().where(document_absences.c.back_at < before))
    return removed


def prune_held_samples(connection: Connection, before: datetime) -> int:
    """Leave only the counts in some reports. A site that stays held writes one at every run."""
    r = runs.c
    old = select(r.id, r.report).where(r.status.in_(_NO_LONGER_HELD), r.finished_at < before)
    sampled = old.where(r.report.like('%"samples": [{%')).limit(_REPORTS_AT_ONCE)
    rows = connection.execute(sampled).all()
    for run_id, text in rows:
        report = json.loads(text)
        report["changes"] = [group | {"samples": []} for group in report["changes"]]
        connection.execute(runs.update().filter_by(id=run_id).values(report=json.dumps(report)))
    return len(rows)


def _prune_superseded(
    lease: Lease, key: Column[int], owner: Column[int], is_old: ColumnElement[bool]
) -> int:
    """Delete the old rows whose owner has a later one."""
    later = key.table.alias().c
    superseded = exists().where(later[owner.name] == owner, later[key.name] > key)
    ids = lease.database.scalars(select(key).where(is_old, superseded).order_by(key))
    for batch in in_batches(ids):
        with lease.writing() as connection:
            connection.execute(key.table.delete().where(key.in_(batch)))
    return len(ids)
