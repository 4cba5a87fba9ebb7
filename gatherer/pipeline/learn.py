"""The learn step: the site's structure tree grows by the documents that it has not seen."""

import zlib
from dataclasses import dataclass, field, replace
from datetime import datetime

from dtd.inference.structure import StructureTree, without_profiles
from dtd.writers.comparison import describe_changes
from dtd.writers.dtd import extract_dtd
from dtd.xml_names import from_xml_name
from gatherer.pipeline.context import StepContext
from gatherer.pipeline.documents import RunDocuments, XmlDocuments
from gatherer.run.queue import Task
from gatherer.store import schemas
from gatherer.store.run_reports import RunReport


@dataclass(frozen=True)
class LearnedSchema:
    """The site's schema after a run. It is saved when the run is published."""

    schema: schemas.SchemaVersion | None
    blob_ids: set[int] = field(default_factory=set)
    """The contents that the run added to its tree."""
    afresh: bool = False
    """Whether it was learned from this run's documents alone."""
    report: RunReport = field(default_factory=RunReport)


def learn(run: StepContext, documents: RunDocuments) -> LearnedSchema:
    last, xml = run.last_schema, documents.xml
    afresh = run.task is Task.RELEARN or documents.another_shop
    known = set() if afresh else schemas.learned_blobs(run.database, run.site.id)
    new = {fetch.blob_id: fetch for fetch in xml.fetches if fetch.blob_id not in known}
    own = xml.tree(run.progress("Learning the structure", xml.fetches))
    if not new:
        return LearnedSchema(last)
    if len(new) < len(xml.fetches):
        unseen = XmlDocuments(run, list(new.values()))
        own = unseen.tree(run.progress("Learning the structure", unseen.fetches))
    tree = without_profiles(own)  # A sum of runs would count each product many times.
    if last and not afresh:
        tree.merge(last.tree)
    schema, changes = _next_schema(last, tree, run.database.now()), []
    if last and schema.version > last.version:
        schema = replace(schema, changes=list(map(from_xml_name, schema.changes)))
        if documents.another_shop:
            note = "The site has another source, and the schema was learned from that alone"
            schema = replace(schema, changes=[note])
        else:
            changes = schema.changes
    return LearnedSchema(schema, set(new), afresh, RunReport(schema_changes=changes))


def _next_schema(
    last: schemas.SchemaVersion | None, tree: StructureTree, now: datetime
) -> schemas.SchemaVersion:
    """A tree's schema: a new version if it differs from `last`, or else `last` with this tree."""
    dtd, packed = extract_dtd(tree), zlib.compress(tree.dumps())
    if last is None:
        return schemas.SchemaVersion(1, now, dtd, [], packed)
    if changes := describe_changes(last.tree, tree):
        return schemas.SchemaVersion(last.version + 1, now, dtd, changes, packed)
    return schemas.SchemaVersion(last.version, last.created_at, dtd, last.changes, packed)
