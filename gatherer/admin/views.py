"""Saving, previewing, refreshing and removing views."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sqlalchemy.exc import IntegrityError

from gatherer.admin.runs import queue_job
from gatherer.config.names import caseless_name, normalise_name
from gatherer.errors import InvalidError
from gatherer.run.queue import Task
from gatherer.store import sites
from gatherer.store.database import Database
from gatherer.store.runs import FINISHED, last_run
from gatherer.views.graph import Node, PlanGraph
from gatherer.views.joiner import Joiner
from gatherer.views.plan import ViewPlan, ViewSource
from gatherer.views.plan_check import check_plan, read_settings
from gatherer.views.plan_rules import PlanError
from gatherer.views.previews import ViewPreview, preview
from gatherer.views.records import SourceFields
from gatherer.views.samples import Sampler
from gatherer.views.scheduler import mark_as_seen
from gatherer.views.store import PREFIX, View, add_plan, all_views, view_ids, view_of


def save_view(
    database: Database,
    plan: ViewPlan,
    *,
    replacing: View | None = None,
    folder: Path | None = None,
    seen: Mapping[str, SourceFields] | None = None,
) -> View:
    """Store a plan. Nothing is fetched until the view is refreshed, or a source falls due.

    Only a plan that is read from a `folder` of this machine may name a local file. `seen` are the
    sources' fields in a preview. The views that read a renamed one follow it.
    """
    plan = _with_absolute_paths(replace(plan, name=normalise_name(plan.name)), replacing, folder)
    check_plan(database, plan, seen)
    if replacing and replacing.name != plan.name:  # It may read itself under its old name.
        check_plan(database, replace(plan, name=replacing.name), seen)
    followers = _with_view_renamed(database, replacing.name, plan.name) if replacing else []
    taken = InvalidError("plan", f"There is already a view named {plan.name}.")
    try:
        with database.writing() as connection:
            current = view_ids(connection).get(caseless_name(plan.name))
            if current and not (replacing and replacing.site.id == current):
                raise taken
            former = view_ids(connection, even_removed=True).get(caseless_name(plan.name))
            if replacing and former not in (None, replacing.site.id):
                raise InvalidError("plan", f"A removed view keeps the name {plan.name}.")
            site_id = replacing.site.id if replacing else former
            site_id = sites.save_view_site(connection, PREFIX + plan.name, site_id, database.now())
            add_plan(connection, site_id, plan, database.now())
            for follower in followers:
                add_plan(connection, follower.site.id, follower.plan, database.now())
            return view_of(connection, site_id)
    except IntegrityError as error:
        raise taken from error


def _with_view_renamed(database: Database, old: str, new: str) -> list[View]:
    """The views that read one that is renamed, each with the plan that it then needs."""

    def renamed(node: Node) -> Node:
        if isinstance(node, ViewSource) and node.reads_view(old):
            return replace(node, site=new)
        return node

    return [
        View(replace(view.plan, nodes=tuple(map(renamed, view.plan.nodes))), view.site)
        for view in (all_views(database) if old != new else ())
        if any(source.reads_view(old) for source in view.plan.sources)
    ]


def preview_view(sampler: Sampler, plan: ViewPlan, replacing: View | None = None) -> ViewPreview:
    """A plan's first rows, and its errors. No new local file is read."""
    earlier = _last_fields(sampler.database, plan, replacing) if replacing else {}
    try:
        return preview(sampler, _with_absolute_paths(plan, replacing), earlier)
    except InvalidError as error:
        return ViewPreview(Joiner(plan), [PlanError(None, str(error))])


def _last_fields(database: Database, plan: ViewPlan, view: View) -> dict[str, list[str]]:
    """The fields that a view's last refresh found, in the sources that a plan reads as it did."""
    run = last_run(database, view.site.id, *FINISHED)
    saved = {source.name: read_settings(source) for source in view.plan.sources}
    same = {
        source.name for source in plan.sources if saved.get(source.name) == read_settings(source)
    }
    return {k: v for k, v in run.report.source_fields.items() if k in same} if run else {}


def _with_absolute_paths(
    plan: ViewPlan, replacing: View | None = None, folder: Path | None = None
) -> ViewPlan:
    """Raises InvalidError for a new local file, unless the plan was read from a `folder`."""
    allowed = {source.location for source in replacing.plan.sources} if replacing else set()
    nodes = []
    for node in plan.nodes:
        if isinstance(node, ViewSource) and node.location and node.location not in allowed:
            if folder is None:
                raise InvalidError(
                    "plan",
                    f"{node.name} names a local file, which only the command line may do. Leave "
                    "LOCATION out, and let its agent be a site that is uploaded or pushed.",
                )
            path = folder / Path(node.location).expanduser()
            node = replace(node, location=str(path.absolute()))
        nodes.append(node)
    return replace(plan, nodes=tuple(nodes))


def refresh(
    database: Database, view: View, *, source: str | None = None, full: bool = False
) -> int:
    """Queue a refresh: of every source that is not triggered, of one, or of all from scratch."""
    names = None
    if source:
        node = view.plan.node(source)
        if node is None:
            raise InvalidError("source", f"{view.name} has no source named {source}.")
        names = [member.name for member in PlanGraph(view.plan).members(node)]
    else:
        mark_as_seen(database, view)
    return queue_job(database, Task.GATHER, view.site, sources=names, full=full)


def remove(database: Database, view: View) -> int:
    """Queue a view's removal. The history of its rows stays."""
    return queue_job(database, Task.REMOVE, view.site)
