"""Runs the pipeline on some documents in a scratch database, to show what a run would store."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from dtd.reading.documents import Document
from gatherer.config.site_settings import (
    FileServerSettings,
    GathererKind,
    HttpSettings,
    SiteSettings,
)
from gatherer.pipeline.runner import run_site
from gatherer.run.leases import acquire_lease
from gatherer.run.queue import Task, enqueue, open_jobs
from gatherer.store import extractors, mappings, runs, sites
from gatherer.store.blob_storage import blobs
from gatherer.store.database import Database
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument, record_fetches
from gatherer.store.run_reports import RunReport, RunTally
from gatherer.store.runs import Run, RunStatus
from gatherer.store.scratch_database import scratch_database
from gatherer.store.site_sources import SiteSource
from gatherer.store.sites import Site
from mapper.products.mapping import Mapping

_MAX_SECONDS = 30


@dataclass(frozen=True)
class Trial:
    """A run that has ended, with the scratch database that holds its products and tables."""

    database: Database
    site: Site
    run: Run


@contextmanager
def trial_run(
    installation: Database,
    source: SiteSource,
    settings: SiteSettings,
    documents: Sequence[tuple[Document, DocumentRole]],
    mapping: Mapping | None = None,
) -> Iterator[Trial]:
    """Nothing is fetched, and the installation is only read. A slow run is cancelled."""
    settings = replace(
        settings,
        gatherer=GathererKind.META,
        schedule=None,
        http=HttpSettings(),
        file_server=FileServerSettings(),
    )
    with scratch_database(installation.now) as database:
        site = sites.add_site(database, "preview", replace(source, upload_id=None), settings)
        _hold(database, site, documents)
        now = database.now()
        with database.writing() as connection:
            if name := settings.extractor:
                extractor = extractors.extractor_named(installation, name).extractor
                extractors.add_extractor(connection, name, extractor, None, now)
            if mapping:
                origin = mappings.MappingOrigin.EDITED
                mappings.add_mapping(connection, site.id, mapping, origin, now)
            enqueue(connection, Task.REMAP, site.id, now)
        yield Trial(database, *_run(database, site))


def _hold(
    database: Database, site: Site, documents: Sequence[tuple[Document, DocumentRole]]
) -> None:
    """Store the documents as those of a held run, which a re-map reads as a first run would."""
    fetches = []
    for document, role in documents:
        data = b"".join(document.chunks())
        blob_id = blobs.store_file(database, data, blobs.file_digest(data))
        fetch = FetchedDocument(document.name, blob_id, len(data), document.charset, role=role)
        fetches.append(replace(fetch, final_url=document.final_url))
    now = database.now()
    with database.writing() as connection:
        run_id = runs.start_run(connection, site.id, Task.GATHER.value, now)
        record_fetches(connection, site.id, run_id, fetches)
        runs.end_run(connection, run_id, RunStatus.HELD, now, RunTally(), RunReport())


def _run(database: Database, site: Site) -> tuple[Site, Run]:
    lease = acquire_lease(database, open_jobs(database, site.id)[0])
    assert lease
    timer = threading.Timer(_MAX_SECONDS, lease.interrupt, kwargs={"cancel": True})
    timer.start()
    try:
        run_site(lease)
    finally:
        timer.cancel()
    run = runs.last_run(database, site.id)
    assert run
    return sites.site_named(database, site.name), run
