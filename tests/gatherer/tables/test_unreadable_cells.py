"""A cell that does not fit its column keeps its text, and costs no other cell its value."""

import json

import pytest

from gatherer.config.site_settings import CrawlSettings, Mode
from gatherer.tables.export import export_rows
from tests.gatherer.tables.pages import ask, listed


def as_xml(*texts):
    items = (f"<i n='{chr(97 + at)}'><price>{text}</price></i>" for at, text in enumerate(texts))
    return f"<l>{''.join(items)}</l>".replace("<5", "&lt;5").encode()


@pytest.mark.long
@pytest.mark.parametrize(("make", "table"), [(listed, "t_shop_prices"), (as_xml, "t_shop_i")])
@pytest.mark.parametrize(
    ("good", "strays"),
    [
        (("1.50", "2.25", "1.125"), ("3,75", "<5", "1.2.3", "007", "2024-03-01")),
        (("2024-03-01", "2024-03-02", "2024-03-03"), ("2024-02-31", "Q3 2024", "10:15", "17")),
        (("1,5", "2", "3"), ("3.75",)),
        (("04/25/2024", "05/05/2024", "06/06/2024"), ("25/04/2024",)),
        (("2024-03-01T10:00", "2024-03-02T11:00", "2024-03-03T12:00"), ("2024-03-04T25:00",)),
        (("10:15", "11:30", "12:45"), ("25:99", "10:15-11:00")),
    ],
)
def test_good_values_stay(shops, make, table, good, strays):
    shops.gather(make(*good, good[0]))
    before = ask(shops.database, f"SELECT price FROM {table} ORDER BY row_order")
    for stray in strays:
        run = shops.gather(make(*good, stray))
        assert run.report.tables.endswith("1 changed, 3 unchanged"), stray
        now = ask(shops.database, f"SELECT price, price_text FROM {table} ORDER BY row_order")
        assert now == [*((value, None) for (value,) in before[:3]), (None, stray)]


def test_a_stray_on_one_page_leaves_that_pages_other_values(shops):
    shops.add(tables=Mode.ALWAYS, crawl=CrawlSettings(Mode.ALWAYS, include=("/shop*",)))
    shops.server.pages["/shop/b"] = listed("2.50", "2.75", "3,75")
    shops.gather(listed("1.50", "1.25", more='<a href="/shop/b"></a>'))
    found = ask(shops.database, "SELECT price * 100 FROM t_shop_prices ORDER BY row_order")
    assert found == [(150,), (125,), (250,), (275,), (None,)]


def test_a_number_of_another_scale_is_not_mixed_in(shops):
    shops.gather(listed("1.5M", "2.5M", "3.5M"))
    shops.gather(listed("1.5M", "2.5M", "900"))
    query = "SELECT price * 10, price_text FROM t_shop_prices ORDER BY row_order"
    assert ask(shops.database, query) == [(15, "1.5M"), (25, "2.5M"), (None, "900")]


def test_json_keeps_the_digits_that_a_float_drops(shops, quotes):
    shops.gather(as_xml("0.12345678901234567891", "1.5"))
    line = next(export_rows(shops.database, quotes.tables()["t_shop_i"], "jsonl"))
    assert json.loads(line)["texts"] == {"price": "0.12345678901234567891"}
