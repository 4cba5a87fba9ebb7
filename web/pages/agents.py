"""A site's Agent tab: its steps, and teaching them by clicking."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from flask import Blueprint, Response, flash, jsonify, request
from flask.typing import ResponseReturnValue

from gatherer.admin.runs import queue_run, queue_samples
from gatherer.admin.sites import set_agent
from gatherer.config.agent import (
    DEFAULT_PAGE_LIMIT,
    Agent,
    FieldValue,
    FollowAll,
    FollowNext,
    Parameter,
    Step,
    describe_step,
)
from gatherer.config.agent_file import (
    MAX_AGENT_BYTES,
    agent_as_json,
    agent_from_json,
    dump_agent,
    load_agent,
    map_texts,
)
from gatherer.errors import GathererError, InvalidError
from gatherer.run.queue import Task
from gatherer.sources.agents import step_learning
from gatherer.sources.agents.forms import FormField, HtmlForm
from gatherer.sources.agents.links import LinkElement, find_all, label_of
from gatherer.sources.agents.runner import sample_values, try_agent
from gatherer.sources.agents.step_learning import PageSnapshot, collection_step, first_page
from gatherer.store import sites
from gatherer.store.documents.fetches import latest_fetches
from gatherer.store.sites import Site
from web.context import database
from web.pages.forms import go_to
from web.pages.page_frame import framed_page
from web.pages.site_tabs import render_site, site_named
from web.uploads import read_upload

blueprint = Blueprint("agents", __name__, url_prefix="/sites/<name>/agent")

_TRY_SECONDS = 20
_MAX_SAMPLES = 20
T = TypeVar("T")


@blueprint.get("")
def index(name: str) -> str:
    """The saved agent. Nothing is fetched."""
    site = site_named(name)
    kept = len(latest_fetches(database(), site.id)) if site.parameters else 0
    return _render(site, site, kept=kept)


@blueprint.post("/teach")
def teach(name: str) -> ResponseReturnValue:
    """Add a step, undo one, try the steps or save them. The form carries the steps so far."""
    site, action = site_named(name), request.form.get("do", "open")
    draft = draft_site(site)
    agent = agent_of(draft)
    sites.check_settings_suit_source(draft.source, draft.settings)
    if action == "save":
        return _save(site, agent)
    if action == "undo":
        draft = with_agent(site, replace(agent, steps=agent.steps[:-1]))
    elif action not in ("open", "try"):
        try:
            draft = with_step(draft, action)
        except InvalidError as error:
            shown = shown_page()
            return _render(site, draft, teaching=True, shown=shown, error=error), 400
    return _render(site, draft, teaching=True, **_fetch_page(draft, tries=action == "try"))


def _fetch_page(draft: Site, *, tries: bool) -> dict[str, Any]:
    samples = sample_values(draft)
    if not all(samples.get(name, "").strip() for name in draft.parameters):
        return {"needs_samples": True}
    found: dict[str, Any] = {}
    if tries:
        found["tried"] = try_agent(database(), draft, samples, _TRY_SECONDS)
        # The page that the admin was on is still the one to go on from.
        with suppress(InvalidError):
            if request.form.get("page") and not _samples_changed(draft):
                return found | {"shown": shown_page()}
    try:
        return found | {"shown": first_page(database(), draft)}
    except GathererError as error:
        return found | {"load_error": str(error)}


def _samples_changed(draft: Site) -> bool:
    return load_agent(request.form.get("draft", "")) != agent_of(draft)


@blueprint.post("/page")
def page(name: str) -> Response:
    """The page that the form carries, for the frame."""
    return framed_page(site_named(name), shown_page().marked_page())


@blueprint.post("/like")
def like(name: str) -> Response:
    """The links of the page that "all like it" would follow."""
    site_named(name)
    shown = shown_page()
    step = collection_step(shown.page, clicked_link(shown))
    urls = {link.url for link in find_all(shown.page, step)}
    return jsonify(links=[n for n, x in enumerate(shown.links) if x.url in urls], pages=len(urls))


@blueprint.post("/import")
def import_file(name: str) -> Response:
    return _save(site_named(name), load_agent(read_upload("file", MAX_AGENT_BYTES + 1)))


@blueprint.post("/remove")
def remove(name: str) -> Response:
    site = site_named(name)
    set_agent(database(), site, None)
    return go_to(".index", "The agent is removed.", name=name)


@blueprint.post("/samples")
def keep_samples(name: str) -> Response:
    """Store the pages for some values, so that an extractor can be taught on them."""
    site = site_named(name)
    columns = [request.form.get(f"values-{each}", "").splitlines() for each in site.parameters]
    columns = [[line.strip() for line in lines if line.strip()] for lines in columns]
    counts = set(map(len, columns))
    if len(counts) != 1 or not 1 <= min(counts) <= _MAX_SAMPLES:
        flash(f"Give each parameter the same number of values, from 1 to {_MAX_SAMPLES}.", "bad")
        return go_to(".index", name=name)
    samples = [dict(zip(site.parameters, row, strict=True)) for row in zip(*columns, strict=True)]
    queue_samples(database(), site, samples)
    return go_to(".index", name=name)


def _save(site: Site, agent: Agent) -> Response:
    saved = set_agent(database(), site, agent if agent != Agent() else None)
    if saved.parameters:
        return go_to(".index", "The agent is saved.", name=site.name)
    queue_run(database(), Task.GATHER, saved)
    message = "The agent is saved, and the site is being gathered through it."
    return go_to(".index", message, name=site.name)


def _render(site: Site, draft: Site, **context: Any) -> str:
    agent = agent_of(draft)
    return render_site(
        "agent",
        site,
        steps=list(map(describe_step, agent.steps)),
        text=dump_agent(agent),
        parameters=draft.parameters,
        samples=sample_values(draft),
        unsaved=agent != agent_of(site),
        default_page_limit=DEFAULT_PAGE_LIMIT,
        open_fields=open_fields,
        parameter_name=parameter_name,
        label_of=label_of,
        **context,
    )


def with_agent(site: Site, agent: Agent) -> Site:
    """A site as it would be with an agent, which keeps the samples of its parameters only."""
    agent = map_texts(agent, site.source.keys.restore)
    site = replace(site, settings=replace(site.settings, agent=agent))
    samples = tuple((name, value) for name, value in agent.samples if name in site.parameters)
    return replace(site, settings=replace(site.settings, agent=replace(agent, samples=samples)))


def agent_of(site: Site) -> Agent:
    return site.settings.agent or Agent()


def draft_site(site: Site) -> Site:
    """The site with the steps so far and the sample values. Without any, as it is saved."""
    form = request.form
    agent = load_agent(form["draft"]) if form.get("draft") else agent_of(site)
    typed = {key[7:]: value for key, value in form.items() if key.startswith("sample-")}
    return with_agent(site, replace(agent, samples=tuple((dict(agent.samples) | typed).items())))


def shown_page() -> PageSnapshot:
    return PageSnapshot.unpacked(request.form.get("address", ""), request.form.get("page", ""))


def clicked_link(shown: PageSnapshot) -> LinkElement:
    return _item(shown.links, request.form.get("link", ""), "Choose a link first.")


def with_step(site: Site, action: str) -> Site:
    shown, samples, agent = shown_page(), sample_values(site), agent_of(site)
    kind, _, number = action.partition("-")
    step: Step
    if kind in ("form", "button"):
        form = _item(shown.forms, number, "The page has no such form.")
        step = _form_step(form, number, samples) if kind == "form" else _button_step(form, number)
    elif kind == "all":
        step = collection_step(shown.page, clicked_link(shown))
    elif kind == "next":
        step = step_learning.next_step(shown.page, clicked_link(shown), _limit())
    elif kind == "named":
        name = request.form.get("parameter", "").strip()
        link = clicked_link(shown)
        step, samples[name] = step_learning.named_step(shown.page, link, name), link.label
    else:
        varies = bool(site.parameters) or any(isinstance(s, FollowAll) for s in agent.steps)
        step = step_learning.link_step(shown.page, clicked_link(shown), samples, varies=varies)
    longer = Agent((*agent.steps, step), tuple(samples.items()))
    return with_agent(site, agent_from_json(agent_as_json(longer)))


def open_fields(form: HtmlForm) -> list[FormField]:
    return list({field.name: field for field in form.fields if field.kind != "hidden"}.values())


def parameter_name(field: FormField) -> str:
    found = re.findall(r"[^\W\d]\w*", field.label)
    return " ".join(found if len(found) <= 2 else re.findall(r"[^\W\d]\w*", field.name)) or "Value"


def _form_step(form: HtmlForm, number: str, samples: dict[str, str]) -> Step:
    """Adds the values of new parameters to `samples`."""
    given, values, password = request.form, dict[str, FieldValue](), None
    for index, field in enumerate(open_fields(form)):
        key = f"form-{number}-{index}"
        typed = given.getlist(key)
        if field.kind == "password":
            password = field.name if typed else password
        elif given.get(f"{key}-mode") == "parameter":
            if not any(map(str.strip, typed)):
                raise InvalidError(key, f"Give {field.label} a sample value to go on with.")
            name = given.get(f"{key}-name", "").strip()
            values[field.name], samples[name] = Parameter(name), typed[0]
        else:
            values[field.name] = typed[0] if typed and field.kind != "many" else tuple(typed)
    no_match = given.get(f"form-{number}-nothing", "").strip() or None
    button = _button(form, number) if form.buttons else 0
    return step_learning.form_step(
        form, values, button=button, password=password, no_match=no_match
    )


def _button_step(form: HtmlForm, number: str) -> Step:
    return FollowNext(label_of(form.buttons[_button(form, number)]), None, _limit())


def _button(form: HtmlForm, number: str) -> int:
    chosen = request.form.get(f"form-{number}-button", "0")
    return _item(range(len(form.buttons)), chosen, "The form has no such button.")


def _limit() -> int:
    typed = request.form.get("limit", "").strip() or str(DEFAULT_PAGE_LIMIT)
    if not re.fullmatch(r"[0-9]{1,6}", typed):
        raise InvalidError("limit", "The limit must be a whole number of pages.")
    return int(typed)


def _item(items: Sequence[T], number: str, error: str) -> T:
    if not re.fullmatch(r"[0-9]{1,9}", number) or int(number) >= len(items):
        raise InvalidError("link", error)
    return items[int(number)]
