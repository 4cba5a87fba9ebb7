"""Looks up what a word of a title means, in the word lists."""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from mapper.values.data_files import load_data
from mapper.values.text import fold

FILLER, INCLUDED, MADE_FOR = "filler", "included", "made_for"
EDITION, PART, WORD = "edition", "part", "word"
"""With the names of the attributes, such as `colour`, these are the kinds of listed word."""

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"


class Term(NamedTuple):
    """A listed word: its kind, and the spelling that stands for all of its translations."""

    kind: str
    word: str


def word_lists() -> dict[str, Any]:
    return load_data("gatherer.catalog.groups.matching", "words")


def notation() -> dict[str, Any]:
    return load_data("gatherer.catalog.groups.matching", "notation")


@cache
def _terms() -> dict[str, Term]:
    lists = word_lists()
    terms = {word: Term(WORD, word) for word in lists["plain"].split()}
    for kind in (FILLER, INCLUDED, MADE_FOR):
        terms |= {word: Term(kind, word) for word in fold(lists[kind]).split()}
    for kind, lines in {WORD: lists["synonyms"], **lists["attributes"], **lists["marks"]}.items():
        for words in (fold(line).split() for line in lines):
            terms |= dict.fromkeys(words, Term(kind, words[0]))
    return terms


@cache
def phrase_starts() -> frozenset[str]:
    return frozenset(word.partition("_")[0] for word in _terms() if "_" in word)


def singular(word: str) -> str:
    if len(word) < 4 or word[-1] != "s" or word[-2] == "s" or not word.isalpha():
        return word
    return word[:-2] if word.endswith(("sses", "shes", "ches", "xes")) else word[:-1]


def abbreviates(short: str, word: str) -> bool:
    """Whether `short` is the word's first letter and some of the others: `blk`, `svr`."""
    letters = iter(word)
    return short[0] == word[0] and all(letter in letters for letter in short)


def look_up(word: str) -> Term | None:
    return _terms().get(word) or _terms().get(singular(word))


@lru_cache(maxsize=50_000)
def split_compound(word: str) -> tuple[str, ...]:
    """`herrenjacke` as `herren` and `jacke`, if one end is a listed word."""
    if len(word) > 7 and not look_up(word) and (found := _compound().fullmatch(word)):
        return tuple(filter(None, found.groups()))
    return (word,)


@cache
def _compound() -> re.Pattern[str]:
    starts, ends = ("|".join(fold(words).split()) for words in word_lists()["compounds"].values())
    return re.compile(rf"({starts})(.{{3,}})|(.{{3,}}?)({ends})n?")


def space_out(text: str) -> str:
    """Put spaces around listed words and Latin letters in Chinese, Japanese and Korean text."""
    return _unspaced_terms().sub(r" \g<0> ", text) if re.search(f"[{_CJK}]", text) else text


@cache
def _unspaced_terms() -> re.Pattern[str]:
    words = sorted((w for w in _terms() if re.match(f"[{_CJK}]", w)), key=len, reverse=True)
    return re.compile("|".join([*words, "[a-z0-9][-a-z0-9./]*"]))
