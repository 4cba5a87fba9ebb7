"""What to do with a site's mapping when its documents change shape."""

from dataclasses import replace
from typing import NamedTuple

from dtd import names
from dtd.tree.structure import StructureTree, places_of
from mapper.products.mapping import FIELDS, Mapping, Part
from mapper.products.rows import steps_of

_DECIDE_THE_OFFER = (
    "price",
    "sale_price",
    "sale_end",
    "sale_period",
    "sale_active",
    "hidden",
    "visible",
)
_NEVER_ADDED = ("id", "key", "details_id", "option", "include")
"""These decide which products there are, so adding one could replace or drop them all."""


def extended(mapping: Mapping, suggested: Mapping) -> Mapping:
    """A mapping with rules for what it had none for. No existing rule changes or loses its turn."""
    fresh = {(part.record, part.variants): part for part in suggested.parts}
    parts = []
    for part in mapping.parts:
        found = fresh.get((part.record, part.variants))
        parts.append(_with_new_fields(part, found) if found else part)
    records = {part.record for part in mapping.parts}
    if records <= {part.record for part in suggested.parts}:  # Else a record was only renamed.
        parts += [part for part in suggested.parts if part.record not in records]
    wanted = {rule.lookup for part in parts for rules in part.fields.values() for rule in rules}
    lookups = {name: lookup for name, lookup in suggested.lookups.items() if name in wanted}
    return Mapping(tuple(parts), lookups | mapping.lookups)


def _with_new_fields(part: Part, found: Part) -> Part:
    taken = {r.path for name, rules in part.fields.items() if name != "key" for r in rules}
    fields = dict(part.fields)
    for name, rules in found.fields.items():
        own = part.fields.get(name, ())
        new = tuple(rule for rule in rules if rule.path not in taken)
        # A fallback is added only where the matcher, too, still wants the old source.
        if new and name not in _NEVER_ADDED and {r.path for r in own} <= {r.path for r in rules}:
            fields[name] = own + new
    return replace(
        part,
        fields={name: fields[name] for name in FIELDS if name in fields},
        lists=found.lists | part.lists,
        ignore=tuple(dict.fromkeys((*part.ignore, *found.ignore))),
    )


class Drift(NamedTuple):
    """How far documents have moved from their mapping."""

    breaks_mapping: bool
    cause: str | None
    repair: Mapping | None


def assess(
    mapping: Mapping, suggested: Mapping, before: StructureTree, now: StructureTree
) -> Drift:
    """Compare a mapping with what the matcher makes of documents whose structure has changed."""
    had, has = _names_in(before), _names_in(now)
    unused = _sources(suggested) - _sources(mapping)
    repair = suggested if unused else None
    if lost := _lost_fields(mapping, had, has):
        listed = ", ".join(f"{name} (`{path}`)" for name, path in lost.items())
        # If nothing has taken their place, the shop has simply stopped giving those fields.
        if any(name in lost for _, name, _ in unused):
            return Drift(True, f"the documents no longer have the mapping's {listed}", repair)
    for part in suggested.parts:
        if (
            part.variants
            and not _steps(part.variants) <= had
            and (part.record, "variants", part.variants) in unused
        ):
            return Drift(True, f"the products now have variants (`{part.variants}`)", repair)
    grown = extended(mapping, suggested)
    for _, name, path in sorted(_sources(grown) - _sources(mapping)):
        if name in _DECIDE_THE_OFFER and not _steps(path) <= had:
            return Drift(
                True,
                f"`{path}` is new and looks like {name}, but the mapping does not use it",
                grown,
            )
    return Drift(False, None, repair if has - had else None)


def _lost_fields(mapping: Mapping, had: set[str], has: set[str]) -> dict[str, str]:
    """The fields that had a source in earlier documents and have none now, with that source."""
    lost = {}
    for part in mapping.parts[:1]:
        for name, rules in part.fields.items():
            old = [rule.path for rule in rules if rule.path and _steps(rule.path) <= had]
            if old and not any(_steps(rule.path) <= has for rule in rules):
                lost[name] = old[0]
    return lost


def _steps(path: str | None) -> set[str]:
    return {step["name"] for step in steps_of(path or "") or ()}


def _names_in(tree: StructureTree) -> set[str]:
    places = places_of(tree)
    attributes = {f"@{names.local(key)}" for found in places.values() for key in found.attributes}
    return {names.local(name) for _, name in places} | attributes


def _sources(mapping: Mapping) -> set[tuple[str, str, str]]:
    """Where a mapping looks for each field, whatever its reasons and confidence."""
    return {
        (part.record, name, rule.path or "")
        for part in mapping.parts
        for name, rules in part.fields.items()
        for rule in rules
    } | {(part.record, "variants", part.variants) for part in mapping.parts if part.variants}
