"""Hashes that are equal for records which would give the same products."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from hashlib import sha1
from typing import NamedTuple

from lxml import etree

from mapper.products.record_bytes import RecordRun
from mapper.products.records import Record

Skip = Callable[[int], bool]
"""Given a record's fingerprint, says whether its products are known, so it need not be read."""


class RecordConfig(NamedTuple):
    """What decides the products of one kind of record, apart from the record itself."""

    digest: bytes
    outside_paths: Sequence[str]
    """Where its rules read values outside the record."""

    def outside_values(self, record: Record) -> list[bytes]:
        return [record.outer.find(path).encode() for path in self.outside_paths]

    def fingerprint(self, record: Record) -> int:
        """The fingerprint of a parsed record."""
        text = etree.tostring(record.element, encoding="utf-8", with_tail=False)
        return _hash(b"\0".join([self.digest, text, *self.outside_values(record)]))


class ByteFingerprints:
    """Fingerprints one document's records from their bytes, so that known ones are not parsed."""

    def __init__(self, configs: Sequence[RecordConfig], skip: Skip) -> None:
        """`configs` is by record pattern."""
        self._configs = configs
        self._skip = skip
        self._parsing: deque[tuple[RecordRun, int]] = deque()
        """The records that were needed and have yet to be parsed, with the hash of their bytes."""
        self._unasked: set[int] = set()
        """Those of them that `skip` was not asked about. It must see a repeat only after them."""
        self._position = -1
        self._contexts: dict[bytes, int] = {}
        """By scope, the hash of all that is not in the record's bytes, at `_position`."""

    def is_needed(self, run: RecordRun, record: bytes) -> bool:
        """For a `RecordFilter`. Values outside the records are known once one has been parsed."""
        if run.position != self._position:
            self._position, self._contexts = run.position, {}
        context, own = self._contexts.get(run.scope), _hash(record.lstrip())
        if context is None and not self._configs[run.pattern].outside_paths:
            context = self._contexts[run.scope] = self._context(run, ())
        if context is None or own in self._unasked:
            self._unasked.add(own)
        elif self._skip(own ^ context):
            return False
        self._parsing.append((run, own))
        return True

    def take(self, record: Record) -> int | None:
        """The fingerprint of the next parsed record. None if it could not be split off."""
        if not self._parsing:
            return None
        run, own = self._parsing.popleft()
        self._unasked.discard(own)
        is_current = run.position == self._position
        context = self._contexts.get(run.scope) if is_current else None
        if context is None:
            context = self._context(run, self._configs[run.pattern].outside_values(record))
            if is_current:
                self._contexts[run.scope] = context
        return own ^ context

    def _context(self, run: RecordRun, outside_values: Iterable[bytes]) -> int:
        return _hash(b"\0".join([self._configs[run.pattern].digest, run.scope, *outside_values]))


def _hash(data: bytes) -> int:
    return int.from_bytes(sha1(data, usedforsecurity=False).digest()[:8], signed=True)
