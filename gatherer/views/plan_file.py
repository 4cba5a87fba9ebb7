"""Reads and writes a plan as the paper's WEBVIEW XML."""

from dataclasses import replace
from enum import StrEnum
from typing import TypeVar

from lxml import etree

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from dtd.reading.parser import Element, XmlReader
from gatherer.errors import InvalidError
from gatherer.views.plan import (
    AUTO,
    ChosenField,
    Comparison,
    Filter,
    JoinRule,
    MatchMode,
    OutputColumn,
    PollFrequency,
    Reads,
    RefreshPolicy,
    Union,
    ViewPlan,
    ViewSource,
)
from gatherer.views.xml_records import children_of

FORMAT = 1
MAX_PLAN_BYTES = 1 << 20

_Choice = TypeVar("_Choice", bound=StrEnum)
_CRON_FIELDS = ("day", "dayofweek", "hour", "minute", "month")
_BOOLEANS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_CHILDREN = {
    "WEBVIEW": ("PRIMARY", "DEPENDENT", "UNION", "FILTER", "COLUMN"),
    "PRIMARY": ("REFRESH", "FETCH", "EXTRACT", "READ", "FIELD"),
    "DEPENDENT": ("REFRESH", "FETCH", "EXTRACT", "READ", "FIELD", "JOIN"),
    "UNION": ("DATASOURCE",),
    "REFRESH": ("FREQUENCY", "LOCATION"),
    "JOIN": ("ATTRIBUTE",),
}


def load_plan(data: bytes | str) -> ViewPlan:
    """Read a plan. Only its form is checked, so that a draft can break the rules."""
    data = data.encode(errors="replace") if isinstance(data, str) else data
    if len(data) > MAX_PLAN_BYTES:
        raise InvalidError("plan", f"A plan may have up to {MAX_PLAN_BYTES >> 20} MiB.")
    try:
        root = XmlReader(Document.from_bytes("plan", data)).whole()
    except DocumentError as error:
        raise InvalidError("plan", str(error)) from error
    if _tag(root) != "WEBVIEW":
        raise _error(root, f"a plan starts with WEBVIEW, not {_tag(root)}")
    if _attribute(root, "format") not in ("", str(FORMAT)):
        raise _error(root, "the plan has a format that this release does not know")
    for element in root.iterdescendants(etree.Element):
        if _tag(element) not in _CHILDREN.get(parent := _tag(element.getparent()), ()):
            raise _error(element, f"{_tag(element)} has no place in {parent}")
    nodes = _children(root, "PRIMARY", "DEPENDENT", "UNION")
    return ViewPlan(
        _attribute(root, "name"),
        tuple(_union(each) if _tag(each) == "UNION" else _source(each) for each in nodes),
        _boolean(root, "incremental", default=True),
        _attribute(root, "timezone") or "UTC",
        tuple(map(_filter, _children(root, "FILTER"))),
        tuple(map(_column, _children(root, "COLUMN"))),
        _boolean(root, "prefixprimaries", default=True),
    )


def dump_plan(plan: ViewPlan) -> str:
    """Write a plan. Extensions to the paper's format appear only where they are used."""
    try:
        root = etree.Element("WEBVIEW", incremental=_yes_or_no(plan.incremental), name=plan.name)
        root.set("format", str(FORMAT))
        if plan.zone != "UTC":
            root.set("timezone", plan.zone)
        if not plan.prefix_primaries:
            root.set("prefixprimaries", "no")
        for node in plan.nodes:
            if isinstance(node, ViewSource):
                _write_source(root, node)
            else:
                _write_union(root, node)
        for each in plan.filters:
            etree.SubElement(root, "FILTER", {k: str(v) for k, v in vars(each).items()})
        for column in plan.columns:
            etree.SubElement(root, "COLUMN", vars(column))
    except ValueError as error:
        raise InvalidError("plan", "A name in the plan holds a control character.") from error
    return etree.tostring(root, encoding="unicode", pretty_print=True)


def _union(element: Element) -> Union:
    members = tuple(_attribute(each, "name") for each in _children(element))
    master = _attribute(element, "master") or None
    return Union(_attribute(element, "name"), members, master, _boolean(element, "loose"))


def _filter(element: Element) -> Filter:
    source, field, value = (_attribute(element, name) for name in ("source", "field", "value"))
    return Filter(source, field, _choice(element, "test", Comparison.IS), value)


def _column(element: Element) -> OutputColumn:
    source, field, name = (_attribute(element, name) for name in ("source", "field", "name"))
    return OutputColumn(source, field, name or field)


def _source(element: Element) -> ViewSource:
    refresh, fetch, join = (_child(element, tag) for tag in ("REFRESH", "FETCH", "JOIN"))
    times, dependent = _child(refresh, "FREQUENCY"), _tag(element) == "DEPENDENT"
    identifiers = _attribute(element, "identifiers").replace(";", ",").split(",")
    names = ((_attribute(e, "name"), _attribute(e, "from")) for e in _children(element, "FIELD"))
    source = ViewSource(
        name=_attribute(element, "name"),
        site=_attribute(fetch, "agent"),
        extractor=_attribute(_child(element, "EXTRACT"), "extractor") or AUTO,
        identifiers=tuple(filter(None, map(str.strip, identifiers))),
        policy=_choice(
            refresh, "policy", RefreshPolicy.TRIGGERING if dependent else RefreshPolicy.DEMAND
        ),
        frequency=None if times is None else _frequency(times),
        location=_attribute(_child(refresh, "LOCATION"), "name") or None,
        master=(_attribute(element, "master") or None) if dependent else None,
        join=_join(join, fetch) if dependent else None,
        fields=tuple(ChosenField(name, original or name) for name, original in names),
    )
    if (read := _child(element, "READ")) is None:
        return source
    if _children(element, "FETCH", "EXTRACT"):
        raise _error(read, "a source has READ, or else FETCH and EXTRACT")
    view, table = _attribute(read, "view"), _attribute(read, "table")
    reads = Reads.VIEW if view else Reads.TABLE if table else Reads.PRODUCTS
    return replace(source, site=view or _attribute(read, "site"), reads=reads, table=table)


def _frequency(element: Element) -> PollFrequency:
    fields = {name: _attribute(element, name) for name in _CRON_FIELDS}
    return PollFrequency(**fields, adaptive=_boolean(element, "calcavg"))


def _join(element: Element | None, fetch: Element | None) -> JoinRule:
    pairs = tuple((_attribute(e, "master"), _attribute(e, "dependent")) for e in _children(element))
    try:
        threshold = float(_attribute(element, "threshold") or JoinRule.threshold)
    except ValueError as error:
        raise _error(element, "threshold must be a number such as 0.85") from error
    match = _choice(element, "match", MatchMode.EXACT)
    per_key, required = _boolean(fetch, "usejoinattributes"), _boolean(element, "required")
    return JoinRule(pairs, per_key, match, threshold, required)


def _write_union(root: Element, union: Union) -> None:
    element = etree.SubElement(root, "UNION", master=union.master or "", name=union.name)
    if union.loose:
        element.set("loose", "yes")
    for member in union.members:
        etree.SubElement(element, "DATASOURCE", name=member)


def _write_source(root: Element, source: ViewSource) -> None:
    join = source.join
    element = etree.SubElement(root, "DEPENDENT" if join else "PRIMARY")
    if source.identifiers:
        element.set("identifiers", ",".join(source.identifiers))
    if join:
        element.set("master", source.master or "")
    element.set("name", source.name)
    refresh = etree.SubElement(element, "REFRESH", policy=source.policy.value)
    if times := source.frequency:
        fields = {name: getattr(times, name) for name in _CRON_FIELDS}
        etree.SubElement(refresh, "FREQUENCY", {"calcavg": _yes_or_no(times.adaptive), **fields})
    if source.location:
        etree.SubElement(refresh, "LOCATION", name=source.location)
    _write_origin(element, source)
    for name, original in source.fields:
        renamed = {} if original == name else {"from": original}
        etree.SubElement(element, "FIELD", {"name": name, **renamed})
    if join:
        joined = etree.SubElement(element, "JOIN")
        if join.required:
            joined.set("required", "yes")
        if join.match is not MatchMode.EXACT:
            joined.set("match", join.match.value)
        if join.threshold != JoinRule.threshold:
            joined.set("threshold", str(join.threshold))
        for master, dependent in join.attributes:
            etree.SubElement(joined, "ATTRIBUTE", dependent=dependent, master=master)


def _write_origin(element: Element, source: ViewSource) -> None:
    if source.reads is Reads.VIEW:
        etree.SubElement(element, "READ", view=source.site)
    elif source.is_stored:
        table = {"table": source.table} if source.table else {}
        etree.SubElement(element, "READ", {"site": source.site, **table})
    else:
        keyed = {"usejoinattributes": _yes_or_no(source.per_key)} if source.join else {}
        etree.SubElement(element, "FETCH", {"agent": source.site, **keyed})
        etree.SubElement(element, "EXTRACT", extractor=source.extractor)


def _tag(element: Element | None) -> str:
    return "" if element is None else str(element.tag).rpartition("}")[2].upper()


def _children(element: Element | None, *tags: str) -> list[Element]:
    """The children with one of some tags, or all of them."""
    found = [] if element is None else children_of(element)
    return [child for child in found if not tags or _tag(child) in tags]


def _child(element: Element | None, tag: str) -> Element | None:
    found = _children(element, tag)
    if found[1:]:
        raise _error(found[1], f"{_tag(element)} may have only one {tag}")
    return found[0] if found else None


def _attribute(element: Element | None, name: str) -> str:
    pairs = () if element is None else element.items()
    return next((value.strip() for key, value in pairs if key.lower() == name), "")


def _boolean(element: Element | None, name: str, *, default: bool = False) -> bool:
    word = _attribute(element, name).lower()
    if word and word not in _BOOLEANS:
        raise _error(element, f'{name} must be yes or no, not "{word}"')
    return _BOOLEANS.get(word, default)


def _choice(element: Element | None, name: str, default: _Choice) -> _Choice:
    word = _attribute(element, name).lower().replace(" ", "").replace("ondemand", "demand")
    try:
        return type(default)(word or default)
    except ValueError as error:
        choices = ", ".join(type(default))
        raise _error(element, f'{name} must be one of {choices}, not "{word}"') from error


def _yes_or_no(yes: bool) -> str:
    return "yes" if yes else "no"


def _error(element: Element | None, cause: str) -> InvalidError:
    return InvalidError("plan", f"plan:{1 if element is None else element.sourceline}: {cause}.")
