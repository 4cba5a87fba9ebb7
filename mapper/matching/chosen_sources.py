"""The rule for a source that an admin has chosen for a field, in place of the matcher's."""

from collections.abc import Collection
from dataclasses import replace

from dtd.xml_names import from_xml_name
from mapper.products.mapping import AMOUNT_FIELDS, Part, Rule
from mapper.values.money_words import currency_code
from mapper.vocabulary.meanings import currency_in, means


def rule_for_source(part: Part, field: str, path: str, paths: Collection[str]) -> Rule:
    """How to read `path`, of all a record's `paths`. Nothing is taken from the rule it replaces."""
    kin = AMOUNT_FIELDS if field in AMOUNT_FIELDS else (field,)
    known = (rule for rule in part.rules(*kin) if rule.path == path and not rule.entries)
    if rule := next(known, None):
        return replace(rule, confidence=None, reason=None)
    if field not in AMOUNT_FIELDS or path not in paths:
        return Rule(path)
    return Rule(path, minor_units=means(_name(path), "cents"), currency=_currency(path, paths))


def _currency(path: str, paths: Collection[str]) -> str | None:
    """An XPath to an amount's currency: a literal from its name, or the nearest such value."""
    if named := currency_code((currency_in(_name(path)) or "").upper()):
        return f"'{named}'"
    currencies = [other for other in paths if other != path and means(_name(other), "currency")]
    own = [other for other in currencies if other.startswith(path)]
    container = path.rpartition("/")[0]
    beside = [other for other in currencies if container and other.rpartition("/")[0] == container]
    return next(iter(own or beside), None)


def _name(path: str) -> str:
    return from_xml_name(path.rpartition("/")[2].removeprefix("@"))
