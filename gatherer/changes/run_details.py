"""All the products and rows that a published run changed, for as long as their history is kept."""

from collections.abc import Iterator
from dataclasses import replace

from sqlalchemy import Connection, select

from gatherer.changes.product_changes import PRODUCT_KINDS, ProductChanges
from gatherer.changes.row_changes import changed_tables, row_groups
from gatherer.errors import GoneError, NotFoundError
from gatherer.store.database import BATCH_SIZE, Database
from gatherer.store.history import counter_value
from gatherer.store.run_changes import ChangeGroup, ChangeKind, ItemChange
from gatherer.store.runs import Run
from gatherer.store.sites import Site
from gatherer.store.tables.core import runs


def reported_groups(run: Run) -> list[ChangeGroup]:
    """Those of its report. A run of an older release has counts of products alone."""
    kinds = ChangeKind.REMOVED, ChangeKind.ADDED, ChangeKind.CHANGED
    counts = ((kind, getattr(run.tally, kind)) for kind in kinds)
    return run.report.changes or [ChangeGroup(kind, count) for kind, count in counts if count]


def run_groups(database: Database, site: Site, run: Run, samples: int) -> list[ChangeGroup]:
    """With so many samples. Where the history lacks the run, with those that its report has."""
    with database.reading(frozen=True) as connection:
        if not _is_in_history(connection, run):
            return reported_groups(run)
        products = _products(connection, run)
        stored = [each for each in run.report.changes if each.table is None]
        groups = [replace(each, samples=products.items(each.kind, samples)) for each in stored]
        if not (stored or site.is_view):
            groups = products.groups(samples, run.tally)
        return groups + row_groups(connection, run.id, samples, text=False)


def document_groups(
    database: Database, run: Run, document_id: int, samples: int
) -> list[ChangeGroup]:
    """What a run did to the products of one document."""
    with database.reading(frozen=True) as connection:
        if not _is_in_history(connection, run):
            return []
        return replace(_products(connection, run), document_id=document_id).groups(samples)


def changed_items(
    database: Database, run: Run, kind: ChangeKind, table: str | None, limit: int, offset: int = 0
) -> tuple[ItemChange, ...]:
    """One page of a run's products of one kind, or of the rows of the table with that SQL name."""
    with database.reading(frozen=True) as connection:
        if not _is_in_history(connection, run):
            raise GoneError(
                f"Run {run.id} published nothing, or its history has been pruned. "
                "Its report has the samples that there are."
            )
        if table is None:
            return (
                _products(connection, run).items(kind, limit, offset)
                if kind in PRODUCT_KINDS
                else ()
            )
        for each in changed_tables(connection, run.id):
            if each.sql_name == table:
                return each.items(kind, limit, offset) if kind in each.counts else ()
    raise NotFoundError(f"Run {run.id} changed no table {table}.")


def all_items(database: Database, run: Run, group: ChangeGroup) -> Iterator[ItemChange]:
    for offset in range(0, group.count, BATCH_SIZE):
        yield from changed_items(database, run, group.kind, group.sql_name, BATCH_SIZE, offset)


def _products(connection: Connection, run: Run) -> ProductChanges:
    return ProductChanges(connection, run.id, run.finished_at or run.started_at)


def _is_in_history(connection: Connection, run: Run) -> bool:
    sequence = connection.scalar(select(runs.c.sequence).filter_by(id=run.id))
    return bool(sequence and sequence > counter_value(connection, "versions_pruned"))
