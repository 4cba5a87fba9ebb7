"""An HTML page, decoded in Python and then parsed as a browser would parse it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

from dtd import limits
from dtd.errors import DocumentError, HtmlPageError
from dtd.reading.decoding import decode
from dtd.reading.documents import Document
from dtd.reading.edges import split_prolog
from dtd.reading.repairs import RepairLog

MOST_BYTES = 32 * limits.MIB

_META = re.compile(r"""<meta\s[^<>]*?charset\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_HEAD_BYTES = 64 * 1024


@dataclass(frozen=True)
class Page:
    """A parsed page. Nobody changes its tree, as several readers share it."""

    name: str
    """What messages call it: its address, or its file."""
    tree: LexborHTMLParser
    url: str | None = None
    """Where it was fetched from, if that is known."""

    @cached_property
    def base(self) -> str | None:
        """What its links are relative to."""
        element = self.tree.css_first("base[href]")
        with suppress(ValueError):
            written = (element.attrs.get("href") or "").strip() if element else ""
            if (joined := urljoin(self.url or "", written)).startswith(("http://", "https://")):
                return joined
        return self.url

    @cached_property
    def title(self) -> str:
        """Its `<title>`, on one line."""
        element = self.tree.css_first("title")
        return " ".join(element.text().split()) if element else ""

    @cached_property
    def language(self) -> str | None:
        """The language that it declares, such as `pt-BR`."""
        for declared in self._declared_languages():
            if found := re.match(r"\s*([A-Za-z]{2,3})(?:[-_]([A-Za-z]{2}))?\b", declared or ""):
                return found[1].lower() + (f"-{found[2].upper()}" if found[2] else "")
        return None

    def _declared_languages(self) -> Iterator[str | None]:
        if root := self.tree.css_first("html"):
            yield from (root.attrs.get("lang"), root.attrs.get("xml:lang"))
        for meta in self.tree.css("meta[content]"):
            keys = (
                (meta.attrs.get(key) or "").lower() for key in ("http-equiv", "name", "property")
            )
            if {"content-language", "language", "og:locale"}.intersection(keys):
                yield meta.attrs.get("content")


def is_html(document: Document) -> bool:
    """Whether a plain document is a web page, by its first bytes."""
    log = RepairLog(document.name)
    try:
        prolog, _ = split_prolog(decode(document.chunks(), document.charset, log), log)
    except DocumentError as error:
        return isinstance(error, HtmlPageError)
    return prolog.root.rpartition(":")[2].lower() == "html"


def read_page(document: Document, url: str | None = None) -> Page:
    """Parse a plain document. Its name is taken for its URL if it is a web address."""
    data = document.head(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        limit = limits.in_words(MOST_BYTES)
        raise DocumentError(document.name, f"the page is larger than the limit of {limit}.")
    if url is None and document.name.startswith(("http://", "https://")):
        url = document.name
    return Page(document.name, LexborHTMLParser(_decoded(data, document)), url)


def _decoded(data: bytes, document: Document) -> str:
    meta = _META.search(_COMMENT.sub("", data[:_HEAD_BYTES].decode("latin-1")))
    charset = document.charset or (meta[1] if meta else None)
    try:
        data = b"".join(decode(iter([data]), charset, RepairLog(document.name)))
    except DocumentError:
        return data.decode("cp1252", "replace")
    return data.decode(errors="replace")
