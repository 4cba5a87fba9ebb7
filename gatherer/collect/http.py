"""Downloads one document over HTTP(S). Each failure gets a sentence that names its cause."""

import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import httpx2 as httpx

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.archives import check_ratio
from dtd.reading.documents import check_size
from gatherer.collect.addresses import Resolver, is_public, resolve
from gatherer.store.sites import without_credentials

_MOST_REDIRECTS = 10
_ADVICE = {
    401: "It wants a user name and password, which can go in the URL.",
    403: "It does not let Gatherer in.",
    404: "Check the site's address.",
    410: "The feed is gone for good.",
    429: "It asks to be called less often.",
}


@dataclass(frozen=True)
class Download:
    """What the server said about a document."""

    modified: bool
    charset: str | None = None
    etag: str | None = None
    last_modified: str | None = None


@dataclass(frozen=True)
class Downloader:
    """The limits of a download, and how it finds hosts."""

    silence_seconds: float = 30
    deadline_seconds: float = 3600
    resolver: Resolver = resolve

    def download(
        self,
        url: str,
        target: Path,
        known: Download | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> Download:
        """Write the document to `target`, unless it has not changed since `known`."""
        name = without_credentials(url)
        headers = {
            "User-Agent": f"Gatherer/{version('xml-gatherer')}",
            "Accept": "application/xml, text/xml, */*;q=0.5",
            "Accept-Encoding": "gzip",
        }
        if known and known.etag:
            headers["If-None-Match"] = known.etag
        elif known and known.last_modified:
            headers["If-Modified-Since"] = known.last_modified
        conditional = bool(known and (known.etag or known.last_modified))
        deadline = time.monotonic() + self.deadline_seconds
        try:
            with httpx.Client(
                headers=headers,
                timeout=self.silence_seconds,
                trust_env=False,
                verify=httpx.create_ssl_context(),
            ) as client:
                response = self._follow(client, httpx.URL(url), name)
                if response.status_code == 304 and conditional:
                    return Download(modified=False)
                if response.status_code not in (200, 203):
                    raise StatusError(name, response.status_code)
                self._save(response, target, name, deadline, progress)
                return _described(response)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise DocumentError(name, self._explained(error)) from error

    def _follow(self, client: httpx.Client, typed: httpx.URL, name: str) -> httpx.Response:
        """The response at the end of the redirects, with its body still unread."""
        url = typed.copy_with(userinfo=b"")
        for _ in range(_MOST_REDIRECTS + 1):
            options: dict[str, Any] = {}
            target = url
            if url.host != typed.host:
                # Connect to the very address that was checked, so that DNS cannot answer twice.
                target = url.copy_with(host=self._public_address(url, name))
                options["headers"] = {"Host": url.netloc.decode(), "Connection": "close"}
                options["extensions"] = {"sni_hostname": url.raw_host.decode()}
            own = url.host == typed.host and (
                (url.scheme, url.port) in ((typed.scheme, typed.port), ("https", None))
            )
            auth = (typed.username, typed.password) if typed.userinfo and own else None
            response = client.send(
                client.build_request("GET", target, **options), stream=True, auth=auth
            )
            if not response.has_redirect_location:
                return response
            response.close()
            url = url.join(response.headers["Location"])
            if url.scheme not in ("http", "https") or not url.host:
                raise DocumentError(
                    name, f"it redirects to a {url.scheme}: address, which is refused."
                )
            url = url.copy_with(userinfo=b"")
        raise DocumentError(name, f"it redirects more than {_MOST_REDIRECTS} times.")

    def _public_address(self, url: httpx.URL, name: str) -> str:
        try:
            addresses = self.resolver(url.raw_host.decode())
        except OSError as error:
            raise DocumentError(
                name, f"it redirects to {url.host}, which was not found."
            ) from error
        if not addresses or not all(map(is_public, addresses)):
            cause = (
                f"it redirects to a private address on another host ({url.host}), which is refused."
            )
            raise DocumentError(name, f"{cause} If that host is yours, register its URL.")
        return addresses[0]

    def _save(
        self,
        response: httpx.Response,
        target: Path,
        name: str,
        deadline: float,
        progress: Callable[[int], None] | None,
    ) -> None:
        stated = response.headers.get("Content-Length", "")
        check_size(name, int(stated) if stated.isdecimal() else 0)
        size = 0
        with target.open("wb") as file:
            for chunk in response.iter_bytes():
                size += file.write(chunk)
                check_size(name, size)
                if size > limits.COMPRESSION_GRACE_BYTES:
                    check_ratio(name, size, response.num_bytes_downloaded)
                if time.monotonic() > deadline:
                    limit = f"{self.deadline_seconds:g} seconds"
                    raise DocumentError(
                        name, f"the download took longer than the limit of {limit}."
                    )
                if progress:
                    progress(len(chunk))

    def _explained(self, error: Exception) -> str:
        detail = " ".join(str(error).split()).rstrip(".")
        cause: BaseException | None = error
        while cause and not isinstance(cause, ssl.SSLCertVerificationError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"the server's certificate is not trusted: {cause.verify_message}."
        if isinstance(error, httpx.TimeoutException):
            return f"the server timed out: it sent nothing for {self.silence_seconds:g} seconds."
        if isinstance(error, httpx.ConnectError):
            return f"could not connect to the server: {detail}."
        if isinstance(error, httpx.DecodingError):
            return f"the compressed download is damaged or was cut off: {detail}."
        if isinstance(error, httpx.RemoteProtocolError | httpx.ReadError) and "URL" not in detail:
            return f"the download was cut off: {detail or 'the connection closed'}."
        return f"the address cannot be fetched: {detail}."


def _refusal(response: httpx.Response) -> str:
    status = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()
    return f"the server answered {status}. {_ADVICE.get(response.status_code, '')}".strip()


def _described(response: httpx.Response) -> Download:
    def header(name: str) -> str | None:
        value: str = response.headers.get(name, "")
        return value if value and value.isascii() and value.isprintable() else None

    # A time in the same second as the answer cannot tell this version from the next (RFC 9110).
    modified = header("Last-Modified") if header("Last-Modified") != header("Date") else None
    return Download(True, (response.charset_encoding or "")[:60] or None, header("ETag"), modified)


class StatusError(DocumentError):
    """The server answered with an error status."""

    def __init__(self, source: str, status: int) -> None:
        super().__init__(source, _refusal(httpx.Response(status)))
        self.status = status
