"""Whether a saved tree has already learned some documents, as it has once a change is accepted."""

from collections.abc import Mapping
from typing import Any

from dtd.inference.profile import Profile
from dtd.inference.stats import ElementStats, Values
from dtd.inference.structure import StructureTree, places_of

_MIN_SHARE = 0.1
"""A smaller part of a tree leaves too few traces in its samples to be recognised."""


def has_learned(saved: StructureTree, new: StructureTree) -> bool:
    """Whether every count and sample of `saved` could be that of `new` plus further documents."""
    whole, part = places_of(saved), places_of(new)
    old_size, new_size = (sum(stats.count for stats in each.values()) for each in (whole, part))
    old_roots, new_roots = (
        sum(stats.count for (parent, _), stats in each.items() if not parent)
        for each in (whole, part)
    )
    return (
        old_roots > new_roots
        and new_size >= _MIN_SHARE * old_size
        and all(place in whole and _holds(whole[place], stats) for place, stats in part.items())
    )


def _holds(whole: ElementStats, part: ElementStats) -> bool:
    old, new = (_counts(stats) for stats in (whole, part))
    pairs = ((whole.attributes[name], values) for name, values in part.attributes.items())
    lacking = (whole.count - count >= part.count - new.get(name, 0) for name, count in old.items())
    return (
        _covers(old, new)
        and all(lacking)
        and _covers(whole.chains.links, part.chains.links)
        and _holds_values(whole.text, part.text)
        and all(_holds_values(*pair) for pair in pairs)
    )


def _counts(stats: ElementStats) -> dict[str, int]:
    return {
        f"@{name}": each.count for name, each in stats.attributes.items()
    } | stats.chains.holders


def _holds_values(whole: Values, part: Values) -> bool:
    """A sample has the smallest hashes, so it must have those of the part that are as small."""
    last = max(whole.sample, default=(0, ""))
    due = {key: count for key, count in part.sample.items() if whole.complete or key <= last}
    return (
        whole.empty >= part.empty
        and _covers(whole.sample, due)
        and (not (whole.profile and part.profile) or _holds_profile(whole.profile, part.profile))
    )


def _holds_profile(whole: Profile, part: Profile) -> bool:
    lists = (whole.values, part.values), (whole.formats, part.formats)
    known = whole.readings.readings
    return all(
        old.at_most(key) >= n for old, new in lists for key, n in new.counts.items()
    ) and all(
        _covers(known[reading].magnitudes, numbers.magnitudes)
        for reading, numbers in part.readings.readings.items()
        if reading in known
    )


def _covers(whole: Mapping[Any, int], part: Mapping[Any, int]) -> bool:
    return all(whole.get(key, 0) >= count for key, count in part.items())
