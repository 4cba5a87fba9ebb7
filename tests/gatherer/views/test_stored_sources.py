"""Views of products, tables and other views."""

from dataclasses import replace
from datetime import timedelta

import pytest

from gatherer.admin.dependents import dependent_views, describe_dependents
from gatherer.admin.private_data import has_private_data
from gatherer.admin.runs import queue_run
from gatherer.admin.view_drafts import Draft
from gatherer.admin.view_health import health_of_views
from gatherer.admin.views import save_view
from gatherer.errors import InvalidError
from gatherer.run.queue import Task
from gatherer.views import rows
from gatherer.views.editing import change_source, remove_source
from gatherer.views.plan import (
    ChosenField,
    Comparison,
    Filter,
    OutputColumn,
    Reads,
    ViewPlan,
    ViewSource,
)
from gatherer.views.plan_file import dump_plan, load_plan
from gatherer.views.samples import Sampler
from gatherer.views.store import view_named
from gatherer.worker.scheduler import queue_due_views
from tests.shop_views import (
    NORTH,
    SHELVES,
    add_shops_and_shelves,
    new_draft,
    offered,
    refresh,
    rows_of,
    upload,
)
from tests.shops import feed, item


@pytest.fixture
def draft(shops, database, tmp_path):
    add_shops_and_shelves(shops, tmp_path)
    return new_draft(database, rows=["north", "south"], columns=["shelves"])


def save(shops, plan, name="v", replacing=None):
    view = save_view(shops.database, replace(plan, name=name), replacing=replacing)
    refresh(shops, name)
    return view


def follow_sources(shops):
    queue_due_views(shops.database)
    shops.settle("north")


def problems(database):
    return [(p.source.name, p.fault) for each in health_of_views(database) for p in each.problems]


def test_two_shops_are_united_joined_with_a_file_and_followed(shops, database, draft):
    count = draft.preview.matches["shelves"]
    assert (count.matched, count.total, count.misses) == (3, 4, ["POT-400"])
    save(shops, draft.plan)
    joined = [("Kettle", "34.90", "A1"), ("Mug", "6.50", "B2"), ("Pan", "19.00", "C3")]
    assert rows_of(database, "title", "price", "Shelf") == [*joined, ("Pot", "42.00", None)]
    follow_sources(shops)

    shops.gather(feed(item("KET-100", "Kettle", "29.90 EUR"), NORTH[1]), "north")
    shops.server.requests.clear()
    follow_sources(shops)
    assert rows_of(database, "price")[0] == ("29.90",)
    assert shops.server.requests == []
    assert str(health_of_views(database)[0].health.last.tally) == "1 changed, 3 unchanged"

    queue_run(database, Task.REMOVE, shops.site("south"))
    shops.settle("north")
    follow_sources(shops)
    page = rows.rows_of(database, view_named(database, "v"))
    assert [row.get("_stale") for row in page.items] == [None, None, ["south"], ["south"]]


def test_rows_are_dropped_filtered_and_given_chosen_columns(shops, database, draft):
    shelves = draft.plan.node("shelves")
    required = replace(shelves, join=replace(shelves.join, required=True))
    plan = replace(
        change_source(draft.plan, shelves, required),
        filters=(Filter("north", "price", Comparison.OVER, "10"),),
        columns=(OutputColumn("shelves", "Shelf", "Place"), OutputColumn("north", "title", "Name")),
    )
    assert load_plan(dump_plan(plan)) == plan
    save(shops, plan)
    assert rows_of(database, "Name", "Place") == [("Kettle", "A1"), ("Pan", "C3")]
    assert health_of_views(database)[0].table.rows == 2

    without_north = remove_source(plan, plan.node("north"))
    assert [node.name for node in without_north.nodes] == ["south", "shelves"]
    assert Draft(Sampler(database), without_north).preview.rows == [
        {"Place": "C3", "Name": "Pan", "_source": "south"}
    ]
    assert remove_source(without_north, without_north.node("south")) == replace(
        plan, nodes=(), filters=(), columns=()
    )


def test_price_with_dates_ends_in_the_view_with_no_gather(shops, database, clock):
    start, end = (f"{clock() + timedelta(days=days):%Y-%m-%dT%H:%MZ}" for days in (-1, 1))
    sale = {"sale_price": "20.00 EUR", "sale_price_effective_date": f"{start}/{end}"}
    shops.gather(feed(NORTH[0] | sale, NORTH[1]), "north")
    save(shops, new_draft(database, rows=["north"]).plan)
    follow_sources(shops)
    assert rows_of(database, "price")[0] == ("20.00",)
    clock.advance(days=2)
    follow_sources(shops)
    assert rows_of(database, "price")[0] == ("34.90",)


def test_view_of_a_view_follows_its_rename_and_cannot_close_a_circle(shops, database, draft):
    inner = save(shops, draft.plan, "inner")
    save(shops, new_draft(database, rows=["inner"]).plan, "outer")
    assert rows_of(database, "Shelf", name="outer")[0] == ("A1",)
    affected = dependent_views(database, sites=[shops.site("south")])
    assert describe_dependents(affected) == "2 views depend on this: inner; outer (through inner)."
    assert str(dependent_views(database, sites=[inner.site], dropped=["Bay"])[0]) == (
        "outer (loses the column Bay)"
    )

    circle = ViewPlan("inner", (ViewSource("o", "OUTER", reads=Reads.VIEW),))
    for plan in circle, replace(circle, name="other"):
        with pytest.raises(InvalidError, match="cannot be built on itself"):
            save_view(database, plan, replacing=inner)
    save(shops, inner.plan, "renamed", replacing=inner)
    assert view_named(database, "outer").plan.sources[0].site == "renamed"
    assert problems(database) == []


def test_broken_sources_are_told_apart_and_the_rows_stay(shops, database, draft, tmp_path):
    view = save(shops, draft.plan)
    before = rows_of(database, "id", "Shelf")
    shops.gather(lambda handler: handler.answer(403), "north")
    queue_run(database, Task.REMOVE, shops.site("south"))
    upload(shops, tmp_path, "shelves", SHELVES.replace("Code,", "Article,"))
    assert problems(database) == [
        ("north", "failing"),
        ("south", "removed"),
        ("shelves", "column_gone"),
    ]
    assert refresh(shops).status == "held"
    assert rows_of(database, "id", "Shelf") == before

    upload(
        shops,
        tmp_path,
        "east",
        "Artikelnummer;Bezeichnung;Preis\nPAN-300;Pan;18,50 €\nJUG-1;Jug;4,00 €\n",
    )
    repair = Draft(Sampler(database), view.plan, view)
    repair.replace_source(view.plan.node("south"), offered(database, "east"))
    repair.replace_source(view.plan.node("shelves"), offered(database, "shelves"))
    shops.gather(feed(*NORTH), "north")
    save(shops, repair.plan, replacing=view)
    assert problems(database) == []
    assert repair.plan.node("east") and not repair.plan.node("south")
    assert rows_of(database, "price", "Shelf")[2:] == [("18.50", "C3"), ("4.00", None)]


def test_site_that_was_never_gathered_is_named(shops, database):
    shops.add("new")
    save(shops, ViewPlan("", (ViewSource("new", "new", reads=Reads.PRODUCTS),)))
    assert problems(database) == [("new", "not_gathered")]


def test_cost_price_stays_private_under_another_name_and_in_another_view(shops, database):
    shops.server.pages["/raw"] = feed(*(each | {"cost_price": "3.00 EUR"} for each in NORTH))
    shops.add("raw")
    hidden = ViewSource("raw", "raw", fields=(ChosenField("x", "cost_price"),))
    inner = save(shops, ViewPlan("", (hidden,)), "inner")
    outer = save(shops, new_draft(database, rows=["inner"]).plan, "outer")
    shops.gather(name="raw")
    products = save(shops, new_draft(database, rows=["raw"]).plan, "products")
    assert [has_private_data(database, v.site) for v in (inner, outer, products)] == [
        True,
        True,
        False,
    ]
    assert "3.00" not in str(new_draft(database, rows=["products"]).preview.rows)


def test_copied_rows_stay_private_when_their_old_source_is_renamed(shops, database):
    shops.server.pages["/raw"] = feed(*(each | {"cost_price": "3.00 EUR"} for each in NORTH))
    shops.add("raw")
    inner = save(shops, ViewPlan("", (ViewSource("raw", "raw"),)), "inner")
    outer = save(shops, ViewPlan("", (ViewSource("i", "inner", reads=Reads.VIEW),)), "outer")
    public = ViewPlan("outer", (ViewSource("raw", "raw", reads=Reads.PRODUCTS),))
    save_view(database, public, replacing=outer)
    save_view(database, replace(inner.plan, name="renamed"), replacing=inner)
    assert has_private_data(database, outer.site)
    save_view(database, replace(public, name="inner"))
    assert has_private_data(database, outer.site)
