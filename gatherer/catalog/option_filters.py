"""Filters such as `color:Blue`, and their SQL conditions."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement

from gatherer.errors import InvalidError
from gatherer.store.conditions import NEVER, all_of, any_of
from gatherer.store.filter_columns import option_columns, option_name, read_options
from gatherer.store.statements import Condition, sql_template
from mapper.values.text import fold


def parse_option(text: str) -> tuple[str, str]:
    label, _, value = text.partition(":")
    if not (option_name(label) and value.strip()):
        raise InvalidError("option", "Give a name and a value, such as color:Blue.")
    return option_name(label), value.strip()


def has_options(keys: ColumnElement[str], wanted: Iterable[tuple[str, str]]) -> list[Condition]:
    """One condition for each option: that a version has any of the values that are wanted."""
    choices: dict[str, list[Condition]] = {}
    for label, text in wanted:
        _, folded = option_columns(((label, text),))
        parts = [_contains(keys, f"|{name}:{value}|") for name, value in read_options(folded)]
        choices.setdefault(fold(option_name(label)), []).append(all_of(*parts or [NEVER]))
    return [any_of(*tests) for tests in choices.values()]


def _contains(column: ColumnElement[str], text: str) -> Condition:
    literal = text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
    return _is_like(column, pattern=f"%{literal}%")


@sql_template
def _is_like(column: ColumnElement[str], *, pattern: Any) -> ColumnElement[bool]:
    return column.like(pattern, escape="!")
