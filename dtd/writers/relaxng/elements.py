"""The pattern of one element: its attributes, and its value, children or mixed content."""

import re
from collections import Counter

from dtd import names
from dtd.inference.chain_links import Chains
from dtd.inference.models.content_model import content_model
from dtd.inference.stats import REQUIRED_AFTER, ElementStats, Values, enumeration, is_required
from dtd.names import EDGE
from dtd.writers.comments import usage_comment
from dtd.writers.element_types import ElementType
from dtd.writers.relaxng.children import child_names, children_pattern, model_pattern, reference
from dtd.writers.relaxng.patterns import (
    ANY_NAME,
    EMPTY,
    TEXT,
    Declaration,
    Leaf,
    Pattern,
    Wrapper,
    choice,
    excluding,
    group,
    interleave,
    marked,
)

LONG_LIST = 50_000
"""Children per element from which no interleave is used: libxml2 takes quadratic time over one."""

_GROUPED_ATTRIBUTES = 3
"""libxml2 tries every subset of the optional attributes in a group, but not in an interleave."""

_LANG = f"{{{names.XML}}}lang"
_NIL = f"{{{names.XSI}}}nil"
_TYPE = f"{{{names.XSI}}}type"
_LANGUAGE = re.compile(r"[A-Za-z]{1,8}(-[A-Za-z0-9]{1,8})*")
_TRUE, _FALSE = ("true", "1"), ("false", "0")


def element_pattern(found: ElementType, comments: bool) -> Declaration:
    """An element that refers to each child by name."""
    stats = found.stats
    described = sorted(name for name in stats.attributes if not names.is_declaration(name))
    attributes = [
        _attribute(name, stats, described, comments)
        for name in described
        if not (name == _NIL and stats.nilled)
    ]
    attributes.sort(key=lambda attribute: attribute.kind != "attribute")
    if sum(attribute.kind != "attribute" for attribute in attributes) > _GROUPED_ATTRIBUTES:
        attributes = [interleave(attributes)]
    content = _nillable(_content(found), stats) if stats.nilled else _content(found)
    comment = usage_comment(stats.count, stats.text) if comments else ""
    return Declaration("element", found.element, group([*attributes, content]), comment)


def _attribute(name: str, owner: ElementStats, siblings: list[str], comments: bool) -> Pattern:
    values = owner.attributes[name]
    comment = usage_comment(values.count, values, owner.count) if comments else ""
    attribute = Declaration("attribute", name, _attribute_value(name, values), comment)
    if name == ANY_NAME:
        return marked(excluding(attribute, siblings), optional=True, repeated=True)
    is_hint = names.namespace(name) == names.XSI and name != _TYPE
    return marked(attribute, optional=is_hint or not is_required(values, owner))


def _content(found: ElementType) -> Pattern:
    stats, chains = found.stats, found.chains
    if not stats.has_children:
        return _value(stats.text) if stats.with_text or not stats.text.count else EMPTY
    is_long = chains.links.total() >= LONG_LIST * stats.count
    with_both = stats.with_text - (stats.text.count - stats.text.empty)
    with_children = stats.count - stats.nilled - stats.text.count
    if with_both:
        children = list(map(reference, child_names(chains)))
        if is_long:
            return marked(choice([TEXT, *children]), optional=True, repeated=True)
        if with_both * REQUIRED_AFTER <= with_children:  # Records with stray text, and not prose.
            return Wrapper("mixed", children_pattern(chains))
        return Wrapper("mixed", marked(choice(children), optional=True, repeated=True))
    if stats.with_text:
        chains = _without_leaves(chains)
    elements = model_pattern(content_model(chains)) if is_long else children_pattern(chains)
    return choice([_value(stats.text), elements]) if stats.with_text else elements


def _without_leaves(chains: Chains) -> Chains:
    links = Counter({link: count for link, count in chains.links.items() if link != (EDGE, EDGE)})
    words = Counter({word: count for word, count in chains.words.items() if word})
    return Chains(links, chains.holders, chains.repeated, words, chains.complete)


def _nillable(content: Pattern, stats: ElementStats) -> Pattern:
    """Either `xsi:nil` is true and there is no content, or the reverse, if the documents agree."""
    flags = stats.attributes[_NIL]
    false = sum(count for (_, text), count in flags.sample.items() if text in _FALSE)
    true = sum(count for (_, text), count in flags.sample.items() if text in _TRUE)
    if true != stats.nilled or true + false != flags.count:
        flag = marked(Declaration("attribute", _NIL, _value(flags)), optional=True)
        return group([flag, content if content == TEXT else choice([content, EMPTY])])
    if false:
        flag = marked(Declaration("attribute", _NIL, _one_of(_FALSE)), optional=True)
        content = group([flag, content])
    return choice([Declaration("attribute", _NIL, _one_of(_TRUE)), content])


def _attribute_value(name: str, values: Values) -> Pattern:
    if name == _LANG:
        known = values.complete and not values.empty
        fits = known and all(map(_LANGUAGE.fullmatch, values.examples()))
        return Leaf("data", "language") if fits else TEXT
    # The tree does not tell whether a type's prefix was declared, as `xsd:QName` would demand.
    return TEXT if name == _TYPE else _value(values)


def _value(values: Values) -> Pattern:
    if values.simple_type == "string":
        keywords = enumeration(values)
        return _one_of(keywords) if keywords else TEXT
    datatype = Leaf("data", values.simple_type)
    return choice([datatype, EMPTY]) if values.empty else datatype


def _one_of(keywords: list[str] | tuple[str, ...]) -> Pattern:
    return choice(Leaf("value", keyword) for keyword in keywords)
