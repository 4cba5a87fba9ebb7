"""The demo: sample shops on a loopback server, gathered like any others."""

import threading
from datetime import timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from gatherer import actions
from gatherer.errors import GathererError
from gatherer.jobs.queue import Task, open_jobs
from gatherer.jobs.worker import wait_for
from gatherer.store import runs, sites
from gatherer.store.database import Database
from gatherer.store.site_options import Options
from mapper.products.mapping import Defaults

_HISTORY = timedelta(days=14)


def samples_folder() -> Path:
    """`samples/`, which a wheel has inside this package and a checkout has beside it."""
    package = Path(__file__).parent
    return package / "samples" if (package / "samples").is_dir() else package.parent / "samples"


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve_shops() -> ThreadingHTTPServer:
    """Serve the sample shops on a free loopback port, in the background."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=samples_folder()))
    threading.Thread(target=server.serve_forever, name="sample-shops", daemon=True).start()
    return server


def gather_shops(database: Database, address: str) -> None:
    """Register and gather every sample shop. One with an earlier feed gets that as its history."""
    options = Options(Defaults(base_url=address))
    past = Database(database.settings, clock=lambda: database.now() - _HISTORY)
    for feed in sorted(samples_folder().glob("*.xml")):
        source = sites.url_source(address + feed.name)
        if (feed.parent / "earlier" / feed.name).exists():
            earlier = sites.url_source(f"{address}earlier/{feed.name}")
            site = sites.add_site(past, feed.stem, earlier, options)
            _gather(past, site)
            sites.change_site(database, site, source, options)
        else:
            site = sites.add_site(database, feed.stem, source, options)
        _gather(database, site)
    past.close()
    for job in open_jobs(database):
        wait_for(database, job.id)


def _gather(database: Database, site: sites.Site) -> None:
    wait_for(database, actions.request(database, Task.GATHER, site))
    run = runs.last_run(database, site.id)
    if run and not run.succeeded:
        raise GathererError(f"the demo shop {site.name} could not be gathered: {run.cause}")
