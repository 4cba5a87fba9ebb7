"""How far the match index has got, and whether this release can use it."""

from sqlalchemy import Connection

from gatherer.store import preferences

KEYS_VERSION = 6
"""Raise it when a change to the matcher's keys or scores should regroup stored catalogues."""

_NAME = "match_index"


def indexed_sequence(connection: Connection) -> int | None:
    """The sequence number up to which every offer is indexed. None if the index must be rebuilt."""
    saved = preferences.read(connection, _NAME)
    return int(saved["sequence"]) if saved and saved["version"] == KEYS_VERSION else None


def save_indexed_sequence(connection: Connection, sequence: int) -> None:
    preferences.write(connection, _NAME, {"version": KEYS_VERSION, "sequence": sequence})
