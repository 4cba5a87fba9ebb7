"""How far the match index has got, and whether this release can use it."""

from sqlalchemy import Connection

from gatherer.catalog.groups.matching.blocking import KEYS_VERSION
from gatherer.store import preferences

_NAME = "match_index"


def indexed_sequence(connection: Connection) -> int | None:
    """The sequence number up to which every offer is indexed. None if the index must be rebuilt."""
    saved = preferences.read(connection, _NAME)
    return int(saved["sequence"]) if saved and saved["version"] == KEYS_VERSION else None


def save_indexed_sequence(connection: Connection, sequence: int) -> None:
    preferences.write(connection, _NAME, {"version": KEYS_VERSION, "sequence": sequence})
