"""Archives of earlier runs' fetches and visits, compressed against the site's previous ones."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from itertools import accumulate, pairwise
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, select

from gatherer.store.blob_storage import deltas
from gatherer.store.database import in_batches
from gatherer.store.statements import sql_template
from gatherer.store.tables.fetching import run_archives

ROWS_PER_PART = 2000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_c = run_archives.c


class ArchiveKind(StrEnum):
    """What an archive lists."""

    FETCHES = "fetches"
    VISITS = "visits"


def add_part(connection: Connection, rows: Sequence[Sequence[Any]], **columns: Any) -> None:
    """Store rows of numbers, times and texts. `columns` are the other values of the part's row."""
    text = _dumps(rows)
    stored: dict[str, Any] = {"data": deltas.compress(text), "entries": len(rows)}
    series = {name: columns[name] for name in ("site_id", "kind", "part")}
    newest = select(_c.id, _c.base_id).filter_by(**series).order_by(_c.id.desc()).limit(1)
    if last := connection.execute(newest).first():
        # This locks the base. One that is pruned already may be deleted at any time, so skip it.
        listed = (_c.id == (base_id := last.base_id or last.id)) & _c.run_id.is_not(None)
        if connection.execute(run_archives.update().where(listed).values(part=_c.part)).rowcount:
            delta = deltas.compress(text, _base_text(connection, base_id))
            if len(delta) < 0.8 * len(stored["data"]):
                stored |= {"data": delta, "base_id": base_id}
    connection.execute(run_archives.insert(), columns | stored)


def read_archive(
    connection: Connection, run_id: int, kind: ArchiveKind
) -> Iterator[tuple[Any, ...]]:
    """Yield the rows of a run's archive, in order, or nothing if it has none."""
    for key in _parts(run=run_id, kind=kind.value).scalars(connection):
        for row in connection.execute(select(_c.base_id, _c.data).filter_by(id=key)).all():
            earlier = _base_text(connection, row.base_id) if row.base_id else b""
            columns = json.loads(deltas.decompress(row.data, earlier))
            yield from zip(*(_decode_column(*column) for column in columns), strict=True)


@sql_template
def _parts(*, run: Any, kind: Any) -> Select[Any]:
    return select(_c.id).filter_by(run_id=run, kind=kind).order_by(_c.part)


def delete_archives(
    connection: Connection, which: ColumnElement[bool], limit: int | None = None
) -> int:
    """Delete the matching archives, up to about `limit` entries. Returns the number of entries."""
    listed = select(_c.id, _c.entries).where(which, _c.run_id.is_not(None)).order_by(_c.id)
    ids, total = [], 0
    for key, entries in connection.execute(listed.limit(limit)).all():
        if limit is None or total < limit:
            ids.append(key)
            total += entries
    later = run_archives.alias()
    unused = _c.run_id.is_(None) & ~select(later.c.id).where(later.c.base_id == _c.id).exists()
    for batch in in_batches(ids):
        connection.execute(run_archives.update().where(_c.id.in_(batch)).values(run_id=None))
    while ids and connection.execute(run_archives.delete().where(unused)).rowcount:
        pass
    return total


def _base_text(connection: Connection, base_id: int) -> bytes:
    return deltas.decompress(connection.execute(select(_c.data).filter_by(id=base_id)).scalar_one())


def _dumps(rows: Sequence[Sequence[Any]]) -> bytes:
    columns = [_encode_column(column) for column in zip(*rows, strict=True)]
    return json.dumps(columns, separators=(",", ":")).encode()


def _encode_column(column: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """Numbers and times are written as differences, which are short or repeat between runs."""
    if all(type(value) is int for value in column):
        return "steps", [b - a for a, b in pairwise([0, *column])]
    if any(isinstance(value, datetime) for value in column):
        counts = [value and (value - _EPOCH) // _MICROSECOND for value in column]
        return "times", _encode_column(counts)
    return "values", column


def _decode_column(form: str, values: list[Any]) -> list[Any]:
    if form == "times":
        return [n if n is None else _EPOCH + n * _MICROSECOND for n in _decode_column(*values)]
    return list(accumulate(values)) if form == "steps" else values
