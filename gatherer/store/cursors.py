"""Pagination cursors: a snapshot and a position in it, as one opaque string."""

import base64
import json
import zlib
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from gatherer.errors import GoneError, InvalidError
from gatherer.store.history import Snapshot, counter_value

_VERSION = 1


def query_purpose(name: str, query: Any) -> str:
    """Text that identifies a query: its dataclass's values, without class or field names."""
    return json.dumps([name, *_plain(query)], default=_plain)


def _plain(value: Any) -> Any:
    return [getattr(value, f.name) for f in fields(value)] if is_dataclass(value) else str(value)


def encode(
    connection: Connection, purpose: str, snapshots: list[Snapshot], position: list[Any]
) -> str:
    """A cursor that is valid only for the query that `purpose` identifies."""
    states = [[at.sequence, at.time.astimezone(UTC).isoformat()] for at in snapshots]
    restore_id = counter_value(connection, "era")
    body = json.dumps([_VERSION, restore_id, states, position], separators=(",", ":")).encode()
    return base64.urlsafe_b64encode(_checksum(purpose, body) + body).decode().rstrip("=")


def decode(connection: Connection, purpose: str, cursor: str) -> tuple[list[Snapshot], list[Any]]:
    """The inverse of `encode`. Raises GoneError if the database has been restored since."""
    restore_id, snapshots, position = _parse(purpose, cursor)
    latest = counter_value(connection, "sequence")
    is_ahead = any(at.sequence > latest for at in snapshots)
    if is_ahead or restore_id != counter_value(connection, "era"):
        raise GoneError(
            "This cursor is from before the catalogue was restored or replaced. "
            "Drop what you read with it, and start again without a cursor."
        )
    return snapshots, position


def _parse(purpose: str, cursor: str) -> tuple[object, list[Snapshot], list[Any]]:
    try:
        data = base64.urlsafe_b64decode(cursor + "=" * (-len(cursor) % 4))
        version, restore_id, states, position = json.loads(data[4:])
        if data[:4] != _checksum(purpose, data[4:]) or version != _VERSION:
            raise ValueError(cursor)
        numbers = [sequence for sequence, _ in states] + [
            v for v in position if not isinstance(v, str)
        ]
        if not all(isinstance(number, int) and abs(number) < 2**63 for number in numbers):
            raise ValueError(cursor)
        snapshots = [Snapshot(n, datetime.fromisoformat(time)) for n, time in states]
        return restore_id, snapshots, list(position)
    except (ValueError, TypeError) as error:
        message = (
            "This is not a cursor that the same query gave. Keep the other parameters as they were."
        )
        raise InvalidError("cursor", message) from error


def _checksum(purpose: str, body: bytes) -> bytes:
    return zlib.crc32(purpose.encode(errors="replace") + body).to_bytes(4)
