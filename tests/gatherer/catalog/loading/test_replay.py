"""New rules reach the products of earlier lists of changes."""

import pytest

from gatherer.admin.names import set_alias
from gatherer.admin.questions import answer_questions
from gatherer.config.site_settings import SiteSettings
from gatherer.store import site_sources, sites
from gatherer.store.run_reports import RunTally
from gatherer.store.runs import RunStatus
from mapper.products.mapping import Rule
from tests.gatherer.pipeline.test_questions import UNCLEAR, asked
from tests.shops import KITCHEN, feed, item


@pytest.fixture(autouse=True)
def sends_lists(shops):
    shops.add(changes_only=True)


def test_question_of_an_earlier_list_stays_open_and_its_answer_reaches_that_list(shops):
    shops.gather(UNCLEAR)
    shops.gather(feed({"id": "P1", "price": "9,50"}))
    shops.queue_remap()
    assert shops.settle().tally == RunTally(unchanged=3)
    shops.gather(feed({"id": "P2", "title": "Other"}))
    assert (shops.prices()["P0"], asked(shops)) == (None, ["decimal:price"])
    answer_questions(shops.database, shops.site(), {"decimal:price": "decimals"})
    assert shops.settle().tally == RunTally(changed=2, unchanged=1)
    assert (shops.prices(), asked(shops)) == ({"P0": "10.50", "P1": "9.50", "P2": "14.75"}, [])


def test_alias_reaches_every_product_and_brings_back_nothing_old(shops):
    shops.gather(feed(*(each | {"visible": "true"} for each in KITCHEN)))
    shops.gather(feed({"id": "K1", "price": "30.00 EUR"}, {"id": "K2", "visible": "false"}))
    shops.gather(feed(item("K5", "Tray")))
    before = shops.prices()
    set_alias(shops.database, "brand", "Lumo", "LUMO")
    assert shops.settle().tally == RunTally(changed=1, unchanged=3, hidden=1)
    assert (shops.prices(), shops.site().product_count) == (before, 4)
    assert {row["id"]: row["brand"] for row in shops.products()}["K4"] == "LUMO"


def test_deleted_file_keeps_its_turn(shops, tmp_path):
    (folder := tmp_path / "changes").mkdir()
    options = SiteSettings(changes_only=True)
    sites.add_site(shops.database, "folder", site_sources.url_or_path_source(str(folder)), options)
    for name, items in (("1", KITCHEN), ("2", [{"id": "K1", "price": "30.00 EUR"}])):
        (folder / f"{name}.xml").write_bytes(feed(*items))
        shops.gather(name="folder")
    (folder / "2.xml").unlink()
    shops.gather(name="folder")
    set_alias(shops.database, "brand", "Lumo", "LUMO")
    assert shops.settle("folder").tally.changed == 1
    assert shops.prices()["K1"] == "30.00"


def test_edit_for_the_latest_list_is_held_if_it_spoils_the_earlier_ones(shops):
    shops.gather(feed(*(each | {"price": f"{n}0"} for n, each in enumerate(KITCHEN, 1))))
    shops.gather(feed(item("K5", "Tray", "1250")))
    shops.edit(price=Rule("price", minor_units=True))
    assert shops.settle().status is RunStatus.HELD
