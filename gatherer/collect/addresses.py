"""Keeps a redirect from leading to a private address on another host."""

import ipaddress
import socket
from collections.abc import Callable

Resolver = Callable[[str], list[str]]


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
