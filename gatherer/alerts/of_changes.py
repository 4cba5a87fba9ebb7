"""The alerts that a site is asked for: changed documents, lower prices, and returns to stock."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, func, or_, select

from gatherer.alerts.channels import Event, raise_alert
from gatherer.jobs.queue import Task
from gatherer.store.runs import Run
from gatherer.store.site_options import News
from gatherer.store.sites import Site
from gatherer.store.tables import runs, versions
from mapper.products.product import amount_text
from mapper.products.xmlform import from_xml

_NAMED, _LISTED = 3, 100
_OLD = versions.alias()

_Item = tuple[str, dict[str, Any]]
"""One piece of news, in words and as data."""


def alert_for_changes(
    connection: Connection, site: Site, run: Run, changed: Sequence[tuple[str, str | None]]
) -> None:
    """Queue one alert for each kind of news. `changed` are documents' addresses and excerpts."""
    for news in site.options.alert_on:
        rows: Iterable[Any]
        if news is News.CHANGED:
            heading, rows, describe = "Changed", changed, _document
        elif news is News.PRICE_DROP:
            heading, rows, describe = "Cheaper", _price_drops(connection, run), _price_drop
        else:
            heading, rows, describe = "Back in stock", _returns(connection, run), _product
        rows = iter(rows)
        if items := list(map(describe, islice(rows, _LISTED))):
            count = len(items) + sum(1 for _ in rows)
            more = f"; and {count - _NAMED:,} more" if count > _NAMED else ""
            text = f"{heading} at {site.name}: {'; '.join(w for w, _ in items[:_NAMED])}{more}."
            details = {"count": count, "items": [data for _, data in items]}
            at = run.finished_at or run.started_at
            raise_alert(connection, Event(news), at, text, site=site.name, run=run.id, **details)


def _price_drops(connection: Connection, run: Run) -> Iterable[Any]:
    old, new = _OLD.c, versions.c
    query = select(new.product_id, new.xml, old.xml.label("was")).where(
        new.opened_run == run.id,
        old.product_id == new.product_id,
        old.closed_run + 0 == run.id,
        old.currency.concat("") == new.currency.concat(""),
        new.price_millionths < old.price_millionths,
        _in_force(_OLD, run),
        _in_force(versions, run),
    )
    return connection.execute(query.order_by(new.id))


def _returns(connection: Connection, run: Run) -> Iterable[Any]:
    """Many feeds leave out what is sold out, so a product that is listed again has returned."""
    old, new = _OLD.c, versions.c
    # A site that was removed and added again starts afresh.
    removal = select(func.max(runs.c.id)).filter_by(site_id=run.site_id, kind=Task.REMOVE.value)
    removed = connection.scalar(removal.where(runs.c.id < run.id, runs.c.sequence.is_not(None)))
    since = (old.opened_run + 0).between((removed or 0) + 1, run.id - 1)
    earlier = select(old.id).where(old.product_id == new.product_id, since)
    on_sale = or_(old.availability == "in_stock", old.availability.is_(None))
    query = select(new.product_id, new.xml).where(
        new.opened_run == run.id,
        new.availability == "in_stock",
        _in_force(versions, run),
        earlier.exists(),
        ~earlier.where(old.closed_run + 0 == run.id, on_sale).exists(),
    )
    return connection.execute(query.order_by(new.id))


def _in_force(rows: FromClause, run: Run) -> ColumnElement[bool]:
    """Of the periods of a dated sale, the one in which the run ended."""
    start, end, at = rows.c.valid_from, rows.c.valid_until, run.finished_at
    return or_(start.is_(None), start <= at) & or_(end.is_(None), end > at)


def _document(row: Any) -> _Item:
    address, excerpt = row
    words = f"{address} ({excerpt})" if excerpt else address
    return words, {"address": address, "excerpt": excerpt}


def _product(row: Any) -> _Item:
    found = from_xml(row.xml)
    names = {"key": str(row.product_id), "id": found.id, "title": found.title, "url": found.url}
    return str(found.title), names | {"price": amount_text(found.price), "currency": found.currency}


def _price_drop(row: Any) -> _Item:
    (title, data), was = _product(row), amount_text(from_xml(row.was).price)
    words = f"{title}, from {was} to {data['price']} {data['currency'] or ''}"
    return words.rstrip(), data | {"was": was}
