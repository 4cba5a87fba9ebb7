"""Changes as news: in lists, reports and differences, and ignoring a part of them."""

import json

from click.testing import CliRunner
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import select

from gatherer.accounts.tokens import create_token
from gatherer.accounts.users import UserRole
from gatherer.changes import summaries
from gatherer.cli import main
from gatherer.config.site_settings import CrawlSettings, Mode
from gatherer.store.tables.changes import document_versions
from gatherer.store.tables.core import counters, runs
from tests.four_days import html
from tests.shops import KITCHEN, feed, item
from tests.web.api.test_admin_api import caller
from tests.web.conftest import shown_text
from tests.web.roles import user_client

PRICE = "Steel kettle price 34.90 to 29.90 EUR"
CHEAPER = KITCHEN[0] | {"price": "29.90 EUR"}
TICKET = "Ticket 12.50 to 14.00 today"
DIFFERENCE = "/sites/museum/changes/documents/1/difference"


def gather_museum(shops, clock, *prices):
    for price in prices:
        clock.advance(minutes=7)
        body = html(f"<p>At {clock.time:%H:%M} Ticket {price} today</p>")
        assert shops.gather(body, "museum").succeeded


def test_products_lead_every_list(app, admin, shops, database, clock, environment, monkeypatch):
    shops.gather(feed(*KITCHEN))
    clock.advance(hours=1)
    run = shops.gather(
        feed(CHEAPER, *KITCHEN[1:3], *(item(f"N{n}", f"Bowl {n}") for n in range(103)))
    )
    clock.advance(hours=1)
    shops.gather()
    report, document = f"/sites/shop/runs/{run.id}", "/sites/shop/changes/documents/1"
    assert PRICE in shown_text(admin.get(f"{document}/difference"))

    monkeypatch.delattr("mapper.diff.comparison.align")  # No list may compare documents.
    reader = user_client(app, database, UserRole.READ_ONLY)
    for path in ("/changes", "/sites/shop/runs", report, "/sites/shop/changes", document):
        assert PRICE in shown_text(admin.get(path)), path
        assert PRICE in shown_text(reader.get(path)), path
    assert "1 price changed, 1 product removed, 103 products added" in shown_text(
        admin.get("/changes")
    )
    assert "No change." not in shown_text(admin.get("/sites/shop/runs?only=changes"))
    links = {
        a.text(): a.attributes["href"]
        for a in LexborHTMLParser(admin.get(report).text).css("#changes a")
    }
    assert "64.00" in shown_text(admin.get(links["Desk lamp"]))
    last = shown_text(admin.get(links["See all 103"] + "&page=2"))
    assert "Bowl 102" in last and "Bowl 99" not in last

    api = caller(app, create_token(database, "t", admin=True))
    assert [each["run"] for each in api("GET /admin/news?site=shop").json["items"]] == [run.id, 1]
    added = f"GET /admin/runs/{run.id}/changes?kind=added&offset=102"
    assert [each["id"] for each in api(added).json["items"]] == ["N102"]
    for command, line in (
        ("changes news", "34.90 to 29.90"),
        (f"runs show {run.id} --changes", "Bowl 102"),
    ):
        assert line in CliRunner().invoke(main, command.split(), env=environment).output

    # A run of an older release saved no samples, and pruning may have taken its versions.
    database.write(runs.update().values(report="{}"))
    assert PRICE in shown_text(admin.get(report))
    assert "103 products added" in shown_text(admin.get("/changes"))
    database.write(counters.update().filter_by(name="versions_pruned").values(value=2))
    assert "103 products added" in shown_text(admin.get(report))
    api(added, 410)


def test_corrected_mapping_is_no_news(admin, shops):
    shops.gather(feed(*(each | {"other": "7.77 EUR"} for each in KITCHEN[:1])))
    shops.edit(price="other")
    assert shops.settle().tally.changed == 1
    assert "7.77" not in shown_text(admin.get("/changes"))
    assert "1 price changed by reading the same" in shown_text(admin.get("/sites/shop/runs"))


def test_ignored_part_leaves_lists_and_later_runs_until_it_is_undone(
    app, admin, shops, clock, database, environment
):
    shops.add("museum", crawl=CrawlSettings(Mode.NEVER))
    gather_museum(shops, clock, "12.50", "14.00", "14.00")
    reader = user_client(app, database, UserRole.READ_ONLY)
    lists = (
        "/changes",
        "/sites/museum/runs",
        "/sites/museum/changes",
        "/sites/museum/changes/documents/1",
    )
    for path in lists:
        assert "00:14 to 00:21" in shown_text(admin.get(path)), path
        assert "14.00" not in shown_text(reader.get(path)), path

    def run(command):
        return CliRunner().invoke(main, ["changes", *command], env=environment).output

    edit, rule = run(["parts", "1"]).rstrip("\n").split("\t")
    assert edit.startswith("At [-00:14-]{+00:21+} Ticket")
    run(["ignore", "museum", rule])
    for path in (*lists, f"{DIFFERENCE}?new=2"):
        text = shown_text(admin.get(path))
        assert TICKET in text and " to 00:" not in text, path
    assert "The time in “At …”" in shown_text(admin.get(DIFFERENCE))

    gather_museum(shops, clock, "14.00", "15.00")
    excerpts = database.scalars(select(document_versions.c.excerpt).order_by("id"))
    assert len(excerpts) == 4 and excerpts[-1].endswith("“14.00” → “15.00”")
    admin.post("/sites/museum/changes/ignore/remove", rule=rule)
    assert "00:14 to 00:21" in shown_text(admin.get("/changes"))


def test_versions_that_await_new_rules_are_left_out(admin, shops, clock, monkeypatch):
    gather_museum(shops, clock, *["12.50"] * 4)
    admin.post("/sites/museum/changes/ignore", rule=r"/\d\d:\d\d/")
    monkeypatch.setattr("web.pages.changes.COMPARING_SECONDS", -1)
    text = shown_text(admin.get("/changes"))
    assert "2 earlier changes must still be compared" in text and " to 00:" not in text
    gather_museum(shops, clock, "12.50")
    assert summaries.compare_outdated(shops.database, None, seconds=-1) == 0


def test_ignoring_a_field_of_a_feed_never_hides_a_price(admin, shops):
    def gather(time, *items):
        shops.gather(feed(*(each | {"seen": time} for each in items)))

    gather("09:00", *KITCHEN)
    gather("10:00", *KITCHEN)
    gather("11:00", CHEAPER, *KITCHEN[1:])
    assert "4 products changed" in shown_text(admin.get("/changes"))
    for rule in ("seen", "price"):
        admin.post("/sites/shop/changes/ignore", rule=rule)
        text = shown_text(admin.get("/changes"))
        assert PRICE in text and "10:00" not in text and "products changed" not in text


def test_page_of_a_shop_has_its_own_products_for_news(admin, shops, clock):
    def gather(price):
        clock.advance(hours=1)
        for name, amount in (("Kettle", price), ("Pan", "54.00")):
            offer = {"@type": "Offer", "price": amount, "priceCurrency": "EUR"}
            data = json.dumps({"@type": "Product", "name": name, "sku": name, "offers": offer})
            markup = f'<script type="application/ld+json">{data}</script>'
            shops.server.pages[f"/p/{name}"] = html(f"{markup}<h1>{name}</h1><p>{amount} €</p>")
        shops.gather(html('<a href="/p/Kettle">Kettle</a> <a href="/p/Pan">Pan</a>'))

    shops.add(crawl=CrawlSettings(Mode.ALWAYS))
    gather("34.90")
    gather("29.90")
    [change] = LexborHTMLParser(admin.get("/sites/shop/changes").text).css("#news > li")
    link = change.css("a")[-1].attributes["href"]
    for text in (" ".join(change.text().split()), shown_text(admin.get(link))):
        assert "Kettle price 34.90 to 29.90 EUR" in text


def test_watched_page_has_its_news_on_home_and_its_overview(admin, shops, clock):
    gather_museum(shops, clock, "12.50", "14.00")
    assert "1 document changed" in shown_text(admin.get("/"))
    assert TICKET in shown_text(admin.get("/sites/museum"))


def test_ignored_versions_are_counted_nowhere(app, admin, shops, clock, database):
    gather_museum(shops, clock, "12.50", "14.00", "14.00", "14.00")
    api = caller(app, create_token(database, "t", admin=True))

    def counted():
        admin.get("/changes/documents")
        [document] = api("GET /documents").json["items"]
        return (
            document["changes"],
            document["changed_at"][11:16],
            api("GET /dynamics").json["changes"],
        )

    admin.post("/sites/museum/changes/ignore", rule=r"/\d\d:\d\d/")
    assert counted() == (1, "00:14", 1)
    admin.post("/sites/museum/changes/ignore/remove", rule=r"/\d\d:\d\d/")
    assert counted() == (3, "00:28", 3)


def test_site_has_the_same_state_on_its_page_as_on_home(admin, shops):
    shops.gather(feed(*KITCHEN))
    for path, badge in (("/", ".state .badge"), ("/sites/shop", "h1 .badge")):
        assert LexborHTMLParser(admin.get(path).text).css_first(badge).text() == "OK"
