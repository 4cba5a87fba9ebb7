"""The tests that a plan's filters make on a row's values."""

import operator
import re
from collections.abc import Callable, Iterator
from decimal import Decimal

from gatherer.views.plan import Comparison, Filter
from mapper.values.numbers import ascii_marks, is_scaled, number_shape, number_value
from mapper.values.text import fold

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30})?")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_ORDERS = {
    Comparison.OVER: operator.gt,
    Comparison.AT_LEAST: operator.ge,
    Comparison.UNDER: operator.lt,
    Comparison.AT_MOST: operator.le,
}
_NEGATIONS = Comparison.IS_NOT, Comparison.LACKS, Comparison.EMPTY
WITHOUT_VALUE = Comparison.FILLED, Comparison.EMPTY


def filter_error(rule: Filter) -> str | None:
    """What is wrong with a filter's value."""
    if rule.test in WITHOUT_VALUE:
        return None
    if not rule.value:
        return f"The filter on {rule.field} needs a value."
    is_ordered = _ISO_DATE.fullmatch(rule.value) or _number(rule.value, typed=True) is not None
    if rule.test in _ORDERS and not is_ordered:
        return f"The filter on {rule.field} needs a number such as 29.90, or a date as 2025-12-31."
    return None


def value_test(rule: Filter, *, typed: bool) -> Callable[[object], bool]:
    """The filter as a test of a value. A list passes if one of its items does.

    `typed` says that Gatherer wrote the numbers, with a point. Otherwise `1.299` has two
    readings, and is neither over nor under anything.
    """
    test, negated = _text_test(rule, typed), rule.test in _NEGATIONS
    return lambda value: any(map(test, _texts(value))) != negated


def _text_test(rule: Filter, typed: bool) -> Callable[[str], bool]:
    wanted, limit = fold(rule.value), _number(rule.value, typed=True)
    if rule.test in WITHOUT_VALUE:
        return bool
    if rule.test in (Comparison.CONTAINS, Comparison.LACKS):
        return lambda text: wanted in fold(text)
    if (order := _ORDERS.get(rule.test)) is None:
        if _PLAIN_NUMBER.fullmatch(rule.value):
            return lambda text: text == rule.value or _number(text, typed=typed) == limit
        return lambda text: fold(text) == wanted
    if _ISO_DATE.fullmatch(rule.value):
        return lambda text: bool(_ISO_DATE.match(text)) and order(text[:10], rule.value)
    assert limit is not None, "the filter was not checked"
    return lambda text: (found := _number(text, typed=typed)) is not None and order(found, limit)


def _number(text: str, *, typed: bool) -> Decimal | None:
    if typed and _PLAIN_NUMBER.fullmatch(text):
        return Decimal(text)
    shape = number_shape(text := ascii_marks(text))
    if shape is None or shape.is_ambiguous or shape.is_code or is_scaled(shape.unit):
        return None
    return number_value(text, shape, shape.marks[0])


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)
