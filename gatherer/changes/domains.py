"""The host and the domain that a document is counted under."""

import re

_HOST = re.compile(r"https?://(?:[^/?#]*@)?(\[[^\]]*\]|[^/?#:]+)", re.IGNORECASE)
_NO_HOST = "files"
_SECTORS = frozenset(
    "ac art co com edu go gob gouv gov gv jus leg mil ne net nhs or org re sch".split()
)
"""What countries put before their code, as in .com.br and .ac.uk."""


def host_in(address: str) -> str:
    """The server's name, or `files` for what was read from disk, uploaded or pushed."""
    found = _HOST.match(address)
    return found[1].lower().rstrip(".") if found else _NO_HOST


def domain_of(host: str) -> str:
    """`.com`, `.br`, or under a country's code the paper's sub-domain, such as `.gov.br`."""
    *rest, last = host.split(".")
    if host.startswith("[") or last.isdecimal():
        return "IP addresses"
    if not rest:
        return host
    return f".{rest[-1]}.{last}" if len(last) == 2 and rest[-1] in _SECTORS else f".{last}"
