"""The typed tables that pages and XML are read into, and ways to select and combine them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

from mapper.questions import Question
from mapper.tables.columns.conventions import ColumnContext
from mapper.tables.columns.types import ColumnType, Value
from mapper.tables.names import UniqueNames

CONTENT_COLUMN = "#content"
"""The column for all the text in an element with mixed content, in reading order."""


class TableKind(StrEnum):
    """The kind of markup that a table was read from."""

    TABLE = "table"
    """An HTML table, or preformatted text that is laid out as one."""
    LIST = "list"
    DEFINITIONS = "definitions"
    TEXT = "text"
    """Headings, paragraphs and quotations."""
    ELEMENT = "element"

    @property
    def is_data(self) -> bool:
        """False for a page's lists and text."""
        return self in (TableKind.TABLE, TableKind.ELEMENT)


@dataclass(frozen=True)
class TypedColumn:
    """A typed column. The name is the document's, is never empty, and is unique in its table."""

    name: str
    type: ColumnType
    unit: str | None = field(default=None, compare=False)
    """The unit beside the numbers, such as `€` or `%`."""
    question: Question | None = field(default=None, compare=False)
    """The question to answer before the column can have a type other than text."""
    context: ColumnContext | None = field(default=None, compare=False, repr=False)
    """The evidence for the type, so that it can be decided again with earlier versions."""


@dataclass(frozen=True)
class Table:
    """A table without its rows. Its name is never empty, and is unique among its `Tables`."""

    name: str
    kind: TableKind
    columns: tuple[TypedColumn, ...]
    parent: str | None = None
    """The table whose rows this one's are nested in."""
    place: str = ""
    """Where it was found: the headings above it, or an XML element's path."""
    key: str | None = None
    """The column that identifies a row, if the producer knows one. The types are then final."""


def type_warnings(table: Table) -> Iterator[str]:
    """A message for each column of numbers that has to be text."""
    for column in table.columns:
        if column.context and (cause := column.context.why_text()):
            yield f'{table.name}: the column "{column.name}" is text, since {cause}.'


class TypedRow(NamedTuple):
    """A row's values, and its place in its table and document."""

    table: str
    number: int
    """From 1 and without gaps within its table, in document order."""
    values: tuple[Value, ...]
    document: str
    """The `origin`, or else the `name`, of the document that it came from."""
    parent: tuple[str, int] | None = None
    """The table and number of the enclosing row. With recursion, the table is the row's own."""
    position: int = 0
    """The position among the parent's children, from 1. With no parent, the row's number."""
    texts: Mapping[int, str] = {}
    """The original text, by column, where the value is None or loses some detail."""
    cells: Sequence[str] = ()
    """The original text of each column that has a `context`."""


class ColumnBatch(NamedTuple):
    """Consecutive rows of one table, column by column."""

    table: str
    numbers: range
    columns: Sequence[Sequence[Value]]
    documents: Sequence[str]
    parent_tables: Sequence[str | None]
    parents: Sequence[int | None]
    """The number of each row's parent."""
    texts: Mapping[int, Mapping[int, str]]
    """`TypedRow.texts`, for the rows that have any, by their index in the batch."""

    def rows(self) -> Iterator[tuple[Value, ...]]:
        return zip(*self.columns, strict=True) if self.columns else (() for _ in self.numbers)


@dataclass
class Tables:
    """The tables of some documents, with their rows and warnings."""

    tables: list[Table]
    """Parents come before their children."""
    rows: Callable[[], Iterator[TypedRow]]
    """All the rows, each after its parent. It streams, and can be called again."""
    warnings: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """A message for each HTML table that is not data, with the reason."""
    batches: Callable[[str], Iterator[ColumnBatch]] | None = None
    """The rows of the table with some name, if the source has them in columns. It is faster."""

    @property
    def questions(self) -> list[Question]:
        asked = (column.question for table in self.tables for column in table.columns)
        return distinct_questions(filter(None, asked))


def distinct_questions(questions: Iterable[Question]) -> list[Question]:
    by_key: dict[str, Question] = {}
    for question in questions:
        by_key.setdefault(question.key, question)
    return list(by_key.values())


def with_unique_names(each: Iterable[Tables]) -> Iterator[Tables]:
    """The same tables, with a number after each name that an earlier document used."""
    taken = UniqueNames()
    for tables in each:
        names = {table.name: taken.take(table.name) for table in tables.tables}
        yield tables if list(names) == list(names.values()) else _renamed(tables, names)


def select_tables(tables: Tables, names: set[str], *, keep_keys: bool = False) -> Tables:
    """The tables with these names. A row whose parent is left out has none, unless `keep_keys`."""
    if not keep_keys:
        return _renamed(tables, {name: name for name in names})
    kept = [table for table in tables.tables if table.name in names]
    return replace(tables, tables=kept, rows=lambda: (r for r in tables.rows() if r.table in names))


def combine_tables(each: Iterable[Tables]) -> Tables:
    """Several documents' tables, whose names differ, as one set."""
    parts = list(each)
    return Tables(
        [table for part in parts for table in part.tables],
        lambda: chain.from_iterable(part.rows() for part in parts),
        [warning for part in parts for warning in part.warnings],
    )


def _renamed(tables: Tables, names: dict[str, str]) -> Tables:
    """The tables under new names. Those that `names` lacks are left out."""

    def rows() -> Iterator[TypedRow]:
        for row in tables.rows():
            if row.table in names:
                old = row.parent
                parent = (names[old[0]], old[1]) if old and old[0] in names else None
                yield row._replace(table=names[row.table], parent=parent)

    def batches(name: str) -> Iterator[ColumnBatch]:
        for batch in tables.batches(old_names[name]) if tables.batches else ():
            above = [names.get(table or "") for table in batch.parent_tables]
            parents = [n if table else None for table, n in zip(above, batch.parents, strict=True)]
            yield batch._replace(table=name, parent_tables=above, parents=parents)

    old_names = {new: old for old, new in names.items()}
    kept = [table for table in tables.tables if table.name in names]
    kept = [replace(t, name=names[t.name], parent=names.get(t.parent or "")) for t in kept]
    return replace(tables, tables=kept, rows=rows, batches=tables.batches and batches)
