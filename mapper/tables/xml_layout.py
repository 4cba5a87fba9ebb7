"""Decides which XML elements get a table, and which become columns of an ancestor's table."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from dtd import limits, names
from dtd.inference.structure import StructureTree

_CONVERTED_RECORDS = {"rows": "row", "json": "item"}
"""These are a table even where there is only one."""


class Nesting:
    """By an element's name, the children that it has, and those that it has more than once."""

    def __init__(self, tree: StructureTree | None = None, *, converted: bool = False) -> None:
        """`converted` says that the XML was made from a flat file or from JSON."""
        self.converted = converted
        self.children: dict[str, set[str]] = defaultdict(set)
        self.repeated: dict[str, set[str]] = defaultdict(set)
        originals = tree.originals if tree else {}
        counts: Counter[tuple[str, str]] = Counter()
        for name, original in originals.items():
            for (parent, _), evidence in original.places.items():
                if parent != names.EDGE:
                    counts[names.written(parent), name] += evidence.count
        for (parent, name), count in counts.items():
            self.children[parent].add(name)
            if count > originals[parent].stats.chains.holders[name]:
                self.repeated[parent].add(name)
        for parent, name in _CONVERTED_RECORDS.items() if converted else ():
            self.repeated[parent].add(name)

    def holds(self, outer: str, inner: str) -> bool:
        """Whether an element is another one, or can hold it at any depth."""
        reached, queue = {outer}, [outer]
        for parent in queue:
            queue += self.children[parent] - reached
            reached |= self.children[parent]
        return inner in reached


@dataclass(eq=False, slots=True)
class ElementTable:
    """The table for one element, while its rows are being collected."""

    index: int
    path: tuple[str, ...]
    parent: "ElementTable | None"
    columns: dict[str, int] = field(default_factory=dict)
    """Each column's number, by its path from the table's element."""
    rows: int = 0
    routes: set[tuple[int, str]] = field(default_factory=set)
    """The index of each parent table, with the path of the elements in between."""
    spooled: int = 0
    """How many of the rows are on disk. `texts` and `links` hold the others."""
    texts: list[list[str]] = field(default_factory=list)
    """For each column, its cells up to the last one that is set."""
    links: bytearray = field(default_factory=bytearray)


@dataclass(eq=False, slots=True)
class PathNode:
    """An element at one path. With a `route`, it is inlined in the rows of its table."""

    index: int
    name: str
    table: ElementTable
    route: str
    path: tuple[str, ...]
    repeated: set[str]
    """The children that are known to repeat."""
    children: dict[str, "PathNode"] = field(default_factory=dict)
    columns: dict[str, list[str]] = field(default_factory=dict)
    """Its lists among the table's `texts`, by attribute. Its own text is under the empty name."""


class TableLayout:
    """Assigns paths to tables as documents reach them. A tree allows far more paths than occur.

    What the documents show is added to the `nesting`. If that may change an assignment, the layout
    is outdated, and serves only to learn more.
    """

    def __init__(self, nesting: Nesting) -> None:
        self.nesting = nesting
        self.tables: list[ElementTable] = []
        self.nodes: list[PathNode] = []
        self.column_count = 0
        self.is_outdated = False
        self._has_wide_node = False
        self._roots: dict[str, PathNode] = {}
        self._table_nodes: list[PathNode] = []
        self._ever_repeated = set[str]().union(*nesting.repeated.values())

    @property
    def may_exceed_limits(self) -> bool:
        """False if no document so far has too many names, or too many attributes on an element."""
        return self._has_wide_node or len(self.nodes) + self.column_count > limits.NAMES

    def root(self, name: str) -> PathNode:
        if name not in self._roots:
            self._roots[name] = self._new_table((name,), None)
        return self._roots[name]

    def child(self, node: PathNode, name: str) -> PathNode:
        """The node of a child element. A recursive element reuses its ancestor's table."""
        if name not in (known := self.nesting.children[node.name]):
            self.is_outdated = self.is_outdated or self.nesting.holds(name, node.name)
            known.add(name)
        found = node.children[name] = (
            self.root(name) if self.is_outdated else self._place(node, name)
        )
        return found

    def add_repeat(self, node: PathNode, name: str) -> None:
        """Note a child that was not known to repeat."""
        node.repeated.add(name)
        self.is_outdated = True

    def add_column(self, node: PathNode, key: str, step: str) -> list[str]:
        """A new column for a node, whose path ends in `step`."""
        table = node.table
        table.columns[node.route + step] = len(table.texts)
        table.texts.append(node.columns.setdefault(key, []))
        self.column_count += 1
        self._has_wide_node |= len(node.columns) > limits.ATTRIBUTES
        return table.texts[-1]

    def _place(self, node: PathNode, name: str) -> PathNode:
        path = (*node.path, name)
        around: dict[str, PathNode] = {}
        table: ElementTable | None = node.table
        while table:
            around[table.path[-1]] = self._table_nodes[table.index]
            table = table.parent
        # A CSV column called `row` is a field of the converter's <row>, and no recursion.
        is_field = name in around and name not in node.repeated and self._is_made_up(around[name])
        if name in around and not is_field:
            found = around[name]
        elif not is_field and (name in node.repeated or self._is_recursive(name, set(around))):
            found = self._new_table(path, node.table)
        else:
            found = self._new_node(node.table, f"{node.route}{name}/", path)
        if not found.route:
            found.table.routes.add((node.table.index, node.route))
        return found

    def _new_table(self, path: tuple[str, ...], parent: ElementTable | None) -> PathNode:
        self.tables.append(ElementTable(len(self.tables), path, parent))
        self._table_nodes.append(self._new_node(self.tables[-1], "", path))
        return self._table_nodes[-1]

    def _new_node(self, table: ElementTable, route: str, path: tuple[str, ...]) -> PathNode:
        repeated = self.nesting.repeated[path[-1]]
        self.nodes.append(PathNode(len(self.nodes), path[-1], table, route, path, repeated))
        return self.nodes[-1]

    def _is_made_up(self, node: PathNode) -> bool:
        """Whether an element is a converter's root or record, which the user's file never names."""
        root, record = node.path[0], _CONVERTED_RECORDS.get(node.path[0])
        return self.nesting.converted and node.path in ((root,), (root, record))

    def _is_recursive(self, name: str, tables: set[str]) -> bool:
        """Whether an element can hold itself, other than as the wrapper of a table's element."""
        reached, queue = set(tables), [name]
        for parent in queue:
            for child in self.nesting.children[parent] - reached:
                if name in self._ever_repeated or child not in self.nesting.repeated[parent]:
                    reached.add(child)
                    queue.append(child)
        return name in reached
