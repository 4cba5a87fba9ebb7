"""Lists of changes: applies a record to the stored product, and replays earlier lists.

A replay lets new rules reach all of a site's products.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import or_, select

from gatherer.catalog.loading.batches import PendingOffer
from gatherer.catalog.names.aliases import Aliases
from gatherer.catalog.versions import roll_back_versions
from gatherer.run.context import RunContext
from gatherer.store import runs
from gatherer.store.database import in_batches
from gatherer.store.documents.fetches import FetchedDocument, product_documents, run_fetches
from gatherer.store.tables.core import documents, versions
from mapper.products.feed import fill_missing_fields
from mapper.products.mapping import Mapping
from mapper.products.price_quotes import parse_plain_number, trim_decimals
from mapper.products.product import Price, Product, price_periods
from mapper.products.product_xml import from_xml
from mapper.products.rewriter import Offer

_Periods = list[tuple[datetime | None, Product]]
"""A product now, and from each later change of its price."""
_RUNS_PER_QUERY = 200


def apply_changes(
    changes: list[PendingOffer],
    open_versions: dict[int, list[Any]],
    aliases: Aliases,
    now: datetime,
    has_list_prices: bool,
) -> None:
    """Give each change its periods, with the values that it leaves out from the stored product."""
    for entry in changes:
        if entry.offer.hidden or entry.origin:  # Another Gatherer sends the whole product.
            continue
        change = entry.offer._replace(product=aliases.apply(entry.offer.product))
        stored = [
            (row.valid_from if number else None, from_xml(row.xml))
            for number, row in enumerate(open_versions.get(entry.key, []))
        ]
        for start, product in apply_change(change, stored, now, has_list_prices):
            entry.add_period(start, product)


def apply_change(change: Offer, stored: _Periods, now: datetime, has_list_prices: bool) -> _Periods:
    """A change, with the stored values of all that it leaves out.

    A site `has_list_prices` if its regular prices need not be what is paid outside a sale.
    """
    found = list(price_periods(change.product, change.schedule, now))
    if not stored:
        return found
    if not (change.states_price or change.sale_only):
        return [(start, fill_missing_fields(change.product, old)) for start, old in stored]
    if change.stored_per and (pieces := dict(stored[0][1].attributes).get(change.stored_per)):
        found = [(start, _per_piece(new, parse_plain_number(pieces))) for start, new in found]
    found = [(start, fill_missing_fields(new, stored[0][1], price=False)) for start, new in found]
    amounts = [change.product.price, *(price.price for _, price in change.schedule)]
    if not change.sale_only or (change.states_price and not any(amounts)):
        return found
    normal = _normal_price([old for _, old in stored], has_list_prices=has_list_prices)
    return [(start, _with_normal_price(new, normal)) for start, new in found]


def _per_piece(product: Product, pieces: Decimal | None) -> Product:
    """A product whose prices were for several pieces. If their number is unclear, it has none."""
    price, regular = (
        trim_decimals(amount / pieces) if amount and pieces else None
        for amount in (product.price, product.regular_price)
    )
    return product if pieces in (0, 1) else product._replace(price=price, regular_price=regular)


def _normal_price(stored: list[Product], *, has_list_prices: bool) -> Price:
    """What is paid outside a sale, if the stored product shows it, with any former price."""
    priced = [each for each in stored if each.price is not None] or stored
    found = next((each for each in priced if not each.regular_price), priced[-1])
    price, former = found.price, found.regular_price
    if former and not has_list_prices:
        price, former = former, None
    elif former and not any(each.price and price and each.price < price for each in priced):
        price = None  # It may be a sale price, or a normal one below a recommended price.
    return Price(price, found.currency, former, found.includes_tax)


def _with_normal_price(new: Product, normal: Price) -> Product:
    """A product at its sale price, or at the normal one where that is all or is lower."""
    taxes = {new.includes_tax, normal.includes_tax}
    if new.price and (new.currency != normal.currency or taxes == {True, False}):
        return new
    if new.price is None or (normal.price and normal.price <= new.price):
        former = normal.regular_price if normal.price else None
        return new._replace(**normal._replace(regular_price=former)._asdict())
    former = new.regular_price or normal.regular_price or normal.price
    return new._replace(
        regular_price=former if former and former > new.price else None,
        includes_tax=normal.includes_tax if new.includes_tax is None else new.includes_tax,
    )


def is_standalone(mapping: Mapping) -> bool:
    """Whether each document can be rewritten without the others."""
    return not mapping.lookups and not any(part.details for part in mapping.parts)


def lists_to_replay(
    run: RunContext, own: list[FetchedDocument], mapping: Mapping
) -> list[list[FetchedDocument]]:
    """The new documents of each run, oldest first, ending with the run's `own`."""
    lists, before = [], set[object]()
    for fetches in [*reversed(list(_earlier_fetches(run))), own]:
        if new := [fetch for fetch in fetches if fetch.content not in before]:
            lists.append(new if is_standalone(mapping) else fetches)
        before = {fetch.content for fetch in fetches}
    return lists


def _earlier_fetches(run: RunContext) -> Iterator[list[FetchedDocument]]:
    """What each published run read, newest first, back to a whole catalogue or a pruned run."""
    size, before = run.site.product_count, None
    while found := runs.site_runs(
        run.database, run.site.id, runs.RunStatus.PUBLISHED, limit=_RUNS_PER_QUERY, before=before
    ):
        for each in found:
            if not (fetches := product_documents(run_fetches(run.database, each))):
                return
            yield fetches
            tally = each.tally
            lists_all = tally.added + tally.changed + tally.unchanged >= size
            is_whole = lists_all and not run.site.settings.changes_only and each.kind == "gather"
            if is_whole or tally.removed > tally.hidden:
                return
            size += tally.removed - tally.added
        before = found[-1].id


def all_document_ids(run: RunContext) -> dict[str, int]:
    query = select(documents.c.address, documents.c.id).filter_by(site_id=run.site.id)
    return dict(run.database.rows(query))


def roll_back_unchanged(run: RunContext, keys: list[int]) -> int:
    """Roll back the versions of products that ended as they began. Returns how many differ."""
    c, differing = versions.c, 0
    for batch in in_batches(keys):
        query = select(c.product_id, c.xml, c.closed_run).where(
            c.product_id.in_(batch),
            or_(
                (c.closed_run == run.run_id) & (c.opened_run != run.run_id),
                c.closed_run.is_(None) & (c.opened_run == run.run_id),
            ),
            or_(c.valid_until.is_(None), c.valid_until > run.database.now()),
        )
        old: defaultdict[int, list[str]] = defaultdict(list)
        new = old.copy()
        with run.writing() as connection:
            for key, xml, closed in connection.execute(query.order_by(c.id)).all():
                (old if closed else new)[key].append(xml)
            if same := [key for key in new if new[key] == old[key]]:
                roll_back_versions(connection, run.run_id, same)
        differing += len(new) - len(same)
    return differing
