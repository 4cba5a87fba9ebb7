"""One action for many sites. A site that it does not suit is skipped, with the reason."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from dtd.wording import plural
from gatherer.admin import inbox
from gatherer.admin.runs import queue_run
from gatherer.admin.sites import edit_site
from gatherer.config.names import stored_name
from gatherer.config.setting_values import apply_changes
from gatherer.config.site_settings import SiteSettings
from gatherer.errors import InvalidError
from gatherer.run.queue import Task, cancel_jobs, open_jobs
from gatherer.store.database import Database
from gatherer.store.site_sources import SourceKind
from gatherer.store.sites import Site, all_sites, set_paused

_MAX_NAMED = 3


class BulkAction(StrEnum):
    """`schedule`, `tag` and `untag` take a value."""

    GATHER = "gather"
    CANCEL = "cancel"
    PAUSE = "pause"
    RESUME = "resume"
    SCHEDULE = "schedule"
    TAG = "tag"
    UNTAG = "untag"
    DISMISS = "dismiss"
    REMOVE = "remove"


_DONE = {
    BulkAction.GATHER: "Gathering {}",
    BulkAction.CANCEL: "Stopped the runs of {}",
    BulkAction.PAUSE: "Paused {}",
    BulkAction.RESUME: "Resumed {}",
    BulkAction.SCHEDULE: "Set the schedule of {}",
    BulkAction.TAG: "Tagged {}",
    BulkAction.UNTAG: "Took the tag off {}",
    BulkAction.DISMISS: "Took {} out of the inbox",
    BulkAction.REMOVE: "Removing {}",
}


@dataclass
class BulkResult:
    """The names of the sites that an action changed and skipped, and the jobs that it queued."""

    action: BulkAction
    done: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason, by the site's name."""
    jobs: list[tuple[Site, int | None]] = field(default_factory=list)

    def __str__(self) -> str:
        done = self.done[0] if len(self.done) == 1 else plural(len(self.done), "site")
        parts = [_DONE[self.action].format(done) if self.done else "Nothing was changed"]
        by_reason = defaultdict(list)
        for name, reason in self.skipped.items():
            by_reason[reason].append(name)
        parts += (f"Skipped {some_names(names)}: {why}" for why, names in by_reason.items())
        return ". ".join(parts) + "."


class _SkippedError(Exception):
    """An action does not suit a site."""


def some_names(names: Sequence[str]) -> str:
    """`a, b, c and 77 more`"""
    more = len(names) - _MAX_NAMED
    return ", ".join(names[:_MAX_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def find_sites(database: Database, names: Iterable[str]) -> tuple[list[Site], list[str]]:
    """The sites that have some names, and the names that none has."""
    known = {site.name: site for site in all_sites(database)}
    stored = dict.fromkeys(n if n in known or n.isascii() else stored_name(n, known) for n in names)
    return [known[n] for n in stored if n in known], [n for n in stored if n not in known]


def apply_to_sites(
    database: Database, action: BulkAction, names: Iterable[str], value: str | None = None
) -> BulkResult:
    """A wrong value changes no site. An empty schedule means on demand."""
    value = _checked_value(action, value)
    found, missing = find_sites(database, names)
    result = BulkResult(action, skipped={name[:100]: "no such site" for name in missing})
    open_tasks = defaultdict(set)
    for job in open_jobs(database):
        if not job.cancelled:
            open_tasks[job.site_id].add(job.task)
    for site in found:
        try:
            _check_suits(action, site, open_tasks[site.id], is_alone=len(found) == 1)
            result.jobs.append((site, _apply(database, action, site, value)))
            result.done.append(site.name)
        except _SkippedError as reason:
            result.skipped[site.name] = str(reason)
        except InvalidError as error:
            result.skipped[site.name] = (str(error)[:1].lower() + str(error)[1:]).rstrip(".")
    return result


def _checked_value(action: BulkAction, value: str | None) -> str:
    if action is BulkAction.SCHEDULE and value is None:
        raise InvalidError("value", "Give the schedule as the value. An empty one means on demand.")
    value = value or ""
    try:
        if action is BulkAction.SCHEDULE:
            schedule = apply_changes(SiteSettings(), {"schedule": value}).schedule
            return schedule.text if schedule else ""
        if action in (BulkAction.TAG, BulkAction.UNTAG):
            if not value.strip():
                raise InvalidError("value", "Give a tag.")
            return apply_changes(SiteSettings(), {"tags": [value]}).tags[0]
    except InvalidError as error:
        raise InvalidError("value", str(error)) from error
    if value:
        raise InvalidError("value", f"The action {action} takes no value.")
    return value


def _check_suits(action: BulkAction, site: Site, tasks: set[Task], *, is_alone: bool) -> None:
    """A paused site is gathered only if it is the one that was asked for."""
    reasons = {"being removed": Task.REMOVE in tasks and action is not BulkAction.CANCEL}
    reasons |= {
        BulkAction.GATHER: {
            "the shop sends the feed": site.source.kind is SourceKind.PUSH,
            "only views fetch from it": bool(site.parameters),
            "paused": site.paused and not is_alone,
            "already being gathered": Task.GATHER in tasks,
        },
        BulkAction.CANCEL: {"not running": not tasks},
        BulkAction.PAUSE: {"already paused": site.paused},
        BulkAction.RESUME: {"not paused": not site.paused},
        BulkAction.SCHEDULE: {"only views fetch from it": bool(site.parameters)},
    }.get(action, {})
    if reason := next((reason for reason, holds in reasons.items() if holds), None):
        raise _SkippedError(reason)


def _apply(database: Database, action: BulkAction, site: Site, value: str) -> int | None:
    tags = site.settings.tags
    match action:
        case BulkAction.GATHER | BulkAction.REMOVE:
            return queue_run(database, Task(action.value), site)
        case BulkAction.CANCEL:
            with database.writing() as connection:
                cancel_jobs(connection, site.id)
        case BulkAction.PAUSE | BulkAction.RESUME:
            set_paused(database, site, action is BulkAction.PAUSE)
        case BulkAction.SCHEDULE:
            return edit_site(database, site, site.source, {"schedule": value})
        case BulkAction.TAG:
            if value in tags:
                raise _SkippedError("already tagged")
            return edit_site(database, site, site.source, {"tags": [*tags, value]})
        case BulkAction.UNTAG:
            if value not in tags:
                raise _SkippedError("no such tag")
            return edit_site(database, site, site.source, {"tags": [t for t in tags if t != value]})
        case BulkAction.DISMISS:
            if not inbox.dismiss(database, site):
                raise _SkippedError("nothing to dismiss")
    return None
