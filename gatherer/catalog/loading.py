"""Loads a feed into a run: adds, changes and closes products, and writes only what differs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, bindparam, select

from gatherer.catalog.identities import Twins, product_keys
from gatherer.catalog.inventory import IdSet, Inventory
from gatherer.catalog.versions import (
    NewVersion,
    Period,
    close_products,
    close_versions,
    prepare_versions,
    write_versions,
)
from gatherer.jobs.site_run import SiteRun
from gatherer.store.database import in_batches
from gatherer.store.tables import versions
from mapper.products.feed import Feed, filled_from
from mapper.products.product import Product, periods
from mapper.products.rewriting import Offer
from mapper.products.xmlform import ProductValidator, from_xml, to_xml

_BATCH_OFFERS = 3000
_BATCH_CHARACTERS = 4_000_000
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

    def __init__(self, run: SiteRun, feed: Feed) -> None:
        self.tally = run.tally
        self.inventory = Inventory(run.database, run.site.id)
        self.lost_prices = 0
        """How many products had a price and now have none."""
        self.affects_groups = False
        """Whether anything changed that products are matched by."""
        self._run, self._feed = run, feed
        self._now = run.database.now()
        self._validator = ProductValidator()
        self._twins = Twins()
        self._withdrawn = IdSet()
        self._changes_only = run.site.options.changes_only
        self._stored: dict[int, list[Any]] = {}

    def load(self) -> None:
        """Write the feed's products, then close those that it no longer has."""
        # The database lets go of the GIL, so it writes one batch while the next is being read.
        with ThreadPoolExecutor(1, "writer") as writer:
            written: Future[None] | None = None
            for batch in self._batches():
                if written:
                    written.result()
                written = writer.submit(self._write, *self._sorted_out(self._rewritten(batch)))
            if written:
                written.result()
        missing = (key for key in self.inventory.open if key not in self.inventory.met)
        gone = (key for key in missing if not self._changes_only or key in self._withdrawn)
        self.tally.removed = close_products(self._run.lease, self._run.id, gone)
        self.affects_groups |= bool(self.tally.removed)

    def _batches(self) -> Iterator[list[_Pending]]:
        """The offers of the records that are new or changed. The others are only counted."""
        feed, met = self._feed, self.inventory.met
        pending: list[_Pending] = []
        size = 0
        for item in feed.items():
            fingerprint = None if feed.joins or self._changes_only else item.fingerprint()
            known = self.inventory.from_record(fingerprint) if fingerprint else ()
            if known and not any(map(met.__contains__, known)):
                met.update(known)
                self.tally.unchanged += len(known)
                continue
            faults = feed.notices.serious
            offers = feed.offers(item)
            self._changes_only |= bool(offers) and offers[0].changes_only
            if feed.notices.serious > faults or self._changes_only:
                fingerprint = None  # Redone in every run, so that every run reports its faults.
            document_id = self._run.document_ids[item.document.origin or item.document.name]
            for offer in offers:
                pending.append(_Pending(offer, document_id, fingerprint, len(offers)))
                size += len(offer.product.description or "") + 50 * len(offer.product.attributes)
            if len(pending) >= _BATCH_OFFERS or size >= _BATCH_CHARACTERS:
                yield pending
                pending, size = [], 0
        if pending:
            yield pending

    def _rewritten(self, batch: list[_Pending]) -> list[_Pending]:
        """The offers that are shown and valid, each with its key and its XML."""
        with self._run.lease.writing() as connection:
            keys = product_keys(connection, self._run.site.id, (e.offer.identity for e in batch))
            self._stored = self._open_versions(connection, keys.values())
        shown = []
        for entry in batch:
            entry.key = keys[entry.offer.identity]
            if entry.offer.hidden:
                self.tally.hidden += 1
                self._withdrawn.add(entry.key)
            else:
                entry.periods = self._periods(entry)
                shown.append(entry)
        faults = self._validator.faults(["".join([p.xml for p in e.periods]) for e in shown])
        for index, fault in faults.items():
            self._set_aside(shown[index].offer, fault)
        return [entry for index, entry in enumerate(shown) if index not in faults]

    def _open_versions(self, connection: Connection, keys: Iterable[int]) -> dict[int, list[Any]]:
        """Each product's open versions, without the periods that are over."""
        found = defaultdict(list)
        for batch in in_batches([key for key in keys if key in self.inventory.open]):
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
        return [Period(start, product, to_xml(product)) for start, product in found]

    def _sorted_out(self, batch: list[_Pending]) -> tuple[list[NewVersion], list[dict[str, Any]]]:
        """The versions to write, and the products whose record changed to no effect."""
        new, same = [], []
        firsts: dict[int, str] = {}
        for entry in batch:
            if entry.key in self.inventory.met:
                with self._run.lease.writing() as connection:
                    if not self._rekeyed(connection, entry, firsts):
                        continue
            self.inventory.met.add(entry.key)
            firsts[entry.key] = entry.periods[0].xml
            source = entry.key, entry.document_id, entry.fingerprint, entry.siblings
            if self._counted_as_change(entry):
                new.append(NewVersion(*source, entry.periods))
            else:
                names = "key", "document_id", "fingerprint", "siblings"
                same.append(dict(zip(names, source, strict=True)))
        return new, same

    def _write(self, new: list[NewVersion], same: list[dict[str, Any]]) -> None:
        replaced = [each.product_id for each in new if each.product_id in self.inventory.open]
        rows = prepare_versions(self._run.site.id, self._run.id, new)
        with self._run.lease.writing() as connection:
            if same:
                connection.execute(_REFRESH, same)
            close_versions(connection, self._run.id, replaced)
            write_versions(connection, rows)

    def _rekeyed(self, connection: Connection, entry: _Pending, firsts: dict[int, str]) -> bool:
        """Find another key for an offer whose own is taken. False if it is a mere repeat."""
        offer = entry.offer
        first = (
            firsts.get(entry.key) or connection.execute(_STORED, {"keys": [entry.key]}).all()[0].xml
        )
        identity, alike = self._twins.next_identity(offer, from_xml(first))
        if offer.product.id:
            what = "several products have the same id"
            self._feed.notices.note(what, offer.product.id, serious=True, place=offer.place)
        if first == entry.periods[0].xml or (alike and offer.product.id):
            self._set_aside(offer, "it repeats an earlier product")
            return False
        entry.key = product_keys(connection, self._run.site.id, [identity])[identity]
        entry.fingerprint = None
        self._stored.update(self._open_versions(connection, [entry.key]))
        return True

    def _counted_as_change(self, entry: _Pending) -> bool:
        old = self._stored.get(entry.key)
        if not old:
            self.tally.added += 1
            self.affects_groups = True
            return True
        if [row.xml for row in old] == [period.xml for period in entry.periods]:
            self.tally.unchanged += 1
            return False
        product = entry.periods[0].product
        self.tally.changed += 1
        self.lost_prices += entry.key in self.inventory.priced and product.price is None
        if not self.affects_groups:
            self.affects_groups = _matched_by(product) != _matched_by(from_xml(old[0].xml))
        return True

    def _set_aside(self, offer: Offer, reason: str) -> None:
        self.tally.set_aside += 1
        name = offer.product.id or offer.product.title or ""
        what = f"a product was set aside because {reason}"
        self._feed.notices.note(what, name, serious=True, place=offer.place)
        if len(self._run.report.set_aside) < _SET_ASIDE_LISTED:
            self._run.report.set_aside.append(
                f"{offer.place}: {name[:80] or 'a product'}: {reason}"
            )


def _matched_by(product: Product) -> tuple[object, ...]:
    return product.title, product.brand, product.gtin, product.mpn, product.options
