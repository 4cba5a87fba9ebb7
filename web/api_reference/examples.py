"""Turns the examples of data/examples.toml into curl commands for one installation."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from gatherer.admin.example_values import ExampleValues
from mapper.values.data_files import load_data

_VALUE = re.compile(r"(?<!\$)\{(\w+)\}")
_SHELL_VARIABLE = re.compile(r"\$\{\w+:\?\}")


@dataclass(frozen=True)
class Example:
    """One call of a route. The data file explains the fields."""

    route: str
    url: str
    json: str = ""
    body: str = ""
    note: str = ""
    summary: str = ""
    after: str = ""

    @property
    def method(self) -> str:
        return self.route.split()[0]

    @property
    def value_names(self) -> set[str]:
        return set(_VALUE.findall(self.url + self.json)) - {"address"}


@dataclass(frozen=True)
class Section:
    title: str
    about: str
    examples: list[Example]


def _data() -> dict[str, Any]:
    return load_data("web.api_reference", "examples")


def sections() -> Iterator[Section]:
    for each in _data()["section"]:
        yield Section(each["title"], each.get("about", ""), [Example(**e) for e in each["example"]])


def lacking(example: Example, found: ExampleValues) -> str | None:
    """What an installation needs for an example to name something that exists."""
    stand_ins = (_data()["values"][name] for name in sorted(example.value_names - {*found.values}))
    return next((each["needs"] for each in stand_ins if "needs" in each), None)


def curl(example: Example, address: str, values: Mapping[str, object], *, token: bool) -> str:
    """The command. All that comes from outside is percent-encoded, so a shell leaves it alone."""
    known = {name: each["value"] for name, each in _data()["values"].items()} | dict(values)
    texts = {name: quote(str(value), safe="") for name, value in known.items()}
    texts["address"] = quote(address.rstrip("/"), safe=":/[]%")

    def filled(text: str) -> str:
        return _VALUE.sub(lambda found: texts[found[1]], text)

    method = "" if example.method == "GET" else f"-X {example.method} "
    lines = [f'curl {method}"{texts["address"]}{filled(example.url)}"']
    if token:
        lines.append('-H "Authorization: Bearer $TOKEN"')
    if example.json:
        body = _SHELL_VARIABLE.sub(r"""'"\g<0>"'""", shlex.quote(filled(example.json)))
        lines += ['-H "Content-Type: application/json"', f"-d {body}"]
    elif example.body:
        lines.append(f"--data-binary {shlex.quote(example.body)}")
    return " \\\n  ".join(lines)
