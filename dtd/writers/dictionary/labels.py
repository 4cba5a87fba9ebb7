"""Names, values and figures as a dictionary shows them."""

import re
from collections import Counter

from dtd import names
from dtd.xml_names import from_xml_name

_NAME_CHARACTERS = 200
_ANCHOR_CHARACTERS = 40
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def label(name: str) -> str:
    """A name as its document writes it: `g:price`, or a column's `Unit price`."""
    return shorten(from_xml_name(names.written(name)), _NAME_CHARACTERS).strip() or '""'


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    return _UNPRINTABLE.sub(" ", text if len(text) <= limit else text[: limit - 1] + "…")


def percent(part: int, whole: int) -> str:
    """Only all is 100%, and only none is 0%."""
    rounded = round(100 * part / whole)
    if rounded == 0 and part:
        return "<1%"
    return ">99%" if rounded == 100 and part < whole else f"{rounded}%"


def times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


class Anchors:
    """Gives out the readable and distinct ids of one page."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def new(self, kind: str, *path: str) -> str:
        steps = (names.written(name)[:_ANCHOR_CHARACTERS] for name in path if name)
        anchor = f"{kind}-{'/'.join(steps)}"
        self._uses[anchor] += 1
        return anchor if self._uses[anchor] == 1 else f"{anchor}~{self._uses[anchor]}"
