"""The addresses of the objects in embedded state, as written or built from their slugs."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote, unquote

from mapper.html.elements import attribute
from mapper.html.links import absolute_url, preferred_url
from mapper.html.page import Page
from mapper.shops.state.keys import fields
from mapper.shops.state.objects import Entry, as_text, text_of

_FILE = re.compile(r"(?i)\.(?:jpe?g|png|webp|avif|gif|svg|ico|css|m?js|woff2?|mp4|json)(?:[?#]|$)")
_LAST_SEGMENT = re.compile(r"([^?#]*/)([^/?#]+?)((?:\.html?)?/?|/p)(?:[?#].*)?")
_ROUTE = re.compile(r"""["'](/(?:[\w-]+/){1,3})(?:\[\w+\]|[:$]\w+|\{\w+\})["']""")
_PRODUCT_FOLDER = re.compile(r"(?i)/(?:p|produ[ck]t\w*|produits?|items?|artikel|dp)/$")
_CATEGORY_FOLDER = re.compile(r"(?i)/(?:c|[ck]ategor\w+|collections?|catalog\w*)/$")


def page_address(value: object, base: str | None) -> str | None:
    """A value as a link, if it is written as one and leads to no image or script."""
    if not isinstance(value, str) or _FILE.search(value) or re.search(r"[\[{]|/:\w", value):
        return None
    is_link = value.startswith(("/", "http://", "https://", "?")) or re.fullmatch(
        r"\S+\.(?:html?|php\S*)", value
    )
    return absolute_url(value, base) if is_link else None


def is_in_catalog(url: str) -> bool:
    """Whether an address is in a folder such as `/product/` or `/category/`."""
    folder = (last_segment(url) or ("",))[0]
    return bool(_PRODUCT_FOLDER.search(folder) or _CATEGORY_FOLDER.search(folder))


def written_url(entry: Entry, base: str | None) -> str | None:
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


def entry_urls(entries: Sequence[Entry], page: Page, *, are_products: bool) -> list[str | None]:
    """The address of each of some like objects. A slug needs a pattern that the page shows."""
    base = page.base or preferred_url(page)
    urls = [written_url(entry, base) for entry in entries]
    slugs = [None if url else slug_of(entry) for url, entry in zip(urls, entries, strict=True)]
    if not any(slugs):
        return urls
    hrefs = [preferred_url(page) or "", *(attribute(a, "href") for a in page.tree.css("a[href]"))]
    split = list(filter(None, map(last_segment, hrefs)))
    known = set(slugs)
    folder = _PRODUCT_FOLDER if are_products else _CATEGORY_FOLDER
    patterns = Counter((before, after) for before, name, after in split if name in known)
    patterns = patterns or Counter((a, z) for a, _, z in split if folder.search(a))
    patterns = patterns or Counter((route, "") for route in _routes(page) if folder.search(route))
    if not patterns and are_products and any("handle" in entry for entry in entries):
        patterns["/products/", ""] = 1  # Shopify's word for a slug, and its fixed address.
    before, after = patterns.most_common(1)[0][0] if patterns else ("", "")
    built = (
        slug and (slug if slug.startswith("/") else before and before + quote(slug) + after)
        for slug in slugs
    )
    return [url or absolute_url(link, base) for url, link in zip(urls, built, strict=True)]


def _routes(page: Page) -> list[str]:
    """The folders of the routes that the page's scripts name, such as `/product/[slug]`."""
    return [route for script in page.tree.css("script") for route in _ROUTE.findall(script.text())]
