"""Reads and writes the JSON files that users save: trees, mappings, extractors and agents."""

import json
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields, is_dataclass
from functools import cache
from types import NoneType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

_T = TypeVar("_T")

_SCALARS = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}
_MAX_DEPTH = 24
_field_types = cache(get_type_hints)


def parse_json(data: bytes | str, what: str, error: Callable[[str], Exception]) -> Any:
    """Parse JSON that a person may have written. `what` names it in a message for `error`."""
    try:
        value = json.loads(data)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # Lone surrogates, NaN.
    except ValueError as cause:
        raise error(f"{what} is not JSON: {cause}") from cause
    except RecursionError as cause:
        raise error(f"{what} cannot be read: the nesting is too deep") from cause
    return value


@dataclass(frozen=True)
class JsonFormat:
    """One kind of file: a JSON object with `format` and `version` keys."""

    name: str
    noun: str
    """What messages call such a file."""
    error: Callable[[str], Exception]
    """Makes the exception for a message, which has no capital letter or full stop."""
    version: int = 1

    @property
    def header(self) -> dict[str, Any]:
        return {"format": self.name, "version": self.version}

    def load(self, data: bytes | str) -> dict[str, Any]:
        """The content of a file of this release or an earlier one, without its header."""
        return self.content(parse_json(data, f"the {self.noun}", self.error))

    def content(self, saved: Any) -> dict[str, Any]:
        """Check the header of parsed JSON, and return the rest."""
        if not isinstance(saved, dict) or saved.get("format") != self.name:
            article = "an" if self.noun[0] in "aeiou" else "a"
            raise self.error(f'this is not {article} {self.noun}: it lacks "format": "{self.name}"')
        self.check_version(saved.get("version"))
        return {key: value for key, value in saved.items() if key not in self.header}

    def check_version(self, version: object, key: str = "version") -> None:
        """Refuse a file that has no version, or that a later release wrote."""
        if type(version) is not int:
            raise self.error(f'the {self.noun} lacks "{key}": {self.version}')
        if version > self.version:
            cause = f"a newer Gatherer wrote this {self.noun} (format {version})"
            raise self.error(f"{cause}; upgrade to read it")


def dataclass_to_json(value: Any) -> Any:
    """Nested dataclasses as JSON values, without the fields that are at their default."""
    if is_dataclass(value):
        pairs = ((field, getattr(value, field.name)) for field in fields(value))
        return {
            f.name: dataclass_to_json(item) for f, item in pairs if item != f.default and item != {}
        }
    if isinstance(value, dict):
        return {key: dataclass_to_json(item) for key, item in value.items()}
    return [dataclass_to_json(item) for item in value] if isinstance(value, tuple) else value


def dataclass_from_json(
    saved: Any, cls: type[_T], name: str, error: type[Exception], expand: Callable[[Any, Any], Any]
) -> _T:
    """The inverse of `dataclass_to_json`. Raises `error` with the path of a wrong value.

    `expand(cls, value)` rewrites a shorthand for a dataclass as the object that it stands for.
    """

    def build(value: Any, kind: Any, path: str) -> Any:
        arguments = get_args(kind)
        if NoneType in arguments:
            return None if value is None else build(value, arguments[0], path)
        if get_origin(kind) is Literal:
            if value not in arguments:
                raise error(f"{path} must be one of {', '.join(arguments)}")
            return value
        if get_origin(kind) is tuple:
            items = value if isinstance(value, list) else [value]
            return tuple(build(item, arguments[0], f"{path}[{n}]") for n, item in enumerate(items))
        if kind in _SCALARS:
            if type(value) not in ((int, float) if kind is float else (kind,)):
                raise error(f"{path} must be {_SCALARS[kind]}")
            return value
        if not isinstance(value := expand(kind, value), dict):
            raise error(f"{path} must be an object")
        if get_origin(kind) is dict:
            return {key: build(item, arguments[1], f"{path}.{key}") for key, item in value.items()}
        return build_dataclass(value, kind, path)

    def build_dataclass(value: dict[str, Any], kind: Any, path: str) -> Any:
        if path.count("].") > _MAX_DEPTH:
            raise error(f"the {name}'s lists are nested too deeply")
        types = _field_types(kind)
        for key in value.keys() - types.keys():
            raise error(f'{path} has no setting "{key}"; it has {", ".join(types)}')
        for field in fields(kind):
            if field.name not in value and field.default is field.default_factory is MISSING:
                raise error(f'{path} lacks "{field.name}"')
        settings = {key: build(item, types[key], f"{path}.{key}") for key, item in value.items()}
        try:
            return kind(**settings)
        except error as cause:
            raise error(f"{path}: {cause}") from cause

    built: _T = build(saved, cls, name)
    return built
