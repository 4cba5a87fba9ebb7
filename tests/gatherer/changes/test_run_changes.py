"""What a run's report says that it changed, or would change."""

from decimal import Decimal

import pytest

from gatherer.changes.product_changes import field_changes
from gatherer.store.runs import RunStatus
from mapper.products.product import Product
from tests.shops import KITCHEN, feed, item


def told(run):
    held = not run.succeeded
    return {g.heading(held=held): list(map(str, g.samples)) for g in run.report.changes}


def quotes(*rows):
    cells = "".join(f"<tr><td>{name}</td><td>{value}</td></tr>" for name, value in rows)
    head = "<caption>Quotes</caption><tr><th>Company</th><th>Last</th></tr>"
    return f"<!DOCTYPE html><html><body><table>{head}{cells}</table></body></html>".encode()


def test_published_run_names_each_product_once(shops):
    shops.gather(feed(*KITCHEN))
    kettle, pan, mug, _ = KITCHEN
    cheaper, renamed = kettle | {"price": "29.90 EUR"}, pan | {"brand": "Lumo"}
    run = shops.gather(feed(cheaper, renamed, mug, item("K5", "Oak tray", "12.00 EUR")))
    assert told(run) == {
        "1 product removed": ["Desk lamp: 64.00 EUR"],
        "1 price changed": ["Steel kettle: price 34.90 to 29.90 EUR"],
        "1 product added": ["Oak tray: 12.00 EUR"],
        "1 product changed": ["Iron pan: brand Fjellby to Lumo"],
    }
    assert shops.gather().report.changes == []


def test_sale_that_has_not_begun_is_no_change_of_price(shops):
    dates = "2031-01-01T00:00Z/2031-02-01T00:00Z"
    sale = KITCHEN[0] | {"sale_price": "19.90 EUR", "sale_price_effective_date": dates}
    shops.gather(feed(sale, *KITCHEN[1:]))
    run = shops.gather(feed(sale | {"sale_price": "18.90 EUR"}, *KITCHEN[1:]))
    assert (run.tally.changed, list(told(run))) == (1, ["1 product changed"])
    assert "18.90" not in str(told(run))


def test_held_runs_keep_samples_after_their_rows_are_rolled_back(shops):
    shops.gather(feed(*KITCHEN))
    assert told(shops.gather(feed(KITCHEN[0]))) == {
        "3 products would be removed": [
            "Iron pan: 54.00 EUR",
            "Enamel mug: 9.50 EUR",
            "Desk lamp: 64.00 EUR",
        ]
    }
    cents = [each | {"price": each["price"].replace(".", "")} for each in KITCHEN[1:]]
    moved = told(shops.gather(feed(KITCHEN[0] | {"price": "33.90 EUR"}, *cents)))
    assert moved["4 prices would change"][-1] == "Steel kettle: price 34.90 to 33.90 EUR"
    assert "Iron pan: price 54.00 to 5400 EUR" in moved["4 prices would change"]

    renamed = feed(*KITCHEN).replace(b"price>", b"retail_price>").replace(b"34.90", b"31.00")
    lost, repaired = told(shops.gather(renamed)).items()
    assert (lost[0], lost[1][0]) == (
        "4 prices would be lost",
        "Steel kettle: price 34.90 EUR to none; retail price none to 31.00 EUR",
    )
    assert repaired[1][0] == "Steel kettle: 31.00 EUR"


def test_rows_of_tables_are_sampled(shops):
    rows = [(f"Firm {letter}", f"{n}.5") for n, letter in enumerate("ABCDEFGH")]
    shops.gather(quotes(*rows))
    run = shops.gather(quotes(*rows[2:], ("Firm A", "9.5")))
    assert told(run) == {
        "1 row of “Quotes” removed": ["Firm B: Last 1.5"],
        "1 row of “Quotes” changed": ["Firm A: Last 0.5 to 9.5"],
    }
    run = shops.gather(quotes(*rows[2:4]))
    assert run.status is RunStatus.HELD
    assert told(run)["5 rows of “Quotes” would be removed"][0] == "Firm E: Last 4.5"


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"currency": "USD"}, ["price 10.00 EUR to 10.00 USD"]),
        (
            {"includes_tax": False, "price": Decimal("8.40")},
            ["price 10.00 EUR to 8.40 EUR excl. tax"],
        ),
        ({"price": Decimal("10.0")}, []),
        ({"regular_price": Decimal("12.00")}, ["regular price none to 12.00"]),
        ({"availability": "out_of_stock"}, ["availability none to out of stock"]),
    ],
)
def test_prices_are_compared_on_equal_terms(change, text):
    old = Product(title="Mug", price=Decimal("10.00"), currency="EUR")
    assert list(map(str, field_changes(old, old._replace(**change)))) == text
