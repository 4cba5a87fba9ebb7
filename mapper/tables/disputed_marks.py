"""Finds the columns in which one document's decimal mark must not settle another's `1,500`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from mapper.tables.columns.evidence import ColumnEvidence
from mapper.tables.columns.value_evidence import NumberEvidence
from mapper.tables.xml_spool import EMPTY, RowSpool
from mapper.values.joined import split_cells
from mapper.values.numbers import digit_masks, number_shape


def mark_disputes(
    table: int, spool: RowSpool, evidence: dict[int, ColumnEvidence], *, needs_own_proof: bool
) -> None:
    """Set `is_disputed` where a document with ambiguous numbers may have another decimal mark.

    That is so if it shows another one. With `needs_own_proof`, which is for files that people save
    in their own locale, it is also so if it shows none.
    """
    numbers = {at: e.values for at, e in evidence.items() if isinstance(e.values, NumberEvidence)}
    if not any(each.ambiguous_marks for each in numbers.values()):
        return
    documents = _marks_by_document(table, spool, set(numbers))
    shown = set[str]().union(*(marks for marks, _ in documents))
    for marks, ambiguous in documents:
        if marks != shown and (marks or needs_own_proof):
            for at in ambiguous:
                numbers[at].is_disputed = True


def _marks_by_document(
    table: int, spool: RowSpool, columns: set[int]
) -> set[tuple[frozenset[str], frozenset[int]]]:
    """The decimal marks that a document shows, with its columns that have ambiguous numbers."""
    marks, ambiguous = defaultdict[int, set[str]](set), defaultdict[int, set[int]](set)
    for document, at, texts in _cells(table, spool, columns):
        for shape in filter(None, map(number_shape, set(digit_masks(texts)))):
            if shape.is_ambiguous:
                ambiguous[document].add(at)
            elif len(shape.marks) == 1 and not shape.is_code:
                marks[document].add(shape.marks)
    return {(frozenset(marks[each]), frozenset(ambiguous[each])) for each in {*marks, *ambiguous}}


def _cells(table: int, spool: RowSpool, columns: set[int]) -> Iterator[tuple[int, int, list[str]]]:
    for batch in spool.batches(table):
        for at in columns & batch.columns.keys():
            cells = split_cells(batch.columns[at].replace(EMPTY.encode(), b""))
            pairs = zip(batch.links.document, cells, strict=True)
            for document, own in groupby(pairs, key=lambda pair: pair[0]):
                if texts := [text for _, text in own if text]:
                    yield document, at, texts
