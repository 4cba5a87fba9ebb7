"""The versions of each site's mapping."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from sqlalchemy import Connection, func, select

from gatherer.store.database import Database
from gatherer.store.tables import mappings
from mapper.products.mapping import Mapping
from mapper.products.mapping_file import dump_mapping, load_mapping


class Origin(StrEnum):
    """Who made a version."""

    SUGGESTED = "suggested"
    EDITED = "edited"


@dataclass(frozen=True)
class MappingVersion:
    """One saved mapping. The newest is the one in use."""

    version: int
    created_at: datetime
    origin: Origin
    text: str

    @cached_property
    def mapping(self) -> Mapping:
        """The mapping itself."""
        return load_mapping(self.text)


def mapping_versions(database: Database, site_id: int) -> list[MappingVersion]:
    """A site's mappings, newest first."""
    query = select(mappings).filter_by(site_id=site_id).order_by(mappings.c.version.desc())
    with database.reading() as connection:
        rows = connection.execute(query)
        return [MappingVersion(r.version, r.created_at, Origin(r.origin), r.body) for r in rows]


def mapping_of(
    database: Database, site_id: int, version: int | None = None
) -> MappingVersion | None:
    """The mapping in use, or an earlier version."""
    found = mapping_versions(database, site_id)
    return next((saved for saved in found if version in (None, saved.version)), None)


def newest_version(connection: Connection, site_id: int) -> int:
    """The number of the mapping in use, or 0."""
    newest = select(func.max(mappings.c.version)).where(mappings.c.site_id == site_id)
    return connection.scalar(newest) or 0


def add_mapping(
    connection: Connection, site_id: int, mapping: Mapping, origin: Origin, now: datetime
) -> int:
    """Save a new version, and return its number."""
    version = newest_version(connection, site_id) + 1
    connection.execute(
        mappings.insert().values(
            site_id=site_id,
            version=version,
            created_at=now,
            origin=origin.value,
            body=dump_mapping(mapping),
        )
    )
    return version
