"""Recognises JSON and JSON Lines, and converts them to XML records."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, count, repeat

from dtd.reading.documents import Document
from dtd.reading.repairs import RepairLog
from dtd.xml_names import to_xml_name
from mapper.convert.json_columns import rows_of_columns
from mapper.convert.json_errors import json_failure
from mapper.convert.json_keys import KEYS_JUDGED, data_keys, is_product
from mapper.convert.json_reader import (
    JsonNumber,
    JsonObject,
    JsonReader,
    JsonValue,
    LargeArray,
    LargeObject,
    json_start,
    object_offsets,
)
from mapper.convert.xml_text import escape_attribute, escape_text, typed_number
from mapper.vocabulary.meanings import is_understood

_MAX_PIECES = 4000
_MAX_SOURCE_HELD = 16 * 1024
_ITEM = "item"
_COLUMN_LISTS = ("columns", "fields", "header", "headers")
_WORDS = {True: "true", False: "false"}
_NOT_PLAIN = re.compile(r"[eE]|\.\d{3}|\d{8}\.")
_VALUE_START = re.compile(r"\W*\d|https?:")


def is_json(document: Document) -> bool:
    return json_start(document) is not None


def json_to_xml(document: Document, log: RepairLog) -> Iterator[bytes]:
    """Stream the XML. Each object starts on the line that it has in the JSON.

    A server's error object gets the root `<error>`, as its XML would have.
    """
    reader, root = JsonReader(document, log), "error" if json_failure(document) else "json"
    value = rows_of_columns(document) or reader.root(is_product)
    return map(str.encode, _JsonConverter(reader).convert(root, value))


class _JsonConverter:
    """In its methods, `name` and `key` are the element and attribute that a value is written as."""

    def __init__(self, reader: JsonReader) -> None:
        self._reader = reader
        self._pieces: list[str] = []
        self._line = 1
        self._columns: list[str] | None = None
        self._object_lines: Iterator[int] = iter(())
        """The line of each object in the value that is being written."""

    def convert(self, root: str, value: JsonValue) -> Iterator[str]:
        yield f"<{root}>"
        yield from self._stream(value, "", "", 0, False)
        yield "".join(self._pieces) + f"</{root}>"

    def _stream(
        self, value: JsonValue, name: str, key: str, depth: int, in_record: bool
    ) -> Iterator[str]:
        """Write the value that the reader has just given. The root's `name` is empty."""
        if isinstance(value, LargeArray):
            name, header = name or _ITEM, None if in_record else self._columns
            for number, member in enumerate(value):
                if number == 0 and not (in_record or header) and (header := _header(member)):
                    continue
                if header and type(member) is list:
                    member = _row(header, member)
                if type(member) in (list, LargeArray):
                    self._open(name, key, self._reader.line)
                    yield from self._stream(member, _ITEM, "", depth + 1, True)
                    self._pieces.append(f"</{name}>")
                else:
                    yield from self._stream(member, name, key, depth + 1, True)
        elif isinstance(value, LargeObject):
            self._open(name, key, self._reader.line)
            is_data = data_keys(value.first_members(KEYS_JUDGED), in_record)
            for label, member in value:
                inner, attribute = _element(label, is_data)
                is_inside = in_record or bool(attribute)
                yield from self._stream(member, inner, attribute, depth + 1, is_inside)
            self._pieces.append(name and f"</{name}>")
        else:
            source, line = self._reader.source, self._reader.line
            self._object_lines = _object_lines(source, line) if "\n" in source else repeat(line)
            self._write(value, name, key, depth, in_record)
            if len(self._pieces) > _MAX_PIECES or len(source) > _MAX_SOURCE_HELD:
                yield "".join(self._pieces)
                self._pieces.clear()

    def _open(self, name: str, key: str, line: int) -> None:
        if name:
            self._pieces.append("\n" * (line - self._line) + f"<{name}{key}>")
            self._line = max(line, self._line)

    def _write(self, value: JsonValue, name: str, key: str, depth: int, in_record: bool) -> None:
        add = self._pieces.append
        if type(value) is JsonObject:
            self._reader.check_depth(depth)
            self._open(name, key, next(self._object_lines))
            if len(value) == 1 and value[0][0].startswith("$number") and type(value[0][1]) is str:
                add(f"{typed_number(value[0][1])}</{name}>")  # MongoDB's Extended JSON.
                return
            in_record = in_record or is_product(value)  # As it would be in a list.
            is_data = data_keys(value, in_record)
            for label, member in value if len(dict(value)) == len(value) else _last_values(value):
                if type(member) is str and not is_data:  # These two cases only save calls.
                    tag = to_xml_name(label)
                    add(f"<{tag}>{escape_text(member)}</{tag}>")
                elif type(member) is JsonNumber and not is_data:
                    tag = to_xml_name(label)
                    add(f"<{tag}>{_text(member)}</{tag}>")
                else:
                    inner, attribute = _element(label, is_data)
                    self._write(member, inner, attribute, depth + 1, in_record or bool(attribute))
            add(name and f"</{name}>")
        elif type(value) is list:
            self._reader.check_depth(depth)
            name = name or _ITEM
            for member in value if in_record else self._with_named_cells(name, value):
                if type(member) is list:
                    add(f"<{name}{key}>")
                    self._write(member, _ITEM, "", depth + 1, True)
                    add(f"</{name}>")
                else:
                    self._write(member, name, key, depth + 1, True)
        elif value is not None:
            name = name or _ITEM
            add(f"<{name}{key}>{_text(value)}</{name}>")

    def _with_named_cells(self, name: str, rows: list[JsonValue]) -> list[JsonValue]:
        """Lists of cells become objects, if their first or an earlier list names the columns."""
        if name in _COLUMN_LISTS:
            self._columns = _header(rows)
        header = self._columns
        if not header and rows and (header := _header(rows[0])):
            rows = rows[1:]
        return [_row(header, row) if header and type(row) is list else row for row in rows]


def _header(row: JsonValue) -> list[str] | None:
    """The column names, if the first in a list of lists has them, as a sheet's export does."""
    if type(row) is not list:
        return None
    names = [cell for cell in row if type(cell) is str]
    is_header = len(names) == len(row) > 1 and not any(map(_VALUE_START.match, names))
    return names if is_header and 2 * sum(map(is_understood, names)) >= len(names) else None


def _row(header: list[str], cells: list[JsonValue]) -> JsonObject:
    extra = (f"column{number}" for number in count(len(header) + 1))
    return JsonObject(zip(chain(header, extra), cells, strict=False))


def _last_values(members: JsonObject) -> JsonObject:
    """Of a repeated key's plain values, only the last counts, as in every JSON parser."""
    last = {key: at for at, (key, _) in enumerate(members)}
    return JsonObject(
        (key, value)
        for at, (key, value) in enumerate(members)
        if at == last[key] or isinstance(value, list | JsonObject)
    )


def _object_lines(source: str, line: int) -> Iterator[int]:
    last = 0
    for offset in object_offsets(source):
        line, last = line + source.count("\n", last, offset), offset
        yield line
    yield from repeat(line)


def _element(label: str, is_data: Callable[[str], object] | None) -> tuple[str, str]:
    """The name of a member's element, and its attribute if it has one."""
    if is_data and is_data(label):
        return _ITEM, f' key="{escape_attribute(label)}"'
    return to_xml_name(label), ""


def _text(value: object) -> str:
    if type(value) is JsonNumber:
        return typed_number(value) if _NOT_PLAIN.search(value) else value
    return escape_text(value) if isinstance(value, str) else _WORDS[bool(value)]
