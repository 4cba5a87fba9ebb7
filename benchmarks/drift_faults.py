"""The faults that `benchmarks/drift.py` injects, each into one field of some records."""

import re
from collections import Counter
from collections.abc import Callable
from copy import deepcopy
from decimal import Decimal
from typing import NamedTuple

from lxml import etree

from dtd.reading.parser import Element

Values = list[str]


class Fault(NamedTuple):
    """`fits` says, from a field's earlier values, whether the fault can befall it."""

    fits: Callable[[Values], bool]
    apply: Callable[[Element], object]
    share: float = 1.0
    """Of the records. At least one is changed."""
    needs_xml: bool = False


def _all(pattern: str) -> Callable[[Values], bool]:
    return lambda values: all(re.fullmatch(pattern, value, re.DOTALL) for value in values)


def _text(change: Callable[[str], str]) -> Callable[[Element], None]:
    def apply(element: Element) -> None:
        element.text = change((element.text or "").strip())

    return apply


def _is_amount(values: Values) -> bool:
    numbers = _all(r"(0|[1-9]\d{0,6})(\.\d+)?( [A-Z]{3})?")(values)
    return numbers and any("." in value for value in values) and len(set(values)) > 3


def _scaled(factor: str) -> Callable[[Element], None]:
    def scale(found: re.Match[str]) -> str:
        return f"{Decimal(found[0]) * Decimal(factor):.2f}"

    return _text(lambda value: re.sub(r"\d+(\.\d+)?", scale, value, count=1))


def _has_leading_zeros(values: Values) -> bool:
    return _all(r"\d{2,}")(values) and 2 * sum(value[0] == "0" for value in values) >= len(values)


def _is_closed_list(values: Values) -> bool:
    counts = Counter(values)
    return (
        2 <= len(counts) <= 8 and min(counts.values()) >= 5 and _all(r"[^\W\d][\w ]{0,19}")(values)
    )


def _parent(element: Element) -> Element:
    parent = element.getparent()
    assert parent is not None
    return parent


def _rename(element: Element) -> None:
    element.tag = "x_field"


def _move_namespace(element: Element) -> None:
    element.tag = f"{{urn:example:v2}}{etree.QName(element).localname}"


def _move_across(element: Element) -> None:
    parent = _parent(element)
    parent.insert(len(parent) if parent[0] is element else 0, element)


_ANY = _all(".+")
FAULTS = {
    "new element, one record": Fault(_ANY, lambda e: e.addnext(etree.Element("x_field")), 0),
    "new attribute": Fault(_ANY, lambda element: element.set("x_flag", "1")),
    "vanished": Fault(_ANY, lambda element: _parent(element).remove(element)),
    "renamed": Fault(_ANY, _rename),
    "required, missing in 10%": Fault(_ANY, lambda e: _parent(e).remove(e), 0.1),
    "repeats in 10%": Fault(_ANY, lambda element: element.addnext(deepcopy(element)), 0.1),
    "another namespace": Fault(_ANY, _move_namespace, needs_xml=True),
    "another order": Fault(_ANY, _move_across, needs_xml=True),
    "empty": Fault(_ANY, _text(lambda _: "")),
    "empty in 70%": Fault(_ANY, _text(lambda _: ""), 0.7),
    "times 100": Fault(_is_amount, _scaled("100")),
    "times 100 in 30%": Fault(_is_amount, _scaled("100"), 0.3),
    "divided by 100": Fault(_is_amount, _scaled("0.01")),
    "all zeros": Fault(_is_amount, _scaled("0")),
    "decimal comma": Fault(_is_amount, _text(lambda value: value.replace(".", ","))),
    "unit appended": Fault(_all(r"\d+(\.\d+)?"), _text(lambda value: f"{value} kg")),
    "number to text": Fault(_all(r"\d+(\.\d+)?"), _text(lambda _: "on request"), 0.5),
    "date spelling": Fault(
        _all(r"\d{4}-\d\d-\d\d.*"), _text(lambda v: f"{v[8:10]}/{v[5:7]}/{v[:4]}{v[10:]}")
    ),
    "leading zeros lost": Fault(_has_leading_zeros, _text(lambda value: value.lstrip("0") or "0")),
    "new code in 20%": Fault(_is_closed_list, _text(lambda _: "unheard"), 0.2),
}
