"""Serves the sample sites on loopback, and gathers them like any others."""

import threading
from contextlib import closing
from datetime import timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from gatherer.admin import views as view_actions
from gatherer.admin.runs import queue_run, queue_samples
from gatherer.config.schedules import Schedule
from gatherer.config.site_settings import SiteSettings
from gatherer.demo import cinema, city_guides, town
from gatherer.demo.comparison import set_up_comparison
from gatherer.demo.files import samples_folder
from gatherer.errors import GathererError
from gatherer.run.queue import Task, open_jobs
from gatherer.sources.agents.runner import sample_values
from gatherer.store import runs, site_sources, sites
from gatherer.store.database import Database
from gatherer.views.plan_file import load_plan
from gatherer.worker.loop import wait_for
from mapper.products.mapping import Defaults

_HISTORY = timedelta(days=14)
_FEEDS = "*.xml", "*.csv", "*.json"
_QUOTES = "/quotes.html"
_MAX_FORM_BYTES = 4096


class _SampleHandler(SimpleHTTPRequestHandler):
    server: "SampleServer"

    def do_GET(self) -> None:
        if self.path.startswith(cinema.PREFIX):
            self._cinema("")
            return
        if self.path.startswith("http://"):
            self._send(city_guides.reply_to(self.path))
            return
        if self.path in self.server.versions:
            self.path = self.server.versions[self.path]
            del self.headers["If-Modified-Since"]  # The versions' files are all of one age.
        super().do_GET()

    def do_POST(self) -> None:
        stated = self.headers.get("Content-Length", "")
        size = min(int(stated), _MAX_FORM_BYTES) if stated.isdecimal() else 0
        self._cinema(self.rfile.read(size).decode("latin-1"))

    def _cinema(self, form: str) -> None:
        self._send(cinema.reply_to(self.path, form, self.headers.get("Cookie", "")))

    def _send(self, reply: cinema.Reply) -> None:
        status, html = reply
        body = html.encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Set-Cookie", f"{cinema.COOKIE}; Path={cinema.PREFIX}")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class SampleServer(ThreadingHTTPServer):
    """Serves the samples on a free loopback port, in the background."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), partial(_SampleHandler, directory=samples_folder()))
        self.address = f"http://127.0.0.1:{self.server_port}/"
        self.versions: dict[str, str] = {}
        """The file that is served now, for each path that has had several."""
        threading.Thread(target=self.serve_forever, name="samples", daemon=True).start()


def gather_samples(database: Database, server: SampleServer) -> None:
    """Register and gather every sample site. Earlier versions are gathered on an earlier clock."""
    address = server.address
    feeds = [feed for pattern in _FEEDS for feed in sorted(samples_folder().glob(pattern))]

    def add(name: str, path: str, settings: SiteSettings) -> sites.Site:
        return sites.add_site(database, name, site_sources.url_source(address + path), settings)

    set_up_comparison(database, _HISTORY)
    past = _HISTORY
    for feed in feeds:
        links = Defaults(base_url=address, link_template=f"https://{feed.stem}.example/p/{{id}}")
        site = add(feed.stem, feed.name, SiteSettings(defaults=links))
        if (feed.parent / "earlier" / feed.name).exists():
            path = f"/{feed.name}"
            server.versions[path] = f"/earlier{path}"
            _gather_earlier(database, site, past)
            past /= 2
            server.versions[path] = path
    daily = SiteSettings(schedule=Schedule("@daily"))
    quotes = add("quotes", _QUOTES[1:], daily)
    days = sorted((samples_folder() / "quotes").glob("*.html"))
    for age, day in zip(reversed(range(len(days))), days, strict=True):
        server.versions[_QUOTES] = f"/quotes/{day.name}"
        if age:
            _gather_earlier(database, quotes, timedelta(days=age))
    add("atelier", "atelier/index.html", SiteSettings())
    add("trodel", "trodel/index.html", SiteSettings())
    cinema.register_cinema_sites(database, address)
    city_guides.register_guides(database, address)
    registered = sorted(sites.all_sites(database), key=lambda site: site.id)
    for site in registered[: len(feeds)]:  # In turn, so that products have the same keys each time.
        _gather(database, site)
    _gather(database, *registered[len(feeds) :])
    town.gather_town(database)
    plan = load_plan((samples_folder() / "cinema" / "plan.xml").read_bytes())
    view_actions.refresh(database, view_actions.save_view(database, plan))
    city_guides.set_places(database)
    city_guides.dismiss_guides(database)
    wait_for(database, *(job.id for job in open_jobs(database)))


def _gather_earlier(database: Database, site: sites.Site, age: timedelta) -> None:
    with closing(Database(database.settings, clock=lambda: database.now() - age)) as past:
        _gather(past, site)


def _gather(database: Database, *together: sites.Site) -> None:
    wait_for(database, *(_queue(database, site) for site in together))
    for site in together:
        run = runs.last_run(database, site.id)
        if run and not run.succeeded:
            raise GathererError(f"the demo site {site.name} could not be gathered: {run.cause}")


def _queue(database: Database, site: sites.Site) -> int:
    if site.parameters:
        return queue_samples(database, site, [sample_values(site)])
    return queue_run(database, Task.GATHER, site)
