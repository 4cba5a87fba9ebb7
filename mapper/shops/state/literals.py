"""Reads the literal values in JavaScript source, without running it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

JSON = json.JSONDecoder(strict=False, parse_float=Decimal, parse_constant=lambda _: None)
"""Gives an amount with decimals as a `Decimal`, so that none passes through a float."""

_STRING = r"""(?:"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`)"""
_GAP = r"(?:\s++|//[^\n]*+|/\*.*?(?:\*/|\Z))*+"
_TOKEN = re.compile(
    rf"{_GAP}(?:(?P<text>{_STRING})|(?P<number>-?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d{{1,2}})?)"
    r"|(?P<word>![01]\b|void 0|new [\w.]++|(?:[^\W\d]|\$)[\w$.]*+)|(?P<mark>\S))",
    re.DOTALL,
)
_KEY = r"""(?:"[^"\n]{1,200}"|'[^'\n]{1,200}'|[\w$]++)\s*+:"""
_START = re.compile(
    r"""(?=[{\[Jf"'])(?:JSON\.parse\(|(?P<call>function\s*+\([\w$,\s]*+\)\s*+\{)"""
    rf"""|(?:\[\s*+)?\{{\s*+{_KEY}|["']\[?\{{\\?")"""
)
_NAME_BEFORE = re.compile(r"""([\w$]{1,60})["'\]]{0,2}\s{0,9}[=:(,]\s{0,20}$""")
_ASSIGNMENT = re.compile(r"\s*+([\w$]++)(?:\.([\w$]++)|\[(\d{1,5})\])=")
_RETURN = re.compile(r"\s*+return\b")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_CONSTANTS = {"true": True, "!0": True, "false": False, "!1": False}
_CONTROL = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_CLOSING = {"{": "}", "[": "]", "(": ")"}
_MAX_DEPTH = 150
_MAX_TOKENS = 600_000


class _UnreadableError(ValueError):
    """The source is cut off, or is too deep or too long."""


def literal_values(source: str) -> Iterator[tuple[str, Any]]:
    """Each whole object or array in a script, with the name that it is assigned to."""
    reader, at = _LiteralReader(source), 0
    while start := _START.search(source, at):
        at = start.end()
        try:
            value = reader.call(start.start()) if start["call"] else reader.value_at(start.start())
        except _UnreadableError:
            return  # A part of a cut-off value would pass for a whole one.
        if isinstance(value, str):
            value = json_value(value)
        if isinstance(value, dict | list):
            name = _NAME_BEFORE.search(source, max(start.start() - 80, 0), start.start())
            yield name[1] if name else "", value
            at = reader.at


def json_value(text: str, start: int = 0) -> Any:
    """The JSON value that starts here, or None if it is broken or cut off."""
    with suppress(ValueError, ArithmeticError, RecursionError):
        return JSON.raw_decode(text, start)[0]
    return None


class _LiteralReader:
    """A recursive descent parser, for which any expression but a literal is None."""

    def __init__(self, source: str) -> None:
        self.at = 0
        self._source = source
        self._variables: dict[str, Any] = {}
        self._tokens_left = _MAX_TOKENS
        self._json_failures_left = 50  # Each failure counts the lines before it.

    def value_at(self, start: int) -> Any:
        self.at = start
        return self._literal(0)

    def call(self, start: int) -> Any:
        """The result of `function(a,b){a.x=b;return {...}}({},2)`, as Nuxt and Svelte write."""
        body = self._source.index("{", start) + 1
        if not (_RETURN.match(self._source, body) or _ASSIGNMENT.match(self._source, body)):
            return None
        names = re.findall(r"[\w$]+", self._source[start:body])[1:]
        self.at = body
        self._skip_to("}")
        self._next()
        if self._peek() == ")":
            self._next()
        if self._peek() != "(":
            return None
        self._next()
        self._variables = dict(zip(names, self._items(")", 0), strict=False))
        end, self.at = self.at, body
        while assigned := _ASSIGNMENT.match(self._source, self.at):
            self.at = assigned.end()
            target, value = self._variables.get(assigned[1]), self._expression(0)
            if isinstance(target, dict):
                target[assigned[2] or assigned[3]] = value
            elif isinstance(target, list):
                target.append(value)
            self._next()
        returned = _RETURN.match(self._source, self.at)
        value = self.value_at(returned.end()) if returned else None
        self._variables, self.at = {}, end
        return value

    def _next(self) -> re.Match[str]:
        token = _TOKEN.match(self._source, self.at)
        self._tokens_left -= 1
        if token is None or self._tokens_left < 0:
            raise _UnreadableError
        self.at = token.end()
        return token

    def _peek(self) -> str | None:
        """The next token if it is a mark, empty for any other, and None at the end."""
        if (character := self._source[self.at : self.at + 1]) and character in ",}]:":
            return character
        token = _TOKEN.match(self._source, self.at)
        return (token["mark"] or "") if token else None

    def _skip_to(self, ends: str) -> None:
        depth = 0
        while depth or not ((mark := self._peek()) and mark in ends):
            mark = self._next()["mark"]
            depth += 1 if mark in _CLOSING else -1 if mark in (")", "]", "}") and depth else 0

    def _expression(self, depth: int) -> Any:
        value = self._literal(depth)
        if (mark := self._peek()) and mark in ",;)]}":
            return value
        self._skip_to(",;)]}")
        return None

    def _literal(self, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            raise _UnreadableError
        token = self._next()
        if text := token["text"]:
            return None if text[0] == "`" and "${" in text else _unescape(text[1:-1])
        if number := token["number"]:
            return int(number) if number.isdigit() and len(number) < 40 else Decimal(number)
        if word := token["word"]:
            return self._named(word, depth)
        self.at -= 1
        if token["mark"] not in "{[":
            return None
        if self._json_failures_left and self._source.startswith(('{"', '[{"'), self.at):
            with suppress(ValueError, ArithmeticError, RecursionError):
                value, self.at = JSON.raw_decode(self._source, self.at)
                return value
            self._json_failures_left -= 1
        self.at += 1
        return self._object(depth + 1) if token["mark"] == "{" else self._items("]", depth + 1)

    def _named(self, word: str, depth: int) -> Any:
        if word not in ("JSON.parse", "Array") or self._peek() != "(":
            return _CONSTANTS.get(word, self._variables.get(word))
        self._next()
        text = next(iter(self._items(")", depth + 1)), None)
        return [] if word == "Array" else json_value(text) if isinstance(text, str) else None

    def _items(self, closing: str, depth: int) -> list[Any]:
        items = []
        while (mark := self._peek()) != closing:
            if mark and mark in ",;)]}":
                self._next()
            else:
                items.append(self._expression(depth))
        self._next()
        return items

    def _object(self, depth: int) -> dict[str, Any]:
        entries = {}
        while (token := self._next())["mark"] != "}":
            if token["mark"] in (",", ";", ")", "]"):
                continue
            if self._peek() == ":" and not token["mark"]:
                self._next()
                key = _unescape(token["text"][1:-1]) if token["text"] else token[0].split()[-1]
                entries[key] = self._expression(depth)
            else:
                self.at = token.start()
                self._skip_to(",}")
        return entries


def _unescape(text: str) -> str:
    if "\\" not in text:
        return text
    with suppress(ValueError):
        return str(JSON.decode(f'"{text}"'))
    plain = _ESCAPE.sub(
        lambda e: _CONTROL.get(e[3], e[3]) if e[3] else chr(int(e[1] or e[2], 16)), text
    )
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
