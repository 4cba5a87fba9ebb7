"""Decides what a run that an adaptive schedule asked for need not fetch."""

from gatherer.changes.adaptive.intervals import DAY
from gatherer.changes.adaptive.timing import due_documents
from gatherer.collect.errand import Rest
from gatherer.jobs.site_run import SiteRun
from gatherer.store.documents import Role
from gatherer.store.visits import addresses_visited


def rest_for(run: SiteRun) -> Rest:
    """A run that an admin asked for fetches everything."""
    site, now, stored = run.site, run.database.now(), run.previous
    moved = not stored or stored[0].address != str(site.source)
    if moved or not (site.options.is_adaptive and run.errand.scheduled):
        return Rest()
    with run.database.reading() as connection:
        due = {row.address for row in due_documents(connection, site, now)}
        visited = addresses_visited(connection, site.id, now - DAY)
    feeds = {fetch.address for fetch in stored if fetch.role is Role.DATA}
    # A run that passed over a failing feed would report that all is well again.
    if run.last_good and run.last_good.report.stale:
        due |= feeds
    # What was visited and is not stored, such as a broken link, is tried once a day.
    return Rest((visited | {fetch.address for fetch in stored}) - due, feeds.isdisjoint(due))
