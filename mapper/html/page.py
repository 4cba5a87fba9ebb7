"""An HTML page, decoded in Python and then parsed as a browser would parse it."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, TypeVar, TypeVarTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.decoding import decode_text
from dtd.reading.documents import Document
from dtd.reading.garbage import CollectionSchedule
from mapper.html.elements import attribute

MAX_PAGE_BYTES = 32 * limits.MIB
MAX_PAGE_DEPTH = 30_000

_BLOCKS = "article|aside|blockquote|center|div|dl|fieldset|figure|main|nav|ol|section|ul"
_BLOCK = re.compile(f"<(?:{_BLOCKS})", re.IGNORECASE)
_BLOCK_OR_CELL = re.compile(rf"<(/?)(?:{_BLOCKS}|(t[dh]))\b", re.IGNORECASE)

_GARBAGE = CollectionSchedule(2, 32, 1024)

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")


@dataclass(frozen=True)
class Page:
    """A parsed page. Nobody changes its tree, as several readers share it."""

    name: str
    """The URL or file name by which messages refer to the page."""
    tree: LexborHTMLParser
    url: str | None = None
    """Where it was fetched from, if that is known."""
    final_url: str | None = None
    """Where `url` redirected to. Links start from there, but other pages know it by `url`."""

    def at(self, url: str) -> "Page":
        """The page as served from an address."""
        return self if url == self.url else replace(self, url=url, final_url=None)

    @cached_property
    def cache(self) -> dict[object, Any]:
        """The results of `once_per_page` functions."""
        return {}

    @cached_property
    def base(self) -> str | None:
        element, url = self.tree.css_first("base[href]"), self.final_url or self.url
        with suppress(ValueError):
            written = attribute(element, "href").strip() if element else ""
            if (joined := urljoin(url or "", written)).startswith(("http://", "https://")):
                return joined
        return url

    @cached_property
    def title(self) -> str:
        element = self.tree.css_first("title")
        return " ".join(element.text().split()) if element else ""

    @cached_property
    def language(self) -> str | None:
        for declared in self._declared_languages():
            if found := re.match(r"\s*([A-Za-z]{2,3})(?:[-_]([A-Za-z]{2}))?\b", declared or ""):
                return found[1].lower() + (f"-{found[2].upper()}" if found[2] else "")
        return None

    def _declared_languages(self) -> Iterator[str | None]:
        if root := self.tree.css_first("html"):
            yield from (root.attrs.get("lang"), root.attrs.get("xml:lang"))
        for meta in self.tree.css("meta[content]"):
            keys = (attribute(meta, key).lower() for key in ("http-equiv", "name", "property"))
            if {"content-language", "language", "og:locale"}.intersection(keys):
                yield meta.attrs.get("content")


def once_per_page(
    read: Callable[[Page, *_Arguments], _Result],
) -> Callable[[Page, *_Arguments], _Result]:
    """Cache a function's results for as long as the page lives."""

    @wraps(read)
    def cached(page: Page, *arguments: *_Arguments) -> _Result:
        if (key := (read, *arguments)) not in page.cache:
            page.cache[key] = read(page, *arguments)
        result: _Result = page.cache[key]
        return result

    return cached


def read_page(document: Document, url: str | None = None) -> Page:
    """Parse a plain document. Its name is taken for its URL if it is a web address."""
    data = document.head(MAX_PAGE_BYTES + 1)
    if len(data) > MAX_PAGE_BYTES:
        limit = limits.format_size(MAX_PAGE_BYTES)
        raise DocumentError(document.name, f"the page is larger than the limit of {limit}.")
    if url is None and document.name.startswith(("http://", "https://")):
        url = document.name
    page = Document.from_bytes(document.name, data, document.charset, document.encoding)
    # A stray byte reads as U+FFFD, as in a browser. Many mean that the label is false.
    text = decode_text(page, "replace")
    stray = text.count("\ufffd")
    if stray > 1 and 2 * stray > len(text) - len(text.encode("ascii", "ignore")):
        text = decode_text(page)
    if _is_too_deep(text):
        cause = f"its elements are nested more than {MAX_PAGE_DEPTH:,} deep, which is the limit."
        raise DocumentError(document.name, cause)
    _GARBAGE.next_document()
    return Page(document.name, LexborHTMLParser(text), url, document.final_url)


def _is_too_deep(text: str) -> bool:
    """Whether parsing would be too slow: each block scans the open ones up to the nearest cell."""
    if len(_BLOCK.findall(text)) <= MAX_PAGE_DEPTH:
        return False
    depth = 0
    for closing, cell in _BLOCK_OR_CELL.findall(text):
        depth = 0 if cell else max(depth - 1, 0) if closing else depth + 1
        if depth > MAX_PAGE_DEPTH:
            return True
    return False
