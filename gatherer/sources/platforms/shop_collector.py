"""Collects a shop from its platform's API where it can, and by a crawl otherwise."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from dtd.errors import DocumentError
from gatherer.config.site_settings import Mode
from gatherer.errors import GathererError
from gatherer.fetch.client import Client
from gatherer.fetch.context import FetchContext
from gatherer.fetch.errors import DisallowedError, StatusError, is_gone_error
from gatherer.sources.crawl.classify import page_of
from gatherer.sources.crawl.visits import VisitResult
from gatherer.sources.platforms import recognition
from gatherer.sources.platforms.shop_api import (
    API_COOKIE,
    ShopApi,
    ShopResponse,
    query_of,
    read_storefront,
    storefront_document,
)
from gatherer.sources.result import Collected, Gap
from gatherer.store import mappings
from gatherer.store.documents.fetches import FetchedDocument

_STOREFRONT = "#storefront"
_NO_CURRENCY = (
    "The shop does not say for certain which currency its API's prices are in, so they have "
    "none unless the site's settings give one (--currency)."
)

Diversion = Callable[[VisitResult], Collected | None]
"""Is given a crawl's start, and may return documents to use in place of the crawl's."""


class CrawlFunction(Protocol):
    def __call__(
        self, context: FetchContext, start: str, divert: Diversion, *, ends_empty: bool = False
    ) -> Collected: ...


class ShopCollector:
    """One run of a site whose address may be a shop's. `crawl` does all the paging."""

    def __init__(self, client: Client, context: FetchContext, crawl: CrawlFunction) -> None:
        self._client, self._context, self._crawl = client, context, crawl
        self._source = str(context.site.source)
        self._start: ShopResponse | None = None
        self._notes: list[str] = []

    def collect(self) -> Collected:
        context, known = self._context, self._known_api()
        settings = context.site.settings
        is_alone = settings.crawl.mode is Mode.NEVER
        if known:
            is_typed = bool(known.pattern.search(self._source))
            if not (is_alone if is_typed else recognition.wants_pages(settings)):
                return self._read_again(known, is_typed=is_typed)
            kept = [fetch for fetch in context.previous if fetch.address == self._source]
            context = replace(context, previous=kept)
        collected = self._crawl(context, self._source, self._divert)
        notes = [*self._notes, *collected.notes]
        collected = replace(collected, notes=notes, replaces_api=bool(known))
        if is_alone and self._start and (api := recognition.typed_api(self._source, self._start)):
            return self._with_storefront(api, self._start, collected)
        return collected

    def _known_api(self) -> ShopApi | None:
        """The API that the last good run read."""
        for first in self._context.previous[:1]:
            for platform in recognition.PLATFORMS:
                if first.is_data and platform.pattern.search(first.address):
                    copy = ShopResponse(first.address, self._context.copies.document(first))
                    if first.address != self._source or recognition.typed_api(first.address, copy):
                        return platform(first.address, is_complete=True)
        return None

    def _read_again(self, api: ShopApi, *, is_typed: bool) -> Collected:
        """A failure fails the run, unless the start page now names another API that is open."""
        try:
            return self._read(api)
        except DocumentError as error:
            if is_typed:
                raise
            with suppress(DocumentError):
                self._start = recognition.response_reader(self._client, None)(self._source)
                others = recognition.page_apis(
                    self._source, self._start, self._context.site.settings
                )
                if collected := self._first_open(a for a in others if a.address != api.address):
                    return collected
            advice = f"If the shop has closed {api.name}'s API for good, crawl it (--crawl)."
            raise GathererError(f"{error} {advice}") from error

    def _divert(self, page: VisitResult) -> Collected | None:
        settings = self._context.site.settings
        if not (page.fetch and page.hints):
            return None
        may_be_api = any(each.pattern.search(self._source) for each in recognition.PLATFORMS)
        if not (page.is_page or (page.is_data and may_be_api)):
            return None
        self._start = start = self._response(page)
        if page.is_page:
            apis = list(recognition.page_apis(self._source, start, settings))
            return self._first_open(apis) if apis and not self._keeps_crawl(start) else None
        api = recognition.typed_api(self._source, start)
        if api is None or settings.crawl.mode is Mode.NEVER:
            return None
        try:
            return self._read(api)
        except DocumentError as error:
            if not (is_gone_error(error) or isinstance(error, DisallowedError)):
                raise
        return self._read(type(api)(self._source, is_complete=True))  # It takes no parameters.

    def _keeps_crawl(self, start: ShopResponse) -> bool:
        """Whether the API would cost its products' keys, its tables or an edited mapping."""
        from mapper.matching.profiles import pages_part
        from mapper.tables.html_tables import page_tables

        context = self._context
        saved = mappings.site_mapping(context.database, context.site.id)
        if saved and saved.origin is mappings.MappingOrigin.EDITED and not context.pending_move:
            return True
        if not context.site.product_count:
            return bool(context.previous and page_tables(page_of(start.document)).tables)
        was_crawled = saved and any(p.record == pages_part().record for p in saved.mapping.parts)
        return bool(context.previous or was_crawled)

    def _first_open(self, apis: Iterable[ShopApi]) -> Collected | None:
        for api in apis:
            try:
                return self._read(api)
            except DocumentError as error:
                if isinstance(error, StatusError) and error.status == 429:
                    raise  # It is open, and a crawl would only ask for more.
                self._notes.append(f"{api.name}'s API is closed, so pages are crawled. {error}")
        return None

    def _read(self, api: ShopApi) -> Collected:
        """Raises DocumentError if the first page fails or has no products."""
        first, collected = self._read_list(api)
        pages = map(self._context.copies.document, collected.fetches)
        if variants := api.variants_list(pages):
            collected = _joined(collected, self._read_variants(variants))
        note = f"The products come from {api.name}'s API: {api.address}"
        return self._with_storefront(api, first, replace(collected, notes=[note, *collected.notes]))

    def _read_variants(self, api: ShopApi) -> Collected:
        try:
            return self._read_list(api, variants=True)[1]
        except DocumentError as error:
            if self._pages_of(api):
                raise
            cause = f"{error} Products with variants are listed without them."
            return Collected([], [cause], gaps=[Gap(cause)])

    def _read_list(self, api: ShopApi, *, variants: bool = False) -> tuple[ShopResponse, Collected]:
        firsts: list[ShopResponse] = []

        def check(page: VisitResult) -> None:
            firsts.append(self._response(page))
            recognition.require_products(api, firsts[0], variants=variants)

        previous = self._pages_of(api)
        context = replace(self._context, previous=previous, sells_on_pages=False)
        ends_empty = api.ends_empty and "page" in query_of(api.address)
        collected = self._crawl(context, api.address, check, ends_empty=ends_empty)
        numbers = {query_of(fetch.address).get("page") for fetch in collected.fetches}
        if (cap := api.last_page()) and str(cap[0]) in numbers:
            cause = f"{api.address}: {cap[1]}"
            partial = frozenset(fetch.address for fetch in (*previous, *collected.fetches))
            gaps = [*collected.gaps, Gap(cause, partial, in_feed=True)]
            collected = replace(collected, warnings=[cause, *collected.warnings], gaps=gaps)
        return firsts[0], collected

    def _pages_of(self, api: ShopApi) -> list[FetchedDocument]:
        """The last good run's pages of one list."""
        return [f for f in self._context.previous if f.is_data and api.has_page(f.address)]

    def _response(self, page: VisitResult) -> ShopResponse:
        assert page.fetch and page.hints
        return ShopResponse(
            page.hints.base, self._context.copies.document(page.fetch), page.headers
        )

    def _with_storefront(
        self, api: ShopApi, first: ShopResponse, collected: Collected
    ) -> Collected:
        """Add what the records leave out as one more document, so that a re-map has it."""
        context, address = self._context, self._source + _STOREFRONT
        stored = context.previous_by_address.get(address)
        earlier = read_storefront(context.copies.document(stored)) if stored else None
        stated = dict(earlier.stated) if earlier else {}
        if collected.fetches[0].blob_id not in {fetch.blob_id for fetch in context.previous}:
            stated.pop(API_COOKIE, None)
        storefront = api.storefront(
            first, recognition.response_reader(self._client, self._start), stated
        )
        if storefront is None:
            return collected
        if earlier and earlier.currency != storefront.currency and collected.stale:
            cause = "The shop's currency has changed, so the page's last copy cannot stand in."
            raise GathererError(f"{collected.stale[0]} {cause}")
        with context.copies.new_file() as path:
            path.write_bytes(b"".join(storefront_document(storefront, address).chunks()))
            blob = context.copies.keep(path, address=address)
        fetch = FetchedDocument(address, *blob, confirmed_at=context.database.now())
        is_known = storefront.currency or context.site.settings.defaults.currency
        warnings = [*collected.warnings, *([] if is_known else [_NO_CURRENCY])]
        return replace(collected, fetches=[*collected.fetches, fetch], warnings=warnings)


def _joined(one: Collected, other: Collected) -> Collected:
    names = "fetches", "warnings", "notes", "stale", "failed", "gaps", "unread"
    return replace(one, **{name: getattr(one, name) + getattr(other, name) for name in names})
