"""Builds groups from scored links, strongest first, and lists the pairs that stay in doubt.

Every choice is made by the offers' content, so the order in which they came does not matter.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from gatherer.catalog.groups.matching.blocking import part_number
from gatherer.catalog.groups.matching.comparison import Comparison, compare
from gatherer.catalog.groups.matching.identifiers import Link, Parse, shared_codes
from gatherer.catalog.groups.matching.items import (
    MAX_PRICE_GAP,
    Description,
    GroupItem,
    Shop,
    price_band,
)
from gatherer.catalog.groups.matching.titles import Title

THRESHOLD = 0.62
"""The score at which two offers are joined."""
MIN_LINK = 0.45
"""The lowest score that is worth an admin's look."""

MIN_MARGIN = 0.03
SECOND_CHOICE = 0.1
MIN_SUPPORT = 0.4
_MAX_WITNESSES = 12
_MAX_REPEATS = 2

Pairs = Iterable[tuple[int, int]]


class Doubt(NamedTuple):
    """An offer of each of two groups that were nearly joined."""

    one: int
    other: int
    score: float
    reason: str


class Clustering(NamedTuple):
    groups: list[list[int]]
    """The keys of each group of two or more."""
    doubts: list[Doubt]
    misused: list[list[GroupItem]]
    """Unlike offers that share a GTIN."""


class _Group:
    """A group in the making, with all that a merge must check."""

    __slots__ = ("apart", "descriptions", "gtins", "items", "prices", "shops", "stated")

    def __init__(self, item: GroupItem, description: int) -> None:
        self.items = [item]
        self.descriptions = [description]
        self.shops: set[Shop] = {item.shop}
        self.gtins = {item.gtin} if item.gtin else set()
        self.apart: set[int] = set()
        band = price_band(item.price)
        self.prices = {} if band is None else {item.currency: [band]}
        self.stated = False
        """Whether an admin or a GTIN has joined some of its offers."""

    def is_kept_from(self, other: "_Group") -> bool:
        return bool(self.apart) and any(item.key in self.apart for item in other.items)

    def may_guess(self, other: "_Group") -> bool:
        """Whether nothing but their titles could keep two groups apart."""
        if not self.shops.isdisjoint(other.shops) or self.is_kept_from(other):
            return False
        return not (self.gtins and other.gtins and self.gtins.isdisjoint(other.gtins))

    def price_gap(self, other: "_Group") -> float | None:
        """How many bands lie between the mean prices, if there are any in one currency."""
        gaps = [
            abs(sum(own) / len(own) - sum(theirs) / len(theirs))
            for currency, own in self.prices.items()
            if (theirs := other.prices.get(currency))
        ]
        return min(gaps, default=None)


def cluster(
    items: Iterable[GroupItem],
    links: Iterable[Link],
    together: Pairs = (),
    apart: Pairs = (),
    parse: Parse = Title,
) -> Clustering:
    """Group offers. Each connected set gives the same groups, whatever others come with it."""
    state = _Clusterer(items, cache(parse))
    state.apply_overrides(together, apart)
    links = list(links)
    misused = state.join_by_identifiers(links)
    state.join_equal_descriptions()
    doubts = state.join_by_links(links)
    return Clustering(state.groups(), doubts, misused)


def _content(item: GroupItem) -> tuple[object, ...]:
    texts = (item.brand or "", item.mpn or "", item.gtin or "", item.options or "")
    return item.title, texts, item.currency or "", price_band(item.price) or 0, item.key


class _Clusterer:
    def __init__(self, items: Iterable[GroupItem], parse: Parse) -> None:
        self._items = sorted(items, key=_content)
        self._parse = parse
        self._offers: dict[Description, list[GroupItem]] = {}
        for item in self._items:
            self._offers.setdefault(item.description, []).append(item)
        self._descriptions = list(self._offers)
        """In the order of their content. A description's number is its place here."""
        self._group = {
            item.key: _Group(item, number)
            for number, offers in enumerate(self._offers.values())
            for item in offers
        }
        self._holders: list[list[GroupItem]] = []
        """For each description, one offer of each group that has it."""
        self._links: defaultdict[int, dict[int, float]] = defaultdict(dict)
        self._compared: dict[tuple[int, int], str] = {}

    def groups(self) -> list[list[int]]:
        found = dict.fromkeys(self._group.values())
        real = (g for g in found if len(g.shops) > 1 or (g.stated and len(g.items) > 1))
        return sorted(sorted(item.key for item in group.items) for group in real)

    def apply_overrides(self, together: Pairs, apart: Pairs) -> None:
        for one, other in apart:
            if one in self._group and other in self._group:
                self._group[one].apart.add(other)
                self._group[other].apart.add(one)
        for one, other in together:
            if one in self._group and other in self._group:
                self._merge(self._group[one], self._group[other]).stated = True

    def join_by_identifiers(self, links: list[Link]) -> list[list[GroupItem]]:
        pairs, misused = shared_codes(self._items, lambda item: item.gtin, self._parse, links)
        for offers in misused:
            for item in offers:
                self._group[item.key].gtins.discard(item.gtin)
        for one, other in pairs:
            own, theirs = self._group[one.key], self._group[other.key]
            if own is not theirs and not own.is_kept_from(theirs):
                self._merge(own, theirs).stated = True
        for one, other in shared_codes(self._items, part_number, self._parse, links).pairs:
            own, theirs = self._group[one.key], self._group[other.key]
            if own.may_guess(theirs):
                self._merge(own, theirs)
        return misused

    def join_equal_descriptions(self) -> None:
        for offers in self._offers.values():
            holders: list[GroupItem] = []
            for item in self._without_repeats(offers) if len(offers) > 1 else offers:
                own = self._group[item.key]
                for theirs in (self._group[each.key] for each in holders):
                    if own is theirs:
                        break
                    if own.may_guess(theirs) and (own.price_gap(theirs) or 0) <= MAX_PRICE_GAP:
                        self._merge(own, theirs)
                        break
                else:
                    holders.append(item)
            self._holders.append(holders)

    def _without_repeats(self, offers: list[GroupItem]) -> list[GroupItem]:
        """One offer for each shop.

        A shop that has a description twice at one price lists one product twice. If it has it more
        often, or at two prices, the description does not say which product is meant.
        """
        by_shop: defaultdict[Shop, list[GroupItem]] = defaultdict(list)
        for item in offers:
            by_shop[item.shop].append(item)
        kept = []
        for first, *repeats in by_shop.values():
            if repeats:
                own, theirs = self._group[first.key], self._group[repeats[0].key]
                if own is not theirs:
                    too_many = len(repeats) >= _MAX_REPEATS
                    if too_many or own.price_gap(theirs) or own.is_kept_from(theirs):
                        continue
                    if len(own.items) + len(theirs.items) == 2:
                        self._merge(own, theirs)
            kept.append(first)
        return kept

    def join_by_links(self, links: Iterable[Link]) -> list[Doubt]:
        number = {description: at for at, description in enumerate(self._descriptions)}
        ranked = []
        for one, other, score in links:
            if one in number and other in number:
                a, b = sorted((number[one], number[other]))
                own, theirs = self._holders[a], self._holders[b]
                if own and theirs:
                    score += _price_evidence(
                        self._group[own[0].key].price_gap(self._group[theirs[0].key])
                    )
                self._links[a][b] = self._links[b][a] = score
                ranked.append((-score, a, b))
        unsure = []
        for rank, a, b in sorted(ranked):
            for one in self._holders[a]:
                for other in self._holders[b]:
                    own, theirs = self._group[one.key], self._group[other.key]
                    if own is theirs or not self._may_join(own, theirs):
                        continue
                    if reason := self._doubt(a, own, b, theirs, -rank):
                        unsure.append((Doubt(one.key, other.key, round(-rank, 3), reason), a, b))
                    else:
                        self._merge(own, theirs)
        return self._open_doubts(unsure)

    def _doubt(self, a: int, own: _Group, b: int, theirs: _Group, score: float) -> str:
        """Why a link between two descriptions is not enough to join their groups, if it is not."""
        if score < THRESHOLD:
            return "The titles are only partly alike."
        if self._support(own, theirs) < MIN_SUPPORT:
            return "The offer is like only some of the group's offers."
        if self._has_rival(a, own, b, theirs) or self._has_rival(b, theirs, a, own):
            return "Another product fits as well."
        return ""

    def _may_join(self, own: _Group, theirs: _Group) -> bool:
        if not own.may_guess(theirs) or (own.price_gap(theirs) or 0) > MAX_PRICE_GAP:
            return False
        return not self._conflict(own, theirs)

    def _conflict(self, own: _Group, theirs: _Group) -> bool:
        """Whether their titles contradict each other. One odd title in a large group may."""
        pairs = [
            (a, b)
            for a in own.descriptions[:_MAX_WITNESSES]
            for b in theirs.descriptions[:_MAX_WITNESSES]
        ]
        conflicts = [c for a, b in pairs if b not in self._links[a] and (c := self._compare(a, b))]
        return len(conflicts) > TOLERANCE * len(pairs) or any(c in STRICT for c in conflicts)

    def _support(self, own: _Group, theirs: _Group) -> float:
        """The share of the pairs between two groups that are linked."""
        linked = sum(b in self._links[a] for a in own.descriptions for b in theirs.descriptions)
        return linked / (len(own.descriptions) * len(theirs.descriptions))

    def _has_rival(self, a: int, own: _Group, b: int, theirs: _Group) -> bool:
        """Whether `a` fits another product as well as it fits `b`, or a better one of its shop."""
        score = self._links[a][b]
        for c, rival_score in self._links[a].items():
            if rival_score < score - MIN_MARGIN or c == b:
                continue
            for rival in (self._group[item.key] for item in self._holders[c]):
                if rival is own or rival is theirs:
                    continue
                same_shop = not rival.shops.isdisjoint(theirs.shops)
                if (
                    same_shop
                    and rival_score > score + SECOND_CHOICE
                    and own.shops.isdisjoint(rival.shops)
                ):
                    return True
                if self._links[b].get(c, 0) >= THRESHOLD or not own.may_guess(rival):
                    continue
                if self._compare(b, c) in ("", "suffix", "packaging"):
                    if POP * len(rival.items) <= len(theirs.items):
                        continue
                    if not same_shop and len(own.items) >= max(HUB, len(rival.items)):
                        continue
                if (same_shop or self._conflict(theirs, rival)) and self._may_join(own, rival):
                    return True
        return False

    def _compare(self, a: int, b: int) -> str:
        pair = (a, b) if a < b else (b, a)
        if pair not in self._compared:
            self._compared[pair] = self._comparison(*pair).conflict
        return self._compared[pair]

    def _comparison(self, a: int, b: int) -> Comparison:
        return compare(self._parse(self._descriptions[a]), self._parse(self._descriptions[b]))

    def _open_doubts(self, unsure: list[tuple[Doubt, int, int]]) -> list[Doubt]:
        """The best pair for each two groups that could still be joined, and few for any one."""
        doubts, seen, asked = [], set(), Counter[_Group]()
        for doubt, a, b in unsure:
            own, theirs = self._group[doubt.one], self._group[doubt.other]
            pair = frozenset((own, theirs))
            smaller = min(own, theirs, key=lambda group: len(group.items))
            if pair in seen or asked[smaller] >= 2 or own is theirs:
                continue
            seen.add(pair)
            if doubt.score >= MIN_LINK and self._may_join(own, theirs):
                asked.update(pair)
                reason = self._comparison(a, b).reason if doubt.score < THRESHOLD else ""
                doubts.append(doubt._replace(reason=reason or doubt.reason))
        return doubts

    def _merge(self, own: _Group, theirs: _Group) -> _Group:
        if own is theirs:
            return own
        if len(own.items) < len(theirs.items):
            own, theirs = theirs, own
        own.items += theirs.items
        own.descriptions = sorted({*own.descriptions, *theirs.descriptions})
        own.shops |= theirs.shops
        own.gtins |= theirs.gtins
        own.apart |= theirs.apart
        own.stated |= theirs.stated
        for currency, bands in theirs.prices.items():
            own.prices.setdefault(currency, []).extend(bands)
        for item in theirs.items:
            self._group[item.key] = own
        return own


POP = 1.2
HUB = 2
TOLERANCE = 0.5
STRICT = {
    "colour",
    "wearer",
    "storage",
    "count",
    "accessory",
    "packaging",
    "lens",
    "platform",
    "size",
    "volume",
    "mass",
}


def _price_evidence(gap: float | None) -> float:
    """Prices within a fifth of each other speak for one product, and a twofold price against."""
    return 0 if gap is None else min(0.04, 0.04 * (2 - gap))
