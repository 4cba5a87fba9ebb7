import json
from datetime import timedelta

import pytest
from sqlalchemy import select

from dtd.reading.documents import Document
from gatherer.admin.held_runs import accept_run
from gatherer.admin.runs import queue_job, queue_run
from gatherer.alerts import channels
from gatherer.alerts.change_alerts import alert_for_sales
from gatherer.changes import tracking
from gatherer.changes.documents import document_with_id
from gatherer.changes.filters import make_period
from gatherer.changes.statistics import measure_dynamics
from gatherer.changes.versions import compare_versions, mapped_parts
from gatherer.config.site_settings import ChangeAlert
from gatherer.pipeline import runner
from gatherer.run.queue import Task
from gatherer.store.preferences import Retention, set_retention
from gatherer.store.tables.changes import document_versions, run_counts
from gatherer.worker.loop import wait_for
from mapper.diff import comparison
from mapper.diff.counts import Counts
from tests.shops import KITCHEN, feed, item


def page(text, clock="09:00"):
    body = f"<p>{text}</p><p id='clock'>{clock}</p><p>{'Some words. ' * 20}</p>"
    return f"<html><body>{body}</body></html>".encode()


def rows(shops, table):
    with shops.database.reading() as connection:
        return connection.execute(select(table).order_by(table.c.run_id)).all()


def versions(shops):
    return [(row.run_id, row.ordinal) for row in rows(shops, document_versions)]


@pytest.fixture
def heard(shops, other_server):
    messages = []
    other_server.pages["/"] = lambda h: (messages.append(json.loads(h.body)), h.answer(200))
    channels.add_channel(shops.database, other_server.url("/"), list(ChangeAlert))
    return messages


def test_only_a_real_change_makes_a_version_and_an_alert(shops, heard):
    shops.add(ignore=("#clock",), alert_on=(ChangeAlert.CHANGED,))
    for each in (page("Open"), page("Open", "10:00"), page(" Open\n"), page("Shut", "11:00")):
        shops.gather(each)
    assert versions(shops) == [(1, 1), (4, 2)]
    counts = Counts.loads(rows(shops, document_versions)[1].counts).as_json()
    assert (counts["L1"]["changed"]["words"], counts["total"]["updated"]["words"]) == (1, 1)
    assert [(each["event"], each["run"], "Shut" in each["text"]) for each in heard] == [
        ("changed", 4, True)
    ]


def test_held_and_failed_runs_make_no_version_until_one_is_accepted(shops):
    for each in (feed(*KITCHEN), b"", feed(KITCHEN[0])):
        held = shops.gather(each)
    assert versions(shops) == [(1, 1)]
    accept_run(shops.database, shops.site(), held.id)
    shops.settle()
    queue_run(shops.database, Task.REMAP, shops.site())
    shops.settle()
    assert versions(shops) == [(1, 1), (4, 2)]
    counted = [(row.fetched, row.failed, row.found) for row in rows(shops, run_counts)]
    assert counted == [(1, 0, 1), (0, 1, 0), (1, 0, 0), (0, 0, 0), (0, 0, 0)]


def test_runs_that_were_not_compared_are_caught_up_with(shops, monkeypatch):
    shops.gather(page("One"))
    with monkeypatch.context() as patch:
        patch.setattr(runner, "track", lambda *_: 1 / 0)
        assert shops.gather(page("Two")).succeeded
    shops.gather(page("Three"))
    assert versions(shops) == [(1, 1), (2, 2), (3, 3)]


def test_comparison_that_was_cut_short_loses_no_news_and_no_count(shops, heard, monkeypatch):
    shops.add(alert_on=(ChangeAlert.CHANGED,))
    for text in ("One", "Two"):
        with monkeypatch.context() as patch:
            patch.setattr(tracking, "alert_for_changes", lambda *_: 1 / 0)
            shops.gather(page(text))
        shops.gather()
    assert [row.found for row in rows(shops, run_counts)] == [1, 0, 0, 0]
    assert [(each["run"], "Two" in each["text"]) for each in heard] == [(3, True)]


def test_feed_is_compared_by_its_stored_mapping_and_not_matched_again(shops, monkeypatch):
    monkeypatch.delattr(comparison, "record_kinds")
    shops.gather(feed(*KITCHEN))
    shops.gather(feed(*KITCHEN[:0:-1], KITCHEN[0] | {"price": "30.00 EUR"}))
    stored = rows(shops, document_versions)[1]
    assert stored.excerpt.startswith("Products: 1 changed. K1")
    found = compare_versions(shops.database, document_with_id(shops.database, stored.document_id))
    assert found.difference.excerpt == stored.excerpt


def test_feed_that_the_stored_mapping_misses_is_still_compared_by_product(shops):
    shops.gather(feed(*KITCHEN))
    parts = mapped_parts(shops.database, shops.gather())
    old, new = (feed(*each).replace(b"product", b"offer") for each in (KITCHEN, KITCHEN[:0:-1]))
    found = comparison.compare(*(Document.from_bytes("a.xml", x) for x in (old, new)), known=parts)
    assert parts and [(each.outcome, each.id) for each in found.products] == [("removed", "K1")]


def test_feed_too_large_to_compare_changes_when_its_products_do(shops, monkeypatch):
    monkeypatch.setattr(tracking, "MAX_COMPARED_BYTES", 10)
    for each in (KITCHEN, KITCHEN[::-1], KITCHEN[1:]):
        shops.gather(feed(*each))
    assert versions(shops) == [(1, 1), (3, 2)]


def test_retention_keeps_each_document_s_newest_version(shops, clock):
    set_retention(shops.database, Retention(documents_days=1, history_days=1))
    for text in ("One", "Two"):
        shops.gather(page(text))
    clock.time += timedelta(days=3)
    queue_job(shops.database, Task.PRUNE)
    shops.settle()
    assert versions(shops) == [(2, 2)]
    shops.gather(page("Three"))
    assert versions(shops) == [(2, 2), (3, 3)]


def stocked(*changes):
    usual = {each["id"]: each | {"availability": "in stock"} for each in KITCHEN}
    return feed(*(usual | {each["id"]: usual[each["id"]] | each for each in changes}).values())


def test_price_drop_is_told_but_not_a_rise_or_another_currency(shops, heard):
    shops.add(alert_on=(ChangeAlert.PRICE_DROP, ChangeAlert.BACK_IN_STOCK))
    shops.gather(stocked())
    prices = {"K1": "29.90 EUR", "K2": "60.00 EUR", "K3": "8.00 GBP"}
    shops.gather(stocked(*({"id": key, "price": price} for key, price in prices.items())))
    (told,) = heard
    assert told["text"] == "Cheaper at shop: Steel kettle, from 34.90 to 29.90 EUR."
    assert [(each["id"], each["was"], each["price"]) for each in told["items"]] == [
        ("K1", "34.90", "29.90")
    ]


def test_dated_sale_is_told_once_when_it_starts_with_or_without_a_run(shops, heard, clock):
    def sale(key, day):
        dates = f"2030-01-0{day}T00:00:00Z/2030-01-0{day + 2}T00:00:00Z"
        return {"id": key, "sale_price": "5.00 EUR", "sale_price_effective_date": dates}

    shops.add(alert_on=(ChangeAlert.PRICE_DROP,))
    shops.gather(stocked(sale("K1", 2), sale("K2", 4)))
    clock.advance(days=1)
    for _ in range(2):
        alert_for_sales(shops.database)
        shops.settle()
    for _ in range(2):
        clock.advance(days=2)
        shops.gather()
    assert [each["text"] for each in heard] == [
        "Cheaper at shop: Steel kettle, from 34.90 to 5.00 EUR.",
        "Cheaper at shop: Iron pan, from 54.00 to 5.00 EUR.",
    ]


def test_document_is_not_counted_in_a_period_for_which_it_was_away(shops, clock):
    shops.server.pages["/more"] = more = feed(*KITCHEN[3:])
    start = clock()
    for page in (more, None, None, more):
        shops.server.pages["/more"] = page
        shops.server.pages["/rest"] = feed(*KITCHEN[:3])
        shops.gather(f"{shops.server.url('/rest')}\n{shops.server.url('/more')}\n".encode())
        clock.advance(days=1)
    days = [make_period(clock(), *[start + timedelta(days=n)] * 2) for n in range(4)]
    found = [
        measure_dynamics(shops.database, [shops.site()], day).frequency.documents for day in days
    ]
    assert found == [3, 3, 2, 3]


def test_return_to_stock_is_told_but_not_a_new_product(shops, heard):
    shops.add(alert_on=(ChangeAlert.BACK_IN_STOCK,))
    shops.gather(stocked({"id": "K1", "availability": "out of stock"}))
    shops.gather(stocked({"id": "K2", "price": "50.00 EUR"}))
    listed = [each | {"availability": "in stock"} for each in KITCHEN]
    shops.gather(feed(*listed[:3]))
    shops.gather(feed(*listed, item("K5", "Oak tray", availability="in stock")))
    assert [each["text"] for each in heard] == [
        "Back in stock at shop: Steel kettle.",
        "Back in stock at shop: Desk lamp.",
    ]


def test_site_that_is_added_again_has_nothing_back_in_stock(shops, heard):
    shops.gather(stocked())
    wait_for(shops.database, queue_run(shops.database, Task.REMOVE, shops.site()))
    shops.add(alert_on=(ChangeAlert.BACK_IN_STOCK,))
    for each in (stocked(), stocked({"id": "K1", "availability": "out of stock"}), stocked()):
        shops.gather(each)
    assert [each["text"] for each in heard] == ["Back in stock at shop: Steel kettle."]


def test_site_whose_alerts_are_turned_off_raises_no_news(shops, heard):
    shops.add(alert_on=())
    shops.gather(stocked())
    shops.gather(stocked({"id": "K1", "price": "1.00 EUR"}))
    assert (versions(shops), heard) == ([(1, 1), (2, 2)], [])
