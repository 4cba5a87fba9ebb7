"""Finds colour, size, material and pattern among a product's options and attributes."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice

from mapper.values.data_files import load_data
from mapper.values.text import PLACEHOLDERS, fold, split_phrases

USUAL_OPTIONS = ("color", "size", "material", "pattern")

_Pairs = tuple[tuple[str, str], ...]
_MAX_LENGTH = 100
_MAX_DERIVED = 50
"""The most options that attributes may add."""
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NOT_IN_NAME = re.compile(r"\(.*\)|\[.*\]|[\s\d_.:：*/-]")
_PACKED = re.compile(r'(?:^|,)(\w+)=("[^"]*"|[^,]*)')
_LIST = r"[|;、，]|,(?!\d)|(?<!\d),"
_SEPARATORS = {
    "color": re.compile(rf"{_LIST}|/"),
    "size": re.compile(r"[|;、，]|, "),  # 32/34 and 42,5 are one size each.
    "material": re.compile(rf"{_LIST}|/|\d+(?:[.,]\d+)? ?%"),
    "pattern": re.compile(_LIST),
}


@lru_cache(maxsize=8192)
def usual_name(label: str) -> str | None:
    """What a shop's label means: one of USUAL_OPTIONS, or another key of `[names]`."""
    if len(label) > _MAX_LENGTH:
        return None
    fillers, names = _vocabulary()
    words = _NOT_IN_NAME.sub(" ", fold(_CAMEL_CASE.sub(" ", label))).split()
    return names.get("".join(words)) or names.get("".join(w for w in words if w not in fillers))


def all_options(options: _Pairs, attributes: _Pairs) -> _Pairs:
    """What tells a variant apart, then the other usual options that its attributes state."""
    if not attributes:
        return options
    stated = [(name, value) for label, value in attributes if (name := usual_name(label))]
    return _with_stated(options, tuple(stated)) if stated else options


@lru_cache(maxsize=256)
def _with_stated(options: _Pairs, stated: _Pairs) -> _Pairs:
    wanted = set(USUAL_OPTIONS).difference(usual_name(label) for label, _ in options)
    more = (pair for pair in _unpacked(stated) if pair[0] in wanted and _is_option_value(pair[1]))
    return (*options, *islice(dict.fromkeys(more), _MAX_DERIVED))


def own_options(options: _Pairs, attributes: _Pairs) -> _Pairs:
    """The inverse of `all_options`."""
    first = (at for at, (name, _) in enumerate(options) if name in USUAL_OPTIONS)
    starts = (options[:at] for at in first if len(options) - at <= _MAX_DERIVED)
    return next((own for own in starts if all_options(own, attributes) == options), options)


def skus(attributes: _Pairs) -> list[str]:
    return [value for label, value in attributes if usual_name(label) == "sku"]


def split_values(name: str, text: str) -> list[str]:
    """The values in an option's text: `Red/Green` is two colours, and `80% wool` is wool."""
    if text in PLACEHOLDERS:
        return []
    parts = _SEPARATORS[name].split(text) if name in _SEPARATORS else [text]
    return [value for part in parts if (value := " ".join(part.split()))]


def _unpacked(stated: _Pairs) -> Iterator[tuple[str, str]]:
    """Named values, then those whose names are themselves in a value."""
    yield from stated
    labels = [text for name, text in stated if name == "entry_name"]
    texts = [text for name, text in stated if name == "entry_value"]
    inner = list(zip(labels, texts, strict=True)) if len(labels) == len(texts) else []
    inner += [pair for name, text in stated if name == "packed" for pair in _PACKED.findall(text)]
    yield from ((usual_name(label) or "", text.strip('"')) for label, text in inner)


def _is_option_value(text: str) -> bool:
    return 0 < len(text) <= _MAX_LENGTH and text not in PLACEHOLDERS and "://" not in text


@cache
def _vocabulary() -> tuple[frozenset[str], dict[str, str]]:
    data = load_data("mapper.products", "options")
    names = {
        phrase.replace(" ", ""): name
        for name, phrases in data["names"].items()
        for phrase in split_phrases(phrases)
    }
    return frozenset(split_phrases(data["fillers"])), names
