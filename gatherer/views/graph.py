"""A plan as a graph, in which data flows from masters and members to what is built on them."""

from functools import cached_property

import networkx as nx

from gatherer.views.plan import Union, ViewPlan, ViewSource, same_name

Node = ViewSource | Union


class PlanGraph:
    """The dependencies among a plan's nodes. Names that it does not define are left out."""

    def __init__(self, plan: ViewPlan) -> None:
        self.plan = plan
        self._edges: nx.DiGraph[Node] = nx.DiGraph()
        self._edges.add_nodes_from(plan.nodes)
        for node in plan.nodes:
            inputs = self.members(node) if isinstance(node, Union) else [self.master(node)]
            self._edges.add_edges_from((each, node) for each in inputs if each)

    def members(self, node: Node) -> list[ViewSource]:
        """A union's sources, or a source itself."""
        if isinstance(node, ViewSource):
            return [node]
        return [each for each in map(self.plan.node, node.members) if isinstance(each, ViewSource)]

    def unions_of(self, node: Node) -> list[Union]:
        """The unions that hold a node. The rules allow one."""
        unions = (each for each in self.plan.nodes if isinstance(each, Union))
        return [each for each in unions if any(same_name(name, node.name) for name in each.members)]

    def outermost(self, node: Node) -> Node:
        """The union that holds a node, or else the node itself."""
        return next(iter(self.unions_of(node)), node)

    def peers(self, name: str) -> list[ViewSource]:
        """The sources that share their columns with a named node."""
        node = self.plan.node(name)
        return self.members(self.outermost(node)) if node else []

    def key_fields(self, source: ViewSource) -> list[str]:
        """The fields of a source that identify, join or filter rows."""
        joined = self.joined_sources(self.outermost(source))
        names = [*source.identifiers, *source.own_attributes]
        names += [name for each in joined for name in each.master_attributes]
        names += [each.field for each in self.plan.filters if source in self.peers(each.source)]
        return list(dict.fromkeys(filter(None, names)))

    def used_fields(self, source: ViewSource) -> list[str] | None:
        """The fields of a source that the view needs or shows. None if it takes whatever comes."""
        if self.plan.columns:
            shown = [each.field for each in self.plan.columns if source in self.peers(each.source)]
        elif source.fields:
            shown = [each.name for each in source.fields]
        else:
            return None
        used = dict.fromkeys([*self.key_fields(source), *shown])
        taken = {each.name.casefold() for each in source.fields}
        return [name for name in used if not taken or name.casefold() in taken]

    def master_name(self, node: Node) -> str | None:
        """The name of a node's master. A union and its members can inherit it from each other."""
        if isinstance(node, Union):
            named = (m.master for m in self.members(node) if not same_name(m.master, node.name))
            return node.master or next(filter(None, named), None)
        union = next(iter(self.unions_of(node)), None)
        if node.join and union and (not node.master or same_name(node.master, union.name)):
            return self.master_name(union)
        return node.master

    def master(self, node: Node) -> Node | None:
        name = self.master_name(node)
        return self.plan.node(name) if name else None

    def dependents(self, node: Node | None) -> list[Node]:
        """The nodes that are joined to a node. For None, those that rows start from."""
        return self._dependents.get(node.name if node else None, [])

    def joined_sources(self, node: Node) -> list[ViewSource]:
        """A node's dependents, with each union replaced by its members."""
        return [source for each in self.dependents(node) for source in self.members(each)]

    @cached_property
    def _dependents(self) -> dict[str | None, list[Node]]:
        found: dict[str | None, list[Node]] = {}
        for node in self.plan.nodes:
            if not self.unions_of(node):
                master = self.master(node)
                found.setdefault(master.name if master else None, []).append(node)
        return found

    def cycle(self) -> list[Node]:
        return next(iter(nx.simple_cycles(self._edges)), [])

    def stages(self) -> list[list[ViewSource]]:
        """The sources in the order of fetching. Those of one stage are independent."""
        order = self.plan.nodes.index
        stages = (sorted(each, key=order) for each in nx.topological_generations(self._edges))
        return [
            found for each in stages if (found := [n for n in each if isinstance(n, ViewSource)])
        ]
