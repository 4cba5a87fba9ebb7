"""A plan as the builder's list of steps, each in plain words, with what is wrong with it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from gatherer.admin.view_drafts import Draft
from gatherer.views.extraction import is_auto
from gatherer.views.graph import PlanGraph
from gatherer.views.plan import Comparison, MatchMode, Reads, Union, ViewPlan, ViewSource
from gatherer.views.plan_rules import PlanError, lost_fields

COMPARISONS = {
    Comparison.IS: "is",
    Comparison.IS_NOT: "is not",
    Comparison.CONTAINS: "contains",
    Comparison.LACKS: "does not contain",
    Comparison.OVER: "is more than",
    Comparison.AT_LEAST: "is at least",
    Comparison.UNDER: "is less than",
    Comparison.AT_MOST: "is at most",
    Comparison.FILLED: "is not empty",
    Comparison.EMPTY: "is empty",
}
MATCHES = {
    MatchMode.EXACT: "Exactly",
    MatchMode.FOLDED: "Ignoring case, accents and punctuation",
    MatchMode.SIMILAR: "Allowing small differences in spelling",
}


@dataclass
class Step:
    """One thing that a plan does."""

    kind: str
    """`source`, `filter` or `columns`."""
    number: int
    """Its index among the plan's nodes, or its filters."""
    verb: str
    subject: str = ""
    detail: str = ""
    source: ViewSource | None = None
    errors: list[str] = field(default_factory=list)
    """What keeps the view from being saved."""
    lost: list[str] = field(default_factory=list)
    """The fields of its source that the view uses, and that are gone."""

    @property
    def key(self) -> str:
        return "columns" if self.kind == "columns" else f"{self.kind} {self.number}"


def steps_of(plan: ViewPlan) -> list[Step]:
    graph = PlanGraph(plan)
    numbered = [(at, node) for at, node in enumerate(plan.nodes) if isinstance(node, ViewSource)]
    place = {source: at for at, source in reversed(numbered)}

    def order(pair: tuple[int, ViewSource]) -> tuple[bool, int]:
        peers = graph.members(graph.outermost(pair[1]))
        return bool(pair[1].join), min((place[peer] for peer in peers), default=pair[0])

    steps: list[Step] = []
    for number, source in sorted(numbered, key=order):
        verb = "Add rows from" if steps else "Start from"
        if source.join:
            peers = graph.members(graph.outermost(source))
            verb = "Also look in" if any(s.source in peers for s in steps) else "Add columns from"
        steps.append(Step("source", number, verb, source.name, _detail(source), source))
    for number, rule in enumerate(plan.filters):
        subject = f"{rule.field} {COMPARISONS[rule.test]} {rule.value}".strip()
        steps.append(Step("filter", number, "Keep rows where", subject))
    if plan.columns:
        names = ", ".join(column.name for column in plan.columns)
        steps.append(Step("columns", 0, "Choose and rename columns", detail=names))
    return steps


def checked_steps(draft: Draft) -> tuple[list[Step], list[str]]:
    """A draft's steps with their errors, and the errors that belong to no step."""
    steps, preview = steps_of(draft.plan), draft.preview
    general: list[str] = []
    for step in steps:
        if step.source:
            step.lost = lost_fields(draft.graph, step.source, preview.joiner.fields)
    lost = {name for step in steps for name in step.lost}
    for error in preview.errors if draft.plan.nodes else ():
        about = next((step for step in reversed(steps) if _is_about(draft.plan, step, error)), None)
        if error.missing is None:
            (about.errors if about else general).append(error.text)
        elif about and error.missing not in lost:  # Or else its source's step asks for it.
            about.errors.append(f"The rows have no column {error.missing} any more.")
    for step in steps:
        if step.source:
            step.errors = list(_in_plain_words(step, step.source))
    return steps, general


def columns_of_step(draft: Draft, step: Step | None) -> list[str]:
    """The columns of the preview that a join adds, or that a filter tests."""
    if step and step.source and step.source.join:
        fields = [(step.source.name, each.name) for each in draft.fields_of(step.source)]
    elif step and step.kind == "filter":
        rule = draft.plan.filters[step.number]
        fields = [(rule.source, rule.field)]
    else:
        return []
    column_name = draft.preview.joiner.column_name
    joined = list(filter(None, (column_name(*each) for each in fields)))
    chosen = [c.name for c in draft.plan.columns if column_name(c.source, c.field) in joined]
    return chosen if draft.plan.columns else joined


def _is_about(plan: ViewPlan, step: Step, error: PlanError) -> bool:
    node = plan.node(error.node) if error.node else None
    if isinstance(node, Union):
        return step.source in PlanGraph(plan).members(node)
    return step.source == node if node else step.key == error.part


def _in_plain_words(step: Step, source: ViewSource) -> Iterator[str]:
    """The errors that every unfinished step has are put without the terms of the plan's XML."""
    if not (source.site or source.location):
        yield "Choose the site whose pages it reads."
    elif source.join and not (source.join.attributes and all(map(all, source.join.attributes))):
        yield "Choose the two columns whose values must match."
    else:
        yield from step.errors


def _detail(source: ViewSource) -> str:
    origin = describe_origin(source)
    if not (source.join and source.join.attributes):
        return origin
    pairs = (m if m == own else f"{m} = {own}" for m, own in source.join.attributes)
    return f"{origin}, matched on {' and '.join(pairs)}"


def describe_origin(source: ViewSource) -> str:
    if source.location:
        return "A file on the server"
    if source.reads is Reads.DOCUMENTS:
        taught = "" if is_auto(source) else f", with the extractor {source.extractor}"
        return f"{'Pages' if taught else 'Feed or pages'} of {source.site or 'a site'}{taught}"
    kind = {Reads.PRODUCTS: "Products of", Reads.TABLE: "A table of", Reads.VIEW: "The view"}
    return f"{kind[source.reads]} {source.site}"
