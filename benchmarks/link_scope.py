"""Times the update of places on stored pages with 100,000 and 1,000,000 links.

    python benchmarks/link_scope.py [LINKS...]

Each site has 10 pages of 100 links, all to pages of other sites: half to its nine neighbours in
one of ten cities, and half to anywhere. So a page is of the same shape at every size.
The pages are stored as a crawl stores them, and the job is the one that `gatherer geo update` does.
"""

import hashlib
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

from gatherer.admin import places
from gatherer.config.installation import InstallationSettings
from gatherer.geo.store.scopes import Policy, list_pages
from gatherer.run.leases import acquire_lease
from gatherer.run.queue import open_jobs
from gatherer.store import runs, site_sources, sites
from gatherer.store.blob_storage import blobs
from gatherer.store.database import Database
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument, record_fetches
from gatherer.store.fetching.links import Link, LinkKind, save_links
from gatherer.store.run_reports import RunReport, RunTally
from gatherer.worker.tasks import run_job
from mapper.places.gazetteer import Gazetteer
from mapper.places.scope import Criteria

PAGES, LINKS, NEIGHBOURHOOD = 10, 100, 10


def store_sites(database: Database, count: int) -> None:
    gazetteer, rng = Gazetteer.built_in(), random.Random(1)
    regions = gazetteer.children(gazetteer.place("PT"))
    cities = [city for region in regions[:5] for city in gazetteer.children(region)[:2]]
    file = database.settings.data / "page.html"
    for number in range(count):
        host, first = f"site{number}.example", number - number % NEIGHBOURHOOD
        site = sites.add_site(database, host, site_sources.url_source(f"http://{host}/0"))
        places.set_host(database, host, cities[number // NEIGHBOURHOOD % len(cities)].key)
        near, far = (
            [f"http://site{n}.example/{page}" for n in some if n != number for page in range(PAGES)]
            for some in (range(first, first + NEIGHBOURHOOD), range(count))
        )
        fetches = []
        for page in range(PAGES):
            targets = set(rng.sample(near, LINKS // 2))
            while len(targets) < LINKS:
                targets.add(rng.choice(far))
            html = "".join(f'<p><a href="{url}">Read on</a>' for url in sorted(targets)).encode()
            file.write_bytes(html)
            blob_id = blobs.store_file(database, file, hashlib.sha256(html).hexdigest())
            fetches.append(
                FetchedDocument(f"http://{host}/{page}", blob_id, len(html), role=DocumentRole.PAGE)
            )
            with database.writing() as connection:
                links = [Link(url, LinkKind.ANCHOR) for url in sorted(targets)]
                save_links(connection, blob_id, fetches[-1].address, DocumentRole.PAGE, links)
        with database.writing() as connection:
            run_id = runs.start_run(connection, site.id, "gather", database.now())
            record_fetches(connection, site.id, run_id, fetches)
            ended = runs.RunStatus.PUBLISHED, database.now(), RunTally(), RunReport()
            runs.end_run(connection, run_id, *ended)


def timed(database: Database) -> str:
    start = time.process_time()
    run_job(acquire_lease(database, open_jobs(database)[0]))
    return f"{time.process_time() - start:.2f} s"


def measure(links: int, database: Database) -> str:
    count = links // (PAGES * LINKS)
    store_sites(database, count)
    first = timed(database)
    places.set_policy(database, Policy(Criteria(top=1)))
    again = timed(database)
    places.update(database)
    idle = timed(database)
    pages = [
        p for n in range(count) for p in list_pages(database, Gazetteer.built_in(), n + 1, PAGES)
    ]
    scoped = sum(bool(page.scope.links) for page in pages)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return (
        f"{links:,} links: first update {first}, new criteria {again}, nothing new {idle} of CPU; "
        f"{scoped:,} of {len(pages):,} pages have a scope from links; peak memory {peak} MB"
    )


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or (100_000, 1_000_000)):
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(size, Database(InstallationSettings(Path(scratch)))))
