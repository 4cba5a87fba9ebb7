"""Edits to a plan that keep its unions, and all references to its sources, in step."""

from collections.abc import Callable, Container
from dataclasses import replace
from itertools import count

from gatherer.config.names import caseless_name
from gatherer.views.graph import Node, PlanGraph
from gatherer.views.plan import (
    ChosenField,
    Filter,
    OutputColumn,
    Union,
    ViewPlan,
    ViewSource,
    same_name,
)


def free_name(wanted: str, taken: Container[str]) -> str:
    """`taken` holds names in lower case."""
    names = (f"{wanted} {number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if caseless_name(name) not in taken)


def free_node_name(plan: ViewPlan, wanted: str) -> str:
    return free_name(wanted[:90], {caseless_name(node.name) for node in plan.nodes})


def add_node(plan: ViewPlan, node: Node) -> ViewPlan:
    return replace(plan, nodes=(*plan.nodes, node))


def unite(plan: ViewPlan, peer: ViewSource, source: ViewSource) -> ViewPlan:
    """Add a source to the union of another. Whatever was joined to that one is joined to both."""
    outer = PlanGraph(plan).outermost(peer)
    if isinstance(outer, Union):
        union = replace(outer, members=(*outer.members, source.name), loose=True)
        return add_node(_swap(plan, outer, union), source)
    plan = add_node(plan, source)
    name = free_node_name(plan, f"{peer.name} and others" if peer.join else "All rows")
    union = Union(name, (peer.name, source.name), peer.master, loose=True)
    return add_node(_with_master_renamed(plan, peer.name, name), union)


def change_source(plan: ViewPlan, old: ViewSource, new: ViewSource) -> ViewPlan:
    """Replace a source. Its union follows it to another master, and references to a new name."""
    graph = PlanGraph(plan)
    changed = _swap(plan, old, new)
    if not same_name(old.master, new.master) and isinstance(union := graph.outermost(old), Union):
        others: list[Node] = [union, *graph.members(union)]
        for other in others:
            changed = _swap(changed, other, replace(other, master=new.master))
    if old.name == new.name or (changed.node(old.name) and not same_name(old.name, new.name)):
        return changed  # An imported plan may use a name twice.
    changed = _with_master_renamed(changed, old.name, new.name)
    return _with_columns_moved(
        _with_member_renamed(changed, old.name, new.name), old.name, new.name
    )


def change_fields(plan: ViewPlan, old: ViewSource, fields: tuple[ChosenField, ...]) -> ViewPlan:
    """Give a source other fields. Its identifiers and join follow those that are renamed."""
    by_original = {caseless_name(each.original): each.name for each in fields}
    names = {caseless_name(each.name) for each in fields}

    def follow(name: str) -> str | None:
        kept = name if caseless_name(name) in names else None
        return by_original.get(caseless_name(old.original_name(name)), kept)

    identifiers = tuple(map(follow, old.identifiers))
    join = old.join and replace(
        old.join, attributes=tuple((m, follow(own) or own) for m, own in old.join.attributes)
    )
    # Some of the identifiers would give several rows one identity.
    kept = tuple(filter(None, identifiers)) if all(identifiers) else ()
    return _swap(plan, old, replace(old, fields=fields, identifiers=kept, join=join))


def without_uses(plan: ViewPlan, name: str, fields: list[str]) -> ViewPlan:
    """Drop the filters and columns on some fields of a source, unless its union has others."""
    if PlanGraph(plan).peers(name)[1:]:
        return plan

    def stays(use: Filter | OutputColumn) -> bool:
        return not (same_name(use.source, name) and any(same_name(use.field, f) for f in fields))

    filters, columns = filter(stays, plan.filters), filter(stays, plan.columns)
    return replace(plan, filters=tuple(filters), columns=tuple(columns))


def move_column_up(plan: ViewPlan, number: int) -> ViewPlan:
    columns = list(plan.columns)
    if 0 < number < len(columns):
        columns.insert(number - 1, columns.pop(number))
    return replace(plan, columns=tuple(columns))


def removed_with(plan: ViewPlan, source: ViewSource) -> list[ViewSource]:
    """The sources that are joined to one, to any depth, and need it."""
    graph = PlanGraph(plan)
    found = [source]
    for each in found:
        outer = graph.outermost(each)
        if all(member in found for member in graph.members(outer)):
            found += [inner for inner in graph.joined_sources(outer) if inner not in found]
    return found[1:]


def remove_source(plan: ViewPlan, source: ViewSource) -> ViewPlan:
    """The plan without a source, what is joined to it alone, and their filters and columns."""
    for each in (*reversed(removed_with(plan, source)), source):
        # Dissolving a union may have changed the source's master.
        if isinstance(current := each if each in plan.nodes else plan.node(each.name), ViewSource):
            plan = _without(plan, current)
    return plan


def _without(plan: ViewPlan, source: ViewSource) -> ViewPlan:
    graph = PlanGraph(plan)
    outer = graph.outermost(source)
    peers = [each for each in graph.members(outer) if each != source]
    plan = _with_member_renamed(_swap(plan, source, None), source.name, None)
    if isinstance(outer, Union) and not peers[1:]:
        plan = _swap(plan, plan.node(outer.name) or outer, None)
        for peer in peers:
            plan = _swap(plan, peer, replace(peer, master=graph.master_name(peer)))
            plan = _with_master_renamed(plan, outer.name, peer.name)
        plan = _with_columns_moved(plan, outer.name, peers[0].name if peers else None)
    return _with_columns_moved(plan, source.name, peers[0].name if peers else None)


def _swap(plan: ViewPlan, old: Node, new: Node | None) -> ViewPlan:
    if old not in plan.nodes:
        return plan
    at = plan.nodes.index(old)
    return replace(plan, nodes=(*plan.nodes[:at], *filter(None, [new]), *plan.nodes[at + 1 :]))


def _map_nodes(plan: ViewPlan, change: Callable[[Node], Node]) -> ViewPlan:
    return replace(plan, nodes=tuple(map(change, plan.nodes)))


def _with_master_renamed(plan: ViewPlan, old: str, new: str) -> ViewPlan:
    return _map_nodes(plan, lambda n: replace(n, master=new) if same_name(n.master, old) else n)


def _with_member_renamed(plan: ViewPlan, old: str, new: str | None) -> ViewPlan:
    def rename(node: Node) -> Node:
        if not isinstance(node, Union):
            return node
        members = (new if same_name(name, old) else name for name in node.members)
        return replace(node, members=tuple(filter(None, members)))

    return _map_nodes(plan, rename)


def _with_columns_moved(plan: ViewPlan, old: str, new: str | None) -> ViewPlan:
    """Have the filters and columns of a source name another. With None, drop them."""
    filters = (
        replace(f, source=new or "") if same_name(f.source, old) else f for f in plan.filters
    )
    columns = (
        replace(c, source=new or "") if same_name(c.source, old) else c for c in plan.columns
    )
    return replace(
        plan,
        filters=tuple(each for each in filters if each.source),
        columns=tuple(each for each in columns if each.source),
    )
