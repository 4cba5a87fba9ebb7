"""Fills an installation with sites in every kind of trouble, and with many that are fine."""

from gatherer.admin.runs import queue_run
from gatherer.config.site_settings import SiteSettings
from gatherer.run.queue import Task, open_jobs
from gatherer.store import site_sources, sites
from gatherer.worker.loop import wait_for
from tests.shops import feed, item

LONG_NAME = (
    "the-very-long-name-of-a-wholesaler-of-garden-furniture-and-outdoor-kitchens.example-north"
)
LONG_PATH = "/exports/" + "comparison-engines/" * 9 + "каталог-товаров.xml?format=long&language=ru"


def lamps(count=12, price="{}.90 EUR", **more):
    numbers = range(20, 20 + count)
    return feed(*(item(f"L{n}", f"Brass lamp no. {n}", price.format(n), **more) for n in numbers))


def status(code):
    return lambda handler: handler.answer(code, b"no")


UNCLEAR = lamps(price="{}.500", currency="EUR")
TROUBLES = {
    "gone": (lamps(), status(404)),
    "locked": (lamps(), status(401)),
    "forbidden": (status(403),),
    "cut-off": (lamps(), lamps()[:60]),
    "held-removed": (lamps(), lamps(2)),
    "held-no-prices": (lamps(), lamps(price="")),
    "held-cents": (lamps(), lamps(price="{}90.00 EUR")),
    "held-currency": (lamps(), lamps(price="{}.90 CZK")),
    "held-renamed": (lamps(), lamps().replace(b"product>", b"offer>")),
    "held-question": (lamps(price="{},50", currency="EUR"), UNCLEAR),
    "question": (UNCLEAR,),
    "incomplete": (lamps().replace(b"<products>", b'<products total="90">'),),
    "empty": (b"<!doctype html><title>Welcome</title><h1>Welcome</h1><p>We open soon.</p>",),
}
"""What each site's address answers, gather by gather."""


def add_sites(shops, names, path="/{}", **settings):
    """Register sites on the local server, without gathering them."""
    sources = {name: site_sources.url_source(shops.server.url(path.format(name))) for name in names}
    wanted = SiteSettings(**settings)
    return [sites.add_site(shops.database, name, at, wanted) for name, at in sources.items()]


def gather_together(shops, pages):
    """Put up a page for each site by name, and gather them all."""
    for name, page in pages.items():
        shops.server.pages[f"/{name}"] = page
        queue_run(shops.database, Task.GATHER, shops.site(name))
    while jobs := [job.id for job in open_jobs(shops.database) if not job.not_before]:
        wait_for(shops.database, *jobs)


def add_troubles(shops, *names):
    """Add the sites of `TROUBLES`, or some of them, and gather each into its trouble."""
    chosen = {name: TROUBLES[name] for name in names or TROUBLES}
    add_sites(shops, chosen)
    for turn in range(2):
        gather_together(shops, {n: pages[turn] for n, pages in chosen.items() if pages[turn:]})
