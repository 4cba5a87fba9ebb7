"""Finds what a text says about stock, in the languages of `text.toml`."""

import re
from functools import cache, lru_cache

from mapper.shops.words import phrases
from mapper.values.data_files import load_data
from mapper.values.text import phrase_pattern

_ZERO = re.compile(r"(?<![\d.,])0\b")
_DENIAL_WORDS = 5


def state_in(text: str) -> str | None:
    """The availability that a folded text names first."""
    return phrase_in(text)[0]


@lru_cache(maxsize=1024)
def phrase_in(text: str) -> tuple[str | None, float]:
    """The state that a folded text names first, and the share of its letters that name it.

    The share is 0 if a vague phrase may be about the other words, as in "Returns not available".
    """
    found = [(m, state) for state, words in _state_patterns().items() if (m := words.search(text))]
    if not found:
        return None, 0
    match, state = min(found, key=lambda each: (each[0].start(), -len(each[0][0])))
    rest = phrases("stock_fillers").sub("", f"{text[: match.start()]} {text[match.end() :]}")
    others, matched = (sum(map(str.isalpha, each)) for each in (rest, match[0]))
    before = " ".join(text[: match.start()].rpartition(",")[2].split()[-_DENIAL_WORDS:])
    is_denied = state == "in_stock" and (
        _ZERO.search(text[: match.end() + 3]) or phrases("denials").search(before)
    )
    # One word, such as "sold", says less than a phrase does.
    share = (matched / (matched + others)) ** (1 if " " in match[0] else 2)
    if others > 3 and phrases("vague_stock").fullmatch(match[0]):
        share = 0
    return "out_of_stock" if is_denied else state, share


def is_qualified(text: str) -> bool:
    """Whether a folded text has words beside its stock phrase that limit it, or is a question."""
    for words in _state_patterns().values():
        text = words.sub(" ", text)
    return "?" in text or bool(phrases("not_about_stock").search(text))


def offers_notice(text: str) -> bool:
    """Whether a folded text offers to write when the product is back, not when it is cheaper."""
    return bool(phrases("notify").search(text)) and not phrases("other_notices").search(text)


@cache
def _state_patterns() -> dict[str, re.Pattern[str]]:
    more = load_data("mapper.shops", "text")["availability"]
    lists = load_data("mapper.values", "values")["availability"]
    longest_first = sorted(lists, key=lambda state: state == "in_stock")  # "Not in stock" holds it.
    return {
        state: phrase_pattern(f"{lists[state]}, {more.get(state, '')}") for state in longest_first
    }
