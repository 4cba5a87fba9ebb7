"""Actions on the sites that are ticked on Home, or on all that match its filter."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gatherer.admin.bulk import BulkAction, apply_to_sites, find_sites
from gatherer.admin.dependents import dependent_views
from gatherer.errors import InvalidError
from web.context import database
from web.pages.form_state import page_forms
from web.pages.forms import go_back
from web.pages.home import given_filter
from web.pages.refusals import is_local

blueprint = Blueprint("bulk", __name__)

_SECOND_STEPS = {
    BulkAction.SCHEDULE: "schedule",
    BulkAction.TAG: "tag",
    BulkAction.UNTAG: "tag",
    BulkAction.REMOVE: "remove",
}
_ON_DEMAND = "none"


@blueprint.post(f"/bulk/<any({', '.join(BulkAction)}):verb>")
def act(verb: str) -> ResponseReturnValue:
    chosen, names = BulkAction(verb), _given_names()
    if chosen in _SECOND_STEPS and "confirmed" not in request.form:
        return _second_step(chosen, names)
    try:
        result = apply_to_sites(database(), chosen, names, _given_value(chosen))
    except InvalidError as error:
        if chosen not in _SECOND_STEPS:
            raise
        return _second_step(chosen, names, error), 400
    return go_back(url_for("home.index"), str(result), "warn" if result.skipped else "message")


def _given_names() -> list[str]:
    names = request.form.getlist("site")
    if "matching" in request.form:
        names = given_filter(request.form).names_in(database())
    if not names:
        raise InvalidError("site", "Tick one or more sites first.")
    return names


def _given_value(action: BulkAction) -> str:
    """A schedule is taken away only by choosing that, never by leaving the form empty."""
    value = request.form.get("value", "").strip()
    if action is BulkAction.SCHEDULE and not value:
        if not (value := request.form.get("preset", "")):
            raise InvalidError("preset", "Choose how often to gather them.")
        return "" if value == _ON_DEMAND else value
    return value


def _second_step(action: BulkAction, names: list[str], error: InvalidError | None = None) -> str:
    """The page that asks for a value, or for a confirmation. From here on, the sites are fixed."""
    found, _ = find_sites(database(), names)
    if not found:
        raise InvalidError("site", "Those sites have been removed.")
    return render_template(
        f"home/{_SECOND_STEPS[action]}.html",
        sites=found,
        views=dependent_views(database(), sites=found) if action is BulkAction.REMOVE else [],
        home=_home(),
        error=error,
    )


def _home() -> str:
    page = page_forms().page_address()
    return page if is_local(page) else url_for("home.index")
