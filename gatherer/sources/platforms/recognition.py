"""Finds the catalogue API behind a site's address. A new platform is listed here."""

from collections.abc import Iterator
from contextlib import suppress

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.config.site_settings import Mode, SiteSettings
from gatherer.fetch.client import Client
from gatherer.fetch.request import FetchRequest
from gatherer.sources.crawl.classify import page_of
from gatherer.sources.platforms.shop_api import (
    FetchResponseAt,
    ShopApi,
    ShopResponse,
    storefront_document,
)
from gatherer.sources.platforms.shopify import ShopifyApi
from gatherer.sources.platforms.woocommerce import WooCommerceApi
from mapper.convert.detection import detect_format
from mapper.convert.formats import Format

PLATFORMS: tuple[type[ShopApi], ...] = ShopifyApi, WooCommerceApi

_MAX_BYTES = 32 * limits.MIB


def typed_api(typed: str, start: ShopResponse) -> ShopApi | None:
    """The API that an admin gave the very address of."""
    for platform in PLATFORMS:
        is_own = platform.pattern.search(typed) and platform.is_own(start)
        if is_own and platform.has_products(start.document):
            return platform(typed)
    return None


def page_apis(typed: str, start: ShopResponse, settings: SiteSettings) -> Iterator[ShopApi]:
    """The APIs that may be behind a start page. None if the settings are about its pages."""
    crawl = settings.crawl
    is_narrowed = crawl.include or crawl.exclude or not crawl.max_depth
    if wants_pages(settings) or is_narrowed or settings.tables is Mode.ALWAYS:
        return
    if detect_format(start.document).format is Format.HTML:
        page = page_of(start.document)
        for platform in PLATFORMS:
            if address := platform.address_for(typed, start, page):
                yield platform(address)


def wants_pages(settings: SiteSettings) -> bool:
    return settings.crawl.mode is not Mode.AUTO or bool(settings.extractor)


def require_products(api: ShopApi, first: ShopResponse, *, variants: bool = False) -> None:
    """Raise DocumentError unless the first page of a list has what the list is for."""
    if not api.has_products(first.document) or (variants and not api.has_variants(first.document)):
        found, error = detect_format(first.document)
        none = f"it lists no {'variants' if variants else 'products'}."
        raise DocumentError(api.address, none if found is Format.JSON else error.cause)


def response_reader(client: Client, start: ShopResponse | None) -> FetchResponseAt:
    """Reads documents that are not stored. The start is not fetched again."""

    def read(address: str) -> ShopResponse:
        if start and address.rstrip("/") == start.url.partition("?")[0].rstrip("/"):
            return start
        if client.config.settings.crawl.mode is Mode.NEVER:
            raise DocumentError(address, "the site fetches only its own address.")
        download, document = client.read(FetchRequest(address, max_bytes=_MAX_BYTES))
        return ShopResponse(download.hints.base, document, download.headers)

    return read


def sample_api(
    client: Client, typed: str, start: ShopResponse
) -> tuple[ShopApi, list[Document]] | None:
    """For a preview: the open API, the first page of each of its lists, and its storefront."""
    read, own = response_reader(client, start), typed_api(typed, start)
    for api in [own] if own else page_apis(typed, start, client.config.settings):
        with suppress(DocumentError):
            require_products(api, first := read(api.address))
            documents = [first.document]
            if variants := api.variants_list(documents):
                with suppress(DocumentError):
                    require_products(variants, listed := read(variants.address), variants=True)
                    documents.append(listed.document)
            if storefront := api.storefront(first, read, {}):
                documents.append(storefront_document(storefront, f"{typed}#storefront"))
            return api, documents
    return None
