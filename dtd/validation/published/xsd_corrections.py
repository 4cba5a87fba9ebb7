"""Corrections to xmlschema 4.3. They are made in the child process, and so affect no one else."""

import re
from collections.abc import Callable
from typing import Any

import xmlschema

from dtd import names

_LEXICAL_FORMS = {
    "integer": re.compile(r"[+-]?[0-9]+"),
    "decimal": re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"),
}


class ErrorList(list[Any]):
    """Below an inheritable attribute, xmlschema adds errors to a copy that it then drops."""

    def copy(self) -> "ErrorList":
        return self


def correct_xmlschema() -> None:
    meta_schema: Any = xmlschema.XMLSchema11.meta_schema
    meta_schema.build()
    types = meta_schema.maps.types
    for type_ in types.values():
        if isinstance(type_, xmlschema.validators.XsdAtomicBuiltin):
            bases = (name for name in _LEXICAL_FORMS if type_.is_derived(types[_xs(name)]))
            type_.to_python = _strict(type_.to_python, _LEXICAL_FORMS.get(next(bases, "")))
    maps: Any = xmlschema.XsdGlobals
    maps.get_instance_type = _reporting_unknown(maps.get_instance_type)


def _xs(name: str) -> str:
    return f"{{{names.XS}}}{name}"


def _strict(convert: Callable[[Any], Any], form: re.Pattern[str] | None) -> Callable[[Any], Any]:
    """xmlschema takes `1 299.00` and `1_0` for numbers, and crashes on a year that is too large."""

    def strict(text: Any) -> Any:
        if form and isinstance(text, str) and not form.fullmatch(text.strip()):
            raise ValueError(text)
        try:
            return convert(text)
        except ArithmeticError as error:
            raise ValueError(text) from error

    return strict


def _reporting_unknown(get_type: Callable[..., Any]) -> Callable[..., Any]:
    """xmlschema crashes on a child whose `xsi:type` names no type."""

    def reporting(maps: Any, name: str, *others: Any) -> Any:
        try:
            return get_type(maps, name, *others)
        except (KeyError, TypeError) as error:
            raise TypeError(f"the xsi:type '{name}' is unknown, or not allowed here") from error

    return reporting
