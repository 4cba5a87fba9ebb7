"""Text to search terms, the same for documents and queries, and for every database.

The index holds what these functions gave, so a change here needs a migration that rebuilds it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from mapper.products.options import all_options, skus
from mapper.products.product import Product
from mapper.values.text import fold, mixed_words

IndexEntry = tuple[int, str, str, str, int]
"""A version's id, its three `indexed_texts`, and the length of its column `title`."""

MAX_TERM_LENGTH = 200
MAX_POSITION = 16_000

_UNSPACED = "\u0e00-\u0eff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff"
"""Scripts whose words are not reliably set apart: Thai, Lao, Japanese, Chinese and Korean."""

_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+(?: [{_UNSPACED}]+)*")
_TERM = re.compile(r"(?:[^\W_]|[\u0900-\u0eff])+")
_FOLD_ASCII = "".join(c.lower() if c.isalnum() else " " for c in map(chr, range(128)))
_JOINING = "-./'’‐‑"
_JOINERS = str.maketrans("", "", _JOINING)
_COMPOUND = re.compile(rf"\b\w+(?:[{_JOINING}]\w+)+")
_DECIMAL = re.compile(r"(?<![\d.])\d+[.,]\d+(?![\d.])")
_UNIT_START = re.compile(r"(?<=\d)(?=[^\W\d_])")
_DIGIT_BEFORE_UNIT = re.compile(r"\d[^\W\d_]")
_MAX_WORDS = 10
_MAX_DESCRIPTION_LENGTH = 10_000


class SearchZone(Enum):
    """Where a word may be found: in the first one, two or three of the `indexed_texts`."""

    TITLE = 1
    NAMES = 2
    ANYWHERE = 3


class Phrase(NamedTuple):
    """Terms that must follow each other."""

    terms: tuple[str, ...]
    prefix: bool = False
    """Whether the last may be the beginning of a longer term."""


Clause = tuple[Sequence[Phrase], SearchZone]
"""That a version has any of some phrases in a zone."""


class Tier(NamedTuple):
    """The versions for which all of some clauses hold, and none of some others."""

    wanted: Sequence[Clause]
    unwanted: Sequence[Clause]


@dataclass(frozen=True)
class QueryWord:
    """One word of a query."""

    terms: tuple[str, ...]
    """They must follow each other: `usb`, `c`."""
    joined: str | None = None
    """The same written as one term: `usbc`."""
    prefix: bool = True
    text: str = field(default="", compare=False)
    """As typed, but folded."""

    @property
    def phrases(self) -> list[Phrase]:
        """The alternatives that match this word."""
        forms = [self.terms, (self.joined,)] if self.joined else [self.terms]
        return [Phrase(form, self.prefix) for form in forms]


def tokenize(text: str) -> list[str]:
    """Folded words, with unspaced scripts as overlapping pairs of characters."""
    if text.isascii():
        return text.translate(_FOLD_ASCII).split()
    return _TERM.findall(_UNSPACED_RUN.sub(lambda run: _bigrams(run[0], last=True), fold(text)))


def inner_terms(text: str) -> list[str]:
    """The terms that a text gives whatever comes before and after it, and however it is spaced."""
    terms = (term for word in fold(text).split() for term in tokenize(word))
    return [term for term in terms if len(term) > 1]


def positioned_terms(texts: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield each text's terms, after the position of the first. No phrase spans texts."""
    first = 1
    for text in texts:
        terms = tokenize(text)[: max(MAX_POSITION + 1 - first, 0)]
        if terms and max(map(len, terms)) > MAX_TERM_LENGTH:
            terms = [term[:MAX_TERM_LENGTH] for term in terms]
        yield first, terms
        first += len(terms) + 1


def indexed_texts(product: Product) -> tuple[str, str, str]:
    """A product's title, its names and codes, and its description, to go through `tokenize`."""
    title, attributes = product.title or "", product.attributes
    names = [product.id, product.mpn, product.gtin, product.brand]
    if attributes:
        names += skus(attributes)
    codes, rest = " ".join(filter(None, names)), " ".join(product.category_path)
    if options := all_options(product.options, attributes):
        rest = " ".join([*product.category_path, *map(itemgetter(1), options)])
    description = (product.description or "")[:_MAX_DESCRIPTION_LENGTH]
    return with_other_spellings(title), f"{with_other_spellings(codes)} . {rest}", description


@lru_cache(maxsize=256)
def query_words(query: str) -> list[QueryWord]:
    """A query's words. No character has any meaning as an operator."""
    words = []
    for typed in fold(query).split():
        for chunk in _UNSPACED_RUN.sub(r" \g<0> ", typed).split():
            if _UNSPACED_RUN.fullmatch(chunk):
                words.append(QueryWord(tuple(_bigrams(chunk, last=False).split()), text=chunk))
            elif found := tuple(_TERM.findall(_UNIT_START.sub(" ", chunk))):
                joined = "".join(found) if len(found) > 1 and not _DECIMAL.search(chunk) else None
                # A number is whole: 15 must not find 150.
                prefix = len(found[-1]) > 1 and not found[-1].isdigit()
                words.append(QueryWord(found, joined, prefix, chunk))
    return list(dict.fromkeys(words))[:_MAX_WORDS]


def is_unspaced(text: str) -> bool:
    """Whether text is in a script whose words are not reliably set apart."""
    return bool(_UNSPACED_RUN.fullmatch(text))


def _bigrams(run: str, *, last: bool) -> str:
    """`last` adds the final character, so that any one character is the start of some term."""
    run = run.replace(" ", "")
    pairs = [run[at : at + 2] for at in range(len(run) - 1)]
    return f" {' '.join([*pairs, run[-1]] if last or not pairs else pairs)} "


def with_other_spellings(text: str) -> str:
    """Add `usbc` for `USB-C`, and `256 gb` for `256GB`, as people type both."""
    if not (words := mixed_words(text)):
        return text
    spellings = [text]
    for word in words:
        if "-" in word and all(parts := word.split("-")) and (joined := "".join(parts)).isalnum():
            spellings.append(joined)
        elif not word.isalnum():
            spellings += map(_join_compound, _COMPOUND.findall(word))
        if _DIGIT_BEFORE_UNIT.search(word):
            spellings.append(_UNIT_START.sub(" ", word))
    return " ".join(spellings)


def term_source(text: str) -> str | None:
    """A text that has within it each term of `with_other_spellings`. None unless it is ASCII."""
    if not text.isascii():
        return None
    return text.lower().encode().translate(None, b"-./'").decode()


def _join_compound(compound: str) -> str:
    """Without its hyphens, unless it has a decimal: 1.5 is not 15."""
    if (joined := compound.replace("-", "")).isalnum():
        return joined
    return "" if _DECIMAL.search(compound) else compound.translate(_JOINERS)
