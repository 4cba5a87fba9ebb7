"""The versions of each site's mapping."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Select, func, select

from gatherer.store.database import Database
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import mappings, runs
from mapper.products.mapping import Mapping
from mapper.products.mapping_file import dump_mapping, load_stored_mapping


class MappingOrigin(StrEnum):
    """Whether the matcher or an admin made a version."""

    SUGGESTED = "suggested"
    EDITED = "edited"


@dataclass(frozen=True)
class MappingVersion:
    """One saved mapping. The newest is the one in use."""

    version: int
    created_at: datetime
    origin: MappingOrigin
    text: str

    @cached_property
    def mapping(self) -> Mapping:
        return load_stored_mapping(self.text)


def mapping_versions(database: Database, site_id: int) -> list[MappingVersion]:
    """A site's mappings, newest first."""
    with database.reading() as connection:
        rows = _newest_first(site=site_id).rows(connection)
    return [MappingVersion(r.version, r.created_at, MappingOrigin(r.origin), r.body) for r in rows]


@sql_template
def _newest_first(*, site: Any) -> Select[Any]:
    return select(mappings).filter_by(site_id=site).order_by(mappings.c.version.desc())


def site_mapping(
    database: Database, site_id: int, version: int | None = None
) -> MappingVersion | None:
    found = mapping_versions(database, site_id)
    return next((saved for saved in found if version in (None, saved.version)), None)


def newest_version(connection: Connection, site_id: int) -> int:
    """The number of the mapping in use, or 0."""
    newest = select(func.max(mappings.c.version)).where(mappings.c.site_id == site_id)
    return connection.scalar(newest) or 0


def add_mapping(
    connection: Connection, site_id: int, mapping: Mapping, origin: MappingOrigin, now: datetime
) -> int:
    """Save a new version, and return its number."""
    version = newest_version(connection, site_id) + 1
    row = {"created_at": now, "origin": origin.value, "body": dump_mapping(mapping)}
    connection.execute(mappings.insert().values(site_id=site_id, version=version, **row))
    return version


def origin_of_repair(repair: Mapping, earlier: list[MappingVersion]) -> MappingOrigin:
    """A repair counts as edited only if it keeps the admin's edits. `earlier` is newest first."""
    if same := next((saved for saved in earlier if saved.mapping == repair), None):
        return same.origin
    if earlier and _turns_to_cents(earlier[0].mapping, repair):
        return MappingOrigin.EDITED
    records = {part.record for part in repair.parts}
    keeps_rules = earlier and any(part.record in records for part in earlier[0].mapping.parts)
    return earlier[0].origin if keeps_rules else MappingOrigin.SUGGESTED


def _turns_to_cents(old: Mapping, new: Mapping) -> bool:
    """No document shows such a change, so a newer matcher would undo it: it counts as an edit."""

    def sources(mapping: Mapping, *, in_cents: bool) -> set[tuple[str, str]]:
        fields = (field for part in mapping.parts for field in part.fields.items())
        return {(n, r.full_path) for n, rules in fields for r in rules if r.minor_units == in_cents}

    turned = sources(new, in_cents=True) - sources(old, in_cents=True)
    return bool(turned & sources(old, in_cents=False))


def was_never_edited(database: Database, site_id: int) -> bool:
    """Whether the mapping in use is wholly the matcher's, even if an admin saved it."""
    proposed = select(runs.c.proposal).where(
        runs.c.site_id == site_id, runs.c.proposal.is_not(None)
    )
    proposals = set(database.scalars(proposed))
    suggestions: set[str] = set()
    unedited, before = True, None
    for saved in reversed(mapping_versions(database, site_id)):
        is_repair = unedited and saved.text in proposals
        if is_repair and before and _turns_to_cents(before.mapping, saved.mapping):
            is_repair = False
        before = saved
        unedited = saved.origin is MappingOrigin.SUGGESTED or is_repair or saved.text in suggestions
        suggestions |= {saved.text} if unedited else set()
    return unedited
