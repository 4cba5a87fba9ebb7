"""What runs found, as lists show it. All of it is read from what the runs stored."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import exists, false, func, or_, select

from gatherer.changes.run_details import reported_groups
from gatherer.changes.versions import IS_NEWS, StoredVersion, version_from_row, versions_query
from gatherer.run.queue import Task
from gatherer.store.database import Database, in_batches
from gatherer.store.run_changes import ChangeGroup, ChangeKind
from gatherer.store.runs import Run, RunStatus, runs_where
from gatherer.store.sites import Site
from gatherer.store.tables.changes import document_versions, run_counts
from gatherer.store.tables.core import runs

_DOCUMENTS_PER_RUN = 3
_FROM_THE_SHOP = Task.GATHER.value, Task.ACCEPT.value
_NEVER_IGNORED = ChangeKind.PRICE, ChangeKind.PRICE_LOST, ChangeKind.AVAILABILITY
_v = document_versions.c


@dataclass(frozen=True)
class RunNews:
    """A run, with the changes of its documents."""

    site: Site
    run: Run
    versions: Sequence[StoredVersion] = ()
    """The first of its changed documents."""
    changed_documents: int = 0
    new_documents: int = 0
    gone_documents: int = 0

    @property
    def is_reread(self) -> bool:
        """Whether it read known documents in a new way, so that no change is the shop's."""
        return self.run.kind not in _FROM_THE_SHOP and not self.changed_documents

    @property
    def groups(self) -> list[ChangeGroup]:
        """The changes of products, or else of rows, prices first."""
        groups = reported_groups(self.run)
        groups = [each for each in groups if each.table is None] or groups
        if all(each.counts for each in self.versions) and not self.is_reread:
            groups = without_ignorable(self.site, groups)
        return sorted(groups, key=lambda each: each.kind is not ChangeKind.PRICE)


def without_ignorable(site: Site, groups: list[ChangeGroup]) -> list[ChangeGroup]:
    """Rows and products' minor fields are stored whatever a site ignores.

    So where it has rules, only the differences of its documents tell of those.
    """
    if not site.settings.ignore:
        return groups
    return [
        replace(each, samples=tuple(replace(item, fields=item.fields[:1]) for item in each.samples))
        for each in groups
        if each.table is None and each.kind is not ChangeKind.CHANGED
    ]


def latest_news(
    database: Database, sites: Sequence[Site], limit: int, before: int | None = None
) -> list[RunNews]:
    """The runs of some sites that published a change, newest first. `before` is a run's id."""
    r, counted = runs.c, run_counts.c

    def of_sites(some: Sequence[Site]) -> Any:
        # `+ 0` has the database walk the runs from the newest, and stop at the limit.
        column = r.site_id if len(sites) == 1 else r.site_id + 0
        return or_(false(), *(column.in_(ids) for ids in in_batches(site.id for site in some)))

    without_rules = of_sites([site for site in sites if not site.settings.ignore])
    never_ignored = (r.report.like(f'%"kind": "{kind}"%') for kind in _NEVER_IGNORED)
    of_products = or_(
        r.added > 0, r.removed > 0, (r.changed > 0) & or_(without_rules, *never_ignored)
    )
    has_news = or_(
        r.kind.in_(_FROM_THE_SHOP) & of_products,
        exists().where(_v.run_id == r.id, IS_NEWS),
        exists().where(counted.run_id == r.id, or_(counted.found > 0, counted.gone > 0)),
    )
    is_published = (r.status == RunStatus.PUBLISHED.value) & (r.kind != Task.REMOVE.value)
    found = runs_where(database, of_sites(sites) & is_published & has_news, limit, before)
    return news_of(database, sites, found)


def news_of(database: Database, sites: Sequence[Site], found: Sequence[Run]) -> list[RunNews]:
    """For one page of runs, in three queries."""
    ids, by_id = [run.id for run in found], {site.id: site for site in sites}
    place = func.row_number().over(partition_by=_v.run_id, order_by=_v.id).label("place")
    is_own = _v.run_id.in_(ids) & IS_NEWS
    ranked = select(_v.id, place).where(is_own).subquery()
    first = select(ranked.c.id).where(ranked.c.place <= _DOCUMENTS_PER_RUN)
    versions = defaultdict(list)
    for row in database.rows(versions_query().where(_v.id.in_(first)).order_by(_v.id)):
        versions[row.run_id].append(version_from_row(row))
    changed = count_changed_documents(database, ids)
    counted = select(*run_counts.c["run_id", "found", "gone"]).where(run_counts.c.run_id.in_(ids))
    come_and_gone = {key: rest for key, *rest in database.rows(counted)}
    return [
        RunNews(
            by_id[run.site_id],
            run,
            versions[run.id],
            changed.get(run.id, 0),
            *come_and_gone.get(run.id, ()),
        )
        for run in found
    ]


def count_changed_documents(database: Database, run_ids: Sequence[int]) -> dict[int, int]:
    """By run, for one page of runs. A run that changed none is left out."""
    counts = select(_v.run_id, func.count()).where(_v.run_id.in_(run_ids), IS_NEWS)
    return dict(map(tuple, database.rows(counts.group_by(_v.run_id))))
