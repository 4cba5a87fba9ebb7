"""Sends queued alerts, with retries, and test messages."""

import logging
import threading
from datetime import timedelta
from importlib.metadata import version
from typing import Any

from gatherer.alerts import addresses
from gatherer.alerts.channels import AlertChannel, channel_with_id
from gatherer.alerts.plain_text import inert
from gatherer.errors import GathererError, NotFoundError
from gatherer.run.leases import Lease
from gatherer.store.database import Database
from gatherer.store.sites import key_filter_of
from gatherer.store.tables.alerts import alert_channels
from mapper.products.product import time_text

_log = logging.getLogger(__name__)

_RETRY_MINUTES = (1, 5, 15, 60, 240)
_TIMEOUT_SECONDS = 10
_DEADLINE_SECONDS = 20
_APPRISE_TYPES = {
    "failed": "failure",
    "held": "warning",
    "drift": "warning",
    "recovered": "success",
}


def deliver(lease: Lease) -> timedelta | None:
    """Run an alert job. Returns the delay before a retry, or None if there is to be none."""
    try:
        channel = channel_with_id(lease.database, lease.job.argument["channel"])
    except NotFoundError:
        return None
    message = key_filter_of(lease.database).mask_nested(lease.job.argument["message"])
    error = _send(channel.kind, channel.address, message | {"text": inert(message["text"])})
    _record(lease.database, channel, error)
    if error:
        _log.warning("An alert to %s did not arrive: %s", channel, error)
    if error and lease.job.attempts < len(_RETRY_MINUTES):
        return timedelta(minutes=_RETRY_MINUTES[lease.job.attempts])
    return None


def send_test(database: Database, channel_id: int) -> None:
    """Test a channel, and record the result. Raises GathererError if nothing arrived."""
    channel = channel_with_id(database, channel_id)
    error = _send(channel.kind, channel.address, _test_message(database))
    _record(database, channel, error)
    if error:
        raise GathererError(f"The test message to {channel.name} did not arrive: {error}")


def try_address(database: Database, address: str) -> None:
    """Test an address that is not saved. Raises GathererError if nothing arrived."""
    address = address.strip()
    if error := _send(addresses.kind_of(address), address, _test_message(database)):
        raise GathererError(f"The test message did not arrive: {error}")


def _test_message(database: Database) -> dict[str, Any]:
    now = time_text(database.now())
    return {"event": "test", "text": "This is a test of Gatherer's alerts.", "time": now}


def _record(database: Database, channel: AlertChannel, error: str | None) -> None:
    tried = alert_channels.update().values(tried_at=database.now(), fault=error)
    database.write(tried.filter_by(id=channel.id))


def _send(kind: str, address: str, message: dict[str, Any]) -> str | None:
    """Returns any error, without the address."""
    send, errors = _post_webhook if kind == addresses.WEBHOOK else _notify_apprise, []
    # Neither library has a limit for the whole exchange.
    sender = threading.Thread(target=lambda: errors.append(send(address, message)), daemon=True)
    sender.start()
    sender.join(_DEADLINE_SECONDS)
    return errors[0] if errors else f"no answer came within {_DEADLINE_SECONDS} seconds."


def _post_webhook(address: str, message: dict[str, Any]) -> str | None:
    import httpx2 as httpx

    headers = {"User-Agent": f"Gatherer/{version('xml-gatherer')}"}
    try:
        with httpx.stream(
            "POST", address, json=message, headers=headers, timeout=_TIMEOUT_SECONDS
        ) as response:
            if response.is_redirect:
                return "the server redirects. Give the address that it leads to."
            return None if response.is_success else f"the server answered {response.status_code}."
    except httpx.TimeoutException:
        return "the server timed out."
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        return f"the server could not be reached ({type(error).__name__})."


def _notify_apprise(address: str, message: dict[str, Any]) -> str | None:
    words = "Gatherer:", message.get("site"), message["event"].replace("_", " ")
    title, kind = " ".join(filter(None, words)), _APPRISE_TYPES.get(message["event"], "info")
    try:
        sent = addresses.apprise_for(address).notify(
            body=message["text"], title=title, notify_type=kind, body_format="text"
        )
    except GathererError as error:
        return str(error)
    return None if sent else "the service refused it, or could not be reached."
