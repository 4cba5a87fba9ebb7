"""Keeps a typed column typed when words such as `Não disp.` make one version of it text."""

from collections import defaultdict

from gatherer.tables.fields import Fields
from gatherer.tables.shapes import family
from gatherer.tables.survey import Found, Rereading
from mapper.tables.columns import Evidence
from mapper.tables.model import Kind, Tables, Type


def reread(source: Tables, fitted: list[tuple[Found, Fields]]) -> None:
    """Set `rereadings` where the texts with digits still have one reading, of the old type."""
    suspects: dict[str, list[tuple[Found, int, Type, Evidence]]] = defaultdict(list)
    for found, fields in fitted:
        for at, column in enumerate(found.table.columns):
            old = fields.named(column.name)
            if (
                old
                and old.type is not Type.TEXT
                and column.type is Type.TEXT
                and at in found.valued
            ):
                suspects[found.table.name].append((found, at, old.type, Evidence()))
    if not suspects:
        return
    with_digits = set()
    for row in source.rows():
        for found, at, _, evidence in suspects.get(row.table, ()):
            if isinstance(text := row.values[at], str) and any(map(str.isdigit, text)):
                evidence.add(text)
                with_digits.add((found, at))
    for found, at, before, evidence in (each for listed in suspects.values() for each in listed):
        if (found, at) not in with_digits:
            found.rereadings[at] = Rereading(before, None)
            continue
        reading = evidence.decide(lossless=found.table.kind is Kind.ELEMENT)
        if family(reading.type) is family(before) and not reading.doubt:
            found.rereadings[at] = Rereading(reading.type, reading)
