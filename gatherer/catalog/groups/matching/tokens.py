"""Splits text into words, numbers, amounts and the pieces of model codes."""

import re
from functools import cache, lru_cache

from gatherer.catalog.groups.matching import lexicon
from gatherer.catalog.groups.matching.amounts import MEASURE, YEAR, mark_amounts
from gatherer.catalog.groups.matching.lexicon import Term, look_up, notation
from gatherer.store.text_index.terms import tokenize
from mapper.values.text import fold

UNLISTED, NUMBER, CODE, BREAK = "unlisted", "number", "code", "break"
"""The kinds of token besides those of listed words and of amounts."""

Token = tuple[str, Term]
"""A word as it is written, and what it means."""

_LETTERS = r"[\w\u0900-\u0eff]+"
_CHUNK = re.compile(rf"{MEASURE}\S+|{_LETTERS}(?:[-/.]{_LETTERS})*|[,(|:;+&]|(?<= )[-–](?= )")
_JOINER = re.compile(r"[-/.]")
_APOSTROPHE = re.compile(r"(?<=[^\W\d])['’](?=s\b)|\b[dl]['’]")
_PLUS = re.compile(r"(?<=\w[a-z\d])\+(?![\w+])")
_THOUSANDS = re.compile(r"(?<=[1-9])[, ](?=000\b)")
_VERSION = re.compile(r"v?(\d{1,3}(?:\.\d{1,2})*?)(?:\.0)*")
_RANGE = re.compile(r"(\d{1,2})-(\d{1,2})")
_RATING = re.compile(r"\d+/\d[\d/]*|\D?/?\d+\.\d{1,2}(?:-.*|\D*)|\d{1,2}-\d{1,3}[a-z]{0,3}")
"""Figures such as `10/100` and `f/4.5-5.6`, which many models share."""
_NUMBER_AND_WORD = re.compile(r"(\d{1,4})-?([a-z]{4,})|([a-z]{4,})-?(\d{1,4})|(\d)-([a-z]{3})")
_GENERATION = re.compile(r"(.*\d[a-hj-z]?)??(?:(mk)(\d|i{2,3}|iv)|(i{2,3}|iv))")
"""`MkII` and `A7III`."""
_REVISION = re.compile(r"(?<=\d[a-z])(?:\.\d)+$|(?<=\d[a-z]{2})(?:\.\d)+$")
"""`KZA36P.1` is sold as `KZA36P`."""
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)$")


def split_text(text: str) -> list[Token]:
    text = fold(text.replace("™", " ").replace("_", " ")).replace(MEASURE, " ")
    for hint, pattern in _noise():
        if hint in text:
            text = pattern.sub(" ", text)
    if "'" in text or "’" in text:
        text = _APOSTROPHE.sub("", text)
    text = text.replace("(r)", " ").replace(" w/", " with ")
    if "+" in text:
        text = _PLUS.sub(" plus ", text)
    if "000" in text:
        text = _THOUSANDS.sub("", text)
    text = mark_amounts(text)
    if not text.isascii():
        text = lexicon.space_out(text)
    tokens = [token for chunk in _CHUNK.findall(text) for token in _split(chunk)]
    starts = lexicon.phrase_starts()
    for at in reversed([at for at, (word, _) in enumerate(tokens[:-1]) if word in starts]):
        phrase = f"{tokens[at][0]}_{tokens[at + 1][0]}"
        if term := look_up(phrase) or look_up(phrase.removesuffix("s")):
            tokens[at : at + 2] = [(phrase, term)]
    return tokens


def is_standard(word: str) -> bool:
    """Whether it is a name such as `DDR4` or `4K`, which only looks like a model code."""
    return bool(_standards().fullmatch(word))


@cache
def _standards() -> re.Pattern[str]:
    return re.compile(notation()["standards"])


@cache
def _noise() -> list[tuple[str, re.Pattern[str]]]:
    return [(hint, re.compile(pattern)) for hint, pattern in notation()["noise"].items()]


@lru_cache(maxsize=100_000)
def _split(chunk: str) -> tuple[Token, ...]:
    """The tokens of a run of characters that has no space."""
    if chunk[0] == MEASURE:
        return ((chunk, Term(chunk[1:].partition(":")[0], chunk)),)
    if len(chunk) == 1 and not chunk.isalnum():
        return ((chunk, Term(lexicon.INCLUDED if chunk in "+&" else BREAK, chunk)),)
    if term := look_up(chunk):
        return ((chunk, term),)
    if (found := _GENERATION.fullmatch(chunk)) and (found[1] or found[2]):
        return _split_all(*found.groups())
    if chunk.isascii() and any(map(str.isdigit, chunk)):
        return _split_figures(chunk)
    pieces = _JOINER.split(chunk) if _JOINER.search(chunk) else lexicon.split_compound(chunk)
    if len(pieces) > 1:
        return _split_all(*pieces)
    words = [lexicon.singular(chunk)] if chunk.isascii() else tokenize(chunk)
    if len(words) > 1:
        words.pop()  # The last character on its own, which only a search for prefixes needs.
    return tuple((chunk, Term(UNLISTED, word)) for word in words)


def _split_all(*pieces: str | None) -> tuple[Token, ...]:
    return tuple(token for piece in pieces if piece for token in _split(piece))


def _split_figures(chunk: str) -> tuple[Token, ...]:
    if chunk.isdigit() and len(chunk) < 4:
        word = f"20{chunk}" if len(chunk) == 2 and chunk[0] == "0" else chunk
        return ((chunk, Term(CODE if len(chunk) == 3 else NUMBER, word)),)
    if (version := _VERSION.fullmatch(chunk)) and ("." in chunk or len(chunk) < 4):
        return ((chunk, Term(NUMBER, version[1])),)
    if found := _RANGE.fullmatch(chunk):
        return _split_all(*found.groups())
    if YEAR.fullmatch(chunk) or _RATING.fullmatch(chunk):
        return ((chunk, Term(NUMBER, chunk)),)
    left, _, right = chunk.partition("/")
    if right and (min(len(left), len(right)) > 3 or right.isdigit()):
        return _split_all(left, right)
    if found := _NUMBER_AND_WORD.fullmatch(chunk):
        first, second = filter(None, found.groups())
        if len(first) < 3 or look_up(first) or look_up(second):
            return _split_all(first, second)
    word = _JOINER.sub("", _REVISION.sub("", chunk))
    if is_standard(word):
        return ((word, Term(NUMBER, _ORDINAL.sub("", word))),)
    is_code = len(word) > 3 or sum(map(str.isdigit, word)) > 1
    return ((word, Term(CODE if is_code else NUMBER, word)),)
