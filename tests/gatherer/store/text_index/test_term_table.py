"""Oracle's text index is plain SQL, so it can be run here beside the database's own."""

import random

import pytest
from sqlalchemy import func, select

from gatherer.store.text_index import backends as indexes
from gatherer.store.text_index.term_table import TermTable, term_rows
from gatherer.store.text_index.terms import SearchZone, query_words
from tests.gatherer.catalog import test_search
from tests.gatherer.catalog.text_search import test_planner
from tests.shops import KITCHEN, feed

VOCABULARY = (
    "usb usb-c c cable cab 15 150 1.5 m 256GB gb Łódź lodz men’s WH-1000XM5 가방 여행용가방 水壶 "
    "不锈钢水壶 чайник чай a-a a 100% snake_case"
).split()


@pytest.fixture
def terms_made(database):
    with database.writing() as connection:
        term_rows.create(connection, checkfirst=True)


@pytest.fixture
def as_on_oracle(database, terms_made, monkeypatch):
    monkeypatch.setitem(indexes.INDEXES, database.engine.dialect.name, TermTable())


def test_it_finds_just_what_the_native_index_finds(database, terms_made):
    rng = random.Random(5)

    def text(most):
        return " ".join(rng.choices(VOCABULARY, k=rng.randint(1, most)))

    entries = [(number, text(4), text(3), text(8), number % 7) for number in range(1, 80)]
    hits = 0
    with database.writing() as connection:
        both = {type(index): index for index in (indexes.text_index(connection), TermTable())}
        for index in both.values():
            index.add(connection, entries)
            index.remove(connection, entries[:10])
        for query in [*VOCABULARY, "방", "ca", "usb-cab", *(text(2) for _ in range(40))]:
            for zone in SearchZone:
                wanted = [(word.phrases, zone) for word in query_words(query)]
                found = [set(connection.scalars(i.matching(wanted))) for i in both.values()]
                assert found[0] == found[-1], (query, zone)
                hits += bool(found[0])
    assert hits > 150


@pytest.mark.long
@pytest.mark.parametrize(
    "scenario",
    [
        test_search.test_words_are_found_in_every_script_and_spelling,
        test_search.test_no_character_is_an_operator,
        test_search.test_title_outranks_brand_which_outranks_description,
        test_planner.test_no_more_is_forgiven_than_must_be,
    ],
)
def test_searches_go_the_same_way(shops, as_on_oracle, scenario):
    scenario(shops)
    with shops.database.reading() as connection:
        assert connection.scalar(select(func.count()).select_from(term_rows))


def test_entries_of_a_held_run_are_cleared(shops, as_on_oracle):
    shops.gather(feed(*KITCHEN))
    assert not shops.gather(feed(KITCHEN[0] | {"title": "Samovar"})).succeeded
    with shops.database.reading() as connection:
        terms = set(connection.scalars(select(term_rows.c.term)))
    assert "kettle" in terms and "samovar" not in terms
