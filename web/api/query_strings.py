"""Reads a query string with a marshmallow schema."""

from functools import lru_cache
from typing import Any

from apiflask import HTTPError, Schema
from marshmallow import ValidationError, fields, missing
from werkzeug.datastructures import MultiDict


class QueryReader:
    """It visits only the parameters that were sent, of the thirty that a search may have."""

    def __init__(self, schema: Schema) -> None:
        self._schema, declared = schema, schema.load_fields.items()
        self._for_names = lru_cache(maxsize=128)(self._restricted)
        self._is_list = {f.data_key or name: isinstance(f, fields.List) for name, f in declared}
        self._defaults = {n: f.load_default for n, f in declared if f.load_default is not missing}

    def __call__(self, arguments: MultiDict[str, str]) -> dict[str, Any]:
        """Of a parameter that is no list, the first value counts."""
        sent = {
            name: values if self._is_list[name] else values[0]
            for name, values in arguments.lists()
            if name in self._is_list
        }
        try:
            given: dict[str, Any] = self._for_names(frozenset(sent)).load(sent)
        except ValidationError as error:
            raise HTTPError(400, detail={"query": error.messages}) from error
        return self._defaults | given

    def _restricted(self, sent: frozenset[str]) -> Schema:
        declared = self._schema.load_fields.items()
        only = [name for name, f in declared if f.required or (f.data_key or name) in sent]
        return type(self._schema)(only=only)
