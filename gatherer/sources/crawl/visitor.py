"""Visits a run's pages: fetches and stores each, and tells failed from gone."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

from sqlalchemy.exc import IntegrityError

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.config.site_settings import Mode
from gatherer.fetch.browser import chromium
from gatherer.fetch.client import Client, FetchResponse
from gatherer.fetch.context import FetchContext
from gatherer.fetch.credentials import Keyring
from gatherer.fetch.errors import SkippedError, SkipReason, StatusError, is_gone_error
from gatherer.fetch.headers import ResponseHints, hints_of
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.robots import MAX_ROBOTS_BYTES
from gatherer.sources.crawl import classify
from gatherer.sources.crawl.checkpoints import CrawlCheckpoints
from gatherer.sources.crawl.classify import DocumentClassifier, html_page, page_of
from gatherer.sources.crawl.frontier import FrontierEntry
from gatherer.sources.crawl.listing_check import ListingCheck
from gatherer.sources.crawl.rendering import PageRenderer
from gatherer.sources.crawl.served_page import ServedPage
from gatherer.sources.crawl.visits import GONE, VisitResult, failure_of
from gatherer.sources.pagination import html_pagers, query
from gatherer.sources.pagination.totals import MAX_RECOUNTED_BYTES
from gatherer.sources.result import Gap
from gatherer.store.database import release_cache
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument
from gatherer.store.fetching.links import Link, LinkKind, save_links, saved_links

_DENIED = (401, 403, 405)
_UNCHECKED_LIST_PAGES = 3
_PAGES_IN_DATABASE_CACHE = 100


class SiteVisitor:
    """The `Visitor` of a run. `known` are the last good run's documents."""

    def __init__(
        self,
        context: FetchContext,
        client: Client,
        checkpoints: CrawlCheckpoints,
        known: dict[str, FetchedDocument],
    ) -> None:
        self._context, self._client = context, client
        self._checkpoints, self._known = checkpoints, known
        self._mode = context.site.settings.crawl.mode
        self._numbers = count(1)
        self._renderer = PageRenderer(client)
        self._still_partial: set[str] = set()
        self._has_data = False
        feeds = (address for address, fetch in known.items() if fetch.is_data)
        self.listings = ListingCheck(context, known)
        self._paged = {
            query.feed_key(address)
            for address in feeds
            if query.POSITION_MARK in address
            or query.position_parameters(address)
            or html_pagers.has_page_number(address)
        }

    def __call__(self, entry: FrontierEntry) -> VisitResult:
        """Visit an entry. Only an error of the start page is raised."""
        self._client.cancel.check()
        number = next(self._numbers)
        self._context.show("Fetching" if entry.is_start else f"Crawling: page {number:,}")
        if number % _PAGES_IN_DATABASE_CACHE == 0:
            with self._context.writing() as connection:
                release_cache(connection)
        last = self._context.previous_by_address.get(entry.address)
        page = self._resumed(entry) or self._not_due(entry, last)
        page = page or self._spared(entry, last) or self._visit(entry, last)
        if page.is_page and (page.error or page.not_due) and entry.address in self._context.partial:
            self._still_partial.add(entry.address)
        page = replace(self._with_page_facts(entry, page), parsed=None)
        sells = page.contents and (page.contents.tiles or page.contents.is_product_page)
        self._has_data |= bool(sells or page.is_data)
        return with_masked_links(page, self._client.http.keyring)

    def notes(self) -> list[str]:
        """What the listings showed, and whether a browser might find what the crawl did not."""
        if self._has_data or not (page := self._renderer.untried):
            return self.listings.notes
        return [*self.listings.notes, f"{page} may need JavaScript. {chromium.what_to_install()}"]

    def warnings(self) -> list[str]:
        return self._renderer.warnings()

    def gaps(self) -> list[Gap]:
        """The pages that were not rendered to their end, and the old copies of such pages."""
        kept = [Gap(None, frozenset(self._still_partial))] if self._still_partial else []
        return [*self._renderer.gaps(), *kept]

    def _resumed(self, entry: FrontierEntry) -> VisitResult | None:
        """The result of an interrupted run of the same job, if that finished the page."""
        page = self._checkpoints.take(entry.address)
        if page and page.fetch and page.hints:
            return replace(page, links=self._links_of_copy(entry, page.fetch, page.hints))
        return page

    def _not_due(self, entry: FrontierEntry, last: FetchedDocument | None) -> VisitResult | None:
        not_due = self._context.not_due
        if entry.due or entry.address not in not_due.addresses:
            return None
        if last is None:
            return None if entry.is_start or entry.continues_feed else VisitResult(not_due=True)
        page = self._from_copy(entry, last)
        continued = entry.continues_feed or query.feed_key(entry.address) in self._paged
        paged = last.is_data and (continued or _leads_on(page))
        return None if paged and not not_due.feeds else replace(page, fetch=last, not_due=True)

    def _spared(self, entry: FrontierEntry, last: FetchedDocument | None) -> VisitResult | None:
        if last is None or entry.due or not self.listings.vouches_for(entry.address):
            return None
        return replace(self._from_copy(entry, last), fetch=last, spared=True)

    def _with_page_facts(self, entry: FrontierEntry, page: VisitResult) -> VisitResult:
        """Add what the crawler needs to know of a page: what it sells, and where a list ends."""
        if not page.is_page or (fetch := page.fetch) is None:
            return page
        copies, settings = self._context.copies, self._context.site.settings
        if entry.is_start:
            alone = classify.is_standalone_page(copies.document(fetch), page.links, settings)
            page = replace(page, is_standalone=alone)
        if not (page.not_due or page.is_standalone):
            page = replace(page, contents=self.listings.read(fetch, page.hints, page.parsed))
        if page.contents and not entry.is_start:
            self._renderer.note_listed(page.contents.tiles)
        if entry.list_position > _UNCHECKED_LIST_PAGES:
            if page.contents and page.contents.tiles:
                return replace(page, fingerprint=hash(page.contents.tiles))
            parsed = page.parsed or page_of(copies.document(fetch))
            return replace(
                page, fingerprint=html_pagers.list_fingerprint(parsed, page.links, entry.address)
            )
        return page

    def _visit(self, entry: FrontierEntry, last: FetchedDocument | None) -> VisitResult:
        """After an error, fall back on the last good copy, so that its links are still followed."""
        try:
            page = self._fetch_unless_gone(entry, last)
        except DocumentError as error:
            if entry.is_start:
                raise
            self._renderer.incomplete.pop(entry.address, None)  # The error says it.
            if last:
                copy = self._from_copy(entry, last)
                return replace(copy, error=str(error), failure=failure_of(error))
            denied = isinstance(error, StatusError) and error.status in _DENIED
            denied &= not (entry.list_position or entry.continues_feed)
            return VisitResult(error=str(error), denied=denied, failure=failure_of(error))
        if entry.address in self._renderer.incomplete:
            return page
        # A cursor may not outlast an interruption.
        if not entry.url and (not entry.is_start or not page.is_data or _leads_on(page)):
            self._checkpoints.save(entry.address, page)
        return page

    def _fetch_unless_gone(self, entry: FrontierEntry, last: FetchedDocument | None) -> VisitResult:
        """A known page counts as gone only if a retry confirms it."""
        for is_retry in range(2 if last else 1):
            if is_retry:
                self._client.cancel.sleep(self._client.config.timeouts.back_off(1))
            try:
                return self._fetch(entry, last)
            except SkippedError as error:
                was_feed = last and last.is_data and entry.included
                if entry.is_start or was_feed or (last and error.reason is SkipReason.TYPE):
                    raise
                return VisitResult(skipped=error.reason)
            except DocumentError as error:
                if entry.is_start or not is_gone_error(error):
                    raise
        return GONE

    def _fetch(self, entry: FrontierEntry, last: FetchedDocument | None) -> VisitResult:
        classifier, follows = self._classifier(entry, last), self._mode is not Mode.NEVER
        progress = self._show_size if entry.is_start else None
        request = FetchRequest(entry.url or entry.address, screen=classifier.screen)
        request = replace(request, progress=progress, conditional=self._may_trust_304(entry, last))
        with self._client.fetch(request) as fetched:
            response = replace(fetched, download=replace(fetched.download, address=entry.address))
            renderer, is_feed = self._renderer, last and last.is_data
            may_be_page = not is_feed and entry.kind is not LinkKind.SITEMAP
            served, rendered = self._served_page(response) if may_be_page else None, None
            if served and entry.kind is not LinkKind.GUESS:
                rendered = renderer.rendered(response.download, served, starts_crawl=entry.is_start)
            parsed = served.parsed if served else None
            if rendered:
                response = response.with_body(*rendered)
                parsed = page_of(response.document())
            sitemaps = renderer.sitemaps if entry.is_start else []
            hints, copy = response.download.hints, response.download.stored
            saved = copy and saved_links(self._context.database, copy.blob_id, hints.base)
            if copy and copy.role in (DocumentRole.DATA, DocumentRole.PAGE) and not follows:
                saved = copy.role, []
            is_cached = copy and saved and saved[0] is copy.role and (follows or not saved[1])
            if saved and is_cached and (entry.included or saved[0] is not DocumentRole.DATA):
                role, links = saved
            else:
                cause = renderer.incomplete.get(entry.address)
                role, links = classifier.classify(
                    response.document(), hints, sitemaps, cause, parsed
                )
                if last and role is DocumentRole.PAGE and hints.base != entry.address:
                    self._check_redirect(entry, last, response.document(), hints.base)
            if entry.is_robots_txt and role is DocumentRole.INDEX:
                body = response.document().head(MAX_ROBOTS_BYTES)
                self._client.http.robots.adopt(entry.address, body)
            fetch = response.store(role)
        if served and not rendered and role is DocumentRole.PAGE:
            served.keep(self._context, fetch)
        if follows and not saved:
            with suppress(IntegrityError), self._context.writing() as connection:
                save_links(connection, fetch.blob_id, hints.base, role, links)
        headers = response.download.headers if entry.is_start else ()
        links = [*links, *sitemaps]
        return VisitResult(role, hints, fetch.blob_id, fetch, links, parsed=parsed, headers=headers)

    def _served_page(self, response: FetchResponse) -> ServedPage | None:
        """None for a document that is not HTML."""
        download = response.download
        base, copy = download.hints.base, download.stored
        if copy and copy.is_page:
            copy = replace(copy, charset=download.charset) if download.sha256 else copy
            if known := ServedPage.recalled(
                self._context, copy, base, lambda: page_of(response.document())
            ):
                return known
        page = html_page(response.document())
        return ServedPage(base, page) if page else None

    def _may_trust_304(self, entry: FrontierEntry, last: FetchedDocument | None) -> bool:
        """Not where a stored cursor may have expired, or the paging in the headers changed."""
        if last is None or not last.is_data or last.size > MAX_RECOUNTED_BYTES:
            return True
        if f"{last.address}{query.POSITION_MARK}2" in self._known:
            return False
        visit, _ = self._context.last_download(last)
        hints = hints_of(visit) if visit else ResponseHints(last.address)
        if entry.linked_in_header and not (hints.next or self._links_of_copy(entry, last, hints)):
            return False
        return not (hints.total or hints.pages or hints.paging)

    def _check_redirect(
        self, entry: FrontierEntry, last: FetchedDocument, document: Document, target: str
    ) -> None:
        visit, _ = self._context.last_download(last)
        is_new = visit is None or visit.final_url != target
        if is_new and last.is_page and not entry.is_start:
            before = page_of(self._context.copies.document(last))
            classify.check_redirect(before, page_of(replace(document, name=target)), target)

    def _from_copy(self, entry: FrontierEntry, last: FetchedDocument) -> VisitResult:
        visit, _ = self._context.last_download(last)
        hints = hints_of(visit) if visit else ResponseHints(last.address)
        links = self._links_of_copy(entry, last, hints)
        return VisitResult(last.role, hints, last.blob_id, links=links)

    def _links_of_copy(
        self, entry: FrontierEntry, fetch: FetchedDocument, hints: ResponseHints
    ) -> list[Link]:
        if saved := saved_links(self._context.database, fetch.blob_id, hints.base):
            return saved[1]
        document = self._context.copies.document(fetch)
        return self._classifier(entry, fetch).links_of_copy(document, fetch.role, hints.base)

    def _classifier(self, entry: FrontierEntry, last: FetchedDocument | None) -> DocumentClassifier:
        last_role, was_alone = last.role if last else None, len(self._known) <= 1
        return DocumentClassifier(entry, self._mode, self._client.cancel, last_role, was_alone)

    def _show_size(self, size: int) -> None:
        self._context.show(f"Fetching: {limits.format_size(size)}")


def with_masked_links(page: VisitResult, keyring: Keyring) -> VisitResult:
    if not keyring:
        return page
    if page.hints and page.hints.next:
        page = replace(page, hints=page.hints._replace(next=keyring.mask(page.hints.next)))
    return replace(page, links=[x._replace(target=keyring.mask(x.target)) for x in page.links])


def _leads_on(page: VisitResult) -> bool:
    return bool(page.next_link)
