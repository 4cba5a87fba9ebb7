"""Chooses the reader for each source column, given the stored table that it goes into.

The choice uses earlier versions, other pages, the column's stored type and the admin's answers.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from gatherer.tables.model import Field, KnownTable, canonical, family
from gatherer.tables.shape_inference import FieldBuilder
from gatherer.tables.source_tables import SourceTable, scan_rows
from mapper.questions import Answers, Question
from mapper.tables.columns import conventions
from mapper.tables.columns.conventions import ColumnContext, Precedent
from mapper.tables.columns.readers import BooleanReader, ColumnReader, DateReader, NumberReader
from mapper.tables.columns.types import ColumnType
from mapper.tables.model import Tables, TypedRow
from mapper.values.date_parts import ORDERS

_AS_TEXT = ColumnReader()
_AS_BOOLEAN = BooleanReader()
_DAYS = {ColumnType.DATE, ColumnType.DATETIME}


@dataclass
class _Part:
    """One source's part of a field."""

    found: SourceTable
    at: int
    context: ColumnContext
    decision: conventions.ConventionDecision
    reader: ColumnReader


class ReaderChooser:
    """Chooses the readers for the fields of one table's next version."""

    def __init__(self, known: KnownTable, name: str, answers: Answers | None) -> None:
        """`name` stands for the table in keys. With no `answers`, each column keeps its own."""
        self._known, self._name, self._answers = known, name, answers
        self.questions: list[Question] = []
        self.read_anew: set[str] = set()
        """The ids of the fields that the last version read with another convention, or none."""

    def choose(self, fields: FieldBuilder, tables: list[SourceTable]) -> None:
        """Record each field's convention, and each table's columns that must be read again."""
        places: dict[str, list[tuple[SourceTable, int, ColumnContext]]] = {}
        for found in tables:
            for at, column in enumerate(found.table.columns):
                if column.context and at in found.with_values:
                    places.setdefault(column.name, []).append((found, at, column.context))
        for name, own in places.items():
            if field := fields.get(name):
                self._choose(field, own)

    def _choose(self, field: Field, places: list[tuple[SourceTable, int, ColumnContext]]) -> None:
        old = replace(field)
        if self._answers is not None:
            subject = conventions.question_subject(self._name, field.id)
            places = [(f, at, context.renamed(subject, self._answers)) for f, at, context in places]
        precedent = _current_precedent([context for *_, context in places]) or old.precedent
        parts = []
        for found, at, context in places:
            decision = context.decide(precedent)
            parts.append(_Part(found, at, context, decision, context.reader(decision.convention)))
        is_boolean = _is_boolean(old, parts)
        for part in parts:
            if (part.reader == _AS_BOOLEAN and not is_boolean) or _stays_text(old, part.context):
                part.reader = _AS_TEXT
        expected = _expected_type(old, parts)
        field.awaited = None
        for part in parts:
            awaited = _awaited_type(part, expected)
            if awaited and self._known.kept:
                self.questions.append(part.context.question(part.found.table.name, field.name))
            field.awaited = field.awaited or awaited
            still_text = awaited and old.type is ColumnType.TEXT and len(parts) == 1
            if expected and part.reader.type is ColumnType.TEXT and not still_text:
                part.reader = _partial_reader(part, expected, old)
            _apply_reader(part)
        _update_field(field, parts)
        self._link_to_old(old, field, parts)
        if ColumnType.BOOLEAN in old.slots:
            self._link_to_booleans(old, parts)

    def _link_to_booleans(self, old: Field, parts: list[_Part]) -> None:
        """When booleans widen to text, a row that still says `true` is the same, and unchanged."""
        for part in parts:
            if part.reader.type is ColumnType.TEXT:
                part.found.key_readers[part.at] = _AS_BOOLEAN
                if old.type is ColumnType.BOOLEAN:
                    part.found.former_readers[part.at] = _AS_BOOLEAN
                    self.read_anew.add(old.id)

    def _link_to_old(self, old: Field, field: Field, parts: list[_Part]) -> None:
        """Choose the readers that still identify old rows when a field is read in a new way."""
        was_text = old.type is ColumnType.TEXT and bool(old.slots)
        before = old.convention or self._stored_convention(old, parts)
        if old.precedent and old.key_convention == old.precedent.convention and field.precedent:
            field.key_convention = field.convention  # The site itself may write in a new way.
        elif old.key_convention is None and (field.convention or field.awaited):
            as_text = was_text or (field.awaited and not old.slots)
            fallback = next((c for p in parts for c in p.context.evidence.values.choices), None)
            field.key_convention = "" if as_text else before or field.convention or fallback
        differs = bool(old.awaited) != bool(field.awaited) or before not in (None, field.convention)
        for part in parts:
            is_ambiguous = bool(part.context.evidence.values.samples)
            is_resolved = is_ambiguous and (differs or (was_text and field.convention))
            is_retyped = was_text and part.at in part.found.readers and part.reader != _AS_TEXT
            if old.slots and (is_resolved or is_retyped):
                former = None if old.awaited else before
                if reader := _AS_TEXT if was_text else _reader_for(part, former, old):
                    part.found.former_readers[part.at] = reader
                    self.read_anew.add(field.id)
            keyed = field.key_convention
            if keyed == "" and part.reader.type is not ColumnType.TEXT:
                part.found.key_readers[part.at] = _AS_TEXT
            elif keyed and keyed != part.decision.convention and is_ambiguous:
                part.found.key_readers[part.at] = _reader_for(part, keyed, field) or part.reader

    def _stored_convention(self, old: Field, parts: list[_Part]) -> str | None:
        """The convention of a version that noted none, as its stored values show it."""
        known, part = self._known, parts[0]
        values = part.context.evidence.values
        if known.shape.filled is not None or not (known.first_values and values.choices):
            return None
        if old.type is ColumnType.TEXT or _reader_for(part, None, old) is None:
            return None
        stored = {canonical(value) for value in known.first_values(old.slots[family(old.type)])}

        def matches(convention: str) -> tuple[int, bool]:
            read = map(part.context.partial_reader(convention).value, values.samples)
            count = sum(canonical(value) in stored for value in read)
            return count, convention == part.decision.convention

        return max(values.choices, key=matches)


def reread(source: Tables, scanned: list[SourceTable]) -> Tables:
    again = [found for found in scanned if found.readers]
    if not again:
        return source
    readers, rows = {found.table.name: found.readers for found in again}, source.rows

    def reread_rows() -> Iterator[TypedRow]:
        for row in rows():
            yield reread_row(row, readers[row.table]) if row.table in readers else row

    source = replace(source, rows=reread_rows, batches=None)
    scan_rows(again, source)
    return source


def reread_row(
    row: TypedRow, readers: Mapping[int, ColumnReader], *, keep_unread: bool = False
) -> TypedRow:
    """A row with some columns read again. With `keep_unread`, a failure keeps the old value."""
    values, texts = list(row.values), dict(row.texts)
    for at, reader in readers.items():
        if text := row.cells[at]:
            value, is_lossless = reader.read(text)
            if value is not None or not keep_unread:
                values[at] = value
                texts.pop(at, None)
                if not is_lossless:
                    texts[at] = text
    return row._replace(values=tuple(values), texts=texts)


def _current_precedent(each: list[ColumnContext]) -> Precedent | None:
    """The convention that the column's values prove on other pages, if those all agree."""
    clear = (context for context in each if len(each) > 1 and context.evidence.clear_convention)
    proven = {found: context for context in clear if (found := context.decide().convention)}
    if len(proven) != 1:
        return None
    ((convention, context),) = proven.items()
    return context.precedent(convention)


def _is_boolean(old: Field, parts: list[_Part]) -> bool:
    """Whether every page has only booleans in the column, and every earlier version had."""
    was_boolean = old.slots.keys() <= {ColumnType.BOOLEAN}
    return was_boolean and all(part.reader == _AS_BOOLEAN for part in parts)


def _stays_text(old: Field, context: ColumnContext) -> bool:
    """Whether typing a stored text column would rewrite its texts, such as `1e-05` or `5 €`."""
    is_text = old.slots.keys() == {ColumnType.TEXT}
    return is_text and context.lossless and not context.evidence.is_plain


def _expected_type(old: Field, parts: list[_Part]) -> ColumnType | None:
    """The type that the column has in SQL, or on other pages. Booleans have no strays."""
    if ColumnType.BOOLEAN in old.slots and old.type in (ColumnType.BOOLEAN, ColumnType.TEXT):
        return None
    if old.type is not ColumnType.TEXT or old.awaited:
        return old.awaited or old.type
    if typed := [p.reader.type for p in parts if p.reader.type is not ColumnType.TEXT]:
        return typed[0]
    first = next(iter(old.slots), ColumnType.TEXT)
    evidence = [part.context.evidence for part in parts]
    mostly = 2 * sum(e.readable_count(None) for e in evidence) > sum(e.total for e in evidence)
    return first if first is not ColumnType.TEXT and mostly else None


def _awaited_type(part: _Part, expected: ColumnType | None) -> ColumnType | None:
    choices = part.context.evidence.values.choices
    if part.decision.convention or not choices:
        return None
    fitting = part.context.partial_reader(choices[0]).type
    is_expected = expected and _are_compatible(fitting, expected)
    return part.context.pending_type or (fitting if is_expected else None)


def _partial_reader(part: _Part, expected: ColumnType, old: Field) -> ColumnReader:
    """A reader of the expected type, so that cells that do not fit cost no others their values."""
    if not part.context.evidence.has_digits:
        return NumberReader(expected) if _is_number(expected) else DateReader(expected)
    # Where as many cells are written one way as the other, the strays are those in the new way.
    fallback = None if part.context.evidence.values.choices else old.convention
    reader = part.context.partial_reader(part.decision.convention or fallback, old.unit)
    return reader if _are_compatible(reader.type, expected) else _AS_TEXT


def _apply_reader(part: _Part) -> None:
    table, reader = part.found.table, part.reader
    column = table.columns[part.at]
    if column.context and reader != column.context.reader(column.context.decide().convention):
        part.found.readers[part.at] = reader
        columns = list(table.columns)
        columns[part.at] = replace(column, type=reader.type, unit=reader.unit or None)
        part.found.table = replace(table, columns=tuple(columns))


def _update_field(field: Field, parts: list[_Part]) -> None:
    typed = [part for part in parts if part.reader.type is not ColumnType.TEXT]
    if filled := [part for part in typed if part.context.evidence.has_digits]:
        field.unit = filled[0].reader.unit if _is_number(filled[0].reader.type) else None
    if decided := [part for part in typed if part.decision.convention]:
        part = max(decided, key=lambda part: part.decision.is_proven)
        field.convention, is_proven = part.decision
        proven = field.convention if is_proven else None
        field.precedent = part.context.precedent(proven) if proven else None
    elif field.precedent and filled and not field.awaited and _is_number(filled[0].reader.type):
        # Whole numbers show no mark, but they do show how large the column's numbers are.
        level = filled[0].context.evidence.values.level(".")
        field.precedent = field.precedent._replace(level=level)


def _reader_for(part: _Part, convention: str | None, field: Field) -> ColumnReader | None:
    values = part.context.evidence.values
    reader = part.context.partial_reader(next(iter(values.choices), None), field.unit)
    if reader.type is ColumnType.TEXT or family(reader.type) not in field.slots:
        return None
    if convention and (convention in ORDERS) == _is_number(reader.type):
        return None
    return reader.with_convention(convention)


def _is_number(kind: ColumnType) -> bool:
    return family(kind) is ColumnType.DECIMAL


def _are_compatible(one: ColumnType, other: ColumnType) -> bool:
    return family(one) is family(other) or {one, other} == _DAYS
