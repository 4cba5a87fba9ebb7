"""Statistics of a period: how often documents change, at which levels, and what runs found."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from itertools import accumulate
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, func, select

from gatherer.changes.documents import KIND, KINDS
from gatherer.changes.filters import Period, by_tag
from gatherer.store.database import Database
from gatherer.store.sites import Site
from gatherer.store.tables import changes as tables
from gatherer.store.tables.core import documents
from mapper.diff.counts import LEVELS, TOTAL, UNITS, Counts, Unit

MAX_SUMMED = 20_000


_PRIME, _STRIDE = 65_537, 40_503
"""Their ratio is the golden one, so a sample does not fall in step with the documents of a run."""

_s, _v = tables.document_states.c, tables.document_versions.c

_MAX_NAMES = 50

_HOST = re.compile(r"https?://(?:[^/?#]*@)?(\[[^\]]*\]|[^/?#:]+)", re.IGNORECASE)
_NO_HOST = "files"
_SECTORS = frozenset(
    "ac art co com edu go gob gouv gov gv jus leg mil ne net nhs or org re sch".split()
)
"""What countries put before their code, as in .com.br and .ac.uk."""


@dataclass
class Levels:
    """The changes of one kind of document."""

    sampled: bool
    """Whether there were too many to add up all."""
    compared: int = 0
    counts: Counts = Counts()  # noqa: RUF009

    def as_json(self) -> dict[str, Any]:
        return {"compared": self.compared, "sampled": self.sampled, "levels": by_level(self.counts)}


def _is_change(site: Site, period: Period) -> ColumnElement[bool]:
    found = (_v.seen_at >= period.start) & (_v.seen_at < period.end) & (_v.ordinal > 1)
    # Without rules, an index alone gives the answer.
    return found & _v.ignored.is_(None) if site.settings.ignore else found


def _sum_levels(
    connection: Connection, sites: list[Site], period: Period, changes: int
) -> dict[str, Levels]:
    """By kind of document. `changes` is how many the period has."""
    sampled = changes > MAX_SUMMED
    found = {kind: Levels(sampled) for kind in KINDS}
    joined = tables.document_versions.join(tables.document_states, _v.document_id == _s.document_id)
    query = select(KIND, _v.counts).select_from(joined).execution_options(yield_per=1000)
    if sampled:
        query = query.where(_v.id % _PRIME * _STRIDE % _PRIME <= _PRIME * MAX_SUMMED // changes)
    query = query.where(_v.counts.is_not(None))
    for site in sites:
        own = query.where(_v.site_id == site.id, _is_change(site, period))
        for kind, counts in connection.execute(own):
            found[kind].compared += 1
            found[kind].counts += Counts.loads(counts)
    return found


def by_level(counts: Counts) -> dict[str, dict[str, dict[str, float]]]:
    """For each level and unit: the `total`, and in percent of it the five shares and `growth`."""

    def row(level: str, unit: Unit) -> dict[str, float]:
        total = counts.total(level, unit)
        growth = 100 * counts.growth(level, unit) / (total or 1)
        shares = counts.shares(level, unit) | {"growth": growth}
        return {"total": total} | {name: round(share, 3) for name, share in shares.items()}

    return {level: {unit: row(level, unit) for unit in UNITS} for level in (*LEVELS, TOTAL)}


@dataclass(frozen=True)
class ChangeFrequency:
    """How often some documents changed."""

    versions: dict[int, int]
    """How many documents had each number of versions, of those that occur."""
    changed: list[int]
    """For each day, how many had changed at least once by its end."""

    @property
    def documents(self) -> int:
        """The documents that existed at some time in the period."""
        return sum(self.versions.values())

    @property
    def changes(self) -> int:
        return sum((versions - 1) * count for versions, count in self.versions.items())

    @property
    def shares(self) -> list[float]:
        """`changed`, in percent."""
        whole = self.documents or 1
        return [100 * count / whole for count in self.changed]

    def as_json(self, period: Period) -> dict[str, Any]:
        return {
            "documents": self.documents,
            "changes": self.changes,
            "versions": [{"versions": n, "documents": count} for n, count in self.versions.items()],
            "changed": [
                {"day": day.isoformat(), "documents": count, "percent": round(share, 2)}
                for day, count, share in zip(period.days, self.changed, self.shares, strict=True)
            ],
        }


@dataclass
class Day:
    """What the runs that ended on one day found."""

    fetched: int = 0
    failed: int = 0
    new: int = 0
    gone: int = 0
    total_size: int = 0

    @property
    def mean_size(self) -> int | None:
        return round(self.total_size / self.fetched) if self.fetched else None


@dataclass(frozen=True)
class Dynamics:
    """The statistics of some sites over a period."""

    period: Period
    frequency: ChangeFrequency
    tags: dict[str, ChangeFrequency]
    levels: dict[str, Levels]
    """By kind of document."""
    days: list[Day]
    domains: dict[str, int]
    hosts: dict[str, int]

    def as_json(self) -> dict[str, Any]:
        period, counted = self.period, ("fetched", "failed", "new", "gone", "mean_size")
        return {
            "since": period.since.isoformat(),
            "until": period.until.isoformat(),
            **self.frequency.as_json(period),
            "tags": [{"tag": tag, **each.as_json(period)} for tag, each in self.tags.items()],
            "kinds": {kind: each.as_json() for kind, each in self.levels.items()},
            "days": [
                {"day": day.isoformat(), **{name: getattr(found, name) for name in counted}}
                for day, found in zip(period.days, self.days, strict=True)
            ],
            "domains": [{"name": name, "documents": n} for name, n in self.domains.items()],
            "hosts": [{"name": name, "documents": n} for name, n in self.hosts.items()],
        }


@dataclass(frozen=True)
class _SiteCounts:
    """The counts of one site's documents."""

    versions: Counter[int] = field(default_factory=Counter)
    first_changes: Counter[date] = field(default_factory=Counter)
    hosts: Counter[str] = field(default_factory=Counter)


def measure_dynamics(database: Database, sites: list[Site], period: Period) -> Dynamics:
    """Memory use grows with neither documents nor versions."""
    with database.reading(frozen=True) as connection:
        tallies = {site.id: _tally(connection, site, period) for site in sites}

        def frequency(group: list[Site]) -> ChangeFrequency:
            whole = _SiteCounts()
            for site in group:
                whole.versions.update(tallies[site.id].versions)
                whole.first_changes.update(tallies[site.id].first_changes)
            changed = accumulate(whole.first_changes[day] for day in period.days)
            return ChangeFrequency(dict(sorted(whole.versions.items())), list(changed))

        hosts: Counter[str] = Counter()
        domains: Counter[str] = Counter()
        for host, count in (pair for tally in tallies.values() for pair in tally.hosts.items()):
            hosts[host] += count
            domains[domain_of(host)] += count
        whole = frequency(sites)
        changing = [site for site in sites if tallies[site.id].first_changes]
        return Dynamics(
            period,
            whole,
            {tag: frequency(group) for tag, group in by_tag(sites).items()},
            _sum_levels(connection, changing, period, whole.changes),
            _days(connection, sites, period),
            _top(domains),
            _top(hosts),
        )


def _tally(connection: Connection, site: Site, period: Period) -> _SiteCounts:
    own = (_v.document_id == _s.document_id) & _is_change(site, period)
    gap = tables.document_absences.c
    whole_period = gap.gone_at < period.start, gap.back_at >= period.end
    away = exists().where(gap.document_id == _s.document_id, *whole_period)
    query = (
        select(
            documents.c.address,
            select(func.count()).where(own).scalar_subquery(),
            select(func.min(_v.seen_at)).where(own).scalar_subquery(),
        )
        .select_from(tables.document_states.join(documents))
        .where(_s.site_id == site.id, _s.first_seen_at < period.end)
        .where(_s.gone_at.is_(None) | (_s.gone_at >= period.start), ~away)
    )
    tally = _SiteCounts()
    for address, changes, first in connection.execute(query.execution_options(yield_per=2000)):
        tally.versions[changes + 1] += 1
        tally.hosts[host_in(address)] += 1
        if first:
            tally.first_changes[first.date()] += 1
    return tally


def _days(connection: Connection, sites: list[Site], period: Period) -> list[Day]:
    days, c = {day: Day() for day in period.days}, tables.run_counts.c
    ended = select(tables.run_counts).where(
        c.finished_at >= period.start, c.finished_at < period.end
    )
    for site in sites:
        query = ended.filter_by(site_id=site.id).execution_options(yield_per=2000)
        for run in connection.execute(query):
            day = days[run.finished_at.date()]
            day.fetched += run.fetched
            day.failed += run.failed
            day.new += run.found
            day.gone += run.gone
            day.total_size += run.total_size
    return list(days.values())


def _top(counts: Counter[str]) -> dict[str, int]:
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    others = sum(count for _, count in ranked[_MAX_NAMES:])
    return dict(ranked[:_MAX_NAMES]) | ({"all others": others} if others else {})


def host_in(address: str) -> str:
    """The server's name, or `files` for what was read from disk, uploaded or pushed."""
    found = _HOST.match(address)
    return found[1].lower().rstrip(".") if found else _NO_HOST


def domain_of(host: str) -> str:
    """`.com`, `.br`, or under a country's code the paper's sub-domain, such as `.gov.br`."""
    *rest, last = host.split(".")
    if host.startswith("[") or last.isdecimal():
        return "IP addresses"
    if not rest:
        return host
    return f".{rest[-1]}.{last}" if len(last) == 2 and rest[-1] in _SECTORS else f".{last}"
