"""An agent as readable JSON with a format version."""

import json
import re
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

from dtd.versioned_json import JsonFormat, parse_json
from gatherer.config.agent import (
    MAX_PAGE_LIMIT,
    MAX_STEPS,
    Agent,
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

FORMAT = JsonFormat("gatherer-agent", "agent", partial(InvalidError.from_clause, "agent"))
MAX_AGENT_BYTES = 256 * 1024

_STEP_TYPES: dict[str, type[Step]] = {
    "link": FollowLink,
    "links": FollowAll,
    "form": FillForm,
    "next": FollowNext,
}
_STEP_NAMES = {kind: name for name, kind in _STEP_TYPES.items()}
_LABELS: dict[type, str] = {
    Agent: "Agent",
    Parameter: "Parameter",
    FollowLink: "FollowLink",
    FollowAll: "FollowAll",
    FillForm: "FillForm",
    FollowNext: "FollowNext",
}
_error = partial(InvalidError, "agent")


def dump_agent(agent: Agent) -> str:
    return json.dumps(agent_as_json(agent), ensure_ascii=False, indent=2) + "\n"


def load_agent(data: bytes | str) -> Agent:
    """Read an agent file of this release or an earlier one. Raises InvalidError."""
    if len(data) > MAX_AGENT_BYTES:
        raise _error(f"An agent may have up to {MAX_AGENT_BYTES // 1024} KiB.")
    return agent_from_json(parse_json(data, "the agent", FORMAT.error))


def agent_as_json(agent: Agent) -> dict[str, Any]:
    """An agent as JSON values. Settings that are not set are left out."""
    samples = {"samples": dict(agent.samples)} if agent.samples else {}
    return FORMAT.header | {"steps": list(map(_step_as_json, agent.steps))} | samples


def agent_from_json(saved: Any) -> Agent:
    """Parse an agent from JSON values. Raises InvalidError."""
    saved = FORMAT.content(saved)
    steps, samples = saved.get("steps"), saved.get("samples", {})
    for name in saved.keys() - {"steps", "samples"}:
        raise _error(f"An agent has no setting {json.dumps(name)}.")
    if not isinstance(steps, list) or len(steps) > MAX_STEPS:
        raise _error(f'An agent has "steps": a list of up to {MAX_STEPS}.')
    if not isinstance(samples, dict) or not all(map(_is_text, [*samples, *samples.values()])):
        raise _error('The agent\'s "samples" must give a text for each parameter.')
    parsed = (_parse_step(step, f"Step {n} of the agent") for n, step in enumerate(steps, 1))
    return Agent(tuple(parsed), tuple(samples.items()))


def dump_step(step: Step) -> str:
    return json.dumps(_step_as_json(step), ensure_ascii=False, indent=2)


def load_step(text: str) -> Step:
    return _parse_step(parse_json(text, "the step", FORMAT.error), "The step")


def map_texts(agent: Agent, change: Callable[[str], str]) -> Agent:

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: changed(each) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(changed, value))
        return change(value) if isinstance(value, str) else value

    return agent_from_json(changed(agent_as_json(agent)))


def stable_repr(value: object) -> str:
    """Like `repr`, for a stored hash: renaming the classes of an agent does not change it."""
    if isinstance(value, tuple):
        return f"({', '.join(map(stable_repr, value))}{',' * (len(value) == 1)})"
    if label := _LABELS.get(type(value)):
        settings = (f"{name}={stable_repr(each)}" for name, each in vars(value).items())
        return f"{label}({', '.join(settings)})"
    return repr(value)


def _step_as_json(step: Step) -> dict[str, Any]:
    values: dict[str, Any] = {"do": _STEP_NAMES[type(step)]}
    for name, value in vars(step).items():
        if name == "fields":
            values[name] = {field: _value_as_json(each) for field, each in value}
        elif value is not None:
            values[name] = _value_as_json(value)
    return values


def _value_as_json(value: FieldValue) -> Any:
    if isinstance(value, Parameter):
        return {"parameter": value.name}
    return list(value) if isinstance(value, tuple) else value


def _parse_step(saved: Any, place: str) -> Step:
    kind = _STEP_TYPES.get(str(saved.get("do"))) if isinstance(saved, dict) else None
    if kind is None:
        raise _error(f'{place} needs "do": one of {", ".join(_STEP_TYPES)}.')
    given = {name: value for name, value in saved.items() if name != "do" and value is not None}
    known = [each.name for each in fields(kind)]
    for name in given.keys() - set(known):
        raise _error(f"{place} has no setting {json.dumps(name)}; it has {', '.join(known)}.")
    if kind in (FollowLink, FollowAll) and not any(map(given.get, ("text", "select", "href"))):
        raise _error(f'{place} needs "text", "select" or "href".')
    values = {n: _parse_setting(kind, n, each, f'{place}: "{n}"') for n, each in given.items()}
    return kind(**values)


def _parse_setting(kind: type[Step], name: str, value: Any, place: str) -> Any:
    if name in ("limit", "position"):
        if type(value) is not int or not 1 <= value <= MAX_PAGE_LIMIT:
            raise _error(f"{place} must be a whole number from 1 to {MAX_PAGE_LIMIT:,}.")
        return value
    if name == "fields":
        if not isinstance(value, dict) or not all(map(_is_text, value)):
            raise _error(f"{place} must give a value for each field's name.")
        return tuple((key, _parse_value(each, f"{place}: {key}")) for key, each in value.items())
    if name == "text" and kind is FollowLink and isinstance(value, dict):
        return _parse_value(value, place)
    if not _is_text(value):
        raise _error(f"{place} must be text.")
    if name == "select":
        _check_selector(value, place)
    return value


def _parse_value(value: Any, place: str) -> FieldValue:
    if _is_text(value):
        return str(value)
    if isinstance(value, list) and all(map(_is_text, value)):
        return tuple(value)
    if not isinstance(value, dict) or value.keys() != {"parameter"}:
        raise _error(f'{place} must be text, a list of texts, or {{"parameter": NAME}}.')
    if not _is_text(name := value["parameter"]) or not re.fullmatch(NAME, name):
        rule = "starts with a letter, and has letters, digits, dots, hyphens and spaces"
        raise _error(f"{place}: a parameter's name {rule}.")
    return Parameter(name)


def _check_selector(selector: str, place: str) -> None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("<p>").css(selector)
    except SelectolaxError as error:
        raise _error(f"{place} is not a CSS selector.") from error


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not re.search("[\0\ud800-\udfff]", value)
