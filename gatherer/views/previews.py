"""What a plan gives for samples of its sources: the first rows, and what each step does."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from gatherer.views.graph import Node, PlanGraph
from gatherer.views.joiner import JoinedRow, Joiner
from gatherer.views.plan import MatchMode, ViewPlan, ViewSource
from gatherer.views.plan_check import reference_errors
from gatherer.views.plan_rules import MAX_NODES, PlanError, field_errors, structure_errors
from gatherer.views.records import Record, key_of, narrowed
from gatherer.views.samples import Sample, Sampler

_PRIMARY_RECORDS, _FOR_SIMILAR_JOINS, _FOR_FETCHED_KEYS = 2000, 200, 5
_MAX_KEYS = 20
_MAX_JOINED_ROWS = 10_000
_SHOWN_ROWS = 20
_SHOWN_MISSES = 3


@dataclass(frozen=True)
class MatchCount:
    """How many of a master's records a join matches."""

    matched: int
    total: int
    misses: list[str]
    """The first few keys that have no match."""
    repeated: int
    """How many have several matches, and so give several rows."""


@dataclass
class ViewPreview:
    """A plan's first rows. A plan that breaks rules is previewed as far as it can be."""

    joiner: Joiner
    errors: list[PlanError] = field(default_factory=list)
    """What keeps the plan from being saved."""
    samples: dict[str, Sample] = field(default_factory=dict)
    """By source."""
    columns: list[str] = field(default_factory=list)
    rows: list[Record] = field(default_factory=list)
    total: int = 0
    partial: bool = False
    """Whether the counts are of a part of the records."""
    matches: dict[str, MatchCount] = field(default_factory=dict)
    """By dependent source or union."""
    filtered: list[tuple[int, int]] = field(default_factory=list)
    """For each filter, how many rows it keeps, and of how many."""


def preview(sampler: Sampler, plan: ViewPlan, earlier: Mapping[str, list[str]]) -> ViewPreview:
    """`earlier` are the sources' fields at the last refresh, some of which a sample may lack."""
    found = ViewPreview(Joiner(plan), list(structure_errors(plan)))
    if len(plan.nodes) > MAX_NODES:
        return found
    unreadable = set()
    for source in plan.sources:
        texts = list(reference_errors(sampler.database, plan, source))
        found.errors += (PlanError(source.name, text) for text in texts)
        unreadable |= {source} if texts else set()
    graph = found.joiner.graph
    if graph.cycle():
        return found
    with ThreadPoolExecutor(8) as pool:
        for stage in graph.stages():
            keys = [found.joiner.keys_for(each) if each.per_key else [()] for each in stage]
            found.partial |= any(len(each) > _MAX_KEYS for each in keys)
            futures = [
                None if source in unreadable else pool.submit(sampler.sample, plan, source, own)
                for source, own in zip(stage, (each[:_MAX_KEYS] for each in keys), strict=True)
            ]
            for source, future in zip(stage, futures, strict=True):
                _add(
                    found,
                    source,
                    future.result() if future else Sample({}),
                    earlier.get(source.name, []),
                )
    found.errors = list(dict.fromkeys([*found.errors, *field_errors(plan, found.joiner.fields)]))
    found.matches = {
        node.name: _match_count(found.joiner, node, master)
        for node in plan.nodes
        if not graph.unions_of(node) and (master := graph.master(node))
    }
    _join(found)
    return found


def _add(found: ViewPreview, source: ViewSource, sample: Sample, earlier: list[str]) -> None:
    limit = None if source.join else _primary_limit(found.joiner.graph)
    found.samples[source.name] = sample
    found.partial |= sample.is_cut or len(sample.records) > (limit or len(sample.records))
    answers = {
        key: replace(answer, records=[narrowed(r, source.fields) for r in answer.records[:limit]])
        for key, answer in sample.answers.items()
    }
    fields = sample.fields and sample.fields.narrowed(source.fields)
    if fields and not sample.declared and (source.per_key or sample.is_cut):
        fields = replace(fields, names=list(dict.fromkeys([*fields.names, *earlier])))
    found.joiner.add(source, answers, fields)


def _primary_limit(graph: PlanGraph) -> int:
    joins = [source.join for source in graph.plan.sources if source.join]
    if any(join.per_key for join in joins):
        return _FOR_FETCHED_KEYS
    is_slow = any(join.match is MatchMode.SIMILAR for join in joins)
    return _FOR_SIMILAR_JOINS if is_slow else _PRIMARY_RECORDS


def _match_count(joiner: Joiner, node: Node, master: Node) -> MatchCount:
    records = joiner.master_records(master)
    counts = [joiner.count_matches(node, record) for record in records]
    missed = [record for record, count in zip(records, counts, strict=True) if not count]
    names = next((each.master_attributes for each in joiner.graph.members(node)), [])
    keys = dict.fromkeys(filter(None, (key_of(record, names) for record in missed)))
    misses = [", ".join(key) for key in list(keys)[:_SHOWN_MISSES]]
    return MatchCount(len(records) - len(missed), len(records), misses, sum(n > 1 for n in counts))


def _join(found: ViewPreview) -> None:
    columns, rows = found.joiner.joined_rows(_MAX_JOINED_ROWS)
    found.partial |= len(rows) == _MAX_JOINED_ROWS
    for test in found.joiner.row_tests():
        before, rows = len(rows), list(filter(test, rows))
        found.filtered.append((len(rows), before))
    found.total = len(rows)
    found.columns, rows = found.joiner.with_chosen_columns(columns, _spread(rows))
    found.rows = [row.values for row in rows]


def _spread(rows: list[JoinedRow]) -> list[JoinedRow]:
    """The first rows of each primary source, so that all of a union's members are seen."""
    by_source: dict[str, list[JoinedRow]] = {}
    for row in rows:
        by_source.setdefault(row.source, []).append(row)
    if len(rows) <= _SHOWN_ROWS:
        return rows
    share = max(_SHOWN_ROWS // len(by_source), 2)
    return [row for own in by_source.values() for row in own[:share]]
