"""What a page shows of whether it needs the browser, and of what rendering it has gained."""

from contextlib import suppress
from datetime import datetime

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.fetch.browser import words
from gatherer.fetch.browser.job import RenderedPage
from gatherer.fetch.browser.network import BrowserResponse
from gatherer.fetch.urls import origin_of
from gatherer.sources.crawl.classify import notice_error, page_of
from gatherer.sources.crawl.links import page_links
from gatherer.sources.crawl.scripted_lists import doubtful_loaders
from gatherer.sources.pagination import html_pagers
from mapper.html.page import Page
from mapper.html.text import leading_text

_MAX_CHECK_LENGTH = 400
"""A page with more text than this is no check for robots, though it may have a captcha."""


def slots_in_doubt(page: Page, now: datetime | None) -> list[str]:
    from mapper.shops.state.placeholders import doubtful_slots
    from mapper.shops.state.shells import has_usable_state

    slots = doubtful_slots(page)
    return sorted(slots if slots and not has_usable_state(page) else doubtful_loaders(page, now))


def has_script(page: Page) -> bool:
    return page.tree.css_first("script") is not None


def is_notice(page: Page) -> bool:
    return notice_error(page) is not None


def own_links(page: Page) -> set[str]:
    """A page's links within its site."""
    address = page.url or page.name
    targets = (link.target for link in page_links(page, address))
    return {each for each in targets if origin_of(each) == origin_of(address)}


def is_of_use(page: Page, *, is_start: bool) -> bool:
    """Whether a shell's state has products or leads to some. For the start, a menu will do."""
    from mapper.shops.state.links import state_links
    from mapper.shops.state.shells import has_usable_state

    menu = state_links(page).written if is_start else ()
    return origin_of(page.url or "") in map(origin_of, menu) or has_usable_state(page)


def source(page: Page) -> str:
    root = page.tree.css_first("html")
    return (root.html if root else None) or ""


def _parsed(url: str, data: bytes) -> Page:
    return page_of(Document.from_bytes(url, data, "utf-8"))


def is_robot_check(page: Page) -> bool:
    is_short = len(leading_text(page.tree.body, _MAX_CHECK_LENGTH + 1)) <= _MAX_CHECK_LENGTH
    is_bare = is_short and len(page.tree.css("a[href]")) <= 3
    return is_bare and words.has_robot_check(source(page)) and not products(page)


def answers_with_check(response: BrowserResponse) -> bool:
    with suppress(DocumentError):
        return is_robot_check(_parsed(response.url, response.body))
    return False


def products(page: Page) -> list[bool]:
    """For each of a page's products, whether the page is about it."""
    from mapper.shops.page_products import page_products

    return [product.main for product in page_products(page)]


def priced_count(page: Page) -> int:
    from mapper.shops.page_products import page_products

    return sum(product.price is not None for product in page_products(page))


def is_list(rendered: RenderedPage) -> bool:
    return not any(products(_parsed(rendered.url, rendered.html.encode(errors="replace"))))


def says_next(label: str, names: str) -> bool:
    is_named = "next" in words.split_names(names).split() and not any(map(str.isalnum, label))
    return is_named or html_pagers.says_next(label)
