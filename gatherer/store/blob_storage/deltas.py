"""Delta compression of a document's chunks against an earlier document, the base.

A whole chunk is a Zstandard frame, or a zlib stream if an earlier release stored it.
A delta is one byte for its kind, the ranges of the base that it uses, and then either nothing, if
it equals them, or a Zstandard frame that has them as its dictionary.
"""

import struct
import zlib
from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial
from typing import Protocol

import zstandard

DAMAGE_ERRORS = IndexError, struct.error, zlib.error, zstandard.ZstdError
"""What reading a damaged chunk raises."""

_COPY, _FRAME = b"C", b"Z"
"""Neither can start a whole chunk."""
_RANGE = struct.Struct(">QI")
_LEVEL = 7
"""Lower levels index too little of a dictionary of some megabytes."""
_QUICK = {"level": 1, "hash_log": 19}
"""Takes a third of the time, and does as well where nearly all is as in the dictionary."""
_QUICK_RATIO = 1000
_WINDOW_LOG = 23
_SMALL_BASE_BYTES = 3 << 20
_BLOCK_BYTES = 64 << 10
_MAX_BLOCKS = 4096
_SAMPLE_BYTES = 2048
_PROBES = 8
_PROBE_BYTES = 400
_MAX_RANGES = 8
_MIN_SHARE = 0.25
_SEPARATORS = bytes.maketrans(b'<>",;\t|+', b"\n" * 8)


class ByteSource(Protocol):
    """Bytes that can be read from any offset."""

    @property
    def size(self) -> int:
        """The length in bytes."""

    def read(self, offset: int, length: int) -> bytes:
        """Returns fewer than `length` bytes only at the end."""


def compress(data: bytes, earlier: bytes = b"", level: int = _LEVEL, **tuning: int) -> bytes:
    """A Zstandard frame that is small if `data` is like `earlier`."""
    parameters = zstandard.ZstdCompressionParameters.from_level(
        level, source_size=len(data), dict_size=len(earlier), window_log=_WINDOW_LOG, **tuning
    )
    compressor = zstandard.ZstdCompressor(
        dict_data=_dictionary(earlier), compression_params=parameters
    )
    return compressor.compress(data)


def compress_whole(chunk: bytes) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(chunk)


def decompress_whole(stored: bytes) -> bytes:
    is_frame = stored.startswith(zstandard.FRAME_HEADER)
    return decompress(stored) if is_frame else zlib.decompress(stored)


def decompress(frame: bytes, earlier: bytes = b"") -> bytes:
    return zstandard.ZstdDecompressor(dict_data=_dictionary(earlier)).decompress(frame)


def is_delta(stored: bytes) -> bool:
    return stored[:1] in (_COPY, _FRAME)


def copy_offset(stored: bytes) -> int | None:
    """The offset in the base, if the chunk is stored as an exact copy of a part of that."""
    return _RANGE.unpack_from(stored, 2)[0] if stored[:1] == _COPY else None


def apply(delta: bytes, base: ByteSource) -> bytes:
    end = 2 + delta[1] * _RANGE.size
    earlier = b"".join(base.read(*each) for each in _RANGE.iter_unpack(delta[2:end]))
    return earlier if delta[:1] == _COPY else decompress(delta[end:], earlier)


class DeltaEncoder:
    """Encodes a document's chunks, in order, against one base."""

    def __init__(self, base: ByteSource) -> None:
        self._base = base
        self._expected = 0
        """Where in the base the next chunk is, if nothing has moved since the last."""
        self._block = max(_BLOCK_BYTES, -(-base.size // _MAX_BLOCKS))
        self._tries_quick = base.size > _SMALL_BASE_BYTES
        """Until that fails once. A small document costs little either way."""

    def encode(self, chunk: bytes) -> Callable[[], bytes]:
        """Find a chunk in the base. Returns the rest of the work, which any thread may do."""
        start, self._expected = self._expected, self._expected + len(chunk)
        if chunk and self._base.read(start, len(chunk)) == chunk:
            return partial(_delta_header, _COPY, [(start, len(chunk))])
        ranges, parts = self._similar_ranges(chunk, start), []
        for offset, length in ranges:
            parts.append(part := self._base.read(offset, length))
            at = part.find(chunk[:_SAMPLE_BYTES])
            if chunk and at >= 0 and part.startswith(chunk, at):
                self._expected = offset + at + len(chunk)
                return partial(_delta_header, _COPY, [(offset + at, len(chunk))])
        return partial(self._compress, chunk, _delta_header(_FRAME, ranges), b"".join(parts))

    def _compress(self, chunk: bytes, header: bytes, earlier: bytes) -> bytes:
        """A delta, or the whole chunk if a delta would not halve that."""
        if self._tries_quick:
            if len(frame := compress(chunk, earlier, **_QUICK)) * _QUICK_RATIO < len(chunk):
                return header + frame
            self._tries_quick = False
        delta = header + compress(chunk, earlier)
        if len(delta) * 500 < len(chunk):
            return delta
        whole = compress_whole(chunk)
        return delta if len(delta) * 2 < len(whole) else whole

    def _similar_ranges(self, chunk: bytes, expected: int) -> list[tuple[int, int]]:
        """The ranges of the base whose samples occur in the chunk."""
        if self._base.size <= _SMALL_BASE_BYTES:
            return [(0, self._base.size)]
        if near := self._range_near(chunk, expected):
            return [near]
        tokens, block = _token_hashes(chunk), self._block
        shares = {at: len(own & tokens) / len(own) for at, own in self._samples.items()}
        best = sorted(shares, key=shares.__getitem__, reverse=True)[: len(chunk) // block + 4]
        found = {at for at in best if shares[at] >= _MIN_SHARE}
        found = found or set(range(expected // block, (expected + len(chunk)) // block + 1))
        # A sample is a block's start, so the chunk may begin in the block before.
        blocks = {near for at in found for near in (at - 1, at, at + 1) if near >= 0}
        ranges = []
        for first in (at for at in sorted(blocks) if at - 1 not in blocks):
            count = next(n for n in range(len(blocks) + 1) if first + n not in blocks)
            ranges.append((first * block, count * block))
        return sorted(sorted(ranges, key=lambda each: -each[1])[:_MAX_RANGES])

    def _range_near(self, chunk: bytes, expected: int) -> tuple[int, int] | None:
        """The range where the chunk is expected, if probes from all over it are found there."""
        start, length = max(expected - _BLOCK_BYTES, 0), len(chunk) + 2 * _BLOCK_BYTES
        near, at = self._base.read(start, length), -1
        last = max(len(chunk) - _PROBE_BYTES, 0)
        for offset in (last * step // _PROBES for step in range(_PROBES + 1)):
            if (at := near.find(chunk[offset : offset + _PROBE_BYTES], at + 1)) < 0:
                return None
        self._expected = start + at + _PROBE_BYTES
        return start, length

    @cached_property
    def _samples(self) -> dict[int, set[int]]:
        """For each block of the base, the tokens at its start that no other block starts with."""
        starts = range(0, self._base.size, self._block)
        samples = [_token_hashes(self._base.read(start, _SAMPLE_BYTES)) for start in starts]
        counts = Counter(token for sample in samples for token in sample)
        unique = ({token for token in sample if counts[token] == 1} for sample in samples)
        return {at: sample for at, sample in enumerate(unique) if sample}


def _token_hashes(data: bytes) -> set[int]:
    """Hashes of the lines and values of XML, HTML, JSON or delimited text."""
    tokens: set[int] = set()
    for start in range(0, len(data), _BLOCK_BYTES):
        part = data[start : start + _BLOCK_BYTES]
        tokens.update(map(hash, part.split(b"\n")))
        tokens.update(map(hash, part.translate(_SEPARATORS).split(b"\n")))
    return tokens


def _delta_header(kind: bytes, ranges: list[tuple[int, int]]) -> bytes:
    return b"".join([kind, bytes([len(ranges)]), *(_RANGE.pack(*each) for each in ranges)])


def _dictionary(earlier: bytes) -> zstandard.ZstdCompressionDict | None:
    raw = zstandard.DICT_TYPE_RAWCONTENT
    return zstandard.ZstdCompressionDict(earlier, dict_type=raw) if earlier else None
