"""Shares out the budget: estimates the prior, sets the price, and reschedules each document.

Documents that can only be fetched together share one interval. Otherwise the busiest would take
all the others along, at a cost that no plan had counted.
"""

from collections.abc import Sequence
from datetime import datetime
from statistics import fmean
from typing import Any

from sqlalchemy import Connection, Select, bindparam, func, select

from gatherer.changes.adaptive import intervals
from gatherer.changes.adaptive.budget import ACTIVE_SITES, Plan, budget_use, current_plan, save_plan
from gatherer.changes.adaptive.due_times import clamp_gap, is_postponed, schedule_next_run
from gatherer.changes.adaptive.intervals import DAY, Demand, Limits, Market, limits_for
from gatherer.changes.rates import Evidence, Shares, estimate_prior, median_rate
from gatherer.config.site_settings import SiteSettings
from gatherer.fetch.headers import ResponseHints, hints_of
from gatherer.fetch.transports import transport_for
from gatherer.run.leases import Lease
from gatherer.sources.pagination.html_pagers import has_page_number
from gatherer.sources.pagination.query import POSITION_MARK
from gatherer.store.database import Database, Writing, in_batches
from gatherer.store.documents.fetches import DocumentRole
from gatherer.store.fetching.links import saved_links
from gatherer.store.fetching.visits import last_download
from gatherer.store.sites import Site, all_sites
from gatherer.store.tables.changes import document_states, run_counts
from gatherer.store.tables.core import documents, runs
from gatherer.store.tables.views import view_sources

_MAX_SAMPLED = 10_000
_BATCH = 1000
_MARGIN = 0.005
_REPAID_IN_DAYS = 4
_c = document_states.c
_Joint = dict[int | None, Demand]


def replan_in_job(lease: Lease) -> None:
    replan(lease.database, lease.writing)


def replan(database: Database, writing: Writing) -> None:
    """Make and apply a new plan. Safe to interrupt and repeat."""
    now, state = database.now(), budget_use(database)
    adaptive = [site for site in all_sites(database) if site.settings.is_adaptive]
    every = -(-state.documents // _MAX_SAMPLED) or 1
    sample: list[tuple[Evidence, Limits, int | None]] = []
    made_for = {}
    for site in adaptive:
        limits, count = limits_for(site.settings), 0
        for count, row in enumerate(_timed_rows(database, site), 1):
            if not site.paused and (count + site.id) % every == 0:
                sample.append((Evidence.loads(row.evidence), limits, row.document_id))
        made_for[str(site.id)] = [count, *limits]
    with database.reading() as connection:
        last = current_plan(connection)
        sample += _view_sources(connection)[::every]
        overspent = _overspent(connection, last, adaptive, state.budget, now)
    seen = [evidence.belief(last.market.usual) for evidence, *_ in sample if evidence.checks]
    prior = estimate_prior(seen)
    share = len(sample) / max(state.documents, 1)
    allowed = (state.budget * (1 - _MARGIN) - overspent / _REPAID_IN_DAYS) * share
    joint: _Joint = {}
    for site in adaptive:
        if states := fetched_together(database, site):
            demand = joint_demand(states, limits_for(site.settings), prior)
            joint |= {state.document_id: demand for state in states}
    demands = [joint.get(key) or Demand(own.belief(prior), limits) for own, limits, key in sample]
    market = Market()
    if sample:
        market = Market(intervals.price_for(demands, allowed, last.market.price), prior)
    with writing() as connection:
        save_plan(connection, Plan(market, now, overspent, made_for))
    for site in adaptive:
        _reschedule(database, writing, site, market, joint)


def _timed_rows(database: Database, site: Site) -> Sequence[Any]:
    columns = _c.document_id, _c.evidence, _c.checked_at, _c.next_fetch_at, _c.interval_days
    query = select(*columns).where(_c.site_id == site.id, _c.interval_days.is_not(None))
    return database.rows(query.order_by(_c.document_id))


def _view_sources(connection: Connection) -> list[tuple[Evidence, Limits, None]]:
    live = select(view_sources.c.evidence).where(view_sources.c.site_id.in_(ACTIVE_SITES))
    stored = connection.scalars(live.where(view_sources.c.interval_days.is_not(None)))
    return [(Evidence.loads(text), limits_for(SiteSettings()), None) for text in stored]


def _overspent(
    connection: Connection, last: Plan, adaptive: list[Site], budget: int, now: datetime
) -> float:
    """Unspent fetches are not carried over, and a debt never takes over half of the budget."""
    if last.made_at is None:
        return 0
    c = run_counts.c
    since = select(func.sum(c.fetched + c.failed)).where(c.finished_at > last.made_at)
    spent = sum(
        connection.scalar(since.where(c.site_id.in_(ids))) or 0
        for ids in in_batches(site.id for site in adaptive)
    )
    allowed = budget * (1 - _MARGIN) * ((now - last.made_at) / DAY)
    return min(max(last.overspent + spent - allowed, 0), budget * _REPAID_IN_DAYS / 2)


def _reschedule(
    database: Database, writing: Writing, site: Site, market: Market, joint: _Joint
) -> None:
    limits = limits_for(site.settings)
    # A run may fetch a document meanwhile, and then knows better.
    if_unchanged = document_states.update().where(
        _c.document_id == bindparam("key"), _c.next_fetch_at == bindparam("was")
    )
    for rows in in_batches(_timed_rows(database, site), _BATCH):
        now = database.now()
        moves = [_new_times(row, limits, market, now, joint.get(row.document_id)) for row in rows]
        with writing() as connection:
            connection.execute(if_unchanged, moves)
    with writing() as connection:
        schedule_next_run(connection, site.id)


def _new_times(
    row: Any, limits: Limits, market: Market, now: datetime, joint: Demand | None
) -> dict[str, Any]:
    """Scales the wait, so a new or failed document keeps its offset from the others."""
    evidence = Evidence.loads(row.evidence)
    belief = evidence.belief(market.usual)
    demand = joint or Demand(belief, limits)
    interval = intervals.interval_for(demand.belief, limits, market.price, demand.rate)
    if is_postponed(row):
        next_at = min(row.next_fetch_at, now + DAY * clamp_gap(max(interval, 1), limits))
    else:
        wait = (row.next_fetch_at - row.checked_at) / DAY / row.interval_days * interval
        next_at = row.checked_at + DAY * clamp_gap(wait, limits)
    return {
        "key": row.document_id,
        "was": row.next_fetch_at,
        "rate": evidence.rate(belief),
        "interval_days": interval,
        # An earlier time would look as though its site's runs had been failing since.
        "next_fetch_at": max(next_at, min(row.next_fetch_at, now)),
    }


def fetched_together(database: Database, site: Site) -> Sequence[Any]:
    """The states of a folder's files, or of a site's feeds if one of them comes in pages."""
    query = select(_c.document_id, _c.blob_id, _c.evidence, _c.checked_at, documents.c.address)
    query = query.select_from(document_states.join(documents))
    query = query.where(_c.site_id == site.id, _c.gone_at.is_(None))
    if transport_for(site.source).follows_links:
        query = query.where(_c.role == DocumentRole.DATA.value)
        if not _has_paged_feed(database, site, query):
            return []
    rows = database.rows(query)
    return rows if len(rows) > 1 else []


def joint_demand(states: Sequence[Any], limits: Limits, prior: Shares) -> Demand:
    """The demand of documents fetched together. Gain is linear in belief, so the mean is exact."""
    beliefs = [Evidence.loads(state.evidence).belief(prior) for state in states]
    mean = list(map(fmean, zip(*beliefs, strict=True)))
    return Demand(mean, limits, fmean(map(median_rate, beliefs)))


def share_interval(lease: Lease, site: Site, since: datetime, market: Market) -> None:
    """Give one interval to the documents that were fetched together since `since`."""
    if not (states := fetched_together(lease.database, site)):
        return
    belief, limits, rate = joint_demand(states, limits_for(site.settings), market.usual)
    interval = intervals.interval_for(belief, limits, market.price, rate)
    wait = DAY * clamp_gap(interval, limits)
    moved = document_states.update().where(_c.document_id == bindparam("key"))
    for batch in in_batches(state for state in states if state.checked_at >= since):
        times = [{"key": s.document_id, "next_fetch_at": s.checked_at + wait} for s in batch]
        with lease.writing() as connection:
            connection.execute(moved.values(interval_days=interval), times)


def _has_paged_feed(database: Database, site: Site, feeds: Select[Any]) -> bool:
    """A paged feed is fetched whenever any feed is, so only the last such run is checked."""
    with database.reading() as connection:
        if not (last := connection.scalar(feeds.with_only_columns(func.max(_c.checked_at)))):
            return False
        starts = select(func.max(runs.c.started_at)).filter_by(site_id=site.id)
        since = connection.scalar(starts.where(runs.c.started_at <= last)) or last
        latest = connection.execute(feeds.where(_c.checked_at >= since)).all()
    return any(_is_paged(database, site, state) for state in latest)


def _is_paged(database: Database, site: Site, state: Any) -> bool:
    """Whether a feed names a next page, in a header or in its text, or is a numbered page."""
    if has_page_number(state.address) or POSITION_MARK in state.address:
        return True
    visit, _ = last_download(database, site.id, state.address, state.blob_id)
    hints = hints_of(visit) if visit else ResponseHints(state.address)
    saved = saved_links(database, state.blob_id, hints.base)
    return bool(hints.next or (saved and saved[1]))
