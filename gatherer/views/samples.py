"""Samples of sources for previews. They are kept for a while, as each edit previews again."""

import tempfile
import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, partial
from pathlib import Path

from gatherer.sources.agents.browser import dry_run_browser
from gatherer.store.database import Database
from gatherer.store.documents.cache import DocumentCache
from gatherer.views.graph import PlanGraph
from gatherer.views.plan import ViewPlan, ViewSource
from gatherer.views.records import Answer, Key, Record, SourceFields
from gatherer.views.source_reader import SourceReader
from gatherer.views.stored_sources import run_marks, site_key

MAX_RECORDS = 20_000
_MAX_KEPT_RECORDS = 80_000
_MAX_KEPT_ANSWERS = 500
_TIMEOUT_SECONDS = 15
_KEPT_FOR, _ERROR_KEPT_FOR = timedelta(minutes=5), timedelta(seconds=20)


@dataclass(frozen=True)
class Sample:
    """Some of a source's answers, with all their fields under the source's own names."""

    answers: dict[Key, Answer]
    declared: SourceFields | None = None

    @cached_property
    def records(self) -> list[Record]:
        return [record for answer in self.answers.values() for record in answer.records]

    @cached_property
    def fields(self) -> SourceFields | None:
        return self.declared or (SourceFields.from_records(self.records) if self.records else None)

    @property
    def names(self) -> list[str]:
        return self.fields.names if self.fields else []

    @property
    def error(self) -> str | None:
        return next(filter(None, (answer.fault for answer in self.answers.values())), None)

    @property
    def is_cut(self) -> bool:
        return len(self.records) >= MAX_RECORDS


class Sampler:
    """Reads samples, and stores nothing in the database. Threads may share one."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._kept: OrderedDict[Hashable, tuple[datetime, Sample]] = OrderedDict()
        self._lock = threading.Lock()

    def sample(self, plan: ViewPlan, source: ViewSource, keys: Iterable[Key] = ((),)) -> Sample:
        with tempfile.TemporaryDirectory(prefix="gatherer-") as scratch:
            copies = DocumentCache(self.database, Path(scratch))
            reader = SourceReader(self.database, plan, source, copies, MAX_RECORDS)
            site = reader.site
            state = site and (site.source.upload_id, run_marks(self.database).get(site_key(source)))
            name, keys = (reader.config_hash, state), tuple(keys)
            found = self._read(reader, name, keys)
            # In a document, the fields that a plan names decide which element is the record.
            wanted = frozenset(map(source.original_name, PlanGraph(plan).key_fields(source)))
            is_fixed = found.declared or source.is_stored or source.per_key
            if not is_fixed and found.fields and not all(map(found.fields.find, wanted)):
                return self._read(reader, (name, wanted), keys)
            return found

    def _read(self, reader: SourceReader, name: Hashable, keys: tuple[Key, ...]) -> Sample:
        now = self.database.now()
        with self._lock:
            for old in [each for each, (until, _) in self._kept.items() if until <= now]:
                del self._kept[old]
            if (name, keys) in self._kept:
                self._kept.move_to_end((name, keys))
                return self._kept[name, keys][1]
        browse = partial(dry_run_browser, self.database, seconds=_TIMEOUT_SECONDS)
        found = Sample(reader.read(keys, {}, browse), reader.declared)
        with self._lock:
            self._kept[name, keys] = now + (_ERROR_KEPT_FOR if found.error else _KEPT_FOR), found
            while len(self._kept) > _MAX_KEPT_ANSWERS or (
                sum(len(each.records) for _, each in self._kept.values()) > _MAX_KEPT_RECORDS
            ):
                self._kept.popitem(last=False)
        return found
