"""What every step of a run is given."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection

from dtd import limits
from gatherer.run.leases import Lease
from gatherer.run.queue import Task
from gatherer.run.readings import ReadingCache
from gatherer.store.database import Database
from gatherer.store.documents.cache import DocumentCache
from gatherer.store.documents.fetches import FetchedDocument
from gatherer.store.sites import Site
from gatherer.store.source_changes import SourceChange


@dataclass(frozen=True)
class RunContext:
    """One run of one site: how to write, how to report progress, and whether to stop."""

    lease: Lease
    site: Site
    """As it was when the run started."""
    run_id: int
    task: Task
    started_at: datetime
    copies: DocumentCache
    """Working copies of raw documents, in the run's scratch folder."""
    readings: ReadingCache
    scratch: Path
    pending_move: SourceChange | None
    """A change of the site's source that no run has published yet, read together with `site`."""
    correcting: bool
    """Whether the run redoes what an older release published, before the job's own run."""
    log_step: Callable[[str], None]

    @property
    def database(self) -> Database:
        """For reading. A run writes through `writing`."""
        return self.lease.database

    @property
    def remaps_published(self) -> bool:
        """Whether the run maps the published documents again, and leaves any held run alone."""
        return self.correcting or bool(self.lease.job.argument.get("published"))

    def writing(self) -> AbstractContextManager[Connection]:
        """A write transaction. It raises if the run is cancelled or has lost its lease."""
        return self.lease.writing()

    def step(self, action: str) -> None:
        """Show the admin that a step has started, and log it."""
        self.lease.progress = action
        self.log_step(action)

    def progress(self, action: str, fetches: list[FetchedDocument]) -> Callable[[int], None]:
        """Start a step. Returns a callback that counts bytes read and checks for cancellation."""
        total, done = sum(fetch.size for fetch in fetches), 0
        self.step(action)

        def advance(size: int) -> None:
            nonlocal done
            done += size
            self.lease.check()
            share = f"{done / total:.0%}" if 0 < done <= total else limits.format_size(done)
            self.lease.progress = f"{action}: {share}"

        return advance
