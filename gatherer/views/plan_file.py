"""A plan as the paper's WEBVIEW XML."""

from enum import StrEnum
from typing import TypeVar

from lxml import etree

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from dtd.reading.parsing import Element, Reading
from gatherer.errors import InvalidError
from gatherer.views.plan import AUTO, Frequency, Join, Match, Plan, Policy, Source, Union

FORMAT = 1
MOST_BYTES = 1 << 20

_Choice = TypeVar("_Choice", bound=StrEnum)
_TIMES = ("day", "dayofweek", "hour", "minute", "month")
_YES = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_CHILDREN = {
    "WEBVIEW": ("PRIMARY", "DEPENDENT", "UNION"),
    "PRIMARY": ("REFRESH", "FETCH", "EXTRACT"),
    "DEPENDENT": ("REFRESH", "FETCH", "EXTRACT", "JOIN"),
    "UNION": ("DATASOURCE",),
    "REFRESH": ("FREQUENCY", "LOCATION"),
    "JOIN": ("ATTRIBUTE",),
}


def load_plan(data: bytes | str) -> Plan:
    """Read a plan. Only its form is checked, so that a draft can break the rules."""
    data = data.encode(errors="replace") if isinstance(data, str) else data
    if len(data) > MOST_BYTES:
        raise InvalidError("plan", f"A plan may have up to {MOST_BYTES >> 20} MiB.")
    try:
        root = Reading(Document.from_bytes("plan", data)).whole()
    except DocumentError as error:
        raise InvalidError("plan", str(error)) from error
    if _tag(root) != "WEBVIEW":
        raise _fault(root, f"a plan starts with WEBVIEW, not {_tag(root)}")
    if _text(root, "format") not in ("", str(FORMAT)):
        raise _fault(root, "the plan has a format that this release does not know")
    for element in root.iterdescendants(etree.Element):
        if _tag(element) not in _CHILDREN.get(parent := _tag(element.getparent()), ()):
            raise _fault(element, f"{_tag(element)} has no place in {parent}")
    nodes = (_union(e) if _tag(e) == "UNION" else _source(e) for e in _children(root))
    zone = _text(root, "timezone") or "UTC"
    return Plan(_text(root, "name"), tuple(nodes), _yes(root, "incremental", default=True), zone)


def dump_plan(plan: Plan) -> str:
    """The inverse of `load_plan`. What the paper lacks is written only where it is used."""
    try:
        root = etree.Element("WEBVIEW", incremental=_word(plan.incremental), name=plan.name)
        root.set("format", str(FORMAT))
        if plan.zone != "UTC":
            root.set("timezone", plan.zone)
        for node in plan.nodes:
            if isinstance(node, Source):
                _write_source(root, node)
                continue
            union = etree.SubElement(root, "UNION", master=node.master or "", name=node.name)
            for member in node.members:
                etree.SubElement(union, "DATASOURCE", name=member)
    except ValueError as error:
        raise InvalidError("plan", "A name in the plan holds a control character.") from error
    return etree.tostring(root, encoding="unicode", pretty_print=True)


def _union(element: Element) -> Union:
    members = tuple(_text(each, "name") for each in _children(element))
    return Union(_text(element, "name"), members, _text(element, "master") or None)


def _source(element: Element) -> Source:
    refresh, fetch, join = (_one(element, tag) for tag in ("REFRESH", "FETCH", "JOIN"))
    times, dependent = _one(refresh, "FREQUENCY"), _tag(element) == "DEPENDENT"
    identifiers = _text(element, "identifiers").replace(";", ",").split(",")
    return Source(
        name=_text(element, "name"),
        site=_text(fetch, "agent"),
        extractor=_text(_one(element, "EXTRACT"), "extractor") or AUTO,
        identifiers=tuple(filter(None, map(str.strip, identifiers))),
        policy=_choice(refresh, "policy", Policy.TRIGGERING if dependent else Policy.DEMAND),
        frequency=None if times is None else _frequency(times),
        location=_text(_one(refresh, "LOCATION"), "name") or None,
        master=(_text(element, "master") or None) if dependent else None,
        join=_join(join, fetch) if dependent else None,
    )


def _frequency(element: Element) -> Frequency:
    fields = {name: _text(element, name) for name in _TIMES}
    return Frequency(**fields, adaptive=_yes(element, "calcavg"))


def _join(element: Element | None, fetch: Element | None) -> Join:
    pairs = tuple((_text(e, "master"), _text(e, "dependent")) for e in _children(element))
    try:
        threshold = float(_text(element, "threshold") or Join.threshold)
    except ValueError as error:
        raise _fault(element, "threshold must be a number such as 0.85") from error
    match = _choice(element, "match", Match.EXACT)
    return Join(pairs, _yes(fetch, "usejoinattributes"), match, threshold)


def _write_source(root: Element, source: Source) -> None:
    join = source.join
    element = etree.SubElement(root, "DEPENDENT" if join else "PRIMARY")
    if source.identifiers:
        element.set("identifiers", ",".join(source.identifiers))
    if join:
        element.set("master", source.master or "")
    element.set("name", source.name)
    refresh = etree.SubElement(element, "REFRESH", policy=source.policy.value)
    if times := source.frequency:
        fields = {name: getattr(times, name) for name in _TIMES}
        etree.SubElement(refresh, "FREQUENCY", {"calcavg": _word(times.adaptive), **fields})
    if source.location:
        etree.SubElement(refresh, "LOCATION", name=source.location)
    fetch = etree.SubElement(element, "FETCH", agent=source.site)
    etree.SubElement(element, "EXTRACT", extractor=source.extractor)
    if join:
        fetch.set("usejoinattributes", _word(join.per_key))
        joined = etree.SubElement(element, "JOIN")
        if join.match is not Match.EXACT:
            joined.set("match", join.match.value)
        if join.threshold != Join.threshold:
            joined.set("threshold", str(join.threshold))
        for master, dependent in join.attributes:
            etree.SubElement(joined, "ATTRIBUTE", dependent=dependent, master=master)


def _tag(element: Element | None) -> str:
    return "" if element is None else str(element.tag).rpartition("}")[2].upper()


def _children(element: Element | None) -> list[Element]:
    return [] if element is None else list(element.iterchildren(etree.Element))


def _one(element: Element | None, tag: str) -> Element | None:
    found = [child for child in _children(element) if _tag(child) == tag]
    if found[1:]:
        raise _fault(found[1], f"{_tag(element)} may have only one {tag}")
    return found[0] if found else None


def _text(element: Element | None, name: str) -> str:
    pairs = () if element is None else element.items()
    return next((value.strip() for key, value in pairs if key.lower() == name), "")


def _yes(element: Element | None, name: str, *, default: bool = False) -> bool:
    word = _text(element, name).lower()
    if word and word not in _YES:
        raise _fault(element, f'{name} must be yes or no, not "{word}"')
    return _YES.get(word, default)


def _choice(element: Element | None, name: str, default: _Choice) -> _Choice:
    word = _text(element, name).lower().replace(" ", "").replace("ondemand", "demand")
    try:
        return type(default)(word or default)
    except ValueError as error:
        choices = ", ".join(type(default))
        raise _fault(element, f'{name} must be one of {choices}, not "{word}"') from error


def _word(yes: bool) -> str:
    return "yes" if yes else "no"


def _fault(element: Element | None, cause: str) -> InvalidError:
    return InvalidError("plan", f"plan:{1 if element is None else element.sourceline}: {cause}.")
