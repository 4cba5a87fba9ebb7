"""Cuts two versions of a feed down to where they differ, without parsing either."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from dtd import limits
from dtd.inference.chain_links import RUN_CAP
from dtd.reading.decoding import decode
from dtd.reading.documents import Document
from dtd.reading.prolog import split_prolog
from dtd.reading.repairs import RepairLog, split_at_tags
from mapper.products.record_bytes import RecordSplitter

_MAX_BYTES = 64 * limits.MIB
_TRIAL_BYTES = 8 * limits.MIB
"""If next to nothing is shared after this much, as when each record is dated, reading stops."""
_DECLARATION = b'<?xml version="1.0" encoding="utf-8"?>'


class Excerpts(NamedTuple):
    """Two versions' documents, less the same records in both.

    Each list of records keeps its first `RUN_CAP`, so its shape is learned as from the whole.
    """

    old: list[Document]
    new: list[Document]
    shared_bytes: int
    """The size of the records that were left out of each."""


def excerpts(
    old: Iterable[Document],
    new: Iterable[Document],
    patterns: Sequence[str],
    check: Callable[[], object] = lambda: None,
) -> Excerpts | None:
    """The excerpts of plain documents, or None if too much differs. `check` may raise to cancel.

    The versions are read side by side, so only records that differ or have moved take memory.
    """
    unmatched = _Unmatched()
    versions = _Version(-1, unmatched), _Version(1, unmatched)
    reading = {
        version: version.read(documents, patterns)
        for version, documents in zip(versions, (old, new), strict=True)
    }
    while reading:
        check()
        behind = min(reading, key=lambda version: version.size)
        can_split = next(reading[behind], None)
        if can_split is None:
            del reading[behind]
        size, shared = sum(version.size for version in versions), unmatched.matched_bytes
        is_hopeless = size > _TRIAL_BYTES and shared * 200 < size
        if can_split is False or is_hopeless or size - 2 * shared > _MAX_BYTES:
            return None
    return Excerpts(versions[0].excerpts(), versions[1].excerpts(), unmatched.matched_bytes)


class _Unmatched:
    """By scope, how many more times the new version has had each record than the old one."""

    def __init__(self) -> None:
        self.counts: defaultdict[bytes, dict[bytes, int]] = defaultdict(dict)
        self.matched_bytes = 0

    def add(self, scope: bytes, records: list[bytes], sign: int) -> None:
        counts = self.counts[scope]
        for record in records:
            before = counts.pop(record, 0)
            if before * sign < 0:
                self.matched_bytes += len(record)
            if before + sign:
                counts[record] = before + sign


class _Version:
    """One version's documents, with only the first records of each list."""

    def __init__(self, sign: int, unmatched: _Unmatched) -> None:
        self.size = 0
        """How many bytes have been read."""
        self._sign = sign
        self._unmatched = unmatched
        self._outlines: list[tuple[Document, list[bytes]]] = []
        self._slots: dict[bytes, tuple[list[bytes], int]] = {}
        """By scope, a place in an outline for the records that stay unmatched."""

    def read(self, documents: Iterable[Document], patterns: Sequence[str]) -> Iterator[bool]:
        """Read a chunk at each step. Yields False for a document that cannot be split."""
        for document in documents:
            prolog, body = split_prolog(decode(document), RepairLog(document.name))
            yield not prolog.doctype.strip()
            splitter, outline = RecordSplitter(patterns), [_DECLARATION]
            self._outlines.append((document, outline))
            current, room = None, 0
            for chunk in split_at_tags(body, document.name):
                for run in splitter.split(chunk):
                    if isinstance(run, bytes):
                        outline.append(run)
                        continue
                    if (run.position, run.scope) != current:
                        current, room = (run.position, run.scope), RUN_CAP
                    first, rest = run.records[:room], run.records[room:]
                    outline += first
                    room -= len(first)
                    if rest and run.scope not in self._slots:
                        self._slots[run.scope] = outline, len(outline)
                        outline.append(b"")
                    self._unmatched.add(run.scope, rest, self._sign)
                self.size += len(chunk)
                yield True
            outline.append(splitter.rest())

    def excerpts(self) -> list[Document]:
        for scope, (outline, at) in self._slots.items():
            counts = self._unmatched.counts[scope].items()
            outline[at] = b"".join([record * (count * self._sign) for record, count in counts])
        return [
            replace(
                Document.from_bytes(document.name, b"".join(outline), encoding="utf-8"),
                converted_from=document.converted_from,
            )
            for document, outline in self._outlines
        ]
