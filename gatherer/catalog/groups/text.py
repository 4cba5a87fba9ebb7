"""Pairs up the titles of different shops, through an index of their rarest words."""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gatherer.catalog.groups.scoring import match_score
from gatherer.catalog.groups.titles import Title, Vector, Weights, cosine

THRESHOLD = 0.6
"""Set so that a product with no partner is rarely given one; docs/catalogue.md has the figures."""

_MARGIN = 0.02
_CANDIDATES = 5
_POSTINGS = 300
"""How much of the index is read for one title. This is what keeps the work linear."""

_WEIGHT_SAMPLE = 20_000


class Listing(NamedTuple):
    """What a product is matched by."""

    key: int
    site_id: int
    title: str
    brand: str | None
    mpn: str | None
    gtin: str | None
    options: str | None
    price: int | None
    currency: str

    def as_title(self) -> Title:
        """The title, with the brand and options that it leaves out."""
        said = self.title.casefold()
        brand, options = (
            part if part and part.casefold() not in said else ""
            for part in (self.brand, self.options)
        )
        return Title(f"{brand} {self.title} {options}", self.mpn)


def text_pairs(
    listings: Sequence[Listing], settled: dict[int, set[int]]
) -> list[tuple[float, int, int]]:
    """Keys that are each other's clear best match on two sites, best first.

    `settled` gives, for a key, the sites in which it already has a partner.
    """
    weights = Weights(each.as_title() for each in listings[:: len(listings) // _WEIGHT_SAMPLE + 1])

    @lru_cache(maxsize=20_000)
    def prepared(number: int) -> tuple[Title, Vector]:
        title = listings[number].as_title()
        return title, weights.vector(title)

    best: defaultdict[tuple[int, int], list[tuple[float, int]]] = defaultdict(list)
    for one, other in _candidates(listings, settled):
        a, b = listings[one], listings[other]
        if _may_match(a, b):
            (title, vector), (their_title, their_vector) = prepared(one), prepared(other)
            likeness = cosine(vector, their_vector)
            if (
                likeness > 0.15
                and (score := match_score(title, their_title, likeness)) >= THRESHOLD - _MARGIN
            ):
                best[a.key, b.site_id].append((score, b.key))
                best[b.key, a.site_id].append((score, a.key))
    chosen = {}
    for (key, _), found in best.items():
        (score, partner), *rest = heapq.nlargest(2, found)
        if score >= THRESHOLD and (not rest or score - rest[0][0] >= _MARGIN):
            chosen[key, partner] = score
    return sorted(
        ((s, a, b) for (a, b), s in chosen.items() if a < b and (b, a) in chosen), reverse=True
    )


def _candidates(
    listings: Sequence[Listing], settled: dict[int, set[int]]
) -> Iterator[tuple[int, int]]:
    """For each listing, the few of each earlier site that share its rarest words."""
    index: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
    by_site: defaultdict[int, list[int]] = defaultdict(list)
    for number, listing in enumerate(listings):
        by_site[listing.site_id].append(number)
    sites = sorted(by_site.values(), key=len)
    for numbers in sites:
        filed: list[tuple[int, set[str]]] = []
        for number in numbers:
            done = settled.get(listings[number].key, ())
            if len(done) == len(sites):
                continue
            keys = listings[number].as_title().keys
            if numbers is not sites[-1]:
                filed.append((number, keys))
            votes: defaultdict[int, float] = defaultdict(float)
            allowance = _POSTINGS * (len(sites) - 1)
            for postings in sorted((index[key] for key in sorted(keys) if key in index), key=len):
                if (allowance := allowance - len(postings)) < 0:
                    break
                for other in postings:
                    votes[other] += len(postings) ** -0.5
            taken: defaultdict[int, int] = defaultdict(int)
            for other in sorted(votes, key=votes.__getitem__, reverse=True):
                site = listings[other].site_id
                if site not in done and taken[site] < _CANDIDATES:
                    taken[site] += 1
                    yield number, other
        for number, keys in filed:
            for key in keys:
                index[key].append(number)


def _may_match(one: Listing, other: Listing) -> bool:
    if one.gtin and other.gtin and one.gtin != other.gtin:
        return False
    return not brands_differ(one, other)


def brands_differ(one: Listing, other: Listing) -> bool:
    """Whether both name a brand, and neither's is in the other's brand or title."""
    if not one.brand or not other.brand or one.brand == other.brand:
        return False
    own, theirs = Title(one.brand), Title(other.brand)
    if own.squeezed.isascii() != theirs.squeezed.isascii():  # Perhaps one name in two scripts.
        return False
    said = [Title(f"{each.brand} {each.title}").squeezed for each in (other, one)]
    return not any(
        brand.words and brand.words[0] in text
        for brand, text in zip((own, theirs), said, strict=True)
    )
