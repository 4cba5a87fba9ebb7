"""Groups offers: by the admin's word, by GTIN, by brand and MPN, and then by their text.

Every choice is made by the offers' content, so the order in which they came does not matter.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from gatherer.catalog.groups.matching.blocking import part_number
from gatherer.catalog.groups.matching.comparison import Comparison, compare
from gatherer.catalog.groups.matching.identifiers import Parse, shared_codes
from gatherer.catalog.groups.matching.items import Description, GroupItem, Shop, price_band
from gatherer.catalog.groups.matching.joining import Doubt, Joiner
from gatherer.catalog.groups.matching.merging import Group, Partition
from gatherer.catalog.groups.matching.titles import Title

Pairs = Iterable[tuple[int, int]]
Link = tuple[Description, Description, float]


class Clustering(NamedTuple):
    groups: list[list[int]]
    """The keys of each group of two or more."""
    doubts: list[Doubt]
    misused: list[list[GroupItem]]
    """Unlike offers that share a GTIN."""


@dataclass(eq=False, slots=True)
class _ConnectedSet:
    offers: dict[Description, list[GroupItem]]
    links: list[Link] = field(default_factory=list)
    together: list[tuple[int, int]] = field(default_factory=list)
    apart: list[tuple[int, int]] = field(default_factory=list)


def cluster(
    items: Iterable[GroupItem],
    links: Iterable[Link],
    together: Pairs = (),
    apart: Pairs = (),
    parse: Parse = Title,
) -> Clustering:
    """Group offers. Each connected set is grouped on its own, whatever others come with it."""
    result = Clustering([], [], [])
    for each in _connected_sets(items, links, together, apart):
        _cluster_set(each, parse, result)
    result.groups.sort()
    result.doubts.sort(key=lambda doubt: (-doubt.score, doubt))
    return result


def _connected_sets(
    items: Iterable[GroupItem], links: Iterable[Link], together: Pairs, apart: Pairs
) -> list[_ConnectedSet]:
    """The sets of two or more offers, connected by equal descriptions, links and the admin."""
    offers: defaultdict[Description, list[GroupItem]] = defaultdict(list)
    described = {}
    for item in items:
        description = described[item.key] = item.description
        offers[description].append(item)
    sets = {each: _ConnectedSet({each: own}) for each, own in offers.items() if len(own) > 1}

    def connect(one: Description, other: Description) -> None:
        pair = [sets.get(each) or _ConnectedSet({each: offers[each]}) for each in (one, other)]
        if pair[0] is not pair[1]:
            small, large = sorted(pair, key=lambda each: len(each.offers))
            large.offers |= small.offers
            sets.update(dict.fromkeys([one, other, *small.offers], large))

    links = [link for link in links if link[0] in offers and link[1] in offers]
    together = [pair for pair in together if described.keys() >= set(pair)]
    for one, other, _ in links:
        connect(one, other)
    for key, other_key in together:
        connect(described[key], described[other_key])
    for link in links:
        sets[link[0]].links.append(link)
    for pair in together:
        sets[described[pair[0]]].together.append(pair)
    for pair in apart:
        own, theirs = (sets.get(described[key]) if key in described else None for key in pair)
        if own and own is theirs:
            own.apart.append(pair)
    return list(dict.fromkeys(sets.values()))


def _cluster_set(connected: _ConnectedSet, parse: Parse, result: Clustering) -> None:
    descriptions = sorted(connected.offers, key=lambda each: [text or "" for text in each])
    offers = [sorted(connected.offers[each], key=_price_order) for each in descriptions]
    groups = Partition(
        (item.key, Group(item, number)) for number, own in enumerate(offers) for item in own
    )
    for one, other in connected.apart:
        groups[one].apart.add(other)
        groups[other].apart.add(one)
    for one, other in connected.together:
        groups.merge(groups[one], groups[other]).stated = True
    if len(descriptions) > 1:
        parse = cache(parse)
    result.misused.extend(_join_by_identifiers(groups, [i for own in offers for i in own], parse))
    holders = [_join_equal(groups, own) for own in offers]
    if any(group is not groups[offers[0][0].key] for group in groups.values()):

        def compare_numbers(a: int, b: int) -> Comparison:
            return compare(parse(descriptions[a]), parse(descriptions[b]))

        number = {each: at for at, each in enumerate(descriptions)}
        links = ((number[one], number[other], score) for one, other, score in connected.links)
        result.doubts.extend(Joiner(groups, holders, compare_numbers).join(links))
    result.groups.extend(groups.groups())


def _price_order(item: GroupItem) -> tuple[str, int, int]:
    return item.currency or "", price_band(item.price) or 0, item.key


def _join_by_identifiers(
    groups: Partition, items: list[GroupItem], parse: Parse
) -> list[list[GroupItem]]:
    pairs, misused = shared_codes(items, lambda item: item.gtin, parse)
    for offers in misused:
        for item in offers:
            groups[item.key].gtins.discard(item.gtin)
    for one, other in pairs:
        own, theirs = groups[one.key], groups[other.key]
        if own is not theirs and not own.is_kept_from(theirs):
            groups.merge(own, theirs).stated = True
    for one, other in shared_codes(items, part_number, parse).pairs:
        own, theirs = groups[one.key], groups[other.key]
        if own.may_guess(theirs):
            groups.merge(own, theirs).stated = True
    return misused


def _join_equal(groups: Partition, offers: list[GroupItem]) -> list[int]:
    """Join the offers of one description, and return one offer of each group that they are in."""
    holders: list[int] = []
    for key in _one_per_shop(groups, offers):
        own = groups[key]
        for theirs in map(groups.__getitem__, holders):
            if own is theirs or own.may_match(theirs):
                groups.merge(own, theirs)
                break
        else:
            holders.append(key)
    return holders


def _one_per_shop(groups: Partition, offers: list[GroupItem]) -> list[int]:
    """A shop that has a description twice at one price lists one product twice.

    If it has it more often, or at two prices, the description does not say which product is meant.
    """
    by_shop: defaultdict[Shop, list[int]] = defaultdict(list)
    for item in offers:
        by_shop[item.shop].append(item.key)
    kept = []
    for keys in by_shop.values():
        own, *others = dict.fromkeys(groups[key] for key in keys)
        if len(others) == 1 and _is_repeat(own, others[0]):
            groups.merge(own, others.pop())
        if not others:
            kept.append(keys[0])
    return kept


def _is_repeat(own: Group, other: Group) -> bool:
    alone = len(own.keys) == len(other.keys) == 1
    return alone and not own.price_gap(other) and not own.is_kept_from(other)
