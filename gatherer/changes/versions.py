"""A document's stored versions, and the difference between any two of them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Select, select

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.changes.documents import TrackedDocument
from gatherer.errors import GathererError, GoneError, NotFoundError
from gatherer.store.database import Database
from gatherer.store.documents.fetches import FetchedDocument, load_document
from gatherer.store.mappings import site_mapping
from gatherer.store.runs import Run, run_with_id
from gatherer.store.sites import Site
from gatherer.store.tables.changes import document_versions
from gatherer.store.tables.core import blobs, documents
from mapper.diff.comparison import Difference, compare
from mapper.diff.counts import Counts
from mapper.diff.ignore_rules import parse_rules
from mapper.diff.snippets import Snippet, Summary
from mapper.html.page import MAX_PAGE_BYTES
from mapper.products.mapping import Part
from mapper.products.product import time_text

_v = document_versions.c

IS_NEWS = (_v.ordinal > 1) & _v.ignored.is_(None) & _v.outdated.is_(None)
"""SQL condition: the version is known to differ in something that its site does not ignore."""


@dataclass(frozen=True)
class StoredVersion:
    """One version of a document."""

    id: int
    document_id: int
    number: int
    """From 1."""
    seen_at: datetime
    run_id: int
    fetch: FetchedDocument
    kept: bool
    """Whether its raw copy is still stored."""
    counts: Counts | None
    """How it differed from the copy before, under the ignore rules of that time."""
    excerpt: str | None
    summary: Summary
    """Empty for a shop's feed, for markup alone, and if an older release stored it."""
    ignored: bool
    """Whether rules that were added later cover all of the change."""
    is_outdated: bool
    """Whether it is yet to be compared under the present rules."""

    def as_json(self) -> dict[str, Any]:
        """For the API. It leaves the excerpt out, which is the document's own text."""
        return {
            "version": self.number,
            "seen_at": time_text(self.seen_at),
            "run": self.run_id,
            "size": self.fetch.size,
            "kept": self.kept,
            "ignored": self.ignored,
            "levels": self.counts and self.counts.as_json(),
        }


class Comparison(NamedTuple):
    """Two versions, and how they differ."""

    old: StoredVersion
    new: StoredVersion
    difference: Difference


def stored_versions(
    database: Database, document: TrackedDocument, limit: int, before: int | None = None
) -> list[StoredVersion]:
    """Newest first, optionally only those numbered below `before`."""
    query = versions_query().where(_v.document_id == document.id)
    if before is not None:
        query = query.where(_v.ordinal < min(max(before, 0), 2**31 - 1))
    rows = database.rows(query.order_by(_v.ordinal.desc()).limit(limit))
    return list(map(version_from_row, rows))


def latest_changes(
    database: Database, site: Site, limit: int, before: int | None = None, run_id: int | None = None
) -> list[StoredVersion]:
    """A site's versions that are news, or one run's, newest first. `before` is a version's id."""
    ids = select(_v.id).where(_v.run_id == run_id) if run_id else select(_v.id)
    ids = ids.where(_v.site_id == site.id, IS_NEWS, _v.id < (before or 2**62))
    newest = database.scalars(ids.order_by(_v.id.desc()).limit(limit))
    rows = database.rows(versions_query().where(_v.id.in_(newest)).order_by(_v.id.desc()))
    return list(map(version_from_row, rows))


def versions_query() -> Select[Any]:
    joined = document_versions.join(documents).outerjoin(blobs, blobs.c.id == _v.blob_id)
    return select(document_versions, documents.c.address, blobs.c.digest).select_from(joined)


def version_from_row(row: Any) -> StoredVersion:
    snippets, more = json.loads(row.summary) if row.summary else ([], 0)
    return StoredVersion(
        id=row.id,
        document_id=row.document_id,
        number=row.ordinal,
        seen_at=row.seen_at,
        run_id=row.run_id,
        fetch=FetchedDocument(row.address, row.blob_id, row.size, row.charset),
        kept=row.digest is not None,
        counts=Counts.loads(row.counts) if row.counts else None,
        excerpt=row.excerpt,
        summary=Summary([Snippet(*each) for each in snippets], more),
        ignored=bool(row.ignored),
        is_outdated=bool(row.outdated),
    )


def compare_versions(
    database: Database, document: TrackedDocument, old: int | None = None, new: int | None = None
) -> Comparison:
    """Compare under the site's current rules; by default the newest with the one before it."""
    after = _version_numbered(database, document, document.versions if new is None else new)
    if old is None and after.number == 1:
        raise NotFoundError(f"{document.address} has no version before its first to compare with.")
    before = _version_numbered(database, document, after.number - 1 if old is None else old)
    rules = parse_rules(document.site.settings.ignore)
    parts = mapped_parts(database, run_with_id(database, after.run_id))
    try:
        earlier, later = (load_version(database, each, document.site) for each in (before, after))
        found = compare(earlier, later, rules, parts)
    except DocumentError as error:
        raise GathererError(str(error)) from error
    return Comparison(before, after, found)


def mapped_parts(database: Database, run: Run) -> Sequence[Part]:
    saved = run.mapping_version and site_mapping(database, run.site_id, run.mapping_version)
    return saved.mapping.parts if saved else ()


def load_version(database: Database, version: StoredVersion, site: Site) -> Document:
    """Raises GoneError if retention has deleted the raw copy."""
    name = f"Version {version.number} of {version.fetch.address}"
    if not version.kept:
        raise GoneError(f"{name} is past the retention of raw documents, and its copy is gone.")
    if version.fetch.size > MAX_PAGE_BYTES:
        limit = limits.format_size(MAX_PAGE_BYTES)
        raise GathererError(f"{name} is past the limit for a comparison, {limit}.")
    return load_document(database, version.fetch, site.settings.encoding)


def _version_numbered(database: Database, document: TrackedDocument, number: int) -> StoredVersion:
    if not 1 <= number <= document.versions:
        newest = f"Its newest is {document.versions}."
        raise NotFoundError(f"{document.address} has no version {number}. {newest}")
    found = stored_versions(database, document, 1, number + 1)
    if not found or found[0].number != number:
        raise GoneError(f"Version {number} of {document.address} is past its retention.")
    return found[0]
