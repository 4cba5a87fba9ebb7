"""What else a place's name is: how common in each language, and whether a word or a person's."""

import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Set
from importlib import import_module
from importlib.resources import files
from math import log10
from pkgutil import iter_modules

import wordfreq
from faker.providers import person

from gatherer.geo.spelling import spelled

LANGUAGES = (
    "bg ca cs da de el en es fi fr hu id it ja ko lt lv nb nl pl pt ro ru sh sk sl sv tr uk vi zh"
)
_LEAST_ZIPF = 3.0
_EVERYDAY_ZIPF = 4.4


def words(names: Set[str]) -> Iterator[tuple[str, ...]]:
    """For names and everyday words: marks, and then each language with ten times the Zipf value.

    The marks are `w` for an English word that is mostly written in lower case, `g` for a given
    name and `s` for a surname.
    """
    zipfs: dict[str, dict[str, int]] = defaultdict(dict)
    for language in LANGUAGES.split():
        for word, share in wordfreq.get_frequency_dict(language).items():
            if (zipf := log10(share) + 9) < _LEAST_ZIPF:
                break
            if (spelling := spelled(word)) in names or (zipf >= _EVERYDAY_ZIPF and word.isalpha()):
                zipfs[spelling].setdefault(language, round(zipf * 10))
    marked = {"w": _lower_case_words(), "g": _people("first_names"), "s": _people("last_names")}
    for spelling in {*zipfs, *marked["g"], *((marked["w"] | marked["s"]) & names)} - {""}:
        marks = "".join(mark for mark, group in marked.items() if spelling in group)
        yield spelling, marks, *(f"{tag}{zipf}" for tag, zipf in zipfs[spelling].items())


def _lower_case_words() -> set[str]:
    data = files("spacy_lookups_data").joinpath("data/en_lexeme_prob.json.gz").read_bytes()
    chance = json.loads(gzip.decompress(data))  # Natural logarithms.
    return {
        word
        for word, value in chance.items()
        if re.fullmatch("[a-z]+", word) and value > max(-15, chance.get(word.title(), -99))
    }


def _people(listed: str) -> set[str]:
    found = set()
    for module in iter_modules(person.__path__):
        provider = import_module(f"{person.__name__}.{module.name}").Provider
        for attribute in (listed, f"{listed}_male", f"{listed}_female"):
            if isinstance(names := getattr(provider, attribute, ()), tuple | list | dict):
                found |= {spelled(name) for name in names}
    return {name for name in found if re.fullmatch("[a-zа-яіїє]{3,}|[\u3400-\u9fff]{2,}", name)}
