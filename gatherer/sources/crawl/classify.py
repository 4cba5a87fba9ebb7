"""Classifies a fetched document as a feed, a page or a sitemap, and finds its links."""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from urllib.parse import urlsplit

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.archives import is_packed, unpack
from dtd.reading.documents import Document
from dtd.reading.parser import Progress, XmlReader
from gatherer.config.site_settings import Mode, SiteSettings
from gatherer.fetch.errors import NotIncludedError, SkippedError, SoftNotFoundError
from gatherer.fetch.headers import ResponseHints
from gatherer.fetch.timeouts import CancelToken
from gatherer.fetch.urls import looks_like_feed
from gatherer.sources.crawl.frontier import FrontierEntry
from gatherer.sources.crawl.linked_files import has_flat_name, is_folder_index
from gatherer.sources.crawl.links import listed_links, page_links, robots_links, sitemap_links
from gatherer.sources.pagination.next_link import stated_next_page
from gatherer.sources.pagination.page_cache import page_xml
from gatherer.store.documents.fetches import DocumentRole
from gatherer.store.fetching.links import Link, LinkKind
from mapper.convert.detection import Detection, detect_format
from mapper.convert.formats import Format
from mapper.convert.html_format import starts_like_page
from mapper.html.javascript_shells import is_shell
from mapper.html.links import is_home_url, url_key
from mapper.html.page import MAX_PAGE_BYTES, Page, read_page
from mapper.shops.error_pages import is_error_page, is_not_found

_MAX_LINKS = 200_000
_HOME = re.compile(
    r"(?:/[a-z]{2}(?:[-_][a-z]{2})?)?/?(?:(?:index|default|home)\.\w+)?", re.IGNORECASE
)
_INTERSTITIAL = re.compile(
    r"(?<![a-z])(?:log-?in|sign-?in|auth|password|maintenance|captcha|challenge|consent|"
    r"age-?(?:gate|check|verification)|queue|blocked|offline)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class DocumentClassifier:
    """Classifies the document at one address. Raises DocumentError for one not to keep."""

    entry: FrontierEntry
    mode: Mode
    cancel: CancelToken
    last_role: DocumentRole | None = None
    was_alone: bool = True
    """Whether the last good run had no other document."""

    def screen(self, head: bytes) -> int:
        """Raise if a body's start shows that it is unwanted. Returns its size limit."""
        if self._expects_xml or is_packed(head):
            return limits.DOCUMENT_BYTES
        if self.last_role is DocumentRole.PAGE and starts_like_page(head):
            return MAX_PAGE_BYTES
        detection = detect_format(Document.from_bytes(self.entry.address, head))
        if detection.format is Format.HTML:
            return MAX_PAGE_BYTES
        if detection.format is not Format.BROKEN:  # Its root may come after a long comment.
            self._role(detection)
        return limits.DOCUMENT_BYTES

    def classify(
        self,
        document: Document,
        hints: ResponseHints,
        sitemaps: Sequence[Link] = (),
        shell_cause: str | None = None,
        parsed: Page | None = None,
    ) -> tuple[DocumentRole, list[Link]]:
        """A shell may lead on by the site's `sitemaps`. `shell_cause` is why it is not rendered."""
        if parsed and not (self._is_robots or self._expects_xml):
            return DocumentRole.PAGE, self._page_links(parsed, hints, sitemaps, shell_cause)
        detection = detect_format(document)
        # A server's warning at its start makes robots.txt look like a page.
        if self._is_robots and (named := _distinct(robots_links(document, hints.base))):
            return DocumentRole.INDEX, named
        # A page's link to some part of the site's API is no feed that failed.
        is_stray = self.entry.kind is LinkKind.ANCHOR and not self._expects_xml
        if is_stray and detection.format is Format.ERROR and document.head(99).lstrip()[:1] == b"{":
            raise SkippedError(document.name, detection.error.cause)
        role = self._role(detection)
        if role is DocumentRole.PAGE:
            return role, self._page_links(parsed or page_of(document), hints, sitemaps, shell_cause)
        if self.mode is Mode.NEVER:
            return role, []
        links = self._links(document, role, detection.format, hints.base)
        # A lone feed is parsed by the run itself, and fails it if it is not well formed.
        if role is DocumentRole.DATA and (links or hints.next or not self.entry.is_start):
            _check_well_formed(document, self.cancel.progress)
        return role, links

    def links_of_copy(self, document: Document, role: DocumentRole, base: str) -> list[Link]:
        with suppress(DocumentError):
            return self._links(document, role, detect_format(document).format, base)
        return []

    def _page_links(
        self, page: Page, hints: ResponseHints, sitemaps: Sequence[Link], shell_cause: str | None
    ) -> list[Link]:
        self._refuse_error_page(page)
        found = _distinct(page_links(page, hints.base))
        if shell_cause and not ((found or sitemaps) and self.entry.is_start) and is_shell(page):
            self._refuse_empty_shell(page.at(hints.base), shell_cause)
        return [] if self.mode is Mode.NEVER else found

    def _refuse_error_page(self, page: Page) -> None:
        if error := notice_error(page):
            # A link to a login is no trouble. Any other notice stands where a page should be.
            if page.tree.css_first('input[type="password" i]') and type(error) is DocumentError:
                self._refuse(page, error.cause)
            raise error

    def _refuse_empty_shell(self, page: Page, cause: str) -> None:
        from mapper.shops.state.shells import has_usable_state

        if not has_usable_state(page):
            self._refuse(page, cause)

    def _refuse(self, page: Page, cause: str) -> None:
        """Fail a known page as an error status would, and skip a newly linked one."""
        failed = self.last_role is not None or self.entry.is_start
        raise (DocumentError if failed else SkippedError)(page.name, cause)

    @property
    def _is_robots(self) -> bool:
        return self.entry.is_robots_txt and self.mode is not Mode.NEVER

    @property
    def _expects_xml(self) -> bool:
        entry = self.entry
        if entry.is_start and self.mode is Mode.ALWAYS:
            return False
        was_page = self.last_role is DocumentRole.PAGE
        if self.last_role and not (was_page and entry.is_start):
            return not was_page
        return entry.continues_feed or (
            entry.is_start and (looks_like_feed(entry.address) or has_flat_name(entry.address))
        )

    def _role(self, detection: Detection) -> DocumentRole:
        found, error = detection
        entry, follows = self.entry, self.mode is not Mode.NEVER
        if self._is_robots and found is not Format.HTML:
            return DocumentRole.INDEX
        may_list = (
            entry.is_start or entry.kind is LinkKind.SITEMAP or self.last_role is DocumentRole.INDEX
        )
        if follows and (found is Format.SITEMAP or (found is Format.URL_LIST and may_list)):
            return DocumentRole.INDEX
        if found is Format.HTML and not self._expects_xml:
            return DocumentRole.PAGE
        if found.has_records and not entry.included:
            raise NotIncludedError(entry.address, "no include pattern matches it.")
        is_only = entry.is_start and self.was_alone
        is_doubtful = found in (Format.ERROR, Format.TOOLING)
        if found.has_records or found is Format.SITEMAP or (is_only and is_doubtful):
            return DocumentRole.DATA
        is_failure = found in (Format.BROKEN, Format.ERROR) or entry.kind is LinkKind.SITEMAP
        if is_failure or entry.is_start or self._expects_xml:
            raise error
        raise SkippedError(error.source, error.cause)

    def _links(
        self, document: Document, role: DocumentRole, found: Format, base: str
    ) -> list[Link]:
        if role is DocumentRole.DATA:
            target = stated_next_page(document, base)
            return [Link(target, LinkKind.NEXT)] if target else []
        if role is DocumentRole.PAGE:
            return _distinct(page_links(page_of(document), base))
        if found is Format.SITEMAP:
            return _distinct(sitemap_links(document, base, self.cancel.progress))
        if self._is_robots:
            return _distinct(robots_links(document, base))
        return _distinct(listed_links(document, base))


def is_standalone_page(document: Document, links: Sequence[Link], settings: SiteSettings) -> bool:
    """Whether a start page is registered for its own tables, and not to start a crawl."""
    from mapper.shops.records import records_document
    from mapper.tables.html_tables import page_tables

    if settings.crawl.mode is not Mode.AUTO or settings.crawl.include or settings.extractor:
        return False
    if _HOME.fullmatch(urlsplit(document.name).path):
        return False
    if any(link.kind is LinkKind.ANCHOR and looks_like_feed(link.target) for link in links):
        return False
    if any(has_flat_name(link.target) for link in links) and is_folder_index(document):
        return False
    page = page_of(document)
    return bool(page_tables(page).tables) and records_document(page, page.name) is None


def notice_error(page: Page, asked_for: Iterable[str] = ()) -> DocumentError | None:
    """The error for a not-found, maintenance or login page. None for any other page."""
    titled, values = f' titled "{page.title[:80]}"' if page.title else "", list(asked_for)
    if is_not_found(page, values):
        cause = f"this is an HTML page{titled}, which says that nothing was found."
        return SoftNotFoundError(page.name, cause)
    if is_error_page(page, values):
        cause = f"this is an HTML page{titled}: a maintenance, error or login notice."
        return DocumentError(page.name, cause)
    return None


def page_of(document: Document) -> Page:
    with closing(unpack(document)) as inner:
        return read_page(next(inner))


def html_page(document: Document) -> Page | None:
    """None for a document in another format."""
    return page_of(document) if detect_format(document).format is Format.HTML else None


def _distinct(links: Iterable[Link]) -> list[Link]:
    return list(dict.fromkeys(islice(links, _MAX_LINKS)))


def _check_well_formed(document: Document, progress: Progress) -> None:
    for plain in page_xml(document):
        for root in XmlReader(plain, keep_blanks=False, progress=progress):
            element = root
            while len(element):
                del element[:-1]
                element = element[0]


def check_redirect(before: Page, now: Page, target: str) -> None:
    """Raise if `before` was a product page, and `now`, where it redirects, is none."""
    from mapper.shops.page_products import page_products

    def is_product_page(page: Page) -> bool:
        return any(product.main for product in page_products(page))

    if url_key(target) == url_key(before.name) or not is_product_page(before):
        return
    if not is_home_url(target) and is_product_page(now):
        return
    if _INTERSTITIAL.search(urlsplit(target).path) and not page_products(now):
        raise DocumentError(before.name, f"it leads to {target}, which stands before the page.")
    raise SoftNotFoundError(before.name, f"it leads to {target}, which is no product's page.")
