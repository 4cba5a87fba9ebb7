"""The links that a page has only in its embedded state: products, categories, the next page."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from mapper.html.page import Page
from mapper.shops.state.decoding import containers, embedded_values
from mapper.shops.state.keys import fields, has_word, joined, mentions_price, state_words
from mapper.shops.state.objects import Entry, StatePlace, members
from mapper.shops.state.page_state import PageState
from mapper.shops.state.placeholders import is_unfinished
from mapper.shops.state.urls import entry_urls, is_in_catalog, page_address
from mapper.vocabulary.meanings import means

_HAS_LINKS = re.compile(r"""["']\\?/|https?:|slug|handle""")
_PATH_PAGE = re.compile(r"(?<=/page)([/-]?)\d+")


class StateLinks(NamedTuple):
    catalog: list[str]
    """Products and categories."""
    written: list[str]
    """Every address that stands in the state in full."""
    next_page: str | None


def state_links(page: Page) -> StateLinks:
    """The links of the main list and, if the page lacks its content, every other in its state."""
    state = PageState(page)
    following = state.main_list and _next_page(state.main_list[0][0], page)
    if not is_unfinished(page):
        return StateLinks(state.list_urls(), [], following or None)
    values = embedded_values(
        page, lambda text: bool(_HAS_LINKS.search(text)) or mentions_price(text)
    )
    entries = [each for _, value in values for each in containers(value) if isinstance(each, dict)]
    written = list(_written(entries, page))
    catalog = [
        *state.product_urls(),
        *_catalog_urls(entries, page),
        *filter(is_in_catalog, written),
    ]
    return StateLinks(catalog, written, following or None)


def _written(entries: list[Entry], page: Page) -> Iterator[str]:
    for entry in entries:
        for key, value in entry.items():
            is_link = isinstance(value, str | list) and fields({key: value}, "url")
            if is_link or (isinstance(value, list) and means(key[:40], "category")):
                texts = value if isinstance(value, list) else [value]
                yield from filter(None, (page_address(text, page.base) for text in texts))


def _catalog_urls(entries: list[Entry], page: Page) -> Iterator[str]:
    """The addresses of categories, and of products whether or not they have a price."""
    lists: dict[bool, list[Entry]] = {True: [], False: []}
    for entry in entries:
        for key, value in entry.items():
            if isinstance(value, dict | list) and not has_word(key, "not_products"):
                is_product = joined(key).endswith("products")
                if is_product or means(key[:40], "category"):
                    lists[is_product] += members(value)
    for are_products, listed in lists.items():
        yield from filter(None, entry_urls(listed, page, are_products=are_products))


def _next_page(place: StatePlace, page: Page) -> str | None:
    """The page after this one, by the link or the counts that stand beside its list."""
    facts: dict[str, Any] = {}
    for holder in reversed(list(place.lineage())[:3]):
        inner = [v for v in holder.entry.values() if isinstance(v, dict) and len(v) < 15]
        for entry in (*(each for each in inner if not fields(each, "title")), holder.entry):
            facts |= {joined(key): value for key, value in list(entry.items())[:60]}

    def fact(kind: str) -> Any:
        return next((facts[key] for key in sorted(state_words(kind)) if key in facts), None)

    def number(kind: str) -> int | None:
        return int(text) if (text := str(fact(kind))).isdecimal() and len(text) < 8 else None

    following = fact("next")
    if isinstance(following, dict):
        following = next(iter(fields(following, "url")), None)
    if link := page_address(following, page.base):
        return link
    if not page.url or fact("has_next") is False:
        return None
    here = _page_number(page.url)
    size, total = number("page_size"), number("total")
    count = number("page_count") or (-(-total // size) if size and total else None)
    if number("page") not in (here, here - 1, None):
        return None  # The shop ignored the number in the address.
    has_next = here < count if count else fact("has_next") is True or number("next") is not None
    if has_next and number("page") is None and isinstance(facts.get("endcursor"), str):
        return _with_query(page.url, direction="next", cursor=facts["endcursor"])  # Hydrogen's.
    if not has_next:
        return None
    moved, in_path = _PATH_PAGE.subn(rf"\g<1>{here + 1}", page.url, count=1)
    return moved if in_path else _with_query(page.url, page=str(here + 1))


def _page_number(url: str) -> int:
    found = re.search(r"[/?&]page[=/-]?(\d{1,6})", url)
    return int(found[1]) if found else 1


def _with_query(url: str, **changes: str) -> str:
    parts = urlsplit(url)
    query = [pair for pair in parse_qsl(parts.query) if pair[0] not in changes]
    return parts._replace(query=urlencode([*query, *changes.items()])).geturl()
