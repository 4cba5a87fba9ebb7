"""Profiles: ready mappings for standard formats, which replace or precede the matcher's rules.

Each is a TOML file with shorthands, which docs/internals/matching.md describes.
"""

import json
import re
import tomllib
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from dtd import names
from dtd.inference.structure import StructureTree, places_of
from mapper.products.mapping import AMOUNT_FIELDS, Mapping, Part, Rule, sort_fields
from mapper.products.mapping_file import FORMAT, load_mapping
from mapper.products.rows import without_predicates
from mapper.values.data_files import data_folder

_Table = dict[str, Any]

_REFERENCE = re.compile(r"\{([\w-]+)\}")
_WORD = re.compile(r"\w+")
_GOOGLE_NAMESPACE = "base.google.com/ns/"
_load_mapping = lru_cache(maxsize=64)(load_mapping)


@dataclass(frozen=True)
class Profile:
    """A standard in one spelling of its tags."""

    name: str
    needs: list[str]
    complete: bool
    """If not, the matcher supplies the fields that the profile leaves out."""
    owns: list[str]
    """The fields that the standard defines in full, so that the matcher adds nothing to them."""
    content: _Table

    def mapping(self, present: Set[str]) -> Mapping:
        saved = {**FORMAT.header, **_apply_conditions(self.content, present)}
        return _load_mapping(json.dumps(saved))


def matching_profile(tree: StructureTree) -> tuple[Profile, Mapping] | None:
    """The first profile whose required names are in the tree, with the parts that occur there."""
    present = _tree_names(tree)
    for profile in profile_files():
        if not all(_has_any(present, choices) for choices in profile.needs):
            continue
        mapping = profile.mapping(present)
        if found := [part for part in mapping.parts if _occurs(part, present)]:
            # The same records may come in another wrapper later, as an update does.
            kinds = {kind for part in found for kind in record_names(part)}
            found += [p for p in mapping.parts if p not in found and record_names(p) & kinds]
            if all(part.details for part in found):
                found = [replace(part, details=False) for part in found]
            parts = tuple(_with_reasons(part, profile.name) for part in found)
            return profile, replace(mapping, parts=parts)
    return None


@cache
def pages_part() -> Part:
    [part] = load_mapping(data_folder("mapper.matching").joinpath("pages.json").read_bytes()).parts
    return _with_reasons(part, "the form that Gatherer gives to the products of pages")


def overlay_profile(mapping: Mapping, profile: Profile, fitted: Mapping) -> Mapping:
    """Put a profile's rules before the matcher's, in the parts for the same records."""
    if not mapping.parts:
        return fitted
    [standard] = fitted.parts
    parts = (
        _overlay_part(part, standard, profile.owns)
        if record_names(part) & record_names(standard) and not part.variants
        else part
        for part in mapping.parts
    )
    return Mapping(tuple(parts), mapping.lookups | fitted.lookups)


def _overlay_part(part: Part, standard: Part, owned: list[str]) -> Part:
    amounts = standard.rules(*AMOUNT_FIELDS)
    standard_paths = {_plain_path(rule) for rule in amounts} | set(standard.ignore)
    matched = {rule.full_path: rule for rules in part.fields.values() for rule in rules}
    fields = {}
    for field in part.fields | standard.fields:
        own = [_with_currency(r, matched.get(_plain_path(r))) for r in standard.rules(field)]
        taken = standard_paths if field in AMOUNT_FIELDS else {rule.full_path for rule in own}
        others = [] if field in owned else part.rules(field)
        fields[field] = (*own, *(rule for rule in others if not _is_within(rule, taken)))
    return replace(
        part,
        fields=sort_fields(fields),
        ignore=tuple(dict.fromkeys((*part.ignore, *standard.ignore))),
        reason=standard.reason,
    )


def record_names(part: Part) -> set[str]:
    return {without_predicates(path).strip().rpartition("/")[2] for path in part.record.split("|")}


def _plain_path(rule: Rule) -> str:
    return without_predicates(rule.full_path)


def _is_within(rule: Rule, paths: set[str]) -> bool:
    return any(f"{_plain_path(rule)}/".startswith(f"{path}/") for path in paths)


def _with_currency(rule: Rule, matched: Rule | None) -> Rule:
    """Copy the currency path from the matcher's rule for the same path, which is site-specific."""
    if matched is None or rule.currency or rule.entries != matched.entries:
        return rule
    return replace(rule, currency=matched.currency)


def _tree_names(tree: StructureTree) -> set[str]:
    """Each `name`, `parent/name` and `name/@attribute`, and `g:name` in Google's namespace."""
    present = set()
    for (parent, name), evidence in places_of(tree).items():
        local = names.local(name)
        present |= {local, f"{names.local(parent)}/{local}"}
        present |= {f"{local}/@{names.local(key)}" for key in evidence.attributes}
        if _GOOGLE_NAMESPACE in names.namespace(name) or names.prefix_of(name) == "g":
            present.add(f"g:{local}")
    return present


def _occurs(part: Part, present: set[str]) -> bool:
    """Whether every step of one of the record's paths is a link in the tree."""
    for choice in part.record.split("|"):
        steps = without_predicates(choice).strip().strip("/").split("/")
        links = ("/".join(link) for link in pairwise(steps) if "*" not in link)
        if present.issuperset((steps[-1], *links)):
            return True
    return False


def _with_reasons(part: Part, standard: str) -> Part:
    reason = f"the documents follow {standard}"
    fields = {
        field: tuple(replace(rule, confidence=1.0, reason=reason) for rule in rules)
        for field, rules in sort_fields(part.fields).items()
    }
    return replace(part, fields=fields, reason=reason)


@cache
def profile_files() -> list[Profile]:
    folder = data_folder("mapper.matching").joinpath("profiles")
    files = sorted(folder.iterdir(), key=lambda file: file.name)
    return [found for file in files for found in _parse_profiles(file.read_text(encoding="utf-8"))]


def _parse_profiles(text: str) -> Iterator[Profile]:
    saved = tomllib.loads(text)
    templates, xpaths, spellings = (saved.pop(k, {}) for k in ("templates", "xpaths", "spellings"))
    saved = _expand(saved, templates, xpaths)
    for label, tags in {"": {}, **spellings}.items():
        content = _rename_tags(saved, tags)
        header = content.pop("profile")
        name = ", ".join(filter(None, (saved["profile"]["name"], label)))
        yield Profile(name, header["needs"], header["complete"], header.get("owns", []), content)


def _expand(value: Any, templates: _Table, xpaths: _Table) -> Any:
    """Replace each `like` by its template, and each `{name}` by its XPath."""
    if isinstance(value, str):
        text = _REFERENCE.sub(lambda found: _expand(xpaths[found[1]], {}, xpaths), value)
        return " ".join(text.split())
    if isinstance(value, list):
        return [_expand(item, templates, xpaths) for item in value]
    if not isinstance(value, dict):
        return value
    table = dict(value)
    while "like" in table:
        table = _merge(templates[table.pop("like")], table)
    xpaths = xpaths | table.pop("with", {})
    if "xpath" in table:
        return _expand(table["xpath"], {}, xpaths)
    if "any-in" in table:
        tests = (f"contains({table['any-in']}, '{s.strip()}')" for s in table["of"].split(","))
        return _expand(f"({' or '.join(tests)})", {}, xpaths)
    return {_expand(k, {}, xpaths): _expand(v, templates, xpaths) for k, v in table.items()}


def _merge(base: _Table, own: _Table) -> _Table:
    inner = (key for key in own if isinstance(own[key], dict) and isinstance(base.get(key), dict))
    return base | own | {key: _merge(base[key], own[key]) for key in inner}


def _rename_tags(content: _Table, tags: dict[str, str]) -> _Table:
    text = json.dumps(content, ensure_ascii=False)
    respelled: _Table = json.loads(_WORD.sub(lambda word: tags.get(word[0], word[0]), text))
    return respelled


def _apply_conditions(value: Any, present: Set[str]) -> Any:
    if isinstance(value, list):
        return [_apply_conditions(item, present) for item in value if _is_wanted(item, present)]
    if not isinstance(value, dict):
        return value
    if "parents-of" in value:
        pairs = (name.partition("/") for name in sorted(present))
        parents = [parent for parent, _, child in pairs if child == value["parents-of"]]
        return " | ".join(f"//{name}[not({name})]" for name in parents)
    return {
        key: _apply_conditions(item, present)
        for key, item in value.items()
        if key not in ("when", "unless") and _is_wanted(item, present)
    }


def _is_wanted(value: Any, present: Set[str]) -> bool:
    if not isinstance(value, dict):
        return True
    is_missing = "when" in value and not _has_any(present, value["when"])
    return not is_missing and not _has_any(present, value.get("unless", ""))


def _has_any(present: Set[str], choices: str) -> bool:
    return any(choice.strip() in present for choice in choices.split("|") if choice)
