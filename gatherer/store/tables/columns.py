"""The metadata, column types and column helpers that the table definitions share."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.schema import CreateIndex
from sqlalchemy.types import TIMESTAMP, Numeric, TypeDecorator, TypeEngine, UserDefinedType

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

BigKey = sa.BigInteger().with_variant(sa.Integer, "sqlite")


class UtcTime(TypeDecorator[datetime]):
    """A time, stored as UTC with no zone, which every database keeps alike."""

    impl = TIMESTAMP
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class _SqliteNumber(UserDefinedType[Any]):
    """SQLAlchemy's `Numeric` would pass every number through a float, and round it."""

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "NUMERIC"


class ExactNumber(TypeDecorator[Decimal]):
    """Any integer or decimal. SQLite keeps 64-bit integers, and 15 digits of anything else."""

    impl = Numeric
    cache_ok = True

    def load_dialect_impl(self, dialect: sa.Dialect) -> TypeEngine[Any]:
        if dialect.name == "oracle":  # Its NUMERIC has no fraction.
            from sqlalchemy.dialects.oracle import NUMBER

            return NUMBER(asdecimal=True)  # type: ignore[no-untyped-call]
        return _SqliteNumber() if dialect.name == "sqlite" else Numeric()

    def process_bind_param(self, value: Decimal | None, dialect: sa.Dialect) -> Any:
        if value is None or dialect.name != "sqlite":
            return value if value is None else Decimal(value)
        return int(value) if value == int(value) and abs(value) < 2**63 else float(value)

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Decimal | None:
        return None if value is None else Decimal(str(value))


def table(name: str, *columns: Any) -> sa.Table:
    return sa.Table(name, metadata, *columns)


def id_table(name: str, *columns: Any, id_type: Any = sa.Integer) -> sa.Table:
    key = sa.Column("id", id_type, sa.Identity(), primary_key=True)
    return sa.Table(name, metadata, key, *columns, sqlite_autoincrement=True)


def primary_key(name: str, sql_type: Any, **options: Any) -> sa.Column[Any]:
    """A key, or a part of one, that the database does not number."""
    return sa.Column(name, sql_type, primary_key=True, autoincrement=False, **options)


def required(name: str, *arguments: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, *arguments, nullable=False, **options)


def foreign_key(name: str, table: str, **options: Any) -> sa.Column[int]:
    """A column that refers to a table's `id`. It is not nullable by default."""
    options = {"nullable": False, "autoincrement": False, **options}
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id"), **options)


def count_column(name: str) -> sa.Column[int]:
    return required(name, sa.BigInteger, default=0)


def sparse_index(first: sa.Column[Any], *rest: sa.Column[Any]) -> sa.Index:
    """An index of only the rows that have a value in its first column."""
    return sa.Index(None, first, *rest, sqlite_where=first.is_not(None))


@compiles(CreateIndex, "postgresql")
def _create_index(create: CreateIndex, compiler: Any, **options: Any) -> str:
    """Give PostgreSQL the same condition. `postgresql_where` would import its dialect at once."""
    dialects = create.element.dialect_options
    if (condition := dialects["sqlite"]["where"]) is not None:
        dialects["postgresql"]["where"] = condition
    return str(compiler.visit_create_index(create, **options))
