"""Takes products and rows out again: those of an unpublished run, or all of a site's."""

from functools import partial

from sqlalchemy import Connection

from gatherer.catalog.loading.open_products import read_inventory
from gatherer.catalog.versions import PRODUCT_VERSIONS, close_products
from gatherer.pipeline.endings import end
from gatherer.pipeline.report import ReportBuilder
from gatherer.run.context import RunContext
from gatherer.run.queue import Task, enqueue
from gatherer.store import history, sites
from gatherer.store.database import repeat_in_transactions
from gatherer.store.product_counts import forget_counts
from gatherer.store.run_reports import RunTally
from gatherer.store.runs import RunStatus
from gatherer.store.tables.core import runs
from gatherer.tables.registry import roll_back_tables
from gatherer.tables.writer import store_tables


def remove(run: RunContext, builder: ReportBuilder) -> None:
    """Take the site, its products and its rows out of the catalogue. Their history stays."""
    store_tables(run, [], {})
    run.readings.keep_only([])
    closed = close_products(run.lease, run.run_id, read_inventory(run.database, run.site.id).open)
    with run.writing() as connection:
        forget_counts(connection, run.site.id)
        history.publish(connection, run.site.id, run.run_id, 0)
        sites.mark_removed(connection, run.site.id, run.database.now())
        enqueue(connection, Task.GROUP, None, run.database.now())
        end(connection, run, RunStatus.PUBLISHED, RunTally(removed=closed), builder.build())


def roll_back(run: RunContext, run_id: int) -> None:
    """Undo, under the lease of `run`, what an unpublished run of the same site wrote."""
    repeat_in_transactions(run.writing, partial(_roll_back_batch, run_id))


def _roll_back_batch(run_id: int, connection: Connection) -> int:
    count = PRODUCT_VERSIONS.roll_back(connection, run_id) or roll_back_tables(connection, run_id)
    if not count:
        connection.execute(runs.update().filter_by(id=run_id).values(left_rows=False))
    return count
