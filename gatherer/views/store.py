"""Saved views: their plans, and each source's freshness and last answers."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, func, select, true

from gatherer.changes.adaptive.budget import current_plan
from gatherer.changes.adaptive.intervals import DAY, interval_for, limits_for
from gatherer.changes.rates import Evidence
from gatherer.config.names import caseless_name
from gatherer.config.site_settings import SiteSettings
from gatherer.errors import NotFoundError
from gatherer.run.leases import Lease
from gatherer.store.database import Database, in_batches, is_among
from gatherer.store.digests import text_digest
from gatherer.store.site_sources import SourceKind
from gatherer.store.sites import Site, site_from_row, site_with_id
from gatherer.store.tables.core import sites
from gatherer.store.tables.views import view_answers, view_plans, view_sources
from gatherer.views.plan import RefreshPolicy, ViewPlan, ViewSource
from gatherer.views.plan_file import dump_plan, load_plan
from gatherer.views.records import Answer, Key

PREFIX = "view:"
"""Starts the name of a view's site. No name that an admin gives a site has a colon."""
Answers = Mapping[str, Mapping[Key, Answer]]
"""By the source's name in lower case."""


@dataclass(frozen=True)
class View:
    """A view, with its newest plan."""

    plan: ViewPlan
    site: Site

    @property
    def name(self) -> str:
        return self.site.name.removeprefix(PREFIX)


@dataclass(frozen=True)
class Freshness:
    """When a source was last fetched and last changed, and when it is next due."""

    source: str
    records: int = 0
    checked_at: datetime | None = None
    """When its oldest answer was fetched."""
    changed_at: datetime | None = None
    next_run_at: datetime | None = None
    error: str | None = None
    """The error that left it stale."""
    evidence: Evidence = field(default_factory=Evidence)


_parsed_plan = lru_cache(maxsize=512)(load_plan)
"""The scheduler lists the views every second."""


def all_views(database: Database) -> list[View]:
    c, newer = view_plans.c, view_plans.alias()
    newest = select(func.max(newer.c.version)).where(newer.c.site_id == c.site_id)
    query = select(sites, c.body).join(view_plans).where(c.version == newest.scalar_subquery())
    rows = database.rows(query.where(sites.c.removed_at.is_(None)))
    found = (View(_parsed_plan(row.body), site_from_row(row)) for row in rows)
    return sorted(found, key=lambda view: view.name.casefold())


def view_named(database: Database, name: str, *, even_removed: bool = False) -> View:
    with database.reading() as connection:
        if site_id := view_ids(connection, even_removed=even_removed).get(caseless_name(name)):
            return view_of(connection, site_id)
    raise NotFoundError(f"There is no view named {name}.")


def views_ever_named(database: Database, name: str) -> list[Site]:
    """The sites of the views that have or had a name, removed ones too."""
    with database.reading() as connection:
        plans = connection.execute(select(view_plans.c.site_id, view_plans.c.body)).all()
        wanted = caseless_name(name)
        ids = {key for key, body in plans if caseless_name(_parsed_plan(body).name) == wanted}
        return [site_with_id(connection, key) for key in ids]


def view_ids(connection: Connection, *, even_removed: bool = False) -> dict[str, int]:
    """The id of each view's site, by the view's name in lower case."""
    query = select(sites.c.name, sites.c.id).filter_by(kind=SourceKind.VIEW.value)
    rows = connection.execute(query if even_removed else query.filter_by(removed_at=None))
    return {caseless_name(name.removeprefix(PREFIX)): site_id for name, site_id in rows}


def view_of(connection: Connection, site_id: int) -> View:
    return View(load_plan(plan_versions(connection, site_id)[0]), site_with_id(connection, site_id))


def plan_versions(connection: Connection, site_id: int) -> list[str]:
    """A view's plans, newest first."""
    query = select(view_plans.c.body).filter_by(site_id=site_id)
    return list(connection.scalars(query.order_by(view_plans.c.version.desc())))


def add_plan(connection: Connection, site_id: int, plan: ViewPlan, now: datetime) -> None:
    """Save a plan as the newest version, and set its sources' timers."""
    earlier = plan_versions(connection, site_id)
    if earlier[:1] != [text := dump_plan(plan)]:
        new = {"version": len(earlier) + 1, "created_at": now, "body": text}
        connection.execute(view_plans.insert().values(site_id=site_id, **new))
    names = [source.name.casefold() for source in plan.sources]
    own = view_sources.c.site_id == site_id
    connection.execute(view_sources.delete().where(own, view_sources.c.name.not_in(names)))
    for name, source in zip(names, plan.sources, strict=True):
        timers: dict[str, object] = {
            "next_run_at": next_poll(plan, source, now),
            "interval_days": None,
            "watched": source.policy is RefreshPolicy.PUSHING,
        }
        if source.is_stored:  # It is read again, which restores any `refresh_at`.
            timers["mark"] = None
        changed = view_sources.update().where(own, view_sources.c.name == name).values(**timers)
        if not connection.execute(changed).rowcount:
            connection.execute(view_sources.insert().values(site_id=site_id, name=name, **timers))


def next_poll(plan: ViewPlan, source: ViewSource, now: datetime) -> datetime | None:
    """When a polled source is next due. A refresh may change that for an adaptive one."""
    if source.policy is not RefreshPolicy.POLLING or source.frequency is None:
        return None
    if source.frequency.adaptive:
        return now + SiteSettings().pace.shortest
    return source.frequency.schedule(plan.zone).after(now)


def freshness_of(database: Database, view: View) -> list[Freshness]:
    """Each source's state, in the plan's order."""
    return freshness_of_views(database, [view])[view.site.id]


def freshness_of_views(database: Database, views: list[View]) -> dict[int, list[Freshness]]:
    """By the id of each view's site."""
    own = is_among(view_sources.c.site_id, [view.site.id for view in views])
    rows = database.rows(select(view_sources).where(own))
    named = {(row.site_id, caseless_name(row.name)): row for row in rows}

    def state(view: View, name: str) -> Freshness:
        row = named.get((view.site.id, caseless_name(name)))
        return _freshness(view, name, row) if row else Freshness(name)

    return {view.site.id: [state(view, s.name) for s in view.plan.sources] for view in views}


def save_freshness(
    connection: Connection, view: View, state: Freshness, *, polled: datetime | None
) -> None:
    """Save a source's state. With `polled`, also set an adaptive source's next time."""
    values: dict[str, Any] = {
        "records": state.records,
        "checked_at": state.checked_at,
        "changed_at": state.changed_at,
        "fault": state.error and "".join(filter(str.isprintable, state.error)),
        "evidence": state.evidence.dumps(),
    }
    if polled and not state.error:
        market = current_plan(connection).market
        days = interval_for(
            state.evidence.belief(market.usual), limits_for(SiteSettings()), market.price
        )
        values |= {"interval_days": days, "next_run_at": polled + DAY * days}
    row = view_sources.update().filter_by(site_id=view.site.id, name=state.source.casefold())
    connection.execute(row.values(**values))


def refresh_at(connection: Connection, view: View, source: ViewSource, time: datetime) -> None:
    """Have a watched source refreshed at a time, even if its site has not run by then."""
    row = view_sources.update().filter_by(site_id=view.site.id, name=source.name.casefold())
    connection.execute(row.where(view_sources.c.watched == true()).values(next_run_at=time))


def _freshness(view: View, name: str, row: Any) -> Freshness:
    next_run_at = None if view.site.paused else row.next_run_at
    evidence = Evidence.loads(row.evidence)
    return Freshness(
        name, row.records, row.checked_at, row.changed_at, next_run_at, row.fault, evidence
    )


def stored_answers(database: Database, site_id: int) -> Answers:
    found: defaultdict[str, dict[Key, Answer]] = defaultdict(dict)
    query = select(view_answers.c.source, view_answers.c.body).filter_by(site_id=site_id)
    with database.reading() as connection:
        for source, body in connection.execute(query):
            key, answer = json.loads(body)
            found[source][tuple(key)] = Answer(**answer)
    return dict(found)


def store_answers(lease: Lease, site_id: int, old: Answers, new: Answers) -> None:
    """Write the answers that differ. They are independent, so an interruption does no harm."""
    for source in sorted(old.keys() | new.keys()):
        before, now = old.get(source, {}), new.get(source, {})
        own = view_answers.delete().filter_by(site_id=site_id, source=source)
        for keys in in_batches((k for k in {**before, **now} if before.get(k) != now.get(k)), 300):
            rows = [
                {"digest": _digest(key), "body": json.dumps([key, vars(now[key])])}
                for key in keys
                if key in now
            ]
            with lease.writing() as connection:
                connection.execute(own.where(view_answers.c.digest.in_(list(map(_digest, keys)))))
                if rows:
                    connection.execute(
                        view_answers.insert().values(site_id=site_id, source=source), rows
                    )


def _digest(key: Key) -> str:
    return text_digest(json.dumps(key))
