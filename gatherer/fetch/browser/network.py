"""Answers the browser's requests with the site's HTTP client."""

import io
import re
import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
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
_OPERATION = re.compile(rb'(?:"operationName"\s*:\s*"|\b(?:query|mutation) )(\w+)')
_KEPT_FROM_SERVER = re.compile(
    r"host|user-agent|cookie|connection|content-length|accept-encoding|range|te|upgrade.*"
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
        is_named = words.mentions("side_requests", self._subject) and "pric" not in self._subject
        return self.kind != "document" and is_named

    @property
    def is_for_products(self) -> bool:
        return self.kind in _DATA_KINDS and words.mentions("product_requests", self._subject)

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


@dataclass(frozen=True)
class FailedRequest:
    """A request that may have left a page short."""

    cause: str
    is_vital: bool
    """Whether what the page shows without it may be wrong, and not only short."""
    is_script: bool = False


class BrowserNetwork:
    """The network of a run's browser. Threads may share it."""

    def __init__(self, http: HttpTransport) -> None:
        self.http = http
        self._cache: OrderedDict[str, BrowserResponse] = OrderedDict()
        self._lock = threading.Lock()

    def answer(
        self, request: BrowserRequest
    ) -> tuple[BrowserResponse | None, FailedRequest | None]:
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
        sent = {k: v for k, v in request.headers.items() if not _KEPT_FROM_SERVER.fullmatch(k)}
        if origin_of(request.url) == origin_of(request.page) and "cookie" in request.headers:
            sent["cookie"] = request.headers["cookie"]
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

    def _failure(self, request: BrowserRequest, error: Exception) -> FailedRequest | None:
        is_absent = isinstance(error, StatusError) and error.status in (404, 410)
        is_optional = request.kind in _STATIC_KINDS and (is_absent or not request.is_own)
        if request.is_incidental or (request.kind == "stylesheet" and is_optional):
            return None
        is_denied = isinstance(error, StatusError) and error.status in (401, 403)
        is_lasting = is_denied or isinstance(error, RefusedError | DisallowedError)
        is_fault = request.is_own and not is_lasting and not is_optional
        is_vital = request.kind == "document" or (
            not is_absent and (is_fault or request.is_for_products)
        )
        cause = error.cause if isinstance(error, DocumentError) else str(error)
        address = self.http.keyring.mask(request.url).partition("?")[0]
        return FailedRequest(
            f"its request for {address} failed: {cause}", is_vital, request.kind in _STATIC_KINDS
        )


def _is_data(request: BrowserRequest, headers: Mapping[str, str]) -> bool:
    return "no-store" in headers.get("cache-control", "") or "callback=" in request.url


def _domain_of(url: str) -> str:
    return registered_domain(urlsplit(url).hostname or "")
