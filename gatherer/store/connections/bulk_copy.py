"""PostgreSQL's bulk loading: many rows by one `COPY`."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Engine, event
from sqlalchemy.engine.default import DefaultExecutionContext

from gatherer.store.connections.dialects import not_for_oracle

_ROWS = "copy_rows"


def copy_rows(
    connection: Connection, table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Add rows of plain values to a table, in the connection's transaction."""
    quote = connection.dialect.identifier_preparer.quote
    statement = f"COPY {quote(table)} ({', '.join(map(quote, columns))}) FROM STDIN"
    connection.exec_driver_sql(statement, None, {_ROWS: rows, **not_for_oracle("many rows")})


def enable_copy(engine: Engine) -> None:
    """Let SQLAlchemy run `COPY`, so that it handles errors and lost connections as usual."""
    event.listen(engine, "do_execute", _send_rows)


def _send_rows(cursor: Any, statement: str, _: object, context: DefaultExecutionContext) -> bool:
    rows = context.execution_options.get(_ROWS) if context else None
    if rows is None:
        return False
    with cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)
    return True
