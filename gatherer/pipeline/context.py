"""What the steps of a run start from: the results of the site's earlier runs."""

from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

from gatherer.catalog.names.alias_storage import site_aliases
from gatherer.catalog.names.aliases import Aliases
from gatherer.fetch.context import FetchContext
from gatherer.run.context import RunContext
from gatherer.run.queue import Task
from gatherer.store import mappings, runs, schemas, source_changes
from gatherer.store.digests import text_digest
from gatherer.store.documents.fetches import (
    DERIVED_ROLES,
    DocumentRole,
    FetchedDocument,
    have_same_content,
    run_fetches,
)
from gatherer.store.run_reports import RunReport
from mapper.products.version import REWRITER_VERSION

if TYPE_CHECKING:
    from gatherer.store.extractors import SavedExtractor

MAX_EXCERPT_PRODUCTS = 5000
"""A feed with more products than this is no excerpt, so the site's pages need not be read."""


@dataclass(frozen=True, kw_only=True)
class StepContext(FetchContext):
    """A run, with the state of its site at the start."""

    last_schema: schemas.SchemaVersion | None
    saved: mappings.MappingVersion | None
    """The site's newest mapping."""
    extractor: "SavedExtractor | None"
    aliases: Aliases
    last_good: runs.Run | None
    held: runs.Run | None
    source_run: runs.Run | None
    """The run whose documents this one reads, if it fetches none."""
    last_fetches: list[FetchedDocument]
    """The documents of the last good run, derived ones too. Empty after a move."""
    move: source_changes.SourceChange | None
    """Set if this run's documents are the first to come from a new source."""

    @property
    def fetched_by(self) -> runs.Run | None:
        """The earlier run that fetched the documents, or None if this one does."""
        fetches = self.task is Task.GATHER or self.site.is_view or self.site.is_affiliated
        return None if fetches else self.source_run

    @property
    def is_outdated(self) -> bool:
        """Whether an older release made the site's products."""
        return bool(self.last_good and self.last_good.report.rewriter_version < REWRITER_VERSION)

    @property
    def sells_in_feeds(self) -> bool:
        return bool(self.site.product_count) and not self.sells_on_pages and not self.move

    @property
    def mapping_version(self) -> int | None:
        """The version of the saved mapping. An affiliated site uses none."""
        return self.saved.version if self.saved and not self.site.is_affiliated else None

    @property
    def has_unpublished_mapping(self) -> bool:
        published = self.last_good and self.last_good.mapping_version
        return bool(self.saved and self.saved.version != published)

    @property
    def has_same_config(self) -> bool:
        """Whether the same documents would give the same products as in the last good run."""
        if self.task not in (Task.GATHER, Task.REMAP) or not self.last_good or self.move:
            return False
        return self.last_good.config_hash == self.config_hash(self.mapping_version)

    def config_hash(self, mapping_version: int | None) -> str:
        """A hash of everything, apart from the documents, that decides a run's result."""
        settings = self.site.settings
        parts = REWRITER_VERSION, mapping_version, astuple(settings.defaults), settings.changes_only
        extractor = self.extractor and (self.extractor.name, self.extractor.version)
        pages = extractor, settings.tables.value, settings.crawl.include
        text = repr((parts, pages, settings.gatherer.value, self.aliases.digest))
        return text_digest(text + (settings.encoding or ""))


def step_context(run: RunContext) -> StepContext:
    database, site = run.database, run.site
    last_good = runs.last_run(database, site.id, *runs.SUCCESSFUL)
    held = runs.last_run(database, site.id, runs.RunStatus.HELD)
    source_run = (None if run.remaps_published else held) or last_good
    fetches, move = run_fetches(database, last_good), run.pending_move
    rereads = move and run.task is not Task.GATHER
    if rereads and have_same_content(run_fetches(database, source_run), fetches):
        move = None  # The run only reads the old source's documents again.
    fetches = [] if move else fetches
    last = last_good.report if fetches and last_good else RunReport()
    with database.reading() as connection:
        aliases = site_aliases(connection, site.name)
    return StepContext(
        **vars(run),
        previous=[each for each in fetches if each.role not in DERIVED_ROLES],
        partial=frozenset(last.partial),
        dead_ends=frozenset(last.barren),
        sells_on_pages=any(each.role is DocumentRole.RECORDS for each in fetches),
        last_schema=schemas.site_schema(database, site.id),
        saved=mappings.site_mapping(database, site.id),
        extractor=_extractor(run),
        aliases=aliases,
        last_good=last_good,
        held=held,
        source_run=source_run,
        last_fetches=fetches,
        move=move,
    )


def _extractor(run: RunContext) -> "SavedExtractor | None":
    if name := run.site.settings.extractor:
        from gatherer.store.extractors import extractor_named

        return extractor_named(run.database, name)
    return None
