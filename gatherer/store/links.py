"""Each page's links, stored once per content and the address that they are relative to."""

import hashlib
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import Connection, select

from gatherer.store.database import Database, insert_rows
from gatherer.store.documents import Role
from gatherer.store.fetch_tables import frontier, link_sets, links
from gatherer.store.tables import fetches

_COLUMNS = ("set_id", "position", "target", "host", "kind", "anchor", "nofollow")


class LinkKind(StrEnum):
    """How a document points to another."""

    ANCHOR = "anchor"
    FRAME = "frame"
    FEED = "feed"
    """A `<link rel=alternate>` to XML."""
    NEXT = "next"
    SITEMAP = "sitemap"
    LISTED = "listed"
    """An entry of a sitemap."""


class Link(NamedTuple):
    """One link, with its target absolute and normalised."""

    target: str
    kind: LinkKind
    text: str | None = None
    nofollow: bool = False

    @property
    def host(self) -> str:
        """The target's host name."""
        return urlsplit(self.target).hostname or ""


def save_links(
    connection: Connection, blob_id: int, base: str, role: Role, found: Sequence[Link]
) -> None:
    """Store what a content is and links to. Raises IntegrityError if that is stored already."""
    new = link_sets.insert().values(blob_id=blob_id, base_digest=_digest(base), role=role.value)
    set_id = connection.execute(new.returning(link_sets.c.id)).scalar_one()
    rows = [
        (set_id, at, link.target, link.host, link.kind.value, link.text or None, link.nofollow)
        for at, link in enumerate(found)
    ]
    insert_rows(connection, links, _COLUMNS, rows)


def saved_links(database: Database, blob_id: int, base: str) -> tuple[Role, list[Link]] | None:
    """What `save_links` stored, if it has."""
    query = select(link_sets).filter_by(blob_id=blob_id, base_digest=_digest(base))
    with database.reading() as connection:
        row = connection.execute(query).first()
        return (Role(row.role), _members(connection, row.id)) if row else None


def links_of(database: Database, blob_id: int) -> list[Link]:
    """A content's links in document order, as seen from the first address that gave it."""
    query = select(link_sets.c.id).filter_by(blob_id=blob_id).order_by(link_sets.c.id).limit(1)
    with database.reading() as connection:
        set_id = connection.scalar(query)
        return _members(connection, set_id) if set_id else []


def prune_links(connection: Connection, limit: int) -> int:
    """Delete about `limit` rows for contents that no run or crawl refers to. Returns how many."""
    unused = select(link_sets.c.id).where(
        ~select(fetches.c.id).where(fetches.c.blob_id == link_sets.c.blob_id).exists(),
        ~select(frontier.c.id).where(frontier.c.blob_id == link_sets.c.blob_id).exists(),
    )
    deleted = 0
    for set_id in connection.scalars(unused.limit(limit)).all():
        deleted += connection.execute(links.delete().filter_by(set_id=set_id)).rowcount
        deleted += connection.execute(link_sets.delete().filter_by(id=set_id)).rowcount
        if deleted >= limit:
            break
    return deleted


def _members(connection: Connection, set_id: int) -> list[Link]:
    query = select(links.c.target, links.c.kind, links.c.anchor, links.c.nofollow)
    rows = connection.execute(query.filter_by(set_id=set_id).order_by(links.c.position))
    return [Link(target, LinkKind(kind), text, nofollow) for target, kind, text, nofollow in rows]


def _digest(base: str) -> str:
    return hashlib.sha256(base.encode()).hexdigest()
