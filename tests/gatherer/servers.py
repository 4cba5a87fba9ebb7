"""Pages for the local server, and a site that is collected without the rest of a run."""

import ssl
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from gatherer.config.site_settings import CrawlSettings, HttpSettings, SiteSettings
from gatherer.errors import GathererError
from gatherer.fetch.client import Client
from gatherer.fetch.context import FetchContext
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.timeouts import Timeouts
from gatherer.run.queue import Task, enqueue
from gatherer.run.readings import ReadingCache
from gatherer.sources.web_collector import crawl_site
from gatherer.store import site_sources, sites
from gatherer.store.documents.cache import DocumentCache
from gatherer.store.documents.fetches import DocumentRole
from gatherer.store.fetching.visits import run_visits
from tests.shops import ShopServer, feed, item, lease_next_job

QUICK = Timeouts(back_off_seconds=0.002, default_delay_seconds=0, quiet_seconds=0)


def html(*links, head="", title="Shop"):
    body = "".join(f'<a href="{link}">to {link}</a>' for link in links)
    return f"<!DOCTYPE html><html><head><title>{title}</title>{head}</head><body>{body}".encode()


def stock(name, next_page=None):
    link = f'<link rel="next" href="{next_page}"/>' if next_page else ""
    return feed(item(name, f"Thing {name}")).replace(b"</products>", f"{link}</products>".encode())


def sitemap(*urls, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    return (
        f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'.encode()
    )


def answer(status, body=b"", headers=None):
    return lambda handler: handler.answer(status, body, headers)


def redirect(location, status=302):
    return answer(status, headers={"Location": location})


def in_turn(*pages):
    """Gives each answer once, and the last one from then on."""
    left = list(pages)
    return lambda handler: (left.pop(0) if left[1:] else left[0])(handler)


def asked(server):
    """The paths that were asked for since the last call, robots.txt apart."""
    paths = [path for path, _ in server.requests if path != "/robots.txt"]
    server.requests.clear()
    return paths


@contextmanager
def secure_server(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with ShopServer() as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def store(client, url, *, trusted, role=DocumentRole.DATA):
    with client.fetch(FetchRequest(url, trusted=trusted)) as response:
        return response.store(role)


class WebSite:
    """A site whose runs only collect. Every host name stands for this machine."""

    def __init__(self, database, folder, url, name="shop", http=None, crawl=None, **options):
        options = SiteSettings(
            http=HttpSettings(**http or {}), crawl=CrawlSettings(**crawl or {}), **options
        )
        self.database, self.folder = database, folder
        self.site = sites.add_site(database, name, site_sources.url_source(url), options)
        self.timeouts, self.resolver = QUICK, lambda _: ["127.0.0.1"]
        self.previous, self.runs, self.scheduled = [], 0, False
        self.lease, self.stopped = None, threading.Event()
        self.also_typed = []
        """URLs on other local ports that stand for public hosts, so that the guard lets them be."""

    def change(self, **crawl):
        options = replace(self.site.settings, crawl=CrawlSettings(**crawl))
        self.site = replace(self.site, settings=options)

    def context(self):
        """A new run, which ends the one before."""
        database, site = self.database, self.site
        if self.lease:
            self.lease.finish()
        with database.writing() as connection:
            enqueue(connection, Task.GATHER, site.id, database.now(), scheduled=self.scheduled)
        self.lease = lease_next_job(database, f"site {site.id}")
        self.lease.stopped = self.stopped
        self.runs += 1
        scratch = Path(tempfile.mkdtemp(dir=self.folder))
        run = (
            self.lease,
            site,
            self.runs,
            Task.GATHER,
            database.now(),
            DocumentCache(database, scratch),
            ReadingCache(self.lease, site.id, scratch),
        )
        return FetchContext(
            *run,
            scratch,
            pending_move=None,
            correcting=False,
            log_step=lambda _: None,
            previous=self.previous,
        )

    @contextmanager
    def client(self, context=None):
        context = context or self.context()
        opened = Client.for_run(context, timeouts=self.timeouts, resolver=self.resolver)
        with context.lease.stoppable(), opened as client:
            for url in self.also_typed:
                client.http.trust(url)
            yield client

    def collect(self):
        context = self.context()
        with self.client(context) as client:
            self.collected = crawl_site(client, context)
        self.previous = self.collected.fetches
        return self.collected

    def paths(self, role=DocumentRole.DATA):
        """Collect, and give the paths of the documents in one role."""
        return ["/" + f.address.split("/", 3)[3] for f in self.collect().fetches if f.role is role]

    def failure(self):
        with pytest.raises(GathererError) as caught:
            self.collect()
        return str(caught.value)

    def visits(self):
        return run_visits(self.database, self.runs, 1000)
