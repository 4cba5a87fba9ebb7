"""The inbox: all that needs an admin, the most urgent first."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from dtd.wording import plural
from gatherer.admin.failure_causes import FailureCause, failure_cause, message_key, without_place
from gatherer.admin.health import SiteHealth, health_of, health_of_suspects
from gatherer.admin.view_health import ViewHealth, views_needing_attention
from gatherer.alerts.channels import AlertChannel, all_channels
from gatherer.catalog.groups.review import count_doubtful_pairs
from gatherer.run.queue import Job, Task, open_jobs
from gatherer.store import preferences
from gatherer.store.database import Database
from gatherer.store.runs import Run
from gatherer.store.sites import Site, has_sites
from gatherer.worker.scheduler import has_worker
from mapper.questions import Question

_DISMISSED = "inbox_dismissed"
_MIN_GROUP = 4
"""So many sites with the same trouble make one item."""


class ItemKind(StrEnum):
    """What an item is about, in the order of urgency."""

    NO_WORKER = "no_worker"
    FAILED = "failed"
    HELD = "held"
    QUESTION = "question"
    VIEW = "view"
    CHANNEL = "channel"
    STALE = "stale"
    INCOMPLETE = "incomplete"
    EMPTY = "empty"
    DOUBTS = "doubts"


_DISMISSIBLE = ItemKind.INCOMPLETE, ItemKind.EMPTY
_GROUPED = ItemKind.FAILED, ItemKind.STALE, *_DISMISSIBLE


@dataclass(frozen=True)
class InboxItem:
    """One thing to do."""

    kind: ItemKind
    headline: str
    """It quotes no document, so every user may read it."""
    detail: str = ""
    """It may quote a document, if the item has a run."""
    sites: tuple[SiteHealth, ...] = ()
    """Several if they have the same trouble. The detail and the run are those of the first."""
    run: Run | None = None
    cause: FailureCause | None = None
    questions: tuple[Question, ...] = ()
    view: ViewHealth | None = None
    channel: AlertChannel | None = None

    @property
    def subject(self) -> str:
        """The names of its sites, its view or its channel."""
        other = self.view.view if self.view else self.channel
        return other.name if other else ", ".join(self.site_names)

    @property
    def site_names(self) -> list[str]:
        return [health.site.name for health in self.sites]

    @property
    def product_count(self) -> int:
        return sum(health.site.product_count for health in self.sites)


def inbox_items(database: Database, healths: Iterable[SiteHealth] | None = None) -> list[InboxItem]:
    """Give `healths` if all sites' are at hand. Within a kind, the largest items come first."""
    of_sites = _site_items(database, health_of_suspects(database) if healths is None else healths)
    items = [*_grouped(of_sites), *_other_items(database)]
    order = list(ItemKind)
    return sorted(items, key=lambda i: (order.index(i.kind), -len(i.sites), -i.product_count))


def _site_items(database: Database, healths: Iterable[SiteHealth]) -> list[InboxItem]:
    """The items of each site by itself, apart from those that an admin has acted on."""
    asked: dict[int | None, set[Task]] = defaultdict(set)
    for job in open_jobs(database):
        if _is_asked_for(job):
            asked[job.site_id].add(job.task)
    with database.reading() as connection:
        dismissed = preferences.read(connection, _DISMISSED) or {}
    items = (item for health in healths for item in _items_of(health, asked[health.site.id]))
    return [
        item
        for item in items
        if item.kind not in _DISMISSIBLE or _dismissal(item) not in dismissed.items()
    ]


def dismiss(database: Database, site: Site) -> bool:
    """Accept that a site yields nothing or is read in part, until its address or the cause changes.

    False if it has neither trouble.
    """
    items = [i for i in _items_of(health_of(database, site), ()) if i.kind in _DISMISSIBLE]
    if items:
        with database.writing() as connection:
            earlier = preferences.read(connection, _DISMISSED) or {}
            preferences.write(connection, _DISMISSED, earlier | dict(map(_dismissal, items)))
    return bool(items)


def _dismissal(item: InboxItem) -> tuple[str, str]:
    site = item.sites[0].site
    return str(site.id), f"{item.kind} {message_key(item.detail)} {site.source}"


def _items_of(health: SiteHealth, asked: Collection[Task]) -> Iterator[InboxItem]:
    """`asked` are the jobs that an admin has queued. What they may settle waits for their end."""
    if Task.REMOVE in asked:
        return
    own, is_paused, questions = (health,), health.site.paused, tuple(health.questions)
    failed, held = health.failed, health.held
    if failed and not (is_paused or Task.GATHER in asked or failed.kind in asked):
        cause, detail = failure_cause(failed.cause or ""), without_place(failed.cause or "")
        yield InboxItem(ItemKind.FAILED, cause.headline, detail, own, failed, cause)
    if held and not asked:
        headline, detail = "A run waits for a decision", without_place(held.cause or "")
        yield InboxItem(ItemKind.HELD, headline, detail, own, held, questions=questions)
    if questions and not held:
        headline = f"{plural(len(questions), 'question')} about its values"
        detail = "The values in doubt are left out until there is an answer."
        yield InboxItem(ItemKind.QUESTION, headline, detail, own, questions=questions)
    if not (failed or held or asked or is_paused) and (item := _shortfall(health)):
        yield item


def _shortfall(health: SiteHealth) -> InboxItem | None:
    """What the last good run did not give."""
    if (run := health.last_good) is None:
        return None
    if run.report.stale:
        kind, headline, detail = ItemKind.STALE, "A feed cannot be fetched", run.report.stale[0]
        detail += " Its last good copy is shown."
    elif health.incomplete:
        kind, headline = ItemKind.INCOMPLETE, "Only a part was read"
        detail = without_place(health.incomplete[0])
    elif health.yields_nothing and not health.questions:
        kind, headline = ItemKind.EMPTY, "No products or data were found"
        detail = "If it is only watched for changes, dismiss this."
    else:
        return None
    return InboxItem(kind, headline, detail, (health,), run)


def _grouped(items: list[InboxItem]) -> Iterator[InboxItem]:
    alike = defaultdict(list)
    for item in sorted(items, key=lambda item: -item.product_count):
        alike[item.kind, item.cause].append(item)
    for (kind, _), members in alike.items():
        if kind in _GROUPED and len(members) >= _MIN_GROUP:
            yield replace(members[0], sites=tuple(each.sites[0] for each in members))
        else:
            yield from members


def _view_item(view: ViewHealth) -> InboxItem | None:
    health = view.health
    if _is_asked_for(health.job) or (health.site.paused and not health.held):
        return None
    if health.held:
        cause = without_place(health.held.cause or "")
        return InboxItem(
            ItemKind.VIEW, "A refresh waits for a decision", cause, run=health.held, view=view
        )
    headline = "A source is broken" if view.problems else "The last refresh failed"
    cause = view.summary if view.problems else (health.failed and health.failed.cause) or ""
    return InboxItem(
        ItemKind.VIEW, headline, cause, run=None if view.problems else health.failed, view=view
    )


def _is_asked_for(job: Job | None) -> bool:
    """Whether an admin queued it, and not a schedule or a changed alias."""
    if job is None or job.cancelled:
        return False
    return not (job.argument.get("scheduled") or job.argument.get("published"))


def _other_items(database: Database) -> Iterator[InboxItem]:
    if not has_worker(database) and has_sites(database):
        detail = "Nothing is gathered or published until one is started with `gatherer worker`."
        yield InboxItem(ItemKind.NO_WORKER, "No worker is running", detail)
    for each in views_needing_attention(database):
        if item := _view_item(each):
            yield item
    for channel in all_channels(database):
        if channel.error:
            yield InboxItem(
                ItemKind.CHANNEL, "Alerts do not arrive", channel.error, channel=channel
            )
    if count := count_doubtful_pairs(database):
        yield InboxItem(ItemKind.DOUBTS, f"{plural(count, 'pair')} of offers may be one product")
