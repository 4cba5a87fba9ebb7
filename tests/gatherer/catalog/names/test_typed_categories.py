"""A category is typed with `>`, as the API writes it, or with `›`, as the pages show it."""

import pytest

from dtd.reading.documents import Document
from gatherer.admin import names
from gatherer.catalog.names.alias_storage import all_aliases
from gatherer.catalog.names.aliases import Aliases, make_alias
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.store.tables.core import aliases
from tests.shops import feed, item

SPELLINGS = "Home > Kitchen", "Home › Kitchen", "home›KITCHEN", " Home\u00a0›  Kitchen ›"


def test_filters_and_facets_take_either_arrow(shops):
    paths = "Home > Kitchen > Pans", "Home > Kitchen > Pots", "Home > Hall", "Home > Old › New"
    shops.gather(feed(*(item(f"P{n}", "Thing", category=path) for n, path in enumerate(paths))))
    for typed in SPELLINGS:
        page = search(shops.database, Query("thing", categories=(typed,)), facets=["category"])
        assert [each.value for each in page.facets["category"]] == list(paths[:2]), typed
        assert shops.found(categories=(typed,)) == ["P0", "P1"], typed
    assert shops.found(categories=(paths[3],)) == ["P3"]


@pytest.mark.parametrize("typed", SPELLINGS)
@pytest.mark.parametrize("own", ["Home > Kitchen > Pans", "Home › Kitchen > Pans"])
def test_alias_takes_either_arrow(typed, own):
    rules = Aliases([make_alias("category", typed, "House › Cooking")])
    assert rules.resolve("category", own, None).name == "House > Cooking > Pans"


def test_import_takes_either_arrow_and_leaves_a_brand_alone(database):
    rows = "field,name,shared_name\ncategory,A › B,C›D\nbrand,A›B,C\n"
    found = names.read_alias_file(database, Document.from_bytes("names.csv", rows.encode()))
    assert [alias[1:3] for alias in found] == [("A > B", "C > D"), ("A›B", "C")]


def test_alias_that_was_stored_with_the_shown_arrow_holds_and_can_be_removed(database):
    with database.writing() as connection:
        for source, target in ("a › b", "x › y"), ("c > d", "kept"), ("c › d", "first try"):
            row = {"source": source, "source_key": source, "target": target, "is_pattern": False}
            connection.execute(aliases.insert().values(field="category", site_id=0, **row))
        assert [a[1:3] for a in all_aliases(connection)] == [("a > b", "x > y"), ("c > d", "kept")]
    for source in "a > b", "c › d":
        names.set_alias(database, "category", source, "")
    with database.reading() as connection:
        assert all_aliases(connection) == []
