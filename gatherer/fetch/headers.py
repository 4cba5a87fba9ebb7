"""What a response's headers say about its document."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gatherer.fetch.urls import normalise_url
from gatherer.store.documents.fetches import FetchedDocument
from gatherer.store.fetching.visits import Visit

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]{1,60})""", re.IGNORECASE | re.ASCII)
_LINK = re.compile(r'<([^<>]*)>((?:"[^"]*"|[^<",])*)')
_NEXT = re.compile(r"""\brel\s*=\s*(?:["'](?:[^"']*\s)?)?next(?![\w-])""", re.IGNORECASE)
_TOTAL_HEADERS = (
    "x-total-count x-wp-total x-total x-total-results x-total-items x-pagination-total-count "
    "total-count"
)
_PAGE_COUNT_HEADERS = "x-total-pages x-wp-totalpages x-page-count x-pagination-page-count"
_RECORD_RANGE = re.compile(r"(?!bytes)(?:[a-z]+[ =])?\d+-\d+/(\d{1,12})")
_PAGING = re.compile(
    r"(?:x-)?(?:(?:ms|pagination|[a-z]+(?=-(?:next|cursor)))-)??"
    r"(next(?:-?(?:page|cursor|token|offset|link|url).*)?|(?:end-)?cursor|continuation.*|has-(?:more|next).*)"
)
_AGENT = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:")


class ResponseHints(NamedTuple):
    """What a crawl needs from a response besides its body. Checkpoints store it as a list."""

    base: str
    """The URL at which the redirects ended."""
    next: str | None = None
    """The next page, from the Link header."""
    nofollow: bool = False
    total: int | None = None
    """How many records the feed has on all its pages."""
    pages: int | None = None
    paging: Sequence[Sequence[str]] = ()
    """The name, less any `X-`, and the value of each header that may say where the feed goes on."""
    age: int = 0
    """For how many seconds a cache has kept the response."""


def hints_of(visit: Visit) -> ResponseHints:
    links = _LINK.findall(", ".join(visit.header("link")))
    found = next((url for url, parameters in links if _NEXT.search(parameters)), None)
    target = found and normalise_url(found, visit.final_url, keep_session=True)
    nofollow = any(map(says_nofollow, visit.header("x-robots-tag")))
    ranges = filter(None, map(_RECORD_RANGE.fullmatch, visit.header("content-range")))
    paging = ((_PAGING.fullmatch(name), value) for name, value in visit.headers)
    return ResponseHints(
        visit.final_url,
        target,
        nofollow,
        next((int(each[1]) for each in ranges), _header_number(visit, _TOTAL_HEADERS)),
        _header_number(visit, _PAGE_COUNT_HEADERS),
        [(name[1], value.strip()) for name, value in paging if name],
        _header_number(visit, "age") or 0,
    )


def _header_number(visit: Visit, names: str) -> int | None:
    values = (value.strip() for name in names.split() for value in visit.header(name))
    return next((int(value) for value in values if value.isdecimal() and len(value) < 13), None)


def says_nofollow(directives: str) -> bool:
    agent = _AGENT.match(directives := directives.lower())
    words = re.split(r"\s*,\s*|(?<!:)\s+", directives[agent.end() if agent else 0 :].strip())
    return (not agent or agent[1] == "gatherer") and bool({"nofollow", "none"} & set(words))


def charset_in(text: str) -> str | None:
    found = _CHARSET.search(text)
    return found[1].lower() if found else None


def validators_of(visit: Visit) -> tuple[str | None, str | None]:
    """The ETag and the Last-Modified time, if they can be sent back."""
    etag, modified, date = (
        next((v for v in visit.header(name) if v and v.isascii() and v.isprintable()), None)
        for name in ("etag", "last-modified", "date")
    )
    # A time in the same second as the answer cannot tell this version from the next (RFC 9110).
    return etag, modified if modified != date else None


def conditional_headers(fetch: FetchedDocument) -> dict[str, str]:
    if fetch.etag:
        return {"If-None-Match": fetch.etag}
    return {"If-Modified-Since": fetch.last_modified} if fetch.last_modified else {}
