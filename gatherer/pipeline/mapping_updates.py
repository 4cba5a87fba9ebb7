"""Updates a site's mapping when its documents or the matcher change."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from dtd import names
from dtd.inference.structure import StructureTree, places_of
from mapper.products.mapping import FIELDS, Lookup, Mapping, Part, Rule, sort_fields
from mapper.products.path_names import path_text
from mapper.products.rows import parse_steps

_NEVER_ADDED = ("id", "key", "details_id", "option", "include")
"""These decide which products there are, so adding one could replace or drop them all."""

_NOT_MONEY = {
    *_NEVER_ADDED,
    *("title", "url", "image", "brand", "gtin", "mpn", "category", "subcategory", "description"),
    *("availability", "stock", "condition", "variant_group", "visible", "hidden", "changes_only"),
    *("seller", "tracking_url", "attribute"),
}
_MONEY = tuple(name for name in FIELDS if name not in _NOT_MONEY)
_OFFER_FIELDS = {*_MONEY, "hidden", "visible"} - {
    name for name in _MONEY if name.startswith(("regular", "shipping", "currency"))
}


def update_price_rules(
    mapping: Mapping, suggested: Mapping, gone: set[str], *, may_replace: bool
) -> Mapping:
    """The mapping with the rules for money that the current documents suggest.

    A field whose sources are `gone` keeps its rules, so that `assess_mapping` can detect a renamed
    element, unless `may_replace` is set and there are other rules for it.
    """
    parts = []
    for part in mapping.parts:
        if found := _same_part(suggested, part):
            money = {
                name: found.fields.get(name, ())
                for name in _MONEY
                if not sources_are_gone(part.fields.get(name, ()), gone)
                or (may_replace and name in found.fields)
            }
            found = replace(
                found,
                fields=sort_fields(part.fields | money),
                lists=found.lists | part.lists,
                family=found.family or part.family,
                ignore=tuple(dict.fromkeys((*part.ignore, *found.ignore))),
                details=part.details,
            )
        parts.append(found or part)
    return _with_lookups(parts, suggested.lookups | mapping.lookups)


def sources_are_gone(rules: tuple[Rule, ...], gone: set[str]) -> bool:
    return bool(rules) and all(_names_on_path(rule.full_path) & gone for rule in rules)


def upgrade_mapping(mapping: Mapping, suggested: Mapping) -> Mapping:
    """A newer matcher's suggestion, with the old rules that give products their permanent keys."""
    if not suggested.parts:
        return replace(mapping, parts=tuple(map(_without_decimal_marks, mapping.parts)))
    old = {_record_kind(part): part for part in reversed(mapping.parts)}
    parts = []
    for part in suggested.parts:
        if before := _same_part(mapping, part) or old.get(_record_kind(part)):
            kept = {name: before.fields.get(name, ()) for name in _identity_fields(before)}
            lists = before.lists | part.lists
            parts.append(replace(part, fields=sort_fields(part.fields | kept), lists=lists))
        else:
            parts.append(part)
    return _with_lookups(parts, mapping.lookups | suggested.lookups)


def _same_part(mapping: Mapping, part: Part) -> Part | None:
    """The mapping's last part with the same records and variants as `part`."""
    return {(p.record, p.variants): p for p in mapping.parts}.get((part.record, part.variants))


def _record_kind(part: Part) -> tuple[str, str | None]:
    return part.record.partition("|")[0].strip().rpartition("/")[2], part.variants


def _identity_fields(part: Part) -> list[str]:
    found = ["id", "key"]
    if part.variants or part.family or "id" not in part.fields:
        found += ["option", "variant_group"]
    if not part.fields.keys() & {"id", "key"}:
        found += ["url", "title"]
    return found


def _without_decimal_marks(part: Part) -> Part:
    fields = {
        name: tuple(replace(rule, decimal=None) for rule in rules)
        for name, rules in part.fields.items()
    }
    return replace(part, fields=fields)


def _with_lookups(parts: list[Part], lookups: dict[str, Lookup]) -> Mapping:
    """A mapping with those look-ups that its rules use, by name or in an XPath."""
    rules = [rule for part in parts for own in part.fields.values() for rule in own]
    used = {
        name: lookup
        for name, lookup in lookups.items()
        if any(rule.lookup == name or "lookup(" in "".join(rule.xpaths) for rule in rules)
    }
    return Mapping(tuple(parts), used)


def read_as_cents(mapping: Mapping, field_names: Iterable[str]) -> Mapping:
    """The mapping with those fields' whole amounts read as cents. Constants stay as they are."""
    parts = []
    for part in mapping.parts:
        scaled = {
            name: tuple(replace(r, minor_units=True) if r.path else r for r in part.fields[name])
            for name in field_names
            if name in part.fields
        }
        parts.append(replace(part, fields=part.fields | scaled))
    return replace(mapping, parts=tuple(parts))


def names_gone(before: StructureTree, now: StructureTree) -> set[str]:
    return _names_in(before) - _names_in(now)


def extend_mapping(mapping: Mapping, suggested: Mapping) -> Mapping:
    """The mapping with suggested rules added. Existing rules keep their content and order."""
    parts = []
    for part in mapping.parts:
        found = _same_part(suggested, part)
        parts.append(_with_new_fields(part, found) if found else part)
    records = {part.record for part in mapping.parts}
    if records <= {part.record for part in suggested.parts}:  # Else a record was only renamed.
        parts += [part for part in suggested.parts if part.record not in records]
    wanted = {rule.lookup for part in parts for rules in part.fields.values() for rule in rules}
    lookups = {name: lookup for name, lookup in suggested.lookups.items() if name in wanted}
    return Mapping(tuple(parts), lookups | mapping.lookups)


def _with_new_fields(part: Part, found: Part) -> Part:
    taken = {r.full_path for name, rules in part.fields.items() if name != "key" for r in rules}
    fields = dict(part.fields)
    for name, rules in found.fields.items():
        own = part.fields.get(name, ())
        new = tuple(rule for rule in rules if rule.full_path not in taken)
        # A fallback is added only where the matcher, too, still wants the old source.
        if (
            new
            and name not in _NEVER_ADDED
            and {r.full_path for r in own} <= {r.full_path for r in rules}
        ):
            fields[name] = own + new
    return replace(
        part,
        fields={name: fields[name] for name in FIELDS if name in fields},
        lists=found.lists | part.lists,
        family=found.family or part.family,
        ignore=tuple(dict.fromkeys((*part.ignore, *found.ignore))),
    )


class MappingFit(NamedTuple):
    """Why changed documents break their mapping, if they do, and one that would fit them."""

    cause: str | None
    repair: Mapping | None


def assess_mapping(
    mapping: Mapping, suggested: Mapping, before: StructureTree, now: StructureTree
) -> MappingFit:
    """Compare a mapping with what the matcher makes of documents whose structure has changed."""
    had, has = _names_in(before), _names_in(now)
    unused = _sources(suggested) - _sources(mapping)
    repair = suggested if unused else None
    if lost := _lost_fields(mapping, had, has):
        listed = ", ".join(f"{name} (`{path_text(path)}`)" for name, path in lost.items())
        # If nothing has taken their place, the shop has simply stopped giving those fields.
        if any(name in lost for _, name, _ in unused):
            repaired = _replace_lost_sources(mapping, suggested, lost) or repair
            return MappingFit(f"the documents no longer have the mapping's {listed}", repaired)
    for part in suggested.parts:
        if (
            part.variants
            and not _names_on_path(part.variants) <= had
            and (part.record, "variants", part.variants) in unused
        ):
            return MappingFit(
                f"the products now have variants (`{path_text(part.variants)}`)", repair
            )
    extended = extend_mapping(mapping, suggested)
    for _, name, path in sorted(_sources(extended) - _sources(mapping)):
        if name in _OFFER_FIELDS and not _names_on_path(path) <= _names_with_values(before):
            cause = (
                f"`{path_text(path)}` is new and looks like {name}, but the mapping does not use it"
            )
            return MappingFit(cause, extended)
    return MappingFit(None, repair if has - had else None)


def _replace_lost_sources(
    mapping: Mapping, suggested: Mapping, lost: Iterable[str]
) -> Mapping | None:
    """The mapping with new sources for its lost fields, so that an admin's edits survive."""
    part = mapping.parts[0]
    for found in suggested.parts:
        if (found.record, found.variants) == (part.record, part.variants):
            fields = part.fields | {name: found.fields.get(name, ()) for name in lost}
            parts = [replace(part, fields=sort_fields(fields)), *mapping.parts[1:]]
            return extend_mapping(
                _with_lookups(parts, mapping.lookups | suggested.lookups), suggested
            )
    return None


def _lost_fields(mapping: Mapping, had: set[str], has: set[str]) -> dict[str, str]:
    """The fields that had a source in earlier documents and have none now, with that source."""
    lost = {}
    for part in mapping.parts[:1]:
        for name, rules in part.fields.items():
            paths = [rule.full_path for rule in rules]
            old = [path for path in paths if path and _names_on_path(path) <= had]
            if old and not any(_names_on_path(path) <= has for path in paths):
                lost[name] = old[0]
    return lost


def _names_on_path(path: str | None) -> set[str]:
    return {step["name"] for step in parse_steps(path or "") or ()}


def _names_in(tree: StructureTree) -> set[str]:
    places = places_of(tree)
    attributes = {f"@{names.local(key)}" for found in places.values() for key in found.attributes}
    return {names.local(name) for _, name in places} | attributes


def _names_with_values(tree: StructureTree) -> set[str]:
    """The names that have held something. A column that was always empty is as good as new."""
    filled = set()
    for (_, name), found in places_of(tree).items():
        own = {f"@{names.local(k)}" for k, v in found.attributes.items() if v.count > v.empty}
        if own or found.with_text or found.has_children:
            filled |= {names.local(name), *own}
    return filled


def _sources(mapping: Mapping) -> set[tuple[str, str, str]]:
    """Where a mapping looks for each field, whatever its reasons and confidence."""
    return {
        (part.record, name, rule.full_path)
        for part in mapping.parts
        for name, rules in part.fields.items()
        for rule in rules
    } | {(part.record, "variants", part.variants) for part in mapping.parts if part.variants}
