"""The request log: when each request was made, how long it took, and the response."""

import json
import re
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from gatherer.config.keys.masking import without_credentials, without_named_keys
from gatherer.store.database import BATCH_SIZE, Database, delete_some
from gatherer.store.digests import text_digest
from gatherer.store.documents import archives
from gatherer.store.fetching.links import prune_links
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import blobs, jobs
from gatherer.store.tables.fetching import frontier, run_archives, visits

_SECRET = re.compile(r"auth|cookie|credential|[cx]srf|jwt|key|passw|secret|sess|signature|token")


@dataclass(frozen=True)
class Visit:
    """One attempt to fetch an address, with any redirects."""

    address: str
    started_at: datetime
    seconds: float
    status: int | None = None
    """None if no answer came."""
    headers: tuple[tuple[str, str], ...] = ()
    """The last answer's, with names in lower case. Those that may hold a secret are not stored."""
    redirects: tuple[str, ...] = ()
    peer: str | None = None
    """The IP address that answered. None behind a proxy."""
    sha256: str | None = None
    size: int | None = None
    error: str | None = None
    id: int = 0

    @property
    def final_url(self) -> str:
        return self.redirects[-1] if self.redirects else self.address

    def header(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key == name]


class _ArchivedVisit(NamedTuple):
    """The columns of a run's archived visits, in their stored order."""

    id: int
    address: str
    started_at: datetime
    milliseconds: int
    status: int | None
    headers: str
    redirects: str
    peer: str | None
    digest: str | None
    size: int | None
    fault: str | None


ARCHIVED_VISIT_COLUMNS = _ArchivedVisit._fields


def record_visits(site_id: int, run_id: int, connection: Connection, found: list[Visit]) -> None:
    connection.execute(visits.insert(), [_visit_row(site_id, run_id, each) for each in found])


def _visit_row(site_id: int, run_id: int, visit: Visit) -> dict[str, Any]:
    headers = [(k, without_credentials(v)) for k, v in visit.headers if not _SECRET.search(k)]
    return {
        "site_id": site_id,
        "run_id": run_id,
        "address_digest": text_digest(visit.address),
        "address": visit.address,
        "started_at": visit.started_at,
        "milliseconds": round(visit.seconds * 1000),
        "status": visit.status,
        "headers": json.dumps(headers),
        "redirects": json.dumps(visit.redirects),
        "peer": visit.peer,
        "digest": visit.sha256,
        "size": visit.size,
        "fault": visit.error and "".join(filter(str.isprintable, visit.error)),
    }


def run_visits(
    database: Database, run_id: int, limit: int, after: int | None = None
) -> list[Visit]:
    """A run's visits after an id, in the order that they ended, with keys masked."""
    query = select(visits).where(visits.c.run_id == run_id, visits.c.id > (after or 0))
    with database.reading() as connection:
        # Read the rows first: they are deleted only once their archive exists.
        rows = connection.execute(query.order_by(visits.c.id).limit(limit)).all()
        packed = archives.read_archive(connection, run_id, archives.ArchiveKind.VISITS)
        archived = map(_ArchivedVisit._make, packed)
        later = list(islice((row for row in archived if row.id > (after or 0)), limit))
        found = list(map(_visit_from_row, later or rows))
    return [
        replace(
            visit,
            address=without_named_keys(visit.address),
            redirects=tuple(map(without_named_keys, visit.redirects)),
            headers=tuple((name, without_named_keys(value)) for name, value in visit.headers),
        )
        for visit in found
    ]


def last_download(
    database: Database, site_id: int, address: str, blob_id: int
) -> tuple[Visit | None, int]:
    """The last download of a blob from an address, and how many answers have come since."""
    here = _at(site=site_id, address=text_digest(address))
    with database.reading() as connection:
        for row in _last_with_content(here, blob=blob_id).rows(connection):
            answers = _answers_since(here, visit=row.id).scalar(connection)
            return _visit_from_row(row), answers + (row.archived_answers or 0)
    return None, 0


@sql_template
def _at(*, site: Any, address: Any) -> Any:
    return (visits.c.site_id == site) & (visits.c.address_digest == address)


@sql_template
def _last_with_content(here: Any, *, blob: Any) -> Any:
    digest = select(blobs.c.digest).where(blobs.c.id == blob).scalar_subquery()
    same = select(visits).where(here, visits.c.digest == digest)
    return same.order_by(visits.c.id.desc()).limit(1)


@sql_template
def _answers_since(here: Any, *, visit: Any) -> Any:
    return select(func.count()).where(here, visits.c.id > visit, visits.c.fault.is_(None))


def addresses_visited(connection: Connection, site_id: int, since: datetime) -> set[str]:
    recent = select(visits.c.address).where(visits.c.started_at > since)
    return set(connection.scalars(recent.where(visits.c.site_id + 0 == site_id)))


def prune_visits(connection: Connection, before: datetime, limit: int = BATCH_SIZE) -> int:
    """Delete old visits, ended jobs' frontiers, and links that nothing refers to.

    Deletes about `limit` rows, and returns how many: under `limit` once none is left.
    """
    deleted = delete_some(connection, visits, visits.c.started_at < before, limit)
    if deleted < limit:
        c = run_archives.c
        archived = (c.kind == archives.ArchiveKind.VISITS.value) & (c.newest_at < before)
        deleted += archives.delete_archives(connection, archived, limit - deleted)
    if deleted < limit:
        ended = ~select(jobs.c.id).where(jobs.c.id == frontier.c.job_id).exists()
        deleted += delete_some(connection, frontier, ended, limit - deleted)
    if deleted < limit:
        deleted += prune_links(connection, limit - deleted)
    return deleted


def _visit_from_row(row: Any) -> Visit:
    return Visit(
        row.address,
        row.started_at,
        row.milliseconds / 1000,
        row.status,
        tuple(map(tuple, json.loads(row.headers))),
        tuple(json.loads(row.redirects)),
        row.peer,
        row.digest,
        row.size,
        row.fault,
        row.id,
    )
