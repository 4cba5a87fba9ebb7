"""Infers the types of a document's columns together, so that clear ones resolve ambiguous ones."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mapper.questions import Answers
from mapper.tables.columns.conventions import ColumnContext, question_subject
from mapper.tables.columns.evidence import ColumnEvidence
from mapper.tables.columns.readers import ColumnReader
from mapper.tables.columns.types import ColumnType
from mapper.tables.columns.value_evidence import DateEvidence, NumberEvidence
from mapper.tables.model import CONTENT_COLUMN, TypedColumn
from mapper.tables.names import keywords, slug
from mapper.values.date_parts import ORDERS
from mapper.values.locales import decimal_mark, is_same_language

_DATE_FORMAT = re.compile(
    r"\b(?:(?P<dmy>(?:dd?|tt|jj)[./-]mm?)|(?P<mdy>mm?[./-]dd?)|(?P<ymd>y{2,4}[./-]mm?[./-]dd?))\b",
    re.IGNORECASE,
)
"""The order in a header such as `Date (dd/mm/yyyy)`."""
_MAX_SLUG_LENGTH = 30
_MIN_CODE_DIGITS = 4


@dataclass(frozen=True)
class TypeOptions:
    """The user's options for numbers and dates. Proof in a column's values overrules them."""

    language: str | None = None
    mark: str | None = None
    """The decimal mark."""
    order: str | None = None
    """`dmy`, `mdy` or `ymd`."""
    answers: Answers = field(default_factory=dict)
    has_versions: bool = False
    """Whether the tables are stored with earlier ones, whose types may apply to some cells."""


DEFAULT_OPTIONS = TypeOptions()


class PageLanguages(NamedTuple):
    """The language that a page declares, and the one detected from its common words."""

    declared: str | None = None
    detected: str | None = None

    def expected(self, evidence: ColumnEvidence) -> str | None:
        """The languages' convention for a column. None if the two disagree about it."""
        if not evidence.values.choices:
            return None
        declared, detected = self
        expected = evidence.values.expected(declared or detected)
        agree = not (declared and detected) or is_same_language(declared, detected)
        return expected if agree or expected == evidence.values.expected(detected) else None


def infer_columns(
    tables: dict[str, dict[str, ColumnEvidence]],
    options: TypeOptions,
    languages: PageLanguages,
    *,
    lossless: bool = False,
) -> dict[str, list[tuple[TypedColumn, ColumnReader]]]:
    proven = {name: _proven_conventions(columns, languages) for name, columns in tables.items()}
    everywhere = set[str]().union(*proven.values())
    typed: dict[str, list[tuple[TypedColumn, ColumnReader]]] = {name: [] for name in tables}
    from_options = options.mark, options.order, decimal_mark(options.language)
    for table, columns in tables.items():
        table_slug = slug(table, "table")[:_MAX_SLUG_LENGTH].rstrip("_")
        for name, evidence in columns.items():
            values = evidence.values
            kind = set(ORDERS if isinstance(values, DateEvidence) else ".,")
            nearby = proven[table] & kind or everywhere & kind
            if isinstance(values, NumberEvidence) and values.is_disputed:
                nearby = kind
            from_language = values.expected(options.language) if options.language else None
            in_header = _DATE_FORMAT.search(name)
            context = ColumnContext(
                evidence,
                question_subject(table_slug, slug(name, "column")),
                options.answers,
                (in_header.lastgroup if in_header else None, *from_options, from_language),
                nearby=min(nearby) if len(nearby) == 1 else None,
                # Where the document writes both ways, its language says nothing.
                expected=(PageLanguages() if len(nearby) > 1 else languages).expected(evidence),
                language=options.language or languages.declared or languages.detected,
                lossless=lossless,
            )
            typed[table].append(_infer_column(table, name, context))
    return typed


def _infer_column(
    table: str, name: str, context: ColumnContext
) -> tuple[TypedColumn, ColumnReader]:
    convention = context.decide().convention
    reader = context.reader(convention)
    pending_type = None if convention else context.pending_type
    kind = pending_type or reader.type
    trusts_name = pending_type or not context.lossless or _may_be_code(context.evidence, kind)
    # Mixed content is text: `5<sup>2</sup>` is not 52.
    if (trusts_name and _is_code(name, kind)) or name.endswith(CONTENT_COLUMN):
        context, reader, pending_type = replace(context, is_code=True), ColumnReader(), None
    question = context.question(table, name) if pending_type else None
    return TypedColumn(name, reader.type, reader.unit or None, question, context), reader


def _proven_conventions(columns: dict[str, ColumnEvidence], languages: PageLanguages) -> set[str]:
    """The conventions that some columns prove. Codes such as `version="1.0"` prove none."""
    data = (each for name, each in columns.items() if not _is_code(name, ColumnType.DECIMAL))
    # `25/04/24` shows that the day is first, unless the language starts with the year.
    clear = (each for each in data if each.clear_convention)
    found = (languages.expected(e) if e.values.choices else e.clear_convention for e in clear)
    return set(filter(None, found))


def _is_code(name: str, kind: ColumnType) -> bool:
    """Whether a header, or the end of an XML path, says that digits are a code or a duration."""
    if kind is ColumnType.BOOLEAN:
        return False
    own = name if " " in name else re.split("[/:]", name)[-1]
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", own).casefold())
    if kind is ColumnType.TIME:
        return not keywords("duration_headers").isdisjoint(words)
    codes = keywords("code_headers")
    if "".join(words[-2:]) in codes:  # `Postal code`, `phoneNumber`
        return len(words) <= 3
    return 0 < len(words) <= 2 and words[-1] in codes


def _may_be_code(evidence: ColumnEvidence, kind: ColumnType) -> bool:
    """XML's names say less than a header does: `has_phone` and `version` may well hold 1."""
    values = evidence.values
    if kind is ColumnType.INTEGER and isinstance(values, NumberEvidence):
        return any(shape.whole_digits >= _MIN_CODE_DIGITS for shape in values.shapes)
    return kind in (ColumnType.DECIMAL, ColumnType.TIME)
