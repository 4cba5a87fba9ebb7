"""What a name means: `PRICE_VAT`, `Verkaufspreis` and `상품명` as sets of concepts."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from itertools import islice, product

from mapper.products.knowledge import table
from mapper.products.values.text import fold

Concepts = frozenset[str]
UNKNOWN = "?"

_PRICED_IN = "aud brl cad chf czk dkk eur euro gbp huf jpy krw nok pln ron rub sek tl uah usd"
_BOUNDARY = re.compile(r"(?<=[a-zß-ÿа-яё])(?=[A-ZÀ-ÞА-ЯЁ])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SEPARATORS = re.compile(r"[@\s\d_.:/()\[\],'\"·-]+")
_SHORT_IN_COMPOUNDS = frozenset("id nr no vk ek ad ht sp".split())
_LONGEST_WORD = 20
_MOST_READINGS = 48


def words_of(name: str) -> list[str]:
    """A name's words, folded."""
    spaced = _BOUNDARY.sub(" ", name.replace("B2B", "wholesale").replace("b2b", "wholesale"))
    return list(filter(None, _SEPARATORS.split(fold(spaced))))


@lru_cache(maxsize=8192)
def readings(name: str) -> tuple[Concepts, ...]:
    """Each way to understand a name, as words may have several meanings."""
    choices = [_lexicon().get(word, (frozenset({UNKNOWN}),)) for word in _segmented(words_of(name))]
    combined = (frozenset().union(*choice) for choice in product(*choices))
    return tuple(dict.fromkeys(islice(combined, _MOST_READINGS)))


def means(name: str, *concepts: str) -> bool:
    """Whether some reading of a name has one of the concepts."""
    return any(not reading.isdisjoint(concepts) for reading in readings(name))


def means_only(name: str, concepts: str, beside: str = "") -> bool:
    """Whether some reading has one of the `concepts`, and otherwise only what may be `beside`."""
    wanted, allowed = set(concepts.split()), {*concepts.split(), *beside.split()}
    return any(reading & wanted and reading <= allowed for reading in readings(name))


def language_of(name: str, concept: str) -> str | None:
    """The language in which a name carries a concept, unless that is English."""
    from babel import Locale

    for word in _segmented(words_of(name)):
        code = _languages().get((word, concept))
        if code and code != "en":
            return str(Locale("en").languages[code])
    return None


def currency_in(name: str) -> str | None:
    """The currency that a name such as `price_eur` states."""
    return next((w for w in _segmented(words_of(name)) if w in _PRICED_IN.split()), None)


def _segmented(words: list[str]) -> list[str]:
    """Known words. Neighbours are joined (`para birimi`) and compounds split (`productname`)."""
    found: list[str] = []
    at = 0
    while at < len(words):
        for size in (3, 2):
            joined = "".join(words[at : at + size])
            if at + size <= len(words) and joined in _lexicon() and len(joined) > 4:
                found.append(joined)
                at += size
                break
        else:
            found += _split(words[at])
            at += 1
    return found


@lru_cache(maxsize=8192)
def _split(word: str) -> tuple[str, ...]:
    """The cheapest cover of a word by known words, endings and at most one unknown stretch."""
    if word in _lexicon() or len(word) > 60:
        return (word,)
    best: list[tuple[float, tuple[str, ...]] | None] = [(0, ()), *[None] * len(word)]

    def offer(end: int, cost: float, parts: tuple[str, ...]) -> None:
        known = best[end]
        if known is None or cost < known[0]:
            best[end] = cost, parts

    for start in range(len(word)):
        if (reached := best[start]) is None:
            continue
        cost, parts = reached
        for end in range(start + 1, len(word) + 1):
            piece = word[start:end]
            dense = piece[0] > "\u0e00"  # Scripts in which a character or two make a word.
            if end - start <= _LONGEST_WORD and piece in _lexicon():
                # Short words turn up inside others by chance: "ean" in "clean", "cat" in "location".
                short = not dense and len(piece) < 4
                if short and (
                    UNKNOWN in parts or (len(piece) < 3 and piece not in _SHORT_IN_COMPOUNDS)
                ):
                    continue
                offer(end, cost + (1.4 if short else 1), (*parts, piece))
                for ending in (
                    (1, 2) if len(piece) >= 4 + (piece.isascii() and end + 1 < len(word)) else ()
                ):
                    if end + ending <= len(word):
                        offer(end + ending, cost + 1.3 + 0.3 * ending, (*parts, piece))
            elif UNKNOWN not in parts and (dense or len(piece) >= 3):
                if not parts or dense or len(parts[-1]) >= 4:
                    offer(end, cost + 3 + 0.6 * len(piece), (*parts, UNKNOWN))
    final = best[-1]
    return final[1] if final else (UNKNOWN,)


@cache
def _lexicon() -> dict[str, tuple[Concepts, ...]]:
    meanings: defaultdict[str, dict[Concepts, None]] = defaultdict(dict)
    for entries in table("words").values():
        for concepts, words in entries.items():
            for word in fold(words).split():
                meanings[word][frozenset(concepts.split())] = None
    for word in _PRICED_IN.split():
        meanings[word][frozenset({"currency"})] = None
    return {word: tuple(senses) for word, senses in meanings.items()}


@cache
def _languages() -> dict[tuple[str, str], str]:
    return {
        (word, concept): code
        for code, entries in reversed(table("words").items())
        for concepts, words in entries.items()
        for word in fold(words).split()
        for concept in concepts.split()
    }
