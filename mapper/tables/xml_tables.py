"""Reads XML as tables: one for each element that repeats, with its single children as columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise

from dtd import limits
from dtd.errors import DocumentError
from dtd.inference.structure import StructureTree, learn_document
from dtd.reading.documents import Document
from dtd.xml_names import from_xml_name
from mapper.tables.columns.evidence import ColumnEvidence
from mapper.tables.columns.readers import ColumnReader
from mapper.tables.columns.types import ColumnType, Value
from mapper.tables.model import Table, TableKind, Tables, TypedColumn, TypedRow
from mapper.tables.type_inference import DEFAULT_OPTIONS, PageLanguages, TypeOptions, infer_columns
from mapper.tables.xml_layout import ElementTable, TableLayout
from mapper.tables.xml_rows import RowCollector, RowSpool, UnexpectedRepeatError

CONTAINER_COLUMN = "#in"
"""Names the direct parent of a row's element, where the parent row does not imply it."""

_ROWS_FOR_ORDER = 5000
_Documents = Callable[[], Iterable[Document]]


@dataclass
class _TypedTable:
    table: Table
    readers: list[ColumnReader]
    empty_markers: dict[int, str]
    """By column, the text for an element that is always empty, so only its presence counts."""
    has_container: bool


def xml_tables(
    documents: _Documents, tree: StructureTree | None = None, options: TypeOptions = DEFAULT_OPTIONS
) -> Tables:
    """The tables of the XML that `documents` gives on each call. Raises DocumentError.

    A `tree` saves learning one. If it includes earlier versions, an element that repeated in
    them keeps its table.
    """
    try:
        layout, spool, warnings = _read_rows(documents, tree or _learn_tree(documents))
    except UnexpectedRepeatError:
        wider = _learn_tree(documents)
        wider.merge(tree or StructureTree())
        layout, spool, warnings = _read_rows(documents, wider)
    typed = _infer_types(layout, spool, options)
    return Tables([each.table for each in typed.values()], partial(_rows, typed, spool), warnings)


def _learn_tree(documents: _Documents) -> StructureTree:
    tree = StructureTree()
    for document in documents():
        learn_document(tree, document, dtd_only=True)
    return tree


def _read_rows(
    documents: _Documents, tree: StructureTree
) -> tuple[TableLayout, RowSpool, list[str]]:
    converted = any(document.converted_from for document in documents())
    layout, spool = TableLayout(tree, converted=converted), RowSpool()
    repairs: list[str] = []
    for document in documents():
        collector = RowCollector(document, layout, spool)
        collector.run()
        repairs += map(str, collector.reading.repairs)
    _check_density(layout.tables, spool, documents)
    if converted:
        _restore_column_order(layout.tables, spool)
    return layout, spool, repairs


def _restore_column_order(sources: list[ElementTable], spool: RowSpool) -> None:
    """Rows leave out their empty cells, so the first rows may not show the file's own order."""
    import networkx as nx

    shapes = {(row.table, tuple(row.cells)) for row in islice(spool, _ROWS_FOR_ORDER)}
    for source in sources:
        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_nodes_from(source.columns.values())
        for table, cells in shapes:
            graph.add_edges_from(pairwise(cells) if table == source.index else ())
        if nx.is_directed_acyclic_graph(graph):
            order, paths = list(nx.lexicographical_topological_sort(graph)), list(source.columns)
            if order != sorted(order):
                source.columns = {paths[old]: new for new, old in enumerate(order)}
                spool.new_positions[source.index] = {old: new for new, old in enumerate(order)}


def _check_density(sources: list[ElementTable], spool: RowSpool, documents: _Documents) -> None:
    """Refuse a huge, sparse table. Rows with unique child names make one of quadratic size."""
    sizes = {source: source.rows * len(source.columns) for source in sources}
    if (excess := sum(sizes.values()) - limits.EMPTY_CELLS) <= 0:
        return
    if excess > limits.CELLS_PER_VALUE * sum(len(record.cells) for record in spool):
        largest = max(sizes, key=sizes.__getitem__)
        cause = (
            f"<{largest.path[-1]}> would be a table of {largest.rows:,} rows and "
            f"{len(largest.columns):,} columns with next to no values, which is past the limit of "
            f"{limits.EMPTY_CELLS:,} empty cells."
        )
        first = next(iter(documents()))
        raise DocumentError(first.origin or first.name, cause)


def _infer_types(
    layout: TableLayout, spool: RowSpool, options: TypeOptions
) -> dict[int, _TypedTable]:
    sources, shown = layout.tables, from_xml_name if layout.converted else str
    from_sheet = layout.converted and any("@sheet" in source.columns for source in sources)
    evidence = [[ColumnEvidence(from_sheet=from_sheet) for _ in each.columns] for each in sources]
    filled: list[set[int]] = [set() for _ in sources]
    empty: list[Counter[int]] = [Counter() for _ in sources]
    for record in spool:
        for at, text in record.cells.items():
            if text:
                evidence[record.table][at].add(text)
                filled[record.table].add(at)
            else:
                empty[record.table][at] += 1
    # A root that only wraps the rest says nothing that a row's document does not.
    names = _table_names([s for s in sources if s.columns or s.parent or s.routes])
    names = {index: shown(name) for index, name in names.items()}
    labelled = {
        name: dict(zip(map(shown, _column_names(sources[index])), evidence[index], strict=True))
        for index, name in names.items()
    }
    decided = infer_columns(labelled, options, PageLanguages(), lossless=True)
    typed = {}
    for index, name in names.items():
        source = sources[index]
        readers = [reader for _, reader in decided[name]]
        labels = _column_names(source)
        empty_markers = {
            at: f"<{labels[at].rpartition('/')[2]}/>"
            for at, count in empty[index].items()
            if at not in filled[index] and count < source.rows and "@" not in labels[at]
            if not layout.converted
        }
        columns = [column for column, _ in decided[name]]
        has_container = len(source.routes) > len({container for container, _ in source.routes})
        columns += [TypedColumn(CONTAINER_COLUMN, ColumnType.TEXT)] * has_container
        parent = names.get(source.parent.index) if source.parent else None
        table = Table(name, TableKind.ELEMENT, tuple(columns), parent, "/" + "/".join(source.path))
        typed[index] = _TypedTable(table, readers, empty_markers, has_container)
    return typed


def _table_names(sources: list[ElementTable]) -> dict[int, str]:
    """For each table, the shortest end of its path that no table nearer the root has."""
    names: dict[int, str] = {}
    taken = set()
    for source in sorted(sources, key=lambda source: len(source.path)):
        endings = ("/".join(source.path[-size:]) for size in range(1, len(source.path) + 1))
        name = next((each for each in endings if each not in taken), "/" + "/".join(source.path))
        names[source.index] = name
        taken.add(name)
    return dict(sorted(names.items()))


def _column_names(source: ElementTable) -> list[str]:
    """Column names. The text of the table's own element has that element's name."""
    return [path.rstrip("/") or source.path[-1] for path in source.columns]


def _rows(typed: dict[int, _TypedTable], spool: RowSpool) -> Iterator[TypedRow]:
    for index, number, document, parent, position, container, cells in spool:
        if (each := typed.get(index)) is None:
            continue
        values: list[Value] = [None] * len(each.readers)
        texts, written = {}, [""] * len(values)
        for at, text in cells.items():
            if not text:
                values[at] = each.empty_markers.get(at)
                continue
            written[at] = text
            values[at], is_lossless = each.readers[at].read(text)
            if values[at] is None or not is_lossless:
                texts[at] = text
        if each.has_container:
            values.append(container or None)
        above = None
        if parent and parent[0] in typed:
            above = typed[parent[0]].table.name, parent[1]
        name, place = each.table.name, position if above else number
        yield TypedRow(name, number, tuple(values), document, above, place, texts, written)
