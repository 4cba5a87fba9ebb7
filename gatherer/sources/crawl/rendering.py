"""Decides which fetched pages need the browser, and renders them."""

from collections.abc import Set
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from dtd.errors import DocumentError, HtmlPageError
from dtd.reading.documents import Document
from gatherer.config.site_settings import Mode
from gatherer.fetch.browser import chromium
from gatherer.fetch.browser.job import ROBOT_CHECK, RenderJob
from gatherer.fetch.browser.network import BrowserResponse
from gatherer.fetch.client import Client
from gatherer.fetch.errors import SoftNotFoundError
from gatherer.fetch.transports.base import Download
from gatherer.fetch.urls import normalise_url
from gatherer.sources.crawl import render_signs as signs
from gatherer.sources.crawl.classify import notice_error, page_of
from gatherer.sources.crawl.menus import has_click_only_menu
from gatherer.sources.crawl.probes import RenderProbes
from gatherer.sources.crawl.scripted_lists import has_more_by_script
from gatherer.sources.crawl.served_page import ServedPage
from gatherer.sources.crawl.served_prices import PriceDoubts, prices_differ
from gatherer.sources.crawl.sitemap_sample import sample_sitemaps
from gatherer.sources.result import Gap
from gatherer.store.fetching.links import Link
from mapper.html.javascript_shells import is_shell
from mapper.html.links import hash_route, url_key
from mapper.html.page import Page
from mapper.html.text import leading_text

MAX_LIST_STEPS = 200
_RENDERED_MARK = "<!--rendered-->"
_MARK_BYTES = 100
_MIN_NEW_LINKS = 2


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
        self._probes, self._price_probes = RenderProbes(), RenderProbes()
        self._now = client.config.context.started_at if client.config.context else None
        self._price_doubts = PriceDoubts(client, self._now)
        self._click_only_start: str | None = None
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

    def warnings(self) -> list[str]:
        if self._listed or not self._click_only_start:
            return []
        return [
            f"{self._click_only_start}: its menu opens only by a click, so the pages behind it "
            "were not read. Give the address of a category or of a sitemap instead."
        ]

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
        self, download: Download, page: Page | ServedPage, *, starts_crawl: bool = False
    ) -> tuple[Download, bytes] | None:
        """The rendered page, or None if it is to be read as it is."""
        served = page if isinstance(page, ServedPage) else ServedPage(download.hints.base, page)
        result = self._render_if_needed(download, served, starts_crawl=starts_crawl)
        if starts_crawl and download.status and self._settings.crawl.mode is not Mode.NEVER:
            document = result and Document.from_bytes(download.hints.base, result[1])
            if has_click_only_menu(page_of(document) if document else served.page):
                self._click_only_start = download.address
        return result

    @cached_property
    def _advice(self) -> str | None:
        return chromium.what_to_install()

    def _render_if_needed(
        self, download: Download, served: ServedPage, *, starts_crawl: bool
    ) -> tuple[Download, bytes] | None:
        mode, name = self._settings.render, download.address
        if download.status is None:
            return None
        if served.fact(signs.is_robot_check):
            raise HtmlPageError(name, ROBOT_CHECK)
        if not served.fact(signs.has_script):
            return None
        from mapper.shops.state.placeholders import is_unfinished
        from mapper.shops.state.shells import needs_rendering

        is_empty, is_enough = served.fact(needs_rendering), False
        may_sample = starts_crawl and self._settings.crawl.mode is not Mode.NEVER
        if may_sample and served.fact(is_unfinished):
            self.sitemaps, is_enough = sample_sitemaps(self._client, download.hints.base)
        is_wanted = is_empty or mode is Mode.ALWAYS or bool(hash_route(name))
        is_wanted = is_wanted or served.fact(has_more_by_script, self._now)
        may_try = not is_wanted and mode is not Mode.NEVER
        slots = frozenset(served.fact(signs.slots_in_doubt, self._now) if may_try else ())
        if not (is_wanted or slots):
            return self._check_prices(download, served) if may_try else None
        if served.fact(signs.is_notice):
            return None
        if slots and not self._was_rendered(download):
            if (rendered := self._probe(download, served, slots)) or name in self.incomplete:
                return rendered
            return self._check_prices(download, served)
        if is_empty and is_enough and mode is not Mode.ALWAYS:
            return None
        if mode is Mode.NEVER and not is_empty:
            return None
        page = served.page
        turned_off = "Rendering is turned off in the site's settings (--render)."
        if advice := turned_off if mode is Mode.NEVER else self._advice:
            what = "is an empty shell that needs" if is_shell(page) else "shows more only with"
            self.incomplete[name] = f"this HTML page {what} JavaScript. {advice}"
        else:
            try:
                return self._render(download, page)
            except HtmlPageError as error:
                if error.cause == ROBOT_CHECK or not signs.is_of_use(page, is_start=starts_crawl):
                    raise
                self.incomplete[name] = error.cause
        if is_empty and signs.is_of_use(page, is_start=starts_crawl):
            self._read_from_state[name] = starts_crawl
        return None

    def _was_rendered(self, download: Download) -> bool:
        """Whether the last good copy is a rendered one, which the bare page must not replace."""
        context = self._client.config.context
        last = context.previous_by_address.get(download.address) if context else None
        if not (context and last) or download.stored:  # That is what the server sends.
            return False
        return _RENDERED_MARK.encode() in context.copies.document(last).head(_MARK_BYTES)

    def _probe(
        self, download: Download, served: ServedPage, slots: frozenset[str]
    ) -> tuple[Download, bytes] | None:
        """Render a page that may need it. The result is kept if it gains products or links."""
        name = download.address
        if self._advice:
            self.untried = self.untried or name
            return None
        if not self._probes.may_try(slots, name):
            return None
        page = served.page
        try:
            rendered = self._render(download, page)
        except DocumentError as error:
            self._probes.record(slots, name, gained=False)
            self.incomplete[name] = f"the page may need JavaScript, but {error.cause}"
            return None
        shown = page_of(Document.from_bytes(page.url or name, rendered[1]))
        gained = signs.priced_count(shown) > signs.priced_count(page)
        gained = gained or len(signs.own_links(shown) - signs.own_links(page)) >= _MIN_NEW_LINKS
        self._probes.record(slots, name, gained=gained)
        if not (gained or self._probes.is_proven(slots)):
            self.incomplete.pop(name, None)
        return rendered if gained else None

    def _check_prices(
        self, download: Download, served: ServedPage
    ) -> tuple[Download, bytes] | None:
        """Render a few pages whose prices are in doubt, and all of a kind that showed others."""
        name, probes = download.address, self._price_probes
        advice = self._advice
        reads_files = not advice or self._was_rendered(download)
        if not (kind := self._price_doubts.kind_of(served, reads_files=reads_files)):
            return None
        if self._was_rendered(download) or probes.is_proven(kind):
            if advice:
                raise HtmlPageError(name, f"its prices are set by JavaScript. {advice}")
            rendered = self._render(download, served.page)
            if prices_differ(served.page, rendered[1], self._now):
                probes.record(kind, name, gained=True)
            return rendered
        if advice or not probes.may_try(kind, name):
            return None
        with suppress(DocumentError):
            rendered = self._render(download, served.page)
            if prices_differ(served.page, rendered[1], self._now):
                probes.record(kind, name, gained=True)
                return rendered
        probes.record(kind, name, gained=False)
        self.incomplete.pop(name, None)
        return None

    def _render(self, download: Download, page: Page) -> tuple[Download, bytes]:
        name, http, base = download.address, self._client.http, download.hints.base
        url = base if "#" in base else base + hash_route(name)
        body = http.without_secrets(f"<!doctype html>{signs.source(page)}".encode())
        response = BrowserResponse(url, 200, {"content-type": "text/html; charset=utf-8"}, body)
        job = RenderJob(
            name,
            response,
            self._max_steps,
            signs.is_list,
            signs.says_next,
            signs.answers_with_check,
        )
        result = self._client.renderer.render(job)
        encoding = self._settings.encoding or "utf-8"
        text = http.without_secrets(result.html.encode(errors="replace")).decode()
        data = f'<!doctype html><meta charset="{encoding}">{_RENDERED_MARK}{text}'.encode(
            encoding, "xmlcharrefreplace"
        )
        shown = page_of(Document.from_bytes(name, data))
        if signs.is_robot_check(shown):
            raise HtmlPageError(name, ROBOT_CHECK)
        cause = result.incomplete or result.minor_failure
        if result.lacks_record and not signs.products(shown):
            raise SoftNotFoundError(name, f"the shop no longer has it, as {cause}")
        if not (leading_text(shown.tree.body, 1) or shown.tree.css_first("a[href], iframe")):
            why = f": {cause}" if cause else "."
            raise HtmlPageError(
                name, f"this HTML page stays empty when its JavaScript has run{why}"
            )
        if cause and (result.incomplete or not signs.products(shown)) and not notice_error(shown):
            self.incomplete[name] = f"the page is not whole, as {cause}"
        if result.url != url:
            base = normalise_url(http.keyring.mask(result.url), keep_session=True) or base
        # The shell's validators say nothing about its data.
        fresh = replace(download, stored=None, etag=None, last_modified=None, charset=encoding)
        return replace(fresh, hints=download.hints._replace(base=base)), data
