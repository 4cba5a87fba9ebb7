"""Records what each finished run saw: new versions, evidence of rates, and its counts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import Connection, Integer, Select, bindparam, func, select

from gatherer.alerts.change_alerts import alert_for_changes, alert_for_sales
from gatherer.alerts.watches.schedule import queue_due_check
from gatherer.changes.adaptive import due_times
from gatherer.changes.adaptive.budget import current_plan
from gatherer.changes.adaptive.intervals import DAY, Market
from gatherer.changes.rates import Evidence
from gatherer.changes.summaries import UNREADABLE, Change, compare_outdated, describe_change
from gatherer.run.leases import Lease
from gatherer.run.queue import Task
from gatherer.store import runs
from gatherer.store.database import Database, in_batches
from gatherer.store.documents.fetches import (
    DocumentRole,
    FetchedDocument,
    run_fetches,
)
from gatherer.store.runs import Run, RunStatus
from gatherer.store.sites import Site, site_with_id
from gatherer.store.statements import sql_template
from gatherer.store.tables import core
from gatherer.store.tables.changes import (
    document_absences,
    document_states,
    document_versions,
    run_counts,
)

MAX_COMPARED_BYTES = 4 << 20

_OUTDATED_SECONDS = 30
_TRACKED = (DocumentRole.DATA, DocumentRole.PAGE, DocumentRole.INDEX)
_SCRIPT = re.compile(r"/cgi-bin/|\.(?:cgi|pl|php\d?|aspx?|ashx|jsp|do|cfm)(?:/|$)", re.IGNORECASE)
_c = document_states.c


_SITE = bindparam("site", type_=Integer)
_LAST_COUNTED = select(func.coalesce(func.max(run_counts.c.run_id), 0)).filter_by(site_id=_SITE)
_UNCOUNTED_RUNS = (
    select(core.runs.c.id)
    .where(core.runs.c.site_id == _SITE, core.runs.c.id > _LAST_COUNTED.scalar_subquery())
    .order_by(core.runs.c.id)
)
_UPDATE_STATE = document_states.update().where(_c.document_id == bindparam("key"))
_STORED_DOCUMENTS = (
    select(core.documents.c.id, core.documents.c.address, document_states)
    .select_from(core.documents.outerjoin(document_states))
    .where(core.documents.c.site_id == _SITE)
)


@dataclass(frozen=True)
class Observation:
    """One document, as a run found it."""

    document_id: int
    fetch: FetchedDocument
    at: datetime
    state: Any
    """Its row of `document_states`. None if it is new."""
    change: Change | None
    """None if it is the same version as before."""


def track(lease: Lease, site_id: int) -> None:
    """Record the site's runs that have ended since the last call. Safe to interrupt."""
    with lease.database.reading() as connection:
        site = site_with_id(connection, site_id)
        run_ids = connection.scalars(_UNCOUNTED_RUNS, {"site": site_id}).all()
    for run_id in run_ids:
        _track_run(lease, site, runs.run_with_id(lease.database, run_id))
    alert_for_sales(lease.database)
    compare_outdated(lease.database, site_id, _OUTDATED_SECONDS, lease.check)
    queue_due_check(lease.database)


def _track_run(lease: Lease, site: Site, run: Run) -> None:
    fetches = [fetch for fetch in run_fetches(lease.database, run) if fetch.role in _TRACKED]
    if site.is_affiliated or site.parameters:  # Their documents are one-time answers.
        fetches = []
    ended, observed, gone = run.finished_at or run.started_at, [], []
    with lease.database.reading() as connection:
        market, known = current_plan(connection).market, _stored_documents(connection, site)
    if run.succeeded and fetches:
        observed = list(_observe(lease, site, run, fetches, known))
        present = {fetch.address for fetch in fetches}
        missing = (row for address, row in known.items() if address not in present)
        gone = [row.id for row in missing if row.checked_at and row.gone_at in (None, ended)]
    for batch in in_batches(observed, 200):
        with lease.writing() as connection:
            save_observations(connection, site, run.id, batch, market)
    for ids in in_batches(gone):
        with lease.writing() as connection:
            untimed = {"gone_at": ended, "next_fetch_at": None, "interval_days": None}
            connection.execute(document_states.update().where(_c.document_id.in_(ids)), untimed)
    if site.settings.is_adaptive and observed:
        from gatherer.changes.adaptive.planner import share_interval

        share_interval(lease, site, min(each.at for each in observed), market)
    is_gather = run.kind == Task.GATHER
    fresh = [f for f in fetches if is_gather and (f.confirmed_at or ended) >= run.started_at]
    counts = {
        "fetched": len(fresh),
        "total_size": sum(fetch.size for fetch in fresh),
        "failed": max(run.report.failed, run.status is RunStatus.FAILED) if is_gather else 0,
        "gone": len(gone),
    }
    returned = sum(bool(each.state and each.state.gone_at) for each in observed)
    # Read back, as an attempt that was stopped may have stored some of them.
    stored = _versions_from(lease.database, run, fetches)
    counts["found"] = returned + sum(row.ordinal == 1 for row in stored)
    changed = [(row.address, row.excerpt) for row in stored if row.ordinal > 1]
    alerts = run.succeeded and not _is_correction(lease.database, run)
    with lease.writing() as connection:
        own = {"run_id": run.id, "site_id": site.id, "finished_at": ended}
        connection.execute(run_counts.insert(), own | counts)
        if alerts:
            alert_for_changes(connection, site, run, changed)
        if site.settings.is_adaptive:
            if is_gather and run.succeeded:
                due_times.postpone_missed(connection, site, run.started_at, ended)
                due_times.replan_if_stale(connection, site, len(fetches), ended)
            due_times.schedule_next_run(connection, site.id)


def _is_correction(database: Database, run: Run) -> bool:
    """Whether a run redid an older release's products, so that no change is the shop's."""
    if run.kind != Task.REMAP:
        return False
    earlier = runs.site_runs(database, run.site_id, *runs.SUCCESSFUL, limit=1, before=run.id)
    return any(each.report.rewriter_version < run.report.rewriter_version for each in earlier)


def save_observations(
    connection: Connection, site: Site, run_id: int, observed: list[Observation], market: Market
) -> None:
    """Update the documents' evidence and schedules, and store their new versions."""
    new, old, versions = [], [], []
    changed = [each.document_id for each in observed if each.state and each.change]
    v = document_versions.c
    last = select(v.document_id, func.max(v.ordinal)).where(v.document_id.in_(changed))
    ordinals = dict(connection.execute(last.group_by(v.document_id)).all()) if changed else {}
    for each in observed:
        key, fetch, state, evidence = each.document_id, each.fetch, each.state, Evidence()
        if state:
            gap, before = (each.at - state.checked_at) / DAY, Evidence.loads(state.evidence)
            evidence = before.after(gap, changed=bool(each.change), prior=market.usual)
        copy = {"blob_id": fetch.blob_id, "charset": fetch.charset, "size": fetch.size}
        values = copy | due_times.schedule_values(key, evidence, each.at, site, market)
        values |= {"role": fetch.role.value, "dynamic": _is_dynamic(fetch, site), "gone_at": None}
        values["changed_at"] = each.at if each.change else state.changed_at
        own = {"document_id": key, "site_id": site.id}
        if state:
            old.append(values | {"key": key})
        else:
            new.append(values | own | {"first_seen_at": each.at})
        if each.change:
            place = {"run_id": run_id, "ordinal": ordinals.get(key, 0) + 1, "seen_at": each.at}
            versions.append(own | copy | place | each.change._asdict())
    absences = [
        {"document_id": each.document_id, "gone_at": each.state.gone_at, "back_at": each.at}
        for each in observed
        if each.state and each.state.gone_at
    ]
    for statement, rows in (
        (document_absences.insert(), absences),
        (document_states.insert(), new),
        (_UPDATE_STATE, old),
        (document_versions.insert(), versions),
    ):
        if rows:
            connection.execute(statement, rows)


def _versions_from(database: Database, run: Run, fetches: list[FetchedDocument]) -> Sequence[Any]:
    earliest = min((f.confirmed_at or run.started_at for f in fetches), default=run.started_at)
    with database.reading() as connection:
        return _versions_of_run(site=run.site_id, run=run.id, since=earliest).rows(connection)


@sql_template
def _versions_of_run(*, site: Any, run: Any, since: Any) -> Select[Any]:
    v = document_versions.c
    query = select(core.documents.c.address, v.ordinal, v.excerpt)
    query = query.select_from(document_versions.join(core.documents)).order_by(v.id)
    return query.where(v.site_id == site, v.seen_at >= since, v.run_id == run)


def _stored_documents(connection: Connection, site: Site) -> dict[str, Any]:
    return {row.address: row for row in connection.execute(_STORED_DOCUMENTS, {"site": site.id})}


def _observe(
    lease: Lease, site: Site, run: Run, fetches: list[FetchedDocument], known: dict[str, Any]
) -> Iterator[Observation]:
    for number, fetch in enumerate(fetches, 1):
        lease.check()
        lease.progress = f"Comparing versions: {number:,} of {len(fetches):,}"
        row, at = known[fetch.address], fetch.confirmed_at or run.started_at
        if row.checked_at is None:
            yield Observation(row.id, fetch, at, None, Change())
            continue
        last = FetchedDocument(fetch.address, row.blob_id, row.size, row.charset)
        differs = fetch.content != last.content
        looked = at > row.checked_at and (fetch.confirmed_at or run.kind == Task.GATHER)
        if looked or (differs and at >= row.checked_at):
            change = _compare(lease.database, site, run, last, fetch) if differs else None
            yield Observation(row.id, fetch, at, row, change)


def _compare(
    database: Database, site: Site, run: Run, last: FetchedDocument, fetch: FetchedDocument
) -> Change | None:
    if max(last.size, fetch.size) <= MAX_COMPARED_BYTES:
        with suppress(*UNREADABLE):
            return describe_change(database, site, run, last, fetch)
    # The loader has compared a feed's products already.
    tally = run.tally
    same_products = tally.unchanged and not (tally.added or tally.changed or tally.removed)
    return None if fetch.role is DocumentRole.DATA and same_products else Change()


def _is_dynamic(fetch: FetchedDocument, site: Site) -> bool:
    if not site.source.is_web:
        return False
    parts = urlsplit(fetch.address)
    has_validator = fetch.etag or fetch.last_modified
    return bool(parts.query or _SCRIPT.search(parts.path) or not has_validator)
