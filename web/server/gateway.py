"""Runs the WSGI application for uvicorn, so that no client can hold a worker.

The application sees a request's headers first, and the body is received only as it reads it.
A response is made a piece at a time, each once the client has taken the one before. The usual
adapters either store the whole body first or keep a worker until the client has read it all.
"""

import asyncio
import io
import re
import sys
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import suppress
from typing import IO, Any, TypeVar
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication

from uvicorn._types import ASGIReceiveCallable, ASGISendCallable, HTTPScope
from werkzeug.exceptions import ClientDisconnected, ServiceUnavailable

from web.downloads import BEGIN_DOWNLOAD
from web.server.connections import PIECE_BYTES, Connection
from web.server.threads import WorkerThreads
from web.uploads import OPEN_FORM_BYTES, OPEN_FORMS

T = TypeVar("T")

WORKERS = 8
DOWNLOAD_WORKERS = 2
MAX_DOWNLOADS = 32
RETRY_SECONDS = 30

_BATCH_BYTES = 256 << 10
_ORIGIN = re.compile(rb"^https?://[^/]*", re.IGNORECASE)
_WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|([\d.]+):\d+")


class Gateway:
    """The ASGI application, and what its requests share."""

    def __init__(self, app: WSGIApplication, trusted_proxy: str | None) -> None:
        self.app = app
        self.trusted_proxy = trusted_proxy
        self.workers = asyncio.Semaphore(WORKERS)
        self.download_workers = asyncio.Semaphore(DOWNLOAD_WORKERS)
        self.downloads: set[_Exchange] = set()
        self.threads = WorkerThreads(WORKERS + DOWNLOAD_WORKERS)

    async def __call__(
        self, scope: HTTPScope, receive: ASGIReceiveCallable, send: ASGISendCallable
    ) -> None:
        await _Exchange(self, scope, receive, send).run()


class _Body(io.RawIOBase):
    """`wsgi.input`, which is read in a worker's thread."""

    def __init__(self, receive: Callable[[], bytes]) -> None:
        self._receive = receive
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(self._receive())
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


class _Exchange:
    """One request and its response."""

    def __init__(
        self,
        gateway: Gateway,
        scope: HTTPScope,
        receive: ASGIReceiveCallable,
        send: ASGISendCallable,
    ) -> None:
        self._gateway, self._receive, self._send = gateway, receive, send
        self._connection: Connection = scope["state"]["connection"]
        # Buffered, so that a read is short only at the body's end.
        body = io.BufferedReader(_Body(lambda: self._in_loop(self._read_body())))
        self._environ = environ = make_environ(scope, body, gateway.trusted_proxy)
        environ[BEGIN_DOWNLOAD] = lambda: self._in_loop(self._begin_download())
        self._length = int(environ.get("CONTENT_LENGTH", 0))
        self._more_body = "HTTP_TRANSFER_ENCODING" in environ or self._length > 0
        self._received = b""
        self._status = 500
        self._headers: list[tuple[bytes, bytes]] = []
        self._response: Iterable[bytes] = ()
        self._chunks: Iterator[bytes] | None = None

    async def run(self) -> None:
        try:
            await self._respond()
        except asyncio.CancelledError:  # The server is stopping, and a thread may still be busy.
            self._chunks = None
            self._connection.reset()
        finally:
            self._close_response()
            if self in self._gateway.downloads:
                self._gateway.downloads.remove(self)
                self._connection.downloading = False

    async def _respond(self) -> None:
        connection = self._connection
        if self._environ["PATH_INFO"] in OPEN_FORMS:
            await self._receive_open_form()
        if connection.closed.is_set():
            return
        data = await self._run_in_worker(self._call_application)
        if data is None:
            data = await self._run_in_worker(self._read_response)
        # A proxy may have framed a request with both headers in the other way (RFC 9112, 6.1).
        if self._more_body or {"HTTP_TRANSFER_ENCODING", "CONTENT_LENGTH"} <= self._environ.keys():
            self._headers.append((b"connection", b"close"))
        await self._send(
            {"type": "http.response.start", "status": self._status, "headers": self._headers}
        )
        try:
            await self._write(data)
            while self._chunks and not connection.closed.is_set():
                await self._write(await self._run_in_worker(self._read_response))
        except Exception:
            connection.reset()
            raise
        if self._more_body and any(name == b"content-length" for name, _ in self._headers):
            await connection.linger()
        else:
            await self._send({"type": "http.response.body", "body": b"", "more_body": False})

    async def _write(self, data: bytes) -> None:
        for start in range(0, len(data), PIECE_BYTES):
            if self._connection.transport.is_closing():
                await self._connection.closed.wait()
                return
            piece = data[start : start + PIECE_BYTES]
            await self._send({"type": "http.response.body", "body": piece, "more_body": True})
            self._connection.note_progress()

    async def _run_in_worker(self, step: Callable[[], T]) -> T:
        """Downloads have workers of their own, so other requests never queue behind them."""
        gateway = self._gateway
        with self._connection.stall_timer(running=False):
            async with gateway.download_workers if self in gateway.downloads else gateway.workers:
                return await gateway.threads.run(step)

    def _in_loop(self, step: Coroutine[Any, Any, T]) -> T:
        """For a worker's thread, which waits for the result."""
        return asyncio.run_coroutine_threadsafe(step, self._connection.loop).result()

    async def _receive_open_form(self) -> None:
        """Anyone may send one, so waiting for it must not cost even a sleeping thread."""
        if self._length <= OPEN_FORM_BYTES:
            with suppress(ClientDisconnected):
                while self._more_body and len(self._received) <= OPEN_FORM_BYTES:
                    self._received += await self._receive_piece()

    async def _read_body(self) -> bytes:
        """The thread sleeps meanwhile, and does not count as a worker."""
        piece, self._received = self._received, b""
        if piece or not self._more_body:
            return piece
        self._gateway.workers.release()
        try:
            with self._connection.stall_timer(running=True):
                return await self._receive_piece()
        finally:
            await self._gateway.workers.acquire()

    async def _receive_piece(self) -> bytes:
        while self._more_body:
            message = await self._receive()
            if message["type"] != "http.request":
                raise ClientDisconnected
            self._more_body = message["more_body"]
            if message["body"]:
                return message["body"]
        return b""

    async def _begin_download(self) -> None:
        if len(self._gateway.downloads) >= MAX_DOWNLOADS:
            raise ServiceUnavailable(
                f"{MAX_DOWNLOADS} downloads are under way, which is the limit. Try again shortly.",
                retry_after=RETRY_SECONDS,
            )
        self._gateway.downloads.add(self)
        self._connection.downloading = True

    def _call_application(self) -> bytes | None:
        """Returns the start of the response, unless that is for a download's worker to make."""
        self._response = self._gateway.app(self._environ, self._start_response)
        self._chunks = iter(self._response)
        return None if self in self._gateway.downloads else self._read_response()

    def _start_response(self, status: str, headers: list[tuple[str, str]], _: Any = None) -> Any:
        self._status = int(status[:3])
        self._headers = [
            (name.lower().encode(), value.strip().encode("latin-1"))
            for name, value in headers
            if name != "Date"  # Uvicorn sends its own.
        ]

    def _read_response(self) -> bytes:
        chunks, size = [], 0
        for chunk in self._chunks or ():
            chunks.append(chunk)
            size += len(chunk)
            if size >= _BATCH_BYTES:
                break
        else:
            self._close_response()
        return b"".join(chunks)

    def _close_response(self) -> None:
        if self._chunks and hasattr(self._response, "close"):
            self._response.close()
        self._chunks = None


def make_environ(scope: HTTPScope, body: IO[bytes], trusted_proxy: str | None) -> dict[str, Any]:
    """Forwarded headers are believed only from the proxy's address, or from any if that is `*`."""
    host, port = scope["server"] or ("", 0)
    environ: dict[str, Any] = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(_ORIGIN.sub(b"", scope["raw_path"])).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": host,
        "SERVER_PORT": str(port),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.input": body,
        "wsgi.input_terminated": True,
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
    }
    for name, value in scope["headers"]:
        if b"_" in name:  # It could pass for the header that has a hyphen there.
            continue
        key, text = name.decode().upper().replace("-", "_"), value.decode("latin-1")
        key = key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"
        separator = "; " if key == "HTTP_COOKIE" else ", "
        environ[key] = f"{environ[key]}{separator}{text}" if key in environ else text
    if trusted_proxy in (environ["REMOTE_ADDR"], "*"):
        _apply_forwarded(environ)
    return environ


def _apply_forwarded(environ: dict[str, Any]) -> None:
    """The last value is the proxy's own. Any before it came from the client."""
    caller, scheme = (
        environ.get(f"HTTP_X_FORWARDED_{name}", "").rpartition(",")[2].strip(' \t"')
        for name in ("FOR", "PROTO")
    )
    if caller:
        found = _WITH_PORT.fullmatch(caller)
        environ["REMOTE_ADDR"] = (found[1] or found[2]) if found else caller
    if scheme.lower() == "https":
        environ["wsgi.url_scheme"] = "https"
