"""Joins the sources' records into the view's rows. It fetches and stores nothing."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import islice, product
from typing import NamedTuple

from gatherer.errors import GathererError
from gatherer.views.filters import filter_error, value_test
from gatherer.views.graph import Node, PlanGraph
from gatherer.views.join_index import JoinIndex, matches_for_key
from gatherer.views.plan import (
    Filter,
    MatchMode,
    OutputColumn,
    Reads,
    ViewPlan,
    ViewSource,
    same_name,
)
from gatherer.views.records import Answer, Key, Record, SourceFields, key_of, value_of

MAX_ROWS = 1_000_000
SOURCE, STALE, SCORE = "_source", "_stale", "_score"


class RowPart(NamedTuple):
    """What one source gives to a row. With no record, the row has nulls for it."""

    node: Node
    source: ViewSource
    record: Record | None
    stale: bool
    score: float | None = None


class JoinedRow(NamedTuple):
    """A row of the view. Its identity stays the same while the identifiers of its parts do."""

    identity: str
    values: Record

    @property
    def source(self) -> str:
        return str(self.values[SOURCE])


class Joiner:
    """Joins the sources' answers, which must be added masters first."""

    def __init__(self, plan: ViewPlan) -> None:
        self.graph = PlanGraph(plan)
        self.fields: dict[str, SourceFields] = {}
        """The fields of each source that declares them or has records."""
        self._answers: dict[ViewSource, Mapping[Key, Answer]] = {}
        self._indexes: dict[ViewSource, JoinIndex] = {}
        self._found: dict[tuple[ViewSource, Key | None], list[RowPart]] = {}
        self._required = {
            self.graph.outermost(each) for each in plan.sources if each.join and each.join.required
        }

    def add(
        self, source: ViewSource, answers: Mapping[Key, Answer], declared: SourceFields | None
    ) -> None:
        self._answers[source] = answers
        records = [record for key in sorted(answers) for record in answers[key].records]
        if declared or records:
            self.fields[source.name] = declared or SourceFields.from_records(records)

    def keys_for(self, source: ViewSource) -> list[Key]:
        master = self.graph.master(source) if source.join else None
        records = (part.record for part in self._parts(master) if part.record) if master else ()
        keys = (key_of(each, source.master_attributes) for each in records)
        return list(filter(None, dict.fromkeys(keys)))

    def rows(self) -> tuple[list[str], list[JoinedRow]]:
        """The view's columns and rows, after its filters and its choice of columns."""
        columns, rows = self.joined_rows()
        for test in self.row_tests():
            rows = list(filter(test, rows))
        return self.with_chosen_columns(columns, rows)

    def available_columns(self) -> list[OutputColumn]:
        """The joined rows' columns, each with the first source that may fill it."""
        found: dict[str, OutputColumn] = {}
        for root in self.graph.dependents(None):
            for (node, field), name in self._columns(root).items():
                found.setdefault(name, OutputColumn(self.graph.peers(node)[0].name, field, name))
        return list(found.values())

    def row_tests(self) -> list[Callable[[JoinedRow], bool]]:
        """A test for each filter. One that is unfinished passes all rows."""

        def row_test(rule: Filter) -> Callable[[JoinedRow], bool]:
            kinds = {each.reads for each in self.graph.peers(rule.source)}
            test = value_test(rule, typed=kinds <= {Reads.PRODUCTS, Reads.TABLE})
            column = self.column_name(rule.source, rule.field) or ""
            return lambda row: test(row.values.get(column))

        return [bool if filter_error(each) else row_test(each) for each in self.graph.plan.filters]

    def with_chosen_columns(
        self, columns: list[str], rows: list[JoinedRow]
    ) -> tuple[list[str], list[JoinedRow]]:
        if not (chosen := self.graph.plan.columns):
            return columns, rows
        origins = {each.name: self.column_name(each.source, each.field) or "" for each in chosen}

        def narrow(row: JoinedRow) -> JoinedRow:
            own = {name: row.values[name] for name in (SOURCE, STALE) if name in row.values}
            values = {name: row.values.get(origin) for name, origin in origins.items()}
            return JoinedRow(row.identity, values | own)

        return [*origins, SOURCE], list(map(narrow, rows))

    def column_name(self, source: str, field: str) -> str | None:
        """The column of the joined rows that holds a field of a source, or of its union."""
        node = self.graph.plan.node(source)
        outer = node and self.graph.outermost(node).name
        for root in self.graph.dependents(None):
            for (owner, own), name in self._columns(root).items():
                if owner == outer and same_name(own, field):
                    return name
        return None

    def master_records(self, node: Node) -> list[Record]:
        """The records that a node has in the view, to which a dependent could be joined."""
        return [part.record for part in self._parts(node) if part.record]

    def count_matches(self, node: Node, record: Record) -> int:
        """How many records of a dependent node match one of its master."""
        return sum(bool(match.record) for match in self._node_matches(node, record))

    def joined_rows(self, limit: int | None = None) -> tuple[list[str], list[JoinedRow]]:
        """The rows before any filter. Without a limit, it raises if there are too many."""
        roots = self.graph.dependents(None)
        names = {root: self._columns(root) for root in roots}
        columns = list(dict.fromkeys(c for each in names.values() for c in each.values()))
        every = (
            _row(parts, names[root], columns)
            for root in roots
            for first in self._parts(root)
            for parts in self._combinations(first)
        )
        rows = list(islice(every, limit or MAX_ROWS + 1))
        _check_size(len(rows))
        _normalise_lists(columns, rows)
        return [*columns, SOURCE], rows

    def _parts(self, node: Node) -> Iterator[RowPart]:
        """A node's records, as far as they are in the view."""
        for source in self.graph.members(node):
            if source.join:
                yield from (
                    p for key in self.keys_for(source) for p in self._matches(node, source, key)
                )
            elif answer := self._answers.get(source, {}).get(()):
                yield from (
                    RowPart(node, source, each, bool(answer.fault)) for each in answer.records
                )

    def _node_matches(self, node: Node, record: Record) -> list[RowPart]:
        return [
            match
            for source in self.graph.members(node)
            for match in self._matches(node, source, key_of(record, source.master_attributes))
        ]

    def _matches(self, node: Node, source: ViewSource, key: Key | None) -> list[RowPart]:
        if (source, key) not in self._found:
            self._found[source, key] = self._look_up(node, source, key) if key else []
        return self._found[source, key]

    def _look_up(self, node: Node, source: ViewSource, key: Key) -> list[RowPart]:
        assert source.join
        answer = self._answers.get(source, {}).get(key if source.per_key else ()) or Answer()
        if source.per_key:
            records, score = matches_for_key(source.join, key, answer.records)
        else:
            if source not in self._indexes:
                self._indexes[source] = JoinIndex(source.join, answer.records)
            records, score = self._indexes[source].find(key)
        stale = bool(answer.fault)
        found = [RowPart(node, source, record, stale, score) for record in records]
        return found or ([RowPart(node, source, None, stale)] if stale else [])

    def _combinations(self, part: RowPart) -> Iterator[tuple[RowPart, ...]]:
        """A part with each combination of its dependents' matches."""
        choices: list[list[tuple[RowPart, ...]]] = []
        record = part.record or {}
        for node in self.graph.dependents(part.node) if record else ():
            found = self._node_matches(node, record)
            failed = tuple(match for match in found if match.record is None)
            deeper = (each for match in found if match.record for each in self._combinations(match))
            # Where the source failed, it is not known that there is no match.
            is_optional = bool(failed) or node not in self._required
            choices.append([each + failed for each in deeper] or [failed] * is_optional)
        for number, combination in enumerate(product(*choices)):
            _check_size(number)
            yield part, *(each for parts in combination for each in parts)

    def _columns(self, root: Node) -> dict[tuple[str, str], str]:
        """The column for each node's fields: the field's own name, unless two nodes have it."""
        nodes, own = [root], {}
        for node in nodes:
            nodes += self.graph.dependents(node)
            own[node] = self._own_fields(node)
        counts = Counter(name.casefold() for names in own.values() for name in names)
        counts.update((SOURCE, STALE))
        plain = {name.casefold() for each in self.graph.members(root) for name in each.identifiers}
        for source in self.graph.joined_sources(root):
            plain |= {name.casefold() for name in source.master_attributes}
        if not self.graph.plan.prefix_primaries:
            plain = {name.casefold() for name in own[root]} - {SOURCE, STALE}
        columns = {}
        for node, names in own.items():
            for name in names:
                free = counts[name.casefold()] == 1 or (node == root and name.casefold() in plain)
                columns[node.name, name] = name if free and name != SCORE else f"{node.name}.{name}"
        return columns

    def _own_fields(self, node: Node) -> list[str]:
        """A node's fields, without the join attributes that equal its master's."""
        names: dict[str, str] = {}
        for source in self.graph.members(node):
            join, fields = source.join, self.fields.get(source.name)
            similar = bool(join and join.match is MatchMode.SIMILAR)
            shared = () if similar else {own.casefold() for own in source.own_attributes}
            own = [each.name for each in source.fields] or (fields.names if fields else [])
            for name in [*own, *[SCORE] * similar]:
                if name.casefold() not in shared:
                    names.setdefault(name.casefold(), name)
        return list(names.values())


def _check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise GathererError(f"the view would have over {MAX_ROWS:,} rows.")


def _row(
    parts: tuple[RowPart, ...], names: dict[tuple[str, str], str], columns: list[str]
) -> JoinedRow:
    values: Record = dict.fromkeys(columns)
    records = {part.node.name: part for part in parts if part.record}
    for (node, name), column in names.items():
        if (part := records.get(node)) and part.record:
            values[column] = part.score if name == SCORE else value_of(part.record, name)
    values[SOURCE] = parts[0].source.name
    if stale := list(dict.fromkeys(part.source.name for part in parts if part.stale)):
        values[STALE] = stale
    identities = [
        (part.source.name.casefold(), _identity(part.source, part.record))
        for part in parts
        if part.record
    ]
    return JoinedRow(json.dumps(identities, sort_keys=True), values)


def _identity(source: ViewSource, record: Record) -> object:
    return [value_of(record, name) for name in source.identifiers] or record


def _normalise_lists(columns: list[str], rows: list[JoinedRow]) -> None:
    """Make a column a list in all rows if it is one in some."""
    for column in columns:
        lists = [row.values[column] for row in rows if isinstance(row.values[column], list)]
        inner = {name for each in lists for item in each if isinstance(item, dict) for name in item}
        for row in rows if lists else ():
            value = row.values[column]
            if isinstance(value, dict) and len(value) == 1 and inner.isdisjoint(value):
                row.values[column] = list(value.values())  # A wrapper with just one child.
            elif not isinstance(value, list | None):
                row.values[column] = [value]
