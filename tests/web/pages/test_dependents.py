"""The pages on which a site is changed name the views that read it."""

from dataclasses import replace

from gatherer.admin.dependents import extractor_dependents, mapping_dependents
from gatherer.admin.views import save_view
from gatherer.demo.cinema import register_cinema_sites
from gatherer.store import extractors, mappings
from gatherer.views.plan import ChosenField, ViewPlan, ViewSource
from tests.shop_views import NORTH, new_draft
from tests.shops import feed
from tests.web.pages.view_helpers import texts


def test_views_are_named_wherever_their_site_is_changed(admin, shops, database):
    shops.gather(feed(*(each | {"brand": "Oakline"} for each in NORTH)), "north")
    save_view(database, replace(new_draft(database, rows=["north"]).plan, name="kitchen"))
    pages = [admin.get(f"/sites/north/{page}") for page in ("settings", "mapping")]
    for page in pages:
        assert set(texts(page, ".dependents li")) == {"kitchen"}, page.request.path

    old = mappings.site_mapping(database, shops.site("north").id).mapping
    fields = {name: rules for name, rules in old.parts[0].fields.items() if name != "brand"}
    new = replace(old, parts=(replace(old.parts[0], fields=fields),))
    (view,) = mapping_dependents(database, shops.site("north"), old, new)
    assert view.lost_columns == ("brand",)


def test_extractor_names_only_the_dropped_columns_that_a_view_uses(shops, database):
    register_cinema_sites(database, shops.server.url("/"))
    first, second, *others = extractors.extractor_named(database, "cartaz-bh").extractor.names
    every = ViewSource("films", "cartaz-bh", "cartaz-bh")
    some = replace(every, fields=(ChosenField("renamed", first), ChosenField("kept", others[0])))
    for name, source in ("every", every), ("some", some):
        save_view(database, ViewPlan(name, (source,)))
    found = extractor_dependents(database, "cartaz-bh", others)
    assert [(each.name, each.lost_columns) for each in found] == [
        ("every", (first, second)),
        ("some", (first,)),
    ]
