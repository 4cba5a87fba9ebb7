"""Finds categories that are one category: by their words, or by the products that they share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from dtd.wording import plural
from gatherer.catalog.names.candidates import (
    Candidate,
    GroupEvidence,
    Match,
    Matches,
    word_pairs,
    word_set,
    words,
)

_LISTED = re.compile(r"[&,/]|\s\+\s")
_MIN_LONG_WORD = 5
_MIN_GROUPS = 3
_MIN_AGREEMENT = 0.7
_MIN_REVERSE_AGREEMENT = 0.5
_MAX_RIVALS = 20

_Level = frozenset[str]
"""The things that one level lists, in the singular: `pot` and `pan`."""


class _Paths:
    """The names' paths without word forms, punctuation, or a top level such as `Home`."""

    def __init__(self, keys: Iterable[str]) -> None:
        vocabulary = {word for key in keys for word in words(key)}
        self._singulars = {word: _singular(word, vocabulary) for word in vocabulary}
        self._audiences = dict(word_pairs("audiences"))
        self._vague = set(map(self._level, word_set("vague_categories")))

    def _level(self, text: str) -> _Level:
        things = []
        for part in _LISTED.split(text):
            things.append("")
            for at, word in enumerate(found := words(part)):
                if word in word_set("conjunctions") and 0 < at < len(found) - 1:
                    things.append("")
                else:
                    things[-1] += self._singulars.get(word) or _singular(word, set())
        return frozenset(filter(None, things))

    def path(self, key: str) -> tuple[_Level, ...]:
        levels = key.split(" > ")
        while len(levels) > 1 and levels[0] in word_set("top_levels"):
            del levels[0]
        return tuple(map(self._level, levels))

    def is_vague(self, level: _Level) -> bool:
        return not level or level in self._vague

    def audience(self, key: str) -> set[str]:
        return {self._audiences[word] for word in words(key) if word in self._audiences}


def _singular(word: str, vocabulary: set[str]) -> str:
    if word in word_set("not_plurals"):
        return word
    for endings, shortest in (("plural_endings", 3), ("long_plural_endings", _MIN_LONG_WORD)):
        for ending, replacement in word_pairs(endings):
            if word.endswith(ending):
                singular = word.removesuffix(ending) + replacement
                if singular in vocabulary and len(singular) >= shortest:
                    return _singular(singular, vocabulary - {word})
    if len(word) > 2 and word.endswith("s") and not word.endswith("ss"):
        return _singular(word[:-1], vocabulary)
    return next((one for many, one in word_pairs("irregular_plurals") if word == many), word)


def _rank(name: Candidate) -> tuple[bool, int, bool, int, int, str]:
    """Among equally common names, a path without `Home` comes first, and then a deeper one."""
    is_own, sites, products, key = name.rank
    top, *rest = key.split(" > ")
    return is_own, sites, bool(rest) and top in word_set("top_levels"), products, -len(rest), key


class _Matcher:
    def __init__(self, names: dict[str, Candidate], evidence: GroupEvidence) -> None:
        self._names, self._evidence, self._text = names, evidence, _Paths(names)
        self._paths = {key: self._text.path(key) for key in names}
        self._parents = {parent for key in names for parent in parents(key)}
        self._sites = {key: each.sites for key, each in names.items()}
        self._ranks = {key: _rank(each) for key, each in names.items()}
        self._order = sorted(names, key=self._ranks.__getitem__)
        self.found: Matches = {}
        self._sources: set[str] = set()

    def _add(self, key: str, site: str | None, match: Match) -> None:
        self.found[key, site] = match
        self._sources.add(key)

    def _may_move(self, key: str) -> bool:
        """An alias takes all below it along, of which a leaf name or a group says nothing."""
        return not (self._names[key].shared_as or key in self._sources or key in self._parents)

    def _is_vague(self, key: str) -> bool:
        return all(map(self._text.is_vague, self._paths[key]))

    def by_word_forms(self) -> None:
        first: dict[tuple[_Level, ...], str] = {}
        for key in self._order:
            target = first.setdefault(self._paths[key], key)
            if target != key and all(self._paths[key]) and not self._names[key].shared_as:
                reason = "The same words in another form"
                self._add(key, None, Match(self._names[target], "words", reason))

    def by_groups(self) -> None:
        """A match holds for all sites only if each that uses the name bears it out."""
        for key in filter(self._may_move, self._order):
            found = {site: self._by_groups(key, site) for site in sorted(self._sites[key])}
            targets = {match and match.target.key for match in found.values()}
            is_general = len(targets) == 1 and not self._is_vague(key)
            for site, match in found.items():
                if match:
                    self._add(key, None if is_general else site, match)

    def _by_groups(self, key: str, site: str) -> Match | None:
        counts, total = self._evidence.others(key, site)
        enough = max(_MIN_GROUPS, _MIN_AGREEMENT * total)
        likely = [other for other, count in counts.items() if count >= enough]
        for other in sorted(likely, key=self._ranks.__getitem__):
            if other in self._sources or self._is_vague(other) or site in self._sites[other]:
                continue
            if self._ranks[other] > self._ranks[key] and not self._is_vague(key):
                continue
            audiences = self._text.audience(key), self._text.audience(other)
            if all(audiences) and audiences[0] != audiences[1]:
                continue
            # Kettles are not Kitchen, if this site has most of Kitchen under other names.
            stocked = sum(any(s == site for s, _ in g) for g in self._evidence.groups[other])
            if counts[other] > _MIN_REVERSE_AGREEMENT * stocked:
                products = plural(total, "grouped product")
                reason = f"Other shops have {counts[other]:,} of its {products} there"
                return Match(self._names[other], "groups", reason)
        return None

    def by_leaves(self) -> None:
        by_leaf = defaultdict(list)
        for key in self._order:
            if key not in self._sources and not self._text.is_vague(self._paths[key][-1]):
                by_leaf[self._paths[key][-1]].append(key)
        targets = {match.target.key for match in self.found.values()}
        for keys in by_leaf.values():
            # A shop that has Chairs under both Garden and Office shows that the leaf is not enough.
            counts = Counter(site for key in keys for site in self._sites[key])
            is_telling = max(counts.values(), default=0) < 2
            kept: list[str] = []
            for key in keys:
                may_move = self._may_move(key) and key not in targets
                rivals = kept[:_MAX_RIVALS] if may_move else []
                fitting = [other for other in rivals if self._fits(key, other, is_telling)]
                if len(fitting) == 1:
                    reason = "The same last level, under parents that fit"
                    self._add(key, None, Match(self._names[fitting[0]], "leaf", reason))
                else:
                    kept.append(key)

    def _fits(self, key: str, other: str, is_telling: bool) -> bool:
        """Whether two paths with the same last level are for the same goods."""
        if self._sites[key] & self._sites[other]:
            return False
        if self._text.audience(key) != self._text.audience(other):
            return False
        own, theirs = (self._paths[each][:-1] for each in (key, other))
        if own and theirs and own[-1] & theirs[-1]:
            return True
        is_nested = set(own) <= set(theirs) or set(theirs) <= set(own)
        return is_telling and (is_nested or self._evidence.together(key, other) > 0)


def parents(key: str) -> list[str]:
    levels = key.split(" > ")
    return [" > ".join(levels[:depth]) for depth in range(1, len(levels))]


def match_categories(names: dict[str, Candidate], evidence: GroupEvidence) -> Matches:
    """No match moves another's target, so they can be accepted in any order."""
    matcher = _Matcher(names, evidence)
    matcher.by_word_forms()
    matcher.by_groups()
    matcher.by_leaves()
    moved = {key for key, _ in matcher.found}
    return {
        source: match
        for source, match in matcher.found.items()
        if moved.isdisjoint([match.target.key, *parents(match.target.key)])
    }
