"""Building a view step by step. The draft travels in the form, so nothing is kept until saved."""

from dataclasses import dataclass, replace
from typing import Any

from apiflask import APIBlueprint
from flask import current_app, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gatherer.admin.dependents import DependentView, dependent_views
from gatherer.admin.view_drafts import EMPTY_PLAN, Draft
from gatherer.admin.view_sources import available_sources, search_sources, source_with_key
from gatherer.admin.views import refresh, save_view
from gatherer.errors import GathererError, InvalidError, NotFoundError
from gatherer.views import editing
from gatherer.views.plan import ViewPlan
from gatherer.views.plan_file import MAX_PLAN_BYTES, dump_plan, load_plan
from gatherer.views.samples import Sampler
from gatherer.views.store import View, view_named
from web.context import database
from web.pages import view_choices, view_form
from web.pages.forms import go_to
from web.pages.view_steps import Step, checked_steps, columns_of_step, steps_of
from web.uploads import read_upload

# APIFlask can describe the API only if each blueprint with a `before_request` is one of its own.
blueprint = APIBlueprint("builder", __name__, enable_openapi=False)
blueprint.add_app_template_global(view_choices.removal_question)

_LISTED_SOURCES = 30


@dataclass
class _Builder:
    """A draft, and what is open on its page."""

    draft: Draft
    opened: str = ""
    """The key of a step, or `advanced`."""
    picking: str = ""
    """What a source is being chosen for: `rows`, `columns`, or `replace` or `also` for a step."""

    @property
    def step(self) -> Step | None:
        return next((each for each in steps_of(self.draft.plan) if each.key == self.opened), None)


@blueprint.route("/add-view", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    if request.method == "POST":
        return _handle_post(None)
    return _render(_Builder(_draft(EMPTY_PLAN, None)))


@blueprint.route("/views/<name>/edit", methods=["GET", "POST"])
def edit(name: str) -> ResponseReturnValue:
    view = view_named(database(), name)
    if request.method == "POST":
        return _handle_post(view)
    builder = _Builder(_draft(view.plan, view), f"source {request.args.get('node')}")
    builder.picking = "replace" if builder.step and "replace" in request.args else ""
    return _render(builder, moves_focus=True)


@blueprint.post("/import-view")
def import_file() -> ResponseReturnValue:
    """Save a plan file. One that cannot be saved as it is opens in the builder."""
    data = read_upload("file", MAX_PLAN_BYTES + 1)
    if not data:
        raise InvalidError("file", "Choose a WEBVIEW plan to import.")
    try:
        plan = load_plan(data)
    except InvalidError as error:
        raise InvalidError("file", str(error)) from error
    try:
        return _saved(save_view(database(), plan))
    except InvalidError:
        return _save(_Builder(_draft(plan, None)), plan.name)


def _draft(plan: ViewPlan, view: View | None) -> Draft:
    return Draft(current_app.extensions.setdefault("samples", Sampler(database())), plan, view)


def _handle_post(view: View | None) -> ResponseReturnValue:
    """Take the open step's form into the draft, and then do what its button asks."""
    form = view_form.clean_form(request.form)
    draft = _draft(load_plan(request.form.get("plan", "")), view)
    builder = _Builder(draft, form.get("step", ""), form.get("picking", ""))
    verb, _, what = form.get("do", "").partition(" ")
    if verb == "search":
        return render_template(
            "views/source_list.html", address=_address(view), **_picker_context(builder)
        )
    try:
        if not builder.picking and (verb, what) != ("remove", builder.opened):
            _read_step(builder, form)
        _act(builder, verb, what)
    except (InvalidError, NotFoundError) as error:
        field = error.field if isinstance(error, InvalidError) else "source"
        return _render(builder, error=InvalidError(field, str(error)), is_update=verb == "update")
    if verb == "save":
        return _save(builder, form.get("view_name") or draft.plan.name or draft.suggested_name())
    moves_focus = verb not in ("", "update", "pair", "up")
    return _render(builder, is_update=verb == "update", moves_focus=moves_focus, did=(verb, what))


def _read_step(builder: _Builder, form: view_form.Form) -> None:
    draft, step = builder.draft, builder.step
    if builder.opened == "advanced":
        view_form.read_advanced(draft, form)
    elif step and step.source:
        view_form.read_source(draft, step.source, form)
    elif step and step.kind == "filter":
        view_form.read_filter(draft, step.number, form)
    elif step:
        view_form.read_columns(draft, form)


def _act(builder: _Builder, verb: str, what: str) -> None:
    draft = builder.draft
    match verb, what:
        case "open", _:
            builder.opened, builder.picking = what, ""
        case "pick", ("rows" | "columns"):
            builder.opened, builder.picking = "", what
        case "pick", ("replace" | "also"):
            builder.picking = what
        case "choose", _:
            _choose(builder, what)
        case "add", "filter":
            builder.opened, builder.picking = f"filter {draft.add_filter()}", ""
        case "add", "columns":
            columns = draft.plan.columns or tuple(draft.preview.joiner.available_columns())
            draft.plan = replace(draft.plan, columns=columns)
            builder.opened, builder.picking = "columns", ""
        case "up", _:
            keys = list(map(view_form.column_key, draft.plan.columns))
            draft.plan = editing.move_column_up(draft.plan, keys.index(what) if what in keys else 0)
        case "remove", _:
            builder.opened, builder.picking = what, ""
            _remove(draft, builder.step)
            builder.opened = ""


def _choose(builder: _Builder, key: str) -> None:
    draft, chosen = builder.draft, source_with_key(database(), key)
    current = builder.step.source if builder.step else None
    if current and builder.picking == "replace":
        source = draft.replace_source(current, chosen)
    elif current and builder.picking == "also":
        source = draft.add_alternative(current, chosen)
    elif builder.picking == "columns":
        source = draft.add_columns(chosen)
    else:
        source = draft.add_rows(chosen)
    is_ready = len(draft.plan.nodes) == 1 and not draft.preview.errors
    builder.opened = "" if is_ready else f"source {draft.plan.nodes.index(source)}"
    builder.picking = ""


def _remove(draft: Draft, step: Step | None) -> None:
    if step and step.source:
        draft.change(editing.remove_source(draft.plan, step.source))
    elif step and step.kind == "filter":
        filters = (each for at, each in enumerate(draft.plan.filters) if at != step.number)
        draft.plan = replace(draft.plan, filters=tuple(filters))
    elif step:
        draft.plan = replace(draft.plan, columns=())


def _save(builder: _Builder, name: str) -> ResponseReturnValue:
    draft = builder.draft
    if draft.preview.errors:
        wrong = (step.key for step in checked_steps(draft)[0] if step.errors or step.lost)
        builder.opened, builder.picking = next(wrong, builder.opened), ""
        return _render(builder, is_refused=True, moves_focus=True)
    try:
        plan, seen = replace(draft.plan, name=name), draft.preview.joiner.fields
        return _saved(save_view(database(), plan, replacing=draft.view, seen=seen))
    except GathererError as error:
        return _render(builder, name_error=error)


def _saved(view: View) -> ResponseReturnValue:
    if view.site.paused:
        return go_to("views.overview", "The view is saved. It is paused.", name=view.name)
    refresh(database(), view)
    return go_to("views.overview", "The view is saved.", name=view.name)


def _picker_context(builder: _Builder) -> dict[str, Any]:
    draft, step, text = builder.draft, builder.step, request.form.get("q", "").strip()
    is_joined = builder.picking in ("columns", "also") or (
        step and step.source and step.source.join
    )
    every = [each for each in available_sources(database()) if is_joined or not each.parameters]
    if draft.view:
        above = [
            draft.view.name,
            *(each.name for each in dependent_views(database(), sites=[draft.view.site])),
        ]
        every = [each for each in every if not any(map(each.source.reads_view, above))]
    found = search_sources(every, text) if text else [each for each in every if not each.is_spare]
    used = {(s.reads, s.site, s.table) for s in draft.plan.sources}
    return {"sources": found[:_LISTED_SOURCES], "found": len(found), "search": text, "used": used}


def _step_context(builder: _Builder) -> dict[str, Any]:
    draft, step = builder.draft, builder.step
    if builder.opened == "advanced":
        return view_choices.advanced_choices(draft)
    if step is None or builder.picking:
        return {}
    if step.source:
        return view_choices.source_choices(draft, step.source)
    if step.kind == "filter":
        return view_choices.filter_choices(draft, draft.plan.filters[step.number])
    return view_choices.column_choices(draft)


def _address(view: View | None) -> str:
    return url_for(".edit", name=view.name) if view else url_for(".add")


def _dependents(draft: Draft) -> list[DependentView]:
    if draft.view is None:
        return []
    return dependent_views(database(), sites=[draft.view.site], dropped=draft.dropped_columns())


def _render(builder: _Builder, *, is_update: bool = False, **context: Any) -> ResponseReturnValue:
    """The page; for htmx its steps; or, while the admin types, only what the typing changes."""
    draft, view = builder.draft, builder.draft.view
    is_partial = "HX-Request" in request.headers
    template = "update" if is_partial and is_update else "redraw" if is_partial else "builder"
    if not draft.plan.sources and builder.opened != "advanced":
        builder.picking = "rows"
    if template != "update":
        context["choices"] = _step_context(builder)
        context |= _picker_context(builder) if builder.picking else {}
    steps, general_errors = checked_steps(draft)
    page = render_template(
        f"views/{template}.html",
        address=_address(view),
        builder=builder,
        draft=draft,
        preview=draft.preview,
        steps=steps,
        general_errors=general_errors,
        marked_columns=columns_of_step(draft, builder.step),
        plan_text=dump_plan(draft.plan),
        is_changed=draft.plan != (view.plan if view else EMPTY_PLAN),
        dependents=_dependents(draft),
        **context,
    )
    # htmx would not show a 400.
    is_wrong = any(context.get(each) for each in ("error", "name_error", "is_refused"))
    return page, 400 if is_wrong and not is_partial else 200
