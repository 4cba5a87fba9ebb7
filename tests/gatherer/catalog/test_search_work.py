"""Looking a word up is what a search costs, so each is looked up a fixed number of times."""

import re

from sqlalchemy import event

from gatherer.catalog.queries import FACETS, Query
from gatherer.catalog.search.results import search
from gatherer.store import preferences
from tests.sent_statements import on_direct_statement
from tests.shops import feed, item

BEGINNINGS = "ba bi bu de do fa fi fu ge go".split()


def test_many_short_words_are_looked_up_once_for_all_facets_and_ranks(shops, database, request):
    longer = " ".join(f"{word}x" for word in BEGINNINGS)
    shops.gather(
        feed(
            item("described", "Kettle", description=longer),
            item("begun", longer),
            item("whole", " ".join(BEGINNINGS)),
            item("lacking", longer.removesuffix("gox")),
        )
    )
    sent = []
    event.listen(database.engine, "before_cursor_execute", lambda *call: sent.append(str(call[3])))
    request.addfinalizer(on_direct_statement(lambda _, values: sent.append(str(values))))

    def look_ups():
        return [sum(bool(re.search(rf"\b{w}\b", values)) for values in sent) for w in BEGINNINGS]

    page = search(database, Query(" ".join(BEGINNINGS * 3), one_per_group=True), facets=FACETS)

    assert [found.product.id for found in page.items] == ["whole", "begun", "described"]
    assert [count for _, count in page.facets["site"]] == [3]
    with_facets, sent[:] = look_ups(), []
    preferences.set_access(database, public=True, origins=[])  # Any write drops what was kept.
    search(database, Query(" ".join(BEGINNINGS)))
    assert look_ups() == with_facets
    assert max(with_facets) <= 8
