"""Synonym rules, and their lines in Solr's notation: `sofa, couch` and `tablet => ipad`."""

from collections.abc import Iterable
from dataclasses import dataclass

from gatherer.catalog.text_search.spellings import Synonyms, synonym_name
from gatherer.errors import InvalidError
from mapper.values.text import collapse_spaces, hash64

ARROW = "=>"
MAX_RULES = 10_000

_MAX_PHRASES = 20
_MAX_WORDS = 6
_MAX_LENGTH = 100
_ID_RANGE = 2**48
"""The ids of `MAX_RULES` rules add up to less than a BIGINT holds."""


@dataclass(frozen=True)
class SynonymRule:
    """A search for any of `phrases` also finds `finds`, or with none of those, the others."""

    phrases: tuple[str, ...]
    finds: tuple[str, ...] = ()

    @property
    def id(self) -> int:
        """The same whatever the phrases' order, case and accents."""
        sides = [sorted(map(synonym_name, side)) for side in (self.phrases, self.finds)]
        return hash64(ARROW.join(map(",".join, sides))) % _ID_RANGE

    def has(self, phrase: str) -> bool:
        return synonym_name(phrase) in map(synonym_name, self.phrases + self.finds)

    def __str__(self) -> str:
        return f" {ARROW} ".join(", ".join(side) for side in (self.phrases, self.finds) if side)


def parse_rule(line: str) -> SynonymRule:
    sides = [_phrases(side) for side in line.split(ARROW)]
    if len(sides) > 2:
        raise InvalidError("rules", f"A rule has at most one {ARROW}.")
    if not all(sides):
        raise InvalidError("rules", f"Write `sofa, couch`, or for one way `tablet {ARROW} ipad`.")
    if len({synonym_name(phrase) for side in sides for phrase in side}) < 2:
        raise InvalidError(
            "rules",
            "A rule needs two different words or phrases, with a comma between them. "
            "Case, accents, spaces and hyphens make no difference.",
        )
    return SynonymRule(*sides)


def parse_rules(text: str) -> list[SynonymRule]:
    """One rule on each line that is neither empty nor a `#` comment."""
    rules = []
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                rules.append(parse_rule(line))
            except InvalidError as error:
                raise InvalidError("rules", f"Line {number}: {error}") from error
            check_count(len(rules))
    return rules


def check_count(rules: int) -> None:
    if rules > MAX_RULES:
        raise InvalidError("rules", f"There can be at most {MAX_RULES:,} rules.")


def as_synonyms(rules: Iterable[SynonymRule]) -> Synonyms:
    """Rules do not chain: `a, b` and `b, c` do not let `a` find `c`."""
    found: dict[str, list[str]] = {}
    for rule in rules:
        for phrase in rule.phrases:
            others = (other for other in rule.finds or rule.phrases if other != phrase)
            found.setdefault(phrase, []).extend(others)
    return found


def _phrases(side: str) -> tuple[str, ...]:
    phrases = dict.fromkeys(filter(None, map(collapse_spaces, side.split(","))))
    if len(phrases) > _MAX_PHRASES:
        raise InvalidError("rules", f"A list has at most {_MAX_PHRASES} words or phrases.")
    for phrase in phrases:
        if len(phrase) > _MAX_LENGTH or len(phrase.split()) > _MAX_WORDS:
            limits = f"{_MAX_WORDS} words and {_MAX_LENGTH} characters"
            raise InvalidError("rules", f"A phrase has at most {limits}.")
        if not phrase.isprintable() or phrase.startswith("#") or not synonym_name(phrase):
            raise InvalidError("rules", f"{phrase!r} is not a word that can be searched for.")
    return tuple(phrases)
