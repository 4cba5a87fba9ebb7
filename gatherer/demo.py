"""The demo: sample sites on a loopback server, gathered like any others."""

import threading
from contextlib import closing
from datetime import timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from gatherer import actions, demo_cinema, demo_places, demo_town
from gatherer.agents.trying import samples_of
from gatherer.demo_files import samples_folder
from gatherer.errors import GathererError
from gatherer.jobs.queue import Task, open_jobs
from gatherer.jobs.worker import wait_for
from gatherer.schedules import Schedule
from gatherer.store import runs, sites
from gatherer.store.database import Database
from gatherer.store.site_options import Options
from gatherer.views import actions as view_actions
from gatherer.views.plan_file import load_plan
from mapper.products.mapping import Defaults

_HISTORY = timedelta(days=14)
_QUOTES = "/quotes.html"
_MOST_FORM_BYTES = 4096


class _Handler(SimpleHTTPRequestHandler):
    server: "SampleServer"

    def do_GET(self) -> None:
        if self.path.startswith(demo_cinema.PREFIX):
            self._cinema("")
            return
        if self.path.startswith("http://"):
            self._send(demo_places.reply_to(self.path))
            return
        if self.path in self.server.versions:
            self.path = self.server.versions[self.path]
            del self.headers["If-Modified-Since"]  # The versions' files are all of one age.
        super().do_GET()

    def do_POST(self) -> None:
        stated = self.headers.get("Content-Length", "")
        size = min(int(stated), _MOST_FORM_BYTES) if stated.isdecimal() else 0
        self._cinema(self.rfile.read(size).decode("latin-1"))

    def _cinema(self, form: str) -> None:
        self._send(demo_cinema.reply_to(self.path, form, self.headers.get("Cookie", "")))

    def _send(self, reply: demo_cinema.Reply) -> None:
        status, html = reply
        body = html.encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Set-Cookie", f"{demo_cinema.COOKIE}; Path={demo_cinema.PREFIX}")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class SampleServer(ThreadingHTTPServer):
    """Serves the samples on a free loopback port, in the background."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=samples_folder()))
        self.address = f"http://127.0.0.1:{self.server_port}/"
        self.versions: dict[str, str] = {}
        """The file that is served now, for each path that has had several."""
        threading.Thread(target=self.serve_forever, name="samples", daemon=True).start()


def gather_samples(database: Database, server: SampleServer) -> None:
    """Register and gather every sample site. Earlier versions are gathered on an earlier clock."""
    address, feeds = server.address, sorted(samples_folder().glob("*.xml"))
    options = Options(Defaults(base_url=address))
    for feed in feeds:
        site = sites.add_site(database, feed.stem, sites.url_source(address + feed.name), options)
        if (feed.parent / "earlier" / feed.name).exists():
            path = f"/{feed.name}"
            server.versions[path] = f"/earlier{path}"
            _gather_earlier(database, site, _HISTORY)
            server.versions[path] = path
    daily = Options(schedule=Schedule("@daily"))
    quotes = sites.add_site(database, "quotes", sites.url_source(address + _QUOTES[1:]), daily)
    days = sorted((samples_folder() / "quotes").glob("*.html"))
    for age, day in zip(reversed(range(len(days))), days, strict=True):
        server.versions[_QUOTES] = f"/quotes/{day.name}"
        if age:
            _gather_earlier(database, quotes, timedelta(days=age))
    sites.add_site(database, "atelier", sites.url_source(f"{address}atelier/index.html"))
    demo_cinema.register_cinema_sites(database, address)
    demo_places.register_guides(database, address)
    for site in sorted(sites.all_sites(database), key=lambda site: site.id):
        _gather(database, site)
    demo_town.gather_town(database)
    plan = load_plan((samples_folder() / "cinema" / "plan.xml").read_bytes())
    view_actions.refresh(database, view_actions.save_view(database, plan))
    demo_places.set_places(database)
    wait_for(database, *(job.id for job in open_jobs(database)))


def _gather_earlier(database: Database, site: sites.Site, age: timedelta) -> None:
    with closing(Database(database.settings, clock=lambda: database.now() - age)) as past:
        _gather(past, site)


def _gather(database: Database, site: sites.Site) -> None:
    if site.parameters:
        wait_for(database, actions.keep_samples(database, site, [samples_of(site)]))
    else:
        wait_for(database, actions.request(database, Task.GATHER, site))
    run = runs.last_run(database, site.id)
    if run and not run.succeeded:
        raise GathererError(f"the demo site {site.name} could not be gathered: {run.cause}")
