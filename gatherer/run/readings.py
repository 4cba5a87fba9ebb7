"""A run's access to what it and earlier runs have read from the site's pages."""

import os
import threading
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from gatherer.run.leases import Lease
from gatherer.run.row_buffer import RowBuffer
from gatherer.store.documents.fetches import FetchedDocument
from gatherer.store.fetching import readings
from gatherer.store.fetching.readings import StoredReading
from mapper.values.text import hash64


class ReadingCache:
    """Bytes by their kind and page. Threads may share it.

    The first look-up of a kind copies the site's rows to a scratch file, so that the others cost
    no query and little memory.
    """

    def __init__(self, lease: Lease, site_id: int, scratch: Path) -> None:
        self._lease, self._site_id, self._path = lease, site_id, scratch / "readings"
        self._places: dict[str, dict[tuple[int, int], tuple[int, int]]] = {}
        self._unwritten = RowBuffer(lease, partial(readings.save_readings, site_id))
        self._lock = threading.Lock()

    def get(self, kind: str, page: FetchedDocument, inputs: str) -> bytes | None:
        """None unless the page's last reading had the same digest of `inputs`."""
        with self._lock:
            place = self._places_of(kind).get(_key(page))
        if place is None:
            return None
        with self._path.open("rb", buffering=0) as file:
            stored_inputs, _, data = os.pread(file.fileno(), *place).partition(b" ")
        with suppress(zlib.error):
            return zlib.decompress(data) if stored_inputs == inputs.encode() else None
        return None

    def put(self, kind: str, page: FetchedDocument, inputs: str, data: bytes) -> None:
        reading = StoredReading(kind, *_key(page), inputs, zlib.compress(data, level=1))
        with self._lock:
            self._places_of(kind).update(self._append([reading]))
        self._unwritten.add(reading)

    def keep_only(self, pages: Iterable[FetchedDocument]) -> None:
        """Store what was put, and delete what the site's other pages and older versions gave."""
        self._unwritten.flush()
        lease, wanted = self._lease, set(map(_key, pages))
        readings.delete_other_readings(lease.database, lease.writing, self._site_id, wanted)
        self._places.clear()

    def _places_of(self, kind: str) -> dict[tuple[int, int], tuple[int, int]]:
        if kind not in self._places:
            stored = readings.site_readings(self._lease.database, self._site_id, kind)
            self._places[kind] = self._append(stored)
        return self._places[kind]

    def _append(self, found: Iterable[StoredReading]) -> dict[tuple[int, int], tuple[int, int]]:
        """Returns the length and offset of each in the scratch file."""
        places = {}
        with self._path.open("ab") as file:
            offset = file.tell()
            for each in found:
                length = file.write(b"%s %s" % (each.inputs.encode(), each.data))
                places[each.blob_id, each.address_hash] = length, offset
                offset += length
        return places


def _key(page: FetchedDocument) -> tuple[int, int]:
    return page.blob_id, hash64(page.address)
