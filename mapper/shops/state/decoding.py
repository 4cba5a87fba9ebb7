"""Decodes the state in a page's scripts and attributes, in the formats of the usual frameworks.

References become shared objects, so a value may contain itself.
"""

import html
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any
from urllib.parse import unquote

from mapper.html.page import Page
from mapper.shops.state.literals import json_value, literal_values

_SCRIPTS = 'script:not([type*="ld+json" i]):not([type*="template" i]):not([type*="html" i])'
_ATTRIBUTES = (
    "data-page", "data-product", "data-product-json", "data-products", "data-props", "data-state",
    "data-react-props", "data-initial-state", "data-variants", "props",
)  # fmt: skip
_INNER_SCRIPT = re.compile(r"\A[^>]*>\s*<script>(.*)</script>", re.DOTALL)
_STREAMED = re.compile(r'(__next_f\.push\(\[1,|streamController\.enqueue\()\s*(?=")')
_FLIGHT_ROW = re.compile(rb"([0-9a-f]*):(?:T([0-9a-f]+),)?")
_FLIGHT_REFERENCE = re.compile(r"\$[L@]?([0-9a-f]+)((?::[^:]+)*)")
_REACT_ELEMENT = {"type": 1, "key": 2, "props": 3}
_ANGULAR_ESCAPES = {"&q;": '"', "&s;": "'", "&l;": "<", "&g;": ">", "&a;": "&"}
_CACHE_ROOTS = ("ROOT_QUERY", "client:root")
_MAX_CACHES = 8
_MAX_LENGTH = 8_000_000
"""The characters that are decoded for one page."""


def embedded_values(page: Page, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Any]]:
    """The values whose source text is wanted, each with the name of its variable or element."""
    streams: dict[bool, list[str]] = {True: [], False: []}
    left = _MAX_LENGTH
    for name, text in _sources(page):
        if len(text) > left:
            continue
        if chunks := list(_STREAMED.finditer(text) if "push(" in text or "enq" in text else ()):
            for chunk in chunks:
                streams["next" in chunk[1]].append(json_value(text, chunk.end()) or "")
        elif is_wanted(text):
            yield from _decode(name, text)
        else:
            continue
        left -= len(text)
    if is_wanted(flight := "".join(streams[True])):
        yield "", _flight_rows(flight)
    if is_wanted(turbo := "".join(streams[False])):
        yield "", _unflatten(_turbo_table(turbo))


def _sources(page: Page) -> Iterator[tuple[str, str]]:
    for script in page.tree.css(_SCRIPTS):
        yield script.id or "", script.text()
    for template in page.tree.css("template[data-varname]"):  # VTEX.
        for text in _INNER_SCRIPT.findall(template.html or "")[:1]:
            yield template.attrs.get("data-varname") or "", text
    for node in page.tree.css(",".join(f'[{name}*="{{"]' for name in _ATTRIBUTES)):
        yield from ((name, text) for name in _ATTRIBUTES if (text := node.attrs.get(name)))


def _decode(name: str, text: str) -> Iterator[tuple[str, Any]]:
    text = text.strip()
    if text.startswith("%7B"):
        text = unquote(text)
    elif text.startswith("{&q;"):
        text = re.sub("&[qslga];", lambda found: _ANGULAR_ESCAPES[found[0]], text)
    elif text.startswith(("{&quot;", "[{&quot;")):
        text = html.unescape(text)
    whole = json_value(text) if text.startswith(("{", "[")) and text.endswith(("}", "]")) else None
    for own, value in [(name, whole)] if whole else literal_values(text):
        if _is_flattened(value):
            value = _unflatten(value)
        elif isinstance(value, dict) and isinstance(value.get("body"), str):
            value = json_value(value["body"]) or value  # A response that SvelteKit fetched.
        if "__ref" in text or "ROOT_QUERY" in text:
            _link_caches(value)
        yield own or name, _without_type_tags(value) if name == "props" else value


def containers(root: Any) -> Iterator[dict[str, Any] | list[Any]]:
    """Each object and array in a value, once."""
    stack, seen = [root], set()
    while stack:
        value = stack.pop()
        if isinstance(value, dict | list) and id(value) not in seen:
            seen.add(id(value))
            stack += reversed(value.values() if isinstance(value, dict) else value)
            yield value


def _replace_members(root: Any, resolve: Callable[[Any], Any]) -> None:
    for holder in list(containers(root)):
        if isinstance(holder, dict):
            holder.update({key: resolve(value) for key, value in holder.items()})
        else:
            holder[:] = map(resolve, holder)


def _link_caches(root: Any) -> None:
    """Resolve the references in Apollo's and Relay's caches, which then hold only their queries."""
    objects = (each for each in containers(root) if isinstance(each, dict))
    caches = [(each, key) for each in objects for key in _CACHE_ROOTS if key in each]
    for cache, start in caches[:_MAX_CACHES]:
        _replace_members(cache, partial(_cached, cache))
        queries = cache.get(start)
        reached = set(map(id, containers(queries)))
        rest = {key: value for key, value in cache.items() if id(value) not in reached}
        cache.clear()
        cache.update({"queries": queries, **rest})


def _cached(cache: dict[str, Any], value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("__refs"), list):
        return [cache.get(str(key)) for key in value["__refs"]]
    if value.get("type") == "json":
        return value.get("json")
    key = value.get("id") if value.get("type") == "id" else value.get("__ref")
    return cache.get(key) if isinstance(key, str) else value


def _without_type_tags(props: Any) -> Any:
    """Astro writes each value as `[0, value]`, and an array as `[1, items]`."""
    _replace_members(props, lambda v: v[1] if _is_tagged(v) else v)
    return props


def _is_tagged(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and value[0] in (0, 1)


def _flight_rows(stream: str) -> list[Any]:
    """The rows of React's server components, in which `$1f:props:item` refers to another row."""
    data, at = stream.encode(errors="replace"), 0
    rows: dict[str, Any] = {}
    while at < len(data):
        row = _FLIGHT_ROW.match(data, at)
        if row and row[2]:
            at = row.end() + int(row[2], 16)
            rows[row[1].decode()] = data[row.end() : at].decode(errors="replace")
            continue
        end = data.find(b"\n", at) + 1 or len(data)
        if row and data[row.end() : row.end() + 1] in (b"[", b"{"):
            rows[row[1].decode()] = json_value(data[row.end() : end].decode(errors="replace"))
        at = end
    used = set()

    def resolve(value: Any, hops: int = 4) -> Any:
        is_special = isinstance(value, str) and value.startswith("$")
        return follow(value, hops) if is_special and hops else value

    @lru_cache(maxsize=65536)
    def follow(value: str, hops: int) -> Any:
        if not (reference := _FLIGHT_REFERENCE.fullmatch(value)):
            return None if value == "$undefined" else value[1:] or value
        target = rows.get(reference[1])
        for step in reference[2].split(":")[1:20]:
            index = int(step[:9]) if step.isdecimal() else _REACT_ELEMENT.get(step, 0)
            if isinstance(target, list):
                target = target[index] if index < len(target) else None
            else:
                target = target.get(step) if isinstance(target, dict) else None
            target = resolve(target, hops - 1)
        used.add(reference[1])
        return target

    _replace_members(list(rows.values()), resolve)
    return [rows[key] for key in sorted(rows, key=used.__contains__)]


def _is_flattened(value: Any) -> bool:
    """Whether an array is a table whose objects hold indexes into it, as Nuxt 3 writes."""
    if not isinstance(value, list) or len(value) < 3:
        return False
    first = value[0]
    if isinstance(first, list):
        return len(first) == 2 and isinstance(first[0], str) and first[1] == 1
    return (
        isinstance(first, dict)
        and next(iter(first.values()), None) == 1
        and all(isinstance(index, int) for index in first.values())
    )


def _turbo_table(stream: str) -> list[Any]:
    """React Router's table, whose later lines are the values of its promises."""
    first, *later = stream.split("\n")
    table = json_value(first)
    if not isinstance(table, list):
        return []
    settled = {}
    for line in later:
        if isinstance(values := json_value(line.partition(":")[2]), list):
            settled[line.partition(":")[0]] = len(table)
            table += values
    for entry in table:
        if isinstance(entry, list) and len(entry) == 2 and entry[0] == "P":
            entry[1] = settled.get(f"P{entry[1]}")
    return table


def _unflatten(table: list[Any]) -> Any:
    """The value of devalue's or turbo-stream's table. `["Ref", 3]` wraps entry 3."""

    def entry(index: Any) -> Any:
        for _ in range(9):
            if not isinstance(index, int) or not 0 <= index < len(table):
                break
            if index not in wrappers:
                return table[index]
            index = wrappers[index]
        return None

    lists = ((at, each) for at, each in enumerate(table) if isinstance(each, list))
    wrappers = {at: each[1] for at, each in lists if len(each) > 1 and isinstance(each[0], str)}
    for at, value in enumerate(table):
        if isinstance(value, dict):
            pairs = list(value.items())
            value.clear()
            for key, index in pairs:
                name = entry(int(key[1:10])) if key[:1] == "_" and key[1:].isdecimal() else key
                value[name if isinstance(name, str) else key] = entry(index)
        elif isinstance(value, list) and at not in wrappers:
            value[:] = map(entry, value)
    return entry(0)
