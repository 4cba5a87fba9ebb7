"""An arrangement's rows as SQL values, each with its identity."""

import json
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from gatherer.tables.arranging import Arrangement, Target
from gatherer.tables.cells import as_text, compared, fingerprint, put
from gatherer.tables.fields import OTHERS
from gatherer.tables.survey import Found
from mapper.tables.model import Row


class Entry(NamedTuple):
    """One row."""

    target: Target
    place: int
    """Among its target's rows, from 0."""
    parent: tuple[Target, int] | None
    """The target and place of the row that it is nested in, if that is stored."""
    row: Row
    part: "Part"


class Part:
    """One source's share of a target."""

    def __init__(self, target: Target, found: Found, start: int) -> None:
        self.target, self.found, self.start = target, found, start
        by_name = {each.name: each for each in target.shape.shown}
        self._fields = [by_name.get(column.name) for column in found.table.columns]
        self._others = by_name.get(OTHERS)
        places = {each.id: at for at, each in enumerate(self._fields) if each}
        ids = target.shape.key.fields if target.shape.key else None
        self._key = None if ids is None else [places.get(each) for each in ids]

    def columns(self, row: Row) -> dict[str, Any]:
        """A row's SQL values, without its nulls."""
        columns: dict[str, Any] = {}
        others = {}
        rereadings, texts = self.found.rereadings, row.texts
        for at, (each, value) in enumerate(zip(self._fields, row.values, strict=True)):
            text = texts.get(at)
            if value is None and text is None:
                continue
            if each is None:
                others[self.found.table.columns[at].name] = text or as_text(value)
            elif at in rereadings and isinstance(value, str):
                reading = rereadings[at].reading
                read, says_all = reading.read(value) if reading else (None, False)
                put(columns, each, read, text or (None if says_all else value))
            else:
                put(columns, each, value, text)
        if others and self._others:
            put(columns, self._others, json.dumps(others, ensure_ascii=False), None)
        return columns

    def key(self, row: Row) -> list[str] | None:
        """A row's key, or None if only all its values tell it from the others."""
        if self._key is None:
            return None
        return [
            "" if at is None else compared(row.values[at]) or row.texts.get(at, "")
            for at in self._key
        ]


def entries(arrangement: Arrangement) -> Iterator[Entry]:
    """The rows of every target, dropped ones too, each after its parent."""
    parts: dict[str, dict[str, Part]] = defaultdict(dict)
    for target in arrangement.targets:
        start = 0
        for found in target.tables:
            parts[found.source][found.table.name] = Part(target, found, start)
            start += found.rows
    for source, tables in arrangement.sources:
        if not (own := parts[source]):
            continue
        for row in tables.rows():
            if part := own.get(row.table):
                parent = None
                if row.parent and (above := own.get(row.parent[0])):
                    parent = above.target, above.start + row.parent[1] - 1
                yield Entry(part.target, part.start + row.number - 1, parent, row, part)


class Prints(NamedTuple):
    """Two hashes for each of a target's rows, in order."""

    identities: "array[int]"
    digests: "array[int]"
    """Of all that is stored of a row, apart from its order."""
    documents: set[str]


def prints_of(arrangement: Arrangement, *, by_document: bool = True) -> dict[Target, Prints]:
    """With `by_document`, a row that has moved to another document has changed."""
    prints = {target: Prints(array("q"), array("q"), set()) for target in arrangement.targets}
    met: dict[Target, Counter[int]] = defaultdict(Counter)
    for target, _, parent, row, part in entries(arrangement):
        own, key = prints[target], target.shape.key
        above = prints[parent[0]].identities[parent[1]] if parent else None
        values = repr(sorted([(n, compared(v)) for n, v in part.columns(row).items()]))
        scope = above if key and key.within_parent else None
        told_by = part.key(row)
        identity = fingerprint(
            repr((part.found.source, scope, values if told_by is None else told_by))
        )
        # Rows that share a key are told apart by their order.
        met[target][identity] = times = met[target][identity] + 1
        own.identities.append(identity if times == 1 else fingerprint(f"{identity} {times}"))
        link = parent[0].known.sql_name if parent and parent[0].shape.kept else None
        document = row.document if by_document else None
        own.digests.append(fingerprint(f"{link} {link and above} {document} {values}"))
        own.documents.add(row.document)
    return prints
