"""Infers the fields and the row key of a table's next version.

Fields are added, and no stored one changes. The key lets a row be followed through its versions.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from copy import deepcopy
from itertools import combinations
from typing import NamedTuple

from gatherer.tables.model import Field, Key, KnownTable, TableShape, canonical, family
from gatherer.tables.source_tables import SourceTable
from gatherer.tables.sql_syntax import MAX_COLUMN_BYTES, free_column_name, free_name
from mapper.tables.columns.types import ColumnType
from mapper.tables.model import TableKind
from mapper.tables.names import slug, stable_name

MAX_FIELDS = 200
"""With two SQL columns each, and some to spare, this is within Oracle's 1,000."""

OTHERS = "(other columns)"
"""The field that holds, as JSON, the values of columns past the limit."""

_SUFFIXES = {ColumnType.DECIMAL: "number"}
_WIDEST_FIRST = tuple(
    map(ColumnType, ("decimal", "integer", "datetime", "date", "time", "text", "boolean"))
)
_KEY_NAME = re.compile(
    r"(?:^|_)(?:id|guid|uuid|uid|key|sku|code|codigo|symbol|ticker|isin|isbn|ean|gtin|ид|код)_?$"
)
_SAMPLE_ROWS = 2000
_MAX_CANDIDATES = 8
_NEARLY_DISTINCT = 0.9
_STILL_DISTINCT = 0.75


class FieldBuilder:
    """Builds the fields of a table's next version."""

    def __init__(self, known: KnownTable, tables: list[SourceTable]) -> None:
        self._existing = known.columns
        self._all = deepcopy(known.shape.fields)
        self._taken = {each.id for each in self._all} | known.shape.columns.keys()
        self._tables = tables
        wanted = list(dict.fromkeys(c.name for found in tables for c in found.table.columns))
        self._by_name = self._match(wanted)
        for name in wanted:
            if name not in self._by_name and len(self._all) < MAX_FIELDS:
                self._by_name[name] = self._add(name)
        self.left_over = [name for name in wanted if name not in self._by_name]
        if self.left_over:
            others = next((each for each in self._all if each.name == OTHERS), None)
            self._by_name[OTHERS] = others or self._add(OTHERS)
            self._add_slot(self._by_name[OTHERS], ColumnType.TEXT)
        self._order = [self._by_name[name] for name in (*wanted, OTHERS) if name in self._by_name]
        for name, each in self._by_name.items():
            each.name = name

    def get(self, name: str) -> Field | None:
        return self._by_name.get(name)

    def build(self, *, lasting: bool) -> list[Field]:
        """Give each field its type and its SQL columns. Any rereading must be done by now.

        In a `lasting` table, a field that awaits an answer keeps its name for the values to come.
        """
        types: dict[str, set[ColumnType]] = {each.id: set() for each in self._order}
        with_text = set()
        for found in self._tables:
            for at, column in enumerate(found.table.columns):
                if (each := self.get(column.name)) is None:
                    continue
                if at in found.with_values or column.type is not ColumnType.TEXT or found.table.key:
                    types[each.id].add(column.type)
                if at in found.with_text:
                    with_text.add(each.id)
        for each in self._order:
            kinds = [kind for kind in _WIDEST_FIRST if kind in types[each.id]]
            if lasting and each.awaited and not each.slots:
                self._add_slot(each, family(each.awaited))
            for kind in (*kinds, *[ColumnType.TEXT] * (each.id in with_text)):
                self._add_slot(each, family(kind))
            if kinds and (each.type, kinds[0]) != (ColumnType.DECIMAL, ColumnType.INTEGER):
                each.type = kinds[0]
        for each in self._all:
            each.present = each.id in types
        return [*self._order, *(each for each in self._all if not each.present)]

    def _match(self, wanted: list[str]) -> dict[str, Field]:
        """Match by name, or else by a unique stable name, as for a header that holds the date."""
        old = {each.name: each for each in reversed(self._all)}
        paired = {name: old[name] for name in wanted if name in old}
        if self._tables[0].table.kind is TableKind.ELEMENT:
            return paired
        shown = [each for each in self._all if each.present]
        before = Counter(stable_name(each.name) for each in shown)
        now = Counter(map(stable_name, wanted))
        free = {stable_name(each.name): each for each in shown if each.name not in paired}
        for name in wanted:
            stem = stable_name(name)
            if name not in paired and stem in free and before[stem] == now[stem] == 1:
                paired[name] = free[stem]
        return paired

    def _add(self, name: str) -> Field:
        stem = free_column_name(slug(name, "column"), self._taken)
        self._taken.add(stem)
        self._all.append(Field(stem, name, ColumnType.TEXT))
        return self._all[-1]

    def _add_slot(self, each: Field, kind: ColumnType) -> None:
        def is_usable(name: str) -> bool:
            return self._existing.get(name, kind) is kind

        if kind in each.slots:
            return
        name = each.id
        if each.slots or not is_usable(name):
            stem = f"{name.rstrip('_')}_{_SUFFIXES.get(kind, kind)}"
            name = free_name(
                stem, MAX_COLUMN_BYTES + 10, lambda n: n not in self._taken and is_usable(n)
            )
        each.slots[kind] = name
        self._taken.add(name)


class _SampleRow(NamedTuple):
    document: Hashable
    parent: Hashable
    values: dict[str, str]


def choose_key(shape: TableShape, tables: list[SourceTable]) -> Key | None:
    """Keep the shape's key while it is usable, as a new key restarts every row's history."""
    declared = {found.table.key for found in tables}
    if ids := tuple(each.id for each in shape.shown if each.name in declared):
        return Key(ids)
    rows = list(_sample(shape, tables))
    if not rows or (shape.key and _is_usable(shape, shape.key, rows)):
        return shape.key
    nested = any(row.parent for row in rows)
    scopes = (False, True) if nested else (False,)
    if len(rows) == len({row.document for row in rows}):
        return Key((), nested and shape.kind is TableKind.ELEMENT)
    candidates = _candidates(shape, rows)
    choices = (*((each,) for each in candidates), (), *combinations(candidates[:4], 2))
    keys = [Key(ids, within_parent) for ids in choices for within_parent in scopes]
    for share in (1, _NEARLY_DISTINCT):
        for key in keys:
            if _count_distinct(key, rows) >= share * len(rows):
                return key
    return Key(None, nested and shape.kind is TableKind.ELEMENT)


def _is_usable(shape: TableShape, key: Key, rows: list[_SampleRow]) -> bool:
    if key.fields is None:
        return True
    is_present = all(each.present for each in shape.key_fields)
    return is_present and _count_distinct(key, rows) >= _STILL_DISTINCT * len(rows)


def _count_distinct(key: Key, rows: list[_SampleRow]) -> int:
    ids = key.fields or ()
    scopes = ((row.document, row.parent if key.within_parent else None) for row in rows)
    values = (tuple(row.values.get(each) for each in ids) for row in rows)
    return len(set(zip(scopes, values, strict=True)))


def _candidates(shape: TableShape, rows: list[_SampleRow]) -> list[str]:
    """Names of keys, then labels, then dates. A figure is a key only by its name or place."""

    def rank(each: Field) -> int | None:
        kind = each.awaited or each.type
        if kind is ColumnType.DECIMAL:
            return None
        if _KEY_NAME.search(each.id):
            return 0 if "/" not in each.name else 2
        if kind is ColumnType.INTEGER:
            return 3 if each is shape.fields[0] else None
        return 1 if kind is ColumnType.TEXT or each is shape.fields[0] else 2

    ranked = [
        (found, at, each.id)
        for at, each in enumerate(shape.shown)
        if (found := rank(each)) is not None
        and sum(each.id in row.values for row in rows) >= 0.9 * len(rows)
    ]
    return [name for *_, name in sorted(ranked)[:_MAX_CANDIDATES]]


def _sample(shape: TableShape, tables: list[SourceTable]) -> Iterator[_SampleRow]:
    ids = {each.name: each.id for each in shape.shown}
    left = _SAMPLE_ROWS
    for found in tables:
        columns = [(at, ids[c.name]) for at, c in enumerate(found.table.columns) if c.name in ids]
        for row in found.sample[:left]:
            texts = ((id_, canonical(row.values[at]) or row.texts.get(at)) for at, id_ in columns)
            yield _SampleRow(found.source, row.parent, {id_: text for id_, text in texts if text})
        if (left := left - len(found.sample)) <= 0:
            return
