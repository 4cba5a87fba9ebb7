"""A run that would take most of a table or of a column is held, and ordinary change is not."""

import json
import re

import pytest

from gatherer.admin.held_runs import accept_run
from gatherer.config.site_settings import CrawlSettings
from gatherer.store.extractors import add_extractor
from gatherer.store.runs import RunStatus
from tests.gatherer.tables.pages import listed
from tests.mapper.extractors.teaching import taught

PROSE = "".join(f"<p>Paragraph {n} has a few words for the reader.</p>" for n in range(100))


def as_page(numbers, price="1.50"):
    return listed(
        rows=[(f"item {n}", price, "7") for n in numbers],
        header=("Item", "Price", "Stock"),
        more=PROSE,
    )


def as_xml(numbers, price="1.50"):
    items = "".join(f"<i n='x{n}' level='{price}'/>" for n in numbers)
    others = "".join(f"<o n='x{n}'/>" for n in range(100))
    return f"<l>{items}{others}</l>".encode()


@pytest.mark.long
@pytest.mark.parametrize("make", [as_page, as_xml])
def test_shrinking_by_steps_is_held_until_it_is_accepted(shops, make):
    runs = [shops.gather(make(range(size))) for size in (40, 22, 12)]
    assert [run.status for run in runs] == [
        RunStatus.PUBLISHED,
        RunStatus.PUBLISHED,
        RunStatus.HELD,
    ]
    assert "12 of the 40 rows" in runs[-1].cause
    accept_run(shops.database, shops.site())
    shops.settle()
    assert [shops.gather(make(range(size))).succeeded for size in (7, 4, 0)] == [True, False, False]


def test_a_table_that_turns_over_may_shrink_but_not_to_next_to_nothing(shops):
    for day, size in enumerate((40, 22, 12, 30)):
        assert shops.gather(as_page(range(100 * day, 100 * day + size))).succeeded
    assert shops.gather(as_page([900])).status is RunStatus.HELD


@pytest.mark.parametrize("make", [as_page, as_xml])
@pytest.mark.parametrize("blank", ["", "n/a"])
def test_a_blanked_column_is_held(shops, make, blank):
    shops.gather(make(range(8)))
    run = shops.gather(make(range(8), blank))
    assert run.status is RunStatus.HELD and "no value in 8 of 8 rows" in run.cause


def test_a_column_that_blanks_by_steps_is_held(shops):
    runs = [shops.gather(listed(*["1.50"] * n, *[""] * (20 - n))) for n in (20, 12, 7)]
    assert [run.succeeded for run in runs] == [True, True, False]


def test_sparse_columns_years_that_move_on_and_lists_come_and_go(shops):
    def gather(year, remarks, more):
        rows = [(f"town {n}", "1", "2", "late" * (n < remarks)) for n in range(20)]
        header = ("Town", f"Rain {year}", f"Rain {year + 1}", "Remark")
        return shops.gather(listed(rows=rows, header=header, more=more))

    gather(2020, 6, f"<ul>{'<li>Some news of the day' * 8}</ul>")
    assert gather(2021, 0, "").succeeded


def test_one_product_does_not_quietly_end_a_sites_tables(shops):
    offer = {"@type": "Offer", "price": "5.00", "priceCurrency": "EUR"}
    product = json.dumps({"@type": "Product", "name": "Mug", "offers": offer})
    shops.gather(as_page(range(8)))
    script = f'<script type="application/ld+json">{product}</script>'
    run = shops.gather(as_page(range(8)) + script.encode())
    assert run.status is RunStatus.HELD and "now has products" in run.cause


@pytest.mark.long
def test_a_table_that_runs_low_every_day_is_held_only_the_first_time(shops):
    shops.gather(as_page(range(40)))
    assert shops.gather(as_page(range(34, 40))).status is RunStatus.HELD
    accept_run(shops.database, shops.site())
    shops.settle()
    assert all(shops.gather(as_page(range(gone, 40))).succeeded for gone in (0, 18, 28, 35))
    assert shops.gather(as_page([])).status is RunStatus.HELD


@pytest.mark.long
def test_a_slow_decline_is_not_held(shops, clock):
    for size in (40, 22, 12):
        assert shops.gather(as_page(range(size))).succeeded
        for _ in range(8):
            clock.advance(days=2)
            shops.gather()


@pytest.mark.parametrize("old", ["boat", "quay"], ids=["records", "one field"])
def test_a_redesign_that_defeats_an_extractor_is_held(shops, old):
    boats = "".join(
        f'<div class="boat"><b class="name">Gull {n}</b> <i class="quay">Quay {n}</i></div>'
        for n in range(8)
    )
    page = f"<!doctype html><body><main>{boats}</main>{PROSE}"
    extractor = taught(page, {"boat": "Gull 1", "quay": "Quay 1"}, kind="list")
    with shops.database.writing() as connection:
        add_extractor(connection, "boats", extractor, None, shops.database.now())
    shops.add(extractor="boats")
    assert shops.gather(page.encode()).succeeded
    pattern = r"<main>.*</main>" if old == "boat" else r"<i .*?</i>"
    run = shops.gather(re.sub(pattern, "", page).encode())
    assert run.status is RunStatus.HELD and 'the table "record"' in run.cause


def test_one_page_of_a_table_that_empties_is_held_and_a_list_that_gets_shorter_is_not(
    shops, server
):
    def put(count):
        for page in range(4):
            more = f'<a href="/shop/{page + 1}">Next</a>'.encode() * (5 * page + 5 < count)
            rows = range(5 * page, min(5 * page + 5, count))
            server.pages[f"/shop/{page}".removesuffix("/0")] = as_page(rows) + more
            if not rows:
                server.pages[f"/shop/{page}"] = f"<!doctype html><h1>Prices</h1>{PROSE}".encode()

    shops.add(crawl=CrawlSettings(include=("*/shop*",)))
    put(20)
    shops.gather()
    put(15)
    assert shops.gather().succeeded
    server.pages["/shop/1"] = f'<!doctype html>{PROSE}<a href="/shop/2">Next</a>'.encode()
    run = shops.gather()
    assert run.status is RunStatus.HELD and f"5 rows of {server.url('/shop/1')}" in run.cause
