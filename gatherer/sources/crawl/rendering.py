"""Decides which fetched pages need the browser, and renders them."""

from collections.abc import Set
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
from gatherer.fetch.errors import SoftNotFoundError
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.transports.base import Download
from gatherer.fetch.urls import normalise_url, origin_of
from gatherer.sources.crawl.classify import notice_error, page_of
from gatherer.sources.crawl.frontier import CrawlScope
from gatherer.sources.crawl.links import page_links, sitemap_links
from gatherer.sources.crawl.probes import RenderProbes
from gatherer.sources.crawl.scripted_lists import doubtful_loaders, has_more_by_script
from gatherer.sources.pagination import html_pagers
from gatherer.sources.result import Gap
from gatherer.store.fetching.links import Link, LinkKind
from mapper.convert.detection import detect_format
from mapper.convert.formats import Format
from mapper.html.javascript_shells import is_shell
from mapper.html.links import hash_route, url_key
from mapper.html.page import MAX_PAGE_BYTES, Page
from mapper.html.text import leading_text

MAX_LIST_STEPS = 200
_RENDERED_MARK = "<!--rendered-->"
_MARK_BYTES = 100
_MIN_NEW_LINKS = 2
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
        self.untried: str | None = None
        """The first doubtful page, if there is no browser to try it in."""
        self._probes = RenderProbes()
        self._read_from_state: dict[str, bool] = {}
        """The unrendered shells whose state has something, and whether each starts the crawl."""
        self._listed: set[str] = set()

    def note_listed(self, tiles: Set[str]) -> None:
        """Note a listing's products, for which neither their own shells nor the start's matter."""
        self._listed.update(tiles)

    def _is_made_up_for(self, address: str) -> bool:
        if address not in self._read_from_state:
            return False
        is_start = self._read_from_state[address]
        return bool(self._listed) if is_start else url_key(address) in self._listed

    def gaps(self) -> list[Gap]:
        """One for each cause, so that a missing browser is reported once."""
        by_cause: dict[str, list[str]] = {}
        for address, cause in sorted(self.incomplete.items()):
            if not self._is_made_up_for(address):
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
        from mapper.shops.state.placeholders import is_unfinished
        from mapper.shops.state.shells import needs_rendering

        is_empty, is_enough = needs_rendering(page), False
        if starts_crawl and self._settings.crawl.mode is not Mode.NEVER and is_unfinished(page):
            self.sitemaps, is_enough = self._read_sitemaps(download.hints.base)
        is_wanted = is_empty or mode is Mode.ALWAYS or hash_route(name) or has_more_by_script(page)
        slots = frozenset() if is_wanted or mode is Mode.NEVER else _doubtful_slots(page)
        if not (is_wanted or slots) or notice_error(page):
            return None
        if slots and not self._was_rendered(name):
            return self._probe(download, page, slots)
        if is_empty and is_enough and mode is not Mode.ALWAYS:
            return None
        if mode is Mode.NEVER and not is_empty:
            return None
        turned_off = "Rendering is turned off in the site's settings (--render)."
        if advice := turned_off if mode is Mode.NEVER else chromium.what_to_install():
            what = "is an empty shell that needs" if is_shell(page) else "shows more only with"
            self.incomplete[name] = f"this HTML page {what} JavaScript. {advice}"
        else:
            try:
                return self._render(download, page)
            except HtmlPageError as error:
                if error.cause == ROBOT_CHECK or not _is_of_use(page, is_start=starts_crawl):
                    raise
                self.incomplete[name] = error.cause
        if is_empty and _is_of_use(page, is_start=starts_crawl):
            self._read_from_state[name] = starts_crawl
        return None

    def _was_rendered(self, address: str) -> bool:
        """Whether the last good copy is a rendered one, which the bare page must not replace."""
        context = self._client.config.context
        if not (context and (last := context.previous_by_address.get(address))):
            return False
        return _RENDERED_MARK.encode() in context.copies.document(last).head(_MARK_BYTES)

    def _probe(
        self, download: Download, page: Page, slots: frozenset[str]
    ) -> tuple[Download, bytes] | None:
        """Render a page that may need it. The result is kept if it gains products or links."""
        name = download.address
        if chromium.what_to_install():
            self.untried = self.untried or name
            return None
        if not self._probes.may_try(slots, name):
            return None
        try:
            rendered = self._render(download, page)
        except DocumentError as error:
            self._probes.record(slots, name, gained=False)
            self.incomplete[name] = f"the page may need JavaScript, but {error.cause}"
            return None
        shown = page_of(Document.from_bytes(page.url or name, rendered[1]))
        gained = _priced(shown) > _priced(page)
        gained = gained or len(_targets(shown) - _targets(page)) >= _MIN_NEW_LINKS
        self._probes.record(slots, name, gained=gained)
        if not (gained or self._probes.is_proven(slots)):
            self.incomplete.pop(name, None)
        return rendered if gained else None

    def _render(self, download: Download, page: Page) -> tuple[Download, bytes]:
        name, http, base = download.address, self._client.http, download.hints.base
        url = base if "#" in base else base + hash_route(name)
        body = http.without_secrets(f"<!doctype html>{_source(page)}".encode())
        response = BrowserResponse(url, 200, {"content-type": "text/html; charset=utf-8"}, body)
        job = RenderJob(name, response, self._max_steps, _is_list, _says_next, _answers_with_check)
        result = self._client.renderer.render(job)
        encoding = self._settings.encoding or "utf-8"
        text = http.without_secrets(result.html.encode(errors="replace")).decode()
        data = f'<!doctype html><meta charset="{encoding}">{_RENDERED_MARK}{text}'.encode(
            encoding, "xmlcharrefreplace"
        )
        shown = page_of(Document.from_bytes(name, data))
        if _is_robot_check(shown):
            raise HtmlPageError(name, ROBOT_CHECK)
        cause = result.incomplete or result.minor_failure
        if result.lacks_record and not _products(shown):
            raise SoftNotFoundError(name, f"the shop no longer has it, as {cause}")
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


def _doubtful_slots(page: Page) -> frozenset[str]:
    from mapper.shops.state.placeholders import doubtful_slots
    from mapper.shops.state.shells import has_usable_state

    slots = doubtful_slots(page)
    return slots if slots and not has_usable_state(page) else doubtful_loaders(page)


def _targets(page: Page) -> set[str]:
    """A page's links within its site."""
    address = page.url or page.name
    targets = (link.target for link in page_links(page, address))
    return {each for each in targets if origin_of(each) == origin_of(address)}


def _is_of_use(page: Page, *, is_start: bool) -> bool:
    """Whether a shell's state has products or leads to some. For the start, a menu will do."""
    from mapper.shops.state.links import state_links
    from mapper.shops.state.shells import has_usable_state

    menu = state_links(page).written if is_start else ()
    return origin_of(page.url or "") in map(origin_of, menu) or has_usable_state(page)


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


def _priced(page: Page) -> int:
    from mapper.shops.page_products import page_products

    return sum(product.price is not None for product in page_products(page))


def _is_list(rendered: RenderedPage) -> bool:
    return not any(_products(_parsed(rendered.url, rendered.html.encode(errors="replace"))))


def _says_next(label: str, names: str) -> bool:
    is_named = "next" in words.split_names(names).split() and not any(map(str.isalnum, label))
    return is_named or html_pagers.says_next(label)
