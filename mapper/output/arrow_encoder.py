"""Converts batches of Python values to Arrow, in types that hold every value exactly.

A column's last value may change its type, as a longer fraction does. So each batch is first
staged in a form that loses nothing, and is given its final types once all have been seen.
"""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import accumulate
from typing import Any

import pyarrow as pa

from mapper.output.arrow_arrays import Array, integers, split_texts, text_array
from mapper.output.columns import Batch, Instant, Kind, OutputColumn
from mapper.values.joined import JoinedValues
from mapper.values.numbers import distinct_masks

_OFFSET = re.compile(rb"[-+]\d\d:\d\d")

_INT64_DIGITS = 19
_SHORT_PRECISION = 18
"""What fits 64 bits. With only two precisions, one delivery's schema is usually the next one's."""
_MAX_PRECISION = 38
"""Past this, DuckDB reads floats and Polars nothing."""


class ArrowEncoder:
    """Call `stage` with every batch, and then `schema`, and `finish` with the staged batches."""

    def __init__(self, columns: Sequence[OutputColumn]) -> None:
        self._columns = [(column, _encoder(column.kind)) for column in columns]

    def stage(self, batch: Batch) -> list[Array]:
        pairs = zip(self._columns, batch, strict=True)
        return [
            encoder.stage_joined(values.joined)
            if isinstance(values, JoinedValues)
            else encoder.stage(values)
            for (_, encoder), values in pairs
        ]

    def schema(self) -> pa.Schema:
        """The columns, then `NAME (offset)` for each that has datetimes with offsets from UTC."""
        fields = [
            pa.field(_encodable(column.name), encoder.type, metadata=dict(column.metadata) or None)
            for column, encoder in self._columns
        ]
        taken = {field.name.casefold() for field in fields}
        for at in self._with_offsets():
            name = f"{fields[at].name} (offset)"
            while name.casefold() in taken:
                name += "_"
            taken.add(name.casefold())
            fields.append(pa.field(name, pa.string()))
        return pa.schema(fields)

    def finish(self, staged: list[Array], schema: pa.Schema) -> pa.RecordBatch:
        pairs = zip(self._columns, staged, strict=True)
        arrays = [encoder.finish(array) for (_, encoder), array in pairs]
        arrays += [_offsets(staged[at]) for at in self._with_offsets()]
        return pa.RecordBatch.from_arrays(arrays, schema=schema)

    def warnings(self) -> Iterator[str]:
        for column, encoder in self._columns:
            if cause := encoder.why_text:
                yield f'the column "{column.name}" is written as text, since {cause}.'

    def _with_offsets(self) -> list[int]:
        return [at for at, (_, encoder) in enumerate(self._columns) if encoder.loses_offsets]


class _Encoder:
    """The base encoder, for text. The others fall back on text where no type would do."""

    @property
    def type(self) -> pa.DataType:
        return pa.string()

    @property
    def why_text(self) -> str | None:
        return None

    @property
    def loses_offsets(self) -> bool:
        return False

    def stage(self, values: Sequence[Any]) -> Array:
        return text_array(values)

    def stage_joined(self, joined: bytes) -> Array:
        """Stage `JoinedValues`, whose texts `finish` casts."""
        return split_texts(joined)

    def finish(self, staged: Array) -> Array:
        return staged if staged.type == self.type else staged.cast(self.type)


class _FixedEncoder(_Encoder):
    def __init__(self, arrow_type: pa.DataType) -> None:
        self._type = arrow_type

    @property
    def type(self) -> pa.DataType:
        return self._type

    def stage(self, values: Sequence[Any]) -> Array:
        return pa.array(values, self._type)


class _DecimalEncoder(_Encoder):
    def __init__(self) -> None:
        self._whole_digits = self._scale = 0

    @property
    def type(self) -> pa.DataType:
        if self.why_text:
            return pa.string()
        is_short = self._whole_digits + self._scale <= _SHORT_PRECISION
        return pa.decimal128(_SHORT_PRECISION if is_short else _MAX_PRECISION, self._scale)

    @property
    def why_text(self) -> str | None:
        if (digits := self._whole_digits + self._scale) > _MAX_PRECISION:
            return f"its numbers need {digits} digits, and a decimal holds {_MAX_PRECISION}"
        return None

    def stage(self, values: Sequence[Any]) -> Array:
        texts = [None if value is None else str(value) for value in values]
        if "E" in "".join(filter(None, texts)):
            texts = [text and format(Decimal(text), "f") for text in texts]
        self._note_digits(set(texts))
        return text_array(texts)

    def stage_joined(self, joined: bytes) -> Array:
        self._note_digits(distinct_masks(joined))
        return split_texts(joined)

    def _note_digits(self, texts: Iterable[str | None]) -> None:
        if parts := [text.lstrip("-0").partition(".") for text in texts if text]:
            wholes, _, fractions = zip(*parts, strict=True)
            self._whole_digits = max(self._whole_digits, *map(len, wholes))
            self._scale = max(self._scale, *map(len, fractions))


class _IntegerEncoder(_DecimalEncoder):
    """64 bits, or a decimal if some value needs more."""

    @property
    def type(self) -> pa.DataType:
        return super().type if self._whole_digits else pa.int64()

    def stage(self, values: Sequence[Any]) -> Array:
        if isinstance(values, array):
            return integers(values)
        if Decimal not in set(map(type, values)):  # Arrow would drop the fraction.
            with suppress(OverflowError):
                return pa.array(values, pa.int64())
        self._whole_digits = max(self._whole_digits, _INT64_DIGITS)  # For the other batches.
        return super().stage(values)

    def stage_joined(self, joined: bytes) -> Array:
        return split_texts(joined).cast(pa.int64())


class _ClockEncoder(_Encoder):
    """Stages times and datetimes in ISO 8601, and notes their offsets."""

    def __init__(self) -> None:
        self._offsets: set[timedelta | None] = set()
        """None stands for a value with no zone."""

    def stage(self, values: Sequence[Any]) -> Array:
        self._offsets |= {value.utcoffset() for value in values if value is not None}
        return text_array([None if value is None else value.isoformat() for value in values])


class _TimeEncoder(_ClockEncoder):
    @property
    def type(self) -> pa.DataType:
        return pa.string() if self.why_text else pa.time64("us")

    @property
    def why_text(self) -> str | None:
        return "its times have a zone" if self._offsets - {None} else None

    def finish(self, staged: Array) -> Array:
        return staged if self.why_text else _converted(staged, time.fromisoformat, self.type)


class _DatetimeEncoder(_ClockEncoder):
    """Instants in UTC if the values have zones, and otherwise local times."""

    @property
    def type(self) -> pa.DataType:
        if self.why_text:
            return pa.string()
        return pa.timestamp("us", "UTC") if self._offsets - {None} else pa.timestamp("us")

    @property
    def why_text(self) -> str | None:
        is_mixed = None in self._offsets and len(self._offsets) > 1
        return "only some of its times have a zone" if is_mixed else None

    @property
    def loses_offsets(self) -> bool:
        return None not in self._offsets and any(self._offsets)

    def stage_joined(self, joined: bytes) -> Array:
        joined = joined.replace(b"Z", b"+00:00").replace(b"-00:00", b"+00:00")
        zones = {found.decode() for found in set(_OFFSET.findall(joined))}
        self._offsets |= {time.fromisoformat(f"00:00{zone}").utcoffset() for zone in zones}
        if not all(_OFFSET.search(mask.encode()) for mask in distinct_masks(joined)):
            self._offsets.add(None)
        return split_texts(joined)


class _ListEncoder(_Encoder):
    def __init__(self, item: Kind) -> None:
        self._item = _encoder(item)

    @property
    def type(self) -> pa.DataType:
        return pa.list_(self._item.type)

    def stage(self, values: Sequence[Any]) -> Array:
        offsets = pa.array([0, *accumulate(len(each or ()) for each in values)], pa.int32())
        items = self._item.stage([item for each in values for item in each or ()])
        return pa.ListArray.from_arrays(offsets, items, mask=_nulls(values))


class _StructEncoder(_Encoder):
    def __init__(self, fields: dict[str, Kind]) -> None:
        self._fields = {name: _encoder(kind) for name, kind in fields.items()}

    @property
    def type(self) -> pa.DataType:
        return pa.struct([(_encodable(name), each.type) for name, each in self._fields.items()])

    def stage(self, values: Sequence[Any]) -> Array:
        arrays = [
            encoder.stage([each.get(name) if each else None for each in values])
            for name, encoder in self._fields.items()
        ]
        names = list(map(_encodable, self._fields))
        return pa.StructArray.from_arrays(arrays, names, mask=_nulls(values))


_ENCODERS: dict[type, Callable[[], _Encoder]] = {
    str: _Encoder,
    bool: lambda: _FixedEncoder(pa.bool_()),
    int: _IntegerEncoder,
    Instant: lambda: _FixedEncoder(pa.timestamp("us", "UTC")),
    Decimal: _DecimalEncoder,
    date: lambda: _FixedEncoder(pa.date32()),
    time: _TimeEncoder,
    datetime: _DatetimeEncoder,
}


def _encoder(kind: Kind) -> _Encoder:
    if isinstance(kind, list):
        return _ListEncoder(kind[0])
    return _StructEncoder(kind) if isinstance(kind, dict) else _ENCODERS[kind]()


def _nulls(values: Sequence[Any]) -> Any:
    return pa.array([each is None for each in values], pa.bool_())


def _converted(texts: Array, convert: Callable[[str], Any], arrow_type: pa.DataType) -> Array:
    return pa.array([text and convert(text) for text in texts.to_pylist()], arrow_type)


def _offsets(moments: Array) -> Array:
    """The offset that ends each datetime in ISO 8601, such as `+05:30`."""
    texts = moments.to_pylist()
    return text_array([text and text[max(text.rfind("+"), text.rfind("-")) :] for text in texts])


def _encodable(text: str) -> str:
    """Half of a surrogate pair, as in a file name that is not UTF-8, becomes its escape."""
    return text.encode(errors="backslashreplace").decode()
