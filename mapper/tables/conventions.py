"""Types the columns of a page together, so that one column settles what another leaves open."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from mapper.tables.columns import Evidence, Reading
from mapper.tables.grids.sheets import Sheet, Strip
from mapper.tables.model import Kind, Type
from mapper.tables.words import words


@dataclass(frozen=True)
class Conventions:
    """What a user says about a page's numbers and dates. A column's own values still come first."""

    language: str | None = None
    mark: str | None = None
    """The decimal mark."""
    order: str | None = None
    """`dmy`, `mdy` or `ymd`."""


def readings_of(
    sheets: list[Sheet], given: Conventions, language: str | None
) -> list[list[Reading]]:
    """How to read each column of each sheet, on a page in this language."""
    evidence = [[_evidence(strip, sheet) for strip in sheet.strips] for sheet in sheets]
    columns = [column for sheet in evidence for column in sheet]
    page_mark = _agreed(column.proven_mark for column in columns)
    page_order = _agreed(column.proven_order for column in columns)
    readings = []
    for sheet, own in zip(sheets, evidence, strict=True):
        mark = order = None
        if not given.language:
            mark = _agreed(column.proven_mark for column in own) or page_mark
            order = _agreed(column.proven_order for column in own) or page_order
        mark, order = given.mark or mark, given.order or order
        decided = (c.decide(given.language or language, mark=mark, order=order) for c in own)
        readings.append(list(map(_checked, decided, sheet.strips)))
    return readings


def _evidence(strip: Strip, sheet: Sheet) -> Evidence:
    evidence = Evidence()
    if sheet.kind is Kind.TEXT:
        return evidence
    counts = Counter(strip.texts)
    counts.subtract(strip.texts[row] for row in strip.borrowed)
    for text, count in counts.items():
        if count:
            evidence.add(text, count)
    return evidence


def _agreed(proofs: Iterable[str | None]) -> str | None:
    votes = Counter(filter(None, proofs))
    return next((proof for proof, count in votes.items() if 3 * count > 2 * votes.total()), None)


def _checked(reading: Reading, strip: Strip) -> Reading:
    """Text, if the header says that the digits are a code or a duration."""
    named = re.findall(r"[^\W\d]+", strip.name.casefold())
    if reading.type is Type.TIME:
        return reading if words("duration_headers").isdisjoint(named) else Reading()
    is_code = 0 < len(named) <= 2 and named[-1] in words("code_headers")
    return Reading() if is_code else reading
