"""Decides which fetched pages need the browser, and renders them."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice

from dtd.errors import DocumentError, HtmlPageError
from dtd.reading.documents import Document
from gatherer.config.site_settings import Mode
from gatherer.fetch.browser import chromium, words
from gatherer.fetch.browser.job import ROBOT_CHECK, RenderedPage, RenderJob
from gatherer.fetch.browser.network import BrowserResponse
from gatherer.fetch.client import Client
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.transports.base import Download
from gatherer.fetch.urls import normalise_url, origin_of
from gatherer.sources.crawl.classify import notice_error, page_of
from gatherer.sources.crawl.frontier import CrawlScope
from gatherer.sources.crawl.links import sitemap_links
from gatherer.sources.crawl.scripted_lists import has_more_by_script
from gatherer.sources.pagination import html_pagers
from gatherer.sources.result import Gap
from gatherer.store.fetching.links import Link, LinkKind
from mapper.convert.detection import detect_format
from mapper.convert.formats import Format
from mapper.html.javascript_shells import is_shell
from mapper.html.links import hash_route
from mapper.html.page import MAX_PAGE_BYTES, Page
from mapper.html.text import leading_text

MAX_LIST_STEPS = 200
_MAX_SITEMAP_REQUESTS = 6
_MAX_CHECK_LENGTH = 400
"""A page with more text than this is no check for robots, though it may have a captcha."""


class PageRenderer:
    """Renders those of a site's pages that need it. Threads may share it."""

    def __init__(self, client: Client, max_steps: int | None = None) -> None:
        self._client, self._max_steps = client, max_steps or MAX_LIST_STEPS
        self._settings = client.config.settings
        self.incomplete: dict[str, str] = {}
        """The pages that may lack products, with the cause."""
        self.sitemaps: list[Link] = []
        """The site's sitemaps, if its start page is a shell."""

    def gaps(self) -> list[Gap]:
        """One for each cause, so that a missing browser is reported once."""
        by_cause: dict[str, list[str]] = {}
        for address, cause in sorted(self.incomplete.items()):
            by_cause.setdefault(cause, []).append(address)
        return [
            Gap(f"{each[0]}{' and others' if each[1:] else ''}: {cause}", frozenset(each))
            for cause, each in by_cause.items()
        ]

    def rendered(
        self, download: Download, document: Document, *, starts_crawl: bool = False
    ) -> tuple[Download, bytes] | None:
        """The rendered page, or None if the document is to be read as it is."""
        mode, name = self._settings.render, download.address
        if download.status is None or detect_format(document).format is not Format.HTML:
            return None
        page = replace(page_of(document), url=download.hints.base)
        if _is_robot_check(page):
            raise HtmlPageError(name, ROBOT_CHECK)
        if not page.tree.css_first("script"):
            return None
        from mapper.shops.state.shells import needs_rendering

        is_empty = needs_rendering(page)
        is_wanted = is_empty or mode is Mode.ALWAYS or hash_route(name) or has_more_by_script(page)
        if not is_wanted or notice_error(page):
            return None
        if is_empty and starts_crawl and self._settings.crawl.mode is not Mode.NEVER:
            self.sitemaps, is_enough = self._read_sitemaps(download.hints.base)
            if is_enough and mode is not Mode.ALWAYS:
                return None
        if mode is Mode.NEVER and not is_empty:
            return None
        turned_off = "Rendering is turned off in the site's settings (--render)."
        if advice := turned_off if mode is Mode.NEVER else chromium.what_to_install():
            what = "is an empty shell that needs" if is_shell(page) else "shows more only with"
            self.incomplete[name] = f"this HTML page {what} JavaScript. {advice}"
            return None
        return self._render(download, page)

    def _render(self, download: Download, page: Page) -> tuple[Download, bytes]:
        name, http, base = download.address, self._client.http, download.hints.base
        url = base if "#" in base else base + hash_route(name)
        body = http.without_secrets(f"<!doctype html>{_source(page)}".encode())
        response = BrowserResponse(url, 200, {"content-type": "text/html; charset=utf-8"}, body)
        job = RenderJob(name, response, self._max_steps, _is_list, _says_next, _answers_with_check)
        result = self._client.renderer.render(job)
        encoding = self._settings.encoding or "utf-8"
        text = http.without_secrets(result.html.encode(errors="replace")).decode()
        data = f'<!doctype html><meta charset="{encoding}">{text}'.encode(
            encoding, "xmlcharrefreplace"
        )
        shown = page_of(Document.from_bytes(name, data))
        if _is_robot_check(shown):
            raise HtmlPageError(name, ROBOT_CHECK)
        cause = result.incomplete or result.minor_failure
        if not (leading_text(shown.tree.body, 1) or shown.tree.css_first("a[href], iframe")):
            why = f": {cause}" if cause else "."
            raise HtmlPageError(
                name, f"this HTML page stays empty when its JavaScript has run{why}"
            )
        if cause and (result.incomplete or not _products(shown)) and not notice_error(shown):
            self.incomplete[name] = f"the page is not whole, as {cause}"
        if result.url != url:
            base = normalise_url(http.keyring.mask(result.url), keep_session=True) or base
        # The shell's validators say nothing about its data.
        fresh = replace(download, stored=None, etag=None, last_modified=None, charset=encoding)
        return replace(fresh, hints=download.hints._replace(base=base)), data

    def _read_sitemaps(self, start: str) -> tuple[list[Link], bool]:
        """The site's sitemaps, and whether their pages give products without a browser."""
        from mapper.shops.page_products import page_products
        from mapper.shops.state.shells import needs_rendering

        client, origin = self._client, origin_of(start)
        named = filter(
            None, (normalise_url(each, start) for each in client.http.robots.sitemaps(origin))
        )
        roots = list(dict.fromkeys(named)) or [f"{origin}/sitemap.xml"]
        scope = CrawlScope(self._settings.crawl, start)
        waiting, has_sitemap = [Link(each, LinkKind.SITEMAP) for each in roots], False
        found = list(waiting)
        for _ in range(_MAX_SITEMAP_REQUESTS):
            if not (waiting := [link for link in waiting if not scope.skip_reason(link)]):
                break
            link = waiting.pop(0)
            with suppress(DocumentError):
                download, document = client.read(
                    FetchRequest(link.target, max_bytes=MAX_PAGE_BYTES)
                )
                kind = detect_format(document).format
                if kind is Format.SITEMAP:
                    has_sitemap = True
                    listed = sitemap_links(document, download.hints.base, client.cancel.progress)
                    # Products' addresses tend to say so, and to be the longest.
                    ranked = sorted(islice(listed, 1000), key=_product_likeness, reverse=True)
                    waiting = ranked[:2] + waiting
                elif kind is Format.HTML and link.kind is LinkKind.LISTED:
                    page = page_of(document)
                    if not needs_rendering(page) and page_products(page):
                        return found, True
        return found if has_sitemap else [], False


def _product_likeness(link: Link) -> tuple[bool, int]:
    return "produ" in link.target.lower(), len(link.target)


def _source(page: Page) -> str:
    root = page.tree.css_first("html")
    return (root.html if root else None) or ""


def _parsed(url: str, data: bytes) -> Page:
    return page_of(Document.from_bytes(url, data, "utf-8"))


def _is_robot_check(page: Page) -> bool:
    is_short = len(leading_text(page.tree.body, _MAX_CHECK_LENGTH + 1)) <= _MAX_CHECK_LENGTH
    is_bare = is_short and len(page.tree.css("a[href]")) <= 3
    return is_bare and words.has_robot_check(_source(page)) and not _products(page)


def _answers_with_check(response: BrowserResponse) -> bool:
    with suppress(DocumentError):
        return _is_robot_check(_parsed(response.url, response.body))
    return False


def _products(page: Page) -> list[bool]:
    """For each of a page's products, whether the page is about it."""
    from mapper.shops.page_products import page_products

    return [product.main for product in page_products(page)]


def _is_list(rendered: RenderedPage) -> bool:
    return not any(_products(_parsed(rendered.url, rendered.html.encode(errors="replace"))))


def _says_next(label: str, names: str) -> bool:
    is_named = "next" in words.split_names(names).split() and not any(map(str.isalnum, label))
    return is_named or html_pagers.says_next(label)
