"""Answers the browser's requests with the site's HTTP client."""

import io
import re
import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import urlsplit

from dtd import limits
from dtd.errors import DocumentError
from gatherer.fetch.browser import words
from gatherer.fetch.credentials import registered_domain
from gatherer.fetch.errors import (
    DisallowedError,
    RefusedError,
    ServerBusyError,
    StatusError,
)
from gatherer.fetch.request import FetchRequest, FormPost
from gatherer.fetch.transports.http import HttpTransport
from gatherer.fetch.urls import looks_like_action, origin_of
from mapper.html.page import MAX_PAGE_BYTES

MAX_REQUEST_SECONDS = 30
_MAX_CACHED_BYTES = 64 * limits.MIB
_STATIC_KINDS = ("script", "stylesheet")
_DATA_KINDS = ("xhr", "fetch")
_CACHE_BUSTER = re.compile(r"[?&](?:_|t|ts|time|timestamp|cb|r|rand|random)=[\d.]{10,}")
_OPERATION = re.compile(rb'(?:"operationName"\s*:\s*"|\b(?:query|mutation) )(\w+)')
_KEPT_FROM_SERVER = re.compile(
    r"host|user-agent|connection|content-length|accept-encoding|range|te|upgrade.*"
    r"|transfer-encoding|forwarded|x-forwarded-.*|x-http-method.*|(?:if|sec|proxy)-.*|:.*"
)
_KEPT_FROM_BROWSER = re.compile(
    r"content-(?:encoding|length|disposition|security-policy.*)|transfer-encoding|set-cookie|link"
    r"|refresh|location|alt-svc|nel|report.*|.*authenticate|authorization|cross-origin-.*"
)


@dataclass(frozen=True)
class BrowserRequest:
    """A request that a page makes."""

    page: str
    url: str
    kind: str
    """As the browser names it: `document`, `script`, `xhr` and so on."""
    method: str
    headers: Mapping[str, str]
    body: bytes

    @property
    def is_wanted(self) -> bool:
        """False for images, fonts, media, beacons and trackers, and for what changes the shop."""
        parts = urlsplit(self.url)
        return (
            self.kind in ("document", *_STATIC_KINDS, *_DATA_KINDS)
            and self.method in ("GET", "POST")
            and parts.scheme in ("http", "https")
            and not (words.is_blocked(parts.hostname or "", parts.path))
            and not looks_like_action(self.url)
        )

    @property
    def is_own(self) -> bool:
        return _domain_of(self.url) == _domain_of(self.page)

    @property
    def is_incidental(self) -> bool:
        """Whether the page's products cannot depend on it, as on its cart or its reviews."""
        if self.kind not in _DATA_KINDS or self.is_for_prices:
            return False
        is_general = words.mentions("general_requests", self._subject) and not self.is_for_products
        return is_general or words.mentions("side_requests", self._subject)

    @property
    def is_for_products(self) -> bool:
        return self.kind in _DATA_KINDS and words.mentions("product_requests", self._subject)

    @property
    def is_for_prices(self) -> bool:
        return words.mentions("price_requests", self._subject)

    @property
    def repeat_key(self) -> tuple[str, bytes]:
        """The same for each of the requests by which a page polls."""
        path = words.split_names(urlsplit(self.url).path).split()
        if path and words.mentions("heartbeat_requests", path[-1]) and not self.is_for_products:
            return self.url.partition("?")[0], b""
        return _CACHE_BUSTER.sub("", self.url), self.body

    @property
    def is_for_own_record(self) -> bool:
        """Whether it ends as its page's address does, as `/api/items/7.json` for `/p/7`."""
        is_data = self.kind in _DATA_KINDS and not self.is_incidental
        return is_data and _last_name(self.url) == _last_name(self.page) != ""

    @property
    def _subject(self) -> str:
        operation = _OPERATION.search(self.body)
        return words.split_names(f"{urlsplit(self.url).path} {operation and operation[1].decode()}")


@dataclass(frozen=True)
class BrowserResponse:
    """What the browser is given."""

    url: str
    """After any redirects, which the browser never follows itself."""
    status: int
    headers: Mapping[str, str]
    body: bytes


class Harm(Enum):
    """What a failed request means for its page."""

    WRONG = auto()
    """What the page shows without it may be wrong."""
    SHORT = auto()
    """The page may lack products."""
    UNLIKELY = auto()
    """Probably nothing, unless the page has no products at all."""


@dataclass(frozen=True)
class FailedRequest:
    """A request that a page did not get its answer to."""

    cause: str
    harm: Harm
    says_gone: bool = False
    """Whether the server said that what the page is about does not exist."""


Answer = tuple[BrowserResponse | None, FailedRequest | None]


class BrowserNetwork:
    """The network of a run's browser. Threads may share it."""

    def __init__(self, http: HttpTransport) -> None:
        self.http = http
        self._cache: OrderedDict[str, BrowserResponse] = OrderedDict()
        self._lock = threading.Lock()

    def answer(self, request: BrowserRequest) -> Answer:
        """The response if one came, and the failure if it is one that matters."""
        response = None
        try:
            response = self._cache.get(request.url) or self._fetch(request)
            if response.status >= 400:
                raise StatusError(request.url, response.status)
        except (DocumentError, ServerBusyError) as error:
            return response, self._failure(request, error)
        return response, None

    def _fetch(self, request: BrowserRequest) -> BrowserResponse:
        self._refuse_foreign_reader(request, request.url)
        is_same_origin = origin_of(request.url) == origin_of(request.page)
        sent = {
            name: value
            for name, value in request.headers.items()
            if value.isascii()
            and (is_same_origin if name == "cookie" else not _KEPT_FROM_SERVER.fullmatch(name))
        }
        post = None
        if request.method == "POST":
            sent = {k: v for k, v in sent.items() if k not in ("origin", "referer")}
            post = FormPost(request.body, sent.pop("content-type", "text/plain"), request.page)
        fetch = FetchRequest(
            request.url,
            post,
            conditional=False,
            max_bytes=MAX_PAGE_BYTES,
            max_seconds=MAX_REQUEST_SECONDS,
            from_script=sent,
        )
        download = self.http.download(fetch, file := io.BytesIO())
        self._refuse_foreign_reader(request, download.hints.base)
        headers = {
            name: self.http.without_secrets(value.encode()).decode()
            for name, value in download.headers
            if not _KEPT_FROM_BROWSER.fullmatch(name)
        }
        body = self.http.without_secrets(file.getvalue())
        response = BrowserResponse(download.hints.base, download.status or 200, headers, body)
        if (
            request.kind in _STATIC_KINDS
            and response.status == 200
            and not _is_data(request, headers)
        ):
            self._remember(request.url, response)
        return response

    def _refuse_foreign_reader(self, request: BrowserRequest, url: str) -> None:
        """A page that the site redirected to must not read what the site's credentials open."""
        site = _domain_of(str(self.http.config.source))
        if request.kind != "document" and _domain_of(url) == site != _domain_of(request.page):
            raise RefusedError(url, "a page of another domain asked for it, which is refused.")

    def _remember(self, url: str, response: BrowserResponse) -> None:
        with self._lock:
            self._cache[url] = response
            while sum(len(each.body) for each in self._cache.values()) > _MAX_CACHED_BYTES:
                self._cache.popitem(last=False)

    def _failure(
        self, request: BrowserRequest, error: DocumentError | ServerBusyError
    ) -> FailedRequest | None:
        status = error.status if isinstance(error, StatusError) else None
        is_absent = status in (404, 410)
        is_refusal = isinstance(error, RefusedError | DisallowedError) or status in (401, 403)
        is_lasting, is_static = is_absent or is_refusal, request.kind in _STATIC_KINDS
        if is_lasting and (request.is_incidental or request.kind == "stylesheet"):
            return None
        if request.is_incidental:
            harm = Harm.UNLIKELY
        elif request.is_for_products:
            harm = Harm.SHORT if is_absent and not request.is_for_prices else Harm.WRONG
        elif is_lasting or (is_static and not request.is_own):
            harm = Harm.UNLIKELY
        else:
            harm = Harm.WRONG if request.is_own else Harm.SHORT
        cause = error.cause if isinstance(error, DocumentError) else str(error)
        address = self.http.keyring.mask(request.url).partition("?")[0]
        says_gone = is_absent and request.is_for_own_record
        return FailedRequest(f"its request for {address} failed: {cause}", harm, says_gone)


def _is_data(request: BrowserRequest, headers: Mapping[str, str]) -> bool:
    return "no-store" in headers.get("cache-control", "") or "callback=" in request.url


def _last_name(url: str) -> str:
    parts = urlsplit(url)
    end = (parts.fragment or parts.query or parts.path).rstrip("/")
    return re.split("[/=]", end)[-1].partition(".")[0]


def _domain_of(url: str) -> str:
    return registered_domain(urlsplit(url).hostname or "")
