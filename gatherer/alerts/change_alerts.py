"""Alerts that are on or off for each site: changed documents, price drops, back in stock."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    FromClause,
    Select,
    and_,
    cast,
    exists,
    false,
    func,
    or_,
    select,
    true,
)

from gatherer.alerts.channels import channels_for, queue_alert
from gatherer.alerts.events import AlertEvent
from gatherer.alerts.plain_text import quoted_line
from gatherer.catalog.prices.comparison import QUOTED_NET
from gatherer.config.site_settings import ChangeAlert
from gatherer.run.queue import Task
from gatherer.store.database import Database
from gatherer.store.history import counter_value
from gatherer.store.offer_terms import SOLD_OUT
from gatherer.store.runs import Run
from gatherer.store.sites import Site, site_with_id
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import counters, runs, versions
from mapper.products.product import amount_text
from mapper.products.product_xml import from_xml

_MAX_IN_TEXT, _MAX_IN_DATA = 3, 100
_OLD = versions.alias()
_SALES_ALERTED = "sales_told"
"""Counter: the time, in `_TICK`s since `_EPOCH`, up to which sale alerts have been queued."""
_EPOCH, _TICK = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)

_Item = tuple[str, dict[str, Any]]
"""One item of an alert, as text and as data."""


def alert_for_changes(
    connection: Connection, site: Site, run: Run, changed: Sequence[tuple[str, str | None]]
) -> None:
    """Queue one alert for each kind of change. `changed` holds (address, excerpt) pairs."""
    if not (changed or run.tally.changed or run.tally.added):
        return
    at = run.finished_at or run.started_at
    for kind in site.settings.alert_on:
        if not channels_for(connection, AlertEvent(kind)):
            continue
        if kind is ChangeAlert.CHANGED:
            _queue_summary(connection, site, kind, changed[:_MAX_IN_DATA], len(changed), at, run.id)
        elif not _read_new_documents(connection, run):
            continue
        elif kind is ChangeAlert.BACK_IN_STOCK:
            _queue_products(connection, site, kind, _back_in_stock(connection, run), at, run.id)
        elif run.tally.changed:
            _queue_products(connection, site, kind, _price_drops(run), at, run.id)


def _read_new_documents(connection: Connection, run: Run) -> bool:
    """If not, what it changed comes from an admin's mapping or answer, and not from the shop."""
    return bool(connection.scalar(select(runs.c.confirms).filter_by(id=run.id)))


def alert_for_sales(database: Database) -> None:
    """Queue an alert for the dated sales that have started since the last call, in any process."""
    now = database.now()
    with database.reading() as connection:
        alerted = counter_value(connection, _SALES_ALERTED)
        since = _EPOCH + alerted * _TICK
        site_ids = _sites_with_started_sales(since=since, now=now).scalars(connection)
    if not site_ids:
        return
    started = _starts_between(since, now)
    if_unchanged = counters.update().filter_by(name=_SALES_ALERTED, value=alerted)
    with database.writing() as connection:
        if not connection.execute(if_unchanged.values(value=(now - _EPOCH) // _TICK)).rowcount:
            return
        for site in (site_with_id(connection, site_id) for site_id in site_ids):
            if ChangeAlert.PRICE_DROP in site.settings.alert_on and not site.removed:
                sales = _started_sales(now).where(started, versions.c.site_id + 0 == site.id)
                run_id = site.published_run_id
                _queue_products(connection, site, ChangeAlert.PRICE_DROP, sales, now, run_id)


@sql_template
def _sites_with_started_sales(*, since: Any, now: Any) -> Select[Any]:
    return select(versions.c.site_id + 0).where(_starts_between(since, now)).distinct()


def _starts_between(since: Any, now: Any) -> ColumnElement[bool]:
    return and_(versions.c.valid_from > since, versions.c.valid_from <= now)


def _queue_products(
    connection: Connection,
    site: Site,
    kind: ChangeAlert,
    query: Select[Any],
    at: datetime,
    run_id: int | None,
) -> None:
    """Only the products that the message lists are read, however large the sale."""
    ids = query.with_only_columns(versions.c.id).order_by(None).subquery()
    if count := connection.scalar(select(func.count()).select_from(ids)):
        rows = connection.execute(query.limit(_MAX_IN_DATA)).all()
        _queue_summary(connection, site, kind, rows, count, at, run_id)


def _queue_summary(
    connection: Connection,
    site: Site,
    kind: ChangeAlert,
    rows: Sequence[Any],
    count: int,
    at: datetime,
    run_id: int | None,
) -> None:
    heading, describe = _WORDING[kind]
    if items := list(map(describe, rows)):
        more = f"; and {count - _MAX_IN_TEXT:,} more" if count > _MAX_IN_TEXT else ""
        text = f"{heading} at {site.name}: {'; '.join(w for w, _ in items[:_MAX_IN_TEXT])}{more}."
        details = {"count": count, "items": [data for _, data in items]}
        queue_alert(connection, AlertEvent(kind), at, text, site=site.name, run=run_id, **details)


def _started_sales(now: datetime) -> Select[Any]:
    """Sale periods that were published before their start, are cheaper, and have not ended."""
    old, new = _OLD.c, versions.c

    def ended_before_start(run: ColumnElement[int]) -> ColumnElement[bool]:
        published = runs.c.sequence.is_not(None), runs.c.finished_at < new.valid_from
        return exists().where(runs.c.id == run, *published)

    return _cheaper_versions().where(
        old.opened_run + 0 == new.opened_run + 0,
        old.valid_until == new.valid_from,
        or_(new.valid_until.is_(None), new.valid_until > now),
        ended_before_start(new.opened_run),
        ~ended_before_start(new.closed_run),
    )


def _price_drops(run: Run) -> Select[Any]:
    return _cheaper_versions().where(
        versions.c.opened_run == run.id,
        _OLD.c.closed_run + 0 == run.id,
        _is_in_effect(_OLD, run),
        _is_in_effect(versions, run),
    )


def _cheaper_versions() -> Select[Any]:
    """Versions that can be bought for less than an older one, the steepest drop first."""
    old, new = _OLD.c, versions.c
    query = select(new.product_id, new.xml, old.xml.label("was")).where(
        old.product_id == new.product_id,
        old.currency.concat("") == new.currency.concat(""),
        new.price_millionths < old.price_millionths,
        new.offer_tier < SOLD_OUT,
        # Neither turning from new to used nor leaving out the tax is a drop.
        new.offer_tier <= old.offer_tier % SOLD_OUT,
        or_(
            func.coalesce(new.includes_tax, true()) == true(),
            old.includes_tax == false(),
            new.currency.concat("").in_(QUOTED_NET) & old.includes_tax.is_(None),
        ),
        # One variant's price says nothing of the whole product's.
        (old.options.is_(None) & new.options.is_(None))
        | (old.options.is_not(None) & new.options.is_not(None)),
    )
    share = cast(new.price_millionths, Double) / cast(old.price_millionths, Double)
    return query.order_by(share, new.id)


def _back_in_stock(connection: Connection, run: Run) -> Select[Any]:
    """Many feeds omit what is sold out, so a product that is listed again counts too."""
    old, new = _OLD.c, versions.c
    # A site that was removed and added again starts afresh.
    removal = select(func.max(runs.c.id)).filter_by(site_id=run.site_id, kind=Task.REMOVE.value)
    removed = connection.scalar(removal.where(runs.c.id < run.id, runs.c.sequence.is_not(None)))
    since = (old.opened_run + 0).between((removed or 0) + 1, run.id - 1)
    earlier = select(old.id).where(old.product_id == new.product_id, since)
    available = or_(old.availability == "in_stock", old.availability.is_(None))
    query = select(new.product_id, new.xml).where(
        new.opened_run == run.id,
        new.availability == "in_stock",
        _is_in_effect(versions, run),
        earlier.exists(),
        ~earlier.where(old.closed_run + 0 == run.id, available).exists(),
    )
    return query.order_by(new.id)


def _is_in_effect(rows: FromClause, run: Run) -> ColumnElement[bool]:
    """SQL condition: of a dated sale's periods, this is the one in which the run ended."""
    start, end, at = rows.c.valid_from, rows.c.valid_until, run.finished_at
    return or_(start.is_(None), start <= at) & or_(end.is_(None), end > at)


def _describe_document(row: Any) -> _Item:
    address, excerpt = row
    text = f"{address} ({excerpt})" if excerpt else address
    return text, {"address": address, "excerpt": excerpt}


def _describe_product(row: Any) -> _Item:
    offer = from_xml(row.xml)
    names = {"key": str(row.product_id), "id": offer.id, "title": offer.title, "url": offer.url}
    price = {"price": amount_text(offer.price), "currency": offer.currency}
    return quoted_line(offer.title), names | price


def _describe_price_drop(row: Any) -> _Item:
    (title, data), was = _describe_product(row), amount_text(from_xml(row.was).price)
    text = f"{title}, from {was} to {data['price']} {data['currency'] or ''}"
    return text.rstrip(), data | {"was": was}


_WORDING = {
    ChangeAlert.CHANGED: ("Changed", _describe_document),
    ChangeAlert.PRICE_DROP: ("Cheaper", _describe_price_drop),
    ChangeAlert.BACK_IN_STOCK: ("Back in stock", _describe_product),
}
