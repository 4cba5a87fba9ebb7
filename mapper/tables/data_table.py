"""A table as `read_tables` gives it, with its rows and its data frames."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, overload

from mapper.output.extras import require, require_pyarrow
from mapper.questions import Question
from mapper.tables.columns.types import ColumnType, Value
from mapper.tables.grouping import GroupedTable
from mapper.tables.model import TypedColumn, distinct_questions, type_warnings
from mapper.tables.writers import output_columns

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

Row = tuple[Value, ...]
_PANDAS_TYPES = {
    ColumnType.BOOLEAN: "boolean",
    ColumnType.INTEGER: "Int64",
    ColumnType.TEXT: "string",
}


class Column(str):
    """A column. It is also its own name, so it serves wherever a name is wanted."""

    name: str
    type: ColumnType
    unit: str | None

    @classmethod
    def of(cls, column: TypedColumn) -> Column:
        made = cls(column.name)
        made.name, made.type, made.unit = column.name, column.type, column.unit
        return made


class Rows:
    """Tuples of typed values. Each pass streams them from the start, as does an index or slice."""

    def __init__(self, grouped: GroupedTable) -> None:
        self._grouped = grouped

    def __iter__(self) -> Iterator[Row]:
        for batch in self._grouped.batches():
            yield from batch.rows()

    def __len__(self) -> int:
        return self._grouped.row_count

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        wanted = range(len(self))[index]
        if isinstance(wanted, int):
            return next(islice(self, wanted, None))
        if wanted.step < 0:
            return list(self)[index]
        return list(islice(self, wanted.start, wanted.stop, wanted.step))


class DataTable:
    """A table with typed rows. It stays readable for as long as it is kept."""

    def __init__(self, grouped: GroupedTable, warnings: Sequence[str] = ()) -> None:
        table, self._grouped = grouped.table, grouped
        self.name = table.name
        self.parent = table.parent
        """The name of the table whose `_row` this one's `_parent` refers to."""
        self.columns = [Column.of(column) for column in table.columns]
        self.rows = Rows(grouped)
        asked = (column.question for column in table.columns if column.question)
        self.questions: list[Question] = distinct_questions(asked)
        """What must be answered before its ambiguous columns can be other than text."""
        self.warnings = [*warnings, *type_warnings(table)]
        """About its documents, such as their repairs, and its numbers that have to be text."""

    def __repr__(self) -> str:
        columns = ", ".join(f"{column} ({column.type})" for column in self.columns)
        return f"<DataTable {self.name!r}, {len(self.rows):,} rows: {columns}>"

    def to_pandas(self) -> pd.DataFrame:
        """Decimals stay `Decimal`, and integers and booleans are nullable. It needs no pyarrow."""
        require("pandas", "to_pandas", "pandas")
        import pandas as pd

        values: list[list[Value]] = [[] for _ in self.columns]
        for batch in self._grouped.batches():
            for own, some in zip(values, batch.columns, strict=True):
                own += some
        pairs = zip(self.columns, values, strict=True)
        return pd.DataFrame({column.name: _series(column.type, own) for column, own in pairs})

    def to_arrow(self) -> pa.Table:
        """With the columns and types that the table has in Parquet."""
        require_pyarrow("to_arrow")
        import pyarrow as pa

        from mapper.output.arrow_encoder import ArrowEncoder

        encoder = ArrowEncoder(output_columns(self._grouped.table))
        staged = [encoder.stage(batch.columns) for batch in self._grouped.batches()]
        schema = encoder.schema()
        return pa.Table.from_batches([encoder.finish(each, schema) for each in staged], schema)

    def to_polars(self) -> pl.DataFrame:
        require("polars", "to_polars", "polars")
        require_pyarrow("to_polars")
        import polars as pl

        return pl.DataFrame(self.to_arrow())


def _series(kind: ColumnType, values: list[Any]) -> pd.Series[Any]:
    import pandas as pd

    dtype = _PANDAS_TYPES.get(kind, "object")
    if kind is ColumnType.DATETIME:
        zoned = {bool(each.tzinfo) for each in filter(None, values)}
        if len(zoned) < 2:
            dtype = "datetime64[us, UTC]" if True in zoned else "datetime64[us]"
    try:
        series: pd.Series[Any] = pd.Series(values, dtype=dtype)
    except (OverflowError, UnicodeEncodeError):  # Past 64 bits, or half of a surrogate pair.
        series = pd.Series(values, dtype="object")
    return series
