"""Finds the pages whose served prices may not be those that a browser shows."""

import re
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.fetch.client import Client
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.urls import normalise_url, origin_of
from gatherer.sources.crawl.classify import page_of
from gatherer.sources.crawl.served_page import ServedPage
from mapper.html.elements import attribute
from mapper.html.javascript_shells import is_shell
from mapper.html.page import Page

_WRITES_TEXT = re.compile(
    r"\.(?:textContent|innerText|innerHTML|outerHTML)\s*=|\.(?:text|html|replaceChildren)\([^)]"
)
_MAX_SCRIPTS = 5
"""How many of a site's script files are looked into in one run."""
_MAX_SCRIPT_BYTES = 2 * limits.MIB


class PriceDoubts:
    """Tells which of a site's pages are worth comparing with their rendered form."""

    def __init__(self, client: Client, now: datetime | None) -> None:
        self._client, self._now = client, now
        self._files: dict[str, bool] = {}

    def kind_of(self, served: ServedPage, *, reads_files: bool) -> frozenset[str]:
        """The doubt and the kind of page, or nothing if there is no doubt or no price.

        A script may write prices, or a shell's state may have whole numbers that are cents.
        """
        if served.fact(is_shell):
            doubt, is_in_doubt = "cents", served.fact(_has_bare_numbers, self._now)
        else:
            doubt, is_in_doubt = "script", self._may_write_prices(served, reads_files)
        kind = served.fact(_priced_kind, self._now) if is_in_doubt else None
        return frozenset({doubt, kind} if kind else ())

    def _may_write_prices(self, served: ServedPage, reads_files: bool) -> bool:
        if served.fact(_writes_prices_inline):
            return True
        files = served.fact(_own_scripts) if reads_files else []
        return any(map(self._file_writes_prices, reversed(files)))  # Libraries come first.

    def _file_writes_prices(self, url: str) -> bool:
        if url not in self._files and len(self._files) < _MAX_SCRIPTS:
            self._files[url] = False
            with suppress(DocumentError):
                _, script = self._client.read(FetchRequest(url, max_bytes=_MAX_SCRIPT_BYTES))
                text = script.head(_MAX_SCRIPT_BYTES).decode(errors="replace")
                self._files[url] = _writes_prices(text)
        return self._files.get(url, False)


def _has_bare_numbers(page: Page, now: datetime | None) -> bool:
    from gatherer.sources.crawl.outlines import page_outline

    return bool(page_outline(page, now).bare_numbers)


def _priced_kind(page: Page, now: datetime | None) -> str | None:
    from gatherer.sources.crawl.outlines import page_outline

    outline = page_outline(page, now)
    if not any(each.price for each in outline.products):
        return None
    return "product" if outline.product else "listing"


def _own_scripts(page: Page) -> list[str]:
    written = (attribute(script, "src") for script in page.tree.css("script[src]"))
    urls = filter(None, (normalise_url(each, page.base or "") for each in written))
    return [url for url in urls if origin_of(url) == origin_of(page.url or "")]


def _writes_prices_inline(page: Page) -> bool:
    inline = page.tree.css("script:not([src]):not([type*=json i])")
    return any(_writes_prices(script.text()) for script in inline)


def _writes_prices(script: str) -> bool:
    from mapper.shops.state.keys import mentions_price

    return bool(_WRITES_TEXT.search(script)) and mentions_price(script)


def prices_differ(served: Page, rendered: bytes, now: datetime | None) -> bool:
    """Whether a product has a price before and after rendering, and they are not the same."""
    shown = page_of(Document.from_bytes(served.url or served.name, rendered))
    before, after = _prices(served, now), _prices(shown, now)
    return any(before[key] != after[key] for key in before.keys() & after.keys())


def _prices(page: Page, now: datetime | None) -> dict[object, Decimal]:
    from gatherer.sources.crawl.outlines import page_outline

    products = page_outline(page, now).products
    return {(each.title, each.url, each.variant): each.price for each in products if each.price}
