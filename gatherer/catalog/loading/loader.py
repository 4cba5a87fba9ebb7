"""Loads a run's products: has its records rewritten and written, and closes what is gone."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field, replace
from datetime import datetime

from dtd.reading.repairs import Repair
from gatherer.catalog import versions
from gatherer.catalog.loading import batches, partial_feeds
from gatherer.catalog.loading.batches import Batch, PendingOffer, RewriteRequest, rules_only
from gatherer.catalog.loading.open_products import UnreadParts, read_inventory, unconfirmed_products
from gatherer.catalog.loading.product_writer import ProductWriter
from gatherer.catalog.loading.rewrite_process import RewriteProcess
from gatherer.catalog.names.aliases import Aliases
from gatherer.run.context import RunContext
from gatherer.store.documents.fetches import DERIVED_ROLES, FetchedDocument
from gatherer.store.product_counts import CountChanges
from gatherer.store.run_reports import MAX_WARNINGS, RunReport, RunTally
from mapper.products.mapping import Mapping
from mapper.products.notices import Notice
from mapper.questions import Question

_PAGE_BATCH_OFFERS = 200
"""Beside the time that a crawl takes, larger batches would save nothing, and raise its memory."""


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
    written: CountChanges = field(default_factory=CountChanges)
    """The versions that it wrote, counted for the facets."""


class Loader:
    """Loads one run's products, by one call of `load`, `replay` or `store`."""

    def __init__(
        self, run: RunContext, aliases: Aliases, document_ids: dict[str, int], unread: UnreadParts
    ) -> None:
        self.report = RunReport()
        """Filled as the load goes on."""
        self._run, self._aliases, self._unread = run, aliases, unread
        self._now = run.database.now()
        self._inventory = read_inventory(run.database, run.site.id)
        self._writer = ProductWriter(run, self._inventory, aliases, document_ids, self._now)
        self.report.set_aside = self._writer.set_aside
        self._child: RewriteProcess | None = None
        self._merged: set[int] = set()

    def start_rewriting(
        self, child: RewriteProcess, mapping: Mapping, fetches: list[FetchedDocument]
    ) -> None:
        """Set a child process to work on the mapping that `load` will most likely be given."""
        self._child = child
        child.start(self._request(mapping, fetches), self._inventory)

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

        offers = self._offers(mapping, records)
        self._merged = carry_keys_over(self._run, offers, pages, same_pages=same_pages)
        for key in self._merged:
            self._writer.withdrawn.add(key)

    def keep_their_keys(
        self, mapping: Mapping, records: list[FetchedDocument], pages: Set[str]
    ) -> bool:
        """Whether the records of some pages have just the products that are stored of those."""
        from gatherer.catalog.loading.page_keys import keep_their_keys

        return keep_their_keys(self._run, self._offers(mapping, records), pages)

    def _offers(self, mapping: Mapping, records: list[FetchedDocument]) -> Iterator[PendingOffer]:
        progress = self._run.progress("Recognising products", records)
        found = batches.rewrite_batches(self._request(mapping, records), progress, lambda _: False)
        return (entry for batch in found for entry in batch.pending if entry.periods)

    def load(self, mapping: Mapping, fetches: list[FetchedDocument]) -> LoadResult:
        progress = self._run.progress("Storing products", fetches)
        self._writer.joins_batches = not _are_pages(fetches)
        if not self._run.site.settings.extractor:
            self._writer.shop_pages = {
                each.address for each in fetches if each.role in DERIVED_ROLES
            }
        if self._child and self._child.mapping != rules_only(mapping):
            self._child.close()
            self.start_rewriting(RewriteProcess(self._run.scratch), mapping, fetches)
        if self._child:
            return self._store_mapped(mapping, self._child.batches(progress))
        request, skip = self._request(mapping, fetches), self._inventory.skip_record
        return self._store_mapped(mapping, batches.rewrite_batches(request, progress, skip))

    def replay(self, mapping: Mapping, lists: list[list[FetchedDocument]]) -> LoadResult:
        """Apply lists of changes in order. The tally counts the net effect, not each step."""
        self.close()
        self._writer.document_ids = partial_feeds.all_document_ids(self._run)
        loaded = self._store_mapped(mapping, self._replay_batches(lists, mapping))
        known = self._inventory.open
        listed = [key for key in self._inventory.seen if key not in self._writer.withdrawn]
        kept = [key for key in listed if key in known]
        changed = partial_feeds.roll_back_unchanged(self._run, kept)
        tally = replace(
            loaded.tally,
            added=len(listed) - len(kept),
            changed=changed,
            removed=sum(key in known for key in self._writer.withdrawn),
            unchanged=len(kept) - changed,
        )
        return replace(loaded, tally=tally, replayed=True)

    def store(self, stream: Iterable[Batch]) -> LoadResult:
        """Write some products, then close those that the site no longer has."""
        writer, notices, repairs = self._writer, list[Notice](), list[Repair]()
        questions: dict[str, Question] = {}

        def noted(batch: Batch) -> Batch:
            notices.extend(batch.notices)
            repairs.extend(batch.repairs)
            questions.update((question.key, question) for question in batch.questions)
            return batch

        writer.write(map(noted, stream))
        self.report.questions += [*questions.values(), *writer.duplicates.questions()]
        self.report.changes_only = writer.changes_only
        self._report_notices([*notices, *writer.notices.all()], repairs)
        unconfirmed = self._close_missing(repairs)
        writer.tally.unchanged += len(self._inventory.skipped)
        return LoadResult(
            writer.tally,
            products_before=len(self._inventory.open),
            prices_before=len(self._inventory.priced),
            document_ids=writer.document_ids,
            unconfirmed=unconfirmed,
            written=writer.written,
            changes_only=writer.changes_only,
            affects_groups=writer.affects_groups or bool(writer.tally.removed),
            merged=len(self._merged and self._merged.intersection(self._inventory.missing())),
        )

    def _store_mapped(self, mapping: Mapping, stream: Iterable[Batch]) -> LoadResult:
        self._writer.mapped_fields = {name for part in mapping.parts for name in part.fields}
        loaded = self.store(stream)
        if not mapping.parts:
            self.report.notes.append("The documents hold nothing that looks like a product.")
        return loaded

    def _close_missing(self, repairs: list[Repair]) -> dict[int, datetime]:
        """Close the products that are gone. Returns those that are kept unconfirmed."""
        run, writer, inventory, kept = self._run, self._writer, self._inventory, {}
        if writer.changes_only:
            gone: Iterable[int] = inventory.with_open_version(writer.withdrawn)
        else:
            unlisted = (key for key in inventory.missing() if key not in writer.withdrawn)
            unread = replace(self._unread, repairs=[each for each in repairs if each.lost_rows])
            kept = unconfirmed_products(run, unlisted, unread)
            gone = (key for key in inventory.missing() if key not in kept)
        writer.tally.removed = versions.close_products(run.lease, run.run_id, gone)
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
        request = RewriteRequest(documents, rules_only(mapping), *settings, site.source.keys)
        return replace(request, batch_offers=_PAGE_BATCH_OFFERS) if _are_pages(fetches) else request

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


def _are_pages(fetches: list[FetchedDocument]) -> bool:
    return all(fetch.role in DERIVED_ROLES for fetch in fetches)
