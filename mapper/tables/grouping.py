"""Groups rows by table, as batches of columns in bounded memory, and adds the key columns."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from mapper.output.spool import Spool
from mapper.tables.columns.types import ColumnType, Value
from mapper.tables.model import ColumnBatch, Table, Tables, TypedColumn, TypedRow
from mapper.tables.names import UniqueNames
from mapper.values.joined import JoinedValues

_CELLS_IN_MEMORY = 200_000
_CELLS_PER_ROW = 10
"""What a row takes in memory beside its values."""
_CHARACTERS_PER_CELL = 50


TextFilter = Callable[[Value, str], bool]
"""Whether the text of a cell with this value needs a column `NAME (as written)`."""

_ExtraColumn = tuple[str, ColumnType, Callable[[ColumnBatch], Sequence[Value]]]


@dataclass(frozen=True)
class GroupedTable:
    """A table with its added columns, and its rows."""

    table: Table
    row_count: int
    batches: Callable[[], Iterator[ColumnBatch]]
    """It streams, and can be called again at any time."""


@dataclass
class _Seen:
    """Where a table's batches are, and what decides its added columns."""

    offsets: list[int] = field(default_factory=list)
    source: Callable[[str], Iterator[ColumnBatch]] | None = None
    """Set if it is quicker to ask for the batches again than to keep them."""
    row_count: int = 0
    parents: set[str] = field(default_factory=set)
    documents: set[str] = field(default_factory=set)
    written: set[int] = field(default_factory=set)

    def add(self, batch: ColumnBatch, keeps_text: TextFilter | None) -> None:
        self.row_count += len(batch.numbers)
        self.parents.update(filter(None, set(batch.parent_tables)))
        if len(self.documents) < 2:
            self.documents.update(batch.documents)
        if keeps_text:
            cells = ((row, *cell) for row, texts in batch.texts.items() for cell in texts.items())
            for row, at, text in cells:
                if at not in self.written and keeps_text(batch.columns[at][row], text):
                    self.written.add(at)


def group_by_table(tables: Tables, keeps_text: TextFilter | None = None) -> list[GroupedTable]:
    """Read all the rows, and give each table its own.

    Where they are needed, `_row`, `_parent`, `_parent_table` and `_document` follow its columns.
    So does `NAME (as written)` for a column with a cell that `keeps_text`.
    """
    spool = Spool[ColumnBatch]()
    seen: dict[str, _Seen] = defaultdict(_Seen)
    for batch in _batches(tables):
        own = seen[batch.table]
        if not own.row_count and all(isinstance(each, JoinedValues) for each in batch.columns):
            own.source = tables.batches
        own.add(batch, keeps_text)
        if not own.source:
            own.offsets.append(spool.add(batch))
    parents = {name for each in seen.values() for name in each.parents}
    grouped = []
    for table in tables.tables:
        own = seen[table.name]
        extras = list(_extra_columns(table, own, is_parent=table.name in parents))
        taken = UniqueNames(column.name for column in table.columns)
        added = (TypedColumn(taken.take(name), kind) for name, kind, _ in extras)
        extended = replace(table, columns=(*table.columns, *added))
        kept = (
            partial(own.source, table.name) if own.source else partial(map, spool.read, own.offsets)
        )
        batches = partial(_extended_batches, kept, extras)
        grouped.append(GroupedTable(extended, own.row_count, batches))
    return grouped


def _batches(tables: Tables) -> Iterator[ColumnBatch]:
    if tables.batches:
        return chain.from_iterable(map(tables.batches, (table.name for table in tables.tables)))
    return _batches_of_rows(tables.rows())


def _batches_of_rows(rows: Iterable[TypedRow]) -> Iterator[ColumnBatch]:
    held: dict[str, list[TypedRow]] = defaultdict(list)
    cells = 0
    for row in rows:
        held[row.table].append(row)
        cells += _CELLS_PER_ROW + len(row.values) + sum(map(len, row.cells)) // _CHARACTERS_PER_CELL
        if cells >= _CELLS_IN_MEMORY:
            yield from map(_batch, held.values())
            held.clear()
            cells = 0
    yield from map(_batch, held.values())


def _batch(rows: list[TypedRow]) -> ColumnBatch:
    return ColumnBatch(
        rows[0].table,
        range(rows[0].number, rows[0].number + len(rows)),
        list(zip(*[row.values for row in rows], strict=True)),
        [row.document for row in rows],
        [row.parent[0] if row.parent else None for row in rows],
        [row.parent[1] if row.parent else None for row in rows],
        {at: row.texts for at, row in enumerate(rows) if row.texts},
    )


def _extended_batches(
    batches: Callable[[], Iterable[ColumnBatch]], extras: list[_ExtraColumn]
) -> Iterator[ColumnBatch]:
    for batch in batches():
        yield batch._replace(columns=[*batch.columns, *(get(batch) for _, _, get in extras)])


def _extra_columns(table: Table, seen: _Seen, *, is_parent: bool) -> Iterator[_ExtraColumn]:
    if is_parent or seen.parents or not table.columns:
        yield "_row", ColumnType.INTEGER, lambda batch: array("q", batch.numbers)
    if seen.parents:
        yield "_parent", ColumnType.INTEGER, lambda batch: batch.parents
    if seen.parents - {table.parent or table.name}:
        yield "_parent_table", ColumnType.TEXT, lambda batch: batch.parent_tables
    if len(seen.documents) > 1 and table.parent is None:
        yield "_document", ColumnType.TEXT, lambda batch: batch.documents
    for at in sorted(seen.written):
        yield f"{table.columns[at].name} (as written)", ColumnType.TEXT, partial(_texts, at)


def _texts(column: int, batch: ColumnBatch) -> list[Value]:
    return [batch.texts.get(row, {}).get(column) for row in range(len(batch.numbers))]
