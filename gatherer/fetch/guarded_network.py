"""The HTTP library's sockets, with the address guard, a deadline and cancellation."""

import ssl
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

import httpcore2 as httpcore

from gatherer.fetch.address_guard import AddressGuard, WebOrigin
from gatherer.fetch.request import BLOCK_BYTES
from gatherer.fetch.timeouts import POLL_SECONDS, CancelToken, call_in_thread

T = TypeVar("T")

_MAX_ADDRESSES = 3
_PAST_HEADERS_BYTES = 256 * 1024
"""Larger reads start only after this much, so that the library's limit on headers holds."""


class DeadlineError(Exception):
    """The time for a whole document has run out."""


class GuardedNetwork(httpcore.NetworkBackend):
    """The HTTP library's network backend, with the address guard applied on connecting."""

    def __init__(self, guard: AddressGuard, cancel: CancelToken, *, proxied: bool) -> None:
        self._guard, self._proxied = guard, proxied
        self._cancel = cancel
        self._thread = threading.local()

    def begin(self, scheme: str, seconds: float) -> None:
        """Set the deadline of this thread's next request, and the scheme that the guard checks."""
        self._thread.scheme = scheme
        self._thread.deadline = time.monotonic() + seconds

    def check(self) -> None:
        """Raise if this thread's request is cancelled or past its deadline."""
        self._cancel.check()
        if time.monotonic() > self._thread.deadline:
            raise DeadlineError

    def call_in_thread(self, call: Callable[[], T]) -> T:
        """Make a blocking call in a thread, which is abandoned if the request must end."""
        return call_in_thread(call, self.check, _close_unused)

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.NetworkStream:
        origin = WebOrigin(self._thread.scheme, host, port)
        return _Stream(self.call_in_thread(lambda: self._connect(origin, timeout)), self)

    def _connect(self, origin: WebOrigin, timeout: float | None) -> httpcore.NetworkStream:
        _, host, port = origin
        try:
            guard = self._guard
            found = guard.resolver(host) if self._proxied else guard.addresses_of(origin)
            *others, last = found[:_MAX_ADDRESSES]
        except (OSError, ValueError) as error:
            raise httpcore.ConnectError(f"the host {host} was not found") from error
        for address in others:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return httpcore.SyncBackend().connect_tcp(address, port, timeout)
        return httpcore.SyncBackend().connect_tcp(last, port, timeout)


def _close_unused(result: Future[T]) -> None:
    if not result.exception() and isinstance(stream := result.result(), httpcore.NetworkStream):
        stream.close()


class _Stream(httpcore.NetworkStream):
    def __init__(self, inner: httpcore.NetworkStream, network: GuardedNetwork) -> None:
        self._inner, self._network = inner, network
        self._received = 0

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        """Of a long body, it gives more than was asked for, which the HTTP parser takes."""
        started = time.monotonic()
        size = BLOCK_BYTES if self._received > _PAST_HEADERS_BYTES else max_bytes
        while True:
            self._network.check()
            try:
                data = self._inner.read(size, POLL_SECONDS)
            except httpcore.ReadTimeout:
                if timeout is not None and time.monotonic() - started >= timeout:
                    raise
            else:
                self._received += len(data)
                return data

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._received = 0
        self._inner.write(buffer, timeout)

    def close(self) -> None:
        self._inner.close()

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        secured = self._network.call_in_thread(
            lambda: self._inner.start_tls(ssl_context, server_hostname, timeout)
        )
        return _Stream(secured, self._network)

    def get_extra_info(self, info: str) -> Any:
        return self._inner.get_extra_info(info)
