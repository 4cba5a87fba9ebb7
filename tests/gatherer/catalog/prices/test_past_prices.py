from datetime import timedelta

from gatherer.admin.runs import queue_job
from gatherer.catalog.priced_offers import priced_group
from gatherer.catalog.prices.comparison import PriceComparison
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.run.queue import Task
from gatherer.store.preferences import Retention, set_retention
from tests.rates import merchant_feed, offer
from tests.shops import feed, item


def lows(database, as_of=None):
    page = search(database, Query(as_of=as_of))
    return {each.product.id: str(page.recent_lows.get(each.key)) for each in page.items}


def sale(price, days):
    start, end = (f"2030-01-{day:02}T00:00Z" for day in days)
    return {"sale_price": price, "sale_price_effective_date": f"{start}/{end}"}


def test_lowest_price_counts_what_could_be_paid_in_the_last_30_days(shops, database, clock):
    def gather(*offers):
        steady = offer("steady", "20.00 EUR", 1, ships=[("DE", "4.00 EUR")])
        run = shops.gather(merchant_feed(steady, *offers))
        if not run.succeeded:  # It is held, as many prices have moved.
            queue_job(database, Task.ACCEPT, shops.site(), run=run.id)
            assert shops.settle().succeeded
        clock.advance(days=5)

    gather(
        offer("raised", "15.50 EUR", 2, ships=[("DE", "4.00 EUR")]),
        offer("sale", "20.00 EUR", 3, **sale("12.00 EUR", (2, 3))),
        offer("called off", "20.00 EUR", 4, **sale("12.00 EUR", (8, 9))),
        offer("sold out", "12.00 EUR", 5, availability="out_of_stock"),
        offer("pounds", "17.00 GBP", 6),
        offer("gap", "16.00 EUR", 7),
    )
    ids = ["raised", "sale", "called off", "sold out", "pounds", "gap"]
    later = [offer(id, "20.00 EUR", number) for number, id in enumerate(ids, 2)]
    gather(*later[:-1])
    gather(*later, offer("coming", "20.00 EUR", 8, **sale("12.00 EUR", (25, 26))))
    usual = dict.fromkeys(["steady", *ids, "coming"], "20.00")
    assert lows(database) == usual | {"raised": "15.50", "sale": "12.00", "gap": "16.00"}

    then = clock()
    clock.advance(days=19)
    assert lows(database) == usual | {"raised": "15.50", "gap": "16.00", "coming": "12.00"}
    assert lows(database, then)["coming"] == "20.00"
    history = priced_group(database, 7, PriceComparison()).history
    points = [(point.since.day, str(point.price)) for point in history]
    assert points == [(1, "16.00"), (6, "None"), (11, "20.00")]

    set_retention(database, Retention(history_days=7))
    queue_job(database, Task.PRUNE)
    shops.settle()
    assert lows(database) == dict.fromkeys(usual, "None") | {"steady": "20.00", "sale": "20.00"}
    assert [point.since.day for point in priced_group(database, 7, PriceComparison()).history] == [
        11
    ]
    assert lows(database, clock() + timedelta(days=25)) == usual


def test_price_that_a_new_mapping_corrected_is_no_lowest_price(shops):
    shops.gather(feed(item("K1", "Kettle", "30.00 EUR", other="34.90")))
    shops.edit(price="other")
    shops.settle()
    assert lows(shops.database) == {"K1": "34.90"}
