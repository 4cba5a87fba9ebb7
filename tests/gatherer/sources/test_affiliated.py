"""Whole installations, each with its API on a loopback port."""

import json
import random
import threading
from contextlib import ExitStack
from decimal import Decimal

import pytest
from werkzeug.serving import make_server

from gatherer.accounts.tokens import create_token
from gatherer.admin.held_runs import accept_run
from gatherer.admin.names import set_alias
from gatherer.admin.runs import queue_job, queue_run
from gatherer.catalog.affiliated_copies import count_products
from gatherer.catalog.change_feed import changes_since
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.catalog.text_search import matches, planner
from gatherer.config.installation import InstallationSettings
from gatherer.config.site_settings import GathererKind, HttpSettings, SiteSettings
from gatherer.run.queue import Task
from gatherer.store import preferences, site_sources, sites
from gatherer.store.database import Database
from gatherer.store.preferences import Retention, set_retention
from gatherer.store.runs import RunStatus
from mapper.products.product import Product, ShippingRate
from tests.gatherer.shop_pages import hours_unconfirmed, linking, product_page
from tests.shops import KITCHEN, Installation, feed, gtin, item
from web.app import create_app

STORED = ("site", "key", "group", "confirmed_at", "origin")


class Peer(Installation):
    def follow(self, other, name="peer", token=None):
        token = token or create_token(other.database, "follower")
        options = SiteSettings(gatherer=GathererKind.AFFILIATED, http=HttpSettings(token=token))
        sites.add_site(self.database, name, site_sources.url_source(other.address), options)

    def sync(self, name="peer"):
        return self.gather(name=name)

    def offers(self):
        rows = ({k: v for k, v in row.items() if k not in STORED} for row in self.products())
        return sorted(rows, key=lambda row: row["id"])


@pytest.fixture
def peers(database, server, clock, tmp_path):
    """Makes installations. The first is on the database under test."""
    with ExitStack() as stack:

        def make(count):
            others = [
                Database(InstallationSettings(tmp_path / str(n)), clock) for n in range(1, count)
            ]
            for each in (database, *others):
                stack.callback(each.close)
                http = make_server("127.0.0.1", 0, create_app(each), threaded=True)
                threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
                stack.callback(http.shutdown)
                peer = Peer(each, server)
                peer.address = f"http://127.0.0.1:{http.server_port}/"
                yield peer

        yield make


def test_products_arrive_whole_with_their_origin_and_then_only_changes(peers):
    here, there = peers(2)
    rich = item("K5", "가방 <b>&", "1234.50 KRW", gtin=gtin(1), colour="red", mpn="X-1")
    there.gather(feed(*KITCHEN, rich))
    here.follow(there)
    assert here.sync().tally.added == 5
    assert here.offers() == there.offers()
    first = there.products()[0]
    installation = preferences.installation_id(there.database)
    origin = {"installation": installation, "site": "shop", "key": first["key"], "via": []}
    assert (here.products()[0]["origin"], first["origin"]) == (origin, None)
    assert here.sync().status is RunStatus.UNCHANGED

    there.gather(feed({**KITCHEN[0], "brand": None}, *KITCHEN[2:], rich))
    assert str(here.sync().tally) == "1 changed, 1 removed"
    assert here.offers() == there.offers()
    assert (here.site("peer").product_count, here.found("가방")) == (4, ["K5"])


def test_tax_and_shipping_by_country_survive_a_relay_and_may_be_left_out(peers):
    here, partner = peers(2)
    rates = ShippingRate("AT", Decimal("9.90"), "EUR"), ShippingRate("DE", Decimal("4.90"), "EUR")
    net = Product("1", "Kettle", Decimal("30.00"), "EUR", includes_tax=False, shipping=rates)
    plain = Product("2", "Pan", Decimal("20.00"), "EUR")
    older = {k: v for k, v in plain.as_json().items() if k not in ("includes_tax", "shipping")}
    sent = (each | {"site": "s", "key": each["id"]} for each in (net.as_json(), older))
    items = [{"change": "upsert", "product": product} for product in sent]
    page = {"items": items, "next": "x", "more": False, "installation": "abc"}
    partner.server.pages["/shop/api/v1/changes?limit=900&cursor="] = json.dumps(page).encode()
    partner.add(gatherer=GathererKind.AFFILIATED)
    partner.gather()
    here.follow(partner)
    here.sync()
    assert here.offers() == [net.as_json(), plain.as_json()]


@pytest.mark.long
def test_catalogue_of_several_pages(peers):
    here, there = peers(2)
    there.gather(feed(*(item(f"P{n}", f"Thing {n}") for n in range(2100))))
    here.follow(there)
    assert here.sync().tally.added == 2100


def test_two_that_follow_each_other_do_not_loop(peers):
    one, other = peers(2)
    one.gather(feed(*KITCHEN[:3]))
    other.gather(feed(KITCHEN[3]))
    one.follow(other)
    other.follow(one)
    for _ in range(2):
        last = [one.sync().status, other.sync().status]
    assert last == [RunStatus.UNCHANGED] * 2
    assert sorted(one.prices()) == sorted(other.prices()) == ["K1", "K2", "K3", "K4"]


@pytest.mark.long
def test_ring_of_three_comes_to_agree_after_any_changes(peers):
    ring, chance = list(peers(3)), random.Random(3)
    for peer, followed in zip(ring, ring[1:] + ring[:1], strict=True):
        peer.follow(followed)
    for _ in range(6):
        number = chance.randrange(3)
        kept = chance.sample(range(10), 8)
        items = (
            item(f"{number}-{n}", f"Thing {n}", f"{chance.randint(1, 2)}.00 EUR") for n in kept
        )
        ring[number].gather(feed(*items))
        chance.choice(ring).sync()
    for peer in ring * 3:
        peer.sync()
    assert ring[0].prices() == ring[1].prices() == ring[2].prices() != {}
    assert max(len(p["origin"]["via"]) for r in ring for p in r.products() if p["origin"]) == 1


def two_routes(peers, count=3):
    """`here` follows `first` through `partner`, and then directly too."""
    here, first, partner, *others = peers(count)
    first.gather(feed(*({**each, "gtin": gtin(n)} for n, each in enumerate(KITCHEN))))
    partner.follow(first)
    partner.sync()
    for name, other in (("partner", partner), ("direct", first)):
        here.follow(other, name)
        here.sync(name)
    return here, first, partner, *others


def sites_of(peer, as_of=None):
    return [row["site"] for row in peer.products(as_of)]


def test_product_that_comes_by_two_routes_is_listed_once(peers):
    here, *_ = two_routes(peers)
    here.gather(feed(item("OWN", "Steel kettle", gtin=gtin(0)), item("X", "Oak tray")))
    page = search(here.database, Query("kettle", one_per_group=True), facets=["site"])
    assert [[offer.site for offer in each] for each in page.offers.values()] == [["shop", "direct"]]
    assert search(here.database, Query(), facets=["site"]).facets == {
        "site": [("direct", 4), ("shop", 2)]
    }
    assert len(here.found()) == len(here.prices()) == count_products(here.database) == 6
    assert len(changes_since(here.database, None, 100).items) == 6
    assert len(here.found(sites=("partner",))) == 4


@pytest.mark.long
def test_other_route_takes_over_from_one_that_is_behind_or_removed(peers, clock):
    here, _, _, follower = two_routes(peers, 4)
    follower.follow(here)
    follower.sync()
    then = clock()
    clock.advance(days=3)
    here.sync("partner")
    assert sites_of(here) == ["partner"] * 4
    here.sync("direct")
    assert sites_of(here) == ["direct"] * 4
    queue_run(here.database, Task.REMOVE, here.site("direct"))
    here.settle("partner")
    assert (sites_of(here), sites_of(here, then)) == (["partner"] * 4, ["direct"] * 4)
    assert str(follower.sync().tally) == "4 changed"
    assert follower.prices() == here.prices()


@pytest.mark.long
def test_change_feed_keeps_an_index_equal_to_the_catalogue_whatever_the_routes_do(peers, clock):
    here, first, partner = two_routes(peers)
    chance, index, cursor = random.Random(1), {}, None
    for _ in range(10):
        kept = chance.sample(KITCHEN, 3)
        first.gather(feed(*({**each, "price": f"{chance.randint(20, 22)} EUR"} for each in kept)))
        clock.advance(days=chance.randrange(3))
        partner.sync()
        here.sync(chance.choice(["partner", "direct"]))
        more = True
        while more:
            found = changes_since(here.database, cursor, 2)
            cursor, more = found.cursor, found.more
            for stored, listed in found.items:
                if listed:
                    index[str(stored.key)] = stored.as_json()["price"]
                else:
                    del index[str(stored.key)]
        assert index == {row["key"]: row["price"] for row in here.products()}
        assert len(index) == len(here.prices())


def test_mass_deletion_is_held_and_the_feed_goes_on_after_accepting(peers):
    here, there = peers(2)
    there.gather(feed(*KITCHEN))
    here.follow(there)
    here.sync()
    queue_run(there.database, Task.REMOVE, there.site())
    there.gather(feed(KITCHEN[0]), "new")
    assert here.sync().status is RunStatus.HELD
    assert len(here.prices()) == 4
    accept_run(here.database, here.site("peer"))
    here.settle("peer")
    assert here.sync().status is RunStatus.UNCHANGED
    assert [row["origin"]["site"] for row in here.products()] == ["new"]


def test_cursor_past_retention_starts_again_and_still_sees_deletions(peers, clock):
    here, there = peers(2)
    there.gather(feed(*KITCHEN))
    here.follow(there)
    here.sync()
    there.gather(feed(*KITCHEN[1:]))
    clock.advance(days=9)
    set_retention(there.database, Retention(history_days=1))
    queue_job(there.database, Task.PRUNE)
    there.settle()
    run = here.sync()
    assert (str(run.tally), "it sent all" in run.report.notes[0]) == (
        "1 removed, 3 unchanged",
        True,
    )


def test_shared_names_apply_to_what_was_followed(peers):
    here, there = peers(2)
    there.gather(feed(*KITCHEN))
    here.follow(there)
    here.sync()
    set_alias(here.database, "brand", "Fjellby", "Fjell")
    assert here.settle("peer").tally.changed == 2


def test_sale_price_is_not_served_past_its_end(peers, clock):
    here, there = peers(2)
    dates = "2029-12-01T00:00:00Z/2030-01-02T00:00:00Z"
    sale = item(
        "K1", "Kettle", "30.00 EUR", sale_price="20.00 EUR", sale_price_effective_date=dates
    )
    there.gather(feed(sale, *KITCHEN[1:]))
    here.follow(there)
    here.sync()
    assert here.prices()["K1"] == "20.00"
    clock.advance(days=2)
    assert here.prices()["K1"] is None
    assert str(here.sync().tally) == "1 changed"
    assert (here.prices()["K1"], here.site("peer").product_count) == ("30.00", 4)


def test_wrong_token_and_following_oneself_are_named(peers):
    here, there = peers(2)
    here.follow(there, token="gat_wrong")
    assert "valid API token" in here.sync().cause
    here.follow(here, "mirror")
    assert "this very installation" in here.sync("mirror").cause


@pytest.mark.parametrize(
    "damage", [{"gtin": "1</gtin><url>x</url><gtin>"}, {"price": "NaN"}, {"url": "javascript:x"}]
)
def test_what_is_no_gatherers_feed_stores_nothing(shops, damage):
    product = Product("1", "Kettle").as_json() | {"site": "s", "key": "1"} | damage
    page = {"items": [{"change": "upsert", "product": product}], "next": "x", "more": False}
    shops.add(gatherer=GathererKind.AFFILIATED)
    route = "/shop/api/v1/changes?limit=900&cursor="
    shops.server.pages[route] = b"<html>Welcome</html>"
    assert "not a Gatherer's change feed" in shops.gather().cause
    shops.server.pages[route] = json.dumps(page | {"installation": "abc"}).encode()
    assert "a change that cannot be read" in shops.gather().cause
    assert shops.products() == []


@pytest.mark.long
def test_an_offer_is_as_old_as_it_is_at_its_origin(peers, server, clock):
    far, near, origin = peers(3)
    origin.gather(feed(KITCHEN[0]), "feed")
    server.pages |= {f"/p/{number}": product_page(number) for number in range(3)}
    origin.gather(linking("/p/0", "/p/1", "/p/2"))
    near.follow(origin)
    far.follow(near)

    def hours():
        clock.advance(hours=1)
        assert near.sync().succeeded and far.sync().succeeded
        assert hours_unconfirmed(far) == hours_unconfirmed(near) == hours_unconfirmed(origin)
        return hours_unconfirmed(far)

    assert hours() == {"K1": 1, "L0": 1, "L1": 1, "L2": 1}
    server.pages["/p/0"] = lambda handler: handler.answer(403)
    origin.gather()
    assert hours() == {"K1": 2, "L0": 2, "L1": 1, "L2": 1}
    server.pages["/p/0"] = product_page(0)
    origin.gather()
    assert hours() == {"K1": 3, "L0": 1, "L1": 1, "L2": 1}


def test_other_side_cannot_redirect_to_another_port(shops, server, other_server):
    class Everything(dict):
        def get(self, path, default=None):
            return lambda handler: handler.answer(302, b"", {"Location": other_server.url(path)})

    server.pages = Everything()
    options = SiteSettings(gatherer=GathererKind.AFFILIATED, http=HttpSettings(token="t0k"))
    sites.add_site(shops.database, "peer", site_sources.url_source(server.url("/")), options)
    assert "private address on another host or port" in shops.gather(name="peer").cause
    assert other_server.requests == []


def test_a_common_word_with_a_brand_finds_the_copies_of_the_site_asked_for(peers, monkeypatch):
    here, there = peers(2)
    there.gather(feed(*(item(f"P{n}", "Kettle", brand="Lumo") for n in range(3))))
    token = create_token(there.database, "follower")
    here.follow(there, token=token)
    here.follow(there, "second", token)
    here.sync()
    here.sync("second")
    monkeypatch.setattr(matches, "COUNTED", 2)
    monkeypatch.setattr(planner, "RESCORED", 2)
    assert len(here.found("kettle", brands=("lumo",), sites=("second",))) == 3
