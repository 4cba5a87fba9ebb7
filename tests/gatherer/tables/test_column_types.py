"""Booleans in stored tables, and stored columns whose type the documents alone would not give."""

import json

import pytest

from gatherer.config.site_settings import CrawlSettings, Mode
from gatherer.tables.export import export_rows
from tests.gatherer.tables.pages import ask, listed


def as_xml(*texts, name="sold"):
    items = (f"<i id='{chr(97 + at)}'><{name}>{text}</{name}></i>" for at, text in enumerate(texts))
    return f"<l>{''.join(items)}</l>".encode()


def exported(quotes, name="sold", **how):
    lines = export_rows(quotes.database, quotes.tables()["t_shop_i"], "jsonl", **how)
    return json.dumps([json.loads(line)["values"][name] for line in lines])


def test_booleans_widen_to_text_and_keep_their_history(shops, quotes):
    words = ["true", "FALSE", "", "true", "true", "false"]
    shops.gather(as_xml(*words))
    keys = quotes.keys("t_shop_i")
    assert exported(quotes) == "[true, false, null, true, true, false]"
    assert ask(shops.database, "SELECT id FROM t_shop_i WHERE NOT sold ORDER BY id") == [
        ("b",),
        ("f",),
    ]

    run = shops.gather(as_xml(*words[:3], "maybe", "maybe", "maybe"))
    assert run.succeeded and "3 changed" in run.report.tables
    assert exported(quotes) == '["true", "FALSE", null, "maybe", "maybe", "maybe"]'
    assert exported(quotes, past=True).startswith("[true, false, null, true, true, false, ")
    assert ask(shops.database, "SELECT id, sold_text FROM t_shop_i WHERE sold") == [("a", "true")]

    assert shops.gather(as_xml(*words)).report.tables.endswith("3 changed, 3 unchanged")
    assert quotes.keys("t_shop_i") == keys


def test_rows_with_no_key_are_the_same_rows_after_widening(shops, quotes):
    def flags(*texts):
        return "".join(["<l>", *(f"<i><sold>{text}</sold></i>" for text in texts), "</l>"]).encode()

    shops.gather(flags("TRUE", "TRUE", "TRUE"))
    before = ask(shops.database, "SELECT row_id FROM t_shop_i ORDER BY row_order")
    shops.gather(flags("TRUE", "TRUE", "TRUE", "maybe"))
    assert ask(shops.database, "SELECT row_id FROM t_shop_i ORDER BY row_order")[:3] == before


def test_one_page_with_other_words_makes_the_column_text(shops, quotes):
    shops.add(tables=Mode.ALWAYS, crawl=CrawlSettings(Mode.ALWAYS, include=("/shop*",)))
    shops.server.pages["/shop/b"] = listed("true", "maybe")
    shops.gather(listed("True", "false", more='<a href="/shop/b"></a>'))
    found = ask(shops.database, "SELECT price FROM t_shop_prices ORDER BY row_order")
    assert found == [("True",), ("false",), ("true",), ("maybe",)]


@pytest.mark.parametrize(
    ("name", "texts", "first", "then"),
    [
        ("sold", ["True", "false"], "maybe", "true"),
        ("rate", ["1e-05", "0.5"], "maybe", "2"),
        ("version", [1, 2], 3, 2024),
    ],
)
def test_a_stored_column_keeps_its_type(shops, quotes, name, texts, first, then):
    shops.gather(as_xml(*texts, first, name=name))
    run = shops.gather(as_xml(*texts, then, name=name))
    assert run.report.tables.endswith("1 changed, 2 unchanged")
    assert exported(quotes, name) == json.dumps([*texts, then])
    assert list(quotes.tables()["t_shop_i"].shape.columns) == ["id", name]


def test_a_time_that_utc_cannot_hold_is_kept_as_text(shops):
    earliest = "0001-01-01T00:00:00+01:00"
    assert shops.gather(as_xml(earliest, "2024-03-01T10:00:00Z")).succeeded
    query = "SELECT sold_text FROM t_shop_i WHERE sold IS NULL"
    assert ask(shops.database, query) == [(earliest,)]
