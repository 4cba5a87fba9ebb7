"""The tree of an edited document, from its earlier tree and those of the parts that differ."""

from collections import Counter
from typing import Any

from dtd.inference.profile import Profile, Profiler
from dtd.inference.stats import ElementStats, Place, Values
from dtd.inference.structure import StructureTree, add_places, places_of, without_profiles
from dtd.inference.summaries.counting import CannotReviseError, difference

_MIN_SAMPLE = 5

_FieldKey = tuple[Place, str]
"""A place, and the name of an attribute or nothing."""


def revised(
    tree: StructureTree, removed: StructureTree, added: StructureTree
) -> StructureTree | None:
    """`tree` less `removed` and with `added`. None if the document must be learned again.

    Names and counts are exact. What only ever widens, such as a type or whether a child repeats,
    stays as wide as it was. So merging the result into a tree that has had `tree` merged into it
    gives the same as merging the edited document's own tree. Profiles are revised too, if all three
    trees have them, and a tree with profiles keeps no type that may have become too wide.
    """
    copy = StructureTree()
    copy.merge(tree)
    places = places_of(without_profiles(tree))
    try:
        profiles = _revised_profiles(_fields(copy), _fields(removed), _fields(added))
        for place, stats in places_of(removed).items():
            _subtract(places.setdefault(place, ElementStats()), stats)
    except CannotReviseError:
        return None
    for place, stats in places_of(added).items():
        places.setdefault(place, ElementStats()).merge(stats)
    values = (each for stats in places.values() for each in stats.fields)
    if not all(each.complete or len(+each.sample) >= _MIN_SAMPLE for each in values):
        return None
    result = StructureTree()
    add_places(result, {place: stats for place, stats in places.items() if stats.count})
    for key, each in _fields(result).items():
        each.profiler = Profiler(profiles[key]) if key in profiles else None
    return None if profiles and _may_be_too_wide(result, removed, added) else result


def _fields(tree: StructureTree) -> dict[_FieldKey, Values]:
    return {
        (place, name): values
        for place, stats in places_of(tree).items()
        for name, values in [("", stats.text), *stats.attributes.items()]
    }


def _revised_profiles(*trees: dict[_FieldKey, Values]) -> dict[_FieldKey, Profile]:
    """From the fields of the whole, the removed and the added. The whole's profiles are reused."""
    profiles = {}
    for key in set().union(*trees):
        parts = [tree.get(key, Values()) for tree in trees]
        if all(part.profiler or part.count == part.empty for part in parts):
            whole, removed, added = (part.profile or Profile() for part in parts)
            if removed.count == whole.count:
                whole = Profile()
                whole.merge(added)
            elif removed.count or added.count:
                whole.revise(removed, added)
            if whole.count:
                profiles[key] = whole
    return profiles


def _may_be_too_wide(result: StructureTree, removed: StructureTree, added: StructureTree) -> bool:
    """Whether the only values that did not fit some type may have been removed."""
    fields, new = _fields(result), _fields(added)
    return any(
        name not in old.types and name not in fields[key].types and fields[key].sample_fits(name)
        for key, old in _fields(removed).items()
        if key in fields and fields[key].profiler
        for name in new.get(key, Values()).types
    )


def _subtract(stats: ElementStats, part: ElementStats) -> None:
    stats.count = difference(stats.count, part.count)
    stats.with_text = difference(stats.with_text, part.with_text)
    stats.padded = difference(stats.padded, part.padded)
    stats.nilled = difference(stats.nilled, part.nilled)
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
    count, empty = difference(values.count, part.count), difference(values.empty, part.empty)
    if count == empty:
        return Values(count, empty)
    # In an incomplete sample, a value that is gone keeps its place, as the next is not known.
    sample = Counter({key: difference(n, part.sample[key]) for key, n in values.sample.items()})
    kept = +sample if values.complete else sample
    return Values(count, empty, values.types, kept, values.complete)


def _subtract_counts(counts: Counter[Any], part: Counter[Any]) -> None:
    if not part <= counts:
        raise CannotReviseError
    counts -= part
