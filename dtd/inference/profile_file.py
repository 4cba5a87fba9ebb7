"""The saved form of a profile, within that of a structure tree."""

import struct
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import astuple
from typing import Any, TypeVar

from dtd.inference.profile import EXACT_FORMATS, EXACT_VALUES, Profile
from dtd.inference.summaries.dates import date_order
from dtd.inference.summaries.distinct import MAX_HASH, Distinct, hash_of
from dtd.inference.summaries.frequent import FrequentItems
from dtd.inference.summaries.numbers import PLAIN, NumberReadings, Numbers
from dtd.inference.summaries.ranges import Range

_T = TypeVar("_T")
_COUNTS = ("count", "characters", "zero_padded", "documents", "documents_with_repeats")
_MAX_STEP = 1000


def encode_profile(profile: Profile) -> dict[str, Any]:
    readings = sorted(profile.readings.readings.items())
    return {
        **{key: getattr(profile, key) for key in _COUNTS},
        "lengths": profile.lengths and astuple(profile.lengths),
        "dates": profile.date_range and astuple(profile.date_range),
        "numbers": [_encode_numbers(mark, numbers) for (_, mark), numbers in readings],
        "commas": profile.readings.commas,
        "values": _encode_items(profile.values),
        "formats": _encode_items(profile.formats),
        "distinct": None if profile.values.complete else _encode_sketch(profile.sketch),
    }


def decode_profile(saved: dict[str, Any], count: int) -> Profile:
    """The profile of `count` values. Raises ValueError, KeyError or TypeError if it is damaged."""
    values = _decode_items(saved["values"], EXACT_VALUES, count)
    readings = {(_text(n["unit"]), _text(n["mark"])): _decode_numbers(n) for n in saved["numbers"]}
    counts: dict[str, Any] = {key: _count(saved[key]) for key in _COUNTS}
    _require(counts["count"] == count > 0)
    return Profile(
        **counts,
        lengths=_decode_range(saved["lengths"], _count),
        values=values,
        formats=_decode_items(saved["formats"], EXACT_FORMATS, count),
        readings=NumberReadings(readings, _count(saved["commas"])),
        date_range=None if saved["dates"] is None else _decode_range(saved["dates"], _date),
        sketch=_sketch_of(values) if values.complete else _decode_sketch(saved["distinct"]),
    )


def _encode_numbers(mark: str, numbers: Numbers) -> dict[str, Any]:
    return {
        "unit": numbers.unit,
        "mark": mark,
        "range": numbers.ends and astuple(numbers.ends),
        "zeros": numbers.zeros,
        "negatives": numbers.negatives,
        "magnitudes": sorted(numbers.magnitudes.items()),
    }


def _decode_numbers(saved: dict[str, Any]) -> Numbers:
    magnitudes = {int(step): _count(count, 1) for step, count in saved["magnitudes"]}
    ends, zeros = _decode_range(saved["range"], _number), _count(saved["zeros"])
    _require(all(abs(step) < _MAX_STEP for step in magnitudes))
    _require(zeros + sum(magnitudes.values()) == ends.count)
    return Numbers(saved["unit"], ends, zeros, _count(saved["negatives"]), magnitudes)


def _encode_items(items: FrequentItems) -> dict[str, Any]:
    kept = sorted(items.counts)
    return {
        "items": kept,
        "counts": [items.counts[item] for item in kept],
        "error": items.error,
        "excess": [items.excess[item] for item in kept] if items.error else [],
    }


def _decode_items(saved: dict[str, Any], capacity: int, total: int) -> FrequentItems:
    kept, error = list(map(_text, saved["items"])), _count(saved["error"])
    counts = dict(zip(kept, map(_count, saved["counts"]), strict=True))
    excess = dict(zip(kept if error else [], map(_count, saved["excess"]), strict=True))
    counted = sum(counts.values())
    _require(counted <= total if error else counted == total and all(counts.values()))
    return FrequentItems(capacity, counts, error, excess)


def _encode_sketch(sketch: Distinct) -> dict[str, Any]:
    sketch.settle()
    hashes = sorted(sketch.sample)
    return {
        "hashes": b64encode(struct.pack(f">{len(hashes)}Q", *hashes)).decode(),
        "counts": [sketch.sample[digest] for digest in hashes],
        "limit": f"{sketch.limit:x}",
        "repeats": sketch.repeats,
        "compared": sketch.compared and not sketch.repeats,
    }


def _decode_sketch(saved: dict[str, Any]) -> Distinct:
    packed, limit = b64decode(saved["hashes"], validate=True), int(saved["limit"], 16)
    _require(len(packed) % 8 == 0)
    hashes = struct.unpack(f">{len(packed) // 8}Q", packed)
    _require(0 < limit <= MAX_HASH and max(hashes, default=0) <= limit)
    sample = dict(zip(hashes, (_count(count, 1) for count in saved["counts"]), strict=True))
    if limit == MAX_HASH:
        return Distinct.of(sample)
    return Distinct(sample, limit, bool(saved["repeats"]), bool(saved["compared"]), None)


def _sketch_of(values: FrequentItems) -> Distinct:
    """A whole list of values needs no saved sketch. A cut value ends in its hash."""
    parts = ((key.partition("\0"), count) for key, count in values.counts.items())
    return Distinct.of({int(own, 16) if cut else hash_of(text): n for (text, cut, own), n in parts})


def _decode_range(saved: list[Any], end: Callable[[Any], _T]) -> Range[_T]:
    count, least, greatest, at_least, at_greatest = saved
    ends = end(least), end(greatest)
    return Range(_count(count, 1), *ends, _count(at_least, 1), _count(at_greatest, 1))


def _count(saved: Any, least: int = 0) -> int:
    _require(type(saved) is int and least <= saved <= MAX_HASH)
    return int(saved)


def _text(saved: Any) -> str:
    _require(isinstance(saved, str))
    return str(saved)


def _number(saved: Any) -> str:
    _require(PLAIN.fullmatch(saved))
    return str(saved)


def _date(saved: Any) -> str:
    return date_order(_text(saved))[1]


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("the value statistics are damaged")
