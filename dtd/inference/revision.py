"""The tree of an edited document, from its earlier tree and those of the parts that differ."""

from collections import Counter
from typing import Any

from dtd.inference.stats import ElementStats, Values
from dtd.inference.structure import StructureTree, add_places, places_of

_MIN_SAMPLE = 5


class _CannotReviseError(Exception):
    pass


def revised(
    tree: StructureTree, removed: StructureTree, added: StructureTree
) -> StructureTree | None:
    """`tree` less `removed` and with `added`. None if the document must be learned again.

    Names and counts are exact. What only ever widens, such as a type or whether a child repeats,
    stays as wide as it was. So merging the result into a tree that has had `tree` merged into it
    gives the same as merging the edited document's own tree.
    """
    copy = StructureTree()
    copy.merge(tree)
    places = places_of(copy)
    try:
        for place, stats in places_of(removed).items():
            _subtract(places.setdefault(place, ElementStats()), stats)
    except _CannotReviseError:
        return None
    for place, stats in places_of(added).items():
        places.setdefault(place, ElementStats()).merge(stats)
    values = (v for stats in places.values() for v in (stats.text, *stats.attributes.values()))
    if not all(each.complete or len(+each.sample) >= _MIN_SAMPLE for each in values):
        return None
    result = StructureTree()
    add_places(result, {place: stats for place, stats in places.items() if stats.count})
    return result


def _subtract(stats: ElementStats, part: ElementStats) -> None:
    stats.count = _difference(stats.count, part.count)
    stats.with_text = _difference(stats.with_text, part.with_text)
    stats.padded = _difference(stats.padded, part.padded)
    stats.nilled = _difference(stats.nilled, part.nilled)
    chains = stats.chains
    _subtract_counts(chains.links, part.chains.links)
    _subtract_counts(chains.holders, part.chains.holders)
    chains.words -= part.chains.words
    chains.repeated &= chains.holders.keys()
    stats.text = _remaining_values(stats.text, part.text)
    for name, values in part.attributes.items():
        stats.attributes[name] = _remaining_values(stats.attribute(name), values)
        if not stats.attributes[name].count:
            del stats.attributes[name]


def _remaining_values(values: Values, part: Values) -> Values:
    count, empty = _difference(values.count, part.count), _difference(values.empty, part.empty)
    if count == empty:
        return Values(count, empty)
    # In an incomplete sample, a value that is gone keeps its place, as the next is not known.
    sample = Counter({key: _difference(n, part.sample[key]) for key, n in values.sample.items()})
    kept = +sample if values.complete else sample
    return Values(count, empty, values.types, kept, values.complete)


def _subtract_counts(counts: Counter[Any], part: Counter[Any]) -> None:
    if not part <= counts:
        raise _CannotReviseError
    counts -= part


def _difference(whole: int, part: int) -> int:
    if part > whole:
        raise _CannotReviseError
    return whole - part
