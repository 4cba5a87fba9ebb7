"""The inverted index from match keys to the descriptions that have them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from gatherer.catalog.groups.matching.blocking import IDENTIFIER, frequency_class, is_small
from gatherer.store.database import IDS, execute_in_batches, insert_rows
from gatherer.store.tables.groups import common_keys, postings
from mapper.values.text import hash64

_SELECT_COMMON = select(common_keys).where(common_keys.c.key_hash.in_(IDS))
_DELETE_COMMON = common_keys.delete().where(common_keys.c.key_hash.in_(IDS))
_SELECT_POSTINGS = select(postings).where(postings.c.key_hash.in_(IDS))
_DELETE_POSTING = postings.delete().filter_by(
    key_hash=bindparam("hash"), description_id=bindparam("holder")
)

KeysById = Mapping[int, Set[str]]


class Crossings(NamedTuple):
    """The descriptions with a key that has moved to another frequency class."""

    rarer: set[int]
    commoner: set[int]


class KeyIndex:
    """The part of the stored index that one job has read. It assumes that no other job writes."""

    def __init__(self) -> None:
        self.counts: dict[str, int] = {}
        self.holders: dict[str, list[int]] = {}
        """Only of the keys that are rare enough to find candidates by."""
        self._hashes: dict[str, int] = {}

    def load(self, connection: Connection, keys: Set[str]) -> None:
        missing = {hash64(key): key for key in keys if key not in self.counts}
        self._hashes.update(zip(missing.values(), missing, strict=True))
        for key_hash, count in execute_in_batches(connection, _SELECT_COMMON, missing):
            self.counts[missing.pop(key_hash)] = count
        self._load_holders(connection, missing.values())

    def update(self, connection: Connection, added: KeysById, removed: KeysById) -> Crossings:
        """Add and remove descriptions. Their keys must have been loaded."""
        gained, lost = _invert(added), _invert(removed)
        self._write_postings(connection, gained, lost)
        crossings, common, no_longer_common = Crossings(set(), set()), {}, []
        for key in gained.keys() | lost.keys():
            before, new, gone = self.counts[key], gained.get(key, ()), lost.get(key, ())
            after = self.counts[key] = before + len(new) - len(gone)
            holders = self.holders.get(key)
            if holders and frequency_class(key, before) != frequency_class(key, after):
                (crossings.commoner if after > before else crossings.rarer).update(holders)
            if not is_small(key, after):
                self.holders.pop(key, None)
                common[self._hashes[key]] = after
            elif holders is None:
                no_longer_common.append(key)
            else:
                holders += new
                for holder in gone:
                    holders.remove(holder)
        outdated = [*common, *(self._hashes[key] for key in no_longer_common)]
        execute_in_batches(connection, _DELETE_COMMON, outdated)
        insert_rows(connection, common_keys, common_keys.c.keys(), list(common.items()))
        self._load_holders(connection, no_longer_common)
        crossings.rarer.update(*(self.holders[key] for key in no_longer_common))
        return crossings

    def _load_holders(self, connection: Connection, keys: Iterable[str]) -> None:
        found: dict[int, list[int]] = {}
        keys = list(keys)
        for key in keys:
            self.holders[key] = found[self._hashes[key]] = []
        for key_hash, holder in execute_in_batches(connection, _SELECT_POSTINGS, found):
            found[key_hash].append(holder)
        self.counts.update(zip(keys, map(len, found.values()), strict=True))

    def _write_postings(
        self, connection: Connection, gained: dict[str, list[int]], lost: dict[str, list[int]]
    ) -> None:
        def rows(holders: dict[str, list[int]]) -> list[tuple[int, int]]:
            by_hash = {self._hashes[key]: ids for key, ids in holders.items()}
            return [(each, holder) for each in sorted(by_hash) for holder in by_hash[each]]

        if lost:
            connection.execute(_DELETE_POSTING, [{"hash": k, "holder": h} for k, h in rows(lost)])
        insert_rows(connection, postings, postings.c.keys(), rows(gained))


def common_gtins(connection: Connection, gtins: Iterable[str | None]) -> set[str]:
    """Those GTINs that too many descriptions have to be anything but a placeholder."""
    hashed = {hash64(IDENTIFIER + gtin): gtin for gtin in gtins if gtin}
    return {hashed[row.key_hash] for row in execute_in_batches(connection, _SELECT_COMMON, hashed)}


def _invert(keys_by_id: KeysById) -> dict[str, list[int]]:
    holders = defaultdict(list)
    for holder in sorted(keys_by_id):
        for key in keys_by_id[holder]:
            holders[key].append(holder)
    return holders
