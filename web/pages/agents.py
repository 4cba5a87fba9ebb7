"""A site's "Steps to reach pages": its agent, and the editor of its steps.

The editor is one form, which carries the draft and the page that was shown with it.
"""

import re
from typing import Any

from flask import Blueprint, Response, jsonify, render_template, request
from flask.typing import ResponseReturnValue

from gatherer.admin.agent_drafts import AgentDraft
from gatherer.admin.dependents import dependent_views, describe_dependents
from gatherer.admin.runs import queue_run, queue_samples
from gatherer.admin.sites import set_agent
from gatherer.config.agent import Agent, describe_step
from gatherer.config.agent_file import MAX_AGENT_BYTES, dump_agent, dump_step, load_agent, load_step
from gatherer.errors import GathererError, InvalidError
from gatherer.run.queue import Task
from gatherer.sources.agents.links import find_all, label_of
from gatherer.sources.agents.step_check import BrokenStepError, check_steps, page_after
from gatherer.sources.agents.step_learning import PageSnapshot, collection_step, leads_to_next_page
from gatherer.store import sites
from gatherer.store.documents.fetches import latest_fetches
from gatherer.store.sites import Site
from web.context import database
from web.pages import agent_step_form
from web.pages.agent_step_form import StepPanel, sent_link, sent_page
from web.pages.form_state import page_forms
from web.pages.forms import go_to
from web.pages.page_frame import framed_page
from web.pages.site_tabs import render_site, site_named
from web.uploads import read_upload

blueprint = Blueprint("agents", __name__, url_prefix="/sites/<name>/agent")

_CHECK_SECONDS, _LONG_CHECK_SECONDS = 8, 45
_MAX_SAMPLES = 20
_MOVES = {
    "add": AgentDraft.adding_at,
    "edit": AgentDraft.editing,
    "remove": AgentDraft.without,
    "swap": AgentDraft.swapped,
}


@blueprint.get("")
def index(name: str) -> str:
    """The saved agent. Nothing is fetched."""
    site = site_named(name)
    stored = latest_fetches(database(), site.id) if site.settings.agent or site.parameters else []
    kept = sum(each.is_page or each.is_data for each in stored)
    return _render("agents/saved", site, AgentDraft.of(site), kept=kept)


@blueprint.get("/teach")
def reopen(name: str) -> Response:
    """The editor's address leads to the saved steps, as a draft is in no address."""
    return go_to(".index", name=name)


@blueprint.post("/teach")
def teach(name: str) -> ResponseReturnValue:
    """Do what the pressed button says. `do` is an action, and for some a dash and a number."""
    site = site_named(name)
    draft = _sent_draft(site)
    sites.check_settings_suit_source(draft.site.source, draft.site.settings)
    action, _, number = request.form.get("do", "open").partition("-")
    try:
        if action == "save":
            return _save(site, draft.agent)
        draft = _changed(draft, action, number)
    except InvalidError as error:
        panel = StepPanel(draft, sent_page()) if request.form.get("page") else None
        return _render("agents/editor", site, draft, panel=panel, error=error), 400
    page_forms().accept()
    skipped = _number(number) if action == "show" else 0
    return _render("agents/editor", site, draft, action=action, **_page_at(draft, skipped))


@blueprint.post("/check")
def check(name: str) -> str:
    """What each step of the draft reaches."""
    draft = _sent_draft(site_named(name))
    is_long = "long" in request.form
    seconds = _LONG_CHECK_SECONDS if is_long else _CHECK_SECONDS
    reaches = check_steps(database(), draft.site, draft.samples, seconds)
    return render_template("sites/agents/reaches.html", reaches=reaches, is_long=is_long)


@blueprint.post("/page")
def page(name: str) -> Response:
    """The page that the form carries, for the frame."""
    return framed_page(site_named(name), sent_page().marked_page())


@blueprint.post("/like")
def like(name: str) -> Response:
    """The links that are like the picked one, and what is most likely meant by picking it."""
    site_named(name)
    shown = sent_page()
    link = sent_link(shown)
    urls = {each.url for each in find_all(shown.page, collection_step(shown.page, link))}
    alike = [number for number, each in enumerate(shown.links) if each.url in urls]
    way = "next" if leads_to_next_page(link) else "all" if len(urls) > 1 else "link"
    return jsonify(links=alike, pages=len(urls), way=way)


@blueprint.post("/import")
def import_file(name: str) -> Response:
    site = site_named(name)
    try:
        return _save(site, load_agent(read_upload("file", MAX_AGENT_BYTES + 1)))
    except InvalidError as error:
        raise InvalidError("file", str(error)) from error


@blueprint.post("/remove")
def remove(name: str) -> Response:
    site = set_agent(database(), site_named(name), None)
    then = "" if site.parameters else " Press “Gather now” to crawl the site from its address."
    return go_to(".index", f"The steps are removed.{then}", name=name)


@blueprint.post("/samples")
def keep_samples(name: str) -> Response:
    """Store the pages for some values, so that an extractor can be taught on them."""
    site = site_named(name)
    columns = [request.form.get(f"values-{each}", "").splitlines() for each in site.parameters]
    columns = [[line.strip() for line in lines if line.strip()] for lines in columns]
    counts = set(map(len, columns))
    if len(counts) != 1 or not 1 <= min(counts) <= _MAX_SAMPLES:
        same = " Give each the same number." if site.parameters[1:] else ""
        field = f"values-{next(iter(site.parameters), '')}"
        raise InvalidError(field, f"Give from 1 to {_MAX_SAMPLES} values.{same}")
    samples = [dict(zip(site.parameters, row, strict=True)) for row in zip(*columns, strict=True)]
    queue_samples(database(), site, samples)
    return go_to(".index", name=name)


def _sent_draft(site: Site) -> AgentDraft:
    """The draft that the form carries. Without one, the saved agent."""
    form = request.form
    draft = AgentDraft.of(site, load_agent(form["draft"]) if form.get("draft") else None)
    typed = {key[7:]: value for key, value in form.items() if key.startswith("sample-")}
    draft = draft.with_samples(typed)
    if "place" not in form:
        return draft
    place = _number(form["place"])
    return draft.editing(place) if "editing" in form else draft.adding_at(place)


def _changed(draft: AgentDraft, action: str, number: str) -> AgentDraft:
    if action in _MOVES:
        return _MOVES[action](draft, _number(number))
    if action == "apply":
        panel = StepPanel(draft, sent_page())
        return draft.with_step(panel.sent_step(), panel.new_samples)
    if action == "text":
        try:
            return draft.with_step(load_step(request.form.get("text", "")), {})
        except InvalidError as error:
            raise InvalidError("text", str(error)) from error
    return draft


def _page_at(draft: AgentDraft, skipped: int) -> dict[str, Any]:
    if draft.lacks_samples:
        return {}

    def is_wanted(shown: PageSnapshot) -> bool:
        """A step is edited on a page where it finds something."""
        return bool(skipped or not draft.is_editing or StepPanel(draft, shown).target)

    try:
        shown, found = page_after(database(), draft.site, draft.place, skipped, is_wanted)
    except BrokenStepError as error:
        return {"broken": error}
    except GathererError as error:
        return {"load_error": str(error)}
    if shown is None:
        return {"is_data": True}
    return {"panel": StepPanel(draft, shown), "skipped": found, "was_last": found < skipped}


def _save(site: Site, agent: Agent) -> Response:
    saved = set_agent(database(), site, agent if agent != Agent() else None)
    if saved.parameters:
        return go_to(".index", "The steps are saved.", name=site.name)
    queue_run(database(), Task.GATHER, saved)
    return go_to(".index", "The steps are saved, and the site is being gathered.", name=site.name)


def _render(template: str, site: Site, draft: AgentDraft, **context: Any) -> str:
    views = dependent_views(database(), sites=[site])
    return render_site(
        "agent",
        site,
        template,
        draft=draft,
        steps=list(map(describe_step, draft.steps)),
        text=dump_agent(draft.agent),
        step_text=dump_step(draft.edited) if draft.edited else "",
        unsaved=draft.agent != AgentDraft.of(site).agent,
        views=views,
        views_sentence=describe_dependents(views, "these steps"),
        open_fields=agent_step_form.open_fields,
        form_label=agent_step_form.form_label,
        parameter_name=agent_step_form.parameter_name,
        label_of=label_of,
        **context,
    )


def _number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,4}", text):
        raise InvalidError("place", "There is no such step.")
    return int(text)
