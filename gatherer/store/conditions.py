"""The common SQL conditions on one column, as templates. See `statements`."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, String, and_, false, func, or_, select

from gatherer.store.read_cache import until_changed
from gatherer.store.statements import Condition, sql_template

Column = ColumnElement[Any]

NEVER = sql_template(false)()


def indexed_if(use_index: bool, column: Column) -> Column:
    """The column, or else an equal expression, for which a database uses no index."""
    if use_index:
        return column
    return column.concat("") if isinstance(column.type, String) else column + 0


def may_have_values(connection: Connection, column: Column) -> bool:
    """False if an indexed column is known to have none. Only SQLite's answer lasts, so is asked."""
    return connection.dialect.name != "sqlite" or _has_values(connection, column)


@until_changed
def _has_values(connection: Connection, column: Column) -> bool:
    return _lowest(column).scalar(connection) is not None


@sql_template
def _lowest(column: Column) -> Select[Any]:
    return select(func.min(column)).where(column.is_not(None))


@sql_template
def is_in(column: Column, use_index: bool = True, *, values: Any) -> ColumnElement[bool]:
    return indexed_if(use_index, column).in_(values)


@sql_template
def compares(
    column: Column, operator: Callable[[Any, Any], Any], use_index: bool = True, *, value: Any
) -> Any:
    """`operator` is one such as `operator.le`."""
    return operator(indexed_if(use_index, column), value)


@sql_template
def is_not(test: ColumnElement[bool]) -> ColumnElement[bool]:
    return ~test


@sql_template
def all_of(*tests: Condition) -> ColumnElement[bool]:
    return and_(*tests)


@sql_template
def any_of(*tests: Condition) -> ColumnElement[bool]:
    return or_(*tests)


@sql_template
def count_of(rows: Select[Any]) -> Select[int]:
    counted = select(func.count()).select_from(rows.subquery())
    return counted.execution_options(**rows.get_execution_options())


@sql_template
def first(rows: Select[Any], *, limit: Any) -> Select[Any]:
    return rows.limit(limit)
