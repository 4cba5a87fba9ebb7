"""A channel's address: checking it, and what may be shown of it."""

import re
from typing import Any
from urllib.parse import urlsplit

from gatherer.config.validators import is_web_address
from gatherer.errors import InvalidError

WEBHOOK, APPRISE = "webhook", "apprise"

_SERVICES = {"mailto": "Email", "mailtos": "Email", "tgram": "Telegram", "pover": "Pushover"}
_SECRET_LABEL = re.compile(r"^(?=[a-z-]*\d)[a-z\d-]{12,}(?=(?:\.[^.]+){2})")
"""Some services put a webhook's secret in the first part of its host name."""


def kind_of(address: str) -> str:
    """Raises InvalidError for an address that nothing can be sent to."""
    if is_web_address(address):
        return WEBHOOK
    if not re.match(r"(?!https?:)[a-z][a-z\d+.-]*://", address, re.IGNORECASE):
        raise InvalidError(
            "address",
            "That is neither a webhook's address, such as https://hooks.example/gatherer, "
            "nor an Apprise URL.",
        )
    apprise_for(address)
    return APPRISE


def apprise_for(address: str) -> Any:
    try:
        from apprise import Apprise
    except ImportError as error:
        cause = "Only webhooks work without Apprise: install xml-gatherer[alerts]."
        raise InvalidError("address", cause) from error
    sender = Apprise()
    if not sender.add(address):
        raise InvalidError("address", "That is neither an HTTP(S) URL nor one that Apprise knows.")
    return sender


def masked(address: str) -> str:
    """The scheme and a webhook's host only, as the rest is usually a secret."""
    host = f"{_host(address)}/" if is_web_address(address) else ""
    return f"{_scheme(address)}://{host}…"


def default_name(address: str) -> str:
    if is_web_address(address):
        return _host(address).removeprefix("….")
    return _SERVICES.get(scheme := _scheme(address), scheme.capitalize())


def _scheme(address: str) -> str:
    return address.partition(":")[0].lower()


def _host(address: str) -> str:
    return _SECRET_LABEL.sub("…", urlsplit(address).netloc.rpartition("@")[2].lower())
