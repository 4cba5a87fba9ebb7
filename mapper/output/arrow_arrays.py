"""Makes Arrow arrays straight from buffers.

`pyarrow.array` takes a Python object for each value, and imports pandas if that is installed.
"""

from array import array
from collections.abc import Sequence
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from mapper.values.joined import SEPARATOR

Array: TypeAlias = "pa.Array[Any]"
_MAX_JOINED_BYTES = 1 << 30


def split_texts(joined: bytes) -> Array:
    """The texts of joined cells, with null for an empty one."""
    ends = pa.py_buffer(array("i", [0, len(joined)]))
    whole = _array(pa.string(), 1, None, ends, pa.py_buffer(joined))
    texts: Any = pc.split_pattern(whole, SEPARATOR).values
    filled = pc.binary_length(texts).cast(pa.bool_())
    return _array(pa.string(), len(texts), filled.buffers()[1], *texts.buffers()[1:])


def text_array(texts: Sequence[str | None]) -> Array:
    """Half of a surrogate pair, as in a file name that is not UTF-8, becomes its escape."""
    cells = [text or "" for text in texts]
    joined = SEPARATOR.join(cells).encode(errors="backslashreplace")
    if "" not in texts and len(joined) < _MAX_JOINED_BYTES:
        split = split_texts(joined)
        if len(split) == len(texts):
            return split
    encoded = [text and text.encode(errors="backslashreplace") for text in texts]
    return pa.array(encoded, pa.string())


def integers(values: "array[int]") -> Array:
    return _array(pa.int64(), len(values), None, pa.py_buffer(values))


def _array(kind: pa.DataType, size: int, *buffers: Any) -> Array:
    return pa.Array.from_buffers(kind, size, list(buffers))
