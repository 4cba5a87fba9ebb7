"""What the keys of embedded state mean."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from typing import Any

from mapper.values.data_files import load_data
from mapper.vocabulary.meanings import has_role, means, words_of

_ROLES = (
    "title", "sku", "gtin", "mpn", "brand", "url", "image", "description", "currency", "soldout",
    "availability", "stock", "variants", "code",
)  # fmt: skip
_MAX_KEY_LENGTH = 40
MAX_KEYS = 400
"""An object with more keys is a table of other objects."""


@cache
def state_words(kind: str) -> frozenset[str]:
    return frozenset(load_data("mapper.shops", "state")[kind].split())


def mentions_price(text: str) -> bool:
    lowered = text.lower()
    return any(stem in lowered for stem in state_words("price_stems"))


@lru_cache(maxsize=16384)
def key_words(key: str) -> tuple[str, ...]:
    """The words of a key, without the arguments that a GraphQL cache adds to it."""
    return tuple(words_of(re.split(r"[({]", key[:200])[0]))


def joined(key: str) -> str:
    return "".join(key_words(key))


@lru_cache(maxsize=16384)
def plain_key(key: str) -> str:
    return " ".join(word for word in key_words(key) if word not in state_words("neutral"))


def has_word(key: str, kind: str) -> bool:
    words = state_words(kind)
    return joined(key) in words or not words.isdisjoint(key_words(key))


@lru_cache(maxsize=16384)
def is_price_key(key: str) -> bool:
    name = key.partition("(")[0]
    if len(name) > _MAX_KEY_LENGTH:
        return False
    if name.lower() in state_words("offers"):
        return True
    return mentions_price(name) and (means(name, "price") or name.lower() in ("cost", "amount"))


@lru_cache(maxsize=16384)
def _role(key: str) -> str | None:
    name = plain_key(key)
    if not name or len(name) > _MAX_KEY_LENGTH or key.startswith("__") or is_price_key(key):
        return "variants" if key == "offers" else None
    if has_role(name, "handle"):
        return "slug"
    if name in ("canonical url", "canonical", "to", "relative url", "pdp url", "full url"):
        return "url"
    if joined(key) in state_words("variants"):
        return "variants"
    return next((role for role in _ROLES if has_role(name, f"state_{role}")), None)


@lru_cache(maxsize=4096)
def _keys_by_role(keys: tuple[str, ...]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for key in keys:
        if role := _role(key):
            found[role].append(key)
    found["title"].sort(key=lambda key: joined(key) in ("heading", "headline", "caption"))
    found["variants"].sort(key=lambda key: not means(key, "variant"))
    return dict(found)


def fields(entry: dict[str, Any], role: str) -> list[Any]:
    """An object's values whose keys play a role, such as `title`. Empty ones are left out."""
    keys = _keys_by_role(tuple(entry)).get(role, ()) if len(entry) <= MAX_KEYS else ()
    return [entry[key] for key in keys if entry[key] is not None and entry[key] != ""]
