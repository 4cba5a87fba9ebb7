"""What planning keeps or leaves out changes no result."""

from gatherer.catalog import offers
from gatherer.catalog.prices import history
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.catalog.text_search import planner, related
from gatherer.catalog.text_search.probes import Probes
from tests.gatherer.catalog.search.catalogue import products
from tests.shops import feed, item

TEXTS = "kettle", "steel lamp", "pan mug iron", "samovar", "kt200", "kt200b", "steel kt200", "ketle"


def test_kept_entries_give_the_results_of_asking_each_time(shops, database, monkeypatch):
    monkeypatch.setattr(related, "MIN_CATALOGUE", 0)
    monkeypatch.setattr(planner, "RESCORED", 8)
    items = [*products(60), item("K", "Glass kettle KT200")]
    shops.gather(feed(*items, item("S", "Samovar"), item("T", "Steel kettle KT200B")))
    shops.gather(feed(*items[5:], item("V", "Samovat")))

    def pages():
        queries = [Query(text, sort=sort) for text in TEXTS for sort in (None, "price")]
        found = [search(database, query, limit=30) for query in queries]
        return [(p.total, p.corrected, p.items, p.near_matches, p.recent_lows) for p in found]

    quick, frequency = pages(), Probes.frequency

    def forgetting(probes, words):
        found = frequency(probes, words)
        probes._entries.clear()
        return found

    monkeypatch.setattr(Probes, "frequency", forgetting)
    monkeypatch.setattr(related, "_may_have_near_matches", lambda plan: True)
    for module in (offers, history):
        monkeypatch.setattr(module, "may_have_values", lambda *_: True)
    assert pages() == quick
    assert {corrected for _, corrected, *_ in quick} == {None, "samovat", "kettle"}
    assert any(near for *_, near, _ in quick)
