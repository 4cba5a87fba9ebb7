"""The links in a page, the page's own URL, and comparing URLs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote, urljoin, urlsplit

from selectolax.lexbor import LexborNode

from mapper.html.elements import NO_TEXT_TAGS, attribute, image_alt
from mapper.html.page import Page
from mapper.values.text import link

LINK_SELECTOR = "a[href], area[href], frame[src], iframe[src]"

_TARGET_ATTRIBUTES = {"a": "href", "area": "href", "link": "href", "frame": "src", "iframe": "src"}
_REFRESH = re.compile(r"""[\d.\s]+[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_MAX_LABEL_LENGTH = 200
_TRACKING = re.compile(
    r"(?i)(?:utm_\w+|gclid|fbclid|srsltid|ref|sid|phpsessid|jsessionid|oscsid|zenid)="
)
_MAX_URL_LENGTH = 2000


def link_target(node: LexborNode) -> str | None:
    """Where a link, a frame or a refresh leads, as written. None if it stays on the page."""
    target = ""
    if name := _TARGET_ATTRIBUTES.get(node.tag or ""):
        target = attribute(node, name).strip()
    elif node.tag == "meta" and attribute(node, "http-equiv").lower() == "refresh":
        refresh = _REFRESH.match(attribute(node, "content"))
        target = refresh[1].strip() if refresh else ""
    return target if target[:1] not in ("", "#") else None


def link_label(node: LexborNode, fallbacks: tuple[str, ...], separator: str = "") -> str:
    """The text of a link or a button, else its image's `alt`, else the first of some attributes.

    `separator` goes between the texts of the elements inside it.
    """
    text = attribute(node, "value") if node.tag == "input" else node.text(separator=separator)
    if node.tag in NO_TEXT_TAGS or not text.strip():
        text = next(filter(None, (image_alt(node), *(attribute(node, n) for n in fallbacks))), "")
    return " ".join(text.split(maxsplit=_MAX_LABEL_LENGTH))[:_MAX_LABEL_LENGTH]


def phone_links(page: Page) -> list[str]:
    return [unquote(attribute(node, "href")[4:]) for node in page.tree.css('a[href^="tel:" i]')]


def join_url(target: str, base: str | None) -> str:
    """A link of any scheme joined to a base, or as it is if either is malformed."""
    with suppress(ValueError):
        return urljoin(base or "", target)
    return target


def absolute_url(text: str | None, base: str | None) -> str | None:
    """A web link, made absolute if there is a base. None for a fragment or another scheme."""
    text = (text or "").strip()
    if not text or text.startswith(("#", "_:")) or len(text) > _MAX_URL_LENGTH:
        return None
    return link(f"https:{text}" if text.startswith("//") and not base else text, base)


def canonical_url(page: Page) -> str | None:
    """The URL that the page declares, unless it is the home page's, as in some shops' templates."""
    return next((each for each in _declared_urls(page) if not is_home_url(each)), None)


def preferred_url(page: Page) -> str | None:
    return canonical_url(page) or page.url


def is_home_page(page: Page) -> bool:
    url = page.url or next(_declared_urls(page), None)
    return url is not None and is_home_url(url)


def _declared_urls(page: Page) -> Iterator[str]:
    for selector, name in (("link[rel~=canonical i]", "href"), ('[property="og:url"]', "content")):
        element = page.tree.css_first(selector)
        if element and (url := absolute_url(element.attrs.get(name), page.base)):
            yield url


def is_home_url(url: str) -> bool:
    return re.fullmatch(r"(?:https?://[^/?]*)?/?(?:index\.\w+)?", url) is not None


def hash_route(url: str) -> str:
    """A fragment that is a page of its own, such as `#/p/1`, or else nothing.

    After a product's own address, `#/1-size-s/8-colour-white` only chooses a variant.
    """
    page, _, fragment = url.partition("#")
    if not fragment.startswith(("/", "!")) or not (steps := fragment.strip("!/")):
        return ""
    is_product = re.search(r"[-\d]", page.partition("?")[0].split("/", 3)[-1].rpartition("/")[2])
    return "" if is_product and all("-" in step for step in steps.split("/")) else f"#{fragment}"


@lru_cache(maxsize=256)  # One address is asked for many times in a row.
def url_key(url: str | None) -> str:
    """A key that is equal for links to one page: no scheme, `www.`, tracking or session id."""
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return url or ""
    query = "&".join(sorted(p for p in parts.query.split("&") if p and not _TRACKING.match(p)))
    location = parts.netloc.lower().removeprefix("www.") + unquote(parts.path).rstrip("/")
    return (f"{location}?{query}" if query else location) + unquote(hash_route(url or ""))
