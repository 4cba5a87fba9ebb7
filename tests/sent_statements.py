"""Lets a test see the statements that go straight to SQLite, past SQLAlchemy's events."""

from gatherer.store.statements import SqliteStatement


def on_direct_statement(listener):
    """Call `listener(compiled, values)` before each. Returns the function that ends this."""
    run = SqliteStatement.rows

    def rows(self, connection, values):
        listener(self.compiled, values)
        return run(self, connection, values)

    SqliteStatement.rows = rows
    return lambda: setattr(SqliteStatement, "rows", run)
