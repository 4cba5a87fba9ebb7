"""What a field's name says about its being a key or a reference. The words are in a data file."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import regex

from dtd import names
from dtd.xml_names import from_xml_name

_WORD = regex.compile(r"\p{Lu}+(?:s\b|(?!\p{Ll}))|\p{L}[\p{Ll}\p{Lo}\p{Lm}\p{M}]*")
_PLURAL = regex.compile(r"(?<=\w{3})(?:ies|s*es|s+|s*e|y)$")
_MIN_STEM = 4
"""So `orderid` is two words, and `paid` one."""


@dataclass(frozen=True)
class FieldName:
    """A name as its words: `customerId` is `customer` and `id`."""

    words: tuple[str, ...]

    @classmethod
    def of(cls, name: str) -> "FieldName":
        words = [word.casefold() for word in _WORD.findall(from_xml_name(names.local(name)))]
        return cls((*words[:-1], *_split_ending(words[-1])) if words else ())

    @property
    def is_id(self) -> bool:
        """As `id`, `order_id` and `id_order`."""
        return self.ends_in("id") or (self.words[:1] == ("id",) and not self.has("measure"))

    @property
    def is_code(self) -> bool:
        """As `code` and `order_no`, but not `phone_number`."""
        starts = len(self.words) == 2 and self.words[0] in _vocabulary()["code"]
        starts &= not self.ends_in("name")
        return (starts or self.ends_in("code")) and not self.has("measure")

    @property
    def is_measure(self) -> bool:
        return self.has("measure") and not self.is_id

    @property
    def stems(self) -> frozenset[str]:
        """The things that it names, in the singular: `category` in `category_ids`."""
        vocabulary = _vocabulary()
        generic = vocabulary["id"] | vocabulary["code"] | vocabulary["reference"]
        return frozenset(_PLURAL.sub("", word) for word in self.words if word not in generic)

    def has(self, kind: str) -> bool:
        return not _vocabulary()[kind].isdisjoint(self.words)

    def ends_in(self, kind: str) -> bool:
        return not _vocabulary()[kind].isdisjoint(self.words[-1:])


def _split_ending(word: str) -> tuple[str, ...]:
    vocabulary = _vocabulary()
    if not any(word in words for words in vocabulary.values()):
        for at in range(_MIN_STEM if word.isascii() else 1, len(word)):
            if word[at:] in vocabulary["ending"]:
                return word[:at], word[at:]
    return (word,)


@cache
def _vocabulary() -> dict[str, frozenset[str]]:
    kinds = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return {kind: frozenset(words.split()) for kind, words in kinds.items()}
