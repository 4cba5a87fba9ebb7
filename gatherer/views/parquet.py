"""Exports a view as Parquet. A view stores text and JSON, so a first pass finds the types."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from gatherer.views.joiner import SOURCE, STALE
from gatherer.views.records import Record
from mapper.output.columns import Kind, OutputColumn, column_batches
from mapper.output.extras import require_pyarrow
from mapper.output.json_writer import json_text
from mapper.output.parquet_writer import as_parquet
from mapper.tables.columns.evidence import ColumnEvidence
from mapper.tables.columns.readers import ColumnReader
from mapper.tables.columns.types import VALUE_CLASSES, Value
from mapper.tables.type_inference import DEFAULT_OPTIONS, PageLanguages, infer_columns

_MAX_DEPTH = 8
_MAX_STRUCT_FIELDS = 100
_JSON = object
"""The kind of values that share no type, such as a text here and a record there."""


def view_as_parquet(
    name: str, columns: list[str], rows: Callable[[], Iterable[Record]]
) -> Iterator[bytes]:
    """A column of text is typed as one of XML is. Lists and records become lists and structs."""
    require_pyarrow()
    return _chunks(name, columns, rows)


def _chunks(view: str, names: list[str], rows: Callable[[], Iterable[Record]]) -> Iterator[bytes]:
    kinds: dict[str, Any] = dict.fromkeys(names) | {STALE: [str]}
    evidence: dict[str, ColumnEvidence] = defaultdict(ColumnEvidence)
    for row in rows():
        for name, value in row.items():
            kinds[name] = _widened(kinds[name], value)
            if value is not None and kinds[name] is str and name != SOURCE:
                evidence[name].add(_fitted(str, value))
    flat = {name: each for name, each in evidence.items() if kinds[name] is str}
    typed = infer_columns({view: flat}, DEFAULT_OPTIONS, PageLanguages(), lossless=True)[view]
    readers = {column.name: reader for column, reader in typed}
    columns, converters = [], list[Callable[[Any], Any]]()
    for name in names:
        reader = readers.get(name)
        kind = VALUE_CLASSES[reader.type] if reader else _output_kind(kinds[name])
        columns.append(OutputColumn(name, kind))
        converters.append(partial(_read, reader) if reader else partial(_fitted, kinds[name]))
    pairs = list(zip(names, converters, strict=True))
    values = ([None if row.get(n) is None else fit(row[n]) for n, fit in pairs] for row in rows())
    yield from as_parquet(columns, column_batches(values, len(columns)), {"name": view})


def _widened(kind: Any, value: Any, depth: int = 0) -> Any:
    """The kind that also holds `value`. None is unknown, and a single item fits a list."""
    if value is None or kind is _JSON:
        return kind
    if depth > _MAX_DEPTH:
        return _JSON
    if isinstance(value, list) or isinstance(kind, list):
        item = kind[0] if isinstance(kind, list) else kind
        for each in value if isinstance(value, list) else [value]:
            item = _widened(item, each, depth + 1)
        return [item]
    if isinstance(value, dict) and kind is not str:
        fields = kind or {}
        for name, each in value.items():
            fields[name] = _widened(fields.get(name), each, depth + 1)
        return fields if len(fields) <= _MAX_STRUCT_FIELDS else _JSON
    return str if kind in (None, str) and not isinstance(value, dict) else _JSON


def _output_kind(kind: Any) -> Kind:
    if isinstance(kind, list):
        return [_output_kind(kind[0])]
    if kind and isinstance(kind, dict):
        return {name: _output_kind(each) for name, each in kind.items()}
    return str


def _read(reader: ColumnReader, value: Any) -> Value:
    return reader.value(_fitted(str, value))


def _fitted(kind: Any, value: Any) -> Any:
    if value is None or (kind is str and isinstance(value, str)):
        return value
    if isinstance(kind, list):
        return [_fitted(kind[0], each) for each in (value if isinstance(value, list) else [value])]
    if kind and isinstance(kind, dict):
        return {name: _fitted(kind[name], each) for name, each in value.items()}
    return json_text(value)
