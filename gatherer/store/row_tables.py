"""The SQL table that holds every version of a table's rows, and the two views of it."""

import json
from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.schema import CreateColumn, CreateView, DropView, ExecutableDDLElement
from sqlalchemy.sql.compiler import DDLCompiler
from sqlalchemy.types import TypeEngine

from gatherer.store.tables.columns import BigKey, ExactNumber, metadata
from gatherer.store.tables.core import documents, runs
from gatherer.store.tables.site_tables import row_keys
from mapper.tables.columns.types import ColumnType

Columns = Mapping[str, ColumnType]

MAX_ORACLE_TEXT = 1000
"""The characters that are sure to fit a VARCHAR2."""

SQL_TYPES: dict[ColumnType, TypeEngine[Any]] = {
    ColumnType.BOOLEAN: sa.Boolean(),
    ColumnType.DECIMAL: ExactNumber(),
    ColumnType.DATE: sa.Date(),
    ColumnType.TIME: sa.String(30),  # Oracle has no TIME, and ISO 8601 sorts as well.
    ColumnType.DATETIME: sa.TIMESTAMP(),
    ColumnType.TEXT: sa.Text(),
}


def parse_columns(text: str) -> dict[str, ColumnType]:
    return {name: ColumnType(kind) for name, kind in json.loads(text).items()}


def relation_names(sql_name: str) -> tuple[str, str, str]:
    """The view of the current rows, the view of all their versions, and the table under both."""
    return sql_name, f"{sql_name}_history", f"{sql_name}_rows"


def rows_table(sql_name: str, columns: Columns) -> sa.Table:
    return sa.Table(
        relation_names(sql_name)[2],
        sa.MetaData(naming_convention=metadata.naming_convention),
        sa.Column("version_id", BigKey, primary_key=True, autoincrement=False),
        sa.Column("row_id", BigKey, sa.ForeignKey(row_keys.c.id), nullable=False, index=True),
        sa.Column("parent_row_id", BigKey, sa.ForeignKey(row_keys.c.id), index=True),
        sa.Column("row_order", sa.BigInteger, nullable=False, index=True),
        sa.Column("document_id", sa.Integer, sa.ForeignKey(documents.c.id), nullable=False),
        sa.Column("digest", sa.BigInteger, nullable=False),
        sa.Column("opened_run", sa.Integer, sa.ForeignKey(runs.c.id), nullable=False, index=True),
        sa.Column("closed_run", sa.Integer, sa.ForeignKey(runs.c.id), index=True),
        *(sa.Column(name, SQL_TYPES[kind]) for name, kind in columns.items()),
    )


def view_queries(sql_name: str, columns: Columns, dialect: str) -> dict[str, sa.Select[Any]]:
    """The views' queries, of published runs only. New columns go last, as PostgreSQL requires."""
    rows = rows_table(sql_name, columns)
    opened, closed = runs.alias("opened"), runs.alias("closed")

    def view_column(column: sa.Column[Any], name: str) -> sa.Label[Any]:
        if dialect == "oracle" and isinstance(column.type, sa.Text):  # A CLOB cannot be compared.
            start = sa.func.substr(column, 1, MAX_ORACLE_TEXT)
            return sa.cast(start, sa.String(MAX_ORACLE_TEXT)).label(name)
        return column.label(name)

    source = (
        rows.join(opened, (opened.c.id == rows.c.opened_run) & opened.c.sequence.is_not(None))
        .join(documents, documents.c.id == rows.c.document_id)
        .outerjoin(closed, (closed.c.id == rows.c.closed_run) & closed.c.sequence.is_not(None))
    )
    fixed = [
        *rows.c["row_id", "parent_row_id", "row_order"],
        view_column(documents.c.address, "document"),
        opened.c.finished_at.label("valid_from"),
    ]
    values = [view_column(rows.c[name], name) for name in columns]
    current, history, _ = relation_names(sql_name)
    until = closed.c.finished_at.label("valid_to")
    return {
        current: sa.select(*fixed, *values).select_from(source).where(closed.c.id.is_(None)),
        history: sa.select(*fixed, until, *values).select_from(source),
    }


def create_or_extend(connection: sa.Connection, sql_name: str, columns: Columns) -> None:
    """Create any missing table, column or view. Oracle commits each step, so some may exist."""
    table, inspector = rows_table(sql_name, columns), sa.inspect(connection)
    if inspector.has_table(table.name):
        existing = {column["name"] for column in inspector.get_columns(table.name)}
        for name in columns:
            if name not in existing:
                connection.execute(AddColumn(table.c[name]))
    else:
        table.create(connection)
    create_views(connection, sql_name, columns)


def create_views(connection: sa.Connection, sql_name: str, columns: Columns) -> None:
    dialect = connection.dialect.name
    if dialect == "sqlite":
        drop_views(connection, sql_name)
    for name, query in view_queries(sql_name, columns, dialect).items():
        connection.execute(CreateView(query, name, or_replace=dialect != "sqlite"))


def drop_views(connection: sa.Connection, sql_name: str) -> None:
    inspector = sa.inspect(connection)
    for name in relation_names(sql_name)[:2]:
        if inspector.has_table(name):
            connection.execute(DropView(sa.Table(name, sa.MetaData())))


def exists(connection: sa.Connection, sql_name: str) -> bool:
    """Whether the table exists. A run may be killed between registering and creating it."""
    return sa.inspect(connection).has_table(relation_names(sql_name)[2])


class AddColumn(ExecutableDDLElement):
    """`ALTER TABLE ... ADD`, which all three databases spell alike."""

    def __init__(self, column: sa.Column[Any]) -> None:
        self.column = column


@compiles(AddColumn)
def _compile(element: AddColumn, compiler: DDLCompiler, **options: Any) -> str:
    table = compiler.preparer.format_table(element.column.table)
    return f"ALTER TABLE {table} ADD {compiler.process(CreateColumn(element.column), **options)}"
