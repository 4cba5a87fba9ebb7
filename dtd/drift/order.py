"""Children that have changed places, where their order was fixed."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from dtd.drift.significance import Share
from dtd.inference.chain_links import Chains, Link, ordered_cycles


class Swap(NamedTuple):
    """`first` always came before `second`. The shares are of the parents that have both."""

    first: str
    second: str
    before: Share
    after: Share


def swaps(old: Chains, new: Chains, old_names: Mapping[str, str]) -> Iterator[Swap]:
    """Neighbours in the new documents that the saved ones always had the other way round.

    `old_names` gives the saved name of each new child that is to be compared.
    """
    words = [
        (tuple(old_names[name] for name in word if name in old_names), count)
        for word, count in new.words.items()
    ]
    links: set[Link] = {link for word, _ in words for link in pairwise(word)}
    cycles = ordered_cycles({name: at for at, name in enumerate(old.holders)}, old.links)
    rank = {name: at for at, cycle in enumerate(cycles) for name in cycle}
    for second, first in sorted(link for link in links if rank[link[0]] > rank[link[1]]):
        both = sum(count for word, count in old.words.items() if first in word and second in word)
        shared = [(word, count) for word, count in words if first in word and second in word]
        swapped = sum(count for word, count in shared if first in word[word.index(second) :])
        yield Swap(first, second, Share(0, both), Share(swapped, sum(n for _, n in shared)))
