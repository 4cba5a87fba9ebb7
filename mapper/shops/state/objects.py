"""Finds the objects in embedded state that are shaped like products, and where each one stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from mapper.shops.state.keys import MAX_KEYS, fields, has_word, is_price_key, joined, state_words
from mapper.shops.state.quotes import KeyPath, StateQuote, find_quotes
from mapper.shops.words import MAX_NAME_LENGTH, clean_name, has_phrase
from mapper.vocabulary.meanings import means

Entry = dict[str, Any]

DEFAULT_VARIANT = "Default Title"
"""Shopify's name for the one variant of a product that has no options."""
_SECTION_LABELS = ("title", "heading", "headline", "label", "name")
_SECTION_TYPES = ("__typename", "type", "_type", "component", "queryKey", "event")
_NAME = re.compile(r"[A-Za-z_$-]*\d?[A-Za-z_$-]*(?:\(.*)?", re.DOTALL)
_DETAILS = ("sku", "gtin", "image", "url", "slug", "brand", "availability", "stock", "variants")
_TEXT_KEYS = "name title label value current text html rendered status en".split()
_MAX_DEPTH = 120
_MAX_OBJECTS = 300_000
_MAX_VARIANTS = 500
_MAX_PARTS = 60_000
"""Variants and their amounts in one value. References let a short text hold many more."""


@dataclass(frozen=True, eq=False)
class StatePlace:
    """An object in the state, and the keys that lead to it, less those that are ids."""

    entry: Entry
    path: KeyPath
    parent: "StatePlace | None"
    is_in_list: bool

    def lineage(self) -> Iterator["StatePlace"]:
        place = self.parent
        while place:
            yield place
            place = place.parent

    def is_under(self, kind: str) -> bool:
        """Whether a key above it, or a section's type, has a word of a list in `state.toml`."""
        return _has_word(self.path, kind) or _has_word(self._types, kind)

    @cached_property
    def _types(self) -> KeyPath:
        own = (self.entry.get(key) for key in _SECTION_TYPES)
        texts = [text for each in own for text in (each if isinstance(each, list) else [each])]
        above = self.parent._types if self.parent else ()
        return (
            *above,
            *(text[:60] for text in texts[:6] if isinstance(text, str) and " " not in text),
        )

    @cached_property
    def is_aside(self) -> bool:
        labels = (self.parent.entry.get(key) for key in _SECTION_LABELS) if self.parent else ()
        if any(isinstance(text, str) and _names_others(text[:80]) for text in labels):
            return True
        return _has_word(self.path, "side_lists") or bool(
            self.parent and (self.parent.is_aside or self.parent.is_under("side_lists"))
        )


@dataclass(eq=False)
class StateItem:
    """A product or a variant, before the scale of its amounts is known."""

    entry: Entry
    quotes: list[StateQuote]
    title: str = ""
    variants: list["StateItem"] = field(default_factory=list)


@lru_cache(maxsize=4096)
def _has_word(path: KeyPath, kind: str) -> bool:
    return any(has_word(key, kind) for key in path)


@lru_cache(maxsize=1024)
def _names_others(label: str) -> bool:
    return has_phrase(label, "others")


def find_items(name: str, root: Any) -> Iterator[tuple[StatePlace, StateItem]]:
    """The products in a value, in its order. One that stands in several places comes for each."""
    stack: list[tuple[Any, KeyPath, StatePlace | None, bool, int]] = [
        (root, (name,), None, False, 0)
    ]
    items: dict[int, StateItem | None] = {}
    seen: set[tuple[int, KeyPath]] = set()
    parts = 0
    for _ in range(_MAX_OBJECTS):
        if not stack or parts > _MAX_PARTS:
            return
        value, path, parent, is_in_list, depth = stack.pop()
        visit = id(value), path[-2:]
        if visit in seen or depth > _MAX_DEPTH or not isinstance(value, dict | list):
            continue
        seen.add(visit)
        if isinstance(value, list):
            members = (each for each in reversed(value) if isinstance(each, dict | list))
            stack += [(each, path, parent, True, depth + 1) for each in members]
            continue
        place = StatePlace(value, path, parent, is_in_list)
        if id(value) not in items:
            is_shaped = len(value) <= MAX_KEYS and _may_be_product(tuple(value))
            entry = _with_parts(value) if is_shaped else {}
            variants = _variants(entry)
            parts += sum(1 + len(each.quotes) for each in variants)
            items[id(value)] = _item(entry, variants) if is_shaped else None
        if (item := items[id(value)]) and _is_product(item, place):
            yield place, item
        for key, member in reversed(value.items()):
            if not isinstance(member, dict | list) or not member:
                continue
            if item and not has_word(key, "side_lists"):
                continue
            is_id = _is_id(key, member)
            below = path if is_id else (*path, key.partition("(")[0])
            stack.append(
                (member, below, place, is_id or (is_in_list and len(value) < 4), depth + 1)
            )


def _is_id(key: str, member: Any) -> bool:
    if not _is_name(key):
        return True
    return isinstance(member, dict) and key in (
        member.get("id"),
        member.get("slug"),
        member.get("handle"),
    )


@lru_cache(maxsize=16384)
def _is_name(key: str) -> bool:
    return bool(_NAME.fullmatch(key)) or key.startswith("routes/") or "." in key.strip("$")[:1]


@lru_cache(maxsize=8192)
def _may_be_product(keys: tuple[str, ...]) -> bool:
    return (
        any(
            is_price_key(key) or "ariant" in key or joined(key) in state_words("variants")
            for key in keys
        )
        or "masterData" in keys
    )


def _item(entry: Entry, variants: list[StateItem]) -> StateItem | None:
    title = text_of(entry, "title") or _shared_name(variants)
    if not title or title == DEFAULT_VARIANT or len(title) > MAX_NAME_LENGTH:
        return None
    quotes = find_quotes(entry)
    if not quotes and not any(variant.quotes for variant in variants):
        return None
    return StateItem(entry, quotes, clean_name(title), variants)


def _with_parts(entry: Entry) -> Entry:
    """The object with the fields that it keeps in inner objects, such as `masterData.current`."""
    for _ in range(2):
        for key, part in list(entry.items()):
            is_part = isinstance(part, dict) and key.lower() in state_words("parts")
            if is_part and len(part) <= MAX_KEYS:
                entry = part | entry
    return entry


def _is_product(item: StateItem, place: StatePlace) -> bool:
    if place.is_under("not_products"):
        return False
    names = (*place.path[-2:], str(item.entry.get("__typename"))[:60])
    if any(_names_product(name) for name in names):
        return True
    details = [role for role in _DETAILS if fields(item.entry, role)]
    return len(details) >= (1 if place.path[-1].lower() in state_words("results") else 2)


@lru_cache(maxsize=4096)
def _names_product(key: str) -> bool:
    return means(key[:60], "product")


def members(value: Any) -> list[Entry]:
    """The objects of an array, of a GraphQL connection, or of an object keyed by their ids."""
    if isinstance(value, dict):
        inner = next(
            (value[key] for key in ("nodes", "edges", "items", "data") if key in value), None
        )
        first = list(islice(value.values(), _MAX_VARIANTS))
        is_map = all(isinstance(each, dict) for each in first)
        value = inner if inner is not None else first if is_map else [value]
    listed = value[:_MAX_VARIANTS] if isinstance(value, list) else []
    nodes = (each.get("node", each) for each in listed if isinstance(each, dict))
    return [node for node in nodes if isinstance(node, dict)]


def _variants(entry: Entry) -> list[StateItem]:
    found: list[StateItem] = []
    for key in entry:
        if not fields({key: entry[key]}, "variants") or (found and "ariant" not in key):
            continue
        listed = members(entry[key])
        is_named = means(key, "variant") or joined(key) == "skus"
        if not is_named and not _are_variants(entry, listed):
            continue
        for each in (each for each in listed if len(each) <= MAX_KEYS):
            if isinstance(inner := each.get("product"), dict) and not any(map(is_price_key, each)):
                each = inner | each  # Magento's GraphQL keeps the options beside the variant.
            if (quotes := find_quotes(each)) or text_of(each, "sku"):
                found.append(StateItem(each, quotes))
    return _once_each(found)


def _once_each(variants: list[StateItem]) -> list[StateItem]:
    """The selected variant is often in the list too, with the same id and other fields."""
    by_id: dict[object, StateItem] = {}
    for each in variants:
        own_id = as_text(each.entry.get("id"))
        key = (own_id, text_of(each.entry, "sku")) if own_id else id(each)
        if key not in by_id or len(each.entry) > len(by_id[key].entry):
            by_id[key] = each
    return list(by_id.values())


def _are_variants(entry: Entry, listed: list[Entry]) -> bool:
    """Whether the objects under a key such as `items` are variants, and not other products."""
    if any(fields(each, "slug") or fields(each, "url") for each in listed[:3]):
        return False
    if any("sellers" in each or "size" in each for each in listed[:3]):
        return True
    has_codes = all(text_of(each, "sku") for each in listed[:3])
    return has_codes and any(map(is_price_key, entry))


def _shared_name(variants: list[StateItem]) -> str | None:
    """Shopify's `meta` names no product, and each variant "Product - Variant"."""
    entry = variants[0].entry if variants else {}
    if "public_title" not in entry:
        return None
    return str(entry.get("name") or "").removesuffix(f" - {entry['public_title']}")


def text_of(entry: Entry, role: str) -> str | None:
    return next(filter(None, map(as_text, fields(entry, role))), None)


def as_text(value: Any, depth: int = 3) -> str | None:
    """A text or a whole number, also as `{"name": ...}` or as translations."""
    if isinstance(value, dict) and depth:
        inner = next((value[key] for key in _TEXT_KEYS if value.get(key)), None)
        if inner is None and all(
            re.fullmatch(r"[a-z]{2}([-_][A-Z]{2})?", k) and k != "id" for k in value
        ):
            inner = next(iter(value.values()), None)
        return as_text(inner, depth - 1)
    is_text = isinstance(value, str | int) and not isinstance(value, bool)
    return str(value).strip() or None if is_text else None
