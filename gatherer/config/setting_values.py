"""A site's settings as flat JSON values by name, for commands, forms, the API and site lists."""

import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from marshmallow import Schema, ValidationError, fields, validate

from gatherer.config.agent import Agent
from gatherer.config.setting_model import Setting, build
from gatherer.config.site_settings import SETTINGS, SiteSettings
from gatherer.errors import InvalidError

_SURROGATE = re.compile("[\ud800-\udfff]")
_ANSWER_KEY = validate.Regexp(r"[^\s=]+\Z", error="A question's key has no space and no =.")
_PAIR_RULES = {"answers": (_ANSWER_KEY, validate.Length(1, 500))}


def _schema_field(setting: Setting) -> fields.Field[Any]:
    description = setting.help + " Never shown." * setting.secret
    common: dict[str, Any] = {"allow_none": True, "metadata": {"description": description}}
    if setting.type is Agent:
        return fields.Dict(**common)
    if setting.type is dict:
        key, value = _PAIR_RULES.get(setting.name, (None, None))
        return fields.Dict(fields.String(validate=key), fields.String(validate=value), **common)
    own = {} if setting.is_list else common
    if setting.choices:
        item: fields.Field[Any] = fields.Enum(setting.type, by_value=True, **own)
    else:
        item = Schema.TYPE_MAPPING[setting.type](**own)
    return fields.List(item, **common) if setting.is_list else item


class SettingsSchema(Schema):
    """A setting that is left out stays as it is. Null puts it back to its default."""

    class Meta:
        include = {name: _schema_field(each) for name, each in SETTINGS.items()}  # noqa: RUF012


def settings_as_json(settings: SiteSettings, *, secrets: bool = False) -> dict[str, Any]:
    """The settings as JSON values. Without `secrets`, those are left out and keys are masked."""
    values = {}
    for name, setting in SETTINGS.items():
        value = setting.to_json(setting.value_in(settings))
        if secrets:
            values[name] = value
        elif not setting.secret:
            values[name] = setting.mask(value) if setting.mask and value else value
    return values


def describe_secrets(settings: SiteSettings) -> dict[str, str]:
    shown = {}
    for name, setting in SETTINGS.items():
        if setting.secret and (value := setting.value_in(settings)):
            if setting.type is dict:
                shown[name] = ", ".join(dict(value))
            else:
                shown[name] = setting.mask(value) if setting.mask else "set"
    return shown


def apply_changes(old: SiteSettings, given: Mapping[str, Any]) -> SiteSettings:
    """Settings with some replaced. None or empty text is the default; a masked value is kept."""
    if _SURROGATE.search(json.dumps(dict(given), ensure_ascii=False, default=str)):
        raise InvalidError("settings", "A setting holds bytes that are not text.")
    values, shown = settings_as_json(old, secrets=True), settings_as_json(old)
    for name, value in given.items():
        setting = SETTINGS.get(name)
        value = _stripped(value, strip=not setting or setting.strip)
        if setting and value is None:
            values[name] = setting.to_json(setting.default)
        elif not (setting and setting.mask and value == shown.get(name)):
            values[name] = value
    if not (values["schedule"] or old.schedule) and values["time_zone"] != "UTC":
        raise InvalidError("time_zone", "A time zone needs a schedule to go with it.")
    loaded = _load(values)
    parsed = {each.path: _parse(each, loaded[name]) for name, each in SETTINGS.items()}
    return build(SiteSettings, parsed)


def _stripped(value: Any, *, strip: bool = True) -> Any:
    if isinstance(value, str):
        return (value.strip() if strip else value) or None
    if isinstance(value, list | tuple):
        return [item for item in map(_stripped, value) if item is not None]
    return value


@cache
def _settings_schema() -> Schema:
    schema: Schema = SettingsSchema()
    return schema


def _load(values: dict[str, Any]) -> Any:
    try:
        return _settings_schema().load(values)
    except ValidationError as error:
        name = next(iter(error.messages_dict))
        message: Any = error.messages_dict[name]
        while not isinstance(message, str):
            message = next(iter(message.values() if isinstance(message, dict) else message))
        raise InvalidError(name, f"The setting {name} is wrong. {message}") from error


def _parse(setting: Setting, loaded: Any) -> Any:
    value = setting.from_json(loaded)
    is_empty = value is None or value == ()
    return setting.parse(setting.name, value) if setting.parse and not is_empty else value
