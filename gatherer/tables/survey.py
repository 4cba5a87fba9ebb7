"""A first pass over a source's rows, for what must be known before any is stored."""

from dataclasses import dataclass, field
from typing import NamedTuple

from gatherer.tables.cells import compared, fingerprint, needs_text
from mapper.tables.columns import Reading
from mapper.tables.model import Row, Table, Tables, Type

_SAMPLE_ROWS = 1000
_SKETCH_ROWS = 200
_SKETCH_SIZE = 8


class Rereading(NamedTuple):
    """A column's type, and how to read its values if it has any."""

    type: Type
    reading: Reading | None


@dataclass(eq=False)
class Found:
    """One table of one source."""

    source: str
    table: Table
    rows: int = 0
    sample: list[Row] = field(default_factory=list)
    valued: set[int] = field(default_factory=set)
    """The columns that have a value."""
    written: set[int] = field(default_factory=set)
    """The columns that need their text kept beside some value, or in place of one."""
    rereadings: dict[int, Rereading] = field(default_factory=dict)
    """For columns that came as text and used to be typed: how to get their values after all."""
    sketch: list[int] = field(default_factory=list)


def survey(source: str, tables: Tables) -> list[Found]:
    """A source's tables, parents first."""
    by_name = {table.name: Found(source, table) for table in tables.tables}
    for row in tables.rows():
        found = by_name[row.table]
        found.rows += 1
        if found.rows <= _SAMPLE_ROWS:
            found.sample.append(row)
        found.written.update(row.texts)
        for at, value in enumerate(row.values):
            if value is not None:
                found.valued.add(at)
                if type(value) is not str and needs_text(value):
                    found.written.add(at)
    for found in by_name.values():
        firsts = (_first_text(row) for row in found.sample[:_SKETCH_ROWS])
        found.sketch = sorted({fingerprint(text) & 0xFFFFFF for text in firsts})[:_SKETCH_SIZE]
    return list(by_name.values())


def _first_text(row: Row) -> str:
    """Labels outlast figures."""
    texts = (value for value in row.values if isinstance(value, str))
    return next(texts, None) or compared(next(iter(row.values), None))
