"""The short cuts for a common word, with their limits lowered to suit a small catalogue."""

from decimal import Decimal

import pytest

from gatherer.catalog.queries import Query
from gatherer.catalog.search import counting, estimates, positions, results, walking
from gatherer.catalog.text_search import matches, ranking
from gatherer.catalog.text_search.rough_ranking import RoughRanking
from gatherer.store.text_index import fts5, fts5_queries
from tests.gatherer.catalog.search.catalogue import products
from tests.shops import feed

TEXTS = "kettle", "stee", "steel lamp", "kettles case", "pan mug iron"
SALE = {"sale_price": "1.00 EUR", "sale_price_effective_date": "2030-01-02/2030-01-03"}


def pages(database, query):
    found, cursor = [], None
    for limit in (7, 20, 900):
        page = results.search(database, query, limit=limit, cursor=cursor)
        found.append((page.total, [each.product.id for each in page.items]))
        if not (cursor := page.next):
            return found
    raise AssertionError("there are more results than products")


def test_they_give_the_results_of_reading_every_match(shops, database, clock, monkeypatch):
    items = products(300)
    items[:9] = [each | {"price": "50.00 EUR", **SALE} for each in items[:9]]
    shops.gather(feed(*items))
    first = database.now()
    shops.gather(feed(*items[20:], *products(20, seed=3)))
    assert not shops.gather(feed(*products(30, seed=4))).succeeded
    clock.advance(hours=36)
    queries = [Query(text) for text in TEXTS]
    queries += [Query("kettle", as_of=first), Query("steel", min_price=Decimal(20))]
    queries += [Query("blue", brands=("lumo",)), Query("lamp", categories=("home",), sort="price")]
    queries += [Query("kettle", sort="-price"), Query("kettle", sellers=("orbex",))]
    queries += [
        Query("steel", brands=("fjellby", "kettle")),
        Query("mug", categories=("home>pan",)),
    ]
    queries += [Query("steel", sort="title"), Query("mug iron", sort="price", on_sale=False)]
    queries += [Query("blue", sort="newest")]
    monkeypatch.setattr(ranking, "RESCORED", 15)
    with monkeypatch.context() as patch:
        patch.setattr(counting, "unfiltered_total", lambda *_, exact: None)
        plain = [pages(database, query) for query in queries]

    answers, by_tiers = [], RoughRanking.by_tiers

    def noting(*arguments):
        answers.append(by_tiers(*arguments))
        return answers[-1]

    monkeypatch.setattr(RoughRanking, "by_tiers", noting)
    monkeypatch.setattr(positions, "_MANY_RESULTS", 0)
    monkeypatch.setattr(walking, "_MATCHES_PER_STEP", 0)
    monkeypatch.setattr(walking, "_MATCHES_PER_CANDIDATE", 0.1)
    monkeypatch.setattr(walking, "sqrt", lambda _: 0)  # So that the first few often fall short.
    monkeypatch.setattr(fts5, "_MATCHES_PER_LOOK_UP", 5)
    monkeypatch.setattr(matches, "COUNTED", 100)
    monkeypatch.setattr(fts5_queries, "_COMMON", 5)
    monkeypatch.setattr(fts5_queries, "_MAX_COMPLETIONS", 2)  # Enough for steel, not for kettle.
    database.close()  # Its connections keep the terms that they looked up.
    assert [pages(database, query) for query in queries] == plain
    if database.engine.dialect.name == "sqlite":
        assert sum(map(bool, answers)) > 15


@pytest.mark.parametrize("variants", [1, pytest.param(2, marks=pytest.mark.long)])
def test_beyond_the_limit_counts_are_estimates_that_say_so(shops, database, monkeypatch, variants):
    for name, count in (("a", 300), ("b", 150)):
        items = [
            each | {"description": "sturdy", "item_group_id": f"G{at % count}", "seller": ""}
            for at, each in enumerate(products(count * variants))
        ]
        shops.gather(feed(*items), name)
    monkeypatch.setattr(matches, "COUNTED", 100)

    def search(text="sturdy", **options):
        query = Query(text, one_per_product=variants > 1)
        return results.search(database, query, facets=["site"], **options)

    exact = search()
    assert (exact.total, exact.total_estimated) == (450, False)
    monkeypatch.setattr(estimates, "EXACT_LIMIT", 200)
    page = search()
    counts = dict(page.facets["site"])
    assert (page.total_estimated, page.estimated_facets) == (True, ["site"])
    assert page.items == exact.items
    assert counts == pytest.approx({"a": 300, "b": 150}, rel=0.2)
    assert sum(counts.values()) == pytest.approx(page.total, abs=1)
    later = search(cursor=page.next)
    assert (later.total, later.total_estimated) == (page.total, True)
    for asked in (search(exact_counts=True), search(exact_counts=True, cursor=page.next)):
        assert (asked.total, asked.facets, asked.total_estimated) == (450, exact.facets, False)
    assert not search("sturdy lamp mug iron").total_estimated
