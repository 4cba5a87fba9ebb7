from datetime import UTC, datetime

import pytest

from dtd.errors import DocumentError
from gatherer.admin.rates import rate_status
from gatherer.catalog.rates.source import queue_due_rates, remove_rate_source, set_rate_source
from gatherer.catalog.rates.storage import rates_at
from gatherer.errors import InvalidError
from gatherer.run.queue import open_jobs
from gatherer.worker.loop import wait_for
from tests.rates import add_rates, rates_xml


def applying(database, day, edition=None):
    with database.reading() as connection:
        found = rates_at(connection, datetime.fromisoformat(day).replace(tzinfo=UTC), edition)
    return " ".join(f"{code} {rate.per_euro}" for code, rate in sorted(found.by_currency.items()))


def test_rates_apply_from_their_day_until_they_are_replaced_dropped_or_too_old(database):
    days = {
        "2029-06-01": "USD 1.0",
        "2029-12-14": "USD 1.10 HRK 7.5",
        "2029-12-17": "USD 1.20",
        "2029-12-28": "USD 1.30 GBP 0.8",
        "2030-06-03": "USD 1.40",
    }
    assert "3 currencies for 5 days, 2029-06-01 to 2030-06-03: 5 days" in add_rates(database, days)
    assert add_rates(database, days).endswith("nothing new.")
    expected = {
        "2029-05-31": "",
        "2029-06-30": "USD 1.0",
        "2029-07-01": "",
        "2029-12-16": "HRK 7.5 USD 1.10",
        "2029-12-17": "HRK 7.5 USD 1.20",
        "2029-12-28": "GBP 0.8 USD 1.30",
        "2030-01-30": "GBP 0.8 USD 1.30",  # They were imported on the first.
        "2030-02-01": "",
        "2030-06-03": "USD 1.40",
    }
    assert {day: applying(database, day) for day in expected} == expected

    add_rates(database, {"2029-12-28": "USD 1.31"})
    assert applying(database, "2029-12-29") == "GBP 0.8 USD 1.31"
    assert applying(database, "2029-12-29", edition=1) == "GBP 0.8 USD 1.30"
    with pytest.raises(DocumentError):
        add_rates(database, {"2029-12-28": "USD 9", "2029-12-27": "USD none"})
    assert applying(database, "2029-12-29") == "GBP 0.8 USD 1.31"


def test_rates_are_fetched_on_schedule_and_outlast_a_failure(database, server, clock):
    def tick(**span):
        clock.advance(**span)
        queue_due_rates(database)
        queue_due_rates(database)
        wait_for(database, *(job.id for job in open_jobs(database)))
        return rate_status(database)

    assert (tick(days=1).source, server.requests) == (None, [])
    path = "/daily.xml?api_key=9f8e7d6c5b4a39281706"
    server.pages[path] = rates_xml({"2030-01-02": "USD 1.25"})
    set_rate_source(database, server.url(path), None)
    assert str(tick(seconds=1).rates.day) == "2030-01-02"
    shown = str(tick(hours=5).source.source)
    assert server.asked(path) == 1

    server.pages[path] = b"<html><title>Maintenance</title></html>"
    status = tick(hours=1)
    assert "web page" in status.source.fault
    assert "9f8e7d" not in shown + status.source.fault
    assert str(status.rates.day) == "2030-01-02"

    server.pages[path] = rates_xml({"2030-01-02": "USD 1.26"})
    set_rate_source(database, shown, "@daily")  # As a form sends the masked address back.
    assert tick(seconds=1).source.fault is None
    assert applying(database, "2030-01-02") == "USD 1.26"

    for address, schedule in ("/etc/rates.xml", None), ("", None), (None, "adaptive"), (None, "x"):
        with pytest.raises(InvalidError):
            set_rate_source(database, address, schedule)
    remove_rate_source(database)
    assert tick(days=31).warnings == ["No rate applies: the last are over 30 days old."]
    assert server.asked(path) == 3
