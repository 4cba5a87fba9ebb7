"""Takes samples of what a run has written, for its report."""

from dataclasses import asdict
from itertools import islice

from gatherer.changes.product_changes import ProductChanges, product_item
from gatherer.changes.row_changes import row_groups
from gatherer.pipeline.context import StepContext
from gatherer.pipeline.documents import XmlDocuments
from gatherer.store.run_changes import HELD_SAMPLES, PUBLISHED_SAMPLES, ChangeGroup, ChangeKind
from gatherer.store.run_reports import RunReport, RunTally
from gatherer.store.sites import key_filter
from mapper.products.feed import Feed
from mapper.products.mapping import Mapping
from mapper.products.product import price_periods

_DAMAGING = ChangeKind.REMOVED, ChangeKind.PRICE_LOST, ChangeKind.PRICE
_REPAIR_SAMPLES = 5
_REPAIR_RECORDS = 200


def sample_changes(run: StepContext, tally: RunTally, *, held: bool) -> list[ChangeGroup]:
    """Call it before the run ends: what a held run wrote is rolled back."""
    samples, groups = HELD_SAMPLES if held else PUBLISHED_SAMPLES, []
    with run.database.reading() as connection:
        if not run.site.is_view:  # Its tally counts rows.
            groups = ProductChanges(connection, run.run_id, run.database.now()).groups(
                samples, tally
            )
        if held:  # What it is held for comes first.
            groups.sort(key=lambda each: (each.kind not in _DAMAGING, -each.count))
        return groups + row_groups(connection, run.run_id, samples, text=held)


def sample_repair(run: StepContext, xml: XmlDocuments, repair: Mapping) -> RunReport:
    """The first products that a suggested mapping gives."""
    feed, now = Feed(xml.open, repair, run.site.settings.defaults), run.database.now()
    records = islice(feed.records(), _REPAIR_RECORDS)
    offers = (offer for record in records for offer in feed.offers_at(record, now))
    shown = (offer for offer in offers if offer.product.title and not offer.hidden)
    items = tuple(
        product_item(next(price_periods(offer.product, offer.schedule, now))[1])
        for offer in islice(shown, _REPAIR_SAMPLES)
    )
    return masked(run, [ChangeGroup(ChangeKind.REPAIRED, len(items), items)] if items else [])


def masked(run: StepContext, groups: list[ChangeGroup]) -> RunReport:
    """Samples that come straight from documents, without the keys of sites' addresses."""
    with run.database.reading() as connection:
        keys = key_filter(connection, None if run.site.is_view else run.site.id)
    return RunReport(changes=[ChangeGroup.from_json(keys.mask_nested(asdict(g))) for g in groups])
