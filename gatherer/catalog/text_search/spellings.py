"""The other ways in which a shop may have written a query's words. No database is needed."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, pairwise

from gatherer.catalog.text_search.words import (
    has_digit,
    is_model_code,
    is_quantity,
    letters_of,
    listed,
    plural_rules,
)
from gatherer.store.text_index.terms import Phrase, QueryWord, query_words, tokenize
from gatherer.store.text_index.vocabulary import is_word

Synonyms = Mapping[str, Sequence[str]]
"""For a word or phrase of a query, the words or phrases that it finds too. One way only."""
IsKnown = Callable[[str], bool]
"""Whether the vocabulary has a word. It keeps guesses that nobody wrote out of the query."""

_RUNS = re.compile(r"\d+|\D+")
_DECIMAL = re.compile(r"\W*(\d+)[.,](\d+)([^\W\d_]*)\W*")
_UMLAUT = re.compile("(?<=[aou])e")
_VOWEL = re.compile("(?<=[aou])(?!e)")
_MAX_JOINED_WORDS = 3
_MAX_CODE_RUNS = 8
_MAX_CODE_PIECE = 4
_MAX_SYNONYMS = 20
_MIN_COMPOUND = 5


@dataclass(frozen=True)
class SearchWord:
    """A word of a query, with all that counts as a match for it."""

    typed: QueryWord
    spellings: tuple[Phrase, ...]
    """The word itself, however it is split or joined."""
    variants: tuple[Phrase, ...] = ()
    """Its inflections and synonyms."""

    @cached_property
    def phrases(self) -> list[Phrase]:
        """All of them, but for those that another covers as a prefix."""
        every = dict.fromkeys((*self.spellings, *self.variants))
        starts = tuple(" ".join(phrase.terms) for phrase in every if phrase.prefix)
        return [p for p in every if p.prefix or not " ".join(p.terms).startswith(starts)]


def exact_words(words: Sequence[QueryWord]) -> list[SearchWord]:
    return [SearchWord(word, tuple(word.phrases)) for word in words]


def forgiving_words(
    words: Sequence[QueryWord], is_known: IsKnown, synonyms: Synonyms
) -> list[SearchWord]:
    """What stands for several words, as `dishwasher` does for `dish washer`, counts for each."""
    spellings = [list(_spellings(word, is_known)) for word in words]
    variants = [list(_inflected(word.terms, is_known)) for word in words]
    for start, end in combinations(range(len(words) + 1), 2):
        joined, inflected = _joined(words[start:end], is_known)
        for name in _names(words[start:end]) if synonyms else ():
            for synonym in synonyms.get(name, ())[:_MAX_SYNONYMS]:
                inflected += _synonym_phrases(synonym, is_known)
        for at in range(start, end):
            spellings[at] += joined
            variants[at] += inflected
    return [
        SearchWord(word, tuple(dict.fromkeys(own)), tuple(dict.fromkeys(others)))
        for word, own, others in zip(words, spellings, variants, strict=True)
    ]


def words_to_look_up(words: Sequence[QueryWord], synonyms: Synonyms) -> set[str]:
    """All that `forgiving_words` could ask the vocabulary about."""
    asked: set[str] = set()

    def note(word: str) -> bool:
        asked.add(word)
        return False

    forgiving_words(words, note, synonyms)
    return set(filter(is_word, asked))


def synonyms_for(words: Sequence[QueryWord], synonyms: Synonyms) -> dict[str, list[str]]:
    """Those that apply to a query, under the names by which `forgiving_words` looks for them."""
    spans = combinations(range(len(words) + 1), 2) if synonyms else ()
    names = {name for start, end in spans for name in _names(words[start:end])}
    found: dict[str, list[str]] = {}
    for phrase, others in synonyms.items():
        if (name := synonym_name(phrase)) in names:
            found.setdefault(name, []).extend(others)
    return found


@lru_cache(maxsize=20_000)
def synonym_name(phrase: str) -> str:
    """Without spaces, so that `T-shirt`, `t shirt` and `tshirt` are one."""
    return "".join(map(letters_of, query_words(phrase)))


@lru_cache(maxsize=2000)
def inflections(word: str) -> tuple[str, ...]:
    """Its singulars and plurals by the rules of any language. Most of them are no words."""
    if not is_word(word):
        return ()
    found = []
    for old, new, is_plural, shortest in _rules_for(word[-1]):
        if word.endswith(old) and len(stem := word.removesuffix(old)) >= shortest:
            found += (
                [] if (word if is_plural else stem + new) in listed("invariable") else [stem + new]
            )
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=500)
def _rules_for(last_letter: str) -> list[tuple[str, str, bool, int]]:
    """An ending, another for it, whether the first is the plural's, and the shortest stem."""
    return [
        (old, new, old == plural, shortest)
        for plural, singular, shortest in plural_rules()
        for old, new in ((plural, singular), (singular, plural))
        if old[-1:] in (last_letter, "")
    ]


def _names(words: Sequence[QueryWord]) -> list[str]:
    start, last = "".join(map(letters_of, words[:-1])), letters_of(words[-1])
    return [start + form for form in (last, *inflections(last))]


def _synonym_phrases(synonym: str, is_known: IsKnown) -> list[Phrase]:
    if not (words := query_words(synonym)):
        return []
    terms = tuple(term for word in words for term in word.terms)
    joined = [Phrase((synonym_name(synonym),))] if len(terms) > 1 else []
    return [Phrase(terms), *joined, *_inflected(terms, is_known)]


def _inflected(terms: tuple[str, ...], is_known: IsKnown) -> Iterator[Phrase]:
    *start, last = terms
    for form in inflections(last):
        # The vocabulary lacks the words of descriptions, so the commonest rule does without it.
        if is_known(form) or last == f"{form}s":
            yield Phrase((*start, form))
        if not start and len(form) < len(last):
            yield from _split(form, is_known)


def _spellings(word: QueryWord, is_known: IsKnown) -> Iterator[Phrase]:
    text = letters_of(word)
    if decimal := _DECIMAL.fullmatch(word.text):
        yield from word.phrases
        yield from _same_number(*decimal.groups())
    elif has_digit(text) and not text.isdigit() and (word.joined or len(word.terms) == 1):
        yield from _code_spellings(word)
        letters = _RUNS.findall(text)[0]
        for at in range(_MIN_COMPOUND, len(letters)) if is_word(letters) else ():
            if is_known(text[:at]):  # `galaxys9`
                yield Phrase((text[:at], text[at:]))
    else:
        yield from word.phrases
        if is_word(text):
            yield from _split(text, is_known)
            yield from (Phrase((form,)) for form in _umlauts(text) if is_known(form))


def _same_number(whole: str, fraction: str, unit: str) -> Iterator[Phrase]:
    """3.50 for 3.5, and 4GHz for 4.0GHz. Three digits may be thousands, and are left alone."""
    short, units = fraction.rstrip("0"), (unit,) if unit else ()
    for digits in (short, short.ljust(1, "0"), short.ljust(2, "0")) if len(fraction) < 3 else ():
        if digits:
            yield Phrase((whole, digits, *units))
            yield Phrase((whole, digits + unit))
        elif unit:
            yield from (Phrase((whole, unit)), Phrase((whole + unit,)))


def _code_spellings(word: QueryWord) -> Iterator[Phrase]:
    """A code in up to three pieces, cut where letters meet digits or where it was typed apart."""
    runs = [run for term in word.terms for run in _RUNS.findall(term)]
    # The index has `a52` for `A52s` too, so a short code needs no prefix: `a5` must not find it.
    is_open = is_model_code(word) or not runs[-1].isdigit()
    inner = range(1, len(runs)) if len(runs) <= _MAX_CODE_RUNS else ()
    pieces = [word.terms, tuple(runs)]
    for cuts in (cuts for count in range(3) for cuts in combinations(inner, count)):
        pieces.append(tuple("".join(runs[a:b]) for a, b in pairwise((0, *cuts, len(runs)))))
    for terms in pieces:
        yield Phrase(terms, is_open and len(terms[-1]) > 1 and not terms[-1].isdigit())


def _split(word: str, is_known: IsKnown) -> Iterator[Phrase]:
    for at in range(2, len(word) - 1) if len(word) >= _MIN_COMPOUND else ():
        if is_known(word[:at]) & is_known(word[at:]):  # `words_to_look_up` must see both.
            yield Phrase((word[:at], word[at:]))


def _umlauts(word: str) -> list[str]:
    """`kuehler` and `kühler`, which is folded to `kuhler`, are one word."""
    if len(word) < _MIN_COMPOUND:
        return []
    longer = [f"{word[: at.start()]}e{word[at.start() :]}" for at in _VOWEL.finditer(word[:-2])]
    return [*longer, _UMLAUT.sub("", word[:-2]) + word[-2:]]


def _joined(words: Sequence[QueryWord], is_known: IsKnown) -> tuple[list[Phrase], list[Phrase]]:
    """Several words as one term, and its inflections. Two numbers never become one."""
    texts = list(map(letters_of, words))
    text = "".join(texts)
    if (
        len(words) == 1
        or any(a[-1].isdigit() and b[0].isdigit() for a, b in pairwise(texts))
        or any(len(word.terms) > 1 and not word.joined for word in words)
    ):
        return [], []
    if has_digit(text):
        is_piece = (has_digit(part) or len(part) <= _MAX_CODE_PIECE for part in texts)
        if len(words) > 2 and (not all(is_piece) or any(map(is_quantity, texts))):
            return [], []
        is_open = len(text) >= _MIN_COMPOUND and not (texts[-1].isdigit() or is_quantity(text))
        # `E5-2620 v4` may be `E52620v4`, or keep the gap that was typed: `E5 2620v4`.
        *start, last = words[0].text.split("-")
        forms = [(text,), (*tokenize(" ".join(start)), "".join([*tokenize(last), *texts[1:]]))]
        return [Phrase(terms, is_open and len(texts[-1]) > 1) for terms in forms], []
    if len(words) > _MAX_JOINED_WORDS:
        return [], []
    inflected = [Phrase((form,)) for form in inflections(text) if is_known(form)]
    return [Phrase((text,))] if is_known(text) else [], inflected
