"""Feeds, a server for them, and shorthand for gathering."""

import hashlib
import json
import threading
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape

from gatherer.admin.mappings import save_mapping
from gatherer.admin.names import set_alias
from gatherer.admin.runs import queue_run
from gatherer.catalog.offers import export
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.config.site_settings import SiteSettings
from gatherer.run.leases import acquire_lease
from gatherer.run.queue import Task, enqueue, open_jobs, startable_jobs
from gatherer.store import mappings, runs, site_sources, sites
from gatherer.worker.loop import wait_for
from mapper.products.mapping import Rule


def item(id, title, price="10.00 EUR", **more):
    return {"id": id, "title": title, "price": price, **more}


def feed(*items):
    """A plain catalogue."""
    records = (
        "".join(f"<{tag}>{escape(str(text))}</{tag}>" for tag, text in fields.items() if text)
        for fields in items
    )
    body = "".join(f"<product>{record}</product>\n" for record in records)
    return f"<products>\n{body}</products>\n".encode()


def gtin(number):
    body = f"2{number:011d}"
    return body + str(-sum(int(d) * (3 if at % 2 else 1) for at, d in enumerate(body)) % 10)


KITCHEN = (
    item("K1", "Steel kettle", "34.90 EUR", brand="Fjellby", category="Kitchen > Kettles"),
    item("K2", "Iron pan", "54.00 EUR", brand="Fjellby", category="Kitchen > Pans"),
    item("K3", "Enamel mug", "9.50 EUR", brand="Northlight", category="Kitchen > Mugs"),
    item("K4", "Desk lamp", "64.00 EUR", brand="Lumo", category="Home"),
)


def _shirt(id, colour, size, price, stock="in stock", **more):
    fields = {"item_group_id": "S", "colour": colour, "size": size, "availability": stock}
    return item(id, "Linen shirt", f"{price} EUR", **fields, material="Linen", **more)


CLOTHES = feed(
    _shirt("S1", "Blue", "S", "19.00", "out of stock"),
    _shirt("S2", "Blue", "M", "24.00", gtin=gtin(1)),
    _shirt("S3", "Red/White", "L", "22.00", regular_price="30.00 EUR"),
    item("T1", "Scarf", "9.99 EUR", colour="BLUE", material="80% Wool", condition="used"),
    item("T2", "Belt", "120.00 EUR", colour="Écru", size="100%", condition="new"),
)


def eventually(condition, seconds=60):
    """Wait for something that another thread or process does."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def lease_next_job(database, subject=None):
    """Take the oldest job that can start, or the oldest with one subject."""
    found = startable_jobs(open_jobs(database), database.now(), {subject} if subject else None)
    return next(filter(None, (acquire_lease(database, job) for job in found)), None)


def stalling(server, page):
    """A page that is not sent until the server's `release` is set."""
    return lambda handler: server.release.wait(60) and handler.answer(200, page)


class Clock:
    """Moves a millisecond each time it is read, and as far as a test says."""

    def __init__(self):
        self.time = datetime(2030, 1, 1, tzinfo=UTC)

    def __call__(self):
        self.time += timedelta(milliseconds=1)
        return self.time

    def advance(self, **span):
        self.time += timedelta(**span)


class ShopServer(ThreadingHTTPServer):
    """Serves `pages`: bytes with an ETag, or a function that writes its own answer."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages = {}
        self.requests = []
        self.release = threading.Event()

    def asked(self, path):
        return sum(asked == path for asked, _ in self.requests)

    def url(self, path):
        return f"http://127.0.0.1:{self.server_port}{path}"

    def handle_error(self, request, client_address):
        """A client that hangs up is part of several tests."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        page = self.server.pages.get(self.path)
        if page is None:
            self.answer(404, b"not here")
        elif callable(page):
            page(self)
        else:
            etag = f'"{hashlib.sha256(page).hexdigest()[:12]}"'
            fresh = self.headers["If-None-Match"] == etag
            self.answer(304 if fresh else 200, b"" if fresh else page, {"ETag": etag})

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.do_GET()

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Installation:
    def __init__(self, database, server):
        self.database, self.server = database, server

    def site(self, name="shop"):
        return sites.site_named(self.database, name)

    def add(self, name="shop", **options):
        source = site_sources.url_source(self.server.url(f"/{name}"))
        return sites.add_site(self.database, name, source, SiteSettings(**options))

    def gather(self, page=None, name="shop"):
        """Put up a page, gather it, and return the run."""
        if page is not None:
            self.server.pages[f"/{name}"] = page
        if name not in [site.name for site in sites.all_sites(self.database)]:
            self.add(name)
        queue_run(self.database, Task.GATHER, self.site(name))
        return self.settle(name)

    def edit(self, name="shop", **rules):
        """Give some fields of a site's mapping another rule, or another path."""
        site = self.site(name)
        mapping = mappings.site_mapping(self.database, site.id).mapping
        own = {field: (Rule(r) if isinstance(r, str) else r,) for field, r in rules.items()}
        part = replace(mapping.parts[0], fields=mapping.parts[0].fields | own)
        save_mapping(self.database, site, replace(mapping, parts=(part,)))

    def queue_remap(self, name="shop"):
        """Have a site's documents rewritten, under an alias that changes no product."""
        set_alias(self.database, "brand", "a", "b")
        with self.database.writing() as connection:
            enqueue(connection, Task.REMAP, self.site(name).id, self.database.now(), published=True)

    def settle(self, name="shop"):
        """Do every waiting job, and return the site's last run."""
        site_id = self.site(name).id
        while job := next(startable_jobs(open_jobs(self.database), self.database.now()), None):
            wait_for(self.database, job.id)
        return runs.last_run(self.database, site_id)

    def products(self, as_of=None):
        return [json.loads(line) for line in export(self.database, "jsonl", None, as_of)]

    def prices(self, as_of=None):
        rows = self.products(as_of)
        prices = {row["id"]: row["price"] for row in rows}
        assert len(prices) == len(rows), "a product is listed twice"
        return prices

    def found(self, text="", **filters):
        page = search(self.database, Query(text, **filters), limit=500)
        return [stored.product.id for stored in page.items]
