"""Each page's links, per blob and base address. A later version is stored as a delta."""

import json
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from sqlalchemy import Connection, bindparam, select

from gatherer.store.blob_storage import deltas
from gatherer.store.database import Database, insert_row, insert_rows
from gatherer.store.digests import text_digest
from gatherer.store.documents.fetches import DocumentRole
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import blobs, fetches
from gatherer.store.tables.fetching import frontier, link_sets, links

_COLUMNS = ("set_id", "position", "target", "host", "kind", "anchor", "nofollow")
_LOCK_SET = link_sets.update().filter_by(id=bindparam("set_id")).values(role=link_sets.c.role)
_DIGEST_LENGTH = 12
"""It only has to tell apart the addresses of one content. Older rows have all 64 digits."""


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
    GUESS = "guess"
    """An address that embedded state implies. Its text names the pattern that it was built by."""


_KINDS = {kind.value: kind for kind in LinkKind}


class Link(NamedTuple):
    """One link, with its target absolute and normalised."""

    target: str
    kind: LinkKind
    text: str | None = None
    nofollow: bool = False

    @property
    def host(self) -> str:
        return _host_of(self.target)


@lru_cache(maxsize=4096)  # Most links are in the menus of every page.
def _host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def save_links(
    connection: Connection, blob_id: int, base: str, role: DocumentRole, found: Sequence[Link]
) -> None:
    """Store a blob's role and links. Raises IntegrityError if they are stored already."""
    digest = text_digest(base)[:_DIGEST_LENGTH]
    row = {"blob_id": blob_id, "base_digest": digest, "role": role.value}
    if found and (earlier := _base_set(connection, blob_id)):
        connection.execute(link_sets.insert(), row | _delta_columns(connection, earlier, found))
        return
    set_id = insert_row(connection, link_sets, **row)
    rows = [
        (set_id, at, link.target, link.host, link.kind.value, link.text or None, link.nofollow)
        for at, link in enumerate(found)
    ]
    insert_rows(connection, links, _COLUMNS, rows)


def saved_links(
    database: Database, blob_id: int, base: str
) -> tuple[DocumentRole, list[Link]] | None:
    digest = text_digest(base)
    query = _set_of(blob=blob_id, digests=[digest, digest[:_DIGEST_LENGTH]])
    with database.reading() as connection:
        rows = query.rows(connection)
        return (DocumentRole(rows[0].role), _load_links(connection, rows[0])) if rows else None


@sql_template
def _set_of(*, blob: Any, digests: Any) -> Any:
    c = link_sets.c
    return select(link_sets).where(c.blob_id == blob, c.base_digest.in_(digests))


@sql_template
def _links_of(*, link_set: Any) -> Any:
    query = select(links.c.target, links.c.kind, links.c.anchor, links.c.nofollow)
    return query.where(links.c.set_id == link_set).order_by(links.c.position)


@sql_template
def _first_set_of_base(*, blob: Any) -> Any:
    base = select(blobs.c.base_id).where(blobs.c.id == blob).scalar_subquery()
    return select(link_sets).where(link_sets.c.blob_id == base).order_by(link_sets.c.id).limit(1)


@sql_template
def _set_with(*, set_id: Any) -> Any:
    return select(link_sets).where(link_sets.c.id == set_id)


def prune_links(connection: Connection, limit: int) -> int:
    """Delete about `limit` rows for blobs that no run or crawl refers to. Returns how many."""
    later = link_sets.alias()
    unused = select(link_sets.c.id).where(
        ~select(later.c.id).where(later.c.base_id == link_sets.c.id).exists(),
        ~select(fetches.c.id).where(fetches.c.blob_id == link_sets.c.blob_id).exists(),
        ~select(frontier.c.id).where(frontier.c.blob_id == link_sets.c.blob_id).exists(),
    )
    deleted = 0
    for set_id in connection.scalars(unused.limit(limit)).all():
        _lock_set(connection, set_id)
        if connection.scalar(select(later.c.id).filter_by(base_id=set_id).limit(1)):
            continue
        deleted += connection.execute(links.delete().filter_by(set_id=set_id)).rowcount
        deleted += connection.execute(link_sets.delete().filter_by(id=set_id)).rowcount
        if deleted >= limit:
            break
    return deleted


def _base_set(connection: Connection, blob_id: int) -> Any:
    """The link set, itself without a base, of the version that a blob is stored against."""
    for row in _first_set_of_base(blob=blob_id).rows(connection):
        if _lock_set(connection, set_id := row.base_id or row.id):
            return _set_with(set_id=set_id).rows(connection)[0]
    return None


def _lock_set(connection: Connection, set_id: int) -> bool:
    """Lock a set, so that it is not pruned while a new one refers to it. False if it is gone."""
    return bool(connection.execute(_LOCK_SET, {"set_id": set_id}).rowcount)


def _delta_columns(connection: Connection, earlier: Any, found: Sequence[Link]) -> dict[str, Any]:
    """The columns that store links as a delta from an earlier set, or whole if that is better."""
    old, new = _dumps(_load_links(connection, earlier)), _dumps(found)
    if old == new:
        return {"base_id": earlier.id}
    delta, whole = deltas.compress(new, old), deltas.compress(new)
    is_small = len(delta) * 2 < len(whole)
    return {"base_id": earlier.id, "packed": delta} if is_small else {"packed": whole}


def _dumps(found: Sequence[Link]) -> bytes:
    rows = [(link.target, link.kind, link.text or None, link.nofollow) for link in found]
    return json.dumps(rows, separators=(",", ":")).encode()


def _load_links(connection: Connection, link_set: Any) -> list[Link]:
    earlier = b""
    if link_set.base_id:
        (base,) = _set_with(set_id=link_set.base_id).rows(connection)
        found = _load_links(connection, base)
        if not link_set.packed:
            return found
        earlier = _dumps(found)
    if link_set.packed:
        rows = json.loads(deltas.decompress(link_set.packed, earlier))
    else:
        rows = _links_of(link_set=link_set.id).rows(connection)
    return [Link(target, _KINDS[kind], text, nofollow) for target, kind, text, nofollow in rows]
