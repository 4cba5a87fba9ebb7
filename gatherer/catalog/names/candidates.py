"""What suggestions are made from: the served names, their groups, and the word lists."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from gatherer.catalog.name_keys import name_key
from gatherer.catalog.names.usage import NameUse
from mapper.values.text import split_phrases

_WORD = re.compile(r"\d+(?:[.,/-]\d+)+|(?:[^\W_]|[\u0900-\u0eff])+(?:\++(?=$|\))|#)?")
_MAX_GROUP_NAMES = 200


@dataclass
class Candidate:
    """A served name in all its spellings."""

    key: str
    uses: list[NameUse] = field(default_factory=list)
    shared_as: str | None = None
    """Its spelling as the target of an alias. Such a name is never suggested away."""

    @property
    def products(self) -> int:
        return sum(use.products for use in self.uses)

    @property
    def sites(self) -> set[str]:
        return {use.site for use in self.uses}

    @property
    def name(self) -> str:
        """The admin's spelling, or else the usual one, by preference in mixed case."""
        sites = Counter(use.served for use in self.uses)

        def merit(name: str) -> tuple[bool, bool, int]:
            return not name.islower(), len(name) <= 4 or not name.isupper(), sites[name]

        return self.shared_as or max(sites, key=merit)

    @property
    def rank(self) -> tuple[bool, int, int, str]:
        """Of two names for one thing, the one that sorts first is kept."""
        return not self.shared_as, -len(self.sites), -self.products, self.key


class Match(NamedTuple):
    """A name that should be served as another."""

    target: Candidate
    kind: str
    reason: str


Matches = dict[tuple[str, str | None], Match]
"""By a name's key, and the only site that the match holds for."""


def candidates(uses: Iterable[NameUse], shared: Iterable[str]) -> dict[str, Candidate]:
    found = {name_key(name): Candidate(name_key(name), shared_as=name) for name in shared}
    for use in uses:
        key = name_key(use.served)
        found.setdefault(key, Candidate(key)).uses.append(use)
    return found


class GroupEvidence:
    """What other sites call the products that a site has under a name."""

    def __init__(self, groups: Iterable[set[tuple[str, str]]]) -> None:
        self.groups: dict[str, list[set[tuple[str, str]]]] = defaultdict(list)
        """The groups in which each name occurs, as pairs of a site and a name's key."""
        for group in groups:
            if len(keys := {key for _, key in group}) <= _MAX_GROUP_NAMES:
                for key in keys:
                    self.groups[key].append(group)

    def others(self, key: str, site: str | None = None) -> tuple[Counter[str], int]:
        """In how many of a name's groups other sites use each name, and how many groups it has."""
        counts, total = Counter[str](), 0
        for group in self.groups.get(key, ()):
            own = site or min(owner for owner, name in group if name == key)
            if (own, key) in group:
                counts.update({name for owner, name in group if owner != own})
                total += 1
        return counts, total

    def together(self, key: str, other: str) -> int:
        """How many groups have both names."""
        return sum(any(name == other for _, name in group) for group in self.groups.get(key, ()))


def words(key: str) -> list[str]:
    """A name's words. `5.11`, `Canal+` and `C#` keep their signs, and `Levi's` is one word."""
    return _WORD.findall(re.sub("['’`´]", "", key))


@cache
def _word_lists() -> dict[str, str]:
    return tomllib.loads((files(__package__) / "data/words.toml").read_text("utf-8"))


@cache
def word_set(name: str) -> frozenset[str]:
    return frozenset(split_phrases(_word_lists()[name]))


@cache
def word_pairs(name: str) -> tuple[tuple[str, str], ...]:
    """A list whose entries have the form `left = right`."""
    pairs = (entry.partition("=") for entry in split_phrases(_word_lists()[name]))
    return tuple((left.strip(), right.strip()) for left, _, right in pairs)
