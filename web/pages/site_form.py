"""The fields of the site form, made from the settings' declarations, and reading them back."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from flask import request
from flask_login import current_user

from gatherer.accounts import form_receipts
from gatherer.admin.new_sites import USUAL_SCHEDULE
from gatherer.admin.site_contents import SiteContents
from gatherer.admin.sites import UNFETCHED_KINDS
from gatherer.config import setting_values
from gatherer.config.schedules import Schedule
from gatherer.config.setting_model import Setting, SiteTrait
from gatherer.config.site_settings import FORM_SECTIONS, SETTINGS, SiteSettings
from gatherer.errors import InvalidError
from gatherer.store.site_sources import SourceKind
from gatherer.store.sites import Site

_NUMBERS = {int: ("numeric", "a whole number"), float: ("decimal", "a number such as 1.5")}
_CUSTOM = "custom"
_SCHEDULES = {
    **{text: Schedule(text).in_words() for text in ("1h", USUAL_SCHEDULE, "1d", "1w", "adaptive")},
    "": "Only when I ask",
    _CUSTOM: "Custom…",
}


@dataclass(frozen=True)
class FormField:
    """A setting as the form shows it."""

    setting: Setting
    widget: str
    value: Any
    input_mode: str | None
    kept: str | None
    """For a secret that has a value: what may be said of it."""


@dataclass(frozen=True)
class SiteForm:
    """The fields that apply to a site, by section and name."""

    sections: dict[str, dict[str, FormField]]
    schedules: dict[str, str]
    sealed: str
    """The secrets that were typed before the form was drawn again."""

    @property
    def about(self) -> dict[str, str]:
        return {title: section.about for title, section in FORM_SECTIONS.items()}

    @property
    def boxes(self) -> str:
        """The settings that an unticked box turns off."""
        fields = (each for section in self.sections.values() for each in section.values())
        return " ".join(each.setting.name for each in fields if "checkbox" in each.widget)


def form_context(
    settings: SiteSettings, traits: Collection[SiteTrait] | None = None
) -> dict[str, SiteForm]:
    """With no `traits` it is the form for a new site. A setting with a value is always shown."""
    values = setting_values.settings_as_json(settings)
    if traits is None:
        traits, values["schedule"] = set(SiteTrait), USUAL_SCHEDULE
    typed = typed_secrets()
    kept = {
        name: "Saved." if text == "set" else f"Saved ({text})."
        for name, text in setting_values.describe_secrets(settings).items()
    } | dict.fromkeys(typed, "What you typed is kept.")
    sections: dict[str, dict[str, FormField]] = {title: {} for title in FORM_SECTIONS}
    for section, setting in _applicable(settings, traits):
        name, mode = setting.name, _NUMBERS.get(setting.type, (None,))[0]
        value = _field_text(setting, values.get(name))
        sections[section][name] = FormField(setting, _widget(setting), value, mode, kept.get(name))
    sealed = form_receipts.seal(json.dumps(typed), current_user.id) if typed else ""
    shown = {title: fields for title, fields in sections.items() if fields}
    return {"site_form": SiteForm(shown, _SCHEDULES, sealed)}


def _applicable(
    settings: SiteSettings, traits: Collection[SiteTrait]
) -> Iterator[tuple[str, Setting]]:
    in_form = [(each.form, each) for each in SETTINGS.values() if each.form]
    for control, setting in sorted(in_form, key=lambda pair: pair[0].order):
        needs = FORM_SECTIONS[control.section].needs, control.needs
        applies = all(trait in traits for trait in needs if trait)
        if applies or setting.value_in(settings) != setting.default:
            yield control.section, setting


def traits_of(site: Site, contents: SiteContents) -> set[SiteTrait]:
    source = site.source
    scheme = source.address.partition(":")[0] if source.is_file_server else None
    holds = {
        SiteTrait.FETCHED: source.kind not in UNFETCHED_KINDS and not site.parameters,
        SiteTrait.SERVER: source.kind is SourceKind.URL,
        SiteTrait.WEB: source.is_web,
        SiteTrait.HTTP: source.is_web or scheme == "s3",
        SiteTrait.CRAWLED: contents.may_be_crawled,
        SiteTrait.SFTP: scheme == "sftp",
        SiteTrait.S3: scheme == "s3",
        SiteTrait.DOCUMENTS: not site.is_affiliated,
        SiteTrait.PRODUCTS: bool(site.product_count) or not contents.has_tables,
    }
    return {trait for trait, is_so in holds.items() if is_so}


def _widget(setting: Setting) -> str:
    if setting.type is bool:
        return "checkbox"
    if setting.choices:
        return "checkboxes" if setting.is_list else "select"
    return "textarea" if setting.form and setting.form.rows else "input"


def _field_text(setting: Setting, value: Any) -> Any:
    if setting.is_list and not setting.choices:
        return ("\n" if _widget(setting) == "textarea" else ", ").join(value or ())
    return f"{value:.15g}" if setting.type in _NUMBERS and value is not None else value


def typed_secrets() -> dict[str, str]:
    """The secrets in the form that was sent, and those that it carried sealed."""
    form, earlier = request.form, {}
    with suppress(ValueError, TypeError):
        earlier = dict(json.loads(form_receipts.unseal(form.get("sealed", ""), current_user.id)))
    typed = {
        name: form.get(name) or (None if f"clear_{name}" in form else earlier.get(name))
        for name, setting in SETTINGS.items()
        if setting.secret
    }
    return {name: text for name, text in typed.items() if isinstance(text, str)}


def given_settings(site: Site | None, *, schedule: bool = True) -> dict[str, Any]:
    """The JSON values of the settings that the form changes.

    A secret is never shown, so an empty field keeps it, and a checkbox clears it.
    """
    form, secrets = request.form, typed_secrets()
    boxes = form.get("boxes", "").split()
    given: dict[str, Any] = {}
    for name, setting in SETTINGS.items():
        if name in boxes:
            given[name] = form.getlist(name) if setting.is_list else name in form
        elif setting.secret:
            value = _field_value(setting, secrets.get(name, ""))
            if value or f"clear_{name}" in form:
                given[name] = value or None
        elif name in form and setting.form:
            given[name] = _field_value(setting, form[name])
    if site and form.get("user") == site.settings.http.user and "password" not in secrets:
        given.pop("user", None)  # The form repeats it, even when the site has moved.
    if site and form.get("host_key") == site.settings.file_server.host_key:
        given.pop("host_key", None)
    return given | (_given_schedule() if schedule else {"schedule": None, "time_zone": None})


def _given_schedule() -> dict[str, str | None]:
    chosen = request.form.get("schedule")
    if chosen != _CUSTOM:
        return {"time_zone": None} if chosen == "" else {}
    text = request.form.get("custom_schedule", "").strip()
    if not text:
        raise InvalidError("custom_schedule", "Type an interval such as 90m, or a cron line.")
    try:
        Schedule(text)
    except InvalidError as error:
        raise InvalidError("custom_schedule", str(error)) from error
    return {"schedule": text}


def _field_value(setting: Setting, text: str) -> Any:
    if setting.separator:
        return setting.parse_pairs(text.splitlines())
    if setting.is_list:
        return text.splitlines() if _widget(setting) == "textarea" else text.split(",")
    if setting.type in _NUMBERS and text.strip():
        try:
            return setting.type(text)
        except ValueError as error:
            raise InvalidError(setting.name, f"Type {_NUMBERS[setting.type][1]}.") from error
    return text.encode("ascii", "ignore").decode() if setting.is_pem_file else text
