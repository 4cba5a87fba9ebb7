"""A run that fails midway still reports what it had found."""

from dataclasses import replace

from gatherer.config.site_settings import Mode
from gatherer.pipeline import mapping_updates
from gatherer.store.runs import RunStatus
from mapper.tables import html_tables, xml_tables
from tests.shops import KITCHEN, feed


def fail(*_):
    raise OSError("no space left")


def test_lost_prices_are_reported_if_finding_their_cause_fails(shops, monkeypatch):
    shops.add()
    shops.gather(feed(*KITCHEN))
    monkeypatch.setattr(mapping_updates, "assess_mapping", fail)
    run = shops.gather(feed(*(each | {"price": ""} for each in KITCHEN)))
    assert run.status is RunStatus.FAILED
    assert f"products that had a price and now have none: {len(KITCHEN)}" in run.report.warnings


def test_warnings_of_page_tables_are_reported_if_the_xml_tables_fail(shops, monkeypatch):
    read = html_tables.page_tables
    monkeypatch.setattr(
        html_tables, "page_tables", lambda *a, **k: replace(read(*a, **k), warnings=["left out"])
    )
    monkeypatch.setattr(xml_tables, "xml_tables", fail)
    shops.server.pages["/feed.xml"] = feed(*KITCHEN)
    shops.add(tables=Mode.ALWAYS)
    run = shops.gather(b'<!DOCTYPE html><html><body><a href="/feed.xml">Feed</a></body></html>')
    assert run.status is RunStatus.FAILED
    assert "no space left" in run.cause
    assert "left out" in run.report.warnings
