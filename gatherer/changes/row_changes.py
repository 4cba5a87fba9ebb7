"""The rows of a site's tables that one run adds, removes and changes."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, RowMapping, select

from gatherer.store.row_tables import rows_table
from gatherer.store.run_changes import (
    MAX_FIELDS,
    MAX_TEXT,
    ChangeGroup,
    ChangeKind,
    FieldChange,
    ItemChange,
)
from gatherer.store.tables.site_tables import site_tables, table_versions
from gatherer.tables.model import Field, TableShape, read_cell
from mapper.diff.excerpts import shorten
from mapper.tables.columns.types import ColumnType

_MAX_TABLES = 5
_KINDS = ChangeKind.REMOVED, ChangeKind.CHANGED, ChangeKind.ADDED
_INTERNAL = "_view_"
"""How the names of a view's bookkeeping columns start."""


@dataclass(frozen=True)
class RowChanges:
    """One run's changes to one table, until they are rolled back or pruned."""

    connection: Connection
    run_id: int
    sql_name: str
    shape: TableShape
    counts: dict[ChangeKind, int]

    def groups(self, samples: int) -> list[ChangeGroup]:
        is_view = any(each.name.startswith(_INTERNAL) for each in self.shape.fields)
        name = "" if is_view else shorten(self.shape.name, 60)
        return [
            ChangeGroup(kind, count, self.items(kind, samples), name, self.sql_name)
            for kind, count in self.counts.items()
            if count
        ]

    def items(self, kind: ChangeKind, limit: int, offset: int = 0) -> tuple[ItemChange, ...]:
        rows = rows_table(self.sql_name, self.shape.columns)
        other = rows.alias()
        own_run, other_run = rows.c.opened_run, other.c.closed_run
        if kind is ChangeKind.REMOVED:
            own_run, other_run = rows.c.closed_run, other.c.opened_run
        partner = select(other.c.version_id).where(
            other.c.row_id == rows.c.row_id, other_run + 0 == self.run_id
        )
        # A row that only moved is written anew too.
        differs = partner.where(other.c.digest != rows.c.digest).exists()
        wanted = differs if kind is ChangeKind.CHANGED else ~partner.exists()
        query = select(rows).where(own_run == self.run_id, wanted).order_by(rows.c.version_id)
        found = self.connection.execute(query.limit(limit).offset(offset)).mappings().all()
        before: dict[int, RowMapping] = {}
        if kind is ChangeKind.CHANGED:
            keys = rows.c.row_id.in_([row["row_id"] for row in found])
            closed = select(rows).where(keys, rows.c.closed_run + 0 == self.run_id)
            before = {row["row_id"]: row for row in self.connection.execute(closed).mappings()}
        return tuple(self._item(row, before.get(row["row_id"])) for row in found)

    def _item(self, row: RowMapping, before: RowMapping | None) -> ItemChange:
        fields = [each for each in self.shape.fields if not each.name.startswith(_INTERNAL)]
        values = {each.id: str(read_cell(each, row)) for each in fields}
        naming = self._naming_fields([each for each in fields if values[each.id]])
        title = shorten(", ".join(values[each.id] for each in naming), MAX_TEXT) or "An empty row"
        changes, details = [], None
        if before:
            olds = ((each, str(read_cell(each, before))) for each in fields)
            changes = [
                FieldChange.of(each.name, old, values[each.id], each.unit)
                for each, old in olds
                if old != values[each.id]
            ]
        else:
            rest = [each for each in fields if each not in naming and values[each.id]]
            details = describe_values([(each.name, values[each.id]) for each in rest])
        shown = tuple(changes[:MAX_FIELDS])
        return ItemChange(title, row["row_id"], None, details, shown, row["document_id"])

    def _naming_fields(self, filled: list[Field]) -> list[Field]:
        """The key, and the first text that is no part of it if the key is only a number."""
        keys = [each for each in self.shape.key_fields if each in filled]
        texts = [each for each in filled if each.type is ColumnType.TEXT]
        has_text = any(each in texts for each in keys)
        return keys if has_text else keys + texts[:1] or filled[:1]


def describe_values(values: Sequence[tuple[str, str]]) -> str | None:
    """A row's first values, each after its column's name."""
    shown = (f"{shorten(name, 30)} {shorten(value, 40)}" for name, value in values[:MAX_FIELDS])
    return " · ".join(shown) or None


def changed_tables(connection: Connection, run_id: int) -> list[RowChanges]:
    """The tables that a run wrote, those that lose the most rows first."""
    c = table_versions.c
    query = select(site_tables.c.sql_name, c.shape, c.removed, c.changed, c.added)
    query = query.join_from(table_versions, site_tables).where(c.opened_run == run_id)
    query = query.order_by(c.removed.desc(), c.changed.desc(), c.added.desc(), c.id)
    return [
        RowChanges(
            connection,
            run_id,
            name,
            TableShape.loads(shape),
            dict(zip(_KINDS, counts, strict=True)),
        )
        for name, shape, *counts in connection.execute(query).all()
        if any(counts)
    ]


def row_groups(
    connection: Connection, run_id: int, samples: int, *, text: bool
) -> list[ChangeGroup]:
    """The changes of the tables that change most. A page's lists and `text` come after its data."""
    tables = [
        each for each in changed_tables(connection, run_id) if text or each.shape.kind.is_data
    ]
    tables.sort(key=lambda each: not each.shape.kind.is_data)
    return [group for table in tables[:_MAX_TABLES] for group in table.groups(samples)]
