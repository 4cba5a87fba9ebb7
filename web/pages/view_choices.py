"""What the form of the builder's open step offers. What the plan has is always on offer."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from zoneinfo import available_timezones

from gatherer.admin.view_drafts import Draft
from gatherer.config.names import caseless_name
from gatherer.store.extractors import all_extractors
from gatherer.store.sites import all_sites
from gatherer.views.editing import removed_with
from gatherer.views.plan import AUTO, Filter, OutputColumn, RefreshPolicy, ViewSource, same_name
from gatherer.views.plan_file import dump_plan
from gatherer.views.records import Record, value_of
from web.context import database
from web.pages import view_schedules
from web.pages.view_form import DROP, column_key
from web.pages.view_steps import COMPARISONS, MATCHES
from web.view_graph import draw

_SAMPLED_RECORDS = 200
_SUGGESTED_VALUES = 30


class FieldChoice(NamedTuple):
    """A column of a source, and what may become of it."""

    original: str
    name: str
    """Its name in the view. Empty if it is left out."""
    new_name: str
    """Its name as a column of its own."""
    example: str
    is_joined_on: bool

    @property
    def is_unused(self) -> bool:
        """Whether it is empty and left out, as most of a product's fields are."""
        return not (self.name or self.example)


def source_choices(draft: Draft, source: ViewSource) -> dict[str, Any]:
    graph, names = draft.graph, [each.name for each in draft.fields_of(source)]
    peers = graph.members(graph.outermost(source))
    earlier = peers[: peers.index(source)] if source in peers else []
    master, fields = graph.master(source), _field_choices(draft, source)
    policies = dict(view_schedules.POLICIES)
    if not source.join and source.policy is not RefreshPolicy.TRIGGERING:
        del policies[RefreshPolicy.TRIGGERING]
    found = {
        "fields": fields,
        "targets": list(dict.fromkeys(name for peer in earlier for name in draft.names_of(peer))),
        "replacements": {"": "Choose…"}
        | {
            f"={each.original}": f"{each.original} ({each.example[:30] or 'empty'})"
            for each in fields
        }
        | {DROP: "Stop using it"},
        "identifiers": _including(names, *source.identifiers),
        "own_names": _including(names, *source.own_attributes),
        "master_names": _including(
            draft.names_of(master) if master else [], *source.master_attributes
        ),
        "masters": _including((node.name for node in draft.masters_for(source)), source.master),
        "matches": MATCHES,
        "policies": policies,
        "rhythms": view_schedules.PRESETS,
        "days": view_schedules.DAYS,
        "times": view_schedules.frequency_values(source.frequency),
    }
    if not source.is_stored:
        saved = _including((each.name for each in all_extractors(database())), source.extractor)
        found["sites"] = _including((site.name for site in all_sites(database())), source.site)
        found["extractors"] = {AUTO: "Automatically"} | {n: n for n in saved if n != AUTO}
    return found


def removal_question(draft: Draft, source: ViewSource) -> str:
    names = ", ".join(each.name for each in removed_with(draft.plan, source))
    return f"Remove {source.name}, and the columns from {names} with it?" if names else ""


def _field_choices(draft: Draft, source: ViewSource) -> list[FieldChoice]:
    sample, current = draft.sample_of(source), draft.fields_of(source)
    taken = {caseless_name(each.name) for each in current}
    found = []
    for own in sample.names:
        name = next((each.name for each in current if same_name(each.original, own)), "")
        new_name = draft.new_column_name(source, own, taken - {caseless_name(name)})
        example = next(filter(None, (record.get(own) for record in sample.records)), "")
        is_key = any(same_name(name, each) for each in source.own_attributes if each)
        found.append(FieldChoice(own, name, new_name, _shown(example), is_key))
    return found


def filter_choices(draft: Draft, rule: Filter) -> dict[str, Any]:
    joiner = draft.preview.joiner
    name = joiner.column_name(rule.source, rule.field)
    columns = {
        column_key(rule if each.name == name else each): each.name
        for each in joiner.available_columns()
    }
    node = draft.plan.node(rule.source)
    records = joiner.master_records(draft.graph.outermost(node)) if node and name else []
    return {
        "column": column_key(rule),
        "columns": columns if name else {column_key(rule): f"{rule.field} (gone)"} | columns,
        "tests": COMPARISONS,
        "values": _values(records, rule.field)[:_SUGGESTED_VALUES],
    }


def column_choices(draft: Draft) -> dict[str, Any]:
    """The chosen columns and then the others: each one's key, label, name and tick."""
    joiner = draft.preview.joiner

    def label(column: OutputColumn) -> str:
        return joiner.column_name(column.source, column.field) or f"{column.field} (gone)"

    kept = [(column_key(each), label(each), each.name, True) for each in draft.plan.columns]
    shown = {label for _, label, _, _ in kept}
    others = (each for each in joiner.available_columns() if each.name not in shown)
    return {"columns": kept + [(column_key(each), each.name, each.name, False) for each in others]}


def advanced_choices(draft: Draft) -> dict[str, Any]:
    zones = sorted(zone for zone in available_timezones() if "/" in zone or zone == "UTC")
    return {"zones": zones, "xml": dump_plan(draft.plan), "drawing": draw(draft.plan)}


def _including(names: Iterable[str], *current: str | None) -> dict[str, str]:
    """Choices, in which the plan's own spelling of a name takes the place of any other."""
    given = [name for name in current if name]
    spelled = {caseless_name(name): name for name in given}
    offered = (name if name in given else spelled.get(caseless_name(name), name) for name in names)
    return {name: name for name in (*offered, *given)}


def _shown(value: object) -> str:
    parts = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    )
    return (str(value or "") if parts is None else ", ".join(map(_shown, parts)))[:80]


def _values(records: list[Record], name: str) -> list[str]:
    found = (value_of(record, name) for record in records[:_SAMPLED_RECORDS])
    return list(
        dict.fromkeys(each for each in found if isinstance(each, str) and 0 < len(each) <= 80)
    )
