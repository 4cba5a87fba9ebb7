"""Rewrites a feed's records to validated offers, in batches. It uses no database."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import chain, islice, repeat
from operator import attrgetter
from pathlib import Path
from typing import Any

from dtd.reading.documents import Document
from dtd.reading.repairs import Repair
from gatherer.catalog.loading.inventory import IdSet
from gatherer.catalog.names.aliases import Aliases
from gatherer.catalog.version_rows import PricePeriod, make_period
from gatherer.config.keys.masking import AddressKeys, keys_of
from mapper.convert.conversion import to_xml
from mapper.products.feed import Feed
from mapper.products.mapping import Defaults, Mapping
from mapper.products.notices import Notice
from mapper.products.product import Product, price_periods
from mapper.products.product_xml import product_error
from mapper.products.rewriter import Offer
from mapper.questions import Question

_NO_PRODUCT = Product()
_MAX_BATCH_OFFERS = 2000
_MAX_BATCH_CHARACTERS = 4_000_000


@dataclass(frozen=True)
class RewriteRequest:
    """The documents to rewrite, and everything that decides the result."""

    documents: list[Document]
    mapping: Mapping
    defaults: Defaults
    aliases: Aliases
    changes_only: bool
    now: datetime
    keys: AddressKeys = field(default_factory=lambda: keys_of(""))
    """The API keys in the site's address, which no product may show."""
    batch_offers: int | None = None
    """A lower limit than the usual one on the offers of a batch."""


@dataclass(slots=True)
class PendingOffer:
    """A rewritten offer that has not been stored yet."""

    offer: Offer
    address: str
    fingerprint: int | None
    """A hash of its record. None if the record must be rewritten in every run."""
    siblings: int
    """How many offers its record gave."""
    periods: list[PricePeriod] = field(default_factory=list)
    """Empty if it is hidden, or is a change that has yet to be applied to the stored product."""
    error: str | None = None
    key: int = 0
    origin: str | None = None
    """As JSON, for a product from another Gatherer."""

    @property
    def whole_offer(self) -> Offer:
        """The offer with its product. A valid offer is passed on with that only in its periods."""
        if self.periods and not self.error:
            return self.offer._replace(product=self.periods[0].product)
        return self.offer

    def add_period(self, start: datetime | None, product: Product) -> None:
        """Add what is stored for one period, and set `error` if product.dtd does not allow it."""
        period = make_period(start, product)
        self.periods.append(period)
        self.error = self.error or product_error(product, period.xml)


@dataclass
class Batch:
    """Some offers. A feed's last batch also has its notices, repairs and questions."""

    pending: list[PendingOffer] = field(default_factory=list)
    changes_only: bool = False
    notices: list[Notice] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    unchanged: IdSet = field(default_factory=IdSet)
    """The keys of products whose records another process has skipped."""

    def save(self, file: Path) -> None:
        """For another process. Columns get there several times faster than objects do."""
        pending = self.pending
        offers = _columns(entry.offer for entry in pending)
        if pending:  # A valid offer's product and schedule are in its periods.
            offers[:2] = _columns(
                (_NO_PRODUCT, ()) if entry.periods and not entry.error else entry.offer[:2]
                for entry in pending
            )
        periods = [entry.periods for entry in pending]
        columns = (
            offers,
            _columns(chain.from_iterable(periods)),
            list(map(len, periods)),
            _columns(map(attrgetter("address", "fingerprint", "siblings", "error"), pending)),
        )
        with file.open("wb") as stream:
            pickle.dump((replace(self, pending=[]), columns), stream)

    @staticmethod
    def load(file: Path) -> "Batch":
        with file.open("rb") as stream:
            loaded: tuple[Batch, Any] = pickle.load(stream)
        batch, (offers, periods, counts, others) = loaded
        if counts:
            *sources, errors = others
            own_periods = map(list, map(islice, repeat(_rows(PricePeriod, periods)), counts))
            batch.pending = [
                *map(PendingOffer, _rows(Offer, offers), *sources, own_periods, errors)
            ]
        return batch


def _columns(rows: Iterable[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    return list(zip(*rows, strict=True))


def _rows(kind: type[tuple[Any, ...]], columns: list[tuple[Any, ...]]) -> Iterator[Any]:
    """The named tuples in some columns, with no call of Python code for each."""
    return map(tuple.__new__, repeat(kind), zip(*columns, strict=True))


def rules_only(mapping: Mapping) -> Mapping:
    """A mapping without its reasons, so that two which give the same products are equal."""
    parts = []
    for part in mapping.parts:
        fields = {
            name: tuple(replace(rule, confidence=None, reason=None) for rule in rules)
            for name, rules in part.fields.items()
        }
        parts.append(replace(part, fields=fields, reason=None))
    return replace(mapping, parts=tuple(parts))


def rewrite_batches(
    request: RewriteRequest, progress: Callable[[int], None], skip: Callable[[int], bool]
) -> Iterator[Batch]:
    """Rewrite the records, except those for whose fingerprint `skip` returns True."""
    documents = partial(to_xml, request.documents)
    feed = Feed(documents, request.mapping, request.defaults, progress, request.aliases.digest)
    changes_only, joins = request.changes_only, feed.has_joins
    has_keys = bool(request.keys)
    pending: list[PendingOffer] = []
    size, max_offers = 0, request.batch_offers or _MAX_BATCH_OFFERS
    for item in feed.records(None if changes_only else skip):
        address = item.document.origin or item.document.name
        fingerprint = None if joins or changes_only else item.fingerprint()
        if fingerprint and skip(fingerprint):
            continue
        irregularities = feed.irregular_count
        offers = feed.offers_at(item, request.now)
        changes_only |= bool(offers) and offers[0].changes_only
        # Every run reports its errors, and reads by its own documents' conventions.
        if changes_only or feed.irregular_count > irregularities:
            fingerprint = None
        for offer in offers:
            if offer.schedule and not offer.schedule[-1][1].price:
                fingerprint = None  # A later run may find that it has ended.
        for offer in offers:
            masked = _masked_offer(offer, request.keys) if has_keys else offer
            pending.append(PendingOffer(masked, address, fingerprint, len(offers)))
            size += len(offer.product.description or "") + 50 * len(offer.product.attributes)
        if len(pending) >= max_offers or size >= _MAX_BATCH_CHARACTERS:
            yield _finish_batch(request, pending, changes_only)
            pending, size = [], 0
    last = _finish_batch(request, pending, changes_only)
    yield replace(last, notices=feed.notices.all(), repairs=feed.repairs, questions=feed.questions)


def _finish_batch(
    request: RewriteRequest, pending: list[PendingOffer], changes_only: bool
) -> Batch:
    if not changes_only:
        for entry in pending:
            if (offer := entry.offer).hidden:
                continue
            product = request.aliases.apply(offer.product)
            if not offer.schedule:
                entry.add_period(None, product)
            else:
                for start, priced in price_periods(product, offer.schedule, request.now):
                    entry.add_period(start, priced)
    return Batch(pending, changes_only)


def _masked_offer(offer: Offer, keys: AddressKeys) -> Offer:
    """The offer with API keys masked. Offers that differ only in one keep their own identities."""

    def masked(value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(masked, value))
        return keys.mask_product_field(value) if isinstance(value, str) else value

    product = Product._make([value and masked(value) for value in offer.product])
    return offer._replace(product=product, identity=keys.identity(offer.identity))
