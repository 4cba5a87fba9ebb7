"""The rules that a plan must keep, as far as they can be checked without a database."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

from gatherer.config.names import caseless_name, name_matches
from gatherer.config.schedules import Schedule
from gatherer.errors import InvalidError
from gatherer.views.filters import filter_error
from gatherer.views.graph import Node, PlanGraph
from gatherer.views.joiner import SCORE, SOURCE, STALE
from gatherer.views.plan import MatchMode, RefreshPolicy, Union, ViewPlan, ViewSource, same_name
from gatherer.views.records import SourceFields

MAX_NODES = 100
_NAME = re.compile(r"\w(?:[\w. -]{0,88}\w)?")


@dataclass(frozen=True)
class PlanError:
    """A broken rule, and the node that breaks it."""

    node: str | None
    text: str
    part: str | None = None
    """If it is not about a node: `filter 0` and so on, or `columns`."""
    missing: str | None = None
    """The field, if the error is that its source does not have it."""


def structure_errors(plan: ViewPlan) -> Iterator[PlanError]:
    if not name_matches(_NAME, plan.name):
        yield PlanError(
            None, "A view's name has up to 90 letters, digits, dots, hyphens and spaces."
        )
    if len(plan.nodes) > MAX_NODES:
        yield PlanError(None, f"A plan may have up to {MAX_NODES} sources.")
        return
    try:
        Schedule("@daily", plan.zone)
    except InvalidError as error:
        yield PlanError(None, str(error))
        return
    for name, count in Counter(caseless_name(node.name) for node in plan.nodes).items():
        if not 0 < len(name) <= 100:
            yield PlanError(None, "Each source needs a name, of up to 100 characters.")
        elif count > 1:
            yield PlanError(name, f"There are {count} sources named {name}; names ignore case.")
    graph = PlanGraph(plan)
    if cycle := [node.name for node in graph.cycle()]:
        yield PlanError(cycle[0], f"The sources form a cycle: {' → '.join([*cycle, cycle[0]])}.")
    if not any(source.join is None for source in plan.sources):
        yield PlanError(None, "A view needs a primary source.")
    for node in plan.nodes:
        own = _union_errors(graph, node) if isinstance(node, Union) else _source_errors(graph, node)
        yield from (PlanError(node.name, text) for text in (*_master_errors(graph, node), *own))
    for number, rule in enumerate(plan.filters):
        if text := _unknown_source(plan, rule.source, rule.field) or filter_error(rule):
            yield PlanError(None, text, f"filter {number}")
    texts = (_unknown_source(plan, each.source, each.field) for each in plan.columns)
    for text in (*filter(None, texts), *_name_errors([each.name for each in plan.columns])):
        yield PlanError(None, text, "columns")


def _unknown_source(plan: ViewPlan, name: str, field: str) -> str | None:
    return None if plan.node(name) else f"The column {field} is of an unknown source: {name}."


def _name_errors(names: list[str]) -> Iterator[str]:
    for name, count in Counter(map(caseless_name, names)).items():
        if not name:
            yield "Each column needs a name."
        elif name in (SOURCE, STALE) or name.startswith("_view_"):
            yield f"The column name {name} is Gatherer's own. Choose another."
        elif count > 1:
            yield f"There are {count} columns named {name}; names ignore case."


def _master_errors(graph: PlanGraph, node: Node) -> Iterator[str]:
    name, master = graph.master_name(node), graph.master(node)
    if name and master is None:
        yield f"The master of {node.name} is an unknown source: {name}."
    elif master and (unions := graph.unions_of(master)):
        yield (
            f"The master of {node.name}, {master.name}, is inside the union {unions[0].name}. "
            "Make the union the master."
        )
    if len(unions := graph.unions_of(node)) > 1:
        yield f"{node.name} is in two unions: {unions[0].name} and {unions[1].name}."


def _union_errors(graph: PlanGraph, union: Union) -> Iterator[str]:
    for name in union.members:
        if graph.plan.node(name) is None:
            yield f"The union {union.name} holds an unknown source: {name}."
        elif isinstance(graph.plan.node(name), Union):
            yield f"The union {union.name} holds the union {name}. List that one's sources."
    members = graph.members(union)
    if len({name.casefold() for name in union.members}) < max(len(union.members), 2):
        yield f"The union {union.name} needs two or more sources, each named once."
    kinds = {member.join is None for member in members}
    if len(kinds) > 1:
        yield f"The union {union.name} is mixed: it has both primary and dependent sources."
    elif kinds == {True} and union.master:
        yield f"The union {union.name} is mixed: it has primary sources, and yet a master."
    elif any(graph.master(member) != graph.master(union) for member in members):
        yield f"The sources of the union {union.name} must all have the same master."


def _source_errors(graph: PlanGraph, source: ViewSource) -> Iterator[str]:
    name, join = source.name, source.join
    if not source.site and not source.location:
        yield f"{name} needs a site to fetch."
    yield from _name_errors([each.name for each in source.fields])
    if source.is_stored and (source.location or source.per_key):
        yield f"{name} reads what is stored, so it cannot watch a file or be fetched for each key."
    if join and not graph.master_name(source):
        yield f"{name} is a dependent source, and needs a master."
    if join and not (join.attributes and all(map(all, join.attributes))):
        yield f"{name} needs join attributes: a field of its own for each one of its master."
    if join and not 0 < join.threshold <= 1:
        yield f"The threshold of {name} must be over 0, and at most 1."
    if not join and source.policy is RefreshPolicy.TRIGGERING:
        yield f"{name} is a primary source, so it has no master to trigger it."
    if source.location and (source.policy is not RefreshPolicy.PUSHING or source.per_key):
        yield f"{name} can watch a file only if it is pushing, and not fetched for each key."
    if source.policy is RefreshPolicy.POLLING and source.frequency is None:
        yield f"{name} is polled, and needs a frequency."
    elif source.frequency:
        try:
            source.frequency.schedule(graph.plan.zone)
        except InvalidError as error:
            yield f"The frequency of {name} is wrong. {error}"


def field_errors(plan: ViewPlan, known: Mapping[str, SourceFields]) -> Iterator[PlanError]:
    """Unknown fields and incompatible unions, among the sources whose fields are known."""
    graph = PlanGraph(plan)
    for source in plan.sources:
        uses = [(source, name) for name in (*source.identifiers, *source.own_attributes)]
        if master := graph.master(source):
            for name in source.master_attributes:
                uses += [(owner, name) for owner in _owners(graph, master, name, known)]
        for owner, name in uses:
            if text := _field_error(owner, name, known.get(owner.name), named_by=source.name):
                missing = None if known[owner.name].find(name) else name
                yield PlanError(source.name, text, missing=missing)
    for number, rule in enumerate(plan.filters):
        if text := _column_error(graph, rule.source, rule.field, known, named_by="A filter"):
            yield PlanError(None, text, f"filter {number}", rule.field)
    for column in plan.columns:
        named_by = f"The column {column.name}"
        if text := _column_error(graph, column.source, column.field, known, named_by=named_by):
            yield PlanError(None, text, "columns", column.field)
    for union in (node for node in plan.nodes if isinstance(node, Union) and not node.loose):
        members = [member.name for member in graph.members(union) if member.name in known]
        for one, other in combinations(members, 2):
            if not known[one].is_compatible(known[other]):
                has = (f"{name} has {', '.join(known[name].names)}" for name in (one, other))
                yield PlanError(
                    union.name, f"The union {union.name} is incompatible: {'; '.join(has)}."
                )


def lost_fields(
    graph: PlanGraph, source: ViewSource, known: Mapping[str, SourceFields]
) -> list[str]:
    """The fields of a source that the view uses, and that the source no longer has."""
    if (fields := known.get(source.name)) is None:
        return []
    outer, own = graph.outermost(source), (*source.identifiers, *source.own_attributes)
    implied = [SCORE, *(source.own_attributes if source.per_key else ())]
    return [
        name
        for name in graph.used_fields(source) or graph.key_fields(source)
        if not fields.find(name)
        and not any(same_name(name, each) for each in implied)
        and (name in own or source in _owners(graph, outer, name, known))
    ]


def _owners(
    graph: PlanGraph, node: Node, name: str, known: Mapping[str, SourceFields]
) -> list[ViewSource]:
    """The sources of a node that must have a field. In a loose union, one is enough."""
    members = graph.members(node)
    if isinstance(node, Union) and not node.loose:
        return members

    def may_have(source: ViewSource) -> bool:
        if source.fields:
            return any(same_name(each.name, name) for each in source.fields)
        return source.name not in known or bool(known[source.name].find(name))

    return list(filter(may_have, members)) or members


def _column_error(
    graph: PlanGraph, source: str, name: str, known: Mapping[str, SourceFields], *, named_by: str
) -> str | None:
    """A filter or a chosen column needs its field in one of its sources, nested or not."""
    peers = graph.peers(source)
    for peer in peers:
        is_similar = bool(peer.join and peer.join.match is MatchMode.SIMILAR)
        if not is_similar and any(same_name(name, own) for own in peer.own_attributes):
            return f"{named_by} names {name}, on which {peer.name} is joined. Take its master's."
        if (is_similar and name == SCORE) or peer.name not in known or known[peer.name].find(name):
            return None
    return _field_error(peers[0], name, known[peers[0].name], named_by=named_by) if peers else None


def _field_error(
    owner: ViewSource, name: str, fields: SourceFields | None, *, named_by: str
) -> str | None:
    if fields is None or not name:
        return None
    # A page for one key need not repeat that key.
    if owner.per_key and any(same_name(own, name) for own in owner.own_attributes):
        return None
    if (spelled := fields.find(name)) is None:
        return (
            f"{named_by} names an unknown field of {owner.name}: {owner.original_name(name)}. "
            f"Its fields are {', '.join(fields.names)}."
        )
    if spelled in fields.nested:
        return f"The field {spelled} of {owner.name} is nested, so it cannot join or identify."
    return None
