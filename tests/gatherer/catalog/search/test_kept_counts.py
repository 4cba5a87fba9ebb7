"""The counts that runs keep give what counting the versions gives."""

import pytest
from sqlalchemy import select

from gatherer.admin.names import set_alias
from gatherer.admin.runs import queue_run
from gatherer.catalog.queries import FACETS, Query
from gatherer.catalog.search.kept_counts import KeptCounts
from gatherer.catalog.search.results import search
from gatherer.run.queue import Task
from gatherer.store import product_counts
from gatherer.store.tables.counts import product_counts as table
from tests.gatherer.catalog.search.catalogue import products
from tests.shops import feed

QUERIES = [
    Query(),
    Query(sites=("shop",), availability=("in_stock",), currency="EUR"),
    Query(categories=("home",), on_sale=False),
    Query(brands=("lumo",), conditions=("used",)),
    Query(options=(("color", "blue"),)),
]
SALE = {"sale_price": "1.00 EUR", "sale_price_effective_date": "2030-01-02T02:00+02:00/2030-01-03"}


@pytest.fixture
def check(database, monkeypatch):
    """Compares the two ways, and returns the total and whether the kept counts gave any."""

    def counted(query):
        page = search(database, query, limit=1, facets=[*FACETS, "option:*"])
        return page.total, page.facets

    def compare(*queries):
        answers, offers_by = [], KeptCounts.offers_by

        def noting(*arguments):
            answers.append(offers_by(*arguments))
            return answers[-1]

        with monkeypatch.context() as patch:
            patch.setattr(KeptCounts, "offers_by", noting)
            quick = list(map(counted, queries or QUERIES))
            patch.setattr(KeptCounts, "offers_by", lambda *_: None)
            assert quick == list(map(counted, queries or QUERIES))
        return quick[0][0], any(answers)

    return compare


def stored(database):
    return sorted(map(tuple, database.rows(select(table))), key=repr)


def test_they_follow_a_site_through_its_life(shops, database, clock, check):
    items = products(60)
    items[0] |= {"price": "50.00 EUR", **SALE}
    shops.gather(feed(*items))
    shops.add("other", max_age_hours=30)
    shops.gather(feed(*products(10, seed=2)), "other")
    assert check(Query()) == (70, True)

    first = database.now()
    items[5:8] = [each | {"brand": "Nyx", "price": "700.00 EUR"} for each in items[5:7]]
    assert shops.gather(feed(*items)).succeeded
    # The second record takes back what the first has written.
    assert shops.gather(feed(*items, items[9] | {"price": "8.00 EUR"})).succeeded
    assert not shops.gather(feed(*items[:3])).succeeded
    assert check() == (69, True)
    assert check(Query(as_of=first)) == (70, False)

    set_alias(database, "brand", "Nyx", "Lumo")
    shops.gather(feed(*items))
    clock.advance(hours=36)
    assert check(Query()) == (59, True)
    assert check(Query(on_sale=True)) == (1, True)

    kept = stored(database)
    with database.writing() as connection:
        product_counts.recount(connection)
    assert stored(database) == kept

    queue_run(database, Task.REMOVE, shops.site())
    shops.settle("other")
    assert check(Query())[0] == 0
    assert {row[1] for row in stored(database)} == {shops.site("other").id}


@pytest.mark.long
def test_a_breakdown_with_too_many_values_is_counted_from_the_versions(
    shops, database, check, monkeypatch
):
    monkeypatch.setattr(product_counts, "_MAX_VALUES", 25)
    items = products(40)
    shops.gather(feed(*items))
    shops.gather(feed(*items[1:], items[0] | {"price": "3.00 EUR"}))
    assert [row[2] for row in stored(database) if row[0] == "price"] == [product_counts.GIVEN_UP]
    assert check(Query()) == (40, True)
