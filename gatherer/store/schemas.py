"""Each site's structure tree, and the versions of its schema."""

import json
import zlib
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from dtd.errors import DocumentError
from gatherer.store.database import Database
from gatherer.store.tables.core import document_trees, learned, schemas

if TYPE_CHECKING:
    from dtd.inference.structure import StructureTree


@dataclass(frozen=True)
class SchemaVersion:
    """One version of a site's schema."""

    version: int
    created_at: datetime
    dtd: str
    changes: list[str]
    """How it differs from the version before, in plain words."""
    packed_tree: bytes

    @cached_property
    def tree(self) -> "StructureTree":
        return _unpacked(self.packed_tree)


def _unpacked(packed: bytes) -> "StructureTree":
    from dtd.inference.structure import StructureTree

    return StructureTree.loads(zlib.decompress(packed))


def site_schema(
    database: Database, site_id: int, version: int | None = None
) -> SchemaVersion | None:
    query = select(schemas).where(schemas.c.site_id == site_id)
    if version is not None:
        query = query.where(schemas.c.version == max(min(version, 2**31 - 1), 0))
    row = database.first_row(query.order_by(schemas.c.version.desc()).limit(1))
    if row is None:
        return None
    return SchemaVersion(row.version, row.created_at, row.dtd, json.loads(row.changes), row.tree)


def schema_history(database: Database, site_id: int) -> list[tuple[int, datetime, list[str]]]:
    """Each version's number, time and changes, newest first."""
    query = select(schemas.c.version, schemas.c.created_at, schemas.c.changes)
    rows = database.rows(query.filter_by(site_id=site_id).order_by(schemas.c.version.desc()))
    return [(version, created, json.loads(changes)) for version, created, changes in rows]


def save_schema(
    connection: Connection,
    site_id: int,
    schema: SchemaVersion,
    blob_ids: set[int],
    *,
    relearned: bool,
) -> None:
    """Store a schema and the blobs newly learned. If `relearned`, they replace the earlier ones."""
    key = {"site_id": site_id, "version": schema.version}
    connection.execute(schemas.delete().filter_by(**key))
    row = {"created_at": schema.created_at, "dtd": schema.dtd, "tree": schema.packed_tree}
    connection.execute(schemas.insert().values(changes=json.dumps(schema.changes), **key, **row))
    if relearned:
        connection.execute(learned.delete().filter_by(site_id=site_id))
    if blob_ids:
        connection.execute(learned.insert(), [{"site_id": site_id, "blob_id": b} for b in blob_ids])


def learned_blobs(database: Database, site_id: int) -> set[int]:
    return set(database.scalars(select(learned.c.blob_id).filter_by(site_id=site_id)))


def save_document_tree(
    connection: Connection, site_id: int, digest: str, tree: "StructureTree"
) -> None:
    """Store the tree of the documents that `digest` stands for, in place of the site's last."""
    connection.execute(document_trees.delete().filter_by(site_id=site_id))
    packed = zlib.compress(tree.dumps())
    connection.execute(document_trees.insert().values(site_id=site_id, digest=digest, tree=packed))


def current_tree(database: Database, site_id: int) -> "StructureTree | None":
    """The tree of the documents that the site last published, with value statistics.

    A schema's own tree adds up every run, and has none. None if no run has stored one yet.
    """
    from dtd.inference.structure import has_profiles

    tree = _readable(database.scalar(select(document_trees.c.tree).filter_by(site_id=site_id)))
    return tree if tree and tree.originals and has_profiles(tree) else None


def document_tree(database: Database, site_id: int, digest: str) -> "StructureTree | None":
    """None if the stored tree is of other documents, or is damaged."""
    query = select(document_trees.c.tree).filter_by(site_id=site_id, digest=digest)
    return _readable(database.scalar(query))


def _readable(packed: bytes | None) -> "StructureTree | None":
    try:
        return _unpacked(packed) if packed else None
    except (zlib.error, DocumentError):
        return None
