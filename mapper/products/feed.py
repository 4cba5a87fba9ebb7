"""Applies a mapping to all of a site's documents."""

import hashlib
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass
from datetime import datetime
from typing import IO, Any

from dtd.reading.documents import Document
from dtd.reading.parser import Progress, XmlReader
from dtd.reading.repairs import Repair
from mapper.products.conventions import Conventions
from mapper.products.families import join_families
from mapper.products.fingerprints import ByteFingerprints, RecordConfig, Skip
from mapper.products.lookups import LookupTables, read_lookup_tables
from mapper.products.mapping import Defaults, Mapping, Part, check_cost
from mapper.products.mapping_file import dump_mapping
from mapper.products.notices import Notices
from mapper.products.price_questions import ENDED_KEY, ask_ended
from mapper.products.price_quotes import PriceContext
from mapper.products.product import Product
from mapper.products.record_bytes import RecordFilter
from mapper.products.records import Record, stream_records
from mapper.products.rewriter import Offer, Rewriter
from mapper.products.rows import rename_children
from mapper.products.version import REWRITER_VERSION
from mapper.questions import Question

Documents = Callable[[], Iterable[Document]]
"""Returns the plain documents, in the same order each time it is called."""

_PRICE_FIELDS = ("price", "regular_price", "price_until", "includes_tax")


@dataclass(slots=True)
class FeedRecord:
    """A record with its rewriter. Valid only until the next record is read."""

    document: Document
    record: Record
    rewriter: Rewriter
    config: RecordConfig
    byte_fingerprint: int | None

    def fingerprint(self) -> int:
        """A hash that is equal for records that would give the same products."""
        return self.byte_fingerprint or self.config.fingerprint(self.record)


@dataclass
class _DetailsIndex:
    """Detail records by id, kept in a temporary file so that only the ids take memory."""

    file: IO[bytes]
    offsets: dict[str, int]
    used: set[str]

    def put(self, offer: Offer) -> None:
        if offer.product.id and offer.product.id not in self.offsets:
            self.offsets[offer.product.id] = self.file.seek(0, 2)
            pickle.dump(offer, self.file)

    def get(self, product_id: str | None) -> Offer | None:
        if product_id is None or product_id not in self.offsets:
            return None
        self.used.add(product_id)
        self.file.seek(self.offsets[product_id])
        offer: Offer = pickle.load(self.file)
        return offer


class Feed:
    """One pass over a site's documents, which yields records and rewrites them to offers."""

    def __init__(
        self,
        documents: Documents,
        mapping: Mapping,
        defaults: Defaults | None = None,
        progress: Progress | None = None,
        salt: str = "",
    ) -> None:
        """`salt` goes into every fingerprint, to cover the caller's own changes to products."""
        self.notices = Notices()
        self.repairs: list[Repair] = []
        self._documents = documents
        self._mapping = mapping
        self._defaults = defaults or Defaults()
        self._progress = progress
        self._details: _DetailsIndex | None = None
        self._conventions = Conventions(documents, mapping)
        config = f"{REWRITER_VERSION}{salt}{astuple(self._defaults)}{dump_mapping(mapping)}"
        self._digest = _sha1(config)

    def records(self, skip: Skip | None = None) -> Iterator[FeedRecord]:
        """Yield every record that may be a product, in order, with detail records last.

        With `skip`, records are fingerprinted as bytes where that is possible, and those that it
        knows are not even parsed. It may not be asked about every record, and it is asked ahead.
        """
        mapping = self._mapping
        if not mapping.parts:
            return
        check_cost(mapping)
        patterns = [part.record for part in mapping.parts]
        all_tables = [
            read_lookup_tables(document, mapping.lookups, patterns)
            for document in self._documents()
        ]
        if any(part.family for part in mapping.parts):  # A row takes cells from other rows.
            skip = None
        elif skip and any("changes_only" in part.fields for part in mapping.parts):
            skip = _skip_nothing  # Only a parsed record can tell that the rest are changes.
        if not self.has_joins:
            yield from self._records(all_tables, details=False, skip=skip)
            return
        with tempfile.TemporaryFile() as file:
            self._details = details = _DetailsIndex(file, {}, set())
            notices, self.notices = self.notices, Notices()
            for record in self._records(all_tables, details=True):
                for offer in record.rewriter.offers(record.record):
                    details.put(offer)
            self.notices = notices
            yield from self._records(all_tables, details=False)
            yield from self._records(all_tables, details=True)

    def offers(self, record: FeedRecord) -> list[Offer]:
        offers = record.rewriter.offers(record.record)
        details = self._details
        if details is None:
            return offers
        if record.rewriter.part.details:
            return [offer for offer in offers if offer.product.id not in details.used]
        return [_join_details(o, details.get(o.details_id or o.product.id)) for o in offers]

    def offers_at(self, record: FeedRecord, now: datetime) -> list[Offer]:
        """Rewrite one record, and hide the offers that have expired by `now`."""
        errors_before = self.notices.serious_count
        offers = self.offers(record)
        had_no_errors = self.notices.serious_count == errors_before
        for number, offer in enumerate(offers):
            if not offer.schedule or offer.hidden or offer.schedule[-1][0] > now:
                continue
            if offer.expires:
                message = "a product was left out because its offer has expired"
                self.notices.add(message, offer.product.id or "", serious=True)
                offers[number] = offer._replace(hidden=True)
            elif had_no_errors and not offer.sale_only:
                self._ask_if_ended(offer)
        return offers

    def _ask_if_ended(self, offer: Offer) -> None:
        *_, before, last = offer.product.price, *(new.price for _, new in offer.schedule)
        if before and last is None and ENDED_KEY not in dict(self._defaults.answers):
            ask_ended(self.notices, before, offer.schedule[-1][0])

    @property
    def questions(self) -> list[Question]:
        """The questions that the admin must answer to price the records read so far."""
        return list(self.notices.questions.values())

    @property
    def irregular_count(self) -> int:
        """A count that rises when a record has a serious notice or depends on other records."""
        return self.notices.serious_count + self._conventions.use_count

    @property
    def has_joins(self) -> bool:
        """Whether a record's products depend on other records, so that none may be skipped."""
        return any(part.details for part in self._mapping.parts)

    def _records(
        self, all_tables: list[LookupTables], *, details: bool, skip: Skip | None = None
    ) -> Iterator[FeedRecord]:
        parts = self._mapping.parts
        patterns = [part.record for part in parts]
        shared: LookupTables = {}
        for tables in all_tables:
            for name, entries in tables.items():
                shared.setdefault(name, {}).update(entries)
        compiled: tuple[LookupTables, list[Rewriter], bytes] | None = None
        self.repairs = []
        for document, found in zip(self._documents(), all_tables, strict=True):
            tables = shared | found
            if compiled is None or compiled[0] != tables:
                context = PriceContext(tables, self._defaults, self.notices, self._conventions)
                rewriters = [Rewriter(part, context) for part in parts]
                compiled = tables, rewriters, self._digest + _sha1(repr(tables))
            self.notices.source = document.name
            self._conventions.set_document(document)
            _, rewriters, digest = compiled
            # A record that has moved counts as changed, as it is confirmed with its new document.
            digest += _sha1(repr(document.origin or document.name))
            configs = [
                RecordConfig(b"%b%d" % (digest, number), rewriter.outside_paths)
                for number, rewriter in enumerate(rewriters)
            ]
            fingerprints = ByteFingerprints(configs, skip or _skip_nothing)
            reading = XmlReader(
                document,
                progress=None if details else self._progress,
                body_filter=RecordFilter(patterns, fingerprints.is_needed) if skip else None,
            )
            for record in _read_records(reading, parts):
                number, known = record.pattern, fingerprints.take(record)
                if reading.has_undeclared_prefixes:  # Only the parser finds and counts them.
                    known = None
                if parts[number].renames:
                    rename_children(record.element, parts[number].renames)
                if parts[number].details == details:
                    yield FeedRecord(document, record, rewriters[number], configs[number], known)
            self.repairs += reading.repairs


def _skip_nothing(_: int) -> bool:
    return False


def _read_records(reading: XmlReader, parts: tuple[Part, ...]) -> Iterable[Record]:
    patterns = [part.record for part in parts]
    return join_families(
        stream_records(reading, patterns),
        lambda: stream_records(XmlReader(reading.document), patterns),
        [part.family for part in parts],
    )


def _sha1(text: str) -> bytes:
    return hashlib.sha1(text.encode(), usedforsecurity=False).digest()


def _join_details(offer: Offer, details: Offer | None) -> Offer:
    if details is None:
        return offer
    product = fill_missing_fields(offer.product, details.product, price=not offer.states_price)
    if not offer.states_price:
        offer = offer._replace(schedule=details.schedule, states_price=details.states_price)
    if product.id != details.product.id and not product.variant_group:
        product = product._replace(variant_group=details.product.id)
    return offer._replace(product=product, hidden=offer.hidden or details.hidden)


def fill_missing_fields(product: Product, other: Product, *, price: bool = True) -> Product:
    """Fill a product's missing fields from another. The price fields are taken together."""
    fields: dict[str, Any] = {
        name: theirs if own is None or own == () else own
        for name, own, theirs in zip(Product._fields, product, other, strict=True)
    }
    priced = product if product.price is not None or not price else other
    fields |= {name: getattr(priced, name) for name in _PRICE_FIELDS}
    if product.shipping or product.shipping_cost is not None:
        fields |= {"shipping": product.shipping, "shipping_cost": product.shipping_cost}
    replaced = {name for name, _ in product.attributes}
    kept = (pair for pair in other.attributes if pair[0] not in replaced)
    fields["attributes"] = (*kept, *product.attributes)
    return Product(**fields)
