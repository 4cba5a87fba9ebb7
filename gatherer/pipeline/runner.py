"""Does a site's job as a run: starts it, turns errors into endings, and rolls back after it."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from gatherer.changes.tracking import track
from gatherer.errors import GathererError, StorageError
from gatherer.pipeline import endings
from gatherer.pipeline.context import StepContext, step_context
from gatherer.pipeline.convert import convert
from gatherer.pipeline.documents import record
from gatherer.pipeline.fetch import fetch
from gatherer.pipeline.report import ReportBuilder
from gatherer.run.context import RunContext
from gatherer.run.leases import Lease, LeaseLostError, StoppedError
from gatherer.run.queue import Task
from gatherer.run.readings import ReadingCache
from gatherer.store import disk_usage, mappings, runs, sites, source_changes
from gatherer.store.documents.cache import DocumentCache
from gatherer.store.run_archiver import archive_runs
from gatherer.store.run_reports import RunReport
from gatherer.store.runs import RunStatus
from mapper.products.mapping import MappingError
from mapper.products.version import REWRITER_VERSION

_log = logging.getLogger(__name__)

MAX_ATTEMPTS = 3


def run_site(lease: Lease) -> timedelta | None:
    """Do a site's job. However it ends, the catalogue is the old one or the new one.

    Returns the delay before a retry, or None when the job is finished.
    """
    if _needs_correcting(lease):
        retry_in = _execute(lease, correcting=True)
        if retry_in is not None or lease.cancelled:
            return retry_in
    return _execute(lease, correcting=False)


def start_run(lease: Lease, report: ReportBuilder, *, correcting: bool = False) -> RunContext:
    database, task = lease.database, Task.REMAP if correcting else lease.job.task
    with lease.writing() as connection:
        site, now = sites.site_with_id(connection, lease.job.site_id or 0), database.now()
        run_id = runs.start_run(connection, site.id, task.value, now)
        move = source_changes.pending_change(connection, site.id)
    scratch = database.settings.data / "scratch" / f"site-{site.id}-{run_id}"
    copies = DocumentCache(database, scratch, site.id, site.settings.encoding)
    report.add(RunReport(answers=dict(site.settings.defaults.answers)))
    readings = ReadingCache(lease, site.id, scratch)
    return RunContext(
        lease, site, run_id, task, now, copies, readings, scratch, move, correcting, report.log_step
    )


def _needs_correcting(lease: Lease) -> bool:
    """Whether an older release published the site's products.

    They are redone first, from the same documents. So the correction is not held as a change of
    the shop's would be, and does not wait for the shop's server.
    """
    if lease.job.task is Task.REMOVE:
        return False
    with lease.database.reading() as connection:
        site = sites.site_with_id(connection, lease.job.site_id or 0)
    if not site.product_count or site.is_affiliated:
        return False
    last = runs.last_run(lease.database, site.id, *runs.SUCCESSFUL)
    if last is None or last.report.rewriter_version >= REWRITER_VERSION:
        return False
    saved = mappings.site_mapping(lease.database, site.id)
    return saved is not None and saved.version == last.mapping_version


def _execute(lease: Lease, *, correcting: bool) -> timedelta | None:
    report, retry_in, unchanged = ReportBuilder(), None, False
    run = start_run(lease, report, correcting=correcting)
    try:
        with lease.stoppable(), _scratch_folder(run):
            _roll_back_unpublished(run, except_run=run.run_id)
            unchanged = _dispatch(run, report)
    except LeaseLostError:
        raise
    except StoppedError:
        endings.fail(run, report, lease.stop_cause, RunStatus.CANCELLED)
        retry_in = None if lease.cancelled else timedelta(0)
    except Exception as error:
        if _is_dropped_connection(error) and lease.job.attempts + 1 < MAX_ATTEMPTS:
            cause = "the connection to the database dropped, so it starts again."
            endings.fail(run, report, cause, RunStatus.CANCELLED)
            retry_in = timedelta(0)
        else:
            endings.fail(run, report, _cause(error))
            # A pushed feed cannot be fetched again, so it waits until our own error has passed.
            if lease.job.blob_id and isinstance(error, OSError | StorageError):
                lease.free_retry, retry_in = True, timedelta(minutes=1)
    _roll_back_unpublished(run)
    if not (run.site.removed or run.task is Task.REMOVE):  # Its jobs have gone with it.
        _track_changes(run)
        # If this is stopped or fails, the next run catches up.
        with suppress(StoppedError, StorageError), lease.stoppable():
            archive_runs(run.database, run.writing, run.site.id)
            disk_usage.record_size(run.database, run.writing, run.site.id, unchanged=unchanged)
    return retry_in


def _dispatch(run: RunContext, report: ReportBuilder) -> bool:
    """Returns whether the run found nothing new."""
    if run.lease.job.attempts >= MAX_ATTEMPTS:
        cause = f"the process stopped in this job {MAX_ATTEMPTS} times; it was given up."
        endings.fail(run, report, cause)
    elif run.site.removed:
        endings.fail(run, report, "the site has been removed.", RunStatus.CANCELLED)
    elif run.task is Task.REMOVE:
        from gatherer.pipeline.removal import remove

        remove(run, report)
    else:
        return _gather(step_context(run), report)
    return False


def _gather(run: StepContext, report: ReportBuilder) -> bool:
    """Fetch a site's documents. Most runs find them unchanged, and import no later step."""
    documents = None
    if not (run.site.parameters or run.site.is_view):
        documents = record(run, report.add(convert(run, fetch(run))))
        if documents.unchanged:
            endings.confirm(run, documents, report)
            return True

    from gatherer.pipeline import flow

    if documents:
        flow.gather(run, documents, report)
    elif run.site.parameters:
        flow.gather_samples(run, report)
    else:
        flow.refresh_view(run, report)
    return False


@contextmanager
def _scratch_folder(run: RunContext) -> Iterator[None]:
    """Create the run's scratch folder, and delete any that a killed run of the site left."""
    run.scratch.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for leftover in run.scratch.parent.glob(f"site-{run.site.id}-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    run.scratch.mkdir(mode=0o700)
    try:
        yield
    finally:
        shutil.rmtree(run.scratch, ignore_errors=True)


def _track_changes(run: RunContext) -> None:
    """Compare document versions. An error cannot undo the run, and the next run catches up."""
    if run.site.is_view:
        return
    try:
        with suppress(StoppedError), run.lease.stoppable():
            track(run.lease, run.site.id)
    except (LeaseLostError, StorageError):
        raise
    except Exception:
        _log.exception("The versions of a run could not be compared")


def _is_dropped_connection(error: Exception) -> bool:
    return isinstance(error, StorageError) and getattr(
        error.__cause__, "connection_invalidated", False
    )


def _cause(error: Exception) -> str:
    if isinstance(error, GathererError):
        return str(error)
    if isinstance(error, MappingError):
        return f"the mapping cannot be used: {error}."
    if isinstance(error, OSError):
        return f"a scratch file could not be written: {error.strerror or error}."
    _log.error("A run failed", exc_info=error)
    return f"Gatherer itself failed ({type(error).__name__}); its log has the details."


def _roll_back_unpublished(run: RunContext, except_run: int | None = None) -> None:
    """Roll back what a site's failed, held and killed runs wrote. None of it was ever visible."""
    unpublished = runs.unpublished_runs(run.database, run.site.id)
    if run_ids := [each for each in unpublished if each != except_run]:
        from gatherer.pipeline.removal import roll_back

        for run_id in run_ids:
            roll_back(run, run_id)
