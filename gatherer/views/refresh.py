"""Refreshes a view: fetches the sources that are due, joins them, and stores the rows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from gatherer.changes.adaptive.budget import current_plan
from gatherer.changes.adaptive.intervals import DAY
from gatherer.changes.rates import Shares
from gatherer.errors import GathererError
from gatherer.fetch.context import FetchContext
from gatherer.run.queue import Task
from gatherer.sources.agents.browser import recording_browser
from gatherer.sources.result import Collected
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument
from gatherer.store.run_changes import ChangeGroup
from gatherer.store.run_reports import RunReport, RunTally
from gatherer.views import broken_sources, held_records, store
from gatherer.views.joiner import Joiner
from gatherer.views.plan import RefreshPolicy, Union, ViewSource, same_name
from gatherer.views.plan_file import dump_plan
from gatherer.views.plan_rules import field_errors
from gatherer.views.records import Answer, Key, key_of, value_of
from gatherer.views.rows import store_rows
from gatherer.views.source_reader import SourceReader

_MAX_PARALLEL_SOURCES = 16


@dataclass(frozen=True)
class _SourceResult:
    """One source's answers, before and after a refresh."""

    source: ViewSource
    reader: SourceReader
    keys: list[Key]
    """Its master's keys."""
    old: Mapping[Key, Answer]
    fetched: dict[Key, Answer]
    answers: dict[Key, Answer]
    """For every key that the view needs."""
    renewed: bool
    """Whether all keys were fetched, and not only new ones."""

    @property
    def error(self) -> str | None:
        errors = [answer.fault for answer in self.answers.values() if answer.fault]
        more = f" {len(errors) - 1:,} more of its keys failed." if errors[1:] else ""
        return errors[0] + more if errors else None


class Refresh:
    """One refresh of one view. Call `fetch`, `hold_reason` and `join`, in that order.

    Only fetching is incremental. The rows are joined afresh from all the answers each time, so
    they cannot drift from those of a full rebuild.
    """

    def __init__(self, run: FetchContext) -> None:
        self.report = RunReport()
        """Filled as the refresh goes on."""
        self._run = run
        self._results: list[_SourceResult] = []
        with run.database.reading() as connection:
            self._view = store.view_of(connection, run.site.id)
        self._plan = self._view.plan
        self._states = {each.source: each for each in store.freshness_of(run.database, self._view)}
        self._old = store.stored_answers(run.database, run.site.id)
        self._joiner = Joiner(self._plan)

    def fetch(self) -> Collected:
        """Fetch the sources that are due. Returns the documents that were fetched."""
        # In stages, as a dependent's keys come from its master.
        for stage in self._joiner.graph.stages():
            self._run.step(f"Fetching {', '.join(source.name for source in stage)}")
            keys = list(map(self._joiner.keys_for, stage))
            with ThreadPoolExecutor(_MAX_PARALLEL_SOURCES, "source") as pool:
                results = list(pool.map(self._fetch_source, stage, keys))
            for each in results:
                self._joiner.add(each.source, each.answers, each.reader.declared)
                self.report.warnings += _warnings(each)
            self._results += results
        self.report.source_fields |= {name: f.names for name, f in self._joiner.fields.items()}
        return self._collected()

    def hold_reason(self) -> str | None:
        """Why a source looks broken, if one does. Raises if no primary source has any answer."""
        results = self._results
        primaries = [each for each in results if not each.source.join]
        if all(each.error and not each.answers[()].recipe for each in primaries):
            raise GathererError(f"{primaries[0].source.name}: {primaries[0].error}")
        lost = self._lost_fields()
        reasons = (
            broken_sources.breakage_reason(o.source, o.old, o.fetched, o.keys) for o in results
        )
        broken = list(filter(None, reasons)) or lost
        if broken and self._run.task is not Task.ACCEPT:
            return f"{'; '.join(broken)}, so an extractor or agent may be broken"
        return None

    def record_changes(self) -> list[ChangeGroup]:
        """What the sources' records would become, for the admin who decides on a hold."""
        changes = (held_records.record_changes(r.source, r.old, r.answers) for r in self._results)
        return [group for groups in changes for group in groups]

    def join(self, document_ids: Mapping[str, int]) -> RunTally:
        run, results = self._run, self._results
        run.step("Joining")
        stored = store_rows(run, *self._joiner.rows(), document_ids)
        self.report.warnings += stored.warnings
        self.report.schema_changes += stored.changes
        answers = {each.source.name.casefold(): each.answers for each in results}
        store.store_answers(run.lease, run.site.id, self._old, answers)
        with run.writing() as connection:
            for each in results:
                adaptive = each.source.policy is RefreshPolicy.POLLING and each.renewed
                adaptive &= bool(each.source.frequency and each.source.frequency.adaptive)
                state = self._state_after(each, current_plan(connection).market.usual)
                polled = run.database.now() if adaptive else None
                store.save_freshness(connection, self._view, state, polled=polled)
                if () in each.answers and (expires_at := each.answers[()].expires_at):
                    time = datetime.fromtimestamp(expires_at, UTC)
                    if time > run.started_at:
                        store.refresh_at(connection, self._view, each.source, time)
        return RunTally(stored.added, stored.changed, stored.removed, stored.unchanged)

    def _fetch_source(self, source: ViewSource, keys: list[Key]) -> _SourceResult:
        run, old = self._run, self._old.get(source.name.casefold(), {})
        reader = SourceReader(run.database, self._plan, source, run.copies)
        renewed, config_hash = self._is_due(source), reader.config_hash
        needed = keys if source.per_key else [()]
        known = set(map(tuple, old[()].keys)) if () in old else set()
        tracks_keys = source.policy is RefreshPolicy.TRIGGERING and not source.per_key
        # What is stored costs no request, and may have changed with no run, as a dated price does.
        fetch_all = renewed or (tracks_keys and not known.issuperset(keys))
        fetch_all |= source.is_stored and source.policy is RefreshPolicy.PUSHING
        wanted = [key for key in needed if fetch_all or not _is_current(old.get(key), config_hash)]
        fetched = reader.read(
            self._with_progress(source, wanted),
            old,
            lambda site: recording_browser(replace(run, site=site)),
        )
        if () in fetched:
            last = None if run.task is Task.ACCEPT else old.get(())
            fetched[()] = broken_sources.with_sizes(last, fetched[()], run.site, run.database.now())
        answers = {key: _answer_to_keep(old.get(key), fetched.get(key)) for key in needed}
        if tracks_keys:
            answers[()] = replace(answers[()], keys=sorted(map(list, keys)))
        return _SourceResult(source, reader, keys, old, fetched, answers, renewed or not old)

    def _with_progress(self, source: ViewSource, keys: list[Key]) -> Iterator[Key]:
        for number, key in enumerate(keys, 1):
            self._run.lease.check()
            self._run.lease.progress = f"Fetching {source.name}: {number:,} of {len(keys):,}"
            yield key

    def _is_due(self, source: ViewSource) -> bool:
        argument = self._run.lease.job.argument
        is_full = argument.get("full") or not self._plan.incremental
        if is_full or self._run.task is Task.ACCEPT:
            return True
        if (names := argument.get("sources")) is None:
            return source.policy is not RefreshPolicy.TRIGGERING
        return any(same_name(source.name, name) for name in names)

    def _lost_fields(self) -> list[str]:
        """Errors for fields that a source has lost. Raises for one that it never had.

        With the extractor `auto`, a source's fields are first known here.
        """
        fetched_before = {name for name, state in self._states.items() if state.checked_at}
        lost = []
        for error in field_errors(self._plan, self._joiner.fields):
            if error.part == "columns":  # If many rows had it, its fill rate holds the refresh.
                self.report.warnings.append(error.text)
                continue
            node = self._plan.node(error.node or "")
            members = self._joiner.graph.members(node) if node else self._plan.sources
            if not all(member.name in fetched_before for member in members):
                raise GathererError(error.text)
            self.report.warnings.append(error.text)
            lost += [error.text.rstrip(".")] * (not isinstance(node, Union))
        return lost

    def _collected(self) -> Collected:
        """The plan, which the rows name as their document, and what was fetched."""
        run, results = self._run, self._results
        with run.copies.new_file() as path:
            path.write_text(dump_plan(self._plan), encoding="utf-8")
            plan = FetchedDocument(run.site.name, *run.copies.keep(path), role=DocumentRole.SCHEMA)
        browsers = [each.reader.browser for each in results if each.reader.browser]
        fetches = {a: fetch for browser in browsers for a, fetch in browser.fetches.items()}
        stale = [f"{each.source.name} is stale: {each.error}" for each in results if each.error]
        warnings = [*stale, *(warning for browser in browsers for warning in browser.warnings[:20])]
        return Collected([plan, *fetches.values()], warnings, stale=stale)

    def _state_after(self, result: _SourceResult, usual: Shares) -> store.Freshness:
        state, now = self._states[result.source.name], self._run.database.now()
        before, after = (
            {key: answer.records for key, answer in each.items()}
            for each in (result.old, result.answers)
        )
        changed, evidence = before != after, state.evidence
        checked_at = _checked_at(result, state.checked_at)
        if result.renewed and state.checked_at and checked_at and checked_at > state.checked_at:
            differs = any(before[key] != records for key, records in after.items() if key in before)
            days = (checked_at - state.checked_at) / DAY
            evidence = evidence.after(days, changed=differs, prior=usual)
        return replace(
            state,
            records=sum(map(len, after.values())),
            checked_at=checked_at,
            changed_at=now if changed else state.changed_at,
            error=result.error,
            evidence=evidence,
        )


def _is_current(answer: Answer | None, config_hash: str) -> bool:
    """Whether an answer can be reused. An undated one may be partial, or a soft 404."""
    return bool(answer and answer.checked_at and not answer.fault and answer.recipe == config_hash)


def _checked_at(result: _SourceResult, last: datetime | None) -> datetime | None:
    """A source is as fresh as its oldest answer."""
    times = [
        datetime.fromtimestamp(answer.checked_at, UTC) if answer.checked_at else last
        for answer in result.answers.values()
    ]
    return min(filter(None, times), default=last)


def _warnings(result: _SourceResult) -> Iterator[str]:
    source = result.source
    records = [record for answer in result.answers.values() for record in answer.records]
    if warning := broken_sources.answers_warning(source, result.answers):
        yield warning
    for name in dict.fromkeys((*source.identifiers, *source.own_attributes)):
        if any(isinstance(value_of(record, name), list | dict) for record in records):
            yield f"{source.name}: some records have several values for {name}, and so no key"
    counts = Counter(filter(None, (key_of(record, source.identifiers) for record in records)))
    if not source.join and (shared := [key for key, count in counts.items() if count > 1]):
        yield f"{source.name}: several records are identified as {', '.join(shared[0])}; all stay"


def _answer_to_keep(old: Answer | None, new: Answer | None) -> Answer:
    """The new answer, or the old one if the new has failed and has fewer records."""
    if new is None:
        return old or Answer()
    if old and new.fault and len(new.records) < max(len(old.records), 1):
        return replace(old, fault=new.fault)
    return new
