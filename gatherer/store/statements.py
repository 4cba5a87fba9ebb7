"""Statements and conditions that are built and compiled once, and then run with other values.

Building a statement costs SQLAlchemy twenty times what SQLite needs to answer a small one.

    @sql_template
    def _costs(rows, *, most):                  # Positional arguments decide the SQL,
        return rows.c.price <= most             # and keywords arrive as bound parameters.

    @sql_template
    def _first(*tests, limit):
        return select(versions.c.id).where(*tests).limit(limit)

    _first(_costs(versions, most=5), limit=20).rows(connection)

A template's SQL must depend on nothing but its positional arguments. Those are hashable values,
tables, their columns, what other templates return, and lists of these. Any other SQL expression is
allowed too, but then the statement is built for each run, as an ordinary one is.
"""

import re
import sqlite3
from collections import namedtuple
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cached_property, lru_cache, partial, wraps
from itertools import count
from typing import Any

import sqlalchemy as sa
from sqlalchemy import ClauseElement, ColumnElement, Connection, Dialect, bindparam
from sqlalchemy.exc import DBAPIError
from sqlalchemy.types import TypeEngine

from gatherer.store.tables.columns import UtcTime

_MAX_SHAPES = 600
_LIST_STEP = 10
_LIST_MARK = re.compile(r"__\[POSTCOMPILE_\w+\]")
_LASTING = sa.TableClause, sa.Alias, sa.ColumnClause
_TYPES: dict[type, Any] = {
    bool: sa.Boolean,
    int: sa.BigInteger,
    str: sa.String,
    datetime: UtcTime,
    list: None,  # For `in_`, which gives it the column's type.
}


class BoundSql:
    """A template's SQL with its values. SQLAlchemy takes it wherever it takes an expression."""

    __slots__ = ("_built", "_shape", "_values")

    def __init__(self, shape: "_Shape", values: list[Any]) -> None:
        self._shape, self._values = shape, values
        self._built: Any = None

    def __clause_element__(self) -> Any:
        if self._built is None:
            values = iter(self._values)
            self._built = self._shape.build(lambda kind: _parameter(None, kind, value=next(values)))
        return self._built

    def rows(self, connection: Connection) -> Sequence[Any]:
        """Run a `SELECT`. Each row is a named tuple."""
        shape = self._shape
        if not shape.is_reusable:
            return connection.execute(self.__clause_element__()).all()
        if connection.dialect.name == "sqlite":
            shape.for_sqlite = shape.for_sqlite or SqliteStatement(
                shape.statement, connection.dialect
            )
            return shape.for_sqlite.rows(connection, self._values)
        named = {f"v{at}": value for at, value in enumerate(self._values)}
        return connection.execute(shape.statement, named).all()

    def scalars(self, connection: Connection) -> list[Any]:
        return [row[0] for row in self.rows(connection)]

    def scalar(self, connection: Connection) -> Any:
        rows = self.rows(connection)
        return rows[0][0] if rows else None


Condition = ColumnElement[bool] | BoundSql


def sql_template(build: Callable[..., Any]) -> Callable[..., BoundSql]:
    """Decorate a function that builds SQL. A keyword's value is a bool, int, str, time or list."""

    @wraps(build)
    def bind(*arguments: Any, **own: Any) -> BoundSql:
        parts: list[Any] = []
        values: list[Any] = []
        is_reusable = True
        for part in arguments:
            if type(part) is list:
                part = _listed(*part)
            if type(part) is BoundSql:
                values += part._values
                part = part._shape
                is_reusable &= part.is_reusable
            elif isinstance(part, ClauseElement):
                is_reusable &= isinstance(part, _LASTING)
            parts.append(part)
        values += own.values()
        key = build, tuple(parts), tuple(own), tuple(map(type, own.values()))
        return BoundSql(_kept_shape(*key) if is_reusable else _Shape(*key, False), values)

    return bind


@sql_template
def _listed(*parts: Any) -> list[Any]:
    return list(parts)


def _parameter(name: str | None, kind: type, **value: Any) -> sa.BindParameter[Any]:
    return bindparam(name, type_=_TYPES[kind], expanding=kind is list, **value)


class _Shape:
    """One call of a template, less its values."""

    def __init__(
        self,
        template: Callable[..., Any],
        parts: tuple[Any, ...],
        names: tuple[str, ...],
        kinds: tuple[type, ...],
        is_reusable: bool = True,
    ) -> None:
        self._template, self._parts = template, parts
        self._kinds = dict(zip(names, kinds, strict=True))
        self.for_sqlite: SqliteStatement | None = None
        self.is_reusable = is_reusable

    def build(self, parameter: Callable[[type], sa.BindParameter[Any]]) -> Any:
        """`parameter` is called for each value, in their order."""
        parts = [p.build(parameter) if isinstance(p, _Shape) else p for p in self._parts]
        return self._template(*parts, **{n: parameter(kind) for n, kind in self._kinds.items()})

    @cached_property
    def statement(self) -> Any:
        """Its parameters are named `v0`, `v1` and so on."""
        names: Iterator[str] = (f"v{at}" for at in count())
        return self.build(lambda kind: _parameter(next(names), kind))


_kept_shape = lru_cache(maxsize=_MAX_SHAPES)(_Shape)


class SqliteStatement:
    """A compiled `SELECT` that goes straight to the driver, in the connection's transaction."""

    def __init__(self, statement: Any, dialect: Dialect) -> None:
        self.compiled = compiled = statement.compile(dialect=dialect)
        self._sql: str = compiled.string
        self._around_lists = _LIST_MARK.split(self._sql)
        self._writers: dict[int, Callable[[Any], Any]] = {}
        self._constants: list[Any] = []
        self._places = []  # Of each mark's value. The constants follow the values, last first.
        for name in compiled.positiontup:
            bind = compiled.binds[name]
            if not bind.required:
                self._constants.insert(0, bind.effective_value)
            self._places.append(int(name[1:]) if bind.required else -len(self._constants))
            if write := _converters(bind.type, dialect)[0]:
                self._writers[self._places[-1]] = partial(_each, write) if bind.expanding else write
        columns = statement.selected_columns
        self._readers = [
            (at, read)
            for at, column in enumerate(columns)
            if (read := _converters(column.type, dialect)[1])
        ]
        row = namedtuple("row", map(str, columns.keys()), rename=True)  # type: ignore[misc]
        self._row = partial(tuple.__new__, row)

    def rows(self, connection: Connection, values: Sequence[Any]) -> list[Any]:
        values = [*values, *self._constants]
        for at, write in self._writers.items():
            values[at] = write(values[at])
        sql, flat = self._sql, [values[at] for at in self._places]
        if len(self._around_lists) > 1:
            sql, flat = self._with_lists(flat)
        rows = send_to_sqlite(connection, sql, flat)
        if self._readers and rows:
            columns: list[Any] = list(zip(*rows, strict=True))
            for at, read in self._readers:
                columns[at] = map(read, columns[at])
            rows = list(zip(*columns, strict=True))
        return list(map(self._row, rows))

    def _with_lists(self, values: list[Any]) -> tuple[str, list[Any]]:
        """The SQL with a mark for each item of a list, and the value of each mark.

        A list is padded with its last item, so that the driver has few texts to compile.
        """
        pieces = iter(self._around_lists)
        sql, flat = next(pieces), list[Any]()
        for value in values:
            if isinstance(value, list | tuple):
                padding = -len(value) % _LIST_STEP if len(value) > 2 else 0
                sql += ("?," * (len(value) + padding))[:-1] + next(pieces)
                flat += value
                flat += value[-1:] * padding
            else:
                flat.append(value)
        return sql, flat


def send_to_sqlite(connection: Connection, sql: str, values: Sequence[Any] = ()) -> list[Any]:
    """Run SQL on the driver's own connection. It fails as SQLAlchemy would."""
    driver: Any = connection.connection.dbapi_connection
    try:
        rows: list[Any] = driver.execute(sql, values).fetchall()
    except sqlite3.Error as error:
        raise DBAPIError.instance(sql, values, error, sqlite3.Error) from error
    return rows


def _converters(kind: TypeEngine[Any], dialect: Dialect) -> tuple[Any, Any]:
    """A type's functions to and from the driver's values, or None where it needs none."""
    if isinstance(kind, UtcTime):
        return _time_converters(dialect)
    own = kind.dialect_impl(dialect)
    return own.bind_processor(dialect), own.result_processor(dialect, None)


@lru_cache(maxsize=4)
def _time_converters(dialect: Dialect) -> tuple[Any, Any]:
    """Times are slow to convert, and a request's statements share the same few."""
    own, remembered = UtcTime().dialect_impl(dialect), lru_cache(maxsize=256)
    convert: Any = own.bind_processor(dialect), own.result_processor(dialect, None)
    return remembered(convert[0]), remembered(convert[1])


def _each(convert: Callable[[Any], Any], values: Sequence[Any]) -> list[Any]:
    return list(map(convert, values))
