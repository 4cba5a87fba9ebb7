"""What to do with a site's mapping when its documents change shape."""

from dataclasses import replace

from dtd import names
from dtd.tree.structure import StructureTree, places_of
from mapper.products.mapping import FIELDS, Mapping, Part
from mapper.products.rows import steps_of

_NEVER_ADDED = ("id", "key", "details_id", "option")
"""These make a product's identity, so adding one would replace every product by a new one."""


def extended(mapping: Mapping, suggested: Mapping) -> Mapping:
    """A mapping with rules for the fields that had none. No existing rule changes."""
    if not mapping.parts:
        return suggested
    fresh = {(part.record, part.variants): part for part in suggested.parts}
    parts = []
    for part in mapping.parts:
        found = fresh.get((part.record, part.variants))
        parts.append(_with_new_fields(part, found) if found else part)
    wanted = {rule.lookup for part in parts for rules in part.fields.values() for rule in rules}
    lookups = {name: lookup for name, lookup in suggested.lookups.items() if name in wanted}
    return Mapping(tuple(parts), lookups | mapping.lookups)


def _with_new_fields(part: Part, found: Part) -> Part:
    taken = {r.path for name, rules in part.fields.items() if name != "key" for r in rules}
    added = {
        name: rules
        for name, rules in found.fields.items()
        if name not in (*part.fields, *_NEVER_ADDED) and taken.isdisjoint(r.path for r in rules)
    }
    fields = added | part.fields
    return replace(
        part,
        fields={name: fields[name] for name in FIELDS if name in fields},
        lists=found.lists | part.lists,
        ignore=tuple(dict.fromkeys((*part.ignore, *found.ignore))),
    )


def broken_fields(mapping: Mapping, before: StructureTree, now: StructureTree) -> dict[str, str]:
    """The fields that had a source in earlier documents and have none now, with that source."""
    had, has = _names_in(before), _names_in(now)
    broken = {}
    for part in mapping.parts[:1]:
        for name, rules in part.fields.items():
            paths = [
                (rule.path, {s["name"] for s in steps_of(rule.path or "") or ()}) for rule in rules
            ]
            lost = [path for path, steps in paths if path and steps <= had]
            if lost and not any(steps <= has for _, steps in paths):
                broken[name] = lost[0]
    return broken


def _names_in(tree: StructureTree) -> set[str]:
    places = places_of(tree)
    attributes = {f"@{names.local(key)}" for found in places.values() for key in found.attributes}
    return {names.local(name) for _, name in places} | attributes


def paths_of(mapping: Mapping) -> set[tuple[str, str, str | None]]:
    """Where a mapping looks for each field, whatever its reasons and confidence."""
    return {
        (part.record, name, rule.path)
        for part in mapping.parts
        for name, rules in part.fields.items()
        for rule in rules
    }
