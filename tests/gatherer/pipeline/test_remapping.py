"""Reading stored documents again hides no trouble, and loses no decision."""

import pytest

from gatherer.admin.health import health_of
from gatherer.admin.held_runs import accept_run, decide_run, discard_run, repair_run
from gatherer.admin.names import set_alias
from gatherer.admin.sites import save_site
from gatherer.config.site_settings import SiteSettings
from gatherer.errors import GathererError
from gatherer.store.mappings import MappingOrigin, site_mapping
from gatherer.store.runs import RunStatus
from gatherer.store.tables import core
from mapper.products.mapping import Defaults, Rule
from tests.shops import KITCHEN, feed


def standing(shops):
    """The state, the failures in a row, and what the alerts last told."""
    health = health_of(shops.database, shops.site())
    with shops.database.reading() as connection:
        told = connection.execute(core.sites.select()).one().trouble
    return health.state.status, health.failures, told


def brands(shops):
    return {row["brand"] for row in shops.products()}


def test_no_remap_makes_a_failed_gather_good(shops):
    shops.gather(feed(*KITCHEN))
    shops.gather(feed(KITCHEN[0]))
    shops.gather(b"")
    site = shops.site()
    for action in (
        lambda: accept_run(shops.database, site),
        lambda: set_alias(shops.database, "brand", "Fjellby", "Fjell"),
        lambda: shops.edit(brand="title"),
        lambda: save_site(
            shops.database, site, site.source, SiteSettings(defaults=Defaults("CHF"))
        ),
    ):
        action()
        assert shops.settle().status is RunStatus.PUBLISHED
        assert standing(shops) == (RunStatus.FAILED, 1, "failed")
    shops.gather(feed(*KITCHEN))
    assert standing(shops) == (RunStatus.PUBLISHED, 0, None)


def test_alias_reaches_the_catalogue_and_leaves_a_held_run_waiting(shops):
    shops.gather(feed(*KITCHEN))
    held = shops.gather(feed(KITCHEN[0]))
    set_alias(shops.database, "brand", "Fjellby", "Fjell")
    shops.settle()
    assert brands(shops) == {"Fjell", "Northlight", "Lumo"}
    assert standing(shops) == (RunStatus.HELD, 0, "held")
    accept_run(shops.database, shops.site(), held.id)
    shops.settle()
    assert brands(shops) == {"Fjell"}
    assert standing(shops) == (RunStatus.PUBLISHED, 0, None)


def test_discarding_keeps_an_edit_and_applies_it_to_the_published_documents(shops):
    shops.gather(feed(*KITCHEN))
    shops.gather(feed(KITCHEN[0]))
    shops.edit(brand=Rule(constant="Own"))
    assert shops.settle().status is RunStatus.HELD
    discard_run(shops.database, shops.site())
    shops.settle()
    assert (brands(shops), len(shops.prices())) == ({"Own"}, 4)
    assert site_mapping(shops.database, shops.site().id).origin is MappingOrigin.EDITED


def test_edit_that_was_meant_for_discarded_documents_spoils_no_price(shops):
    shops.gather(feed(*(each | {"price": f"{n}00"} for n, each in enumerate(KITCHEN, 1))))
    before = shops.prices()
    shops.gather(feed(KITCHEN[0] | {"price": "10000"}))
    shops.edit(price=Rule("price", minor_units=True))
    shops.settle()
    discard_run(shops.database, shops.site())
    assert "100 times lower" in shops.settle().cause
    assert shops.prices() == before


@pytest.mark.parametrize("decision", ["accept", "discard", "repair"])
def test_no_decision_falls_on_a_newer_run_than_the_one_shown(shops, decision):
    shops.gather(feed(*KITCHEN))
    shown = shops.gather(feed(*KITCHEN).replace(b"price>", b"retail_price>"))
    newer = shops.gather(feed(*KITCHEN).replace(b"price>", b"unit_price>"))
    with pytest.raises(GathererError, match=f"run {newer.id} is held now"):
        decide_run(shops.database, shops.site(), decision, shown.id)
    assert shops.settle() == newer


def test_repair_keeps_a_suggested_mapping_suggested_and_an_admins_edits(shops):
    for name, origin in (("plain", MappingOrigin.SUGGESTED), ("edited", MappingOrigin.EDITED)):
        shops.gather(feed(*KITCHEN), name)
        if origin is MappingOrigin.EDITED:
            shops.edit(name, brand=Rule(constant="Own"))
        shops.gather(feed(*KITCHEN).replace(b"price>", b"retail_price>"), name)
        repair_run(shops.database, shops.site(name))
        assert shops.settle(name).status is RunStatus.PUBLISHED
        assert site_mapping(shops.database, shops.site(name).id).origin is origin
    rows = [row for row in shops.products() if row["site"] == "edited"]
    assert {(row["brand"], bool(row["price"])) for row in rows} == {("Own", True)}
