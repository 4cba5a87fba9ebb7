"""The addresses of the objects in embedded state, as written or built from their slugs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from urllib.parse import quote, unquote

from mapper.html.elements import attribute
from mapper.html.links import absolute_url, preferred_url
from mapper.html.page import Page
from mapper.shops.state.keys import fields, state_words
from mapper.shops.state.objects import Entry, as_text, text_of

_FILE = re.compile(r"(?i)\.(?:jpe?g|png|webp|avif|gif|svg|ico|css|m?js|woff2?|mp4|json)(?:[?#]|$)")
_LAST_SEGMENT = re.compile(r"([^?#]*/)([^/?#]+?)((?:\.html?)?/?|/p)(?:[?#].*)?")
_ROUTE = re.compile(r"""["'](/(?:[\w-]+/){1,3})(?:\[\w+\]|[:$]\w+|\{\w+\})["']""")
_PRODUCT_FOLDER = re.compile(r"(?i)/(?:p|produ[ck]t\w*|produits?|items?|artikel|dp)/$")
_CATEGORY_FOLDER = re.compile(r"(?i)/(?:c|[ck]ategor\w+|collections?|catalog\w*)/$")
_LOCALE = re.compile(r"(?i)https?://[^/]+(/[a-z]{2}(?:[-_][a-z]{2})?)(?:/|$)")
_SHOPIFY_HOST = re.compile(r"^https://[\w-]+\.myshopify\.\w+(?=/)")
"""A headless shop's menu links to this host, and the shop's script takes it off."""


def page_address(value: object, base: str | None) -> str | None:
    """A value as a link, if it is written as one and leads to no image or script."""
    if not isinstance(value, str) or _FILE.search(value) or re.search(r"[\[{]|/:\w", value):
        return None
    is_link = value.startswith(("/", "http://", "https://", "?")) or re.fullmatch(
        r"\S+\.(?:html?|php\S*)", value
    )
    return absolute_url(_SHOPIFY_HOST.sub("", value), base) if is_link else None


def is_category_url(url: str) -> bool:
    """Whether an address is in a folder such as `/category/`."""
    return bool(_CATEGORY_FOLDER.search((last_segment(url) or ("",))[0]))


def written_url(entry: Entry, base: str | None) -> str | None:
    path = as_text(entry.get("url_path") or entry.get("url_key"))
    if path and isinstance(suffix := entry.get("url_suffix"), str):  # Magento's GraphQL.
        return absolute_url(f"/{path}{suffix}", base)
    values = (
        as_text(v.get("href") or v.get("url") or v.get("path")) if isinstance(v, dict) else v
        for v in fields(entry, "url")
    )
    return next(filter(None, (page_address(value, base) for value in values)), None)


def slug_of(entry: Entry) -> str | None:
    slug = text_of(entry, "slug") or as_text(entry.get("linkText"))
    return slug if slug and " " not in slug and len(slug) < 250 else None


def last_segment(url: str) -> tuple[str, str, str] | None:
    """An address as its folder, its last name, and what follows that: `.html` or a slash."""
    found = _LAST_SEGMENT.fullmatch(
        url.replace("/p?", "?").removesuffix("/p") if len(url) < 2000 else ""
    )
    if not found:
        return None
    return found[1], unquote(found[2]), "/p" if url.partition("?")[0].endswith("/p") else found[3]


class PageAddresses:
    """Gives objects their addresses. A slug needs a pattern that the page shows."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._base = page.base or preferred_url(page)

    def of(self, entries: Sequence[Entry], kind: str) -> list[str | None]:
        """The address of each of some objects of one kind: `product` or `category`."""
        urls = [written_url(entry, self._base) for entry in entries]
        slugs = [None if url else slug_of(entry) for url, entry in zip(urls, entries, strict=True)]
        if not any(slugs):
            return urls
        before, after = self._pattern(set(slugs), kind)
        built = (
            slug and (slug if slug.startswith("/") else before and before + quote(slug) + after)
            for slug in slugs
        )
        return [u or absolute_url(link, self._base) for u, link in zip(urls, built, strict=True)]

    def guesses(self, entry: Entry, kind: str) -> Iterator[tuple[str, str]]:
        """The addresses that shops most often give an object with this slug, as pattern and URL."""
        if not (slug := slug_of(entry)):
            return
        locale = _LOCALE.match(self._page.url or "")
        for folder in sorted(state_words(f"{kind}_folders"), reverse=True):
            pattern = f"{locale[1] if locale else ''}{folder}*"
            if url := absolute_url(pattern[:-1] + quote(slug), self._base):
                yield pattern, url

    def _pattern(self, slugs: Set[str | None], kind: str) -> tuple[str, str]:
        """What stands before and after a slug. Empty if the page does not show it."""
        folder = _PRODUCT_FOLDER if kind == "product" else _CATEGORY_FOLDER
        patterns = Counter((a, z) for a, name, z in self._links if name in slugs)
        patterns = patterns or Counter((a, z) for a, _, z in self._links if folder.search(a))
        patterns = patterns or Counter((each, "") for each in self._routes if folder.search(each))
        if not patterns and "shopify" in self._scripts.lower():
            return "/products/" if kind == "product" else "/collections/", ""
        return patterns.most_common(1)[0][0] if patterns else ("", "")

    @cached_property
    def _links(self) -> list[tuple[str, str, str]]:
        hrefs = (attribute(a, "href") for a in self._page.tree.css("a[href]"))
        return list(filter(None, map(last_segment, [preferred_url(self._page) or "", *hrefs])))

    @cached_property
    def _scripts(self) -> str:
        return " ".join(script.text() for script in self._page.tree.css("script"))

    @cached_property
    def _routes(self) -> list[str]:
        """The folders of the routes that the page's scripts name, such as `/product/[slug]`."""
        return _ROUTE.findall(self._scripts)
