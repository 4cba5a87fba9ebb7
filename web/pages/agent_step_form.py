"""The panel in which one step of an agent is made: what it shows, and the step that it sends."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from flask import request

from gatherer.admin.agent_drafts import AgentDraft
from gatherer.config.agent import (
    DEFAULT_PAGE_LIMIT,
    MAX_PAGE_LIMIT,
    FieldValue,
    FillForm,
    FollowAll,
    FollowLink,
    FollowNext,
    Parameter,
    Step,
)
from gatherer.config.url_templates import NAME
from gatherer.errors import InvalidError
from gatherer.sources.agents import links, step_learning
from gatherer.sources.agents.forms import FormField, HtmlForm, choice_value, find_form
from gatherer.sources.agents.links import LinkElement, label_of
from gatherer.sources.agents.step_learning import PageSnapshot

T = TypeVar("T")
_NOTHING_PICKED = "Click a link or a form in the page, or choose one here."


@dataclass
class StepPanel:
    """The panel for a page. If a step is edited, it starts with that step's choices."""

    draft: AgentDraft
    shown: PageSnapshot
    new_samples: dict[str, str] = field(default_factory=dict)
    """The values that `sent_step` was given for parameters."""

    @cached_property
    def target(self) -> str:
        """The link or form that the edited step uses on this page, as `link-3` or `form-0`."""
        step, page = self.draft.edited, self.shown.page
        if step is None:
            return ""
        found = find_form(page, step) if isinstance(step, FillForm) else self._link_of(step)
        if not found and isinstance(step, FollowNext) and step.text:
            found = next((form for form in self.shown.forms if form.button(step.text)), None)
        names = {each.node.mem_id: f"form-{n}" for n, each in enumerate(self.shown.forms)}
        names |= {each.node.mem_id: f"link-{n}" for n, each in enumerate(self.shown.links)}
        return names.get(found.node.mem_id, "") if found else ""

    @property
    def way(self) -> str:
        """What the edited step does with its link."""
        step = self.draft.edited
        if isinstance(step, FollowLink):
            return "named" if isinstance(step.text, Parameter) else "link"
        return "next" if isinstance(step, FollowNext) else "all"

    @property
    def limit(self) -> int:
        step = self.draft.edited
        return step.limit if isinstance(step, FollowNext) else DEFAULT_PAGE_LIMIT

    @property
    def link_parameter(self) -> str:
        step = self.draft.edited
        text = step.text if isinstance(step, FollowLink) else None
        return text.name if isinstance(text, Parameter) else "Title"

    def form_step(self, number: int) -> FillForm | None:
        """The edited step, if it fills in this form."""
        step = self.draft.edited
        return step if isinstance(step, FillForm) and self.target == f"form-{number}" else None

    def entry(self, step: FillForm | None, control: FormField) -> tuple[list[str], str]:
        """The values that a field starts with, and the name of its parameter, if any."""
        value = dict(step.fields).get(control.name) if step else None
        if value is None:
            return control.values, ""
        name = value.name if isinstance(value, Parameter) else ""
        given = self.draft.samples.get(name, "") if isinstance(value, Parameter) else value
        values = [given] if isinstance(given, str) else given
        return [choice_value(control, each) or each for each in values], name

    def button(self, form: HtmlForm) -> int:
        """The number of the button that the edited step presses."""
        step = self.draft.edited
        name = step.button if isinstance(step, FillForm) else step.text if step else None
        pressed = form.button(name) if isinstance(name, str) else None
        return [each.mem_id for each in form.buttons].index(pressed.mem_id) if pressed else 0

    def sent_step(self) -> Step:
        """What was left as it was stays exactly so, with any selector that the step had."""
        target = request.form.get("target", "")
        kind, _, number = target.partition("-")
        old = self.draft.edited if target == self.target else None
        if kind != "form":
            return self._link_step(sent_link(self.shown), old)
        form = _item(self.shown.forms, number, "target", _NOTHING_PICKED)
        if f"{target}-next" not in request.form:
            return self._filled_form(form, target, old if isinstance(old, FillForm) else None)
        label = label_of(form.buttons[_sent_button(form, target)])
        select = old.select if isinstance(old, FollowNext) else None
        return FollowNext(label, select, _sent_limit(f"{target}-limit"))

    def _link_of(self, step: FollowLink | FollowAll | FollowNext) -> LinkElement | None:
        page = self.shown.page
        if isinstance(step, FollowAll):
            return next(iter(links.find_all(page, step, loosely=True)), None)
        if isinstance(step, FollowNext):
            return links.find_next(page, step, 2)
        if isinstance(step.text, Parameter):
            return links.find_named(page, step, self.draft.samples.get(step.text.name, ""))
        return links.find_link(page, step, step.text)

    def _link_step(self, link: LinkElement, old: Step | None) -> Step:
        page, way = self.shown.page, request.form.get("way")
        old = old if way == self.way else None
        if way == "all":
            return old or step_learning.collection_step(page, link)
        if way == "next":
            limit = _sent_limit("limit")
            if isinstance(old, FollowNext):
                return replace(old, limit=limit)
            return step_learning.next_step(page, link, limit)
        if way == "named":
            name = _sent_name("parameter")
            if isinstance(old, FollowLink) and name == self.link_parameter:
                return old
            self.new_samples[name] = link.label
            return step_learning.named_step(page, link, name)
        varies = self.draft.page_varies
        return old or step_learning.link_step(page, link, self.draft.samples, varies=varies)

    def _filled_form(self, form: HtmlForm, target: str, old: FillForm | None) -> FillForm:
        values, password = dict[str, FieldValue](), None
        for index, control in enumerate(open_fields(form)):
            key = f"{target}-{index}"
            if control.kind == "password":
                password = control.name if key in request.form else password
            elif (value := self._sent_value(control, key, old)) is not None:
                values[control.name] = value
        no_match = request.form.get(f"{target}-nothing", "").strip() or None
        button = _sent_button(form, target) if form.buttons else 0
        step = step_learning.form_step(
            form, values, button=button, password=password, no_match=no_match
        )
        if old is None:
            return step
        fields = {name: value for name, value in old.fields if name != password} | values
        pressed = old.button if button == self.button(form) else step.button
        return FillForm(tuple(fields.items()), old.select, old.action, pressed, password, no_match)

    def _sent_value(self, control: FormField, key: str, old: FillForm | None) -> FieldValue | None:
        """None if the field was left as it was shown."""
        typed = request.form.getlist(key)
        if typed == [""] and control.choices and choice_value(control, "") is None:
            typed = []  # None of its radio buttons is chosen.
        if f"{key}-varies" in request.form:
            if not any(map(str.strip, typed)):
                raise InvalidError(key, f"Give {control.label} a sample value to go on with.")
            name = _sent_name(f"{key}-name")
            if (typed, name) != self.entry(old, control):
                self.new_samples[name] = typed[0]
            return Parameter(name)
        if (typed, "") == self.entry(old, control):
            return None
        return typed[0] if typed and control.kind != "many" else tuple(typed)


def open_fields(form: HtmlForm) -> list[FormField]:
    return list({each.name: each for each in form.fields if each.kind != "hidden"}.values())


def form_label(form: HtmlForm) -> str:
    fields = ", ".join(each.label for each in open_fields(form))
    return fields or (label_of(form.buttons[0]) if form.buttons else "") or form.action


def parameter_name(control: FormField) -> str:
    found = re.findall(r"[^\W\d]\w*", control.label)
    words = found if len(found) <= 2 else re.findall(r"[^\W\d]\w*", control.name)
    return " ".join(words) or "Value"


def sent_page() -> PageSnapshot:
    return PageSnapshot.unpacked(request.form.get("address", ""), request.form.get("page", ""))


def sent_link(shown: PageSnapshot) -> LinkElement:
    number = request.form.get("target", "").removeprefix("link-")
    return _item(shown.links, number, "target", _NOTHING_PICKED)


def _sent_button(form: HtmlForm, target: str) -> int:
    name = f"{target}-button"
    numbers = range(len(form.buttons))
    return _item(numbers, request.form.get(name, "0"), name, "The form has no such button.")


def _sent_name(name: str) -> str:
    typed = request.form.get(name, "").strip()
    if not re.fullmatch(NAME, typed):
        rule = "starts with a letter, and has letters, digits, dots, hyphens and spaces"
        raise InvalidError(name, f"A name {rule}.")
    return typed


def _sent_limit(name: str) -> int:
    typed = request.form.get(name, "").strip() or str(DEFAULT_PAGE_LIMIT)
    if not re.fullmatch(r"[0-9]{1,6}", typed) or not 1 <= int(typed) <= MAX_PAGE_LIMIT:
        raise InvalidError(name, f"Give a whole number from 1 to {MAX_PAGE_LIMIT:,}.")
    return int(typed)


def _item(items: Sequence[T], number: str, name: str, error: str) -> T:
    if not re.fullmatch(r"[0-9]{1,9}", number) or int(number) >= len(items):
        raise InvalidError(name, error)
    return items[int(number)]
