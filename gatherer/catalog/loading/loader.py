"""Stores a run's products: adds, changes and closes them, and writes only what differs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from dtd.reading.repairs import Repair
from gatherer.catalog import versions
from gatherer.catalog.loading import batches, duplicate_ids, partial_feeds
from gatherer.catalog.loading.batches import Batch, PendingOffer, RewriteRequest, rules_only
from gatherer.catalog.loading.identities import are_alike, known_keys, product_keys, twin_identity
from gatherer.catalog.loading.inventory import IdSet, Inventory, UnreadParts, unconfirmed_products
from gatherer.catalog.loading.rewrite_process import RewriteProcess
from gatherer.catalog.loading.sellers import separate_sellers
from gatherer.catalog.names.aliases import Aliases
from gatherer.catalog.versions import NewVersion, PricePeriod, make_period
from gatherer.run.context import RunContext
from gatherer.store.database import in_batches
from gatherer.store.documents.fetches import DERIVED_ROLES, FetchedDocument, document_id
from gatherer.store.runs import RunReport, RunTally
from mapper.products.mapping import Mapping
from mapper.products.notices import Notice, Notices
from mapper.products.product import Product
from mapper.products.product_xml import from_xml
from mapper.products.rewriter import Offer
from mapper.questions import Question
from mapper.values.text import hash64

MAX_WARNINGS = 200

_MAX_SET_ASIDE_LISTED = 100

_Unwritten = dict[int, list[PricePeriod]]
"""The products of a batch that has yet to be written, by key."""


@dataclass(frozen=True)
class LoadResult:
    """What a load did, for the hold check and for publishing."""

    tally: RunTally = field(default_factory=RunTally)
    products_before: int = 0
    prices_before: int = 0
    document_ids: dict[str, int] = field(default_factory=dict)
    unconfirmed: dict[int, datetime] = field(default_factory=dict)
    """The products that were kept though no document has them, with their last confirmation."""
    changes_only: bool = False
    """Whether the documents were lists of changes."""
    affects_groups: bool = False
    """Whether anything changed that products are matched by."""
    replayed: bool = False
    """Whether earlier lists of changes were read again."""
    merged: int = 0
    """How many of the removed products are variants that have become one product."""


class Loader:
    """Loads one run's products, by one call of `load`, `replay` or `store`."""

    def __init__(
        self, run: RunContext, aliases: Aliases, document_ids: dict[str, int], unread: UnreadParts
    ) -> None:
        self.report = RunReport()
        """Filled as the load goes on."""
        self._run, self._aliases, self._unread = run, aliases, unread
        self._document_ids = dict(document_ids)
        self._tally = RunTally()
        self._inventory = Inventory(run.database, run.site.id)
        self._affects_groups = False
        self._notices = Notices()
        self._now = run.database.now()
        self._child: RewriteProcess | None = None
        self._twins = Counter[int]()
        self._shop_pages: Set[str] = frozenset()
        """The documents whose records share a key only if they are of one product."""
        self._withdrawn = IdSet()
        self._merged: set[int] = set()
        self._changes_only = run.site.settings.changes_only
        self._stored: dict[int, list[Any]] = {}
        self._has_list_prices = self._has_sellers = False
        answer = dict(run.site.settings.defaults.answers).get(duplicate_ids.QUESTION_KEY)
        self._duplicates = duplicate_ids.Duplicates(answer)
        if answer in duplicate_ids.BY_ORDER:
            self._inventory.skip_nothing()

    def start_rewriting(self, mapping: Mapping, fetches: list[FetchedDocument]) -> None:
        """Start a child process on the mapping that `load` will most likely be given."""
        request = self._request(mapping, fetches)
        self._child = RewriteProcess(request, self._inventory, self._run.scratch)

    def close(self) -> None:
        if self._child:
            self._child.close()

    def carry_keys_over(
        self,
        mapping: Mapping,
        records: list[FetchedDocument],
        pages: Set[str] | None,
        *,
        same_pages: bool,
    ) -> None:
        """Before `load`, give the products in pages' records the keys that they have had."""
        from gatherer.catalog.loading.page_keys import carry_keys_over

        progress = self._run.progress("Recognising products", records)
        found = batches.rewrite_batches(self._request(mapping, records), progress, lambda _: False)
        offers = (entry for batch in found for entry in batch.pending if entry.periods)
        self._merged = carry_keys_over(self._run, offers, pages, same_pages=same_pages)
        for key in self._merged:
            self._withdrawn.add(key)

    def load(self, mapping: Mapping, fetches: list[FetchedDocument]) -> LoadResult:
        progress = self._run.progress("Storing products", fetches)
        if not self._run.site.settings.extractor:
            self._shop_pages = {each.address for each in fetches if each.role in DERIVED_ROLES}
        if self._child and self._child.mapping != rules_only(mapping):
            self._child.close()
            self.start_rewriting(mapping, fetches)
        if self._child:
            return self._store_mapped(mapping, self._child.batches(progress))
        request, skip = self._request(mapping, fetches), self._inventory.skip_record
        return self._store_mapped(mapping, batches.rewrite_batches(request, progress, skip))

    def replay(self, mapping: Mapping, lists: list[list[FetchedDocument]]) -> LoadResult:
        """Apply lists of changes in order. The tally counts the net effect, not each step."""
        self.close()
        self._document_ids = partial_feeds.all_document_ids(self._run)
        loaded = self._store_mapped(mapping, self._replay_batches(lists, mapping))
        known = self._inventory.open
        listed = [key for key in self._inventory.seen if key not in self._withdrawn]
        kept = [key for key in listed if key in known]
        changed = partial_feeds.roll_back_unchanged(self._run, kept)
        tally = replace(
            loaded.tally,
            added=len(listed) - len(kept),
            changed=changed,
            removed=sum(key in known for key in self._withdrawn),
            unchanged=len(kept) - changed,
        )
        return replace(loaded, tally=tally, replayed=True)

    def store(self, stream: Iterable[Batch]) -> LoadResult:
        """Write some products, then close those that the site no longer has."""
        notices, repairs = [], []
        questions: dict[str, Question] = {}
        # The database releases the GIL, so it writes one batch while the next is being read.
        with ThreadPoolExecutor(1, "writer") as writer:
            written = writer.submit(lambda: None)
            for batch in stream:
                notices += batch.notices
                repairs += batch.repairs
                questions |= {question.key: question for question in batch.questions}
                self._inventory.mark_skipped(batch.unchanged)
                self._changes_only |= batch.changes_only
                for layer in _layers(batch):
                    written.result()
                    self._assign_keys(layer)
                    if batch.changes_only:
                        self._apply_changes(layer)
                    written = writer.submit(self._write, *self._classify(layer))
            written.result()
        self.report.questions += questions.values()
        self.report.changes_only = self._changes_only
        self._resolve_duplicates()
        self._report_notices([*notices, *self._notices.all()], repairs)
        unconfirmed = self._close_missing(repairs)
        self._tally.unchanged += len(self._inventory.skipped)
        return LoadResult(
            self._tally,
            products_before=len(self._inventory.open),
            prices_before=len(self._inventory.priced),
            document_ids=self._document_ids,
            unconfirmed=unconfirmed,
            changes_only=self._changes_only,
            affects_groups=self._affects_groups or bool(self._tally.removed),
            merged=len(self._merged and self._merged.intersection(self._inventory.missing())),
        )

    def _store_mapped(self, mapping: Mapping, stream: Iterable[Batch]) -> LoadResult:
        self._has_list_prices = any("regular_price" in part.fields for part in mapping.parts)
        self._has_sellers = any("seller" in part.fields for part in mapping.parts)
        loaded = self.store(stream)
        if not mapping.parts:
            self.report.notes.append("The documents hold nothing that looks like a product.")
        return loaded

    def _close_missing(self, repairs: list[Repair]) -> dict[int, datetime]:
        """Close the products that are gone. Returns those that are kept unconfirmed."""
        inventory, kept = self._inventory, {}
        if self._changes_only:
            gone: Iterable[int] = filter(inventory.has_open_version, self._withdrawn)
        else:
            unlisted = (key for key in inventory.missing() if key not in self._withdrawn)
            unread = replace(self._unread, repairs=[each for each in repairs if each.lost_rows])
            kept = unconfirmed_products(self._run, unlisted, unread)
            gone = (key for key in inventory.missing() if key not in kept)
        self._tally.removed = versions.close_products(self._run.lease, self._run.run_id, gone)
        return kept

    def _report_notices(self, notices: list[Notice], repairs: list[Repair]) -> None:
        warnings = [*(str(n) for n in notices if n.serious), *map(str, repairs)]
        self.report.warnings += warnings[:MAX_WARNINGS]
        if len(warnings) > MAX_WARNINGS:
            self.report.warnings.append(f"and {len(warnings) - MAX_WARNINGS:,} more warnings")
        self.report.notes += [str(notice) for notice in notices if not notice.serious]

    def _request(self, mapping: Mapping, fetches: list[FetchedDocument]) -> RewriteRequest:
        site, documents = self._run.site, list(map(self._run.copies.document, fetches))
        settings = site.settings.defaults, self._aliases, site.settings.changes_only, self._now
        return RewriteRequest(documents, rules_only(mapping), *settings, site.source.keys)

    def _replay_batches(
        self, lists: list[list[FetchedDocument]], mapping: Mapping
    ) -> Iterator[Batch]:
        """Rewrite each list by itself, so that none decides another's decimal marks."""
        progress = self._run.progress("Storing products", [f for each in lists for f in each])
        needs_id = all("id" in part.fields for part in mapping.parts)
        for fetches in lists:
            request = replace(self._request(mapping, fetches), changes_only=True)
            for batch in batches.rewrite_batches(request, progress, lambda _: False):
                if needs_id and fetches is not lists[-1]:  # Its ids may have had another name.
                    batch.pending = [entry for entry in batch.pending if entry.offer.product.id]
                yield batch

    def _assign_keys(self, batch: list[PendingOffer]) -> None:
        with self._run.writing() as connection:
            if self._has_sellers:
                site = connection, self._run.site.id, self._inventory
                separate_sellers(*site, batch, changes_only=self._changes_only)
            keys = product_keys(connection, self._run.site.id, (e.offer.identity for e in batch))
            self._stored = self._open_versions(connection, keys.values())
            for entry in batch:
                entry.key = keys[entry.offer.identity]
            # Each route from another Gatherer gets a document, by which it is confirmed.
            for route in {entry.address for entry in batch}.difference(self._document_ids):
                self._document_ids[route] = document_id(connection, self._run.site.id, route)
            if self._inventory.open and not self._changes_only:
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
        stored = filter(self._inventory.has_open_version, keys)
        return versions.open_versions(connection, stored, self._now)

    def _apply_changes(self, changes: list[PendingOffer]) -> None:
        """Fill in the values that each change leaves out from the stored product."""
        for entry in changes:
            if entry.offer.hidden or entry.origin:  # Another Gatherer sends the whole product.
                continue
            change = entry.offer._replace(product=self._aliases.apply(entry.offer.product))
            stored = [
                (row.valid_from if number else None, from_xml(row.xml))
                for number, row in enumerate(self._stored.get(entry.key, []))
            ]
            found = partial_feeds.apply_change(change, stored, self._now, self._has_list_prices)
            entry.periods = [make_period(start, product) for start, product in found]
        batches.validate_offers(changes)

    def _classify(self, batch: list[PendingOffer]) -> tuple[list[NewVersion], list[NewVersion]]:
        """Count the offers. Returns those that are new or changed, and the unchanged ones."""
        new, same = list[NewVersion](), list[NewVersion]()
        unwritten: _Unwritten = {}
        for entry in batch:
            self._tally.hidden += entry.offer.hidden and not entry.origin
            # A document may turn out to be a list of changes only further on.
            (self._withdrawn.add if entry.offer.hidden else self._withdrawn.discard)(entry.key)
            if entry.error:
                self._set_aside(entry.offer, entry.error)
            if entry.error or entry.offer.hidden:
                continue
            if entry.key in self._inventory.seen and not self._changes_only:
                with self._run.writing() as connection:
                    if not self._assign_other_key(connection, entry, unwritten):
                        continue
            changed = self._count_change(entry)
            self._inventory.seen.add(entry.key)
            unwritten[entry.key] = entry.periods
            source = self._document_ids[entry.address], entry.fingerprint, entry.siblings
            version = NewVersion(entry.key, *source, entry.periods, entry.origin)
            (new if changed else same).append(version)
        return new, same

    def _write(self, new: list[NewVersion], same: list[NewVersion]) -> None:
        replaced = [each.product_id for each in new if each.product_id in self._stored]
        with self._run.writing() as connection:
            versions.update_sources(connection, same)
            versions.close_versions(connection, self._run.run_id, replaced)
            versions.write_versions(connection, self._run.site.id, self._run.run_id, new)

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
        if alike and (offer.product.id or entry.address in self._shop_pages):
            is_in_order = key not in self._inventory.skipped
            disagrees = self._duplicates.add(key, first, entry, is_in_order=is_in_order)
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

    def _resolve_duplicates(self) -> None:
        """Redo the products whose records disagree, as if each had come as one record."""
        self.report.questions += self._duplicates.questions()
        for keys in in_batches(self._duplicates.conflicting_keys()):
            with self._run.writing() as connection:
                unwritten = self._open_versions(connection, keys)
                written = versions.roll_back_versions(connection, self._run.run_id, keys)
                self._stored = self._open_versions(connection, keys)
            for key in keys:
                is_new = key not in self._inventory.open
                self._tally.added -= is_new
                self._tally.changed -= key in written and not is_new
                self._tally.unchanged -= key not in written
                self._inventory.seen.discard(key)
            entries = [self._duplicates.resolve(key, unwritten[key][0].xml) for key in keys]
            for entry in entries:
                if not self._duplicates.is_priced(entry.key):
                    what = "records of one product have different prices, so it has none"
                    name = self._duplicates.name(entry.key)
                    self._notices.add(what, name, serious=True, place=entry.offer.place)
            self._write(*self._classify(entries))

    def _count_change(self, entry: PendingOffer) -> bool:
        """Count an offer as added, changed or unchanged. Returns whether it must be written."""
        old = self._stored.get(entry.key)
        if not old:
            self._tally.added += 1
            self._affects_groups = True
            return True
        counted = entry.key in self._inventory.seen  # An earlier change in this very run.
        if [row.xml for row in old] == [period.xml for period in entry.periods]:
            self._tally.unchanged += not counted
            return False
        self._tally.changed += not counted
        if not self._affects_groups:
            before, after = from_xml(old[0].xml), entry.periods[0].product
            self._affects_groups = _grouping_fields(before) != _grouping_fields(after)
        return True

    def _warn_of_shared_id(self, offer: Offer) -> None:
        if offer.product.id:
            what = "several products have the same id"
            self._notices.add(what, offer.product.id, serious=True, place=offer.place)

    def _set_aside(self, offer: Offer, reason: str) -> None:
        self._tally.set_aside += 1
        name = offer.product.id or offer.product.title or ""
        what = f"a product was set aside because {reason}"
        self._notices.add(what, name, serious=True, place=offer.place)
        if len(self.report.set_aside) < _MAX_SET_ASIDE_LISTED:
            self.report.set_aside.append(f"{offer.place}: {name[:80] or 'a product'}: {reason}")


def _layers(batch: Batch) -> list[list[PendingOffer]]:
    """Split a list of changes so that a product's second change is written after its first."""
    if not batch.changes_only:
        return [batch.pending]
    layers: defaultdict[int, list[PendingOffer]] = defaultdict(list)
    counts: Counter[str] = Counter()
    for entry in batch.pending:
        counts[entry.offer.identity] += 1
        layers[counts[entry.offer.identity]].append(entry)
    return list(layers.values())


def _grouping_fields(product: Product) -> tuple[object, ...]:
    return product.title, product.brand, product.gtin, product.mpn, product.options, product.seller
