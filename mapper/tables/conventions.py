"""Types the columns of a page together, so that one column settles what another leaves open."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from mapper.pages.page import Page
from mapper.pages.shown import opening_text
from mapper.tables.columns import Evidence, Reading
from mapper.tables.grids.sheets import Sheet, Strip
from mapper.tables.languages import decimal_mark, guess_language
from mapper.tables.model import Kind, Type
from mapper.tables.words import words

_LANGUAGE_SAMPLE = 2000
_PATTERN = re.compile(r"\b(?:(dd?[./-]mm?)|mm?[./-]dd?)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Conventions:
    """What a user says about a page's numbers and dates. A column's own values still come first."""

    language: str | None = None
    mark: str | None = None
    """The decimal mark."""
    order: str | None = None
    """`dmy`, `mdy` or `ymd`."""


def readings_of(sheets: list[Sheet], given: Conventions, page: Page) -> list[list[Reading]]:
    """How to read each column of each sheet of a page."""
    evidence = [[_evidence(strip, sheet) for strip in sheet.strips] for sheet in sheets]
    columns = [column for sheet in evidence for column in sheet]
    page_mark = _agreed(column.proven_mark for column in columns)
    page_order = _agreed(column.proven_order for column in columns)
    language = given.language or page.language
    if not language and any(column.needs_language for column in columns):
        language = guess_language(opening_text(page.tree.body, _LANGUAGE_SAMPLE))
    readings = []
    for sheet, own in zip(sheets, evidence, strict=True):
        mark, order = decimal_mark(given.language), None
        if not given.language:
            mark = _agreed(column.proven_mark for column in own) or page_mark
            order = _agreed(column.proven_order for column in own) or page_order
        mark, order = given.mark or mark, given.order or order
        decided = (
            column.decide(language, mark=mark, order=_named_order(strip) or order)
            for column, strip in zip(own, sheet.strips, strict=True)
        )
        readings.append(list(map(_checked, decided, sheet.strips)))
    return readings


def _evidence(strip: Strip, sheet: Sheet) -> Evidence:
    evidence = Evidence()
    if sheet.kind is Kind.TEXT:
        return evidence
    texts = strip.texts
    if strip.borrowed:
        texts = [text for row, text in enumerate(texts) if row not in strip.borrowed]
    evidence.add_all(texts)
    return evidence


def _agreed(proofs: Iterable[str | None]) -> str | None:
    votes = Counter(filter(None, proofs))
    return next((proof for proof, count in votes.items() if 3 * count > 2 * votes.total()), None)


def _named_order(strip: Strip) -> str | None:
    """The order in a header such as `Date (dd/mm/yyyy)`."""
    found = _PATTERN.search(strip.name)
    return ("dmy" if found[1] else "mdy") if found else None


def _checked(reading: Reading, strip: Strip) -> Reading:
    """Text, if the header says that the digits are a code or a duration."""
    named = re.findall(r"[^\W\d]+", strip.name.casefold())
    if reading.type is Type.TIME:
        return reading if words("duration_headers").isdisjoint(named) else Reading()
    is_code = 0 < len(named) <= 2 and named[-1] in words("code_headers")
    return Reading() if is_code else reading
