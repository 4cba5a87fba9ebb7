"""The documents that a run works on, and what their fetching adds to its report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from dtd.reading.documents import Document
from dtd.wording import plural
from gatherer.pipeline.context import StepContext
from gatherer.sources.result import Collected
from gatherer.store.database import in_batches
from gatherer.store.documents.fetches import (
    DocumentRole,
    FetchedDocument,
    have_same_content,
    product_documents,
    record_fetches,
)
from gatherer.store.run_reports import MAX_WARNINGS, RunReport
from gatherer.store.runs import Run
from mapper.convert.conversion import to_xml
from mapper.products.mapping import Mapping

if TYPE_CHECKING:
    from dtd.inference.structure import StructureTree


class XmlDocuments:
    """Some XML documents of a run. Their tree and suggested mapping are computed on demand."""

    def __init__(
        self, run: StepContext, fetches: list[FetchedDocument], *, profile: bool = False
    ) -> None:
        """With `profile`, the tree has value statistics."""
        self.fetches = fetches
        self._profile = profile
        self._run = run
        self._tree: StructureTree | None = None

    def packed(self) -> list[Document]:
        return list(map(self._run.copies.document, self.fetches))

    def open(self) -> Iterator[Document]:
        """The documents, unpacked and converted to XML."""
        return to_xml(self.packed())

    def tree(self, progress: Callable[[int], None] | None = None) -> "StructureTree":
        if self._tree is None:
            from gatherer.pipeline.document_trees import derive_tree
            from mapper.convert.products import learn_feed

            derived = derive_tree(self._run, self.fetches, self._profile)
            self._tree = derived or learn_feed(self.packed(), progress, profile=self._profile)[0]
        return self._tree

    def save_tree(self, connection: Connection) -> None:
        """Keep the tree for its statistics, and so that the next run learns only what differs."""
        if self._tree is not None:
            from gatherer.pipeline.document_trees import save_tree

            save_tree(connection, self._run, self.fetches, self._tree)

    @cached_property
    def suggestion(self) -> Mapping:
        from mapper.matching.matcher import suggest_mapping

        self._run.step("Matching fields")
        return suggest_mapping(self.tree(), self.open())


@dataclass(frozen=True)
class RunDocuments:
    """A run's documents, and how they compare with those of the last good run."""

    collected: Collected
    xml: XmlDocuments
    report: RunReport
    same_as_published: bool
    """Whether they are the last good run's, so that no change is the shop's doing."""
    unchanged: bool = False
    """Whether the last good run had the same documents and configuration."""
    switches_kind: bool = False
    """Whether the same shop's products come from pages in place of a feed, or the reverse."""
    another_shop: bool = False
    """Whether a new source has little in common with the old one, so the site starts afresh."""
    ids: dict[str, int] = field(default_factory=dict)
    """The permanent id for each address, from `record`."""

    @property
    def supplements(self) -> list[FetchedDocument]:
        """The records of the products that only the pages have. They are loaded, not learned."""
        return [fetch for fetch in self.collected.fetches if fetch.role is DocumentRole.SUPPLEMENT]


def run_documents(run: StepContext, collected: Collected) -> RunDocuments:
    """Pick the XML out of what was collected, and report on the fetching."""
    xml = XmlDocuments(run, product_documents(collected.fetches), profile=True)
    report = _fetch_report(collected, run.fetched_by)
    same = not run.site.is_affiliated and have_same_content(collected.fetches, run.last_fetches)
    return RunDocuments(collected, xml, report, same)


def record(run: StepContext, documents: RunDocuments) -> RunDocuments:
    """Store which documents the run has. Returns them with their ids."""
    ids: dict[str, int] = {}
    for batch in in_batches(documents.collected.fetches, 200):
        with run.writing() as connection:
            ids |= record_fetches(connection, run.site.id, run.run_id, batch)
    return replace(documents, ids=ids)


def _fetch_report(collected: Collected, earlier: Run | None) -> RunReport:
    if earlier:  # What was wrong with their fetching still is.
        return with_fetching_of(earlier.report, RunReport(notes=collected.notes))
    # A feed that gives no products, such as a blog's, need not be whole.
    from_pages = any(fetch.role is DocumentRole.RECORDS for fetch in collected.fetches)
    gaps = [gap for gap in collected.gaps if not (gap.in_feed and from_pages)]
    harmless = {gap.cause for gap in collected.gaps} - {gap.cause for gap in gaps}
    incomplete = [gap.cause for gap in gaps if gap.cause][:MAX_WARNINGS]
    if count := collected.unread:
        incomplete.append(f"{plural(count, 'page')} could not be read.")
    return RunReport(
        notes=collected.notes,
        fetching=[text for text in collected.warnings if text not in harmless],
        stale=collected.stale,
        failed=collected.failed,
        incomplete=incomplete,
        partial=sorted({address for gap in gaps for address in gap.partial}),
        spared_pages=len(collected.spared),
        barren=collected.dead_ends,
    )


def with_fetching_of(source: RunReport, report: RunReport) -> RunReport:
    names = "fetching", "stale", "failed", "incomplete", "partial", "barren"
    return replace(report, **{name: getattr(source, name) for name in names})
