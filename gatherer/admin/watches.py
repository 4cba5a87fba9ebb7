"""Adding, changing and listing watches. Saving one sends no alert: it starts from today's price."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Select, func, select, true
from sqlalchemy.exc import IntegrityError

from gatherer.alerts.channels import channels_for
from gatherer.alerts.events import AlertEvent
from gatherer.alerts.plain_text import quoted_line
from gatherer.alerts.watches.checking import caught_up
from gatherer.alerts.watches.messages import UI_ADDRESS
from gatherer.alerts.watches.model import Watch, money_text
from gatherer.alerts.watches.prices import NO_PRICE_LABELS, PricedWatch, price_watches
from gatherer.alerts.watches.schedule import set_next_check
from gatherer.alerts.watches.targets import parse_target
from gatherer.catalog.offers import StoredProduct, find_product, member_keys
from gatherer.catalog.prices.comparison import is_net
from gatherer.catalog.rates.storage import rates_at
from gatherer.errors import InvalidError, NotFoundError
from gatherer.store import preferences
from gatherer.store.database import Database, insert_row
from gatherer.store.history import snapshot
from gatherer.store.offer_terms import NO_CURRENCY, SECOND_HAND, offer_tier
from gatherer.store.site_sources import SourceKind
from gatherer.store.sites import Site, all_sites
from gatherer.store.tables.alerts import watches

_MAX_ID = 2**31 - 1
_NEWEST_FIRST = select(watches).order_by(watches.c.id.desc())


def add_watch(
    database: Database, key: int, target: str | None = None, *, whole_group: bool = False
) -> PricedWatch:
    """Watch a product, or its group's cheapest offer. Without a target, every change is told."""
    item, _ = find_product(database, key)
    title, is_used = quoted_line(item.product.title), offer_tier(item.product) & SECOND_HAND
    watch = Watch(0, item.key, whole_group, title, database.now(), takes_used=bool(is_used))
    _check_not_watched(database, watch, item)
    return _save(database, watch, item, target)


def change_watch(
    database: Database, watch: Watch, target: str | None = None, *, whole_group: bool | None = None
) -> PricedWatch:
    """Change what is given. An empty target takes the target away."""
    try:
        item = find_product(database, watch.key)[0]
    except NotFoundError:  # Its history has been pruned.
        item = None
    changed = replace(watch, saved_at=database.now())
    if whole_group not in (None, watch.whole_group):
        changed = replace(changed, whole_group=not watch.whole_group, seen=None, members=())
        if item:
            _check_not_watched(database, changed, item)
    return _save(database, changed, item, target)


def remove_watch(database: Database, watch: Watch) -> None:
    database.write(watches.delete().filter_by(id=watch.id))


def watch_with_id(database: Database, watch_id: int) -> PricedWatch:
    found = _priced(database, _NEWEST_FIRST.filter_by(id=watch_id)) if watch_id <= _MAX_ID else []
    if not found:
        raise NotFoundError(f"There is no watch {watch_id}.")
    return found[0]


def list_watches(
    database: Database, limit: int | None = None, offset: int = 0
) -> list[PricedWatch]:
    """The newest first."""
    return _priced(database, _NEWEST_FIRST.limit(limit).offset(offset))


def count_watches(database: Database) -> int:
    return database.scalar(select(func.count()).select_from(watches)) or 0


def watches_of(database: Database, item: StoredProduct) -> list[PricedWatch]:
    """Those on a product, and those on its group."""
    in_group = watches.c.product_id.in_(member_keys(item.group)) & (watches.c.whole_group == true())
    return _priced(database, _NEWEST_FIRST.where((watches.c.product_id == item.key) | in_group))


def has_watch_channel(database: Database) -> bool:
    with database.reading() as connection:
        return bool(channels_for(connection, AlertEvent.WATCH))


def remember_ui_address(database: Database, address: str) -> None:
    """Save where the admin reaches the pages, so that alerts can link to them."""
    with suppress(IntegrityError), database.writing() as connection:
        if preferences.read(connection, UI_ADDRESS) != address:
            preferences.write(connection, UI_ADDRESS, address)


def describe_watch(priced: PricedWatch) -> str:
    """What a watch that was just saved will do."""
    watch, price = priced.watch, priced.price
    if watch.target is None:
        text = "An alert is sent whenever the price changes."
    else:
        target = money_text(watch.target, priced.currency) + " excl. tax" * watch.is_net
        text = f"An alert is sent when the price is {target} or less."
        if price and priced.meets_target:
            return (
                f"The target of {target} is already met: it costs {price} at "
                f"{quoted_line(price.shop)}. An alert is sent when the price has been above the "
                "target and reaches it again."
            )
    return f"{NO_PRICE_LABELS[priced.no_price]}. {text}" if priced.no_price else text


def unchecked_warning(priced: PricedWatch) -> str:
    """Which of a watch's prices no run will renew. Empty if there are none."""
    if not (names := priced.unchecked_sites):
        return ""
    if len(names) == 1:
        return f"The price at {names[0]} is not checked: the site is paused or has no schedule."
    listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
    return f"The prices at {listed} are not checked: the sites are paused or have no schedule."


def _priced(database: Database, query: Select[Any]) -> list[PricedWatch]:
    with database.reading() as connection:
        found = list(map(Watch.from_row, connection.execute(query)))
        at = snapshot(connection, database.now())
        priced = price_watches(connection, found, at) if found else []
    idle = {site.name for site in all_sites(database) if _is_idle(site)} if priced else set()
    return [
        replace(each, unchecked_sites=tuple(sorted(idle & {offer.site for offer in each.offers})))
        for each in priced
    ]


def _is_idle(site: Site) -> bool:
    """Whether its prices stay as they are until an admin acts."""
    is_driven = site.source.kind is SourceKind.PUSH or site.is_view or site.parameters
    return site.paused or not (site.settings.schedule or is_driven)


def _check_not_watched(database: Database, watch: Watch, item: StoredProduct) -> None:
    for other in (each.watch for each in watches_of(database, item)):
        if other.whole_group == watch.whole_group and other.id != watch.id:
            raise _watched_already(watch)


def _watched_already(watch: Watch) -> InvalidError:
    what = "Its cheapest offer" if watch.whole_group else "This product"
    return InvalidError("group", f"{what} is watched already. Change that watch instead.")


def _save(
    database: Database, watch: Watch, item: StoredProduct | None, target: str | None
) -> PricedWatch:
    with database.reading() as connection:
        at = snapshot(connection, database.now())
        watch = replace(watch, reached=False)
        if target and target.strip():
            (before,) = price_watches(connection, [watch], at)
            watch = _with_target(connection, before, item, target.strip())
        elif target is not None:
            watch = replace(watch, target=None, currency=None)
        watch = caught_up(price_watches(connection, [watch], at)[0])
    try:
        with database.writing() as connection:
            if watch_id := watch.id:
                connection.execute(watches.update().filter_by(id=watch_id).values(watch.as_row()))
            else:
                watch_id = insert_row(connection, watches, **watch.as_row())
    except IntegrityError as error:
        raise _watched_already(watch) from error
    with suppress(IntegrityError), database.writing() as connection:
        set_next_check(connection, at.time)
    return watch_with_id(database, watch_id)


def _with_target(
    connection: Connection, priced: PricedWatch, item: StoredProduct | None, text: str
) -> Watch:
    """A target is in the currency of the present prices, and without tax if they all are."""
    shown = [offer.product for offer in priced.offers if offer.product.price]
    shown = [item.product] if item and not shown else shown
    usual = priced.currency or (shown[0].currency if shown else None)
    target, currency = parse_target(text, usual)
    rates = rates_at(connection, priced.watch.saved_at)
    known = {product.currency or NO_CURRENCY for product in shown if product.price}
    if known and not any(rates.factor(each, currency or NO_CURRENCY) for each in known):
        cause = "The product's price names no currency, so give the target without one."
        if named := sorted(known - {NO_CURRENCY}):
            cause = f"There is no exchange rate from {named[0]} to {currency}. "
            cause += f"Give the target in {named[0]}."
        raise InvalidError("target", cause)
    net = bool(shown) and all(is_net(product.includes_tax, product.currency) for product in shown)
    return replace(priced.watch, target=target, currency=currency, is_net=net)
