"""Dataclasses as JSON, read back by their type annotations. Unlike a pickle, it can run no code."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from datetime import datetime
from decimal import Decimal
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

_Reader = Callable[[Any], Any]


def to_json(value: object) -> str:
    """A dataclass's field may be a mapping with any keys. Defaults are left out."""
    return _ENCODER.encode(value)


def from_plain(kind: Any, plain: Any) -> Any:
    """The value of a type that `json.loads` gave as `plain`."""
    return _reader(kind)(plain)


def _plain(value: Any) -> object:
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, frozenset):
        return list(value)
    if isinstance(value, datetime):
        return value.isoformat()
    return {
        name: list(each.items()) if isinstance(each, dict) else each
        for name, default in _defaults(value.__class__)
        if (each := getattr(value, name)) != default
    }


_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=_plain)


@cache
def _defaults(kind: Any) -> list[tuple[str, object]]:
    return [(each.name, each.default) for each in fields(kind)]


def _as_is(value: Any) -> Any:
    return value


@cache
def _reader(kind: Any) -> _Reader:
    if kind in (int, str, bool):
        return _as_is
    if kind in (Decimal, datetime):
        return Decimal if kind is Decimal else datetime.fromisoformat
    origin, parts = get_origin(kind), get_args(kind)
    if origin is None:
        return _class_reader(kind)
    if origin is UnionType:
        (read,) = (_reader(part) for part in parts if part is not NoneType)
        return read if read is _as_is else lambda value: None if value is None else read(value)
    if origin in (dict, Counter):
        key, item = _reader(parts[0]), _reader(parts[1] if origin is dict else int)
        return lambda pairs: origin({key(one): item(other) for one, other in pairs})
    if origin is tuple and parts[-1] is not ...:
        return _tuple_reader(tuple, list(map(_reader, parts)))
    item = _reader(parts[0])
    return origin if item is _as_is else lambda values: origin(map(item, values))


def _class_reader(kind: Any) -> _Reader:
    readers = {name: _reader(hint) for name, hint in get_type_hints(kind).items()}
    if is_dataclass(kind) and isinstance(kind, type):
        return lambda values: kind(**{name: readers[name](each) for name, each in values.items()})
    return _tuple_reader(kind, list(readers.values()))


def _tuple_reader(kind: Any, readers: list[_Reader]) -> _Reader:
    make = partial(tuple.__new__, kind)
    if all(read is _as_is for read in readers):
        return make
    return lambda values: make([read(each) for read, each in zip(readers, values, strict=True)])
