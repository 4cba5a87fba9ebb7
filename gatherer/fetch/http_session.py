"""Sends single HTTP(S) requests, and turns each failure into an error that names its cause."""

import os
import re
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from importlib.metadata import version

import httpx2 as httpx

from dtd.errors import DocumentError
from gatherer.config.keys.masking import without_credentials
from gatherer.config.site_settings import HttpSettings
from gatherer.fetch import address_guard, errors
from gatherer.fetch.address_guard import Resolver, WebOrigin
from gatherer.fetch.credentials import Credentials
from gatherer.fetch.guarded_network import DeadlineError, GuardedNetwork
from gatherer.fetch.request import FormPost
from gatherer.fetch.timeouts import CancelToken, Timeouts
from gatherer.fetch.urls import normalise_url, origin_of

USER_AGENT = "Gatherer"
"""The name in the User-Agent header, and the one that robots.txt addresses."""

_UNDECODED = re.compile("[\\udc80-\\udcff]")


def parse_url(url: str, name: str, base: httpx.URL | None = None) -> httpx.URL:
    """Parse a URL, or with `base` a redirect's target. Raises unless it is valid HTTP(S)."""
    subject = "it redirects to" if base else "it is"
    try:
        result = base.join(url) if base else httpx.URL(url)
        is_valid = result.host and normalise_url(f"{result.scheme}://{result.netloc.decode()}")
    except (httpx.InvalidURL, ValueError) as error:
        raise errors.RefusedError(name, f"{subject} an address that is not valid.") from error
    if result.scheme not in ("http", "https"):
        raise errors.RefusedError(name, f"{subject} a {result.scheme}: address, which is refused.")
    if not is_valid:
        raise errors.RefusedError(name, f"{subject} an address that is not valid.")
    return result


def redirect_location(response: httpx.Response) -> str:
    """A redirect's target, read as browsers do: bytes that are not UTF-8 are escaped."""
    raw = next(value for name, value in response.headers.raw if name.lower() == b"location")
    text = raw.decode("utf-8", "surrogateescape").replace("\t", "")
    text = _UNDECODED.sub(lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", text)
    path, mark, query = text.partition("?")
    return path.replace("\\", "/") + mark + query


class HttpSession:
    """One site's connections, credentials, proxy and address guard. Threads may share it."""

    def __init__(
        self,
        site: str | None,
        http: HttpSettings,
        timeouts: Timeouts,
        cancel: CancelToken,
        resolver: Resolver,
    ) -> None:
        site_url = parse_url(site, without_credentials(site)) if site else None
        self._http, self._timeouts = http, timeouts
        self.credentials = Credentials(site_url, http)
        self._guard = address_guard.AddressGuard(resolver)
        self._network = GuardedNetwork(self._guard, cancel, proxied=bool(http.proxy))
        self._pools: dict[str, httpx.HTTPTransport] = {}
        self._lock = threading.Lock()
        if site_url:
            self.trust(site_url)

    def close(self) -> None:
        with self._lock:
            for pool in self._pools.values():
                pool.close()

    def _pool_for(self, scheme: str) -> httpx.HTTPTransport:
        """One for each scheme, so that plain HTTP does not wait for certificates to be loaded."""
        with self._lock:
            if scheme not in self._pools:
                self._pools[scheme] = _connection_pool(self._http, self._network, scheme)
            return self._pools[scheme]

    def trust(self, typed: httpx.URL) -> None:
        """Trust the origin of a URL that an admin typed, and use any password in it."""
        self._guard.trust(WebOrigin.of(typed))
        self.credentials.add_login(typed)

    @contextmanager
    def send(
        self,
        url: httpx.URL,
        name: str,
        headers: dict[str, str],
        seconds: float,
        spent: float,
        post: FormPost | None = None,
        method: str = "GET",
    ) -> Iterator[httpx.Response]:
        """Yield the response with its body unread. `spent` of the `seconds` went on redirects."""
        timeouts = self._timeouts
        timeout = httpx.Timeout(timeouts.read_seconds, connect=timeouts.connect_seconds).as_dict()
        sent = httpx.Headers(_default_headers())
        sent.update(headers | (_form_headers(post, url) if post else {}))
        request = httpx.Request(
            "POST" if post else method,
            url,
            headers=sent,
            content=post.body if post else None,
            extensions={"timeout": timeout},
        )
        pool = self._pool_for(url.scheme)
        self._network.begin(url.scheme, seconds - spent)
        try:
            self.credentials.add_to(request)
            if self._http.proxy:
                self._network.call_in_thread(lambda: self._guard.check_for_proxy(WebOrigin.of(url)))
            with closing(pool.handle_request(request)) as response:
                response.request = request
                self.credentials.cookies.store(response)
                yield response
        except address_guard.PrivateAddressError as error:
            cause = f"it leads to a private address on another host or port ({error})"
            advice = "If that server is yours, register its URL."
            raise errors.RefusedError(name, f"{cause}, which is refused. {advice}") from error
        except DeadlineError as error:
            cause = f"the download took longer than the limit of {seconds:g} seconds."
            raise errors.FetchTimeoutError(name, cause) from error
        except (httpx.HTTPError, UnicodeError) as error:
            raise self._explain(name, error) from error

    def peer_of(self, response: httpx.Response) -> str | None:
        """The IP address that a response comes from, unless a proxy hides it."""
        try:
            found = response.extensions["network_stream"].get_extra_info("server_addr")
        except OSError:
            return None
        return None if self._http.proxy or not found else str(found[0])

    def _explain(self, name: str, error: Exception) -> DocumentError:
        detail = re.sub(r"\[Errno -?\d+\] ", "", " ".join(str(error).split())).rstrip(".")
        peer = "proxy" if self._http.proxy else "server"
        cause: BaseException | None = error
        while cause and not isinstance(cause, ssl.SSLCertVerificationError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, ssl.SSLCertVerificationError):
            why = cause.verify_message.rstrip(".")
            return errors.NetworkError(name, f"the server's certificate is not trusted: {why}.")
        if isinstance(error, httpx.ConnectTimeout):
            waited = f"it timed out after {self._timeouts.connect_seconds:g} seconds"
            return errors.FetchTimeoutError(name, f"could not connect to the {peer}: {waited}.")
        if isinstance(error, httpx.TimeoutException):
            waited = f"it sent nothing for {self._timeouts.read_seconds:g} seconds"
            return errors.FetchTimeoutError(name, f"the server timed out: {waited}.")
        if isinstance(error, httpx.ConnectError):
            return errors.ConnectError(name, f"could not connect to the {peer}: {detail}.")
        if isinstance(error, httpx.ProxyError):
            return errors.ConnectError(name, f"the proxy answered {detail}.")
        if isinstance(error, httpx.DecodingError):
            damage = f"the compressed download is damaged or was cut off: {detail}."
            return errors.CutOffError(name, damage)
        if isinstance(error, httpx.RemoteProtocolError | httpx.NetworkError):
            why = detail or "the connection closed"
            return errors.CutOffError(name, f"the download was cut off: {why}.")
        # The library's own words may quote a header, and so a secret.
        return DocumentError(name, f"the request could not be made ({type(error).__name__}).")


def _form_headers(post: FormPost, url: httpx.URL) -> dict[str, str]:
    """The headers of a POST. Another origin is not told which page the form was on."""
    page = normalise_url(post.page.partition("#")[0], keep_session=True) or ""
    origin = origin_of(page)
    referer = page if str(url).startswith(f"{origin}/") else f"{origin}/"
    return {"Content-Type": post.content_type, "Origin": origin, "Referer": referer}


@cache
def user_agent() -> str:
    return f"{USER_AGENT}/{version('xml-gatherer')}"


@cache
def _default_headers() -> dict[str, str]:
    return {
        "User-Agent": user_agent(),
        "Accept": "application/xml, text/xml, */*;q=0.5",
        "Accept-Encoding": "gzip",
    }


@cache
def _system_context(*_variables: str | None) -> ssl.SSLContext:
    """Cached for each trust store, as loading one takes longer than a small run."""
    return httpx.create_ssl_context()


def tls_context(http: HttpSettings) -> ssl.SSLContext:
    """Trusts the site's own certificates, or else the system's."""
    if http.ca_bundle:
        return ssl.create_default_context(cadata=http.ca_bundle)
    return _system_context(os.getenv("SSL_CERT_FILE"), os.getenv("SSL_CERT_DIR"))


def _connection_pool(
    http: HttpSettings, network: GuardedNetwork, scheme: str
) -> httpx.HTTPTransport:
    uses_tls, proxy = scheme == "https" or http.proxy, None
    ssl_context = tls_context(http) if uses_tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if http.proxy:
        url = parse_url(http.proxy, "the proxy")
        proxy = httpx.Proxy(url, ssl_context=ssl_context if url.scheme == "https" else None)
    transport = httpx.HTTPTransport(verify=ssl_context, trust_env=False, proxy=proxy)
    # The library has no public way to set this. The tests of the address guard would notice.
    transport._pool._network_backend = network
    return transport
