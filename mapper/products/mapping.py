"""A mapping says where each product field is found in a site's documents."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from lxml import etree

from dtd.reading.parser import Element
from dtd.xml_names import from_xml_name, to_xml_name
from mapper.products.xpath_cost import MAX_STEPS, xpath_cost

FIELDS = {
    "id": "The shop's own identifier",
    "title": "The product's name",
    "price": "The normal price",
    "sale_price": "A reduced price, which replaces the normal one",
    "sale_start": "When the sale starts",
    "sale_end": "When the sale ends",
    "sale_period": "Both, as start/end",
    "sale_active": "If this says no, the sale price does not apply",
    "discount_percent": "A percentage that is still to be taken off the price",
    "discount_amount": "An amount that is still to be taken off the price",
    "discount": "A discount that may or may not have been taken off. Gatherer asks",
    "other_price": "A second price, which a buyer may or may not pay. Gatherer asks",
    "regular_price": "A former or recommended price",
    "currency": "The currency, if the price does not name it",
    "currency_guess": "The likely currency, if the site has no default either",
    "url": "The product's page",
    "tracking_url": "An affiliate link that leads to that page",
    "seller": "Who sells it, in a network's or marketplace's feed",
    "image": "Images, the main one first",
    "brand": "The brand or maker",
    "gtin": "The GTIN, EAN, UPC or ISBN-13",
    "mpn": "The maker's part number",
    "availability": "Words or a flag for whether it is in stock",
    "stock": "How many are in stock",
    "condition": "New, used or refurbished",
    "category": "The category, or its whole path",
    "subcategory": "Lower levels, added to the category in order",
    "description": "The description, as text or HTML",
    "shipping_cost": "The cost of delivery",
    "variant_group": "What the variants of one product share",
    "option": "What tells variants apart, such as size",
    "attribute": "Values to keep under a name of their own, though their path is ignored",
    "visible": "Products for which this says no are not served",
    "hidden": "Products for which this says yes are not served",
    "expires": "Products are not served after this time",
    "include": "If set, only records for which this says yes are products",
    "key": "What identifies a product that has no id",
    "changes_only": "If this says yes, products that the document leaves out are kept",
    "stored_per": "In a list of changes: the stored attribute with the pieces that a price is for",
    "details_id": "The id of the record that holds this one's details",
}

DISCOUNT_FIELDS = {
    "discount_percent": "percent",
    "discount_amount": "amount",
    "discount": None,
    "other_price": None,
}
"""The fields that change a price, each with its number's meaning, or None if the admin is asked."""

AMOUNT_FIELDS = ("price", "sale_price", *DISCOUNT_FIELDS, "regular_price", "shipping_cost")

TERMS = {
    "valid_from": "When the amount starts to apply",
    "valid_until": "When it stops",
    "min_quantity": "How many pieces must be bought. Above 1, the amount is not used",
    "unless": "If this says yes, the amount is not for everyone or not for one piece",
    "per": "How many pieces the amount is for",
    "factor": "What the amount is multiplied by",
    "decimals": "How many of a whole number's digits are decimals",
    "plus": "What is added to it, such as cents that stand apart",
    "includes_tax": "Whether tax is included",
    "tax_rate": "The rate that is added if tax is not included",
    "tax_amount": "The tax itself, where there is no rate",
    "market": "The country, or whatever else says where the amount applies",
}

XPATH_FUNCTIONS = ("lookup", "outer", "fold")

_NAME = r"[^\s/\[\]@()|*'\"=,]+"
_WIDE_NAME = re.compile(r"""'[^']*'|"[^"]*"|([\w.-]*[^\0-\x7f\s](?:[\w.-]|[^\0-\x7f\s])*)|\w+""")
_RECORD_PATTERN = re.compile(rf"//?(?:{_NAME}|\*)(?:/(?:{_NAME}|\*))*(?:\[not\({_NAME}\)\])?")


class MappingError(ValueError):
    """A mapping cannot be used. The message says which part is wrong."""


@dataclass(frozen=True)
class Rule:
    """One source of a field. A field's rules are tried in order until one gives a value."""

    path: str | None = None
    """An XPath from the record, written without namespaces."""
    constant: str | None = None
    map: dict[str, str] = field(default_factory=dict)
    """Replacements for whole values. `*` stands for any other, and an empty one drops the value."""
    lookup: str | None = None
    """The lookup table in which the value is a key."""
    split: str | None = None
    """The separator between the levels of a category, or between images."""
    decimal: str | None = None
    """For amounts such as 1.234: the decimal mark; `point` or `none` for what is usual, unless
    other amounts prove otherwise; or `ask` if other amounts prove nothing."""
    minor_units: bool = False
    currency: str | None = None
    """An XPath to the currency of this very amount."""
    entries: str | None = None
    """An XPath to the entries of a list. The rule's other paths start at each entry."""
    terms: dict[str, str] = field(default_factory=dict)
    """For an amount: an XPath to each of the TERMS that it has."""
    label: str | None = None
    """For an option or an attribute: an XPath to its name, if the path does not name it."""
    confidence: float | None = None
    reason: str | None = None

    def __post_init__(self) -> None:
        if (self.path is None) == (self.constant is None):
            raise MappingError("a rule needs a path or a constant, and not both")
        if self.decimal not in (None, ".", ",", "point", "none", "ask"):
            raise MappingError('decimal must be ".", ",", "point", "none" or "ask"')
        if unknown := sorted(self.terms.keys() - TERMS.keys()):
            raise MappingError(f'there is no term "{unknown[0]}"; the terms are {", ".join(TERMS)}')
        for xpath in self.xpaths:
            check_xpath(xpath)

    @property
    def xpaths(self) -> list[str]:
        paths = self.entries, self.path, self.currency, self.label, *self.terms.values()
        return list(filter(None, paths))

    @property
    def full_path(self) -> str:
        """The path from the record, through any entries. It is empty for a constant."""
        if not self.entries:
            return self.path or ""
        return self.entries if self.path in (None, ".", "text()") else f"{self.entries}/{self.path}"


@dataclass(frozen=True)
class Lookup:
    """A lookup table elsewhere in the documents, such as a category tree."""

    record: str
    key: str
    value: str
    parent: str | None = None
    """An XPath to the key of an entry's parent. The value is then the whole path of names."""
    entries: str = "."
    """An XPath from each record to the entries inside it."""

    def __post_init__(self) -> None:
        check_pattern(self.record)
        for xpath in self.xpaths:
            check_xpath(xpath)

    @property
    def xpaths(self) -> list[str]:
        return [self.entries, self.key, self.value, *filter(None, [self.parent])]


@dataclass(frozen=True)
class Family:
    """How the rows of a flat list belong to one product. Each name is that of a column."""

    key: str
    """What adjacent rows of one product share or, with `ids`, what names a row's parent."""
    ids: dict[str, str] = field(default_factory=dict)
    """The columns that `key` refers to, each with the prefix that a reference to it has."""
    lists_variants: bool = False
    """Whether `key` is instead a parent's list of its variants."""
    title: str | None = None
    """Among adjacent rows, one with no key goes with those before it, unless it has this."""
    own: tuple[str, ...] = ()
    """A parent, or one of several adjacent rows, is a product only if it has one of these."""
    inherit: tuple[str, ...] = ()
    """What a row that lacks it takes from its parent or its first row."""
    gather: tuple[str, ...] = ()
    """What a row has from all the adjacent rows, or from itself and then its parent."""


@dataclass(frozen=True)
class Part:
    """The rules for one kind of record."""

    record: str
    """Where the records are: `/shop/items/item`, `//items/item` at any depth, or
    `//node[not(node)]` for those that hold no other."""
    fields: dict[str, tuple[Rule, ...]] = field(default_factory=dict)
    variants: str | None = None
    """The path from a record to its variants, each of which is a product."""
    lists: dict[str, str] = field(default_factory=dict)
    """For each repeated element whose meaning is set by a name or code, where that code is."""
    ignore: tuple[str, ...] = ()
    """Paths that are not kept as attributes, such as the shop's own purchase price."""
    details: bool = False
    """Whether other records refer to these by id, and take the fields that they lack."""
    reason: str | None = None
    family: Family | None = None
    renames: dict[str, str] = field(default_factory=dict)
    """Children of the record that are read under another name, such as a main variant."""

    def __post_init__(self) -> None:
        check_pattern(self.record)
        if self.variants is not None and not re.fullmatch(rf"{_NAME}(/{_NAME})*", self.variants):
            raise MappingError(
                f'variants must be a plain path such as sizes/size, not "{self.variants}"'
            )
        for name in self.renames.values():
            if not name or to_xml_name(from_xml_name(name)) != name:
                raise MappingError(f'renames must give element names, not "{name}"')
        if unknown := sorted(self.fields.keys() - FIELDS.keys()):
            known = ", ".join(FIELDS)
            raise MappingError(f'there is no field "{unknown[0]}"; the fields are {known}')

    def rules(self, *names: str) -> list[Rule]:
        return [rule for name in names for rule in self.fields.get(name, ())]


@dataclass(frozen=True)
class Mapping:
    """The parts for a site's kinds of record. With no parts, the site has no products."""

    parts: tuple[Part, ...] = ()
    lookups: dict[str, Lookup] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, rule in _field_rules(self):
            if rule.lookup and rule.lookup not in self.lookups:
                raise MappingError(f'{name}: there is no look-up named "{rule.lookup}"')


@dataclass(frozen=True)
class Defaults:
    """The admin's settings for what a site's documents do not state."""

    currency: str | None = None
    base_url: str | None = None
    link_template: str | None = None
    """A product's address when it has none, with `{id}`, `{gtin}`, `{mpn}` or `{title}` in it."""
    answers: tuple[tuple[str, str], ...] = ()
    """The key of each question that was answered, with the answer."""


def _field_rules(mapping: Mapping) -> list[tuple[str, Rule]]:
    return [(name, r) for part in mapping.parts for name in part.fields for r in part.rules(name)]


def sort_fields(fields: dict[str, tuple[Rule, ...]]) -> dict[str, tuple[Rule, ...]]:
    return {name: fields[name] for name in FIELDS if fields.get(name)}


def check_pattern(pattern: str) -> None:
    """Refuse a record path that cannot be matched while streaming. `|` separates alternatives."""
    if not all(_RECORD_PATTERN.fullmatch(choice.strip()) for choice in pattern.split("|")):
        raise MappingError(f'a record must be a plain path such as //items/item, not "{pattern}"')


def check_cost(mapping: Mapping) -> None:
    """Refuse a mapping with an XPath whose work can grow too fast with a record's size.

    The constructor does not check this, so that a stored mapping can be opened and repaired.
    """
    sources: list[tuple[str, Rule | Lookup]] = [*_field_rules(mapping)]
    sources += [(f'look-up "{name}"', lookup) for name, lookup in mapping.lookups.items()]
    for name, source in sources:
        for xpath, entries in xpaths_with_entries(source):
            if not xpath_cost(xpath, entries).is_allowed:
                where = f', from each of "{entries}",' if entries and entries != "." else ""
                raise MappingError(
                    f'{name}: "{xpath}"{where} is nested too deeply: its work can grow faster than '
                    "the limit, the square of a record's size. Use fewer // and .. inside [...]"
                )


def xpaths_with_entries(source: Rule | Lookup) -> list[tuple[str, str | None]]:
    if not source.entries:
        return [(xpath, None) for xpath in source.xpaths]
    return [(source.entries, None), *((xpath, source.entries) for xpath in source.xpaths[1:])]


def compile_xpath(xpath: str, functions: dict[Any, Any]) -> etree.XPath:
    """Compile an XPath whose names may have any letter. libxml2 knows only Unicode 2.0's."""
    if not xpath.isascii():
        xpath = _WIDE_NAME.sub(lambda m: f"*[name()='{m[1]}']" if m[1] else m[0], xpath)
    return etree.XPath(xpath, extensions=functions, smart_strings=False)


@lru_cache(maxsize=4096)
def check_xpath(xpath: str) -> None:
    """Refuse an XPath that does not compile, or that uses a prefix or an unknown function."""
    functions = {(None, name): lambda *_: "" for name in XPATH_FUNCTIONS}
    try:
        compile_xpath(xpath, functions)(etree.Element("record"))
    except (etree.XPathError, ValueError) as error:
        hint = "; leave namespace prefixes out" if "prefix" in str(error) else ""
        raise MappingError(
            f'"{xpath}" is not a usable XPath ({str(error).lower()}){hint}'
        ) from error


class XPathGuard:
    """Checks records against some XPaths, each given with the path to its entries, if any."""

    def __init__(self, xpaths: Iterable[tuple[str, str | None]]) -> None:
        costs = ((xpath, xpath_cost(xpath, entries)) for xpath, entries in xpaths)
        self._costs = [(xpath, cost) for xpath, cost in costs if cost.exponent > 1]

    def __bool__(self) -> bool:
        """Whether any record can be too large."""
        return bool(self._costs)

    def check(self, record: Element, size: int = 0) -> int:
        """Raise MappingError if the record is too large. Returns its size, to pass next time."""
        size = size or sum(1 for _ in record.iter())
        for xpath, cost in self._costs:
            if not cost.is_within_limit(record, size):
                raise MappingError(
                    f'"{xpath}" could take more than the limit of {MAX_STEPS:,} steps in a '
                    f"<{record.tag!s}> of {size:,} elements. Use fewer // and .. inside [...]"
                )
        return size
