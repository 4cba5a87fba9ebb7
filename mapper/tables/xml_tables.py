"""Reads XML as tables: one for each element that repeats, with its single children as columns."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, pairwise

from dtd import limits
from dtd.errors import DocumentError
from dtd.inference.structure import StructureTree
from dtd.reading.documents import Document
from dtd.xml_names import from_xml_name
from mapper.tables.columns.evidence import ColumnEvidence
from mapper.tables.columns.types import ColumnType
from mapper.tables.disputed_marks import mark_disputes
from mapper.tables.model import Table, TableKind, Tables, TypedColumn
from mapper.tables.type_inference import DEFAULT_OPTIONS, PageLanguages, TypeOptions, infer_columns
from mapper.tables.xml_layout import ElementTable, Nesting, TableLayout
from mapper.tables.xml_rows import RowCollector
from mapper.tables.xml_spool import EMPTY, RowSpool
from mapper.tables.xml_values import SpooledTables, TypedTable
from mapper.values.joined import split_cells

CONTAINER_COLUMN = "#in"
"""Names the direct parent of a row's element, where the parent row does not imply it."""

_READ_AHEAD = 4
"""With an outdated layout, reading goes on to so many times as far before it starts again."""
_MIN_ROWS_TO_SAMPLE = 2000
_SAMPLED_BATCHES, _SAMPLED_CELLS = 12, 200
_Documents = Callable[[], Iterable[Document]]


def xml_tables(
    documents: _Documents, tree: StructureTree | None = None, options: TypeOptions = DEFAULT_OPTIONS
) -> Tables:
    """The tables of the XML that `documents` gives on each call. Raises DocumentError.

    With a `tree` that includes earlier versions, an element that repeated in them keeps its table.
    """
    nesting = Nesting(tree, converted=any(document.converted_from for document in documents()))
    while (collected := _collect(documents, nesting)).layout.is_outdated:
        pass
    _check_density(collected.layout.tables, collected.spool, documents)
    if nesting.converted:
        _restore_column_order(collected)
    typed = _infer_types(collected, options)
    containers = [node.name for node in collected.layout.nodes]
    spooled = SpooledTables(collected.spool, typed, collected.sources, containers)
    tables = [each.table for each in typed.values()]
    return Tables(tables, spooled.rows, collected.repairs, batches=spooled.batches)


def _collect(documents: _Documents, nesting: Nesting) -> RowCollector:
    """Collect all the rows, unless the documents outdate the layout that `nesting` gives.

    The start of a document usually shows all that repeats, so the rest is parsed only once.
    """
    collector, valid_bytes = RowCollector(TableLayout(nesting)), 0
    for read in chain.from_iterable(map(collector.read, documents())):
        if not (collector.layout.is_outdated and valid_bytes):
            valid_bytes = read
        elif read >= _READ_AHEAD * valid_bytes:
            break
    collector.flush()
    return collector


def _restore_column_order(collected: RowCollector) -> None:
    """Rows leave out their empty cells, so the first rows may not show the file's own order."""
    shapes: dict[ElementTable, set[tuple[str, ...]]] = {}
    for (source, _), paths in collected.cell_order.items():
        shapes.setdefault(source, set()).add(tuple(paths))
    for source, orders in shapes.items():
        numbers = source.columns
        pairs = {pair for paths in orders for pair in pairwise(paths)}
        if any(numbers[first] > numbers[second] for first, second in pairs):
            import networkx as nx

            graph: nx.DiGraph[str] = nx.DiGraph()
            graph.add_nodes_from(numbers)
            graph.add_edges_from(pairs)
            if nx.is_directed_acyclic_graph(graph):
                order = nx.lexicographical_topological_sort(graph, numbers.__getitem__)
                source.columns = {path: numbers[path] for path in order}


def _check_density(sources: list[ElementTable], spool: RowSpool, documents: _Documents) -> None:
    """Refuse a huge, sparse table. Rows with unique child names make one of quadratic size."""
    sizes = {source: source.rows * len(source.columns) for source in sources}
    if (excess := sum(sizes.values()) - limits.EMPTY_CELLS) <= 0:
        return
    if excess > limits.CELLS_PER_VALUE * spool.cell_count:
        largest = max(sizes, key=sizes.__getitem__)
        cause = (
            f"<{largest.path[-1]}> would be a table of {largest.rows:,} rows and "
            f"{len(largest.columns):,} columns with next to no values, which is past the limit of "
            f"{limits.EMPTY_CELLS:,} empty cells."
        )
        first = next(iter(documents()))
        raise DocumentError(first.origin or first.name, cause)


def _infer_types(collected: RowCollector, options: TypeOptions) -> dict[int, TypedTable]:
    layout, spool = collected.layout, collected.spool
    sources, converted = layout.tables, layout.nesting.converted
    shown = _own_name if converted else str
    # A root that only wraps the rest says nothing that a row's document does not.
    names = _table_names([s for s in sources if s.columns or s.parent or s.routes])
    names = {index: shown(name) for index, name in names.items()}
    has_formats = converted and any(source.path == ("rows",) for source in sources)
    new_evidence = partial(
        ColumnEvidence,
        has_formats=has_formats,
        omits_midnight=converted and any("@sheet" in source.columns for source in sources),
    )
    labelled, flags = {}, {}
    for index, name in names.items():
        source = sources[index]
        settled = {} if options.has_versions else _free_text(source, spool)
        evidence, flags[index] = _gather_evidence(source, spool, settled, new_evidence)
        if len(collected.sources) > 1:
            by_number = dict(zip(source.columns.values(), evidence, strict=True))
            mark_disputes(index, spool, by_number, needs_own_proof=has_formats)
        labelled[name] = dict(zip(map(shown, _column_names(source)), evidence, strict=True))
    decided = infer_columns(labelled, options, PageLanguages(), lossless=True)
    typed = {}
    for index, name in names.items():
        source = sources[index]
        numbers = source.columns.values()
        readers = list(zip(numbers, (reader for _, reader in decided[name]), strict=True))
        empty_markers = {
            at: f"<{label.rpartition('/')[2]}/>"
            for at, label in zip(numbers, _column_names(source), strict=True)
            if at in flags[index] and "@" not in label and not converted
        }
        columns = [column for column, _ in decided[name]]
        has_container = len(source.routes) > len({container for container, _ in source.routes})
        columns += [TypedColumn(CONTAINER_COLUMN, ColumnType.TEXT)] * has_container
        parent = names.get(source.parent.index) if source.parent else None
        table = Table(name, TableKind.ELEMENT, tuple(columns), parent, "/" + "/".join(source.path))
        typed[index] = TypedTable(table, readers, empty_markers, has_container)
    return typed


def _own_name(name: str) -> str:
    """A converted element's name in the user's file. A key in JSON may be empty."""
    return from_xml_name(name) or '""'


def _gather_evidence(
    source: ElementTable,
    spool: RowSpool,
    settled: dict[int, ColumnEvidence],
    new_evidence: Callable[[], ColumnEvidence],
) -> tuple[list[ColumnEvidence], set[int]]:
    """Each column's evidence, and the columns that are always empty, but not always there."""
    unsettled = (at for at in source.columns.values() if at not in settled)
    evidence = {at: new_evidence() for at in unsettled}
    empty = dict.fromkeys(evidence, 0)
    for batch in spool.batches(source.index) if evidence else ():
        for at in batch.columns.keys() & evidence.keys():
            joined = batch.columns[at]
            if texts := _filled_cells(joined):
                evidence[at].add_part(texts, source.rows)
                empty.pop(at, None)
            elif at in empty:
                empty[at] += joined.count(EMPTY.encode())
    for column in evidence.values():
        column.finish()
    evidence |= settled
    flags = {at for at, count in empty.items() if count < source.rows}
    return [evidence[at] for at in source.columns.values()], flags


def _free_text(source: ElementTable, spool: RowSpool) -> dict[int, ColumnEvidence]:
    """The columns that a sample shows to be text, with its evidence. More could not type them."""
    if source.rows < _MIN_ROWS_TO_SAMPLE:
        return {}
    samples = {at: ColumnEvidence() for at in source.columns.values()}
    for batch in spool.batches(source.index, _SAMPLED_BATCHES):
        step = min(len(batch.numbers) * _SAMPLED_BATCHES, source.rows) // _SAMPLED_CELLS + 1
        for at, joined in batch.columns.items():
            samples[at].add_all(_filled_cells(joined)[::step])
    return {at: sample for at, sample in samples.items() if sample.is_mostly_text}


def _filled_cells(joined: bytes) -> list[str]:
    return list(filter(None, split_cells(joined.replace(EMPTY.encode(), b""))))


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
    """Column names. The text of the table's own element has that element's name, if it is free."""
    own = "#text" if f"{source.path[-1]}/" in source.columns else source.path[-1]
    return [path.rstrip("/") or own for path in source.columns]
