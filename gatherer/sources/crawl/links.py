"""The links that a crawl may follow: of a page, a sitemap, a plain list or robots.txt."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from selectolax.lexbor import LexborNode

from dtd.reading.archives import unpack
from dtd.reading.documents import Document
from dtd.reading.parser import Element, Progress, XmlReader
from gatherer.fetch.headers import says_nofollow
from gatherer.fetch.robots import MAX_ROBOTS_BYTES, parse_robots
from gatherer.fetch.urls import looks_like_feed, normalise_url
from gatherer.sources.crawl.linked_files import has_flat_name
from gatherer.store.fetching.links import Link, LinkKind
from mapper.html.elements import attribute
from mapper.html.links import LINK_SELECTOR, link_label, link_target
from mapper.html.page import Page, once_per_page

_FEED_TYPE = re.compile(r"\s*(?:application|text)/(?:(?:rss|atom|rdf)\+)?(?:xml|csv)\s*(?:;|$)")
_NEXT_CLASS = re.compile(r"(?:^|[\s_-])next(?:[_-](?:page|link))?(?:\s|$)", re.IGNORECASE)
_MAX_LINE_LENGTH = 4096


def page_links(page: Page, address: str) -> Iterator[Link]:
    """The links to web addresses, of a page that was served from `address`.

    They come in document order, and then those that only its embedded state has.
    """
    return iter(_all_links(page.at(address), address))


@once_per_page
def _all_links(page: Page, address: str) -> list[Link]:
    return list(_find_links(page, address))


def _find_links(page: Page, address: str) -> Iterator[Link]:
    from mapper.shops.state.links import state_links  # A feed's run does not need it.

    base, kinds = page.base or address, {}
    page_nofollow = any(
        attribute(meta, "name").lower() in ("robots", "gatherer")
        and says_nofollow(attribute(meta, "content"))
        for meta in page.tree.css("meta[name]")
    )
    for node in page.tree.css(f"{LINK_SELECTOR}, link[href], meta[http-equiv]"):
        relations = attribute(node, "rel").lower().split()
        kind, written = _link_kind(node, relations), link_target(node)
        if kind and written and (target := normalise_url(written, base)):
            # Shops mark links to their feeds nofollow for the sake of search engines.
            is_marked = "nofollow" in relations and kind is LinkKind.ANCHOR
            is_feed = is_marked and (looks_like_feed(target) or has_flat_name(target))
            nofollow = page_nofollow or (is_marked and not is_feed)
            label = "".join(filter(str.isprintable, link_label(node, ("title", "aria-label"))))
            kinds[target] = kind
            yield Link(target, kind, label or None, nofollow)
    embedded = state_links(page)
    following = None if LinkKind.NEXT in kinds.values() else embedded.next_page
    for written in (following, *embedded.categories, *embedded.products, *embedded.written):
        if written and (target := normalise_url(written, base)) and target not in kinds:
            kind = kinds[target] = LinkKind.NEXT if written == following else LinkKind.ANCHOR
            yield Link(target, kind, None, page_nofollow)
    pages = (normalise_url(each.url, base) for each in embedded.guesses if each.target == "page")
    has_next = LinkKind.NEXT in kinds.values() or not kinds.keys().isdisjoint(pages)
    for guess in embedded.guesses:
        target = normalise_url(guess.url, base)
        if target and target not in kinds and not (has_next and guess.target == "page"):
            yield Link(target, LinkKind.GUESS, f"{guess.target} {guess.pattern}", page_nofollow)


def _link_kind(node: LexborNode, relations: list[str]) -> LinkKind | None:
    """None for a `<link>` to a style sheet, an icon or the like."""
    if node.tag in ("frame", "iframe"):
        return LinkKind.FRAME
    if "next" in relations or (node.tag == "a" and _is_styled_as_next(node)):
        return LinkKind.NEXT
    if "sitemap" in relations:
        return LinkKind.SITEMAP
    is_feed = _FEED_TYPE.match(attribute(node, "type").lower())
    if node.tag == "link":
        return LinkKind.FEED if is_feed and "alternate" in relations else None
    return LinkKind.FEED if is_feed else LinkKind.ANCHOR


def _is_styled_as_next(node: LexborNode) -> bool:
    """Whether a link with an icon in place of words is a pager's."""
    classes = f"{attribute(node, 'class')} {attribute(node.parent or node, 'class')}"
    return bool(_NEXT_CLASS.search(classes)) and not any(map(str.isalnum, node.text()))


def sitemap_links(document: Document, base: str, progress: Progress) -> Iterator[Link]:
    """An XML sitemap's entries. Each is dropped from memory once it has been read."""
    for plain in unpack(replace(document, encoding=None)):  # A sitemap is always in UTF-8.
        reading = XmlReader(plain, keep_blanks=False, progress=progress)
        for root in reading:
            finished = len(root) if reading.done else max(len(root) - 1, 0)
            kind = LinkKind.LISTED if str(root.tag).lower().endswith("urlset") else LinkKind.SITEMAP
            yield from _links(map(_location, root[:finished]), base, kind)
            del root[:finished]


def listed_links(document: Document, base: str) -> Iterator[Link]:
    for plain in unpack(document):
        with io.TextIOWrapper(plain.open(), "utf-8-sig", "replace") as text:
            lines = iter(partial(text.readline, _MAX_LINE_LENGTH), "")
            yield from _links((s for s in lines if "://" in s), base, LinkKind.LISTED)


def robots_links(document: Document, base: str) -> Iterator[Link]:
    rules = parse_robots(document.head(MAX_ROBOTS_BYTES))
    return _links(rules.sitemaps, base, LinkKind.SITEMAP)


def _location(entry: Element) -> str:
    names = (child for child in entry if str(child.tag).rpartition("}")[2] == "loc")
    return next((child.text or "" for child in names), "")


def _links(texts: Iterable[str], base: str, kind: LinkKind) -> Iterator[Link]:
    targets = (normalise_url(text, base) for text in texts if text.strip())
    return (Link(target, kind) for target in targets if target)
