"""Plans the next version of a set of tables, and describes the changes. It uses no database."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, field, replace

from dtd.wording import short_list
from gatherer.tables.column_readers import ReaderChooser, reread
from gatherer.tables.model import Field, KnownTable, TableShape, Trace
from gatherer.tables.shape_inference import MAX_FIELDS, OTHERS, FieldBuilder, choose_key
from gatherer.tables.source_tables import SourceTable, TableMatcher, scan_source
from mapper.questions import Answers, Question
from mapper.tables.columns.types import ColumnType
from mapper.tables.model import Tables, distinct_questions
from mapper.tables.names import stable_name

_MAX_NAMED = 6
_TYPE_WORDS = {
    ColumnType.BOOLEAN: "booleans",
    ColumnType.INTEGER: "whole numbers",
    ColumnType.DECIMAL: "decimals",
    ColumnType.DATE: "dates",
    ColumnType.TIME: "times",
    ColumnType.DATETIME: "dates with times",
    ColumnType.TEXT: "text",
}


@dataclass(eq=False)
class Target:
    """One stored table, and what goes into its next version."""

    known: KnownTable
    is_new: bool
    shape: TableShape
    tables: list[SourceTable] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    read_anew: set[str] = field(default_factory=set)
    """The ids of the fields whose values change because they are read in another way."""

    @property
    def notes(self) -> list[str]:
        """Messages on the changes that Gatherer made, as opposed to the site."""
        table = f"of the table {quoted(self.shape.name)}"
        return [
            f"the column {quoted(each.name)} {table} "
            + ("waits for an answer" if each.awaited else "is read anew")
            for each in self.shape.shown
            if each.id in self.read_anew
        ]

    @property
    def traces(self) -> dict[str, Trace]:
        """By source. A table that is gone keeps its last traces, in case it comes back."""
        now = {found.source: Trace(found.table.name, found.sketch) for found in self.tables}
        return now or self.known.traces


@dataclass
class StoragePlan:
    """Where each table of each source goes."""

    sources: list[tuple[str, Tables]]
    targets: list[Target]
    warnings: list[str]
    questions: list[Question]


def plan_storage(
    sources: list[tuple[str, Tables]],
    known: list[KnownTable],
    name_for: Callable[[str], str],
    max_tables: int | None = None,
    *,
    answers: Answers | None = None,
    prefix: str = "",
    lasting: bool = True,
) -> StoragePlan:
    """Assign the sources' tables to stored ones. `name_for` gives a new table its SQL name.

    Sources have distinct names. With `answers`, question keys use SQL names less their `prefix`,
    which never change. Tables are `lasting` if further versions may follow.
    """
    targets = _match_targets(sources, known)
    warnings = []
    if max_tables is not None and (refused := _over_limit(targets, max_tables)):
        left_out = set(refused)
        targets = [target for target in targets if target not in left_out]
        warnings.append(
            f"a site keeps at most {max_tables:,} tables, so these were not stored: "
            f"{quoted_list(target.shape.name for target in refused)}"
        )
    for target in targets:
        if target.is_new:
            target.known.sql_name = name_for(target.shape.name)
    builders = {each: FieldBuilder(each.known, each.tables) for each in targets if each.tables}
    by_source, questions = defaultdict(list), []
    for target, fields in builders.items():
        chooser = ReaderChooser(target.known, target.known.sql_name.removeprefix(prefix), answers)
        chooser.choose(fields, target.tables)
        target.read_anew = chooser.read_anew
        questions += chooser.questions
        for found in target.tables:
            by_source[found.source].append(found)
    sources = [(name, reread(tables, by_source[name])) for name, tables in sources]
    sql_names = {(f.source, f.table.name): t.known.sql_name for t in targets for f in t.tables}
    for target in targets:
        if builder := builders.get(target):
            first = target.tables[0]
            parent = sql_names.get((first.source, first.table.parent or ""))
            target.shape = _next_shape(target, builder.build(lasting=lasting), parent)
        else:
            target.shape = replace(target.known.shape, present=False, kept=target.known.kept)
        target.changes = _describe_changes(target)
        if builder and target.shape.kept and (left := builder.left_over):
            warnings.append(
                f"the table {quoted(target.shape.name)} has had over {MAX_FIELDS} columns, so "
                f"these are kept as JSON in {quoted(OTHERS)}: {quoted_list(left)}"
            )
    return StoragePlan(sources, targets, warnings, distinct_questions(questions))


def _match_targets(sources: list[tuple[str, Tables]], known: list[KnownTable]) -> list[Target]:
    matcher, targets = TableMatcher(), {id(each): Target(each, False, each.shape) for each in known}
    for each in known:
        matcher.add(each, [column.name for column in each.shape.shown])
    for name, tables in sources:
        scanned = scan_source(name, tables)
        matched = matcher.match(scanned)
        for found in scanned:
            if (stored := matched.get(found)) is None:
                table = found.table
                stored = KnownTable("", TableShape(table.name, table.kind, table.place, []), {}, {})
                matcher.add(stored, [column.name for column in table.columns])
                targets[id(stored)] = Target(stored, True, stored.shape)
            targets[id(stored)].tables.append(found)
    return list(targets.values())


def _over_limit(targets: list[Target], limit: int) -> list[Target]:
    """The new tables that there is no room for. Real tables come first, and then the longer."""
    old = [target for target in targets if not target.is_new]
    in_use = sum(bool(target.tables) and target.known.kept for target in old)
    # Tables that are gone or dropped still take a little room, so they have a limit too.
    free = max(min(limit - in_use, 5 * limit - len(old)), 0)
    new = [target for target in targets if target.is_new]
    new.sort(key=lambda t: (not t.shape.kind.is_data, -sum(table.rows for table in t.tables)))
    return new[free:]


def _next_shape(target: Target, fields: list[Field], parent: str | None) -> TableShape:
    table, known = target.tables[0].table, target.known
    shape = TableShape(table.name, table.kind, table.place, fields, known.shape.key, parent)
    return replace(shape, key=choose_key(shape, target.tables), kept=known.kept)


def quoted(name: str) -> str:
    """A gathered name, short enough for a message."""
    return f'"{name}"' if len(name) <= 60 else f'"{name[:59]}…"'


def quoted_list(names: Iterable[str]) -> str:
    """`"a", "b" and 3 more`"""
    return short_list([quoted(name) for name in names], _MAX_NAMED)


def _describe_changes(target: Target) -> list[str]:
    """Messages on changes of structure, leaving out the types of the fields that are read anew."""
    old, new = target.known.shape, target.shape
    table = f"the table {quoted(new.name)}"
    if target.is_new:
        return [f"{table} is new"]
    if not (old.kept or new.kept):
        return []
    if old.kept != new.kept:
        return [f"{table} is kept again" if new.kept else f"{table} is no longer kept"]
    if not new.present:
        return [f"{table} is gone; its history stays"] * old.present
    found = [f"{table} is back"] * (not old.present)
    # A table that several sources share has no one name or place.
    shared = len(target.tables) > 1 or len(target.known.traces) > 1
    has_moved = stable_name(old.place) != stable_name(new.place) or old.parent != new.parent
    if not shared and stable_name(old.name) != stable_name(new.name):
        found.append(f"the table {quoted(old.name)} is now called {quoted(new.name)}")
    elif not shared and has_moved:
        found.append(f"{table} has moved" + f" to {quoted(new.place)}" * bool(new.place))
    return found + [f"{table} {change}" for change in _column_changes(old, new, target.read_anew)]


def _column_changes(old: TableShape, new: TableShape, read_anew: Set[str]) -> Iterator[str]:
    before, now = ({each.id: each for each in shape.shown} for shape in (old, new))
    if added := [each for each in new.shown if each.id not in before]:
        yield f"has gained {_column_list(added)}"
    if lost := [each for each in old.shown if each.id not in now]:
        yield f"has lost {_column_list(lost)}; the old values stay"
    if [name for name in before if name in now] != [name for name in now if name in before]:
        yield "has its columns in another order"
    for each in new.shown:
        if (was := before.get(each.id)) is None or not was.slots or each.id in read_anew:
            continue
        kind, name = _TYPE_WORDS[each.type], quoted(each.name)
        if was.type is not each.type:
            yield f"now has {kind} in {name}, not {_TYPE_WORDS[was.type]}"
        elif ColumnType.TEXT in each.slots.keys() - was.slots.keys():
            slot = each.slots[ColumnType.TEXT]
            yield f"has text among the {kind} in {name}, which is kept in the SQL column {slot}"
    if old.key and old.key != new.key:
        how = quoted_list(each.name for each in new.key_fields) or "their values or place"
        yield f"now tells its rows apart by {how}, so each row's history starts anew"


def _column_list(fields: list[Field]) -> str:
    return f"the column{'s' * (len(fields) > 1)} {quoted_list(each.name for each in fields)}"
