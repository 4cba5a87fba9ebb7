"""The links that a page has only in its embedded state: products, categories, the next page."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from mapper.html.page import Page
from mapper.shops.state.decoding import containers, embedded_values
from mapper.shops.state.keys import fields, has_word, joined, mentions_price, state_words
from mapper.shops.state.objects import Entry, StatePlace, members
from mapper.shops.state.page_state import PageState
from mapper.shops.state.paging import NextPage, is_paged, next_page
from mapper.shops.state.placeholders import is_unfinished
from mapper.shops.state.urls import PageAddresses, is_category_url, page_address
from mapper.vocabulary.meanings import means

_HAS_LINKS = re.compile(r"""["']\\?/|https?:|slug|handle|url_(?:key|path)""")
_MAX_LISTED = 20_000

Target = Literal["product", "category", "page"]


class GuessedLink(NamedTuple):
    """An address in one of the usual patterns, where the page does not show the shop's own."""

    target: Target
    pattern: str
    """Such as `/product/*` or `?page=*`."""
    url: str


class StateLinks(NamedTuple):
    products: Sequence[str] = ()
    categories: Sequence[str] = ()
    written: Sequence[str] = ()
    """Every address that stands in the state in full."""
    next_page: str | None = None
    guesses: Sequence[GuessedLink] = ()


def state_links(page: Page, state: PageState | None = None) -> StateLinks:
    """The links of the main list and, if the page lacks its content, every other in its state."""
    state = state or PageState(page)
    if not is_unfinished(page):
        following = _following(state, page, [])
        likeliest = (url for _, url in following.candidates[:1])
        return StateLinks(state.list_urls(), next_page=following.link or next(likeliest, None))
    values = embedded_values(
        page, lambda text: bool(_HAS_LINKS.search(text)) or mentions_price(text)
    )
    entries = [each for _, value in values for each in containers(value) if isinstance(each, dict)]
    following = _following(state, page, entries)
    written = list(dict.fromkeys(_written(entries, page)))
    products, categories = _listed(entries)
    product_urls, product_guesses = _urls(state.addresses, state.entries() + products, "product")
    category_urls, category_guesses = _urls(state.addresses, categories, "category")
    pages = [GuessedLink("page", *candidate) for candidate in following.candidates]
    return StateLinks(
        product_urls,
        [*category_urls, *filter(is_category_url, written)],
        written,
        following.link,
        [*pages, *category_guesses, *product_guesses],
    )


def _following(state: PageState, page: Page, entries: list[Entry]) -> NextPage:
    if state.main_list:
        place = state.main_list[0][0]
        is_teaser = place.is_under("teasers")
        return NextPage() if is_teaser else next_page(place, len(state.main_list), page, entries)
    for entry in entries:  # A list whose prices are only on the products' pages.
        for key, value in entry.items():
            if isinstance(value, list) and _lists_products(key, value):
                place = StatePlace({}, (), StatePlace(entry, (), None, False), True)
                if is_paged(place):
                    return next_page(place, len(value), page, entries)
    return NextPage()


def _urls(
    addresses: PageAddresses, entries: list[Entry], target: Target
) -> tuple[list[str], list[GuessedLink]]:
    entries = list({id(entry): entry for entry in entries}.values())[:_MAX_LISTED]
    urls = addresses.of(entries, target)
    unknown = (entry for entry, url in zip(entries, urls, strict=True) if not url)
    guesses = dict.fromkeys(each for entry in unknown for each in addresses.guesses(entry, target))
    return list(dict.fromkeys(filter(None, urls))), [GuessedLink(target, *each) for each in guesses]


def _distinct_members(entries: list[Entry]) -> Iterator[tuple[str, Any]]:
    """The objects' keys and values. A value that many of them share comes once for a key."""
    return iter({(k, id(v)): (k, v) for entry in entries for k, v in entry.items()}.values())


def _written(entries: list[Entry], page: Page) -> Iterator[str]:
    for key, value in _distinct_members(entries):
        is_link = isinstance(value, str | list) and fields({key: value}, "url")
        if is_link or (isinstance(value, list) and means(key[:40], "category")):
            texts = value if isinstance(value, list) else [value]
            yield from filter(None, (page_address(text, page.base) for text in texts))


def _listed(entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """The products, whether or not they have a price, and the categories at every level."""
    products: list[Entry] = []
    waiting: list[Entry] = []
    for key, value in _distinct_members(entries):
        if not isinstance(value, dict | list) or has_word(key, "not_products"):
            continue
        if _lists_products(key, value):
            products += members(value)
        elif means(key.partition("(")[0][:40], "category"):
            waiting += members(value)
        if len(products) + len(waiting) > _MAX_LISTED:
            break
    categories: dict[int, Entry] = {}
    for entry in waiting:
        if id(entry) not in categories and len(categories) < _MAX_LISTED:
            categories[id(entry)] = entry
            waiting += members(entry.get("children"))
    return products, list(categories.values())


def _lists_products(key: str, value: Any) -> bool:
    """Whether the key says so, or these are results that have a name, a slug and a picture."""
    if joined(key).endswith("products"):
        return bool(value)
    first = members(value)[:1] if key in state_words("results") else []
    return any(all(fields(each, role) for role in ("title", "slug", "image")) for each in first)
