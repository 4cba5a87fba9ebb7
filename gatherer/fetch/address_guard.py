"""The SSRF guard: sockets connect to no private address that an admin did not type."""

import ipaddress
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    import httpx2 as httpx

Resolver = Callable[[str], list[str]]

_PRIVATE_SUFFIXES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")
DEFAULT_PORTS = {"http": 80, "https": 443}

# From IANA's special-purpose registries, since `is_global` differs between releases of Python.
# The anycast addresses in the two blocks for protocols reach the nearest router, and no shop.
_NOT_PUBLIC = tuple(
    ipaddress.ip_network(block)
    for block in (
        "0.0.0.0/8",  # This network
        "10.0.0.0/8",  # Private use
        "100.64.0.0/10",  # Carrier-grade NAT
        "127.0.0.0/8",  # Loopback
        "169.254.0.0/16",  # Link-local
        "172.16.0.0/12",  # Private use
        "192.0.0.0/24",  # IETF protocols
        "192.0.2.0/24",  # Documentation
        "192.88.99.0/24",  # 6to4 relays
        "192.168.0.0/16",  # Private use
        "198.18.0.0/15",  # Benchmarking
        "198.51.100.0/24",  # Documentation
        "203.0.113.0/24",  # Documentation
        "224.0.0.0/4",  # Multicast
        "240.0.0.0/4",  # Reserved, and broadcast
        "2001::/23",  # IETF protocols, Teredo among them
        "2001:db8::/32",  # Documentation
        "3ffe::/16",  # The former 6bone
        "3fff::/20",  # Documentation
    )
)
_GLOBAL_UNICAST = ipaddress.IPv6Network("2000::/3")
_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")


class WebOrigin(NamedTuple):
    """A scheme, a host in ASCII and a port."""

    scheme: str
    host: str
    port: int

    @classmethod
    def of(cls, url: "httpx.URL") -> Self:
        return cls(url.scheme, url.raw_host.decode(), url.port or DEFAULT_PORTS[url.scheme])

    def on_https(self) -> Self:
        return self._replace(scheme="https", port=DEFAULT_PORTS["https"])

    def with_upgrade(self) -> set[Self]:
        return {self, self.on_https()} if self.scheme == "http" else {self}

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"


class PrivateAddressError(Exception):
    """An origin that no admin typed has a private address."""


def resolve(host: str) -> list[str]:
    """A host's addresses from the system's resolver, IPv4 first."""
    found = sorted(socket.getaddrinfo(host, None, type=socket.SOCK_STREAM), key=lambda a: a[0])
    return list(dict.fromkeys(str(address[4][0]) for address in found))


def is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(parsed, ipaddress.IPv6Address):
        embedded = parsed.ipv4_mapped or parsed.sixtofour
        if parsed in _NAT64:
            embedded = ipaddress.IPv4Address(parsed.packed[-4:])
        if embedded is not None:
            parsed = embedded
        elif parsed not in _GLOBAL_UNICAST:
            return False
    return not any(parsed in block for block in _NOT_PUBLIC)


def is_loopback(host: str) -> bool:
    """Whether a host is this machine, going by its name alone."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return f".{host}".endswith(".localhost")


class AddressGuard:
    """Refuses private addresses, except for the origins that an admin typed."""

    def __init__(self, resolver: Resolver) -> None:
        self._trusted: set[WebOrigin] = set()
        self.resolver = resolver

    def trust(self, origin: WebOrigin) -> None:
        """Let an origin, and its host's standard HTTPS port, have a private address."""
        self._trusted |= {origin, origin.on_https()}

    def addresses_of(self, origin: WebOrigin) -> list[str]:
        """The checked addresses. Connecting to exactly these defeats DNS rebinding."""
        addresses = self.resolver(origin.host)
        if origin not in self._trusted and not all(map(is_public, addresses)):
            raise PrivateAddressError(str(origin))
        return addresses

    def check_for_proxy(self, origin: WebOrigin) -> None:
        """Check a host that a proxy will resolve, and that may not resolve here."""
        if origin in self._trusted:
            return
        try:
            self.addresses_of(origin)
        except OSError:
            name = origin.host.rstrip(".")
            if "." not in name or name.endswith(_PRIVATE_SUFFIXES):
                raise PrivateAddressError(str(origin)) from None
