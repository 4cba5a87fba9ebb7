"""Two records of one product never give the first one's price in silence."""

import pytest

from gatherer.admin.questions import answer_questions
from gatherer.catalog.loading import batches, transactions
from gatherer.store import site_sources, sites
from gatherer.store.run_reports import RunTally
from gatherer.store.tables import core
from tests.gatherer.pipeline.test_pipeline import count
from tests.gatherer.shop_pages import linking, list_page, product_page
from tests.shops import KITCHEN, feed, item


def kettle(price):
    return KITCHEN[0] | {"price": f"{price} EUR"}


@pytest.mark.parametrize("batch", [2, 2000])
def test_they_have_no_price_until_one_goes_or_they_agree(shops, monkeypatch, batch):
    monkeypatch.setattr(batches, "_MAX_BATCH_OFFERS", batch)
    monkeypatch.setattr(transactions, "_MAX_JOINED_OFFERS", batch)
    run = shops.gather(feed(*KITCHEN, kettle("30.00")))
    assert (run.tally, shops.prices()["K1"]) == (RunTally(added=4, set_aside=1), None)
    assert any("different prices, so it has none" in each for each in run.report.warnings)
    (question,) = run.report.questions
    assert question.samples == ("K1: 34.90 EUR and 30.00 EUR",)
    assert [c.readings for c in question.choices] == [("34.90 EUR",), *[("30.00 EUR",)] * 2]
    run = shops.gather(feed(*KITCHEN, kettle("31.00")))
    assert run.tally == RunTally(unchanged=4, set_aside=1)
    assert count(shops.database, core.versions) == 4
    for items, price in [
        (KITCHEN, "34.90"),
        ((kettle("29.00"), *KITCHEN), None),
        ((kettle("34.9"), *KITCHEN), "34.9"),
        ((kettle("34.9"), *KITCHEN[1:], kettle("33.00")), None),
        ((*KITCHEN[1:], kettle("33.00")), "33.00"),
    ]:
        run = shops.gather(feed(*items))
        assert (run.tally.changed, run.tally.unchanged, shops.prices()["K1"]) == (1, 3, price)
        assert bool(run.report.questions) == (price is None)
        assert shops.found("steel") == ["K1"]


@pytest.mark.parametrize(
    ("choice", "prices"),
    [("first", ("34.90", "60.00")), ("last", ("32.00", "54.00")), ("lowest", ("30.00", "54.00"))],
)
def test_an_answer_holds_across_documents_and_later_runs(shops, tmp_path, choice, prices):
    (folder := tmp_path / "feeds").mkdir()
    (folder / "b.xml").write_bytes(feed(*KITCHEN))
    (folder / "c.xml").write_bytes(feed(kettle("30.00"), kettle("32.00")))
    sites.add_site(shops.database, "shop", site_sources.url_or_path_source(str(folder)))
    shops.gather()
    answer_questions(shops.database, shops.site(), {"duplicates": choice})
    assert shops.settle().report.questions == []
    (folder / "a.xml").write_bytes(feed(KITCHEN[1] | {"price": "60.00 EUR"}))
    shops.gather()
    assert (shops.prices()["K1"], shops.prices()["K2"]) == prices


def test_product_that_only_shares_the_id_keeps_its_price(shops):
    hoses = [item("K1", "Garden hose", price) for price in ("7.00 EUR", "8.00 EUR")]
    for page in (feed(*KITCHEN, *hoses), feed(*hoses, *KITCHEN)):
        shops.gather(page)
        prices = {row["title"]: row["price"] for row in shops.products()}
        assert (prices["Steel kettle"], prices["Garden hose"]) == ("34.90", None)


def test_one_sku_at_two_prices_on_two_pages_is_asked_about(shops, server):
    server.pages |= {
        "/p/1": product_page(1, "11.00"),
        "/sale/p/1": product_page(1, "7.00"),
        "/p/2": product_page(2, "12.00"),
        "/new/p/2": product_page(2, "12"),
        "/uk/p/2": product_page(2, "9.00").replace(b"EUR", b"GBP").replace("€".encode(), b"GBP "),
        "/all": list_page([1, 2]),
    }
    run = shops.gather(linking(*server.pages))
    assert shops.prices() == {"L1": None, "L2": "12.00"}
    assert [question.key for question in run.report.questions] == ["duplicates"]
