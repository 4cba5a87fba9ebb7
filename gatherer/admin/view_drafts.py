"""A view that is being built. Each new source gets suggested columns, and a suggested join."""

import re
from dataclasses import replace
from itertools import takewhile

from gatherer.admin.view_sources import AvailableSource
from gatherer.admin.views import preview_view
from gatherer.config.names import caseless_name
from gatherer.errors import InvalidError
from gatherer.store.runs import SUCCESSFUL, last_run
from gatherer.views import editing
from gatherer.views.graph import Node, PlanGraph
from gatherer.views.plan import (
    ChosenField,
    Filter,
    JoinRule,
    OutputColumn,
    ViewPlan,
    ViewSource,
    same_name,
)
from gatherer.views.previews import ViewPreview
from gatherer.views.rows import columns_of, table_of
from gatherer.views.samples import Sample, Sampler
from gatherer.views.store import View, all_views
from gatherer.views.suggestions import column_texts, match_columns, name_likeness, suggest_join
from gatherer.views.usual_fields import with_usual_fields

EMPTY_PLAN = ViewPlan("", (), prefix_primaries=False)
_COMPARED_RECORDS = 2000


class Draft:
    """A plan and its preview. Nothing is stored until it is given to `save_view`."""

    def __init__(self, sampler: Sampler, plan: ViewPlan, view: View | None = None) -> None:
        self.plan, self.view = plan, view
        """The view that it will replace."""
        self._sampler = sampler
        self._preview: tuple[ViewPlan, ViewPreview] | None = None

    @property
    def preview(self) -> ViewPreview:
        # The name decides only whether the view would be built on itself.
        plan = replace(self.plan, name=self.view.name if self.view else "draft 0")
        if self._preview is None or self._preview[0] != plan:
            self._preview = plan, preview_view(self._sampler, plan, self.view)
        return self._preview[1]

    @property
    def graph(self) -> PlanGraph:
        return PlanGraph(self.plan)

    def suggested_name(self) -> str:
        """Such as `north and south with cards`."""
        rows, joined = (
            " and ".join(s.name for s in self.plan.sources if bool(s.join) == is_joined)
            for is_joined in (False, True)
        )
        text = re.sub(r"[^\w. -]+", " ", f"{rows} with {joined}" if joined else rows)
        taken = {caseless_name(view.name) for view in all_views(self._sampler.database)}
        return editing.free_name(" ".join(text.split())[:80].strip(" .-") or "View", taken)

    def sample_of(self, source: ViewSource) -> Sample:
        return self.preview.samples.get(source.name, Sample({}))

    def fields_of(self, source: ViewSource) -> tuple[ChosenField, ...]:
        """The fields that a source gives, whether or not the plan lists them."""
        return source.fields or tuple(ChosenField(n, n) for n in self.sample_of(source).names)

    def names_of(self, node: Node) -> list[str]:
        fields = (each for source in self.graph.members(node) for each in self.fields_of(source))
        return list({caseless_name(each.name): each.name for each in fields}.values())

    def new_column_name(self, source: ViewSource, original: str, taken: set[str]) -> str:
        """A name for a field that is to share its column with no earlier source of its union."""
        earlier = takewhile(lambda peer: peer != source, self.graph.peers(source.name))
        taken = taken | {caseless_name(name) for peer in earlier for name in self.names_of(peer)}
        is_taken = caseless_name(original) in taken
        return editing.free_name(f"{source.name}.{original}" if is_taken else original, taken)

    def dropped_columns(self) -> list[str]:
        """The columns of the saved view that the draft would not give."""
        table = self.view and table_of(self._sampler.database, self.view)
        if not (table and self.view and self.plan != self.view.plan):
            return []
        kept = set(map(caseless_name, self.preview.columns))
        return [name for name in columns_of(table) if caseless_name(name) not in kept]

    def masters_for(self, source: ViewSource | None) -> list[Node]:
        """The nodes that a source could be joined to."""
        graph = self.graph
        below = [*graph.peers(source.name)] if source else []
        for each in below:
            below += [s for s in graph.joined_sources(graph.outermost(each)) if s not in below]
        outer = dict.fromkeys(graph.outermost(s) for s in self.plan.sources if s not in below)
        return list(outer)

    def add_rows(self, chosen: AvailableSource) -> ViewSource:
        """Start from a source, or put its rows under the others."""
        if chosen.parameters:
            raise InvalidError("source", f"{chosen.source.name} can only add columns to rows.")
        first = next((source for source in self.plan.sources if not source.join), None)
        source = self._with_usual_fields(self._named(chosen), first)
        if first is None:
            self.change(editing.add_node(self.plan, source))
        else:
            self.change(editing.unite(self.plan, first, self._matched(source, first)))
        return self._source(source.name)

    def add_columns(self, chosen: AvailableSource) -> ViewSource:
        """Join a source, on the columns that suit best."""
        if not (masters := self.masters_for(None)):
            raise InvalidError("source", "Start from a source, and then add columns to its rows.")
        source = self._named(chosen)
        source = source if chosen.parameters else self._with_usual_fields(source)
        self.change(editing.add_node(self.plan, self._joined(source, chosen, masters)))
        return self._source(source.name)

    def add_alternative(self, peer: ViewSource, chosen: AvailableSource) -> ViewSource:
        """Join a source that fills the same columns as another joined one."""
        master = self.graph.master(peer)
        if master is None or peer.join is None:
            raise InvalidError("source", f"First choose the rows that {peer.name} is joined to.")
        source = self._named(chosen)
        if not chosen.parameters:
            source = self._matched(self._with_usual_fields(source), peer)
        source = self._joined(source, chosen, [master])
        join = source.join and replace(source.join, required=peer.join.required)
        self.change(editing.unite(self.plan, peer, replace(source, join=join)))
        return self._source(source.name)

    def replace_source(self, old: ViewSource, chosen: AvailableSource) -> ViewSource:
        """Read something else in a source's place, with its columns under the old names."""
        if chosen.parameters and not old.join:
            raise InvalidError("source", f"{chosen.source.name} can only add columns to rows.")
        is_saved = bool(self.view and self.view.plan.node(old.name))
        # Rows show their source's name, so one that came from a site goes with that site.
        is_own_name = not old.name.startswith(old.site or old.extractor)
        keeps_name = is_own_name or (is_saved and (old.join or chosen.source.site == old.site))
        name = old.name if keeps_name else self._named(chosen, without=old).name
        new = replace(chosen.source, name=name)
        master, needed = self.graph.master(old), self._needed_fields(old)
        if not chosen.parameters:
            new = self._with_usual_fields(new, old if is_saved else None)
            if is_saved or needed or self.graph.unions_of(old):
                new = self._matched(new, old, needed)
        if old.join and self._can_keep_join(old, new, chosen):
            new = replace(new, master=old.master, join=old.join)
        elif old.join:
            new = self._joined(new, chosen, [master] if master else self.masters_for(old))
        self.change(editing.change_source(self.plan, old, new), shows_new=not is_saved)
        return self._source(name)

    def add_filter(self) -> int:
        """Add a filter that still needs its value. Returns its number."""
        if not (columns := self.preview.joiner.available_columns()):
            raise InvalidError("source", "There are no columns to filter by yet.")
        rule = Filter(columns[0].source, columns[0].field)
        self.plan = replace(self.plan, filters=(*self.plan.filters, rule))
        return len(self.plan.filters) - 1

    def change(self, plan: ViewPlan, *, shows_new: bool = True) -> None:
        """Take a plan with other sources. Any choice of columns loses and gains with them."""
        if not plan.columns or plan == self.plan:
            self.plan = plan
            return
        before, self.plan = self.preview.joiner, plan
        after = self.preview.joiner
        kept = [
            each
            for each in plan.columns
            if after.column_name(each.source, each.field)
            or not (shows_new and before.column_name(each.source, each.field))
        ]
        chosen = {after.column_name(each.source, each.field) for each in kept}
        for each in after.available_columns() if shows_new else ():
            if not before.column_name(each.source, each.field) and each.name not in chosen:
                name = editing.free_name(each.name, {caseless_name(c.name) for c in kept})
                kept.append(OutputColumn(each.source, each.field, name))
        self.plan = replace(plan, columns=tuple(kept))

    def _can_keep_join(self, old: ViewSource, new: ViewSource, chosen: AvailableSource) -> bool:
        if not old.own_attributes or old.per_key != bool(chosen.parameters):
            return False
        if old.per_key:
            return len(old.own_attributes) == len(chosen.parameters)
        fields = self._sample_alone(new).fields
        return not fields or all(map(fields.narrowed(new.fields).find, old.own_attributes))

    def _source(self, name: str) -> ViewSource:
        return next(source for source in self.plan.sources if source.name == name)

    def _named(self, chosen: AvailableSource, without: ViewSource | None = None) -> ViewSource:
        others = replace(self.plan, nodes=tuple(n for n in self.plan.nodes if n != without))
        return replace(chosen.source, name=editing.free_node_name(others, chosen.source.name))

    def _sample_alone(self, source: ViewSource) -> Sample:
        alone = replace(source, identifiers=(), master=None, join=None, fields=())
        return self._sampler.sample(ViewPlan("", (alone,)), alone)

    def _with_usual_fields(self, source: ViewSource, peer: ViewSource | None = None) -> ViewSource:
        shared = self.names_of(self.graph.outermost(peer)) if peer else []
        return with_usual_fields(source, self._sample_alone(source), shared)

    def _needed_fields(self, source: ViewSource) -> list[str]:
        """The fields of a source that other steps name."""
        join = source.join and replace(source.join, attributes=())
        bare = replace(source, identifiers=(), fields=(), join=join)
        graph = PlanGraph(editing.change_source(self.plan, source, bare))
        names = graph.used_fields(bare) or graph.key_fields(bare)
        if not self.graph.unions_of(source):
            return names
        given = *self._last_fields(source), *(each.name for each in self.fields_of(source))
        return [name for name in names if not given or any(same_name(name, g) for g in given)]

    def _matched(
        self, source: ViewSource, peer: ViewSource, needed: list[str] | None = None
    ) -> ViewSource:
        """A source whose fields are named as those of another, and of that one's union."""
        outer, sample = self.graph.outermost(peer), self._sample_alone(source)
        names = [*self.names_of(outer), *(needed or ())]
        if needed is not None:
            names += self._last_fields(peer)
        records = self.preview.joiner.master_records(outer)[:_COMPARED_RECORDS]
        taken = [each.name for each in source.fields] or sample.names
        existing = column_texts({caseless_name(name): name for name in names}.values(), records)
        matched = match_columns(existing, column_texts(taken, sample.records[:_COMPARED_RECORDS]))
        fields = [ChosenField(matched.get(name, name), name) for name in taken]
        # What cannot be matched stays in the list, so that the admin is asked for it.
        given = {caseless_name(each.name) for each in fields}
        fields += [ChosenField(n, n) for n in needed or () if caseless_name(n) not in given]
        if not source.fields and fields == [ChosenField(name, name) for name in taken]:
            return source
        plan = editing.change_fields(ViewPlan("", (source,)), source, tuple(fields))
        return plan.sources[0]

    def _last_fields(self, source: ViewSource) -> list[str]:
        """The fields that a source had in the saved view, as it may be unreadable now."""
        run = self.view and last_run(self._sampler.database, self.view.site.id, *SUCCESSFUL)
        return run.report.source_fields.get(source.name, []) if run else []

    def _joined(
        self, source: ViewSource, chosen: AvailableSource, masters: list[Node]
    ) -> ViewSource:
        if chosen.parameters:
            return self._looked_up(source, list(chosen.parameters), masters)
        sample = self._sample_alone(source)
        names = {each.original: each.name for each in source.fields}
        texts = column_texts(names or sample.names, sample.records)
        own = {names.get(name, name): values for name, values in texts.items()}
        found = []
        for master in masters:
            records = self.preview.joiner.master_records(master)
            if suggested := suggest_join(column_texts(self.names_of(master), records), own):
                found.append((suggested, master))
        if not found:
            return replace(source, master=masters[0].name if masters else None, join=JoinRule(()))
        best, master = max(found, key=lambda pair: pair[0].score)
        join = JoinRule(((best.master, best.own),), match=best.match)
        return replace(source, master=master.name, join=join)

    def _looked_up(
        self, source: ViewSource, parameters: list[str], masters: list[Node]
    ) -> ViewSource:
        """A source that is fetched for each key, with a column for each of its parameters."""

        def likeness(master: Node, parameter: str) -> tuple[float, str]:
            scored = ((name_likeness(name, parameter), name) for name in self.names_of(master))
            return max(scored, key=lambda pair: pair[0], default=(0, ""))

        master = max(
            masters, key=lambda m: sum(likeness(m, p)[0] for p in parameters), default=None
        )
        best = {each: likeness(master, each) if master else (0, "") for each in parameters}
        pairs = tuple((name if score else "", each) for each, (score, name) in best.items())
        return replace(
            source, master=master.name if master else None, join=JoinRule(pairs, per_key=True)
        )
