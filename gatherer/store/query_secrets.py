"""Keys that a site's URL carries in its query. They are shown, stored and logged as `***`."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

_MASK = "***"
_SECRET = re.compile(
    r"(?<=[?&])((?:[\w.-]*[-_.]|api|access|auth|secret)?"
    r"(?:key|token|secret|password|passwd|pass|pwd|sig|signature|auth))"
    r"=([^&#{}]+)(?=[&#]|$)",
    re.IGNORECASE,
)


def masked(url: str) -> str:
    """A URL without the values of its keys."""
    return _SECRET.sub(rf"\1={_MASK}", url)


def secrets_in(url: str) -> dict[str, str]:
    """The values that `masked` takes out."""
    return dict(_SECRET.findall(url))


def unmasked(url: str, secrets: Mapping[str, str]) -> str:
    """A masked URL with its values again."""

    def restored(found: re.Match[str]) -> str:
        return f"{found[1]}={secrets.get(found[1], _MASK)}" if found[2] == _MASK else found[0]

    return _SECRET.sub(restored, url)


def masked_as(link: str, site: str) -> str:
    """A link without the keys that it repeats from a site's URL, if requests will restore them."""
    if not (secrets := secrets_in(site)) or _server(link) != _server(site):
        return link
    return _SECRET.sub(lambda m: f"{m[1]}={_MASK}" if secrets.get(m[1]) == m[2] else m[0], link)


def _server(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.rpartition("@")[2].lower()
