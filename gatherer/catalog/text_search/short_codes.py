"""A model code without its ending, which many shops leave out: DFG15B1 for DFG15B1C or DFG15B1-80.

The ending tends to name a colour, a market or a revision. A code with another ending of its own is
another model, unless that ending is a market's.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gatherer.catalog.text_search.words import (
    has_digit,
    is_model_code,
    letters_of,
    listed,
    measures,
    starts_code,
)
from gatherer.store.text_index.terms import QueryWord, query_words
from mapper.values.text import fold

_REVISION = re.compile(r"(?:(?<=[a-z])[-./]\d{1,2}|/\d{1,2}|[-./]?mk\d)$")
"""Not the 5 of `F3.5`, nor the 55 of `EF18-55`."""
_GAP = r"[-./ ]?"
_MAX_ENDING = 4


@dataclass(frozen=True)
class ShortCode:
    """The shorter forms of a query's code."""

    places: range
    """The query's words that make up the code."""
    forms: list[str]
    """Without punctuation, the longest first."""

    def is_in(self, text: str) -> bool:
        """Whether a text has one of the forms as a whole code."""
        forms = "|".join(_GAP.join(form) for form in self.forms)
        markets = "|".join(listed("markets"))
        return bool(re.search(rf"\b(?:{forms})(?:{markets})?\b(?![-./]\d)", fold(text)))


def short_code(words: Sequence[QueryWord]) -> ShortCode | None:
    """For the first model code among some words, if it has an ending."""
    for at, word in enumerate(words):
        if not has_digit(word.text) or measures(words, at):
            continue
        # The word before may be the code's first letters, or a short brand.
        starts = [at - 1, at] if at and starts_code(words, at - 1) else [at]
        for start in starts:
            code = "".join(each.text for each in words[start : at + 1])
            if forms := _shorter_forms(code):
                return ShortCode(range(start, at + 1), forms)
        if is_model_code(word):
            break
    return None


def _shorter_forms(code: str) -> list[str]:
    whole, base = (_bare(text) for text in (code, _REVISION.sub("", code)))
    cuts = range(len(base), max(len(base) - _MAX_ENDING, 1) - 1, -1)
    forms = [base[:cut] for cut in cuts if not has_digit(base[cut:])]
    return [f for f in forms if f and f != whole and is_model_code(query_words(f)[0])]


def _bare(code: str) -> str:
    return "".join(map(letters_of, query_words(code)))
