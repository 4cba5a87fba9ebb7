"""SQL names, literals and statements as text, for each database's own command-line client.

The names need no quotes, except that Oracle needs them outside ASCII.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime
from functools import cache
from itertools import count
from typing import Any

from gatherer.errors import InvalidError
from gatherer.tables.model import as_text
from mapper.tables.columns.types import ColumnType

MAX_TABLE_BYTES = 40
"""Leaves room in PostgreSQL's 63 for the longest name of an index or constraint."""
MAX_COLUMN_BYTES = 50

_OWN_COLUMNS = frozenset(
    "version_id row_id parent_row_id row_order document document_id digest opened_run closed_run "
    "valid_from valid_to".split()
)

_ALSO_RESERVED = (
    "abort access action after always analyze attach audit autoincrement before begin cascade cmax "
    "cmin collation column commit concurrently conflict ctid current database deferred detach each "
    "escape exclude explain fail file filter first following freeze generated glob groups ignore "
    "increment indexed initial instead key last lateral level match materialized maxextents "
    "mlslabel no nothing notnull nulls offline oid online others over partition plan pragma "
    "preceding query raise range recursive regexp release replace restrict returning rollback row "
    "rowid rownum rows savepoint session successful sysdate system_user tableoid tablesample temp "
    "ties unbounded vacuum validate variadic whenever window without xmax xmin"
)


_MAX_ORACLE_TEXT = 1000
_MAX_ORACLE_LITERAL = 250
"""Characters in one literal. SQL*Plus reads no line of over 2,499 bytes."""
_CONTROL = re.compile(r"([\x00-\x1f])")
_PREAMBLES = {
    "sqlite": "PRAGMA foreign_keys = ON;\nBEGIN;\n",
    "postgresql": "SET client_encoding = 'UTF8';\nSET standard_conforming_strings = on;\nBEGIN;\n",
    "oracle": "SET DEFINE OFF\n",  # Or its clients would take each & for a variable.
}


def free_name(stem: str, max_bytes: int, is_free: Callable[[str], bool]) -> str:
    """The stem, cut to length, and numbered or followed by `_` if need be."""
    for number in count(1):
        ending = f"_{number}" if number > 1 else ""
        name = stem.encode()[: max_bytes - len(ending)].decode(errors="ignore").rstrip("_")
        name += ending
        if name in _reserved():
            name += "_"
        if is_free(name):
            break
    return name


def free_column_name(stem: str, taken: set[str]) -> str:
    return free_name(stem, MAX_COLUMN_BYTES, lambda name: name not in taken)


@cache
def _reserved() -> frozenset[str]:
    from sqlalchemy.dialects.oracle.base import OracleIdentifierPreparer
    from sqlalchemy.dialects.postgresql.base import PGIdentifierPreparer
    from sqlalchemy.dialects.sqlite.base import SQLiteIdentifierPreparer

    preparers = OracleIdentifierPreparer, PGIdentifierPreparer, SQLiteIdentifierPreparer
    known = (word.lower() for preparer in preparers for word in preparer.reserved_words)
    return frozenset(known) | frozenset(_ALSO_RESERVED.split()) | _OWN_COLUMNS


class SqlDialect:
    """Writes statements in one dialect. Names must come from `free_name`."""

    def __init__(self, dialect: str) -> None:
        if dialect not in _PREAMBLES:
            raise InvalidError("dialect", f"The dialect must be one of {', '.join(_PREAMBLES)}.")
        self._dialect = dialect
        self.is_oracle = dialect == "oracle"
        self.link = {"oracle": "NUMBER(19)", "sqlite": "INTEGER"}.get(dialect, "BIGINT")
        self.key = f"{self.link} NOT NULL"

    def script(self, statements: Iterable[str]) -> Iterator[str]:
        yield _PREAMBLES[self._dialect]
        yield from statements
        yield "COMMIT;\n"

    def comment(self, text: str) -> str:
        """One line, whatever the text holds."""
        line = "".join(each if each.isprintable() else " " for each in text[:400])
        return f"-- {line}\n"

    def name(self, name: str) -> str:
        return name if name.isascii() else f'"{name}"'

    def clob_columns(self, row: Mapping[str, Any]) -> set[str]:
        return {
            n for n, text in row.items() if isinstance(text, str) and len(text) > _MAX_ORACLE_TEXT
        }

    def columns(self, columns: Mapping[str, ColumnType], long: set[str]) -> dict[str, str]:
        types = {ColumnType.DECIMAL: "NUMERIC", ColumnType.DATETIME: "TIMESTAMP"}
        if self.is_oracle:
            types[ColumnType.DECIMAL], types[ColumnType.TIME] = "NUMBER", "VARCHAR2(30 CHAR)"
            types[ColumnType.BOOLEAN] = "NUMBER(1)"  # It has BOOLEAN only from version 23.
            types[ColumnType.TEXT] = f"VARCHAR2({_MAX_ORACLE_TEXT} CHAR)"
        return {
            name: "CLOB" if self.is_oracle and name in long else types.get(kind, kind.upper())
            for name, kind in {"document": ColumnType.TEXT, **columns}.items()
        }

    def create(
        self, table: str, columns: Mapping[str, str], key: Iterable[str], links: Mapping[str, str]
    ) -> str:
        """`links` are the tables that columns refer to. Follow this with `foreign_keys`."""
        lines = [f"{self.name(name)} {kind}" for name, kind in columns.items()]
        lines.append(f"PRIMARY KEY ({', '.join(key)})")
        if self._dialect == "sqlite":
            lines += self._references(links)
        body = ",\n  ".join(lines)
        return f"CREATE TABLE {self.name(table)} (\n  {body}\n);\n"

    def foreign_keys(self, table: str, links: Mapping[str, str]) -> list[str]:
        """References may form a cycle, which only SQLite accepts in `create`."""
        if self._dialect == "sqlite":
            return []
        return [f"ALTER TABLE {self.name(table)} ADD {each};\n" for each in self._references(links)]

    def insert(self, table: str, row: Mapping[str, Any]) -> str:
        comma = ",\n  " if self.is_oracle else ", "
        names, values = comma.join(map(self.name, row)), comma.join(map(self.literal, row.values()))
        return f"INSERT INTO {self.name(table)} ({names}) VALUES ({values});\n"

    def literal(self, value: Any) -> str:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, bool):
            return str(int(value)) if self.is_oracle else str(value).upper()
        if not isinstance(value, date):
            return as_text(value)
        kind = "TIMESTAMP" if isinstance(value, datetime) else "DATE"
        return f"'{value}'" if self._dialect == "sqlite" else f"{kind} '{value}'"

    def _references(self, links: Mapping[str, str]) -> list[str]:
        return [
            f"FOREIGN KEY ({self.name(column)}) REFERENCES {self.name(table)} (row_id)"
            for column, table in links.items()
        ]

    def _text(self, text: str) -> str:
        """Clients read by the line, so the text's line breaks must be escaped."""
        if self.is_oracle:
            return self._oracle_text(text)
        if not _CONTROL.search(text):
            return _quoted(text)
        if self._dialect == "sqlite":
            return f"CAST(X'{text.encode().hex()}' AS TEXT)"
        escaped = _CONTROL.sub(lambda m: f"\\x{ord(m[0]):02x}", text.replace("\\", "\\\\"))
        return f"E{_quoted(escaped)}"

    def _oracle_text(self, text: str) -> str:
        pieces = []
        for at, part in enumerate(_CONTROL.split(text)):
            starts = range(0, len(part), _MAX_ORACLE_LITERAL)
            plain = [_quoted(part[start : start + _MAX_ORACLE_LITERAL]) for start in starts]
            pieces += [f"CHR({ord(part)})"] if at % 2 else plain
        if len(text) > _MAX_ORACLE_TEXT:
            pieces[0] = f"TO_CLOB({pieces[0]})"
        return "\n    || ".join(pieces) or "NULL"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
