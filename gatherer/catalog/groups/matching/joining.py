"""Merges groups along scored links, strongest first, and lists the pairs that stay in doubt."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from itertools import product
from typing import NamedTuple

from gatherer.catalog.groups.matching.comparison import Comparison
from gatherer.catalog.groups.matching.differences import ADDED_LETTER
from gatherer.catalog.groups.matching.merging import Group, Partition
from gatherer.catalog.groups.matching.scoring import (
    MIN_LINK,
    THRESHOLD,
    price_signals,
    probability,
    weigh,
)

_MIN_MARGIN = 0.15
"""By how much a link must beat one to a different product."""
_SECOND_CHOICE = 0.8
"""An offer is not joined to one that scores this much less than another of the same shop."""
_MIN_SUPPORT = 0.4
"""The share of the pairs between two groups that must be linked."""
_MAX_WITNESSES = 12
"""How many descriptions of each group are searched for conflicts."""
_OUTVOTED = ("model", "suffix")
"""Conflicts that may come from one shop's spelling, and count only if most pairs have them."""
_OFTEN_UNSAID = ("", "suffix", "packaging")
"""Differences that shops leave unsaid when they mean the usual variant."""
_ESTABLISHED = 2
"""If this many shops write a code in each of two ways, it may well be two codes."""
_MAX_DOUBTS = 2


class Doubt(NamedTuple):
    """An offer of each of two groups that were nearly joined."""

    one: int
    other: int
    score: float
    reason: str


class Joiner:
    """Descriptions go by their numbers. `holders` has, for each, an offer of each of its groups."""

    def __init__(
        self,
        groups: Partition,
        holders: list[list[int]],
        compare: Callable[[int, int], Comparison],
    ) -> None:
        self._groups = groups
        self._holders = holders
        self._compare = cache(compare)
        self._links: list[dict[int, float]] = [{} for _ in holders]

    def join(self, links: Iterable[tuple[int, int, float]]) -> list[Doubt]:
        ranked = []
        for a, b, text_score in links:
            score = text_score + self._price_evidence(a, b)
            if score >= THRESHOLD > text_score and self._compare(min(a, b), max(a, b)).is_decided:
                score = text_score
            self._links[a][b] = self._links[b][a] = score
            ranked.append((-score, min(a, b), max(a, b)))
        unsure = []
        for _, a, b in sorted(ranked):
            for one, other in product(self._holders[a], self._holders[b]):
                own, theirs = self._groups[one], self._groups[other]
                if own is theirs or not own.may_match(theirs):
                    continue
                score = self._links[a][b]
                if score < THRESHOLD:
                    unsure.append((Doubt(one, other, score, ""), a, b))
                elif self._conflict(own, theirs):
                    continue
                elif reason := self._objection(a, own, b, theirs):
                    unsure.append((Doubt(one, other, score, reason), a, b))
                else:
                    self._groups.merge(own, theirs)
        return self._open_doubts(unsure)

    def _price_evidence(self, a: int, b: int) -> float:
        if not self._holders[a] or not self._holders[b]:
            return 0
        gap = self._groups[self._holders[a][0]].price_gap(self._groups[self._holders[b][0]])
        return 0 if gap is None else weigh(price_signals(gap))

    def _objection(self, a: int, own: Group, b: int, theirs: Group) -> str:
        """Why a strong link is not enough to join two groups, if it is not."""
        if self._support(own, theirs) < _MIN_SUPPORT:
            return "The offer is like only some of the group's offers."
        is_established = min(len(own.shops), len(theirs.shops)) >= _ESTABLISHED
        if is_established and ADDED_LETTER in self._compare(a, b).differences:
            return ADDED_LETTER.reason
        if self._has_rival(a, own, b, theirs) or self._has_rival(b, theirs, a, own):
            return "Another product fits as well."
        return ""

    def _support(self, own: Group, theirs: Group) -> float:
        """The share of pairs that are linked. Any title of a stated group speaks for all of it."""
        if own.stated and theirs.stated:
            return 1
        if own.stated:
            own, theirs = theirs, own
        linked = [self._links[a].keys() & theirs.descriptions for a in own.descriptions]
        if theirs.stated:
            return sum(map(bool, linked)) / len(linked)
        return sum(map(len, linked)) / (len(linked) * len(theirs.descriptions))

    def _conflict(self, own: Group, theirs: Group) -> bool:
        """Whether their titles contradict each other, so that a vague title cannot chain them."""
        pairs = list(
            product(own.descriptions[:_MAX_WITNESSES], theirs.descriptions[:_MAX_WITNESSES])
        )
        kinds = [kind for a, b in pairs if (kind := self._kind_of_conflict(a, b))]
        return 2 * len(kinds) >= len(pairs) or any(kind not in _OUTVOTED for kind in kinds)

    def _kind_of_conflict(self, a: int, b: int) -> str:
        if a == b or self._links[a].get(b, MIN_LINK) >= THRESHOLD:
            return ""
        found = self._compare(min(a, b), max(a, b))
        return found.conflict or ("model" if found.is_contrast else "")

    def _has_rival(self, a: int, own: Group, b: int, theirs: Group) -> bool:
        """Whether `a` fits another product as well as it fits `b`, or a better one of its shop."""
        score = self._links[a][b]
        for c, rival_score in self._links[a].items():
            if rival_score < score - _MIN_MARGIN or c == b:
                continue
            for rival in map(self._groups.__getitem__, self._holders[c]):
                if rival is own or rival is theirs or not own.may_match(rival):
                    continue
                if rival_score > score + _SECOND_CHOICE and rival.shops & theirs.shops:
                    return True
                if self._is_other_product(own, b, theirs, c, rival):
                    return True
        return False

    def _is_other_product(self, own: Group, b: int, theirs: Group, c: int, rival: Group) -> bool:
        """Whether `rival` is a different product from `theirs`, and as likely to be `own`."""
        if self._links[b].get(c, MIN_LINK) >= THRESHOLD:
            return False
        one_shop_sells_both = not rival.shops.isdisjoint(theirs.shops)
        if self._kind_of_conflict(b, c) in _OFTEN_UNSAID:
            is_rarer = len(rival.keys) < len(theirs.keys)
            if is_rarer or (len(own.keys) >= max(2, len(rival.keys)) and not one_shop_sells_both):
                return False
        differs = one_shop_sells_both or self._conflict(theirs, rival)
        return differs and not self._conflict(own, rival)

    def _open_doubts(self, unsure: list[tuple[Doubt, int, int]]) -> list[Doubt]:
        """The best pair for each two groups that could still be joined, and few for any one."""
        doubts, seen, asked = [], set(), Counter[Group]()
        for doubt, a, b in unsure:
            own, theirs = self._groups[doubt.one], self._groups[doubt.other]
            pair = frozenset((own, theirs))
            if (
                doubt.score < MIN_LINK
                or pair in seen
                or max(asked[own], asked[theirs]) >= _MAX_DOUBTS
            ):
                continue
            seen.add(pair)
            if (
                own is not theirs
                and own.may_match(theirs)
                and not self._conflict_in_doubt(own, theirs)
            ):
                asked.update(pair)
                reason = doubt.reason or self._compare(a, b).reason
                reason = reason or "The titles are only partly alike."
                doubts.append(Doubt(*doubt[:2], round(probability(doubt.score), 3), reason))
        return doubts

    def _conflict_in_doubt(self, own: Group, theirs: Group) -> bool:
        """A contrast is worth a question, but a stated conflict is not."""
        pairs = product(own.descriptions[:3], theirs.descriptions[:3])
        return any(self._compare(min(pair), max(pair)).conflict for pair in pairs)
