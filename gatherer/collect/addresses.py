"""Keeps a link or a redirect from leading to a private address on another host."""

import ipaddress
import socket
from collections.abc import Callable

Resolver = Callable[[str], list[str]]

_INNER_SUFFIXES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


class PrivateAddressError(Exception):
    """A host that no admin typed has a private address."""


def resolve(host: str) -> list[str]:
    """A host's addresses, from the system, IPv4 first."""
    found = sorted(socket.getaddrinfo(host, None, type=socket.SOCK_STREAM), key=lambda a: a[0])
    return list(dict.fromkeys(str(address[4][0]) for address in found))


def is_public(address: str) -> bool:
    """Whether an address belongs to the open internet."""
    parsed = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(parsed, ipaddress.IPv6Address):
        inner = parsed.ipv4_mapped or parsed.sixtofour
        if parsed in ipaddress.ip_network("64:ff9b::/96"):
            inner = ipaddress.IPv4Address(int(parsed) & 0xFFFF_FFFF)
        parsed = inner or parsed
    return parsed.is_global and not parsed.is_multicast


def is_loopback(host: str) -> bool:
    """Whether a host is this machine, going by its name alone."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return f".{host}".endswith(".localhost")


class Guard:
    """Knows which hosts an admin typed, and checks the addresses of all others."""

    def __init__(self, resolver: Resolver) -> None:
        self.trusted: set[str] = set()
        self.resolver = resolver

    def addresses_of(self, host: str) -> list[str]:
        """The addresses to connect to. Using these very ones, DNS cannot answer twice."""
        addresses = self.resolver(host)
        if host not in self.trusted and not all(map(is_public, addresses)):
            raise PrivateAddressError(host)
        return addresses

    def check_for_proxy(self, host: str) -> None:
        """Check a host that a proxy will look up, and that may be unknown on this side of it."""
        if host in self.trusted:
            return
        try:
            self.addresses_of(host)
        except OSError:
            name = host.rstrip(".")
            if "." not in name or name.endswith(_INNER_SUFFIXES):
                raise PrivateAddressError(host) from None
