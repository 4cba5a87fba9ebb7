"""The transport for HTTP and HTTPS."""

import io
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import IO

import httpx2 as httpx

from dtd.errors import DocumentError
from gatherer.config.keys.masking import without_credentials
from gatherer.config.validators import is_web_address
from gatherer.fetch.address_guard import WebOrigin, is_loopback
from gatherer.fetch.content_encodings import decode_body
from gatherer.fetch.credentials import MISSING_KEY, Keyring
from gatherer.fetch.errors import ConnectError, RefusedError, ServerBusyError, StatusError
from gatherer.fetch.headers import charset_in, conditional_headers, hints_of, validators_of
from gatherer.fetch.http_session import HttpSession, parse_url, redirect_location
from gatherer.fetch.rate_limit import RateLimiter, retry_after
from gatherer.fetch.request import FetchRequest, FormPost, write_body
from gatherer.fetch.retry import HostFailures, is_outage
from gatherer.fetch.robots import MAX_ROBOTS_BYTES, RobotsCache
from gatherer.fetch.transports.base import Download, Transport, TransportConfig
from gatherer.fetch.urls import host_of, origin_of
from gatherer.run.row_buffer import RowBuffer
from gatherer.store.documents.fetches import FetchedDocument
from gatherer.store.fetching.visits import Visit, record_visits

_MAX_REDIRECTS = 10
_MAX_DRAINED_BYTES = 64 * 1024
_METHOD_KEEPING_REDIRECTS = (307, 308)
"""After these a POST is made again. After the others it becomes a GET."""
_ROBOTS_SECONDS = 60
_TRUST_304_FOR = timedelta(days=1)
_MAX_304S_IN_A_ROW = 9
"""Some servers go on answering 304 after a change, so they are not believed for long."""


@dataclass
class _Attempt:
    """One attempt at a request, through all of its redirects."""

    request: FetchRequest
    file: IO[bytes]
    conditions: dict[str, str]
    """The headers that allow a 304."""
    conditions_url: str
    """Where the stored copy came from. A redirect to anywhere else is not conditional."""
    visit: Visit
    """What is known so far, which is recorded even after an error."""


class HttpTransport(Transport):
    """HTTP client for one site, with robots.txt, rate limits, redirects and retries.

    In a run, it records every attempt as a visit, and makes conditional requests.
    """

    follows_links = True

    def __init__(self, config: TransportConfig) -> None:
        super().__init__(config)
        database, context, timeouts = config.database, config.context, config.timeouts
        site = config.source.address if config.source.is_web else None
        self._database, self._context, self._timeouts = database, context, timeouts
        self._http = config.settings.http
        self._session = HttpSession(site, self._http, timeouts, config.cancel, config.resolver)
        writing = (context or database).writing
        self._limiter = RateLimiter(database, writing, timeouts, config.cancel)
        self._failures: dict[str, HostFailures] = {}
        self.robots = RobotsCache(self._read_robots, timeouts.max_crawl_delay_seconds, context)
        self.keyring = Keyring(site)
        self._visits: RowBuffer[Visit] | None = None
        if context:
            record = partial(record_visits, context.site.id, context.run_id)
            self._visits = RowBuffer(context.lease, record)
        if context and context.previous and self.keyring:
            start, _ = context.last_download(context.previous[0])
            for target in start.redirects if start else ():
                self.keyring.allow(target)

    def accepts(self, address: str) -> bool:
        return is_web_address(address)

    def close(self) -> None:
        self._session.close()
        if self._visits:
            self._visits.flush(despite_stop=True)

    def trust(self, typed: str) -> None:
        self._session.trust(parse_url(typed, without_credentials(typed)))

    def without_secrets(self, data: bytes) -> bytes:
        """Mask the site's credentials and keys, in case its server repeats them."""
        for secret in self._session.credentials.secrets():
            data = data.replace(secret.encode(), b"***")
        return (
            self.keyring.mask_text(data.decode("latin-1")).encode("latin-1")
            if self.keyring
            else data
        )

    def script_cookies(self, url: str) -> dict[str, str]:
        return self._session.credentials.cookies.for_scripts(parse_url(url, url))

    def download(self, request: FetchRequest, file: IO[bytes]) -> Download:
        if request.trusted:
            self.trust(request.address)
        name = self.keyring.mask(request.address)
        last, full, conditions = self._stored_copy(request, name)
        blank, stored_url = Visit(name, self._database.now(), 0), full.final_url if full else ""
        visit = self._retry(_Attempt(request, file, conditions, stored_url, blank))
        if last and full and visit.status == 304:
            older = (header for header in full.headers if not visit.header(header[0]))
            visit = replace(visit, headers=(*visit.headers, *older))
            last = replace(last, confirmed_at=visit.started_at)
        elif last and not self._has_content(last, visit):
            last = None
        charset = charset_in(" ".join(visit.header("content-type")))
        metadata = visit.status, charset, *validators_of(visit), visit.started_at
        return Download(name, hints_of(visit), visit.sha256, last, *metadata, visit.headers)

    def _has_content(self, copy: FetchedDocument, visit: Visit) -> bool:
        context, digest = self._context, visit.sha256
        return bool(context and digest and context.copies.published_blob(digest) == copy.blob_id)

    def _stored_copy(
        self, request: FetchRequest, name: str
    ) -> tuple[FetchedDocument | None, Visit | None, dict[str, str]]:
        """The last good run's copy, the visit that downloaded it, and the conditional headers."""
        context = self._context
        last = context.previous_by_address.get(name) if context else None
        if context is None or last is None or request.post or not request.conditional:
            return None, None, {}
        if not conditional_headers(last):
            return last, None, {}
        full, responses_since = context.last_download(last)
        is_recent = (
            last.downloaded_at and self._database.now() - last.downloaded_at < _TRUST_304_FOR
        )
        allows_304 = full and is_recent and responses_since < _MAX_304S_IN_A_ROW
        return last, full, conditional_headers(last) if allows_304 else {}

    def _retry(self, first: _Attempt) -> Visit:
        """The visit that succeeded: with the status 304, or with the body in the file."""
        request, name = first.request, first.visit.address
        if self.keyring.is_incomplete:
            raise RefusedError(name, MISSING_KEY)
        address = self.keyring.unmask(without_credentials(request.address))
        url = parse_url(address, name).copy_with(fragment=None)
        host = host_of(str(url))
        failures = self._failures.setdefault(host, HostFailures())
        failures.check(name)
        number = 0
        while True:
            attempt, number = replace(first), number + 1
            try:
                self._follow_redirects(attempt, url)
            except ServerBusyError as error:
                self._record(attempt.visit, str(error))
                raise
            except DocumentError as error:
                self._record(attempt.visit, error.cause)
                # A form that may have arrived is never sent twice.
                unsent = isinstance(error, ConnectError) and not attempt.visit.redirects
                repeatable = number < self._timeouts.attempts and (request.post is None or unsent)
                if repeatable and failures.allows_retry(error):
                    self.config.cancel.sleep(self._timeouts.back_off(number))
                    continue
                if is_outage(error):
                    failures.add(error)
                elif isinstance(error, StatusError):
                    self._failures.pop(host, None)
                raise
            self._record(attempt.visit)
            self._failures.pop(host, None)
            return attempt.visit

    def _follow_redirects(self, attempt: _Attempt, url: httpx.URL) -> None:
        name, post = attempt.visit.address, attempt.request.post
        post = post and replace(post, page=self.keyring.unmask(post.page))
        for _ in range(_MAX_REDIRECTS + 1):
            self._throttle(url, name, obey_robots=attempt.request.obey_robots)
            if not attempt.visit.seconds:
                attempt.visit = Visit(name, self._database.now(), 0)
            started = time.perf_counter() - attempt.visit.seconds
            try:
                location = self._send(attempt, url, post)
            finally:
                attempt.visit = replace(attempt.visit, seconds=time.perf_counter() - started)
            if location is None:
                return
            same_server = WebOrigin.of(url).with_upgrade()
            url = parse_url(location, name, url).copy_with(userinfo=b"", fragment=None)
            if post and attempt.visit.status not in _METHOD_KEEPING_REDIRECTS:
                post = None
            elif post and WebOrigin.of(url) not in same_server:
                cause = "it redirects the form to another server, which is refused."
                raise RefusedError(name, cause)
            redirects = (*attempt.visit.redirects, self.keyring.mask(str(url)))
            attempt.visit = replace(attempt.visit, redirects=redirects)
        raise RefusedError(name, f"it redirects more than {_MAX_REDIRECTS} times.")

    def _throttle(self, url: httpx.URL, name: str, *, obey_robots: bool) -> None:
        """Check robots.txt, and wait until the host's rate limit allows a request."""
        delay = 0 if is_loopback(url.host) else self._timeouts.default_delay_seconds
        if obey_robots and self._http.obey_robots:
            delay = max(delay, self.robots.check(str(url), name))
        self._limiter.wait(host_of(str(url)), max(delay, self._http.delay_seconds or 0))

    def _send(self, attempt: _Attempt, url: httpx.URL, post: FormPost | None) -> str | None:
        """Send one request. Returns the target if it redirects."""
        request, visit, name = attempt.request, attempt.visit, attempt.visit.address
        same = visit.final_url.partition("?")[0] == attempt.conditions_url.partition("?")[0]
        conditions = attempt.conditions if same else {}
        seconds = min(request.max_seconds, self._http.deadline_seconds)
        sent = conditions | _script_headers(attempt)
        with self._session.send(url, name, sent, seconds, visit.seconds, post) as response:
            status, headers = response.status_code, tuple(response.headers.multi_items())
            peer, length = self._session.peer_of(response), _content_length(response)
            attempt.visit = replace(visit, status=status, headers=headers, peer=peer)
            is_answer = not (300 <= status < 400 or is_outage(StatusError(name, status)))
            if status in (200, 203) or (is_answer and request.from_script is not None):
                chunks = decode_body(response, name)
                digest, size = write_body(request, name, chunks, attempt.file, length or 0)
                attempt.visit = replace(attempt.visit, sha256=digest, size=size)
                return None
            # An unwanted body is read to its end, so that the connection can be reused.
            if status == 304 and conditions:
                deque(response.iter_raw(), maxlen=0)
                return None
            if length is not None and length <= _MAX_DRAINED_BYTES:
                with suppress(httpx.HTTPError):
                    deque(response.iter_raw(), maxlen=0)
            if response.has_redirect_location:
                return redirect_location(response)
            if status in (429, 503):
                self._back_off(url, response)
            raise StatusError(name, status)

    def _back_off(self, url: httpx.URL, response: httpx.Response) -> None:
        headers = response.headers
        seconds = retry_after(headers.get("Retry-After", ""), headers.get("Date", ""))
        if seconds is None and response.status_code == 429:
            seconds = self._timeouts.back_off_seconds
        if seconds:
            self._limiter.hold(host_of(str(url)), seconds)

    def _read_robots(self, url: str) -> bytes:
        request = FetchRequest(url, conditional=False, obey_robots=False, truncate=True)
        request = replace(request, max_bytes=MAX_ROBOTS_BYTES, max_seconds=_ROBOTS_SECONDS)
        self.download(request, body := io.BytesIO())
        return body.getvalue()

    def _record(self, visit: Visit, error: str | None = None) -> None:
        """Record a visit in a run, unless it failed before any request was sent."""
        if self._visits and (error is None or visit.seconds):
            mask = self.keyring.mask_text
            headers = tuple((name, mask(value)) for name, value in visit.headers)
            self._visits.add(replace(visit, headers=headers, error=error and mask(error)))


def _script_headers(attempt: _Attempt) -> dict[str, str]:
    """A script's headers. After a redirect to another origin, only the harmless ones."""
    headers, visit = attempt.request.from_script or {}, attempt.visit
    if headers and origin_of(visit.final_url) != origin_of(visit.address):
        return {name: value for name, value in headers.items() if name.startswith("accept")}
    return dict(headers)


def _content_length(response: httpx.Response) -> int | None:
    stated = response.headers.get("Content-Length", "")
    return int(stated) if stated.isdecimal() else None
