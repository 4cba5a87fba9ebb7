"""SQLite's text index writes larger segments, and merges them a little at a time."""

from alembic import op

revision = "0021"
down_revision = "0020"

_SETTINGS = {
    "hashsize": 32 << 20,  # The bytes that it gathers before it writes a segment.
    "crisismerge": 64,  # Above `automerge`, so that no one transaction does a whole merge.
}


def upgrade() -> None:
    if op.get_context().dialect.name == "sqlite":
        for name, value in _SETTINGS.items():
            op.execute(
                f"INSERT INTO product_search (product_search, rank) VALUES ('{name}', {value})"
            )
