"""What a source would yield. The pipeline itself reads its first documents, so a run agrees."""

from dataclasses import dataclass, field, replace

from sqlalchemy import func, select

from dtd.wording import plural
from gatherer.admin.table_samples import TableSamples, table_samples
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.config.site_settings import SiteSettings
from gatherer.fetch.errors import SkipReason
from gatherer.pipeline.trial import Trial, trial_run
from gatherer.sources.preview import SourceSample, sample_source
from gatherer.sources.preview_visitor import PreviewedPage
from gatherer.store.database import Database
from gatherer.store.documents.fetches import DocumentRole
from gatherer.store.runs import RunStatus
from gatherer.store.site_sources import SiteSource, url_source
from gatherer.store.tables.core import documents, versions
from mapper.convert.formats import Format
from mapper.html.links import url_key
from mapper.products.mapping import Mapping
from mapper.products.product import Product
from mapper.questions import Question

_MAX_SAMPLES = 5
_MAX_CANDIDATES = 500
_SKIP_REASONS = {
    SkipReason.SCOPE: "outside the scope",
    SkipReason.PATTERN: "left out by a pattern",
    SkipReason.ROBOTS: "forbidden by robots.txt",
    SkipReason.NOFOLLOW: "the page asks not to follow it",
    SkipReason.DEPTH: "past the depth limit",
    SkipReason.LIMIT: "past the page limit",
    SkipReason.TRAP: "it looks like an endless series",
    SkipReason.ACTION: "it would fill a basket or sign out",
    SkipReason.TYPE: "neither a feed nor a page",
}
_FORMAT_NAMES = {
    Format.XML: "XML",
    Format.JSON: "JSON",
    Format.DELIMITED: "CSV",
    Format.SPREADSHEET: "spreadsheet",
    None: "archive",
}


@dataclass(frozen=True)
class SourcePreview:
    """What gathering a source would store."""

    url: str
    is_crawl: bool
    pages: list[PreviewedPage]
    """Those that were visited, the start first, and then some of those that were skipped."""
    stopped_early: str | None = None
    """Why the preview shows less than a run would find."""
    fault: str | None = None
    """Why a run would fail."""
    platform: str | None = None
    """The shop platform whose API a run would read."""
    products: int = 0
    samples: list[Product] = field(default_factory=list)
    tables: TableSamples = field(default_factory=TableSamples)
    questions: list[Question] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def read(self) -> list[PreviewedPage]:
        return [page for page in self.pages if page.role]

    @property
    def summary(self) -> str | None:
        """What the source is, in plain words. None if a run would fail."""
        feeds = [page for page in self.read if page.role is DocumentRole.DATA]
        is_site = bool(self.read) and self.read[0].role is not DocumentRole.DATA
        if self.fault:
            return None
        if self.platform:
            return f"A {self.platform} shop; its catalogue will be read from its API"
        if any(page.products for page in feeds):
            what = "A site with a feed of" if is_site else "A product feed with"
            return f"{what} {self._amount(self.products, 'product')}"
        if self.products and self.is_crawl and (self.read[1:] or self.stopped_early):
            return "A shop; its product pages will be crawled"
        if self.products:
            return f"A page with {self._amount(self.products, 'product')}"
        if self.tables.count == 1 and feeds:
            return f"A table with {self._amount(self.tables.rows, 'row')}, and no products"
        if self.tables.count:
            return f"A {'file' if feeds else 'page'} with {plural(self.tables.count, 'table')}"
        if self.stopped_early:
            return "Nothing found so far; a run will read further"
        return "Nothing found: pick the data yourself"

    def _amount(self, count: int, noun: str) -> str:
        if not self.stopped_early:
            return plural(count, noun)
        share = self.pages[0].share
        if self.is_crawl or not share or share == 1:
            return f"at least {plural(count, noun)}"
        estimate = int(count / share)
        return f"about {plural(round(estimate, 2 - len(str(estimate))), noun)}"


def preview_source(
    database: Database,
    source: SiteSource | str,
    settings: SiteSettings,
    seconds: float = 20,
    max_pages: int = 30,
    mapping: Mapping | None = None,
) -> SourcePreview:
    """Preview an address, an upload or a local file, with a suggested mapping unless one is given.

    Raises InvalidError for a bad address. A server's failure is part of the result.
    """
    source = url_source(source) if isinstance(source, str) else source
    sample = sample_source(database, source, settings, seconds, max_pages)
    found = SourcePreview(
        sample.url,
        sample.is_crawl,
        sample.pages,
        sample.stopped_early,
        sample.fault,
        sample.platform,
    )
    if sample.fault or not sample.documents:
        return replace(found, fault=sample.fault or sample.no_feed)
    with trial_run(database, source, settings, sample.documents, mapping) as trial:
        return _with_results(found, sample, trial)


def _with_results(found: SourcePreview, sample: SourceSample, trial: Trial) -> SourcePreview:
    run = trial.run
    if run.status is RunStatus.CANCELLED:
        return replace(found, stopped_early="The preview ran out of time.")
    if not run.succeeded:
        has_feed = any(role is DocumentRole.DATA for _, role in sample.documents)
        is_sure = has_feed or not sample.stopped_early
        return replace(found, fault=(sample.no_feed or run.cause) if is_sure else None)
    counts = _products_by_document(trial.database)
    if sample.platform:  # Its one page stands for the lists of products and of variants.
        counts = {sample.pages[0].address: trial.site.product_count}
    return replace(
        found,
        pages=[
            replace(page, products=counts.get(page.address, 0))
            if page.role is DocumentRole.DATA
            else page
            for page in found.pages
        ],
        products=trial.site.product_count,
        samples=_samples(trial.database, sample),
        tables=table_samples(trial.database, trial.site),
        questions=run.report.questions,
        warnings=run.report.warnings,
    )


def _products_by_document(database: Database) -> dict[str, int]:
    counted = select(func.count(versions.c.product_id.distinct())).where(
        versions.c.document_id == documents.c.id
    )
    return dict(database.rows(select(documents.c.address, counted.scalar_subquery())))


def _samples(database: Database, sample: SourceSample) -> list[Product]:
    """A product's own page may overrule a list's price, so one that is unread shows none."""
    found = search(database, Query(sort="oldest"), limit=_MAX_CANDIDATES).items
    products = [each.product for each in found]
    if all(role is DocumentRole.PAGE for _, role in sample.documents):
        settled = [p for p in products if not (p.url and url_key(p.url) in sample.unread)]
        products = settled or [product.without_price() for product in products]
    return products[:_MAX_SAMPLES]


def describe_outcome(page: PreviewedPage) -> str:
    """Why an address was skipped or failed, or what it holds."""
    if page.skipped:
        return f"skipped: {_SKIP_REASONS[page.skipped]}"
    if page.fault:
        return f"failed: {page.fault}"
    if page.role is DocumentRole.INDEX:
        return "list of addresses"
    count, noun = (page.tables, "table") if page.tables else (page.products or 0, "product")
    contents = f" with {'at least ' * page.partial}{plural(count, noun)}" if count else ""
    is_feed = page.role is DocumentRole.DATA
    return f"{_FORMAT_NAMES.get(page.format, 'XML') if is_feed else 'HTML page'}{contents}"
