"""What a run tells of itself: its counts of products, and its report."""

from dataclasses import asdict, dataclass, field

from gatherer.store.run_changes import ChangeGroup
from mapper.questions import Question

MAX_WARNINGS = 200
"""Of one kind, in a run's report."""
NOTHING_FOUND = "No feed, product or data table was found."
"""How the note of a run starts whose pages gave only their text."""


@dataclass
class RunTally:
    """Counts of what a run did to the site's products."""

    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    hidden: int = 0
    set_aside: int = 0

    @property
    def total(self) -> int:
        return sum(asdict(self).values())

    def __str__(self) -> str:
        counts = asdict(self).items()
        return (
            ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts if n) or "no products"
        )


@dataclass
class RunReport:
    """A run's warnings, questions and log. The fields' names are stored, as JSON keys."""

    warnings: list[str] = field(default_factory=list)
    """Repairs, and errors that cost a price or a product."""
    notes: list[str] = field(default_factory=list)
    schema_changes: list[str] = field(default_factory=list)
    drift: list[str] = field(default_factory=list)
    """How the values differ from those of the documents that the site had before."""
    set_aside: list[str] = field(default_factory=list)
    """The first of the products that were set aside, each with its place and reason."""
    fetching: list[str] = field(default_factory=list)
    """Those of the warnings that are about this run's fetching, and not about the documents."""
    stale: list[str] = field(default_factory=list)
    """Why a feed of a crawl, or a source of a view, still shows its last good copy."""
    failed: int = 0
    """How many pages of a crawl could not be fetched."""
    incomplete: list[str] = field(default_factory=list)
    """Why a part of the site was not read. Empty if the run is whole."""
    partial: list[str] = field(default_factory=list)
    """The documents whose missing products may have moved into a part that was not read."""
    spared: int = 0
    """How many such products were kept, unconfirmed."""
    spared_pages: int = 0
    """How many product pages were not fetched, as the listings show them to be unchanged."""
    barren: list[str] = field(default_factory=list)
    """The pages on which a step of its agent found nothing, at no cost to the known documents."""
    violations: list[str] = field(default_factory=list)
    """The first places where the documents break the schema that the site publishes."""
    violation_count: int = 0
    differences: list[str] = field(default_factory=list)
    """How the published schema differs from the inferred one."""
    tables: str | None = None
    """What it did to the rows of the site's tables."""
    changes: list[ChangeGroup] = field(default_factory=list)
    """What it changed, or would change if it is held, with samples. Older releases saved none."""
    source_fields: dict[str, list[str]] = field(default_factory=dict)
    """For a view: the fields that each of its sources had."""
    questions: list[Question] = field(default_factory=list)
    """What only the admin can decide. The values in doubt were left out, or kept as text."""
    log: list[tuple[float, str]] = field(default_factory=list)
    """Each step, with the seconds after the start at which it began."""
    changes_only: bool = False
    """Whether its documents were lists of changes, by the site's setting or as they declare."""
    damages: list[str] = field(default_factory=list)
    """The kinds of damage that it was held for."""
    answers: dict[str, str] = field(default_factory=dict)
    """The admin's answers that it ran with."""
    rewriter_version: int = 1
    """The REWRITER_VERSION that it ran with."""
    sizes: dict[str, list[int]] = field(default_factory=dict)
    """The most products and prices that the site had on each recent day."""
    turned_over: str | None = None
    """The recent day on which the site last replaced most of its products by others."""
