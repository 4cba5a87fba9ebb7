"""The job that compares each watch with what it last saw, and queues the alerts."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, false, func, select

from gatherer.alerts.watches.messages import PriceNews, queue_news
from gatherer.alerts.watches.model import SeenPrice, Watch
from gatherer.alerts.watches.prices import PricedWatch, price_watches
from gatherer.alerts.watches.schedule import CHECK_INTERVAL, any_watch, set_next_check
from gatherer.catalog.offers import listed_products
from gatherer.run.leases import Lease
from gatherer.run.queue import Task
from gatherer.store.database import BATCH_SIZE, IDS, execute_in_batches
from gatherer.store.history import Snapshot, snapshot
from gatherer.store.tables.alerts import watches
from gatherer.store.tables.core import jobs, products, runs, sites, versions

_MAX_MEMBERS = 20


def check_watches(lease: Lease) -> None:
    """A watch's state and its alert are saved together, so an interrupted check repeats nothing."""
    database, last = lease.database, 0
    due = database.now() + CHECK_INTERVAL
    query = select(watches).order_by(watches.c.id).limit(BATCH_SIZE)
    while rows := database.rows(query.where(watches.c.id > last)):
        last = rows[-1].id
        with database.reading() as connection:
            at = snapshot(connection, database.now())
            found = price_watches(connection, list(map(Watch.from_row, rows)), at)
            ends = (offer.product.price_until for each in found for offer in each.offers)
            due = min([due, *(end for end in ends if end and end > at.time)])
            found = _with_settled_groups(connection, found)
            void = _detached(connection, found, at) | _corrected(connection, found)
        if changed := [each for each in found if caught_up(each) != each.watch]:
            with lease.writing() as connection:
                _save(connection, changed, void, at.time)
    is_watching = any_watch(database)
    with lease.writing() as connection:
        set_next_check(connection, due if is_watching else None)


def caught_up(priced: PricedWatch) -> Watch:
    """The watch, once it has seen its present offers."""
    watch = priced.watch
    others = sorted(offer.key for offer in priced.offers if offer.key != watch.key)
    return replace(
        watch,
        currency=priced.currency if watch.target else None,
        seen=priced.price or watch.seen,
        reached=priced.meets_target or (watch.reached and not priced.is_above_target),
        members=tuple(others[:_MAX_MEMBERS]) if priced.offers else watch.members,
    )


def find_news(priced: PricedWatch, *, is_last_void: bool = False) -> PriceNews | None:
    """What to alert to. With `is_last_void`, the price that was last seen is no old price."""
    watch, new = priced.watch, priced.price
    if new is None:
        return None
    old = watch.seen
    if old and (is_last_void or _is_restated(old, new)):
        old = None
    if watch.target:
        is_news = priced.meets_target and not watch.reached
    elif old:
        is_news = _terms(old) != _terms(new)
    else:
        is_news = watch.seen is None
    return PriceNews(priced, None if old == new else old) if is_news else None


def _terms(price: SeenPrice) -> tuple[object, ...]:
    return price.amount, price.currency, price.is_net


def _is_restated(old: SeenPrice, new: SeenPrice) -> bool:
    """Whether one offer has changed its currency or its tax, so its numbers cannot be compared."""
    return old.key == new.key and (old.currency, old.is_net) != (new.currency, new.is_net)


def _save(
    connection: Connection, changed: Sequence[PricedWatch], void: set[int], now: datetime
) -> None:
    news = []
    for priced in changed:
        watch = caught_up(priced)
        if found := find_news(priced, is_last_void=watch.id in void):
            watch = replace(watch, alerted_at=now)
        if_not_edited = watches.update().filter_by(id=watch.id, saved_at=watch.saved_at)
        if connection.execute(if_not_edited.values(watch.as_row())).rowcount and found:
            news.append(found)
    queue_news(connection, news, now)


def _with_settled_groups(connection: Connection, found: list[PricedWatch]) -> list[PricedWatch]:
    """Leave out groups with an offer that waits for grouping: it may be another product by now.

    The grouping job ends with a check of its own.
    """
    waiting = select(func.min(jobs.c.created_at)).filter_by(kind=Task.GROUP.value, holds=None)
    if not (since := connection.scalar(waiting)):
        return found
    recent = select(versions.c.product_id).join(runs, runs.c.id == versions.c.opened_run + 0)
    recent = recent.where(versions.c.product_id.in_(IDS), runs.c.finished_at >= since)
    keys = {offer.key for each in found if each.watch.whole_group for offer in each.offers}
    unsettled = {row[0] for row in execute_in_batches(connection, recent, keys)}
    return [
        each
        for each in found
        if not each.watch.whole_group or unsettled.isdisjoint(o.key for o in each.offers)
    ]


def _detached(connection: Connection, found: list[PricedWatch], at: Snapshot) -> set[int]:
    """The watches whose last offer was split from the group, or went with its whole site."""
    missing = {
        each.watch.id: seen.key
        for each in found
        if each.best and (seen := each.watch.seen) and seen.key not in (o.key for o in each.offers)
    }
    keys = set(missing.values())
    on_removed = select(products.c.id).join(sites).where(sites.c.removed_at.is_not(None))
    rows = execute_in_batches(connection, on_removed.where(products.c.id.in_(IDS)), keys)
    gone = {row[0] for row in rows} | listed_products(connection, keys, at).keys()
    return {watch_id for watch_id, key in missing.items() if key in gone}


def _corrected(connection: Connection, found: list[PricedWatch]) -> set[int]:
    """The watches whose offer got its new price from a re-map, so the last one was misread."""
    moved = {
        each.watch.id: new.key
        for each in found
        if (old := each.watch.seen) and (new := each.price) and old.key == new.key and old != new
    }
    v = versions.c
    remapped = select(v.product_id).join(runs, runs.c.id == v.opened_run + 0)
    remapped = remapped.where(v.product_id.in_(IDS), runs.c.confirms == false())
    remapped = remapped.where(runs.c.sequence.is_not(None))
    remapped = remapped.where(v.closed_run.is_(None), v.valid_from.is_(None))
    keys = {row[0] for row in execute_in_batches(connection, remapped, set(moved.values()))}
    return {watch_id for watch_id, key in moved.items() if key in keys}
