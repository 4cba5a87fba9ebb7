"""Reads the form of the builder's open step into a draft. What is not changed stays as it is."""

import json
from dataclasses import replace
from enum import StrEnum
from typing import TypeVar

from werkzeug.datastructures import MultiDict

from gatherer.admin.view_drafts import Draft
from gatherer.config.names import caseless_name
from gatherer.errors import InvalidError
from gatherer.views import editing
from gatherer.views.filters import WITHOUT_VALUE
from gatherer.views.plan import (
    AUTO,
    ChosenField,
    Comparison,
    Filter,
    JoinRule,
    MatchMode,
    OutputColumn,
    RefreshPolicy,
    ViewSource,
    same_name,
)
from gatherer.views.plan_file import dump_plan, load_plan
from web.pages.view_schedules import read_frequency

Form = MultiDict[str, str]
_Choice = TypeVar("_Choice", bound=StrEnum)
DROP = "-"
"""For a column that is gone: stop using it. A column is given as `=` and its name."""


def clean_form(form: Form) -> Form:
    """A form without outer spaces, and without the characters that XML cannot hold."""
    return MultiDict(
        (
            name,
            "".join(
                c for c in text if (c >= " " or c in "\n\t") and c not in "\ufffe\uffff"
            ).strip(),
        )
        for name, text in form.items(multi=True)
    )


def read_source(draft: Draft, old: ViewSource, form: Form) -> None:
    name = form.get("node_name", "")
    if not name:
        raise InvalidError("node_name", "Give it a name.")
    if name != old.name and (other := draft.plan.node(name)) and other is not old:
        raise InvalidError("node_name", f"The view already has a source named {other.name}.")
    policy = _choice(form, "policy", RefreshPolicy)
    identifiers = tuple(form.getlist("identifiers"))
    is_polled = policy is RefreshPolicy.POLLING
    new = replace(
        old,
        name=name,
        site=form.get("site", old.site),
        extractor=form.get("extractor", old.extractor) or AUTO,
        identifiers=old.identifiers if set(identifiers) == set(old.identifiers) else identifiers,
        policy=policy,
        frequency=read_frequency(form, old.frequency)
        if is_polled
        else old.frequency
        if policy is old.policy
        else None,
        location=old.location if policy is RefreshPolicy.PUSHING and form.get("watch") else None,
        master=form.get("master", old.master) or None,
        join=old.join and _join(form, old.join),
    )
    fields = _fields(draft, old, form)
    plan = editing.change_source(draft.plan, old, new)
    if fields is not None:
        plan = editing.change_fields(plan, new, fields)
    gone = enumerate(form.getlist("gone"))
    dropped = [name for at, name in gone if form.get(f"from-{at}") == DROP]
    draft.change(editing.without_uses(plan, new.name, dropped))


def _join(form: Form, old: JoinRule) -> JoinRule:
    pairs = zip(form.getlist("master_field"), form.getlist("own_field"), strict=False)
    match = _choice(form, "match", MatchMode)
    threshold = (
        _threshold(form.get("threshold", "")) if match is MatchMode.SIMILAR else old.threshold
    )
    attributes = tuple(pair for pair in pairs if any(pair))
    required = form.get("unmatched") == "drop"
    return JoinRule(attributes, bool(form.get("per_key")), match, threshold, required)


def _threshold(text: str) -> float:
    try:
        percent = float(text)
    except ValueError:
        percent = 0
    if not 0 < percent <= 100:
        raise InvalidError("threshold", "The least similarity is a percentage, such as 85.")
    return round(percent / 100, 6)


def _fields(draft: Draft, source: ViewSource, form: Form) -> tuple[ChosenField, ...] | None:
    """The fields that the form takes from a source, or None if they are those that it has."""
    current = draft.fields_of(source)
    sent = {own: form.get(f"as-{at}", "") for at, own in enumerate(form.getlist("original"))}
    was = {own: next((f.name for f in current if same_name(f.original, own)), "") for own in sent}
    changes = [ChosenField(name, own) for own, name in sent.items() if name != was[own]]
    for at, name in enumerate(form.getlist("gone")):
        if chosen := form.get(f"from-{at}", ""):
            changes.append(ChosenField(name, "" if chosen == DROP else chosen[1:]))
    if not changes:
        return None
    fields = list(current)
    for change in changes:
        fields = _with_field(draft, source, fields, change)
    if not fields:
        raise InvalidError("original", "Take at least one column.")
    return tuple(fields)


def _with_field(
    draft: Draft, source: ViewSource, fields: list[ChosenField], change: ChosenField
) -> list[ChosenField]:
    """Fields after one change. A column that loses its name to another gets one of its own."""
    found, available = [], draft.sample_of(source).fields
    for each in fields:
        if same_name(each.original, change.original):
            found += [change] * bool(change.name)
        elif not same_name(each.name, change.name):
            found.append(each)
        elif change.original and available and available.find(each.original):
            taken = {caseless_name(other.name) for other in (*fields, change)}
            found.append(each._replace(name=draft.new_column_name(source, each.original, taken)))
    return found + [change] * (all(change) and change not in found)


def column_key(column: OutputColumn | Filter) -> str:
    return json.dumps([column.source, column.field], ensure_ascii=False)


def _column_from(key: str) -> tuple[str, str]:
    try:
        source, field = json.loads(key)
    except (ValueError, TypeError, RecursionError) as error:
        raise InvalidError("column", "The form is damaged. Open the view again.") from error
    return str(source), str(field)


def read_filter(draft: Draft, number: int, form: Form) -> None:
    test, filters = _choice(form, "test", Comparison), list(draft.plan.filters)
    value = "" if test in WITHOUT_VALUE else form.get("value", "")
    filters[number] = Filter(*_column_from(form.get("column", "")), test, value)
    draft.plan = replace(draft.plan, filters=tuple(filters))


def read_columns(draft: Draft, form: Form) -> None:
    columns = tuple(
        OutputColumn(*_column_from(key), form.get(f"name-{at}", ""))
        for at, key in enumerate(form.getlist("column"))
        if form.get(f"keep-{at}")
    )
    if not columns:
        raise InvalidError("column", "Keep at least one column.")
    draft.plan = replace(draft.plan, columns=columns)


def read_advanced(draft: Draft, form: Form) -> None:
    """Edited XML overrules the other fields."""
    if (text := form.get("xml", "")) != dump_plan(draft.plan).strip():
        try:
            draft.plan = load_plan(text)
        except InvalidError as error:
            raise InvalidError("xml", str(error)) from error
        return
    zone, incremental = form.get("zone") or "UTC", bool(form.get("incremental"))
    draft.plan = replace(draft.plan, zone=zone, incremental=incremental)


def _choice(form: Form, name: str, choices: type[_Choice]) -> _Choice:
    try:
        return choices(form.get(name, ""))
    except ValueError as error:
        raise InvalidError(name, f"The {name} must be one of: {', '.join(choices)}.") from error
