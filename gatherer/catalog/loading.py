"""Loads a feed into a run: adds, changes and closes products, and writes only what differs."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, bindparam, select

from gatherer.catalog.batches import Batch, Order, rewritten_elsewhere, rewritten_here
from gatherer.catalog.identities import Twins, are_alike, known_keys, product_keys, twin_identity
from gatherer.catalog.inventory import IdSet, Inventory
from gatherer.catalog.versions import (
    NewVersion,
    Period,
    close_products,
    close_versions,
    period_of,
    write_versions,
)
from gatherer.jobs.site_run import SiteRun
from gatherer.store.database import in_batches
from gatherer.store.tables import versions
from mapper.products.feed import filled_from
from mapper.products.notices import Notices
from mapper.products.product import Product, periods
from mapper.products.rewriting import Offer
from mapper.products.xmlform import ProductValidator, from_xml

_WORTH_A_PROCESS = 4 << 20
_SET_ASIDE_LISTED = 100
_OPEN = versions.c.closed_run.is_(None)
_STORED = (
    select(versions.c.product_id, versions.c.valid_from, versions.c.valid_until, versions.c.xml)
    .where(versions.c.product_id.in_(bindparam("keys", expanding=True)), _OPEN)
    .order_by(versions.c.product_id, versions.c.id)
)
_REFRESH = versions.update().where(versions.c.product_id == bindparam("key"), _OPEN)


@dataclass(slots=True)
class _Pending:
    """A rewritten offer that waits for its batch to be written."""

    offer: Offer
    document_id: int
    fingerprint: int | None
    siblings: int
    key: int = 0
    periods: list[Period] = field(default_factory=list)


class Loader:
    """One run's load of one site."""

    def __init__(self, run: SiteRun) -> None:
        self.tally = run.tally
        self.inventory = Inventory(run.database, run.site.id)
        self.lost_prices = 0
        """How many products had a price and now have none."""
        self.affects_groups = False
        """Whether anything changed that products are matched by."""
        self._run = run
        self._notices = Notices()
        self._now = run.database.now()
        self._validator = ProductValidator()
        self._twins = Twins()
        self._withdrawn = IdSet()
        self._changes_only = run.site.options.changes_only
        self._stored: dict[int, list[Any]] = {}

    def load(self, order: Order) -> None:
        """Write the feed's products, then close those that it no longer has."""
        progress = self._run.progress("Storing products", self._run.fetches)
        large = sum(document.size for document in order.documents) >= _WORTH_A_PROCESS
        if large and not self.inventory.open and (os.cpu_count() or 1) > 1:
            batches = rewritten_elsewhere(order, progress, self._run.scratch)
        else:
            batches = rewritten_here(order, progress, self._skipped)
        # The database lets go of the GIL, so it writes one batch while the next is being read.
        with closing(batches), ThreadPoolExecutor(1, "writer") as writer:
            written = writer.submit(lambda: None)
            for batch in batches:
                for layer in self._layers(batch):
                    # A change is rewritten on top of what is stored, so it must wait for that.
                    ready = layer if self._changes_only else self._rewritten(layer)
                    written.result()
                    self._give_keys(ready)
                    ready = self._rewritten(ready) if self._changes_only else ready
                    written = writer.submit(self._write, *self._sorted_out(ready))
            written.result()
        self._run.tell([*batch.notices, *self._notices.all()], batch.repairs)
        if self._changes_only:
            gone = (key for key in self._withdrawn if self.inventory.holds(key))
        else:
            gone = (key for key in self.inventory.open if key not in self.inventory.met)
        self.tally.removed = close_products(self._run.lease, self._run.id, gone)
        self.affects_groups |= bool(self.tally.removed)

    def _skipped(self, fingerprint: int) -> bool:
        """Count a record as unchanged, if it is."""
        known, met = self.inventory.from_record(fingerprint), self.inventory.met
        if not known or any(map(met.__contains__, known)):
            return False
        met.update(known)
        self.tally.unchanged += len(known)
        return True

    def _layers(self, batch: Batch) -> list[list[_Pending]]:
        """The offers. In a list of changes, a product's second change must wait for its first."""
        pending = [
            _Pending(offer, self._run.document_ids[address], fingerprint, len(offers))
            for offers, address, fingerprint in batch.records
            for offer in offers
        ]
        self._changes_only |= any(entry.offer.changes_only for entry in pending)
        if not self._changes_only:
            return [pending]
        layers: defaultdict[int, list[_Pending]] = defaultdict(list)
        counts: Counter[str] = Counter()
        for entry in pending:
            counts[entry.offer.identity] += 1
            layers[counts[entry.offer.identity]].append(entry)
        return list(layers.values())

    def _give_keys(self, batch: list[_Pending]) -> None:
        """Find each offer's permanent key, and what is stored under it."""
        with self._run.lease.writing() as connection:
            keys = product_keys(connection, self._run.site.id, (e.offer.identity for e in batch))
            self._stored = self._open_versions(connection, keys.values())
            for entry in batch:
                entry.key = keys[entry.offer.identity]
            if self.inventory.open and not self._changes_only:
                self._keep_twins_apart(connection, batch)

    def _rewritten(self, batch: list[_Pending]) -> list[_Pending]:
        """The offers that are shown and valid, each with its XML."""
        shown = []
        for entry in batch:
            if entry.offer.hidden:
                self.tally.hidden += 1
                self._withdrawn.add(entry.key)
            else:
                self._withdrawn.discard(entry.key)
                entry.periods = self._periods(entry)
                shown.append(entry)
        faults = self._validator.faults(["".join([p.xml for p in e.periods]) for e in shown])
        for index, fault in faults.items():
            self._set_aside(shown[index].offer, fault)
        return [entry for index, entry in enumerate(shown) if index not in faults]

    def _keep_twins_apart(self, connection: Connection, batch: list[_Pending]) -> None:
        """A product that shares its id keeps the key it was given, wherever it now stands."""
        identities = [twin_identity(entry.offer, 1) for entry in batch]
        twins = known_keys(connection, self._run.site.id, identities)
        for entry, identity in zip(batch, identities, strict=True):
            first = self._stored.get(entry.key)
            if twins.get(identity, 0) not in self.inventory.open:
                continue
            if not (first and are_alike(from_xml(first[0].xml), entry.offer.product)):
                entry.key, entry.fingerprint = twins[identity], None
                self._stored.update(self._open_versions(connection, [entry.key]))
                if first:
                    self._note_shared_id(entry.offer)

    def _open_versions(self, connection: Connection, keys: Iterable[int]) -> dict[int, list[Any]]:
        """Each product's open versions, without the periods that are over."""
        found = defaultdict(list)
        for batch in in_batches([key for key in keys if self.inventory.holds(key)]):
            for row in connection.execute(_STORED, {"keys": batch}):
                if row.valid_until is None or row.valid_until > self._now:
                    found[row.product_id].append(row)
        return found

    def _periods(self, entry: _Pending) -> list[Period]:
        product = self._run.aliases.applied(entry.offer.product)
        found = list(periods(product, entry.offer.sale, self._now))
        if self._changes_only and (rows := self._stored.get(entry.key)):
            old = [from_xml(row.xml) for row in rows]
            if entry.offer.states_price:
                found = [(start, filled_from(new, old[0], price=False)) for start, new in found]
            else:
                starts = [None, *(row.valid_from for row in rows[1:])]
                found = [(s, filled_from(product, o)) for s, o in zip(starts, old, strict=True)]
        return [period_of(start, product) for start, product in found]

    def _sorted_out(self, batch: list[_Pending]) -> tuple[list[NewVersion], list[dict[str, Any]]]:
        """The versions to write, and the products whose record changed to no effect."""
        new, same = [], []
        firsts: dict[int, str] = {}
        for entry in batch:
            if entry.key in self.inventory.met and not self._changes_only:
                with self._run.lease.writing() as connection:
                    if not self._rekeyed(connection, entry, firsts):
                        continue
            changed = self._counted_as_change(entry)
            self.inventory.met.add(entry.key)
            firsts[entry.key] = entry.periods[0].xml
            source = entry.key, entry.document_id, entry.fingerprint, entry.siblings
            if changed:
                new.append(NewVersion(*source, entry.periods))
            else:
                names = "key", "document_id", "fingerprint", "siblings"
                same.append(dict(zip(names, source, strict=True)))
        return new, same

    def _write(self, new: list[NewVersion], same: list[dict[str, Any]]) -> None:
        replaced = [each.product_id for each in new if each.product_id in self._stored]
        with self._run.lease.writing() as connection:
            if same:
                connection.execute(_REFRESH, same)
            close_versions(connection, self._run.id, replaced)
            write_versions(connection, self._run.site.id, self._run.id, new)

    def _rekeyed(self, connection: Connection, entry: _Pending, firsts: dict[int, str]) -> bool:
        """Find another key for an offer whose own is taken. False if it is a mere repeat."""
        offer = entry.offer
        first = (
            firsts.get(entry.key) or connection.execute(_STORED, {"keys": [entry.key]}).all()[0].xml
        )
        self._note_shared_id(offer)
        count = self._twins.count(offer)
        alike = count > 1 or are_alike(from_xml(first), offer.product)
        if first == entry.periods[0].xml or (alike and offer.product.id):
            self._set_aside(offer, "it repeats an earlier product")
            return False
        while entry.key in self.inventory.met:
            identity = twin_identity(offer, count)
            entry.key = product_keys(connection, self._run.site.id, [identity])[identity]
            count += 1
        entry.fingerprint = None
        self._stored.update(self._open_versions(connection, [entry.key]))
        return True

    def _counted_as_change(self, entry: _Pending) -> bool:
        old = self._stored.get(entry.key)
        if not old:
            self.tally.added += 1
            self.affects_groups = True
            return True
        counted = entry.key in self.inventory.met  # An earlier change in this very run.
        if [row.xml for row in old] == [period.xml for period in entry.periods]:
            self.tally.unchanged += not counted
            return False
        product = entry.periods[0].product
        self.tally.changed += not counted
        self.lost_prices += entry.key in self.inventory.priced and product.price is None
        if not self.affects_groups:
            self.affects_groups = _matched_by(product) != _matched_by(from_xml(old[0].xml))
        return True

    def _note_shared_id(self, offer: Offer) -> None:
        if offer.product.id:
            what = "several products have the same id"
            self._notices.note(what, offer.product.id, serious=True, place=offer.place)

    def _set_aside(self, offer: Offer, reason: str) -> None:
        self.tally.set_aside += 1
        name = offer.product.id or offer.product.title or ""
        what = f"a product was set aside because {reason}"
        self._notices.note(what, name, serious=True, place=offer.place)
        if len(self._run.report.set_aside) < _SET_ASIDE_LISTED:
            self._run.report.set_aside.append(
                f"{offer.place}: {name[:80] or 'a product'}: {reason}"
            )


def _matched_by(product: Product) -> tuple[object, ...]:
    return product.title, product.brand, product.gtin, product.mpn, product.options
