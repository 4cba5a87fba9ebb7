"""Compares a run's offers with the stored products, and writes only what differs."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Set
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from threading import Event
from typing import Any

from sqlalchemy import Connection

from gatherer.catalog import versions
from gatherer.catalog.loading import duplicate_ids, partial_feeds
from gatherer.catalog.loading.batches import Batch, PendingOffer
from gatherer.catalog.loading.identities import (
    are_alike,
    keys_by_hash,
    known_keys,
    product_keys,
    twin_identity,
)
from gatherer.catalog.loading.inventory import IdSet, Inventory
from gatherer.catalog.loading.sellers import separate_sellers
from gatherer.catalog.loading.transactions import transactions
from gatherer.catalog.names.aliases import Aliases
from gatherer.catalog.version_rows import PricePeriod
from gatherer.catalog.versions import NewVersion
from gatherer.run.context import RunContext
from gatherer.store.connections.wal_checkpoint import background_checkpoints
from gatherer.store.database import in_batches, release_cache
from gatherer.store.deferred_indexes import build_indexes, defer_indexes
from gatherer.store.documents.fetches import document_id
from gatherer.store.product_counts import CountChanges
from gatherer.store.run_reports import RunTally
from gatherer.store.text_index.maintenance import save_words
from gatherer.store.text_index.vocabulary import PendingWords
from mapper.products.notices import Notices
from mapper.products.product import Product
from mapper.products.product_xml import from_xml
from mapper.products.rewriter import Offer
from mapper.values.text import hash64

_MAX_SET_ASIDE_LISTED = 100
_LARGE_TRANSACTION = 2000
"""From so many offers on, each is checkpointed, and its pages are dropped from the cache."""
_MIN_DEFERRED, _MAX_DEFERRED = 1000, 2_000_000
"""The products for which indexes are built afterwards. More would keep other writers waiting."""

_Unwritten = dict[int, list[PricePeriod]]
"""The products of a batch that has yet to be written, by key."""


class ProductWriter:
    """Gives the offers of one load their keys, counts them, and writes the new and changed ones."""

    def __init__(
        self,
        run: RunContext,
        inventory: Inventory,
        aliases: Aliases,
        document_ids: dict[str, int],
        now: datetime,
    ) -> None:
        self._run, self._inventory, self._aliases, self._now = run, inventory, aliases, now
        self.document_ids = dict(document_ids)
        self.mapped_fields: Set[str] = frozenset()
        self.shop_pages: Set[str] = frozenset()
        """The documents whose records share a key only if they are of one product."""
        self.changes_only = run.site.settings.changes_only
        self.joins_batches = True
        self.tally = RunTally()
        self.written = CountChanges()
        self.affects_groups = False
        self.notices = Notices()
        self.set_aside: list[str] = []
        self.withdrawn = IdSet()
        answer = dict(run.site.settings.defaults.answers).get(duplicate_ids.QUESTION_KEY)
        self.duplicates = duplicate_ids.Duplicates(answer)
        if answer in duplicate_ids.BY_ORDER:
            inventory.skip_nothing()
        self._twins = Counter[int]()
        self._words = PendingWords()
        self._stored: dict[int, list[Any]] = {}

    def write(self, stream: Iterable[Batch]) -> None:
        with background_checkpoints(self._run.database.engine) as checkpoint:
            self._write_all(map(self._mark_skipped, stream), checkpoint)
            save_words(self._run.writing, self._words)
            if self.tally.added:
                build_indexes(self._run.database, self._run.writing)

    def _write_all(self, batches: Iterable[Batch], checkpoint: Callable[[], None]) -> None:
        """While a thread writes one transaction, this one counts it and reads the next."""
        with ThreadPoolExecutor(1, "writer") as thread:
            written = thread.submit(lambda: None)
            for offers, are_changes in transactions(batches, joins=self.joins_batches):
                hashes = _identity_hashes(offers)
                written.result()
                self.changes_only |= are_changes
                if self.changes_only or self.tally.added > _MAX_DEFERRED:
                    build_indexes(self._run.database, self._run.writing)
                if self._words.is_full:
                    save_words(self._run.writing, self._words)
                self._assign_keys(offers, hashes)
                if are_changes:
                    rules = self._aliases, self._now, "regular_price" in self.mapped_fields
                    partial_feeds.apply_changes(offers, self._stored, *rules)
                written = self._start_writing(thread, offers)
                if len(offers) >= _LARGE_TRANSACTION:
                    written.add_done_callback(lambda _: checkpoint())
                offers.clear()  # Or else they would be held until the next ones have been read.
            written.result()
            for offers in self._resolved_duplicates():
                self._start_writing(thread, offers).result()

    def _start_writing(
        self, thread: ThreadPoolExecutor, offers: list[PendingOffer]
    ) -> Future[None]:
        new, same = self._classify(offers)
        is_gil_free = Event()
        written = thread.submit(self._write, new, same, is_gil_free.set)
        written.add_done_callback(lambda _: is_gil_free.set())
        is_gil_free.wait()  # Or else the writer would wait for it after each short statement.
        periods = [period for each in new for period in each.periods]
        self.written.add(versions.counted_columns(periods))
        self._words.add([text for period in periods for text in period.texts[:2]])
        return written

    def _mark_skipped(self, batch: Batch) -> Batch:
        self._inventory.mark_skipped(batch.unchanged)
        return batch

    def _assign_keys(self, batch: list[PendingOffer], hashes: list[int]) -> None:
        with self._run.writing() as connection:
            if len(batch) >= _LARGE_TRANSACTION:
                release_cache(connection)
            if "seller" in self.mapped_fields:
                site = connection, self._run.site.id, self._inventory
                separate_sellers(*site, batch, changes_only=self.changes_only)
                hashes = _identity_hashes(batch)
            keys = keys_by_hash(connection, self._run.site.id, hashes)
            self._stored = self._open_versions(connection, keys)
            for entry, key in zip(batch, keys, strict=True):
                entry.key = key
            # Each route from another Gatherer gets a document, by which it is confirmed.
            for route in {entry.address for entry in batch}.difference(self.document_ids):
                self.document_ids[route] = document_id(connection, self._run.site.id, route)
            if self._inventory.open and not self.changes_only:
                self._keep_twins_apart(connection, batch)

    def _keep_twins_apart(self, connection: Connection, batch: list[PendingOffer]) -> None:
        """Keep the stored key of a product that shares its id, wherever it is in the feed."""
        identities = [twin_identity(entry.whole_offer, 1) for entry in batch]
        twins = known_keys(connection, self._run.site.id, identities)
        for entry, identity in zip(batch, identities, strict=True):
            first = self._stored.get(entry.key)
            if twins.get(identity, 0) not in self._inventory.open:
                continue
            if not (first and are_alike(from_xml(first[0].xml), entry.whole_offer.product)):
                entry.key, entry.fingerprint = twins[identity], None
                self._stored.update(self._open_versions(connection, [entry.key]))
                if first:
                    self._warn_of_shared_id(entry.whole_offer)

    def _open_versions(self, connection: Connection, keys: Iterable[int]) -> dict[int, list[Any]]:
        stored = dict.fromkeys(self._inventory.with_open_version(keys))
        return versions.open_versions(connection, stored, self._now)

    def _classify(self, batch: list[PendingOffer]) -> tuple[list[NewVersion], list[NewVersion]]:
        """Count the offers. Returns those that are new or changed, and the unchanged ones."""
        new, same = list[NewVersion](), list[NewVersion]()
        unwritten: _Unwritten = {}
        seen, any_withdrawn = self._inventory.seen, bool(self.withdrawn)
        for entry in batch:
            if entry.offer.hidden:
                self.tally.hidden += not entry.origin
                # A document may turn out to be a list of changes only further on.
                self.withdrawn.add(entry.key)
                any_withdrawn = True
            elif any_withdrawn:
                self.withdrawn.discard(entry.key)
            if entry.error:
                self._set_aside(entry.offer, entry.error)
            if entry.error or entry.offer.hidden:
                continue
            is_repeat = not seen.add_if_new(entry.key)
            if is_repeat and not self.changes_only:
                with self._run.writing() as connection:
                    if not self._assign_other_key(connection, entry, unwritten):
                        continue
                is_repeat = not seen.add_if_new(entry.key)
            changed = self._count_change(entry, is_counted=is_repeat)
            unwritten[entry.key] = entry.periods
            source = self.document_ids[entry.address], entry.fingerprint, entry.siblings
            version = NewVersion(entry.key, *source, entry.periods, entry.origin)
            (new if changed else same).append(version)
        return new, same

    def _write(
        self, new: list[NewVersion], same: list[NewVersion], on_indexing: Callable[[], None]
    ) -> None:
        replaced = [each.product_id for each in new if each.product_id in self._stored]
        run = self._run
        with run.writing() as connection:
            if len(new) >= _MIN_DEFERRED and not self.changes_only:
                defer_indexes(connection)
            versions.update_sources(connection, same)
            versions.close_versions(connection, run.run_id, replaced)
            versions.write_versions(connection, run.site.id, run.run_id, new, on_indexing)

    def _assign_other_key(
        self, connection: Connection, entry: PendingOffer, unwritten: _Unwritten
    ) -> bool:
        """Assign another key to an offer whose own is taken. False if it is only a duplicate."""
        offer, key = entry.whole_offer, entry.key
        first = self._period_xmls(connection, key, unwritten)
        self._warn_of_shared_id(offer)
        identity = twin_identity(offer, 1)
        self._twins[hash64(identity)] = count = self._twins[hash64(identity)] + 1
        alike = are_alike(from_xml(first[0]), offer.product)
        if offer.product.id and count > 1 and not alike:  # It repeats a twin.
            key = known_keys(connection, self._run.site.id, [identity]).get(identity, 0)
            if alike := key in self._inventory.seen:
                first = self._period_xmls(connection, key, unwritten)
        if first[0] == entry.periods[0].xml and not offer.product.id:
            self._set_aside(offer, "it repeats an earlier product")
            return False
        if alike and (offer.product.id or entry.address in self.shop_pages):
            is_in_order = key not in self._inventory.skipped
            disagrees = self.duplicates.add(key, first, entry, is_in_order=is_in_order)
            reason = "it repeats an earlier product" + " at another price" * disagrees
            self._set_aside(offer, reason)
            return False
        while entry.key in self._inventory.seen:
            identity = twin_identity(offer, count)
            entry.key = product_keys(connection, self._run.site.id, [identity])[identity]
            count += 1
        entry.fingerprint = None
        self._stored.update(self._open_versions(connection, [entry.key]))
        return True

    def _period_xmls(self, connection: Connection, key: int, unwritten: _Unwritten) -> list[str]:
        found = unwritten.get(key) or self._open_versions(connection, [key])[key]
        return [period.xml for period in found]

    def _resolved_duplicates(self) -> Iterator[list[PendingOffer]]:
        """Roll back the products whose records disagree, and yield each as a single offer."""
        for keys in in_batches(self.duplicates.conflicting_keys()):
            with self._run.writing() as connection:
                unwritten = self._open_versions(connection, keys)
                written = versions.roll_back_versions(connection, self._run.run_id, keys)
                self._stored = self._open_versions(connection, keys)
            for key in keys:
                is_new = key not in self._inventory.open
                self.tally.added -= is_new
                self.tally.changed -= key in written and not is_new
                self.tally.unchanged -= key not in written
                self._inventory.seen.discard(key)
            entries = [self.duplicates.resolve(key, unwritten[key][0].xml) for key in keys]
            for entry in entries:
                if not self.duplicates.is_priced(entry.key):
                    what = "records of one product have different prices, so it has none"
                    name = self.duplicates.name(entry.key)
                    self.notices.add(what, name, serious=True, place=entry.offer.place)
            yield entries

    def _count_change(self, entry: PendingOffer, *, is_counted: bool) -> bool:
        """Count an offer as added, changed or unchanged. Returns whether it must be written.

        It `is_counted` if this very run has had an earlier change of it.
        """
        old = self._stored.get(entry.key)
        if not old:
            self.tally.added += 1
            self.affects_groups = True
            return True
        if [row.xml for row in old] == [period.xml for period in entry.periods]:
            self.tally.unchanged += not is_counted
            return False
        self.tally.changed += not is_counted
        if not self.affects_groups:
            before, after = from_xml(old[0].xml), entry.periods[0].product
            self.affects_groups = _grouping_fields(before) != _grouping_fields(after)
        return True

    def _warn_of_shared_id(self, offer: Offer) -> None:
        if offer.product.id:
            what = "several products have the same id"
            self.notices.add(what, offer.product.id, serious=True, place=offer.place)

    def _set_aside(self, offer: Offer, reason: str) -> None:
        self.tally.set_aside += 1
        name = offer.product.id or offer.product.title or ""
        what = f"a product was set aside because {reason}"
        self.notices.add(what, name, serious=True, place=offer.place)
        if len(self.set_aside) < _MAX_SET_ASIDE_LISTED:
            self.set_aside.append(f"{offer.place}: {name[:80] or 'a product'}: {reason}")


def _identity_hashes(offers: list[PendingOffer]) -> list[int]:
    return [hash64(entry.offer.identity) for entry in offers]


def _grouping_fields(product: Product) -> tuple[object, ...]:
    return product.title, product.brand, product.gtin, product.mpn, product.options, product.seller
