"""The hold check: whether a run would do so much damage that an admin should look first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, distinct, func, select

from gatherer.catalog.loading.loader import LoadResult
from gatherer.pipeline import mapping_updates
from gatherer.pipeline.context import StepContext
from gatherer.pipeline.documents import RunDocuments, XmlDocuments
from gatherer.pipeline.price_moves import MoveGroup, PriceChange, PriceMoves, price_changes
from gatherer.run.queue import Task
from gatherer.store.documents.fetches import have_same_content, run_fetches
from gatherer.store.lookback import MIN_COUNT_FOR_HALVING, lookback_start, within_lookback
from gatherer.store.mappings import site_mapping
from gatherer.store.run_reports import RunReport, RunTally
from gatherer.store.tables.core import versions
from mapper.convert.detection import detect_format
from mapper.convert.formats import Format
from mapper.products.feed import Feed
from mapper.products.mapping import Mapping
from mapper.products.path_names import path_text

_PRODUCT_COUNT = func.count(distinct(versions.c.product_id))
_MAX_MEDIAN_RATIO = 3.5


class Damage(StrEnum):
    """What a run can be held for."""

    REMOVED = "removed"
    SHRUNK = "shrunk"
    LOST_PRICES = "lost_prices"
    MOVED_PRICES = "moved_prices"
    CURRENCY = "currency"


class _Size(NamedTuple):
    products: int
    prices: int


class Hold(NamedTuple):
    """Why a run is held, and any mapping to propose to the admin."""

    reason: str
    repair: Mapping | None = None


@dataclass(frozen=True)
class DamageCheck:
    """What a step measured, which the next run needs, and any damage that the run is held for."""

    report: RunReport
    damage: str | None = None
    in_cents: tuple[str, ...] = ()
    """The fields that the shop seems to have begun to give in cents."""


def product_hold(
    run: StepContext,
    documents: RunDocuments,
    mapping: Mapping,
    check: DamageCheck,
    *,
    reshaped: bool,
) -> Hold | None:
    """Hold the run for damage, with its likely cause, or if the documents outgrew the mapping."""
    damage = check.damage
    xml, is_exempt = documents.xml, is_never_held(run, documents) or not run.site.product_count
    if is_exempt or not run.last_schema or not (damage or reshaped):
        return None
    if not xml.fetches:
        return Hold(f"{damage}, because no page holds a product any more")
    if damage and documents.same_as_published and (published := _mapping_before_edit(run)):
        return Hold(f"{damage}, because the mapping was changed", published)
    found = mapping_updates.assess_mapping(
        mapping, xml.suggestion, run.last_schema.tree, xml.tree()
    )
    if check.in_cents and not found.cause:
        repair = mapping_updates.read_as_cents(mapping, check.in_cents)
        if repair != mapping:
            return Hold(f"{damage}, because the shop seems to give them in cents now", repair)
    cause = found.cause or (_why_no_records(xml, mapping) if damage else None)
    reason = ", because ".join(filter(None, (damage, cause)))
    return Hold(reason, found.repair) if reason else None


def _why_no_records(xml: XmlDocuments, mapping: Mapping) -> str | None:
    """Why a mapping finds no record in the documents. None if it finds one."""
    if next(Feed(xml.open, mapping).records(), None):
        return None
    if parts := xml.suggestion.parts:
        return f"the products are now in `{path_text(parts[0].record)}`"
    found = detect_format(xml.packed()[0])
    is_error = found.format is Format.ERROR
    return found.error.cause.rstrip(".") if is_error else "the documents hold no products"


def check_load(run: StepContext, documents: RunDocuments, loaded: LoadResult) -> DamageCheck:
    """Whether the load loses too many products or prices, or moves prices suspiciously."""
    before = _Size(loaded.products_before, loaded.prices_before)
    if not before.products:
        return DamageCheck(RunReport())
    last = run.last_good.report if run.last_good else RunReport()
    now, tally = run.database.now(), loaded.tally
    today, sizes = now.date().isoformat(), within_lookback(last.sizes, run.site, now)
    sizes = sizes | {today: list(map(max, before, sizes.get(today, before)))}
    with run.database.reading() as connection:
        moves = PriceMoves(price_changes(connection, run.run_id, now))
        same = before.prices - _count_priced(connection, _closed_by(run))
        written = _count_priced(connection, _opened_by(run))
        after = _Size(before.products + tally.added - tally.removed, same + written)
        is_turnover = _is_turnover(connection, run, tally, before, after)
        kept = same + sum(moves.kept.values())
        suspects = [(g, f"the site's {kept:,} prices") for g in moves.suspects_in_site(kept)]
        suspects += _suspects_in_documents(connection, run, moves, loaded)
    peak = _Size(*map(max, zip(*sizes.values(), strict=True)))
    is_recent = (last.turned_over or "") >= lookback_start(run.site, now).date().isoformat()
    last_turnover = last.turned_over if is_recent else None
    # Variants that have become one product are no loss.
    lost_products = replace(tally, removed=tally.removed - loaded.merged)
    unmerged = _Size(*(count + loaded.merged for count in after))
    losses = _losses(lost_products, moves.lost, before, unmerged, peak)
    # A list of daily deals is held the first time, as a feed with new ids would be.
    expected = Damage.REMOVED if is_turnover and last_turnover else None
    found = dict(islice((loss for loss in losses if loss[0] is not expected), 1))
    for group, of_what in sorted(suspects, key=lambda suspect: suspect[0].pattern.rank):
        damage = Damage.CURRENCY if group.pattern.about_currency else Damage.MOVED_PRICES
        found.setdefault(damage, group.describe(of_what))
    excused = _excused(run, documents, loaded)
    found = {damage: text for damage, text in found.items() if damage not in excused}
    # A loss that an admin has chosen or accepted is what later runs are compared with.
    shrinks = after.products < before.products or after.prices < before.prices
    starts_over = shrinks or run.task is Task.ACCEPT or documents.another_shop
    if Damage.SHRUNK in excused and starts_over:
        sizes = {}
    sizes = {day: [count - loaded.merged for count in size] for day, size in sizes.items()}
    lost = f"products that had a price and now have none: {moves.lost:,}"
    report = RunReport(
        warnings=[lost] if moves.lost else [],
        damages=list(found),
        sizes=sizes,
        turned_over=today if is_turnover else last_turnover,
    )
    examples = moves.turned_to_cents(kept) if list(found) == [Damage.MOVED_PRICES] else []
    return DamageCheck(report, "; and ".join(found.values()) or None, _fields_in_cents(examples))


def _fields_in_cents(examples: list[PriceChange]) -> tuple[str, ...]:
    """Shipping is among them only if it has grown as the prices have."""
    rates = (zip(each.before.shipping, each.after.shipping, strict=False) for each in examples)
    with_shipping = any(0 < old.cost * 100 == new.cost for own in rates for old, new in own)
    prices = ("price", "sale_price", "regular_price") if examples else ()
    return (*prices, "shipping_cost") if with_shipping else prices


def is_never_held(run: StepContext, documents: RunDocuments) -> bool:
    return run.task is Task.ACCEPT or run.correcting or documents.switches_kind


def _mapping_before_edit(run: StepContext) -> Mapping | None:
    """The mapping that was last published, if another has been saved since."""
    version = run.last_good.mapping_version if run.last_good else None
    if not (version and run.has_unpublished_mapping):
        return None
    published = site_mapping(run.database, run.site.id, version)
    return published.mapping if published else None


def _excused(run: StepContext, documents: RunDocuments, loaded: LoadResult) -> set[Damage]:
    """The damage that is the admin's own doing, and not the shop's."""
    if is_never_held(run, documents) or (documents.another_shop and loaded.tally.added):
        return set(Damage)
    moved = {Damage.MOVED_PRICES, Damage.CURRENCY}
    if loaded.replayed and run.has_unpublished_mapping:
        moved.remove(Damage.MOVED_PRICES)  # The edit may have been meant for the last list alone.
    answers, last, held = dict(run.site.settings.defaults.answers), run.last_good, run.held
    requested = run.task is not Task.GATHER and not run.remaps_published
    if last and documents.same_as_published and (requested or run.is_outdated):
        answered = answers != last.report.answers
        lost = {Damage.LOST_PRICES} if answered or run.is_outdated else set()
        return moved | lost | {Damage.SHRUNK}
    if held is None or answers == held.report.answers:
        return set()
    # An answer excuses the damage that it causes, but not what the run was held for before.
    same = have_same_content(documents.collected.fetches, run_fetches(run.database, held))
    return {damage for damage in moved if same and damage not in held.report.damages}


def _losses(
    tally: RunTally, lost_prices: int, before: _Size, after: _Size, peak: _Size
) -> Iterator[tuple[Damage, str]]:
    """The losses that are too large, in this run or recently, clearest first."""
    if tally.removed * 2 > before.products:
        why = f" ({tally.set_aside:,} were set aside)" if tally.set_aside else ""
        share = f"{tally.removed:,} of the site's {before.products:,} products"
        yield Damage.REMOVED, f"it would remove {share}{why}"
    if lost_prices * 2 > before.prices:
        share = f"{lost_prices:,} of the site's {before.prices:,} prices"
        yield Damage.LOST_PRICES, f"{share} would be lost"
    for what, had, left, most in zip(_Size._fields, before, after, peak, strict=True):
        if left < had and left * 2 < most >= MIN_COUNT_FOR_HALVING:
            share = f"{left:,} of the {most:,} {what}"
            yield Damage.SHRUNK, f"it would leave {share} that the site lately had"


def _is_turnover(
    connection: Connection, run: StepContext, tally: RunTally, before: _Size, after: _Size
) -> bool:
    """Whether most products are replaced by about as many others, at prices of the same order."""
    is_smaller = any(left * 2 < had for had, left in zip(before, after, strict=True))
    if tally.removed * 2 <= before.products or is_smaller:
        return False
    old, old_currency = _median_price(connection, _closed_by(run))
    new, new_currency = _median_price(connection, _opened_by(run))
    return old_currency == new_currency and max(old, new) <= _MAX_MEDIAN_RATIO * min(old, new)


def _closed_by(run: StepContext) -> ColumnElement[bool]:
    return (versions.c.closed_run == run.run_id) & (versions.c.opened_run != run.run_id)


def _opened_by(run: StepContext) -> ColumnElement[bool]:
    return (versions.c.opened_run == run.run_id) & versions.c.closed_run.is_(None)


def _median_price(connection: Connection, where: ColumnElement[bool]) -> tuple[int, str | None]:
    price, half = versions.c.price_millionths, _count_priced(connection, where) // 2
    query = select(price, versions.c.currency).where(price.is_not(None), where)
    row = connection.execute(query.order_by(price).offset(half).limit(1)).first()
    return (row[0], row[1]) if row else (0, None)


def _count_priced(connection: Connection, where: ColumnElement[bool]) -> int:
    query = select(_PRODUCT_COUNT).where(versions.c.price_millionths.is_not(None), where)
    return connection.execute(query).scalar_one()


def _suspects_in_documents(
    connection: Connection, run: StepContext, moves: PriceMoves, loaded: LoadResult
) -> Iterator[tuple[MoveGroup, str]]:
    """The groups that are most of their document's prices, or of those that a list changes."""
    totals: dict[int, int] = dict(moves.kept)
    if moves.in_documents and not loaded.changes_only:
        c = versions.c
        unchanged = select(c.document_id, _PRODUCT_COUNT).where(
            c.site_id == run.site.id,
            c.closed_run.is_(None),
            c.opened_run != run.run_id,
            c.price_millionths.is_not(None),
        )
        for document_id, count in connection.execute(unchanged.group_by(c.document_id)):
            totals[document_id] = totals.get(document_id, 0) + count
    addresses = {number: address for address, number in loaded.document_ids.items()}
    for document_id, group in moves.in_documents:
        if group.count * 2 > totals[document_id]:
            yield group, f"the {totals[document_id]:,} prices in {addresses[document_id]}"
