"""One run of one site: collect, learn, match, rewrite, store, publish."""

import logging
import shutil
import tempfile
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from threading import Event

from lxml import etree

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from dtd.reading.parsing import Reading
from dtd.tree.structure import StructureTree
from gatherer import drift
from gatherer.catalog.holds import reason_to_hold
from gatherer.catalog.inventory import Inventory
from gatherer.catalog.loading import Loader
from gatherer.catalog.versions import clear_unpublished, close_products
from gatherer.collect.collector import collect
from gatherer.collect.errand import Errand
from gatherer.errors import GathererError
from gatherer.jobs.queue import Lease, LeaseLostError, Task
from gatherer.jobs.site_run import Lesson, SiteRun
from gatherer.store import runs, schemas
from gatherer.store.documents import Fetch, fetches_of, latest_fetches
from gatherer.store.mappings import Origin
from mapper.products.documents import learn_feed, unpacked
from mapper.products.mapping import Mapping, MappingError
from mapper.products.matching.suggesting import suggest_mapping

_log = logging.getLogger(__name__)

MOST_ATTEMPTS = 3

_LARGE_BYTES = 4 << 20
"""From this size on, a second process saves more time than it takes to start."""

_GUESSING_CHUNKS = 16


def run_site(lease: Lease) -> None:
    """Do a site's job as a run. However it ends, the catalogue is the old one or the new one."""
    with _scratch(lease) as scratch:
        run = SiteRun(lease, Path(scratch))
        try:
            clear_unpublished(lease, run.site.id, sparing=run.id)
            if lease.job.attempts >= MOST_ATTEMPTS:
                run.fail(f"the process stopped in this job {MOST_ATTEMPTS} times; it was given up.")
            elif run.site.removed:
                run.fail("the site has been removed.")
            elif run.task is Task.REMOVE:
                run.remove(close_products(lease, run.id, Inventory(run.database, run.site.id).open))
            else:
                _update(run)
        except LeaseLostError:
            raise
        except (DocumentError, GathererError) as error:
            run.fail(str(error))
        except MappingError as error:
            run.fail(f"the mapping cannot be used: {error}.")
        except OSError as error:
            run.fail(f"a scratch file could not be written: {error.strerror or error}.")
        except KeyboardInterrupt:
            run.fail("the run was interrupted.")
            raise
        except Exception as error:
            _log.exception("Run %s failed", run.id)
            run.fail(f"Gatherer itself failed ({type(error).__name__}); its log has the details.")
    clear_unpublished(lease, run.site.id)


def _scratch(lease: Lease) -> tempfile.TemporaryDirectory[str]:
    """A folder for working copies, on the data's disk. What a killed run left there goes first."""
    home = lease.database.settings.data / "scratch"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    prefix = f"site-{lease.job.site_id}-"
    for left in home.glob(f"{prefix}*"):
        shutil.rmtree(left, ignore_errors=True)
    return tempfile.TemporaryDirectory(prefix=prefix, dir=home, ignore_cleanup_errors=True)


def _update(run: SiteRun) -> None:
    run.record(_collect(run))
    if run.is_unchanged:
        run.confirm()
        return
    with closing(Loader(run)) as loader:
        if sum(fetch.size for fetch in run.fetches) >= _LARGE_BYTES:
            loader.expect(run.saved.mapping if run.saved else _first_guess(run))
        lesson = _learn(run)
        mapping = _match(run)
        loader.load(mapping)
    run.report.warnings += [f"{p.record}: {p.doubt}" for p in mapping.parts if p.doubt]
    if loader.lost_prices:
        run.report.warnings.append(
            f"products that had a price and now have none: {loader.lost_prices:,}"
        )
    if not mapping.parts:
        run.report.notes.append("The documents hold nothing that looks like a product.")
    if run.task is Task.ACCEPT or not _held(run, reason_to_hold(loader), mapping):
        run.publish(lesson, mapping, regroup=loader.affects_groups)


def _collect(run: SiteRun) -> list[Fetch]:
    if run.task is Task.GATHER:
        lease = run.lease
        show = partial(setattr, lease, "progress")
        given = run.previous, run.copies, lease.writing, Event(), show
        return collect(Errand(run.database, run.site, run.id, lease.job.id, False, *given)).fetches
    if run.task is Task.ACCEPT:
        held = runs.run_with_id(run.database, run.lease.job.argument["run"])
        if run.last_good and run.last_good.id > held.id:
            raise GathererError("a later run has been published since the one that was accepted.")
        return fetches_of(run.database, held)
    if latest := latest_fetches(run.database, run.site.id):
        return latest
    raise GathererError("the site has no stored documents yet; gather it first.")


def _learn(run: SiteRun) -> Lesson:
    """Grow the site's tree by the contents that it has not met."""
    last = run.last_schema
    afresh = run.task is Task.RELEARN
    known = set() if afresh else schemas.learned_blobs(run.database, run.site.id)
    new = {fetch.blob_id: fetch for fetch in run.fetches if fetch.blob_id not in known}
    if last and not new:
        return Lesson(last, set())
    progress = run.progress("Learning the structure", list(new.values()))
    tree, _ = learn_feed(list(map(run.copies.document, new.values())), progress)
    if len(new) == len(run.fetches):
        run.own_tree = tree
    whole = StructureTree()
    whole.merge(tree)
    if last and not afresh:
        whole.merge(last.tree)
    schema = schemas.next_schema(last, whole, run.database.now())
    if last and schema.version > last.version:
        run.report.schema_changes = schema.changes
    return Lesson(schema, set(new))


def _first_guess(run: SiteRun) -> Mapping:
    """The mapping that the start of the first document suggests. Most feeds bear it out."""
    documents = unpacked(run.documents())
    *_, root = islice(Reading(next(documents)), _GUESSING_CHUNKS)
    start = [Document.from_bytes(run.fetches[0].address, etree.tostring(root))]
    return suggest_mapping(learn_feed(start)[0], start)


def _match(run: SiteRun) -> Mapping:
    """The saved mapping. One that no admin has edited gains the fields that are new."""
    if run.saved is None:
        return run.suggestion
    mapping = run.saved.mapping
    if run.saved.origin is Origin.EDITED:
        return mapping
    if not run.site.product_count:  # No product depends on the old guess.
        return run.suggestion if run.suggestion.parts else mapping
    return drift.extended(mapping, run.suggestion) if run.report.schema_changes else mapping


def _held(run: SiteRun, damage: str | None, mapping: Mapping) -> bool:
    """Hold the run if it would do `damage`, or if the documents have outgrown the mapping."""
    drifted = run.report.schema_changes and not run.site.options.changes_only
    if not run.last_schema or not run.site.product_count or not (damage or drifted):
        return False
    found = drift.assess(mapping, run.suggestion, run.last_schema.tree, run.own_tree)
    if not damage and not found.breaks_mapping:
        return False
    run.hold(", because ".join(filter(None, (damage, found.cause))), found.repair)
    return True
